// SPDX-License-Identifier: Apache-2.0
/* Which room to hold for the first gang in line, and when it will have it all. */
#include <stdlib.h>

#include "core/policy/gang.h"
#include "core/policy/seating.h"

#define FIRST_HOLD     10 /* times gang.patience_ms */
#define LEAST_LAPSE_MS 10000

void lm_gang_unhold(struct lm_sched *s)
{
	struct lm_node *node;

	if (s->gangs.holder)
		lm_pool_for_each(node, &s->pools[LM_POOL_NODES], gang_held)
			node->gang_held = false;
	s->gangs.holder = NULL;
	s->gangs.bars_masters = false;
}

bool lm_may_borrow(const struct lm_sched *s, const struct lm_app *app)
{
	s64 now = lm_now(s), end = lm_app_end(app, now);

	return s->gangs.start_ms != LM_UNLIMITED && end > now &&
	       end <= s->gangs.start_ms;
}

static void wake_at(struct lm_sched *s, s64 time)
{
	if (time > lm_now(s))
		s->gangs.timer_ms = lm_min(s->gangs.timer_ms, time);
}

static int soonest_first(const void *left, const void *right)
{
	const struct lm_ending *a = left, *b = right;

	return lm_compare(a->end_ms, b->end_ms) ?:
		       lm_compare(a->app->ent.seq, b->app->ent.seq);
}

/*
 * A gang's nodes report its end one by one. To lend out the first of them, as if
 * the others would run to the limit, could cost the holder its chance.
 */
static s64 expected_end(struct lm_sched *s, const struct lm_app *app)
{
	s64 end = lm_app_end(app, 0), soon;

	wake_at(s, end + s->tun.gang_overrun_ms);
	if (!app->gang || !app->gang->ending_ms)
		return end;
	soon = app->gang->ending_ms + s->tun.gang_overrun_ms;
	wake_at(s, soon);
	return lm_now(s) < soon ? lm_min(end, soon) : end;
}

static size_t list_ends(struct lm_sched *s)
{
	struct lm_ending *ends = s->gangs.seating->ends;
	struct lm_app *app;
	size_t nr = 0;

	lm_list_for_each(app, &s->gangs.limited, limited_link)
		if (app->started_ms >= 0 && app->books.containers)
			ends[nr++] = (struct lm_ending){ app,
							 expected_end(s, app) };
	qsort(ends, nr, sizeof(*ends), soonest_first);
	return nr;
}

/* Of a job that has overrun, only what it borrowed can be counted on to end. */
static void free_by_then(struct lm_sched *s, const struct lm_app *holder,
			 size_t nr_ends)
{
	struct lm_seating *t = lm_seating_start(s, holder, LM_ROOM_FREE);

	for (size_t i = 0; i < nr_ends; i++) {
		bool overran = lm_now(s) >=
			       t->ends[i].end_ms + s->tun.gang_overrun_ms;
		struct lm_container *c;

		lm_list_for_each(c, &t->ends[i].app->containers, app_link)
			if (!overran || (c->flags & LM_CONTAINER_LENT))
				lm_seating_add(s, c, 1);
	}
}

static void sort_by_free_memory(struct lm_seating *t, int sign)
{
	for (size_t i = 0; i < t->nr_benches; i++)
		t->benches[i].order = sign *
				      t->benches[i].node->free.v[LM_MEMORY_MB];
	lm_seating_sort(t);
}

/* The room that frees last is held, so that what is free now stays of use. */
static bool hold_by_limits(struct lm_sched *s, struct lm_app *app)
{
	struct lm_seating *t = s->gangs.seating;
	size_t nr = list_ends(s), low = 0, high = nr;

	while (low < high) {
		size_t middle = (low + high) / 2;

		free_by_then(s, app, middle + 1);
		if (lm_seating_fill(s, false))
			high = middle;
		else
			low = middle + 1;
	}
	if (low == nr)
		return false;
	s->gangs.start_ms = t->ends[low].end_ms;
	while (low < nr && t->ends[low].end_ms == s->gangs.start_ms)
		low++;
	free_by_then(s, app, low);
	sort_by_free_memory(t, 1);
	lm_seating_fill(s, false);
	for (size_t i = 0; i < t->nr_benches; i++) {
		struct lm_bench *bench = &t->benches[i];

		bench->node->gang_held = !lm_res_is_zero(&bench->taken);
		if (bench->node->gang_held)
			bench->node->spare = bench->room;
	}
	return true;
}

/* What a container's end depends on. */
enum tenure { TASK, GANG_MEMBER, MASTER, WAITING_MASTER };

static enum tenure tenure_of(const struct lm_container *c)
{
	if (!c->app)
		return TASK;
	if (c->flags & LM_CONTAINER_MASTER)
		return c->app->gathering ? WAITING_MASTER : MASTER;
	return c->flags & LM_CONTAINER_GANG ? GANG_MEMBER : TASK;
}

/* Return: whether the gang would fit once these, too, had ended. */
static bool fits_without(struct lm_sched *s, enum tenure tenure)
{
	struct lm_seating *t = s->gangs.seating;
	struct lm_container *c;

	for (size_t i = 0; i < t->nr_benches; i++)
		lm_list_for_each(c, &t->benches[i].node->containers, node_link)
			if (tenure_of(c) == tenure)
				lm_seating_add(s, c, 1);
	return lm_seating_fill(s, false);
}

/*
 * What a gang waits for may never end, or only with the help of the room that
 * is held. So a hold lapses for one patience now and then. Each lasts twice as
 * long as the one before, and in the end outlasts any task that does end.
 */
static bool has_lapsed(struct lm_sched *s, const struct lm_gang *gang)
{
	s64 pause = lm_max(s->tun.gang_patience_ms, LEAST_LAPSE_MS);
	s64 until = gang->ready_ms, now = lm_now(s);

	for (s64 hold = FIRST_HOLD * pause;; hold *= 2) {
		until += hold + pause;
		if (now < until)
			break;
	}
	wake_at(s, now < until - pause ? until - pause : until);
	return now >= until - pause;
}

static void hold_benches(struct lm_sched *s, double cap_mb)
{
	struct lm_seating *t = s->gangs.seating;

	for (size_t i = 0; i < t->nr_benches; i++) {
		struct lm_bench *bench = t->sorted[i];
		struct lm_node *node = bench->node;

		if (lm_res_is_zero(&bench->taken))
			continue;
		cap_mb -= lm_min(node->free.v[LM_MEMORY_MB],
				 bench->taken.v[LM_MEMORY_MB]);
		if (cap_mb < 0)
			break;
		node->gang_held = true;
		node->spare = lm_node_unheld(s, node);
		lm_res_add(&node->spare, &bench->taken, -1, s->nr_res);
	}
}

/*
 * With no limits to go by, it keeps all the room that is free, and each look
 * adds what has come free since. But it keeps none while it needs another gang's
 * room, which will come free all at once; or that of masters, which must run
 * their tasks to end. Then it only keeps new masters out.
 */
static bool hold_as_it_comes(struct lm_sched *s, struct lm_app *app)
{
	struct lm_seating *t = lm_seating_start(s, app, LM_ROOM_FREE);
	s64 patience_ms = app->gang->ready_ms + s->tun.gang_patience_ms;
	bool patient = lm_now(s) < patience_ms;
	bool tasks_do, masters_too;

	sort_by_free_memory(t, -1);
	tasks_do = lm_seating_fill(s, false) || fits_without(s, TASK);
	masters_too = !tasks_do && !fits_without(s, GANG_MEMBER);
	if ((masters_too && !fits_without(s, MASTER)) ||
	    has_lapsed(s, app->gang))
		return false;
	wake_at(s, patience_ms);
	if (tasks_do)
		hold_benches(s, (patient ? s->tun.gang_max_held : 1) *
					s->capacity.v[LM_MEMORY_MB]);
	s->gangs.bars_masters = masters_too && !patient;
	return true;
}

static bool hold_everything(struct lm_sched *s)
{
	struct lm_node *node;

	lm_pool_for_each(node, &s->pools[LM_POOL_NODES], host) {
		node->gang_held = true;
		node->spare = lm_res_all(-1);
	}
	return true;
}

bool lm_gang_hold(struct lm_sched *s, struct lm_app *app)
{
	bool first_come_first_served = s->picker->order;

	s->gangs.start_ms = LM_UNLIMITED;
	if (first_come_first_served ?
		    hold_everything(s) :
		    hold_by_limits(s, app) || hold_as_it_comes(s, app))
		s->gangs.holder = app;
	return s->gangs.holder;
}
