/* SPDX-License-Identifier: Apache-2.0 */
/* Objects by a hash of their keys. An index starts as zeros. */
#ifndef TOOLS_RECORD_INDEX_H
#define TOOLS_RECORD_INDEX_H

#include <leftmost/types.h>
#include <stdlib.h>

#include "core/lib/hash.h"
#include "tools/common/cli.h"

struct index_slot {
	uint32_t hash;
	void *object;
};

static inline uint32_t index_slot_hash(const void *slot)
{
	return ((const struct index_slot *)slot)->hash;
}

static inline void *index_zalloc(size_t size)
{
	return cli_must(calloc(1, size));
}

static const struct lm_hash_type index_type = { sizeof(struct index_slot),
						index_slot_hash, index_zalloc,
						free };

/* Stirs @more into @hash. The result is never 0. */
static inline uint32_t index_hash(uint32_t hash, uint64_t more)
{
	return (hash * UINT64_C(0xbf58476d1ce4e5b9) + more) *
			       UINT64_C(0x9e3779b97f4a7c15) >>
		       32 |
	       1;
}

/* Likewise, for as much of @text as a name has room for. */
static inline uint32_t index_text(uint32_t hash, const char *text)
{
	for (size_t i = 0; text[i] && i < LM_MAX_NAME - 1; i++)
		hash = index_hash(hash, (unsigned char)text[i]);
	return hash;
}

/* Return: the object with this hash that comes after the one at @at, or NULL. */
static inline void *index_next(const struct lm_hash *index, uint32_t hash,
			       struct index_slot **at)
{
	if (!index->count)
		return NULL;
	*at = *at ? lm_hash_next(index, &index_type, *at) :
		    lm_hash_home(index, &index_type, hash);
	*at = lm_hash_seek(index, &index_type, *at, hash);
	return (*at)->object;
}

/* @object is NULL after a loop that ran to its end. */
#define index_for_each_match(object, index, hash) \
	for (struct index_slot *at_ = NULL;       \
	     ((object) = index_next(index, hash, &at_));)

static inline void index_add(struct lm_hash *index, uint32_t hash, void *object)
{
	lm_hash_reserve(index, &index_type, 1);
	lm_hash_add(index, &index_type, &(struct index_slot){ hash, object });
}

/* It must be there. */
static inline void index_remove(struct lm_hash *index, uint32_t hash,
				const void *object)
{
	struct index_slot *at = lm_hash_home(index, &index_type, hash);

	while (at->object != object)
		at = lm_hash_next(index, &index_type, at);
	lm_hash_remove(index, &index_type, at);
}

#endif
