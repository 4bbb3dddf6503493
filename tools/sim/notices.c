// SPDX-License-Identifier: Apache-2.0
/* What the scheduler decides outside heartbeats. Tasks ignore warnings. */
#include "tools/sim/sim.h"

#define NOTICES 64

static void take_notice(struct sim *sim, const struct lm_notice *notice,
			const struct lm_notice_ext *ext)
{
	struct job *job = &sim->jobs[notice->app - 1];
	struct container *c =
		notice->node ? container_find(&sim->nodes[notice->node - 1],
					      notice->container) :
			       NULL;
	struct lm_why why;

	sim->busy_ms = sim->now_ms;
	/* It has ended already, and its node is about to say so. */
	if (notice->type == LM_NOTICE_KILL && c &&
	    container_end(c) <= sim->now_ms)
		return;
	events_write_notice(sim, notice, ext, c);
	if (!job->master)
		return;
	if (notice->type == LM_NOTICE_KILL && c)
		job_lose_container(sim, c, FATE_PREEMPTED);
	else if (notice->type == LM_NOTICE_KILL)
		job_lose_grant(sim, job, notice->container);
	else if (notice->type == LM_NOTICE_GANG_DISBANDED)
		job->is_gang = false;
	else if (notice->type == LM_NOTICE_GANG_TIMED_OUT &&
		 !lm_explain(sim->sched, notice->app, &why))
		job_fail(sim, job, why.text);
}

void notices_take(struct sim *sim)
{
	struct lm_notice notices[NOTICES];
	struct lm_notice_ext ext[NOTICES];
	int64_t nr;

	do {
		ext[0].struct_size = sizeof(ext[0]);
		nr = sim_must(sim, lm_poll_ext, notices, ext, NOTICES);
		for (int64_t i = 0; i < nr; i++)
			take_notice(sim, &notices[i], &ext[i]);
	} while (nr == NOTICES);
}
