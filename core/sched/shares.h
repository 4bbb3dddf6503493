/* SPDX-License-Identifier: Apache-2.0 */
/*
 * Shares. The update pass copies what it needs in short holds of the lock,
 * computes with none, and publishes the result with RCU.
 */
#ifndef CORE_SCHED_SHARES_H
#define CORE_SCHED_SHARES_H

#include "core/sched/app.h"
#include "core/sched/fill.h"

/* Each is valid for the object in that slot of its pool whose @seq matches. */
struct lm_queue_shares {
	u32 seq;
	struct lm_res share;
	struct lm_res steady;
};

/* An immutable snapshot. A row of @apps is a seq, and then @nr_res amounts. */
struct lm_shares {
	struct lm_queue_shares *queues;
	size_t nr_queues, queues_capacity;
	s64 *apps;
	size_t nr_apps, apps_capacity;
	u32 nr_res;
	double shortfall;
};

/* @parent is an index into lm_census.queues. */
struct lm_app_row {
	u32 index;
	u32 seq;
	u32 parent;
	struct lm_claim claim;
};

enum { LM_FAIR_SHARE, LM_STEADY_SHARE };

/**
 * struct lm_queue_row - a queue, as the pass saw it
 * @q:       Not to be followed without the lock.
 * @pending: Of its children, each cut to what that child could be given.
 * @first:   Its @nr_children claims start here in lm_census.claims.
 * @whole:   FairScheduler's shares.
 */
struct lm_queue_row {
	struct lm_queue *q;
	u32 seq, index, parent;
	u32 first, nr_children;
	bool dominant, is_group, holds_apps, active;
	double weight, quantum, usable;
	double used[LM_MAX_RESOURCES];
	double pending[LM_MAX_RESOURCES];
	double budget[LM_MAX_RESOURCES];
	double share[LM_MAX_RESOURCES];
	struct lm_res min, max;
	struct lm_res whole[2];
	struct lm_claim claim;
};

/**
 * struct lm_census - the pass's working copy; guarded by lm_sched.update_lock
 * @queues: Parents first.
 * @row_of: By a queue's index, one more than its row.
 * @spare:  The snapshot before the published one, which no reader still has.
 */
struct lm_census {
	struct lm_queue_row *queues;
	size_t nr_queues, queues_capacity;
	struct lm_app_row *apps;
	size_t nr_apps, apps_capacity;
	struct lm_claim **claims;
	size_t claims_capacity;
	u32 *row_of;
	size_t nr_slots, slots_capacity;
	u32 nr_res;
	struct lm_res capacity;
	double dominance[LM_MAX_RESOURCES];
	struct lm_shares *spare;
};

static inline double lm_census_measure(const struct lm_census *census,
				       bool dominant, const double *amounts,
				       u32 nr_res)
{
	double most = amounts[LM_MEMORY_MB];

	if (dominant)
		lm_for_each_res(r, nr_res)
			most = lm_fmax(most, amounts[r] * census->dominance[r]);
	return most;
}

/* Sets @claim's unit and max from a demand. */
static inline void lm_claim_set_demand(const struct lm_census *census,
				       struct lm_claim *claim, bool dominant,
				       const double *demand, u32 nr_res)
{
	claim->max = lm_census_measure(
		census, dominant || demand[LM_MEMORY_MB] == 0, demand, nr_res);
	lm_for_each_res_unrolled(r, nr_res)
		claim->unit[r] = claim->max > 0 ? demand[r] / claim->max : 0;
}

/* The part of @pending that fits in @limit beside @used. */
static inline double lm_part_that_fits(const double *used,
				       const double *pending,
				       const struct lm_res *limit, u32 nr_res)
{
	double part = 1;

	lm_for_each_res_unrolled(r, nr_res) {
		double room = lm_fmax(limit->v[r] - used[r], 0);

		if (pending[r] * part > room)
			part = room / pending[r];
	}
	return part;
}

/* census.c. Context: has the lock, and drops it between slices. */
int lm_census_take(struct lm_sched *s, struct lm_census *census);
void lm_census_exit(struct lm_census *census);

/* shares.c. Context: no lock. */

/* Fills in every claim, and @census->spare. Return: 0 or -ENOMEM. */
int lm_shares_compute(struct lm_census *census);
void lm_shares_free(struct lm_shares *shares);

/* From the published snapshot; zeros for one that is newer. Context: any. */
struct lm_res lm_app_share(struct lm_sched *s, const struct lm_app *app);
struct lm_queue_shares lm_queue_shares(struct lm_sched *s,
				       const struct lm_queue *q);

#endif
