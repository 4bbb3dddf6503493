// SPDX-License-Identifier: Apache-2.0
/* Fails each allocation of a load in turn, expat's too. */
#include "core/sched/alloc.h"
#include "tests/conf/fixture.h"

#define WRAP(name) typeof(name) __real_##name, __wrap_##name

WRAP(lm_malloc);
WRAP(lm_zalloc);
WRAP(lm_realloc);
WRAP(lm_strdup);
WRAP(lm_free);
WRAP(lm_commit);

/* For one thread, so that the core's own frees on another do not count. */
static __thread struct {
	long calls;
	long first_failure; /* 0: none */
	bool keep_failing;
	long live;
} faults;

static bool fails(void)
{
	faults.calls++;
	return faults.first_failure &&
	       (faults.keep_failing ? faults.calls >= faults.first_failure :
				      faults.calls == faults.first_failure);
}

static void *counted(void *block)
{
	faults.live += !!block;
	return block;
}

void *__wrap_lm_malloc(size_t size)
{
	return fails() ? NULL : counted(__real_lm_malloc(size));
}

void *__wrap_lm_zalloc(size_t size)
{
	return fails() ? NULL : counted(__real_lm_zalloc(size));
}

void *__wrap_lm_realloc(void *old, size_t size)
{
	if (!old)
		return __wrap_lm_malloc(size);
	return fails() ? NULL : __real_lm_realloc(old, size);
}

char *__wrap_lm_strdup(const char *string)
{
	return fails() ? NULL : counted(__real_lm_strdup(string));
}

void __wrap_lm_free(void *block)
{
	faults.live -= !!block;
	__real_lm_free(block);
}

int __wrap_lm_commit(void *start, size_t size)
{
	return fails() ? -ENOMEM : __real_lm_commit(start, size);
}

SUITE(faults);

static size_t nr_warnings(const struct lm_hadoop *h)
{
	size_t nr = 0;

	while (lm_hadoop_warning(h, nr))
		nr++;
	return nr;
}

/* A load either fails for want of memory, or gives all that it should. */
static void sweep(const char *allocations, const char *site)
{
	long nth = 0;

	cr_assert_eq(load_paths(allocations, site), 0, "%s", error.text);
	do {
		struct lm_hadoop *h = NULL;
		int result;

		faults.calls = faults.live = 0;
		faults.first_failure = ++nth;
		result = lm_hadoop_load(allocations, site, &h, &error);
		faults.first_failure = 0;
		if (result) {
			cr_assert(result == -ENOMEM && !h, "%ld: %s", nth,
				  error.text);
		} else {
			cr_assert_eq(nr_warnings(h), nr_warnings(files));
			cr_assert_eq(lm_hadoop_config(h)->nr_knobs,
				     lm_hadoop_config(files)->nr_knobs);
		}
		lm_hadoop_free(h);
		/* With a site file, the core frees some later; ASan sees those. */
		cr_assert(site || !faults.live, "%ld leaks", nth);
	} while (faults.calls >= nth);
	cr_expect_gt(nth, 100);
}

Test(faults, one_failure)
{
	sweep(sample("allocations/everything.xml"), NULL);
	sweep(sample("allocations/company.xml"), sample("site/everything.xml"));
}

Test(faults, failures_from_then_on)
{
	faults.keep_failing = true;
	sweep(sample("allocations/everything.xml"), NULL);
	sweep(NULL, sample("site/everything.xml"));
}
