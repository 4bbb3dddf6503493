// SPDX-License-Identifier: Apache-2.0
/* The class of preemption: who is starved. */
#include <inttypes.h>

#include "core/class/preempt/search.h"

/* A pass stops after this many looks, and some for each candidate. */
#define LEAST_LOOKS 65536

/* With more containers than this, all are considered only now and then. */
#define FEW_CONTAINERS	  4096
#define THOROUGH_EVERY_MS 5000

static const struct lm_knob knobs[] = {
	{
		LM_KNOB("preempt.", lm_preemption, enabled),
		.max = 1,
		.help = "Take containers back for queues that are starved past their timeouts.",
	},
	{
		LM_KNOB("preempt.", lm_preemption, grace_ms),
		LM_KNOB_MS,
		.def = 15000,
		.help = "Time between a container's warning and its kill.",
	},
	{
		LM_KNOB("preempt.", lm_preemption, utilization),
		LM_KNOB_PART,
		.def = 0.8,
		.help = "Preempt only while more than this part of some resource is in use.",
	},
	{
		LM_KNOB("preempt.", lm_preemption, masters),
		.def = 1,
		.max = 1,
		.help = "With 1, preemption may kill an application's master when nothing else would make room.",
	},
	{
		LM_KNOB("preempt.", lm_preemption, balance),
		.def = 1,
		.max = 1,
		.help = "With 0, a leaf takes from other queues only up to its steady share: what it would have if every queue were busy.",
	},
	{
		LM_KNOB("preempt.", lm_preemption, observe_only),
		.max = 1,
		.help = "With 1, what preemption would do is logged, and nothing is warned or killed.",
	},
	{
		LM_KNOB("preempt.", lm_preemption, round_part),
		LM_KNOB_PART,
		.def = 1,
		.help = "Preemption warns no more containers in one preempt.round_ms once those that it has warned hold this part of the cluster.",
	},
	{
		LM_KNOB("preempt.", lm_preemption, round_ms),
		LM_KNOB_MS,
		.def = 3000,
		.min = 1,
		.help = "The period over which preempt.round_part is counted, from its first warning.",
	},
	{ 0 },
};

static const struct lm_ranks_seen none_seen = { 0, UINT64_MAX };

static double share_of(const struct lm_sched *s, const struct lm_app *app)
{
	return lm_fmin(lm_app_share(s, app), lm_app_plain_share(s, app));
}

/* The threshold is of what it could have had, not of the little it may want. */
static double share_due(const struct lm_sched *s, const struct lm_app *app)
{
	const struct lm_queue *leaf = app->queue;
	double share = share_of(s, app), could = share;

	if (!leaf->order->rank)
		could = lm_measure(s, leaf->order, &leaf->fair_share) /
			lm_max(leaf->nr_running, 1);
	return lm_fmin(share,
		       leaf->conf.fair_threshold * lm_fmax(share, could)) *
	       LM_JUST_UNDER;
}

static bool timed_out(struct lm_search *search, s64 since, s64 timeout)
{
	s64 due = lm_after(since, timeout);

	if (due > search->now)
		lm_wake_at(search->s, due);
	return due <= search->now;
}

static struct lm_preempt_queue *line_of(const struct lm_app *app)
{
	return lm_preempt_queue(lm_group_line(app->group));
}

/*
 * In a strict order, those that are ahead of a starved application are starved with
 * it. Otherwise it would overtake them.
 */
static bool is_ahead_of_starved(const struct lm_app *app)
{
	return lm_app_rank(app) < line_of(app)->seen.last_starved ||
	       lm_app_rank(app) < line_of(app)->seen_before.last_starved;
}

/* Notes that @app is starved. Return: whether it must wait a pass for those ahead to learn of that. */
static bool tell_those_ahead(struct lm_sched *s, const struct lm_app *app)
{
	if (lm_app_rank(app) > line_of(app)->seen.last_starved)
		line_of(app)->seen.last_starved = lm_app_rank(app);
	if (lm_app_rank(app) <= line_of(app)->seen_before.last_starved ||
	    lm_group_line(app->group)->books.nr_pending ==
		    app->books.nr_pending)
		return false;
	lm_wake_at(s, lm_now(s));
	return true;
}

/* For one whose grace is running. If it is owed more, nobody behind it may plan meanwhile. */
static void tell_those_behind(struct lm_search *search,
			      const struct lm_app *app)
{
	if (app->group->order->rank &&
	    lm_app_rank(app) < line_of(app)->seen.first_graced &&
	    app->books.nr_pending > app->books.nr_earmarked &&
	    lm_starvation(search, app))
		line_of(app)->seen.first_graced = lm_app_rank(app);
}

static bool is_behind_graced(const struct lm_app *app)
{
	return lm_app_rank(app) > line_of(app)->seen.first_graced ||
	       lm_app_rank(app) > line_of(app)->seen_before.first_graced;
}

enum lm_cause lm_starvation(struct lm_search *search, const struct lm_app *app)
{
	struct lm_sched *s = search->s;
	double have = lm_expected_usage(s, app->group->order, &app->books);
	bool has_guests = lm_nr_guests(s) && !app->guest;

	if (!app->runnable)
		return LM_CAUSE_NONE;
	/* Those that are owed the guests' room choose first, and then any may have the rest. */
	if (have >= share_of(s, app) * LM_JUST_UNDER)
		return has_guests && timed_out(search, app->asking_ms,
					       lm_preemption(s)->grace_ms) ?
			       LM_CAUSE_GUEST :
			       LM_CAUSE_NONE;
	for (const struct lm_queue *q = app->queue; q->parent; q = q->parent)
		if (q->has_min &&
		    lm_expected_usage(s, q->parent->order, &q->books) <
			    lm_minimum_due(s, q) &&
		    timed_out(search,
			      lm_max(lm_preempt_queue(q)->satisfied_ms - 1,
				     app->asking_ms),
			      q->conf.min_timeout_ms))
			return LM_CAUSE_MINIMUM;
	if (have < share_due(s, app) &&
	    timed_out(search,
		      lm_max(lm_eviction_for(app)->satisfied_ms,
			     app->asking_ms),
		      app->queue->conf.fair_timeout_ms))
		return LM_CAUSE_SHARE;
	if (is_ahead_of_starved(app))
		return LM_CAUSE_SHARE;
	return has_guests ? LM_CAUSE_GUEST : LM_CAUSE_NONE;
}

static bool cluster_is_busy(const struct lm_sched *s)
{
	lm_for_each_res(r, s->nr_res)
		if (s->cluster.used.v[r] >
		    lm_preemption(s)->utilization * s->cluster.capacity.v[r])
			return true;
	return false;
}

/* It drops the lock. */
static void start_search(struct lm_search *search)
{
	struct lm_sched *s = search->s;
	struct lm_preemption *state = lm_preemption(s);
	bool thorough = s->root->books.containers < FEW_CONTAINERS ||
			search->now >= state->thorough_ms;

	if (thorough)
		state->thorough_ms = search->now + THOROUGH_EVERY_MS;
	else
		lm_wake_at(search->s, state->thorough_ms);
	search->listed = search->may_yield = true;
	lm_search_list_candidates(search, thorough);
	lm_search_list_vacating(search);
}

static void look_at_app(struct lm_search *search, struct lm_app *app)
{
	struct lm_sched *s = search->s;
	u32 seq = app->ent.seq;
	enum lm_cause cause;

	if (lm_usage_at_peak(s, app->group->order, &app->books) >=
	    share_due(s, app))
		lm_eviction_for(app)->satisfied_ms = search->now;
	if (lm_eviction_for(app)->beneficiary) {
		tell_those_ahead(s, app);
		tell_those_behind(search, app);
		return;
	}
	if (lm_res_is_zero(&app->books.pending) || is_behind_graced(app) ||
	    search->looks <= 0)
		return;
	/* A gang that has lost some of its room starts again. */
	if (lm_app_awaits_gang(app) &&
	    app->books.nr_earmarked < app->gang->size &&
	    !app->books.nr_expected_masters)
		lm_app_drop_holds(s, app, LM_HOLD_WARNED, LM_HOLD_FIRM);
	cause = lm_starvation(search, app);
	if (!cause || (cause == LM_CAUSE_SHARE && tell_those_ahead(s, app)))
		return;
	search->by_priority = !cluster_is_busy(s);
	if (search->by_priority && !app->group->order->by_priority &&
	    !lm_nr_guests(s))
		return;
	if (!search->listed)
		start_search(search);
	if (app->ent.seq != seq || !search->nr_candidates)
		return;
	if (lm_preemption(s)->observe_only)
		lm_observe_for(search, app);
	else
		lm_plan_for(search, app);
}

/* Return: whether any queue has a timeout at all. */
static bool look_at_queues(struct lm_search *search)
{
	struct lm_sched *s = search->s;
	bool any = false;
	struct lm_queue *q;

	lm_list_for_each(q, &s->queues, link) {
		lm_preempt_queue(q)->seen_before = lm_preempt_queue(q)->seen;
		lm_preempt_queue(q)->seen = none_seen;
		if (!q->name || !q->parent)
			continue;
		if (!q->has_min ||
		    lm_usage_at_peak(s, q->parent->order, &q->books) >=
			    lm_minimum_due(s, q))
			lm_preempt_queue(q)->satisfied_ms = search->now + 1;
		any |= q->conf.fair_timeout_ms != LM_UNLIMITED ||
		       (q->has_min && q->conf.min_timeout_ms != LM_UNLIMITED);
		lm_lock_break(s);
	}
	return any;
}

/* All partitions share the pool. Whoever may run in this one is awake in it. */
static void look_at_range(struct lm_search *search, u32 first, u32 end)
{
	struct lm_sched *s = search->s;
	const struct lm_pool *apps = &s->global->pools[LM_POOL_APPS];

	for (u32 i = first; (i = lm_next_awake(s, i, end)) < end; i++) {
		struct lm_app *app = lm_pool_at(apps, i);
		bool had_looks = search->looks > 0;

		if (app->ent.seq && app->partition == s->partition)
			look_at_app(search, app);
		if (had_looks && search->looks <= 0) {
			lm_preemption(s)->next_app = i + 1;
			lm_wake_at(search->s, search->now);
		}
		lm_lock_break(s);
	}
}

static void look_at_apps(struct lm_search *search)
{
	u32 first = lm_preemption(search->s)->next_app;

	look_at_range(search, first,
		      search->s->global->pools[LM_POOL_APPS].top);
	look_at_range(search, 0, first);
}

static bool is_on(const struct lm_sched *s)
{
	return lm_preemption(s)->enabled && !s->order;
}

static void update(struct lm_sched *s)
{
	struct lm_search search = { s, lm_now(s), .looks = LEAST_LOOKS };

	lm_evictions_close(s, !s->cluster.preempts);
	if (is_on(s) && (look_at_queues(&search) || lm_nr_guests(s)))
		look_at_apps(&search);
	lm_end_graces(&search);
	lm_evictions_close(s, false);
	lm_search_exit(&search);
	if (s->root->books.nr_earmarked ||
	    !lm_list_empty(&lm_preemption(s)->evictions))
		lm_wake_at(s, lm_now(s));
}

static void container_ending(struct lm_sched *s, struct lm_container *c,
			     u32 flags)
{
	(void)flags;
	if (lm_preemption(s)->settles_ms && !c->app->books.nr_evicting)
		lm_for_each_ancestor(q, c->app->group)
			lm_preempt_queue(q)->high_water = 0;
}

static void app_ending(struct lm_sched *s, struct lm_app *app)
{
	if (lm_eviction_for(app)->beneficiary)
		lm_eviction_close(s, lm_eviction_for(app));
}

static bool explain(struct lm_sched *s, struct lm_app *app,
		    const struct lm_request_state *req, struct lm_why *why)
{
	(void)req;
	return app->books.nr_earmarked &&
	       lm_because(why, LM_WAIT_RESERVED,
			  "Preemption is making room for %" PRId64
			  " of its containers, %s in all.",
			  app->books.nr_earmarked,
			  lm_res_text(s, &app->books.earmarked));
}

static void configured(struct lm_sched *s, struct lm_queue *q)
{
	if (!lm_preempt_queue(q)->satisfied_ms)
		*lm_preempt_queue(q) =
			(struct lm_preempt_queue){ lm_now(s) + 1,
						   .seen = none_seen,
						   .seen_before = none_seen };
	if (!lm_preemption(s)->masters &&
	    !(q->conf.flags & LM_QUEUE_TAKE_MASTERS))
		q->conf.flags |= LM_QUEUE_SPARE_MASTERS;
	s->cluster.only_observes = lm_preemption(s)->observe_only;
	s->cluster.preempts = is_on(s) && !s->cluster.only_observes;
	if (is_on(s))
		lm_class_activate(s, lm_preempt_class);
}

static void init(struct lm_sched *s)
{
	lm_list_init(&lm_preemption(s)->evictions);
}

struct lm_class lm_preempt_class = {
	.slot_size = { [LM_SLOT_SCHED] = sizeof(struct lm_preemption),
		       [LM_SLOT_QUEUE] = sizeof(struct lm_preempt_queue),
		       [LM_SLOT_APP] = sizeof(struct lm_eviction),
		       [LM_SLOT_NODE] = sizeof(u32) },
	.knobs = knobs,
	.init = init,
	.configured = configured,
	.app_ending = app_ending,
	.container_ending = container_ending,
	.update = update,
	.explain = explain,
};
