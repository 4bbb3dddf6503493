// SPDX-License-Identifier: Apache-2.0
/* Each reason for waiting, with the number or name that an operator needs. */
#include <string.h>

#include "tests/core/faults.h"
#include "tests/core/world.h"

enum { ASKER, OTHER };

#define expect_reason(right, part)                       \
	do {                                             \
		uint64_t before = state_digest(world.s); \
		struct lm_why answer = why(ASKER);       \
                                                         \
		note("%s", answer.text);                 \
		expect_eq(answer.reason, right);         \
		expect_text(answer.text, part);          \
		expect(state_digest(world.s) == before); \
	} while (0)

static void start(void)
{
	configure();
	add_nodes(2, SLOTS(8));
	add_app(OTHER, .queue = "p.other", .user = "ann");
	add_app(ASKER, .queue = "p.q", .user = "ann");
}

SCENARIO(explain, each_reason_has_a_name_of_its_own)
{
	for (int i = 0; i <= LM_WAIT_PARTITION; i++)
		for (int j = 0; j < i; j++)
			cr_assert_str_neq(lm_reason_name(i), lm_reason_name(j));
	cr_assert_str_eq(lm_reason_name(LM_WAIT_QUEUE_MAX), "queue_max");
	expect(!lm_reason_name(LM_WAIT_PARTITION + 1) && !lm_reason_name(-1));
}

SCENARIO(explain, it_asks_for_nothing_or_is_next)
{
	start();
	expect_reason(LM_WAIT_NOTHING, "nothing");
	ask(ASKER, 3);
	expect_reason(LM_WAIT_HEARTBEAT, "heartbeat");
	fill();
	expect_reason(LM_WAIT_NOTHING, "3");
}

SCENARIO(explain, a_wait_runs_from_the_ask_or_the_last_grant)
{
	start();
	set("queue.root.p.q.max_containers", "0");
	run(5);
	ask(ASKER, 2);
	run(3);
	expect_eq(app_stats(ASKER).waiting_ms, 3000);
	set("queue.root.p.q.max_containers", "1");
	fill();
	run(2);
	expect_eq(app_stats(ASKER).waiting_ms, 2000);
	ask(ASKER, 0);
	expect_eq(app_stats(ASKER).waiting_ms, 0);
}

SCENARIO(explain, it_is_held)
{
	start();
	ask(ASKER, 1);
	ok(lm_app_hold(world.s, ASKER, true));
	expect_reason(LM_WAIT_HELD, "h");
}

SCENARIO(explain, its_queue_runs_enough_applications)
{
	queue("p")->max_running_apps = 1;
	queue("p")->flags = LM_QUEUE_PARENT;
	start();
	expect_reason(LM_WAIT_QUEUE_APPS, "root.p");
}

SCENARIO(explain, its_user_runs_enough_applications)
{
	static const struct lm_user_limit limit = { "ann", 1 };

	world.config.users = &limit;
	world.config.nr_users = 1;
	start();
	expect_reason(LM_WAIT_USER_APPS, "User ann may run 1 application ");
	add_app(2, .queue = "p.q", .user = "ann", .priority = 1);
	add_app(3, .queue = "p.other", .user = "ann");
	expect_reason(LM_WAIT_USER_APPS, "number 2 of 3 in the user's line");
	expect(!strstr(why(ASKER).text, "ueue"));
	set("queue.root.p.q.max_running_apps", "0");
	expect_reason(LM_WAIT_QUEUE_APPS, "User ann");
	expect_reason(LM_WAIT_QUEUE_APPS, "number 2 of 2 in the queue's line");
}

SCENARIO(explain, its_queue_is_stopped)
{
	start();
	ask(ASKER, 1);
	set("queue.root.p.state", "stopped");
	expect_reason(LM_WAIT_QUEUE_STOPPED, "root.p");
}

SCENARIO(explain, it_is_too_large)
{
	struct lm_res size = GB(1);

	start();
	ask(ASKER, 1, .size = GB(9));
	expect_reason(LM_WAIT_TOO_LARGE, "9216");
	size.v[lm_resource_define(world.s, "yarn.io/gpu")] = 1;
	ask(ASKER, 1, .size = size);
	expect_reason(LM_WAIT_TOO_LARGE, "yarn.io/gpu");
	queue("p.q")->max.amount = SLOTS(2);
	configure();
	ask(ASKER, 1, .size = GB(3));
	expect_reason(LM_WAIT_TOO_LARGE, "root.p.q");
	ok(lm_node_drain(world.s, 0, true));
	ok(lm_node_drain(world.s, 1, true));
	expect_reason(LM_WAIT_TOO_LARGE, "draining");
}

SCENARIO(explain, there_are_no_nodes)
{
	add_busy_app(ASKER, "q", 0);
	expect_reason(LM_WAIT_TOO_LARGE, "node");
}

SCENARIO(explain, an_ancestor_is_at_its_maximum)
{
	queue("p")->max.amount = SLOTS(4);
	queue("p")->flags = LM_QUEUE_PARENT;
	start();
	place(OTHER, 0, SLOTS(3));
	ask(ASKER, 1, .size = GB(2));
	expect_reason(LM_WAIT_QUEUE_MAX, "4096");
	expect_reason(LM_WAIT_QUEUE_MAX, "root.p");
}

SCENARIO(explain, it_names_the_resource_and_the_maximum_that_bind)
{
	start();
	place(ASKER, 0, SLOTS(3));
	ask(ASKER, 1, .size = GB(4));
	set("queue.root.p.q.max_mb", "8192");
	set("queue.root.p.q.max_vcores", "3");
	expect_reason(LM_WAIT_QUEUE_MAX, "3 vcores of its maximum of 3 vcores");
	set("queue.root.p.max_mb", "3072");
	expect_reason(LM_WAIT_TOO_LARGE, "never run in queue root.p:");
}

SCENARIO(explain, its_queue_has_enough_containers)
{
	start();
	set("queue.root.p.max_containers", "5");
	ask(ASKER, 9);
	fill();
	expect_reason(LM_WAIT_QUEUE_CONTAINERS, "5");
}

SCENARIO(explain, masters_have_their_share)
{
	start();
	add_app(2, .queue = "p.q");
	ask(2, 1, .size = GB(4), .flags = LM_REQUEST_MASTER);
	run(1);
	ask(ASKER, 1, .size = GB(5), .flags = LM_REQUEST_MASTER);
	run(1);
	expect_reason(LM_WAIT_MASTER_SHARE, "4096");
}

SCENARIO(explain, it_refuses_the_nodes_that_have_room)
{
	uint32_t everywhere = rack(0);

	start();
	ask(ASKER, 1);
	ok(lm_app_blacklist(world.s, ASKER, &everywhere, 1));
	expect_reason(LM_WAIT_BLACKLIST, "blacklist");
}

SCENARIO(explain, it_insists_on_a_full_host)
{
	start();
	place(OTHER, 0, SLOTS(8));
	ask(ASKER, 1, .nr_hosts = 1, .strict = true);
	run(20);
	expect_reason(LM_WAIT_STRICT_LOCALITY, "1");
}

SCENARIO(explain, it_holds_out_for_a_full_host)
{
	start();
	place(OTHER, 0, SLOTS(8));
	ask(ASKER, 1, .nr_hosts = 1);
	run(1);
	expect_reason(LM_WAIT_LOCALITY, "3");
}

SCENARIO(explain, a_node_is_kept_for_it)
{
	start();
	place(OTHER, 0, SLOTS(7));
	place(OTHER, 1, SLOTS(8));
	ask(ASKER, 1, .size = GB(4));
	ask(OTHER, 1);
	run(1);
	expect_reason(LM_WAIT_RESERVED, "4096");
}

SCENARIO(explain, others_are_ahead_of_it)
{
	start();
	place(ASKER, 0, SLOTS(8));
	place(ASKER, 1, SLOTS(7));
	ask(ASKER, 5);
	ask(OTHER, 5);
	update();
	expect_reason(LM_WAIT_FAIR_ORDER, "15360");
}

SCENARIO(explain, its_place_in_line_leaves_out_those_that_cannot_run)
{
	start();
	set("queue.root.p.q.policy", "priority");
	place(OTHER, 0, SLOTS(8));
	place(OTHER, 1, SLOTS(8));
	for (int app = 2; app < 7; app++) {
		add_app(app, .queue = "p.q", .priority = app < 6 ? app : -1);
		ask(app, 1, .size = GB(app == 5 ? 99 : 1));
	}
	ok(lm_app_hold(world.s, 4, true));
	ask(ASKER, 1);
	update();
	expect_reason(LM_WAIT_FAIR_ORDER,
		      "number 3 of 4 in line. First in line is 3,");
	expect_reason(LM_WAIT_FAIR_ORDER, "policy priority");
}

SCENARIO(explain, it_says_whether_preemption_will_help)
{
	start();
	place(OTHER, 0, SLOTS(8));
	place(OTHER, 1, SLOTS(8));
	ask(ASKER, 20);
	update();
	expect_reason(LM_WAIT_NO_ROOM, "Preemption is off");
	set("preempt.enabled", "1");
	expect_reason(LM_WAIT_NO_ROOM, "will not help: queue root.p.q has no");
	queue("p")->flags = LM_QUEUE_PARENT;
	queue("p.q")->fair_timeout_ms = 30000;
	configure();
	update();
	expect_reason(LM_WAIT_NO_ROOM, "under 50% of its share for 30 s");
	run(32);
	expect_reason(LM_WAIT_RESERVED, "Preemption is making room");
	set("queue.root.p.q.weight", "0");
	run(30);
	expect_text(why(ASKER).text,
		    "will not help: it holds all of its share");
}

SCENARIO(explain, the_free_room_is_in_pieces)
{
	start();
	place(OTHER, 0, SLOTS(6));
	place(OTHER, 1, SLOTS(6));
	ask(ASKER, 1, .size = GB(3));
	expect_reason(LM_WAIT_NO_ROOM, "has 4096 MB, 4 vcores free, but");
}

SCENARIO(explain, the_cluster_is_full)
{
	start();
	place(OTHER, 0, SLOTS(8));
	place(OTHER, 1, SLOTS(8));
	ask(ASKER, 5);
	update();
	expect_reason(LM_WAIT_NO_ROOM, "1024");
}

SCENARIO(explain, its_gang_is_incomplete_too_large_or_short_of_room)
{
	add_nodes(2, SLOTS(8));
	add_app(OTHER, .queue = "other");
	place(OTHER, 0, SLOTS(8));
	add_app(ASKER, .queue = "q", .gang_size = 12);
	ask(ASKER, 7);
	run(1);
	expect_reason(LM_WAIT_GANG_INCOMPLETE, "7");
	ask(ASKER, 12);
	run(1);
	expect_reason(LM_WAIT_GANG_ROOM, "12");
	remove_node(0);
	run(1);
	expect_reason(LM_WAIT_GANG_REFUSED, "12");
}

SCENARIO(explain, a_task_waits_to_grow)
{
	start();
	place(OTHER, 0, SLOTS(7));
	expect_eq(lm_resize(world.s, place(ASKER, 0, GB(1)), &GB(2), 0, NULL),
		  1);
	run(1);
	expect_reason(LM_WAIT_GROWTH, "1");
}
