/* SPDX-License-Identifier: Apache-2.0 */
/*
 * Who may lose a container to whom.
 *
 * Take the two branches where the loser's path and the winner's part. Each has
 * a place in line: its tier (under its minimum, weighted, weightless; or its rank
 * in a leaf), and then its usage over its minimum or its weight.
 *
 *	After the kill, the loser must still stand behind where the winner stood.
 *
 * Each kill therefore raises the sorted vector of those siblings' places, and
 * there are finitely many. Neither demand nor history enters a place, so neither
 * can lower it again. A kill inside a queue could, if it frees more than the winner
 * takes; so that queue keeps the place that it had. Shares only say who may ask,
 * and who should lose first.
 *
 * Guests are in the last tier, so they always lose to the partition's own work.
 */
#ifndef CORE_CLASS_PREEMPT_RULE_H
#define CORE_CLASS_PREEMPT_RULE_H

#include "core/class/preempt/preempt.h"

/* Each round takes more than the one before. */
enum lm_round {
	LM_TAKE_GUESTS, /* what is lent to the default partition */
	LM_TAKE_SURPLUS, /* what leaves its owners their whole shares */
	LM_TAKE_ROUNDING, /* or leaves them short by less than itself; gangs */
	LM_TAKE_OUTRANKED, /* or is within a share: a lower tier's, or just its own */
	LM_TAKE_MASTERS, /* and with them, all that their applications hold */
	LM_NR_ROUNDS,
};

/* Without its master or a member of its gang, an application loses all. */
#define LM_ENDS_ALL (LM_CONTAINER_MASTER | LM_CONTAINER_GANG)

/* Margins for comparing with a share, which is not exact. */
#define LM_JUST_UNDER (1 - 1e-9)
#define LM_JUST_OVER  (1 + 1e-9)

/* What it holds and will grow by; and the same with what is earmarked for it. */
double lm_usage_at_peak(const struct lm_sched *s, const struct lm_order *order,
			const struct lm_books *books);
double lm_expected_usage(const struct lm_sched *s, const struct lm_order *order,
			 const struct lm_books *books);

/* The part of @q's minimum that it is entitled to. */
double lm_minimum_due(const struct lm_sched *s, const struct lm_queue *q);

/* Whether its policy puts @app before @other for their priorities. */
bool lm_outranks_by_priority(const struct lm_app *app,
			     const struct lm_app *other);

/* Whether @app's gang is ready, and all within its share or that of a queue above. */
bool lm_gang_may_preempt(const struct lm_sched *s, const struct lm_app *app);

bool lm_may_take(const struct lm_sched *s, const struct lm_container *c,
		 const struct lm_request_state *req, enum lm_round round);

#endif
