// SPDX-License-Identifier: Apache-2.0
/* leftmost's schedule beside that of the exhaustive scan. */
#include <criterion/criterion.h>

#include "tests/common/random.h"
#include "tests/schedule/model.h"

TestSuite(schedule, .timeout = 600);

/* What Hadoop's assignmultiple and locality thresholds of 1 come to. */
static const struct lm_setting hadoop_tuned[] = {
	{ "sched.assign_half", "1" },
	{ "locality.node_delay_ms", "1000" },
	{ "locality.rack_delay_ms", "1000" },
	{ NULL, NULL },
};

static void expect_as_good_as_the_scan(struct shape shape)
{
	struct outcome best = model_run(&shape, &scan);

	for (int tuned = 0; tuned < 2; tuned++) {
		struct outcome ours;

		shape.knobs = tuned ? hadoop_tuned : NULL;
		ours = model_run(&shape, &leftmost);
		cr_expect_geq(ours.local, best.local - 0.02,
			      "local %.3f, not %.3f", ours.local, best.local);
		cr_expect_leq(ours.uneven, best.uneven + 0.01,
			      "uneven %.3f, not %.3f", ours.uneven,
			      best.uneven);
		cr_expect_leq(ours.queues, best.queues + 0.005,
			      "queues %.3f, not %.3f", ours.queues,
			      best.queues);
		/* Room waits a moment where every task that wants it may be served. */
		cr_expect_geq(ours.busy, tuned ? 0.98 : 0.99, "busy %.3f",
			      ours.busy);
	}
}

Test(schedule, few_queues)
{
	expect_as_good_as_the_scan(
		(struct shape){ 400, 400, 4, .backlog = 20, .seed = 1 });
}

Test(schedule, many_queues)
{
	expect_as_good_as_the_scan(
		(struct shape){ 600, 600, 100, .backlog = 20, .seed = 2 });
}

Test(schedule, short_backlogs)
{
	expect_as_good_as_the_scan(
		(struct shape){ 600, 600, 6, .backlog = 5, .seed = 3 });
}

Test(schedule, weighted_and_nested_queues)
{
	expect_as_good_as_the_scan((struct shape){
		400, 720, 36, 4, 20, .weighted = true, .seed = 4 });
}

/* The scan never goes remote, so here it is the one to beat. */
Test(schedule, hot_data_costs_locality_and_not_fairness)
{
	for (int leaves = 1; leaves <= 2; leaves++) {
		struct shape shape = { 400,	      200,	   leaves,
				       .backlog = 20, .hot = true, .seed = 5 };
		struct outcome ours = model_run(&shape, &leftmost);

		cr_expect_gt(model_run(&shape, &scan).uneven, 0.25);
		cr_expect_lt(ours.uneven, 0.04, "uneven %.3f", ours.uneven);
		cr_expect_gt(ours.local, 0.6, "local %.3f", ours.local);
	}
}

Test(schedule, each_grant_goes_to_one_about_as_needy_as_the_scans)
{
	/* The scan has no memory, so leftmost must not be repaying the start. */
	static const struct lm_setting no_memory[] = {
		{ "sched.half_life_ms", "0" }, { NULL, NULL }
	};

	for (uint64_t seed = 1; seed <= 8; seed++) {
		uint64_t random = seed;
		struct shape shape = { .nodes = RACK_NODES *
						(4 + random_below(&random, 5)),
				       .seed = seed,
				       .knobs = no_memory };
		double regret;

		shape.parents = random_below(&random, MAX_PARENTS + 1);
		shape.leaves = 4 + random_below(&random, 40);
		shape.apps = shape.leaves * (2 * shape.nodes / shape.leaves);
		shape.backlog = 8 + random_below(&random, MAX_BACKLOG - 7);
		shape.weighted = random_one_in(&random, 2);
		/* With a short backlog, a heavy application could not reach its share. */
		if (shape.weighted)
			shape.backlog = MAX_BACKLOG;
		regret = model_run(&shape, &leftmost).regret;
		cr_expect_lt(regret, 1, "seed %d: %.2f slots", (int)seed,
			     regret);
	}
}
