// SPDX-License-Identifier: Apache-2.0
/* The knobs and limits that hold preemption back. */
#include "tests/core/world.h"

enum { HOG, STARVED, THIRD };

#define MINUTE_MS 60000

static int64_t kill_ms[64];
static int nr_kills;

static void note_kill(const struct task *task)
{
	(void)task;
	expect(nr_kills < (int)ARRAY_SIZE(kill_ms));
	kill_ms[nr_kills++] = world.now_ms;
}

/* The hog fills 40 slots of root.p.a. */
static void hog_cluster(void)
{
	set("preempt.enabled", "1");
	queue("root")->fair_timeout_ms = 1000;
	queue("root")->fair_threshold = 1;
	configure();
	add_nodes(5, SLOTS(8));
	add_busy_app(HOG, "p.a", 0);
	run(8);
	expect_eq(holds(HOG), 40);
	world.on_kill = note_kill;
}

SCENARIO(preempt_limits, a_container_runs_for_its_least_time)
{
	set("queue.root.p.min_run_ms", "100000");
	hog_cluster();
	add_busy_app(STARVED, "b", 0);
	run(110);
	expect_eq(holds(STARVED), 20);
	expect_between(kill_ms[0], 100000, 110000);
}

SCENARIO(preempt_limits, no_minute_has_more_kills_than_the_rate)
{
	set("queue.root.p.kills_per_min", "6");
	hog_cluster();
	add_busy_app(THIRD, "c", 0);
	add_app(STARVED, .queue = "b");
	ask(STARVED, 100, .size = SLOTS(2));
	run(420);
	expect_between(holds(HOG), 13, 15);
	for (int i = 6; i < nr_kills; i++)
		expect(kill_ms[i] - kill_ms[i - 6] >= MINUTE_MS);
}

SCENARIO(preempt_limits, a_round_warns_no_more_than_its_part)
{
	set("preempt.round_part", "0.1");
	set("preempt.round_ms", "30000");
	hog_cluster();
	add_busy_app(STARVED, "b", 0);
	add_busy_app(THIRD, "b", 0);
	run(29);
	expect_eq(notices(LM_NOTICE_WARN), 4);
	run(30);
	expect_eq(notices(LM_NOTICE_WARN), 8);
	run(150);
	expect_eq(holds(HOG), 20);
}

SCENARIO(preempt_limits, observing_logs_a_plan_and_changes_nothing)
{
	set("preempt.observe_only", "1");
	hog_cluster();
	add_busy_app(STARVED, "b", 0);
	run(60);
	expect_eq(world.nr_notices, 0);
	expect_text(world.last_logged, "would kill 20 containers to start 20");
	set("preempt.observe_only", "0");
	run(20);
	expect_eq(holds(STARVED), 20);
}

SCENARIO(preempt_limits, a_leaf_may_be_closed_to_its_own_applications)
{
	set("queue.root.p.preempt_within", "0");
	hog_cluster();
	add_busy_app(THIRD, "p.a", 0);
	add_busy_app(STARVED, "b", 0);
	run(60);
	expect_eq(holds(STARVED), 20);
	expect_eq(nr_kills, 20);
	set("queue.root.p.preempt_within", "1");
	run(60);
	expect_eq(holds(THIRD), 10);
}

SCENARIO(preempt_limits, without_balance_it_stops_at_the_steady_share)
{
	set("preempt.balance", "0");
	queue("b")->weight = 1;
	queue("idle")->weight = 2;
	hog_cluster();
	add_busy_app(STARVED, "b", 0);
	run(100);
	expect_eq(holds(STARVED), 10);
	expect_eq(nr_kills, 10);
}

SCENARIO(preempt_limits, a_lowered_limit_kills_nothing_even_for_a_priority)
{
	static const char *const limits[][2] = {
		{ "queue.root.p.a.max_containers", "4" },
		{ "queue.root.p.max_mb", "4096" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(limits); i++) {
		restart();
		set("queue.root.p.a.policy", "fifo");
		hog_cluster();
		set(limits[i][0], limits[i][1]);
		add_app(STARVED, .queue = "p.a", .priority = 1);
		ask(STARVED, 1);
		run(60);
		expect_eq(nr_kills, 0);
	}
}

/* One who has all that it asked for is last in line, and first again after any loss. */
SCENARIO(preempt_limits, users_in_line_do_not_take_turns_to_kill)
{
	set("preempt.enabled", "1");
	queue("root")->fair_timeout_ms = 1000;
	queue("a")->policy = LM_POLICY_FIFO;
	queue("a")->user_min = 0.9;
	configure();
	add_nodes(5, SLOTS(8));
	add_app(STARVED, .queue = "a", .user = "ann");
	ask(STARVED, 10);
	add_app(HOG, .queue = "a", .user = "bob");
	ask(HOG, 100);
	add_app(THIRD, .queue = "a", .user = "cy");
	ask(THIRD, 100);
	run(200);
	world.on_kill = note_kill;
	run(200);
	expect_eq(nr_kills, 0);
	expect_eq(holds(STARVED), 10);
}

SCENARIO(preempt_limits, a_user_with_little_to_run_leaves_its_part_to_the_next)
{
	queue("a")->policy = LM_POLICY_FIFO;
	queue("a")->user_min = 0.5;
	configure();
	add_nodes(10, SLOTS(10));
	add_app(HOG, .queue = "a", .user = "bob");
	ask(HOG, 1000);
	add_app(THIRD, .queue = "a", .user = "cy");
	ask(THIRD, 4);
	add_app(STARVED, .queue = "a", .user = "ann");
	ask(STARVED, 1000);
	update();
	fill();
	expect_near(holds(HOG), 50, 1);
	expect_near(holds(STARVED), 46, 1);
}

SCENARIO(preempt_limits, idle_room_far_from_the_data_is_not_earmarked)
{
	set("preempt.enabled", "1");
	set("preempt.utilization", "0");
	queue("root")->fair_timeout_ms = 1000;
	configure();
	world.rack_nodes = 4;
	add_nodes(16, SLOTS(2));
	add_app(HOG, .queue = "a");
	place(HOG, 5, SLOTS(2));
	place(HOG, 14, SLOTS(1));
	add_app(STARVED, .queue = "b");
	ask(STARVED, 1, .first_host = 5, .nr_hosts = 1);
	run(10);
	expect_eq(world.apps[STARVED].by_locality[LM_RACK_LOCAL], 1);
}
