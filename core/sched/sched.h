/* SPDX-License-Identifier: Apache-2.0 */
/*
 * The scheduler itself.
 *
 * Lock order: update_lock or config_lock, then lock. No function of the core
 * drops lock unless its comment says so; those that do keep their place by pool
 * index, and tell by a seq whether an object is still the same one.
 */
#ifndef CORE_SCHED_SCHED_H
#define CORE_SCHED_SCHED_H

#include <pthread.h>
#include <stdatomic.h>
#include <time.h>

#include "core/sched/class.h"
#include "core/sched/index.h"
#include "core/sched/notice.h"
#include "core/sched/pool.h"
#include "core/sched/rcu.h"
#include "core/sched/shares.h"

enum lm_pool_id {
	LM_POOL_QUEUES,
	LM_POOL_APPS,
	LM_POOL_REQUESTS,
	LM_POOL_ENTRIES,
	LM_POOL_NODES,
	LM_POOL_HOSTS,
	LM_POOL_RACKS,
	LM_POOL_CONTAINERS,
	LM_NR_POOLS,
};

/* @stop is guarded by @lock; the rest is fixed at creation. */
struct lm_thread {
	pthread_t id;
	pthread_mutex_t lock;
	pthread_cond_t wake;
	bool running;
	bool stop;
};

struct lm_planner;

struct lm_sched {
	pthread_mutex_t lock;
	atomic_uint lock_waiters;
	atomic_bool has_notices;
	_Atomic s64 manual_ms;

	/* Fixed at creation. */
	void *base; /* of every tree's references */
	const struct lm_picker_ops *picker;
	struct lm_queue *root;
	struct lm_sched_opts opts;
	struct lm_arena arena;

	/* Guarded by lock. */
	u32 nr_res;
	u32 active_classes;
	u32 reservable; /* size classes that somebody may reserve a node for */
	u32 shun_bits; /* those lent to places */
	u32 idle_nodes;
	u32 arrivals; /* the last seq of a queue, an application or a node */
	u32 stamps; /* the last seq or stamp of a request */
	u64 serial; /* of the last container */
	u64 heartbeats;
	u64 releases;
	u64 releases_at_update;
	struct {
		u32 heartbeats;
		s64 grants;
		s64 memory_mb;
	} round; /* of about one heartbeat from each node */
	struct lm_map node_ids;
	struct lm_map app_ids;
	struct lm_map recovered_ids;
	struct lm_tunables tun; /* a copy of the one in knobs */
	struct lm_pool pools[LM_NR_POOLS];
	struct lm_res capacity;
	struct lm_res used;
	double dominance[LM_MAX_RESOURCES]; /* MB for the same part of each */
	struct lm_index index;
	struct lm_shapes shapes;
	struct lm_gangs gangs;
	struct lm_preemption preemption;
	struct lm_planner *planner;
	struct lm_list queues; /* with groups; parents first */
	struct lm_list waiting; /* on running-application limits, in order */
	struct lm_list notices;
	struct lm_map queue_names;
	struct lm_map users;
	struct lm_map place_names[2];
	u64 upheavals; /* changes to the cluster or the settings */
	u64 table_bytes; /* outside the pools, in requests and places */
	u64 nr_queues;
	u64 nr_reservations;
	u64 nr_growing;
	u64 updates;
	u64 plans;
	s64 updated_ms;
	s64 timer_ms; /* when a locality wait next ends */
	s64 offered_ms; /* when app-first last offered a node */

	/* Written under config_lock and lock, so either will do to read. */
	pthread_mutex_t config_lock;
	char res_names[LM_MAX_RESOURCES][LM_MAX_NAME];
	struct lm_compiled *config;
	struct lm_knobs *knobs; /* RCU too */

	pthread_mutex_t update_lock;
	struct lm_census census;
	struct lm_shares *shares; /* RCU; replaced under update_lock */
	struct lm_thread thread;
};

void __lm_lock_contended(struct lm_sched *s);
void __lm_lock_yield(struct lm_sched *s);

static inline void lm_lock(struct lm_sched *s)
{
	if (unlikely(pthread_mutex_trylock(&s->lock)))
		__lm_lock_contended(s);
}

static inline void lm_unlock(struct lm_sched *s)
{
	pthread_mutex_unlock(&s->lock);
}

#define LM_SLICE 64

/* Call it at each step of a long job. It may drop the lock for others. */
static inline void lm_lock_break(struct lm_sched *s, u32 *steps)
{
	if (++*steps % LM_SLICE == 0 &&
	    atomic_load_explicit(&s->lock_waiters, memory_order_relaxed))
		__lm_lock_yield(s);
}

static inline s64 lm_monotonic_ms(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return now.tv_sec * INT64_C(1000) + now.tv_nsec / 1000000;
}

static inline s64 lm_now(const struct lm_sched *s)
{
	if (s->opts.flags & LM_SCHED_MANUAL_CLOCK)
		return atomic_load_explicit(&s->manual_ms,
					    memory_order_relaxed);
	return lm_monotonic_ms(CLOCK_MONOTONIC_COARSE);
}

static inline u32 lm_next_seq(u32 *last)
{
	return ++*last ?: ++*last;
}

/*
 * Hosts that number their objects from 0 mostly hit on the index in the pool,
 * so these two try that first, which saves the map's cache miss.
 */
static inline struct lm_app *lm_app_find(const struct lm_sched *s, u64 id)
{
	const struct lm_pool *pool = &s->pools[LM_POOL_APPS];

	if (id < pool->top) {
		struct lm_app *app = lm_pool_at(pool, id);

		if (app->id == id && app->ent.seq)
			return app;
	}
	return lm_map_find(&s->app_ids, id);
}

static inline struct lm_node *lm_node_find(const struct lm_sched *s, u64 id)
{
	const struct lm_pool *pool = &s->pools[LM_POOL_NODES];

	if (id < pool->top) {
		struct lm_node *node = lm_pool_at(pool, id);

		if (node->id == id && node->host)
			return node;
	}
	return lm_map_find(&s->node_ids, id);
}

static inline void *__lm_unlock_unless(struct lm_sched *s, void *found)
{
	if (!found)
		lm_unlock(s);
	return found;
}

/* These two return with the lock held if, and only if, they find it. */
static inline struct lm_app *lm_app_lock(struct lm_sched *s, u64 id)
{
	lm_lock(s);
	return __lm_unlock_unless(s, lm_app_find(s, id));
}

static inline struct lm_node *lm_node_lock(struct lm_sched *s, u64 id)
{
	lm_lock(s);
	return __lm_unlock_unless(s, lm_node_find(s, id));
}

static inline struct lm_app *lm_app_at(const struct lm_sched *s, u32 ref)
{
	return lm_app_of(lm_entity_at(s->base, ref));
}

static inline struct lm_request_state *lm_request_at(const struct lm_sched *s,
						     u32 ref)
{
	return lm_request_of(lm_entity_at(s->base, ref));
}

static inline bool lm_place_exists(const struct lm_sched *s, u32 id)
{
	return id / 2 - 1 < s->pools[LM_POOL_HOSTS + lm_place_type(id)].top;
}

static inline struct lm_place *lm_place_at(const struct lm_sched *s, u32 id)
{
	return lm_pool_at(&s->pools[LM_POOL_HOSTS + lm_place_type(id)],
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
			most = lm_fmax(most, res->v[r] * s->dominance[r]);
	return most;
}

static inline struct lm_res lm_cluster_free(const struct lm_sched *s)
{
	struct lm_res free = s->capacity;

	lm_res_add(&free, &s->used, -1, s->nr_res);
	return free;
}

static inline void lm_node_set_idle(struct lm_sched *s, struct lm_node *node,
				    bool idle)
{
	if (node->idle == idle)
		return;
	node->idle = idle;
	s->idle_nodes += idle ? 1 : -1;
}

static inline bool lm_offer_suits(struct lm_sched *s,
				  const struct lm_offer *offer,
				  const struct lm_request_state *req)
{
	return likely(!(s->shapes.mixed & lm_entity_wants(&req->ent))) ||
	       __lm_offer_suits(s, offer, req);
}

static inline void lm_class_activate(struct lm_sched *s, enum lm_class_id id)
{
	s->active_classes |= 1U << id;
}

static inline bool lm_class_active(const struct lm_sched *s,
				   enum lm_class_id id)
{
	return s->active_classes & 1U << id;
}

bool lm_classes_admit(struct lm_sched *s, struct lm_node *node,
		      const struct lm_form *form);

__printf(3) void lm_log(const struct lm_sched *s, enum lm_log_level level,
			const char *format, ...);

int lm_thread_start(struct lm_sched *s);
void lm_thread_wake(struct lm_sched *s);
void lm_thread_stop(struct lm_sched *s);

#endif
