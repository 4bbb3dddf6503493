/* SPDX-License-Identifier: Apache-2.0 */
/*
 * Holds: the one way to keep room for an application that cannot use it yet.
 *
 * Whoever looks for room does so with a strength, and every stronger hold is in
 * its way. Each policy decides for itself when to place a hold and when to let go.
 */
#ifndef CORE_OBJECTS_HOLD_H
#define CORE_OBJECTS_HOLD_H

#include "core/lib/list.h"

enum lm_strength {
	LM_AS_PICK, /* no hold is this weak, so all are in the way */
	LM_HOLD_GANG, /* for a gang that waits */
	LM_HOLD_GATHER, /* for a container that is larger than what comes free */
	LM_AS_PLAN, /* preemption, to which what is leaving has gone */
	LM_HOLD_WARNED, /* for a container whose victims have been warned */
	LM_HOLD_FIRM, /* and then killed */
	LM_NR_STRENGTHS,
};

/**
 * struct lm_hold - guarded by lm_global.lock
 * @req:        Set if the hold is for one container of this request, on @node.
 * @queue:      Set in place of @node, if the room is kept under that queue's limits.
 * @count:      The containers that @amount stands for under those limits.
 * @since_ms:   When it was placed, or last given another strength.
 * @link:       In the list of @node or of @queue.
 *
 * An earmark is a hold that is warned or firm. It is on a node, and counts
 * under the limits of all its application's queues as well. While preemption
 * plans it again, a hold as strong as LM_AS_PLAN keeps its room on the node.
 */
struct lm_hold {
	struct lm_app *app;
	struct lm_request_state *req;
	struct lm_node *node;
	struct lm_queue *queue;
	struct lm_res amount;
	s64 count;
	s64 since_ms;
	enum lm_strength strength;
	struct lm_list link, app_link;
};

static inline bool lm_hold_is_earmark(const struct lm_hold *hold)
{
	return hold->strength >= LM_HOLD_WARNED;
}

/* Return: the oldest of this @strength on a node or a queue, or NULL. */
static inline struct lm_hold *lm_hold_find(const struct lm_list *holds,
					   enum lm_strength strength)
{
	struct lm_hold *hold;

	lm_list_for_each(hold, holds, link)
		if (hold->strength == strength)
			return hold;
	return NULL;
}

#endif
