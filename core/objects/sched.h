/* SPDX-License-Identifier: Apache-2.0 */
/*
 * The scheduler itself. Layers above this one keep their state behind a pointer.
 *
 * A struct lm_sched schedules one partition, as if it were the whole cluster. The
 * host's handle is the default partition's. What all share is in struct lm_global.
 *
 * Lock order: lm_updater.lock or config_lock, then lock. No function of the core
 * drops lock unless its comment says so; those that do keep their place by pool
 * index, and tell by a seq whether an object is still the same one.
 */
#ifndef CORE_OBJECTS_SCHED_H
#define CORE_OBJECTS_SCHED_H

#include <pthread.h>
#include <stdatomic.h>

#include "core/lib/pool.h"
#include "core/lib/rcu.h"
#include "core/objects/class.h"
#include "core/objects/notice.h"

enum lm_pool_id {
	LM_POOL_QUEUES,
	LM_POOL_APPS,
	LM_POOL_REQUESTS,
	LM_POOL_ENTRIES,
	LM_POOL_NODES,
	LM_POOL_HOSTS,
	LM_POOL_RACKS,
	LM_POOL_CONTAINERS,
	LM_POOL_HOLDS,
	LM_NR_POOLS,
};

/**
 * struct lm_cluster - one partition's nodes, summed; guarded by lm_global.lock
 * @capacity:        With the nodes' @extra room.
 * @dominance:       The megabytes that are the same part of it as one of each.
 * @idle_nodes:      Those that are lm_node.idle.
 * @nr_scarce:       Nodes above the ordinary tier.
 * @places_changed:  Since the last pass, a node has come, gone or changed.
 * @rules_generation: lm_shapes.rules_generation, when the nodes' tiers were set.
 * @started_ms:      When a container last started.
 * @unapplied:       Changes in size that the queues' limits do not show yet.
 * @generation:      Rises with each change to the nodes or the settings.
 * @room_generation: Rises with each change to the free room, other than a grant.
 * @preempts:        Containers may be killed for their room.
 * @only_observes:   The knob preempt.observe_only, which also spares deadlocked masters.
 * @order_moves:     The last pass moved a lag, so time alone may change the order.
 */
struct lm_cluster {
	struct lm_res capacity;
	struct lm_res extra;
	struct lm_res used;
	double dominance[LM_MAX_RESOURCES];
	u32 nr_nodes;
	u32 idle_nodes;
	u32 nr_draining;
	u32 nr_scarce;
	u64 unapplied;
	u64 generation;
	u64 room_generation;
	u64 rules_generation;
	s64 roll_call_ms;
	s64 started_ms;
	bool places_changed;
	bool preempts;
	bool only_observes;
	bool order_moves;
};

/**
 * struct lm_global - what the partitions share
 * @nr_places:      Hosts and racks that have a node.
 * @blacklist_bits: Those that places have.
 * @watch_ms:       A clock for nodes' silence, which stands still while the host does.
 * @wake_ms:        When time alone may next change a decision, as of the last pass.
 * @wanted_ns:      When the last waiter for @lock began to wait.
 * @rest_ends_ns:   Until then long jobs leave it to others.
 * @resumed_ns:     When a long job last took the lock back.
 * @lenders:        A bit for each partition that lends.
 * @shares:         Replaced under @lock; without it, read by RCU.
 * @partitions:     The default one first. None goes before the scheduler does.
 */
struct lm_global {
	pthread_mutex_t lock;
	pthread_t lock_owner; /* kept only with LM_CHECK_LOCKS */
	atomic_uint lock_waiters;
	atomic_bool has_notices;
	_Atomic s64 manual_ms, wanted_ns, rest_ends_ns;

	/* Fixed at creation. */
	struct lm_sched_opts opts;
	const struct lm_knob *const *knob_tables;

	/* Guarded by lock. */
	struct {
		struct lm_class *const *list;
		u32 all, active; /* a bit for each in @list */
		u32 choosy; /* those that have an @admits */
	} classes;
	struct {
		u32 seq; /* of a queue, an application or a node */
		u32 wake; /* of an application */
		u32 stamp; /* or seq, of a request */
		u64 serial; /* of a container */
	} last;
	struct {
		u64 heartbeats, updates;
		u64 table_bytes; /* outside the pools, in requests and places */
	} counts;
	struct {
		struct lm_hash nodes, recovered; /* by id */
		struct lm_hash places[2]; /* by name */
	} find;
	u32 nr_places;
	u32 blacklist_bits;
	s64 watch_ms, ticked_ms, wake_ms, resumed_ns;
	u64 lenders;
	struct lm_pool pools[LM_NR_POOLS];
	struct lm_shapes shapes;
	struct lm_list notices;
	struct lm_shares *shares;

	/* Written under config_lock and lock, so either will do to read. */
	u32 nr_partitions;
	struct lm_sched *partitions[LM_MAX_PARTITIONS];
	pthread_mutex_t config_lock;
	struct lm_res_names res_names;
	struct lm_compiled *config;
	struct lm_knobs *knobs; /* or RCU */
};

struct lm_sched {
	/* Fixed at creation, and alike in all partitions. */
	struct lm_global *global;
	void *base; /* of every tree's references */
	struct lm_index *index;
	struct lm_updater *updater;
	const struct lm_picker_ops *picker;
	const struct lm_order *order; /* if set, it replaces every queue's */
	bool node_trees; /* the picker has requests filed under their hosts */

	/* Fixed at creation. */
	u8 partition; /* its index in lm_global.partitions */
	struct lm_queue *root;
	struct lm_rooms *rooms;
	struct lm_pick_state *pick;

	/* Guarded by lm_global.lock. The first two are alike in all partitions. */
	u32 nr_res;
	struct lm_tunables tun;
	struct {
		u64 releases, nr_queues, nr_apps;
	} counts;
	struct {
		struct lm_hash apps; /* by id, in the default partition alone */
		struct lm_hash queues, users; /* by name */
	} find;
	struct lm_cluster cluster;
	struct lm_list queues; /* with groups; parents first */
	/* At least those that keep a master waiting. */
	struct lm_list master_queues;
	struct lm_list master_nodes; /* by when a master last started there */
	struct lm_queue *guests; /* the root of their queues, or NULL */
	u64 *awake; /* a bit for each application; see lm_app_wake() */

	char name[LM_MAX_NAME]; /* of the partition; fixed at creation */
	u64 slots[];
};

/* The scheduler of the partition that a node, a queue or an application is in. */
#define lm_sched_of(s, object) __lm_sched_of(s, (object)->partition)

/* A branch, so that what follows need not wait for the object's cache line. */
static inline struct lm_sched *__lm_sched_of(const struct lm_sched *s,
					     u32 partition)
{
	return likely(partition == s->partition) ?
		       (struct lm_sched *)s :
		       s->global->partitions[partition];
}

static inline struct lm_sched *lm_default_sched(const struct lm_sched *s)
{
	return s->global->partitions[0];
}

/* The loop may drop the lock. */
#define lm_for_each_partition(each, s)                            \
	for (u32 each##_at = 0;                                   \
	     each##_at < (s)->global->nr_partitions &&            \
	     ((each) = (s)->global->partitions[each##_at], true); \
	     each##_at++)

/* Those in the partition of @s. These loops may drop the lock too. */
#define lm_for_each_node(node, s)                                        \
	lm_pool_for_each(node, &(s)->global->pools[LM_POOL_NODES], host) \
		if ((node)->partition == (s)->partition)
#define lm_for_each_app(app, s)                                           \
	lm_pool_for_each(app, &(s)->global->pools[LM_POOL_APPS], ent.seq) \
		if ((app)->partition == (s)->partition)

/* NULL means the default one. Return: NULL if there is none of that name. */
struct lm_sched *lm_partition_find(const struct lm_sched *s, const char *name,
				   struct lm_error *err);

/* The builds for testing set this. In them, a missing lock is a trap. */
#ifndef LM_CHECK_LOCKS
#define LM_CHECK_LOCKS 0
#endif

static inline void lm_assert_locked(const struct lm_sched *s)
{
	if (LM_CHECK_LOCKS &&
	    !pthread_equal(s->global->lock_owner, pthread_self()))
		__builtin_trap();
}

bool __lm_lock_spin(struct lm_sched *s);
void __lm_lock_contended(struct lm_sched *s);
bool __lm_lock_yield(struct lm_sched *s);

static inline bool lm_trylock(struct lm_sched *s)
{
	if (unlikely(pthread_mutex_trylock(&s->global->lock)) &&
	    !__lm_lock_spin(s))
		return false;
	if (LM_CHECK_LOCKS)
		s->global->lock_owner = pthread_self();
	return true;
}

static inline void lm_lock(struct lm_sched *s)
{
	if (unlikely(pthread_mutex_trylock(&s->global->lock)))
		__lm_lock_contended(s);
	if (LM_CHECK_LOCKS)
		s->global->lock_owner = pthread_self();
}

static inline void lm_unlock(struct lm_sched *s)
{
	lm_assert_locked(s);
	if (LM_CHECK_LOCKS)
		s->global->lock_owner = 0;
	pthread_mutex_unlock(&s->global->lock);
}

/* Call it at each step of a long job. Return: whether it dropped the lock for others. */
static inline bool lm_lock_break(struct lm_sched *s)
{
	lm_assert_locked(s);
	return unlikely(atomic_load_explicit(&s->global->lock_waiters,
					     memory_order_relaxed)) &&
	       __lm_lock_yield(s);
}

static inline s64 lm_now(const struct lm_sched *s)
{
	if (s->global->opts.flags & LM_SCHED_MANUAL_CLOCK)
		return atomic_load_explicit(&s->global->manual_ms,
					    memory_order_relaxed);
	return lm_clock_ns(CLOCK_MONOTONIC_COARSE) / 1000000;
}

/* Context: the update pass. The next must come by @time, even if nothing else changes. */
static inline void lm_wake_at(struct lm_sched *s, s64 time)
{
	s->global->wake_ms = lm_min(s->global->wake_ms, time);
}

static inline u32 lm_next_seq(u32 *last)
{
	return ++*last ?: ++*last;
}

/* For undoing a failed call: now, and whether an object with @seq was made since. */
static inline u32 lm_mark(const struct lm_sched *s)
{
	return s->global->last.seq;
}

static inline bool lm_made_since(const struct lm_sched *s, u32 seq, u32 mark)
{
	return seq - mark - 1 < lm_mark(s) - mark;
}

/*
 * Hosts that number their objects from 0 mostly hit on the index in the pool,
 * so these two try that first, which saves the map's cache miss.
 */
static inline struct lm_app *lm_app_find(const struct lm_sched *s, u64 id)
{
	const struct lm_pool *pool = &s->global->pools[LM_POOL_APPS];

	lm_assert_locked(s);
	if (id < pool->top) {
		struct lm_app *app = lm_pool_at(pool, id);

		if (app->id == id && app->ent.seq && !app->partition)
			return app;
	}
	return lm_map_find(&lm_default_sched(s)->find.apps, id);
}

static inline struct lm_node *lm_node_find(const struct lm_sched *s, u64 id)
{
	const struct lm_pool *pool = &s->global->pools[LM_POOL_NODES];

	lm_assert_locked(s);
	if (id < pool->top) {
		struct lm_node *node = lm_pool_at(pool, id);

		if (node->id == id && node->host)
			return node;
	}
	return lm_map_find(&s->global->find.nodes, id);
}

static inline struct lm_app *lm_app_at(const struct lm_sched *s, u32 ref)
{
	return lm_app_of(lm_entity_at(s->base, ref));
}

/*
 * Update passes visit only the applications that are awake, so that a backlog
 * behind a limit costs them nothing. A pass puts to sleep one that may not run
 * and holds nothing.
 */
static inline void lm_app_wake(struct lm_sched *s, const struct lm_app *app)
{
	s->awake[app->index / 64] |= 1ULL << app->index % 64;
	s->global->last.wake++;
}

/* Return: the first index from @index on that is awake, or @end. */
static inline u32 lm_next_awake(const struct lm_sched *s, u32 index, u32 end)
{
	for (; index < end; index = (index | 63) + 1) {
		u64 rest = s->awake[index / 64] >> index % 64;

		if (rest)
			return lm_min(index + __builtin_ctzll(rest), end);
	}
	return end;
}

static inline struct lm_request_state *lm_request_at(const struct lm_sched *s,
						     u32 ref)
{
	return lm_request_of(lm_entity_at(s->base, ref));
}

static inline bool lm_place_exists(const struct lm_sched *s, u32 id)
{
	return id / 2 - 1 <
	       s->global->pools[LM_POOL_HOSTS + lm_place_type(id)].top;
}

static inline struct lm_place *lm_place_at(const struct lm_sched *s, u32 id)
{
	return lm_pool_at(&s->global->pools[LM_POOL_HOSTS + lm_place_type(id)],
			  id / 2 - 1);
}

/* @res as the one number by which @order compares usage. */
static inline double lm_measure(const struct lm_sched *s,
				const struct lm_order *order,
				const struct lm_res *res)
{
	double most = res->v[LM_MEMORY_MB];

	if (order->dominant)
		for (u32 r = LM_VCORES; r < s->nr_res; r++)
			most = lm_fmax(most,
				       res->v[r] * s->cluster.dominance[r]);
	return most;
}

/* Without extra room. */
static inline s64 lm_cluster_size(const struct lm_sched *s, u32 resource)
{
	return s->cluster.capacity.v[resource] - s->cluster.extra.v[resource];
}

static inline struct lm_res lm_cluster_free(const struct lm_sched *s)
{
	struct lm_res free = s->cluster.capacity;

	lm_res_add(&free, &s->cluster.used, -1, s->nr_res);
	return free;
}

static inline void lm_node_set_idle(struct lm_sched *s, struct lm_node *node,
				    bool idle)
{
	if (node->idle == idle)
		return;
	node->idle = idle;
	s->cluster.idle_nodes += idle ? 1 : -1;
}

/* Whether another node's heartbeat may count on it. */
static inline bool lm_node_is_fresh(const struct lm_sched *s,
				    const struct lm_node *node)
{
	return !s->tun.silence_ms || s->global->watch_ms - node->heard_ms <=
					     LM_FRESH_PART * s->tun.silence_ms;
}

static inline bool lm_lends(const struct lm_sched *s)
{
	return s->global->lenders >> s->partition & 1;
}

static inline s64 lm_nr_guests(const struct lm_sched *s)
{
	return s->guests ? s->guests->books.containers : 0;
}

/* What the partition's own work asks for. Return: the number of containers. */
s64 lm_own_pending(const struct lm_sched *s, struct lm_res *pending);

/* Whether that is more than is free. */
bool lm_has_backlog(const struct lm_sched *s);

static inline void *__lm_unlock_unless(struct lm_sched *s, void *found)
{
	if (!found)
		lm_unlock(s);
	return found;
}

/*
 * These return with the lock held if, and only if, they find it. Otherwise
 * lm_not_found() gives the error.
 */
static inline struct lm_app *lm_app_lock(struct lm_sched *s, u64 id)
{
	if (!s)
		return NULL;
	lm_lock(s);
	return __lm_unlock_unless(s, lm_app_find(s, id));
}

/* *@s becomes the node's partition. */
static __always_inline struct lm_node *lm_node_lock(struct lm_sched **s, u64 id)
{
	struct lm_node *node;

	if (!*s)
		return NULL;
	lm_lock(*s);
	node = lm_node_find(*s, id);
	if (node)
		*s = lm_sched_of(*s, node);
	return __lm_unlock_unless(*s, node);
}

static inline int lm_not_found(const struct lm_sched *s)
{
	return s ? -ENOENT : -EINVAL;
}

/* Whether the whole cluster is one line, with no shares; see struct lm_order. */
static inline bool lm_strictly_ordered(const struct lm_sched *s)
{
	return s->root->order->queue_key;
}

static inline void lm_app_changed(struct lm_sched *s, struct lm_app *app)
{
	if (unlikely(app->gates))
		lm_classes_call(s, active, app_changed, app);
}

bool lm_classes_admit(struct lm_sched *s, struct lm_node *node,
		      const struct lm_form *form, enum lm_strength asker);

__printf(3) void lm_log(const struct lm_sched *s, enum lm_log_level level,
			const char *format, ...);

/* res.c. For people: "2048 MB" of one resource, and "2048 MB, 2 vcores" of all. */
struct lm_text __lm_amount_text(const struct lm_sched *s, u32 r, s64 amount);
struct lm_text __lm_res_text(const struct lm_sched *s,
			     const struct lm_res *res);
#define lm_amount_text(s, r, amount) (__lm_amount_text(s, r, amount).text)
#define lm_res_text(s, res)	     (__lm_res_text(s, res).text)

/* lm_resource_define(), for a caller that holds the lock. */
int lm_res_define(struct lm_sched *s, const char *name);

#endif
