// SPDX-License-Identifier: Apache-2.0
/* The orders in which a leaf can keep its applications. */
#include <math.h>

#include "core/objects/sched.h"

/* Each step of priority doubles the weight, up to this many. */
#define PRIORITY_STEPS 10

/* Under an order that starts with the priority, the bits left for the rest. */
#define PRIORITY_SHIFT 46

const struct lm_knob lm_deadline_knobs[] = {
	{
		.name = "deadline.stretch",
		.offset = offsetof(struct lm_tunables, deadline_stretch),
		.type = LM_KNOB_REAL,
		.unit = "times",
		.def = 3,
		.max = 1000,
		.help = "A job's deadline is its arrival plus this times its limit. More favours short jobs; 0 is first come, first served.",
	},
	{
		.name = "deadline.default_limit_ms",
		.offset = offsetof(struct lm_tunables,
				   deadline_default_limit_ms),
		.unit = "ms",
		.def = 3600000,
		.max = 365 * LM_DAY_MS,
		.help = "The time limit that the deadline policy assumes for a job that states none.",
	},
	{ 0 },
};

int lm_app_boost(const struct lm_app *app)
{
	if (app->group->order->rank)
		return 0;
	return lm_clamp(app->priority, -PRIORITY_STEPS, PRIORITY_STEPS);
}

void lm_app_weigh(const struct lm_sched *s, struct lm_app *app)
{
	s64 demand = app->books.used.v[LM_MEMORY_MB] +
		     app->books.pending.v[LM_MEMORY_MB];

	app->standing.scale = ldexp(LM_KEY_SCALE, -lm_app_boost(app));
	if (s->tun.size_based_weight && demand > 1)
		app->standing.scale /= log2(1.0 + demand);
}

s64 lm_app_deadline(const struct lm_sched *s, const struct lm_app *app)
{
	s64 limit = app->limit_ms ?: s->tun.deadline_default_limit_ms;

	return app->arrived_ms + (s64)(s->tun.deadline_stretch * limit);
}

static u64 fair_key(const struct lm_app *app, double usage)
{
	return lm_usage_key(&app->standing, usage, LM_KEY_BITS);
}

static u64 priority_rank(const struct lm_app *app)
{
	return (u64)(LM_MAX_PRIORITY - app->priority) << PRIORITY_SHIFT;
}

static u64 priority_key(const struct lm_app *app, double usage)
{
	return priority_rank(app) |
	       lm_usage_key(&app->standing, usage, PRIORITY_SHIFT);
}

static u64 fifo_rank(const struct lm_app *app)
{
	return priority_rank(app) | app->ent.seq * LM_KEY_STEP;
}

static u64 deadline_rank(const struct lm_app *app)
{
	return app->deadline_ms * LM_KEY_STEP;
}

const struct lm_order lm_orders[] = {
	[LM_POLICY_FAIR] = { .key = fair_key },
	[LM_POLICY_DRF] = { .dominant = true, .key = fair_key },
	[LM_POLICY_FIFO] = { .by_priority = true, .rank = fifo_rank },
	[LM_POLICY_PRIORITY] = { .by_priority = true,
				 .key = priority_key,
				 .rank = priority_rank },
	[LM_POLICY_DEADLINE] = { .rank = deadline_rank },
	[LM_POLICY_PLAN] = { .key = fair_key },
};
