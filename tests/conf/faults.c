// SPDX-License-Identifier: Apache-2.0
/* Fails each allocation of a load in turn, expat's too. */
#include "tests/core/faults.h"

#include <criterion/criterion.h>
#include <errno.h>

#define EVERYTHING "tests/conf/allocations/everything.xml"
#define COMPANY	   "tests/conf/allocations/company.xml"
#define SITE	   "tests/conf/site/everything.xml"

TestSuite(faults, .timeout = 120);

/* What a load that hid a failure would be short of. */
static size_t extent(const struct lm_hadoop *h)
{
	const struct lm_config *config = lm_hadoop_config(h);
	size_t nr = 0;

	while (lm_hadoop_warning(h, nr))
		nr++;
	return nr + config->nr_knobs + config->nr_queues + config->nr_users;
}

/* Return: the extent of the result, or 0 if memory ran out. */
static size_t try_load(const char *allocations, const char *site)
{
	struct lm_hadoop *h = NULL;
	struct lm_error err;
	size_t nr;
	int result;

	__fault_enter(NULL);
	result = __fault_leave(NULL,
			       lm_hadoop_load(allocations, site, &h, &err));
	cr_assert(!result || (result == -ENOMEM && !h), "%s", err.text);
	nr = h ? extent(h) : 0;
	lm_hadoop_free(h);
	cr_assert_eq(live_blocks(), 0);
	return nr;
}

static void sweep(const char *allocations, const char *site,
		  enum fault_mode mode)
{
	size_t whole = try_load(allocations, site);
	long nth = 0;

	do {
		size_t nr;

		fault_plan(++nth, mode);
		nr = try_load(allocations, site);
		cr_assert(!nr || nr == whole, "allocation %ld", nth);
	} while (fault_allocations() >= nth);
	fault_plan(0, mode);
	cr_expect_gt(nth, 100);
}

Test(faults, one_failure)
{
	sweep(EVERYTHING, NULL, FAIL_ONCE);
	sweep(COMPANY, SITE, FAIL_ONCE);
	sweep("tests/conf/capacity/everything.xml", SITE, FAIL_ONCE);
	sweep("tests/conf/capacity/company.xml", NULL, FAIL_ONCE);
	sweep("tests/conf/forms/ambari.txt", NULL, FAIL_ONCE);
	sweep("tests/conf/forms/emr.json", NULL, FAIL_ONCE);
}

Test(faults, failures_from_then_on)
{
	sweep(EVERYTHING, NULL, KEEP_FAILING);
	sweep(NULL, SITE, KEEP_FAILING);
}
