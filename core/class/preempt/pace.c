// SPDX-License-Identifier: Apache-2.0
/* How soon and how fast containers may be taken. */
#include "core/class/preempt/search.h"

/* Whole seconds, so one more than a minute covers any minute. */
#define WINDOW_SECONDS 61

static s64 second_of(s64 ms)
{
	return ms / 1000 + WINDOW_SECONDS;
}

void lm_pace_note_kill(struct lm_search *search, const struct lm_container *c)
{
	s64 now = second_of(search->now);

	lm_for_each_ancestor(q, c->app->queue) {
		struct lm_preempt_queue *own = lm_preempt_queue(q);

		own->last_second = lm_max(own->last_second,
					  now - LM_KILL_SECONDS);
		while (own->last_second < now)
			own->kills[++own->last_second % LM_KILL_SECONDS] = 0;
		own->kills[now % LM_KILL_SECONDS]++;
	}
}

static s64 recent_kills(struct lm_search *search, const struct lm_queue *q)
{
	const struct lm_preempt_queue *own = lm_preempt_queue(q);
	s64 kills = 0;

	for (s64 second = second_of(search->now) - WINDOW_SECONDS + 1;
	     second <= own->last_second; second++)
		kills += own->kills[second % LM_KILL_SECONDS];
	if (kills)
		lm_wake_at(search->s, (search->now / 1000 + 1) * 1000);
	return kills;
}

bool lm_pace_allows(struct lm_search *search, const struct lm_container *c)
{
	const struct lm_app *app = c->app;
	s64 least = app->queue->conf.min_run_ms, count = 1;
	s64 notice = search->only ?
			     lm_max(search->only->kill_ms - search->now, 0) :
			     lm_preemption(search->s)->grace_ms;

	if (c->flags & LM_ENDS_ALL) {
		c = container_of(app->containers.prev, struct lm_container,
				 app_link);
		count = app->books.containers - app->books.nr_evicting;
	}
	if (least && c->started_ms + least - notice > search->now) {
		lm_wake_at(search->s, c->started_ms + least - notice);
		return false;
	}
	lm_for_each_ancestor(q, app->queue)
		if (q->conf.kills_per_min != LM_UNLIMITED &&
		    recent_kills(search, q) + q->books.nr_evicting + count >
			    q->conf.kills_per_min)
			return false;
	return true;
}

void lm_pace_note_warning(struct lm_search *search,
			  const struct lm_container *c)
{
	struct lm_preemption *state = lm_preemption(search->s);

	if (state->round_end_ms <= search->now) {
		state->round_end_ms = search->now + state->round_ms;
		state->warned = (struct lm_res){ 0 };
	}
	lm_res_add(&state->warned, lm_container_size(c), 1, search->s->nr_res);
}

bool lm_pace_may_plan(struct lm_search *search)
{
	const struct lm_sched *s = search->s;
	const struct lm_preemption *state = lm_preemption(s);

	if (search->only || state->round_part >= 1)
		return true;
	if (state->round_end_ms <= search->now)
		return state->round_part > 0;
	lm_for_each_res(r, s->nr_res) {
		if (state->warned.v[r] &&
		    state->warned.v[r] >=
			    state->round_part * s->cluster.capacity.v[r]) {
			lm_wake_at(search->s, state->round_end_ms);
			return false;
		}
	}
	return true;
}
