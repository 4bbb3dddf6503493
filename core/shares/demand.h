/* SPDX-License-Identifier: Apache-2.0 */
/*
 * What nothing could serve earns no share, or it would make others look over theirs.
 * All of this needs the lock.
 */
#ifndef CORE_SHARES_DEMAND_H
#define CORE_SHARES_DEMAND_H

#include "core/index/index.h"
#include "core/shares/shares.h"

/* For struct lm_queue_row, apart from what it takes from its parent's. */
u32 lm_doubtful_buckets(struct lm_sched *s, const struct lm_queue *q);
double lm_masters_served(const struct lm_sched *s, const struct lm_queue *q);

/* If not, all that @app asks for is its demand. */
static inline bool lm_demand_is_doubtful(const struct lm_sched *s,
					 const struct lm_app *app,
					 const struct lm_queue_row *parent)
{
	return (lm_entity_wants(&app->ent) &
		(parent->doubtful | s->global->shapes.masters)) ||
	       app->ent.own.mask[LM_MASK_ACCEPT] >= LM_OTHER_RULES ||
	       app->gates || (app->ever_strict && s->cluster.preempts);
}

/* @demand starts as what it asks for. */
void lm_demand_correct(struct lm_sched *s, const struct lm_app *app,
		       const struct lm_queue_row *parent, double *demand);

#endif
