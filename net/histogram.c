// SPDX-License-Identifier: Apache-2.0
#include "net/histogram.h"

#define STEPS (1U << LM_HISTOGRAM_STEP_BITS)

static size_t bucket_of(uint64_t value)
{
	size_t shift;

	if (value >> LM_HISTOGRAM_BITS)
		return LM_HISTOGRAM_BUCKETS - 1;
	shift = 63 - __builtin_clzll(value | STEPS) - LM_HISTOGRAM_STEP_BITS;
	return shift * STEPS + (value >> shift);
}

uint64_t lm_histogram_highest(size_t bucket)
{
	size_t shift = bucket < STEPS ? 0 : bucket / STEPS - 1;

	return ((uint64_t)(bucket - shift * STEPS + 1) << shift) - 1;
}

void lm_histogram_add(struct lm_histogram *histogram, uint64_t value,
		      uint64_t nr)
{
	atomic_fetch_add_explicit(&histogram->counts[bucket_of(value)], nr,
				  memory_order_relaxed);
	atomic_fetch_add_explicit(&histogram->sum, value * nr,
				  memory_order_relaxed);
}

uint64_t lm_histogram_quantile(const struct lm_histogram *histogram,
			       double part)
{
	uint64_t total = 0, seen = 0;

	for (size_t i = 0; i < LM_HISTOGRAM_BUCKETS; i++)
		total += histogram->counts[i];
	for (size_t i = 0; i < LM_HISTOGRAM_BUCKETS; i++) {
		seen += histogram->counts[i];
		if (seen && seen >= part * total)
			return lm_histogram_highest(i);
	}
	return 0;
}
