// SPDX-License-Identifier: Apache-2.0
/* The user layer, the orders of jobs, and the two baselines. */
#include "tests/core/world.h"

SCENARIO(layers, users_hold_equal_shares_however_many_jobs_they_have)
{
	for (int round = 0; round < 8; round++) {
		bool set_late = round & 2;

		note("round %d", round);
		restart();
		world.jitter = true;
		add_nodes(25, SLOTS(8));
		set("queue.root.q.policy", round & 4 ? "fifo" : "fair");
		set("queue.root.q.per_user", set_late ? "0" : "1");
		for (int app = 0; app <= 50; app++) {
			add_app(app, .queue = "q", .user = app ? "ann" : "bob");
			ask(app, ENDLESS, .nr_hosts = round & 1 ? 25 : 0);
			world.apps[app].task_ms = 10000;
		}
		run(5);
		set("queue.root.q.per_user", "1");
		run(set_late ? 120 : 0);
		expect_near(holds(0), 100, 10);
		expect_text(app_stats(0).queue, "root.q");
		expect_eq(queue_stats("q").apps, 51);
		expect_eq(stats().queues, 2);
	}
}

SCENARIO(layers, the_user_layer_can_be_turned_off_under_load)
{
	add_nodes(10, SLOTS(10));
	set("queue.root.q.per_user", "1");
	for (int app = 0; app < 4; app++) {
		add_app(app, .queue = "q", .user = app ? "ann" : NULL);
		ask(app, ENDLESS, .nr_hosts = 10);
	}
	set("queue.root.q.per_user", "0");
	expect_eq(fill(), 100);
	expect_near(holds(0), 25, 2);
}

/* Each job wants the only slot once. Return: the order, as decimal digits. */
static int order_of_service(int jobs)
{
	int order = 0;

	add_nodes(1, SLOTS(1));
	while (jobs--) {
		expect_eq(beat(0), 1);
		order = 10 * order + last_grant()->app;
		end_task(last_grant()->container, LM_RELEASE_FINISHED);
	}
	return order;
}

static void add_job(int app, int priority, int64_t limit_ms)
{
	add_app(app, .queue = "q", .priority = priority, .limit_ms = limit_ms);
	ask(app, 1, .nr_hosts = app % 2);
}

SCENARIO(layers, fifo_goes_by_priority_and_then_arrival)
{
	set("queue.root.q.policy", "fifo");
	for (int app = 5; app; app--)
		add_job(app, app == 2, 0);
	ok(lm_app_set_priority(world.s, 4, -1));
	expect_eq(order_of_service(5), 25314);
}

SCENARIO(layers, fifo_lets_the_first_job_take_everything)
{
	set("queue.root.q.policy", "fifo");
	add_nodes(4, SLOTS(4));
	add_app(0, .queue = "q");
	ask(0, 13);
	add_busy_app(1, "q", 0);
	expect_eq(fill(), 16);
	expect_eq(holds(0), 13);
	update();
	expect_near(gb(app_stats(1).share), 3, 0.01);
}

SCENARIO(layers, priority_is_strict_and_fair_among_equals)
{
	set("queue.root.q.policy", "priority");
	add_nodes(10, SLOTS(4));
	for (int app = 0; app < 4; app++) {
		add_app(app, .queue = "q", .priority = (app + 1) / 2);
		ask(app, app == 3 ? 10 : ENDLESS, .nr_hosts = app ? 0 : 10);
	}
	expect_eq(fill(), 40);
	expect_eq(holds(3), 10);
	expect_near(holds(1), 15, 1);
	expect_eq(holds(0), 0);
	update();
	expect_near(gb(app_stats(1).share), 15, 0.01);
}

SCENARIO(layers, a_step_of_priority_doubles_a_fair_weight)
{
	add_nodes(7, SLOTS(20));
	for (int app = 0; app < 3; app++) {
		add_busy_app(app, "q", 0);
		ok(lm_app_set_priority(world.s, app, app - 1));
	}
	expect_eq(fill(), 140);
	for (int app = 0; app < 3; app++)
		expect_near(holds(app), 20 << app, 2);
}

SCENARIO(layers, priority_is_clamped)
{
	for (int policy = 0; lm_policy_name(policy); policy++) {
		note("%s", lm_policy_name(policy));
		restart();
		set("queue.root.q.policy", lm_policy_name(policy));
		add_nodes(1, SLOTS(100));
		add_app(0, .queue = "q", .priority = INT32_MIN);
		ask(0, ENDLESS);
		add_busy_app(1, "q", 0);
		ok(lm_app_set_priority(world.s, 1, INT32_MAX));
		expect_eq(app_stats(0).priority, -LM_MAX_PRIORITY);
		expect_eq(app_stats(1).priority, LM_MAX_PRIORITY);
		run(1);
		expect_eq(queue_holds("q"), 100);
		expect(policy == LM_POLICY_DEADLINE || holds(1) >= 99);
	}
}

SCENARIO(layers, deadline_serves_short_jobs_first)
{
	set("queue.root.q.policy", "deadline");
	set("deadline.default_limit_ms", "25000");
	add_job(1, 0, 30000);
	add_job(2, 0, 10000);
	add_job(3, 0, 0);
	add_job(4, 0, 20000);
	expect_eq(order_of_service(4), 2431);
}

/* With a stretch of 3, the long job's deadline is at 300 s. */
SCENARIO(layers, deadline_does_not_starve_a_long_job)
{
	set("queue.root.q.policy", "deadline");
	add_job(1, 0, 100000);
	run(260);
	add_job(2, 0, 10000);
	run(20);
	add_job(3, 0, 10000);
	expect_eq(order_of_service(3), 213);
}

SCENARIO(layers, a_policy_can_change_under_load)
{
	set("queue.root.q.policy", "fifo");
	add_job(1, 0, 30000);
	add_job(2, 0, 20000);
	add_job(3, 0, 10000);
	set("queue.root.q.policy", "deadline");
	expect_eq(order_of_service(3), 321);
}

SCENARIO(layers, app_first_is_fair_too)
{
	restart_with(LM_PICKER_APP_FIRST);
	add_nodes(30, SLOTS(4));
	set("queue.root.a.weight", "2");
	for (int app = 0; app < 3; app++) {
		add_app(app, .queue = app ? "b" : "a");
		ask(app, ENDLESS, .nr_hosts = 30);
	}
	expect_eq(fill(), 120);
	expect_near(holds(0), 80, 1);
	expect_near(holds(1), 20, 1);
	expect_eq(stats().grants[LM_NODE_LOCAL], 120);
	expect_eq(stats().entries, 0);
}

SCENARIO(layers, the_fifo_baseline_ignores_queues)
{
	restart_with(LM_PICKER_FIFO);
	add_nodes(2, SLOTS(4));
	add_app(0, .queue = "a");
	ask(0, 7);
	add_busy_app(1, "b", 0);
	add_busy_app(2, "a", 0);
	expect_eq(fill(), 8);
	expect_eq(holds(0), 7);
	expect_eq(holds(1), 1);
}
