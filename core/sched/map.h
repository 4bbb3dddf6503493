/* SPDX-License-Identifier: Apache-2.0 */
/* A hash table from 64-bit keys to objects. All zeros is an empty one. */
#ifndef CORE_SCHED_MAP_H
#define CORE_SCHED_MAP_H

#include "core/sched/util.h"

struct lm_map {
	struct lm_map_slot {
		u64 key;
		void *object; /* NULL in a free slot */
	} * slots;
	u32 size;
	u32 count;
};

/* Tells apart objects whose keys, being hashes, are equal. */
typedef bool (*lm_match_fn)(const void *object, const void *wanted);

static inline u32 __lm_map_home(const struct lm_map *map, u64 key)
{
	return lm_hash_slot(key ^ (key >> 32) * 0x85ebca6bU, map->size);
}

static inline u32 __lm_map_next(const struct lm_map *map, u32 slot)
{
	return (slot + 1) & (map->size - 1);
}

static inline void *lm_map_match(const struct lm_map *map, u64 key,
				 lm_match_fn match, const void *wanted)
{
	if (!map->count)
		return NULL;
	for (u32 i = __lm_map_home(map, key); map->slots[i].object;
	     i = __lm_map_next(map, i))
		if (map->slots[i].key == key &&
		    (!match || match(map->slots[i].object, wanted)))
			return map->slots[i].object;
	return NULL;
}

static inline void *lm_map_find(const struct lm_map *map, u64 key)
{
	return lm_map_match(map, key, NULL, NULL);
}

#define lm_map_for_each(item, map)                                    \
	for (u32 item##_at = 0; item##_at < (map)->size; item##_at++) \
		if (((item) = (map)->slots[item##_at].object))

/* After this, @more insertions cannot fail. Return: 0 or -ENOMEM. */
int lm_map_reserve(struct lm_map *map, u32 more);
void lm_map_insert(struct lm_map *map, u64 key, void *object);
void lm_map_remove(struct lm_map *map, u64 key, const void *object);
void lm_map_exit(struct lm_map *map);

#endif
