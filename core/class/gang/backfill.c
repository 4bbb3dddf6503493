// SPDX-License-Identifier: Apache-2.0
/*
 * A look at the waiting gangs: starting them, and backfilling what is held.
 *
 * Its work is counted. A heartbeat does only so much and leaves the rest to the
 * next, and after a long look there is a pause in proportion.
 */
#include "core/class/gang/gang.h"

#define WORK_PER_SLICE	   10000
#define WORK_WITHOUT_PAUSE 4096
#define WORK_PER_HEARTBEAT 32
#define WORK_PER_OFFER	   8
#define MOST_OFFERS	   2048

enum stage { RESTING, ASSESSING, TRYING };

static void grant_workers(struct lm_sched *s, struct lm_beat *beat,
			  struct lm_app *app, bool backfills)
{
	const struct lm_packing *t = lm_gangs_packing(s);

	lm_app_drop_holds(s, app, LM_HOLD_GANG, LM_HOLD_FIRM);
	app->standing.quantum = lm_measure(s, app->group->order,
					   &app->gang->need);
	for (size_t i = 0; i < t->nr_assignments; i++) {
		struct lm_request_state *req = t->assignments[i].req;
		struct lm_node *node = t->assignments[i].node;
		u32 flags = LM_CONTAINER_GANG;

		if (backfills && lm_hold_find(&node->holds, LM_HOLD_GANG))
			flags |= LM_CONTAINER_BACKFILL;
		lm_grant(s, beat, node, req, lm_request_match(req, node),
			 flags);
	}
	/* Only now, or each request would be filed under its hosts for nothing. */
	lm_gang_set_waiting(s, app, false);
}

static bool pack(struct lm_sched *s, struct lm_app *app, bool backfills)
{
	enum lm_supply supply = lm_gangs(s)->head && !backfills ?
					LM_SUPPLY_SPARE :
					LM_SUPPLY_FREE;
	enum lm_placement placement = app->queue->conf.placement;
	u32 spread = placement == LM_SPREAD ? LM_FILL_SPREAD : 0;
	struct lm_packing *t = lm_gangs_packing(s);

	if (app->books.nr_earmarked == app->gang->size &&
	    !app->books.nr_expected_masters && lm_packing_follow_earmarks(t))
		return true;
	/* Workers of several sizes may fit in one order of the nodes, and not in another. */
	if (!lm_packing_refill(t, supply, 0))
		return t->sets->req->shape !=
			       t->sets[t->nr_sets - 1].req->shape &&
		       (lm_packing_refill(t, supply, LM_FILL_ROOMY) ||
			lm_packing_refill(t, supply, LM_FILL_BY_SIZE));
	lm_packing_clear(t, true);
	lm_packing_arrange(t, supply, placement);
	/* Workers of several sizes may fit only when packed as they come. */
	return lm_packing_fill(t, supply, LM_FILL_LOCAL | spread) ||
	       lm_packing_refill(t, supply, 0);
}

/* Return: 1 if it started, 0 if it has no room, or -ENOMEM. */
static int try_start(struct lm_sched *s, struct lm_beat *beat,
		     struct lm_app *app)
{
	struct lm_res free = lm_cluster_free(s);
	bool backfills = lm_may_backfill(s, app);
	int err;

	if (!lm_res_fits(&lm_gang_of(app)->least, &free, s->nr_res) ||
	    lm_gang_queue_in_the_way(s, app))
		return 0;
	err = lm_packing_start(lm_gangs_packing(s), app);
	if (err || !pack(s, app, backfills))
		return err;
	err = lm_grants_reserve(s, beat, app->gang->size);
	if (err)
		return err;
	grant_workers(s, beat, app, backfills);
	return 1;
}

bool lm_gang_is_first(struct lm_sched *s, const struct lm_app *app)
{
	const struct lm_app *front = lm_front_app(s, ~0U);

	return !front || app->books.nr_earmarked || !lm_app_before(front, app);
}

/* Ordinary work that is ahead of it goes first, if it has any use for the room. */
static bool in_turn(struct lm_sched *s, const struct lm_app *app)
{
	s64 patience_ms = lm_gang_patience_ends(s, app);

	if (lm_gang_is_first(s, app))
		return true;
	if (lm_strictly_ordered(s))
		return s->cluster.idle_nodes;
	/* With no share it may start on idle room, but hold none. */
	if (lm_app_share(s, app) <= 0)
		return false;
	/* Whoever is ahead may be waiting for something that never comes. */
	if (s->cluster.idle_nodes)
		return true;
	lm_gangs_look_at(s, patience_ms);
	return lm_now(s) >= patience_ms;
}

/* Whether some node has room that the ordinary pick could give away, or may have. */
static bool pick_has_room(struct lm_sched *s)
{
	u32 bucket, offers = 0;
	struct lm_node *node;

	lm_for_each_bit(bucket, lm_entity_wants(&s->root->ent)) {
		const struct lm_form *form = &s->global->shapes.floor[bucket];

		lm_for_each_node_with_room(node, s, LM_ROOM_FREE, &form->size,
					   LM_MOST_ROOM_FIRST) {
			struct lm_offer offer;

			lm_gangs_packing(s)->work += WORK_PER_OFFER;
			lm_offer_init(s, &offer, node,
				      lm_gangs(s)->head ? LM_AS_PICK :
							  LM_HOLD_GANG);
			if ((offer.buckets & 1U << bucket) ||
			    ++offers == MOST_OFFERS)
				return true;
		}
	}
	return false;
}

static bool goes_before(const struct lm_sched *s, const struct lm_app *a,
			const struct lm_app *b)
{
	if (lm_strictly_ordered(s))
		return a->ent.seq < b->ent.seq;
	/* Preemption is making room for it, which no other may take. */
	if (!a->books.nr_earmarked != !b->books.nr_earmarked)
		return a->books.nr_earmarked;
	/* Short jobs first: they are the likeliest to fit before the head. */
	if (lm_gangs(s)->head &&
	    lm_group_line(a->group) == lm_group_line(b->group) &&
	    a->limit_ms != b->limit_ms &&
	    a->queue->conf.policy == LM_POLICY_DEADLINE)
		return (u64)a->limit_ms - 1 < (u64)b->limit_ms - 1;
	return lm_app_before(a, b);
}

static void sift_down(struct lm_sched *s, size_t at)
{
	struct lm_gangs *gangs = lm_gangs(s);
	struct lm_app **line = gangs->line, *app = line[at];

	for (size_t child; (child = 2 * at + 1) < gangs->nr_in_line;
	     at = child) {
		gangs->packing.work++;
		child += child + 1 < gangs->nr_in_line &&
			 goes_before(s, line[child + 1], line[child]);
		if (!goes_before(s, line[child], app))
			break;
		line[at] = line[child];
	}
	line[at] = app;
}

/* Once there is a head, only those that could start at once are of interest. */
static bool is_worth_trying(const struct lm_sched *s,
			    const struct lm_gang *gang,
			    const struct lm_res *free)
{
	const struct lm_gangs *gangs = lm_gangs(s);

	if (!gangs->head || gang->app->books.nr_earmarked)
		return true;
	/* Room comes free node by node. Until the head has its own, the next in line cannot. */
	if (gangs->start_ms <= lm_now(s) + gangs->overrun_ms)
		return false;
	if (lm_strictly_ordered(s) ||
	    (gangs->bars_gangs && !gangs->nodes_to_spare))
		return false;
	return lm_res_fits(&gang->least, free, s->nr_res);
}

/* Return: whether they are of several groups, whose order a start changes. */
static bool line_up(struct lm_sched *s)
{
	struct lm_gangs *gangs = lm_gangs(s);
	struct lm_res free = lm_cluster_free(s);
	struct lm_gang *gang;
	bool mixed = false;

	gangs->nr_in_line = 0;
	lm_list_for_each(gang, &lm_gangs(s)->waiting, link) {
		gang->pending = gang->pending && lm_gang_need(gang->app) &&
				is_worth_trying(s, gang, &free);
		if (!gang->pending)
			continue;
		gangs->line[gangs->nr_in_line++] = gang->app;
		mixed |= gang->app->group != gangs->line[0]->group;
	}
	gangs->packing.work += lm_gangs(s)->nr_waiting;
	for (size_t at = gangs->nr_in_line / 2; at--;)
		sift_down(s, at);
	return mixed;
}

static struct lm_app *next_in_line(struct lm_sched *s)
{
	struct lm_gangs *gangs = lm_gangs(s);
	struct lm_app *app = gangs->line[0];

	gangs->line[0] = gangs->line[--gangs->nr_in_line];
	sift_down(s, 0);
	lm_gang_of(app)->pending = false;
	return app;
}

/* Return: 1 if the slice ended first, 0, or -ENOMEM. */
static int try_gangs(struct lm_sched *s, struct lm_beat *beat, s64 most_work)
{
	struct lm_gangs *gangs = lm_gangs(s);
	int room_is_wanted = -1;
	bool mixed;

	if (lm_array_reserve(&gangs->line, &gangs->line_capacity,
			     lm_gangs(s)->nr_waiting))
		return -ENOMEM;
	for (mixed = line_up(s); gangs->nr_in_line;) {
		struct lm_app *app = next_in_line(s);
		bool its_turn = in_turn(s, app), reorder;
		int ret = 0;

		if (!its_turn && room_is_wanted < 0)
			room_is_wanted = lm_strictly_ordered(s) ||
					 (!s->cluster.idle_nodes &&
					  lm_has_backlog(s) &&
					  pick_has_room(s));
		lm_gangs(s)->out_of_turn |= !its_turn && !s->cluster.idle_nodes;
		if (its_turn || !room_is_wanted)
			ret = try_start(s, beat, app);
		reorder = ret > 0 && mixed;
		if (!ret && its_turn && !lm_gangs(s)->head &&
		    app->queue->state != LM_QUEUE_STOPPED) {
			ret = lm_packing_start(&gangs->packing, app) ?:
				      lm_gang_hold(s, app);
			reorder = ret > 0;
		}
		if (ret < 0)
			return ret;
		if (gangs->packing.work > most_work)
			return 1;
		if (reorder)
			mixed = line_up(s);
	}
	return 0;
}

/* Return: 1 if the slice ended first, 0, or -ENOMEM. */
static int assess_gangs(struct lm_sched *s, s64 most_work)
{
	struct lm_gang *gang;

	lm_list_for_each(gang, &lm_gangs(s)->waiting, link) {
		if (!gang->changed || gang->pending)
			continue;
		if (lm_gangs_packing(s)->work > most_work)
			return 1;
		if (lm_gang_assess(s, gang->app))
			return -ENOMEM;
		gang->pending = true;
	}
	return 0;
}

static void start_look(struct lm_sched *s)
{
	struct lm_gangs *gangs = lm_gangs(s);
	struct lm_gang *gang;

	lm_list_for_each(gang, &gangs->waiting, link) {
		if (gangs->generation != s->cluster.generation)
			lm_gang_set_changed(gang);
		gang->pending = !gang->changed;
	}
	gangs->generation = s->cluster.generation;
	gangs->room_generation = s->cluster.room_generation;
	gangs->due = false;
	gangs->stage = ASSESSING;
	lm_gangs_packing(s)->work = gangs->nr_waiting;
}

/* The nodes stay held meanwhile, so that a look of several slices loses none. */
static void start_trying(struct lm_sched *s)
{
	struct lm_gangs *gangs = lm_gangs(s);
	struct lm_gang *gang;

	lm_list_for_each(gang, &gangs->waiting, link)
		lm_gang_let_go(s, gang->app, false);
	gangs->head = NULL;
	gangs->bars_masters = gangs->bars_gangs = gangs->out_of_turn =
		gangs->lapsed = false;
	gangs->timer_ms = LM_UNLIMITED;
	gangs->stage = TRYING;
}

static void end_look(struct lm_sched *s)
{
	s64 pause = (lm_gangs_packing(s)->work - WORK_WITHOUT_PAUSE) /
		    WORK_PER_HEARTBEAT;

	if (!lm_gangs(s)->head)
		lm_gang_let_go(s, lm_gangs(s)->holder, true);
	lm_gangs(s)->stage = RESTING;
	lm_gangs(s)->next_look = s->global->counts.heartbeats +
				 lm_clamp(pause, 0,
					  s->global->find.nodes.count / 2);
}

static int look(struct lm_sched *s, struct lm_beat *beat)
{
	struct lm_gangs *gangs = lm_gangs(s);
	s64 most_work;
	bool changed;
	int ret = 0;

	if (gangs->stage == RESTING)
		start_look(s);
	changed = lm_gangs_changed(s);
	most_work = lm_gangs_packing(s)->work + WORK_PER_SLICE;
	if (gangs->stage == ASSESSING) {
		ret = assess_gangs(s, most_work);
		if (!ret)
			start_trying(s);
	}
	if (!ret && lm_gangs_packing(s)->work <= most_work) {
		ret = try_gangs(s, beat, most_work);
		if (!ret)
			end_look(s);
	}
	/* What the look itself changed, it has seen. */
	gangs->room_generation = s->cluster.room_generation;
	gangs->due = changed || ret < 0;
	return lm_min(ret, 0);
}

static bool look_is_due(const struct lm_sched *s)
{
	const struct lm_gangs *gangs = lm_gangs(s);

	return gangs->stage != RESTING ||
	       ((lm_gangs_changed(s) || gangs->out_of_turn) &&
		s->global->counts.heartbeats >= gangs->next_look);
}

static struct lm_choice choose_backfill(struct lm_sched *s,
					struct lm_turn *turn,
					struct lm_offer *offer)
{
	struct lm_choice best = { 0 };
	struct lm_app *app;

	(void)turn;
	if (!offer->buckets)
		return best;
	lm_for_each_limited(app, s) {
		struct lm_choice choice = { 0 };

		if (!lm_entity_wants(&app->ent) || !lm_may_backfill(s, app) ||
		    (best.req && !lm_app_before(app, best.req->app)))
			continue;
		choice = lm_app_choose(
			s, offer, app,
			lm_group_buckets(app->group, offer->buckets), choice);
		/* A master starts no clock, so nothing says when it would end. */
		if (choice.req && !lm_request_is_master(choice.req))
			best = choice;
	}
	return best;
}

int lm_gangs_heartbeat(struct lm_sched *s, struct lm_turn *turn)
{
	int err = 0;

	if (!lm_gangs(s)->nr_waiting)
		return 0;
	if (look_is_due(s))
		err = look(s, turn->beat);
	if (!err && lm_hold_find(&turn->node->holds, LM_HOLD_GANG) &&
	    lm_gangs(s)->head && lm_gangs(s)->start_ms != LM_UNLIMITED)
		err = lm_turn_offer(s, turn, LM_HOLD_GANG, choose_backfill,
				    LM_CONTAINER_BACKFILL);
	return err;
}
