// SPDX-License-Identifier: Apache-2.0
/* Preemption: who is starved, by how much, and which nodes to try for them. */
#include <stdlib.h>

#include "core/policy/evict.h"
#include "core/policy/gang.h"

/* A pass gives up after this many looks per container, and the next goes on. */
#define LOOKS_PER_CANDIDATE 16
#define LEAST_LOOKS	    65536

/* On a large cluster, only one pass in so many considers every container. */
#define FEW_CONTAINERS 4096
#define THOROUGH_EVERY 32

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

struct candidate {
	struct lm_container *c;
	u64 serial;
	struct lm_queue *group;
};

/**
 * struct hunt - one pass
 * @candidates: Containers of those over their shares, newest first. They are
 *              listed when the first starved application is met.
 * @cursor:     By round, how far the request in hand has got through them.
 */
struct hunt {
	struct lm_sched *s;
	s64 now;
	bool listed;
	struct candidate *candidates;
	size_t nr_candidates;
	size_t cursor[LM_NR_ROUNDS];
	s64 looks;
	u32 steps;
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

static bool timed_out(struct hunt *h, s64 since, s64 timeout)
{
	s64 due = lm_after(since, timeout);

	if (due > h->now)
		h->s->preemption.timer_ms = lm_min(h->s->preemption.timer_ms,
						   due);
	return due <= h->now;
}

/* Whether it is owed another container, beyond those already being made room for. */
static bool is_starved(struct hunt *h, const struct lm_app *app)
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

static int newest_first(const void *a, const void *b)
{
	return lm_compare(((const struct candidate *)b)->serial,
			  ((const struct candidate *)a)->serial);
}

/* A container only nominates its node, so an application's newest mostly do. */
static void list_containers(struct hunt *h, struct lm_app *app, size_t room,
			    bool all)
{
	double surplus = lm_measure(h->s, app->group->order, &app->books.used) -
			 app->standing.share;

	for (struct lm_list *at = app->containers.prev;
	     at != &app->containers && surplus > 0 && h->nr_candidates < room;
	     at = at->prev) {
		struct lm_container *c = container_of(at, struct lm_container,
						      app_link);

		if (!lm_evict_considers(h->s, c))
			continue;
		h->candidates[h->nr_candidates++] =
			(struct candidate){ c, c->serial, app->group };
		if (!all)
			surplus -= lm_measure(h->s, app->group->order,
					      lm_container_size(c));
	}
}

/* It drops the lock. */
static void list_candidates(struct hunt *h)
{
	struct lm_sched *s = h->s;
	size_t room = s->root->books.containers;
	bool all = room < FEW_CONTAINERS || s->updates % THOROUGH_EVERY == 0;
	struct lm_app *app;

	h->listed = true;
	h->candidates = lm_malloc(room * sizeof(*h->candidates));
	if (!h->candidates)
		return;
	lm_pool_for_each(app, &s->pools[LM_POOL_APPS], ent.seq) {
		list_containers(h, app, room, all);
		lm_lock_break(s, &h->steps);
	}
	lm_unlock(s);
	qsort(h->candidates, h->nr_candidates, sizeof(*h->candidates),
	      newest_first);
	lm_lock(s);
	h->looks += LOOKS_PER_CANDIDATE * h->nr_candidates;
}

static struct lm_node *node_to_try(struct hunt *h,
				   const struct lm_request_state *req,
				   const struct lm_queue *full,
				   enum lm_round round)
{
	const struct lm_res *size = lm_request_size(req);
	const struct candidate *candidate;
	struct lm_node *node;

	if (round == LM_TAKE_NOTHING) {
		node = lm_pool_at(&h->s->pools[LM_POOL_NODES],
				  h->cursor[round]);
		return node->host && (node->nr_leaving ||
				      lm_res_fits(size, &node->free,
						  h->s->nr_res)) ?
			       node :
			       NULL;
	}
	candidate = &h->candidates[h->cursor[round]];
	if ((full && !lm_queue_within(candidate->group, full)) ||
	    candidate->c->serial != candidate->serial ||
	    !lm_evict_may_take(h->s, candidate->c, req->app, round))
		return NULL;
	return candidate->c->node;
}

static bool room_is_coming(const struct lm_sched *s, const struct lm_res *size)
{
	const struct lm_books *all = &s->root->books;
	struct lm_res room = s->capacity;

	lm_res_add(&room, &all->used, -1, s->nr_res);
	lm_res_add(&room, &all->doomed, 1, s->nr_res);
	return lm_res_fits(size, &room, s->nr_res);
}

/* It drops the lock, unless @req is a gang's. Return: whether room was found. */
static bool claim_one(struct hunt *h, struct lm_request_state *req)
{
	struct lm_sched *s = h->s;
	const struct lm_queue *full =
		lm_queue_overrun(s, req->app, lm_request_size(req), true);
	u32 seq = req->ent.seq;

	for (enum lm_round round = LM_TAKE_NOTHING; round < LM_NR_ROUNDS;
	     round++) {
		size_t end = round ? h->nr_candidates :
				     s->pools[LM_POOL_NODES].top;
		u32 attempt = s->preemption.attempt + round;

		if (!round &&
		    (full || !room_is_coming(s, lm_request_size(req))))
			continue;
		for (; h->cursor[round] < end && h->looks > 0;
		     h->cursor[round]++) {
			struct lm_node *node = node_to_try(h, req, full, round);

			h->looks--;
			if (node && node->tried != attempt) {
				if (lm_evict(s, node, req, round))
					return true;
				node->tried = attempt;
			}
			if (!req->app->gathering)
				lm_lock_break(s, &h->steps);
			if (req->ent.seq != seq ||
			    req->nr_held >= (u32)req->count)
				return false;
		}
	}
	return false;
}

static void start_request(struct hunt *h)
{
	memset(h->cursor, 0, sizeof(h->cursor));
	h->s->preemption.attempt += LM_NR_ROUNDS;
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

static void feed_tasks(struct hunt *h, struct lm_app *app)
{
	struct lm_sched *s = h->s;

	for (struct lm_request_state *req = lm_request_first(s, app); req;
	     req = lm_request_next(s, req)) {
		u32 seq = req->ent.seq;

		start_request(h);
		while (lm_request_is_open(req) &&
		       req->nr_held < (u32)req->count && is_starved(h, app) &&
		       kills_would_help(s, req))
			if (!claim_one(h, req))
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
static void feed_gang(struct hunt *h, struct lm_app *app)
{
	struct lm_sched *s = h->s;
	const struct lm_list *mark = s->preemption.victims.prev;
	s64 left = app->gang->size;

	if (app->has_holds || !lm_gang_is_ready(app) ||
	    !lm_gang_queues_fit(s, app) || has_worker_that_grows(s, app))
		return;
	for (struct lm_request_state *req = lm_request_first(s, app);
	     req && left; req = lm_request_next(s, req)) {
		start_request(h);
		while (lm_request_awaits_gang(req) && left &&
		       req->nr_held < (u32)req->count && claim_one(h, req))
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
static bool is_starved_but_for_reservations(struct hunt *h, struct lm_app *app)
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

static void look_at_app(struct hunt *h, struct lm_app *app)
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
		list_candidates(h);
	if (app->ent.seq != seq || !h->nr_candidates)
		return;
	drop_holds(s, app, false);
	feed_tasks(h, app);
	if (app->ent.seq == seq && app->gathering)
		feed_gang(h, app);
}

/* Return: whether any queue has a timeout at all. */
static bool look_at_queues(struct hunt *h)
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

static void look_at_apps(struct hunt *h)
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
	struct hunt h = { s, lm_now(s),
			  .looks = LEAST_LOOKS + s->node_ids.count };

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
