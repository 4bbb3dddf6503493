// SPDX-License-Identifier: Apache-2.0
/* What a priority may take from others, and what it may not. */
#include "tests/core/world.h"

enum { FIRST, SECOND, MANY };

static void set_up(enum lm_policy policy)
{
	set("preempt.enabled", "1");
	queue("root")->fair_timeout_ms = 5000;
	queue("root")->policy = policy == LM_POLICY_DRF ? policy :
							  LM_POLICY_FAIR;
	queue("q")->policy = policy;
	queue("q")->fair_threshold = 1;
	configure();
	add_nodes(4, SLOTS(4));
}

static void submit(int app, int priority, int tasks)
{
	add_app(app, .queue = "q", .priority = priority);
	ask(app, tasks);
	run(2);
}

SCENARIO(priority, an_urgent_job_displaces_lower_ones_however_small)
{
	set_up(LM_POLICY_PRIORITY);
	for (int app = MANY; app < MANY + 16; app++)
		submit(app, 1, 1);
	submit(FIRST, 5, 4);
	run(20);
	expect_eq(holds(FIRST), 4);
	run(300);
	expect_eq(notices(LM_NOTICE_KILL), 4);
}

SCENARIO(priority, it_does_so_at_its_queues_limit_on_an_idle_cluster)
{
	for (int by_count = 0; by_count < 2; by_count++) {
		note("by count %d", by_count);
		restart();
		if (by_count)
			queue("q")->max_containers = 6;
		else
			queue("q")->max.amount = SLOTS(6);
		set_up(LM_POLICY_PRIORITY);
		submit(FIRST, 1, 6);
		submit(SECOND, 5, 2);
		run(20);
		expect_eq(holds(SECOND), 2);
		run(300);
		expect_eq(notices(LM_NOTICE_KILL), 2);
	}
}

SCENARIO(priority, nothing_in_a_leaf_takes_from_a_higher_one)
{
	for (int policy = 0; policy <= LM_POLICY_PLAN; policy++) {
		note("policy %d", policy);
		restart();
		set_up(policy);
		submit(FIRST, 200, 16);
		submit(SECOND, 20, 16);
		run(100);
		expect_eq(world.nr_notices, 0);
	}
}

static int kills_for(enum lm_policy policy, double threshold, int priority)
{
	restart();
	set_up(policy);
	queue("q")->fair_threshold = threshold;
	configure();
	submit(FIRST, 0, 16);
	submit(SECOND, priority, 16);
	run(300);
	return notices(LM_NOTICE_KILL);
}

SCENARIO(priority, under_fair_and_drf_it_adds_no_kills)
{
	for (int round = 0; round < 4; round++) {
		enum lm_policy policy = round & 1 ? LM_POLICY_DRF :
						    LM_POLICY_FAIR;
		double threshold = round & 2 ? 1 : 0.5;

		note("round %d", round);
		expect_eq(kills_for(policy, threshold, 0), 8 * threshold);
		expect_eq(kills_for(policy, threshold, 10), 8 * threshold);
	}
}

SCENARIO(priority, a_queue_and_its_parent_cap_it)
{
	set("queue.root.max_priority", "3");
	set_up(LM_POLICY_PRIORITY);
	submit(FIRST, 3, 8);
	submit(SECOND, 9, 16);
	run(100);
	expect_eq(app_stats(SECOND).priority, 3);
	expect_eq(world.nr_notices, 0);

	set("queue.root.max_priority", "100");
	set("queue.root.q.max_priority", "5");
	run(30);
	expect_eq(app_stats(SECOND).priority, 5);
	expect_eq(holds(SECOND), 16);
}

/* The first holds enough of its share not to be starved, and the second holds none. */
SCENARIO(priority, room_that_is_made_in_a_fifo_leaf_goes_to_the_first_in_line)
{
	set("preempt.enabled", "1");
	queue("root")->fair_timeout_ms = 5000;
	queue("q")->policy = LM_POLICY_FIFO;
	configure();
	add_nodes(4, SLOTS(4));
	submit(FIRST, 0, 3);
	add_busy_app(MANY, "other", 0);
	run(2);
	ask(FIRST, 1);
	submit(SECOND, 0, 1);
	while (!holds(SECOND) && world.now_ms < 60000)
		run(1);
	expect_eq(holds(SECOND), 1);
	expect_eq(holds(FIRST), 4);
	run(300);
	expect_eq(notices(LM_NOTICE_KILL), 2);
}
