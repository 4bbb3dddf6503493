// SPDX-License-Identifier: Apache-2.0
/* The solver with bad arguments, and with too little memory. */
#include <criterion/criterion.h>
#include <errno.h>
#include <math.h>
#include <stdlib.h>

#include "tests/plan/batch.h"

TestSuite(api, .timeout = 120);

/* The linker sends the library's calls to its allocator here. */
void *__wrap_lm_malloc(size_t size);
void *__wrap_lm_zalloc(size_t size);
void __wrap_lm_free(void *block);

static long allocations, doomed, outstanding;

void *__wrap_lm_malloc(size_t size)
{
	if (++allocations == doomed)
		return NULL;
	outstanding++;
	return memset(malloc(size ? size : 1), 0xa5, size);
}

void *__wrap_lm_zalloc(size_t size)
{
	void *block = __wrap_lm_malloc(size);

	return block ? memset(block, 0, size) : NULL;
}

void __wrap_lm_free(void *block)
{
	outstanding -= !!block;
	free(block);
}

/* Also checks that nothing leaks, and that a failure writes nothing. */
static int try(const struct lm_problem *problem,
	       const struct lm_plan_opts *opts)
{
	uint32_t plan[20] = { 0 };
	double makespan = -1;
	int err = lm_problem_solve(problem, opts, plan, &makespan);

	cr_assert_eq(outstanding, 0);
	if (err) {
		cr_assert_eq(makespan, -1);
		cr_assert_arr_eq(plan, (uint32_t[20]){ 0 }, sizeof(plan));
	}
	return err;
}

Test(api, every_allocation_may_fail)
{
	batch_fill(1, 20, 4, 5, 99);
	for (uint32_t method = 0; method <= LM_PLAN_MAX_MIN; method++) {
		struct lm_plan_opts opts = LM_INIT(
			lm_plan_opts, .method = method, .iterations = 2);
		long needed;

		allocations = doomed = 0;
		cr_assert_eq(try(&batch.problem, &opts), 0);
		needed = allocations;
		cr_assert_gt(needed, 0);
		for (doomed = 1; doomed <= needed; doomed++) {
			allocations = 0;
			cr_assert_eq(try(&batch.problem, &opts), -ENOMEM);
		}
	}
}

#define CHECK_PROBLEM(change, err)                                     \
	do {                                                           \
		batch_fill(1, 20, 4, 5, 99);                           \
		batch_busy(10);                                        \
		batch.change;                                          \
		cr_assert_eq(try(&batch.problem, NULL), err, #change); \
	} while (0)

Test(api, refuses_a_bad_problem)
{
	CHECK_PROBLEM(etc[19] = 0, 0);
	CHECK_PROBLEM(etc[19] = -1, -EINVAL);
	CHECK_PROBLEM(etc[19] = NAN, -EINVAL);
	CHECK_PROBLEM(etc[0] = INFINITY, -EINVAL);
	CHECK_PROBLEM(ready[3] = -1, -EINVAL);
	CHECK_PROBLEM(row_of[19] = 5, -EINVAL);
	CHECK_PROBLEM(problem.etc = NULL, -EINVAL);
	CHECK_PROBLEM(problem.machines = 0, -EINVAL);
	CHECK_PROBLEM(problem.tasks = LM_PLAN_MAX_TASKS + 1, -ENOSPC);
	CHECK_PROBLEM(problem.machines = LM_PLAN_MAX_MACHINES + 1, -ENOSPC);
	CHECK_PROBLEM(problem.rows = UINT32_MAX, -ENOSPC);
}

Test(api, a_public_problem_has_a_row_for_each_task)
{
	static const double etc[] = { 1, 9, 9, 2 };
	struct lm_plan_problem problem = LM_INIT(lm_plan_problem, .tasks = 2,
						 .machines = 2, .etc = etc);
	double makespan;

	cr_assert_eq(lm_plan_solve(&problem, NULL, batch.plan, &makespan), 0);
	cr_assert_eq(makespan, 2);
	problem.struct_size = 0;
	cr_assert_eq(lm_plan_solve(&problem, NULL, batch.plan, NULL), -EINVAL);
	cr_assert_eq(lm_plan_solve(NULL, NULL, batch.plan, NULL), -EINVAL);
}

Test(api, refuses_bad_options)
{
	static const struct lm_plan_opts bad[] = {
		{ .struct_size = 0 },
		LM_INIT(lm_plan_opts, .method = LM_PLAN_MAX_MIN + 1),
		LM_INIT(lm_plan_opts, .flags = LM_PLAN_BASIC + 1),
		LM_INIT(lm_plan_opts, .seconds = -1),
		LM_INIT(lm_plan_opts, .seconds = NAN),
	};

	batch_fill(1, 20, 4, 20, 99);
	for (size_t i = 0; i < sizeof(bad) / sizeof(*bad); i++)
		cr_assert_eq(try(&batch.problem, &bad[i]), -EINVAL, "%zu", i);
	cr_assert_eq(lm_problem_solve(&batch.problem, NULL, NULL, NULL),
		     -EINVAL);
	cr_assert_eq(lm_problem_solve(&batch.problem, NULL, batch.plan, NULL),
		     0);
}

Test(api, no_tasks_take_no_time)
{
	batch_fill(1, 0, 4, 0, 99);
	batch_busy(50);
	cr_assert_eq(batch_solve(NULL), 0);
}
