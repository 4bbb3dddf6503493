/* SPDX-License-Identifier: Apache-2.0 */
/* Which nodes to try, and in what order, for a request that is starved. */
#ifndef CORE_POLICY_HUNT_H
#define CORE_POLICY_HUNT_H

#include "core/policy/evict.h"

/**
 * struct lm_hunt - one pass; guarded by lm_sched.update_lock
 * @candidates: Containers of those over their shares, newest first. They are
 *              listed when the first starved application is met.
 * @cursor:     By round, how far the request in hand has got through them.
 * @looks:      What is left of its budget.
 */
struct lm_hunt {
	struct lm_sched *s;
	s64 now;
	bool listed;
	struct lm_candidate *candidates;
	size_t nr_candidates;
	size_t cursor[LM_NR_ROUNDS];
	s64 looks;
	u32 steps;
};

/* At the end, the caller frees @candidates. */
struct lm_hunt lm_hunt_start(struct lm_sched *s);

/* It drops the lock. If memory runs out there are none. */
void lm_hunt_list_candidates(struct lm_hunt *h);

/* Call it before the first claim for each request. */
void lm_hunt_rewind(struct lm_hunt *h);

/* It drops the lock, unless @req is a gang's. Return: whether room was found. */
bool lm_hunt_claim_one(struct lm_hunt *h, struct lm_request_state *req);

#endif
