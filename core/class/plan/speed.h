/* SPDX-License-Identifier: Apache-2.0 */
/* How long each kind of task takes on each node, learnt from those that end. */
#ifndef CORE_CLASS_PLAN_SPEED_H
#define CORE_CLASS_PLAN_SPEED_H

#include "core/pick/pick.h"

#define LM_MAX_KINDS 1024

/* Of one kind on the node in one slot of the pool, while that has @node_seq. */
struct lm_sample {
	u32 node_seq;
	u32 count;
	double mean_log;
};

/**
 * struct lm_kind - guarded by lm_global.lock; times are logarithms of ms
 * @name:     Empty if it belongs to one application alone.
 * @noise:    The variance between runs on one node, from @nr_repeats of them.
 * @mean_log: Over nodes, and @spread the variance between them that noise does
 *            not explain. lm_kind_summarise() sets both.
 */
struct lm_kind {
	char name[LM_MAX_NAME];
	u32 nr_apps;
	u32 nr_repeats;
	s64 used_ms;
	double noise;
	double mean_log;
	double spread;
	struct lm_sample *samples;
	size_t nr_samples;
};

/**
 * struct lm_planner - guarded by lm_global.lock
 * @nr_samples: In all kinds together.
 * @generation:  lm_cluster's, when the plan in force was made.
 * @in_force:   Some request may be steered.
 */
struct lm_planner {
	s64 interval_ms, iterations; /* the knobs */
	u64 plans;
	struct lm_kind *kinds[LM_MAX_KINDS];
	size_t nr_samples;
	s64 next_ms;
	u64 generation;
	bool in_force;
};

extern struct lm_class lm_plan_class;

#define lm_planner(s) ((struct lm_planner *)lm_slot(lm_plan_class, SCHED, s))
/* An application's slot: its kind, once it has joined one. */
#define lm_app_kind(app) (*(struct lm_kind **)lm_slot(lm_plan_class, APP, app))

/* NULL if nothing has been learnt for @app's kind. */
struct lm_kind *lm_kind_of(struct lm_sched *s, struct lm_app *app);
void lm_kind_summarise(struct lm_sched *s, struct lm_kind *kind);

/* A node with few samples is taken to be more like the rest than they say. */
double lm_kind_estimate_ms(const struct lm_sched *s, const struct lm_kind *kind,
			   const struct lm_node *node);

void lm_speed_learn(struct lm_sched *s, struct lm_container *c, u32 flags);
void lm_speed_app_ending(struct lm_sched *s, struct lm_app *app);
void lm_speed_exit(struct lm_sched *s);

#endif
