// SPDX-License-Identifier: Apache-2.0
#include "core/objects/container.h"

struct lm_res lm_node_room(const struct lm_node *node, enum lm_strength asker,
			   const struct lm_app *app)
{
	struct lm_res room = node->free;
	struct lm_hold *hold;

	if (asker == LM_AS_PLAN)
		lm_res_add(&room, &node->leaving, 1, LM_MAX_RESOURCES);
	lm_list_for_each(hold, &node->holds, link)
		if (hold->app == app && hold->strength > asker)
			asker = hold->strength;
	lm_list_for_each(hold, &node->holds, link) {
		const struct lm_res *amount = &hold->amount;

		/* A task that is about to start will hold only its first phase. */
		if (asker == LM_AS_PLAN && hold->strength == LM_HOLD_FIRM &&
		    !lm_request_is_gated(hold->req))
			amount = lm_request_size(hold->req);
		if (hold->strength > asker)
			lm_for_each_res(r, LM_MAX_RESOURCES)
				room.v[r] -= lm_max(amount->v[r], 0);
	}
	return room;
}

struct lm_res lm_node_firm_room(const struct lm_node *node,
				enum lm_strength asker,
				const struct lm_app *app)
{
	struct lm_res room = lm_node_room(node, asker, app), own = room;
	struct lm_container *c;

	if (likely(!node->overcommitted) || room.v[LM_MEMORY_MB] <= 0)
		return room;
	lm_res_add(&own, &node->extra, -1, LM_USUAL_RES);
	lm_list_for_each(c, &node->containers, node_link) {
		if (lm_res_fits(&room, &own, LM_USUAL_RES))
			break;
		if (c->app && !lm_container_is_firm(c) &&
		    !(asker == LM_AS_PLAN && lm_container_is_evicting(c)))
			lm_res_add(&own, lm_container_size(c), 1, LM_USUAL_RES);
	}
	lm_res_lower(&room, &own);
	return room;
}
