/* SPDX-License-Identifier: Apache-2.0 */
/* Requests, in the model of YARN. */
#ifndef CORE_SCHED_REQUEST_H
#define CORE_SCHED_REQUEST_H

#include "core/sched/app.h"
#include "core/sched/place.h"
#include "core/sched/spots.h"

struct lm_node;

/* Past the last enum lm_locality: the request cannot run there at all. */
#define LM_NOWHERE 4

/* The values of lm_spot.batch, but for 0. */
#define LM_BATCHES 31

/**
 * struct lm_request_state - guarded by lm_sched.lock
 * @ent:       In its application's tree. The key's upper half is the priority.
 * @count:     At LM_ANYWHERE, and @strict likewise.
 * @nr_places: Hosts, and racks, whose count is not 0.
 * @stamp:     Changes with each ask, so that a take-back can tell.
 * @filed:     Whether its hosts, and its racks, belong in their trees.
 * @parked:    Some spot that belongs in a tree is not there.
 * @planned:   Its hosts are the planner's choice, not the application's.
 * @preparing: The ask in progress has already named it.
 * @misses:    Times that it was asked in vain about a rack, not being filed.
 * @doubted:   A bit for each batch that a grant has drawn on: since the last
 *             ask, and between that one and the one before.
 * @batch:     Numbers its asks from 1 to LM_BATCHES, and round again.
 * @nr_held:   Containers for which nodes are held.
 * @progress_ms: When the planner first found @count at @seen_count.
 */
struct lm_request_state {
	struct lm_entity ent;

	struct lm_app *app;
	struct lm_shape *shape;
	struct lm_spots spots;
	s64 allocation_id;
	s32 count;
	u32 nr_places[2];
	u32 stamp;
	bool strict;
	bool filed[2];
	bool parked;
	bool planned;
	bool preparing;
	u16 misses;
	u32 doubted[2];
	u8 batch;

	u32 nr_held;
	s32 seen_count;
	s64 progress_ms;
};

static inline struct lm_request_state *lm_request_of(struct lm_entity *ent)
{
	return (struct lm_request_state *)ent;
}

static inline void lm_request_prefetch(const struct lm_request_state *req)
{
	prefetch(req);
	prefetch(&req->app);
}

static inline s32 lm_request_priority(const struct lm_request_state *req)
{
	return (s32)((s64)(req->ent.key >> 32) + INT32_MIN);
}

static inline const struct lm_res *lm_request_size(
	const struct lm_request_state *req)
{
	return &req->shape->form.size;
}

static inline bool lm_request_awaits_gang(const struct lm_request_state *req)
{
	return unlikely(req->app->gathering) &&
	       !(req->shape->form.flags & LM_FORM_MASTER);
}

bool lm_gang_is_refused(const struct lm_gang *gang);

/* A gang's workers stay out of the pick, and a refused one's master too. */
static inline bool lm_request_is_barred(const struct lm_request_state *req)
{
	return unlikely(req->app->gathering) &&
	       (lm_request_awaits_gang(req) ||
		lm_gang_is_refused(req->app->gang));
}

/* Whether the ordinary pick may grant it. */
static inline bool lm_request_is_open(const struct lm_request_state *req)
{
	return req->count && req->app->runnable && !lm_request_is_barred(req);
}

/* Whether it has waited long enough. One that names no host need not wait. */
static inline bool lm_request_allows(const struct lm_request_state *req,
				     int locality)
{
	if (locality == LM_OFF_RACK && unlikely(req->planned))
		return false;
	return locality <= req->app->reach || locality == LM_NO_PREFERENCE ||
	       (locality == LM_RACK_LOCAL && !req->nr_places[LM_HOST]);
}

/* Whether @spot should have an entry, unless the request is parked. */
static inline bool lm_spot_belongs(const struct lm_request_state *req,
				   const struct lm_spot *spot)
{
	return (spot->count != 0) & req->filed[lm_place_type(spot->place)] &
	       !spot->strict;
}

/* Whether the task that wanted @spot may have been placed by another grant. */
static inline bool lm_request_doubts(const struct lm_request_state *req,
				     const struct lm_spot *spot)
{
	return spot->batch &&
	       (req->doubted[0] | req->doubted[1]) >> spot->batch & 1;
}

/* request.c */

/* In order of priority. */
struct lm_request_state *lm_request_first(const struct lm_sched *s,
					  const struct lm_app *app);
struct lm_request_state *lm_request_next(const struct lm_sched *s,
					 const struct lm_request_state *req);
struct lm_request_state *lm_request_find(const struct lm_sched *s,
					 const struct lm_app *app, s32 priority,
					 s64 allocation_id);

/* It starts with a count of 0 and no shape. Return: 0, -ENOMEM or -ENOSPC. */
int lm_request_create(struct lm_sched *s, struct lm_app *app, s32 priority,
		      s64 allocation_id, struct lm_request_state **out);
void lm_request_destroy(struct lm_sched *s, struct lm_request_state *req);

/* Makes room for @more places. Return: 0 or -ENOMEM. */
int lm_request_reserve(struct lm_sched *s, struct lm_request_state *req,
		       size_t more);

/* From here to lm_request_count_grant(), the caller must requeue. */
void lm_request_set_shape(struct lm_sched *s, struct lm_request_state *req,
			  struct lm_shape *shape);
void lm_request_set_count(struct lm_sched *s, struct lm_request_state *req,
			  s32 count);
void lm_request_clear_places(struct lm_sched *s, struct lm_request_state *req);

/*
 * New places need room in @req->spots. Hosts whose count rises join @batch, if
 * that is not 0. LM_ANYWHERE is passed over.
 */
void lm_request_set_places(struct lm_sched *s, struct lm_request_state *req,
			   const struct lm_count *counts, size_t nr, u8 batch);

/* Adds @change to the counts that a grant of @locality on @node stands for. */
void lm_request_count_grant(struct lm_sched *s, struct lm_request_state *req,
			    const struct lm_node *node, int locality,
			    int change);

/* Return: the locality that it would have on @node, or LM_NOWHERE. */
int lm_request_match(const struct lm_request_state *req,
		     const struct lm_node *node);

/* What a count adds to the books. It saturates, so that no sum overflows. */
static inline s64 lm_demand(s64 amount, s64 count)
{
	s64 product;

	return __builtin_mul_overflow(amount, count, &product) ?
		       LM_MAX_AMOUNT :
		       lm_min(product, LM_MAX_AMOUNT);
}

/* ask.c */

/* Raises @size to the configured minimum and increment. */
void lm_round_size(const struct lm_sched *s, struct lm_res *size);

/* requeue.c */

struct lm_lanes lm_request_lanes(const struct lm_request_state *req);

/* The first stops at the request. Return: whether its lanes changed. */
bool lm_request_relane(struct lm_sched *s, struct lm_request_state *req);
void lm_request_requeue(struct lm_sched *s, struct lm_request_state *req);

#endif
