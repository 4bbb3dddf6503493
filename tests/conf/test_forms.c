// SPDX-License-Identifier: Apache-2.0
/* Properties as Ambari, EMR and a ResourceManager's REST API hold them. */
#include "tests/conf/fixture.h"

#define CS "yarn.scheduler.capacity."

SUITE(forms);

static int try(const char *content)
{
	write_file("queues", content);
	return load_paths("queues", NULL);
}

/* Each sample says the same, and has a misspelt property at the line given. */
Test(forms, each_gives_the_same_queues)
{
	static const struct {
		const char *name;
		int line;
	} rows[] = {
		{ "forms/ambari.txt", 8 },
		{ "forms/emr.json", 13 },
		{ "forms/scheduler-conf.json", 7 },
	};

	for_each_row(row, rows) {
		cr_assert_eq(load_paths(sample(row->name), NULL), 0, "%s",
			     error.text);
		cr_expect_eq(lm_hadoop_config(files)->nr_queues, 3);
		cr_expect_float_eq(opts_of("root.etl")->weight, 70, 1e-9);
		cr_expect_str_eq(lm_hadoop_queue(files, 0)->submit_acl, " ");
		expect_warning(row->line, "did you mean maximum-capacity?");
		cr_assert_eq(load_paths(NULL, sample(row->name)), 0);
		cr_expect_eq(lm_hadoop_config(files)->nr_queues, 3);
	}
}

Test(forms, emrs_yarn_site_counts_and_its_other_files_do_not)
{
	cr_assert_eq(load_paths(sample("forms/emr.json"), NULL), 0);
	cr_expect_eq(opts_of("root.etl")->max_container.v[LM_MEMORY_MB], 12288);
	cr_expect_str_eq(lm_hadoop_master_label(files), "CORE");
}

Test(forms, lines_may_be_saved_on_windows)
{
	cr_assert_eq(try("\xef\xbb\xbf\r\n " CS "root.queues = a \r\n" CS
			 "root.a.capacity=3w\t\r\n"),
		     0, "%s", error.text);
	expect_no_warning();
	cr_expect_eq(opts_of("root.a")->weight, 100);
}

Test(forms, a_bad_one_is_refused_in_its_own_terms)
{
	static const char *const rows[][2] = {
		{ CS "root.queues=a\n\nroot.a.capacity 100",
		  "queues:3: 'root.a.capacity 100' is not name=value" },
		{ CS "root.queues=a\n" CS "root.a.capacity=x",
		  "queues:2: " CS "root.a.capacity takes" },
		{ "[{\n\"Classification\": }]", "queues:2: bad JSON" },
		{ "{\n\"" CS "root.queues\": [\"a\"]}",
		  "queues:2: the value of " CS "root.queues must be a string" },
		{ "{\"scheduler\": {}}", "no queue is declared" },
	};

	for_each_row(row, rows)
		expect_refusal(try((*row)[0]), (*row)[1]);
}
