// SPDX-License-Identifier: Apache-2.0
/* Partitions: who may use which, shares within each, lending and moves. */
#include "tests/core/faults.h"
#include "tests/core/world.h"

enum { PLAIN, ML, OTHER };

/* Nodes 0 and 1 have no label, and 2 and 3 are in "gpu". Each has four slots. */
static void start(uint32_t flags)
{
	ok(lm_partition_define(world.s, "gpu", flags, &world.err));
	add_nodes(4, SLOTS(4));
	move_node(2, "gpu");
	move_node(3, "gpu");
}

static void add_labelled(int app, const char *leaf, int count)
{
	add_app(app, .queue = leaf, .partition = "gpu");
	ask(app, count);
}

/* Return: @app's containers on each node, as the digits of a number. */
static int spread_of(int app)
{
	int digits = 0;

	for (int n = 0; n < world.nr_nodes; n++) {
		digits *= 10;
		for (int i = 0; i < world_nodes[n].nr_tasks; i++)
			digits += world_nodes[n].tasks[i].grant.app ==
				  (uint64_t)app;
	}
	return digits;
}

static const char *knob(const char *name)
{
	static char value[LM_MAX_KNOB_VALUE];

	expect(lm_knob_get(world.s, name, value, &world.err) >= 0);
	return value;
}

SCENARIO(partitions, an_exclusive_one_runs_only_what_asks_for_it)
{
	start(0);
	add_busy_app(PLAIN, "a", 0);
	run(5);
	expect_eq(spread_of(PLAIN), 4400);
	expect_text(why(PLAIN).text,
		    "Partition gpu has room, but is exclusive.");
	add_labelled(ML, "a", ENDLESS);
	run(2);
	expect_eq(spread_of(ML), 44);
	expect_text(why(ML).text, "partition (node label) gpu");
	expect_eq(stats().containers, 16);
	expect_eq(gb(stats().capacity), 16);
	expect_eq(queue_holds("a"), 8);
}

SCENARIO(partitions,
	 a_request_takes_its_own_then_its_applications_then_its_queues)
{
	start(0);
	queue("ml")->default_partition = "gpu";
	queue("ml.x");
	configure();
	add_app(ML, .queue = "ml.x");
	add_app(PLAIN, .queue = "ml.x", .partition = "");
	ask(ML, 2);
	ask(ML, 2, .priority = 1, .partition = "");
	ask(PLAIN, 2);
	ask(PLAIN, 4, .priority = 1, .partition = "gpu");
	run(2);
	expect_eq(spread_of(ML) / 100 % 9, 2);
	expect_eq(spread_of(ML) % 100 % 9, 2);
	expect_eq(spread_of(PLAIN) % 100 % 9, 4);
	expect_eq(holds(PLAIN), 6);
	expect_text(app_stats(ML).partition, "gpu");

	set("partition.gpu.queue.root.ml.default", "0");
	set("partition.gpu.queue.root.b.default", "1");
	expect_text(knob("partition.gpu.queue.root.b.y.default"), "1");
	expect_text(knob("partition.gpu.queue.root.ml.x.default"), "0");
	add_app(OTHER, .queue = "b.y");
	expect_text(app_stats(OTHER).partition, "gpu");
}

SCENARIO(partitions, a_request_that_changes_partition_leaves_the_old_one)
{
	start(0);
	add_app(ML, .queue = "a");
	ask(ML, 3);
	ask(ML, 2, .partition = "gpu");
	expect_eq(app_stats(ML).pending, 2);
	ask(ML, 0);
	expect_eq(fill(), 0);
	ask(ML, 2, .partition = "gpu");
	fill();
	expect_eq(spread_of(ML), 11);
}

SCENARIO(partitions, each_has_its_own_weights_and_maxima)
{
	start(0);
	set("partition.gpu.queue.root.b.weight", "3");
	set("queue.root.a.max_mb", "25%");
	for (int app = 0; app < 2; app++) {
		add_busy_app(app, app ? "b" : "a", 0);
		ask(app, ENDLESS, .priority = 1, .partition = "gpu");
	}
	run(3);
	expect_eq(spread_of(0) / 100 % 9, 2);
	expect_eq(spread_of(1) % 100 % 9, 6);
	expect_eq(gb(app_stats(1).share), 12);
	remove_app(1);
	run(3);
	expect_eq(holds(0), 4);
	set("partition.gpu.queue.root.a.max_mb", "-1");
	run(3);
	expect_eq(spread_of(0) % 100, 44);
	expect_eq(holds(0), 10);
}

SCENARIO(partitions, a_minimum_holds_only_where_it_is_set)
{
	struct lm_queue_opts *there;

	start(0);
	queue("a")->min = SLOTS(8);
	queue("b");
	there = queue("b in gpu");
	there->name = "b";
	there->partition = "gpu";
	there->min = SLOTS(7);
	configure();
	add_labelled(PLAIN, "a", ENDLESS);
	add_labelled(ML, "b", ENDLESS);
	run(3);
	expect_eq(holds(ML), 7);
	expect_text(knob("partition.gpu.queue.root.b.min_mb"), "7168");
}

SCENARIO(partitions, refusals_name_their_cause_and_change_nothing)
{
	uint64_t before;

	start(0);
	set("partition.gpu.queue.root.access", "0");
	set("partition.gpu.queue.root.ml.access", "1");
	add_app(PLAIN, .queue = "a");
	add_labelled(ML, "ml.x", 1);
	before = state_digest(world.s);
	expect_eq(try_ask(PLAIN, 1, .partition = "gpus"), -ENXIO);
	expect_text(world.err.text, "no partition (node label) 'gpus'");
	expect_eq(try_ask(PLAIN, 1, .partition = "gpu"), -EACCES);
	expect_text(world.err.text,
		    "queue root.a may not use partition (node label) gpu");
	expect_eq(try_app(OTHER, .queue = "new", .partition = "gpu"), -EACCES);
	expect_eq(try_app(OTHER, .queue = "new", .partition = "x"), -ENXIO);
	expect_eq(lm_app_move(world.s, ML, "new", 0, &world.err), -EACCES);
	expect_eq(lm_node_set_partition(world.s, 0, "x", &world.err), -ENXIO);
	expect_eq(lm_partition_define(world.s, "a.b", 0, &world.err), -EINVAL);
	expect_text(world.err.text, "'a.b' cannot name a partition");
	expect(state_digest(world.s) == before);

	set("partition.gpu.queue.root.ml.access", "0");
	expect_eq(fill(), 0);
	expect_eq(why(ML).reason, LM_WAIT_PARTITION);
	set("partition.gpu.queue.root.ml.x.access", "1");
	expect_eq(fill(), 1);
}

SCENARIO(partitions, a_request_that_the_host_has_admitted_waits_for_access)
{
	start(0);
	set("partition.gpu.queue.root.access", "0");
	add_app(ML, .queue = "a");
	ok(try_ask(ML, 1, .partition = "gpu", .flags = LM_REQUEST_ADMITTED));
	expect_eq(fill(), 0);
	expect_eq(why(ML).reason, LM_WAIT_PARTITION);
	set("partition.gpu.queue.root.access", "1");
	expect_eq(fill(), 1);
}

SCENARIO(partitions, a_queue_may_be_kept_to_those_listed_for_it)
{
	start(0);
	ok(lm_partition_define(world.s, "ssd", 0, NULL));
	queue("a")->flags = LM_QUEUE_LISTED_ONLY | LM_QUEUE_PARENT;
	queue("a in ssd")->partition = "ssd";
	queue("a in ssd")->name = "a";
	configure();
	expect_eq(try_app(ML, .queue = "a.x", .partition = "gpu"), -EACCES);
	add_app(ML, .queue = "a.x", .partition = "ssd");
	ask(ML, 1);
	expect_eq(why(ML).reason, LM_WAIT_PARTITION);
	expect_text(why(ML).text, "ssd");
}

SCENARIO(partitions, their_number_is_limited)
{
	for (int i = 1; i < LM_MAX_PARTITIONS; i++)
		ok(lm_partition_define(world.s, text("p%d", i), 0, NULL));
	expect_eq(lm_partition_define(world.s, "more", 0, &world.err), -ENOSPC);
	expect_text(world.err.text, "the limit is 63");
	add_nodes(1, SLOTS(1));
	move_node(0, "p63");
	add_app(ML, .partition = "p63");
	ask(ML, 1);
	run(1);
	expect_eq(holds(ML), 1);
}

SCENARIO(partitions, limits_on_applications_and_blacklists_span_them)
{
	uint32_t refused;

	start(0);
	set("queue.root.a.max_running_apps", "1");
	add_app(PLAIN, .queue = "a");
	add_labelled(ML, "a", 8);
	refused = host(2);
	ok(lm_app_blacklist(world.s, ML, &refused, 1));
	expect_eq(fill(), 0);
	expect_eq(why(ML).reason, LM_WAIT_QUEUE_APPS);
	remove_app(PLAIN);
	fill();
	expect_eq(spread_of(ML), 4);
}

SCENARIO(partitions, masters_are_limited_within_each)
{
	start(0);
	for (int app = 0; app < 8; app++) {
		add_app(app, .queue = "a", .partition = "gpu");
		ask(app, 1, .flags = LM_REQUEST_MASTER);
	}
	run(3);
	expect_eq(stats().containers, 4);
	expect_eq(why(7).reason, LM_WAIT_MASTER_SHARE);
}

SCENARIO(partitions, a_gang_waits_where_its_workers_are_and_holds_up_no_other)
{
	start(0);
	add_labelled(OTHER, "b", 2);
	world.apps[OTHER].task_ms = 20000;
	run(1);
	add_app(ML, .queue = "a", .gang_size = 8);
	ask(ML, 1, .flags = LM_REQUEST_MASTER);
	run(1);
	ask(ML, 8, .priority = 1, .partition = "gpu");
	add_app(PLAIN, .queue = "a", .gang_size = 7);
	ask(PLAIN, 7);
	run(5);
	expect_eq(holds(PLAIN), 7);
	expect_eq(holds(ML), 1);
	expect_eq(stats().waiting_gangs, 1);
	expect_eq(why(ML).reason, LM_WAIT_GANG_ROOM);
	run(20);
	expect_eq(spread_of(ML) % 100, 44);
}

SCENARIO(partitions, preemption_stays_within_one)
{
	start(0);
	set("preempt.enabled", "1");
	queue("root")->fair_timeout_ms = 1000;
	queue("root")->fair_threshold = 1;
	configure();
	add_busy_app(PLAIN, "a", 0);
	add_labelled(OTHER, "a", ENDLESS);
	run(3);
	add_labelled(ML, "b", ENDLESS);
	run(60);
	expect_eq(holds(ML), 4);
	expect_eq(world.apps[OTHER].killed, 4);
	expect_eq(world.apps[PLAIN].killed, 0);
}

SCENARIO(partitions, data_in_another_is_not_waited_for)
{
	world.rack_nodes = 2;
	start(0);
	add_app(ML, .queue = "a", .partition = "gpu");
	ask(ML, 2, .nr_hosts = 2);
	expect_eq(fill(), 2);
}

SCENARIO(partitions, only_what_does_not_fit_at_home_borrows_and_never_a_master)
{
	start(LM_PARTITION_LENDS);
	add_app(PLAIN, .queue = "a");
	ask(PLAIN, 8);
	beat(2);
	run(2);
	expect_eq(spread_of(PLAIN), 4400);
	add_app(OTHER, .queue = "b");
	ask(OTHER, 1, .flags = LM_REQUEST_MASTER);
	run(2);
	expect_eq(holds(OTHER), 0);
	expect_text(why(OTHER).text, "lends none to masters");
	ask(PLAIN, 1);
	expect_eq(beat(3), 1);
	expect_eq(last_grant()->flags, LM_CONTAINER_GUEST);
}

SCENARIO(partitions,
	 borrowers_share_fairly_and_within_their_maxima_in_the_lender)
{
	start(LM_PARTITION_LENDS);
	set("queue.root.c.max_mb", "2048");
	add_busy_app(PLAIN, "a", 0);
	add_busy_app(ML, "b", 0);
	add_busy_app(OTHER, "c", 0);
	run(3);
	expect_eq(holds(PLAIN), 6);
	expect_eq(holds(ML), 6);
	expect_eq(holds(OTHER), 4);
	expect_eq(queue_holds("c"), 2);
	expect_eq(gb(app_stats(PLAIN).share), 6);
}

SCENARIO(partitions, work_with_data_at_home_borrows_after_its_wait)
{
	world.rack_nodes = 2;
	start(LM_PARTITION_LENDS);
	add_app(PLAIN, .queue = "a");
	ask(PLAIN, 100, .nr_hosts = 2);
	run(2);
	expect_eq(spread_of(PLAIN), 4400);
	run(8);
	expect_eq(spread_of(PLAIN), 4444);
}

SCENARIO(partitions, lent_room_is_taken_back_by_just_enough_kills)
{
	start(LM_PARTITION_LENDS);
	add_busy_app(PLAIN, "a", 0);
	run(2);
	add_labelled(ML, "a", 3);
	run(60);
	expect_eq(holds(ML), 0);
	expect_text(why(ML).text, "Preemption is off");
	set("preempt.enabled", "1");
	run(60);
	expect_eq(holds(ML), 3);
	expect_eq(world.apps[PLAIN].killed, 3);
	expect(spread_of(PLAIN) / 100 == 44);
	expect_eq(world.exts[0].cause, LM_CAUSE_GUEST);
	expect_eq(world.exts[0].beneficiary, ML);
}

SCENARIO(partitions, guests_go_before_the_partitions_own)
{
	start(LM_PARTITION_LENDS);
	set("preempt.enabled", "1");
	queue("root")->fair_timeout_ms = 0;
	configure();
	add_app(PLAIN, .queue = "a");
	ask(PLAIN, 10);
	run(2);
	add_labelled(OTHER, "a", 8 - spread_of(PLAIN) % 100 % 9);
	run(2);
	add_labelled(ML, "b", 1);
	run(60);
	expect_eq(holds(ML), 1);
	expect_eq(world.apps[OTHER].killed, 0);
	expect_eq(world.apps[PLAIN].killed, 1);
}

SCENARIO(partitions, small_guests_do_not_keep_its_own_out)
{
	start(LM_PARTITION_LENDS);
	world.jitter = true;
	add_app(PLAIN, .queue = "a");
	ask(PLAIN, ENDLESS, .size = LM_RES(128, 0));
	world.apps[PLAIN].task_ms = 60000;
	run(100);
	add_app(ML, .queue = "a", .partition = "gpu");
	ask(ML, 1, .size = LM_RES(1900, 1));
	run(90);
	expect_eq(holds(ML), 1);
}

SCENARIO(partitions, a_node_moves_with_its_containers_running)
{
	start(0);
	set("preempt.enabled", "1");
	add_busy_app(PLAIN, "a", 0);
	run(2);
	move_node(1, "gpu");
	verify();
	run(60);
	expect_eq(spread_of(PLAIN), 4400);
	end_task(world_nodes[1].tasks[0].grant.container, 0);
	add_labelled(ML, "a", 10);
	run(60);
	expect_eq(spread_of(ML), 244);
	expect_eq(world.apps[PLAIN].killed, 1);
	move_node(1, "");
	remove_app(ML);
	run(2);
	expect_eq(spread_of(PLAIN), 4400);
}

SCENARIO(partitions, a_recovered_container_is_booked_in_its_nodes)
{
	struct lm_running guest = {
		7, PLAIN, LM_CONTAINER_GUEST, GB(1), { { 0 } }
	};

	start(LM_PARTITION_LENDS);
	add_app(PLAIN, .queue = "a");
	place(PLAIN, 2, GB(2));
	expect_eq(queue_holds("a"), 0);
	ok(lm_recover(world.s, 2, &guest, 1));
	expect_eq(queue_holds("a"), 0);
	expect_eq(gb(app_stats(PLAIN).used), 3);
}
