// SPDX-License-Identifier: Apache-2.0
/* Attributes and tags, in the pick, for gangs and for preemption. */
#include "tests/core/world.h"

enum { APP, OTHER };

#define NAMES(...) ((const char *const[]){ __VA_ARGS__ })
#define NR(...)	   ARRAY_SIZE(NAMES(__VA_ARGS__))
#define TAGS(...)  .tags = NAMES(__VA_ARGS__), .nr_tags = NR(__VA_ARGS__)
#define RULES(kind, ...)                                            \
	.kind##_rules = (struct lm_##kind##_rule[]){ __VA_ARGS__ }, \
	.nr_##kind##_rules =                                        \
		ARRAY_SIZE(((struct lm_##kind##_rule[]){ __VA_ARGS__ }))
#define DISK(flags, ...)                                           \
	{                                                          \
		"disk", NAMES(__VA_ARGS__), NR(__VA_ARGS__), flags \
	}

static int __ask_with(int app, int id, int count, struct lm_res size,
		      struct lm_request_ext ext)
{
	struct lm_count anywhere = { LM_ANYWHERE, count, false };
	struct lm_request request = { .allocation_id = id,
				      .size = size,
				      .counts = &anywhere,
				      .nr_counts = 1 };

	return lm_ask_ext(world.s, app, &request, &ext, 1, &world.err);
}

#define try_with(app, id, count, size, ...)                       \
	__ask_with(app, id, count, size,                          \
		   (struct lm_request_ext)LM_INIT(lm_request_ext, \
						  __VA_ARGS__))
#define ask_with(...) ok(try_with(__VA_ARGS__))

static void set_disk(int node, const char *value)
{
	struct lm_attribute all[] = { { "os", "linux" }, { "disk", value } };

	ok(lm_node_set_attributes(world.s, node, all, 2, &world.err));
}

/* Two racks of two. Node 3 has no attributes. */
static void start(int64_t gang_size)
{
	world.rack_nodes = 2;
	add_nodes(4, SLOTS(4));
	set_disk(0, "ssd");
	set_disk(1, "nvme");
	set_disk(2, "hdd");
	add_app(APP, .queue = "a", .gang_size = gang_size);
	add_app(OTHER, .queue = "b");
}

/* Return: @app's containers on each node, as the digits of a number. */
static int spread_of(int app)
{
	int digits = 0;

	for (int node = 0; node < 4; node++) {
		digits *= 10;
		for (int i = 0; i < world_nodes[node].nr_tasks; i++)
			digits += (int)world_nodes[node].tasks[i].grant.app ==
				  app;
	}
	return digits;
}

SCENARIO(constraints, an_attribute_is_one_of_some_values_or_none)
{
	for (int round = 0; round < 6; round++) {
		note("round %d", round);
		restart_with(round / 2);
		start(0);
		ask_with(APP, 0, 100, GB(1),
			 RULES(attribute, DISK(round & 1, "ssd", "nvme")));
		run(5);
		expect_eq(spread_of(APP), round & 1 ? 44 : 4400);
		expect_eq(why(APP).reason, LM_WAIT_CONSTRAINT);
		expect_text(why(APP).text, round & 1 ?
						   "disk is none of ssd, nvme" :
						   "disk is one of ssd, nvme");
	}
}

SCENARIO(constraints,
	 one_that_no_node_meets_blocks_nobody_and_runs_once_one_does)
{
	start(0);
	ask_with(APP, 0, 100, GB(2), RULES(attribute, DISK(0, "tape")));
	ask(OTHER, 100);
	run(5);
	expect_eq(holds(OTHER), 16);
	expect_eq(gb(app_stats(APP).share), 0);
	expect_text(why(APP).text, "No node that is large enough");
	remove_app(OTHER);
	set_disk(3, "tape");
	run(1);
	expect_eq(spread_of(APP), 2);
	remove_node(3);
}

/* There are only 32 buckets. */
SCENARIO(constraints, they_hold_when_unlike_ones_share_a_bucket)
{
	add_nodes(100, SLOTS(1));
	add_app(APP, .queue = "a");
	for (int node = 0; node < 100; node++) {
		set_disk(node, text("d%d", node));
		ask_with(APP, node, 2, GB(1),
			 RULES(attribute, DISK(0, text("d%d", node))));
	}
	run(3);
	expect_eq(holds(APP), 100);
	for (int node = 0; node < 100; node++)
		expect_eq(world_nodes[node].tasks[0].grant.allocation_id, node);
}

SCENARIO(constraints, a_most_bounds_a_node_or_a_rack)
{
	for (int round = 0; round < 4; round++) {
		bool by_rack = round & 1, gang = round & 2;
		int fit = by_rack ? 4 : 8;

		note("round %d", round);
		restart();
		start(gang ? fit : 0);
		ask_with(APP, 0, 100, GB(1), TAGS("w"),
			 RULES(tag, { "w", 0, 1, by_rack ? LM_RULE_RACK : 0 }));
		run(5);
		expect_eq(holds(APP), fit);
		if (by_rack)
			expect_eq(world_nodes[0].nr_tasks +
					  world_nodes[1].nr_tasks,
				  2);
		else
			expect_eq(spread_of(APP), 2222);
		expect_text(why(APP).text,
			    "at most 1 of its own containers with tag w");
	}
}

SCENARIO(constraints, a_gang_that_its_rules_keep_out_is_refused)
{
	start(5);
	ask_with(APP, 0, 5, GB(1), TAGS("w"), RULES(tag, { "w", 0, 0, 0 }));
	run(2);
	expect_eq(why(APP).reason, LM_WAIT_GANG_REFUSED);
	expect_text(why(APP).text, "tag w");
}

SCENARIO(constraints, others_containers_count_only_if_the_rule_says_so)
{
	static const struct {
		struct lm_tag_rule rule;
		int spread;
	} cases[] = {
		{ { "db", 0, 0, 0 }, 4344 },
		{ { "db", 0, 0, LM_RULE_ANY_APP }, 4044 },
		{ { "db", 0, 0, LM_RULE_ANY_APP | LM_RULE_RACK }, 44 },
		{ { "db", 1, INT32_MAX, 0 }, 0 },
		{ { "db", 1, INT32_MAX, LM_RULE_ANY_APP }, 300 },
		{ { "db", 1, 1, LM_RULE_ANY_APP | LM_RULE_RACK }, 4300 },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		note("case %zu", i);
		restart();
		start(0);
		ok(lm_container_set_tags(world.s, place(OTHER, 1, GB(1)),
					 NAMES("x", "db"), 2, &world.err));
		ask_with(APP, 0, 100, GB(1), RULES(tag, cases[i].rule));
		run(5);
		expect_eq(spread_of(APP), cases[i].spread);
	}
}

SCENARIO(constraints, a_gangs_workers_join_the_member_that_they_must_be_near)
{
	start(3);
	ask_with(APP, 0, 2, GB(1), RULES(tag, { "ps", 1, INT32_MAX, 0 }));
	ask_with(APP, 1, 1, GB(1), TAGS("ps"),
		 RULES(attribute, DISK(0, "hdd")));
	run(1);
	expect_eq(spread_of(APP), 30);
}

SCENARIO(constraints, kills_are_made_only_where_the_rules_hold)
{
	for (int gang = 0; gang < 2; gang++) {
		note("gang %d", gang);
		restart();
		set("preempt.enabled", "1");
		queue("root")->fair_timeout_ms = 1000;
		configure();
		start(2L * gang);
		ask(OTHER, 100);
		run(5);
		ask_with(APP, 0, gang ? 2 : 4, GB(1), TAGS("w"),
			 RULES(tag, { "w", 0, 0, 0 }),
			 RULES(attribute, DISK(0, "ssd", "hdd")));
		run(100);
		expect_eq(spread_of(APP), 1010);
		expect_eq(notices(LM_NOTICE_KILL), 2);
	}
}

SCENARIO(constraints, a_bad_one_is_refused_with_the_cause_and_changes_nothing)
{
	struct lm_attribute twice[] = { { "disk", "a" }, { "disk", "b" } };

	start(0);
	ask_with(APP, 0, 1, GB(1), RULES(attribute, DISK(0, "hdd")));
	expect_eq(try_with(APP, 0, 9, GB(1),
			   RULES(attribute, DISK(0, "ssd", "nvme"),
				 DISK(LM_RULE_NONE_OF, "nvme", "ssd"))),
		  -EINVAL);
	expect_text(world.err.text, "no value of attribute 'disk'");
	expect_eq(try_with(APP, 0, 9, GB(1),
			   RULES(tag, { "w", 2, 9, 0 },
				 { "w", 0, 1, LM_RULE_RACK })),
		  -EINVAL);
	expect_text(world.err.text, "at least 2 and at most 1 with tag 'w'");
	expect_eq(try_with(APP, 0, 9, GB(1), RULES(tag, { "w", -1, 1, 0 })),
		  -EINVAL);
	expect_eq(try_with(APP, 0, 9, GB(1), TAGS("")), -EINVAL);
	expect_eq(try_with(APP, 0, 9, GB(1), .nr_tag_rules = 1), -EINVAL);
	expect_eq(try_with(APP, 0, 9, GB(1), .nr_tags = LM_MAX_TAGS + 1),
		  -E2BIG);
	expect_eq(lm_node_set_attributes(world.s, 2, twice, 2, &world.err),
		  -EINVAL);
	expect_text(world.err.text, "'disk' is given twice");
	expect_eq(lm_node_set_attributes(world.s, 9, twice, 1, NULL), -ENOENT);
	expect_eq(lm_container_set_tags(world.s, 77, NULL, 0, NULL), -ENOENT);
	run(2);
	expect_eq(spread_of(APP), 10);
}

SCENARIO(constraints, a_gang_takes_room_that_a_rule_keeps_from_those_ahead)
{
	set("queue.root.q.policy", "fifo");
	add_nodes(4, SLOTS(4));
	set_disk(2, "hdd");
	add_app(OTHER, .queue = "q");
	add_app(APP, .queue = "q", .gang_size = 2);
	ask_with(OTHER, 0, 100, GB(1), RULES(attribute, DISK(0, "hdd")));
	run(2);
	ask(APP, 2);
	run(3);
	expect_eq(holds(OTHER), 4);
	expect_eq(holds(APP), 2);
}

SCENARIO(constraints,
	 a_node_that_broke_many_rules_is_asked_again_after_a_change)
{
	start(0);
	for (int id = 0; id < 40; id++) {
		const char *disk = text("d%d", id);

		ask_with(APP, id, 1, GB(1), RULES(attribute, DISK(0, disk)));
	}
	run(2);
	expect_eq(spread_of(APP), 0);
	set_disk(3, "d30");
	run(2);
	expect_eq(spread_of(APP), 1);
	ask_with(APP, 40, 1, GB(1), RULES(attribute, DISK(0, "hdd")));
	run(2);
	expect_eq(spread_of(APP), 11);
}
