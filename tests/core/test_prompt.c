// SPDX-License-Identifier: Apache-2.0
/* Granting at the ask: it is quick where there is room, and takes nothing from anybody. */
#include "tests/core/world.h"

TestSuite(prompt, .timeout = TIMEOUT_S);

static void start_with(int nodes, int slots)
{
	add_nodes(nodes, SLOTS(slots));
	beat_all();
	add_app(0, .queue = "a");
	add_app(1, .queue = "b");
}

SCENARIO(prompt, containers_come_at_once_and_spread)
{
	start_with(10, 8);
	ask(0, 20);
	expect_eq(grant_now(0), 20);
	for (int node = 0; node < 10; node++)
		expect_eq(world_nodes[node].nr_tasks, 2);
	expect_eq(grant_now(0), 0);
	expect_eq(lm_grant_now(world.s, 77, &world.beat), -ENOENT);
}

SCENARIO(prompt, a_queue_that_packs_packs)
{
	set("queue.root.a.placement", "pack");
	start_with(10, 8);
	ask(0, 8);
	expect_eq(grant_now(0), 8);
	expect_eq(world_nodes[last_grant()->node].nr_tasks, 8);
}

SCENARIO(prompt, the_knob_leaves_it_to_heartbeats)
{
	set("sched.grant_on_ask", "0");
	start_with(2, 8);
	ask(0, 4);
	expect_eq(grant_now(0), 0);
	expect_eq(fill(), 4);
}

SCENARIO(prompt, limits_hold)
{
	set("queue.root.a.max_containers", "3");
	set("sched.max_assign", "2");
	start_with(4, 8);
	ask(0, 5);
	expect_eq(grant_now(0), 3);
	ask(1, 10);
	expect_eq(grant_now(1), 4 * 2 - 3);
	expect_eq(grant_now(1), 0);
}

SCENARIO(prompt, one_that_may_not_run_gets_nothing)
{
	set("queue.root.a.max_running_apps", "1");
	start_with(4, 8);
	add_app(2, .queue = "a");
	ok(lm_app_hold(world.s, 1, true));
	for (int app = 0; app < 3; app++) {
		ask(app, 1);
		expect_eq(grant_now(app), app == 0);
	}
}

SCENARIO(prompt, only_nodes_that_were_just_heard_from_are_used)
{
	start_with(3, 4);
	world_nodes[0].silent = true;
	ok(lm_node_drain(world.s, 1, true));
	run(5);
	ask(0, 4);
	expect_eq(grant_now(0), 4);
	expect_eq(world_nodes[2].nr_tasks, 4);
	ask(0, 4);
	expect_eq(grant_now(0), 0);
}

SCENARIO(prompt, with_a_backlog_calling_more_often_gains_nothing)
{
	start_with(4, 4);
	world.jitter = true;
	for (int app = 0; app < 2; app++) {
		world.apps[app].task_ms = 3000;
		ask(app, ENDLESS);
	}
	for (int second = 0; second < 300; second++) {
		fill();
		end_task(task_of(1)->grant.container, LM_RELEASE_FINISHED);
		for (int i = 0; i < 10; i++)
			grant_now(0);
		run(1);
		expect_near(holds(0), 8, 1);
	}
}

SCENARIO(prompt, room_that_is_gathered_for_another_is_left)
{
	start_with(2, 8);
	place(0, 0, SLOTS(8));
	place(0, 1, SLOTS(6));
	ask(1, 1, .size = SLOTS(4));
	run(3);
	ask(0, 1);
	expect_eq(grant_now(0), 0);
	update();
	expect_eq(grant_now(0), 0);
	expect_eq(beat(1), 0);
}

SCENARIO(prompt, a_task_lands_on_its_data)
{
	start_with(20, 4);
	ask(0, 1, .first_host = 7, .nr_hosts = 3);
	expect_eq(grant_now(0), 1);
	expect_between(last_grant()->node, 7, 9);
}

SCENARIO(prompt, a_full_host_on_which_nothing_ends_is_waited_for_only_if_asked)
{
	for (int patient = 0; patient < 2; patient++) {
		restart();
		set("locality.patience_ms", patient ? "6000" : "0");
		start_with(4, 1);
		place(1, 2, SLOTS(1));
		run(5);
		ask(0, 1, .first_host = 2, .nr_hosts = 1);
		expect_eq(grant_now(0), !patient);
	}
}

SCENARIO(prompt, a_slow_master_gets_all_its_hosts_at_once)
{
	for (int slow = 0; slow < 2; slow++) {
		restart();
		set("sched.slow_masters", slow ? "1" : "0");
		start_with(4, 4);
		ask_counts(0, { host(0), 1, 0 }, { host(1), 1, 0 },
			   { host(2), 1, 0 }, { host(3), 1, 0 },
			   { rack(0), 2, 0 }, { LM_ANYWHERE, 2, 0 });
		expect_eq(grant_now(0), 1 + slow);
	}
}

/* One task is on hosts 0, 1 and 4, and the other on 2, 3 and 5. The counts show as much. */
SCENARIO(prompt, replicas_that_cannot_be_of_one_task_come_together)
{
	static const int task_on[] = { 0, 0, 1, 1, 0, 1 };

	for (int asks = 1; asks <= 8; asks++) {
		restart();
		world.rack_nodes = 2;
		start_with(6, 4);
		/* Each ask makes it start at another host. */
		for (int i = 0; i < asks; i++)
			ask_counts(0, { host(0), 1, 0 }, { host(1), 1, 0 },
				   { host(2), 1, 0 }, { host(3), 1, 0 },
				   { host(4), 1, 0 }, { host(5), 1, 0 },
				   { rack(0), 1, 0 }, { rack(1), 1, 0 },
				   { rack(2), 2, 0 }, { LM_ANYWHERE, 2, 0 });
		expect_eq(grant_now(0), 2);
		expect_eq(task_on[last_grant()[-1].node] +
				  task_on[last_grant()->node],
			  1);
	}
}

/* Application 0 has two tasks with two replicas each, and its share after one grant. */
static void pass_up_a_host(void)
{
	set("sched.slow_masters", "1");
	start_with(5, 1);
	place(1, 4, SLOTS(1));
	ask(1, 100, .first_host = 4, .nr_hosts = 1, .strict = true);
	beat_all();
	set("queue.root.a.weight", "0.001");
	ask_counts(0, { host(0), 1, 0 }, { host(1), 1, 0 }, { host(2), 1, 0 },
		   { host(3), 1, 0 }, { rack(0), 2, 0 }, { LM_ANYWHERE, 2, 0 });
	update();
	expect_eq(grant_now(0), 1);
	expect_eq(beat_all(), 0);
}

SCENARIO(prompt, a_master_that_passes_up_a_host_is_served_at_its_next_call)
{
	pass_up_a_host();
	expect_eq(stats().entries, 1);
	ask_counts(0, { host(task_of(0)->grant.node ^ 1), 0, 0 });
	expect_eq(grant_now(0), 1);
	expect_eq(last_grant()->locality, LM_NODE_LOCAL);
}

SCENARIO(prompt,
	 heartbeats_serve_one_that_passed_up_a_host_and_never_calls_again)
{
	pass_up_a_host();
	run(2);
	expect_eq(stats().entries, 1 + 3);
	run(5);
	expect_eq(world.apps[0].by_locality[LM_NODE_LOCAL], 2);
}
