// SPDX-License-Identifier: Apache-2.0
/* A container's life on its node: start, phases and end. */
#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "tools/sim/sim.h"

#define FAILS_WITHIN_MS 2000

struct container *container_find(const struct node *node, uint64_t id)
{
	for (uint32_t i = 0; i < node->nr_slots; i++)
		if (node->slots[i].container->id == id)
			return node->slots[i].container;
	return NULL;
}

void container_set_end(struct sim *sim, struct container *c, int64_t end_ms)
{
	c->node->slots[c->slot].end_ms = end_ms;
	node_expect_end(sim, c->node, end_ms);
}

int64_t container_end(const struct container *c)
{
	return c->node->slots[c->slot].end_ms;
}

static void account(struct sim *sim, const struct lm_res *size, int sign)
{
	tally_use(&sim->tally, sim->now_ms, size, sign);
	sim->busy_ms = sim->now_ms;
}

static void resize(struct sim *sim, struct container *c,
		   const struct lm_res *size)
{
	if (!memcmp(&c->held, size, sizeof(*size)))
		return;
	account(sim, &c->held, -1);
	c->held = *size;
	account(sim, &c->held, 1);
	events_write(sim, "resize", c);
}

static bool is_in_last_phase(const struct container *c)
{
	return c->phase + 1 >= c->work.batch->nr_phases;
}

static void end_phase_in(struct sim *sim, struct container *c, double ms)
{
	int64_t end_ms = sim->now_ms + llround(fmax(fmin(ms, TRACE_MAX_MS), 1));

	if (sim->work_ms < end_ms)
		sim->work_ms = end_ms;
	if (is_in_last_phase(c)) {
		container_set_end(sim, c, end_ms);
		return;
	}
	c->phase_ms = end_ms;
	node_timer(sim, c->node, TIMER_PHASE, end_ms, c->id);
}

static void run_phase(struct sim *sim, struct container *c)
{
	const struct trace_batch *batch = c->work.batch;
	int64_t stated_ms = c->phase ? batch->phases[c->phase].duration_ms :
				       c->work.duration_ms;

	end_phase_in(sim, c,
		     (double)stated_ms * c->stretch * c->node->crowding);
}

void container_stretch(struct sim *sim, struct container *c, double factor)
{
	int64_t end_ms;

	if (!c->work.batch || c->fails)
		return;
	end_ms = is_in_last_phase(c) ? container_end(c) : c->phase_ms;
	if (end_ms != NEVER && end_ms > sim->now_ms)
		end_phase_in(sim, c, (double)(end_ms - sim->now_ms) * factor);
}

void container_end_phase(struct sim *sim, struct container *c)
{
	const struct trace_phase *next = &c->work.batch->phases[++c->phase];
	struct lm_res held;
	int64_t paused = sim_call(sim, lm_resize, c->id, &next->size,
				  LM_RESIZE_PAUSE, &held);

	c->phase_ms = NEVER;
	if (paused == -E2BIG) {
		job_fail(sim, c->job,
			 "A phase needs more than its node or queue can give.");
		return;
	}
	sim_check(sim, "lm_resize", paused);
	if (paused < 0)
		return;
	resize(sim, c, &held);
	if (!paused)
		run_phase(sim, c);
}

static void resume(struct sim *sim, struct node *node,
		   const struct lm_grant *grant)
{
	struct container *c = container_find(node, grant->container);

	if (!c) {
		sim_check(sim, "growing a container", -ENOENT);
		return;
	}
	resize(sim, c, &grant->size);
	run_phase(sim, c);
}

static void add_to_node(struct node *node, struct container *c)
{
	if (node->nr_slots == node->max_slots) {
		node->max_slots = 2 * node->max_slots + 1;
		node->slots = cli_must(reallocarray(
			node->slots, node->max_slots, sizeof(*node->slots)));
	}
	c->node = node;
	c->slot = node->nr_slots++;
	node->slots[c->slot] = (struct slot){ NEVER, c };
}

static void count_wait(struct sim *sim, struct job *job)
{
	job->first_ms = sim->now_ms;
	if (!job->spec->began_unseen)
		tally_wait(&sim->tally, job->row,
			   sim->now_ms - job->spec->start_ms);
}

static void start_task(struct sim *sim, struct container *c)
{
	uint64_t luck = trace_hash(sim->trace->seed, ~c->serial);

	if (c->job->first_ms == NEVER)
		count_wait(sim, c->job);
	if (c->work.locality == LM_OFF_RACK)
		sim->cross_rack_bytes += (double)c->work.batch->bytes;
	c->stretch = sim->options->slowdown[c->work.locality] /
		     trace_speed(node_spec(sim, c->node), c->job->spec);
	c->fails = trace_part(luck) < node_spec(sim, c->node)->fails;
	if (c->fails)
		container_set_end(sim, c,
				  sim->now_ms + 1 +
					  (int64_t)(luck % FAILS_WITHIN_MS));
	else
		run_phase(sim, c);
}

void container_grant(struct sim *sim, const struct lm_grant *grant)
{
	struct node *node = &sim->nodes[grant->node - 1];
	struct job *job = &sim->jobs[grant->app - 1];
	struct master_work work;
	struct container *c;

	sim->busy_ms = sim->now_ms;
	if (grant->flags & LM_CONTAINER_GROWN) {
		resume(sim, node, grant);
		return;
	}
	if (!master_assign(job->master, grant, node_spec(sim, node)->host,
			   &work)) {
		sim_must(sim, lm_release, grant->container, 0);
		return;
	}
	c = cli_must(malloc(sizeof(*c)));
	*c = (struct container){ .id = grant->container,
				 .serial = sim->tally.all.containers + 1,
				 .start_ms = sim->now_ms,
				 .job = job,
				 .work = work,
				 .held = grant->size,
				 .phase_ms = NEVER };
	add_to_node(node, c);
	LIST_INSERT_HEAD(&job->containers, c, in_job);
	tally_start(&sim->tally, job->row, sim->now_ms, work.locality);
	account(sim, &c->held, 1);
	events_write(sim, "grant", c);
	if (work.task != MASTER_ITSELF)
		start_task(sim, c);
	else if (master_is_done(job->master))
		container_set_end(sim, c, sim->now_ms + job->spec->tail_ms);
}

void container_remove(struct sim *sim, struct container *c,
		      enum container_fate fate)
{
	static const char *const events[] = { [FATE_FINISHED] = "finish",
					      [FATE_PREEMPTED] = "preempt",
					      [FATE_FAILED] = "fail" };
	struct node *node = c->node;

	events_write(sim, events[fate], c);
	sim->containers_failed += fate == FATE_FAILED;
	tally_end(&sim->tally, c->job->row, c->start_ms, sim->now_ms,
		  fate == FATE_PREEMPTED);
	account(sim, &c->held, -1);
	node->slots[c->slot] = node->slots[--node->nr_slots];
	node->slots[c->slot].container->slot = c->slot;
	LIST_REMOVE(c, in_job);
	free(c);
}
