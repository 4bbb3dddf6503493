// SPDX-License-Identifier: Apache-2.0
/*
 * Gathering room for a container, which operators know as reserving. Without it,
 * smaller containers would take each piece of room as it came free.
 *
 * A hold on a node is stale once it has stood for a term. It may yet pay, so an
 * application keeps a few of those. It may then hold one node more than it needs, and
 * passes over nodes on which containers that are a term old would be in its way.
 */
#include <math.h>

#include "core/pick/pick.h"

/* Requests that may not gather room, which one pick passes over. */
#define MAX_REFUSALS 8

#define FIRST_TERM_MS 600000

/* Of the nodes. FairScheduler reserves as many for one application. */
#define STALE_PART 0.05

const struct lm_knob lm_reserve_knobs[] = {
	{
		.name = "reserve.nodes",
		.offset = offsetof(struct lm_tunables, reserve_nodes),
		LM_KNOB_PART,
		.def = 1,
		.help = "The largest part of the nodes that one application may reserve for containers that do not fit yet. 0 turns reservations off.",
	},
	{
		.name = "reserve.min_mb",
		.offset = offsetof(struct lm_tunables, reserve_min_mb),
		.unit = "MB",
		.max = LM_MAX_AMOUNT,
		.help = "Only a container this large reserves a node, and it does so at once, as in FairScheduler. With 0, one of any size does, but only when a smaller one would take the room.",
	},
	{
		.name = "reserve.min_vcores",
		.offset = offsetof(struct lm_tunables, reserve_min_vcores),
		.unit = "vcores",
		.def = 2,
		.max = LM_MAX_AMOUNT,
		.help = "A container under reserve.min_mb may reserve if it has this many vcores, or two units of any other resource.",
	},
	{ 0 },
};

/* The part of its @share that it lacks, if it has @more beside what it holds. */
static double lack(const struct lm_sched *s, const struct lm_app *app,
		   double share, struct lm_res more)
{
	lm_res_add(&more, &app->books.used, 1, s->nr_res);
	return share > 0 ? 1 - lm_measure(s, app->group->order, &more) / share :
			   0;
}

static double lack_now(const struct lm_sched *s, const struct lm_app *app)
{
	return lack(s, app, lm_app_share(s, app), (struct lm_res){ 0 });
}

static s64 most_nodes(const struct lm_sched *s, u32 nodes)
{
	return (s64)ceil(s->tun.reserve_nodes * nodes * (1 - 1e-7));
}

static bool is_large(const struct lm_sched *s, const struct lm_res *size)
{
	for (u32 r = LM_USUAL_RES; r < s->nr_res; r++)
		if (size->v[r] > 1)
			return true;
	return size->v[LM_MEMORY_MB] >= s->tun.reserve_min_mb ||
	       size->v[LM_VCORES] >= s->tun.reserve_min_vcores;
}

static s64 term_ms(const struct lm_app *app)
{
	return FIRST_TERM_MS + 2 * app->gathered_ms;
}

static bool is_stale(const struct lm_sched *s, const struct lm_hold *hold)
{
	return lm_now(s) >= hold->since_ms + term_ms(hold->app);
}

/* Return: its oldest hold on a node if that is stale, or else NULL. */
static const struct lm_hold *stale_hold(const struct lm_sched *s,
					const struct lm_app *app)
{
	struct lm_hold *hold;

	lm_list_for_each(hold, &app->holds[LM_HOLD_GATHER], app_link)
		if (hold->node)
			return is_stale(s, hold) ? hold : NULL;
	return NULL;
}

u32 lm_app_gatherable(const struct lm_sched *s, const struct lm_app *app,
		      double share)
{
	const struct lm_shapes *shapes = &s->global->shapes;
	u32 buckets = lm_entity_wants(&app->ent), bucket;
	const struct lm_hold *stale = stale_hold(s, app);
	struct lm_res held = app->books.gathering;

	lm_for_each_bit(bucket, buckets & ~shapes->mixed)
		if (!is_large(s, &shapes->floor[bucket].size))
			buckets &= ~(1U << bucket);
	lm_res_add(&held, &app->books.earmarked, 1, s->nr_res);
	if (stale)
		lm_res_add(&held, &stale->amount, -1, s->nr_res);
	if (lack(s, app, share, held) <= 0 ||
	    app->books.nr_gathering - !!stale >=
		    most_nodes(s, s->cluster.nr_nodes))
		return 0;
	return buckets;
}

static bool fits_under_max(const struct lm_sched *s, const struct lm_queue *q,
			   struct lm_res held,
			   const struct lm_request_state *req)
{
	lm_res_add(&held, lm_request_size(req), 1, s->nr_res);
	return lm_res_fits(&held, &q->max, s->nr_res);
}

/* Many may ask in one pass, so what an earlier count has settled is not counted again. */
static bool fits_beside_lasting(struct lm_sched *s, struct lm_queue *q,
				const struct lm_request_state *req)
{
	struct lm_term term = lm_term_of(s, lm_app_waiting_since(req->app),
					 FIRST_TERM_MS);

	lm_wake_at(s, term.end_ms);
	if (term.lasting_ms < 0)
		return true;
	if (q->lasting.pass != s->global->counts.updates ||
	    q->lasting.ms > term.lasting_ms ||
	    fits_under_max(s, q, q->lasting.held, req)) {
		q->lasting.pass = s->global->counts.updates;
		q->lasting.ms = term.lasting_ms;
		lm_queue_lasting(s, q, term.lasting_ms, &q->lasting.held);
	}
	return fits_under_max(s, q, q->lasting.held, req);
}

/* Room under one maximum is of no use to a container that another keeps out. */
static bool could_ever_start(struct lm_sched *s, struct lm_request_state *req)
{
	lm_for_each_ancestor(q, req->app->group)
		if (q->limited &&
		    (!fits_under_max(s, q, q->books.masters, req) ||
		     !fits_beside_lasting(s, q, req)))
			return false;
	return lm_request_could_fit(s, req, true);
}

/* Under a maximum there is room for one container, of whoever lacks most. */
static void gather_in_queues(struct lm_sched *s, struct lm_app *app,
			     u32 buckets, double share)
{
	struct lm_request_state *req = lm_request_of(lm_timeline_first(
		s->base, &app->requests, lm_filter_all(buckets)));
	bool wants = req && !req->shape->form.flags &&
		     lack(s, app, share, *lm_request_size(req)) > -1e-9;

	lm_for_each_ancestor(q, app->group) {
		struct lm_hold *hold = lm_hold_find(&q->holds, LM_HOLD_GATHER);
		/* A gang's hold and this one would each keep the other's owner out. */
		bool may = wants && q->limited &&
			   !lm_hold_find(&q->holds, LM_HOLD_GANG) &&
			   (!hold || hold->app == app ||
			    lack_now(s, app) > lack_now(s, hold->app)) &&
			   could_ever_start(s, req);

		if (hold && may && hold->app == app &&
		    lm_res_equal(&hold->amount, lm_request_size(req)))
			continue;
		if (hold && (may || hold->app == app))
			lm_hold_drop(s, hold);
		if (may)
			lm_hold_add(s, (struct lm_hold){
					       app, .queue = q,
					       .amount = *lm_request_size(req),
					       .strength = LM_HOLD_GATHER });
	}
}

void lm_gather_update(struct lm_sched *s, struct lm_app *app, u32 buckets,
		      double share)
{
	struct lm_hold *hold;

	gather_in_queues(s, app, buckets, share);
	/* Every node must beat once after a hold has gone stale. */
	lm_list_for_each(hold, &app->holds[LM_HOLD_GATHER], app_link) {
		s64 stale_ms = hold->since_ms + term_ms(app);

		if (hold->node && stale_ms + LM_ROUND_MS > lm_now(s)) {
			lm_wake_at(s, stale_ms);
			break;
		}
	}
}

static bool rack_has_quota(const struct lm_sched *s, const struct lm_app *app,
			   struct lm_place *rack)
{
	struct lm_hold *hold;
	s64 held = 0;

	if (s->tun.reserve_nodes < 1)
		lm_list_for_each(hold, &app->holds[LM_HOLD_GATHER], app_link)
			held += hold->node && hold->node->rack == rack;
	return held < most_nodes(s, rack->nr_nodes);
}

/*
 * Room that only its own containers can free adds nothing to its usage. It is
 * worth gathering only if no other application runs anything, and never if its
 * master is in the way.
 */
static bool would_gain(const struct lm_sched *s, struct lm_node *node,
		       const struct lm_request_state *req)
{
	bool alone = req->app->books.containers == s->root->books.containers;
	struct lm_res room = node->capacity;
	struct lm_container *c;

	lm_list_for_each(c, &node->containers, node_link)
		if (c->app == req->app &&
		    (!alone || (c->flags & LM_CONTAINER_MASTER)))
			lm_res_add(&room, lm_container_size(c), -1, s->nr_res);
	return lm_res_fits(lm_request_size(req), &room, s->nr_res);
}

bool lm_may_gather(struct lm_sched *s, struct lm_node *node,
		   const struct lm_request_state *req)
{
	bool stale = stale_hold(s, req->app);
	struct lm_res room = lm_node_beside_lasting(
		s, node, stale ? lm_now(s) - term_ms(req->app) : -1);

	return req->nr_held - stale < req->count &&
	       is_large(s, lm_request_size(req)) &&
	       lm_res_fits(lm_request_size(req), &room, s->nr_res) &&
	       lm_app_gatherable(s, req->app, lm_app_share(s, req->app)) &&
	       would_gain(s, node, req) &&
	       (lm_request_match(req, node) != LM_RACK_LOCAL ||
		rack_has_quota(s, req->app, node->rack));
}

/* Masters in its way may need the rest of the node in order to end. Then it keeps nothing. */
static struct lm_res amount_for(const struct lm_sched *s,
				const struct lm_node *node,
				const struct lm_request_state *req)
{
	struct lm_res room = lm_node_beside_masters(node);

	return lm_res_fits(&req->shape->form.peak, &room, s->nr_res) ?
		       *lm_request_size(req) :
		       (struct lm_res){ 0 };
}

bool lm_gather(struct lm_sched *s, struct lm_node *node,
	       struct lm_request_state *req)
{
	return lm_may_gather(s, node, req) &&
	       !lm_hold_add(
		       s, (struct lm_hold){ req->app, req, node,
					    .amount = amount_for(s, node, req),
					    .strength = LM_HOLD_GATHER });
}

/* A guest's hold makes way for any of the partition's own work that would fit. */
static bool is_in_the_way(struct lm_sched *s, const struct lm_hold *hold)
{
	struct lm_offer offer;
	const struct lm_app *front;

	if (!hold->app->guest)
		return false;
	lm_offer_init(s, &offer, hold->node, LM_HOLD_GATHER);
	front = lm_front_app(s, offer.buckets);
	return front && !front->guest;
}

/* The oldest stay. But the newest makes way if its owner could try no other node. */
static bool may_stay_stale(const struct lm_sched *s, const struct lm_hold *hold)
{
	s64 left = (s64)ceil(STALE_PART * s->cluster.nr_nodes);
	const struct lm_app *app = hold->app;
	struct lm_hold *older;

	if (hold == lm_app_last_hold(app, LM_HOLD_GATHER) &&
	    (hold->req->nr_held > hold->req->count ||
	     !lm_app_gatherable(s, app, lm_app_share(s, app))))
		left = 1;
	lm_list_for_each(older, &app->holds[LM_HOLD_GATHER], app_link)
		if (older == hold || (older->node && !--left))
			return older == hold;
	return false;
}

bool lm_gathering_stands(struct lm_sched *s, const struct lm_hold *hold)
{
	const struct lm_request_state *req = hold->req;
	struct lm_res amount = amount_for(s, hold->node, req);

	return s->tun.reserve_nodes > 0 && lack_now(s, hold->app) > 0 &&
	       lm_res_equal(&amount, &hold->amount) &&
	       lm_tags_allow(req, hold->node) &&
	       lm_queues_admit(s, hold->app->group, &req->shape->form,
			       LM_HOLD_GATHER) &&
	       lm_request_allows(req, lm_request_match(req, hold->node)) &&
	       !is_in_the_way(s, hold) &&
	       (!is_stale(s, hold) || may_stay_stale(s, hold));
}

struct lm_choice lm_pick_oversize(struct lm_sched *s,
				  const struct lm_offer *fitting)
{
	const struct lm_shapes *shapes = &s->global->shapes;
	u32 large = s->pick->gatherable & lm_entity_wants(&s->root->ent);
	struct lm_offer offer;
	struct lm_res most;

	if (!large || fitting->node->held ||
	    !(fitting->buckets || s->tun.reserve_min_mb))
		return (struct lm_choice){ 0 };
	offer = *fitting;
	most = s->tun.reserve_min_mb ? offer.node->capacity :
				       lm_node_beside_masters(offer.node);
	if (likely(!offer.node->overcommitted))
		large &= ~lm_shapes_fitting(shapes, large & ~shapes->mixed,
					    &offer.room, s->nr_res);
	offer.oversize = lm_shapes_fitting(shapes, large, &most, s->nr_res);
	offer.buckets |= offer.oversize;
	s->pick->refusals = MAX_REFUSALS;
	return offer.oversize ? s->picker->pick(s, &offer) :
				(struct lm_choice){ 0 };
}
