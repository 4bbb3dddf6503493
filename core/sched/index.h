/* SPDX-License-Identifier: Apache-2.0 */
/*
 * The node trees: each request is filed under the places that it wants.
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
#ifndef CORE_SCHED_INDEX_H
#define CORE_SCHED_INDEX_H

#include "core/sched/list.h"
#include "core/sched/place.h"
#include "core/sched/shape.h"
#include "core/sched/spots.h"
#include "core/sched/warm.h"

struct lm_app;
struct lm_request_state;

/**
 * struct lm_entry - one request at one place; guarded by lm_sched.lock
 * @below:   The size classes in this subtree.
 * @key:     The application's when last looked at; a tie-break; the class.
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
 * struct lm_index - guarded by lm_sched.lock
 * @stale: Applications that lack entries because memory ran out. Heartbeats try
 *         again, so that filing never makes a call fail.
 */
struct lm_index {
	u32 nr_changes;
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

static inline u32 lm_entry_class_bit(const struct lm_entry *entry)
{
	return 1U << entry->key % LM_NR_CLASSES;
}

/* Files or unfiles @spot, as its count and its request now require. */
void lm_index_sync(struct lm_sched *s, struct lm_request_state *req,
		   struct lm_spot *spot);
void lm_index_park(struct lm_sched *s, struct lm_request_state *req,
		   struct lm_spot *spot);
void lm_index_park_all(struct lm_sched *s, struct lm_request_state *req);
void lm_index_revive(struct lm_sched *s, struct lm_request_state *req);
void lm_index_revive_app(struct lm_sched *s, struct lm_app *app);
void lm_index_retry(struct lm_sched *s);

/* Moves @entry to its application's present key. */
void lm_index_rekey(struct lm_sched *s, struct lm_place *place, u32 group,
		    struct lm_entry *entry);
void lm_index_flush(struct lm_sched *s);

/* Collects the @max leftmost live entries in @classes. Return: how many. */
u32 lm_tree_leftmost(void *base, const struct lm_tree *tree, u32 classes,
		     struct lm_entry **found, u32 max);

/* Return: the number of entries, or -1 if the tree is broken. */
long lm_tree_check(void *base, const struct lm_tree *tree);

#endif
