// SPDX-License-Identifier: Apache-2.0
/* The frog leaping search: its quality, its switches and how it stops. */
#include <criterion/criterion.h>
#include <math.h>
#include <string.h>

#include "tests/plan/batch.h"

TestSuite(search, .timeout = 120);

static double best_seed(void)
{
	return fmin(SOLVE(.method = LM_PLAN_MIN_MIN),
		    SOLVE(.method = LM_PLAN_MAX_MIN));
}

static double optimum(uint32_t *plan, uint32_t task)
{
	double best = INFINITY;

	if (task == batch.problem.tasks)
		return batch_makespan(plan);
	for (plan[task] = 0; plan[task] < batch.problem.machines; plan[task]++)
		best = fmin(best, optimum(plan, task + 1));
	return best;
}

Test(search, finds_the_optimum_of_small_problems)
{
	for (int seed = 0; seed < 40; seed++) {
		uint32_t plan[8] = { 0 };
		int tasks = 1 + seed % 8;

		batch_fill(seed, tasks, 1 + seed % 3, tasks, 99);
		if (seed % 5 < 2)
			batch_busy(150);
		cr_assert_eq(SOLVE(.iterations = 300), optimum(plan, 0),
			     "seed %d", seed);
	}
}

/*
 * Machine m takes m + 1 times as long as the first, and more for all but its
 * own tasks, which fill it to the same time as every other. No plan does less
 * work or shares it more evenly, so that time is the optimum.
 */
static double plant_optimum(uint64_t seed, int tasks, int machines)
{
	double work[BATCH_MACHINES] = { 0 };

	batch_fill(seed, tasks, machines, tasks, 1000);
	for (int task = 0; task < tasks; task++)
		work[task % machines] += batch_time(task, task % machines);
	for (int task = 0; task < tasks; task++) {
		double *times = &batch.etc[task * machines];
		int own = task % machines;
		double size = 1000 * times[own] / work[own] / (own + 1);

		for (int m = 0; m < machines; m++)
			times[m] = size * (m + 1) *
				   (m == own ? 1 : 1 + times[m] / 1000);
	}
	return 1000;
}

Test(search, comes_within_a_percent_of_a_planted_optimum)
{
	for (int seed = 0; seed < 4; seed++) {
		double best = plant_optimum(seed, 300, 10);

		cr_assert_gt(best_seed(), 1.05 * best);
		cr_assert_lt(SOLVE(.iterations = 30, .seed = seed),
			     1.01 * best);
	}
}

/*
 * Both kinds of task are fastest on the even machines, but the long kind gains
 * more there. Min-Min gives those machines to the short kind.
 */
Test(search, a_few_iterations_improve_a_large_batch_of_like_tasks)
{
	batch_fill(0, 4000, 512, 2, 1);
	for (int m = 0; m < 512; m++) {
		batch.etc[m] = m % 2 ? 22 : 20;
		batch.etc[512 + m] = m % 2 ? 90 : 30;
	}
	batch_busy(30);
	cr_assert_lt(SOLVE(.iterations = 4), 0.95 * best_seed());
}

Test(search, leaves_out_a_machine_that_is_busy_past_the_end)
{
	batch_fill(3, 100, 5, 100, 50);
	batch_busy(10);
	batch.ready[2] = 1e9;
	cr_assert_lt(SOLVE(.iterations = 20), best_seed());
	cr_assert_lt(SOLVE(.iterations = 20, .flags = LM_PLAN_NO_SEEDING),
		     5000);
}

Test(search, takes_times_at_both_limits)
{
	batch_fill(4, 60, 4, 60, 2);
	for (int i = 0; i < 60 * 4; i++)
		batch.etc[i] = i % 4 == i / 4 % 4 || batch.etc[i] == 1 ?
				       0 :
				       LM_PLAN_MAX_TIME;
	cr_assert_eq(SOLVE(.iterations = 20), 0);
	cr_assert_eq(SOLVE(.iterations = 20, .flags = LM_PLAN_NO_SEEDING), 0);
}

Test(search, each_improvement_has_a_switch)
{
	double basic, seeds;

	batch_fill(5, 200, 8, 200, 999);
	seeds = best_seed();
	basic = SOLVE(.iterations = 200, .flags = LM_PLAN_BASIC);
	cr_assert_lt(basic, SOLVE(.iterations = 1, .flags = LM_PLAN_BASIC));
	cr_assert_gt(basic, seeds);
	cr_assert_leq(SOLVE(.iterations = 1,
			    .flags = LM_PLAN_BASIC ^ LM_PLAN_NO_SEEDING),
		      seeds);
	cr_assert_lt(SOLVE(.iterations = 10,
			   .flags = LM_PLAN_BASIC ^ LM_PLAN_NO_LOCAL_SEARCH),
		     seeds);
	/* Frogs take a while to stagnate; after that the runs part. */
	cr_assert_eq(SOLVE(.iterations = 10,
			   .flags = LM_PLAN_BASIC ^ LM_PLAN_NO_RENEWAL),
		     SOLVE(.iterations = 10, .flags = LM_PLAN_BASIC));
	cr_assert_neq(SOLVE(.iterations = 2000,
			    .flags = LM_PLAN_BASIC ^ LM_PLAN_NO_RENEWAL),
		      SOLVE(.iterations = 2000, .flags = LM_PLAN_BASIC));
}

Test(search, repeats_for_a_seed_and_an_iteration_count)
{
	uint32_t first[150];

	batch_fill(6, 150, 20, 150, 999);
	for (uint32_t flags = 0; flags <= LM_PLAN_BASIC; flags++) {
		SOLVE(.iterations = 60, .seed = 7, .flags = flags);
		memcpy(first, batch.plan, sizeof(first));
		SOLVE(.iterations = 60, .seed = 7, .flags = flags,
		      .seconds = 1e6);
		cr_assert_arr_eq(batch.plan, first, sizeof(first));
	}
	SOLVE(.iterations = 60, .seed = 8, .flags = LM_PLAN_BASIC);
	cr_assert_arr_neq(batch.plan, first, sizeof(first));
}

struct watch {
	uint64_t calls, stop_at;
	double makespan;
};

static bool watch_progress(void *ctx, uint64_t iterations, double makespan)
{
	struct watch *watch = ctx;

	cr_assert_eq(iterations, ++watch->calls);
	cr_assert(iterations == 1 || makespan <= watch->makespan);
	watch->makespan = makespan;
	return iterations != watch->stop_at;
}

static uint64_t iterations_run(uint64_t limit, double seconds, uint64_t stop_at)
{
	struct watch watch = { .stop_at = stop_at };
	double makespan = SOLVE(.iterations = limit, .seconds = seconds,
				.progress = watch_progress,
				.progress_ctx = &watch);

	cr_assert(!watch.calls || makespan == watch.makespan);
	return watch.calls;
}

Test(search, stops_at_its_count_or_when_told)
{
	batch_fill(7, 50, 4, 50, 999);
	cr_assert_eq(iterations_run(120, 0, 0), 120);
	cr_assert_eq(iterations_run(0, 0, 0), 100);
	cr_assert_eq(iterations_run(0, 1e6, 150), 150);
}

Test(search, has_a_whole_plan_whenever_time_runs_out)
{
	batch_fill(8, 2000, 32, 2000, 999);
	cr_assert_eq(iterations_run(0, 1e-9, 0), 0);
	for (int i = 0; i < 8; i++)
		iterations_run(0, 1e-3 * (1 << i), 0);
	batch_fill(8, 1, 1, 1, 999);
	iterations_run(0, 1e-3, 0);
}
