/* SPDX-License-Identifier: Apache-2.0 */
/*
 * The cluster-wide order. Queues, applications and requests are all entities,
 * each in the timeline of its parent: a tree, by key. settle.c says when
 * one may be out of its order there.
 */
#ifndef CORE_SCHED_ENTITY_H
#define CORE_SCHED_ENTITY_H

#include "core/sched/util.h"
#include "rbtree/rbtree.h"

/* Sets of size classes that an entity asks for, by where they may run. */
enum lm_lane {
	LM_LANE_WANT, /* all of them */
	LM_LANE_FREE, /* with no preference */
	LM_LANE_NEAR, /* content with their racks, and not filed under them */
	LM_LANE_LOOSE, /* content with any node, having waited */
	LM_LANE_ACCEPT, /* not classes: the much-blacklisted places accepted */
	LM_NR_LANES,
};

struct lm_lanes {
	u32 lane[LM_NR_LANES];
};

/**
 * struct lm_entity - one cache line; guarded by lm_sched.lock
 * @seq:   Order of creation, which breaks ties. 0 once the owner is freed.
 * @key:   Lower goes first.
 * @own:   A queue or an application is in its timeline while it wants anything.
 * @below: The union of @own over this subtree.
 */
struct lm_entity {
	struct lm_rb_node rb;
	u32 seq;
	u64 key;
	struct lm_lanes own;
	struct lm_lanes below;
} __cacheline;

/**
 * struct lm_filter - which entities a search stops at
 * @first, @last: The lanes to look in; three at most.
 * @classes:      One of these must be there.
 * @accept:       All of these must be in LM_LANE_ACCEPT.
 */
struct lm_filter {
	u8 first, last;
	u32 classes;
	u32 accept;
};

static inline struct lm_filter lm_filter_want(u32 classes)
{
	return (struct lm_filter){ LM_LANE_WANT, LM_LANE_WANT, classes, 0 };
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
	return ent->own.lane[LM_LANE_WANT];
}

static inline bool lm_lanes_equal(const struct lm_lanes *a,
				  const struct lm_lanes *b)
{
	return !memcmp(a, b, sizeof(*a));
}

static inline bool lm_lanes_pass(const struct lm_lanes *lanes,
				 struct lm_filter filter)
{
	u32 classes = lanes->lane[filter.first] | lanes->lane[filter.last] |
		      lanes->lane[(filter.first + filter.last) / 2];

	return (classes & filter.classes) &&
	       !(filter.accept & ~lanes->lane[LM_LANE_ACCEPT]);
}

/* The union over a whole timeline. */
static inline struct lm_lanes lm_timeline_lanes(void *base,
						const struct lm_rb_root *tl)
{
	return tl->top ? lm_entity_at(base, tl->top)->below :
			 (struct lm_lanes){ 0 };
}

/* The first entity after @ent that passes @filter, in O(log n); or NULL. */
static inline struct lm_entity *lm_timeline_next(void *base,
						 const struct lm_entity *ent,
						 struct lm_filter filter)
{
	for (;;) {
		u32 ref = ent->rb.child[LM_RB_RIGHT];
		struct lm_entity *at = lm_entity_at(base, ref);

		if (ref && lm_lanes_pass(&at->below, filter)) {
			while ((ref = at->rb.child[LM_RB_LEFT]) &&
			       lm_lanes_pass(&lm_entity_at(base, ref)->below,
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
		if (lm_lanes_pass(&at->own, filter))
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
	if (lm_lanes_pass(&ent->own, filter))
		return ent;
	return lm_timeline_next(base, ent, filter);
}

#define lm_timeline_for_each(ent, base, tl, filter)              \
	for ((ent) = lm_timeline_first(base, tl, filter); (ent); \
	     (ent) = lm_timeline_next(base, ent, filter))

void lm_timeline_add(void *base, struct lm_rb_root *tl, struct lm_entity *ent);
void lm_timeline_del(void *base, struct lm_rb_root *tl, struct lm_entity *ent);

/* For an entity that stays where it is. Return: whether they changed. */
bool lm_entity_set_lanes(void *base, struct lm_entity *ent,
			 const struct lm_lanes *lanes);

/*
 * Gives a queue or an application a key and lanes, and enqueues, moves or
 * dequeues it to match. Return: whether its lanes changed.
 */
bool lm_entity_requeue(void *base, struct lm_rb_root *tl, struct lm_entity *ent,
		       u64 key, const struct lm_lanes *lanes);

/* Return: the number of entities, or -1 if the tree is broken. */
long lm_timeline_check(void *base, const struct lm_rb_root *tl);

#endif
