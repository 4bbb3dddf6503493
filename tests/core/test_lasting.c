// SPDX-License-Identifier: Apache-2.0
/* A gang that waits for something long-lived shuts nobody out, and still starts. */
#include "tests/core/world.h"

enum { SERVICE, GANG, STREAM, FIRST_JOB };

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

SCENARIO(gang_lapse, others_wait_only_once_for_a_service_that_never_ends)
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

SCENARIO(gang_lapse, it_holds_room_again_once_the_service_has_gone)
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

SCENARIO(gang_lapse, a_stream_of_long_tasks_delays_it_by_two_of_them)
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
