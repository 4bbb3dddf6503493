/* SPDX-License-Identifier: Apache-2.0 */
/* Finding requests, and what they would accept. */
#include <stdlib.h>

#include "core/objects/sched.h"

/* Allocation ids in the usual range keep their order. Others are hashed. */
u64 lm_request_key(s32 priority, s64 allocation_id)
{
	u64 low = (u64)allocation_id + 1;

	if (low >> 31)
		low = 1U << 31 | (low * 0x9e3779b97f4a7c15ULL) >> 33;
	return (u64)((s64)priority - INT32_MIN) << 32 | low;
}

struct lm_request_state *lm_request_first(const struct lm_sched *s,
					  const struct lm_app *app)
{
	return (struct lm_request_state *)lm_rb_first(s->base, &app->requests);
}

struct lm_request_state *lm_request_next(const struct lm_sched *s,
					 const struct lm_request_state *req)
{
	return (struct lm_request_state *)lm_rb_next(s->base, &req->ent.rb);
}

struct lm_request_state *lm_request_find(const struct lm_sched *s,
					 const struct lm_app *app, s32 priority,
					 s64 allocation_id)
{
	u64 key = lm_request_key(priority, allocation_id);
	struct lm_request_state *req = NULL;

	for (u32 ref = app->requests.top; ref;) {
		struct lm_entity *ent = lm_entity_at(s->base, ref);

		if (ent->key >= key)
			req = lm_request_of(ent);
		ref = ent->rb.child[ent->key < key];
	}
	for (; req && req->ent.key == key; req = lm_request_next(s, req))
		if (req->allocation_id == allocation_id && !req->node)
			return req;
	return NULL;
}

int lm_request_match(const struct lm_request_state *req,
		     const struct lm_node *node)
{
	const struct lm_pref *host = lm_prefs_find(&req->prefs, node->host->id);
	const struct lm_pref *rack = lm_prefs_find(&req->prefs, node->rack->id);

	if (unlikely(req->app->nr_blacklisted) &&
	    lm_app_refuses(req->app, node))
		return LM_NOWHERE;
	if (host && (rack ? rack->count : req->steered))
		return LM_NODE_LOCAL;
	if (rack)
		return rack->strict ? LM_NOWHERE : LM_RACK_LOCAL;
	if (req->strict)
		return req->node == node ? LM_NO_PREFERENCE : LM_NOWHERE;
	return req->nr_places[LM_HOST] || req->nr_places[LM_RACK] ?
		       LM_OFF_RACK :
		       LM_NO_PREFERENCE;
}

u8 lm_request_nearest(const struct lm_sched *s,
		      const struct lm_request_state *req)
{
	u8 best = LM_OFF_RACK;
	const struct lm_pref *pref;
	u64 usable;

	if (s->global->nr_partitions == 1 &&
	    s->global->nr_places ==
		    s->global->find.places[LM_HOST].count +
			    s->global->find.places[LM_RACK].count)
		return req->nr_places[LM_HOST] ? LM_NODE_LOCAL : LM_RACK_LOCAL;
	/* A guest waits for its hosts in the default partition too. */
	usable = 1ULL << s->partition | req->app->guest;
	lm_prefs_for_each(pref, &req->prefs) {
		if (!pref->count ||
		    !(lm_place_at(s, pref->place)->partitions & usable))
			continue;
		if (lm_place_type(pref->place) == LM_HOST)
			return LM_NODE_LOCAL;
		best = LM_RACK_LOCAL;
		if (!req->nr_places[LM_HOST])
			break;
	}
	return best;
}

void lm_round_size(const struct lm_sched *s, struct lm_res *size)
{
	if (!s->global->config->rounds)
		return;
	lm_for_each_res(r, s->nr_res) {
		s64 amount = lm_max(size->v[r],
				    s->global->config->min_container.v[r]);
		s64 step = s->global->config->increment.v[r];

		if (step > 1)
			amount = (amount + step - 1) / step * step;
		size->v[r] = lm_min(amount, LM_MAX_AMOUNT);
	}
}

bool lm_app_blacklists(const struct lm_app *app, u32 place)
{
	return app->nr_blacklisted &&
	       bsearch(&place, app->blacklist, app->nr_blacklisted,
		       sizeof(place), lm_compare_u32);
}
