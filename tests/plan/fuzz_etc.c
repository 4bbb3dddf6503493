// SPDX-License-Identifier: Apache-2.0
/* The reader either says what is wrong, or gives what the planner accepts. */
#include <assert.h>
#include <leftmost/plan.h>
#include <stdlib.h>

#include "tools/plan/etc.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void plan(const struct etc_matrix *etc)
{
	static uint32_t assignment[LM_PLAN_MAX_TASKS];
	struct lm_plan_problem problem =
		LM_INIT(lm_plan_problem, .tasks = etc->tasks,
			.machines = etc->machines, .etc = etc->times);
	struct lm_plan_opts opts = LM_INIT(lm_plan_opts, .iterations = 1);
	double makespan;

	if (lm_plan_solve(&problem, &opts, assignment, &makespan))
		abort();
	assert(makespan >= 0);
	for (uint32_t task = 0; task < etc->tasks; task++)
		assert(assignment[task] < etc->machines);
}

static void read_and_plan(const uint8_t *data, size_t size, uint32_t machines)
{
	FILE *in = fmemopen((void *)data, size, "r");
	struct etc_matrix etc;

	assert(in);
	if (etc_read(in, machines, &etc))
		assert(etc.line && *etc.message && !etc.times);
	else
		plan(&etc);
	free(etc.times);
	fclose(in);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	read_and_plan(data, size, 0);
	read_and_plan(data, size, 3);
	return 0;
}
