// SPDX-License-Identifier: Apache-2.0
/* Gangs, the room that is held for them, and who may borrow it. */
#include "tests/core/world.h"

enum { GANG, RIVAL, SMALL, LATE };

static void add_gang(int app, int workers, int run_s, int limit_s)
{
	add_app(app, .queue = "q", .gang_size = workers,
		.limit_ms = limit_s * INT64_C(1000));
	ask(app, workers);
	world.apps[app].task_ms = run_s * INT64_C(1000);
}

static double start_s(int app)
{
	expect(world.apps[app].granted);
	return world.apps[app].start_ms / 1000.0;
}

SCENARIO(gangs, one_heartbeat_grants_all_the_workers)
{
	add_nodes(4, SLOTS(2));
	set("sched.max_assign", "1");
	add_gang(GANG, 7, 0, 0);
	expect_eq(beat(0), 7);
	for (int i = 0; i < 7; i++)
		expect_eq(world.beat.grants[i].flags, LM_CONTAINER_GANG);
	expect_eq(queue_holds("q"), 7);
	expect_eq(stats().waiting_gangs, 0);

	ask(GANG, 3);
	expect_eq(fill(), 1);
	expect_eq(task_of(GANG)->grant.flags, LM_CONTAINER_GANG);
	expect_eq(holds(GANG), 8);
}

SCENARIO(gangs, asks_may_arrive_piecemeal_and_a_master_runs_first)
{
	add_nodes(4, SLOTS(4));
	add_app(GANG, .queue = "q", .gang_size = 5);
	ask(GANG, 1, .flags = LM_REQUEST_MASTER);
	ask(GANG, 2, .priority = 1, .size = GB(3));
	ask(GANG, 2, .priority = 2, .nr_hosts = 2);
	run(10);
	expect_eq(holds(GANG), 1);
	ask(GANG, 1, .priority = 2, .allocation_id = 1, .size = GB(2));
	run(1);
	expect_eq(holds(GANG), 6);
	expect_eq(gb(app_stats(GANG).used), 11);
}

SCENARIO(gangs, two_that_each_need_most_of_the_cluster_take_turns)
{
	for (int picker = 0; picker <= LM_PICKER_FIFO; picker++) {
		note("picker %d", picker);
		restart_with(picker);
		add_nodes(5, SLOTS(2));
		add_gang(GANG, 6, 20, 0);
		add_gang(RIVAL, 6, 20, 0);
		run(10);
		expect_eq(holds(GANG), 6);
		expect_eq(holds(RIVAL), 0);
		expect_eq(stats().waiting_gangs, 1);
		run(35);
		expect_eq(world.apps[RIVAL].finished, 6);
		expect_eq(world.nr_notices, 0);
	}
}

SCENARIO(gangs, limits_count_the_whole_gang)
{
	for (int limit = 0; limit < 2; limit++) {
		note("limit %d", limit);
		restart();
		add_nodes(4, SLOTS(4));
		if (limit)
			queue("q")->max_containers = 6;
		else
			queue("root")->max.amount = SLOTS(6);
		configure();
		add_app(SMALL, .queue = "q");
		place(SMALL, 0, GB(1));
		add_gang(GANG, 6, 0, 0);
		run(10);
		expect_eq(holds(GANG) + world.nr_notices, 0);
		remove_app(SMALL);
		run(1);
		expect_eq(holds(GANG), 6);
	}
}

SCENARIO(gangs, one_that_cannot_fit_is_refused_and_blocks_nobody)
{
	for (int cause = 0; cause < 3; cause++) {
		note("cause %d", cause);
		restart();
		add_nodes(3, SLOTS(3));
		if (cause == 2)
			queue("q")->max.part[LM_MEMORY_MB] = 0.5;
		configure();
		add_app(GANG, .queue = "q", .gang_size = cause ? 4 : 10);
		ask(GANG, cause ? 4 : 10, .size = GB(cause ? 2 : 1));
		add_busy_app(SMALL, "other", 5000);
		run(200);
		expect_eq(world.nr_notices, 1);
		expect_eq(world.notices[0].type, LM_NOTICE_GANG_REFUSED);
		expect_eq(world.notices[0].app, GANG);
		expect_eq(why(GANG).reason, LM_WAIT_GANG_REFUSED);
		expect_eq(holds(SMALL), 9);

		remove_app(SMALL);
		add_nodes(3, SLOTS(3));
		run(2);
		expect_eq(holds(GANG), cause ? 4 : 10);
	}
}

SCENARIO(gangs, a_refused_one_starts_no_master)
{
	add_nodes(1, SLOTS(4));
	add_app(GANG, .queue = "q", .gang_size = 5);
	ask(GANG, 1, .flags = LM_REQUEST_MASTER, .size = GB(2), .nr_hosts = 1);
	ask(GANG, 5, .priority = 1);
	add_app(SMALL, .queue = "q");
	ask(SMALL, 1, .flags = LM_REQUEST_MASTER, .size = GB(2));
	run(5);
	expect_eq(holds(GANG), 0);
	expect_eq(holds(SMALL), 1);
	expect_eq(why(GANG).reason, LM_WAIT_GANG_REFUSED);

	remove_app(SMALL);
	add_nodes(2, SLOTS(8));
	run(10);
	expect_eq(holds(GANG), 6);
}

SCENARIO(gangs, workers_of_unlike_sizes_are_packed_largest_first)
{
	add_nodes(1, SLOTS(4));
	add_nodes(2, SLOTS(1));
	add_app(GANG, .queue = "q", .gang_size = 3);
	ask(GANG, 2, .priority = 1);
	ask(GANG, 1, .priority = 2, .size = GB(4));
	run(2);
	expect_eq(holds(GANG), 3);
}

SCENARIO(gangs, locality_and_blacklists_bind_workers)
{
	uint32_t refused = host(5);

	add_nodes(8, SLOTS(2));
	add_app(GANG, .queue = "q", .gang_size = 4);
	ok(lm_app_blacklist(world.s, GANG, &refused, 1));
	ask(GANG, 4, .first_host = 4, .nr_hosts = 3);
	run(1);
	expect_eq(world.apps[GANG].by_locality[LM_NODE_LOCAL], 4);
	expect_eq(world_nodes[5].nr_tasks, 0);

	add_app(RIVAL, .queue = "q", .gang_size = 3);
	ask(RIVAL, 3, .first_host = 4, .nr_hosts = 3, .strict = true);
	run(20);
	expect_eq(holds(RIVAL), 0);
	remove_app(GANG);
	run(1);
	expect_eq(world.apps[RIVAL].by_locality[LM_NODE_LOCAL], 3);
}

static int racks_in_use(void)
{
	unsigned int racks = 0;

	for (int node = 0; node < world.nr_nodes; node++)
		if (world_nodes[node].nr_tasks)
			racks |= 1U << node / world.rack_nodes;
	return __builtin_popcount(racks);
}

SCENARIO(gangs, workers_are_packed_into_few_racks_or_spread)
{
	for (int spread = 0; spread < 2; spread++) {
		restart();
		world.rack_nodes = 4;
		add_nodes(16, SLOTS(2));
		set("queue.root.q.placement", spread ? "spread" : "pack");
		add_gang(GANG, 8, 0, 0);
		run(1);
		expect_eq(racks_in_use(), spread ? 4 : 1);
	}
}

SCENARIO(gangs, taking_one_worker_back_undoes_them_all)
{
	add_nodes(2, SLOTS(2));
	add_gang(GANG, 3, 0, 0);
	expect_eq(lm_heartbeat(world.s, 0, &world.beat), 3);
	ok(lm_take_back(world.s, world.beat.grants[1].container));
	expect_eq(lm_take_back(world.s, world.beat.grants[0].container),
		  -ENOENT);
	expect_eq(holds(GANG), 0);
	expect_eq(stats().pending, 3);
	expect_eq(beat(1), 3);
	run(1);
	expect_eq(world.nr_notices, 0);
}

SCENARIO(gangs, the_host_is_told_once_of_a_lost_member)
{
	for (int how = 0; how < 3; how++) {
		struct lm_grant lost;

		note("way %d", how);
		restart();
		add_nodes(3, SLOTS(1));
		add_gang(GANG, 3, 0, 0);
		run(1);
		lost = task_of(GANG)->grant;
		if (how == 2)
			remove_node(lost.node);
		else
			end_task(lost.container, how ? 0 : LM_RELEASE_FINISHED);
		if (how)
			end_task(task_of(GANG)->grant.container, 0);
		run(2);
		expect_eq(notices(LM_NOTICE_GANG_BROKEN), !!how);
		expect(!how || world.notices[0].container == lost.container);
	}
}

SCENARIO(gangs, a_recovered_gang_has_started)
{
	struct lm_running worker = { .container = 5,
				     .app = GANG,
				     .flags = LM_CONTAINER_GANG,
				     .size = GB(1) };

	add_nodes(2, SLOTS(2));
	add_app(GANG, .queue = "q", .gang_size = 3);
	ok(lm_recover(world.s, 0, &worker, 1));
	ask(GANG, 1);
	expect_eq(fill(), 1);
}

static void add_small_jobs(int first, int nr, int run_s, int limit_s)
{
	for (int app = first; app < first + nr; app++) {
		add_app(app, .queue = app % 2 ? "q" : "other",
			.limit_ms = limit_s * INT64_C(1000));
		ask(app, 1);
		world.apps[app].task_ms = run_s * INT64_C(1000);
	}
}

SCENARIO(gangs, a_stream_of_small_tasks_starves_no_gang)
{
	static const int sizes[] = { 6, 16 };

	for (int round = 0; round < 8; round++) {
		note("round %d", round);
		restart();
		world.jitter = true;
		add_nodes(4, SLOTS(4));
		set("queue.root.q.policy", round & 4 ? "deadline" : "fair");
		for (int second = 0; second < 300 && !world.apps[GANG].granted;
		     second++) {
			add_small_jobs(10 + 2 * second, 2, 10,
				       round & 1 ? 16 : 0);
			if (second == 20)
				add_gang(GANG, sizes[round / 2 % 2], 0, 30);
			run(1);
		}
		expect_eq(holds(GANG), sizes[round / 2 % 2]);
	}
}

/* Six of ten slots are taken until 100 s, and then a gang needs eight. */
static void make_gang_wait(void)
{
	set("queue.root.q.policy", "fifo");
	add_nodes(10, SLOTS(1));
	add_gang(RIVAL, 6, 98, 100);
	run(1);
	add_gang(GANG, 8, 50, 50);
	run(1);
}

SCENARIO(gangs, held_room_is_lent_to_work_that_ends_in_time)
{
	make_gang_wait();
	add_gang(LATE, 4, 150, 200);
	add_gang(SMALL, 4, 60, 90);
	run(200);
	expect(start_s(SMALL) < 5);
	expect_near(start_s(GANG), 100, 2);
	expect(start_s(LATE) > start_s(GANG));
	expect_eq(notices(LM_NOTICE_KILL), 0);
}

SCENARIO(gangs, room_that_the_gang_will_not_need_is_free_to_all)
{
	make_gang_wait();
	add_busy_app(LATE, "q", 0);
	run(50);
	expect_eq(holds(LATE), 2);
	run(55);
	expect_near(start_s(GANG), 100, 2);
}

SCENARIO(gangs, plain_tasks_with_a_limit_borrow_too)
{
	make_gang_wait();
	add_app(SMALL, .queue = "q", .limit_ms = 50000);
	ask(SMALL, 4);
	run(2);
	expect_eq(holds(SMALL), 4);
}

SCENARIO(gangs, a_borrower_past_its_limit_is_killed_only_when_in_the_way)
{
	make_gang_wait();
	add_gang(SMALL, 4, 0, 20);
	run(90);
	expect_eq(holds(SMALL), 4);
	run(40);
	expect_eq(world.apps[SMALL].killed, 4);
	expect_eq(holds(GANG), 8);
}

SCENARIO(gangs, the_fifo_baseline_lets_nobody_pass)
{
	restart_with(LM_PICKER_FIFO);
	make_gang_wait();
	add_gang(SMALL, 1, 10, 10);
	run(200);
	expect(start_s(SMALL) >= start_s(GANG));
}

/* Nothing says when the rival ends, so the gang may wait for ever. */
SCENARIO(gangs, held_room_is_capped)
{
	set("gang.max_held", "0.25");
	set("gang.patience_ms", "3600000");
	add_nodes(20, SLOTS(1));
	add_gang(RIVAL, 4, 0, 0);
	run(1);
	add_gang(GANG, 18, 0, 0);
	run(1);
	add_busy_app(SMALL, "other", 5000);
	run(60);
	expect(holds(SMALL) >= 16 - 5);
}

/* For a mere share, it would only leave the other queue with nothing instead. */
SCENARIO(gangs, preemption_takes_a_gang_whole_or_leaves_it)
{
	for (int min = 0; min <= 8; min += 2) {
		note("minimum %d", min);
		restart();
		set("preempt.enabled", "1");
		queue("a")->min = SLOTS(min);
		queue("a")->min_timeout_ms = queue("a")->fair_timeout_ms = 1000;
		configure();
		add_nodes(4, SLOTS(2));
		add_gang(GANG, 8, 0, 0);
		run(1);
		add_app(SMALL, .queue = "a");
		ask(SMALL, min ?: 2);
		run(100);
		expect_eq(world.apps[GANG].killed, min ? 8 : 0);
		expect_eq(holds(SMALL), min);
	}
}

SCENARIO(gangs, a_gang_over_its_queues_share_waits_behind_others)
{
	add_nodes(4, SLOTS(4));
	add_app(RIVAL, .queue = "q");
	place(RIVAL, 0, SLOTS(4));
	place(RIVAL, 1, SLOTS(4));
	add_gang(GANG, 8, 0, 0);
	add_app(SMALL, .queue = "other");
	ask(SMALL, 8);
	run(2);
	expect_eq(holds(SMALL), 8);
}

SCENARIO(gangs, one_takes_the_room_of_two_and_no_more)
{
	set("preempt.enabled", "1");
	queue("root")->fair_timeout_ms = 5000;
	configure();
	add_nodes(8, SLOTS(1));
	for (int app = 10; app < 14; app++)
		add_gang(app, 2, 0, 0);
	run(2);
	add_app(GANG, .queue = "other", .gang_size = 4);
	ask(GANG, 4);
	run(22);
	expect_eq(holds(GANG), 4);
	run(300);
	expect_eq(notices(LM_NOTICE_KILL), 4);
}

/* The squatter is within its share, since the cluster has room for both. */
SCENARIO(gangs, a_minimum_moves_a_squatter_off_the_only_nodes_that_would_do)
{
	set("preempt.enabled", "1");
	set("preempt.utilization", "0");
	queue("q")->min = SLOTS(12);
	queue("q")->min_timeout_ms = 5000;
	configure();
	add_nodes(3, SLOTS(4));
	add_nodes(2, SLOTS(2));
	add_app(SMALL, .queue = "other");
	place(SMALL, 0, GB(2));
	add_app(GANG, .queue = "q", .gang_size = 3);
	ask(GANG, 2, .size = GB(4));
	ask(GANG, 1, .size = GB(3), .allocation_id = 1);
	run(22);
	expect_eq(holds(GANG), 3);
	expect_eq(notices(LM_NOTICE_KILL), 1);
}

SCENARIO(gangs, no_worker_goes_to_a_silent_node)
{
	add_nodes(3, SLOTS(1));
	world_nodes[1].silent = true;
	run(15);
	add_gang(GANG, 3, 0, 0);
	run(30);
	expect_eq(holds(GANG) + world.nr_notices, 0);
	world_nodes[1].silent = false;
	run(1);
	expect_eq(holds(GANG), 3);
}

SCENARIO(gangs, the_host_is_told_once_of_a_gang_that_stays_incomplete)
{
	add_nodes(4, SLOTS(4));
	add_app(GANG, .queue = "q", .name = "sort", .gang_size = 8);
	run(100);
	ask(GANG, 3);
	run(55);
	expect_eq(world.nr_notices, 0);
	run(600);
	expect_eq(world.nr_notices, 1);
	expect_eq(world.notices[0].type, LM_NOTICE_GANG_INCOMPLETE);
	expect_text(world.last_logged, "sort is a gang of 8, has asked for 3");
}

SCENARIO(gangs, after_the_timeout_one_fails_or_runs_as_an_ordinary_job)
{
	for (int round = 0; round < 4; round++) {
		bool fails = round & 1;

		note("round %d", round);
		restart();
		set("gang.timeout_ms", "30000");
		set("gang.timeout_fails", fails ? "1" : "0");
		add_nodes(2, SLOTS(4));
		add_gang(RIVAL, 5, 0, 0);
		run(1);
		add_app(GANG, .queue = "q", .gang_size = 4);
		ask(GANG, round & 2 ? 4 : 3);
		run(28);
		expect_eq(holds(GANG) + world.nr_notices, 0);
		run(4);
		expect_eq(holds(GANG), fails ? 0 : 3);
		remove_app(RIVAL);
		run(100);
		expect_eq(world.nr_notices, 1);
		expect_eq(world.notices[0].type,
			  fails ? LM_NOTICE_GANG_TIMED_OUT :
				  LM_NOTICE_GANG_DISBANDED);
		if (fails)
			expect_text(why(GANG).text, "gang.timeout_ms");
	}
}

/* A look at so many takes several heartbeats. */
SCENARIO(gangs, thousands_start_in_order_and_fill_the_cluster)
{
	set("queue.root.q.policy", "fifo");
	add_nodes(500, SLOTS(8));
	for (int app = 0; app < 2000; app++)
		add_gang(app, 16, 0, 0);
	run(2);
	for (int app = 0; app < 2000; app++)
		expect_eq(holds(app), app < 250 ? 16 : 0);
}

SCENARIO(gangs, each_worker_gets_its_own_host_or_else_its_rack)
{
	add_nodes(200, SLOTS(2));
	add_app(SMALL, .queue = "q");
	place(SMALL, 7, SLOTS(2));
	add_app(GANG, .queue = "q", .gang_size = 200);
	for (int i = 0; i < 200; i++)
		ask(GANG, 1, .allocation_id = i, .first_host = i,
		    .nr_hosts = 1);
	run(1);
	expect_eq(world.apps[GANG].by_locality[LM_NODE_LOCAL], 199);
	expect_eq(world.apps[GANG].by_locality[LM_RACK_LOCAL], 1);
}

/* The master ends only once its task has had the room that the gang would keep. */
SCENARIO(gangs, none_keeps_room_under_a_maximum_that_a_master_needs)
{
	queue("q")->max.amount = SLOTS(4);
	configure();
	add_nodes(2, SLOTS(4));
	add_app(SMALL, .queue = "q");
	ask(SMALL, 1, .flags = LM_REQUEST_MASTER);
	run(1);
	add_gang(GANG, 4, 0, 0);
	run(1);
	ask(SMALL, 1, .priority = 1);
	run(2);
	expect_eq(holds(SMALL), 2);
}

SCENARIO(gangs, one_that_waits_lets_no_flood_of_empty_containers_in)
{
	struct lm_count many = { LM_ANYWHERE, 200000, false };
	struct lm_request empty = { .counts = &many, .nr_counts = 1 };
	int alone = 0;

	for (int waits = 0; waits < 2; waits++) {
		restart();
		add_nodes(2, SLOTS(4));
		add_app(RIVAL, .queue = "q");
		place(RIVAL, 0, SLOTS(4));
		if (waits)
			add_gang(GANG, 8, 10, 10);
		run(2);
		add_app(SMALL, .queue = "q", .limit_ms = 1000);
		ok(lm_ask(world.s, SMALL, &empty, 1, NULL));
		if (!waits)
			alone = lm_heartbeat(world.s, 1, &world.beat);
	}
	expect_between(alone, 1, 10000);
	expect_between(lm_heartbeat(world.s, 1, &world.beat), 1, alone);
}

SCENARIO(gangs, room_that_comes_free_node_by_node_goes_in_order)
{
	add_nodes(4, SLOTS(1));
	set("queue.root.q.policy", "fifo");
	add_gang(GANG, 4, 10, 100);
	run(1);
	add_gang(RIVAL, 2, 10, 100);
	add_gang(SMALL, 2, 10, 100);
	add_gang(LATE, 1, 50, 100);
	run(40);
	expect_near(start_s(SMALL), start_s(RIVAL), 1);
	expect(start_s(LATE) >= start_s(RIVAL) + 10);
}

/* Its master starts, and only then does it say how large its workers are. */
static void add_gang_with_master(int app, const char *queue_name, int workers)
{
	add_app(app, .queue = queue_name, .gang_size = workers);
	ask(app, 1, .flags = LM_REQUEST_MASTER);
	run(2);
	expect_eq(holds(app), 1);
}

static void ask_workers(int app, int workers)
{
	ask(app, workers, .priority = 1);
	world.apps[app].task_ms = 20000;
}

SCENARIO(gangs, two_that_shut_each_other_out_with_their_masters_both_run)
{
	enum { BY_NODES, BY_MAXIMUM, ON_A_BUSY_CLUSTER, NR_WAYS };

	for (int way = 0; way < NR_WAYS; way++) {
		note("way %d", way);
		restart();
		if (way == BY_MAXIMUM)
			queue("q")->max.amount = SLOTS(16);
		configure();
		add_nodes(way == BY_MAXIMUM ? 8 : 4, SLOTS(4));
		add_gang_with_master(GANG, "q", 15);
		add_gang_with_master(RIVAL, "q", 15);
		if (way == ON_A_BUSY_CLUSTER) {
			world.jitter = true;
			add_busy_app(SMALL, "other", 10000);
		}
		ask_workers(GANG, 15);
		ask_workers(RIVAL, 15);
		run(55);
		expect_eq(world.nr_notices, 0);
		run(60);
		expect_eq(world.apps[GANG].finished, 15);
		expect_eq(world.apps[RIVAL].killed, 1);
		expect_eq(world.exts[world.nr_notices - 1].cause,
			  LM_CAUSE_DEADLOCK);

		remove_app(GANG);
		ask(RIVAL, 1, .flags = LM_REQUEST_MASTER);
		run(150);
		expect_eq(world.apps[RIVAL].finished, 15);
		expect_eq(notices(LM_NOTICE_KILL), 1);
	}
}

SCENARIO(gangs, only_the_masters_in_the_way_of_a_deadlock_are_killed)
{
	queue("safe")->flags = LM_QUEUE_NO_PREEMPT;
	configure();
	add_nodes(8, SLOTS(4));
	add_gang_with_master(GANG, "q", 30);
	add_gang_with_master(RIVAL, "q", 30);
	add_gang_with_master(LATE, "safe", 30);
	ask_workers(GANG, 30);
	ask_workers(RIVAL, 30);
	ask_workers(LATE, 30);
	run(100);
	expect_eq(world.apps[LATE].finished, 30);
	expect_eq(world.apps[RIVAL].killed, 1);
	expect_eq(notices(LM_NOTICE_KILL), 1);
}

SCENARIO(gangs, a_deadlock_spares_masters_until_the_knobs_allow_their_kill)
{
	static const struct {
		const char *name, *spares, *kills;
	} knobs[] = { { "preempt.masters", "0", "1" },
		      { "preempt.observe_only", "1", "0" } };

	for (size_t i = 0; i < ARRAY_SIZE(knobs); i++) {
		note("%s", knobs[i].name);
		restart();
		set(knobs[i].name, knobs[i].spares);
		add_nodes(4, SLOTS(4));
		add_gang_with_master(GANG, "q", 15);
		add_gang_with_master(RIVAL, "q", 15);
		ask_workers(GANG, 15);
		ask_workers(RIVAL, 15);
		run(200);
		expect_eq(notices(LM_NOTICE_KILL), 0);
		set(knobs[i].name, knobs[i].kills);
		run(60);
		expect_eq(world.apps[GANG].finished, 15);
	}
}

SCENARIO(gangs, no_master_is_killed_if_its_gang_can_run_first)
{
	add_nodes(4, SLOTS(4));
	add_gang_with_master(GANG, "q", 15);
	add_gang_with_master(RIVAL, "q", 14);
	add_app(SMALL, .queue = "q");
	ask(SMALL, 1);
	world.apps[SMALL].task_ms = 200000;
	run(2);
	ask_workers(GANG, 15);
	ask_workers(RIVAL, 14);
	run(300);
	expect_eq(world.apps[RIVAL].finished, 14);
	remove_app(RIVAL);
	run(30);
	expect_eq(world.apps[GANG].finished, 15);
	expect_eq(world.nr_notices, 0);
}
