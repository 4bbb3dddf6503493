// SPDX-License-Identifier: Apache-2.0
/* A node's life: it joins, sends heartbeats, and leaves. */
#include <string.h>
#include <sys/param.h>

#include "tools/sim/sim.h"

static void take_step(struct sim *sim, struct node *node, uint64_t index)
{
	const struct trace_node *spec = node_spec(sim, node);
	const struct trace_step *step = &spec->steps[index];

	sim_must(sim, lm_node_resize, node_id(sim, node), &step->capacity);
	sim_must(sim, lm_node_set_partition, node_id(sim, node),
		 step->partition ?: "", NULL);
	sim_must(sim, lm_node_drain, node_id(sim, node),
		 !step->capacity.v[LM_MEMORY_MB]);
	if (++index < spec->nr_steps)
		node_timer(sim, node, TIMER_STEP, spec->steps[index].at_ms,
			   index);
}

static int join(struct sim *sim, struct node *node)
{
	const struct trace *t = sim->trace;
	const struct trace_node *spec = node_spec(sim, node);
	const struct trace_host *host = &t->hosts[spec->host];
	struct lm_node_opts opts = LM_INIT(lm_node_opts, .host = host->name,
					   .rack = t->racks[host->rack].name,
					   .capacity = spec->capacity,
					   .partition = spec->partition);
	int err = lm_node_add(sim->sched, node_id(sim, node), &opts);
	struct lm_error cause;

	if (err)
		return cli_fail("cannot add the node %s: %s", host->name,
				strerror(-err));
	if (spec->nr_attributes &&
	    lm_node_set_attributes(sim->sched, node_id(sim, node),
				   spec->attributes, spec->nr_attributes,
				   &cause))
		return cli_fail("the node %s: %s", host->name, cause.text);
	node->present = true;
	if (spec->nr_steps)
		take_step(sim, node, 0);
	return CLI_OK;
}

int node_set_up(struct sim *sim, struct node *node)
{
	const struct trace *t = sim->trace;
	const struct trace_node *spec = node_spec(sim, node);

	node->offset_ms = (node - sim->nodes) * t->beat_ms / t->nr_nodes;
	node->end_ms = NEVER;
	node->crowding = 1;
	if (spec->leaves_ms)
		node_timer(sim, node, TIMER_LEAVE, spec->leaves_ms, 0);
	if (!spec->joins_ms)
		return join(sim, node);
	node_timer(sim, node, TIMER_JOIN, spec->joins_ms, 0);
	return CLI_OK;
}

void node_expect_end(struct sim *sim, struct node *node, int64_t end_ms)
{
	if (end_ms >= node->end_ms)
		return;
	node->end_ms = end_ms;
	node_timer(sim, node, TIMER_END, end_ms, 0);
}

static struct container *first_ended(const struct sim *sim,
				     const struct node *node)
{
	for (uint32_t i = 0; i < node->nr_slots; i++)
		if (node->slots[i].end_ms <= sim->now_ms)
			return node->slots[i].container;
	return NULL;
}

/* Return: whether any container had ended. */
static bool report_ends(struct sim *sim, struct node *node)
{
	int64_t next_ms = NEVER;
	struct container *c;
	bool any = false;

	if (node->end_ms > sim->now_ms)
		return false;
	for (; (c = first_ended(sim, node)); any = true) {
		if (c->fails)
			job_lose_container(sim, c, FATE_FAILED);
		else
			job_finish_container(sim, c);
	}
	for (uint32_t i = 0; i < node->nr_slots; i++)
		next_ms = MIN(next_ms, node->slots[i].end_ms);
	node->end_ms = NEVER;
	node_expect_end(sim, node, next_ms);
	return any;
}

/* In a gang, a remote grant must not take the task that a local one is for. */
static void take_grants(struct sim *sim, const struct lm_grant *grants,
			int64_t nr)
{
	for (int64_t first = 0, end = 1; first < nr; first = end++) {
		while (end < nr && grants[end].app == grants[first].app &&
		       (grants[first].flags & grants[end].flags &
			LM_CONTAINER_GANG))
			end++;
		for (int locality = 0; locality <= LM_NO_PREFERENCE; locality++)
			for (int64_t i = first; i < end; i++)
				if (grants[i].locality == locality)
					call_take_grant(sim, &grants[i]);
	}
	for (int64_t i = 0; i < nr; i++)
		job_ask(sim, &sim->jobs[grants[i].app - 1]);
}

void node_heartbeat(struct sim *sim, struct node *node)
{
	int64_t nr;

	if (!node->present)
		return;
	report_ends(sim, node);
	if (sim->trace->has_use)
		use_measure(sim, node);
	nr = sim_must(sim, lm_heartbeat, node_id(sim, node), &sim->beat);
	if (sim->tally.report)
		report_latency(sim->tally.report, sim->meter.last_ns, 1);
	if (nr)
		take_grants(sim, sim->beat.grants, nr);
	if (sim->trace->has_use)
		use_share_processors(sim, node);
}

/* Those that wait for the master's next call. */
static void lose_grants(struct sim *sim, struct job *job, uint64_t node)
{
	/* Losing one of a gang's empties the inbox. */
	for (uint32_t i = job->inbox.nr; i-- > 0;)
		if (i < job->inbox.nr && job->inbox.grants[i].node == node)
			job_lose_grant(sim, job,
				       job->inbox.grants[i].container);
}

static void leave(struct sim *sim, struct node *node)
{
	/* Its tasks are asked for again before it has gone. */
	sim_must(sim, lm_node_drain, node_id(sim, node), true);
	report_ends(sim, node);
	while (node->nr_slots)
		job_lose_container(sim, node->slots[0].container, FATE_FAILED);
	for (uint32_t i = 0; i < sim->arrived; i++)
		lose_grants(sim, &sim->jobs[i], node_id(sim, node));
	sim_must(sim, lm_node_remove, node_id(sim, node));
	node->present = false;
}

void node_wake(struct sim *sim, struct node *node, const struct timer *timer)
{
	struct container *c;

	switch (timer->kind) {
	case TIMER_PHASE:
		/* It may have been killed, and its id given to another. */
		c = container_find(node, timer->value);
		if (c && c->phase_ms == timer->due_ms)
			container_end_phase(sim, c);
		break;
	case TIMER_END:
		if (report_ends(sim, node))
			node_heartbeat(sim, node);
		break;
	case TIMER_STEP:
		take_step(sim, node, timer->value);
		break;
	case TIMER_JOIN:
		sim_enter(sim);
		if (join(sim, node))
			sim->end = SIM_BROKEN;
		break;
	default:
		leave(sim, node);
	}
}
