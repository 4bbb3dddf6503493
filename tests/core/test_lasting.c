// SPDX-License-Identifier: Apache-2.0
/* Whoever waits for something long-lived shuts nobody out, and still starts if it can. */
#include "tests/core/world.h"

enum { SERVICE, GANG, STREAM, LARGE, FIRST_JOB };

enum obstacle { MASTER, TASK, TASK_UNDER_MAXIMUM, NR_OBSTACLES };

/* Eight slots, of which a service keeps two and a gang needs seven. */
static void block_gang(enum obstacle obstacle)
{
	restart();
	add_nodes(obstacle == TASK_UNDER_MAXIMUM ? 8 : 4, SLOTS(2));
	if (obstacle == TASK_UNDER_MAXIMUM)
		set("queue.root.q.max_mb", "8192");
	add_app(SERVICE, .queue = "q");
	ask(SERVICE, 1, .size = SLOTS(2),
	    .flags = obstacle == MASTER ? LM_REQUEST_MASTER : 0);
	run(2);
	expect_eq(holds(SERVICE), 1);
	add_app(GANG, .queue = "q", .gang_size = 7);
	ask(GANG, 7);
}

/* Return: whether its master starts within five seconds. It takes a minute. */
static bool job_starts(int app)
{
	bool started;

	add_app(app, .queue = "q");
	ask(app, 1, .flags = LM_REQUEST_MASTER);
	run(5);
	started = holds(app);
	remove_app(app);
	run(55);
	return started;
}

SCENARIO(lasting, a_gang_keeps_others_out_only_once_for_a_service)
{
	for (int obstacle = 0; obstacle < NR_OBSTACLES; obstacle++) {
		int started = 0;

		note("obstacle %d", obstacle);
		block_gang(obstacle);
		run(120);
		expect(!job_starts(FIRST_JOB));
		run(450);
		for (int minute = 0; minute < 60; minute++)
			started += job_starts(FIRST_JOB + minute);
		expect_eq(started, 60);
	}
}

SCENARIO(lasting, a_gang_holds_room_again_once_the_service_has_gone)
{
	for (int obstacle = 0; obstacle < NR_OBSTACLES; obstacle++) {
		note("obstacle %d", obstacle);
		block_gang(obstacle);
		world.jitter = true;
		run(700);
		add_busy_app(STREAM, "q", 60000);
		run(1000);
		expect_eq(holds(STREAM), 6);
		remove_app(SERVICE);
		run(95);
		expect_eq(holds(GANG), 7);
	}
}

SCENARIO(lasting, a_stream_of_long_tasks_delays_a_gang_by_two_of_them)
{
	const int longest_s = 5400;

	world.jitter = true;
	add_nodes(4, SLOTS(4));
	add_busy_app(STREAM, "q", 3600000);
	run(2 * longest_s);
	add_app(GANG, .queue = "q", .gang_size = 16);
	ask(GANG, 16);
	run(2 * longest_s + 5);
	expect_eq(holds(GANG), 16);
}

/* Nodes of eight slots, on some of which a service keeps five. Small tasks fill the rest. */
static void crowd_nodes(int nodes, int with_service, int64_t task_ms)
{
	world.jitter = true;
	add_nodes(nodes, SLOTS(8));
	add_app(SERVICE, .queue = "s");
	for (int node = 0; node < with_service; node++)
		place(SERVICE, node, SLOTS(5));
	add_busy_app(STREAM, "a", task_ms);
	run(30);
	add_app(LARGE, .queue = "b");
}

SCENARIO(lasting, a_large_task_finds_the_node_that_has_no_service)
{
	crowd_nodes(40, 39, 20000);
	ask(LARGE, 1, .size = GB(6));
	run(590);
	expect_eq(holds(LARGE), 0);
	run(50);
	expect_eq(holds(LARGE), 1);
	expect_eq(stats().reservations, 0);
}

SCENARIO(lasting, a_second_node_that_is_held_in_vain_is_given_up_for_a_third)
{
	crowd_nodes(40, 38, 20000);
	world_nodes[39].silent = true;
	ask(LARGE, 1, .size = GB(6));
	run(590);
	place(SERVICE, 38, SLOTS(5));
	run(60);
	expect_eq(stats().reservations, 2);
	world_nodes[39].silent = false;
	run(620);
	expect_eq(holds(LARGE), 1);
}

SCENARIO(lasting, large_tasks_that_services_keep_out_idle_few_nodes)
{
	crowd_nodes(20, 20, 20000);
	ask(LARGE, 100, .size = GB(6));
	run(300);
	expect(stats().reservations > 5);
	run(1000);
	expect_eq(stats().reservations, 1);
	expect_eq(holds(STREAM), 19 * 3);
}

SCENARIO(lasting, a_large_task_keeps_its_node_among_long_tasks)
{
	crowd_nodes(20, 0, 3600000);
	run(5400);
	ask(LARGE, 1, .size = GB(8));
	run(5400 + 60);
	expect_eq(holds(LARGE), 1);
}

SCENARIO(lasting, large_tasks_reach_their_share_among_long_tasks)
{
	crowd_nodes(20, 0, 3600000);
	ask(LARGE, ENDLESS, .size = GB(4));
	world.apps[LARGE].task_ms = 3600000;
	run(3 * 3600);
	expect_near(gb(app_stats(LARGE).used), 80, 16);
}

SCENARIO(lasting, room_under_a_maximum_is_not_kept_for_a_service_to_end)
{
	world.jitter = true;
	add_nodes(4, SLOTS(16));
	set("queue.root.q.max_mb", "20480");
	add_app(SERVICE, .queue = "q");
	place(SERVICE, 0, SLOTS(16));
	add_busy_app(STREAM, "q", 20000);
	add_app(LARGE, .queue = "q");
	ask(LARGE, 1, .size = GB(6));
	run(300);
	expect_eq(holds(STREAM), 0);
	run(310);
	expect_eq(holds(STREAM), 4);

	remove_app(SERVICE);
	run(40);
	expect_eq(holds(LARGE), 1);
}

/* A service and its master fill the first of two nodes, and the second is idle. */
static void fill_first_node(void)
{
	add_nodes(1, SLOTS(4));
	add_app(SERVICE, .queue = "s");
	ask(SERVICE, 1, .flags = LM_REQUEST_MASTER);
	ask(SERVICE, 3, .priority = 1);
	run(3);
	expect_eq(holds(SERVICE), 4);
	add_nodes(1, SLOTS(4));
}

SCENARIO(lasting, masters_take_the_last_whole_node_beside_a_service)
{
	fill_first_node();
	expect(!job_starts(FIRST_JOB));
	run(4200);
	for (int job = 0; job < 5; job++)
		expect(job_starts(FIRST_JOB + job));
}

SCENARIO(lasting, a_master_waits_for_it_only_while_a_task_needs_it_whole)
{
	for (int slots = 1; slots <= 4; slots += 3) {
		note("tasks of %d slots", slots);
		restart();
		fill_first_node();
		add_app(STREAM, .queue = "a");
		world.apps[STREAM].task_ms = 20000;
		ask(STREAM, ENDLESS, .size = SLOTS(slots));
		add_app(FIRST_JOB, .queue = "q");
		ask(FIRST_JOB, 1, .flags = LM_REQUEST_MASTER);
		run(4230);
		expect_eq(holds(FIRST_JOB), slots == 1);
		ask(STREAM, 0);
		run(25);
		expect_eq(holds(FIRST_JOB), 1);
	}
}

SCENARIO(lasting, no_task_starts_where_a_service_would_keep_it_from_its_peak)
{
	add_nodes(2, SLOTS(8));
	add_app(SERVICE, .queue = "s");
	place(SERVICE, 0, SLOTS(3));
	run(3600);
	add_app(LARGE, .queue = "q");
	ask(LARGE, 1, .peak = SLOTS(6));
	expect_eq(beat(0), 0);
	expect_eq(beat(1), 1);
}
