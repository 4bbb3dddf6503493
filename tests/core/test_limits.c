// SPDX-License-Identifier: Apache-2.0
/* Maxima, the masters' share, running applications and queue states. */
#include "tests/core/world.h"

#define MASTER .flags = LM_REQUEST_MASTER, .priority = -1

/* YARN-3126 */
SCENARIO(limits, a_maximum_is_never_overshot)
{
	static const char *const levels[] = { "p.q", "p", "root" };

	for (int round = 0; round < 18; round++) {
		struct lm_bound *max;

		note("round %d", round);
		restart_with(round / 9);
		add_nodes(2, SLOTS(8));
		max = &queue(levels[round % 3])->max;
		if (round / 3 % 3 == 2)
			max->part[LM_MEMORY_MB] = 0.25;
		else
			max->amount.v[round / 3 % 3] =
				SLOTS(4).v[round / 3 % 3];
		queue("p.q");
		configure();
		add_app(0, .queue = "p.q");
		ask(0, 3);
		expect_eq(fill(), 3);
		ask(0, 1, .size = SLOTS(2), .nr_hosts = round & 1);
		run(20);
		expect_eq(holds(0), 3);
		expect_eq(stats().reservations, 0);
		ask(0, 5, .priority = 1);
		expect_eq(fill(), 1);
	}
}

/* YARN-3126 */
SCENARIO(limits, an_earlier_reservation_does_not_beat_a_maximum)
{
	set("reserve.min_mb", "2048");
	add_nodes(1, SLOTS(8));
	queue("p")->max.amount = SLOTS(4);
	queue("p.q");
	configure();
	add_app(0, .queue = "p.q");
	add_app(1, .queue = "p.sibling");
	add_app(2, .queue = "other");
	place(2, 0, SLOTS(7));
	ask(0, 1, .size = SLOTS(2));
	run(2);
	expect_eq(stats().reservations, 1);

	add_nodes(1, SLOTS(3));
	place(1, 1, SLOTS(3));
	remove_app(2);
	run(10);
	expect_eq(holds(0), 0);
	add_busy_app(2, "other", 0);
	run(2);
	expect_eq(holds(2), 8);
}

SCENARIO(limits, a_part_follows_the_size_of_the_cluster)
{
	queue("q")->max.part[LM_MEMORY_MB] = 0.5;
	configure();
	add_busy_app(0, "q", 0);
	add_nodes(2, SLOTS(8));
	expect_eq(fill(), 8);
	add_nodes(2, SLOTS(8));
	expect_eq(fill(), 8);
	expect_eq(gb(queue_stats("q").max), 16);
	ok(lm_node_resize(world.s, 3, &SLOTS(12)));
	expect_eq(fill(), 2);
}

SCENARIO(limits, a_maximum_below_the_minimum_is_raised)
{
	add_nodes(1, SLOTS(8));
	queue("q")->min = SLOTS(4);
	queue("q")->max.amount = SLOTS(2);
	configure();
	add_busy_app(0, "q", 0);
	expect_eq(fill(), 4);
}

SCENARIO(limits, children_made_on_demand_take_max_child)
{
	add_nodes(2, SLOTS(8));
	queue("p")->max_child.amount = SLOTS(2);
	queue("p.declared")->max.amount = SLOTS(5);
	configure();
	add_busy_app(0, "p.alice", 0);
	add_busy_app(1, "p.declared", 0);
	fill();
	expect_eq(holds(0), 2);
	expect_eq(holds(1), 5);
}

SCENARIO(limits, containers_are_counted_over_the_subtree)
{
	add_nodes(2, SLOTS(8));
	queue("p")->max_containers = 5;
	queue("p.a");
	configure();
	add_busy_app(0, "p.a", 0);
	add_busy_app(1, "p.b", 0);
	expect_eq(fill(), 5);
	end_task(task_of(0)->grant.container, 0);
	expect_eq(fill(), 1);
	set("queue.root.p.max_containers", "7");
	expect_eq(fill(), 2);
	set("queue.root.p.max_containers", "-1");
	expect_eq(fill(), 9);
}

static void ask_for_a_task(struct task *task)
{
	if (task->grant.flags & LM_CONTAINER_MASTER)
		ask(task->grant.app, 1);
}

/* Each of @apps needs a master, and then one task. Return: how many end. */
static int run_small_jobs(int apps, const char *leaf, struct lm_res most)
{
	int done = 0;

	world.on_grant = ask_for_a_task;
	for (int second = 0; second < 300 && done < apps; second++) {
		struct lm_res masters;

		run(1);
		masters = queue_stats(leaf).masters;
		expect(masters.v[0] <= most.v[0] && masters.v[1] <= most.v[1]);
		for (int app = 0; app < apps; app++) {
			if (world.apps[app].finished && task_of(app)) {
				remove_app(app);
				done++;
			}
		}
	}
	return done;
}

/* YARN-1913, YARN-4866 */
SCENARIO(limits, masters_hold_at_most_half_of_each_resource)
{
	for (int round = 0; round < 4; round++) {
		struct lm_res node = round & 1 ? LM_RES(65536, 4) : SLOTS(8);

		note("round %d", round);
		restart();
		set("queue.root.policy", round & 2 ? "drf" : "fair");
		add_nodes(1, node);
		for (int app = 0; app < 8; app++) {
			add_app(app, .queue = "q");
			ask(app, 1, MASTER);
			world.apps[app].task_ms = 5000;
		}
		expect_eq(run_small_jobs(8, "q",
					 LM_RES(node.v[0] / 2, node.v[1] / 2)),
			  8);
	}
}

SCENARIO(limits, first_masters_start_and_do_not_wedge_the_cluster)
{
	for (int queues = 5; queues <= 20; queues += 15) {
		note("%d queues", queues);
		restart();
		add_nodes(1, SLOTS(8));
		for (int app = 0; app < queues; app++) {
			add_app(app, .queue = text("q%d", app));
			ask(app, 1, MASTER, .size = GB(2));
			world.apps[app].task_ms = 5000;
		}
		update();
		expect_eq(run_small_jobs(queues, "root", SLOTS(7)), queues);
	}
}

SCENARIO(limits, the_masters_share_can_be_set_or_lifted)
{
	add_nodes(1, SLOTS(20));
	queue("q")->max_master_share = 0.1;
	configure();
	for (int app = 0; app < 30; app++) {
		add_app(app, .queue = "q");
		ask(app, 1, MASTER);
	}
	run(3);
	expect_eq(queue_holds("q"), 2);
	expect_eq(gb(queue_stats("q").max_masters), 2);
	queue("q")->max_master_share = -1;
	configure();
	run(3);
	expect_eq(queue_holds("q"), 20);
}

SCENARIO(limits, what_can_never_fit_blocks_nobody)
{
	add_nodes(2, SLOTS(8));
	queue("small")->max.amount = SLOTS(4);
	configure();
	add_app(0, .queue = "q");
	add_app(1, .queue = "small");
	ask(0, 1, .size = GB(9));
	ask(1, 1, .size = GB(5));
	run(20);
	expect_eq(stats().reservations, 0);
	expect_eq(why(0).reason, LM_WAIT_TOO_LARGE);
	expect_eq(why(1).reason, LM_WAIT_TOO_LARGE);

	add_busy_app(2, "q", 0);
	ask(1, 4, .priority = 1);
	run(2);
	expect_eq(holds(1), 4);
	expect_eq(holds(2), 12);

	add_nodes(1, SLOTS(9));
	run(1);
	expect_eq(holds(0), 1);
}

SCENARIO(limits, the_largest_container_is_inherited)
{
	world.config.max_container = LM_RES(8192, 4);
	queue("p")->max_container.v[LM_MEMORY_MB] = 2048;
	queue("p.roomy")->max_container.v[LM_MEMORY_MB] = 4096;
	configure();
	add_app(0, .queue = "top");
	add_app(1, .queue = "p.q");
	add_app(2, .queue = "p.roomy");
	for (int app = 0; app < 3; app++) {
		int64_t most = (int64_t[]){ 8192, 2048, 4096 }[app];

		ask(app, 1, .size = LM_RES(most, 4));
		expect_eq(try_ask(app, 1, .size = LM_RES(most, 5)), -E2BIG);
		expect_eq(try_ask(app, 1, .size = LM_RES(most + 1, 1)), -E2BIG);
		expect_text(world.err.text, text("%d", (int)most));
	}
}

static int running_apps(void)
{
	return queue_stats("root").running_apps;
}

/* YARN-3231 */
SCENARIO(limits, a_reload_rechecks_running_applications)
{
	add_nodes(1, SLOTS(8));
	queue("p")->max_running_apps = 1;
	queue("p.a");
	configure();
	for (int app = 0; app < 4; app++) {
		add_app(app, .queue = app % 2 ? "p.b" : "p.a");
		ask(app, 1);
	}
	expect_eq(fill(), 1);
	expect_eq(queue_stats("p").apps, 4);

	queue("p")->max_running_apps = 3;
	configure();
	expect_eq(running_apps(), 3);
	expect_eq(fill(), 2);
	expect_eq(holds(3), 0);

	queue("p")->max_running_apps = 1;
	configure();
	run(30);
	expect_eq(running_apps(), 3);
	expect_eq(queue_holds("p"), 3);
	for (int app = 0; app < 3; app++) {
		expect(!app_stats(3).runnable);
		remove_app(app);
	}
	expect_eq(fill(), 1);
}

SCENARIO(limits, a_user_at_a_limit_holds_up_no_other_user)
{
	static const struct lm_user_limit users[] = { { NULL, 1 },
						      { "ann", 2 } };

	world.config.users = users;
	world.config.nr_users = ARRAY_SIZE(users);
	queue("q")->max_running_apps = 4;
	configure();
	for (int app = 0; app < 6; app++)
		add_app(app, .queue = "q", .user = app < 3 ? "ann" : "bob");
	add_app(6, .queue = "q", .user = "cy");
	add_app(7, .queue = "q", .user = "di");
	for (int app = 0; app < 8; app++)
		expect_eq(app_stats(app).runnable,
			  app < 2 || app == 3 || app == 6);
	remove_app(6);
	expect(app_stats(7).runnable);
	remove_app(3);
	expect(app_stats(4).runnable && !app_stats(5).runnable);
	expect(!app_stats(2).runnable);
}

SCENARIO(limits, a_held_application_gets_nothing)
{
	add_nodes(1, SLOTS(4));
	add_app(0, .queue = "q", .flags = LM_APP_HELD);
	ask(0, 2, .nr_hosts = 1);
	run(10);
	expect_eq(holds(0) + stats().pending, 0);
	ok(lm_app_hold(world.s, 0, false));
	expect_eq(fill(), 2);
	ok(lm_app_hold(world.s, 0, true));
	ask(0, 2);
	expect_eq(fill(), 0);
	expect_eq(holds(0), 2);
}

SCENARIO(limits, draining_admits_nobody_and_stopping_grants_nothing)
{
	add_nodes(1, SLOTS(8));
	add_app(0, .queue = "p.q");
	set("queue.root.p.state", "draining");
	expect_eq(queue_stats("p.q").state, LM_QUEUE_DRAINING);
	expect_eq(try_app(1, .queue = "p.q"), -ESHUTDOWN);
	expect_eq(try_app(1, .queue = "p.new"), -ESHUTDOWN);
	add_app(1, .queue = "p.q", .flags = LM_APP_RECOVERED);
	ask(0, 1);
	expect_eq(fill(), 1);

	set("queue.root.p.state", "stopped");
	ask(0, 1, .nr_hosts = 1);
	run(10);
	expect_eq(holds(0), 1);
	set("queue.root.p.state", "running");
	expect_eq(fill(), 1);
}

SCENARIO(limits, a_move_takes_usage_and_requests_along)
{
	add_nodes(2, SLOTS(4));
	add_app(0, .queue = "a.x");
	ask(0, 8, .nr_hosts = 2, .strict = true);
	expect_eq(beat(0), 4);
	ok(lm_app_move(world.s, 0, "b.y", 0, NULL));
	verify();
	expect_text(app_stats(0).queue, "root.b.y");
	expect_eq(queue_holds("a"), 0);
	expect_eq(queue_stats("b").pending, 4);
	expect_eq(beat(1), 4);
	expect_eq(queue_holds("b"), 8);
}

SCENARIO(limits, a_move_respects_limits_below_the_common_ancestor)
{
	add_nodes(1, SLOTS(8));
	queue("p")->max.amount = SLOTS(4);
	queue("p")->max_running_apps = 1;
	queue("p.a");
	queue("small")->max.amount = SLOTS(3);
	queue("single")->max_running_apps = 1;
	configure();
	set("queue.root.closed.state", "draining");
	add_busy_app(0, "p.a", 0);
	add_app(1, .queue = "single");
	expect_eq(fill(), 4);

	ok(lm_app_move(world.s, 0, "p.b", 0, NULL));
	ok(lm_app_move(world.s, 0, "p.b", 0, NULL));
	expect_eq(lm_app_move(world.s, 0, "small", 0, &world.err), -EDQUOT);
	expect_text(world.err.text, "root.small");
	expect_eq(lm_app_move(world.s, 0, "single", 0, NULL), -EDQUOT);
	expect_eq(lm_app_move(world.s, 0, "closed", 0, NULL), -ESHUTDOWN);
	expect_eq(lm_app_move(world.s, 0, "p", 0, NULL), -EISDIR);
	expect_eq(lm_app_move(world.s, 0, "small.x", 0, NULL), -ENOTDIR);
	expect_text(app_stats(0).queue, "root.p.b");

	ok(lm_app_move(world.s, 0, "small", LM_MOVE_FORCE, NULL));
	expect_eq(queue_holds("small"), 4);
	expect_eq(fill(), 0);
}
