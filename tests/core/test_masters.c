// SPDX-License-Identifier: Apache-2.0
/* Masters leave their tasks room, on the nodes and under every limit. */
#include "tests/core/world.h"

TestSuite(masters, .timeout = TIMEOUT_S);

/* Return: how many of them start. */
static int submit_masters(int nr)
{
	for (int app = 0; app < nr; app++) {
		add_app(app, .queue = "q", .user = "u");
		ask(app, 1, .flags = LM_REQUEST_MASTER);
	}
	run(3);
	return queue_holds("q");
}

static int nodes_in_use(void)
{
	int nr = 0;

	for (int node = 0; node < world.nr_nodes; node++)
		nr += world_nodes[node].nr_tasks > 0;
	return nr;
}

SCENARIO(masters, a_burst_leaves_whole_nodes_for_tasks)
{
	add_nodes(10, SLOTS(8));
	expect_eq(submit_masters(30), 30);
	expect_between(nodes_in_use(), 4, 5);
	ask(0, 5, .size = SLOTS(8), .priority = 1);
	run(2);
	expect_eq(holds(0), 1 + 5);
}

SCENARIO(masters, the_knob_lets_them_go_anywhere)
{
	set("sched.master_nodes", "1");
	add_nodes(10, SLOTS(8));
	expect_eq(submit_masters(30), 30);
	expect_eq(nodes_in_use(), 10);
}

SCENARIO(masters, they_take_half_of_a_limit_on_containers)
{
	set("queue.root.q.max_containers", "10");
	add_nodes(10, SLOTS(8));
	expect_eq(submit_masters(30), 5);
	ask(0, ENDLESS, .priority = 1);
	run(2);
	expect_eq(queue_holds("q"), 10);
}

SCENARIO(masters, none_shuts_out_a_task_that_is_bound_to_a_host)
{
	add_nodes(8, SLOTS(4));
	add_app(0, .queue = "q");
	add_app(1, .queue = "q");
	place(0, 0, SLOTS(1));
	beat_all();
	ask(0, 1, .size = SLOTS(4), .nr_hosts = 1, .strict = true);
	update();
	ask(1, 1, .flags = LM_REQUEST_MASTER);
	expect_eq(beat_all(), 1);
	expect_eq(node_stats(0).containers, 1);
}

static void set_disk(int node, const char *kind)
{
	struct lm_attribute disk = { "disk", kind };

	ok(lm_node_set_attributes(world.s, node, &disk, 1, &world.err));
}

/* Its workers may need both nodes at once, and it would never make way for them. */
SCENARIO(masters, a_larger_node_is_no_stand_in_for_a_gangs_own)
{
	for (int gang_size = 0; gang_size <= 2; gang_size += 2) {
		note("gang of %d", gang_size);
		restart();
		add_nodes(3, SLOTS(4));
		add_nodes(1, SLOTS(6));
		set_disk(2, "ssd");
		set_disk(3, "ssd");
		add_app(0, .queue = "q");
		place(0, 0, SLOTS(4));
		place(0, 1, SLOTS(4));
		add_app(1, .queue = "q", .gang_size = gang_size);
		ask(1, 1, .flags = LM_REQUEST_MASTER);
		run(5);
		expect_eq(holds(1), !gang_size);
		remove_app(0);
		run(2);
		expect_eq(holds(1), 1);
	}
}
