// SPDX-License-Identifier: Apache-2.0
#include <criterion/criterion.h>

#include "net/histogram.h"

TestSuite(histogram, .timeout = 120);

Test(histogram, a_quantile_is_never_low_and_at_most_a_32nd_high)
{
	for (uint64_t value = 0; !(value >> LM_HISTOGRAM_BITS);
	     value += value / 9 + 1) {
		struct lm_histogram one = { 0 };
		uint64_t got;

		lm_histogram_add(&one, value, 1);
		got = lm_histogram_quantile(&one, 0.5);
		cr_assert(got >= value && got <= value + value / 32);
	}
}

Test(histogram, quantiles_count_from_the_bottom)
{
	struct lm_histogram histogram = { 0 };

	cr_assert_eq(lm_histogram_quantile(&histogram, 0.5), 0);
	lm_histogram_add(&histogram, 5, 98);
	lm_histogram_add(&histogram, 20, 1);
	cr_assert_eq(histogram.sum, 510);
	lm_histogram_add(&histogram, UINT64_MAX / 2, 1);
	cr_assert_eq(lm_histogram_quantile(&histogram, 0.98), 5);
	cr_assert_eq(lm_histogram_quantile(&histogram, 0.99), 20);
	cr_assert_eq(lm_histogram_quantile(&histogram, 1),
		     (UINT64_C(1) << LM_HISTOGRAM_BITS) - 1);
}
