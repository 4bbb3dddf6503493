// SPDX-License-Identifier: Apache-2.0
#include "core/sched/entity.h"

#include "rbtree/update.h"

LM_RB_INLINE bool entity_less(const struct lm_rb_node *a,
			      const struct lm_rb_node *b)
{
	return lm_entity_before((const struct lm_entity *)a,
				(const struct lm_entity *)b);
}

LM_RB_INLINE bool lanes_differ(const struct lm_lanes *a,
			       const struct lm_lanes *b)
{
	return memcmp(a, b, sizeof(*a)) != 0;
}

LM_RB_INLINE bool entity_summarise(void *base, struct lm_rb_node *node)
{
	struct lm_entity *ent = (struct lm_entity *)node;
	const struct lm_lanes *left = &ent->own, *right = &ent->own;
	u32 changed = 0;

	if (node->child[LM_RB_LEFT])
		left = &lm_entity_at(base, node->child[LM_RB_LEFT])->below;
	if (node->child[LM_RB_RIGHT])
		right = &lm_entity_at(base, node->child[LM_RB_RIGHT])->below;
#pragma GCC unroll 8
	for (int i = 0; i < LM_NR_LANES; i++) {
		u32 lane = ent->own.lane[i] | left->lane[i] | right->lane[i];

		changed |= lane ^ ent->below.lane[i];
		ent->below.lane[i] = lane;
	}
	return changed;
}

void lm_timeline_add(void *base, struct lm_rb_root *tl, struct lm_entity *ent)
{
	lm_rb_insert(base, tl, &ent->rb, entity_less, entity_summarise);
}

void lm_timeline_del(void *base, struct lm_rb_root *tl, struct lm_entity *ent)
{
	lm_rb_erase(base, tl, &ent->rb, entity_summarise);
}

bool lm_entity_set_lanes(void *base, struct lm_entity *ent,
			 const struct lm_lanes *lanes)
{
	if (!lanes_differ(&ent->own, lanes))
		return false;
	ent->own = *lanes;
	lm_rb_propagate(base, lm_rb_ref(base, &ent->rb), entity_summarise);
	return true;
}

/* Sets the key. Return: whether the entity is still between its neighbours. */
static bool rekey_in_place(void *base, struct lm_entity *ent, u64 key)
{
	int side = key > ent->key;
	const struct lm_rb_node *neighbour;

	if (key == ent->key)
		return true;
	ent->key = key;
	neighbour = lm_rb_step(base, &ent->rb, side);
	return !neighbour || entity_less(&ent->rb, neighbour) == side;
}

bool lm_entity_requeue(void *base, struct lm_rb_root *tl, struct lm_entity *ent,
		       u64 key, const struct lm_lanes *lanes)
{
	bool wanted = lm_entity_wants(ent), wants = lanes->lane[LM_LANE_WANT];
	bool changed;

	if (wanted && wants && rekey_in_place(base, ent, key))
		return lm_entity_set_lanes(base, ent, lanes);
	if (wanted)
		lm_timeline_del(base, tl, ent);
	changed = (wanted || wants) && lanes_differ(&ent->own, lanes);
	ent->key = key;
	ent->own = wants ? *lanes : (struct lm_lanes){ 0 };
	if (wants)
		lm_timeline_add(base, tl, ent);
	return changed;
}

long lm_timeline_check(void *base, const struct lm_rb_root *tl)
{
	return lm_rb_check(base, tl, entity_less, entity_summarise);
}
