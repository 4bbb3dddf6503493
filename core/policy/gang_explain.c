// SPDX-License-Identifier: Apache-2.0
/* Why a gang waits. */
#include <inttypes.h>
#include <stdio.h>

#include "core/policy/gang.h"
#include "core/policy/seating.h"

static bool explain_room(struct lm_sched *s, struct lm_app *app,
			 struct lm_why *why)
{
	const struct lm_gangs *gangs = &s->gangs;
	struct lm_res free = lm_cluster_free(s);
	char next[2 * LM_MAX_NAME];

	if (!lm_gang_queues_fit(s, app))
		snprintf(
			next, sizeof(next),
			"Queue %s holds %s, which leaves too little under a maximum.",
			app->queue->name,
			lm_res_text(s, &app->queue->books.used));
	else if (gangs->holder && gangs->holder != app)
		snprintf(next, sizeof(next),
			 "Room is held first for the gang of %s.",
			 gangs->holder->name);
	else if (gangs->holder && gangs->start_ms != LM_UNLIMITED)
		snprintf(
			next, sizeof(next),
			"Room is held for it, and it should start within %" PRId64
			" s.",
			(lm_max(gangs->start_ms - lm_now(s), 0) + 999) / 1000);
	else if (gangs->holder)
		snprintf(
			next, sizeof(next),
			"It is the first gang in line, but what it waits for has no time limit.");
	else
		snprintf(
			next, sizeof(next),
			"No room is held for it: other work is ahead, or the masters of waiting gangs are in its way.");
	return lm_because(why, LM_WAIT_GANG_ROOM,
			  "Its gang of %" PRId64
			  " needs %s at once, and the cluster has %s free. %s",
			  app->gang->size, lm_res_text(s, &app->gang->need),
			  lm_res_text(s, &free), next);
}

bool lm_gang_explain(struct lm_sched *s, struct lm_app *app, struct lm_why *why)
{
	struct lm_gang *gang = app->gang;
	struct lm_res need;

	if (!app->gathering || lm_seating_reserve(s, app))
		return false;
	if (gang->changed || s->gangs.upheavals != s->upheavals)
		lm_gang_assess(s, app);
	if (gang->verdict == LM_GANG_INCOMPLETE)
		return lm_because(why, LM_WAIT_GANG_INCOMPLETE,
				  "It is a gang of %" PRId64
				  ", and has so far asked for %" PRId64
				  " workers.",
				  gang->size, lm_gang_sum_need(s, app, &need));
	if (gang->verdict == LM_GANG_PAST_MAX &&
	    gang->size + app->books.containers > gang->limiter->max_containers)
		return lm_because(
			why, LM_WAIT_GANG_REFUSED,
			"Its gang of %" PRId64
			" can never run in queue %s, whose limit is %" PRId64
			" containers.",
			gang->size, gang->limiter->name,
			gang->limiter->max_containers);
	if (gang->verdict == LM_GANG_PAST_MAX)
		return lm_because(
			why, LM_WAIT_GANG_REFUSED,
			"Its gang of %" PRId64
			" needs %s beside the %s that it holds, and so can never run in queue %s, whose maximum is %s.",
			gang->size, lm_res_text(s, &gang->need),
			lm_res_text(s, &app->books.used), gang->limiter->name,
			lm_res_text(s, &gang->limiter->max));
	if (gang->verdict == LM_GANG_PAST_CLUSTER)
		return lm_because(
			why, LM_WAIT_GANG_REFUSED,
			"Its gang of %" PRId64
			" needs %s, and would not fit the nodes that it may use even if they were empty. The cluster has %u nodes and %s.",
			gang->size, lm_res_text(s, &gang->need),
			s->node_ids.count, lm_res_text(s, &s->capacity));
	return explain_room(s, app, why);
}
