/* SPDX-License-Identifier: Apache-2.0 */
/*
 * Insertion and removal. They keep the two rules that bound the height:
 *
 *   (1) A red node has a black parent; so the top is black.
 *   (2) All paths down from a node meet equally many black nodes.
 *
 * Everything is inlined into the caller, so the callbacks cost no indirect
 * call, and a NULL @summarise costs nothing at all.
 */
#ifndef RBTREE_UPDATE_H
#define RBTREE_UPDATE_H

#include "rbtree/rbtree.h"

#define LM_RB_INLINE static inline __attribute__((always_inline))

LM_RB_INLINE bool __lm_rb_is_red(void *base, uint32_t ref)
{
	return ref && (lm_rb_at(base, ref)->parent_red & 1);
}

LM_RB_INLINE void __lm_rb_paint(void *base, uint32_t ref, bool red)
{
	struct lm_rb_node *node = lm_rb_at(base, ref);

	node->parent_red = (node->parent_red & ~1U) | red;
}

LM_RB_INLINE void __lm_rb_adopt(void *base, uint32_t parent, uint32_t ref)
{
	struct lm_rb_node *node = lm_rb_at(base, ref);

	if (ref)
		node->parent_red = parent << 1 | (node->parent_red & 1);
}

/* Hangs @to where @from hung below @parent. */
LM_RB_INLINE void __lm_rb_replace(void *base, struct lm_rb_root *root,
				  uint32_t parent, uint32_t from, uint32_t to)
{
	struct lm_rb_node *above = lm_rb_at(base, parent);

	if (parent)
		above->child[above->child[LM_RB_RIGHT] == from] = to;
	else
		root->top = to;
	__lm_rb_adopt(base, parent, to);
}

/*
 * Moves @sinker down to @side. With @side left:
 *
 *     sinker               riser
 *     /    \               /   \
 *    a    riser   =>   sinker   c
 *         /   \        /    \
 *        b     c      a      b
 */
LM_RB_INLINE void __lm_rb_rotate(void *base, struct lm_rb_root *root,
				 uint32_t sinker, int side,
				 lm_rb_summarise_fn summarise)
{
	struct lm_rb_node *down = lm_rb_at(base, sinker);
	uint32_t riser = down->child[!side];
	struct lm_rb_node *up = lm_rb_at(base, riser);

	__lm_rb_replace(base, root, lm_rb_parent(down), sinker, riser);
	down->child[!side] = up->child[side];
	__lm_rb_adopt(base, sinker, up->child[side]);
	up->child[side] = sinker;
	__lm_rb_adopt(base, riser, sinker);
	if (summarise) {
		summarise(base, down);
		summarise(base, up);
	}
}

/* Corrects summaries from @ref upwards, as far as they change. */
LM_RB_INLINE void lm_rb_propagate(void *base, uint32_t ref,
				  lm_rb_summarise_fn summarise)
{
	while (summarise && ref && summarise(base, lm_rb_at(base, ref)))
		ref = lm_rb_parent(lm_rb_at(base, ref));
}

/* @ref is red, and so may its parent be, against (1). */
LM_RB_INLINE void __lm_rb_mend_red(void *base, struct lm_rb_root *root,
				   uint32_t ref, lm_rb_summarise_fn summarise)
{
	for (;;) {
		uint32_t parent = lm_rb_parent(lm_rb_at(base, ref));
		uint32_t grand, uncle;
		int side;

		if (!parent)
			__lm_rb_paint(base, ref, false);
		if (!__lm_rb_is_red(base, parent))
			return;
		grand = lm_rb_parent(lm_rb_at(base, parent));
		side = lm_rb_at(base, grand)->child[LM_RB_RIGHT] == parent;
		uncle = lm_rb_at(base, grand)->child[!side];
		__lm_rb_paint(base, grand, true);
		if (__lm_rb_is_red(base, uncle)) {
			/* Both take the grandparent's black; the red rises. */
			__lm_rb_paint(base, parent, false);
			__lm_rb_paint(base, uncle, false);
			ref = grand;
			continue;
		}
		/* The middle key of the three goes on top, and is black. */
		if (lm_rb_at(base, parent)->child[!side] == ref) {
			__lm_rb_rotate(base, root, parent, side, summarise);
			parent = ref;
		}
		__lm_rb_paint(base, parent, false);
		__lm_rb_rotate(base, root, grand, !side, summarise);
		return;
	}
}

/* A node goes after those equal to it. */
LM_RB_INLINE void lm_rb_insert(void *base, struct lm_rb_root *root,
			       struct lm_rb_node *node, lm_rb_less_fn less,
			       lm_rb_summarise_fn summarise)
{
	uint32_t ref = lm_rb_ref(base, node), parent = 0;
	uint32_t *link = &root->top;
	int went_right = 0;

	while (*link) {
		struct lm_rb_node *at = lm_rb_at(base, *link);
		int side = !less(node, at);

		parent = *link;
		went_right |= side;
		link = &at->child[side];
	}
	*node = (struct lm_rb_node){ .parent_red = parent << 1 | 1 };
	*link = ref;
	if (!went_right)
		root->leftmost = ref;
	if (summarise)
		summarise(base, node);
	lm_rb_propagate(base, parent, summarise);
	__lm_rb_mend_red(base, root, ref, summarise);
}

/* Paths through @side of @parent are one black short, against (2). */
LM_RB_INLINE void __lm_rb_mend_black(void *base, struct lm_rb_root *root,
				     uint32_t parent, int side,
				     lm_rb_summarise_fn summarise)
{
	for (;;) {
		struct lm_rb_node *above = lm_rb_at(base, parent);
		uint32_t sibling = above->child[!side];
		uint32_t near = lm_rb_at(base, sibling)->child[side];
		uint32_t far = lm_rb_at(base, sibling)->child[!side];
		bool parent_red = above->parent_red & 1;
		uint32_t grand = lm_rb_parent(above);

		if (__lm_rb_is_red(base, sibling)) {
			/* Its black child becomes the sibling. */
			__lm_rb_paint(base, sibling, false);
			__lm_rb_paint(base, parent, true);
			__lm_rb_rotate(base, root, parent, side, summarise);
			continue;
		}
		if (__lm_rb_is_red(base, far)) {
			__lm_rb_paint(base, far, false);
		} else if (__lm_rb_is_red(base, near)) {
			__lm_rb_rotate(base, root, sibling, !side, summarise);
			sibling = near;
		} else {
			/* No red to borrow: shorten the other side too. */
			__lm_rb_paint(base, sibling, true);
			__lm_rb_paint(base, parent, false);
			if (parent_red || !grand)
				return;
			side = lm_rb_at(base, grand)->child[LM_RB_RIGHT] ==
			       parent;
			parent = grand;
			continue;
		}
		/* The parent sinks into the short side as its extra black. */
		__lm_rb_paint(base, sibling, parent_red);
		__lm_rb_paint(base, parent, false);
		__lm_rb_rotate(base, root, parent, side, summarise);
		return;
	}
}

/* Puts @heir, which is out of the tree, in @node's place and colour. */
LM_RB_INLINE void __lm_rb_succeed(void *base, struct lm_rb_root *root,
				  struct lm_rb_node *node,
				  struct lm_rb_node *heir)
{
	uint32_t ref = lm_rb_ref(base, heir);

	*heir = *node;
	__lm_rb_replace(base, root, lm_rb_parent(node), lm_rb_ref(base, node),
			ref);
	__lm_rb_adopt(base, ref, heir->child[LM_RB_LEFT]);
	__lm_rb_adopt(base, ref, heir->child[LM_RB_RIGHT]);
}

LM_RB_INLINE void lm_rb_erase(void *base, struct lm_rb_root *root,
			      struct lm_rb_node *node,
			      lm_rb_summarise_fn summarise)
{
	uint32_t ref = lm_rb_ref(base, node), cut_ref, parent, orphan;
	struct lm_rb_node *cut = node;
	bool was_red;
	int side;

	/* By (2), all that can hang below the leftmost is one red leaf. */
	if (root->leftmost == ref)
		root->leftmost = node->child[LM_RB_RIGHT] ?
					 node->child[LM_RB_RIGHT] :
					 lm_rb_parent(node);

	/* Cut out a node with one child at most: this one, or the next. */
	if (node->child[LM_RB_LEFT] && node->child[LM_RB_RIGHT])
		cut = lm_rb_next(base, node);
	cut_ref = lm_rb_ref(base, cut);
	parent = lm_rb_parent(cut);
	orphan = cut->child[LM_RB_LEFT] | cut->child[LM_RB_RIGHT];
	was_red = cut->parent_red & 1;
	side = parent && lm_rb_at(base, parent)->child[LM_RB_RIGHT] == cut_ref;
	__lm_rb_replace(base, root, parent, cut_ref, orphan);
	lm_rb_propagate(base, parent, summarise);

	if (cut != node) {
		__lm_rb_succeed(base, root, node, cut);
		if (parent == ref)
			parent = cut_ref;
		if (summarise)
			summarise(base, cut);
		lm_rb_propagate(base, lm_rb_parent(cut), summarise);
	}

	if (orphan)
		__lm_rb_paint(base, orphan, false);
	else if (!was_red && parent)
		__lm_rb_mend_black(base, root, parent, side, summarise);
}

#endif
