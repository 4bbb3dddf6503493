/* SPDX-License-Identifier: Apache-2.0 */
/* Choosing the next container for a node. */
#ifndef CORE_SCHED_PICK_H
#define CORE_SCHED_PICK_H

#include "core/sched/node.h"

#define LM_MAX_SCAN_DEPTH 64

/**
 * struct lm_offer - a node, as the search sees it
 * @room:     What a container may take.
 * @classes:  The size classes to consider: those that fit, and @oversize.
 * @oversize: Those that do not fit, but for which the node may be reserved.
 * @accept:   The shun bits of its host and rack.
 */
struct lm_offer {
	struct lm_node *node;
	const struct lm_res *room;
	u32 classes;
	u32 oversize;
	u32 accept;
};

/* @req is NULL if there is no answer. */
struct lm_choice {
	struct lm_request_state *req;
	int locality;
};

/**
 * struct lm_picker_ops - leftmost, or a baseline
 * @uses_trees: Requests are filed under their places.
 * @order:      If set, it replaces every queue's, and there are no shares.
 */
struct lm_picker_ops {
	struct lm_choice (*pick)(struct lm_sched *s,
				 const struct lm_offer *offer);
	bool uses_trees;
	const struct lm_order *order;
};

extern const struct lm_picker_ops lm_picker_leftmost, lm_picker_app_first,
	lm_picker_fifo;

/* walk.c: the order of applications across the whole hierarchy. */

/*
 * @classes are those that the application's queues have room for. It must not
 * requeue anything. Return: whether to stop.
 */
typedef bool (*lm_visit_fn)(struct lm_app *app, u32 classes, void *ctx);

/* Visits those that pass @filter, in order. Return: the one that stopped it. */
struct lm_app *lm_walk_apps(const struct lm_sched *s, const struct lm_queue *q,
			    struct lm_filter filter, lm_visit_fn visit,
			    void *ctx);

/* The first that wants any of @classes, or NULL. */
struct lm_app *lm_front_app(struct lm_sched *s, u32 classes);

/* Each compares the two branches where they part. */
bool lm_app_before(const struct lm_app *a, const struct lm_app *b);
bool lm_group_before(const struct lm_queue *a, const struct lm_queue *b);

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

/* Those of @classes that @group and all above it want and have room for. */
u32 lm_group_classes(struct lm_queue *group, u32 classes);

/* pick.c */

/* The exact test, for a request whose class is on offer. */
bool __lm_offer_suits(struct lm_sched *s, const struct lm_offer *offer,
		      const struct lm_request_state *req);

/*
 * The request that @app should be given here: the most urgent that has waited
 * enough. @best, if it has a request, is one that will do.
 */
struct lm_choice lm_app_choose(struct lm_sched *s, const struct lm_offer *offer,
			       struct lm_app *app, u32 classes,
			       struct lm_choice best);

/* search.c */

/* The neediest request that wants @place, which is the node's host or rack. */
struct lm_choice lm_search_place(struct lm_sched *s,
				 const struct lm_offer *offer,
				 struct lm_place *place);

/* heartbeat.c */

/**
 * struct lm_turn - one heartbeat in progress
 * @quota:     Containers that it may still grant.
 * @closed:    A class has kept the rest of the node for itself.
 * @given:     What has been granted on this node.
 * @scattered: How many of those were not node-local.
 */
struct lm_turn {
	struct lm_node *node;
	struct lm_beat *beat;
	s64 quota;
	s64 scattered;
	bool closed;
	struct lm_res given;
};

static inline bool lm_turn_open(const struct lm_turn *turn)
{
	return turn->quota > 0 && !turn->closed;
}

/* Room for the grant must have been reserved. */
void lm_turn_grant(struct lm_sched *s, struct lm_turn *turn,
		   struct lm_choice choice, u32 flags);
void lm_offer_init(struct lm_sched *s, struct lm_offer *offer,
		   struct lm_node *node, const struct lm_res *room);

#endif
