// SPDX-License-Identifier: Apache-2.0
/* Nodes that come, go, fail their tasks and run short of processors. */
#include <stdlib.h>

#include "tests/sim/jobs.h"

#define RACK(nodes) "{'rack': 'r', 'nodes': [" nodes "]}"
#define USING(count, ms, points)                    \
	"{'count': " #count ", 'duration.ms': " #ms \
	", 'container.use': [" points "]}"

SCRATCH_SUITE(nodes);

Test(nodes, the_end_of_a_container_brings_a_heartbeat_forward)
{
	struct replay r;

	put("t", JOB("a", 0, "", TASKS(2, 2300)));
	r = replay("t" SLOTS(1, 1024, 1));
	cr_assert_eq(when(&r, "finish", "a", 0), 2300);
	cr_assert_eq(when(&r, "grant", "a", 1), 2300);
}

Test(nodes, a_run_waits_for_a_node_to_join_and_counts_it_from_then)
{
	struct replay r;

	put("n", RACK("{'node': 'a', 'joins.ms': 50000}"));
	put("t", JOB("a", 0, "", TASKS(1, 50000)));
	r = replay("t --topology n --node-size '1024 mb, 1 vcores'");
	cr_assert_eq(when(&r, "grant", "a", 0), 50000);
	cr_assert_float_eq(figure(&r, "utilization"), 1, 1e-9);
}

Test(nodes, what_ran_on_a_node_that_left_runs_again_elsewhere)
{
	static const char *const masters[] = { "", " --master-interval 30" };

	put("n", RACK("{'node': 'gone', 'leaves.ms': 65000},"
		      "{'node': 'b', 'joins.ms': 40000}"));
	put("t", "{'job.start.ms': 0, 'job.tasks': [" TASKS(9, 99000) "]}" JOB(
			 "gang", 0, "'job.gang': true, ", TASKS(3, 99000))
			 JOB("late", 35000, "", TASKS(9, 99000)));
	for (size_t i = 0; i < ARRAY_SIZE(masters); i++) {
		char arguments[99];
		struct replay r;

		snprintf(arguments, sizeof(arguments), "t --topology n%s",
			 masters[i]);
		r = replay(arguments);
		cr_assert_eq(when(&r, "fail", NULL, 0), 65000);
		cr_assert_eq(held_mb(&r, "gone", 65000), 0);
		cr_assert_eq(figure(&r, "containers_failed"),
			     count_events(&r, "fail", NULL));
		cr_assert_eq(figure(&r, "jobs_finished"), 3);
		cr_assert_eq(count_events(&r, "finish", NULL), 22);
	}
}

Test(nodes, failed_tasks_are_asked_for_again)
{
	struct replay r;

	put("n", RACK("{'node': 'a', 'fails': 0.5}"));
	put("t", JOB("j", 0, "", TASKS(400, 10000)));
	r = replay("t --topology n");
	cr_assert_eq(count_events(&r, "finish", NULL), 400);
	cr_assert_float_eq(figure(&r, "containers_failed"), 400, 100);

	put("n", RACK("{'node': 'a', 'fails': 1}"));
	r = replay("t --topology n");
	assert_has(r.err,
		   "Job j failed: Its tasks fail wherever they can run.");
}

Test(nodes, tasks_slow_down_while_they_want_more_processors_than_there_are)
{
	struct replay r;

	put("t",
	    JOB("a", 0, "", USING(4, 10000, "{'at.ms': 0, 'vcores': 0.5}")));
	r = replay("t --set sched.max_assign=4" SLOTS(1, 4096, 4));
	cr_assert_eq(when(&r, "finish", "a", 3), 10000);

	/* Half speed for 8 s does 4 s of the work. */
	put("t", JOB("a", 0, "",
		     USING(4, 10000,
			   "{'at.ms': 8000, 'vcores': 2}, {'at.ms': 8000}")));
	r = replay("t --set sched.max_assign=4" SLOTS(1, 4096, 4));
	cr_assert_eq(when(&r, "finish", "a", 3), 14000);
}

Test(nodes, use_runs_in_straight_lines)
{
	static const struct trace_point points[] = {
		{ 1000, { 100, TRACE_AS_HELD } },
		{ 3000, { 500, 0 } },
	};
	const struct trace_use use = { points, 2 };

	cr_assert_eq(trace_use_at(&use, LM_MEMORY_MB, 0, 1024), 100);
	cr_assert_eq(trace_use_at(&use, LM_MEMORY_MB, 1500, 1024), 200);
	cr_assert_eq(trace_use_at(&use, LM_MEMORY_MB, 9000, 1024), 500);
	cr_assert_eq(trace_use_at(&use, LM_VCORES, 2000, 4), 2);
}

Test(nodes, bad_lives_and_uses_are_refused_with_their_line)
{
	put("t", JOB("a", 0, "", TASKS(1, 1000)));
	put("n", RACK("\n{'node': 'a', 'joins.ms': 9, 'leaves.ms': 9}"));
	assert_has(run_sim("t --topology n").err,
		   "n:2: \"leaves.ms\" must be after");
	put("n", RACK("{'node': 'a', 'fails': 50}"));
	assert_has(run_sim("t --topology n").err,
		   "a number from 0 to 1, not 50");
	put("t", JOB("a", 0, "", USING(1, 1, "{'at.ms': 2},\n{'at.ms': 1}")));
	assert_has(run_sim("t").err, "t:2: \"at.ms\" is before");
	put("t", JOB("a", 0, "", USING(1, 1, "{'at.ms': 2, 'memory': 1}")));
	assert_has(run_sim("t").err, "\"memory\" is not at.ms, memory-mb or");
}
