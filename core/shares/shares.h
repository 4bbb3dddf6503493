/* SPDX-License-Identifier: Apache-2.0 */
/*
 * Shares. The update pass copies what it needs in short holds of the lock,
 * computes with none, and publishes the result with RCU. Heartbeats read it
 * under the lock, and the lm_published_*() queries with none.
 */
#ifndef CORE_SHARES_SHARES_H
#define CORE_SHARES_SHARES_H

#include "core/objects/sched.h"
#include "core/shares/fill.h"

/**
 * struct lm_queue_shares - what the last pass gave a queue, and saw of it
 * @seq:      It is valid for the queue in this slot of the pool that has @seq.
 * @share:    Its entitlement, in its parent's measure; and in full, @amounts.
 * @headroom: Of a group. Like @stats and its partition's @free room, it is filled
 *            in just before publication.
 */
struct lm_queue_shares {
	u32 seq;
	double share;
	struct lm_res amounts, steady, headroom, free;
	struct lm_queue_stats stats;
};

/*
 * The same for an application. @queue is its group's index, and @plain_share what
 * it would get if priorities were no weights. It is @own in its own partition.
 */
struct lm_app_shares {
	u32 seq;
	u16 queue;
	bool own;
	double share, plain_share;
};

/**
 * struct lm_shares - of all partitions; immutable while it is published, and for a grace period
 * @amounts:  For each of @apps: its share, and then the free room that it has
 *            blacklisted, in @nr_res amounts each.
 * @by_name:  The queues of the default partition.
 * @last_seq: With the two counts, tells whether @by_id and @by_name still hold.
 */
struct lm_shares {
	struct lm_queue_shares *queues;
	struct lm_app_shares *apps;
	s64 *amounts;
	size_t nr_queues, nr_apps, queues_capacity, apps_capacity,
		amounts_capacity;
	struct lm_hash by_id, by_name;
	u32 nr_res, last_seq;
	double shortfall;
};

static inline s64 *lm_shares_amounts(const struct lm_shares *shares, u32 app)
{
	return &shares->amounts[2 * (size_t)app * shares->nr_res];
}

/* These give NULL, or 0, for one that is newer than the last pass. */
static inline const struct lm_app_shares *lm_app_shares(
	const struct lm_sched *s, const struct lm_app *app)
{
	const struct lm_shares *all = s->global->shares;

	lm_assert_locked(s);
	return app->index < all->nr_apps &&
			       all->apps[app->index].seq == app->ent.seq ?
		       &all->apps[app->index] :
		       NULL;
}

static inline const struct lm_queue_shares *lm_queue_shares(
	const struct lm_sched *s, const struct lm_queue *q)
{
	const struct lm_shares *all = s->global->shares;

	lm_assert_locked(s);
	return q->index < all->nr_queues &&
			       all->queues[q->index].seq == q->ent.seq ?
		       &all->queues[q->index] :
		       NULL;
}

static inline double lm_app_share(const struct lm_sched *s,
				  const struct lm_app *app)
{
	return lm_app_shares(s, app) ? lm_app_shares(s, app)->share : 0;
}

static inline double lm_app_plain_share(const struct lm_sched *s,
					const struct lm_app *app)
{
	return lm_app_shares(s, app) ? lm_app_shares(s, app)->plain_share : 0;
}

static inline double lm_queue_share(const struct lm_sched *s,
				    const struct lm_queue *q)
{
	return lm_queue_shares(s, q) ? lm_queue_shares(s, q)->share : 0;
}

/* @parent is an index into lm_calc.queues. */
struct lm_app_row {
	u64 id;
	u32 index, seq, parent;
	int boost;
	bool own;
	double plain_share;
	struct lm_sibling sibling;
};

enum { LM_FAIR_SHARE, LM_STEADY_SHARE };

/**
 * struct lm_queue_row - a queue, as the pass saw it
 * @q:       Not to be followed without the lock.
 * @pending: Of its children, each cut to what that child could be given.
 * @first:   Its @nr_children siblings start here in lm_calc.siblings.
 * @boosted: Priority changes the weight of one of its applications.
 * @doubtful: The size buckets that may fit no node, or not under its maxima.
 * @master_part: Of the masters that are asked for in it, the part that it has room for.
 * @whole:   FairScheduler's shares.
 */
struct lm_queue_row {
	struct lm_queue *q;
	u64 hash;
	u32 seq, index, parent;
	u32 first, nr_children;
	bool dominant, is_group, holds_apps, transparent, active, boosted;
	u32 doubtful;
	double weight, quantum, usable, master_part;
	double used[LM_MAX_RESOURCES];
	double pending[LM_MAX_RESOURCES];
	double budget[LM_MAX_RESOURCES];
	double share[LM_MAX_RESOURCES];
	struct lm_res min, max;
	struct lm_res whole[2];
	struct lm_sibling sibling;
};

/**
 * struct lm_calc - the pass's working copy of one partition; guarded by lm_updater.lock
 * @queues: Parents first.
 * @row_of: By a queue's index, one more than its row.
 * @nr_named: The rows of @queues that are not groups.
 * @siblings: With room at the end for all the applications once more.
 */
struct lm_calc {
	struct lm_queue_row *queues;
	size_t nr_queues, queues_capacity;
	struct lm_app_row *apps;
	size_t nr_apps, apps_capacity;
	struct lm_sibling **siblings;
	size_t siblings_capacity;
	u32 *row_of;
	size_t nr_slots, slots_capacity;
	u32 nr_res, last_seq;
	size_t nr_named;
	struct lm_res capacity;
	double dominance[LM_MAX_RESOURCES];
};

static inline double lm_calc_measure(const struct lm_calc *calc, bool dominant,
				     const double *amounts, u32 nr_res)
{
	double most = amounts[LM_MEMORY_MB];

	if (dominant)
		lm_for_each_res(r, nr_res)
			most = lm_fmax(most, amounts[r] * calc->dominance[r]);
	return most;
}

/* Sets @sibling's unit and max from a demand. */
static inline void lm_sibling_set_demand(const struct lm_calc *calc,
					 struct lm_sibling *sibling,
					 bool dominant, const double *demand,
					 u32 nr_res)
{
	sibling->max = lm_calc_measure(
		calc, dominant || demand[LM_MEMORY_MB] == 0, demand, nr_res);
	lm_for_each_res_unrolled(r, nr_res)
		sibling->unit[r] = sibling->max > 0 ? demand[r] / sibling->max :
						      0;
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

/* collect.c. Context: has the lock, and drops it between slices. */
int lm_calc_collect(struct lm_sched *s, struct lm_calc *calc);
void lm_calc_exit(struct lm_calc *calc);

/* shares.c. Context: no lock. */

/* Fills in every sibling. */
void lm_shares_compute(struct lm_calc *calc);

/* snapshot.c */

/* @calcs has one for each of @nr partitions. Return: 0 or -ENOMEM. */
int lm_shares_write(struct lm_shares *out, struct lm_calc *calcs, u32 nr);
void lm_shares_free(struct lm_shares *shares);

/* An application's share in each resource. Context: has the lock. */
struct lm_res lm_app_share_amounts(const struct lm_sched *s,
				   const struct lm_app *app);

#endif
