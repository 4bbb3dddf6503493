/* SPDX-License-Identifier: Apache-2.0 */
/* What nodes really use, and whether they are sound. The lock guards all of it. */
#ifndef CORE_CLASS_USAGE_USAGE_H
#define CORE_CLASS_USAGE_USAGE_H

#include "core/books/victim.h"

#define LM_NR_AGES	13
#define LM_NR_WITNESSES 5

extern struct lm_class lm_usage_class;

/*
 * The part of its ask that a container uses, by its age: @rise[0] at the start,
 * and each later rise spread evenly over its own stretch of life. @known is the
 * part of the variance of each that reports have removed.
 */
struct lm_curve {
	float rise[LM_NR_AGES];
	float known[LM_NR_AGES];
};

/**
 * struct lm_usage - a partition's knobs and totals
 * @usual:   The curve of an application of which nothing is known.
 * @jumps:   The mean square of the rises between reports that were not foreseen.
 * @caution: It scales the margin below the point of killing.
 * @nr_resting: With those on trial. Each visit counts them afresh.
 * @any_failed: Some container ever has.
 * @visit_ms: When a pass must next visit the nodes, whatever else happens.
 * @totals:  As the last visit found them, like @timer_ms.
 */
struct lm_usage {
	s64 enabled;
	double max_ratio;
	double cpu_limit;
	s64 rest_ms;
	double max_resting;

	struct lm_curve usual;
	double jumps, caution;
	s64 nr_resting;
	bool any_failed;
	u64 reclaimed;
	s64 visit_ms, timer_ms;
	struct lm_use_totals totals;
};

/**
 * struct lm_app_usage - what an application has shown
 * @own:       How it differs from the usual curve.
 * @weight:    Only within lm_forecast_learn(): its part in a node's total.
 * @life_ms:   The mean of its @finished tasks, their mean deviation, and how far
 *             to @trust both.
 * @failed_on: The nodes where its tasks have failed, as bits; and run well.
 */
struct lm_app_usage {
	struct lm_curve own;
	float weight[LM_NR_AGES];
	float life_ms, life_spread_ms, trust;
	u32 finished;
	u64 failed_on, ran_on;
};

/**
 * struct lm_gauge - a node's reports
 * @heard_ms:   When the last came, and @fresh_ms, the last that was no repeat.
 * @asked_mb:   What its containers held at @fresh_ms.
 * @excess_mb:  How much more they then used than their curves account for.
 * @cpu:        The busier of the containers and the machine. It falls slowly.
 * @condition:  By the last report, or LM_NODE_UNMEASURED.
 * @next_extra: For the next pass to apply.
 */
struct lm_gauge {
	struct lm_use use;
	s64 heard_ms, fresh_ms;
	s64 asked_mb;
	double excess_mb, cpu;
	enum lm_condition condition;
	struct lm_res next_extra;
};

/**
 * struct lm_health - a node's failures
 * @witnesses: The applications whose tasks failed there lately, by seq.
 * @suspect:   Too few to rest it have failed, but enough for work to avoid it.
 * @rest_ms:   The length of its last rest, which ended or ends at @until_ms.
 * @condition: LM_NODE_RESTING, LM_NODE_ON_TRIAL or 0.
 * @probe:     On trial, the container that will decide, if it has started.
 * @accuser:   The name of the application whose failure began the rest.
 */
struct lm_health {
	struct {
		u32 app, failures;
	} witnesses[LM_NR_WITNESSES];
	s64 failed_ms;
	bool suspect;
	s64 rest_ms, until_ms;
	enum lm_condition condition;
	const struct lm_container *probe;
	char accuser[48];
};

static inline struct lm_usage *lm_usage(const struct lm_sched *s)
{
	return lm_slot(lm_usage_class, SCHED, s);
}

static inline struct lm_app_usage *lm_app_usage(const struct lm_app *app)
{
	return lm_slot(lm_usage_class, APP, app->home);
}

static inline struct lm_gauge *lm_gauge(const struct lm_node *node)
{
	return lm_slot(lm_usage_class, NODE, node);
}

/* In a node's slot it follows the gauge. */
static inline struct lm_health *lm_health(const struct lm_node *node)
{
	return (struct lm_health *)(lm_gauge(node) + 1);
}

/* A recovered container is of unknown age, and is taken to be full-grown. */
static inline s64 lm_age_ms(const struct lm_sched *s,
			    const struct lm_container *c)
{
	return c->flags & LM_CONTAINER_RECOVERED ? (s64)LM_DAY_MS :
						   lm_now(s) - c->started_ms;
}

/* forecast.c */

/* Return: by how much the node's report passed what was expected before it. */
double lm_forecast_learn(struct lm_sched *s, const struct lm_node *node);
void lm_forecast_finished(const struct lm_sched *s,
			  const struct lm_container *done);

/* The chance that @c, which has an application, still runs in @ahead_ms. */
double lm_forecast_stays(const struct lm_sched *s, const struct lm_container *c,
			 s64 ahead_ms);

/* The part of its ask that a container of @app, which may be NULL, uses at an age. */
double lm_forecast_part(const struct lm_sched *s, const struct lm_app *app,
			s64 age_ms);

/* The memory that @c should use in @ahead_ms if it stays, going by its curve alone. */
double lm_forecast_mb(const struct lm_sched *s, const struct lm_container *c,
		      s64 ahead_ms);

/* overcommit.c: after a fresh report, kills what it must and sets @next_extra. */
void lm_overcommit(struct lm_sched *s, struct lm_node *node, s64 elapsed_ms);

/* health.c */

void lm_health_started(struct lm_sched *s, struct lm_container *c);
void lm_health_ending(struct lm_sched *s, struct lm_container *c, u32 flags);

/* Return: when time alone will next change the node's condition. */
s64 lm_health_update(struct lm_sched *s, struct lm_node *node);
struct lm_text lm_health_text(const struct lm_sched *s,
			      const struct lm_node *node);

#endif
