// SPDX-License-Identifier: Apache-2.0
/* Taking the head's room back from backfilled jobs that have outrun their limits. */
#include "core/class/gang/gang.h"

static bool has_overrun(const struct lm_sched *s, const struct lm_app *app)
{
	return app->started_ms >= 0 &&
	       lm_now(s) >= lm_app_end(app, 0) + lm_gangs(s)->overrun_ms;
}

static bool is_overdue(const struct lm_container *c)
{
	return (c->flags & LM_CONTAINER_BACKFILL) &&
	       !lm_container_is_evicting(c);
}

/* Return: whether the head fits once all that is overdue has gone. */
static bool would_fit(struct lm_sched *s, struct lm_app *head)
{
	struct lm_packing *t = lm_gangs_packing(s);
	struct lm_container *c;
	struct lm_app *app;
	bool any = false;

	lm_for_each_limited(app, s) {
		if (!has_overrun(s, app))
			continue;
		lm_list_for_each(c, &app->containers, app_link) {
			if (lm_victim_reserve(c))
				return false;
			if (!is_overdue(c))
				continue;
			if (!any && lm_packing_start(t, head))
				return false;
			any = true;
			lm_packing_suppose(t, c, 1);
		}
	}
	return any && lm_packing_fill(t, LM_SUPPLY_FREE, 0);
}

/* Whether the head's workers would not fit with @c left where it is. */
static bool is_in_the_way(struct lm_packing *t, const struct lm_container *c)
{
	const struct lm_bin *bin = lm_packing_bin(t, c->node);
	struct lm_res room = lm_packing_room(t, c->node, LM_SUPPLY_FREE);

	if (!lm_res_is_zero(&bin->taken) &&
	    !lm_res_fits(lm_container_size(c), &room, t->s->nr_res))
		return true;
	lm_packing_suppose(t, c, -1);
	return false;
}

/* A gang goes whole. */
static void reclaim(struct lm_sched *s, struct lm_app *app)
{
	struct lm_container *c;
	u32 with = 0;

	lm_list_for_each(c, &app->containers, app_link) {
		if (is_overdue(c) && is_in_the_way(lm_gangs_packing(s), c)) {
			lm_victim_kill(s, c, lm_gangs(s)->head,
				       LM_CAUSE_OVERRUN);
			with |= c->flags & LM_CONTAINER_GANG;
		}
	}
	lm_list_for_each(c, &app->containers, app_link)
		if ((c->flags & with) && !lm_container_is_evicting(c))
			lm_victim_kill(s, c, lm_gangs(s)->head,
				       LM_CAUSE_OVERRUN);
}

void lm_gangs_reclaim(struct lm_sched *s)
{
	struct lm_app *head = lm_gangs(s)->head, *app;

	/* Killing is of no use until the rest of the head's room is there. */
	if (!head || lm_now(s) < lm_gangs(s)->start_ms ||
	    head->books.nr_earmarked || !lm_gang_need(head) ||
	    lm_gang_queue_in_the_way(s, head) || !would_fit(s, head) ||
	    lm_gang_earmark(s, head))
		return;
	lm_for_each_limited(app, s)
		if (has_overrun(s, app))
			reclaim(s, app);
}
