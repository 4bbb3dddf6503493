/* SPDX-License-Identifier: Apache-2.0 */
/* What the entry points share. */
#ifndef CORE_SCHED_SCHED_H
#define CORE_SCHED_SCHED_H

#include "core/books/victim.h"
#include "core/inspect/inspect.h"

/* @stop and @interval_ms are guarded by @lock; the rest is fixed at creation. */
struct lm_thread {
	pthread_t id;
	pthread_mutex_t lock;
	pthread_cond_t wake;
	bool running;
	bool stop;
	s64 interval_ms;
};

/**
 * struct lm_updater - the update pass's state
 * @lock:     One pass at a time. It guards @calcs and @spare; lm_global.lock the rest.
 * @spare:    The snapshot before the published one, which no reader still has.
 * @rests_at: The count of heartbeats before which none may be skipped.
 */
struct lm_updater {
	pthread_mutex_t lock;
	struct lm_calc calcs[LM_MAX_PARTITIONS];
	struct lm_shares *spare;
	s64 updated_ms;
	struct lm_thread thread;
	u64 last_state[3], rests_at;
};

extern const struct lm_knob lm_update_knobs[];

/* classes.c */

/* A call that gives one of these its first work activates it. */
extern struct lm_class lm_phase_class, lm_plan_class, lm_usage_class;

const struct lm_knob *const *lm_knob_tables(void);
/* Gives @global its classes, its knobs' tables and its pools' sizes. */
void lm_global_init_classes(struct lm_global *global);

/* Return: a zeroed scheduler with its classes' slots, or NULL. */
struct lm_sched *lm_sched_alloc(void);

/* Stores the values of the global knobs in one partition. */
void lm_knobs_install(struct lm_sched *s, const struct lm_knobs *knobs);

/* partition.c */

/*
 * Adds the next partition, with its root queue. It takes what all share from @like,
 * and needs both locks unless it is the first. Return: 0, -ENOMEM or -ENOSPC.
 */
int lm_partition_add(const struct lm_sched *like, const char *name,
		     struct lm_sched **out);

void lm_partition_free(struct lm_sched *s);

/* app.c */

void lm_app_reconfigure(struct lm_sched *s, struct lm_app *app);
void lm_app_clear_blacklist(struct lm_sched *s, struct lm_app *app);
void lm_apps_exit(struct lm_sched *s);

/*
 * These find or make a leaf and a group: by name, in the default partition; and as the
 * counterpart of one of that partition's. On failure, the caller undoes the queues.
 */
int lm_find_group(struct lm_sched *s, const char *name,
		  const struct lm_user *user, bool any_state,
		  struct lm_queue **leaf, struct lm_queue **group,
		  struct lm_error *err);
int lm_find_proxy_group(struct lm_sched *s, const struct lm_queue *leaf,
			const struct lm_app *proxy, struct lm_queue **own,
			struct lm_queue **group);

/*
 * Finds @app's presence in the partition of @s, as a @guest or not, or makes it. If the call
 * fails later, undo the proxies and then the queues.
 */
int lm_app_get_in(struct lm_sched *s, struct lm_app *app, bool guest,
		  struct lm_app **out);
void lm_proxies_undo(struct lm_sched *s, struct lm_app *app, u32 mark);

/* Return: 0, or -EACCES if @leaf may not use its partition. */
int lm_access_check(const struct lm_sched *s, const struct lm_queue *leaf,
		    struct lm_error *err);

/* A proxy has no blacklist of its own. */
static inline void lm_app_share_blacklist(struct lm_app *app)
{
	app->blacklist = app->home->blacklist;
	app->nr_blacklisted = app->home->nr_blacklisted;
	app->blacklist_bits = app->home->blacklist_bits;
}

int lm_containers_recover(struct lm_sched *s, struct lm_node *node,
			  const struct lm_running *running, size_t nr);

int lm_thread_start(struct lm_sched *s);
void lm_thread_wake(struct lm_sched *s);
void lm_thread_stop(struct lm_sched *s);

/*
 * lend.c. These give requests of the default partition the twins that they should
 * have, and no others. If memory runs out, the next pass tries again.
 */
void lm_request_lend(struct lm_sched *s, struct lm_request_state *req);
void lm_app_lend(struct lm_sched *s, struct lm_app *app);

/* constraint.c. Like lm_shape_get(), with the tags and rules of @ext, which may be NULL. */
int lm_shape_get_ruled(struct lm_sched *s, struct lm_form form,
		       const struct lm_request_ext *ext, struct lm_shape **out,
		       struct lm_error *err);

#endif
