// SPDX-License-Identifier: Apache-2.0
/*
 * The pick. It finds the neediest answer of each kind, usually in O(log n):
 *
 *  - one that wants this host, from the host's trees;
 *  - one with no preference, from the timelines;
 *  - one that has waited long enough for this rack, or for any node.
 *
 * The first two compete as equals. The third wins only if it is behind by more
 * than a tolerance, which plays the part of a migration cost.
 */
#include "core/pick/pick.h"

/* Of one application, before only those that are sure to do are looked at. */
#define MAX_REQUEST_PROBES 32

/* Requests that one pick may file under their racks. */
#define MAX_FILINGS 256

const struct lm_knob lm_pick_knobs[] = {
	{
		LM_TUNABLE("sched.", scan_depth),
		.unit = "entries",
		.def = 8,
		.min = 1,
		.max = LM_MAX_SCAN_DEPTH,
		.help = "How many queues a heartbeat compares when it chooses a container for its node, and how many requests in each. More is fairer and slower.",
	},
	{
		LM_TUNABLE("sched.", tolerance),
		LM_KNOB_PART,
		.def = 0.05,
		.help = "How much unfairness locality may cost. A job with no data on a node gets it, ahead of a job with data there, only if it is further behind by this part of its share and by three containers.",
	},
	{ 0 },
};

static const struct lm_choice no_choice;

bool __lm_offer_suits(struct lm_sched *s, const struct lm_offer *offer,
		      const struct lm_request_state *req)
{
	const struct lm_form *form = &req->shape->form;

	if (!lm_queues_admit(s, req->app->group, form, LM_AS_PICK))
		return false;
	if (lm_res_fits(&form->size, &offer->room, s->nr_res) &&
	    lm_node_bears(offer->node, req, LM_AS_PICK))
		return lm_node_suits(s, offer->node, req, LM_AS_PICK);
	return (offer->oversize & lm_entity_wants(&req->ent)) &&
	       (--s->pick->refusals < 0 ||
		lm_may_gather(s, offer->node, req)) &&
	       lm_node_suits(s, offer->node, req, LM_HOLD_GATHER);
}

static int remoteness(int locality)
{
	return locality == LM_NO_PREFERENCE ? LM_NODE_LOCAL : locality;
}

static u32 priority_of(const struct lm_entity *ent)
{
	return ent->key >> 32;
}

static bool cannot_improve(struct lm_choice best, const struct lm_entity *next)
{
	return priority_of(next) > priority_of(&best.req->ent) ||
	       (priority_of(next) == priority_of(&best.req->ent) &&
		!remoteness(best.locality) &&
		!lm_entity_before(next, &best.req->ent));
}

/* Whether @req, which cannot be granted now, will be able to use this node. */
static bool awaits_node(struct lm_sched *s, const struct lm_request_state *req,
			struct lm_node *node)
{
	struct lm_res room = lm_node_beside_masters(node);
	const struct lm_form *form = &req->shape->form;

	return !req->steered && lm_res_fits(&form->peak, &room, s->nr_res) &&
	       lm_queues_admit(s, req->app->group, form, LM_AS_PICK) &&
	       lm_node_suits(s, node, req, LM_AS_PICK);
}

static bool is_better(struct lm_choice a, struct lm_choice best)
{
	return !best.req ||
	       priority_of(&a.req->ent) < priority_of(&best.req->ent) ||
	       remoteness(a.locality) < remoteness(best.locality) ||
	       (!remoteness(a.locality) &&
		lm_entity_before(&a.req->ent, &best.req->ent));
}

struct lm_choice lm_app_choose(struct lm_sched *s, const struct lm_offer *offer,
			       struct lm_app *app, u32 buckets,
			       struct lm_choice best)
{
	struct lm_filter filter = lm_offer_filter(offer, buckets);
	u32 lowest = UINT32_MAX; /* the last priority that may have the node */
	struct lm_entity *ent;
	int probes = 0;

	if (lm_entity_wants(&app->ent) & ~buckets)
		filter.buckets |= lm_shapes_fitting(
			&s->global->shapes,
			lm_group_buckets(app->group,
					 lm_entity_wants(&app->ent)),
			&offer->node->capacity, s->nr_res);
	lm_timeline_for_each(ent, s->base, &app->requests, filter) {
		struct lm_choice next = { .req = lm_request_of(ent) };

		if (priority_of(ent) > lowest ||
		    (best.req && cannot_improve(best, ent)))
			break;
		if (++probes >= MAX_REQUEST_PROBES) {
			if (best.req &&
			    priority_of(ent) == priority_of(&best.req->ent))
				break;
			filter.first = LM_MASK_UNCONSTRAINED;
			filter.last = LM_MASK_OFF_RACK;
			filter.buckets = buckets;
		}
		next.locality = lm_request_match(next.req, offer->node);
		if (next.locality == LM_NOWHERE)
			continue;
		if ((lm_entity_wants(ent) & buckets) &&
		    lm_request_allows(next.req, next.locality) &&
		    lm_offer_suits(s, offer, next.req)) {
			if (is_better(next, best))
				best = next;
		} else if (lowest == UINT32_MAX &&
			   awaits_node(s, next.req, offer->node)) {
			lowest = priority_of(ent);
			filter.buckets = buckets;
		}
	}
	return best.req && priority_of(&best.req->ent) > lowest ? no_choice :
								  best;
}

/**
 * struct walk - a search through the timelines
 * @local: The request to beat, if any.
 * @found: A walk's answer.
 * @filed: Requests that the walk has filed under their racks. They are requeued
 *         after it, since that may move their applications.
 */
struct walk {
	struct lm_sched *s;
	const struct lm_offer *offer;
	struct lm_choice local;
	struct lm_choice found;
	s64 steps;
	u32 nr_filed;
	struct lm_request_state **filed;
};

static bool far_before(const struct lm_sched *s, const struct lm_app *app,
		       struct lm_choice rival)
{
	return lm_app_far_before(s, app, rival.req->app,
				 lm_request_size(rival.req), 1);
}

/*
 * One that has its share takes no node from a @local request, even if its queue is
 * short: that room is owed to a sibling. But a guest's request makes way for any.
 */
static bool is_content(const struct lm_sched *s, const struct lm_app *app,
		       struct lm_choice local)
{
	double share = lm_app_share(s, app);

	return share > 0 && app->guest == local.req->app->guest &&
	       lm_measure(s, app->group->order, &app->books.used) >= share;
}

static bool visit_unconstrained(struct lm_app *app, u32 buckets, void *ctx)
{
	struct walk *w = ctx;
	struct lm_choice choice;

	if (w->local.req && !lm_app_before(app, w->local.req->app))
		return true;
	choice = lm_app_choose(w->s, w->offer, app, buckets, no_choice);
	if (choice.req)
		w->found = choice;
	return choice.req;
}

/*
 * Filing a request under hundreds of racks, for a wait that may end with the
 * next grant, costs more than asking it. So it is filed only once the asking
 * has cost as much, which at worst doubles the cheaper of the two.
 */
static void count_misses(struct walk *w, struct lm_app *app, u32 buckets)
{
	struct lm_sched *s = w->s;
	struct lm_filter near = { LM_MASK_RACK, LM_MASK_RACK, buckets, 0, 0 };
	struct lm_entity *ent;

	lm_timeline_for_each(ent, s->base, &app->requests, near) {
		struct lm_request_state *req = lm_request_of(ent);

		if (++req->misses <
			    lm_min(4 * req->nr_places[LM_RACK], UINT16_MAX) ||
		    w->nr_filed == MAX_FILINGS)
			continue;
		req->misses = 0;
		req->filed[LM_RACK] = req->parked = true;
		lm_index_revive(s, req);
		w->filed[w->nr_filed++] = req;
	}
}

/* After an off-rack answer, it looks a little further for a rack-local one. */
static bool visit_remote(struct lm_app *app, u32 buckets, void *ctx)
{
	struct walk *w = ctx;
	struct lm_choice choice;

	if (w->local.req && !far_before(w->s, app, w->local))
		return true;
	if (w->local.req && is_content(w->s, app, w->local))
		return ++w->steps > w->s->tun.scan_depth;
	if (w->found.req &&
	    (++w->steps > w->s->tun.scan_depth ||
	     lm_app_far_before(w->s, w->found.req->app, app,
			       lm_request_size(w->found.req), 1)))
		return true;
	choice = lm_app_choose(w->s, w->offer, app, buckets, no_choice);
	if (!choice.req) {
		count_misses(w, app, buckets);
		return false;
	}
	if (!w->found.req || choice.locality != LM_OFF_RACK)
		w->found = choice;
	return choice.locality != LM_OFF_RACK;
}

static void walk(struct walk *w, u8 first, u8 last, lm_visit_fn visit)
{
	struct lm_filter filter = { first, last, w->offer->buckets,
				    w->offer->accept, w->offer->refused };

	w->found = no_choice;
	if (!lm_masks_pass(&w->s->root->ent.own, filter))
		return;
	if (first == LM_MASK_UNCONSTRAINED || !w->local.req ||
	    lm_front_may_lead(w->s, filter, w->local.req))
		lm_walk_apps(w->s, filter, visit, w);
	for (u32 i = 0; i < w->nr_filed; i++)
		lm_request_requeue(w->s, w->filed[i]);
	w->nr_filed = 0;
}

static void try_rack_trees(struct walk *w)
{
	struct lm_sched *s = w->s;
	struct lm_choice filed;

	if (w->local.req &&
	    (!lm_front_may_lead(s, lm_filter_all(w->offer->buckets),
				w->local.req) ||
	     !far_before(s, lm_front_app(s, w->offer->buckets), w->local)))
		return;
	filed = lm_search_place(s, w->offer, w->offer->node->rack);
	if (!filed.req ||
	    (w->local.req && (is_content(s, filed.req->app, w->local) ||
			      !far_before(s, filed.req->app, w->local))))
		return;
	if (!w->found.req ||
	    (w->found.locality == LM_OFF_RACK ?
		     !far_before(s, w->found.req->app, filed) :
		     lm_app_before(filed.req->app, w->found.req->app)))
		w->found = filed;
}

/* The neediest request with no preference, if that is needier than @local. */
static struct lm_choice best_unconstrained(struct lm_sched *s,
					   const struct lm_offer *offer,
					   struct lm_choice local)
{
	struct walk w = { s, offer, .local = local };

	walk(&w, LM_MASK_UNCONSTRAINED, LM_MASK_UNCONSTRAINED,
	     visit_unconstrained);
	return w.found;
}

/* The neediest that has waited enough to run here, if it displaces @local. */
static struct lm_choice best_remote(struct lm_sched *s,
				    const struct lm_offer *offer,
				    struct lm_choice local)
{
	const struct lm_place *rack = offer->node->rack;
	struct lm_request_state *filed[MAX_FILINGS];
	struct walk w = { s, offer, .local = local, .filed = filed };

	walk(&w, LM_MASK_RACK, LM_MASK_OFF_RACK, visit_remote);
	if (rack->trees.count || rack->arriving)
		try_rack_trees(&w);
	return w.found;
}

static struct lm_choice choose(struct lm_choice challenger,
			       struct lm_choice best)
{
	return challenger.req ? challenger : best;
}

static struct lm_choice pick(struct lm_sched *s, const struct lm_offer *offer)
{
	struct lm_choice best;

	prefetch(offer->node->rack);
	best = lm_search_place(s, offer,
			       offer->node->host); /* the best local */
	best = choose(best_unconstrained(s, offer, best), best);
	return choose(best_remote(s, offer, best), best);
}

const struct lm_picker_ops lm_picker_leftmost = {
	.pick = pick,
	.granted = lm_app_granted_near,
	.wait = lm_app_wait,
};
