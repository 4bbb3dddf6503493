// SPDX-License-Identifier: Apache-2.0
/* What partitions add to an explanation. The rest of it is about one of them. */
#include "core/inspect/explain.h"

/* Whether a node of @other, by its room of this @kind, would do for @req. */
static bool has_node_for(struct lm_sched *other, enum lm_room_kind kind,
			 const struct lm_request_state *req)
{
	struct lm_node *node;
	int left = LM_MOST_COUNTED;

	lm_for_each_node_with_room(node, other, kind, lm_request_size(req),
				   LM_MOST_ROOM_FIRST)
		if (!left-- || (lm_request_match(req, node) != LM_NOWHERE &&
				lm_attributes_allow(&req->shape->form, node) &&
				lm_tags_allow(req, node)))
			break;
	return node && left >= 0;
}

/* Return: what keeps @req from the free room of @other, or NULL if nothing does. */
static const char *obstacle(struct lm_sched *other,
			    const struct lm_request_state *req)
{
	if (!has_node_for(other, LM_ROOM_FREE, req))
		return NULL;
	if (!lm_lends(other))
		return "is exclusive";
	lm_for_each_twin(twin, req)
	{
		if (twin->app->partition != other->partition)
			continue;
		if (!lm_queues_admit(other, twin->app->group,
				     &twin->shape->form, LM_HOLD_WARNED))
			return "its queue or its user is at a limit there";
		return lm_queues_admit(other, twin->app->group,
				       &twin->shape->form, LM_AS_PICK) &&
				       lm_best_node(other, twin, NULL,
						    LM_NR_TIERS) ?
			       NULL :
			       "it is held first for other work";
	}
	return "lends none to masters or gangs";
}

static void add_room_elsewhere(struct lm_sched *s,
			       const struct lm_request_state *req,
			       struct lm_why *why)
{
	struct lm_sched *other;
	int left = 3;

	lm_for_each_partition(other, s) {
		const char *text = other == s ? NULL : obstacle(other, req);

		if (text)
			lm_and(why, "Partition %s has room, but %s.",
			       other->name, text);
		else if (req->next_twin && lm_lends(other) &&
			 has_node_for(other, LM_ROOM_CAPACITY, req))
			lm_and(why, "It may also borrow room in partition %s.",
			       other->name);
		else
			continue;
		if (!--left)
			return;
	}
}

void lm_explain_partition(struct lm_sched *s, const struct lm_app *app,
			  struct lm_why *why)
{
	u32 nodes = s->cluster.nr_nodes;
	struct lm_request_state *req = lm_request_first(s, app);

	if (s->global->nr_partitions == 1 || !app->runnable ||
	    !app->books.nr_pending)
		return;
	if (s->partition) {
		lm_and(why,
		       "It asks for partition (node label) %s, which has %u node%s.",
		       s->name, nodes, lm_plural(nodes));
		return;
	}
	lm_and(why,
	       "It asks for no node label, and the default partition has %u node%s.",
	       nodes, lm_plural(nodes));
	while (!req->count || req->node)
		req = lm_request_next(s, req);
	add_room_elsewhere(s, req, why);
}
