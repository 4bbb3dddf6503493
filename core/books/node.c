// SPDX-License-Identifier: Apache-2.0
/* What a node offers, as that follows from its use and its health. */
#include "core/books/books.h"

void lm_cluster_set_dominance(struct lm_sched *s)
{
	lm_for_each_res(r, s->nr_res)
		s->cluster.dominance[r] =
			s->cluster.capacity.v[r] ?
				(double)s->cluster.capacity.v[LM_MEMORY_MB] /
					s->cluster.capacity.v[r] :
				0;
}

void lm_node_set_extra(struct lm_sched *s, struct lm_node *node,
		       struct lm_res extra)
{
	struct lm_res more = extra;

	lm_res_add(&more, &node->extra, -1, LM_USUAL_RES);
	if (lm_res_is_zero(&more))
		return;
	node->extra = extra;
	node->overcommitted = !lm_res_is_zero(&extra);
	lm_res_add(&node->free, &more, 1, LM_USUAL_RES);
	lm_res_add(&s->cluster.extra, &more, 1, LM_USUAL_RES);
	lm_res_add(&s->cluster.capacity, &more, 1, LM_USUAL_RES);
	lm_cluster_set_dominance(s);
	lm_room_touch(s->rooms, node);
	s->cluster.room_generation++;
	s->cluster.unapplied++;
}

void lm_node_set_resting(struct lm_sched *s, struct lm_node *node, bool resting)
{
	node->resting = resting;
	lm_node_set_idle(s, node, false);
	lm_room_touch(s->rooms, node);
	s->cluster.room_generation++;
}

void lm_node_set_avoided(struct lm_sched *s, struct lm_node *node, bool avoided)
{
	if (node->avoided == avoided)
		return;
	node->avoided = avoided;
	lm_room_resized(s, node);
}
