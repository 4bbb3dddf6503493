// SPDX-License-Identifier: Apache-2.0
/* Where partitions meet: guests beside gangs, limits, locality and kills. */
#include <stdio.h>
#include <string.h>

#include "tests/core/world.h"

enum { PLAIN, ML, OTHER, FOURTH };

/* Nodes 0 and 1 have no label, and 2 and 3 are in "gpu". Each has four slots. */
static void start(uint32_t flags)
{
	ok(lm_partition_define(world.s, "gpu", flags, &world.err));
	add_nodes(4, SLOTS(4));
	move_node(2, "gpu");
	move_node(3, "gpu");
}

static void fill_with_guests(void)
{
	start(LM_PARTITION_LENDS);
	set("preempt.enabled", "1");
	add_busy_app(PLAIN, "a", 0);
	run(2);
	expect_eq(holds(PLAIN), 16);
}

static void ask_with_rule(int app, int count, const char *tag,
			  struct lm_tag_rule rule)
{
	struct lm_count anywhere = { LM_ANYWHERE, count, false };
	struct lm_request request = { .size = GB(1),
				      .counts = &anywhere,
				      .nr_counts = 1 };
	struct lm_request_ext ext = LM_INIT(lm_request_ext, .tags = &tag,
					    .nr_tags = 1, .tag_rules = &rule,
					    .nr_tag_rules = 1);

	ok(lm_ask_ext(world.s, app, &request, &ext, 1, &world.err));
}

SCENARIO(lending, a_gang_that_is_larger_than_its_share_takes_room_back)
{
	fill_with_guests();
	for (int app = ML; app <= OTHER; app++) {
		add_app(app, .queue = text("q%d", app), .partition = "gpu",
			.gang_size = 6);
		ask(app, 6);
	}
	run(40);
	expect_eq(holds(ML) + holds(OTHER), 6);
	expect_eq(world.apps[PLAIN].killed, 6);
}

SCENARIO(lending, a_share_that_its_owner_cannot_use_is_not_left_to_guests)
{
	fill_with_guests();
	add_app(OTHER, .queue = "b", .partition = "gpu");
	ask(OTHER, ENDLESS);
	add_app(ML, .queue = "a", .partition = "gpu");
	ask_with_rule(ML, 8, "w", (struct lm_tag_rule){ "w", 0, 0, 0 });
	run(120);
	expect_eq(holds(ML) + holds(OTHER), 8);
	expect_between(holds(ML), 1, 2);
	expect_eq(world.apps[PLAIN].killed, 8);
}

SCENARIO(lending, room_that_is_taken_back_is_shared_fairly)
{
	fill_with_guests();
	for (int app = ML; app <= OTHER; app++) {
		add_app(app, .queue = text("q%d", app), .partition = "gpu");
		ask(app, ENDLESS);
	}
	run(20);
	expect_eq(holds(ML), 4);
	expect_eq(holds(OTHER), 4);
}

SCENARIO(lending, a_guest_does_not_end_the_lenders_wait_for_locality)
{
	start(LM_PARTITION_LENDS);
	set("preempt.enabled", "1");
	add_app(PLAIN, .queue = "a");
	ask(PLAIN, 8);
	run(2);
	ask(PLAIN, 1);
	expect_eq(beat(2), 1);
	add_app(ML, .queue = "a", .partition = "gpu");
	ask(ML, 3, .first_host = 3, .nr_hosts = 1);
	run(2);
	expect_eq(world.apps[ML].by_locality[LM_NODE_LOCAL], 3);
}

SCENARIO(lending, a_backlog_behind_a_maximum_makes_nobody_a_guest)
{
	start(LM_PARTITION_LENDS);
	set("queue.root.b.max_mb", "2048");
	add_busy_app(OTHER, "b", 0);
	run(2);
	add_app(PLAIN, .queue = "a");
	ask(PLAIN, 3);
	expect_eq(beat(2), 3);
	expect_eq(node_stats(0).containers + node_stats(1).containers, 5);
}

SCENARIO(lending,
	 data_on_a_lender_is_not_waited_for_while_there_is_room_at_home)
{
	world.rack_nodes = 2;
	start(LM_PARTITION_LENDS);
	run(1);
	add_app(PLAIN, .queue = "a");
	ask(PLAIN, 2, .first_host = 2, .nr_hosts = 2);
	run(1);
	expect_eq(holds(PLAIN), 2);

	/* Once home is full, the data's node is worth the wait. */
	add_app(OTHER, .queue = "b");
	ask(OTHER, 6);
	run(2);
	ask(PLAIN, 2, .priority = 1, .first_host = 3, .nr_hosts = 1);
	run(2);
	expect_eq(world.apps[PLAIN].by_locality[LM_NODE_LOCAL], 2);
}

SCENARIO(lending, a_request_of_no_size_keeps_no_other_from_borrowing)
{
	struct lm_count anywhere = { LM_ANYWHERE, ENDLESS, false };
	struct lm_request nothing = { .counts = &anywhere, .nr_counts = 1 };

	start(LM_PARTITION_LENDS);
	add_app(OTHER, .queue = "b");
	ok(lm_ask(world.s, OTHER, &nothing, 1, &world.err));
	add_busy_app(PLAIN, "a", 0);
	run(3);
	expect_eq(holds(PLAIN), 16);
}

SCENARIO(lending, nothing_is_killed_for_one_whose_master_is_to_die_elsewhere)
{
	start(0);
	set("preempt.enabled", "1");
	queue("root")->fair_timeout_ms = 0;
	queue("root")->fair_threshold = 1;
	queue("b")->min = SLOTS(8);
	configure();
	add_app(ML, .queue = "a");
	ask(ML, 1, .size = GB(2), .flags = LM_REQUEST_MASTER);
	add_app(OTHER, .queue = "c", .partition = "gpu");
	ask(OTHER, 8);
	run(2);
	add_app(PLAIN, .queue = "b");
	ask(PLAIN, 8);
	run(1);
	ask(ML, 2, .priority = 1, .partition = "gpu");
	for (int left = 60; left && !world.apps[ML].killed; left--)
		run(1);
	expect_eq(world.apps[ML].killed, 1);
	expect_eq(world.apps[OTHER].killed, 0);
}

/* As on GPU nodes, where guests use what the partition's own work has no need of. */
SCENARIO(lending, a_guest_that_is_in_nobodys_way_breaks_no_hold)
{
	for (int gang = 0; gang < 2; gang++) {
		restart();
		start(LM_PARTITION_LENDS);
		set("preempt.enabled", "1");
		set("gang.patience_ms", "0");
		set("queue.root.b.weight", "7");
		add_app(PLAIN, .queue = "a");
		ask(PLAIN, 1, .size = LM_RES(1, 0), .first_host = 2,
		    .nr_hosts = 1, .strict = true);
		add_app(OTHER, .queue = "b", .partition = "gpu");
		world.apps[OTHER].task_ms = 10000;
		world.jitter = true;
		ask(OTHER, ENDLESS, .size = LM_RES(512, 1));
		run(20);
		expect_eq(holds(PLAIN), 1);
		add_app(ML, .queue = "a", .partition = "gpu",
			.gang_size = gang);
		ask(ML, 1, .size = LM_RES(2048, 4));
		run(20);
		expect_eq(holds(ML), 1);
	}
}

SCENARIO(lending, a_gang_sees_a_tag_that_starts_in_another_partition)
{
	start(0);
	add_app(ML, .queue = "a", .partition = "gpu", .gang_size = 2);
	ask_with_rule(ML, 2, "w",
		      (struct lm_tag_rule){ "db", 1, INT32_MAX,
					    LM_RULE_RACK | LM_RULE_ANY_APP });
	run(5);
	expect_eq(holds(ML), 0);
	add_app(PLAIN, .queue = "a");
	ask_with_rule(PLAIN, 1, "db", (struct lm_tag_rule){ "db", 0, 0, 0 });
	run(3);
	expect_eq(holds(ML), 2);
}

SCENARIO(lending, a_gang_waits_where_most_of_its_workers_are)
{
	start(0);
	add_app(OTHER, .queue = "b", .partition = "gpu");
	ask(OTHER, 6);
	world.apps[OTHER].task_ms = 10000;
	run(1);
	add_app(ML, .queue = "a", .gang_size = 4);
	ask(ML, 1);
	ask(ML, 4, .priority = 1, .partition = "gpu");
	run(3);
	expect_eq(holds(ML), 1);
	run(10);
	expect_eq(holds(ML), 5);

	add_app(FOURTH, .queue = "a", .gang_size = 4);
	ask(FOURTH, 3, .partition = "gpu");
	ask(FOURTH, 1, .priority = 1);
	run(2);
	expect_eq(why(FOURTH).reason, LM_WAIT_GANG_INCOMPLETE);
	expect_text(why(FOURTH).text, "within one partition");
}

SCENARIO(lending, why_names_only_partitions_whose_nodes_would_do)
{
	start(0);
	add_app(OTHER, .queue = "b");
	ask(OTHER, 8);
	run(2);
	add_app(PLAIN, .queue = "a");
	ask(PLAIN, 1, .nr_hosts = 1, .strict = true);
	expect(!strstr(why(PLAIN).text, "Partition gpu"));

	ok(lm_partition_define(world.s, "gpu", LM_PARTITION_LENDS, NULL));
	ok(lm_node_resize(world.s, 3, &SLOTS(8)));
	add_app(ML, .queue = "a", .partition = "gpu");
	ask(ML, 12);
	run(2);
	add_app(FOURTH, .queue = "a");
	ask(FOURTH, 1, .size = GB(6));
	expect_text(why(FOURTH).text,
		    "It may also borrow room in partition gpu");
}

SCENARIO(lending, why_speaks_of_the_request_and_not_of_a_task_that_grows)
{
	start(0);
	set("preempt.enabled", "1");
	add_app(PLAIN, .queue = "a");
	ask(PLAIN, 1, .peak = SLOTS(4));
	run(1);
	add_app(OTHER, .queue = "b");
	place(OTHER, 0, SLOTS(3));
	place(OTHER, 1, SLOTS(3));
	expect_eq(lm_resize(world.s, task_of(PLAIN)->grant.container, &SLOTS(4),
			    LM_RESIZE_PAUSE, NULL),
		  1);
	ask(PLAIN, 1, .size = SLOTS(2), .priority = 1);
	run(10);
	expect_text(why(PLAIN).text, "Partition gpu has room");
}

static int keep_warning(void *text, const struct lm_knob_info *knob)
{
	snprintf(text, LM_MAX_NAME, "%s", knob->warning ?: "");
	return 0;
}

SCENARIO(lending, a_default_that_does_not_exist_is_not_called_harmless)
{
	const char *knob = "partition.gpus.queue.root.a.default";
	char warning[LM_MAX_NAME];

	set(knob, "1");
	expect_eq(try_app(ML, .queue = "a"), -ENXIO);
	ok(lm_knob_describe(world.s, knob, keep_warning, warning, NULL));
	expect_text(warning, "refuses");
}
