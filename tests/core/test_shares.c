// SPDX-License-Identifier: Apache-2.0
/* Who goes first, and what each ends up with. */
#include <limits.h>

#include "tests/core/world.h"

static const char *const fair_policies[] = { "fair", "drf" };

/* Two queues of each usage, weight and minimum, so that there are ties. */
#define RIVALS	     36
#define USAGE_OF(i)  ((i) % 3 * 2)
#define WEIGHT_OF(i) ((i) / 3 % 3)
#define MIN_OF(i)    ((i) / 9 % 2 * 2)

/* Only these three have demand. Return: the one that gets the free slot. */
static int contest(int a, int b, int c)
{
	const int rivals[] = { a, b, c };
	int winner;

	for (int i = 0; i < 3; i++)
		ask(rivals[i], 4);
	expect_eq(beat(0), 1);
	winner = last_grant()->app;
	end_task(last_grant()->container, 0);
	for (int i = 0; i < 3; i++)
		ask(rivals[i], 0);
	expect(winner == a || winner == b || winner == c);
	return winner;
}

/* Equal only where the rules leave the choice to the id. */
static double rank_of(int i)
{
	if (USAGE_OF(i) < MIN_OF(i))
		return -1;
	return WEIGHT_OF(i) ? (double)USAGE_OF(i) / WEIGHT_OF(i) : 100;
}

static void add_rivals(const char *policy)
{
	add_nodes(1, SLOTS(1));
	add_nodes(RIVALS, SLOTS(4));
	set("queue.root.policy", policy);
	for (int i = 0; i < RIVALS; i++) {
		queue(text("q%d", i))->weight = WEIGHT_OF(i);
		queue(text("q%d", i))->min = SLOTS(MIN_OF(i));
	}
	configure();
	for (int i = 0; i < RIVALS; i++) {
		add_app(i, .queue = text("q%d", i));
		if (USAGE_OF(i) > 0)
			place(i, i + 1, SLOTS(USAGE_OF(i)));
	}
}

/* YARN-4743. Distinct numbers of wins mean that the order has no cycle. */
static void check_order_is_total(void)
{
	int wins[RIVALS] = { 0 };

	for (int a = 0; a < RIVALS; a++) {
		for (int b = 0; b < a; b++) {
			int winner = contest(a, b, b);

			note("rivals %d and %d", a, b);
			expect_eq(contest(b, a, a), winner);
			expect(rank_of(winner) <= rank_of(a + b - winner));
			wins[winner]++;
		}
	}
	for (int i = 0; i < RIVALS * RIVALS * RIVALS; i++) {
		int a = i % RIVALS, b = i / RIVALS % RIVALS;
		int c = i / RIVALS / RIVALS, best = wins[a] > wins[b] ? a : b;

		if (a >= b || b >= c)
			continue;
		note("rivals %d, %d and %d", a, b, c);
		expect(wins[a] != wins[b] && wins[b] != wins[c]);
		expect_eq(contest(a, b, c), wins[best] > wins[c] ? best : c);
	}
}

SCENARIO(shares, the_order_is_total)
{
	for (size_t i = 0; i < ARRAY_SIZE(fair_policies); i++) {
		restart();
		add_rivals(fair_policies[i]);
		check_order_is_total();
	}
}

SCENARIO(shares, ten_that_arrive_together_get_a_tenth_each)
{
	for (int round = 0; round < 8; round++) {
		bool local = round & 1, own_queues = round & 2;

		note("round %d", round);
		restart();
		set("queue.root.policy", fair_policies[round / 4]);
		set("queue.root.q.policy", fair_policies[round / 4]);
		add_nodes(600, SLOTS(8));
		for (int app = 0; app < 10; app++) {
			add_app(app,
				.queue = own_queues ? text("q%d", app) : "q");
			ask(app, 4800, .nr_hosts = local ? 600 : 0);
		}
		expect_eq(fill(), 4800);
		for (int app = 0; app < 10; app++)
			expect_near(holds(app), 480, 24);
	}
}

static void check_a_is_given_nothing(struct task *task)
{
	if (task->grant.app != 1)
		expect(queue_holds("b") >= 200 * 0.95 - 1);
}

SCENARIO(shares, more_applications_win_a_queue_nothing)
{
	for (int local = 0; local < 2; local++) {
		note("local %d", local);
		restart();
		add_nodes(50, SLOTS(8));
		add_busy_app(0, "a", 0);
		add_app(1, .queue = "b");
		ask(0, 300);
		ask(1, 100);
		world.apps[1].task_ms = 4000;
		world.jitter = true;
		expect_eq(fill(), 400);
		ask(1, ENDLESS, .nr_hosts = local * 50);
		for (int app = 2; app < 52; app++) {
			add_app(app, .queue = "a");
			ask(app, ENDLESS, .nr_hosts = local * 50);
		}
		world.on_grant = check_a_is_given_nothing;
		for (int second = 0; second < 30; second++) {
			for (int i = 0; i < 10; i++)
				end_task(task_of(0)->grant.container, 0);
			run(1);
			if (queue_holds("b") >= 190)
				break;
		}
		expect(queue_holds("b") >= 190);
	}
}

/* YARN-2026 */
SCENARIO(shares, idle_siblings_take_no_share)
{
	add_nodes(10, SLOTS(10));
	queue("low")->weight = 2;
	queue("high")->weight = 8;
	for (int i = 0; i < 10; i++)
		queue(text("high.c%d", i));
	configure();
	add_app(0, .queue = "low");
	ask(0, 95);
	world.apps[0].task_ms = 10000;
	run(2);
	expect_eq(holds(0), 95);

	ask(0, ENDLESS);
	add_busy_app(1, "high.c3", 10000);
	update();
	expect_near(gb(queue_stats("high.c3").share), 80, 0.01);
	expect_near(gb(queue_stats("high.c3").fair_share), 80, 0.01);
	expect_near(gb(queue_stats("high.c3").steady_share), 8, 0.01);
	expect_eq(gb(queue_stats("high.c4").fair_share), 0);
	run(600);
	expect_near(holds(1), 80, 4);
}

/* YARN-1458 */
SCENARIO(shares, weight_0_gets_only_what_nobody_wants)
{
	add_nodes(1, SLOTS(8));
	queue("a")->weight = 0;
	queue("b")->weight = 0;
	configure();
	add_app(0, .queue = "a");
	add_app(1, .queue = "b");
	ask(0, 2);
	ask(1, 6);
	run(10);
	expect_eq(holds(0), 2);
	expect_eq(holds(1), 6);

	ask(0, ENDLESS, .nr_hosts = 1);
	ask(1, ENDLESS, .nr_hosts = 1);
	add_busy_app(2, "weighted", 0);
	for (int i = 0; i < 8; i++) {
		end_task(task_of(i >= 2)->grant.container, 0);
		run(1);
		expect_eq(holds(2), i + 1);
	}
}

SCENARIO(shares, two_queues_of_weight_0_share_what_is_left)
{
	add_nodes(4, SLOTS(8));
	queue("a")->weight = 0;
	queue("b")->weight = 0;
	configure();
	add_busy_app(0, "a", 0);
	add_busy_app(1, "b", 0);
	expect_eq(fill(), 32);
	expect_near(holds(0), 16, 1);
}

/* YARN-8833 */
SCENARIO(shares, huge_minima_do_not_overflow)
{
	static const int64_t minima[] = { INT_MAX, LM_MAX_AMOUNT, INT64_MAX };

	for (size_t i = 0; i < ARRAY_SIZE(minima); i++) {
		note("minimum %zu", i);
		restart();
		add_nodes(2, SLOTS(8));
		queue("a")->min = LM_RES(minima[i], minima[i]);
		queue("b")->min = LM_RES(minima[i], minima[i]);
		configure();
		add_busy_app(0, "a", 0);
		add_busy_app(1, "b", 0);
		run(2);
		expect_eq(holds(0), 8);
		expect_eq(holds(1), 8);
		expect_near(gb(queue_stats("a").share), 8, 0.01);
	}
}

/* YARN-8833 */
SCENARIO(shares, huge_maxima_do_not_overflow)
{
	add_nodes(2, LM_RES(1000000000, 1000000));
	queue("a")->max.amount.v[LM_MEMORY_MB] = 1000000000;
	queue("b")->max.amount.v[LM_MEMORY_MB] = LONG_MAX;
	configure();
	for (int app = 0; app < 2; app++) {
		add_app(app, .queue = app ? "b" : "a");
		ask(app, INT32_MAX, .size = LM_RES(100000000, 1));
	}
	run(2);
	for (int app = 0; app < 2; app++) {
		struct lm_queue_stats q = queue_stats(app ? "b" : "a");

		expect_near(q.share.v[LM_MEMORY_MB], 1e9, 1);
		expect_near(q.fair_share.v[LM_MEMORY_MB], 1e9, 1);
		expect_eq(q.used.v[LM_MEMORY_MB], 1e9);
	}
}

SCENARIO(shares, extreme_weights_and_amounts_keep_their_order)
{
	add_nodes(100, LM_RES(LM_MAX_AMOUNT, LM_MAX_AMOUNT));
	queue("a")->weight = 3000;
	queue("b")->weight = 1000;
	queue("c")->weight = 0.001;
	configure();
	for (int app = 0; app < 3; app++) {
		add_app(app, .queue = text("%c", 'a' + app));
		ask(app, INT32_MAX, .size = LM_RES(LM_MAX_AMOUNT, 1));
	}
	run(3);
	expect_near(holds(0), 75, 2);
	expect_near(holds(1), 25, 2);
	expect(holds(2) <= 1);
}

static double mean_held(int app, int seconds)
{
	double sum = 0;

	for (int i = 0; i < seconds; i++) {
		run(1);
		sum += holds(app);
	}
	return sum / seconds;
}

SCENARIO(shares, local_work_does_not_crowd_out_the_rest)
{
	for (int round = 0; round < 4; round++) {
		note("round %d", round);
		restart();
		world.jitter = true;
		world.rack_nodes = 10;
		add_nodes(100, SLOTS(4));
		add_app(0, .queue = "a");
		ask(0, ENDLESS, .nr_hosts = 100);
		world.apps[0].task_ms = world.apps[1].task_ms = 10000;
		run(5);
		add_app(1, .queue = round & 1 ? "a" : "b");
		ask(1, ENDLESS, .nr_hosts = round & 2 ? 3 : 0);
		run(120);
		expect_near(mean_held(1, 120), 200, 0.05 * 400);
	}
}

SCENARIO(shares, three_take_turns_on_two_slots)
{
	for (int round = 0; round < 4; round++) {
		note("round %d", round);
		restart();
		add_nodes(round & 1 ? 2 : 1, SLOTS(round & 1 ? 1 : 2));
		for (int app = 0; app < 3; app++)
			add_busy_app(app, round & 2 ? text("q%d", app) : "q",
				     10000);
		run(1800);
		for (int app = 0; app < 3; app++)
			expect_near(world.apps[app].granted, 120, 6);
	}
}

SCENARIO(shares, a_half_life_of_0_remembers_nothing)
{
	set("sched.half_life_ms", "0");
	add_nodes(10, SLOTS(10));
	add_busy_app(0, "a", 0);
	run(1);
	add_busy_app(1, "b", 0);
	run(60);
	while (task_of(0))
		end_task(task_of(0)->grant.container, 0);
	expect_eq(fill(), 100);
	expect_near(holds(1), 50, 1);
}

SCENARIO(shares, a_burst_between_two_passes_is_shared_by_queue)
{
	for (int local = 0; local < 2; local++) {
		note("local %d", local);
		restart();
		add_nodes(100, SLOTS(16));
		update();
		for (int app = 0; app < 1010; app++) {
			add_app(app, .queue = app < 1000 ? "a" : "b");
			ask(app, 1000, .nr_hosts = local * 100);
		}
		expect_eq(fill(), 1600);
		expect_near(queue_holds("b"), 800, 0.025 * 1600);
	}
}

SCENARIO(shares, a_queue_under_its_minimum_goes_first)
{
	add_nodes(10, SLOTS(10));
	queue("big")->weight = 100;
	queue("small")->min = SLOTS(30);
	configure();
	add_busy_app(0, "big", 0);
	add_busy_app(1, "small", 0);
	for (int node = 0; node < 3; node++)
		expect_eq(beat(node), 10);
	expect_eq(holds(1), 30);
	fill();
	expect_eq(holds(1), 30);
}

SCENARIO(shares, entitlement_stops_at_demand_and_fair_share_does_not)
{
	add_nodes(10, SLOTS(10));
	add_app(0, .queue = "a");
	ask(0, 10);
	add_busy_app(1, "b", 0);
	add_busy_app(2, "b", 0);
	update();
	expect_near(gb(queue_stats("a").demand), 10, 0);
	expect_near(gb(queue_stats("a").share), 10, 0.01);
	expect_near(gb(queue_stats("b").share), 90, 0.01);
	expect_near(gb(app_stats(1).share), 45, 0.01);
	expect_near(gb(queue_stats("a").fair_share), 50, 0.01);
	expect_near(stats().shortfall, 1, 0.001);
	run(2);
	expect_near(stats().shortfall, 0, 0.001);
}

/* The example of Ghodsi et al., "Dominant Resource Fairness", ten times over. */
SCENARIO(shares, drf_equalises_dominant_shares)
{
	add_nodes(1, LM_RES(180 * 1024, 90));
	set("queue.root.policy", "drf");
	set("queue.root.q.policy", "drf");
	for (int round = 0; round < 2; round++) {
		add_app(0, .queue = round ? "q" : "a");
		add_app(1, .queue = round ? "q" : "b");
		ask(0, ENDLESS, .size = LM_RES(4096, 1));
		ask(1, ENDLESS, .size = LM_RES(1024, 3));
		fill();
		expect_near(holds(0), 30, 1);
		expect_near(holds(1), 20, 1);
		remove_app(0);
		remove_app(1);
	}
}

SCENARIO(shares, drf_counts_named_resources)
{
	struct lm_res node = SLOTS(64), task = GB(1);
	int gpu = lm_resource_define(world.s, "yarn.io/gpu");

	node.v[gpu] = 8;
	task.v[gpu] = 1;
	add_nodes(1, node);
	set("queue.root.policy", "drf");
	add_app(0, .queue = "gpus");
	ask(0, ENDLESS, .size = task);
	add_busy_app(1, "plain", 0);
	set("sched.max_assign", "36");
	expect_eq(beat(0), 36);
	expect_near(holds(0), 4, 1);
}

SCENARIO(shares, size_based_weight_favours_the_larger_demand)
{
	add_nodes(10, SLOTS(100));
	set("sched.size_based_weight", "1");
	add_app(0, .queue = "q");
	add_app(1, .queue = "q");
	ask(0, 1 << 10); /* 2^20 MB */
	ask(1, 1 << 30);
	update();
	expect_eq(fill(), 1000);
	expect_near(holds(0), 1000 * 20 / 60.0, 10);
}

SCENARIO(shares, a_weight_can_change_under_load)
{
	world.jitter = true;
	add_nodes(20, SLOTS(10));
	add_busy_app(0, "a", 10000);
	add_busy_app(1, "b", 10000);
	expect_near(mean_held(0, 60), 100, 4);
	set("queue.root.a.weight", "3");
	run(60);
	expect_near(mean_held(0, 60), 150, 4);
}

SCENARIO(shares, headroom_is_the_least_of_share_maximum_and_free_room)
{
	uint32_t most = rack(0);

	world.rack_nodes = 9;
	add_nodes(10, SLOTS(10));
	add_app(0, .queue = "a");
	add_app(1, .queue = "b");
	place(0, 0, SLOTS(10));
	update();
	expect_near(gb(app_stats(0).headroom), 40, 0.01);

	queue("a")->max.amount = SLOTS(30);
	configure();
	update();
	expect_near(gb(app_stats(0).headroom), 20, 0.01);

	ok(lm_app_blacklist(world.s, 0, &most, 1));
	expect_near(gb(app_stats(0).headroom), 10, 0.01);
}
