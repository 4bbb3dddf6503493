// SPDX-License-Identifier: Apache-2.0
#include "core/sched/sched.h"

/* Allocation ids in the usual range keep their order. Others are hashed. */
static u64 request_key(s32 priority, s64 allocation_id)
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
	u64 key = request_key(priority, allocation_id);
	struct lm_request_state *req = NULL;

	for (u32 ref = app->requests.top; ref;) {
		struct lm_entity *ent = lm_entity_at(s->base, ref);

		if (ent->key >= key)
			req = lm_request_of(ent);
		ref = ent->rb.child[ent->key < key];
	}
	for (; req && req->ent.key == key; req = lm_request_next(s, req))
		if (req->allocation_id == allocation_id)
			return req;
	return NULL;
}

int lm_request_create(struct lm_sched *s, struct lm_app *app, s32 priority,
		      s64 allocation_id, struct lm_request_state **out)
{
	int err = lm_pool_reserve(&s->pools[LM_POOL_REQUESTS], 1);
	struct lm_request_state *req;

	if (err)
		return err;
	req = lm_pool_alloc(&s->pools[LM_POOL_REQUESTS]);
	req->app = app;
	req->allocation_id = allocation_id;
	req->filed[LM_HOST] = s->picker->uses_trees;
	req->ent.key = request_key(priority, allocation_id);
	req->ent.seq = lm_next_seq(&s->stamps);
	lm_timeline_add(s->base, &app->requests, &req->ent);
	*out = req;
	return 0;
}

int lm_request_reserve(struct lm_sched *s, struct lm_request_state *req,
		       size_t more)
{
	u32 before = req->spots.size;
	int err = lm_spots_reserve(&req->spots, more);

	s->table_bytes += (req->spots.size - before) * sizeof(struct lm_spot);
	return err;
}

static void drop_shape(struct lm_sched *s, struct lm_request_state *req)
{
	if (!req->shape)
		return;
	lm_shape_leave(s, req->shape);
	lm_shape_put(s, req->shape);
	req->shape = NULL;
}

void lm_request_destroy(struct lm_sched *s, struct lm_request_state *req)
{
	struct lm_app *app = req->app;

	lm_request_set_count(s, req, 0);
	lm_request_clear_places(s, req);
	lm_timeline_del(s->base, &app->requests, &req->ent);
	lm_app_requeue(s, app, false);
	drop_shape(s, req);
	s->table_bytes -= req->spots.size * sizeof(struct lm_spot);
	lm_free(req->spots.slots);
	lm_pool_free(&s->pools[LM_POOL_REQUESTS], req);
}

void lm_request_set_shape(struct lm_sched *s, struct lm_request_state *req,
			  struct lm_shape *shape)
{
	s32 count = req->count;

	/* Entries and lanes carry the old class, which may be about to go. */
	if (req->shape) {
		lm_request_set_count(s, req, 0);
		lm_index_park_all(s, req);
		lm_request_requeue(s, req);
		drop_shape(s, req);
	}
	req->shape = shape;
	shape->refs++;
	lm_shape_join(s, shape);
	lm_request_set_count(s, req, count);
	req->app->standing.quantum = lm_measure(s, req->app->group->order,
						&shape->form.size);
	if (shape->form.flags & LM_FORM_PHASED)
		lm_class_activate(s, LM_CLASS_PHASE);
}

static void add_pending(struct lm_books *books, const struct lm_res *change,
			s64 containers, u32 nr_res)
{
	books->nr_pending += containers;
	lm_res_add(&books->pending, change, 1, nr_res);
}

void lm_request_set_count(struct lm_sched *s, struct lm_request_state *req,
			  s32 count)
{
	s64 more = (s64)count - req->count;
	struct lm_app *app = req->app;
	struct lm_res change = { 0 };

	if (!more)
		return;
	lm_for_each_res(r, s->nr_res) {
		s64 amount = lm_request_size(req)->v[r];

		change.v[r] = lm_demand(amount, count) -
			      lm_demand(amount, req->count);
	}
	req->count = count;
	add_pending(&app->books, &change, more, s->nr_res);
	if (likely(app->runnable))
		lm_for_each_ancestor(q, app->group)
			add_pending(&q->books, &change, more, s->nr_res);
	if (unlikely(app->has_holds))
		lm_holds_trim(s, req);
}

static __always_inline void set_spot(struct lm_sched *s,
				     struct lm_request_state *req,
				     struct lm_spot *spot, s32 count)
{
	enum lm_place_type type = lm_place_type(spot->place);

	req->nr_places[type] += !!count - !!spot->count;
	spot->count = count;
	if (lm_spot_belongs(req, spot) != (spot->entry != 0))
		lm_index_sync(s, req, spot);
	if (!count && !spot->strict)
		lm_spots_remove(&req->spots, spot);
}

void lm_request_set_places(struct lm_sched *s, struct lm_request_state *req,
			   const struct lm_count *counts, size_t nr, u8 batch)
{
	if (!req->spots.size)
		return;
	for (size_t i = 0; i < nr; i++) {
		u32 place = counts[i].place;
		bool is_host = lm_place_type(place) == LM_HOST;
		bool strict = counts[i].strict && !is_host;
		s32 count = counts[i].count;
		struct lm_spot *spot;

		if (place == LM_ANYWHERE)
			continue;
		spot = __lm_spots_probe(&req->spots, place);
		if (!(spot->place | count | strict))
			continue;
		lm_spots_claim(&req->spots, spot, place);
		if (batch && is_host && count > (s32)spot->count)
			spot->batch = batch;
		spot->strict = strict;
		set_spot(s, req, spot, count);
	}
}

void lm_request_clear_places(struct lm_sched *s, struct lm_request_state *req)
{
	if (req->spots.count) {
		lm_index_park_all(s, req);
		memset(req->spots.slots, 0,
		       req->spots.size * sizeof(struct lm_spot));
	}
	req->spots.count = 0;
	req->nr_places[LM_HOST] = req->nr_places[LM_RACK] = 0;
	req->parked = req->planned = false;
}

static void add_to_place(struct lm_sched *s, struct lm_request_state *req,
			 const struct lm_place *place, int change)
{
	struct lm_spot *spot = lm_spots_get(&req->spots, place->id);

	set_spot(s, req, spot, spot->count + change);
}

void lm_request_count_grant(struct lm_sched *s, struct lm_request_state *req,
			    const struct lm_node *node, int locality,
			    int change)
{
	lm_request_set_count(s, req, req->count + change);
	if (s->tun.replica_hosts && locality == LM_NODE_LOCAL && change < 0)
		req->doubted[0] |=
			1U << lm_spots_find(&req->spots, node->host->id)->batch;
	if (locality == LM_NODE_LOCAL)
		add_to_place(s, req, node->host, change);
	if (locality <= LM_RACK_LOCAL && likely(!req->planned))
		add_to_place(s, req, node->rack, change);
}

int lm_request_match(const struct lm_request_state *req,
		     const struct lm_node *node)
{
	const struct lm_spot *host = lm_spots_find(&req->spots, node->host->id);
	const struct lm_spot *rack = lm_spots_find(&req->spots, node->rack->id);

	if (unlikely(req->app->nr_blacklisted) &&
	    lm_app_refuses(req->app, node))
		return LM_NOWHERE;
	if (host && (rack ? rack->count : req->planned))
		return LM_NODE_LOCAL;
	if (rack)
		return rack->strict ? LM_NOWHERE : LM_RACK_LOCAL;
	if (req->strict)
		return LM_NOWHERE;
	return req->nr_places[LM_HOST] || req->nr_places[LM_RACK] ?
		       LM_OFF_RACK :
		       LM_NO_PREFERENCE;
}
