// SPDX-License-Identifier: Apache-2.0
#include "core/class/preempt/rule.h"

#include <math.h>

/* A queue or an application, among the children of @parent. */
struct branch {
	const struct lm_app *app;
	const struct lm_queue *queue;
	const struct lm_queue *parent;
	const struct lm_books *books;
	double share;
};

struct place_in_line {
	u64 tier;
	double level;
};

static struct branch app_branch(const struct lm_app *app, double share)
{
	return (struct branch){ app, NULL, lm_group_line(app->group),
				&app->books, share };
}

static struct branch branch_above(const struct lm_sched *s, struct branch b)
{
	const struct lm_queue *q = b.parent;

	return (struct branch){ NULL, q, q->parent, &q->books,
				lm_queue_share(s, q) };
}

static struct place_in_line place_of(const struct lm_sched *s, struct branch b,
				     double usage)
{
	const struct lm_order *order = b.parent->order;
	double min;

	if (b.app)
		return (struct place_in_line){
			lm_app_rank(b.app), ldexp(usage * b.app->standing.scale,
						  lm_app_boost(b.app))
		};
	/* The tiers and weights of users in line follow their demand, which kills change. */
	if (b.queue->user && order->rank)
		return (struct place_in_line){ LM_TIER_WEIGHTED, usage };
	min = lm_measure(s, order, &b.queue->min);
	if (usage < min)
		return (struct place_in_line){ LM_TIER_UNDER_MIN, usage / min };
	return (struct place_in_line){ b.queue->tier,
				       usage * b.queue->standing.scale };
}

static struct lm_res at_peak(const struct lm_sched *s,
			     const struct lm_books *books, bool with_earmarked)
{
	struct lm_res sum = books->used;

	lm_res_add(&sum, &books->promised, 1, s->nr_res);
	lm_res_add(&sum, &books->growing, -1, s->nr_res);
	lm_res_add(&sum, &books->earmarked, with_earmarked, s->nr_res);
	return sum;
}

double lm_expected_usage(const struct lm_sched *s, const struct lm_order *order,
			 const struct lm_books *books)
{
	struct lm_res sum = at_peak(s, books, true);

	return lm_measure(s, order, &sum);
}

double lm_usage_at_peak(const struct lm_sched *s, const struct lm_order *order,
			const struct lm_books *books)
{
	struct lm_res sum = at_peak(s, books, false);

	return lm_measure(s, order, &sum);
}

double lm_minimum_due(const struct lm_sched *s, const struct lm_queue *q)
{
	return lm_fmin(lm_measure(s, q->parent->order, &q->min),
		       lm_queue_share(s, q)) *
	       LM_JUST_UNDER;
}

bool lm_outranks_by_priority(const struct lm_app *app,
			     const struct lm_app *other)
{
	const struct lm_order *order = app->group->order;

	return lm_group_line(app->group) == lm_group_line(other->group) &&
	       order->by_priority && app->priority > other->priority;
}

/* A gang gains all its room in one step: @b's usage before that, or after. */
static double around_gang(const struct lm_sched *s, struct branch b,
			  const struct lm_app *app, bool after)
{
	struct lm_res sum = at_peak(s, b.books, true);

	lm_res_add(&sum, &app->books.earmarked, -1, s->nr_res);
	lm_res_add(&sum, lm_gang_need(app), after, s->nr_res);
	return lm_measure(s, b.parent->order, &sum);
}

static bool gang_is_within(const struct lm_sched *s, struct branch b,
			   const struct lm_app *app)
{
	return around_gang(s, b, app, true) <= b.share * LM_JUST_OVER;
}

bool lm_gang_may_preempt(const struct lm_sched *s, const struct lm_app *app)
{
	for (struct branch b = app_branch(app, lm_app_plain_share(s, app));
	     b.parent && lm_gang_need(app); b = branch_above(s, b))
		if (gang_is_within(s, b, app))
			return true;
	return false;
}

static struct lm_res loss_of(const struct lm_sched *s,
			     const struct lm_container *c)
{
	struct lm_res loss = c->app->books.used;

	if (!(c->flags & LM_ENDS_ALL))
		return *lm_container_size(c);
	lm_res_add(&loss, &c->app->books.evicting, -1, s->nr_res);
	return loss;
}

static double usage_less(const struct lm_sched *s, struct branch b,
			 const struct lm_res *loss, int times)
{
	struct lm_res left = b.books->used;

	lm_res_add(&left, &b.books->evicting, -1, s->nr_res);
	lm_res_add(&left, loss, -times, s->nr_res);
	return lm_measure(s, b.parent->order, &left);
}

/* The first round in which @b's share lets it bear @loss. */
static enum lm_round round_for(const struct lm_sched *s, struct branch b,
			       const struct lm_res *loss)
{
	if (usage_less(s, b, loss, 0) <= b.share * LM_JUST_OVER)
		return LM_TAKE_OUTRANKED;
	return usage_less(s, b, loss, 1) >= b.share * LM_JUST_UNDER ?
		       LM_TAKE_SURPLUS :
		       LM_TAKE_ROUNDING;
}

/* What a master's death would end in other partitions cannot be weighed in this. */
static bool runs_elsewhere(const struct lm_app *app)
{
	lm_for_each_presence(other, app)
		if (other != app && other->books.containers)
			return true;
	return false;
}

/* While only its master is asked for, its gang may wait in another partition. */
static bool has_waiting_gang(const struct lm_app *app)
{
	lm_for_each_presence(each, app)
		if (lm_app_awaits_gang(each))
			return true;
	return false;
}

/* Whether its death would end a growth for which room is being made. Growths come first. */
static bool others_make_way_for(const struct lm_sched *s,
				const struct lm_container *c)
{
	if (!c->app->books.nr_earmarked)
		return false;
	for (const struct lm_request_state *req = lm_request_first(s, c->app);
	     req && req->node; req = lm_request_next(s, req))
		if (req->nr_earmarked && ((c->flags & LM_ENDS_ALL) ||
					  (u64)req->allocation_id == c->id))
			return true;
	return false;
}

static bool is_immune(const struct lm_sched *s, const struct lm_container *c,
		      const struct lm_app *beneficiary, enum lm_round round)
{
	const struct lm_app *app = c->app;

	/* One that the last pass did not see has no share yet to be over. */
	if (!app || app == beneficiary || !lm_app_shares(s, app) ||
	    lm_container_is_evicting(c) || others_make_way_for(s, c) ||
	    (app->queue->conf.flags & LM_QUEUE_NO_PREEMPT))
		return true;
	if (app->queue == beneficiary->queue &&
	    (!app->queue->conf.preempt_within ||
	     app->priority > beneficiary->priority))
		return true;
	/* To give a deadlock's winner up to a waiting gang would only start it over. */
	if (app->gang && app->gang->won && has_waiting_gang(beneficiary))
		return true;
	if (c->flags & LM_CONTAINER_MASTER)
		return round < LM_TAKE_MASTERS ||
		       (app->queue->conf.flags & LM_QUEUE_SPARE_MASTERS) ||
		       app->home == beneficiary->home || runs_elsewhere(app);
	return (c->flags & LM_CONTAINER_GANG) && round < LM_TAKE_ROUNDING;
}

/* Return: whether @winner is owed room. Then @place is its place in line. */
static bool is_owed(const struct lm_sched *s, struct branch winner,
		    const struct lm_app *app, struct place_in_line *place)
{
	bool gang = lm_gang_need(app);
	double usage = gang ? around_gang(s, winner, app, false) :
			      lm_expected_usage(s, winner.parent->order,
						winner.books);

	if (winner.queue)
		usage = lm_fmax(usage,
				lm_preempt_queue(winner.queue)->high_water);
	*place = place_of(s, winner, usage);
	return usage < winner.share * LM_JUST_UNDER &&
	       (!gang || gang_is_within(s, winner, app));
}

static bool lacks_steady_share(const struct lm_sched *s,
			       const struct lm_queue *leaf)
{
	const struct lm_queue_shares *shares = lm_queue_shares(s, leaf);
	const struct lm_order *order = leaf->parent->order;

	return shares && lm_expected_usage(s, order, &leaf->books) <
				 lm_measure(s, order, &shares->steady);
}

/* Shares are of the whole cluster, and promise nothing on the few nodes that @req can use. */
static bool is_confined(const struct lm_request_state *req)
{
	const struct lm_constraint *rules = req->shape->form.constraint;

	return req->strict || (rules && rules->nr_value_rules) ||
	       lm_res_has_named(lm_request_size(req));
}

bool lm_may_take(const struct lm_sched *s, const struct lm_container *c,
		 const struct lm_request_state *req, enum lm_round round)
{
	const struct lm_app *beneficiary = req->app;
	bool within_share = false;
	struct place_in_line was, will_be;
	struct branch loser, winner;
	struct lm_res loss;

	if (is_immune(s, c, beneficiary, round))
		return false;
	if (c->app->guest != beneficiary->guest)
		return c->app->guest;
	if (round == LM_TAKE_GUESTS ||
	    (!lm_preemption(s)->balance &&
	     c->app->queue != beneficiary->queue &&
	     !lacks_steady_share(s, beneficiary->queue)))
		return false;
	loss = loss_of(s, c);
	winner = app_branch(beneficiary, lm_app_plain_share(s, beneficiary));
	loser = app_branch(c->app,
			   lm_group_line(c->app->group) == winner.parent ?
				   lm_app_plain_share(s, c->app) :
				   lm_app_share(s, c->app));
	for (;;) {
		enum lm_round needed = round_for(s, loser, &loss);

		if (needed > round)
			return false;
		while (winner.parent->depth > loser.parent->depth)
			winner = branch_above(s, winner);
		/*
		 * A share protects what is within it. The exception is an ordinary task
		 * in a fair leaf that is over its own share and loses to another queue:
		 * sparing every task there would leave only masters to be taken.
		 */
		within_share |= needed == LM_TAKE_OUTRANKED &&
				(loser.queue || winner.parent == loser.parent ||
				 loser.parent->order->rank ||
				 (c->flags & LM_ENDS_ALL));
		if (winner.parent == loser.parent)
			break;
		if (loser.queue && usage_less(s, loser, &loss, 1) <
					   lm_minimum_due(s, loser.queue))
			return false;
		loser = branch_above(s, loser);
	}
	if (!is_owed(s, winner, beneficiary, &was))
		return false;
	will_be = place_of(s, loser, usage_less(s, loser, &loss, 1));
	if (within_share && (!is_confined(req) || (c->flags & LM_ENDS_ALL)))
		return loser.app ?
			       lm_outranks_by_priority(beneficiary, c->app) :
			       was.tier < will_be.tier;
	return was.tier != will_be.tier ? was.tier < will_be.tier :
					  was.level < will_be.level;
}
