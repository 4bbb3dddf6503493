// SPDX-License-Identifier: Apache-2.0
/* A look at the waiting gangs: starting them, and lending what is held. */
#include "core/policy/gang.h"
#include "core/policy/seating.h"
#include "core/policy/victim.h"

/* A look is linear in the nodes, so on a large cluster not every heartbeat has one. */
#define NODES_PER_HEARTBEAT 128

static void grant_seats(struct lm_sched *s, struct lm_beat *beat,
			struct lm_app *app, bool borrows)
{
	const struct lm_seating *t = s->gangs.seating;

	lm_gang_set_gathering(s, app, false);
	app->standing.quantum = lm_measure(s, app->group->order,
					   &app->gang->need);
	for (size_t i = 0; i < t->nr_seats; i++) {
		struct lm_request_state *req = t->seats[i].req;
		struct lm_node *node = t->seats[i].node;
		u32 flags = LM_CONTAINER_GANG;

		if (node->hold.req == req)
			lm_hold_change(s, node, -1);
		if (node->gang_held && borrows)
			flags |= LM_CONTAINER_LENT;
		else if (node->gang_held)
			lm_res_add(&node->spare, lm_request_size(req), -1,
				   s->nr_res);
		lm_grant(s, beat, node, req, lm_request_match(req, node),
			 flags);
	}
}

static bool find_seats(struct lm_sched *s, struct lm_app *app, bool borrows,
		       bool arranged)
{
	struct lm_seating *t = lm_seating_start(s, app, LM_ROOM_FREE);
	enum lm_placement placement = app->queue->conf.placement;

	for (size_t i = 0; s->gangs.holder && !borrows && i < t->nr_benches;
	     i++)
		if (t->benches[i].node->gang_held)
			lm_res_lower(&t->benches[i].room,
				     &t->benches[i].node->spare);
	if (arranged)
		lm_seating_arrange(t, app, placement);
	return lm_seating_fill(s, arranged && placement == LM_SPREAD);
}

/* Return: 1 if it started, 0 if it has no room, or -ENOMEM. */
static int try_start(struct lm_sched *s, struct lm_beat *beat,
		     struct lm_app *app)
{
	bool borrows = s->gangs.holder && lm_may_borrow(s, app);
	struct lm_res free = lm_cluster_free(s);
	int err;

	if (!lm_res_fits(&app->gang->need, &free, s->nr_res) ||
	    !lm_gang_queues_fit(s, app))
		return 0;
	err = lm_seating_reserve(s, app);
	if (err || !find_seats(s, app, borrows, false))
		return err;
	/* Workers of several sizes may fit only when packed as they come. */
	if (!find_seats(s, app, borrows, true))
		find_seats(s, app, borrows, false);
	err = lm_grants_reserve(s, beat, app->gang->size);
	if (err)
		return err;
	grant_seats(s, beat, app, borrows);
	return 1;
}

/* Ordinary work that is ahead of it goes first, if it has any use for the room. */
static bool in_turn(struct lm_sched *s, const struct lm_app *app)
{
	const struct lm_app *front = lm_front_app(s, ~0U);
	struct lm_res free = lm_cluster_free(s);

	if (!front || app->has_holds || s->idle_nodes ||
	    !lm_app_before(front, app) ||
	    lm_res_fits(&s->root->books.pending, &free, s->nr_res))
		return true;
	/* Whoever is ahead may be waiting for something that never comes. */
	return !s->picker->order && app->standing.share > 0 &&
	       lm_now(s) >= app->gang->ready_ms + s->tun.gang_patience_ms;
}

static bool goes_before(const struct lm_sched *s, const struct lm_app *a,
			const struct lm_app *b)
{
	if (s->picker->order)
		return a->ent.seq < b->ent.seq;
	/* Preemption is making room for it, which no other may take. */
	if (a->has_holds != b->has_holds)
		return a->has_holds;
	/* Short jobs first: they are the likeliest to fit before the holder. */
	if (s->gangs.holder && a->group == b->group &&
	    a->limit_ms != b->limit_ms &&
	    a->queue->conf.policy == LM_POLICY_DEADLINE)
		return (u64)a->limit_ms - 1 < (u64)b->limit_ms - 1;
	return lm_app_before(a, b);
}

static struct lm_app *next_gang(struct lm_sched *s)
{
	struct lm_gang *gang, *best = NULL;

	lm_list_for_each(gang, &s->gangs.waiting, link) {
		if (!gang->pending)
			continue;
		if (!best || goes_before(s, gang->app, best->app))
			best = gang;
	}
	if (!best)
		return NULL;
	best->pending = false;
	return best->app;
}

static int assess_all(struct lm_sched *s)
{
	bool all = s->gangs.upheavals != s->upheavals;
	struct lm_gang *gang;

	lm_list_for_each(gang, &s->gangs.waiting, link) {
		if (gang->claiming)
			lm_gang_drop_claim(s, gang->app);
		if (all || gang->changed) {
			if (lm_seating_reserve(s, gang->app))
				return -ENOMEM;
			lm_gang_assess(s, gang->app);
		}
		gang->pending = lm_gang_is_ready(gang->app);
	}
	s->gangs.upheavals = s->upheavals;
	return 0;
}

/* Once there is a holder, only those that could start at once are of interest. */
static bool narrow_to_backfill(struct lm_sched *s)
{
	struct lm_res free = lm_cluster_free(s);
	struct lm_gang *gang;
	bool patient = lm_now(s) < s->gangs.holder->gang->ready_ms +
					   s->tun.gang_patience_ms;

	if (s->picker->order || (s->gangs.start_ms == LM_UNLIMITED && !patient))
		return false;
	lm_list_for_each(gang, &s->gangs.waiting, link)
		gang->pending &= lm_res_fits(&gang->need, &free, s->nr_res);
	return true;
}

static int look(struct lm_sched *s, struct lm_beat *beat)
{
	struct lm_gangs *gangs = &s->gangs;
	struct lm_app *app;
	int ret = assess_all(s);

	lm_gang_unhold(s);
	gangs->timer_ms = LM_UNLIMITED;
	gangs->out_of_turn = false;
	while (ret >= 0 && (app = next_gang(s))) {
		if (!in_turn(s, app)) {
			gangs->out_of_turn = true;
			continue;
		}
		ret = try_start(s, beat, app);
		if (ret || gangs->holder ||
		    app->queue->state == LM_QUEUE_STOPPED)
			continue;
		ret = lm_seating_reserve(s, app);
		if (ret ||
		    (lm_gang_queues_fit(s, app) && !lm_gang_hold(s, app)))
			continue;
		lm_gang_claim(s, app);
		if (gangs->holder && !narrow_to_backfill(s))
			break;
	}
	if (ret < 0)
		return ret;
	gangs->dirty = gangs->urgent = false;
	gangs->looked_at = s->heartbeats;
	return 0;
}

static bool look_is_due(const struct lm_sched *s)
{
	const struct lm_gangs *gangs = &s->gangs;

	if (gangs->urgent)
		return true;
	return (gangs->dirty || gangs->out_of_turn ||
		gangs->upheavals != s->upheavals) &&
	       s->heartbeats - gangs->looked_at >
		       s->node_ids.count / NODES_PER_HEARTBEAT;
}

static struct lm_choice find_borrower(struct lm_sched *s,
				      const struct lm_offer *offer)
{
	struct lm_choice best = { 0 };
	struct lm_app *app;

	lm_list_for_each(app, &s->gangs.limited, limited_link) {
		struct lm_choice choice = { 0 };

		if (!lm_entity_wants(&app->ent) || !lm_may_borrow(s, app) ||
		    (best.req && !lm_app_before(app, best.req->app)))
			continue;
		choice = lm_app_choose(
			s, offer, app,
			lm_group_classes(app->group, offer->classes), choice);
		/* A master starts no clock, so nothing says when it would end. */
		if (choice.req &&
		    !(choice.req->shape->form.flags & LM_FORM_MASTER))
			best = choice;
	}
	return best;
}

static int lend(struct lm_sched *s, struct lm_turn *turn)
{
	while (lm_turn_open(turn)) {
		struct lm_res room = lm_node_unheld(s, turn->node);
		struct lm_choice choice = { 0 };
		struct lm_offer offer;
		int err;

		lm_offer_init(s, &offer, turn->node, &room);
		if (offer.classes)
			choice = find_borrower(s, &offer);
		if (!choice.req)
			break;
		err = lm_grants_reserve(s, turn->beat, 1);
		if (err)
			return err;
		lm_turn_grant(s, turn, choice, LM_CONTAINER_LENT);
	}
	return 0;
}

int lm_gangs_heartbeat(struct lm_sched *s, struct lm_turn *turn)
{
	int err = 0;

	if (!s->gangs.nr_waiting)
		return 0;
	if (look_is_due(s))
		err = look(s, turn->beat);
	if (!err && turn->node->gang_held && s->gangs.start_ms != LM_UNLIMITED)
		err = lend(s, turn);
	return err;
}

static bool blocks_holder(const struct lm_container *c)
{
	return (c->flags & LM_CONTAINER_LENT) && c->node->gang_held;
}

/* A gang goes whole. Should memory run out part-way, the next pass ends it. */
static void reclaim(struct lm_sched *s, struct lm_app *app)
{
	struct lm_container *c;
	u32 with = 0;

	lm_list_for_each(c, &app->containers, app_link)
		if (blocks_holder(c))
			with |= c->flags & LM_CONTAINER_GANG;
	lm_list_for_each(c, &app->containers, app_link)
		if ((blocks_holder(c) || (c->flags & with)) &&
		    (c->victim ||
		     !lm_victim_warn(s, c, s->gangs.holder, lm_now(s))))
			lm_victim_kill(s, c->victim);
}

void lm_gangs_update(struct lm_sched *s)
{
	struct lm_gangs *gangs = &s->gangs;
	s64 now = lm_now(s);
	struct lm_app *app;

	gangs->dirty |= now >= gangs->timer_ms;
	/* Killing is of no use until the rest of the holder's room is there. */
	if (!gangs->holder || now < gangs->start_ms)
		return;
	lm_list_for_each(app, &gangs->limited, limited_link)
		if (app->started_ms >= 0 &&
		    now >= lm_app_end(app, now) + s->tun.gang_overrun_ms)
			reclaim(s, app);
}
