// SPDX-License-Identifier: Apache-2.0
/* Moves in the timelines are put off, and that must not show in the order. */
#include "tests/core/world.h"

/* Application i wants node 0, and then comes to hold 1 + i % 3 on the others. */
static void crowd_one_leaf(int apps)
{
	int placed = 0;

	add_nodes(1, SLOTS(100));
	add_nodes(apps / 40 + 1, SLOTS(100));
	for (int app = 0; app < apps; app++) {
		add_app(app, .queue = "q");
		ask(app, 1, .nr_hosts = 1);
	}
	for (int app = 0; app < apps; app++)
		for (int i = 0; i <= app % 3; i++)
			place(app, 1 + placed++ / 100, GB(1));
	verify();
}

SCENARIO(settle, the_neediest_go_first_however_many_have_moved)
{
	static const int crowds[] = { 303, 3000 };

	for (size_t i = 0; i < ARRAY_SIZE(crowds); i++) {
		note("%d applications", crowds[i]);
		restart();
		crowd_one_leaf(crowds[i]);
		expect_eq(beat(0), 100);
		for (int task = 0; task < 100; task++)
			expect_eq(world_nodes[0].tasks[task].grant.app % 3, 0);
	}
}

SCENARIO(settle, applications_may_leave_before_they_have_moved)
{
	crowd_one_leaf(100);
	for (int app = 0; app < 100; app += 3)
		remove_app(app);
	for (int app = 1; app < 100; app += 3)
		ok(lm_app_move(world.s, app, "other", 0, NULL));
	verify();
	expect_eq(beat(0), 66);
}

SCENARIO(settle, queues_are_served_in_order_after_several_releases)
{
	static const int losses[] = { 1, 3, 0, 2 };
	static const int order[] = { 1, 1, 3, 0, 1, 3 };

	set("sched.max_assign", "1");
	add_nodes(1, SLOTS(20));
	for (int app = 0; app < 4; app++)
		add_busy_app(app, text("q%d", app), 0);
	expect_eq(fill(), 20);
	for (int app = 0; app < 4; app++) {
		for (int i = 0; i < losses[app]; i++) {
			end_task(task_of(app)->grant.container, 0);
			verify();
		}
	}
	for (size_t i = 0; i < ARRAY_SIZE(order); i++) {
		expect_eq(beat(0), 1);
		expect_eq(last_grant()->app, order[i]);
		verify();
	}
}
