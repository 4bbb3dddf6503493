// SPDX-License-Identifier: Apache-2.0
/* What a queue has room for: its maximum, and its masters' share. */
#include <math.h>

#include "core/objects/sched.h"

void lm_queue_set_limits(struct lm_sched *s, struct lm_queue *q)
{
	const struct lm_bound *max = &q->conf.max;

	q->max_containers = q->conf.max_containers;
	q->limited = q->max_containers != LM_UNLIMITED ||
		     q->conf.state == LM_QUEUE_STOPPED || lm_queue_is_barred(q);
	lm_for_each_res(r, LM_MAX_RESOURCES) {
		/* The nudge keeps 29% of 100 from rounding down to 28. */
		double part = lm_fmin(max->part[r], 8) * (1 + 1e-12);
		s64 amount = part > 0 ? (s64)(part * s->cluster.capacity.v[r]) :
					max->amount.v[r];

		q->min.v[r] = lm_max(q->conf.min.v[r],
				     (s64)(q->conf.min_part * (1 + 1e-12) *
					   s->cluster.capacity.v[r]));
		q->max.v[r] = lm_max(amount, q->min.v[r]);
		q->limited |= q->max.v[r] != LM_UNLIMITED ||
			      q->user_max.v[r] != LM_UNLIMITED;
	}
	q->has_min = !lm_res_is_zero(&q->min);
}

static bool masters_of_max(const struct lm_queue *q)
{
	const struct lm_queue_conf *conf = &lm_queue_named(q)->conf;

	return conf->flags & LM_QUEUE_MASTERS_OF_MAX &&
	       conf->max_master_share >= 0;
}

void lm_queue_note_others(struct lm_sched *s, struct lm_queue *named)
{
	named->others_used = s->root->books.used;
	lm_res_add(&named->others_used, &named->books.used, -1, s->nr_res);
}

/* The fair share stands for its capacity. Hadoop rounds this as it does a container. */
static struct lm_res capacity_limit(const struct lm_sched *s,
				    const struct lm_queue *q)
{
	const struct lm_queue *named = lm_queue_named(q);
	struct lm_res limit = lm_res_all(LM_MAX_AMOUNT);
	u32 nr_counted = s->root->conf.policy == LM_POLICY_DRF ? s->nr_res : 1;

	lm_for_each_res(r, nr_counted) {
		s64 left = lm_cluster_size(s, r) - named->others_used.v[r];
		s64 base = q->user ?
				   lm_min(q->user_max.v[r], LM_MAX_AMOUNT) :
				   lm_min(lm_max(left, named->fair_share.v[r]),
					  named->max.v[r]);

		limit.v[r] = (s64)ceil(named->conf.max_master_share *
				       (1 - 1e-7) * base);
	}
	lm_round_size(s, &limit);
	return limit;
}

static s64 nr_masters(const struct lm_books *books, bool with_earmarked)
{
	return books->nr_masters + with_earmarked * books->nr_expected_masters;
}

static s64 masters(const struct lm_books *books, u32 r, bool with_earmarked)
{
	return books->masters.v[r] +
	       with_earmarked * books->expected_masters.v[r];
}

/* Before a pass gives @q a fair share, what others' masters leave stands in. */
struct lm_res lm_queue_master_limit(const struct lm_sched *s,
				    const struct lm_queue *q,
				    bool with_earmarked)
{
	const struct lm_queue *named = lm_queue_named(q);
	double share = named->conf.max_master_share;
	struct lm_res limit = lm_res_all(LM_UNLIMITED);

	if (share < 0)
		return limit;
	if (masters_of_max(q))
		return capacity_limit(s, q);
	lm_for_each_res(r, s->nr_res) {
		s64 others = masters(&s->root->books, r, with_earmarked) -
			     masters(&q->books, r, with_earmarked);
		s64 base = q->fair_share.v[r] ?:
				   lm_clamp(s->cluster.capacity.v[r] - others,
					    0, named->max.v[r]);

		for (const struct lm_queue *above = named->parent;
		     above && !q->fair_share.v[r]; above = above->parent)
			base = lm_min(base, above->max.v[r]);
		limit.v[r] = (s64)ceil(share * (1 - 1e-7) *
				       lm_min(base, lm_cluster_size(s, r)));
	}
	return limit;
}

/*
 * A share too small for even one master would stall a queue for good, so its
 * first may exceed it, while all masters together keep within the same part of
 * the cluster. And masters never take the last of a resource from their tasks.
 */
static bool admits_master(const struct lm_sched *s, const struct lm_queue *q,
			  const struct lm_res *size, bool with_earmarked)
{
	const struct lm_books *all = &s->root->books, *own = &q->books;
	double share = lm_queue_named(q)->conf.max_master_share;
	bool within = true,
	     first = !nr_masters(own, with_earmarked) && share > 0;
	struct lm_res limit;

	if (share < 0 || (first && !nr_masters(all, with_earmarked)))
		return true;
	limit = lm_queue_master_limit(s, q, with_earmarked);
	lm_for_each_res(r, s->nr_res) {
		s64 total = masters(all, r, with_earmarked) + size->v[r];

		if (!size->v[r])
			continue;
		if (total >= lm_cluster_size(s, r) && share < 1)
			return false;
		within &= masters(own, r, with_earmarked) + size->v[r] <=
			  limit.v[r];
		first &= total <= share * lm_cluster_size(s, r) ||
			 masters_of_max(q);
	}
	return within || first;
}

/* Masters stay until their tasks have run, so they leave those a part of each limit. */
static bool leaves_room_for_tasks(const struct lm_sched *s,
				  const struct lm_queue *q,
				  const struct lm_res *size,
				  bool with_earmarked)
{
	s64 nr = nr_masters(&q->books, with_earmarked);
	struct lm_res own = q->user && masters_of_max(q) ?
				    capacity_limit(s, q) :
				    lm_res_all(LM_UNLIMITED);

	if (!nr)
		return true;
	lm_for_each_res(r, s->nr_res)
		if (size->v[r] &&
		    masters(&q->books, r, with_earmarked) + size->v[r] >
			    lm_fmin(q->master_part * lm_min(q->max.v[r],
							    q->user_max.v[r]),
				    own.v[r]))
			return false;
	return nr + 1 <= lm_fmin(q->master_part * q->max_containers,
				 q->max_containers - 1);
}

/* A phased task counts at its peak, or tasks could all wait to grow. */
s64 lm_queue_room(const struct lm_sched *s, const struct lm_queue *q,
		  enum lm_strength asker, const struct lm_res *size,
		  struct lm_res *room)
{
	const struct lm_books *books = &q->books;
	struct lm_res load = books->used;
	s64 count = books->containers;
	struct lm_hold *hold;

	lm_res_add(&load, &books->promised, 1, s->nr_res);
	if (unlikely(books->nr_earmarked) &&
	    asker < (books->nr_firm ? LM_HOLD_FIRM : LM_HOLD_WARNED)) {
		lm_res_add(&load, &books->earmarked, 1, s->nr_res);
		count += books->nr_earmarked;
	}
	if (asker == LM_AS_PLAN) {
		lm_res_add(&load, &books->evicting_peak, -1, s->nr_res);
		count -= books->nr_evicting;
	}
	if (unlikely(q->guest) && q->twin && asker != LM_HOLD_FIRM) {
		lm_res_add(&load, &q->twin->books.used, 1, s->nr_res);
		count += q->twin->books.containers;
	}
	lm_list_for_each(hold, &q->holds, link) {
		/* Room that is gathered for a container goes to any as large. */
		if (hold->strength <= asker ||
		    (hold->strength == LM_HOLD_GATHER &&
		     lm_res_fits(&hold->amount, size, s->nr_res)))
			continue;
		lm_res_add(&load, &hold->amount, 1, s->nr_res);
		count += hold->count;
	}
	*room = q->max;
	lm_res_add(room, &load, -1, s->nr_res);
	return q->max_containers - count;
}

/* A user may pass the limit by one container, but not while earmarks count on that. */
static bool is_past_user_max(const struct lm_sched *s, const struct lm_queue *q,
			     const struct lm_res *size, enum lm_strength asker)
{
	struct lm_res load = q->books.used;

	if (unlikely(q->books.nr_earmarked) && asker == LM_AS_PICK) {
		lm_res_add(&load, &q->books.earmarked, 1, s->nr_res);
		lm_res_add(&load, size, 1, s->nr_res);
	}
	return !lm_res_fits(&load, &q->user_max, s->nr_res);
}

static enum lm_reason limit_in_the_way(const struct lm_sched *s,
				       const struct lm_queue *q,
				       const struct lm_form *form,
				       enum lm_strength asker)
{
	struct lm_res room;
	s64 places = lm_queue_room(s, q, asker, &form->size, &room);

	if (q->state == LM_QUEUE_STOPPED)
		return LM_WAIT_QUEUE_STOPPED;
	if (lm_queue_is_barred(q))
		return LM_WAIT_PARTITION;
	if (q->user && is_past_user_max(s, q, &form->size, asker))
		return LM_WAIT_USER_MAX;
	lm_for_each_res(r, s->nr_res)
		if (form->peak.v[r] > room.v[r])
			return LM_WAIT_QUEUE_MAX;
	return places > 0 ? LM_WAIT_NOTHING : LM_WAIT_QUEUE_CONTAINERS;
}

enum lm_reason lm_queue_objection(const struct lm_sched *s,
				  const struct lm_queue *q,
				  const struct lm_form *form,
				  enum lm_strength asker)
{
	enum lm_reason reason = q->limited ?
					limit_in_the_way(s, q, form, asker) :
					LM_WAIT_NOTHING;
	bool with_earmarked = asker < (s->root->books.nr_firm ? LM_HOLD_FIRM :
								LM_HOLD_WARNED);

	if (reason != LM_WAIT_NOTHING || !(form->flags & LM_FORM_MASTER))
		return reason;
	if ((q->limited &&
	     !leaves_room_for_tasks(s, q, &form->size, with_earmarked)) ||
	    (lm_queue_limits_masters(q) &&
	     !admits_master(s, q, &form->size, with_earmarked)))
		return LM_WAIT_MASTER_SHARE;
	return LM_WAIT_NOTHING;
}

bool lm_queues_admit(const struct lm_sched *s, struct lm_queue *group,
		     const struct lm_form *form, enum lm_strength asker)
{
	lm_for_each_ancestor(q, group)
		if (lm_queue_objection(s, q, form, asker) != LM_WAIT_NOTHING)
			return false;
	return true;
}

/* In a mixed bucket, the container for which room is held may be larger than the floor. */
u32 lm_queue_fitting(const struct lm_sched *s, const struct lm_queue *q,
		     u32 buckets)
{
	const struct lm_shapes *shapes = &s->global->shapes;
	u32 bucket;

	lm_for_each_bit(bucket,
			q->limited ? buckets : buckets & shapes->masters) {
		const struct lm_hold *hold =
			shapes->mixed >> bucket & 1 ?
				lm_hold_find(&q->holds, LM_HOLD_GATHER) :
				NULL;

		if (lm_queue_objection(s, q, &shapes->floor[bucket],
				       hold ? LM_HOLD_GATHER : LM_AS_PICK) !=
		    LM_WAIT_NOTHING)
			buckets &= ~(1U << bucket);
	}
	return buckets;
}

struct lm_res lm_queues_allow(const struct lm_sched *s, struct lm_queue *group)
{
	struct lm_res room = lm_res_all(LM_UNLIMITED);

	lm_for_each_ancestor(q, group) {
		if (!q->limited)
			continue;
		if (q->state == LM_QUEUE_STOPPED ||
		    q->books.containers >= q->max_containers)
			return (struct lm_res){ 0 };
		lm_for_each_res(r, s->nr_res) {
			s64 most = lm_min(q->max.v[r], q->user_max.v[r]);

			if (most != LM_UNLIMITED)
				room.v[r] = lm_clamp(most - q->books.used.v[r],
						     0, room.v[r]);
		}
	}
	return room;
}

struct lm_res lm_queue_headroom(const struct lm_sched *s,
				struct lm_queue *group)
{
	const struct lm_queue *leaf = lm_queue_named(group);
	struct lm_res room = lm_queues_allow(s, group);

	lm_for_each_res(r, LM_MAX_RESOURCES)
		if (r == LM_MEMORY_MB || leaf->fair_share.v[r] ||
		    r >= s->nr_res)
			room.v[r] = lm_min(room.v[r],
					   leaf->fair_share.v[r] -
						   leaf->books.used.v[r]);
	return room;
}
