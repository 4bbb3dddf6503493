/* SPDX-License-Identifier: Apache-2.0 */
/*
 * The two kinds of index. Timelines keep the cluster-wide order. In the node
 * trees, each request is filed under the places that it wants.
 *
 * Filing is all cache misses, and nobody waits for its result. So changes
 * collect in a short batch whose misses are then taken side by side. A search
 * flushes the batch only if an entry is on its way to the place searched.
 *
 * Every entry that could be granted is filed; others may be. A search that
 * meets one which cannot be granted takes it out and marks its request
 * "parked". Whatever could revive it calls lm_index_revive(). So the end of a
 * request that wanted a thousand hosts costs each of them one removal.
 */
#ifndef CORE_INDEX_INDEX_H
#define CORE_INDEX_INDEX_H

#include "core/index/room.h"
#include "core/lib/warm.h"

/**
 * struct lm_entry - one request at one place; guarded by lm_global.lock
 * @below:   The size buckets in this subtree.
 * @key:     The application's when last looked at; a tie-break; the bucket.
 * @request: References, like the tree's links. 0 while it awaits removal.
 */
struct lm_entry {
	struct lm_rb_node rb;
	u32 below;
	u64 key;
	u32 request;
	u32 app;
};

/**
 * struct lm_index - shared by the partitions, as places are; guarded by lm_global.lock
 * @defers: Requests are not filed yet, while a large ask or new settings are entered.
 * @stale: Requests whose filing has been put off, by that or because memory ran out.
 *         Heartbeats try again, so that filing never makes a call fail.
 */
struct lm_index {
	u32 nr_changes, nr_catching_up;
	bool defers;
	struct lm_list stale;
	struct lm_change {
		struct lm_place *place;
		struct lm_entry *entry;
		u32 group;
		enum { LM_FILE, LM_UNFILE, LM_REKEY } type;
	} changes[LM_WARM_BATCH];
};

static inline struct lm_entry *lm_entry_at(void *base, u32 ref)
{
	return (struct lm_entry *)lm_rb_at(base, ref);
}

static inline u32 lm_entry_bucket_bit(const struct lm_entry *entry)
{
	return 1U << entry->key % LM_NR_BUCKETS;
}

/* tree.c: the node trees. */

/* Files or unfiles @pref, as its count and its request now require. */
void lm_index_sync(struct lm_sched *s, struct lm_request_state *req,
		   struct lm_pref *pref);
void lm_index_park(struct lm_sched *s, struct lm_request_state *req,
		   struct lm_pref *pref);
void lm_index_park_all(struct lm_sched *s, struct lm_request_state *req);
void lm_index_revive(struct lm_sched *s, struct lm_request_state *req);

/* The first files all stale requests, and drops the lock. The second files one that it has left. */
void lm_index_catch_up(struct lm_sched *s);
void lm_index_retry(struct lm_sched *s);

/* Puts @req in the trees of all its hosts, or keeps it out of them. */
void lm_index_set_hosts(struct lm_sched *s, struct lm_request_state *req,
			bool filed);

/* Moves @entry to its application's present key. */
void lm_index_rekey(struct lm_sched *s, struct lm_place *place, u32 group,
		    struct lm_entry *entry);
void lm_index_flush(struct lm_sched *s);

/* Collects the @max leftmost live entries in @buckets. Return: how many. */
u32 lm_tree_leftmost(void *base, const struct lm_tree *tree, u32 buckets,
		     struct lm_entry **found, u32 max);

/* Return: the number of entries, or -1 if the tree is broken. */
long lm_tree_check(void *base, const struct lm_tree *tree);

/* requeue.c: keys and masks, kept true to the books. */

struct lm_masks lm_request_masks(const struct lm_request_state *req);
void lm_request_requeue(struct lm_sched *s, struct lm_request_state *req);

u64 lm_app_key(const struct lm_sched *s, struct lm_app *app);
void lm_app_requeue(struct lm_sched *s, struct lm_app *app, bool usage_changed);

/* Enough when its masks cannot have changed; its queues are left alone. */
void lm_app_rekey(struct lm_sched *s, struct lm_app *app);

/* After a change to its @reach, @runnable, @gates or blacklist. */
void lm_app_update_masks(struct lm_sched *s, struct lm_app *app);

/* Return: whether its parent needs the same. */
bool lm_queue_requeue(struct lm_sched *s, struct lm_queue *q);

/* The same for ancestors: all if usage changed, else as far as masks do. */
void lm_queue_requeue_up(struct lm_sched *s, struct lm_queue *first, bool all);
void lm_queues_requeue(struct lm_sched *s);

/*
 * After a change to what masters hold. Only queues that keep a master waiting are looked
 * at. One that should now do so learns it at the next pass; the pick tests each master anyway.
 */
void lm_queues_requeue_masters(struct lm_sched *s);

/* Brings the queues' limits up to date with the cluster's size. */
void lm_queues_apply_size(struct lm_sched *s);

/* deferred.c. These two set a key and masks. Return: whether the masks changed. */

bool lm_app_position(struct lm_sched *s, struct lm_app *app, u64 key,
		     const struct lm_masks *masks);
bool lm_queue_position(struct lm_sched *s, struct lm_queue *q, u64 key,
		       const struct lm_masks *masks);

/* Puts every application of @group where its key says. */
void lm_group_sort(struct lm_sched *s, struct lm_queue *group);

/* walk.c: applications in order, across the whole hierarchy. */

/*
 * @buckets are those that the application's queues have room for. It must not
 * requeue anything. Return: whether to stop.
 */
typedef bool (*lm_visit_fn)(struct lm_app *app, u32 buckets, void *ctx);

/*
 * Visits those that pass @filter, in order. After a stop it may yet visit one of the
 * same leaf that is before the one that stopped it.
 */
void lm_walk_apps(const struct lm_sched *s, struct lm_filter filter,
		  lm_visit_fn visit, void *ctx);

/* The first that wants any of @buckets, or NULL. */
struct lm_app *lm_front_app(struct lm_sched *s, u32 buckets);

/* The first group that a walk would enter, or NULL. It narrows @filter. */
struct lm_queue *lm_front_group(const struct lm_sched *s,
				struct lm_filter *filter);

/* Those of @buckets that @group and all above it want and have room for. */
u32 lm_group_buckets(struct lm_queue *group, u32 buckets);

#endif
