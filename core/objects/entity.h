/* SPDX-License-Identifier: Apache-2.0 */
/*
 * The cluster-wide order. Queues, applications and requests are all entities,
 * each in the timeline of its parent: a tree, by key. index/deferred.c
 * says when one may be out of its order there.
 */
#ifndef CORE_OBJECTS_ENTITY_H
#define CORE_OBJECTS_ENTITY_H

#include "core/lib/util.h"
#include "rbtree/rbtree.h"

/* Sets of size buckets that an entity asks for, by where they may run. */
enum lm_mask {
	LM_MASK_ALL,
	LM_MASK_UNCONSTRAINED, /* with no preference */
	LM_MASK_RACK, /* may run in their racks, and are not in those racks' trees */
	LM_MASK_OFF_RACK, /* have a preference, but have waited enough for any node */
	LM_MASK_ACCEPT, /* not buckets, but the bits below */
	LM_NR_MASKS,
};

/* Places that many blacklist have one each. An entity has those that it accepts. */
#define LM_PLACE_BITS ((1U << 12) - 1)

/* A request has one of the rest, by its rules; see constraint.h. */
#define LM_NO_RULES    (1U << 12)
#define LM_OTHER_RULES (1U << 13)

struct lm_masks {
	u32 mask[LM_NR_MASKS];
};

/**
 * struct lm_entity - one cache line; guarded by lm_global.lock
 * @seq:   Order of creation, which breaks ties. 0 once the owner is freed.
 * @key:   Lower goes first.
 * @own:   A queue or an application is in its timeline while it wants anything.
 * @below: The union of @own over this subtree.
 */
struct lm_entity {
	struct lm_rb_node rb;
	u32 seq;
	u64 key;
	struct lm_masks own;
	struct lm_masks below;
} __cacheline;

/**
 * struct lm_filter - which entities a search stops at
 * @first, @last: The masks to look in; three at most.
 * @buckets:      One of these must be there.
 * @accept:       All of these must be in LM_MASK_ACCEPT,
 * @refused:      and some rules other than these.
 */
struct lm_filter {
	u8 first, last;
	u32 buckets;
	u32 accept;
	u32 refused;
};

static inline struct lm_filter lm_filter_all(u32 buckets)
{
	return (struct lm_filter){ LM_MASK_ALL, LM_MASK_ALL, buckets, 0, 0 };
}

static inline struct lm_entity *lm_entity_at(void *base, u32 ref)
{
	return (struct lm_entity *)lm_rb_at(base, ref);
}

/* The one order of siblings: by key, and then by age. */
static inline bool lm_key_before(u64 key, u32 seq, u64 other_key, u32 other_seq)
{
	return (key < other_key) | ((key == other_key) & (seq < other_seq));
}

static inline bool lm_entity_before(const struct lm_entity *a,
				    const struct lm_entity *b)
{
	return lm_key_before(a->key, a->seq, b->key, b->seq);
}

static inline u32 lm_entity_wants(const struct lm_entity *ent)
{
	return ent->own.mask[LM_MASK_ALL];
}

static inline bool lm_masks_equal(const struct lm_masks *a,
				  const struct lm_masks *b)
{
	return !memcmp(a, b, sizeof(*a));
}

static inline bool lm_masks_pass(const struct lm_masks *masks,
				 struct lm_filter filter)
{
	u32 buckets = masks->mask[filter.first] | masks->mask[filter.last] |
		      masks->mask[(filter.first + filter.last) / 2];

	return (buckets & filter.buckets) &&
	       !(filter.accept & ~masks->mask[LM_MASK_ACCEPT]) &&
	       (!filter.refused || (masks->mask[LM_MASK_ACCEPT] &
				    ~filter.refused & ~LM_PLACE_BITS));
}

/* The union over a whole timeline. */
static inline struct lm_masks lm_timeline_masks(void *base,
						const struct lm_rb_root *tl)
{
	return tl->top ? lm_entity_at(base, tl->top)->below :
			 (struct lm_masks){ 0 };
}

/* The first entity after @ent that passes @filter, in O(log n); or NULL. */
static inline struct lm_entity *lm_timeline_next(void *base,
						 const struct lm_entity *ent,
						 struct lm_filter filter)
{
	for (;;) {
		u32 ref = ent->rb.child[LM_RB_RIGHT];
		struct lm_entity *at = lm_entity_at(base, ref);

		if (ref && lm_masks_pass(&at->below, filter)) {
			while ((ref = at->rb.child[LM_RB_LEFT]) &&
			       lm_masks_pass(&lm_entity_at(base, ref)->below,
					     filter))
				at = lm_entity_at(base, ref);
		} else {
			for (;; ent = at) {
				ref = lm_rb_parent(&ent->rb);
				if (!ref)
					return NULL;
				at = lm_entity_at(base, ref);
				if (at->rb.child[LM_RB_LEFT] ==
				    lm_rb_ref(base, &ent->rb))
					break;
			}
		}
		if (lm_masks_pass(&at->own, filter))
			return at;
		ent = at;
	}
}

static inline struct lm_entity *lm_timeline_first(void *base,
						  const struct lm_rb_root *tl,
						  struct lm_filter filter)
{
	struct lm_entity *ent = lm_entity_at(base, tl->leftmost);

	if (!tl->top)
		return NULL;
	if (lm_masks_pass(&ent->own, filter))
		return ent;
	return lm_timeline_next(base, ent, filter);
}

#define lm_timeline_for_each(ent, base, tl, filter)              \
	for ((ent) = lm_timeline_first(base, tl, filter); (ent); \
	     (ent) = lm_timeline_next(base, ent, filter))

void lm_timeline_add(void *base, struct lm_rb_root *tl, struct lm_entity *ent);
void lm_timeline_del(void *base, struct lm_rb_root *tl, struct lm_entity *ent);

/* For an entity that stays where it is. Return: whether they changed. */
bool lm_entity_set_masks(void *base, struct lm_entity *ent,
			 const struct lm_masks *masks);

/*
 * Gives a queue or an application a key and masks, and enqueues, moves or
 * dequeues it to match. Return: whether its masks changed.
 */
bool lm_entity_requeue(void *base, struct lm_rb_root *tl, struct lm_entity *ent,
		       u64 key, const struct lm_masks *masks);

/* Return: the number of entities, or -1 if the tree is broken. */
long lm_timeline_check(void *base, const struct lm_rb_root *tl);

#endif
