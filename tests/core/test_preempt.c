// SPDX-License-Identifier: Apache-2.0
/* Preemption: warn, then kill, and no more than is needed. */
#include "tests/core/world.h"

enum { HOG, STARVED, THIRD };

#define TIMEOUT_MS 5000

static void enable_preemption(void)
{
	set("preempt.enabled", "1");
	queue("root")->min_timeout_ms = TIMEOUT_MS;
	queue("root")->fair_timeout_ms = TIMEOUT_MS;
}

/* The hog takes everything, a container at a time, and still wants more. */
static void hog_cluster(int nodes, int slots, const char *leaf)
{
	configure();
	add_nodes(nodes, SLOTS(slots));
	add_busy_app(HOG, leaf, 0);
	set("sched.max_assign", "1");
	run(slots);
	set("sched.max_assign", "0");
	expect_eq(holds(HOG), nodes * slots);
}

static void check_is_among_the_newest_100(const struct task *task)
{
	expect_between(task->serial, 200, 299);
}

/* YARN-6432 */
SCENARIO(preempt, a_minimum_is_met_by_exactly_enough_kills)
{
	set("preempt.enabled", "1");
	queue("a")->min = SLOTS(100);
	queue("a")->min_timeout_ms = TIMEOUT_MS;
	hog_cluster(30, 10, "b");
	ask(HOG, 300);
	add_app(STARVED, .queue = "a");
	ask(STARVED, 100);
	world.on_kill = check_is_among_the_newest_100;
	run(120);
	expect_eq(world.apps[HOG].killed, 100);
	expect_eq(world.apps[HOG].granted, 300);
	expect_eq(holds(STARVED), 100);
	expect_eq(notices(LM_NOTICE_WARN), 100);
	expect_eq(stats().preempted, 100);
	expect_eq(queue_stats("b").preempted, 100);
}

SCENARIO(preempt, a_warning_follows_the_timeout_and_a_kill_the_grace)
{
	enable_preemption();
	set("preempt.grace_ms", "10000");
	hog_cluster(2, 4, "a");
	add_busy_app(STARVED, "b", 0);
	run(4);
	expect_eq(world.nr_notices, 0);
	run(3);
	expect(notices(LM_NOTICE_WARN) > 0);
	run(7);
	expect_eq(notices(LM_NOTICE_KILL), 0);
	run(3);
	expect(notices(LM_NOTICE_KILL) > 0);
	run(100);
	expect_between(holds(STARVED), 2, 4);
	expect_eq(world.apps[HOG].killed, holds(STARVED));
}

/* YARN-7290 */
SCENARIO(preempt, the_kills_stop_at_the_victims_share)
{
	for (int round = 0; round < 2; round++) {
		note("round %d", round);
		restart();
		enable_preemption();
		queue("root")->fair_threshold = round ? 1 : 0.5;
		hog_cluster(2, 4, "a");
		add_app(STARVED, .queue = "b");
		ask(STARVED, 10, .size = GB(3));
		run(300);
		expect_eq(holds(STARVED), 1);
		expect_eq(holds(HOG), 5);
		expect_eq(notices(LM_NOTICE_KILL), 3);
	}
}

/* YARN-3453 */
SCENARIO(preempt, drf_judges_starvation_by_the_dominant_resource)
{
	enable_preemption();
	queue("root")->fair_threshold = 0.8;
	queue("root")->policy = LM_POLICY_DRF;
	queue("a")->policy = queue("b")->policy = LM_POLICY_DRF;
	configure();
	add_nodes(1, SLOTS(10));
	add_busy_app(HOG, "a", 0);
	for (int i = 0; i < 7; i++)
		place(HOG, 0, LM_RES(1024, !i));
	add_app(STARVED, .queue = "b");
	for (int i = 0; i < 3; i++)
		place(STARVED, 0, LM_RES(1024, 2));
	ask(STARVED, 5, .size = LM_RES(1024, 2));
	run(100);
	expect_eq(world.nr_notices, 0);
}

static void forbid_preemption(int how)
{
	switch (how) {
	case 0:
		set("preempt.enabled", "0");
		break;
	case 1:
		queue("p.a")->flags = LM_QUEUE_NO_PREEMPT;
		break;
	case 2:
		queue("p")->flags = LM_QUEUE_NO_PREEMPT | LM_QUEUE_PARENT;
		break;
	case 3:
		queue("b")->fair_timeout_ms = LM_UNLIMITED;
		break;
	case 4:
		queue("b")->fair_threshold = 0;
		break;
	case 5:
		queue("p")->min = queue("p.a")->min = SLOTS(8);
		break;
	case 6:
		queue("b")->max_containers = 0;
		break;
	default:
		set("preempt.utilization", "1");
	}
}

SCENARIO(preempt, each_safeguard_prevents_it)
{
	for (int how = 0; how < 8; how++) {
		note("safeguard %d", how);
		restart();
		enable_preemption();
		forbid_preemption(how);
		hog_cluster(2, 4, "p.a");
		add_busy_app(STARVED, "b", 0);
		run(100);
		expect_eq(world.nr_notices, 0);
	}
}

SCENARIO(preempt, a_warned_container_lives_if_it_is_no_longer_needed)
{
	for (int how = 0; how < 4; how++) {
		note("way %d", how);
		restart();
		enable_preemption();
		hog_cluster(2, 4, "a");
		add_app(STARVED, .queue = "b");
		ask(STARVED, 2);
		run(8);
		expect(notices(LM_NOTICE_WARN) > 0);
		if (how == 0)
			ask(STARVED, 0);
		else if (how == 1)
			remove_app(STARVED);
		else if (how == 2)
			add_nodes(1, SLOTS(4));
		else
			set("preempt.enabled", "0");
		run(100);
		expect_eq(notices(LM_NOTICE_KILL), 0);
		expect_eq(notices(LM_NOTICE_SPARED), notices(LM_NOTICE_WARN));
	}
}

SCENARIO(preempt, nothing_is_killed_where_the_room_would_be_of_no_use)
{
	uint32_t refused = host(2);

	enable_preemption();
	hog_cluster(4, 4, "a");
	add_app(STARVED, .queue = "b");
	ok(lm_app_blacklist(world.s, STARVED, &refused, 1));
	ask(STARVED, 1, .size = GB(5));
	ask(STARVED, 2, .priority = 1, .first_host = 1, .nr_hosts = 2,
	    .strict = true);
	run(100);
	expect_eq(holds(STARVED), 2);
	expect_eq(world.nr_notices, 4);
	for (int i = 0; i < world.nr_notices; i++)
		expect_eq(world.notices[i].node, 1);
}

/* Its master is the newest of its four containers. */
static void add_hog_with_late_master(void)
{
	add_nodes(1, SLOTS(4));
	add_app(HOG, .queue = "a");
	ask(HOG, 3);
	run(3);
	ask(HOG, 1, .flags = LM_REQUEST_MASTER, .priority = 1);
	run(1);
	expect_eq(holds(HOG), 4);
	add_app(STARVED, .queue = "b");
}

SCENARIO(preempt, masters_go_last)
{
	enable_preemption();
	queue("b")->min = SLOTS(3);
	configure();
	add_hog_with_late_master();
	ask(STARVED, 3);
	run(100);
	expect_eq(holds(STARVED), 3);
	expect_eq(gb(queue_stats("a").masters), 1);
}

SCENARIO(preempt, masters_can_be_spared)
{
	static const struct {
		const char *knob;
		uint32_t flags;
		int survivors;
	} cases[] = { { "1", 0, 0 },
		      { "0", 0, 1 },
		      { "1", LM_QUEUE_SPARE_MASTERS, 1 },
		      { "0", LM_QUEUE_TAKE_MASTERS, 0 } };

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		note("case %zu", i);
		restart();
		enable_preemption();
		set("preempt.masters", cases[i].knob);
		queue("a")->flags = cases[i].flags;
		queue("b")->min = SLOTS(4);
		configure();
		add_hog_with_late_master();
		ask(STARVED, 4);
		run(100);
		expect_eq(holds(HOG), cases[i].survivors);
	}
}

SCENARIO(preempt, only_those_over_their_share_are_victims)
{
	enable_preemption();
	queue("root")->fair_threshold = 1;
	configure();
	add_nodes(3, SLOTS(10));
	add_app(HOG, .queue = "a");
	ask(HOG, 22);
	run(10);
	add_busy_app(THIRD, "c", 0);
	run(1);
	ask(THIRD, 0);
	add_busy_app(STARVED, "b", 0);
	run(200);
	expect_eq(holds(THIRD), 8);
	expect_eq(holds(STARVED), 11);
	expect_eq(world.apps[HOG].killed, 11);
}

SCENARIO(preempt, applications_in_one_queue_preempt_each_other)
{
	enable_preemption();
	queue("root")->fair_threshold = 1;
	hog_cluster(2, 4, "a");
	add_busy_app(STARVED, "a", 0);
	run(200);
	expect_eq(holds(STARVED), 4);
	expect_eq(notices(LM_NOTICE_KILL), 4);
}

SCENARIO(preempt, a_sibling_is_preempted_under_a_full_parent)
{
	enable_preemption();
	set("preempt.utilization", "0");
	queue("root")->fair_threshold = 1;
	queue("p")->max.amount = SLOTS(8);
	queue("p.a");
	hog_cluster(2, 4, "p.a");
	add_nodes(2, SLOTS(4));
	add_busy_app(STARVED, "p.b", 0);
	run(200);
	expect_eq(holds(STARVED), 4);
	expect_eq(notices(LM_NOTICE_KILL), 4);
}

/* The host kills in its own time, and the node is free only later still. */
SCENARIO(preempt, a_slow_host_causes_no_extra_kills)
{
	struct lm_notice all[16];
	int nr = 0;

	enable_preemption();
	hog_cluster(1, 8, "a");
	add_app(STARVED, .queue = "b");
	ask(STARVED, 1, .size = GB(2));
	for (int second = 0; second < 120; second++) {
		ok(lm_set_time(world.s, world.now_ms += 1000));
		ok(lm_update(world.s));
		nr += lm_poll(world.s, all + nr, ARRAY_SIZE(all) - nr);
		for (int i = 0; i < nr; i++) {
			if (all[i].type == LM_NOTICE_KILL && second == 50)
				ok(lm_release(world.s, all[i].container,
					      LM_RELEASE_LINGER));
			if (all[i].type == LM_NOTICE_KILL && second == 80 + i)
				end_task(all[i].container, 0);
		}
		beat(0);
	}
	expect_eq(nr, 4);
	expect_eq(holds(STARVED), 1);
	expect_eq(world.apps[HOG].granted, 8);
}

SCENARIO(preempt, a_victim_or_its_node_may_go_first)
{
	for (int how = 0; how < 2; how++) {
		note("way %d", how);
		restart();
		enable_preemption();
		hog_cluster(2, 4, "a");
		add_app(STARVED, .queue = "b");
		ask(STARVED, 1);
		run(8);
		expect_eq(world.nr_notices, 1);
		if (how)
			remove_node(world.notices[0].node);
		else
			end_task(world.notices[0].container, 0);
		run(100);
		expect_eq(holds(STARVED), 1);
		expect_eq(notices(LM_NOTICE_KILL), how);
	}
}

SCENARIO(preempt, a_notice_and_the_log_say_for_whom_and_why)
{
	static const char *const grounds[] = { [LM_CAUSE_MINIMUM] = "minimum",
					       [LM_CAUSE_SHARE] = "share",
					       [LM_CAUSE_PRIORITY] =
						       "priority" };

	for (int cause = LM_CAUSE_MINIMUM; cause <= LM_CAUSE_PRIORITY;
	     cause++) {
		note("cause %d", cause);
		restart();
		enable_preemption();
		queue("a")->policy = LM_POLICY_PRIORITY;
		if (cause == LM_CAUSE_MINIMUM)
			queue("b")->min = SLOTS(2);
		hog_cluster(2, 4, "a");
		add_app(STARVED, .name = "urgent", .priority = 1,
			.queue = cause == LM_CAUSE_PRIORITY ? "a" : "b");
		ask(STARVED, 1);
		run(30);
		expect_eq(world.nr_notices, 2);
		for (int i = 0; i < 2; i++) {
			expect_eq(world.exts[i].beneficiary, STARVED);
			expect_eq(world.exts[i].cause, cause);
		}
		expect_text(lm_cause_name(cause), grounds[cause]);
		expect_text(world.last_logged, "killing container");
		expect_text(world.last_logged, "for urgent");
		expect_text(world.last_logged, grounds[cause]);
	}
}

SCENARIO(preempt, a_task_goes_before_its_master_even_below_the_share)
{
	enable_preemption();
	configure();
	add_nodes(3, SLOTS(6));
	add_app(HOG, .queue = "a");
	ask(HOG, 3, .size = GB(5), .priority = 1);
	run(2);
	ask(HOG, 1, .flags = LM_REQUEST_MASTER);
	run(2);
	add_app(THIRD, .queue = "c");
	ask(THIRD, 2);
	run(2);
	add_app(STARVED, .queue = "b");
	ask(STARVED, 1);
	run(300);
	expect_eq(holds(STARVED), 1);
	expect_eq(notices(LM_NOTICE_KILL), 1);
	expect_eq(gb(queue_stats("a").masters), 1);
}

/* Only the job that has nothing but its master is over its share. */
SCENARIO(preempt, another_jobs_task_goes_before_a_master)
{
	enable_preemption();
	queue("a")->max_master_share = -1;
	configure();
	add_nodes(1, SLOTS(6));
	add_app(HOG, .queue = "a");
	ask(HOG, 2);
	run(2);
	add_app(THIRD, .queue = "a");
	ask(THIRD, 1, .flags = LM_REQUEST_MASTER, .size = GB(4));
	run(2);
	add_app(STARVED, .queue = "b");
	ask(STARVED, 1);
	run(300);
	expect_eq(holds(STARVED), 1);
	expect_eq(world.apps[THIRD].killed, 0);
}

/* Each small job is over its share by a fraction, and so could be taken for ever. */
SCENARIO(preempt, kills_stop_among_many_small_jobs)
{
	int kills;

	enable_preemption();
	queue("root")->fair_threshold = 1;
	configure();
	add_nodes(5, SLOTS(4));
	for (int app = 0; app < 45; app++) {
		add_app(app, .queue = text("q%d", app / 15));
		ask(app, 1, .size = GB(1 + app % 2));
		run(app % 15 == 14 ? 10 : 0);
	}
	run(200);
	kills = notices(LM_NOTICE_KILL);
	expect_between(kills, 5, 14);
	for (int q = 0; q < 3; q++)
		expect_between(gb(queue_stats(text("q%d", q)).used), 5, 8);
	run(600);
	expect_eq(notices(LM_NOTICE_KILL), kills);
}

SCENARIO(preempt, demand_that_fits_no_node_takes_no_share_and_no_time)
{
	enable_preemption();
	queue("root")->fair_threshold = 1;
	hog_cluster(4, 4, "a");
	for (int app = THIRD; app < 3000; app++) {
		add_app(app, .queue = "c");
		ask(app, 10, .size = GB(5));
	}
	add_busy_app(STARVED, "b", 0);
	run(23);
	expect_eq(holds(STARVED), 8);
}

SCENARIO(preempt, strict_demand_counts_only_as_far_as_its_hosts_could_serve_it)
{
	enable_preemption();
	queue("root")->fair_threshold = 1;
	hog_cluster(9, 4, "a");
	add_app(THIRD, .queue = "c");
	ask(THIRD, 1000, .nr_hosts = 1, .strict = true);
	add_busy_app(STARVED, "b", 0);
	run(200);
	expect_eq(holds(THIRD), 4);
	expect_eq(holds(STARVED), 16);
}

SCENARIO(preempt, several_are_given_room_on_one_node_at_once)
{
	enable_preemption();
	hog_cluster(1, 8, "a");
	for (int app = STARVED; app <= 3; app++) {
		add_app(app, .queue = text("q%d", app));
		ask(app, 1);
	}
	run(23);
	expect_eq(holds(HOG), 5);
	expect_eq(queue_holds("root"), 8);
}

SCENARIO(preempt, a_silent_node_loses_nothing_until_it_beats_again)
{
	enable_preemption();
	hog_cluster(2, 4, "a");
	world_nodes[1].silent = true;
	add_app(STARVED, .queue = "b");
	ask(STARVED, 1, .first_host = 1, .nr_hosts = 1, .strict = true);
	run(100);
	expect_eq(notices(LM_NOTICE_KILL), 0);
	world_nodes[1].silent = false;
	run(25);
	expect_eq(holds(STARVED), 1);
}

/* On a large cluster, most passes consider only each application's newest. */
SCENARIO(preempt, an_old_container_is_found_among_thousands)
{
	uint32_t others[59];

	enable_preemption();
	queue("b")->min = SLOTS(1);
	configure();
	add_nodes(60, SLOTS(100));
	add_app(HOG, .queue = "a");
	for (int i = 0; i < 6000; i++)
		place(HOG, i / 100, GB(1));
	for (int node = 1; node < 60; node++)
		others[node - 1] = host(node);
	add_app(STARVED, .queue = "b");
	ok(lm_app_blacklist(world.s, STARVED, others, ARRAY_SIZE(others)));
	ask(STARVED, 1);
	run(30);
	expect_eq(holds(STARVED), 1);
}
