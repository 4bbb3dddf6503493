/* SPDX-License-Identifier: Apache-2.0 */
/*
 * An intrusive red-black tree with a cached leftmost node. It neither
 * allocates nor locks.
 *
 * Links are 32-bit references, which halves a node: every node of a tree lies
 * 8-byte aligned within 16 GiB above a @base that the caller passes in. The
 * base itself is reference 0, which means "none".
 *
 * This header reads trees; update.h changes them.
 */
#ifndef RBTREE_RBTREE_H
#define RBTREE_RBTREE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { LM_RB_LEFT, LM_RB_RIGHT };

struct lm_rb_node {
	uint32_t child[2];
	uint32_t parent_red; /* the parent's reference << 1, and 1 if red */
};

/* All zeros is an empty tree. */
struct lm_rb_root {
	uint32_t top;
	uint32_t leftmost;
};

/* Whether @a belongs before @b. */
typedef bool (*lm_rb_less_fn)(const struct lm_rb_node *a,
			      const struct lm_rb_node *b);

/* Recomputes @node's summary from its children. Return: whether it changed. */
typedef bool (*lm_rb_summarise_fn)(void *base, struct lm_rb_node *node);

/* For a @ref of 0 the result must not be followed. */
static inline struct lm_rb_node *lm_rb_at(void *base, uint32_t ref)
{
	return (struct lm_rb_node *)((char *)base + (size_t)ref * 8);
}

static inline struct lm_rb_node *lm_rb_at_or_null(void *base, uint32_t ref)
{
	return ref ? lm_rb_at(base, ref) : NULL;
}

static inline uint32_t lm_rb_ref(void *base, const struct lm_rb_node *node)
{
	return (size_t)((const char *)node - (char *)base) / 8;
}

static inline uint32_t lm_rb_parent(const struct lm_rb_node *node)
{
	return node->parent_red >> 1;
}

static inline struct lm_rb_node *lm_rb_first(void *base,
					     const struct lm_rb_root *root)
{
	return lm_rb_at_or_null(base, root->leftmost);
}

/* The neighbour in order on @side of @node, or NULL. */
static inline struct lm_rb_node *lm_rb_step(void *base,
					    const struct lm_rb_node *node,
					    int side)
{
	struct lm_rb_node *at;

	if (node->child[side]) {
		at = lm_rb_at(base, node->child[side]);
		while (at->child[!side])
			at = lm_rb_at(base, at->child[!side]);
		return at;
	}
	while ((at = lm_rb_at_or_null(base, lm_rb_parent(node))) &&
	       at->child[side] == lm_rb_ref(base, node))
		node = at;
	return at;
}

static inline struct lm_rb_node *lm_rb_next(void *base,
					    const struct lm_rb_node *node)
{
	return lm_rb_step(base, node, LM_RB_RIGHT);
}

/**
 * lm_rb_check() - test links, colours, order, summaries and the leftmost
 * @summarise: May be NULL. A wrong summary is reported, and so corrected.
 *
 * Return: the number of nodes, or -1 if the tree is broken.
 */
long lm_rb_check(void *base, const struct lm_rb_root *root, lm_rb_less_fn less,
		 lm_rb_summarise_fn summarise);

#endif
