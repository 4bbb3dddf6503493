// SPDX-License-Identifier: Apache-2.0
/* Take-back, release, recovery, and nodes that come and go. */
#include "tests/core/world.h"

static void expect_totals(int node_gb, int queue_gb, int capacity_gb)
{
	verify();
	expect_eq(gb(stats().used), node_gb);
	expect_eq(gb(queue_stats("root").used), queue_gb);
	expect_eq(gb(stats().capacity), capacity_gb);
}

/* A grant that the world does not keep track of. */
static uint64_t grant_one(int node)
{
	expect_eq(lm_heartbeat(world.s, node, &world.beat), 1);
	return last_grant()->container;
}

static uint64_t run_one_task(void)
{
	add_nodes(2, SLOTS(1));
	add_app(0, .queue = "q");
	ask(0, 1);
	return grant_one(0);
}

/* YARN-3933 */
SCENARIO(books, a_container_ends_only_once)
{
	uint64_t container = run_one_task();

	ok(lm_release(world.s, container, LM_RELEASE_FINISHED));
	ask(0, 1);
	expect(grant_one(0) != container);
	expect_eq(lm_release(world.s, container, 0), -ENOENT);
	expect_eq(lm_release(world.s, container, LM_RELEASE_LINGER), -ENOENT);
	expect_eq(lm_take_back(world.s, container), -ENOENT);
	expect_eq(lm_resize(world.s, container, &GB(1), 0, NULL), -ENOENT);
	expect_totals(1, 1, 2);
	expect_eq(stats().releases, 1);
}

SCENARIO(books, a_node_may_be_unknown_or_come_back_at_another_size)
{
	uint64_t container = run_one_task();
	struct lm_node_opts again = LM_INIT(lm_node_opts, .host = "h0",
					    .rack = "/elsewhere",
					    .capacity = SLOTS(5));

	expect_eq(lm_node_remove(world.s, 7), -ENOENT);
	expect_eq(lm_node_add(world.s, 0, &again), -EEXIST);
	expect_totals(1, 1, 2);
	remove_node(0);
	expect_eq(lm_node_remove(world.s, 0), -ENOENT);
	expect_eq(lm_heartbeat(world.s, 0, &world.beat), -ENOENT);
	expect_eq(lm_release(world.s, container, 0), -ENOENT);
	expect_totals(0, 0, 1);
	ok(lm_node_add(world.s, 0, &again));
	expect_totals(0, 0, 6);
	ask(0, 10);
	expect_eq(beat(0), 5);
}

SCENARIO(books, an_application_may_die_before_its_master_starts)
{
	add_nodes(1, SLOTS(2));
	for (int round = 0; round < 4; round++) {
		add_app(0, .queue = "q");
		ask(0, 1, .flags = LM_REQUEST_MASTER);
		update();
		if (round % 2)
			grant_one(0);
		ok(lm_app_remove(world.s, 0, 0));
		expect_eq(lm_app_remove(world.s, 0, 0), -ENOENT);
		expect_totals(0, 0, 2);
		expect_eq(gb(queue_stats("root").masters), 0);
		expect_eq(fill(), 0);
	}
}

SCENARIO(books, a_lingering_container_holds_only_its_node)
{
	uint64_t container = run_one_task();

	ask(0, 1);
	for (int again = 0; again < 2; again++) {
		ok(lm_release(world.s, container, LM_RELEASE_LINGER));
		expect_totals(1, 0, 2);
		expect_eq(holds(0), 0);
		expect_eq(node_stats(0).containers, 1);
		expect_eq(beat(0), 0);
	}
	ok(lm_release(world.s, container, 0));
	expect_totals(0, 0, 2);
	expect_eq(beat(0), 1);
}

SCENARIO(books, a_lingering_container_outlives_its_application)
{
	uint64_t container = run_one_task();

	ask(0, 1);
	grant_one(1);
	ok(lm_app_remove(world.s, 0, LM_RELEASE_LINGER));
	add_app(0, .queue = "another");
	expect_totals(2, 0, 2);
	ok(lm_release(world.s, container, 0));
	expect_totals(1, 0, 2);
	remove_node(1);
	expect_totals(0, 0, 1);
}

SCENARIO(books, a_take_back_restores_each_count_that_the_grant_lowered)
{
	world.rack_nodes = 2;
	set("locality.node_delay_ms", "0");
	set("locality.rack_delay_ms", "0");
	add_nodes(3, SLOTS(4));
	add_app(0, .queue = "q");
	ask(0, 1, .nr_hosts = 1);
	update();
	for (int round = 0; round < 6; round++) {
		uint64_t container = grant_one(round % 3);

		expect_eq(last_grant()->locality, round % 3);
		expect_eq(stats().grants[round % 3], 1);
		ok(lm_take_back(world.s, container));
		expect_eq(stats().grants[round % 3], 0);
		expect_eq(stats().pending, 1);
		expect_totals(0, 0, 12);
	}
	ask_counts(0, { rack(0), 9, 1 }, { LM_ANYWHERE, 9, 1 });
	expect_eq(fill(), 1);
}

SCENARIO(books, a_take_back_yields_to_a_later_ask)
{
	for (int count = 0; count < 3; count++) {
		uint64_t container;

		restart();
		container = run_one_task();
		ask(0, count);
		ok(lm_take_back(world.s, container));
		expect_eq(stats().pending, count);
	}
}

SCENARIO(books, a_node_that_shrinks_kills_nothing)
{
	add_nodes(1, SLOTS(4));
	add_busy_app(0, "q", 0);
	expect_eq(fill(), 4);
	ok(lm_node_resize(world.s, 0, &SLOTS(2)));
	expect_totals(4, 4, 2);
	for (int left = 3; left >= 2; left--) {
		end_task(task_of(0)->grant.container, 0);
		run(1);
		expect_eq(holds(0), left);
	}
	ok(lm_node_resize(world.s, 0, &SLOTS(6)));
	expect_eq(beat(0), 4);
	expect_eq(gb(node_stats(0).capacity), 6);
}

SCENARIO(books, a_draining_node_is_given_nothing)
{
	add_nodes(1, SLOTS(4));
	add_busy_app(0, "q", 0);
	ok(lm_node_drain(world.s, 0, true));
	run(5);
	expect_eq(holds(0), 0);
	ok(lm_node_drain(world.s, 0, false));
	expect_eq(beat(0), 4);
}

static int add_node_running(uint64_t node, const struct lm_running *running,
			    size_t nr)
{
	struct lm_node_opts opts =
		LM_INIT(lm_node_opts, .host = "recovered", .capacity = SLOTS(2),
			.running = running, .nr_running = nr);

	return lm_node_add(world.s, node, &opts);
}

SCENARIO(books, recovery_books_facts_whatever_the_limits)
{
	const struct lm_running running[] = {
		{ .container = UINT64_MAX,
		  .flags = LM_CONTAINER_MASTER,
		  .size = GB(2) },
		{ .container = UINT64_C(1) << 32, .size = GB(3) },
		{ .container = UINT64_C(2) << 32, .size = GB(1) },
	};

	queue("q")->max.amount = SLOTS(1);
	configure();
	add_app(0, .queue = "q");
	ok(add_node_running(UINT64_MAX, running, 3));
	expect_totals(6, 6, 2);
	expect_eq(gb(queue_stats("q").masters), 2);
	for (int i = 0; i < 3; i++)
		ok(lm_release(world.s, running[i].container, 0));
	expect_totals(0, 0, 2);
}

SCENARIO(books, recovery_is_all_or_none)
{
	uint64_t live = run_one_task();
	const struct {
		uint64_t container, app;
		int error;
	} cases[] = { { 6, 1, -ENOENT },
		      { 5, 0, -EEXIST },
		      { live, 0, -EEXIST },
		      { 0, 0, -EINVAL } };

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		const struct lm_running running[] = {
			{ .container = 5, .size = GB(1) },
			{ .container = cases[i].container,
			  .app = cases[i].app,
			  .size = GB(1) },
		};

		note("case %zu", i);
		expect_eq(lm_recover(world.s, 1, running, 2), cases[i].error);
		expect_eq(lm_recover(world.s, 9, running, 1), -ENOENT);
		expect_eq(add_node_running(9, running, 2), cases[i].error);
		expect_totals(1, 1, 2);
	}
}

/* A host that forgot to change its epoch must still get no id twice. */
SCENARIO(books, a_grant_never_takes_a_recovered_id)
{
	struct lm_running running[8];

	add_nodes(1, SLOTS(8));
	add_busy_app(0, "q", 0);
	expect_eq(beat(0), 8);
	for (int i = 0; i < 8; i++)
		running[i] = (struct lm_running){
			.container = world.beat.grants[7 - i].container,
			.size = GB(1),
		};
	restart();
	add_nodes(1, SLOTS(64));
	add_busy_app(0, "q", 0);
	ok(lm_recover(world.s, 0, running, 4));
	expect_eq(beat(0), 60);
	for (int i = 0; i < 4; i++)
		ok(lm_release(world.s, running[i].container, 0));
	while (task_of(0))
		end_task(task_of(0)->grant.container, 0);
	expect_totals(0, 0, 64);
}

SCENARIO(books, epochs_keep_ids_apart)
{
	uint64_t ids[3];

	for (int i = 0; i < 3; i++) {
		struct lm_sched_opts opts = LM_INIT(lm_sched_opts,
						    .flags = LM_SCHED_NO_THREAD,
						    .epoch = 1 - (uint64_t)i);

		lm_sched_destroy(world.s);
		ok(lm_sched_create(&opts, &world.s));
		world.nr_nodes = 0;
		ids[i] = run_one_task();
		expect(ids[i] && ids[i] <= INT64_MAX);
	}
	expect(ids[0] != ids[1] && ids[1] != ids[2] && ids[0] != ids[2]);
}

SCENARIO(books, memory_does_not_grow_with_churn)
{
	uint64_t settled = 0;

	add_nodes(20, SLOTS(4));
	for (int app = 0; app < 3000; app++) {
		add_app(app, .queue = text("p%d.q%d", app, app),
			.user = text("user%d", app));
		ask(app, 5, .size = LM_RES(1 + app, 1), .nr_hosts = 20);
		run(1);
		remove_app(app);
		if (app == 500)
			settled = stats().bytes;
	}
	expect(stats().bytes <= settled + settled / 20);
}
