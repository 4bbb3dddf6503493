/* SPDX-License-Identifier: Apache-2.0 */
/*
 * Gangs: workers that are granted together or not at all.
 *
 * Waiting gangs are tried in fair order. The first that cannot start becomes
 * the holder, and room is kept for it. If time limits say when it will have that
 * room, work that ends before then may borrow it: EASY backfilling.
 */
#ifndef CORE_POLICY_GANG_H
#define CORE_POLICY_GANG_H

#include "core/sched/sched.h"

enum lm_gang_verdict {
	LM_GANG_INCOMPLETE, /* not all of its workers are asked for yet */
	LM_GANG_READY,
	LM_GANG_PAST_MAX, /* of @limiter, even when that is empty */
	LM_GANG_PAST_CLUSTER,
};

/**
 * struct lm_gang - guarded by lm_sched.lock
 * @need:     Its workers' sizes, summed; like @verdict, valid unless @changed.
 * @ready_ms: Since when it has been ready.
 * @ending_ms: When its first member finished, or 0. The rest should follow.
 * @claiming: @need is part of its queues' gang_claim.
 * @broken:   The host has been told of a lost member, or need not be.
 * @pending:  The look in progress has yet to try it.
 */
struct lm_gang {
	struct lm_app *app;
	struct lm_list link;
	bool pending;
	bool changed;
	bool claiming;
	bool broken;
	enum lm_gang_verdict verdict;
	s64 size;
	struct lm_res need;
	const struct lm_queue *limiter;
	s64 ready_ms;
	s64 ending_ms;
	struct lm_posted refusal;
	struct lm_posted breakage;
};

static inline bool lm_gang_is_ready(const struct lm_app *app)
{
	return app->runnable && !app->gang->changed &&
	       app->gang->verdict == LM_GANG_READY;
}

/* Workers run together, so each needs its peak of memory at the same time. */
static inline struct lm_res lm_worker_size(const struct lm_request_state *req)
{
	struct lm_res size = *lm_request_size(req);

	size.v[LM_MEMORY_MB] = req->shape->form.peak.v[LM_MEMORY_MB];
	return size;
}

/* gang.c */

/* Return: how many of its workers are asked for. */
s64 lm_gang_sum_need(const struct lm_sched *s, const struct lm_app *app,
		     struct lm_res *need);

/* Brings @need and @verdict up to date. Room for seating must be reserved. */
void lm_gang_assess(struct lm_sched *s, struct lm_app *app);
bool lm_gang_queues_fit(const struct lm_sched *s, const struct lm_app *app);
void lm_gang_claim(struct lm_sched *s, struct lm_app *app);
void lm_gang_set_gathering(struct lm_sched *s, struct lm_app *app,
			   bool gathering);

/* When its time limit runs out, were it to start now if it has not. */
static inline s64 lm_app_end(const struct lm_app *app, s64 now)
{
	if (!app->limit_ms)
		return LM_UNLIMITED;
	return (app->started_ms < 0 ? now : app->started_ms) + app->limit_ms;
}

/* backfill.c */

int lm_gangs_heartbeat(struct lm_sched *s, struct lm_turn *turn);
void lm_gangs_update(struct lm_sched *s);

/* gang_explain.c */

bool lm_gang_explain(struct lm_sched *s, struct lm_app *app,
		     struct lm_why *why);

/* gang_hold.c */

/* Holds room for @app. Return: false if it could not start however long it waited. */
bool lm_gang_hold(struct lm_sched *s, struct lm_app *app);
void lm_gang_unhold(struct lm_sched *s);

/* Whether @app promises to be gone when the holder starts. */
bool lm_may_borrow(const struct lm_sched *s, const struct lm_app *app);

#endif
