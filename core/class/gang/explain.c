// SPDX-License-Identifier: Apache-2.0
/* Why a gang waits. */
#include <inttypes.h>
#include <stdio.h>

#include "core/class/gang/gang.h"

static bool explain_room(struct lm_sched *s, struct lm_app *app,
			 struct lm_why *why)
{
	const struct lm_gangs *gangs = lm_gangs(s);
	struct lm_res free = lm_cluster_free(s);
	bool others_hold = s->root->books.nr_gathering ||
			   s->root->books.nr_earmarked >
				   app->books.nr_earmarked;
	const struct lm_queue *full = lm_gang_queue_in_the_way(s, app);
	char next[3 * LM_MAX_NAME];

	if (app->books.nr_earmarked)
		snprintf(next, sizeof(next),
			 "Preemption is making room for it.");
	else if (full && full->max_containers != LM_UNLIMITED &&
		 full->books.containers + app->gang->size >
			 full->max_containers)
		snprintf(
			next, sizeof(next),
			"Queue %s runs %" PRId64
			" containers, which leaves too little under its limit of %" PRId64
			" (max_containers).",
			full->name, full->books.containers,
			full->max_containers);
	else if (full)
		snprintf(
			next, sizeof(next),
			"%s %s holds %s, which leaves too little under its maximum of %s.",
			full->user ? "User" : "Queue",
			full->user ? full->user->name :
				     lm_queue_named(full)->name,
			lm_res_text(s, &full->books.used),
			lm_res_text(s,
				    full->user ? &full->user_max : &full->max));
	else if (gangs->head && gangs->head != app)
		snprintf(next, sizeof(next),
			 "Room is held first for the gang of %s.",
			 gangs->head->name);
	else if (gangs->head && gangs->start_ms != LM_UNLIMITED)
		snprintf(
			next, sizeof(next),
			"Room is held for it, and it should start within %" PRId64
			" s.",
			(lm_max(gangs->start_ms - lm_now(s), 0) + 999) / 1000);
	else if (gangs->head)
		snprintf(
			next, sizeof(next),
			"It is the first gang in line. When it will start is not known, since the jobs that it waits for have stated no time limit.");
	else
		snprintf(
			next, sizeof(next),
			"No room is held for it: other work is ahead, or the masters of waiting gangs are in its way.");
	return lm_because(
		why, LM_WAIT_GANG_ROOM,
		"Its gang of %" PRId64
		" needs %s at once, and the cluster has %s free. %s%s",
		app->gang->size, lm_res_text(s, &app->gang->need),
		lm_res_text(s, &free), next,
		others_hold ?
			" Some room is held first for a large container or a starved application." :
			"");
}

bool lm_gang_explain(struct lm_sched *s, struct lm_app *app,
		     const struct lm_request_state *req, struct lm_why *why)
{
	struct lm_gang *gang = lm_gang_of(app);

	if (req && lm_gangs(s)->bars_masters && lm_gangs(s)->head &&
	    lm_request_is_master(req) &&
	    lm_queues_admit(s, app->group, &req->shape->form, LM_AS_PICK))
		return lm_because(
			why, LM_WAIT_RESERVED,
			"No new master may start: the gang of %s needs some of the %s that masters hold.",
			lm_gangs(s)->head->name,
			lm_res_text(s, &s->root->books.masters));
	if (req || !lm_app_awaits_gang(app))
		return false;
	if ((gang->changed ||
	     lm_gangs(s)->generation != s->cluster.generation) &&
	    lm_gang_assess(s, app))
		return false;
	if (gang->verdict == LM_GANG_TIMED_OUT)
		return lm_because(
			why, LM_WAIT_GANG_REFUSED,
			"Its gang of %" PRId64
			" did not start within gang.timeout_ms; it has asked for %" PRId64
			" workers.",
			gang->terms.size, gang->nr_asked);
	if (gang->verdict == LM_GANG_INCOMPLETE)
		return lm_because(
			why, LM_WAIT_GANG_INCOMPLETE,
			"It is a gang of %" PRId64
			", and has so far asked for %" PRId64
			" of its workers. None starts until it asks for all%s.",
			gang->terms.size, gang->nr_asked,
			app->home->next_proxy ? ", within one partition" : "");
	if (gang->verdict == LM_GANG_PAST_MAX &&
	    gang->terms.size + app->books.containers >
		    gang->limiter->max_containers)
		return lm_because(
			why, LM_WAIT_GANG_REFUSED,
			"Its gang of %" PRId64
			" can never run in queue %s, whose limit is %" PRId64
			" containers.",
			gang->terms.size, gang->limiter->name,
			gang->limiter->max_containers);
	if (gang->verdict == LM_GANG_PAST_MAX)
		return lm_because(
			why, LM_WAIT_GANG_REFUSED,
			"Its gang of %" PRId64
			" needs %s beside the %s that it holds, and so can never run in queue %s, whose maximum is %s.",
			gang->terms.size, lm_res_text(s, &gang->terms.need),
			lm_res_text(s, &app->books.used), gang->limiter->name,
			lm_res_text(s, &gang->limiter->max));
	if (gang->verdict == LM_GANG_PAST_CLUSTER)
		return lm_because(
			why, LM_WAIT_GANG_REFUSED,
			"Its gang of %" PRId64
			" needs %s, and would not fit the nodes that it may use even if they were empty. The cluster has %u node%s, with %s.",
			gang->terms.size, lm_res_text(s, &gang->terms.need),
			s->cluster.nr_nodes,
			s->cluster.nr_nodes == 1 ? "" : "s",
			lm_res_text(s, &s->cluster.capacity));
	return explain_room(s, app, why);
}
