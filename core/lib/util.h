/* SPDX-License-Identifier: Apache-2.0 */
/* Small things that all of the core uses. */
#ifndef CORE_LIB_UTIL_H
#define CORE_LIB_UTIL_H

#include <errno.h>
#include <leftmost/leftmost.h>
#include <string.h>
#include <time.h>

#include "core/lib/alloc.h"

typedef uint8_t u8;
typedef uint16_t u16;
typedef uint32_t u32;
typedef uint64_t u64;
typedef int32_t s32;
typedef int64_t s64;

#define likely(x)     __builtin_expect(!!(x), 1)
#define unlikely(x)   __builtin_expect(!!(x), 0)
#define __printf(n)   __attribute__((format(printf, n, (n) + 1)))
#define __cacheline   __attribute__((aligned(64)))
#define ARRAY_SIZE(a) (sizeof(a) / sizeof((a)[0]))

/* Without the barrier, gcc drops loops and functions that do nothing else. */
static inline void prefetch(const void *address)
{
	__builtin_prefetch(address);
	__asm__ volatile("");
}

static inline void prefetch_range(const void *start, size_t size)
{
	for (size_t at = 0; at < size; at += 64)
		prefetch((const char *)start + at);
}

#define container_of(pointer, type, member) \
	((type *)((char *)(pointer)-offsetof(type, member)))

#define lm_for_each_bit(bit, mask)                                      \
	for (__typeof__((mask) + 0) bit##_rest = (mask);                \
	     bit##_rest && ((bit) = __builtin_ctzll(bit##_rest), true); \
	     bit##_rest &= bit##_rest - 1)

static inline s64 lm_min(s64 a, s64 b)
{
	return a < b ? a : b;
}

static inline s64 lm_max(s64 a, s64 b)
{
	return a > b ? a : b;
}

static inline s64 lm_clamp(s64 value, s64 low, s64 high)
{
	return lm_min(lm_max(value, low), high);
}

/* Unlike fmin() and fmax(), these need not mind NaN, and so are inlined. */
static inline double lm_fmin(double a, double b)
{
	return a < b ? a : b;
}

static inline double lm_fmax(double a, double b)
{
	return a > b ? a : b;
}

static inline double lm_fclamp(double value, double low, double high)
{
	return lm_fmin(lm_fmax(value, low), high);
}

static inline s64 lm_clock_ns(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return now.tv_sec * INT64_C(1000000000) + now.tv_nsec;
}

/* For times, which are not negative and may be LM_UNLIMITED. */
static inline s64 lm_after(s64 time, s64 delay)
{
	return delay > LM_UNLIMITED - time ? LM_UNLIMITED : time + delay;
}

/* For qsort(). */
#define lm_compare(a, b) (((a) > (b)) - ((a) < (b)))

int lm_compare_u32(const void *a, const void *b);
u64 lm_hash_bytes(const void *bytes, size_t size);

static inline u64 lm_hash_text(const char *text)
{
	return lm_hash_bytes(text, strlen(text));
}

/* Levenshtein's, blind to case. Only the start of a very long text counts. */
size_t lm_edit_distance(const char *typed, const char *word);

/* Writes @err, if there is one. Return: @code. */
__printf(3) int lm_fail(struct lm_error *err, int code, const char *format,
			...);

/* Words -ENOMEM and -ENOSPC, which any step may return. Return: @code. */
int lm_fail_errno(struct lm_error *err, int code);

/* Text that is passed by value. What does not fit is cut off. */
struct lm_text {
	char text[3 * LM_MAX_NAME];
};

__printf(1) struct lm_text lm_format(const char *format, ...);

static inline const char *lm_plural(s64 count)
{
	return count == 1 ? "" : "s";
}

/* Not NULL, not empty and not too long. */
bool lm_name_ok(const char *name);

/* The same, and only what YARN allows in a node label. */
bool lm_label_ok(const char *name);

/* Whether a caller's struct is there, and was built against these headers. */
#define lm_sized(given) ((given) && (given)->struct_size == sizeof(*(given)))

/* Copies *@given to *@ours, or the other way. Return: 0 or -EINVAL. */
#define lm_sized_read(ours, given) \
	(lm_sized(given) ? (*(ours) = *(given), 0) : -EINVAL)
#define lm_sized_write(given, ours) \
	(lm_sized(given) ? (*(given) = *(ours), 0) : -EINVAL)

/* Grows the array at *@array to hold @need. Return: 0 or -ENOMEM. */
int __lm_array_reserve(void *array, size_t *capacity, size_t need, size_t size);

#define lm_array_reserve(array, capacity, need) \
	__lm_array_reserve(array, capacity, need, sizeof(__typeof__(**(array))))

#endif
