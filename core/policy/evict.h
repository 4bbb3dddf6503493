/* SPDX-License-Identifier: Apache-2.0 */
/* Making room on a node for one container of a starved request. */
#ifndef CORE_POLICY_EVICT_H
#define CORE_POLICY_EVICT_H

#include "core/policy/victim.h"

/* Each round takes more than the one before. */
enum lm_round {
	LM_TAKE_NOTHING, /* room that is free, or will be */
	LM_TAKE_SURPLUS, /* what leaves its owner with its whole share */
	LM_TAKE_ROUNDING, /* or its owner's queues with theirs; and gangs */
	LM_TAKE_MASTERS,
	LM_NR_ROUNDS,
};

/* Whether @c's owner holds more than its share, and its queue may be robbed. */
bool lm_evict_considers(const struct lm_sched *s, const struct lm_container *c);
bool lm_evict_may_take(const struct lm_sched *s, const struct lm_container *c,
		       const struct lm_app *heir, enum lm_round round);

/* Warns enough of @node's containers and claims the room, or does nothing. */
bool lm_evict(struct lm_sched *s, struct lm_node *node,
	      struct lm_request_state *req, enum lm_round round);

#endif
