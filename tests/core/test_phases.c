// SPDX-License-Identifier: Apache-2.0
/* Containers that shrink, grow and pause. */
#include "tests/core/world.h"

enum { PHASED, OTHER };

static struct lm_res held;

static int resize(uint64_t container, struct lm_res size, uint32_t flags)
{
	return lm_resize(world.s, container, &size, flags, &held);
}

static uint64_t start_task(struct lm_res size, struct lm_res peak)
{
	ask(PHASED, 1, .size = size, .peak = peak);
	expect_eq(beat(0), 1);
	return last_grant()->container;
}

static void start(int slots)
{
	add_nodes(1, SLOTS(slots));
	add_app(PHASED, .queue = "a");
	add_app(OTHER, .queue = "b");
}

static bool has_grown(uint64_t container)
{
	for (size_t i = 0; i < world.beat.nr_grants; i++)
		if (world.beat.grants[i].container == container)
			return world.beat.grants[i].flags & LM_CONTAINER_GROWN;
	return false;
}

SCENARIO(phases, what_shrinks_is_free_at_once)
{
	uint64_t task;

	start(4);
	task = start_task(SLOTS(4), SLOTS(4));
	ask(OTHER, ENDLESS);
	expect_eq(beat(0), 0);
	ok(resize(task, SLOTS(1), LM_RESIZE_PAUSE));
	expect_eq(gb(held), 1);
	expect_eq(gb(queue_stats("a").used), 1);
	expect_eq(beat(0), 3);
}

SCENARIO(phases, growth_comes_from_a_heartbeat_of_its_node)
{
	uint64_t task;

	start(4);
	add_nodes(1, SLOTS(4));
	task = start_task(SLOTS(1), SLOTS(3));
	expect_eq(gb(last_grant()->size), 1);
	expect_eq(resize(task, SLOTS(3), 0), 1);
	expect_eq(held.v[LM_VCORES], 1);
	expect_eq(beat(1), 0);
	expect_eq(beat(0), 1);
	expect(has_grown(task));
	expect_eq(gb(last_grant()->size), 3);
	expect_eq(gb(node_stats(0).used), 3);
	expect_eq(holds(PHASED), 1);
	expect_eq(beat(0), 0);
}

SCENARIO(phases, a_paused_task_holds_only_memory)
{
	uint64_t task;

	start(4);
	task = start_task(LM_RES(2048, 3), LM_RES(2048, 4));
	expect_eq(resize(task, LM_RES(1024, 4), LM_RESIZE_PAUSE), 1);
	expect_eq(gb(held), 1);
	expect_eq(held.v[LM_VCORES], 0);
	expect_eq(stats().paused, 1);
	expect_eq(beat(0), 1);
	expect_eq(node_stats(0).used.v[LM_VCORES], 4);
	expect_eq(stats().paused, 0);
}

SCENARIO(phases, a_later_call_replaces_a_waiting_growth)
{
	uint64_t task;

	start(8);
	task = start_task(SLOTS(1), SLOTS(8));
	expect_eq(resize(task, SLOTS(8), 0), 1);
	expect_eq(resize(task, SLOTS(2), 0), 1);
	expect_eq(beat(0), 1);
	expect_eq(gb(last_grant()->size), 2);
	expect_eq(resize(task, SLOTS(4), 0), 1);
	ok(resize(task, SLOTS(2), 0));
	expect_eq(beat(0), 0);
}

SCENARIO(phases, a_waiting_growth_goes_with_its_container)
{
	for (int how = 0; how < 4; how++) {
		uint64_t task;

		note("way %d", how);
		restart();
		start(4);
		task = start_task(SLOTS(1), SLOTS(3));
		expect_eq(resize(task, SLOTS(3), LM_RESIZE_PAUSE), 1);
		if (how < 2)
			ok(lm_release(world.s, task,
				      how ? LM_RELEASE_LINGER : 0));
		else if (how == 2)
			remove_app(PHASED);
		else
			remove_node(0);
		expect_eq(fill(), 0);
		expect_eq(stats().paused, 0);
		expect_eq(gb(queue_stats("root").demand), 0);
	}
}

SCENARIO(phases, growth_respects_the_node_and_the_queue)
{
	uint64_t task, sibling;

	queue("a")->max.amount = SLOTS(4);
	configure();
	start(8);
	task = place(PHASED, 0, SLOTS(1));
	sibling = place(PHASED, 0, SLOTS(2));
	expect_eq(resize(place(OTHER, 0, GB(1)), SLOTS(9), 0), -E2BIG);
	expect_eq(resize(task, SLOTS(5), 0), -E2BIG);
	expect_eq(resize(task, SLOTS(3), 0), 1);
	run(100);
	expect_eq(gb(queue_stats("a").used), 3);
	end_task(sibling, 0);
	expect_eq(beat(0), 1);

	ok(resize(task, SLOTS(9), LM_RESIZE_FORCE));
	expect_eq(gb(queue_stats("a").used), 9);
}

SCENARIO(phases, when_they_are_off_a_task_holds_its_peak)
{
	uint64_t task;

	set("phase.enabled", "0");
	start(4);
	task = start_task(SLOTS(1), SLOTS(3));
	expect_eq(gb(node_stats(0).used), 3);
	ok(resize(task, SLOTS(2), LM_RESIZE_PAUSE));
	expect_eq(gb(held), 3);
	ok(resize(task, SLOTS(3), LM_RESIZE_PAUSE));
}

/* Were all eight admitted at 1 GB, none could ever reach 4 GB. */
SCENARIO(phases, paused_tasks_never_wait_for_each_other)
{
	for (int by_queue = 0; by_queue < 2; by_queue++) {
		note("by queue %d", by_queue);
		restart();
		if (by_queue)
			queue("a")->max.amount = SLOTS(8);
		configure();
		start(by_queue ? 32 : 8);
		ask(PHASED, 8, .peak = SLOTS(4));
		expect(fill() >= (by_queue ? 2 : 3));
		ask(PHASED, 0);
		for (int i = 0; i < world_nodes[0].nr_tasks; i++)
			expect_eq(
				resize(world_nodes[0].tasks[i].grant.container,
				       SLOTS(4), LM_RESIZE_PAUSE),
				1);
		while (holds(PHASED)) {
			expect(beat(0) > 0);
			for (size_t i = 0; i < world.beat.nr_grants; i++)
				end_task(world.beat.grants[i].container, 0);
		}
	}
}

SCENARIO(phases, masters_share_a_node_only_if_their_peaks_do)
{
	start(8);
	queue("a")->max_master_share = queue("b")->max_master_share = -1;
	configure();
	for (int app = PHASED; app <= OTHER; app++)
		ask(app, 1, .peak = GB(8), .flags = LM_REQUEST_MASTER);
	expect_eq(fill(), 1);
}

SCENARIO(phases, an_undeclared_growth_that_could_deadlock_is_refused)
{
	uint64_t first, second;

	start(4);
	first = place(PHASED, 0, SLOTS(2));
	second = place(OTHER, 0, SLOTS(2));
	expect_eq(resize(first, SLOTS(3), LM_RESIZE_PAUSE), 1);
	expect_eq(resize(second, SLOTS(3), LM_RESIZE_PAUSE), -EDEADLK);
	expect_eq(app_stats(OTHER).used.v[LM_VCORES], 2);
}

/* Fairness alone would always prefer the other queue's new tasks. */
SCENARIO(phases, a_paused_task_does_not_become_a_straggler)
{
	uint64_t task;
	int waited = 0;

	set("queue.root.b.weight", "100");
	set("phase.patience_ms", "20000");
	start(8);
	task = start_task(SLOTS(2), SLOTS(6));
	ask(OTHER, ENDLESS);
	world.apps[OTHER].task_ms = 4000;
	world.jitter = true;
	run(10);
	expect_eq(resize(task, SLOTS(6), LM_RESIZE_PAUSE), 1);
	for (; stats().paused && waited < 100; waited++)
		run(1);
	expect_between(waited, 2, 30);
}

/* Packed as they start, all four would share a node on which none can grow. */
SCENARIO(phases, a_gangs_workers_can_all_reach_their_peaks)
{
	set("queue.root.a.placement", "pack");
	add_nodes(4, SLOTS(4));
	add_app(PHASED, .queue = "a", .gang_size = 4);
	ask(PHASED, 4, .peak = GB(4));
	expect_eq(beat(0), 4);
	for (size_t i = 0; i < world.beat.nr_grants; i++)
		expect_eq(resize(world.beat.grants[i].container, GB(4),
				 LM_RESIZE_PAUSE),
			  1);
	run(2);
	expect_eq(stats().paused, 0);
}

static void hog_cluster_then_starve(void)
{
	set("preempt.enabled", "1");
	queue("root")->fair_timeout_ms = 1000;
	queue("root")->fair_threshold = 1;
	configure();
	add_nodes(4, SLOTS(4));
	add_busy_app(OTHER, "b", 0);
	run(1);
}

SCENARIO(phases, kills_make_room_for_the_peak_and_it_is_kept)
{
	for (int gang = 0; gang < 2; gang++) {
		note("gang %d", gang);
		restart();
		hog_cluster_then_starve();
		add_app(PHASED, .queue = "a", .gang_size = 2L * gang);
		ask(PHASED, gang ? 2 : 100, .peak = GB(4));
		run(300);
		expect_eq(holds(PHASED), 2);
		expect_eq(world.apps[OTHER].killed, 8);
		expect_eq(holds(OTHER), 8);
		expect_eq(resize(task_of(PHASED)->grant.container, GB(4),
				 LM_RESIZE_PAUSE),
			  1);
		run(1);
		expect_eq(stats().paused, 0);
	}
}

/* Its peak is all the vcores of a node, or of its queue. */
SCENARIO(phases, a_task_and_a_master_that_it_could_not_grow_beside_never_meet)
{
	for (int round = 0; round < 4; round++) {
		bool by_queue = round & 2;

		note("round %d", round);
		restart();
		if (by_queue)
			queue("a")->max.amount = SLOTS(4);
		configure();
		start(by_queue ? 16 : 4);
		for (int step = 0; step < 2; step++) {
			if (step == (round & 1))
				ask(PHASED, 1, .flags = LM_REQUEST_MASTER);
			else
				ask(PHASED, 1, .priority = 1,
				    .peak = LM_RES(1024, 4));
			expect_eq(fill(), !step);
		}
	}
}

SCENARIO(phases, why_names_the_room_that_is_kept_for_a_paused_task)
{
	uint64_t task;

	start(4);
	task = start_task(GB(1), GB(4));
	place(OTHER, 0, GB(1));
	expect_eq(resize(task, GB(4), LM_RESIZE_PAUSE), 1);
	run(10);
	ask(OTHER, 1);
	run(2);
	expect_eq(why(OTHER).reason, LM_WAIT_RESERVED);
	expect_text(why(OTHER).text, "grow");
}
