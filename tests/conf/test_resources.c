// SPDX-License-Identifier: Apache-2.0
/* Resource spellings. The outcomes are those of Hadoop 3.5.0's own parser. */
#include "tests/conf/fixture.h"

#define ANY  LM_UNLIMITED
#define GPUS PROP("yarn.resource-types", "yarn.io/gpu")

SUITE(resources);

static int load_max(const char *spelling)
{
	return load(text("\n" QUEUE("a", TAG(maxResources, "%s")), spelling),
		    GPUS);
}

Test(resources, accepted_spellings_give_their_amounts)
{
	static const struct {
		const char *spelling;
		int64_t amounts[3];
	} rows[] = {
		{ "5120 mb, 2 vcores", { 5120, 2, 0 } },
		{ "2vcores,5120mb", { 5120, 2, 0 } },
		{ "5120 Mb 2 vCores", { 5120, 2, 0 } },
		{ "5120 mb, 2 vcores,", { 5120, 2, 0 } },
		{ "5120.9 mb, 2.9 vcores", { 5120, 2, 0 } },
		{ "5120mb   mb, 2 vcores", { 5120, 2, 0 } },
		{ "1,024 mb, 2 vcores", { 24, 2, 0 } },
		{ "50.0 %", { 5000, 5, 4 } },
		{ "150%", { 15000, 15, 12 } },
		{ "0%", { 0, 0, 0 } },
		{ "25% CPU, 50% memory", { 5000, 2, 0 } },
		{ "memory-mb=5120", { 5120, ANY, ANY } },
		{ " vcores = 2, yarn.io/gpu=4,", { ANY, 2, 4 } },
		{ "memory-mb=99999999999", { 99999999999, ANY, ANY } },
		{ "vcores=1, vcores=+3", { ANY, 3, ANY } },
		{ "vcores=2147483647", { ANY, ANY, ANY } },
		{ "vcores=75%", { 10000, 7, 8 } },
	};
	struct lm_node_opts node = LM_INIT(lm_node_opts, .host = "h");

	cr_assert_eq(lm_res_parse(sched,
				  "memory-mb=10000, vcores=10, yarn.io/gpu=8",
				  &node.capacity, NULL),
		     0);
	cr_assert_eq(lm_node_add(sched, 1, &node), 0);
	for_each_row(row, rows) {
		struct lm_queue_stats stats;

		cr_assert_eq(load_max(row->spelling), 0, "%s", error.text);
		lm_update(sched);
		stats = stats_of("root.a");
		cr_expect_arr_eq(stats.max.v, row->amounts,
				 sizeof(row->amounts), "%s", row->spelling);
	}
}

Test(resources, rejected_spellings_give_line_and_cause)
{
	static const char *const rows[][2] = {
		{ "20000", "expected two amounts" },
		{ "1024mb", "expected two amounts" },
		{ "1024 mb, 2 vcores, 1 gpu", "expected two amounts" },
		{ "10 gb, 2 vcores", "no amount in 'mb'" },
		{ "1024 mb, 2 vcore", "no amount in 'vcores'" },
		{ "2147483648 mb, 1 vcores", "from 0 to 2147483647" },
		{ "-1 mb, 1 vcores", "from 0 to" },
		{ ".5%", "write percentages" },
		{ "-5%", "write percentages" },
		{ "50% memory", "write percentages" },
		{ "50% memory 25% cpu", "write percentages" },
		{ "50% memory, 25% vcores", "write percentages" },
		{ "memory-mb=50%, vcores=2", "all must be" },
		{ "Memory-MB=1", "did you mean 'memory-mb'" },
		{ "cpu=1", "did you mean 'vcores'" },
		{ "memory-mb=5Gi", "without a unit" },
		{ "memory-mb=5120.5", "not a whole number" },
		{ "vcores=-1", "not a whole number from 0" },
		{ "vcores=1, 5 mb", "name=amount" },
		{ "fpga=1", "not listed in yarn.resource-types" },
		{ "a b=1", "not a resource's name" },
	};

	for_each_row(row, rows) {
		int result = load_max((*row)[0]);

		expect_refusal(result, "a.xml:2: <maxResources>");
		expect_refusal(result, (*row)[1]);
	}
	expect_refusal(load_max(text("1%5000s mb, 1 vcores", "")),
		       "4095 bytes");
}

Test(resources, a_minimum_is_zero_where_it_says_nothing)
{
	must_load(QUEUE("a", TAG(minResources, "vcores=2"))
			  QUEUE("b", TAG(minResources, "50%")),
		  NULL);
	cr_expect_eq(stats_of("root.a").min.v[LM_MEMORY_MB], 0);
	cr_expect_eq(stats_of("root.a").min.v[LM_VCORES], 2);
	cr_expect_eq(stats_of("root.b").min.v[LM_MEMORY_MB], 0);
	expect_warning(1, "counts as no minimum");
}

Test(resources, without_a_site_file_new_names_are_taken_on_trust)
{
	cr_assert_eq(lm_resource_define(sched, "disk"), 2);
	must_load(QUEUE("a", TAG(maxResources, "fpga=3"))
			  QUEUE("b", TAG(maxResources, "1 mb, 1 vcores")),
		  NULL);
	expect_warning(1, "'fpga' is taken to be a resource");
	expect_warning(1, "allows no fpga");
	cr_expect_eq(stats_of("root.a").max.v[2], ANY);
	cr_expect_eq(stats_of("root.a").max.v[3], 3);
	cr_expect_eq(stats_of("root.b").max.v[2], 0);
}

Test(resources, a_refused_size_defines_nothing)
{
	static const char *const rows[][2] = {
		{ "gpu=1, vcores=x", "not a whole number" },
		{ "50%", "cannot be a percentage" },
		{ "16,384 mb, 2 vcores", "no separator" },
		{ "a=1,b=1,c=1,d=1,e=1,f=1,g=1", "limit of 8 resources" },
		{ "", "expected two amounts" },
		{ NULL, "NULL" },
	};
	struct lm_res res = LM_RES(7, 7);

	for_each_row(row, rows)
		expect_refusal(lm_res_parse(sched, (*row)[0], &res, &error),
			       (*row)[1]);
	cr_expect_null(lm_resource_name(sched, 2));
	cr_expect_eq(res.v[LM_VCORES], 7);
}
