// SPDX-License-Identifier: Apache-2.0
/* Files loaded into a scheduler that is busy. */
#include "tests/conf/fixture.h"

#define APPS(limit) \
	QUEUE("p", TAG(maxRunningApps, limit) QUEUE("a", "") QUEUE("b", ""))

SUITE(reload);

static void start_busy(void)
{
	must_load(QUEUE("a", TAG(weight, "3")) QUEUE("b", ""), NULL);
	add_node(1, 4096, 4);
	add_app(1, "a", 8);
	cr_assert_eq(beat(1), 4);
}

static void expect_it_goes_on(void)
{
	lm_update(sched);
	cr_expect_eq(stats_of("root.a").containers, 4);
	add_node(2, 4096, 4);
	cr_expect_eq(beat(2), 4);
}

Test(reload, a_removed_queue_runs_on_and_goes_when_empty)
{
	struct lm_queue_stats stats = LM_INIT(lm_queue_stats, .is_leaf = 0);

	start_busy();
	must_load(QUEUE("b", ""), NULL);
	expect_it_goes_on();
	cr_expect(!stats_of("root.a").declared);
	cr_expect_eq(stats_of("root.a").weight, 1);
	cr_assert_eq(lm_app_remove(sched, 1, 0), 0);
	lm_update(sched);
	cr_expect_eq(lm_queue_stats(sched, "root.a", &stats), -ENOENT);
}

Test(reload, a_busy_leaf_becomes_a_parent)
{
	struct lm_app_opts late = LM_INIT(lm_app_opts, .queue = "a");

	start_busy();
	must_load(QUEUE("a", QUEUE("x", "")), NULL);
	expect_it_goes_on();
	cr_expect_eq(lm_app_add(sched, 2, &late, NULL), -EISDIR);
	add_app(3, "a.x", 4);
	add_node(3, 4096, 4);
	cr_expect_eq(beat(3), 4);
}

Test(reload, a_broken_file_changes_nothing)
{
	start_busy();
	cr_expect_eq(load(QUEUE("a", TAG(weight, "9")) QUEUE("c.d", ""),
			  FAIR("preemption", "true")),
		     -EINVAL);
	cr_expect_eq(load(QUEUE("a", TAG(weight, "9")), "<property>"), -EINVAL);
	cr_expect_eq(stats_of("root.a").weight, 3);
	cr_expect_str_eq(knob("preempt.enabled"), "0");
	expect_it_goes_on();
}

Test(reload, a_running_application_limit_moves_at_once_and_kills_nothing)
{
	must_load(APPS("1"), NULL);
	for (int id = 1; id <= 4; id++)
		add_app(id, id % 2 ? "p.a" : "p.b", 1);
	cr_expect_eq(stats_of("root.p").running_apps, 1);
	must_load(APPS("3"), NULL);
	cr_expect_eq(stats_of("root.p").running_apps, 3);
	add_node(1, 3072, 3);
	cr_expect_eq(beat(1), 3);
	must_load(APPS("1"), NULL);
	cr_expect_eq(stats_of("root.p").running_apps, 3);
	cr_expect_eq(stats_of("root.p").containers, 3);
}

Test(reload, a_live_knob_survives_and_a_dropped_property_does_not)
{
	const struct lm_setting live = { "queue.root.a.weight", "7" };

	must_load(QUEUE("a", ""), FAIR("waitTimeBeforeKill", "1"));
	cr_assert_eq(lm_knobs_set(sched, LM_LAYER_LIVE, &live, 1, NULL, NULL),
		     0);
	must_load(QUEUE("a", TAG(weight, "2")), "");
	cr_expect_eq(stats_of("root.a").weight, 7);
	cr_expect_str_eq(knob("preempt.grace_ms"), "15000");
}

Test(reload, weights_and_maxima_decide_who_gets_the_room)
{
	must_load(QUEUE("a", TAG(weight, "3"))
			  QUEUE("b", "") "<queue name='u' type='parent'>" TAG(
				  maxChildResources, "10%") "</queue>",
		  NULL);
	add_node(1, 40960, 40);
	add_app(1, "a", 99);
	add_app(2, "b", 99);
	add_app(3, "u.ann", 99);
	lm_update(sched);
	cr_assert_eq(beat(1), 40);
	cr_expect_eq(stats_of("root.u.ann").containers, 4);
	cr_expect_eq(stats_of("root.a").containers, 27);
	cr_expect_eq(stats_of("root.b").containers, 9);
}
