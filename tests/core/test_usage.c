// SPDX-License-Identifier: Apache-2.0
/* Overcommit, saturated nodes and sick ones. */
#include <math.h>

#include "tests/core/world.h"

#define NODES 4
#define SIZE  16 /* slots of a node */

/* What the nodes say. With a @part below 0, one says nothing. */
static struct {
	double part;
	struct lm_use use;
	bool frozen;
} gauges[WORLD_NODES];

static void use_part(double part)
{
	for (int n = 0; n < world.nr_nodes; n++)
		gauges[n].part = part;
}

static void run_measured(int seconds)
{
	for (int i = 0; i < seconds; i++) {
		for (int n = 0; n < world.nr_nodes; n++) {
			struct lm_use *use = &gauges[n].use;

			use->struct_size = sizeof(*use);
			if (!gauges[n].frozen)
				use->memory_mb =
					gauges[n].part *
					node_stats(n).used.v[LM_MEMORY_MB];
			if (gauges[n].part >= 0 && world.now_ms / 1000 % 3 == 0)
				ok(lm_node_report_use(world.s, n, use));
		}
		run(1);
	}
}

static struct lm_node_usage usage(int node)
{
	struct lm_node_usage found = LM_INIT(lm_node_usage, .cpu = 0);

	ok(lm_node_usage(world.s, node, &found));
	/* What comes back can be passed in again. */
	ok(lm_node_usage(world.s, node, &found));
	return found;
}

static int held_on(int node)
{
	return node_stats(node).containers;
}

static void overcommit(void)
{
	set("overcommit.enabled", "1");
	add_nodes(NODES, SLOTS(SIZE));
	use_part(0.4);
}

static void expect_own_size(int node, enum lm_condition condition)
{
	note("node %d", node);
	expect_eq(usage(node).condition, condition);
	expect_eq(gb(usage(node).extra), 0);
}

SCENARIO(usage, no_node_is_overbooked_unless_overcommit_is_on)
{
	add_nodes(NODES, SLOTS(SIZE));
	use_part(0.1);
	add_busy_app(1, "a", 0);
	run_measured(90);
	expect_eq(holds(1), NODES * SIZE);
	expect_near(stats().use.used_mb, 0.1 * stats().use.asked_mb, NODES);
}

SCENARIO(usage, unused_room_is_granted_and_the_newest_go_when_use_grows)
{
	overcommit();
	add_busy_app(1, "a", 0);
	run_measured(2);
	add_busy_app(2, "a", 0);
	run_measured(90);
	expect_between(stats().containers, 1.8 * NODES * SIZE,
		       2.5 * NODES * SIZE);
	expect_eq(gb(stats().capacity), NODES * SIZE + gb(stats().use.extra));
	expect_eq(stats().preempted, 0);

	use_part(1);
	run_measured(4);
	for (int n = 0; n < NODES; n++)
		expect_eq(held_on(n), SIZE);
	expect_eq(holds(1), NODES * SIZE);
	expect_eq(stats().use.reclaimed, stats().preempted);
	expect_eq(world.exts[world.nr_notices - 1].cause, LM_CAUSE_OVERCOMMIT);

	use_part(1.5);
	run_measured(10);
	expect_eq(holds(1), NODES * SIZE);
}

SCENARIO(usage, switching_it_off_kills_nothing)
{
	int before;

	overcommit();
	add_busy_app(1, "a", 0);
	run_measured(90);
	before = holds(1);
	set("overcommit.enabled", "0");
	use_part(0.9);
	run_measured(10);
	expect_eq(holds(1), before);
	expect_eq(gb(stats().capacity), NODES * SIZE);
}

SCENARIO(usage,
	 only_a_node_with_good_reports_and_idle_processors_has_extra_room)
{
	overcommit();
	add_nodes(4, SLOTS(SIZE));
	use_part(0.4);
	gauges[0].part = -1;
	gauges[1].part = 0;
	gauges[2].use.cpu = 0.95;
	gauges[3].use.machine_cpu = 1;
	gauges[4].use.machine_memory = 0.99;
	add_busy_app(1, "a", 0);
	run_measured(20);
	gauges[5].part = -1;
	gauges[6].frozen = true;
	run_measured(70);
	expect_own_size(0, LM_NODE_UNMEASURED);
	expect_own_size(1, LM_NODE_IMPLAUSIBLE);
	expect_own_size(2, LM_NODE_CPU_SATURATED);
	expect_own_size(3, LM_NODE_CPU_SATURATED);
	expect_own_size(4, LM_NODE_MEMORY_SATURATED);
	expect_own_size(5, LM_NODE_STALE);
	expect_own_size(6, LM_NODE_STALE);
	for (int n = 0; n < 5; n++)
		expect_eq(held_on(n), SIZE);
	expect(held_on(6) < held_on(7));

	gauges[7].part = 50;
	run_measured(4);
	expect_own_size(7, LM_NODE_IMPLAUSIBLE);
	expect_eq(stats().preempted, 0);
}

SCENARIO(usage, named_resources_are_never_overcommitted)
{
	struct lm_res node = SLOTS(SIZE), task = GB(1);
	int gpu = lm_resource_define(world.s, "gpu");

	node.v[gpu] = SIZE;
	task.v[gpu] = 1;
	set("overcommit.enabled", "1");
	add_nodes(1, node);
	use_part(0.2);
	add_app(1, .queue = "a");
	ask(1, ENDLESS, .size = task);
	run_measured(90);
	expect_eq(holds(1), SIZE);
	expect(gb(usage(0).extra) > 0);
}

SCENARIO(usage, what_cannot_be_killed_keeps_within_the_nodes_own_size)
{
	overcommit();
	set("queue.root.safe.overcommit", "0");
	add_busy_app(1, "safe.below", 0);
	run_measured(90);
	expect_eq(holds(1), NODES * SIZE);
	expect_text(why(1).text, "extra room");

	add_app(2, .queue = "a");
	ask(2, 1, .flags = LM_REQUEST_MASTER);
	add_app(3, .queue = "a", .gang_size = 2);
	ask(3, 2);
	add_app(4, .queue = "a");
	ask(4, 1, .size = GB(SIZE + 1));
	add_busy_app(5, "a", 0);
	run_measured(30);
	expect_eq(holds(2) + holds(3) + holds(4), 0);
	expect(holds(5) > NODES * SIZE / 2);
}

SCENARIO(usage, a_master_and_a_gang_start_on_crowded_nodes_and_are_not_killed)
{
	overcommit();
	add_busy_app(1, "a", 40000);
	world.jitter = true;
	run_measured(90);
	add_app(2, .queue = "b");
	ask(2, 1, .flags = LM_REQUEST_MASTER);
	add_app(3, .queue = "b", .gang_size = 8);
	ask(3, 8);
	run_measured(20);
	expect_eq(holds(2) + holds(3), 9);
	use_part(1);
	run_measured(4);
	expect(world.apps[1].killed > 0);
	expect_eq(holds(2) + holds(3), 9);
}

SCENARIO(usage, a_resized_node_keeps_its_own_size_apart)
{
	overcommit();
	add_busy_app(1, "a", 0);
	run_measured(90);
	ok(lm_node_resize(world.s, 0, &SLOTS(8)));
	expect_eq(gb(usage(0).size), 8);
	ok(lm_node_drain(world.s, 1, true));
	run(1);
	expect_eq(gb(node_stats(1).capacity), SIZE);
}

SCENARIO(usage, work_avoids_saturated_nodes_while_it_has_a_choice)
{
	add_nodes(NODES, SLOTS(SIZE));
	gauges[0].use.machine_cpu = 1;
	gauges[1].use.machine_memory = 1;
	run_measured(4);
	expect_eq(stats().use.saturated, 2);
	add_app(1, .queue = "a");
	ask(1, 2 * SIZE);
	run_measured(5);
	expect_eq(held_on(2) + held_on(3), 2 * SIZE);
	ask(1, 2 * SIZE);
	run_measured(5);
	expect_eq(holds(1), NODES * SIZE);
}

SCENARIO(usage, bad_reports_are_refused)
{
	struct lm_use use = LM_INIT(lm_use, .cpu = NAN);

	add_nodes(1, SLOTS(1));
	expect_eq(lm_node_report_use(world.s, 0, &use), -EINVAL);
	use = (struct lm_use)LM_INIT(lm_use, .memory_mb = -1);
	expect_eq(lm_node_report_use(world.s, 0, &use), -EINVAL);
	expect_eq(lm_node_report_use(world.s, 0, NULL), -EINVAL);
	use.memory_mb = 0;
	expect_eq(lm_node_report_use(world.s, 9, &use), -ENOENT);
	expect_eq(usage(0).memory_mb, -1);
}

/* Fails each task on the first @sick nodes, and each of the first @buggy applications. */
static int run_failing(int seconds, int sick, uint64_t buggy)
{
	int failures = 0;

	for (int i = 0; i < seconds; i++) {
		run(1);
		for (int t = WORLD_NODE_TASKS; t-- > 0;) {
			for (int n = 0; n < world.nr_nodes; n++) {
				const struct lm_grant *grant =
					&world_nodes[n].tasks[t].grant;

				if (t >= world_nodes[n].nr_tasks ||
				    (n >= sick && grant->app > buggy))
					continue;
				end_task(grant->container, LM_RELEASE_FAILED);
				failures++;
			}
		}
	}
	return failures;
}

static void three_busy_apps(void)
{
	add_nodes(20, SLOTS(8));
	for (int app = 1; app <= 3; app++)
		add_busy_app(app, "a", 10000);
}

SCENARIO(usage, a_sick_node_rests_for_longer_each_time_and_comes_back)
{
	three_busy_apps();
	expect_eq(run_failing(20, 1, 0), 8);
	expect_eq(usage(0).condition, LM_NODE_RESTING);
	expect_text(usage(0).text, "tasks of several applications failed");
	/* It is tried after 30, 60 and 120 s. */
	expect_eq(run_failing(400, 1, 0), 3);
	run(80);
	expect_eq(held_on(0), 8);
	expect_eq(stats().use.resting, 0);
}

SCENARIO(usage, only_a_small_part_of_the_cluster_rests)
{
	three_busy_apps();
	run_failing(60, 4, 0);
	expect_eq(stats().use.resting, 2);
	set("health.rest_ms", "0");
	run_failing(2, 4, 0);
	expect_eq(stats().use.resting, 0);
}

SCENARIO(usage, applications_that_fail_everywhere_condemn_no_node)
{
	three_busy_apps();
	for (int i = 0; i < 100; i++) {
		run_failing(1, 0, 2);
		expect_eq(stats().use.resting, 0);
	}
}

SCENARIO(usage, one_application_alone_condemns_no_node)
{
	add_nodes(20, SLOTS(8));
	add_busy_app(1, "a", 10000);
	run_failing(60, 1, 0);
	expect_eq(stats().use.resting, 0);
}
