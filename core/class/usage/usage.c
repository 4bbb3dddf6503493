// SPDX-License-Identifier: Apache-2.0
/* The class: its knobs, the nodes' reports, and what each pass does with them. */
#include "core/class/usage/usage.h"

#include <math.h>
#include <stdio.h>

/* The same figures are one measurement for the first, and too old after the second. */
#define REPEATS_MS 5000
#define STALE_MS   12000

/* No real containers use less than this part of their asks, or more than that. */
#define LEAST_PART 0.01
#define MOST_PART  2

/* A machine's own figure has its file cache in it, so it must be higher. */
#define NODE_FULL    0.95
#define MACHINE_FULL 0.98

static const struct lm_knob knobs[] = {
	{
		LM_KNOB("overcommit.", lm_usage, enabled),
		.max = 1,
		.help = "Give a node extra room while its containers use less than they asked for. Containers on that room are killed if use grows.",
	},
	{
		LM_KNOB("overcommit.", lm_usage, max_ratio),
		.type = LM_KNOB_REAL,
		.def = 2.5,
		.min = 1,
		.max = 100,
		.help = "The most that a node may hold, as a multiple of its own size.",
	},
	{
		LM_KNOB("usage.", lm_usage, cpu_limit),
		.type = LM_KNOB_REAL,
		.unit = "part",
		.def = 0.9,
		.min = 0.1,
		.max = 100,
		.help = "A node that uses this part of its processors is saturated. Work avoids it, and it has no extra room.",
	},
	{
		LM_KNOB("health.", lm_usage, rest_ms),
		LM_KNOB_MS,
		.def = 30000,
		.help = "The first rest of a node on which tasks of several applications keep failing. Each further one is twice as long, up to 64 times this. With 0 no node rests.",
	},
	{
		LM_KNOB("health.", lm_usage, max_resting),
		LM_KNOB_PART,
		.def = 0.1,
		.help = "The most of a partition's nodes that may rest at once. Unless this is 0, one of four or more always may.",
	},
	{ 0 },
};

static bool is_plausible(struct lm_sched *s, const struct lm_node *node, s64 mb)
{
	const struct lm_container *oldest = container_of(
		node->containers.next, struct lm_container, node_link);
	s64 asked = lm_node_used(node).v[LM_MEMORY_MB];

	if (mb < LEAST_PART * asked)
		return lm_now(s) - oldest->started_ms < STALE_MS;
	return mb <= MOST_PART * lm_max(asked, node->capacity.v[LM_MEMORY_MB]);
}

static enum lm_condition judge(struct lm_sched *s, const struct lm_node *node,
			       bool plausible)
{
	const struct lm_gauge *gauge = lm_gauge(node);
	double full_mb = NODE_FULL * node->capacity.v[LM_MEMORY_MB];

	if (gauge->cpu >= lm_usage(s)->cpu_limit)
		return LM_NODE_CPU_SATURATED;
	if (gauge->use.machine_memory >= MACHINE_FULL ||
	    (plausible && gauge->use.memory_mb > full_mb))
		return LM_NODE_MEMORY_SATURATED;
	if (!plausible)
		return LM_NODE_IMPLAUSIBLE;
	return lm_now(s) - gauge->fresh_ms < STALE_MS ? LM_NODE_SOUND :
							LM_NODE_STALE;
}

static void report(struct lm_sched *s, struct lm_node *node,
		   const struct lm_use *use)
{
	struct lm_gauge *gauge = lm_gauge(node);
	enum lm_condition before = gauge->condition;
	double cpu = lm_fmax(use->cpu, use->machine_cpu);
	s64 since_ms = lm_now(s) - gauge->fresh_ms;
	s64 asked = lm_node_used(node).v[LM_MEMORY_MB];
	bool plausible = is_plausible(s, node, use->memory_mb);
	bool fresh = !gauge->condition ||
		     use->memory_mb != gauge->use.memory_mb ||
		     use->cpu != gauge->use.cpu ||
		     (since_ms >= REPEATS_MS && asked == gauge->asked_mb);

	gauge->use = *use;
	gauge->cpu = lm_fmax(cpu, (cpu + gauge->cpu) / 2);
	gauge->heard_ms = lm_now(s);
	if (fresh) {
		gauge->fresh_ms = gauge->heard_ms;
		gauge->asked_mb = asked;
	}
	gauge->condition = judge(s, node, plausible);
	if (gauge->condition != before)
		lm_usage(s)->visit_ms = 0;
	if (fresh && plausible && lm_usage(s)->enabled)
		lm_overcommit(s, node, lm_min(since_ms, STALE_MS));
	if (!plausible || use->machine_memory >= MACHINE_FULL ||
	    gauge->condition == LM_NODE_CPU_SATURATED)
		gauge->next_extra = LM_RES(0, 0);
}

static bool is_part(double part)
{
	return part >= 0 && isfinite(part);
}

int lm_node_report_use(struct lm_sched *s, uint64_t id,
		       const struct lm_use *use)
{
	struct lm_node *node;

	if (!s || !lm_sized(use) || use->memory_mb < 0 ||
	    use->memory_mb > LM_MAX_AMOUNT || !is_part(use->cpu) ||
	    !is_part(use->machine_memory) || !is_part(use->machine_cpu))
		return -EINVAL;
	node = lm_node_lock(&s, id);
	if (!node)
		return -ENOENT;
	lm_class_activate(s, lm_usage_class);
	report(s, node, use);
	lm_unlock(s);
	return 0;
}

const char *lm_condition_name(int condition)
{
	static const char *const names[] = {
		"unmeasured",  "sound",		"stale",
		"implausible", "cpu_saturated", "memory_saturated",
		"on_trial",    "resting",
	};

	return (size_t)condition < ARRAY_SIZE(names) ? names[condition] : NULL;
}

int lm_node_usage(struct lm_sched *s, uint64_t id, struct lm_node_usage *out)
{
	struct lm_node_usage usage = { .struct_size = sizeof(usage) };
	struct lm_node *node = lm_node_lock(&s, id);

	if (!node)
		return lm_not_found(s);
	usage.size = node->capacity;
	usage.extra = node->extra;
	usage.memory_mb = lm_gauge(node)->condition ?
				  lm_gauge(node)->use.memory_mb :
				  -1;
	usage.cpu = lm_gauge(node)->use.cpu;
	usage.condition = lm_health(node)->condition ?:
						       lm_gauge(node)->condition;
	snprintf(usage.text, sizeof(usage.text), "%.*s",
		 (int)sizeof(usage.text) - 1, lm_health_text(s, node).text);
	lm_unlock(s);
	return lm_sized_write(out, &usage);
}

static void update_node(struct lm_sched *s, struct lm_node *node,
			struct lm_use_totals *totals)
{
	struct lm_gauge *gauge = lm_gauge(node);
	bool saturated;

	if (gauge->condition && lm_now(s) - gauge->heard_ms >= STALE_MS)
		gauge->condition = LM_NODE_STALE;
	if (!lm_usage(s)->enabled || lm_now(s) - gauge->fresh_ms >= STALE_MS ||
	    !lm_node_in_service(node))
		gauge->next_extra = LM_RES(0, 0);
	saturated = gauge->condition >= LM_NODE_CPU_SATURATED;
	lm_node_set_extra(s, node, gauge->next_extra);
	lm_node_set_avoided(s, node, saturated || lm_health(node)->suspect);

	lm_res_add(&totals->extra, &node->extra, 1, LM_USUAL_RES);
	totals->saturated += saturated;
	totals->resting += !!lm_health(node)->condition;
	if (saturated || gauge->condition == LM_NODE_SOUND) {
		totals->asked_mb += lm_node_used(node).v[LM_MEMORY_MB];
		totals->used_mb += gauge->use.memory_mb;
	}
}

static void visit_nodes(struct lm_sched *s)
{
	struct lm_usage *usage = lm_usage(s);
	struct lm_use_totals totals = { 0 };
	s64 timer_ms = LM_UNLIMITED;
	struct lm_node *node;

	usage->visit_ms = lm_now(s) + REPEATS_MS;
	lm_for_each_node(node, s) {
		timer_ms = lm_min(timer_ms, lm_health_update(s, node));
		update_node(s, node, &totals);
		lm_lock_break(s);
	}
	usage->nr_resting = totals.resting;
	usage->totals = totals;
	usage->timer_ms = timer_ms;
	lm_queues_apply_size(s);
}

/* Without overcommit, little changes, and most passes need not visit the nodes. */
static void update(struct lm_sched *s)
{
	const struct lm_usage *usage = lm_usage(s);

	if (usage->enabled || !lm_res_is_zero(&s->cluster.extra) ||
	    lm_now(s) >= lm_min(usage->visit_ms, usage->timer_ms))
		visit_nodes(s);
	lm_wake_at(s, usage->timer_ms);
}

static void container_ending(struct lm_sched *s, struct lm_container *c,
			     u32 flags)
{
	if (flags & LM_RELEASE_FINISHED && lm_usage(s)->enabled &&
	    !(c->flags & LM_CONTAINER_RECOVERED))
		lm_forecast_finished(s, c);
	/* Until the first failure, a release need not touch the class's slots. */
	if (flags & LM_RELEASE_FAILED) {
		lm_usage(s)->any_failed = true;
		lm_usage(s)->visit_ms = 0;
	}
	if (lm_usage(s)->any_failed || lm_usage(s)->nr_resting)
		lm_health_ending(s, c, flags);
}

static void stats(struct lm_sched *s, struct lm_stats *stats)
{
	const struct lm_use_totals *totals = &lm_usage(s)->totals;

	stats->use.asked_mb += totals->asked_mb;
	stats->use.used_mb += totals->used_mb;
	lm_res_add(&stats->use.extra, &totals->extra, 1, LM_USUAL_RES);
	stats->use.saturated += totals->saturated;
	stats->use.resting += totals->resting;
	stats->use.reclaimed += lm_usage(s)->reclaimed;
}

static void init(struct lm_sched *s)
{
	/* Until it is shown otherwise, a container uses all its ask in half a minute. */
	lm_usage(s)->usual =
		(struct lm_curve){ .rise = { 0.2F, 0.2F, 0.2F, 0.2F, 0.2F } };
	lm_usage(s)->jumps = 0.04;
	lm_usage(s)->caution = 0.05;
}

struct lm_class lm_usage_class = {
	.slot_size = { [LM_SLOT_SCHED] = sizeof(struct lm_usage),
		       [LM_SLOT_APP] = sizeof(struct lm_app_usage),
		       [LM_SLOT_NODE] = sizeof(struct lm_gauge) +
					sizeof(struct lm_health) },
	.knobs = knobs,
	.init = init,
	.stats = stats,
	.container_started = lm_health_started,
	.container_ending = container_ending,
	.update = update,
};
