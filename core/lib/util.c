// SPDX-License-Identifier: Apache-2.0
#include "core/lib/util.h"

#include <stdarg.h>
#include <stdio.h>

#define LONGEST_WORD 64

int lm_compare_u32(const void *a, const void *b)
{
	return lm_compare(*(const u32 *)a, *(const u32 *)b);
}

/* FNV-1a. */
u64 lm_hash_bytes(const void *bytes, size_t size)
{
	u64 hash = 0xcbf29ce484222325ULL;

	for (size_t i = 0; i < size; i++)
		hash = (hash ^ ((const u8 *)bytes)[i]) * 0x100000001b3ULL;
	return hash;
}

size_t lm_edit_distance(const char *typed, const char *word)
{
	size_t len = strnlen(word, LONGEST_WORD), cost[LONGEST_WORD + 1];

	for (size_t j = 0; j <= LONGEST_WORD; j++)
		cost[j] = j;
	for (size_t i = 0; typed[i] && i < LM_MAX_NAME; i++) {
		size_t diagonal = cost[0]++;

		for (size_t j = 0; j < len; j++) {
			size_t change = diagonal +
					!!strncasecmp(typed + i, word + j, 1);

			diagonal = cost[j + 1];
			cost[j + 1] = lm_min(change,
					     lm_min(cost[j], diagonal) + 1);
		}
	}
	return cost[len];
}

int lm_fail(struct lm_error *err, int code, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	if (err)
		vsnprintf(err->text, sizeof(err->text), format, args);
	va_end(args);
	return code;
}

int lm_fail_errno(struct lm_error *err, int code)
{
	if (code == -ENOMEM)
		return lm_fail(err, code, "out of memory");
	if (code == -ENOSPC)
		return lm_fail(
			err, code,
			"the scheduler cannot hold more of these; see the limits in <leftmost/types.h>");
	return code;
}

struct lm_text lm_format(const char *format, ...)
{
	struct lm_text out;
	va_list args;

	va_start(args, format);
	vsnprintf(out.text, sizeof(out.text), format, args);
	va_end(args);
	return out;
}

bool lm_name_ok(const char *name)
{
	return name && *name && strnlen(name, LM_MAX_NAME) < LM_MAX_NAME;
}

bool lm_label_ok(const char *name)
{
	static const char allowed[] =
		"-_0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";

	return lm_name_ok(name) && !name[strspn(name, allowed)] &&
	       *name != '-' && *name != '_';
}

int __lm_array_reserve(void *array, size_t *capacity, size_t need, size_t size)
{
	size_t bytes;
	void *block;

	if (need <= *capacity)
		return 0;
	need += need / 2 + 4;
	if (__builtin_mul_overflow(need, size, &bytes))
		return -ENOMEM;
	memcpy(&block, array, sizeof(block));
	block = lm_realloc(block, bytes);
	if (!block)
		return -ENOMEM;
	memcpy(array, &block, sizeof(block));
	*capacity = need;
	return 0;
}
