// SPDX-License-Identifier: Apache-2.0
/* yarn-site.xml: its format, and what its properties become. */
#include <stdlib.h>
#include <sys/stat.h>

#include "tests/conf/fixture.h"

#define GRACE(value)	  FAIR("waitTimeBeforeKill", value)
#define OURS(name, value) PROP("yarn.scheduler.leftmost." name, value)
#define INCLUDE(href)	  "<xi:include href='" href "'/>"
#define INCLUDE_OR(href, body)                           \
	"<xi:include href='" href "'><xi:fallback>" body \
	"</xi:fallback></xi:include>"
#define STEP(value) \
	PROP("yarn.resource-types.memory-mb.increment-allocation", value)

#define THRESHOLD "yarn.scheduler.reservation-threshold.increment-multiple"

SUITE(site);

Test(site, every_property_reaches_the_core)
{
	static const char *const rows[][2] = {
		{ "sched.max_assign", "6" },
		{ "sched.assign_half", "0" },
		{ "sched.update_interval_ms", "250" },
		{ "sched.size_based_weight", "1" },
		{ "sched.half_life_ms", "0" },
		{ "locality.node_delay_ms", "1000" },
		{ "locality.rack_delay_ms", "500" },
		{ "reserve.nodes", "0.1" },
		{ "reserve.min_mb", "2048" },
		{ "reserve.min_vcores", "4" },
		{ "preempt.enabled", "1" },
		{ "preempt.utilization", "0.9" },
		{ "preempt.grace_ms", "5000" },
		{ "preempt.masters", "0" },
		{ "queue.root.a.per_user", "1" },
	};
	const struct lm_config *config;

	cr_assert_eq(load_paths(sample("allocations/everything.xml"),
				sample("site/everything.xml")),
		     0, "%s", error.text);
	for_each_row(row, rows)
		cr_expect_str_eq(knob((*row)[0]), (*row)[1], "%s", (*row)[0]);
	config = lm_hadoop_config(files);
	cr_expect_eq(config->min_container.v[LM_MEMORY_MB], 512);
	cr_expect_eq(config->increment.v[LM_MEMORY_MB], 512);
	cr_expect_eq(config->max_container.v[LM_VCORES], 16);
	cr_expect_eq(config->max_container.v[2], 4);
	cr_expect_eq(opts_of("root.a")->flags, LM_QUEUE_TAKE_MASTERS);
}

Test(site, an_empty_file_brings_hadoops_defaults)
{
	must_load(NULL, "");
	expect_no_warning();
	cr_expect_str_eq(knob("preempt.enabled"), "0");
	cr_expect_str_eq(knob("locality.node_delay_ms"), "3000");
	cr_expect_eq(lm_hadoop_config(files)->max_container.v[0], 8192);
}

Test(site, a_value_clamped_to_a_large_bound_is_one_that_the_knob_takes)
{
	must_load(
		NULL,
		PROP("yarn.scheduler.reservation-threshold.increment-multiple",
		     "1e30"));
	cr_expect_str_eq(knob("reserve.min_mb"), "1099511627776");
}

Test(site, a_limit_on_a_heartbeat_binds_unless_it_is_hadoops_default)
{
	static const struct {
		const char *site;
		int grants;
	} rows[] = {
		{ "", 8 },
		{ FAIR("assignmultiple", "false"), 8 },
		{ FAIR("assignmultiple", "TRUE"), 8 },
		{ FAIR("assignmultiple", "true")
			  FAIR("dynamic.max.assign", "false")
				  FAIR("max.assign", "1"),
		  1 },
	};

	add_app(1, "a", 100);
	for_each_row(row, rows) {
		must_load(NULL, row->site);
		expect_no_warning();
		add_node(row - rows, 8192, 8);
		cr_expect_eq(beat(row - rows), row->grants, "%s", row->site);
	}
}

Test(site, reservations_are_limited_only_past_hadoops_defaults)
{
	must_load(NULL,
		  PROP(THRESHOLD, "2.0") FAIR("reservable-nodes", "0.05"));
	expect_no_warning();
	cr_expect_str_eq(knob("reserve.nodes"), "1");
	cr_expect_str_eq(knob("reserve.min_mb"), "0");
	must_load(NULL, PROP(THRESHOLD, "0"));
	cr_expect_str_eq(knob("reserve.min_mb"), "1");
}

Test(site, one_locality_threshold_alone_changes_nothing)
{
	must_load(NULL, "\n" FAIR("locality.threshold.node", "0.5"));
	expect_warning(2,
		       "without yarn.scheduler.fair.locality.threshold.rack");
	cr_expect_str_eq(knob("locality.node_delay_ms"), "3000");
}

Test(site, continuous_mode_uses_its_timers)
{
	must_load(NULL, FAIR("continuous-scheduling-enabled",
			     "true") FAIR("locality.threshold.node", "1")
				FAIR("locality-delay-node-ms", "70")
					FAIR("locality-delay-rack-ms", "0"));
	cr_expect_str_eq(knob("locality.node_delay_ms"), "70");
	cr_expect_str_eq(knob("locality.rack_delay_ms"), "0");
	expect_warning(1, "threshold.node is ignored");
}

Test(site, continuous_mode_fills_a_node_in_one_heartbeat)
{
	must_load(NULL, FAIR("continuous-scheduling-enabled", "true"));
	add_node(1, 8192, 8);
	add_app(1, "a", 12);
	cr_expect_eq(beat(1), 8);
}

Test(site, properties_in_memory_give_the_knobs_that_a_file_gives)
{
	static const struct lm_setting given[] = {
		{ THRESHOLD, "3" },
		{ "yarn.scheduler.fair.waitTimeBeforeKill", " 0x10 " },
		{ "yarn.scheduler.increment-allocation-mb", "100" },
		{ "yarn.scheduler.leftmost.no.such.knob", "1" },
	};
	const struct lm_setting bad = { given[1].name, "soon" };
	const struct lm_config *ours, *theirs;
	struct lm_hadoop *h;

	must_load(NULL, PROP(THRESHOLD, "3") GRACE("16")
				PROP("yarn.scheduler.increment-allocation-mb",
				     "100"));
	cr_assert_eq(lm_hadoop_load_knobs(LM_HADOOP_FAIR, given, 4, &h, &error),
		     0, "%s", error.text);
	ours = lm_hadoop_config(h);
	theirs = lm_hadoop_config(files);
	cr_assert_eq(ours->nr_knobs, theirs->nr_knobs);
	for (size_t i = 0; i < ours->nr_knobs; i++) {
		cr_expect_str_eq(ours->knobs[i].name, theirs->knobs[i].name);
		cr_expect_str_eq(ours->knobs[i].value, theirs->knobs[i].value);
	}
	cr_expect_eq(lm_hadoop_apply(h, sched, NULL), 0);
	cr_expect_str_eq(knob("reserve.min_mb"), "300");
	lm_hadoop_free(h);
	expect_refusal(lm_hadoop_load_knobs(LM_HADOOP_FAIR, &bad, 1, &h,
					    &error),
		       "waitTimeBeforeKill takes a whole number");
}

Test(site, our_properties_beat_hadoops_and_lose_to_a_sysctl_file)
{
	const struct lm_setting file = { "preempt.grace_ms", "3" };
	const char *site = OURS("preempt.grace_ms", "2") GRACE("1")
		OURS("socket", "/run/s") FAIR("preemption", "true");

	must_load(NULL, site);
	expect_no_warning();
	cr_expect_str_eq(knob("preempt.grace_ms"), "2");
	cr_assert_eq(lm_knobs_set(sched, LM_LAYER_START, &file, 1, NULL, NULL),
		     0);
	must_load(NULL, site);
	cr_expect_str_eq(knob("preempt.grace_ms"), "3");
}

Test(site, the_format_is_hadoops)
{
	static const char *const rows[][2] = {
		{ GRACE(" 0x10\n"), "16" },
		{ GRACE("1<![CDATA[2]]><!-- -->3"), "123" },
		{ GRACE("1") GRACE("2") GRACE(""), "2" },
		{ "<property name='yarn.scheduler.fair.waitTimeBeforeKill' value='4'>" TAG(
			  final, "true") "</property>" GRACE("5"),
		  "4" },
		{ GRACE("${a}${b}") PROP("a", "1") PROP("b", "${a}0"), "110" },
		{ GRACE("${${a}}") PROP("a", "b") PROP("b", "9"), "9" },
		{ GRACE("${env.SET}${env.EMPTY:-2}${env.EMPTY-3}${env.NONE-4}"),
		  "124" },
		{ GRACE("1") INCLUDE("sub/outer.xml"), "7" },
		{ INCLUDE_OR("inner.xml", GRACE("8")), "7" },
		{ INCLUDE_OR("absent.xml", GRACE("8")), "8" },
		{ INCLUDE_OR("none://x", GRACE("8")), "8" },
		{ PROP("other", "${other} is never read"), "15000" },
	};
	char *whole;

	setenv("SET", "1", 1);
	setenv("EMPTY", "", 1);
	unsetenv("NONE");
	mkdir("sub", 0700);
	write_file("sub/outer.xml", TAG(configuration, INCLUDE("inner.xml")));
	write_file("inner.xml", GRACE("7"));
	for_each_row(row, rows) {
		must_load(NULL, (*row)[0]);
		cr_expect_str_eq(knob("preempt.grace_ms"), (*row)[1], "%s",
				 (*row)[0]);
	}
	whole = realpath("inner.xml", NULL);
	must_load(NULL, text(INCLUDE("file://%s"), whole));
	free(whole);
	cr_expect_str_eq(knob("preempt.grace_ms"), "7");
}

Test(site, bad_files_are_refused_with_line_and_cause)
{
	static const char *const rows[][2] = {
		{ GRACE("15s"), "takes a whole number" },
		{ GRACE("${nope}"), "is that variable defined" },
		{ GRACE("${a}") PROP("a", "${b}") PROP("b", "${a}"), "a loop" },
		{ FAIR("reservable-nodes", "0,5"), "takes a number" },
		{ INCLUDE("absent.xml"), "no such file" },
		{ INCLUDE("none://x"), "only local files" },
		{ INCLUDE("site.xml"), "include itself" },
		{ PROP("yarn.scheduler.minimum-allocation-mb", "9000"),
		  "8192" },
		{ PROP("yarn.scheduler.maximum-allocation-mb", "512"), "512" },
		{ PROP("yarn.scheduler.increment-allocation-vcores", "0"),
		  "must be from 1" },
		{ STEP("1 GB"), "a unit such as" },
		{ PROP("yarn.resource-types", "gpu, memory"), "'memory-mb'" },
		{ OURS("sched.max_assign", "many"), "sched.max_assign" },
		{ OURS("sched.max_asign", "1"), "sched.max_assign" },
	};

	for_each_row(row, rows) {
		int result = load(NULL, text("\n%s", (*row)[0]));

		expect_refusal(result, "site.xml:2: ");
		expect_refusal(result, (*row)[1]);
	}
	expect_refusal(load(NULL,
			    text(GRACE("${a}${a}") PROP("a", "%03000d"), 0)),
		       "4095 bytes");
	write_file("a.xml", "<allocations/>");
	expect_refusal(load_paths(NULL, "a.xml"), "this is an allocation file");
}

Test(site, dead_properties_draw_a_warning)
{
	static const char *const rows[][2] = {
		{ FAIR("assignMultiple", "true"), "fair.assignmultiple?" },
		{ PROP("yarn.scheduler.preemption", "true"),
		  "fair.preemption?" },
		{ FAIR("minimum-allocation-mb", "1"), "scheduler.minimum-" },
		{ FAIR("colour", "red"), "is unknown" },
		{ FAIR("preemption", "yes"), "counts as false" },
		{ FAIR("preemption", ""), "has no value" },
		{ FAIR("max.assign", "5"), "assignmultiple is not true" },
		{ FAIR("assignmultiple", "true") FAIR("max.assign", "5"),
		  "dynamic.max.assign is not false" },
		{ FAIR("locality-delay-rack-ms", "5"), "is not true" },
		{ FAIR("locality.threshold.rack", "40"), "counts as 1" },
		{ FAIR("reservable-nodes", "5"), "reserve.nodes will be 1" },
		{ FAIR("update-interval-ms", "-5"), "negative" },
		{ FAIR("am.preemption.a", "false"), "full name" },
		{ FAIR("waitTimeBeforeNextStarvationCheck", "1"),
		  "every update" },
		{ FAIR("allocation.file", "absent.xml"), "no such local file" },
		{ GRACE("1") "\n" GRACE("2"), "set again at site.xml:3" },
		{ GRACE("1"), "preemption is not true" },
		{ FAIR("continuous-scheduling-sleep-ms", "1"),
		  "on heartbeats" },
		{ PROP("yarn.node-labels.enabled", "true"),
		  "needs CapacityScheduler" },
		{ PROP("yarn.resourcemanager.placement-constraints.handler",
		       "scheduler"),
		  "needs CapacityScheduler" },
		{ PROP("yarn.resourcemanager.reservation-system.enable",
		       "true"),
		  "no advance booking" },
		{ PROP("yarn.resourcemanager.scheduler.monitor.enable", "true"),
		  "only for CapacityScheduler" },
		{ PROP("yarn.resourcemanager.scheduler.class",
		       "x.FairScheduler") OURS("sched.spread", "0"),
		  "names leftmost's class" },
		{ "<Property/>", "did you mean <property>" },
		{ "<property/>", "has no <name>" },
		{ "<xi:include/>", "has no href" },
	};

	for_each_row(row, rows) {
		must_load(NULL, text("\n%s", (*row)[0]));
		expect_warning(2, (*row)[1]);
	}
}

Test(site, a_knob_for_a_queue_that_the_file_lacks_draws_a_warning)
{
	const char *queues = QUEUE("prod", QUEUE("etl", ""));

	must_load(queues, OURS("queue.root.prod.etl.per_user", "1"));
	expect_no_warning();
	must_load(queues, OURS("queue.root.prod.elt.per_user", "1"));
	expect_warning(1, "did you mean root.prod.etl?");
}

Test(site, increments_take_units_and_beat_the_old_spelling)
{
	static const struct {
		const char *site;
		int64_t mb;
	} rows[] = {
		{ PROP("yarn.scheduler.increment-allocation-mb", "64"), 64 },
		{ PROP("yarn.scheduler.increment-allocation-mb", "64")
			  STEP("2Gi"),
		  2048 },
		{ STEP("1 G"), 953 },
		{ STEP("4096Ki"), 4 },
	};

	for_each_row(row, rows) {
		must_load(NULL, row->site);
		cr_expect_eq(lm_hadoop_config(files)->increment.v[0], row->mb);
	}
}

Test(site, files_beside_it_are_found)
{
	mkdir("etc", 0700);
	write_file("etc/site.xml", FAIR("allocation.file", "pools.xml"));
	write_file("etc/resource-types.xml",
		   PROP("yarn.resource-types", "fpga"));
	write_file("etc/pools.xml",
		   TAG(allocations,
		       QUEUE("a", TAG(maxResources, "vcores=8, fpga=2"))));
	cr_assert_eq(load_paths(NULL, "etc/site.xml"), 0, "%s", error.text);
	expect_no_warning();
	cr_expect_eq(stats_of("root.a").max.v[2], 2);
}
