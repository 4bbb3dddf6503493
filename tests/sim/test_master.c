// SPDX-License-Identifier: Apache-2.0
/* The master's counts, against a recount of the tasks that wait. */
#include "tests/common/random.h"
#include "tests/sim/support.h"
#include "tools/trace/master.h"

#define HOSTS 12
#define RACKS 3
#define TASKS 60

enum { WAITING, RUNNING, DONE };

/* Host i is place 1 + i, and rack i is place 1 + HOSTS + i. */
struct books {
	struct trace *trace;
	struct master *master;
	struct master_asks asks;
	int counts[1 + HOSTS + RACKS];
	int states[TASKS];
};

static void places_at(int host, int places[LM_OFF_RACK + 1])
{
	places[LM_NODE_LOCAL] = 1 + host;
	places[LM_RACK_LOCAL] = 1 + HOSTS + host % RACKS;
	places[LM_OFF_RACK] = LM_ANYWHERE;
}

static int locality_of(const struct books *b, int task, int host)
{
	uint32_t hosts[TRACE_MAX_REPLICAS];
	uint32_t nr = trace_task_hosts(b->trace, b->trace->jobs->batches, task,
				       hosts);
	int best = LM_OFF_RACK;

	while (nr--) {
		if ((int)hosts[nr] == host)
			return LM_NODE_LOCAL;
		if ((int)hosts[nr] % RACKS == host % RACKS)
			best = LM_RACK_LOCAL;
	}
	return best;
}

static int waiting_within(const struct books *b, int host, int locality)
{
	int nr = 0;

	for (int i = 0; i < TASKS; i++)
		nr += b->states[i] == WAITING &&
		      locality_of(b, i, host) <= locality;
	return nr;
}

static void take_asks(struct books *b)
{
	const struct lm_request *request;
	size_t nr = master_asks(b->master, 0, &b->asks);

	cr_assert_leq(nr, 1);
	request = b->asks.requests;
	for (size_t i = 0; nr && i < request->nr_counts; i++) {
		const struct lm_count *count = &request->counts[i];

		if (count->place == LM_ANYWHERE && !count->count)
			memset(b->counts, 0, sizeof(b->counts));
		b->counts[count->place] = count->count;
	}
}

static bool counts_are_right(const struct books *b)
{
	int places[LM_OFF_RACK + 1];

	for (int host = 0; host < HOSTS; host++) {
		places_at(host, places);
		for (int i = LM_NODE_LOCAL; i <= LM_OFF_RACK; i++)
			if (b->counts[places[i]] != waiting_within(b, host, i))
				return false;
	}
	return true;
}

/* The scheduler may book a grant as less local than it could be. */
static void grant_on(struct books *b, int host, int booked)
{
	struct lm_grant grant = { .allocation_id = 1 };
	int places[LM_OFF_RACK + 1], best = LM_NODE_LOCAL;
	struct master_work work;

	if (!b->counts[LM_ANYWHERE]) {
		cr_assert_not(master_assign(b->master, &grant, host, &work));
		return;
	}
	places_at(host, places);
	while (!b->counts[places[best]])
		best++;
	grant.locality = booked > best ? booked : best;
	for (int i = grant.locality; i <= LM_OFF_RACK; i++)
		b->counts[places[i]]--;

	cr_assert(master_assign(b->master, &grant, host, &work));
	cr_assert(b->states[work.task] == WAITING &&
		  (int)work.locality == best &&
		  locality_of(b, work.task, host) == best);
	b->states[work.task] = RUNNING;
}

/* Return: whether the job is over. */
static bool act_at_random(struct books *b, uint64_t *seed)
{
	int task = random_below(seed, TASKS);
	int host = random_below(seed, HOSTS);

	if (random_one_in(seed, 50)) {
		memset(b->counts, 0, sizeof(b->counts));
		master_resend(b->master);
	} else if (b->states[task] != RUNNING) {
		grant_on(b, host, random_below(seed, LM_OFF_RACK + 1));
	} else if (random_one_in(seed, 2)) {
		b->states[task] = WAITING;
		master_retry(b->master, task);
	} else {
		b->states[task] = DONE;
		return master_finish(b->master, task);
	}
	return false;
}

Test(master, counts_follow_the_tasks_that_wait, .timeout = 120)
{
	const struct trace_recipe recipe = { .jobs = 1,
					     .tasks = TASKS,
					     .task_ms = 1000 };
	struct books b = { .trace = trace_new() };
	uint32_t ids[HOSTS + RACKS];
	struct master_places places = { b.trace, ids, ids + HOSTS, NULL };
	uint64_t seed = 1;

	for (int i = 0; i < HOSTS + RACKS; i++)
		ids[i] = 1 + i;
	trace_add_nodes(b.trace, HOSTS, RACKS);
	trace_generate(b.trace, &recipe);
	b.master = master_new(&places, b.trace->jobs);
	do {
		take_asks(&b);
		cr_assert(counts_are_right(&b));
	} while (!act_at_random(&b, &seed));
	for (int i = 0; i < TASKS; i++)
		cr_assert_eq(b.states[i], DONE);
	master_free(b.master);
	master_asks_free(&b.asks);
	trace_free(b.trace);
}
