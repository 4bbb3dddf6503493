// SPDX-License-Identifier: Apache-2.0
/* Workloads that need no file. */
#include <math.h>

#include "tools/trace/build.h"

#define BLOCK_BYTES	(INT64_C(128) << 20)
#define HOT_FILES	8
#define MAPS_PER_REDUCE 16
#define USERS		20

enum { DRAW_SIZE, DRAW_HEAT, DRAW_FILE, DRAW_START };

/* Sizes are even on a log scale, over a range of 1 to 400. */
static double mixed_size(double mean, double part)
{
	const double range = 400;

	return mean * log(range) / (range - 1) * pow(range, part);
}

static void add_tasks(struct trace *t, const struct trace_recipe *recipe,
		      uint64_t bits)
{
	struct trace_group group = { .size = TRACE_TASK_SIZE,
				     .priority = TRACE_PRIORITY };
	struct trace_batch reduces = { .duration_ms = recipe->task_ms,
				       .varied = true };
	struct trace_batch maps = reduces;
	double tasks = recipe->tasks;

	if (recipe->mixed) {
		tasks = mixed_size(tasks,
				   trace_part(trace_hash(bits, DRAW_SIZE)));
		tasks = fmin(ceil(tasks), TRACE_MAX_JOB_TASKS);
		reduces.count = (uint32_t)tasks / MAPS_PER_REDUCE;
	}
	maps.count = (uint32_t)tasks - reduces.count;
	maps.bytes = BLOCK_BYTES;
	maps.blocks.replicas = 3;
	maps.blocks.crowded = trace_part(trace_hash(bits, DRAW_HEAT)) <
			      recipe->hot;
	maps.blocks.file = maps.blocks.crowded ?
				   trace_hash(bits, DRAW_FILE) % HOT_FILES :
				   HOT_FILES + t->nr_jobs;
	trace_add_batch(t, group, maps);
	group.flags = TRACE_GROUP_REDUCE;
	trace_add_batch(t, group, reduces);
}

void trace_generate(struct trace *t, const struct trace_recipe *recipe)
{
	t->format = "built-in";
	for (uint32_t i = 0; i < recipe->jobs; i++) {
		uint64_t bits = trace_hash(trace_hash(t->seed, UINT32_MAX), i);
		double start = trace_part(trace_hash(bits, DRAW_START));
		struct trace_job job = {
			.id = trace_name(t, "job%u", i),
			.user = trace_name(t, "user%u", i % USERS),
			.start_ms = (int64_t)(start * (double)recipe->span_ms),
		};

		if (recipe->queues)
			job.queue = trace_name(t, "root.q%u",
					       i % recipe->queues);
		if (recipe->mixed)
			job.master = TRACE_TASK_SIZE;
		add_tasks(t, recipe, bits);
		trace_close_job(t, &job);
		trace_add_job(t, job);
	}
	trace_sort_jobs(t);
}
