// SPDX-License-Identifier: Apache-2.0
/*
 * The pick. It finds the neediest answer of each kind, each in O(log n):
 *
 *  - one that wants this host, from the host's trees;
 *  - one with no preference, from the timelines;
 *  - one that has waited long enough for this rack, or for any node.
 *
 * The first two compete as equals. The third wins only if it is behind by more
 * than a tolerance, which plays the part of a migration cost.
 */
#include "core/sched/sched.h"

/* Of one application, before only those that are sure to do are looked at. */
#define MAX_REQUEST_PROBES 32

/* Requests that one pick may file under their racks. */
#define MAX_FILINGS 256

const struct lm_knob lm_pick_knobs[] = {
	{
		.name = "sched.scan_depth",
		LM_TUNABLE(scan_depth),
		.unit = "entries",
		.def = 8,
		.min = 1,
		.max = LM_MAX_SCAN_DEPTH,
		.help = "How many of a node's leftmost entries, and of the neediest applications, a pick looks at. More is fairer and slower.",
	},
	{
		.name = "sched.tolerance",
		LM_TUNABLE(tolerance),
		.type = LM_KNOB_REAL,
		.unit = "part",
		.def = 0.05,
		.max = 1,
		.help = "A request that is not local beats one that is only when behind by this part of its share, and by three containers.",
	},
	{ 0 },
};

static const struct lm_choice no_choice;

bool __lm_offer_suits(struct lm_sched *s, const struct lm_offer *offer,
		      const struct lm_request_state *req)
{
	const struct lm_form *form = &req->shape->form;

	if (!lm_queues_admit(s, req->app->group, form))
		return false;
	if (lm_res_fits(&form->size, offer->room, s->nr_res))
		return lm_classes_admit(s, offer->node, form);
	return (offer->oversize & lm_entity_wants(&req->ent)) &&
	       lm_res_fits(&form->peak, &offer->node->capacity, s->nr_res);
}

static int remoteness(int locality)
{
	return locality == LM_NO_PREFERENCE ? LM_NODE_LOCAL : locality;
}

static bool cannot_improve(struct lm_choice best, const struct lm_entity *next)
{
	u64 priority = best.req->ent.key >> 32;

	return next->key >> 32 > priority ||
	       (next->key >> 32 == priority && !remoteness(best.locality) &&
		!lm_entity_before(next, &best.req->ent));
}

struct lm_choice lm_app_choose(struct lm_sched *s, const struct lm_offer *offer,
			       struct lm_app *app, u32 classes,
			       struct lm_choice best)
{
	struct lm_filter filter = lm_filter_want(classes);
	struct lm_entity *ent;
	int probes = 0;

	lm_timeline_for_each(ent, s->base, &app->requests, filter) {
		struct lm_request_state *req = lm_request_of(ent);
		int locality;

		if (best.req && cannot_improve(best, ent))
			break;
		if (++probes >= MAX_REQUEST_PROBES) {
			if (best.req &&
			    ent->key >> 32 == best.req->ent.key >> 32)
				break;
			filter.first = LM_LANE_FREE;
			filter.last = LM_LANE_LOOSE;
		}
		locality = lm_request_match(req, offer->node);
		if (!lm_request_allows(req, locality) ||
		    !lm_offer_suits(s, offer, req))
			continue;
		if (!best.req || ent->key >> 32 < best.req->ent.key >> 32 ||
		    remoteness(locality) < remoteness(best.locality) ||
		    (!remoteness(locality) &&
		     lm_entity_before(ent, &best.req->ent)))
			best = (struct lm_choice){ req, locality };
	}
	return best;
}

/**
 * struct hunt - one pick
 * @local: The best that needs no tolerance.
 * @found: A walk's answer.
 * @filed: Requests that the walk has filed under their racks. They are requeued
 *         after it, since that may move their applications.
 */
struct hunt {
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

/* Its queue may be owed the room, but then so is another of its applications. */
static bool displaces(const struct lm_sched *s, const struct lm_app *app,
		      struct lm_choice local)
{
	if (app->standing.share > 0 &&
	    lm_measure(s, app->group->order, &app->books.used) >=
		    app->standing.share)
		return false;
	return far_before(s, app, local);
}

static bool visit_free(struct lm_app *app, u32 classes, void *ctx)
{
	struct hunt *h = ctx;

	if (h->local.req && !lm_app_before(app, h->local.req->app))
		return true;
	h->found = lm_app_choose(h->s, h->offer, app, classes, no_choice);
	return h->found.req;
}

/*
 * Filing a request under hundreds of racks, for a wait that may end with the
 * next grant, costs more than asking it. So it is filed only once the asking
 * has cost as much, which at worst doubles the cheaper of the two.
 */
static void count_misses(struct hunt *h, struct lm_app *app, u32 classes)
{
	struct lm_sched *s = h->s;
	struct lm_filter near = { LM_LANE_NEAR, LM_LANE_NEAR, classes, 0 };
	struct lm_entity *ent;

	lm_timeline_for_each(ent, s->base, &app->requests, near) {
		struct lm_request_state *req = lm_request_of(ent);

		if (++req->misses <
			    lm_min(4 * req->nr_places[LM_RACK], UINT16_MAX) ||
		    h->nr_filed == MAX_FILINGS)
			continue;
		req->misses = 0;
		req->filed[LM_RACK] = req->parked = true;
		lm_index_revive(s, req);
		h->filed[h->nr_filed++] = req;
	}
}

/* After an off-rack answer, it looks a little further for a rack-local one. */
static bool visit_remote(struct lm_app *app, u32 classes, void *ctx)
{
	struct hunt *h = ctx;
	struct lm_choice choice;

	if (h->local.req && !displaces(h->s, app, h->local))
		return true;
	if (h->found.req &&
	    (++h->steps > h->s->tun.scan_depth ||
	     lm_app_far_before(h->s, h->found.req->app, app,
			       lm_request_size(h->found.req), 1)))
		return true;
	choice = lm_app_choose(h->s, h->offer, app, classes, no_choice);
	if (!choice.req) {
		count_misses(h, app, classes);
		return false;
	}
	if (!h->found.req || choice.locality != LM_OFF_RACK)
		h->found = choice;
	return choice.locality != LM_OFF_RACK;
}

static void hunt(struct hunt *h, u8 first, u8 last, lm_visit_fn visit)
{
	struct lm_filter filter = { first, last, h->offer->classes,
				    h->offer->accept };

	h->found = no_choice;
	if (!lm_lanes_pass(&h->s->root->ent.own, filter))
		return;
	if (first == LM_LANE_FREE || !h->local.req ||
	    lm_front_may_lead(h->s, filter, h->local.req))
		lm_walk_apps(h->s, h->s->root, filter, visit, h);
	for (u32 i = 0; i < h->nr_filed; i++)
		lm_request_requeue(h->s, h->filed[i]);
	h->nr_filed = 0;
}

static void try_rack_trees(struct hunt *h)
{
	struct lm_sched *s = h->s;
	struct lm_choice filed;

	if (h->local.req &&
	    (!lm_front_may_lead(s, lm_filter_want(h->offer->classes),
				h->local.req) ||
	     !far_before(s, lm_front_app(s, h->offer->classes), h->local)))
		return;
	filed = lm_search_place(s, h->offer, h->offer->node->rack);
	if (!filed.req ||
	    (h->local.req && !displaces(s, filed.req->app, h->local)))
		return;
	if (!h->found.req ||
	    (h->found.locality == LM_OFF_RACK ?
		     !far_before(s, h->found.req->app, filed) :
		     lm_app_before(filed.req->app, h->found.req->app)))
		h->found = filed;
}

static struct lm_choice pick(struct lm_sched *s, const struct lm_offer *offer)
{
	const struct lm_place *rack = offer->node->rack;
	struct lm_request_state *filed[MAX_FILINGS];
	struct hunt h = { .s = s, .offer = offer, .filed = filed };

	prefetch(rack);
	h.local = lm_search_place(s, offer, offer->node->host);
	hunt(&h, LM_LANE_FREE, LM_LANE_FREE, visit_free);
	if (h.found.req)
		h.local = h.found;
	hunt(&h, LM_LANE_NEAR, LM_LANE_LOOSE, visit_remote);
	if (rack->nr_trees || rack->arriving)
		try_rack_trees(&h);
	return h.found.req ? h.found : h.local;
}

const struct lm_picker_ops lm_picker_leftmost = {
	.pick = pick,
	.uses_trees = true,
};
