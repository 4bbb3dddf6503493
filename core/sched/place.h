/* SPDX-License-Identifier: Apache-2.0 */
/* Hosts and racks, and the trees of entries that each owns. */
#ifndef CORE_SCHED_PLACE_H
#define CORE_SCHED_PLACE_H

#include "core/sched/util.h"
#include "rbtree/rbtree.h"

/* A place's id is twice its index in its pool, plus 2, plus its type. */
enum lm_place_type { LM_HOST, LM_RACK };

/**
 * struct lm_tree - the entries of one group of applications at one place
 * @group: One more than the group's index; 0 in a free slot.
 */
struct lm_tree {
	u32 group;
	u32 count;
	struct lm_rb_root root;
};

/**
 * struct lm_place - a host or a rack; guarded by lm_sched.lock
 * @trees:     A hash table of @size slots, @nr_trees of them in use.
 * @arriving:  Entries on their way in; each may need a slot.
 * @groups:    A bitmap, @nr_words long, of the groups that have a tree.
 * @shun_bit:  Its bit in LM_LANE_ACCEPT, if @shunned by many applications.
 * @rack:      Of a host: where its last node registered.
 * @straddles: Of a host: its nodes have been in more than one rack.
 * @scratch:   For whoever holds the lock.
 */
struct lm_place {
	struct lm_tree *trees;
	u64 *groups;
	u32 size;
	u32 nr_trees;
	u16 arriving;
	u16 nr_words;
	u32 id;
	u64 few_groups[4];

	char *name;
	u32 shun_bit;
	u32 rack;
	u32 nr_nodes;
	u32 shunned;
	bool straddles;
	s64 scratch;
} __cacheline;

static inline enum lm_place_type lm_place_type(u32 id)
{
	return id & 1;
}

static inline bool lm_place_has_tree(const struct lm_place *place, u32 group)
{
	return group / 64 < place->nr_words &&
	       (place->groups[group / 64] >> group % 64 & 1);
}

static inline struct lm_tree *lm_place_home(const struct lm_place *place,
					    u32 group)
{
	return &place->trees[lm_hash_slot(group + 1, place->size)];
}

/* The slot that holds @group's tree, or the free one where it would go. */
static inline struct lm_tree *lm_place_tree(const struct lm_place *place,
					    u32 group)
{
	struct lm_tree *tree = lm_place_home(place, group);

	while (tree->group != group + 1 && tree->group)
		if (++tree == place->trees + place->size)
			tree = place->trees;
	return tree;
}

int __lm_place_grow(struct lm_sched *s, struct lm_place *place, u32 group);

/* Makes sure that one more entry of @group can arrive. Return: 0 or -ENOMEM. */
static inline int lm_place_reserve(struct lm_sched *s, struct lm_place *place,
				   u32 group)
{
	if (likely((place->nr_trees + place->arriving + 1) * 4 <=
			   place->size * 3 &&
		   group / 64 < place->nr_words))
		return 0;
	return __lm_place_grow(s, place, group);
}

void lm_place_add_tree(struct lm_place *place, struct lm_tree *slot, u32 group);
void lm_place_remove_tree(struct lm_place *place, struct lm_tree *tree);

/* Finds or adds. Return: 0, -ENOMEM or -ENOSPC. */
int lm_place_get(struct lm_sched *s, enum lm_place_type type, const char *name,
		 struct lm_place **out);

void lm_places_exit(struct lm_sched *s);

#endif
