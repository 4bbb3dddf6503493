// SPDX-License-Identifier: Apache-2.0
/* The real command, on traces whose outcome can be worked out by hand. */
#include <stdlib.h>

#include "tests/sim/jobs.h"

#define QUEUE(name)    "'job.queue.name': '" name "', "
#define GANG(limit_ms) "'job.gang': true, 'job.limit.ms': " #limit_ms ", "

#define BY_HEARTBEAT " --set sched.grant_on_ask=0"

SCRATCH_SUITE(model);

static void assert_figure(const struct replay *r, const char *key, double value)
{
	cr_assert_float_eq(figure(r, key), value, 1e-9, "%s is %g, not %g", key,
			   figure(r, key), value);
}

static const char *listed(const struct replay *r, const char *list,
			  const char *key)
{
	json_t *jobs = json_object_get(r->summary, list);

	cr_assert_eq(json_array_size(jobs), 1, "not one job is %s", list);
	return json_string_value(json_object_get(json_array_get(jobs, 0), key));
}

Test(model, the_summary_adds_up)
{
	struct replay r;

	put("t", JOB("a", 0, "", TASKS(1, 20000))
			 JOB("b", 5000, "", TASKS(1, 5000)));
	r = replay("t" SLOTS(1, 1024, 4));
	cr_assert_str_eq(r.events[0].queue, "root.default");
	cr_assert_str_eq(r.events[0].locality, "any");
	cr_assert_eq(when(&r, "finish", "a", 0), 20000);
	cr_assert_eq(when(&r, "grant", "b", 0), 20000);
	assert_figure(&r, "jobs_finished", 2);
	assert_figure(&r, "makespan_s", 25);
	assert_figure(&r, "utilization", 1);
	assert_figure(&r, "mean_job_s", 20);
	assert_figure(&r, "mean_wait_s", 7.5);
	assert_figure(&r, "max_wait_s", 15);
	assert_figure(&r, "mean_bounded_slowdown", 1.5);
	cr_assert_gt(figure(&r, "scheduler_cpu_s"), 0);
}

Test(model, heartbeats_are_staggered_even_after_a_year_of_nothing)
{
	const long year_ms = 31536000000;
	struct replay r;

	put("t", JOB("a", 0, "", TASKS(4, 1000))
			 JOB("b", 31536000300, "", TASKS(4, 1000)));
	r = replay("t" BY_HEARTBEAT SLOTS(4, 1024, 1));
	for (size_t i = 0; i < 4; i++) {
		cr_assert_eq(when(&r, "grant", "a", i), 250 * (long)i);
		cr_assert_eq(when(&r, "grant", "b", i),
			     year_ms + 500 + 250 * (long)i);
	}
}

Test(model, the_master_runs_first_and_last_and_reduces_follow_maps)
{
	struct replay r;

	put("t",
	    "{'job.start.ms': 0, 'job.tasks': [" TASKS(
		    1,
		    9000) ","
			  "{'container.type': 'reduce', 'duration.ms': 2000}]}");
	r = replay("t --nodes 1");
	cr_assert_eq(r.nr_events, 6);
	cr_assert_str_eq(r.events[0].kind, "am");
	cr_assert_str_eq(r.events[5].kind, "am");
	cr_assert_eq(when(&r, "grant", NULL, 1), 0);
	cr_assert_eq(when(&r, "grant", NULL, 2), 9000);
}

Test(model, remote_tasks_wait_and_run_longer)
{
	static const char *const localities[] = { "node", "rack", "off" };
	static const long run_ms[] = { 100000, 130000, 200000 };
	struct replay r;

	put("nodes", "{'rack': 'r', 'nodes': [{'node': 'a'}, {'node': 'b'}]}"
		     "{'rack': 's', 'nodes': [{'node': 'c'}]}");
	put("t",
	    JOB("j", 0, "",
		"{'count': 3, 'duration.ms': 100000, 'container.host': '/r/a'}"));
	r = replay("t --topology nodes --node-size '1024 mb, 1 vcores'"
		   " --set locality.patience_ms=6000");
	for (size_t i = 0; i < 3; i++) {
		const struct event *grant = nth_event(&r, "grant", NULL, i);

		cr_assert_str_eq(grant->locality, localities[i]);
		cr_assert_geq(grant->time_ms, 2500 * (long)i);
		cr_assert_eq(when(&r, "finish", NULL, i) - grant->time_ms,
			     run_ms[i]);
	}
	assert_figure(&r, "off_rack", 1.0 / 3);
}

Test(model, strict_tasks_stay_on_their_hosts)
{
	struct replay r;

	put("t",
	    JOB("j", 0, "",
		"{'count': 3, 'duration.ms': 60000,"
		"'container.host': '/rack0/node1', 'container.relax.locality': false}"));
	r = replay("t" SLOTS(3, 1024, 1));
	assert_figure(&r, "node_local", 1);
	assert_figure(&r, "makespan_s", 180);
}

Test(model, speed_depends_on_node_and_kind)
{
	struct replay r;

	put("nodes",
	    "{'rack': 'r', 'nodes': [{'node': 'a', 'speed': {'sort': 4}}]}");
	put("t", JOB("a", 0, "'job.kind': 'sort', ", TASKS(1, 40000))
			 JOB("b", 0, "", TASKS(1, 40000)));
	r = replay("t --topology nodes");
	cr_assert_eq(when(&r, "finish", "a", 0) - when(&r, "grant", "a", 0),
		     10000);
	cr_assert_eq(when(&r, "finish", "b", 0) - when(&r, "grant", "b", 0),
		     40000);
}

Test(model, a_dag_asks_late_and_for_named_resources)
{
	struct replay r;

	put("nodes",
	    "{\"rack\": \"r\", \"nodes\": ["
	    "{\"node\": \"plain\", \"yarn.io/gpu\": 2},"
	    "{\"node\": \"node0\", \"yarn.io/gpu\": 2, \"labels\": \"ssd\"}]}");
	r = replay("data/sls/dag.json --topology nodes");
	assert_figure(&r, "jobs_finished", 1);
	cr_assert_str_eq(nth_event(&r, "grant", NULL, 1)->node, "node0");
	cr_assert(labs(when(&r, "grant", NULL, 2) - 60500) <= 500);
}

Test(model, weights_show_in_what_queues_hold)
{
	struct replay r;

	put("t", JOB("a", 0, QUEUE("a"), TASKS(2000, 10000))
			 JOB("b", 0, QUEUE("root.b"), TASKS(2000, 10000)));
	r = replay(
		"t --set queue.root.b.weight=3 --until 95" SLOTS(10, 4096, 4));
	cr_assert(labs(held_mb(&r, "root.a", 95000) - 10240) <= 1024);
	cr_assert_eq(held_mb(&r, "root.a", 95000) +
			     held_mb(&r, "root.b", 95000),
		     40960);
	assert_figure(&r, "makespan_s", 95);
	assert_figure(&r, "jobs_finished", 0);
	cr_assert_lt(figure(&r, "shortfall"), 0.05);

	/* First come, first served leaves b's three quarters unpaid. */
	r = replay(
		"t --set queue.root.b.weight=3 --until 95 --scheduler fifo" SLOTS(
			10, 4096, 4));
	cr_assert_gt(figure(&r, "shortfall"), 0.7);
}

static void guarantee_b(int slots)
{
	put("fs.xml",
	    "<allocations><queue name='b'>"
	    "<minResources>%d mb, %d vcores</minResources>"
	    "<minSharePreemptionTimeout>600</minSharePreemptionTimeout>"
	    "</queue><queueMaxAMShareDefault>-1</queueMaxAMShareDefault></allocations>",
	    1024 * slots, slots);
	put("site.xml",
	    "<configuration><property>"
	    "<name>yarn.scheduler.fair.preemption</name><value>true</value>"
	    "</property></configuration>");
}

#define PREEMPTING "t --allocations fs.xml --site site.xml" SLOTS(1, 4096, 4)

Test(model, preempted_tasks_run_again)
{
	struct replay r;

	guarantee_b(2);
	put("t", JOB("a", 0, QUEUE("a"), TASKS(4, 3600000))
			 JOB("b", 10000, QUEUE("b"), TASKS(2, 5000)));
	r = replay(PREEMPTING);
	assert_figure(&r, "preempted", 2);
	assert_figure(&r, "jobs_finished", 2);
	cr_assert_eq(count_events(&r, "grant", "a"), 6);
	/* The arrival, the timeout and the grace, across a skipped stretch. */
	cr_assert(labs(when(&r, "preempt", "a", 0) - 626000) <= 2000);
}

Test(model, a_preempted_gang_starts_again_whole)
{
	struct replay r;

	guarantee_b(4);
	put("t", JOB("a", 0, QUEUE("a") GANG(0), TASKS(3, 3600000))
			 JOB("b", 10000, QUEUE("b"), TASKS(4, 2000000)));
	r = replay(PREEMPTING);
	assert_figure(&r, "preempted", 3);
	assert_figure(&r, "jobs_finished", 2);
	cr_assert_eq(when(&r, "preempt", "a", 0), when(&r, "preempt", "a", 2));
	cr_assert_eq(when(&r, "grant", "a", 3), when(&r, "grant", "a", 5));
}

Test(model, a_job_whose_master_is_killed_starts_again)
{
	struct replay r;

	guarantee_b(4);
	put("t",
	    "{'job.id': 'a', 'job.start.ms': 0, " QUEUE("a") "'job.tasks': [" TASKS(
		    1, 1000) "," TASKS(3, 3600000) "]}" JOB("b", 10000,
							    QUEUE("b"),
							    TASKS(4, 2000000)));
	r = replay(PREEMPTING);
	assert_figure(&r, "preempted", 4);
	assert_figure(&r, "jobs_finished", 2);
	cr_assert_str_eq(nth_event(&r, "grant", "a", 5)->kind, "am");
	cr_assert_eq(count_events(&r, "grant", "a"), 9, "one task was done");
}

Test(model, placement_rules_choose_the_queue)
{
	struct replay r;

	put("fs.xml",
	    "<allocations><queue name='etl'/><queuePlacementPolicy>"
	    "<rule name='specified' create='false'/><rule name='reject'/>"
	    "</queuePlacementPolicy></allocations>");
	put("t", JOB("a", 0, QUEUE("etl"), TASKS(1, 1))
			 JOB("b", 0, "'job.user': 'bob', ", TASKS(1, 1)));
	r = replay("t --nodes 1 --allocations fs.xml");
	cr_assert_str_eq(nth_event(&r, "grant", "a", 0)->queue, "root.etl");
	cr_assert_str_eq(listed(&r, "failed", "job"), "b");

	put("fs.xml", "<allocations/>");
	r = replay("t --nodes 1 --allocations fs.xml");
	cr_assert_str_eq(nth_event(&r, "grant", "b", 0)->queue, "root.bob");
}

Test(model, a_stuck_run_ends_and_says_why)
{
	struct replay r;

	put("t",
	    JOB("big", 0, "", "{'duration.ms': 1, 'container.memory-mb': 2048}")
		    JOB("small", 0, "", TASKS(1, 5000)));
	r = replay("t" SLOTS(2, 1024, 1));
	assert_figure(&r, "jobs_finished", 1);
	cr_assert_str_eq(listed(&r, "stuck", "reason"), "too_large");
	assert_has(r.err, "Job big is stuck: ");
}

Test(model, swf_under_fifo_is_first_come_first_served)
{
	struct replay r = replay("data/swf/log.swf --scheduler fifo");

	cr_assert_eq(when(&r, "grant", "1", 2), 100000);
	cr_assert_eq(when(&r, "grant", "2", 0), when(&r, "grant", "2", 3));
	cr_assert_float_eq(figure(&r, "mean_wait_s"), (990 + 1470) / 3.0, 2);

	/* Job 4 ends before job 2 could start, so it may borrow the room. */
	r = replay("data/swf/log.swf --set queue.root.default.policy=deadline");
	cr_assert_lt(when(&r, "grant", "4", 0), 132000);
	cr_assert_lt(when(&r, "grant", "2", 0), 1103000);
}

Test(model, a_job_that_overruns_on_lent_room_is_killed)
{
	struct replay r;

	put("t", JOB("first", 0, GANG(1000000), TASKS(1, 1000000)) JOB(
			 "wide", 1000, GANG(10000), TASKS(2, 10000))
			 JOB("liar", 200000, GANG(100000), TASKS(1, 9000000)));
	r = replay(
		"t --set queue.root.default.policy=deadline" SLOTS(2, 1024, 1));
	cr_assert_lt(when(&r, "grant", "liar", 0), 202000);
	cr_assert_eq(count_events(&r, "preempt", "liar"), 1);
	cr_assert_lt(when(&r, "grant", "wide", 0), 1030000);
	assert_figure(&r, "jobs_finished", 3);
}

Test(model, phases_hold_only_what_they_need)
{
	struct replay r;

	put("t",
	    JOB("j", 0, "",
		"{'container.phases': ["
		"{'duration.ms': 2500, 'memory-mb': 2048}, {'duration.ms': 3000},"
		"{'duration.ms': 4000, 'memory-mb': 4096}]}"));
	r = replay("t --nodes 1");
	cr_assert_eq(held_mb(&r, "j", 2499), 2048);
	cr_assert_eq(held_mb(&r, "j", 2500), 1024);
	cr_assert_eq(held_mb(&r, "j", 5999), 1024, "it grows on a heartbeat");
	cr_assert_eq(held_mb(&r, "j", 6000), 4096);
	cr_assert_eq(when(&r, "finish", "j", 0), 10000);

	r = replay("t --nodes 1 --set phase.enabled=0");
	cr_assert(r.nr_events == 2 && r.events[0].memory_mb == 4096);
}

Test(model, it_runs_without_update_passes)
{
	struct replay r = replay(
		"data/swim/day.tsv --nodes 3 --set sched.update_interval_ms=0");

	assert_figure(&r, "jobs_finished", 4);
}

Test(model, swim_counts_the_bytes_that_cross_racks)
{
	struct replay r;

	put("t", "j\t0\t0\t1073741824\t0\t0\n");
	r = replay("t --nodes 8 --racks 8 --swim-replicas 1 --swim-block-mb 256"
		   " --swim-master-size '512 mb, 1 vcores' --scheduler fifo");
	assert_figure(&r, "containers", 5);
	cr_assert_gt(figure(&r, "off_rack"), 0);
	assert_figure(&r, "cross_rack_bytes", figure(&r, "off_rack") * 0x1p30);
}

Test(model, a_master_that_calls_asks_at_one_call_and_collects_at_the_next)
{
	struct replay r;

	put("t", JOB("a", 0, "", TASKS(4, 60000)));
	r = replay("t --master-interval 5" SLOTS(4, 1024, 1));
	cr_assert_leq(when(&r, "grant", "a", 3), 5000);
	r = replay("t --master-interval 5" BY_HEARTBEAT SLOTS(4, 1024, 1));
	cr_assert_gt(when(&r, "grant", "a", 0), 5000);
	cr_assert_leq(when(&r, "grant", "a", 0), 10000);
	cr_assert_eq(when(&r, "grant", "a", 3), when(&r, "grant", "a", 0));
	assert_figure(&r, "containers", 4);

	put("site.xml", "<configuration/>");
	r = replay("t --site site.xml" BY_HEARTBEAT SLOTS(4, 1024, 1));
	cr_assert_gt(when(&r, "grant", "a", 0), 1000);
	r = replay("t --site site.xml --master-interval 0" SLOTS(4, 1024, 1));
	cr_assert_eq(when(&r, "grant", "a", 0), 0);
}

/* Both of the first task's hosts are free, and the second's is not yet. */
Test(model, a_replica_that_is_not_yet_withdrawn_is_not_counted_as_local)
{
	struct replay r;

	put("t",
	    JOB("hog", 0, "",
		"{'duration.ms': 90000, 'container.host': '/rack0/node2', 'container.relax.locality': false}")
		    JOB("a", 30000, "",
			"{'duration.ms': 9000, 'container.hosts': ['/rack0/node0', '/rack0/node1']},"
			"{'duration.ms': 9000, 'container.host': '/rack0/node2'}"));
	r = replay("t --scheduler app-first --master-interval 2" SLOTS(3, 1024,
								       1));
	cr_assert_eq(when(&r, "grant", "a", 1), when(&r, "grant", "a", 0));
	cr_assert_str_eq(nth_event(&r, "grant", "a", 0)->locality, "node");
	cr_assert_str_eq(nth_event(&r, "grant", "a", 1)->locality, "rack");
}

Test(model, every_task_runs_when_grants_are_killed_before_they_are_collected)
{
	struct replay r;

	put("t",
	    JOB("a", 0, QUEUE("a"), TASKS(40, 300000))
		    JOB("b", 200000, QUEUE("b"), TASKS(40, 300000))
			    JOB("c", 210000, QUEUE("c") "'job.gang': true, ",
				TASKS(2, 300000)));
	put("f.xml",
	    "<allocations><defaultFairSharePreemptionTimeout>1</defaultFairSharePreemptionTimeout>"
	    "<defaultFairSharePreemptionThreshold>1</defaultFairSharePreemptionThreshold></allocations>");
	r = replay(
		"t --allocations f.xml --set preempt.enabled=1 --set preempt.grace_ms=0"
		" --notices n --master-interval 120" SLOTS(8, 1024, 1));
	assert_has(slurp("n"), ",kill,b,,node");
	assert_has(slurp("n"), ",b,share\n");
	assert_figure(&r, "jobs_finished", 3);
	cr_assert_eq(count_events(&r, "finish", NULL), 82);
}

Test(model, until_says_why_the_rest_wait_and_no_skip_changes_nothing)
{
	struct replay r;

	put("t", JOB("a", 0, "", TASKS(1, 20000))
			 JOB("b", 5000, "", TASKS(2, 50000)));
	r = replay("t --until 30 --no-skip" SLOTS(1, 1024, 1));
	cr_assert_eq(when(&r, "grant", "b", 0), 20000);
	cr_assert_str_eq(listed(&r, "waiting", "job"), "b");
}

Test(model, tasks_keep_to_their_attributes_and_their_most_on_a_node)
{
	struct replay r;

	put("n", "{'rack': 'r', 'nodes': [{'node': 'bare'},"
		 "{'node': 'slow', 'attributes': {'disk': 'hdd'}},"
		 "{'node': 'fast', 'attributes': {'disk': 'ssd'}}]}");
	put("t",
	    JOB("a", 0, "",
		"{'count': 4, 'duration.ms': 50000, 'container.attributes': {'disk': ['ssd', 'nvme']}}")
		    JOB("b", 100000, "",
			"{'count': 7, 'duration.ms': 50000, 'container.max.per.node': 2}"));
	r = replay("t --topology n");
	cr_assert_eq(held_mb(&r, "fast", 40000), 4096);
	cr_assert_eq(held_mb(&r, "b", 140000), 6144);
	cr_assert_eq(held_mb(&r, "bare", 140000), 2048);
	assert_figure(&r, "jobs_finished", 2);
}

#define LABELLED(gpu)                                              \
	"{'rack': 'r', 'nodes': [{'node': 'plain', 'labels': ''}," \
	"{'node': 'special', 'labels': '" gpu "'}]}"
#define ON(label) "'job.label.expression': '" label "', "

Test(model, a_label_keeps_others_off_and_an_unknown_one_is_refused)
{
	struct replay r;

	put("n", LABELLED(" gpu "));
	put("t", JOB("a", 0, "", TASKS(30, 50000))
			 JOB("b", 10000, ON("gpu"), TASKS(4, 50000))
				 JOB("c", 0, ON("gpus"), TASKS(1, 1000)));
	r = replay("t --topology n");
	cr_assert_eq(held_mb(&r, "a", 40000), 10240);
	cr_assert_eq(held_mb(&r, "special", 40000), 4096);
	assert_figure(&r, "jobs_finished", 2);
	assert_has(listed(&r, "failed", "text"),
		   "no partition (node label) 'gpus'");
}

Test(model, a_label_that_is_not_exclusive_lends_and_takes_back)
{
	struct replay r;

	put("n", LABELLED("gpu( Exclusive = FALSE )"));
	put("t", JOB("a", 0, "", TASKS(30, 500000))
			 JOB("b", 10000, ON("gpu"), TASKS(4, 50000)));
	r = replay("t --topology n --set preempt.enabled=1 --notices k");
	cr_assert_eq(held_mb(&r, "a", 9000), 20480);
	cr_assert_eq(held_mb(&r, "b", 30000), 4096);
	assert_figure(&r, "preempted", 4);
	assert_has(slurp("k"), ",special,b,guest\n");
}

Test(model, a_queues_default_label_yields_to_an_empty_one_and_needs_a_topology)
{
	struct replay r;

	put("n", LABELLED("gpu"));
	put("t", JOB("a", 0, "", TASKS(1, 50000))
			 JOB("b", 0, ON(""), TASKS(2, 50000)));
	r = replay("t --topology n --set partition.gpu.queue.root.default=1");
	cr_assert_eq(held_mb(&r, "special", 40000), 1024);
	cr_assert_eq(held_mb(&r, "plain", 40000), 2048);
	r = replay("t --nodes 1 --set partition.gpu.queue.root.default=1");
	assert_figure(&r, "jobs_finished", 2);
	assert_has(
		run_sim("t --topology n --set partition.gpus.queue.root.a.weight=2")
			.err,
		"there is no partition gpus");
}

Test(model, a_bad_label_is_refused_with_its_line)
{
	put("t", JOB("a", 0, "", TASKS(1, 1000)));
	put("n", LABELLED("gpu(shared)"));
	assert_has(run_sim("t --topology n").err,
		   "n:1: \"labels\" must be like");
	put("n",
	    "{'rack': 'r', 'nodes': [{'node': 'a', 'labels': 'x'},\n{'node': 'b', 'labels': 'x(exclusive=false)'}]}");
	assert_has(run_sim("t --topology n").err,
		   "an earlier node says the opposite");
	put("t", JOB("a", 0, ON("x && y"), TASKS(1, 1000)));
	assert_has(run_sim("t --nodes 1").err, "must be one label");
}

Test(model, a_gang_and_a_task_do_not_keep_a_maximum_from_each_other)
{
	struct replay r;

	put("t",
	    "{'job.queue.name': 'a', 'job.start.ms': 245, 'am.memory-mb': 0, 'job.tasks': ["
	    "{'count': 4, 'duration.ms': 685893, 'container.memory-mb': 2048}]}"
	    "{'job.queue.name': 'b', 'job.start.ms': 1505, 'am.memory-mb': 1024, 'job.tasks': ["
	    "{'duration.ms': 686440, 'container.memory-mb': 1024, 'container.vcores': 4}]}"
	    "{'job.queue.name': 'b', 'job.start.ms': 24119, 'am.memory-mb': 0, 'job.tasks': ["
	    "{'duration.ms': 473050, 'container.memory-mb': 1024, 'container.vcores': 4}]}"
	    "{'job.queue.name': 'b', 'job.start.ms': 35801, 'am.memory-mb': 0, 'job.gang': true, 'job.tasks': ["
	    "{'count': 2, 'duration.ms': 551285, 'container.memory-mb': 4096}]}");
	r = replay("t --set queue.root.b.max_mb=8192" SLOTS(2, 4096, 16));
	assert_figure(&r, "jobs_finished", 4);
}
