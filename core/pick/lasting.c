// SPDX-License-Identifier: Apache-2.0
/*
 * Containers that are not worth waiting for. One may be a service that never ends, or
 * may need the very room that is held in order to end. So whoever has waited a whole
 * term takes those that ran all that time to be lasting, and holds no room in the hope
 * that they go. Each term ends four times as late as the last, and so in the end one
 * outlasts any task that does end.
 */
#include "core/pick/pick.h"

#define TERM_GROWTH 4

struct lm_term lm_term_of(const struct lm_sched *s, s64 since_ms, s64 first_ms)
{
	struct lm_term term = { -1, since_ms, since_ms + first_ms };

	while (term.end_ms <= lm_now(s))
		term = (struct lm_term){ term.start_ms, term.end_ms,
					 since_ms + TERM_GROWTH * (term.end_ms -
								   since_ms) };
	if (term.lasting_ms >= s->cluster.started_ms)
		term.end_ms = LM_UNLIMITED;
	return term;
}

static bool will_end(const struct lm_sched *s, const struct lm_app *app)
{
	return !app || (app->started_ms >= 0 &&
			app->started_ms + app->limit_ms > lm_now(s));
}

struct lm_res lm_node_beside_lasting(const struct lm_sched *s,
				     const struct lm_node *node, s64 lasting_ms)
{
	struct lm_res room = node->capacity;
	struct lm_container *c;

	lm_list_for_each(c, &node->containers, node_link) {
		if (c->started_ms > lasting_ms)
			break;
		lm_res_add(&room, lm_container_size(c), -!will_end(s, c->app),
			   s->nr_res);
	}
	return room;
}

s64 lm_queue_lasting(const struct lm_sched *s, const struct lm_queue *q,
		     s64 lasting_ms, struct lm_res *held)
{
	struct lm_container *c;
	struct lm_app *app;
	s64 nr = 0;

	*held = (struct lm_res){ 0 };
	lm_for_each_app(app, s) {
		if (will_end(s, app) || !lm_queue_within(app->group, q))
			continue;
		lm_list_for_each(c, &app->containers, app_link) {
			if (c->started_ms > lasting_ms)
				break;
			lm_res_add(held, &c->shape->form.peak, 1, s->nr_res);
			nr++;
		}
	}
	return nr;
}
