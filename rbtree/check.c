// SPDX-License-Identifier: Apache-2.0
#include "rbtree/update.h"

/* Return: the black height below @ref, or -1. */
static int check_subtree(void *base, uint32_t ref, uint32_t parent,
			 lm_rb_summarise_fn summarise)
{
	struct lm_rb_node *node = lm_rb_at(base, ref);
	bool red = __lm_rb_is_red(base, ref);
	int left, right;

	if (!ref)
		return 0;
	if (lm_rb_parent(node) != parent)
		return -1;
	if (red && (!parent || __lm_rb_is_red(base, parent)))
		return -1;
	left = check_subtree(base, node->child[LM_RB_LEFT], ref, summarise);
	right = check_subtree(base, node->child[LM_RB_RIGHT], ref, summarise);
	if (left < 0 || left != right)
		return -1;
	if (summarise && summarise(base, node))
		return -1;
	return left + !red;
}

long lm_rb_check(void *base, const struct lm_rb_root *root, lm_rb_less_fn less,
		 lm_rb_summarise_fn summarise)
{
	struct lm_rb_node *node = lm_rb_first(base, root), *next;
	long count = 0;

	if (check_subtree(base, root->top, 0, summarise) < 0)
		return -1;
	if (node ? !!lm_rb_step(base, node, LM_RB_LEFT) : !!root->top)
		return -1;
	for (; node; node = next, count++) {
		next = lm_rb_next(base, node);
		if (next && less(next, node))
			return -1;
	}
	return count;
}
