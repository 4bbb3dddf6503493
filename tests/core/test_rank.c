// SPDX-License-Identifier: Apache-2.0
/* Queues that are served before their siblings. */
#include "tests/core/world.h"

SCENARIO(rank, a_higher_rank_is_served_first_whatever_the_weights)
{
	set("queue.root.high.rank", "1");
	set("queue.root.high.weight", "0.001");
	set("queue.root.low.rank", "-1");
	add_nodes(4, SLOTS(10));
	add_busy_app(0, "low", 0);
	add_app(1, .queue = "middle");
	ask(1, 20);
	add_app(2, .queue = "high");
	ask(2, 30);
	run(2);
	expect_eq(holds(2), 30);
	expect_eq(holds(1), 10);
	expect_eq(gb(queue_stats("middle").share), 10);
}

SCENARIO(rank, a_minimum_that_is_a_part_goes_before_a_rank)
{
	queue("high")->rank = 5;
	queue("low")->min_part = 0.25;
	configure();
	add_busy_app(0, "low", 0);
	add_busy_app(1, "high", 0);
	for (int times = 1; times <= 2; times++) {
		add_nodes(4, SLOTS(10));
		run(2);
		expect_eq(holds(0), 10 * times);
		expect_eq(holds(1), 30 * times);
	}
}
