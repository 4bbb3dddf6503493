/* SPDX-License-Identifier: Apache-2.0 */
/* A seeded generator (SplitMix64), the same on every platform. */
#ifndef TESTS_COMMON_RANDOM_H
#define TESTS_COMMON_RANDOM_H

#include <stdbool.h>
#include <stdint.h>

static inline uint64_t random_next(uint64_t *state)
{
	uint64_t x = *state += UINT64_C(0x9e3779b97f4a7c15);

	x = (x ^ x >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
	x = (x ^ x >> 27) * UINT64_C(0x94d049bb133111eb);
	return x ^ x >> 31;
}

/* From 0 to @bound - 1, for a @bound below 2^31. */
static inline int random_below(uint64_t *state, int bound)
{
	return (int)((random_next(state) >> 32) * (uint64_t)bound >> 32);
}

static inline bool random_one_in(uint64_t *state, int n)
{
	return !random_below(state, n);
}

#endif
