// SPDX-License-Identifier: Apache-2.0
/* --nodes +N */
#include "tests/sim/support.h"

SCRATCH_SUITE(more_nodes);

/* Return: how many of a job's twenty tasks start at once. */
static long started(const char *label, const char *options)
{
	char words[128];
	struct replay r;

	put("nodes",
	    "{'rack': 'r', 'nodes': [{'node': 'g', 'labels': 'gpu', 'memory-mb': 3072}, {'node': 'added0'}, {'node': 'p'}]}");
	put("jobs",
	    "{'job.id': 'j', 'job.start.ms': 0, 'am.memory-mb': 0, 'job.label.expression': '%s', 'job.tasks': [{'count': 20, 'container.duration.ms': 100000}]}",
	    label);
	snprintf(words, sizeof(words),
		 "jobs --topology nodes --node-size '2048 mb, 8 vcores' %s",
		 options);
	r = replay(words);
	return held_mb(&r, "j", 50000) / 1024;
}

Test(more_nodes, they_are_of_the_commonest_kind_or_like_the_one_named)
{
	cr_expect_eq(started("", ""), 4);
	cr_expect_eq(started("", "--nodes +3"), 10);
	cr_expect_eq(started("gpu", "--nodes +3"), 3);
	cr_expect_eq(started("", "--nodes +3 --like g"), 4);
	cr_expect_eq(started("gpu", "--nodes +3 --like g"), 12);
}

Test(more_nodes, a_model_that_is_not_there_is_refused)
{
	struct outcome outcome = run_sim("--nodes 2 --nodes +1 --like big");

	cr_expect_eq(outcome.status, 2);
	assert_has(outcome.err, "no node is on the host 'big'");
	assert_has(run_sim("--like node0").err, "needs --nodes +N");
}
