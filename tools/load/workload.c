// SPDX-License-Identifier: Apache-2.0
/* The cluster and the jobs of a run, from the options or from files. */
#include <errno.h>
#include <math.h>
#include <stdlib.h>

#include "tools/load/load.h"

/* Small enough that a large cluster's backlog fits in the generator's memory. */
#define BUILT_IN_NODE_SIZE LM_RES(6144, 6)
#define TASKS_PER_SLOT	   4 /* in all jobs together, so that a backlog lasts */
#define MAX_BUILT_IN_TASKS 2e7

static int parse_node_size(struct load *load, struct lm_sched *scratch,
			   const Lm__V1__Stats *stats, struct lm_error *err)
{
	const char *name;
	int ret = 0;

	for (size_t i = 0; i < stats->n_resources; i++)
		lm_resource_define(scratch, stats->resources[i]);
	if (load->opts.node_size)
		ret = lm_res_parse(scratch, load->opts.node_size,
				   &load->trace->node_size, err);
	for (int i = 0; (name = lm_resource_name(scratch, i)); i++)
		trace_resource(load->trace, name);
	return ret;
}

/* The trace must number resources as the daemon does. */
static int choose_resources(struct load *load, struct lm_error *err)
{
	struct lm_sched_opts opts = LM_INIT(lm_sched_opts,
					    .flags = LM_SCHED_NO_THREAD);
	Lm__V1__GetStats call = LM__V1__GET_STATS__INIT;
	const Lm__V1__Reply *reply;
	struct lm_sched *scratch;
	int ret;

	ret = lm_client_call(load->links.link[0].client, &call.base, &reply,
			     err);
	if (ret)
		return ret;
	ret = lm_sched_create(&opts, &scratch);
	if (ret)
		return lm_net_fail_on(err, ret, "cannot read", "--node-size");
	ret = parse_node_size(load, scratch, reply->stats, err);
	lm_sched_destroy(scratch);
	return ret;
}

static int generate(struct load *load, struct lm_error *err)
{
	const struct options *opts = &load->opts;
	double slots = 0, tasks = opts->tasks;

	for (uint32_t i = 0; i < load->trace->nr_nodes; i++) {
		const int64_t *capacity = load->trace->nodes[i].capacity.v;

		slots += fmin((double)capacity[LM_MEMORY_MB] /
				      TRACE_TASK_SIZE.v[LM_MEMORY_MB],
			      capacity[LM_VCORES]);
	}
	if (!tasks)
		tasks = fmin(fmax(TASKS_PER_SLOT * slots / (opts->apps ?: 1),
				  4),
			     TRACE_MAX_JOB_TASKS);
	if (tasks * opts->apps > MAX_BUILT_IN_TASKS)
		return lm_net_fail(
			err, -E2BIG,
			"the jobs would have %.0f tasks, and the most is %.0f; lower --tasks",
			tasks * opts->apps, MAX_BUILT_IN_TASKS);
	trace_generate(load->trace, &(struct trace_recipe){
					    .jobs = opts->apps,
					    .tasks = fmin(2 * tasks - 1,
							  TRACE_MAX_JOB_TASKS),
					    .task_ms = opts->task_seconds * 1e3,
					    .queues = opts->queues,
					    .hot = opts->hot,
				    });
	return 0;
}

/*
 * A built-in job takes a new size each time that it comes, or all would fall
 * into step, and the backlog would swing between nothing and everything. The
 * first time, it has what is left of a job that is found part-way through.
 */
const struct trace_job *workload_next_job(struct load *load, uint32_t index)
{
	const struct trace_job *whole = &load->trace->jobs[index];
	struct built_in *job;
	double part;

	if (load->opts.trace)
		return whole;
	job = &load->built_in[index];
	part = trace_part(trace_hash(~load->trace->seed, load->draws++));
	if (!job->job.nr_tasks)
		part = 1 - sqrt(1 - part);
	job->batch = whole->batches[0];
	job->batch.count = 1 + (uint32_t)(part * job->batch.count);
	job->job = *whole;
	job->job.master = TRACE_TASK_SIZE;
	job->job.batches = &job->batch;
	job->job.nr_batches = 1;
	job->job.nr_tasks = job->batch.count;
	return &job->job;
}

static int fill_trace(struct load *load, struct lm_error *err)
{
	const struct options *opts = &load->opts;

	if (opts->topology) {
		if (trace_read_topology(load->trace, opts->topology, err))
			return -EINVAL;
	} else if (opts->nodes) {
		trace_add_nodes(load->trace, opts->nodes, opts->racks);
	}
	if (!opts->trace)
		return generate(load, err);
	return trace_read(load->trace, opts->trace, err) ? -EINVAL : 0;
}

static uint32_t *numbers(size_t nr, uint32_t first)
{
	uint32_t *array = cli_must(calloc(nr + 1, sizeof(*array)));

	for (size_t i = 0; i < nr; i++)
		array[i] = first + i;
	return array;
}

static void allocate(struct load *load)
{
	const struct trace *t = load->trace;

	load->places.trace = t;
	load->places.hosts = numbers(t->nr_hosts, 1);
	load->places.racks = numbers(t->nr_racks, 1 + t->nr_hosts);
	load->place_ids = numbers(1 + t->nr_hosts + t->nr_racks, LM_ANYWHERE);
	load->nodes = cli_must(calloc(t->nr_nodes, sizeof(*load->nodes)));
	for (uint32_t i = 0; i < load->trace->nr_nodes; i++)
		load->nodes[i].due_ms = LM_UNLIMITED;
	load->jobs = cli_must(calloc(t->nr_jobs + 1, sizeof(*load->jobs)));
	if (!load->opts.trace)
		load->built_in = cli_must(
			calloc(t->nr_jobs + 1, sizeof(*load->built_in)));
	load->dirty.jobs = numbers(t->nr_jobs, 0);
	load->ending.jobs = numbers(t->nr_jobs, 0);
	load->timed.jobs = numbers(t->nr_jobs, 0);
	for (uint32_t i = 0; i < t->nr_nodes; i++)
		load->memory += t->nodes[i].capacity.v[LM_MEMORY_MB];
}

int workload_build(struct load *load, struct lm_error *err)
{
	json_t *warning;
	size_t i;
	int ret;

	load->trace = trace_new();
	load->trace->seed = load->opts.seed;
	if (!load->opts.trace)
		load->trace->node_size = BUILT_IN_NODE_SIZE;
	ret = choose_resources(load, err) ?: fill_trace(load, err);
	if (ret)
		return ret;
	json_array_foreach(load->trace->warnings, i, warning)
		cli_warn("%s", json_string_value(warning));
	allocate(load);
	return 0;
}

void workload_free(struct load *load)
{
	for (uint32_t i = 0; load->nodes && i < load->trace->nr_nodes; i++)
		free(load->nodes[i].tasks);
	for (uint32_t i = 0; i < load->next_job; i++) {
		master_free(load->jobs[i].master);
		free(load->jobs[i].queue);
	}
	free(load->places.hosts);
	free(load->places.racks);
	free(load->place_ids);
	free(load->nodes);
	free(load->timers.heap);
	free(load->jobs);
	free(load->built_in);
	free(load->dirty.jobs);
	free(load->ending.jobs);
	free(load->timed.jobs);
	free(load->containers.ids.slots);
	master_asks_free(&load->asks);
	if (load->trace)
		trace_free(load->trace);
}
