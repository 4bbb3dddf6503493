// SPDX-License-Identifier: Apache-2.0
/* Min-Min and Max-Min against their definitions, which have no short cuts. */
#include <criterion/criterion.h>
#include <errno.h>
#include <math.h>
#include <string.h>

#include "tests/plan/batch.h"

TestSuite(greedy, .timeout = 120);

static double soonest_end(const double *load, uint32_t task, uint32_t *machine)
{
	double soonest = INFINITY;

	for (uint32_t m = 0; m < batch.problem.machines; m++) {
		if (load[m] + batch_time(task, m) < soonest) {
			soonest = load[m] + batch_time(task, m);
			*machine = m;
		}
	}
	return soonest;
}

/* @sign is 1 for Min-Min and -1 for Max-Min. */
static void plan_by_definition(int sign, uint32_t *plan)
{
	bool placed[BATCH_TASKS] = { 0 };
	double load[BATCH_MACHINES];

	memcpy(load, batch.ready, sizeof(load));
	for (uint32_t step = 0; step < batch.problem.tasks; step++) {
		double best = INFINITY;
		uint32_t pick = 0;

		for (uint32_t task = 0; task < batch.problem.tasks; task++) {
			double key;

			if (placed[task])
				continue;
			key = sign * soonest_end(load, task, &plan[task]);
			if (key < best) {
				best = key;
				pick = task;
			}
		}
		placed[pick] = true;
		load[plan[pick]] = sign * best;
	}
}

Test(greedy, matches_the_definition)
{
	uint32_t expected[BATCH_TASKS] = { 0 };

	for (int seed = 0; seed < 240; seed++) {
		int tasks = 1 + seed % 61;

		/* A small range makes ties. */
		batch_fill(seed, tasks, 1 + seed % 7,
			   seed & 1 ? tasks : 1 + tasks / 8,
			   seed & 2 ? 3 : 999);
		if (seed & 4)
			batch_busy(500);
		plan_by_definition(1, expected);
		SOLVE(.method = LM_PLAN_MIN_MIN);
		cr_assert_arr_eq(batch.plan, expected,
				 tasks * sizeof(*expected));
		plan_by_definition(-1, expected);
		SOLVE(.method = LM_PLAN_MAX_MIN);
		cr_assert_arr_eq(batch.plan, expected,
				 tasks * sizeof(*expected));
	}
}

Test(greedy, takes_rows_in_any_order_and_unused)
{
	static const double etc[] = { 1, 9, 5, 5, 9, 2 };
	static const uint32_t row_of[] = { 2, 0, 2, 0 },
			      expected[] = { 1, 0, 1, 0 };

	batch_fill(0, 4, 2, 3, 1);
	memcpy(batch.etc, etc, sizeof(etc));
	memcpy(batch.row_of, row_of, sizeof(row_of));
	cr_assert_eq(SOLVE(.method = LM_PLAN_MIN_MIN), 4);
	cr_assert_arr_eq(batch.plan, expected, sizeof(expected));
}

Test(greedy, out_of_time_is_an_error_and_writes_nothing)
{
	struct lm_plan_opts opts = LM_INIT(
		lm_plan_opts, .method = LM_PLAN_MAX_MIN, .seconds = 1e-9);
	double makespan = -1;

	batch_fill(1, 2000, 16, 2000, 999);
	cr_assert_eq(lm_problem_solve(&batch.problem, &opts, batch.plan,
				      &makespan),
		     -ETIMEDOUT);
	cr_assert_eq(makespan, -1);
	cr_assert_arr_eq(batch.plan, (uint32_t[2000]){ 0 },
			 sizeof(uint32_t[2000]));
}
