// SPDX-License-Identifier: Apache-2.0
/*
 * What a queue of CapacityScheduler becomes in the core. The reader of
 * capacity-scheduler.xml and a ResourceManager both come through here.
 *
 * CapacityScheduler serves first the sibling that uses the least of its
 * guarantee. That is weighted fair sharing with the guarantees as weights.
 */
#include <math.h>

#include "core/hadoop/conf.h"

#define LEAST_PERCENT 0.001 /* a user_min of 0 would mean none */
#define ROUNDING      1e-12 /* keeps a part from losing a megabyte */

static int nr_counted(const struct lm_hadoop_capacity *q)
{
	return q->flags & LM_CAPACITY_DOMINANT ? LM_MAX_RESOURCES : 1;
}

/* The largest part of the partition that @bound is; 0 if that is not known. */
static double part_of(const struct lm_hadoop_capacity *q,
		      const struct lm_bound *bound)
{
	double part = 0;

	if (!q->size)
		return *bound->part;
	for (int r = 0; r < nr_counted(q); r++) {
		if (q->size->v[r] > 0)
			part = fmax(part, bound->part[r] ?:
						  (double)bound->amount.v[r] /
							  q->size->v[r]);
	}
	return part;
}

static void set_min(const struct lm_hadoop_capacity *q,
		    struct lm_queue_opts *opts)
{
	for (int r = 0; r < nr_counted(q); r++)
		opts->min.v[r] = q->guarantee.amount.v[r];
}

/*
 * The weight is the guarantee as a percentage of the parent's. No weight can say
 * what an amount is of a part of an unknown whole, so that becomes a minimum.
 */
static void set_weight(const struct lm_hadoop_capacity *q,
		       struct lm_queue_opts *opts)
{
	double own = part_of(q, &q->guarantee), whole = part_of(q, q->parents);

	if (!q->size && !whole) {
		own = *q->guarantee.amount.v;
		whole = *q->parents->amount.v;
	}
	opts->weight = whole > 0 ? 100 * own / whole : 0;
	if (!opts->weight && !q->size)
		set_min(q, opts);
}

/* Each is served up to its guarantee, and what is left goes by priority. */
static void set_rank(const struct lm_hadoop_capacity *q,
		     struct lm_queue_opts *opts)
{
	opts->rank = q->rank;
	opts->min_part = part_of(q, &q->guarantee);
	if (!opts->min_part)
		set_min(q, opts);
}

static void set_max(const struct lm_hadoop_capacity *q,
		    struct lm_queue_opts *opts)
{
	for (int r = 0; r < LM_MAX_RESOURCES; r++) {
		int64_t amount = q->max.amount.v[r];
		double part = q->max.part[r];
		bool binds = part ? part < 1 :
				    !q->size || amount < q->size->v[r];

		binds &= r < nr_counted(q);
		opts->max.part[r] = binds ? part : 0;
		opts->max.amount.v[r] = binds && !part ? amount : LM_UNLIMITED;
	}
}

/* What user-limit-factor allows: as in Hadoop, whole minimum allocations. */
static struct lm_bound user_ceiling(const struct lm_hadoop_capacity *q)
{
	struct lm_bound ceiling;

	for (int r = 0; r < LM_MAX_RESOURCES; r++) {
		double step = fmax(q->min_container.v[r], 1);
		double most = floor(
			q->user_limit_factor *
			MAX(q->guarantee.amount.v[r], q->min_container.v[r]));

		ceiling.part[r] = q->user_limit_factor * q->guarantee.part[r];
		ceiling.amount.v[r] = fmin(ceil(most / step) * step,
					   LM_MAX_AMOUNT);
	}
	return ceiling;
}

/* Whether @part of the partition may hold some user below the maximum. */
static bool binds_a_user(const struct lm_hadoop_capacity *q, double part)
{
	double most = (part_of(q, &q->max) ?: 1) * (1 - 1e-9);
	bool binds = part < most || (q->flags & LM_CAPACITY_LIGHT_USER);

	for (size_t i = 0; !binds && i < q->nr_user_weights; i++)
		binds = part * q->user_weights[i].weight < most;
	return binds;
}

static void limit_users(const struct lm_hadoop_capacity *q,
			struct lm_queue_opts *opts)
{
	struct lm_bound ceiling;
	double part;

	if (q->user_limit_percent < 100)
		opts->user_min = fmax(q->user_limit_percent, LEAST_PERCENT) /
				 100;
	if (q->user_limit_factor == -1 ||
	    (!part_of(q, &q->guarantee) && !*q->guarantee.amount.v))
		return;
	if (!(q->user_limit_factor > 0)) {
		opts->user_max_mb = 1;
		return;
	}
	ceiling = user_ceiling(q);
	part = part_of(q, &ceiling);
	if (!part)
		opts->user_max_mb = *ceiling.amount.v;
	else if (binds_a_user(q, part))
		opts->user_max = part + (q->size ? ROUNDING : 0);
}

/*
 * Hadoop spares a queue that is less than the slack over its guarantee, and so never
 * serves a small one. Here a queue may be short by the slack, or by what Hadoop would
 * leave with all the others, if that is less.
 */
static double threshold(const struct lm_monitor *monitor,
			const struct lm_hadoop_capacity *q)
{
	double own = part_of(q, &q->guarantee);

	return fmax(1 / (1 + monitor->slack),
		    own ? 1 - monitor->slack * (1 - own) / own : 0);
}

/*
 * The timeouts are set even while the monitor is off, so that preempt.enabled
 * alone turns preemption on. A child may undo its parent's exemption, which
 * LM_QUEUE_NO_PREEMPT does not allow, so only leaves get that flag.
 */
static void set_preemption(const struct lm_monitor *monitor,
			   const struct lm_hadoop_capacity *q,
			   struct lm_queue_opts *opts)
{
	opts->min_timeout_ms = opts->fair_timeout_ms = monitor->interval_ms;
	opts->fair_threshold = threshold(monitor, q);
	if (q->flags & LM_CAPACITY_PARENT)
		return;
	if (q->flags & LM_CAPACITY_EXEMPT)
		opts->flags |= LM_QUEUE_NO_PREEMPT;
	if (!monitor->within || (q->flags & LM_CAPACITY_EXEMPT_WITHIN))
		opts->flags |= LM_QUEUE_NO_PREEMPT_WITHIN;
}

void lm_capacity_translate(const struct lm_monitor *monitor,
			   const struct lm_hadoop_capacity *q,
			   struct lm_queue_opts *opts)
{
	opts->weight = 1;
	opts->min = (struct lm_res){ 0 };
	opts->user_max = opts->user_min = 0;
	opts->user_max_mb = 0;
	opts->user_weights = q->user_weights;
	opts->nr_user_weights = q->nr_user_weights;
	if (q->parents)
		set_weight(q, opts);
	if (q->flags & LM_CAPACITY_RANKED)
		set_rank(q, opts);
	set_max(q, opts);
	set_preemption(monitor, q, opts);
	if (q->flags & LM_CAPACITY_PARENT) {
		opts->flags |= LM_QUEUE_PARENT;
		opts->policy = nr_counted(q) > 1 ? LM_POLICY_DRF :
						   LM_POLICY_FAIR;
	} else {
		opts->policy = q->flags & LM_CAPACITY_FAIR ? LM_POLICY_FAIR :
							     LM_POLICY_FIFO;
		limit_users(q, opts);
	}
}

int lm_hadoop_translate(const struct lm_hadoop *h,
			const struct lm_hadoop_capacity *queue,
			struct lm_queue_opts *opts)
{
	if (!h || h->scheduler != LM_HADOOP_CAPACITY || !queue || !opts ||
	    queue->struct_size != sizeof(*queue) ||
	    opts->struct_size != sizeof(*opts) ||
	    (queue->nr_user_weights && !queue->user_weights))
		return -EINVAL;
	lm_capacity_translate(&h->monitor, queue, opts);
	return 0;
}
