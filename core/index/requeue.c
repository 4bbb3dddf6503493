// SPDX-License-Identifier: Apache-2.0
/* Keeps each entity's key and masks true to the books. */
#include "core/index/index.h"

#define UNDER_MIN_SCALE 0x1p50

/* A leaf hardly needs a resource of which it asks under this part of its dominant. */
#define HARDLY 0.3

/* During a reload, the grouping does not say what a timeline holds. */
static bool is_queue(const struct lm_sched *s, const struct lm_entity *ent)
{
	const struct lm_pool *queues = &s->global->pools[LM_POOL_QUEUES];

	return (uintptr_t)ent - (uintptr_t)queues->start < queues->committed;
}

/*
 * Hierarchical DRF. A parent is not measured in resources that its neediest leaf
 * hardly needs, so that this leaf does not pay for a sibling's use of them.
 */
static double queue_usage(const struct lm_sched *s, const struct lm_queue *q)
{
	const struct lm_order *order = q->parent->order;
	const struct lm_queue *leaf = q;
	const struct lm_entity *first;
	const struct lm_res *used = &q->books.used;
	double least, usage = 0;

	while (order->dominant &&
	       (first = lm_child_next(s->base, leaf, NULL,
				      lm_filter_all(~0U))) &&
	       is_queue(s, first))
		leaf = (const struct lm_queue *)first;
	if (leaf == q)
		return lm_measure(s, order, used);
	least = HARDLY * lm_measure(s, order, &leaf->books.pending);
	lm_for_each_res(r, s->nr_res)
		if (leaf->books.pending.v[r] * s->cluster.dominance[r] >= least)
			usage = lm_fmax(usage,
					used->v[r] * s->cluster.dominance[r]);
	return usage;
}

static u64 queue_key(struct lm_sched *s, struct lm_queue *q)
{
	const struct lm_order *order = q->parent->order;

	if (q->transparent) {
		lm_group_sort(s, q);
		return q->timeline.top ?
			       lm_entity_at(s->base, q->timeline.leftmost)
				       ->key :
			       0;
	}
	if (unlikely(order->queue_key))
		return order->queue_key(s, q);
	if (unlikely(q->has_min)) {
		double min = lm_measure(s, order, &q->min);
		double whole = lm_measure(s, order, &q->books.used);

		if (whole < min)
			return (s64)(whole / min * UNDER_MIN_SCALE);
	}
	return (u64)q->tier << LM_KEY_BITS |
	       lm_usage_key(&q->standing, queue_usage(s, q), LM_KEY_BITS);
}

bool lm_queue_requeue(struct lm_sched *s, struct lm_queue *q)
{
	struct lm_masks masks = lm_timeline_masks(s->base, &q->timeline);
	u32 wanted = masks.mask[LM_MASK_ALL];

	lm_assert_locked(s);
	/* A queue at its maximum leaves the timeline; its entries stay put. */
	if (q->limited || (wanted & s->global->shapes.masters)) {
		u32 fitting = lm_queue_fitting(s, q, wanted);

		for (int i = LM_MASK_ALL; i <= LM_MASK_OFF_RACK; i++)
			masks.mask[i] &= fitting;
		if ((wanted & ~fitting & s->global->shapes.masters) &&
		    !lm_list_linked(&q->master_link))
			lm_list_add(&q->master_link, &s->master_queues);
	}
	/* Its guests have only what it leaves of its limits. */
	if (unlikely(s->guests) && !q->guest && q->twin && q->twin->limited)
		lm_queue_requeue_up(s, q->twin, false);
	if (!q->parent) {
		q->ent.own = masks;
		return false;
	}
	/* An order with a key of its own may take a parent's from its children. */
	return lm_queue_position(s, q, queue_key(s, q), &masks) ||
	       q->order->queue_key;
}

void lm_queue_requeue_up(struct lm_sched *s, struct lm_queue *first, bool all)
{
	lm_for_each_ancestor(q, first)
		if (!lm_queue_requeue(s, q) && !all)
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

	lm_list_for_each_safe(q, &s->master_queues, master_link) {
		if (lm_timeline_masks(s->base, &q->timeline).mask[LM_MASK_ALL] &
		    ~lm_entity_wants(&q->ent) & s->global->shapes.masters)
			lm_queue_requeue_up(s, q, false);
		else
			lm_list_del(&q->master_link);
	}
}

void lm_queues_apply_size(struct lm_sched *s)
{
	struct lm_queue *q;

	if (likely(!s->cluster.unapplied))
		return;
	s->cluster.unapplied = 0;
	s->cluster.generation++;
	if (!s->global->config->has_parts && !s->global->knobs->has_parts) {
		lm_queues_requeue_masters(s);
		return;
	}
	lm_list_for_each(q, &s->queues, link)
		lm_queue_set_limits(s, q);
	lm_queues_requeue(s);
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
	struct lm_masks masks = { 0 };

	if (likely(app->runnable)) {
		masks = lm_timeline_masks(s->base, &app->requests);
		masks.mask[LM_MASK_ACCEPT] |= LM_PLACE_BITS &
					      ~app->blacklist_bits;
	}
	if (lm_app_position(s, app, lm_app_key(s, app), &masks) ||
	    usage_changed)
		lm_queue_requeue_up(s, app->group, usage_changed);
}

void lm_app_rekey(struct lm_sched *s, struct lm_app *app)
{
	lm_app_position(s, app, lm_app_key(s, app), &app->ent.own);
}

struct lm_masks lm_request_masks(const struct lm_request_state *req)
{
	bool prefers = req->nr_places[LM_HOST] || req->nr_places[LM_RACK];
	const struct lm_constraint *rules = req->shape->form.constraint;
	u32 bit = 1U << req->shape->bucket;
	struct lm_masks masks = { 0 };

	if (!req->count || req->node || lm_request_is_gated(req))
		return masks;
	masks.mask[LM_MASK_ACCEPT] = rules ? rules->bit : LM_NO_RULES;
	masks.mask[LM_MASK_ALL] = bit;
	if ((!prefers || (req->nearest == LM_OFF_RACK && !req->steered)) &&
	    !req->strict)
		masks.mask[LM_MASK_UNCONSTRAINED] = bit;
	if (prefers && !req->strict && lm_request_allows(req, LM_OFF_RACK))
		masks.mask[LM_MASK_OFF_RACK] = bit;
	if (req->nr_places[LM_RACK] && !req->filed[LM_RACK] &&
	    lm_request_allows(req, LM_RACK_LOCAL))
		masks.mask[LM_MASK_RACK] = bit;
	return masks;
}

static bool update_masks(struct lm_sched *s, struct lm_request_state *req)
{
	struct lm_masks masks;

	req->nearest = lm_request_nearest(s, req);
	masks = lm_request_masks(req);

	return lm_entity_set_masks(s->base, &req->ent, &masks);
}

void lm_request_requeue(struct lm_sched *s, struct lm_request_state *req)
{
	if (update_masks(s, req))
		lm_app_requeue(s, req->app, false);
}

void lm_app_update_masks(struct lm_sched *s, struct lm_app *app)
{
	lm_for_each_request(req, s, app) {
		update_masks(s, req);
		lm_index_revive(s, req);
	}
	lm_app_requeue(s, app, false);
}
