/* SPDX-License-Identifier: Apache-2.0 */
/* Requests, in the model of YARN. */
#ifndef CORE_OBJECTS_REQUEST_H
#define CORE_OBJECTS_REQUEST_H

#include "core/objects/app.h"
#include "core/objects/place.h"
#include "core/objects/pref.h"

struct lm_node;

/* Past the last enum lm_locality: the request cannot run there at all. */
#define LM_NOWHERE 4

#define LM_GRANTS_KEPT 32

/* The hosts that one ask adds are a batch. Their numbers go round. */
#define LM_BATCHES 32

/**
 * struct lm_replicas - what pick/risk.c goes by; guarded by lm_global.lock
 * @sums:     Of a request's counts at hosts, and at racks.
 * @each:     Hosts for each task, and @in_racks, racks; as of when none was stale.
 * @grants:   Since the last ask.
 * @heard_ms: Of that ask, or of the first grant since.
 * @kept:     Where the last grants were, newest first. A remote one is in batch LM_BATCHES.
 * @paired:   For each, the part of its rack's replicas that are in pairs, if they are @weighed.
 * @sizes:    Of the batches, of which @batch is the newest; 255 is that or more.
 * @racks:    What each has, as of the last ask if they are @tallied. Many racks share.
 */
struct lm_replicas {
	s64 sums[2], heard_ms;
	float each, in_racks;
	u32 grants;
	u8 batch;
	bool tallied, weighed;
	struct lm_kept_grants {
		u8 host[LM_GRANTS_KEPT], rack[LM_GRANTS_KEPT],
			batch[LM_GRANTS_KEPT];
	} kept;
	u8 paired[LM_GRANTS_KEPT];
	u8 sizes[LM_BATCHES];
	struct lm_tally {
		u8 replicas, tasks;
	} racks[64];
};

/**
 * struct lm_request_state - guarded by lm_global.lock
 * @ent:       In its application's tree. The key's upper half is the priority.
 * @count:     At LM_ANYWHERE, and @strict likewise.
 * @nr_places: Hosts, and racks, whose count is not 0.
 * @stamp:     Changes with each ask, so that a take-back can tell.
 * @filed:     Whether its hosts, and its racks, belong in their trees.
 * @parked:    Some pref that belongs in a tree is not there.
 * @steered:   A class chose its hosts. It takes no other node meanwhile.
 * @preparing: The ask in progress has already named it.
 * @nearest:   The best enum lm_locality that any registered node could give it.
 * @misses:    Times that it was asked in vain about a rack, not being filed.
 * @group:     The index of the group in whose trees its entries are. It lags after a move.
 * @served:    About how many of its tasks have been placed, and still have replicas in its counts.
 * @nr_held:   Its holds, which are one more than @count at most; @nr_earmarked are among them.
 * @node:      Set in the request of a container that waits to grow there, whose id is
 *             then @allocation_id.
 * @replicas:  NULL until @prefs has slots.
 * @original:  Itself, unless it is a guest's. Its twins follow by @next_twin.
 */
struct lm_request_state {
	struct lm_entity ent;

	struct lm_app *app;
	struct lm_shape *shape;
	struct lm_hash prefs;
	s64 allocation_id;
	s32 count;
	u32 served;
	u32 nr_places[2];
	u32 stamp;
	bool strict;
	bool filed[2];
	bool parked;
	bool steered;
	bool preparing;
	u16 misses;
	u16 group;
	u8 nearest;

	s32 nr_held;
	s32 nr_earmarked;
	struct lm_node *node;
	struct lm_request_state *original, *next_twin;
	struct lm_replicas *replicas;
	struct lm_list stale_link;
	u64 slots[];
};

/* The request as it was asked, and then its copy in each partition that lends. */
#define lm_for_each_twin(each, req)                                      \
	for (struct lm_request_state * (each) = (req)->original; (each); \
	     (each) = (each)->next_twin)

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

static inline bool lm_request_is_master(const struct lm_request_state *req)
{
	return req->shape->form.flags & LM_FORM_MASTER;
}

static inline bool lm_request_is_gated(const struct lm_request_state *req)
{
	return unlikely(req->app->gates) &&
	       (req->app->gates &
		(lm_request_is_master(req) ? LM_GATE_MASTER : LM_GATE_WORKERS));
}

static inline bool lm_request_is_gated_worker(
	const struct lm_request_state *req)
{
	return lm_app_awaits_gang(req->app) && !lm_request_is_master(req);
}

/* Whether the ordinary pick may grant it. */
static inline bool lm_request_is_open(const struct lm_request_state *req)
{
	return req->count && req->app->runnable && !lm_request_is_gated(req);
}

/* Whether it has waited long enough. It never waits for what no node can give. */
static inline bool lm_request_allows(const struct lm_request_state *req,
				     int locality)
{
	if (locality == LM_OFF_RACK && unlikely(req->steered))
		return false;
	return locality <= req->app->reach || locality == LM_NO_PREFERENCE ||
	       locality <= req->nearest;
}

/* Whether @pref should have an entry, unless the request is parked. */
static inline bool lm_pref_belongs(const struct lm_request_state *req,
				   const struct lm_pref *pref)
{
	return (pref->count != 0) & req->filed[lm_place_type(pref->place)] &
	       !pref->strict;
}

/* In order of priority. */
struct lm_request_state *lm_request_first(const struct lm_sched *s,
					  const struct lm_app *app);
struct lm_request_state *lm_request_next(const struct lm_sched *s,
					 const struct lm_request_state *req);
struct lm_request_state *lm_request_find(const struct lm_sched *s,
					 const struct lm_app *app, s32 priority,
					 s64 allocation_id);

#define lm_for_each_request(req, s, app)                                 \
	for (struct lm_request_state * (req) = lm_request_first(s, app); \
	     (req); (req) = lm_request_next(s, req))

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

/* What @nearest should be. It stops at the first host that has a node. */
u8 lm_request_nearest(const struct lm_sched *s,
		      const struct lm_request_state *req);

/* Its place in the order of its application's requests. */
u64 lm_request_key(s32 priority, s64 allocation_id);

/* Raises @size to the configured minimum and increment. */
void lm_round_size(const struct lm_sched *s, struct lm_res *size);

#endif
