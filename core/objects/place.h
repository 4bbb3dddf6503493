/* SPDX-License-Identifier: Apache-2.0 */
/* Hosts and racks, and the trees of entries that each owns. */
#ifndef CORE_OBJECTS_PLACE_H
#define CORE_OBJECTS_PLACE_H

#include "core/lib/hash.h"
#include "core/lib/list.h"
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
 * struct lm_place - a host or a rack; guarded by lm_global.lock
 * @trees:     A hash table of struct lm_tree.
 * @arriving:  Entries on their way in; each may need a slot.
 * @groups:    A bitmap, @nr_words long, of the groups that have a tree.
 * @nodes:     Those on this host, or in this rack.
 * @blacklist_bit: Its bit in LM_MASK_ACCEPT, if many applications blacklist it.
 * @rack:      Of a host: where its last node registered.
 * @straddles: Of a host: its nodes have been in more than one rack.
 * @partitions: A bit for each that has a node here.
 * @counted:   Of a rack: the last count of its tags, unless @counted.rule is NULL.
 * @scratch:   For whoever holds the lock.
 */
struct lm_place {
	struct lm_hash trees;
	u64 *groups;
	u16 arriving;
	u16 nr_words;
	u32 id;
	u64 few_groups[4];

	char *name;
	struct lm_list nodes;
	u32 blacklist_bit;
	u32 rack;
	u32 nr_nodes;
	u32 nr_blacklists;
	bool straddles;
	u64 partitions;
	s64 scratch;
	struct lm_tag_count {
		const struct lm_tag_rule *rule;
		const void *app, *ctx;
		u64 serial;
		s64 sum;
	} counted;
} __cacheline;

static inline enum lm_place_type lm_place_type(u32 id)
{
	return id & 1;
}

/* Enough of its id to tell it from the few that it is compared with. */
static inline u8 lm_place_mark(u32 id)
{
	return id / 2;
}

static inline bool lm_place_has_tree(const struct lm_place *place, u32 group)
{
	return group / 64 < place->nr_words &&
	       (place->groups[group / 64] >> group % 64 & 1);
}

static inline u32 __lm_tree_key(const void *tree)
{
	return ((const struct lm_tree *)tree)->group;
}

static const struct lm_hash_type lm_tree_type = { sizeof(struct lm_tree),
						  __lm_tree_key, lm_zalloc,
						  lm_free };

static inline struct lm_tree *lm_place_home(const struct lm_place *place,
					    u32 group)
{
	return lm_hash_home(&place->trees, &lm_tree_type, group + 1);
}

/* The slot that holds @group's tree, or the free one where it would go. */
static inline struct lm_tree *lm_place_tree(const struct lm_place *place,
					    u32 group)
{
	return lm_hash_probe(&place->trees, &lm_tree_type, group + 1);
}

int __lm_place_grow(struct lm_sched *s, struct lm_place *place, u32 group);

/* Makes sure that one more entry of @group can arrive. Return: 0 or -ENOMEM. */
static inline int lm_place_reserve(struct lm_sched *s, struct lm_place *place,
				   u32 group)
{
	if (likely((place->trees.count + place->arriving + 1) * 4 <=
			   place->trees.size * 3 &&
		   group / 64 < place->nr_words))
		return 0;
	return __lm_place_grow(s, place, group);
}

void lm_place_add_tree(struct lm_place *place, struct lm_tree *slot, u32 group);
void lm_place_remove_tree(struct lm_place *place, struct lm_tree *tree);

/* Finds or adds. Return: 0, -ENOMEM or -ENOSPC. */
int lm_place_get(struct lm_sched *s, enum lm_place_type type, const char *name,
		 struct lm_place **out);

/* How many hosts and racks there are, so that a call that fails can go back. */
struct lm_places_mark {
	u32 count[2];
};

struct lm_places_mark lm_places_mark(const struct lm_sched *s);

/* Forgets the places added since @mark. Nothing may refer to them. */
void lm_places_undo(struct lm_sched *s, struct lm_places_mark mark);

void lm_places_exit(struct lm_sched *s);

#endif
