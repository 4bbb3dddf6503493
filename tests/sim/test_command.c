// SPDX-License-Identifier: Apache-2.0
/* The command line, the outputs and the built-in workload. */
#include "tests/sim/support.h"

SCRATCH_SUITE(command);

static void assert_refused(const char *arguments, int status, const char *why)
{
	struct outcome outcome = run_sim(arguments);

	cr_assert_eq(outcome.status, status, "%s: %s", arguments, outcome.err);
	assert_has(outcome.err, why);
}

Test(command, bad_usage_exits_with_2)
{
	assert_refused("--frobnicate", 2, "--frobnicate");
	assert_refused("a b", 2, "one trace");
	assert_refused("--nodes 0", 2, "--nodes takes a whole number");
	assert_refused("--nodes 2 --racks 3", 2, "--racks");
	assert_refused("--nodes 2 --topology t", 2, "not both");
	assert_refused("--node-size large", 2, "--node-size");
	assert_refused("--until soon", 2, "--until");
	assert_refused("--scheduler best", 2, "app-first");
	assert_refused("--set sched.max_assign", 2, "KNOB=VALUE");
	assert_refused("--set sched.max_asign=1", 2, "sched.max_assign");
	assert_has(run_sim("--help").out, "Usage: leftmost sim");
}

Test(command, bad_input_exits_with_1_and_overwrites_nothing)
{
	put("t", "{'job.start.ms': 0,\n");
	put("old", "kept");
	assert_refused("t --events old", 1, "t:1: the file is cut off");
	assert_refused("--topology t --html old", 1, "t:1: ");
	assert_refused("--allocations t", 1, "t:2: bad JSON");
	assert_refused("old --events ./old", 2, "overwritten");
	cr_assert_str_eq(slurp("old"), "kept");
	assert_refused("--nodes 1 --html no/such", 1, "no/such: cannot write");
	assert_refused("--nodes 1 --events /dev/full", 1, "cannot write");
}

Test(command, every_format_runs_to_the_end_under_every_scheduler)
{
	static const char *const inputs[] = {
		"data/sls/jobs.json",
		"data/rumen/history.json",
		"data/swim/day.tsv --nodes 9",
		"data/swf/log.swf",
		"--nodes 6",
	};
	static const char *const schedulers[] = { "leftmost", "app-first",
						  "fifo" };

	for (size_t i = 0; i < ARRAY_SIZE(inputs) * ARRAY_SIZE(schedulers);
	     i++) {
		struct replay r;
		char line[128];

		snprintf(line, sizeof(line), "%s --scheduler %s",
			 inputs[i / ARRAY_SIZE(schedulers)],
			 schedulers[i % ARRAY_SIZE(schedulers)]);
		r = replay(line);
		cr_assert_eq(figure(&r, "jobs_finished"), figure(&r, "jobs"),
			     "%s", line);
		cr_assert_eq(count_events(&r, "finish", NULL),
			     count_events(&r, "grant", NULL));
	}
}

static const char *events_of(const char *arguments)
{
	replay(arguments);
	return slurp("events.csv");
}

Test(command, the_seed_decides_the_run)
{
	const char *first = events_of("--nodes 10 --racks 5 --seed 7");

	cr_assert(!strcmp(first,
			  events_of("--nodes 10 --racks 5 --seed 7 --html p")));
	cr_assert(strcmp(first, events_of("--nodes 10 --racks 5 --seed 8")) !=
		  0);
}

Test(command, no_node_is_over_committed)
{
	struct replay r =
		replay("--nodes 5 --racks 5 --node-size '8192 mb, 8 vcores'");
	long most = 0;

	for (long ms = 0; ms <= r.events[r.nr_events - 1].time_ms; ms += 1000) {
		long held = held_mb(&r, "node0", ms);

		most = held > most ? held : most;
	}
	cr_assert_eq(most, 8192);
}

Test(command, the_page_and_the_summary_tell_the_same)
{
	struct outcome outcome = run_sim("data/sls/jobs.json --html page");
	const char *page = slurp("page");

	assert_has(outcome.out, "3 of 3 jobs");
	assert_has(page, "3 of 3 jobs");
	assert_has(page, "<b>root.etl</b>");
	assert_has(page, "Locality");
	assert_has(page, "Heartbeat latency");
	assert_has(page, "Wait for");
	cr_assert(!strstr(page, "http") && !strstr(page, "nan"));
}

Test(command, names_stay_text)
{
	const char *tasks =
		"'job.start.ms': 0, 'job.tasks': [{'duration.ms': 1";
	struct outcome outcome;

	put("t",
	    "{'job.id': 'a,\\'b\\'', %s}]} {'job.id': '=1+1', %s}]}"
	    "{'job.id': '\\u001b[2J<i>', %s, 'container.vcores': 99}]}",
	    tasks, tasks, tasks);
	outcome = run_sim("t --nodes 1 --events events.csv --html page");
	assert_has(slurp("events.csv"), ",\"a,\"\"b\"\"\",");
	assert_has(slurp("events.csv"), ",\"'=1+1\",");
	assert_has(outcome.out, "Job ?[2J<i> is stuck");
	assert_has(slurp("page"), "Job ?[2J&#60;i&#62; is stuck");
}
