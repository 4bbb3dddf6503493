// SPDX-License-Identifier: Apache-2.0
/* The list of nodes. */
#include "core/inspect/inspect.h"

int lm_node_walk(struct lm_sched *s, lm_node_fn fn, void *ctx)
{
	struct lm_node *node;

	if (!s || !fn)
		return -EINVAL;
	lm_lock(s);
	lm_pool_for_each(node, &s->global->pools[LM_POOL_NODES], host) {
		/* A place, and so its name, lasts as long as the scheduler. */
		struct lm_node_info info = LM_INIT(
			lm_node_info, .node = node->id,
			.host = node->host->name, .rack = node->rack->name,
			.capacity = lm_node_total(node),
			.used = lm_node_total(node),
			.containers = node->nr_containers,
			.draining = node->draining,
			.partition = lm_sched_of(s, node)->name);
		int ret;

		lm_res_add(&info.used, &node->free, -1, s->nr_res);
		lm_unlock(s);
		ret = fn(ctx, &info);
		if (ret)
			return ret;
		lm_lock(s);
		lm_lock_break(s);
	}
	lm_unlock(s);
	return 0;
}
