// SPDX-License-Identifier: Apache-2.0
/*
 * Giving up a hold that is in vain. What a gang waits for may never end, or only with
 * the help of the room that is held. So a gang holds room for one term. If containers
 * that are older than the term are still in its way then, it holds none until they
 * have gone. That shows how long such containers last, and the next term allows for it.
 */
#include "core/class/gang/gang.h"

#define FIRST_TERM     10 /* times gang.patience_ms */
#define LEAST_PAUSE_MS 10000

static bool will_end(const struct lm_sched *s, const struct lm_app *app)
{
	return app->started_ms >= 0 && lm_app_end(app, 0) > lm_now(s);
}

/* For root, it also takes their room out of the packing. */
static bool fits_beside_old(struct lm_sched *s, const struct lm_gang *gang,
			    const struct lm_queue *q)
{
	struct lm_res held = { 0 };
	struct lm_container *c;
	struct lm_app *app;
	s64 nr = 0;

	lm_gangs_packing(s)->work += s->counts.nr_apps;
	lm_for_each_app(app, s) {
		if (will_end(s, app) || !lm_queue_within(app->group, q))
			continue;
		lm_list_for_each(c, &app->containers, app_link) {
			if (c->started_ms > gang->term_start_ms)
				break;
			nr++;
			lm_res_add(&held, &c->shape->form.peak, 1, s->nr_res);
			if (!q->parent)
				lm_packing_suppose(lm_gangs_packing(s), c, -1);
		}
	}
	return lm_gang_fits_beside(s, gang->app, q, held, nr);
}

static bool old_ones_have_gone(struct lm_sched *s, const struct lm_gang *gang)
{
	lm_packing_clear(lm_gangs_packing(s), true);
	lm_for_each_ancestor(q, gang->app->group)
		if ((q->limited || !q->parent) && !fits_beside_old(s, gang, q))
			return false;
	return lm_packing_fill(lm_gangs_packing(s), LM_SUPPLY_EMPTY, 0);
}

bool lm_gang_hold_lapses(struct lm_sched *s, struct lm_gang *gang)
{
	s64 pause = lm_max(lm_gangs(s)->patience_ms, LEAST_PAUSE_MS);
	s64 now = lm_now(s);

	if (!gang->term_end_ms ||
	    (now >= gang->term_end_ms && old_ones_have_gone(s, gang))) {
		gang->term_end_ms = now +
				    (gang->term_end_ms ?
					     2 * (now - gang->term_start_ms) :
					     FIRST_TERM * pause);
		gang->term_start_ms = now;
	}
	gang->lapsed = now >= gang->term_end_ms;
	lm_gangs_look_at(s, gang->term_end_ms + gang->lapsed * pause);
	lm_gangs(s)->lapsed |= gang->lapsed && now < gang->term_end_ms + pause;
	return gang->lapsed || lm_gangs(s)->lapsed;
}
