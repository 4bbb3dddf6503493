// SPDX-License-Identifier: Apache-2.0
/* Why a gang waits. */
#include <inttypes.h>

#include "core/class/gang/gang.h"

static void add_obstacle(struct lm_sched *s, struct lm_app *app,
			 struct lm_why *why)
{
	const struct lm_queue *full = lm_gang_queue_in_the_way(s, app);
	const struct lm_gangs *gangs = lm_gangs(s);

	if (app->books.nr_earmarked)
		lm_and(why, "Preemption is making room for it.");
	else if (full && full->books.containers + app->gang->size >
				 full->max_containers)
		lm_and(why,
		       "Queue %s runs %" PRId64
		       " containers, which leaves too little under its limit of %" PRId64
		       " (max_containers).",
		       full->name, full->books.containers,
		       full->max_containers);
	else if (full)
		lm_and(why,
		       "%s %s holds %s, which leaves too little under its maximum of %s.",
		       full->user ? "User" : "Queue",
		       full->user ? full->user->name :
				    lm_queue_named(full)->name,
		       lm_res_text(s, &full->books.used),
		       lm_res_text(s,
				   full->user ? &full->user_max : &full->max));
	else if (lm_gang_of(app)->lapsed && !gangs->head)
		lm_and(why,
		       "Room was held for it in vain. None is held again until the containers that were in its way have ended.");
	else if (!gangs->head)
		lm_and(why,
		       "No room is held for it: other work is ahead, or the masters of waiting gangs are in its way.");
	else if (gangs->head != app)
		lm_and(why, "Room is held first for the gang of %s.",
		       gangs->head->name);
	else if (gangs->start_ms != LM_UNLIMITED)
		lm_and(why,
		       "Room is held for it, and it should start within %" PRId64
		       " s.",
		       (lm_max(gangs->start_ms - lm_now(s), 0) + 999) / 1000);
	else
		lm_and(why,
		       "It is the first gang in line. When it will start is not known, since the jobs that it waits for have stated no time limit.");
	if (s->root->books.nr_gathering ||
	    s->root->books.nr_earmarked > app->books.nr_earmarked)
		lm_and(why,
		       "Some room is held first for a large container or a starved application.");
}

static void add_refusal(struct lm_sched *s, const struct lm_gang *gang,
			struct lm_why *why)
{
	const struct lm_books *books = &gang->app->books;
	const struct lm_queue *q = gang->limiter;

	if (gang->verdict == LM_GANG_TIMED_OUT)
		lm_and(why,
		       "did not start within gang.timeout_ms; it has asked for %" PRId64
		       " workers.",
		       gang->nr_asked);
	else if (gang->verdict == LM_GANG_PAST_CLUSTER)
		lm_and(why,
		       "needs %s, and would not fit the nodes that it may use even if they were empty. The cluster has %u node%s, with %s.",
		       lm_res_text(s, &gang->terms.need), s->cluster.nr_nodes,
		       lm_plural(s->cluster.nr_nodes),
		       lm_res_text(s, &s->cluster.capacity));
	else if (gang->terms.size + books->containers > q->max_containers)
		lm_and(why,
		       "can never run in queue %s, whose limit is %" PRId64
		       " containers.",
		       q->name, q->max_containers);
	else
		lm_and(why,
		       "needs %s beside the %s that it holds, and so can never run in queue %s, whose maximum is %s.",
		       lm_res_text(s, &gang->terms.need),
		       lm_res_text(s, &books->used), q->name,
		       lm_res_text(s, &q->max));
}

bool lm_gang_explain(struct lm_sched *s, struct lm_app *app,
		     const struct lm_request_state *req, struct lm_why *why)
{
	struct lm_res free = lm_cluster_free(s);
	struct lm_gang *gang = lm_gang_of(app);

	if (req && lm_gangs(s)->bars_masters && lm_gangs(s)->head &&
	    !lm_gangs(s)->nodes_to_spare && lm_request_is_master(req) &&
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
	if (gang->verdict == LM_GANG_INCOMPLETE)
		return lm_because(
			why, LM_WAIT_GANG_INCOMPLETE,
			"It is a gang of %" PRId64
			", and has so far asked for %" PRId64
			" of its workers. None starts until it asks for all%s.",
			gang->terms.size, gang->nr_asked,
			app->home->next_proxy ? ", within one partition" : "");
	lm_because(why, LM_WAIT_GANG_REFUSED, "Its gang of %" PRId64,
		   gang->terms.size);
	if (gang->verdict != LM_GANG_READY) {
		add_refusal(s, gang, why);
		return true;
	}
	why->reason = LM_WAIT_GANG_ROOM;
	lm_and(why, "needs %s at once, and the cluster has %s free.",
	       lm_res_text(s, &gang->terms.need), lm_res_text(s, &free));
	add_obstacle(s, app, why);
	return true;
}
