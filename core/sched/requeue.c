// SPDX-License-Identifier: Apache-2.0
/* Keeps each entity's key and lanes true to the books. */
#include "core/sched/sched.h"

#define UNDER_MIN_SCALE 0x1p50

static u64 queue_key(const struct lm_sched *s, const struct lm_queue *q)
{
	const struct lm_order *order = q->parent->order;
	double usage = lm_measure(s, order, &q->books.used);
	u64 tier = LM_TIER_WEIGHTED;

	/* With no shares at all, a queue is as early as its earliest. */
	if (unlikely(s->picker->order))
		return q->timeline.top ?
			       lm_entity_at(s->base, q->timeline.leftmost)
				       ->key :
			       UINT64_MAX;
	if (unlikely(q->has_min)) {
		double min = lm_measure(s, order, &q->conf.min);

		if (usage < min)
			return (s64)(usage / min * UNDER_MIN_SCALE);
	}
	if (unlikely(q->weightless))
		tier = LM_TIER_WEIGHTLESS;
	return tier << LM_KEY_BITS |
	       lm_usage_key(&q->standing, usage, LM_KEY_BITS);
}

bool lm_queue_requeue(struct lm_sched *s, struct lm_queue *q)
{
	struct lm_lanes lanes = lm_timeline_lanes(s->base, &q->timeline);
	u32 wanted = lanes.lane[LM_LANE_WANT];

	/* A queue at its maximum leaves the timeline; its entries stay put. */
	if (q->limited || (wanted & s->shapes.masters)) {
		u32 fitting = lm_queue_fitting(s, q, wanted);

		for (int i = LM_LANE_WANT; i <= LM_LANE_LOOSE; i++)
			lanes.lane[i] &= fitting;
	}
	if (!q->parent) {
		q->ent.own = lanes;
		return false;
	}
	return lm_queue_position(s, q, queue_key(s, q), &lanes);
}

void lm_queue_requeue_up(struct lm_sched *s, struct lm_queue *first, bool all)
{
	lm_for_each_ancestor(q, first)
		if (!lm_queue_requeue(s, q) && !all && !s->picker->order)
			break;
}

/* Newest first, which is children first. */
void lm_queues_requeue(struct lm_sched *s)
{
	for (struct lm_list *at = s->queues.prev; at != &s->queues;
	     at = at->prev)
		lm_queue_requeue(s, container_of(at, struct lm_queue, link));
}

void lm_queues_requeue_masters(struct lm_sched *s)
{
	struct lm_queue *q;

	if (!s->shapes.masters)
		return;
	lm_list_for_each(q, &s->queues, link)
		if (lm_timeline_lanes(s->base, &q->timeline)
			    .lane[LM_LANE_WANT] &
		    s->shapes.masters)
			lm_queue_requeue_up(s, q, false);
}

u64 lm_app_key(const struct lm_sched *s, struct lm_app *app)
{
	const struct lm_order *order = app->group->order;

	if (unlikely(s->tun.size_based_weight))
		lm_app_weigh(s, app);
	if (!order->key)
		return order->rank(app);
	return order->key(app, lm_measure(s, order, &app->books.used));
}

void lm_app_requeue(struct lm_sched *s, struct lm_app *app, bool usage_changed)
{
	struct lm_lanes lanes = { 0 };

	if (likely(app->runnable)) {
		lanes = lm_timeline_lanes(s->base, &app->requests);
		lanes.lane[LM_LANE_ACCEPT] = ~app->shuns;
	}
	if (lm_app_position(s, app, lm_app_key(s, app), &lanes) ||
	    usage_changed)
		lm_queue_requeue_up(s, app->group, usage_changed);
}

void lm_app_rekey(struct lm_sched *s, struct lm_app *app)
{
	lm_app_position(s, app, lm_app_key(s, app), &app->ent.own);
}

struct lm_lanes lm_request_lanes(const struct lm_request_state *req)
{
	bool prefers = req->nr_places[LM_HOST] || req->nr_places[LM_RACK];
	u32 bit = 1U << req->shape->class;
	struct lm_lanes lanes = { 0 };

	if (!req->count || lm_request_is_barred(req))
		return lanes;
	lanes.lane[LM_LANE_WANT] = bit;
	if (!prefers && !req->strict)
		lanes.lane[LM_LANE_FREE] = bit;
	if (prefers && !req->strict && lm_request_allows(req, LM_OFF_RACK))
		lanes.lane[LM_LANE_LOOSE] = bit;
	if (req->nr_places[LM_RACK] && !req->filed[LM_RACK] &&
	    lm_request_allows(req, LM_RACK_LOCAL))
		lanes.lane[LM_LANE_NEAR] = bit;
	return lanes;
}

bool lm_request_relane(struct lm_sched *s, struct lm_request_state *req)
{
	struct lm_lanes lanes = lm_request_lanes(req);

	return lm_entity_set_lanes(s->base, &req->ent, &lanes);
}

void lm_request_requeue(struct lm_sched *s, struct lm_request_state *req)
{
	if (lm_request_relane(s, req))
		lm_app_requeue(s, req->app, false);
}

void lm_app_relane(struct lm_sched *s, struct lm_app *app)
{
	for (struct lm_request_state *req = lm_request_first(s, app); req;
	     req = lm_request_next(s, req)) {
		lm_request_relane(s, req);
		lm_index_revive(s, req);
	}
	lm_app_requeue(s, app, false);
}
