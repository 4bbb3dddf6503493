/* SPDX-License-Identifier: Apache-2.0 */
/*
 * Nodes by room: one tree by capacity, and for each tier one by what is free.
 *
 * The order is by named resources, then memory, then vcores; equal nodes take
 * turns by rack. Each entry also records the most of every resource below it,
 * so a search passes over whole subtrees in which a size cannot fit.
 *
 * A grant only marks its node, and the next search of free room moves those that are marked.
 * While nobody searches, all stay marked and a grant pays for one test.
 */
#ifndef CORE_INDEX_ROOM_H
#define CORE_INDEX_ROOM_H

#include "core/objects/sched.h"

enum lm_room_order {
	LM_LEAST_ROOM_FIRST = LM_RB_LEFT,
	LM_MOST_ROOM_FIRST = LM_RB_RIGHT,
};

/* Guarded by lm_global.lock. @stale has the nodes that are marked. */
struct lm_rooms {
	struct lm_rb_root by_capacity, by_free[LM_NR_TIERS];
	struct lm_list stale;
	u32 passes_left;
};

/* After a change to what is free on @node, or to whether it is silent. */
static inline void lm_room_touch(struct lm_rooms *rooms, struct lm_node *node)
{
	if (likely(node->room_stale))
		return;
	node->room_stale = true;
	lm_list_add(&node->stale_link, &rooms->stale);
}

/* After a change to its capacity, its attributes or whether it is draining. */
void lm_room_resized(struct lm_sched *s, struct lm_node *node);
void lm_room_remove(struct lm_sched *s, struct lm_node *node);

/* After a change to the mean node or the rules. It drops the lock. Return: whether any moved. */
bool lm_room_set_tiers(struct lm_sched *s);

/*
 * For @passes_left after a search, each update pass moves the marked nodes, so that the
 * next search does not find them all marked. It drops the lock.
 */
void lm_rooms_catch_up(struct lm_sched *s);

/*
 * The nodes where @size fits, ignoring holds; by free room, tier after tier. A
 * draining node is in no tree, and a silent one only in that by capacity.
 *
 * Only the start of a walk moves nodes, so a walk may grant but not start another.
 * Return: NULL at the end.
 */
struct lm_node *lm_room_first(struct lm_sched *s, enum lm_room_kind kind,
			      const struct lm_res *size,
			      enum lm_room_order order);
struct lm_node *lm_room_from_tier(struct lm_sched *s, u32 tier,
				  const struct lm_res *size,
				  enum lm_room_order order);
struct lm_node *lm_room_next(const struct lm_sched *s, enum lm_room_kind kind,
			     const struct lm_node *node,
			     const struct lm_res *size,
			     enum lm_room_order order);

#define lm_for_each_node_with_room(node, s, kind, size, order)     \
	for ((node) = lm_room_first(s, kind, size, order); (node); \
	     (node) = lm_room_next(s, kind, node, size, order))

/* The most of each resource that any node has, unless it is draining. */
struct lm_res lm_room_most(const struct lm_sched *s);

typedef bool (*lm_node_test_fn)(struct lm_sched *s, struct lm_node *node,
				struct lm_request_state *req, void *ctx);

#define LM_FEW_PLACES 16

/* Whether @req is strict, and has few enough places for each pass to visit their nodes. */
static inline bool lm_request_names_few(const struct lm_request_state *req)
{
	return req->strict && req->prefs.count <= LM_FEW_PLACES;
}

/* The first that passes @test, of the nodes at a strict request's places. */
struct lm_node *lm_find_named_node(struct lm_sched *s,
				   struct lm_request_state *req,
				   lm_node_test_fn test, void *ctx);

/* Whether @req would fit a node that it may use, once all tasks there ended. */
bool lm_request_could_fit(struct lm_sched *s, struct lm_request_state *req,
			  bool beside_masters);

/* For lm_verify(). */
bool lm_rooms_are_true(struct lm_sched *s);

#endif
