// SPDX-License-Identifier: Apache-2.0
/* Speeds that are learnt, and the plan policy that uses them. */
#include <string.h>

#include "tests/core/world.h"

#define NODES	8
#define SLOW_MS 30000

static const char *const kinds[] = { "migrate", "sort" };
static int speedup;

/* Application a is of kind a % 2, which is fast on the nodes of that parity. */
static void set_duration(struct task *task)
{
	bool fast = task->grant.app % 2 == task->grant.node % 2;

	task->end_ms = world.now_ms + SLOW_MS / (fast ? speedup : 1);
}

static void start(const char *policy, int times_as_fast)
{
	restart();
	speedup = times_as_fast;
	world.on_grant = set_duration;
	set("queue.root.q.policy", policy);
	add_nodes(NODES, SLOTS(4));
}

static void submit_batch(int batch)
{
	for (int app = 2 * batch; app < 2 * batch + 2; app++) {
		add_app(app, .queue = "q", .kind = kinds[app % 2]);
		ask(app, 160);
	}
}

/* Return: the seconds that it took. */
static int finish_batch(int batch)
{
	int seconds = 0;

	for (; gb(queue_stats("q").demand) > 0; seconds++) {
		expect(seconds < 2000);
		run(1);
	}
	remove_app(2 * batch);
	remove_app(2 * batch + 1);
	return seconds;
}

static int second_batch_s(const char *policy, int times_as_fast)
{
	start(policy, times_as_fast);
	submit_batch(0);
	finish_batch(0);
	submit_batch(1);
	return finish_batch(1);
}

/* Three times as fast on half of the nodes is 1.5 and 0.5 of the mean. */
static int check_speed(void *nr, const struct lm_speed *speed)
{
	bool fast = !strcmp(speed->kind, kinds[speed->node % 2]);

	cr_assert_str_eq(speed->host, text("h%d", (int)speed->node));
	expect_near(speed->mean_ms, fast ? SLOW_MS / 3.0 : SLOW_MS, 1000);
	expect(speed->samples > 0);
	expect(fast ? speed->speed > 1.4 : speed->speed < 0.7);
	++*(int *)nr;
	return 0;
}

static int count_speeds(void)
{
	int nr = 0;

	ok(lm_speed_walk(world.s, check_speed, &nr));
	return nr;
}

SCENARIO(plan, speeds_are_learnt_from_tasks_that_finish)
{
	start("plan", 3);
	submit_batch(0);
	run(2);
	end_task(task_of(0)->grant.container, 0);
	expect_eq(count_speeds(), 0);
	finish_batch(0);
	expect_eq(count_speeds(), 2 * NODES);
	remove_node(3);
	expect_eq(count_speeds(), 2 * (NODES - 1));
}

SCENARIO(plan, tasks_go_where_they_are_fast)
{
	int fair_s = second_batch_s("fair", 3);

	expect_eq(stats().plans, 0);
	expect_between(second_batch_s("plan", 3), 100, 0.8 * fair_s);
	expect(stats().plans > 0);
}

SCENARIO(plan, like_nodes_lose_nothing_by_it)
{
	int fair_s = second_batch_s("fair", 1);

	expect_near(second_batch_s("plan", 1), fair_s, 0.03 * fair_s);
}

SCENARIO(plan, a_plan_that_is_overtaken_strands_no_task)
{
	for (int how = 0; how < 3; how++) {
		note("way %d", how);
		start("plan", 3);
		submit_batch(0);
		finish_batch(0);
		submit_batch(1);
		run(15);
		for (int node = 0; how == 0 && node < NODES; node += 2)
			remove_node(node);
		if (how == 1)
			set("queue.root.q.policy", "fair");
		if (how == 2)
			ask(3, 0);
		run(15);
		expect_eq(gb(stats().used), gb(stats().capacity));
		finish_batch(1);
	}
}
