// SPDX-License-Identifier: Apache-2.0
#include "core/sched/map.h"

int lm_map_reserve(struct lm_map *map, u32 more)
{
	struct lm_map grown = { .size = map->size ? map->size : 16 };

	while (grown.size / 3 * 2 < map->count + more)
		grown.size *= 2;
	if (grown.size == map->size)
		return 0;
	grown.slots = lm_zalloc(grown.size * sizeof(*grown.slots));
	if (!grown.slots)
		return -ENOMEM;
	for (u32 i = 0; i < map->size; i++)
		if (map->slots[i].object)
			lm_map_insert(&grown, map->slots[i].key,
				      map->slots[i].object);
	lm_free(map->slots);
	*map = grown;
	return 0;
}

void lm_map_insert(struct lm_map *map, u64 key, void *object)
{
	u32 i = __lm_map_home(map, key);

	while (map->slots[i].object)
		i = __lm_map_next(map, i);
	map->slots[i] = (struct lm_map_slot){ key, object };
	map->count++;
}

/* Later slots of the run move up, so that no tombstone is needed. */
void lm_map_remove(struct lm_map *map, u64 key, const void *object)
{
	u32 hole = __lm_map_home(map, key);

	while (map->slots[hole].object != object)
		hole = __lm_map_next(map, hole);
	for (u32 i = __lm_map_next(map, hole); map->slots[i].object;
	     i = __lm_map_next(map, i)) {
		if (lm_hash_may_shift(__lm_map_home(map, map->slots[i].key),
				      hole, i)) {
			map->slots[hole] = map->slots[i];
			hole = i;
		}
	}
	map->slots[hole].object = NULL;
	map->count--;
}

void lm_map_exit(struct lm_map *map)
{
	lm_free(map->slots);
	*map = (struct lm_map){ 0 };
}
