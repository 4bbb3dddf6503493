/* SPDX-License-Identifier: Apache-2.0 */
/* Choosing the next container for a node. */
#ifndef CORE_PICK_PICK_H
#define CORE_PICK_PICK_H

#include "core/books/books.h"
#include "core/shares/shares.h"

#define LM_MAX_SCAN_DEPTH 64

/* One heartbeat from each node, or one call from each master, as is usual. */
#define LM_ROUND_MS 1000

/* @req is NULL if there is no answer. */
struct lm_choice {
	struct lm_request_state *req;
	int locality;
};

/**
 * struct lm_offer - a node, as the search sees it
 * @room:     What a container may take.
 * @buckets:  The size buckets to consider: those that fit, and @oversize.
 * @oversize: Those that do not fit, but for which room may be gathered.
 * @accept:   The blacklist bits of its host and rack.
 * @refused:  The bits of the rules that it breaks.
 * @unfiled:  A node-local candidate that the host's trees do not have, if any.
 */
struct lm_offer {
	struct lm_node *node;
	struct lm_res room;
	u32 buckets;
	u32 oversize;
	u32 accept;
	u32 refused;
	struct lm_choice unfiled;
};

static inline struct lm_filter lm_offer_filter(const struct lm_offer *offer,
					       u32 buckets)
{
	return (struct lm_filter){ LM_MASK_ALL, LM_MASK_ALL, buckets, 0,
				   offer->refused };
}

/**
 * struct lm_pick_state - guarded by lm_global.lock
 * @gatherable: The buckets for which somebody may gather room.
 * @refusals:   How many who may not the pick in progress may still pass over.
 * @at_ask:     That pick is for lm_grant_now(), so each node keeps to its own quota.
 * @round:      Totals over about one heartbeat from each node.
 */
struct lm_pick_state {
	u32 gatherable;
	int refusals;
	bool at_ask;
	u64 releases_at_update;
	struct {
		u32 heartbeats;
		s64 grants;
		s64 memory_mb;
	} round;
};

/* @share is the application's new one, and it is @owed room that it lacks. */
struct lm_wait {
	s64 now, elapsed;
	double share;
	bool owed;
};

/**
 * struct lm_picker_ops - leftmost's pick, or one that a class offers instead
 * @granted:    After a node-local or rack-local grant. May be NULL.
 * @wait:       Each update pass, for each application that asks. May be NULL.
 *              Return: when it may next accept more nodes, if ever.
 */
struct lm_picker_ops {
	struct lm_choice (*pick)(struct lm_sched *s,
				 const struct lm_offer *offer);
	void (*granted)(struct lm_sched *s, struct lm_app *app, int locality);
	s64 (*wait)(struct lm_sched *s, struct lm_app *app,
		    const struct lm_wait *wait);
};

extern const struct lm_picker_ops lm_picker_leftmost;
extern const struct lm_knob lm_heartbeat_knobs[], lm_pick_knobs[],
	lm_locality_knobs[], lm_reserve_knobs[];

/* compare.c */

bool lm_app_before(const struct lm_app *a, const struct lm_app *b);

/* Like lm_app_before(), but what each lacks below where their branches part counts too. */
bool lm_app_needier(const struct lm_sched *s, const struct lm_app *a,
		    const struct lm_app *b);
bool lm_group_may_be_needier(const struct lm_sched *s,
			     const struct lm_queue *group,
			     const struct lm_app *b);

/* Whether @group, or a queue above it, has clearly less than its siblings. */
bool lm_queues_fall_behind(const struct lm_sched *s,
			   const struct lm_queue *group);

/* Whether @a is before @b by more than @slack tolerances for this @size. */
bool lm_app_far_before(const struct lm_sched *s, const struct lm_app *a,
		       const struct lm_app *b, const struct lm_res *size,
		       double slack);

/*
 * False if the queues alone, which are in the cache, show that the first group
 * to pass @filter is not far before @rival's.
 */
bool lm_front_may_lead(const struct lm_sched *s, struct lm_filter filter,
		       const struct lm_request_state *rival);

/* pick.c */

/* The exact test, for a request whose bucket is on offer. */
bool __lm_offer_suits(struct lm_sched *s, const struct lm_offer *offer,
		      const struct lm_request_state *req);

static inline bool lm_offer_suits(struct lm_sched *s,
				  const struct lm_offer *offer,
				  const struct lm_request_state *req)
{
	const struct lm_shapes *shapes = &s->global->shapes;

	return likely(!((shapes->mixed | shapes->masters | offer->oversize) &
			lm_entity_wants(&req->ent)) &&
		      !offer->node->overcommitted && !offer->node->shunned &&
		      req->ent.own.mask[LM_MASK_ACCEPT] == LM_NO_RULES &&
		      !req->app->guest) ||
	       __lm_offer_suits(s, offer, req);
}

/*
 * The request that @app should be given here: the most urgent that may run now,
 * unless a more urgent one waits for this node, to have room or to be allowed.
 * @best, if it has a request, is one that may run now.
 */
struct lm_choice lm_app_choose(struct lm_sched *s, const struct lm_offer *offer,
			       struct lm_app *app, u32 buckets,
			       struct lm_choice best);

/* search.c */

/* The neediest request that wants @place, which is the node's host or rack. */
struct lm_choice lm_search_place(struct lm_sched *s,
				 const struct lm_offer *offer,
				 struct lm_place *place);

/* locality.c: waiting for a better node. */

void lm_app_set_credit(struct lm_sched *s, struct lm_app *app, s64 credit_ms);
void lm_app_began_asking(struct lm_sched *s, struct lm_app *app);
void lm_app_cut_wait(struct lm_sched *s, struct lm_app *app);
void lm_app_granted_near(struct lm_sched *s, struct lm_app *app, int locality);
s64 lm_app_wait(struct lm_sched *s, struct lm_app *app,
		const struct lm_wait *wait);

/* turn.c */

/**
 * struct lm_turn - one node's room being given out
 * @to:        Where the container that has just been chosen goes.
 * @quota:     Containers that it may still grant.
 * @given:     What has been granted on @node.
 * @scattered: How many of those were not node-local.
 * @remote:    Grants that were not even rack-local.
 * @elsewhere: Grants on other nodes.
 * @spent:     The buckets of size 0 that have had their grant.
 * @idle:      The pick has left room that some request would fit.
 */
struct lm_turn {
	struct lm_node *node, *to;
	struct lm_beat *beat;
	s64 quota;
	s64 scattered, remote, elsewhere;
	u32 spent;
	bool idle;
	struct lm_res given;
};

/* It may set @turn->to. Return: no request, to end the offering. */
typedef struct lm_choice (*lm_choose_fn)(struct lm_sched *s,
					 struct lm_turn *turn,
					 struct lm_offer *offer);

/* Offers what an @asker may use, until none is chosen. Return: 0, -ENOMEM or -ENOSPC. */
int lm_turn_offer(struct lm_sched *s, struct lm_turn *turn,
		  enum lm_strength asker, lm_choose_fn choose, u32 flags);
void lm_offer_init(struct lm_sched *s, struct lm_offer *offer,
		   struct lm_node *node, enum lm_strength asker);

/* After this, @more grants cannot fail. Return: 0, -ENOMEM or -ENOSPC. */
int lm_grants_reserve(struct lm_sched *s, struct lm_beat *beat, size_t more);

/* Books a container of @req on @node, and appends it to @beat. */
void lm_grant(struct lm_sched *s, struct lm_beat *beat, struct lm_node *node,
	      struct lm_request_state *req, int locality, u32 flags);

/* heartbeat.c. Return: the number of grants, or a negative errno. */
int lm_node_heartbeat(struct lm_sched *s, struct lm_node *node,
		      struct lm_beat *beat);

/* lasting.c */

/* Where a wrong guess cannot be undone, a container is lasting once it is this old. */
#define LM_SERVICE_MS 3600000

/*
 * A stretch of a wait. In it, containers that started by @lasting_ms are lasting.
 * While all are, it has no end.
 */
struct lm_term {
	s64 lasting_ms, start_ms, end_ms;
};

/* The present one. In the first, which is @first_ms long, @lasting_ms is -1. */
struct lm_term lm_term_of(const struct lm_sched *s, s64 since_ms, s64 first_ms);
struct lm_res lm_node_beside_lasting(const struct lm_sched *s,
				     const struct lm_node *node,
				     s64 lasting_ms);

/* Return: how many there are in and below @q. It visits every application. */
s64 lm_queue_lasting(const struct lm_sched *s, const struct lm_queue *q,
		     s64 lasting_ms, struct lm_res *held);

/* gather.c */

/* The buckets for which @app, with this @share, may gather room on another node. */
u32 lm_app_gatherable(const struct lm_sched *s, const struct lm_app *app,
		      double share);

/* Places or drops @app's holds under its queues' limits. Context: the update pass. */
void lm_gather_update(struct lm_sched *s, struct lm_app *app, u32 buckets,
		      double share);

/* Whether @req may hold @node; the second also places the hold. */
bool lm_may_gather(struct lm_sched *s, struct lm_node *node,
		   const struct lm_request_state *req);
bool lm_gather(struct lm_sched *s, struct lm_node *node,
	       struct lm_request_state *req);
bool lm_gathering_stands(struct lm_sched *s, const struct lm_hold *hold);

/* Picks as if larger containers fitted too. Return: no request if none could gather. */
struct lm_choice lm_pick_oversize(struct lm_sched *s,
				  const struct lm_offer *fitting);

/* prompt.c. Return: as lm_node_heartbeat(). */
int lm_app_grant_now(struct lm_sched *s, struct lm_app *app,
		     struct lm_beat *beat);

/* risk.c */

/* From 0 to 1, for a @req that is node-local on @node. */
double lm_request_risk(const struct lm_sched *s,
		       const struct lm_request_state *req,
		       const struct lm_node *node);

/* The most that @app takes while others could use the room: none, once it has its share. */
double lm_app_fair_risk(const struct lm_sched *s, const struct lm_app *app);

/* Whether it would rather leave room idle than take more risk than that. */
bool lm_app_avoids_risk(const struct lm_sched *s, const struct lm_app *app);
bool lm_app_is_patient(const struct lm_sched *s, const struct lm_app *app);

/* masters.c */

/* Whether enough nodes like @node would stay whole; and whether any must. */
bool lm_master_is_welcome(const struct lm_sched *s, const struct lm_node *node,
			  const struct lm_res *size);
bool lm_master_may_use(struct lm_sched *s, const struct lm_node *node,
		       const struct lm_request_state *req);

/* Keeps masters off the few nodes to which @app is bound. Context: the update pass. */
void lm_app_mark_awaited(struct lm_sched *s, struct lm_app *app);

/* Context: the update pass, @elapsed_ms after the last. */
void lm_masters_set_timer(struct lm_sched *s, s64 elapsed_ms);

/* place.c */

/* Whether @req may start on @node, if there is room there and in its queues. */
bool lm_node_suits(struct lm_sched *s, struct lm_node *node,
		   const struct lm_request_state *req, enum lm_strength asker);

/* The same with the room on the node, outside that node's heartbeat. */
bool lm_node_can_take(struct lm_sched *s, struct lm_node *node,
		      const struct lm_request_state *req);

/* These look in the lowest @nr_tiers. @here, if given, is known to take @req. */
struct lm_node *lm_best_node(struct lm_sched *s,
			     const struct lm_request_state *req,
			     struct lm_node *here, u32 nr_tiers);
struct lm_node *lm_best_in_rack(struct lm_sched *s,
				const struct lm_request_state *req,
				struct lm_place *rack, u32 nr_tiers);

/* Return: a better node for @choice, or if it never @fits here, any; or else @here. */
struct lm_node *lm_place(struct lm_sched *s, struct lm_node *here, bool fits,
			 struct lm_choice choice);

#endif
