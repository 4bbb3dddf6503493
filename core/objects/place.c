// SPDX-License-Identifier: Apache-2.0
#include "core/objects/sched.h"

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
	u32 before = place->trees.size;
	int err = lm_hash_reserve(&place->trees, &lm_tree_type,
				  place->arriving + 1);

	s->global->counts.table_bytes += (place->trees.size - before) *
					 sizeof(struct lm_tree);
	return err ?: grow_bitmap(place, group);
}

void lm_place_add_tree(struct lm_place *place, struct lm_tree *slot, u32 group)
{
	slot->group = group + 1;
	place->groups[group / 64] |= 1ULL << group % 64;
	place->trees.count++;
}

void lm_place_remove_tree(struct lm_place *place, struct lm_tree *tree)
{
	u32 group = tree->group - 1;

	place->groups[group / 64] &= ~(1ULL << group % 64);
	lm_hash_remove(&place->trees, &lm_tree_type, tree);
}

static bool name_matches(const void *place, const void *name)
{
	return !strcmp(((const struct lm_place *)place)->name, name);
}

int lm_place_get(struct lm_sched *s, enum lm_place_type type, const char *name,
		 struct lm_place **out)
{
	struct lm_pool *pool = &s->global->pools[LM_POOL_HOSTS + type];
	struct lm_hash *names = &s->global->find.places[type];
	u64 hash = lm_hash_text(name);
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
	lm_list_init(&place->nodes);
	place->id = pool->top * 2 + type;
	place->groups = place->few_groups;
	place->nr_words = ARRAY_SIZE(place->few_groups);
	lm_map_insert(names, hash, place);
	*out = place;
	return 0;
}

struct lm_places_mark lm_places_mark(const struct lm_sched *s)
{
	return (struct lm_places_mark){
		{ s->global->pools[LM_POOL_HOSTS].count,
		  s->global->pools[LM_POOL_RACKS].count }
	};
}

/* Places are never freed otherwise, so the newest are the last in their pool. */
void lm_places_undo(struct lm_sched *s, struct lm_places_mark mark)
{
	for (int type = LM_HOST; type <= LM_RACK; type++) {
		struct lm_pool *pool = &s->global->pools[LM_POOL_HOSTS + type];

		for (; pool->count > mark.count[type]; pool->count--) {
			struct lm_place *place = lm_pool_at(pool, --pool->top);

			lm_map_remove(&s->global->find.places[type],
				      lm_hash_text(place->name), place);
			if (place->groups != place->few_groups)
				lm_free(place->groups);
			lm_free(place->trees.slots);
			lm_free(place->name);
			memset(place, 0, pool->size);
		}
	}
}

void lm_places_exit(struct lm_sched *s)
{
	lm_places_undo(s, (struct lm_places_mark){ 0 });
	lm_map_exit(&s->global->find.places[LM_HOST]);
	lm_map_exit(&s->global->find.places[LM_RACK]);
}
