// SPDX-License-Identifier: Apache-2.0
/* Applications in order, across the whole hierarchy. */
#include "core/index/index.h"

/*
 * Transparent groups take turns in one order, so the answer in one is only a
 * @bound: another may still have an application before it.
 */
static struct lm_app *walk(const struct lm_sched *s, const struct lm_queue *q,
			   struct lm_filter filter, lm_visit_fn visit,
			   void *ctx, struct lm_app *bound)
{
	struct lm_entity *ent;

	filter.buckets &= lm_entity_wants(&q->ent);
	if (!lm_masks_pass(&q->ent.own, filter))
		return bound;
	lm_for_each_child(ent, s->base, q, filter) {
		if (lm_queue_holds_apps(q)) {
			if (bound && !lm_sibling_before(lm_app_of(ent), bound))
				break;
			if (visit(lm_app_of(ent), filter.buckets, ctx))
				return lm_app_of(ent);
		} else if (bound && (!lm_queue_of(ent)->transparent ||
				     lm_queue_of(ent)->key >= bound->key)) {
			break;
		} else {
			bound = walk(s, lm_queue_of(ent), filter, visit, ctx,
				     bound);
		}
	}
	return bound;
}

void lm_walk_apps(const struct lm_sched *s, struct lm_filter filter,
		  lm_visit_fn visit, void *ctx)
{
	walk(s, s->root, filter, visit, ctx, NULL);
}

struct lm_queue *lm_front_group(const struct lm_sched *s,
				struct lm_filter *filter)
{
	for (struct lm_queue *q = s->root;;) {
		struct lm_entity *child;

		filter->buckets &= lm_entity_wants(&q->ent);
		if (!lm_masks_pass(&q->ent.own, *filter))
			return NULL;
		if (lm_queue_holds_apps(q))
			return q;
		child = lm_child_next(s->base, q, NULL, *filter);
		if (!child)
			return NULL;
		q = lm_queue_of(child);
	}
}

struct lm_app *lm_front_app(struct lm_sched *s, u32 buckets)
{
	struct lm_filter filter = lm_filter_all(buckets);
	struct lm_queue *group = lm_front_group(s, &filter);

	if (!group)
		return NULL;
	lm_group_sort(s, group);
	return lm_app_of(lm_child_next(s->base, group, NULL, filter));
}

u32 lm_group_buckets(struct lm_queue *group, u32 buckets)
{
	lm_for_each_ancestor(q, group)
		buckets &= lm_entity_wants(&q->ent);
	return buckets;
}
