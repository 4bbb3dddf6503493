// SPDX-License-Identifier: Apache-2.0
#include "tests/plan/batch.h"

#include <criterion/criterion.h>
#include <math.h>
#include <string.h>

#include "tests/common/random.h"

struct batch batch;

void batch_fill(uint64_t seed, int tasks, int machines, int rows, int range)
{
	cr_assert_leq(rows * machines, BATCH_CELLS);
	batch.problem = (struct lm_problem){
		.tasks = tasks,
		.machines = machines,
		.rows = rows,
		.etc = batch.etc,
		.row_of = rows < tasks ? batch.row_of : NULL,
	};
	batch.random = seed;
	memset(batch.ready, 0, sizeof(batch.ready));
	for (int i = 0; i < rows * machines; i++)
		batch.etc[i] = 1 + random_below(&batch.random, range);
	for (int task = 0; task < tasks; task++)
		batch.row_of[task] = task * rows / tasks;
}

void batch_busy(int range)
{
	for (uint32_t m = 0; m < batch.problem.machines; m++)
		batch.ready[m] = random_below(&batch.random, range);
	batch.problem.ready = batch.ready;
}

double batch_time(uint32_t task, uint32_t machine)
{
	return batch.etc[batch.row_of[task] * batch.problem.machines + machine];
}

double batch_makespan(const uint32_t *plan)
{
	double load[BATCH_MACHINES], makespan = 0;

	memcpy(load, batch.ready, batch.problem.machines * sizeof(*load));
	for (uint32_t task = 0; task < batch.problem.tasks; task++) {
		if (plan[task] >= batch.problem.machines)
			cr_assert_fail("task %u has no machine", task);
		load[plan[task]] += batch_time(task, plan[task]);
		makespan = fmax(makespan, load[plan[task]]);
	}
	return makespan;
}

double batch_solve(const struct lm_plan_opts *opts)
{
	double makespan;

	memset(batch.plan, 0xff, sizeof(batch.plan));
	cr_assert_eq(lm_problem_solve(&batch.problem, opts, batch.plan,
				      &makespan),
		     0);
	cr_assert_eq(makespan, batch_makespan(batch.plan));
	return makespan;
}
