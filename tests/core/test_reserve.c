// SPDX-License-Identifier: Apache-2.0
/* Nodes that are kept for a large container. */
#include "tests/core/world.h"

enum { SMALL, LARGE };

/* One node, full of small tasks that would take back any room at once. */
static void crowd_node(int slots)
{
	add_nodes(1, SLOTS(slots));
	add_busy_app(SMALL, "a", 0);
	expect_eq(fill(), slots);
	add_app(LARGE, .queue = "b");
}

static void end_small_task(void)
{
	end_task(task_of(SMALL)->grant.container, LM_RELEASE_FINISHED);
	run(1);
}

SCENARIO(reserve, a_node_is_kept_until_the_container_fits)
{
	for (int round = 0; round < 6; round++) {
		int size = 2 + round / 2;

		note("round %d", round);
		restart();
		crowd_node(8);
		ask(LARGE, 1, .size = GB(size), .priority = 3,
		    .allocation_id = 7, .nr_hosts = round & 1);
		for (int freed = 1; freed < size; freed++) {
			end_small_task();
			expect_eq(holds(SMALL), 8 - freed);
			expect(world.beat.reservation.active);
			expect_eq(world.beat.reservation.app, LARGE);
			expect_eq(world.beat.reservation.priority, 3);
			expect_eq(world.beat.reservation.allocation_id, 7);
			expect_eq(gb(world.beat.reservation.size), size);
		}
		end_small_task();
		expect_eq(holds(LARGE), 1);
		expect(!world.beat.reservation.active);
		expect_eq(stats().reservations, 0);
	}
}

SCENARIO(reserve, large_tasks_reach_their_share)
{
	world.jitter = true;
	add_nodes(20, SLOTS(8));
	add_busy_app(SMALL, "a", 20000);
	run(30);
	add_app(LARGE, .queue = "b");
	ask(LARGE, ENDLESS, .size = GB(4));
	world.apps[LARGE].task_ms = 60000;
	run(600);
	expect_near(gb(app_stats(LARGE).used), 80, 16);
}

/* YARN-4270 */
SCENARIO(reserve, an_application_reserves_only_its_part_of_the_nodes)
{
	static const struct {
		const char *part;
		int most;
	} cases[] = { { "0.5", 2 }, { "0.05", 1 }, { "1", 3 }, { "0", 0 } };

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		note("reserve.nodes %s", cases[i].part);
		restart();
		set("reserve.nodes", cases[i].part);
		set("reserve.min_mb", "2048");
		add_nodes(3, SLOTS(3));
		add_app(SMALL, .queue = "a");
		for (int node = 0; node < 3; node++)
			place(SMALL, node, GB(2));
		add_app(LARGE, .queue = "b");
		ask(LARGE, 5, .size = GB(2));
		run(10);
		expect_between(stats().reservations, !!cases[i].most,
			       cases[i].most);
	}
}

/* YARN-289 */
SCENARIO(reserve, a_node_that_is_too_small_is_never_kept)
{
	add_nodes(1, SLOTS(1));
	for (int round = 0; round < 2; round++) {
		add_app(0, .queue = "q");
		ask(0, 1, .size = GB(2), .priority = 1);
		update();
		expect_eq(beat(0), 0);
		ask(0, 1, .size = GB(1), .priority = 2);
		expect_eq(beat(0), 1);
		remove_app(0);
		add_nodes(1, SLOTS(4));
	}
}

SCENARIO(reserve, a_node_is_not_kept_where_its_own_master_is_in_the_way)
{
	add_nodes(1, SLOTS(4));
	add_app(0, .queue = "q");
	ask(0, 1, .flags = LM_REQUEST_MASTER);
	expect_eq(fill(), 1);
	ask(0, 1, .size = GB(4), .priority = 1);
	run(2);
	expect(!world.beat.reservation.active);
	add_busy_app(1, "q", 0);
	expect_eq(fill(), 3);
}

SCENARIO(reserve, a_small_container_keeps_no_node)
{
	set("reserve.min_mb", "4096");
	crowd_node(8);
	ask(LARGE, 1, .size = GB(3));
	end_small_task();
	expect_eq(holds(SMALL), 8);
}

SCENARIO(reserve, vcores_reserve_under_drf)
{
	set("queue.root.policy", "drf");
	set("queue.root.b.policy", "drf");
	crowd_node(8);
	ask(LARGE, 1, .size = LM_RES(1024, 2));
	end_small_task();
	end_small_task();
	expect_eq(holds(LARGE), 1);
}

SCENARIO(reserve, an_application_over_its_share_keeps_no_node)
{
	add_nodes(1, SLOTS(8));
	add_app(LARGE, .queue = "b");
	place(LARGE, 0, GB(7));
	ask(LARGE, 1, .size = GB(2));
	add_busy_app(SMALL, "a", 0);
	run(1);
	expect_eq(holds(SMALL), 1);
	expect_eq(stats().reservations, 0);
}

static void lose_interest(int how)
{
	uint32_t here = host(0);

	switch (how) {
	case 0:
		ask(LARGE, 0);
		break;
	case 1:
		remove_app(LARGE);
		break;
	case 2:
		ok(lm_app_hold(world.s, LARGE, true));
		break;
	case 3:
		ok(lm_app_blacklist(world.s, LARGE, &here, 1));
		break;
	case 4:
		set("queue.root.b.state", "stopped");
		break;
	case 5:
		ask(LARGE, 1, .size = GB(9));
		break;
	case 6:
		ask(LARGE, 1, .size = GB(4), .first_host = 1, .nr_hosts = 1,
		    .strict = true);
		break;
	default:
		add_nodes(1, SLOTS(4));
		expect_eq(beat(1), 1);
	}
}

SCENARIO(reserve, a_reservation_that_is_of_no_use_ends)
{
	for (int how = 0; how < 8; how++) {
		note("way %d", how);
		restart();
		crowd_node(8);
		ask(LARGE, 1, .size = GB(4));
		end_small_task();
		expect_eq(stats().reservations, 1);
		lose_interest(how);
		verify();
		expect_eq(beat(0), 1);
		expect_eq(holds(SMALL), 8);
		expect_eq(stats().reservations, 0);
	}
}

SCENARIO(reserve, a_reservation_goes_with_its_node)
{
	for (int how = 0; how < 3; how++) {
		note("way %d", how);
		restart();
		crowd_node(8);
		ask(LARGE, 1, .size = GB(4));
		end_small_task();
		if (how == 0)
			remove_node(0);
		else if (how == 1)
			ok(lm_node_drain(world.s, 0, true));
		else
			ok(lm_node_resize(world.s, 0, &SLOTS(3)));
		run(1);
		expect_eq(stats().reservations, 0);
	}
}

/* The nodes have room to spare; it is the maximum that frees a slot at a time. */
SCENARIO(reserve, room_is_kept_under_a_maximum_too)
{
	queue("root")->max.amount = SLOTS(16);
	configure();
	add_nodes(4, SLOTS(16));
	add_busy_app(SMALL, "a", 0);
	expect_eq(fill(), 16);
	add_app(LARGE, .queue = "b");
	ask(LARGE, ENDLESS, .size = GB(4));
	run(1);
	for (int i = 0; i < 20; i++)
		end_small_task();
	expect_eq(holds(LARGE), 2);
	expect_eq(holds(SMALL), 8);
}

SCENARIO(reserve, room_under_a_maximum_goes_to_its_owner_among_many_sizes)
{
	queue("root")->max.amount = SLOTS(16);
	configure();
	crowd_node(16);
	add_nodes(1, SLOTS(16));
	add_app(LARGE + 1, .queue = "c", .flags = LM_APP_HELD);
	for (int i = 0; i < 24; i++)
		ask(LARGE + 1, 1, .priority = i, .size = LM_RES(6000 + i, 1));
	ask(LARGE, 1, .size = GB(7));
	run(1);
	for (int i = 0; i < 7; i++)
		end_small_task();
	expect_eq(holds(LARGE), 1);
}

SCENARIO(reserve, a_queue_keeps_room_though_only_its_last_node_is_large_enough)
{
	queue("p")->max.amount = SLOTS(8);
	queue("p.a");
	configure();
	add_nodes(200, SLOTS(1));
	add_busy_app(SMALL, "p.a", 10000);
	world.jitter = true;
	run(20);
	add_nodes(1, SLOTS(4));
	add_app(LARGE, .queue = "p.b");
	ask(LARGE, 1, .size = GB(4));
	run(60);
	expect_eq(holds(LARGE), 1);
}

SCENARIO(reserve, it_does_not_hold_up_its_owners_more_urgent_request)
{
	crowd_node(8);
	ask(LARGE, 1, .priority = 2, .size = GB(3));
	end_small_task();
	expect(world.beat.reservation.active);
	ask(LARGE, 1, .priority = 1);
	run(1);
	expect_eq(holds(LARGE), 1);
	expect_eq(holds(SMALL), 7);
}
