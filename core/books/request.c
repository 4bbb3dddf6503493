// SPDX-License-Identifier: Apache-2.0
/* Changing what a request asks for. */
#include "core/books/books.h"

#define PROMPT_MS 100

int lm_request_create(struct lm_sched *s, struct lm_app *app, s32 priority,
		      s64 allocation_id, struct lm_request_state **out)
{
	int err = lm_pool_reserve(&s->global->pools[LM_POOL_REQUESTS], 1);
	struct lm_request_state *req;

	if (err)
		return err;
	req = lm_pool_alloc(&s->global->pools[LM_POOL_REQUESTS]);
	req->app = app;
	req->original = req;
	req->group = app->group->index;
	req->allocation_id = allocation_id;
	req->filed[LM_HOST] = s->node_trees;
	req->ent.key = lm_request_key(priority, allocation_id);
	req->ent.seq = lm_next_seq(&s->global->last.stamp);
	lm_timeline_add(s->base, &app->requests, &req->ent);
	*out = req;
	return 0;
}

int lm_request_reserve(struct lm_sched *s, struct lm_request_state *req,
		       size_t more)
{
	u32 before = req->prefs.size;
	int err;

	if (more && !req->replicas) {
		req->replicas = lm_zalloc(sizeof(*req->replicas));
		if (!req->replicas)
			return -ENOMEM;
	}
	err = lm_hash_reserve(&req->prefs, &lm_pref_type, more);

	s->global->counts.table_bytes += (req->prefs.size - before) *
					 sizeof(struct lm_pref);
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
	struct lm_request_state **link = &req->original->next_twin;
	struct lm_app *app = req->app;

	while (req == req->original && *link)
		lm_request_destroy(lm_sched_of(s, (*link)->app), *link);
	for (; *link; link = &(*link)->next_twin) {
		if (*link == req) {
			*link = req->next_twin;
			break;
		}
	}
	lm_request_set_count(s, req, 0);
	lm_request_clear_places(s, req);
	lm_list_del(&req->stale_link);
	lm_timeline_del(s->base, &app->requests, &req->ent);
	lm_app_requeue(s, app, false);
	drop_shape(s, req);
	s->global->counts.table_bytes -= req->prefs.size *
					 sizeof(struct lm_pref);
	lm_free(req->prefs.slots);
	lm_free(req->replicas);
	lm_pool_free(&s->global->pools[LM_POOL_REQUESTS], req);
}

void lm_request_set_shape(struct lm_sched *s, struct lm_request_state *req,
			  struct lm_shape *shape)
{
	s32 count = req->count;
	struct lm_sched *each;

	/* Entries and masks carry the old bucket, which may be about to go. */
	if (req->shape) {
		lm_request_set_count(s, req, 0);
		lm_index_park_all(s, req);
		lm_request_requeue(s, req);
		drop_shape(s, req);
	}
	req->shape = shape;
	shape->refs++;
	/* A queue that had no room for the bucket may have some now. */
	if (lm_shape_join(s, shape))
		lm_for_each_partition(each, s)
			lm_queues_requeue(each);
	lm_request_set_count(s, req, count);
	req->app->standing.quantum = lm_measure(s, req->app->group->order,
						&shape->form.size);
}

static void add_pending(struct lm_books *books, const struct lm_res *change,
			s64 containers, bool masters, u32 nr_res)
{
	books->nr_pending += containers;
	lm_res_add(&books->pending, change, 1, nr_res);
	if (unlikely(masters))
		lm_res_add(&books->asked_masters, change, 1, nr_res);
}

void lm_request_set_count(struct lm_sched *s, struct lm_request_state *req,
			  s32 count)
{
	s64 more = (s64)count - req->count;
	struct lm_app *app = req->app;
	struct lm_res change = { 0 };

	lm_assert_locked(s);
	if (!more)
		return;
	lm_for_each_res(r, s->nr_res) {
		s64 amount = lm_request_size(req)->v[r];

		change.v[r] = lm_demand(amount, count) -
			      lm_demand(amount, req->count);
	}
	req->count = count;
	more *= !req->node; /* a growth is no further container */
	add_pending(&app->books, &change, more, lm_request_is_master(req),
		    s->nr_res);
	if (likely(app->runnable))
		lm_for_each_ancestor(q, app->group)
			add_pending(&q->books, &change, more,
				    lm_request_is_master(req), s->nr_res);
	if (unlikely(req->nr_held > count))
		lm_holds_trim(s, req);
}

static __always_inline void set_pref(struct lm_sched *s,
				     struct lm_request_state *req,
				     struct lm_pref *pref, s32 count)
{
	enum lm_place_type type = lm_place_type(pref->place);

	req->nr_places[type] += !!count - !!pref->count;
	req->replicas->sums[type] += count - (s64)pref->count;
	pref->count = count;
	if (unlikely(!s->node_trees) && type == LM_HOST)
		lm_classes_call(s, active, host_counted, req, pref);
	if (lm_pref_belongs(req, pref) != (pref->entry != 0))
		lm_index_sync(s, req, pref);
	if (!count && !pref->strict)
		lm_hash_remove(&req->prefs, &lm_pref_type, pref);
}

void lm_request_set_places(struct lm_sched *s, struct lm_request_state *req,
			   const struct lm_count *counts, size_t nr)
{
	struct lm_replicas *seen = req->replicas;
	s64 added = 0;
	u8 batch;

	if (!req->prefs.size)
		return;
	batch = (seen->batch + 1) % LM_BATCHES;
	for (size_t i = 0; i < nr; i++) {
		u32 place = counts[i].place;
		bool is_host = lm_place_type(place) == LM_HOST;
		bool strict = counts[i].strict && !is_host;
		s32 count = counts[i].count;
		struct lm_pref *pref;

		if (place == LM_ANYWHERE)
			continue;
		pref = lm_hash_probe(&req->prefs, &lm_pref_type, place);
		if (!(pref->place | count | strict))
			continue;
		lm_prefs_insert(&req->prefs, pref, place);

		if (is_host && count > (s32)pref->count) {
			added += count - pref->count;
			pref->batch = batch;
		}
		pref->strict = strict;
		set_pref(s, req, pref, count);
	}
	if (added) {
		seen->batch = batch;
		seen->sizes[batch] = lm_min(added, UINT8_MAX);
	}
}

/* Two asks after a grant, any master has withdrawn its task's other replicas. */
void lm_request_age_grants(struct lm_sched *s, struct lm_request_state *req)
{
	struct lm_replicas *seen = req->replicas;
	double stale;
	u32 unwithdrawn;

	if (!seen)
		return;
	stale = seen->sums[LM_HOST] - (double)seen->each * req->count;

	/* The sums show if it has already. They fall short if it knew of no grant yet. */
	stale = stale < 0 ? -stale : stale / lm_fmax(seen->each - 1, 0.01);
	unwithdrawn = lm_fmin(seen->grants, stale + 0.5);
	if (seen->grants)
		req->app->prompt = !s->tun.slow_masters &&
				   unwithdrawn < seen->grants &&
				   lm_now(s) - seen->heard_ms < PROMPT_MS;
	seen->grants = 0;
	seen->tallied = seen->weighed = false;
	seen->heard_ms = lm_now(s);
	req->served = seen->each > 1 ? unwithdrawn : 0;
	if (req->count && !unwithdrawn) {
		seen->each = (double)seen->sums[LM_HOST] / req->count;
		seen->in_racks = (double)seen->sums[LM_RACK] / req->count;
	}
}

void lm_request_clear_places(struct lm_sched *s, struct lm_request_state *req)
{
	if (req->prefs.count) {
		lm_index_park_all(s, req);
		memset(req->prefs.slots, 0,
		       req->prefs.size * sizeof(struct lm_pref));
	}
	req->prefs.count = 0;
	req->nr_places[LM_HOST] = req->nr_places[LM_RACK] = 0;
	req->served = 0;
	if (req->replicas)
		*req->replicas = (struct lm_replicas){ 0 };
	req->parked = req->steered = false;
}

static void add_to_place(struct lm_sched *s, struct lm_request_state *req,
			 const struct lm_place *place, int change)
{
	struct lm_pref *pref = lm_hash_probe(&req->prefs, &lm_pref_type,
					     place->id);

	lm_prefs_insert(&req->prefs, pref, place->id);
	set_pref(s, req, pref, pref->count + change);
}

static void keep_grant(struct lm_sched *s, struct lm_request_state *req,
		       const struct lm_node *node, int locality)
{
	struct lm_replicas *seen = req->replicas;
	struct lm_kept_grants *kept = &seen->kept;

	/* All three move up by one. What spills into the next is overwritten. */
	memmove((u8 *)kept + 1, kept, sizeof(*kept) - 1);
	seen->weighed = false;
	if (!seen->grants++)
		seen->heard_ms = lm_now(s);
	req->served += seen->each > 1;
	*kept->host = lm_place_mark(node->host->id);
	*kept->rack = lm_place_mark(node->rack->id);
	*kept->batch = LM_BATCHES;
	if (locality == LM_NODE_LOCAL)
		*kept->batch =
			lm_prefs_find(&req->prefs, node->host->id)->batch;
}

void lm_request_count_grant(struct lm_sched *s, struct lm_request_state *req,
			    const struct lm_node *node, int locality,
			    int change)
{
	lm_request_set_count(s, req, req->count + change);
	if (change < 0 && locality != LM_NO_PREFERENCE && req->replicas)
		keep_grant(s, req, node, locality);
	if (locality == LM_NODE_LOCAL)
		add_to_place(s, req, node->host, change);
	if (locality <= LM_RACK_LOCAL && likely(!req->steered))
		add_to_place(s, req, node->rack, change);
}

void lm_twin_copy(struct lm_sched *s, struct lm_request_state *twin)
{
	const struct lm_request_state *req = twin->original;
	struct lm_pref *pref;

	lm_request_clear_places(s, twin);
	if (lm_request_reserve(s, twin, req->prefs.count)) {
		lm_request_destroy(s, twin);
		return;
	}
	twin->stamp = lm_next_seq(&s->global->last.stamp);
	twin->strict = req->strict;
	twin->app->ever_strict |= req->strict;
	if (twin->shape != req->shape)
		lm_request_set_shape(s, twin, req->shape);
	lm_request_set_count(s, twin, req->count);
	lm_prefs_for_each(pref, &req->prefs)
		lm_request_set_places(s, twin,
				      &(struct lm_count){ pref->place,
							  pref->count,
							  pref->strict },
				      !req->steered);
	if (twin->prefs.count && !req->steered) {
		*twin->replicas = *req->replicas;
		twin->served = req->served;
		lm_prefs_for_each(pref, &twin->prefs)
			pref->batch =
				lm_prefs_find(&req->prefs, pref->place)->batch;
	}
	lm_request_requeue(s, twin);
}
