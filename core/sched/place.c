// SPDX-License-Identifier: Apache-2.0
#include "core/sched/sched.h"

static int grow_bitmap(struct lm_place *place, u32 group)
{
	u32 nr_words = group / 64 + group / 256 + 1;
	u64 *words;

	if (group / 64 < place->nr_words)
		return 0;
	words = lm_zalloc(nr_words * sizeof(*words));
	if (!words)
		return -ENOMEM;
	memcpy(words, place->groups, place->nr_words * sizeof(*words));
	if (place->groups != place->few_groups)
		lm_free(place->groups);
	place->groups = words;
	place->nr_words = nr_words;
	return 0;
}

int __lm_place_grow(struct lm_sched *s, struct lm_place *place, u32 group)
{
	u32 need = place->nr_trees + place->arriving + 1,
	    old_size = place->size;
	struct lm_tree *old = place->trees, *trees;

	if (need * 4 > old_size * 3) {
		trees = lm_zalloc(need * 2 * sizeof(*trees));
		if (!trees)
			return -ENOMEM;
		place->trees = trees;
		place->size = need * 2;
		for (u32 i = 0; i < old_size; i++)
			if (old[i].group)
				*lm_place_tree(place,
					       old[i].group - 1) = old[i];
		lm_free(old);
		s->table_bytes += (place->size - old_size) * sizeof(*trees);
	}
	return grow_bitmap(place, group);
}

void lm_place_add_tree(struct lm_place *place, struct lm_tree *slot, u32 group)
{
	slot->group = group + 1;
	place->groups[group / 64] |= 1ULL << group % 64;
	place->nr_trees++;
}

void lm_place_remove_tree(struct lm_place *place, struct lm_tree *tree)
{
	u32 group = tree->group - 1, hole = tree - place->trees, i = hole;

	place->groups[group / 64] &= ~(1ULL << group % 64);
	place->nr_trees--;
	for (;;) {
		i = i + 1 == place->size ? 0 : i + 1;
		tree = &place->trees[i];
		if (!tree->group)
			break;
		if (lm_hash_may_shift(lm_hash_slot(tree->group, place->size),
				      hole, i)) {
			place->trees[hole] = *tree;
			hole = i;
		}
	}
	place->trees[hole] = (struct lm_tree){ 0 };
}

static bool name_matches(const void *place, const void *name)
{
	return !strcmp(((const struct lm_place *)place)->name, name);
}

int lm_place_get(struct lm_sched *s, enum lm_place_type type, const char *name,
		 struct lm_place **out)
{
	struct lm_pool *pool = &s->pools[LM_POOL_HOSTS + type];
	struct lm_map *names = &s->place_names[type];
	u64 hash = lm_hash_bytes(name, strlen(name));
	struct lm_place *place;
	char *copy;
	int err;

	*out = lm_map_match(names, hash, name_matches, name);
	if (*out)
		return 0;
	err = lm_pool_reserve(pool, 1) ?: lm_map_reserve(names, 1);
	if (err)
		return err;
	copy = lm_strdup(name);
	if (!copy)
		return -ENOMEM;

	place = lm_pool_alloc(pool);
	place->name = copy;
	place->id = pool->top * 2 + type;
	place->groups = place->few_groups;
	place->nr_words = ARRAY_SIZE(place->few_groups);
	lm_map_insert(names, hash, place);
	*out = place;
	return 0;
}

static int place_id(struct lm_sched *s, enum lm_place_type type,
		    const char *name, u32 *id)
{
	struct lm_place *place;
	int err;

	if (!s || !id || !lm_name_ok(name))
		return -EINVAL;
	lm_lock(s);
	err = lm_place_get(s, type, name, &place);
	if (!err)
		*id = place->id;
	lm_unlock(s);
	return err;
}

int lm_host_id(struct lm_sched *s, const char *name, uint32_t *place)
{
	return place_id(s, LM_HOST, name, place);
}

int lm_rack_id(struct lm_sched *s, const char *name, uint32_t *place)
{
	return place_id(s, LM_RACK, name, place);
}

void lm_places_exit(struct lm_sched *s)
{
	struct lm_place *place;

	for (int type = LM_HOST; type <= LM_RACK; type++) {
		lm_pool_for_each(place, &s->pools[LM_POOL_HOSTS + type], id) {
			if (place->groups != place->few_groups)
				lm_free(place->groups);
			lm_free(place->trees);
			lm_free(place->name);
		}
		lm_map_exit(&s->place_names[type]);
	}
}
