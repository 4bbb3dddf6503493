// SPDX-License-Identifier: Apache-2.0
/* The label that yarn-site.xml gives masters, as on EMR. */
#include "tests/sim/support.h"

#define CS   "yarn.scheduler.capacity.root."
#define CORE "accessible-node-labels.CORE.capacity=100\n"

SCRATCH_SUITE(masters_label);

Test(masters_label, masters_run_there_and_tasks_do_not)
{
	struct replay r;

	put("site",
	    CS "queues=default\n" CS "default.capacity=100\n" CS CORE CS
	       "default." CORE
	       "yarn.node-labels.am.default-node-label-expression=CORE\n");
	put("nodes",
	    "{'rack': 'r', 'nodes': [{'node': 'spot'}, {'node': 'core', 'labels': 'CORE'}]}");
	put("jobs",
	    "{'job.id': 'j', 'job.start.ms': 0, 'am.memory-mb': 1024, 'job.tasks': [{'container.duration.ms': 1000}]}");
	r = replay("jobs --topology nodes --site site");
	cr_expect_str_eq(nth_event(&r, "grant", "j", 0)->node, "core");
	cr_expect_str_eq(nth_event(&r, "grant", "j", 1)->node, "spot");
	r = replay("jobs --nodes 1 --site site");
	assert_has(r.err, "no node has the label CORE");
	cr_expect_eq(figure(&r, "jobs_finished"), 1);
}
