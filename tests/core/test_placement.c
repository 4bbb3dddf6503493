// SPDX-License-Identifier: Apache-2.0
/* Which node a container gets when nodes differ, or its queue packs. */
#include "tests/core/world.h"

TestSuite(placement, .timeout = TIMEOUT_S);

#define GPU 2

static struct lm_res with_gpus(struct lm_res res, int gpus)
{
	expect_eq(lm_resource_define(world.s, "gpu"), GPU);
	res.v[GPU] = gpus;
	return res;
}

static int running_on(int first, int nr)
{
	int containers = 0;

	while (nr--)
		containers += node_stats(first + nr).containers;
	return containers;
}

/* Nodes 0 and 1, which beat first, are the scarce ones. */
static void add_mixed_nodes(struct lm_res scarce)
{
	add_nodes(2, scarce);
	add_nodes(8, SLOTS(4));
	update();
	add_app(0, .queue = "a");
	add_app(1, .queue = "b");
}

SCENARIO(placement, plain_work_takes_scarce_nodes_last_and_within_one_round)
{
	for (int large = 0; large < 2; large++) {
		restart();
		add_mixed_nodes(large ? SLOTS(32) : with_gpus(SLOTS(4), 4));
		ask(0, 16);
		expect_eq(beat_all(), 16);
		for (int node = 2; node < 10; node++)
			expect_eq(running_on(node, 1), 2);
		ask(0, 20);
		expect_eq(beat_all(), 20);
		expect_eq(running_on(0, 2), 4);
	}
}

SCENARIO(placement, data_locality_comes_first)
{
	add_mixed_nodes(with_gpus(SLOTS(4), 4));
	ask(0, 2, .nr_hosts = 1);
	expect_eq(beat(0), 2);
}

SCENARIO(placement,
	 containers_on_better_nodes_are_shared_fairly_and_kept_under_a_maximum)
{
	set("queue.root.c.max_containers", "2");
	add_mixed_nodes(with_gpus(SLOTS(4), 4));
	add_app(2, .queue = "c");
	for (int app = 0; app < 3; app++)
		ask(app, ENDLESS);
	expect_eq(beat_all(), 40);
	expect_eq(holds(0), 19);
	expect_eq(holds(1), 19);
}

SCENARIO(placement, a_limit_on_grants_a_heartbeat_does_not_drive_work_onto_gpus)
{
	set("sched.max_assign", "1");
	add_mixed_nodes(with_gpus(SLOTS(4), 4));
	ask(0, 32);
	expect_eq(beat_all(), 10);
	expect_eq(fill(), 22);
	expect_eq(running_on(0, 2), 0);
}

SCENARIO(placement, a_quota_does_not_shut_out_one_that_needs_the_better_node)
{
	set("sched.max_assign", "1");
	add_nodes(1, with_gpus(SLOTS(4), 4));
	add_nodes(1, SLOTS(8));
	add_busy_app(0, "a", 2000);
	run(10);
	add_app(1, .queue = "b");
	ask(1, 1, .first_host = 1, .nr_hosts = 1, .strict = true);
	run(10);
	expect_eq(holds(1), 1);
}

SCENARIO(placement, a_node_that_has_stopped_beating_is_given_nothing)
{
	add_nodes(1, with_gpus(SLOTS(4), 4));
	add_nodes(1, SLOTS(4));
	add_app(0, .queue = "a");
	ask(0, 1);
	expect_eq(beat(0), 1);
	expect_eq(last_grant()->node, 1);
	world_nodes[1].silent = true;
	run(4);
	ask(0, 1);
	expect_eq(beat(0), 1);
	expect_eq(last_grant()->node, 0);
}

SCENARIO(placement, rack_local_work_leaves_gpu_nodes_free)
{
	add_mixed_nodes(with_gpus(SLOTS(4), 4));
	ask(0, 30, .first_host = 9, .nr_hosts = 1);
	run(20);
	expect_eq(holds(0), 30);
	expect_eq(running_on(0, 2), 0);
}

SCENARIO(placement, gpus_are_packed_so_that_whole_nodes_stay_free)
{
	add_nodes(4, with_gpus(SLOTS(16), 4));
	for (int app = 0; app < 8; app++) {
		add_app(app, .queue = "a");
		ask(app, 1, .size = with_gpus(GB(1), 1));
		for (int i = 0; i < 8; i++)
			beat((app + i) % 4);
	}
	add_app(8, .queue = "b");
	ask(8, 2, .size = with_gpus(GB(1), 4));
	run(2);
	expect_eq(holds(8), 2);
}

SCENARIO(placement, pack_fills_one_node_at_a_time_with_jobs_that_come_singly)
{
	int used = 0;

	set("queue.root.a.placement", "pack");
	add_nodes(8, SLOTS(4));
	for (int app = 0; app < 8; app++) {
		add_app(app, .queue = "a");
		ask(app, 1);
		for (int i = 0; i < 8; i++)
			beat((app + i) % 8);
		expect_eq(holds(app), 1);
	}
	for (int node = 0; node < 8; node++)
		used += running_on(node, 1) > 0;
	expect_eq(used, 2);
}

SCENARIO(placement, room_is_reserved_for_one_that_is_large_in_any_resource)
{
	for (int resource = LM_VCORES; resource <= GPU; resource++) {
		struct lm_res small, large;

		restart();
		small = large = with_gpus(GB(1), 1);
		large.v[resource] = 8;
		world.jitter = true;
		add_nodes(3, with_gpus(LM_RES(65536, 8), 8));
		add_app(0, .queue = "a");
		world.apps[0].task_ms = 20000;
		ask(0, ENDLESS, .size = small);
		run(60);
		add_app(1, .queue = "b");
		ask(1, 1, .size = large);
		run(35);
		expect_eq(holds(1), 1);
	}
}

SCENARIO(placement,
	 a_leaf_does_not_pay_for_its_siblings_use_of_another_resource)
{
	set("queue.root.policy", "drf");
	set("queue.root.p.policy", "drf");
	world.jitter = true;
	add_nodes(8, with_gpus(LM_RES(65536, 32), 2));
	add_app(0, .queue = "p.cpu");
	ask(0, 120, .size = LM_RES(1024, 2));
	fill();
	for (int app = 1; app <= 2; app++) {
		add_app(app, .queue = app == 1 ? "p.gpu" : "other");
		world.apps[app].task_ms = 10000;
		ask(app, ENDLESS, .size = with_gpus(GB(1), 1));
	}
	run(300);
	expect_near(world.apps[1].granted, world.apps[2].granted,
		    world.apps[2].granted / 4.0);
}

SCENARIO(placement,
	 a_better_node_is_not_taken_from_one_that_waits_for_all_of_it)
{
	add_nodes(1, with_gpus(SLOTS(16), 4));
	add_nodes(1, with_gpus(SLOTS(16), 8));
	for (int app = 0; app < 3; app++)
		add_app(app, .queue = "a");
	place(0, 1, with_gpus(GB(1), 6));
	beat_all();
	ask(1, 1, .size = with_gpus(GB(8), 8));
	ask(2, 1, .size = with_gpus(GB(1), 1));
	update();
	expect_eq(beat(0), 1);
	expect_eq(last_grant()->node, 0);
}
