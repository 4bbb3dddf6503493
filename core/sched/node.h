/* SPDX-License-Identifier: Apache-2.0 */
/* Nodes, and the room that is held on them. */
#ifndef CORE_SCHED_NODE_H
#define CORE_SCHED_NODE_H

#include "core/sched/request.h"

/**
 * struct lm_hold - room kept for containers of one request
 * @req:        NULL if there is none.
 * @expires_ms: Not 0 for a claim, which is room that preemption is making.
 *              Otherwise this is a reservation, for one container.
 * @link:       In the application's holds.
 */
struct lm_hold {
	struct lm_request_state *req;
	s64 count;
	s64 expires_ms;
	struct lm_list link;
};

/**
 * struct lm_node - guarded by lm_sched.lock
 * @containers: Oldest first.
 * @idle:       Its last heartbeat left room that some request would fit.
 * @held:       It has a @hold.
 * @gang_held:  A waiting gang counts on it. Only @spare may then go to work
 *              that will not have ended when the gang starts.
 * @free:       Negative after it has shrunk.
 * @growing:    Containers that wait to grow, longest first.
 * @scratch:    For whoever holds the lock.
 * @nr_leaving: Containers that linger or are doomed.
 * @tried:      The last attempt at preemption that failed here.
 */
struct lm_node {
	u64 id;
	struct lm_place *host;
	struct lm_place *rack;
	struct lm_list containers;
	u32 nr_containers;
	bool idle;
	bool draining;
	bool held;
	bool gang_held;
	struct lm_res free;

	struct lm_res capacity;
	struct lm_res masters;
	struct lm_res spare;
	struct lm_hold hold;
	struct lm_list growing;
	u32 seq;
	u32 scratch;
	u32 tried;
	u32 nr_leaving;
} __cacheline;

static inline bool lm_app_refuses(const struct lm_app *app,
				  const struct lm_node *node)
{
	return lm_app_lists(app, node->host->id) ||
	       lm_app_lists(app, node->rack->id);
}

/* hold.c */

/* Adds one container to the hold, after dropping any other request's. */
void lm_hold_add(struct lm_sched *s, struct lm_node *node,
		 struct lm_request_state *req, s64 expires_ms);
void lm_hold_change(struct lm_sched *s, struct lm_node *node, s64 change);
void lm_books_add_held(struct lm_sched *s, const struct lm_request_state *req,
		       s64 count);
void lm_hold_drop(struct lm_sched *s, struct lm_node *node);

/* Lets go until no more is held for @req than it asks for. */
void lm_holds_trim(struct lm_sched *s, struct lm_request_state *req);

/* What is free and not held for a request. */
struct lm_res lm_node_unheld(const struct lm_sched *s,
			     const struct lm_node *node);

struct lm_turn;

/* Grants what the hold was for, if it fits now; or drops a hold gone stale. */
int lm_hold_serve(struct lm_sched *s, struct lm_turn *turn);

/* Those of @app's size classes for which it may reserve another node. */
u32 lm_app_reservable(const struct lm_sched *s, const struct lm_app *app);
void lm_reserve_in_queues(struct lm_sched *s, struct lm_app *app, u32 classes,
			  double usage);

/* Return: whether the rules let @req have @node. */
bool lm_reserve(struct lm_sched *s, struct lm_node *node,
		struct lm_request_state *req, int locality);

#endif
