// SPDX-License-Identifier: Apache-2.0
/* YARN's request model, and locality. */
#include "tests/core/world.h"

#define CROWD 10000

static void no_delays(void)
{
	set("locality.node_delay_ms", "0");
	set("locality.rack_delay_ms", "0");
}

/* YARN-4979 */
SCENARIO(requests, replicas_are_one_container)
{
	for (int picker = 0; picker <= LM_PICKER_FIFO; picker++) {
		note("picker %d", picker);
		restart_with(picker);
		add_nodes(4, SLOTS(4));
		add_app(0, .queue = "q");
		ask(0, 1, .first_host = 1, .nr_hosts = 3);
		expect_eq(gb(app_stats(0).demand), 1);
		expect_eq(stats().pending, 1);
		expect_eq(beat(2), 1);
		expect_eq(last_grant()->locality, LM_NODE_LOCAL);
		run(20);
		expect_eq(holds(0), 1);
		expect_eq(stats().pending, 0);
	}
}

SCENARIO(requests, counts_that_are_left_revive_when_demand_rises)
{
	add_nodes(3, SLOTS(4));
	add_app(0, .queue = "q");
	ask_counts(0, { host(0), 1, 0 }, { host(1), 1, 0 }, { rack(0), 2, 1 },
		   { LM_ANYWHERE, 1, 1 });
	expect_eq(beat(0), 1);
	run(5);
	expect_eq(holds(0), 1);
	ask_counts(0, { LM_ANYWHERE, 1, 1 });
	expect_eq(beat(0) + beat(2), 0);
	expect_eq(beat(1), 1);
}

SCENARIO(requests, asking_for_0_drops_every_count)
{
	add_nodes(2, SLOTS(4));
	add_app(0, .queue = "q");
	ask(0, 2, .nr_hosts = 1);
	ask_counts(0, { LM_ANYWHERE, 0, 0 });
	expect_eq(fill(), 0);
	ask_counts(0, { LM_ANYWHERE, 1, 0 });
	expect_eq(beat(0), 1);
	expect_eq(last_grant()->locality, LM_NO_PREFERENCE);
}

SCENARIO(requests, a_host_counts_only_while_its_rack_does)
{
	add_nodes(1, SLOTS(4));
	add_app(0, .queue = "q");
	ask_counts(0, { host(0), 3, 0 }, { LM_ANYWHERE, 3, 1 });
	expect_eq(fill(), 0);
	ask_counts(0, { rack(0), 2, 1 });
	expect_eq(fill(), 2);
}

SCENARIO(requests, replace_clears_the_places_not_named)
{
	add_nodes(3, SLOTS(1));
	add_app(0, .queue = "q");
	ask(0, 3, .first_host = 0, .nr_hosts = 1, .strict = true);
	ask(0, 3, .first_host = 1, .nr_hosts = 1, .strict = true,
	    .flags = LM_REQUEST_REPLACE);
	ask(0, 3, .first_host = 2, .nr_hosts = 1, .strict = true);
	expect_eq(beat(0), 0);
	expect_eq(beat(1), 1);
	expect_eq(beat(2), 1);
}

/* YARN-2990 */
SCENARIO(requests, no_preference_never_waits)
{
	for (int picker = 0; picker <= LM_PICKER_FIFO; picker++) {
		note("picker %d", picker);
		restart_with(picker);
		set("locality.node_delay_ms", "60000");
		add_nodes(2, SLOTS(4));
		add_app(0, .queue = "q");
		ask(0, 1);
		expect_eq(beat(0), 1);
		expect_eq(last_grant()->locality, LM_NO_PREFERENCE);
	}
}

enum obstacle { HOST_FULL, HOST_GONE, HOST_UNSEEN, HOST_DRAINING, OBSTACLES };

/* Host 0 is wanted but cannot be had. Node 1 is in its rack, and 2 is not. */
static void want_blocked_host(enum obstacle obstacle, bool strict)
{
	world.rack_nodes = 2;
	set("locality.node_delay_ms", "4000");
	set("locality.rack_delay_ms", "7000");
	add_nodes(3, SLOTS(1));
	add_app(9, .queue = "other");
	if (obstacle == HOST_DRAINING)
		ok(lm_node_drain(world.s, 0, true));
	else if (obstacle == HOST_GONE)
		remove_node(0);
	else
		place(9, 0, SLOTS(1));
	add_app(0, .queue = "q");
	ask_counts(0, { host(obstacle == HOST_UNSEEN ? 77 : 0), 2, 0 },
		   { rack(0), 2, strict }, { LM_ANYWHERE, 2, strict });
}

SCENARIO(requests, one_delay_unlocks_the_rack_and_two_anywhere)
{
	for (int round = 0; round < 2 * OBSTACLES; round++) {
		note("round %d", round);
		/* leftmost waits for no host without a node: see test_locality.c. */
		if (round == HOST_GONE || round == HOST_UNSEEN)
			continue;
		restart_with(round / OBSTACLES);
		set("locality.patience_ms", "60000");
		want_blocked_host(round % OBSTACLES, false);
		run(3);
		expect_eq(holds(0), 0);
		run(3);
		expect_eq(world.apps[0].by_locality[LM_RACK_LOCAL], 1);
		run(4);
		expect_eq(holds(0), 1);
		run(round < OBSTACLES ? 4 : 10);
		expect_eq(world.apps[0].by_locality[LM_OFF_RACK], 1);
	}
}

SCENARIO(requests, a_strict_request_never_settles_for_less)
{
	for (int round = 0; round < 3 * OBSTACLES; round++) {
		note("round %d", round);
		restart_with(round / OBSTACLES);
		want_blocked_host(round % OBSTACLES, true);
		run(100);
		no_delays();
		run(2);
		expect_eq(holds(0), 0);
	}
}

SCENARIO(requests, any_value_but_0_is_strict)
{
	no_delays();
	add_nodes(2, SLOTS(1));
	add_app(0, .queue = "q");
	ask_counts(0, { host(1), 2, 0 }, { rack(0), 2, 2 },
		   { LM_ANYWHERE, 2, 2 });
	run(30);
	expect_eq(holds(0), 1);
}

SCENARIO(requests, a_request_for_a_rack_alone_stays_in_it)
{
	world.rack_nodes = 2;
	add_nodes(4, SLOTS(1));
	add_app(0, .queue = "q");
	ask_counts(0, { rack(1), 4, 0 }, { LM_ANYWHERE, 4, 1 });
	run(30);
	expect_eq(holds(0), 2);
	expect_eq(world.apps[0].by_locality[LM_RACK_LOCAL], 2);
	expect_eq(world_nodes[2].nr_tasks + world_nodes[3].nr_tasks, 2);
}

SCENARIO(requests, a_host_may_be_named_before_it_registers)
{
	add_app(0, .queue = "q");
	ask(0, 1, .first_host = 1, .nr_hosts = 1, .strict = true);
	update();
	add_nodes(2, SLOTS(1));
	expect_eq(beat(0), 0);
	expect_eq(beat(1), 1);
}

SCENARIO(requests, nodes_on_one_host_share_its_count)
{
	struct lm_node_opts twin = LM_INIT(lm_node_opts, .host = "h0",
					   .rack = "/r0", .capacity = SLOTS(2));

	add_nodes(1, SLOTS(2));
	ok(lm_node_add(world.s, world.nr_nodes++, &twin));
	add_app(0, .queue = "q");
	ask_counts(0, { host(0), 3, 0 }, { rack(0), 9, 1 },
		   { LM_ANYWHERE, 9, 1 });
	expect_eq(fill(), 3);
	remove_node(0);
	ask_counts(0, { host(0), 3, 0 });
	fill();
	expect_eq(holds(0), 2);
}

enum hindrance {
	TOO_LARGE,
	NO_GPU,
	BLACKLISTED,
	OVER_MASTERS_SHARE,
	QUEUE_FULL,
	HELD,
	HINDRANCES,
};

static void ask_in_vain(int app, int id, enum hindrance hindrance, int nr_hosts)
{
	struct lm_res size = GB(hindrance == TOO_LARGE ? 3 + id % 5 : 1);
	uint32_t here = host(0);

	size.v[2] = hindrance == NO_GPU;
	if (hindrance == BLACKLISTED)
		ok(lm_app_blacklist(world.s, app, &here, 1));
	if (hindrance == HELD)
		ok(lm_app_hold(world.s, app, true));
	ask(app, 1, .size = size, .allocation_id = id, .nr_hosts = nr_hosts,
	    .flags = hindrance == OVER_MASTERS_SHARE ? LM_REQUEST_MASTER : 0);
}

/* The one that can run holds the most, so it is furthest to the right. */
static void hide_behind_crowd(enum hindrance hindrance, int apps, int nr_hosts)
{
	struct lm_running master = {
		1, CROWD, LM_CONTAINER_MASTER, SLOTS(40), { { 0 } }
	};
	struct lm_res big = SLOTS(64);

	big.v[lm_resource_define(world.s, "gpu")] = 1;
	set("reserve.nodes", "0");
	queue("full")->max_containers = 0;
	configure();
	add_nodes(1, SLOTS(2));
	add_nodes(1, big);
	add_app(CROWD, .queue = "q");
	ok(lm_recover(world.s, 1, &master, 1));
	for (int i = 0; i < CROWD; i++) {
		if (i < apps)
			add_app(i, .queue = hindrance == QUEUE_FULL ? "full" :
								      "q");
		ask_in_vain(i % apps, i, hindrance, nr_hosts);
	}
	update();
}

SCENARIO(requests, a_crowd_that_cannot_run_hides_nobody)
{
	for (int round = 0; round < 4 * HINDRANCES; round++) {
		int nr_hosts = round & 1;

		note("round %d", round);
		restart();
		hide_behind_crowd(round / 4, round & 2 ? CROWD : 10, nr_hosts);
		for (int again = 0; again < 3; again++) {
			ask(CROWD, 1, .nr_hosts = nr_hosts);
			expect_eq(beat(0), 1);
			expect_eq(last_grant()->app, CROWD);
			end_task(last_grant()->container, 0);
		}
	}
}

SCENARIO(requests, those_passed_over_run_once_they_can)
{
	add_nodes(1, SLOTS(4));
	set("reserve.nodes", "0");
	add_app(0, .queue = "q");
	add_app(1, .queue = "q");
	place(1, 0, SLOTS(2));
	ask(0, 1, .size = GB(3), .nr_hosts = 1, .strict = true);
	expect_eq(fill(), 0);
	remove_app(1);
	expect_eq(beat(0), 1);

	ask(0, 1, .size = GB(2), .nr_hosts = 1, .strict = true);
	expect_eq(fill(), 0);
	ask(0, 1, .size = GB(1));
	expect_eq(beat(0), 1);
}

SCENARIO(requests, a_blacklist_binds_until_it_is_replaced)
{
	uint32_t places[] = { host(0), rack(1) };

	world.rack_nodes = 2;
	add_nodes(4, SLOTS(1));
	add_app(0, .queue = "q");
	ask(0, 4, .nr_hosts = 4);
	ok(lm_app_blacklist(world.s, 0, places, 2));
	run(20);
	expect_eq(holds(0), 1);
	expect_eq(task_of(0)->grant.node, 1);
	ok(lm_app_blacklist(world.s, 0, places, 1));
	expect_eq(fill(), 2);
	ok(lm_app_blacklist(world.s, 0, NULL, 0));
	expect_eq(fill(), 1);
}

SCENARIO(requests, few_asks_are_spread_and_a_backlog_fills)
{
	add_nodes(10, SLOTS(16));
	add_app(0, .queue = "q");
	ask(0, 10);
	for (int node = 0; node < 10; node++)
		expect_eq(beat(node), 1);
	remove_app(0);

	add_app(0, .queue = "q");
	ask(0, 1000);
	for (int node = 0; node < 10; node++)
		expect_eq(beat(node), 16);
}

SCENARIO(requests, spreading_can_be_turned_off)
{
	set("sched.spread", "0");
	add_nodes(10, SLOTS(16));
	add_app(0, .queue = "q");
	ask(0, 10);
	expect_eq(beat(0), 10);
}

SCENARIO(requests, priority_comes_before_locality)
{
	for (int picker = 0; picker <= LM_PICKER_FIFO; picker++) {
		note("picker %d", picker);
		restart_with(picker);
		add_nodes(1, SLOTS(3));
		add_app(0, .queue = "q");
		ask(0, 5, .priority = 20, .nr_hosts = 1);
		ask(0, 1, .priority = 5);
		ask(0, 1, .priority = -7, .allocation_id = 99);
		expect_eq(beat(0), 3);
		expect_eq(world.beat.grants[0].allocation_id, 99);
		expect_eq(world.beat.grants[1].priority, 5);
		expect_eq(world.beat.grants[2].priority, 20);
	}
}

/* YARN-5035 */
SCENARIO(requests, the_dynamic_limit_gives_half_and_one_more)
{
	set("sched.assign_half", "1");
	add_nodes(1, SLOTS(8));
	add_app(0, .queue = "q");
	ask(0, 12);
	expect_eq(beat(0), 5);
	expect_eq(beat(0), 2);
	expect_eq(beat(0), 1);
}

SCENARIO(requests, max_assign_caps_a_heartbeat)
{
	add_nodes(1, SLOTS(8));
	add_busy_app(0, "q", 0);
	set("sched.max_assign", "1");
	expect_eq(beat(0), 1);
	set("sched.max_assign", "4");
	expect_eq(beat(0), 4);
	expect_eq(beat(0), 3);
}

/* YARN-1902 */
SCENARIO(requests, counts_are_absolute)
{
	add_nodes(5, SLOTS(4));
	set("sched.max_assign", "4");
	add_app(0, .queue = "q");
	ask(0, 10);
	expect_eq(beat(0), 4);
	ask(0, 10);
	fill();
	expect_eq(holds(0), 14);
	for (int i = 0; i < 4; i++)
		end_task(task_of(0)->grant.container, 0);
	expect_eq(fill(), 0);
	expect_eq(gb(app_stats(0).demand), 10);
}

SCENARIO(requests, sizes_are_rounded_as_configured)
{
	static const int64_t sizes[][2] = {
		{ 1, 1024 }, { 1024, 1024 }, { 1025, 1536 }, { 4096, 4096 }
	};

	world.config.min_container = LM_RES(1000, 1);
	world.config.increment = LM_RES(512, 0);
	configure();
	add_nodes(1, SLOTS(16));
	add_app(0, .queue = "q");
	for (size_t i = 0; i < ARRAY_SIZE(sizes); i++) {
		ask(0, 1, .size = LM_RES(sizes[i][0], 0));
		expect_eq(beat(0), 1);
		expect_eq(last_grant()->size.v[LM_MEMORY_MB], sizes[i][1]);
		expect_eq(last_grant()->size.v[LM_VCORES], 1);
	}
}

SCENARIO(requests, a_batch_with_one_bad_request_sets_nothing)
{
	struct lm_count one = { LM_ANYWHERE, 1, 0 };
	struct lm_request batch[] = {
		{ .priority = 1,
		  .size = GB(1),
		  .counts = &one,
		  .nr_counts = 1 },
		{ .priority = 2,
		  .size = GB(9),
		  .counts = &one,
		  .nr_counts = 1 },
	};

	world.config.max_container = SLOTS(8);
	configure();
	add_app(0, .queue = "q");
	expect_eq(lm_ask(world.s, 0, batch, 2, NULL), -E2BIG);
	expect_eq(stats().pending, 0);
	batch[1].size = GB(8);
	ok(lm_ask(world.s, 0, batch, 2, NULL));
	expect_eq(stats().pending, 2);
}

/* Past some tens of queues, the pick starts from the node's side. */
SCENARIO(requests, the_few_queues_that_want_a_node_are_served_in_order)
{
	set("sched.max_assign", "1");
	add_nodes(2, SLOTS(100));
	for (int app = 0; app < 400; app++) {
		add_app(app, .queue = text("p%d.q%d", app % 100, app));
		ask(app, 10, .first_host = 1, .nr_hosts = 1, .strict = true);
	}
	for (int app = 0; app < 3; app++) {
		place(app, 1, SLOTS(30 - 10 * app));
		ask(app, 1, .priority = 1, .nr_hosts = 1, .strict = true);
	}
	for (int app = 2; app >= 0; app--) {
		expect_eq(beat(0), 1);
		expect_eq(last_grant()->app, app);
	}
	expect_eq(beat(0), 0);
}

SCENARIO(requests, a_request_for_very_many_hosts_ends_cleanly)
{
	add_nodes(1000, SLOTS(1));
	add_app(0, .queue = "q");
	ask(0, 1, .nr_hosts = 1000);
	expect(stats().entries >= 1000);
	expect_eq(beat(500), 1);
	verify();
	run(10);
	expect_eq(holds(0), 1);
	remove_app(0);
	run(10);
	expect_eq(stats().entries, 0);
}

/* App 0 is the needier, and has just been granted one of the hosts of its two tasks. */
static void grant_one_replica(int replicas, int64_t held)
{
	restart();
	add_nodes(4, SLOTS(1));
	add_nodes(2, SLOTS(40));
	add_app(0, .queue = "q");
	add_app(1, .queue = "q");
	if (held)
		place(0, 5, SLOTS(held));
	place(1, 4, SLOTS(40));
	ask_counts(0, { host(0), 1, 0 }, { host(1), 1, 0 },
		   { host(2), replicas - 1, 0 }, { host(3), replicas - 1, 0 },
		   { rack(0), 2, 0 }, { LM_ANYWHERE, 2, 0 });
	ask_counts(1, { host(1), 1, 0 }, { rack(0), 1, 0 },
		   { LM_ANYWHERE, 1, 0 });
	expect_eq(beat(0), 1);
}

static uint64_t winner_of(int node)
{
	expect_eq(beat(node), 1);
	return last_grant()->app;
}

SCENARIO(requests, likely_replicas_come_last_until_they_could_be_withdrawn)
{
	grant_one_replica(2, 30);
	expect_eq(winner_of(1), 1);
	expect_eq(winner_of(2), 0);

	for (int asks = 1; asks <= 2; asks++) {
		grant_one_replica(2, 30);
		for (int i = 0; i < asks; i++)
			ask_counts(0, { LM_ANYWHERE, 1, 0 });
		expect_eq(winner_of(1), asks == 1 ? 1 : 0);
	}

	grant_one_replica(1, 30);
	expect_eq(winner_of(1), 0);
}

SCENARIO(requests, a_master_that_withdraws_at_once_is_not_waited_for)
{
	for (int slow = 0; slow < 2; slow++) {
		grant_one_replica(2, 30);
		world.now_ms += slow ? 1000 : 10;
		ok(lm_set_time(world.s, world.now_ms));
		ask_counts(0, { host(3), 0, 0 }, { rack(0), 1, 0 },
			   { LM_ANYWHERE, 1, 0 });
		add_nodes(2, SLOTS(1));
		ask_counts(0, { host(1), 2, 0 }, { host(6), 1, 0 },
			   { host(7), 1, 0 }, { host(2), 2, 0 },
			   { rack(0), 3, 0 }, { LM_ANYWHERE, 3, 0 });
		ask_counts(1, { host(7), 1, 0 });
		expect_eq(winner_of(6), 0);
		expect_eq(winner_of(7), slow);
	}
}

SCENARIO(requests, a_job_that_holds_little_risks_its_last_task)
{
	grant_one_replica(2, 0);
	expect_eq(winner_of(1), 0);
}

SCENARIO(requests, a_master_that_never_withdraws_is_not_waited_for)
{
	grant_one_replica(2, 30);
	world.now_ms += 5001;
	ok(lm_set_time(world.s, world.now_ms));
	expect_eq(winner_of(1), 0);
}
