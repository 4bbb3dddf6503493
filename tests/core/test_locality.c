// SPDX-License-Identifier: Apache-2.0
/* Who waits for a better node, for how long, and what may overtake meanwhile. */
#include "tests/core/world.h"

TestSuite(locality, .timeout = TIMEOUT_S);

#define NO_SUCH_NODE 900

SCENARIO(locality,
	 a_job_with_its_data_on_one_rack_spreads_over_an_empty_cluster)
{
	world.rack_nodes = 4;
	world.jitter = true;
	add_nodes(100, SLOTS(8));
	add_app(0, .queue = "q");
	world.apps[0].task_ms = 10000;
	ask(0, 800, .nr_hosts = 4);
	run(9);
	expect_eq(world.apps[0].granted, 800);
}

SCENARIO(locality, tasks_asked_for_together_start_in_one_round)
{
	set("sched.max_assign", "1");
	add_nodes(40, SLOTS(8));
	add_app(0, .queue = "q");
	ask_counts(0, { host(1), 1, 0 }, { host(5), 1, 0 }, { host(9), 1, 0 },
		   { host(20), 1, 0 }, { host(33), 1, 0 }, { rack(0), 5, 0 },
		   { LM_ANYWHERE, 5, 0 });
	beat_all();
	expect_eq(world.apps[0].by_locality[LM_NODE_LOCAL], 5);
}

SCENARIO(locality, a_lone_host_is_no_replica_and_keeps_its_place_in_line)
{
	set("queue.root.q.policy", "fifo");
	add_nodes(1, SLOTS(2));
	for (int app = 0; app < 2; app++) {
		add_app(app, .queue = "q");
		ask_counts(app, { host(0), 2, 0 }, { rack(0), 2, 0 },
			   { LM_ANYWHERE, 2, 0 });
	}
	beat_all();
	expect_eq(holds(0), 2);
}

SCENARIO(locality, a_host_with_no_node_is_not_waited_for)
{
	add_nodes(4, SLOTS(8));
	add_app(0, .queue = "q");
	ask_counts(0, { host(NO_SUCH_NODE), 2, 0 }, { rack(0), 2, 0 },
		   { LM_ANYWHERE, 2, 0 });
	beat_all();
	expect_eq(world.apps[0].by_locality[LM_RACK_LOCAL], 2);
}

/* As on S3, where every split names "localhost". */
SCENARIO(locality, nor_is_a_rack_with_no_node)
{
	add_nodes(4, SLOTS(8));
	add_app(0, .queue = "q");
	ask(0, 20, .first_host = NO_SUCH_NODE, .nr_hosts = 1);
	beat_all();
	expect_eq(holds(0), 20);
}

SCENARIO(locality, a_task_with_no_live_host_follows_those_that_have_one)
{
	add_nodes(4, SLOTS(8));
	add_app(0, .queue = "q");
	ask_counts(0, { host(NO_SUCH_NODE), 1, 0 }, { host(1), 1, 0 },
		   { rack(0), 2, 0 }, { LM_ANYWHERE, 2, 0 });
	beat_all();
	expect_eq(world.apps[0].by_locality[LM_NODE_LOCAL], 1);
	expect_eq(holds(0), 2);
}

SCENARIO(locality, a_host_is_waited_for_only_while_it_has_a_node)
{
	add_nodes(1, SLOTS(8));
	add_app(0, .queue = "q");
	ask(0, 1, .first_host = 1, .nr_hosts = 1);
	add_nodes(1, SLOTS(8));
	update();
	expect_eq(beat(0), 0);
	remove_node(1);
	update();
	expect_eq(beat(0), 1);
}

SCENARIO(locality, a_heartbeat_can_be_kept_to_one_grant_that_is_not_local)
{
	set("sched.max_remote_assign", "1");
	set("sched.spread", "0");
	add_nodes(1, SLOTS(8));
	add_app(0, .queue = "q");
	ask(0, 3, .priority = 1, .nr_hosts = 1);
	ask(0, 3, .priority = 2);
	expect_eq(beat(0), 4);
	expect_eq(beat(0), 1);
}

static int first_priority;

static void note_first_priority(struct task *task)
{
	if (!first_priority)
		first_priority = task->grant.priority;
}

/* In Tez the later vertex would hold the room while it waits for the earlier one. */
SCENARIO(locality, a_lower_priority_waits_while_a_higher_one_waits_for_its_host)
{
	add_nodes(2, SLOTS(4));
	add_app(0, .queue = "q");
	add_app(1, .queue = "other");
	place(1, 0, SLOTS(4));
	world.on_grant = note_first_priority;
	ask(0, 1, .priority = 1, .nr_hosts = 1);
	ask(0, 10, .priority = 2);
	ask(0, 10, .priority = 3, .first_host = 1, .nr_hosts = 1);
	run(5);
	expect_eq(first_priority, 1);
	expect_eq(holds(0), 4);
}

SCENARIO(locality, and_while_a_higher_one_waits_for_room)
{
	set("reserve.nodes", "0");
	add_nodes(1, SLOTS(4));
	add_app(0, .queue = "q");
	ask(0, ENDLESS, .priority = 2);
	expect_eq(beat(0), 4);
	ask(0, 1, .priority = 1, .size = GB(3));
	for (int ended = 1; ended <= 3; ended++) {
		end_task(task_of(0)->grant.container, 0);
		expect_eq(beat(0), ended == 3);
	}
	expect_eq(last_grant()->priority, 1);
}

SCENARIO(locality, but_not_for_one_that_can_never_use_the_node)
{
	add_nodes(1, SLOTS(4));
	add_nodes(1, SLOTS(8));
	add_app(0, .queue = "q");
	ask(0, 1, .priority = 1, .size = GB(6));
	ask(0, 1, .priority = 2, .first_host = 1, .nr_hosts = 1,
	    .strict = true);
	ask(0, ENDLESS, .priority = 3);
	expect_eq(beat(0), 4);
}

SCENARIO(locality, a_very_large_ask_is_filed_and_lent_before_it_returns)
{
	static struct lm_count counts[5000];
	size_t nr = 0;

	add_nodes(1, SLOTS(1));
	ok(lm_partition_define(world.s, "spare", LM_PARTITION_LENDS, NULL));
	add_app(0, .queue = "a");
	counts[nr++] = (struct lm_count){ LM_ANYWHERE, 1, true };
	counts[nr++] = (struct lm_count){ rack(0), 1, true };
	for (int node = 0; nr < ARRAY_SIZE(counts); node++)
		counts[nr++] = (struct lm_count){ host(node), 1, false };
	__ask_counts(0, counts, nr);
	verify();
	expect_eq(stats().entries, 2 * (nr - 2));
	expect_eq(beat(0), 1);
}
