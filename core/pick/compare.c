/* SPDX-License-Identifier: Apache-2.0 */
/* Comparing applications, or groups, where their branches of the hierarchy part. */
#include <math.h>

#include "core/pick/pick.h"

/*
 * Equals differ by a container, and by some lag, most of the time. But one with
 * a tiny share can never fall that far behind, and must still be able to win.
 */
#define LEAST_CONTAINERS 3
#define MOST_OF_SHARE	 0.75

/* In containers: what a group's neediest application can be expected to lack. */
#define USUAL_DEFICIT 1.5

/* A queue has fallen behind once it also lacks this part of its due. */
#define BEHIND 0.01

struct branch {
	u64 key;
	const struct lm_entity *ent;
	const struct lm_standing *standing;
	const struct lm_books *books;
	const struct lm_queue *parent;
	const struct lm_app *app; /* NULL in a queue's */
};

static struct branch queue_branch(const struct lm_queue *q)
{
	return (struct branch){ q->key,	   &q->ent,   &q->standing,
				&q->books, q->parent, NULL };
}

static struct branch app_branch(const struct lm_app *app)
{
	return (struct branch){ app->key,
				&app->ent,
				&app->standing,
				&app->books,
				lm_group_line(app->group),
				app };
}

static double share_of(const struct lm_sched *s, const struct branch *b)
{
	return b->app ? lm_app_share(s, b->app) :
			lm_queue_share(s, (const struct lm_queue *)b->ent);
}

static void climb_to_siblings(struct branch *a, struct branch *b)
{
	while (a->parent != b->parent) {
		if (a->parent->depth >= b->parent->depth)
			*a = queue_branch(a->parent);
		else
			*b = queue_branch(b->parent);
	}
}

static bool sibling_before(const struct branch *a, const struct branch *b)
{
	return lm_key_before(a->key, a->ent->seq, b->key, b->ent->seq);
}

bool lm_app_before(const struct lm_app *a, const struct lm_app *b)
{
	struct branch ours = app_branch(a), theirs = app_branch(b);

	climb_to_siblings(&ours, &theirs);
	return sibling_before(&ours, &theirs);
}

/* Whether @a is first by a minimum or a strict policy, which no tolerance outweighs. */
static bool outranks(struct branch a, struct branch b)
{
	if (a.app && b.app)
		return lm_app_rank(a.app) != lm_app_rank(b.app);
	return a.key >> LM_KEY_BITS == LM_TIER_UNDER_MIN ||
	       (a.key ^ b.key) >> LM_KEY_BITS;
}

static bool far_before(const struct lm_sched *s, struct branch a,
		       struct branch b, const struct lm_res *size, double slack)
{
	double container, lead, share, deficit;

	climb_to_siblings(&a, &b);
	if (!sibling_before(&a, &b))
		return false;
	if (outranks(a, b))
		return true;
	container = lm_measure(s, a.parent->order, size);
	lead = (b.key - a.key) / a.standing->scale / slack;
	share = share_of(s, &a);
	if (share == 0)
		return lead >= container;
	deficit = share - lm_measure(s, a.parent->order, &a.books->used) -
		  a.standing->lag;
	return lead > s->tun.tolerance * share &&
	       lm_fmin(lead, deficit) >
		       lm_fmin(LEAST_CONTAINERS * container,
			       MOST_OF_SHARE *
				       lm_fmin(share,
					       lm_measure(s, a.parent->order,
							  &a.books->pending)));
}

bool lm_app_far_before(const struct lm_sched *s, const struct lm_app *a,
		       const struct lm_app *b, const struct lm_res *size,
		       double slack)
{
	return far_before(s, app_branch(a), app_branch(b), size, slack);
}

bool lm_front_may_lead(const struct lm_sched *s, struct lm_filter filter,
		       const struct lm_request_state *rival)
{
	const struct lm_queue *front = lm_front_group(s, &filter);
	const struct lm_queue *group = lm_group_line(rival->app->group);

	return !front || lm_group_line(front) == group ||
	       far_before(s, queue_branch(lm_group_line(front)),
			  queue_branch(group), lm_request_size(rival), 1);
}

/* What @b holds beyond its share: bounded, so that it cannot unbalance those above. */
static double excess(const struct lm_sched *s, const struct branch *b)
{
	double most = LEAST_CONTAINERS * b->standing->quantum,
	       share = share_of(s, b);
	double over = lm_measure(s, b->parent->order, &b->books->used) - share;

	return share > 0 ? lm_fclamp(over, -most, most) : 0;
}

/*
 * By how much @a is better served than @b: its lead where their branches part,
 * plus the excess of each entity below that on its side, less those on @b's.
 */
static double surplus_over(const struct lm_sched *s, struct branch a,
			   struct branch b)
{
	double sum = 0;

	while (a.parent != b.parent) {
		bool climbs_a = a.parent->depth >= b.parent->depth;
		struct branch *lower = climbs_a ? &a : &b;

		sum += climbs_a ? excess(s, lower) : -excess(s, lower);
		*lower = queue_branch(lower->parent);
	}
	if (sibling_before(&a, &b))
		return a.app || outranks(a, b) ?
			       -INFINITY :
			       sum - (b.key - a.key) / b.standing->scale;
	return a.app || outranks(b, a) ?
		       INFINITY :
		       sum + (a.key - b.key) / a.standing->scale;
}

bool lm_app_needier(const struct lm_sched *s, const struct lm_app *a,
		    const struct lm_app *b)
{
	return surplus_over(s, app_branch(a), app_branch(b)) < 0;
}

bool lm_group_may_be_needier(const struct lm_sched *s,
			     const struct lm_queue *group,
			     const struct lm_app *b)
{
	if (lm_group_line(group) == lm_group_line(b->group))
		return group->key <= b->key;
	return surplus_over(s, queue_branch(lm_group_line(group)),
			    app_branch(b)) <
	       USUAL_DEFICIT * group->standing.quantum;
}

bool lm_queues_fall_behind(const struct lm_sched *s,
			   const struct lm_queue *group)
{
	for (const struct lm_queue *q = group; q->parent; q = q->parent) {
		const struct lm_queue_shares *above =
			lm_queue_shares(s, q->parent);
		const struct lm_order *order = q->parent->order;
		double due = lm_queue_share(s, q);

		/* Room that its parent has not been given is no sibling's gain. */
		if (above && due > 0)
			due *= lm_fmin(
				lm_measure(s, order, &q->parent->books.used) /
					(lm_measure(s, order, &above->amounts) +
					 1),
				1);
		if (due - lm_measure(s, order, &q->books.used) >
		    lm_fmax(BEHIND * due,
			    LEAST_CONTAINERS * q->standing.quantum))
			return true;
	}
	return false;
}
