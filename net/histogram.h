/* SPDX-License-Identifier: Apache-2.0 */
/* Counts of durations, in buckets that are each at most 1/32 wide. */
#ifndef NET_HISTOGRAM_H
#define NET_HISTOGRAM_H

#include <stdatomic.h>
#include <stddef.h>
#include <stdint.h>

#define LM_HISTOGRAM_STEP_BITS 5 /* 32 buckets to each doubling */
#define LM_HISTOGRAM_BITS      42 /* 73 minutes, in nanoseconds */
#define LM_HISTOGRAM_BUCKETS                              \
	((LM_HISTOGRAM_BITS - LM_HISTOGRAM_STEP_BITS + 1) \
	 << LM_HISTOGRAM_STEP_BITS)

/* Any thread may add or read, with no lock. All zeros is an empty one. */
struct lm_histogram {
	_Atomic uint64_t counts[LM_HISTOGRAM_BUCKETS];
	_Atomic uint64_t sum;
};

/* Adds @nr samples of @value. */
void lm_histogram_add(struct lm_histogram *histogram, uint64_t value,
		      uint64_t nr);

/* The highest value that falls in @bucket. */
uint64_t lm_histogram_highest(size_t bucket);

/* The value that @part of the samples do not exceed; 0 if there are none. */
uint64_t lm_histogram_quantile(const struct lm_histogram *histogram,
			       double part);

#endif
