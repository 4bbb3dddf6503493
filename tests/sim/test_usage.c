// SPDX-License-Identifier: Apache-2.0
/* What scheduling by real use gains, on whole workloads. */
#include "tests/sim/jobs.h"

#define MANY(copies, count, use)                                       \
	"{'job.count': " #copies ", 'job.start.ms': 0, 'job.tasks': [" \
	"{'count': " #count ", 'duration.ms': 60000" use "}]}"
#define USE(mb, vcores)                                                         \
	", 'container.use': [{'at.ms': 0, 'memory-mb': 100, 'vcores': " #vcores \
	"}, {'at.ms': 20000, 'memory-mb': " #mb ", 'vcores': " #vcores "}]"
#define CLUSTER SLOTS(4, 32768, 32)
#define ON	" --set overcommit.enabled=1"

SCRATCH_SUITE(usage);

static double makespan(const char *arguments)
{
	struct replay r = replay(arguments);

	cr_assert_eq(figure(&r, "jobs_finished"), figure(&r, "jobs"));
	return figure(&r, "makespan_s");
}

Test(usage, jobs_that_ask_for_too_much_finish_sooner)
{
	put("t", MANY(8, 500, USE(450, 0.3)));
	cr_assert_lt(makespan("t" CLUSTER ON), makespan("t" CLUSTER) / 1.7);
}

Test(usage, real_use_is_measured_against_the_nodes_own_size)
{
	struct replay r;

	put("t",
	    JOB("a", 0, "",
		"{'duration.ms': 100000, 'container.use': [{'at.ms': 0, 'memory-mb': 0},"
		"{'at.ms': 100000, 'memory-mb': 2048}]}"));
	r = replay("t" SLOTS(1, 1024, 1));
	cr_assert_float_eq(figure(&r, "real_use"), 1, 0.03);
	cr_assert_float_eq(figure(&r, "overload"), 0.5, 0.03);
	cr_assert_float_eq(figure(&r, "peak_use"), 2, 0.03);
}

Test(usage, work_that_is_bound_by_processors_finishes_no_later)
{
	put("t", MANY(8, 200, USE(300, 1.5)));
	cr_assert_leq(makespan("t" SLOTS(4, 32768, 40) ON),
		      makespan("t" SLOTS(4, 32768, 40)));
}

Test(usage, a_workload_that_states_no_use_gains_nothing_and_is_told_so)
{
	put("t", MANY(2, 200, ""));
	cr_assert_eq(makespan("t" CLUSTER ON), makespan("t" CLUSTER));
	assert_has(run_sim("t" CLUSTER ON).err, "overcommit can do nothing");
}

Test(usage, a_lone_task_is_not_sent_back_to_the_node_that_fails_it)
{
	struct replay r;

	put("n",
	    "{'rack': 'r', 'nodes': [{'node': 'sick', 'fails': 1}, {'node': 'sound'}]}");
	put("t", JOB("a", 0, "", TASKS(1, 1000)));
	r = replay("t --topology n");
	cr_assert_eq(figure(&r, "jobs_finished"), 1);
	cr_assert_lt(figure(&r, "containers_failed"), 10);
}

Test(usage, one_node_in_thirty_that_fails_everything_costs_few_tasks)
{
	char nodes[1024] = "{'node': 'sick', 'fails': 1}";
	struct replay r;

	for (int i = 1; i < 30; i++)
		sprintf(nodes + strlen(nodes), ", {'node': 'n%d'}", i);
	put("n", "{'rack': 'r', 'nodes': [%s]}", nodes);
	put("t", MANY(10, 300, ""));
	r = replay("t --topology n");
	cr_assert_lt(figure(&r, "containers_failed"), 0.015 * 3000);
	r = replay("t --topology n --set health.rest_ms=0");
	cr_assert_gt(figure(&r, "containers_failed"), 0.15 * 3000);
}
