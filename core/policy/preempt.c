// SPDX-License-Identifier: Apache-2.0
/* Preemption: who is starved, and by how much. */
#include "core/policy/gang.h"
#include "core/policy/hunt.h"

const struct lm_knob lm_preempt_knobs[] = {
	{
		.name = "preempt.enabled",
		LM_TUNABLE(preempt_enabled),
		.max = 1,
		.help = "Take containers back for queues that are starved past their timeouts.",
	},
	{
		.name = "preempt.grace_ms",
		LM_TUNABLE(preempt_grace_ms),
		.unit = "ms",
		.def = 15000,
		.max = LM_DAY_MS,
		.help = "Time between a container's warning and its kill.",
	},
	{
		.name = "preempt.utilization",
		LM_TUNABLE(preempt_utilization),
		.type = LM_KNOB_REAL,
		.unit = "part",
		.def = 0.8,
		.max = 1,
		.help = "Preempt only while more than this part of some resource is in use.",
	},
	{
		.name = "preempt.masters",
		LM_TUNABLE(preempt_masters),
		.def = 1,
		.max = 1,
		.help = "Whether masters may be taken, when nothing else will do.",
	},
	{ 0 },
};

static double with_held(const struct lm_sched *s, const struct lm_order *order,
			const struct lm_books *books)
{
	struct lm_res sum = books->used;

	lm_res_add(&sum, &books->held, 1, s->nr_res);
	return lm_measure(s, order, &sum);
}

static double min_due(const struct lm_sched *s, const struct lm_queue *q)
{
	return lm_fmin(lm_measure(s, q->parent->order, &q->conf.min),
		       q->standing.share) *
	       (1 - 1e-9);
}

/* The threshold is of what it could have had, not of the little it may want. */
static double fair_due(const struct lm_sched *s, const struct lm_app *app)
{
	const struct lm_queue *leaf = app->queue;
	double share = app->standing.share, could = share;

	if (!leaf->order->rank)
		could = lm_measure(s, leaf->order, &leaf->fair_share) /
			lm_max(leaf->nr_running, 1);
	return lm_fmin(share,
		       leaf->conf.fair_threshold * lm_fmax(share, could)) *
	       (1 - 1e-9);
}

static bool timed_out(struct lm_hunt *h, s64 since, s64 timeout)
{
	s64 due = lm_after(since, timeout);

	if (due > h->now)
		h->s->preemption.timer_ms = lm_min(h->s->preemption.timer_ms,
						   due);
	return due <= h->now;
}

/* Whether it is owed another container, beyond those already being made room for. */
static bool is_starved(struct lm_hunt *h, const struct lm_app *app)
{
	struct lm_sched *s = h->s;
	double have = with_held(s, app->group->order, &app->books);

	if (!app->runnable || have >= app->standing.share * (1 - 1e-9))
		return false;
	if (have < fair_due(s, app) &&
	    timed_out(h, app->fed_ms, app->queue->conf.fair_timeout_ms))
		return true;
	for (const struct lm_queue *q = app->queue; q->parent; q = q->parent)
		if (q->has_min &&
		    with_held(s, q->parent->order, &q->books) < min_due(s, q) &&
		    timed_out(h, lm_max(q->fed_ms, app->asking_ms),
			      q->conf.min_timeout_ms))
			return true;
	return false;
}

/* Kills can make room under a maximum, but lift none of the other limits. */
static bool kills_would_help(const struct lm_sched *s,
			     const struct lm_request_state *req)
{
	lm_for_each_ancestor(q, req->app->group) {
		enum lm_reason reason = lm_queue_objection(s, q,
							   &req->shape->form);

		if (reason == LM_WAIT_QUEUE_MAX ?
			    q->gang_members || q->books.promised_mb :
			    reason != LM_WAIT_NOTHING)
			return false;
	}
	return true;
}

static void feed_tasks(struct lm_hunt *h, struct lm_app *app)
{
	struct lm_sched *s = h->s;

	for (struct lm_request_state *req = lm_request_first(s, app); req;
	     req = lm_request_next(s, req)) {
		u32 seq = req->ent.seq;

		lm_hunt_rewind(h);
		while (lm_request_is_open(req) &&
		       req->nr_held < (u32)req->count && is_starved(h, app) &&
		       kills_would_help(s, req))
			if (!lm_hunt_claim_one(h, req))
				break;
		if (req->ent.seq != seq)
			return;
	}
}

static void drop_holds(struct lm_sched *s, struct lm_app *app, bool claims_too)
{
	struct lm_node *node;

	lm_list_for_each_safe(node, &app->holds, hold.link)
		if (claims_too || !node->hold.expires_ms)
			lm_hold_drop(s, node);
}

/* A claim is for a container as it starts, which would not seat such a one. */
static bool has_worker_that_grows(const struct lm_sched *s,
				  const struct lm_app *app)
{
	for (struct lm_request_state *req = lm_request_first(s, app); req;
	     req = lm_request_next(s, req))
		if (req->count && lm_request_awaits_gang(req) &&
		    lm_worker_size(req).v[LM_MEMORY_MB] >
			    lm_request_size(req)->v[LM_MEMORY_MB])
			return true;
	return false;
}

/* Room for all of it or for none, and only if all of it is within its share. */
static void feed_gang(struct lm_hunt *h, struct lm_app *app)
{
	struct lm_sched *s = h->s;
	const struct lm_list *mark = s->preemption.victims.prev;
	s64 left = app->gang->size;

	if (app->has_holds || !lm_gang_is_ready(app) ||
	    !lm_gang_queues_fit(s, app) || has_worker_that_grows(s, app))
		return;
	for (struct lm_request_state *req = lm_request_first(s, app);
	     req && left; req = lm_request_next(s, req)) {
		lm_hunt_rewind(h);
		while (lm_request_awaits_gang(req) && left &&
		       req->nr_held < (u32)req->count &&
		       lm_hunt_claim_one(h, req))
			left--;
	}
	if (left || with_held(s, app->group->order, &app->books) >
			    app->standing.share * (1 + 1e-9)) {
		lm_victims_undo(s, mark);
		drop_holds(s, app, true);
	}
	s->gangs.dirty = true;
}

/* A reservation only waits for room, so it is no reason not to make some. */
static bool is_starved_but_for_reservations(struct lm_hunt *h,
					    struct lm_app *app)
{
	struct lm_node *node;
	bool starved;

	lm_list_for_each(node, &app->holds, hold.link)
		if (!node->hold.expires_ms)
			lm_books_add_held(h->s, node->hold.req, -1);
	starved = is_starved(h, app);
	lm_list_for_each(node, &app->holds, hold.link)
		if (!node->hold.expires_ms)
			lm_books_add_held(h->s, node->hold.req, 1);
	return starved;
}

static bool cluster_is_busy(const struct lm_sched *s)
{
	lm_for_each_res(r, s->nr_res)
		if (s->used.v[r] >
		    s->tun.preempt_utilization * s->capacity.v[r])
			return true;
	return false;
}

static void look_at_app(struct lm_hunt *h, struct lm_app *app)
{
	struct lm_sched *s = h->s;
	u32 seq = app->ent.seq;

	if (lm_measure(s, app->group->order, &app->books.used) >=
	    fair_due(s, app)) {
		app->fed_ms = h->now;
		if (!app->books.nr_pending)
			return;
	}
	if (h->looks <= 0 || !is_starved_but_for_reservations(h, app) ||
	    !cluster_is_busy(s))
		return;
	if (!h->listed)
		lm_hunt_list_candidates(h);
	if (app->ent.seq != seq || !h->nr_candidates)
		return;
	drop_holds(s, app, false);
	feed_tasks(h, app);
	if (app->ent.seq == seq && app->gathering)
		feed_gang(h, app);
}

/* Return: whether any queue has a timeout at all. */
static bool look_at_queues(struct lm_hunt *h)
{
	struct lm_sched *s = h->s;
	bool any = false;
	struct lm_queue *q;

	lm_list_for_each(q, &s->queues, link) {
		if (!q->name || !q->parent)
			continue;
		if (!q->has_min || lm_measure(s, q->parent->order,
					      &q->books.used) >= min_due(s, q))
			q->fed_ms = h->now;
		any |= q->conf.fair_timeout_ms != LM_UNLIMITED ||
		       (q->has_min && q->conf.min_timeout_ms != LM_UNLIMITED);
		lm_lock_break(s, &h->steps);
	}
	return any;
}

static void look_at_apps(struct lm_hunt *h)
{
	struct lm_sched *s = h->s;
	const struct lm_pool *apps = &s->pools[LM_POOL_APPS];
	u32 nr = apps->top, first = s->preemption.next_app;

	for (u32 i = 0; i < nr; i++) {
		struct lm_app *app = lm_pool_at(apps, (first + i) % nr);
		bool had_looks = h->looks > 0;

		if (app->ent.seq)
			look_at_app(h, app);
		if (had_looks && h->looks <= 0)
			s->preemption.next_app = (first + i + 1) % nr;
		lm_lock_break(s, &h->steps);
	}
}

static void update(struct lm_sched *s)
{
	struct lm_hunt h = lm_hunt_start(s);

	s->preemption.timer_ms = LM_UNLIMITED;
	if (s->tun.preempt_enabled && !s->picker->order && look_at_queues(&h))
		look_at_apps(&h);
	lm_free(h.candidates);
	lm_victims_settle(s);
}

/* A claim whose victims have gone, and left too little, would idle the node. */
static int heartbeat(struct lm_sched *s, struct lm_turn *turn)
{
	if (turn->node->hold.expires_ms)
		lm_claim_shrink(s, turn->node);
	return 0;
}

static s64 next_timer(struct lm_sched *s)
{
	return s->preemption.timer_ms;
}

static void container_ending(struct lm_sched *s, struct lm_container *c,
			     u32 flags)
{
	(void)flags;
	if (c->victim)
		lm_victim_spare(s, c->victim);
}

const struct lm_class lm_preempt_class = {
	.heartbeat = heartbeat,
	.update = update,
	.next_timer = next_timer,
	.container_ending = container_ending,
	.exit = lm_victims_exit,
};
