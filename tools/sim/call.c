// SPDX-License-Identifier: Apache-2.0
/*
 * Masters that call the scheduler at intervals, as YARN's do. A call first says
 * what has changed, and then collects what was granted since the last one. So a
 * placed task's other hosts are withdrawn a call later, by counts that take no
 * account of the grants in between. As in the adapter, those are taken off on the way.
 * A call with nothing to do is skipped.
 */
#include <stdlib.h>
#include <string.h>

#include "tools/sim/sim.h"

void call_soon(struct sim *sim, struct job *job)
{
	int64_t interval_ms = job_interval_ms(sim, job);
	int64_t offset_ms = (int64_t)(trace_hash(0, job->spec->serial) %
				      (uint64_t)interval_ms);

	if (job->call_ms != NEVER)
		return;
	job->call_ms = sim->now_ms + interval_ms -
		       (sim->now_ms + offset_ms) % interval_ms;
	job_timer(sim, job, job->call_ms);
}

static void keep_grant(struct sim *sim, struct job *job,
		       const struct lm_grant *grant)
{
	struct inbox *inbox = &job->inbox;

	if (inbox->nr == inbox->max) {
		inbox->max = 2 * inbox->max + 1;
		inbox->grants = cli_must(reallocarray(inbox->grants, inbox->max,
						      sizeof(*grant)));
	}
	inbox->grants[inbox->nr++] = *grant;
	sim->busy_ms = sim->now_ms;
}

static void forget(struct inbox *inbox, uint32_t first, uint32_t nr)
{
	if (!nr)
		return;
	inbox->nr -= nr;
	memmove(inbox->grants + first, inbox->grants + first + nr,
		(inbox->nr - first) * sizeof(*inbox->grants));
}

bool call_drop_grant(struct job *job, uint64_t container)
{
	struct inbox *inbox = &job->inbox;

	for (uint32_t i = 0; i < inbox->nr; i++) {
		if (inbox->grants[i].container == container) {
			inbox->nr_spare -= i < inbox->nr_spare;
			forget(inbox, i, 1);
			return true;
		}
	}
	return false;
}

static uint32_t host_of(const struct sim *sim, const struct lm_grant *grant)
{
	return sim->trace->nodes[grant->node - 1].host;
}

/* Starts each grant that suits a task at least as well as @furthest. */
static void collect(struct sim *sim, struct job *job, enum lm_locality furthest)
{
	struct inbox *inbox = &job->inbox;
	uint32_t left = 0;

	for (uint32_t i = 0; i < inbox->nr; i++) {
		const struct lm_grant *grant = &inbox->grants[i];

		if (master_suits(job->master, grant, host_of(sim, grant),
				 furthest))
			container_grant(sim, grant);
		else
			inbox->grants[left++] = *grant;
	}
	inbox->nr = left;
}

static void lower(const struct lm_request *request, uint32_t place)
{
	for (size_t i = 0; i < request->nr_counts; i++) {
		struct lm_count *count = (struct lm_count *)&request->counts[i];

		if (count->place == place && count->count && !count->strict)
			count->count--;
	}
}

void call_allow_for_inbox(struct sim *sim, const struct job *job, size_t nr)
{
	for (uint32_t i = 0; i < job->inbox.nr; i++) {
		const struct lm_grant *grant = &job->inbox.grants[i];
		uint32_t host = host_of(sim, grant);

		for (const struct lm_request *request = sim->asks.requests;
		     request < sim->asks.requests + nr; request++) {
			if (request->allocation_id != grant->allocation_id)
				continue;
			lower(request, LM_ANYWHERE);
			if (grant->locality <= LM_RACK_LOCAL)
				lower(request,
				      sim->places.racks[sim->trace->hosts[host]
								.rack]);
			if (grant->locality == LM_NODE_LOCAL)
				lower(request, sim->places.hosts[host]);
		}
	}
}

void call_take_grant(struct sim *sim, const struct lm_grant *grant)
{
	struct job *job = &sim->jobs[grant->app - 1];

	if (job_calls(sim, job) && !(grant->flags & LM_CONTAINER_GROWN))
		keep_grant(sim, job, grant);
	else
		container_grant(sim, grant);
}

bool call_for_grants(struct sim *sim, struct job *job)
{
	int64_t nr = sim_must(sim, lm_grant_now, job_id(sim, job), &sim->reply);

	job->unanswered = false;
	for (int64_t i = 0; i < nr; i++)
		call_take_grant(sim, &sim->reply.grants[i]);
	return nr > 0;
}

void call_now(struct sim *sim, struct job *job)
{
	struct inbox *inbox = &job->inbox;

	job->call_ms = NEVER;
	for (uint32_t i = 0; i < inbox->nr_spare; i++)
		sim_must(sim, lm_release, inbox->grants[i].container, 0);
	forget(inbox, 0, inbox->nr_spare);
	inbox->nr_spare = 0;
	job_ask_now(sim, job);
	if (!inbox->nr)
		return;
	for (int furthest = LM_NODE_LOCAL; furthest <= LM_OFF_RACK; furthest++)
		collect(sim, job, furthest);
	/* A grant that no task took has lowered counts all the same. */
	for (uint32_t i = 0; i < inbox->nr; i++)
		master_decline(job->master, &inbox->grants[i],
			       host_of(sim, &inbox->grants[i]));
	inbox->nr_spare = inbox->nr;
	call_soon(sim, job);
}
