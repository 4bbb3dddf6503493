// SPDX-License-Identifier: Apache-2.0
/*
 * CapacityScheduler's limits on one user in a leaf.
 *
 * Such a leaf keeps each user's applications in a group, so a user at the limit
 * leaves the timeline in O(log n), as a queue at its maximum does. This class
 * sets each group's limit. Where user_min divides the leaf between its users, it also
 * sets their weights and, under a strict order, their tiers.
 * A user's own weight scales the limit, and the part that user_min gives.
 */
#include <math.h>
#include <stdlib.h>

#include "core/books/books.h"
#include "core/shares/shares.h"

#define LEAST_WEIGHT 1e-6

/* With a smaller part than this, all users are among the first in line. */
#define LEAST_PART 0.01

/* Applications that ask for nothing do not give their user a place in line. */
#define IDLE (1ULL << 63)

extern struct lm_class lm_user_limit_class;

/**
 * struct limits - guarded by lm_global.lock, like the rest here
 * @stale:    A group is new, or has new settings.
 * @capacity: The cluster's, when the limits were last set.
 */
struct limits {
	bool stale;
	struct lm_res capacity;
};

/**
 * struct user_group - one user in a leaf; all but @weight only in weigh()
 * @weight:  The user's own.
 * @rank:    That of the first of them in the leaf's order.
 * @next:    The next group of the leaf.
 */
struct user_group {
	double weight;
	u64 rank;
	bool listed;
	struct lm_queue *next;
};

static struct limits *limits_of(struct lm_sched *s)
{
	return lm_slot(lm_user_limit_class, SCHED, s);
}

static struct user_group *user_of(struct lm_queue *group)
{
	return lm_slot(lm_user_limit_class, QUEUE, group);
}

static bool is_limited_group(const struct lm_queue *q)
{
	return q->user && lm_conf_limits_users(&q->parent->conf);
}

/* The nearest queue that lists the user decides. */
static double own_weight(const struct lm_queue *group)
{
	for (const struct lm_queue *q = group->parent; q; q = q->parent) {
		const struct lm_weighted_user *users = q->conf.user_weights;

		for (size_t i = 0; i < q->conf.nr_user_weights; i++)
			if (!strcmp(users[i].user, group->user->name))
				return fmax(users[i].weight, LEAST_WEIGHT);
	}
	return 1;
}

static void set_limit(struct lm_sched *s, struct lm_queue *group)
{
	const struct lm_queue *leaf = group->parent;
	bool dominant = leaf->parent->order->dominant;

	lm_for_each_res(r, LM_MAX_RESOURCES) {
		s64 step = s->global->config->min_container.v[r] ?: 1;
		double most = r == LM_MEMORY_MB ? leaf->conf.user_max_mb : 0;
		double steps;

		if (leaf->conf.user_max && (dominant || r == LM_MEMORY_MB))
			most = leaf->conf.user_max * s->cluster.capacity.v[r];
		/* Hadoop rounds it up to whole smallest containers, and down once weighed. */
		steps = floor(ceil(most / step * (1 - 1e-7)) *
			      user_of(group)->weight * (1 + 1e-7));
		group->user_max.v[r] =
			most && steps * step <= (double)LM_UNLIMITED / 2 ?
				step * (s64)steps :
				LM_UNLIMITED;
	}
	lm_queue_set_limits(s, group);
}

static void set_place(struct lm_queue *group, u32 tier, double weight)
{
	group->tier = tier;
	group->conf.weight = weight;
	group->standing.scale = LM_KEY_SCALE / weight;
}

/* Return: a list of the groups that hold @leaf's applications. */
static struct lm_queue *list_groups(struct lm_queue *leaf)
{
	struct lm_queue *first = NULL;
	struct lm_app *app;

	lm_list_for_each(app, &leaf->apps, queue_link) {
		struct user_group *user = user_of(app->group);
		bool asks = app->runnable && app->books.nr_pending;
		u64 rank = lm_app_rank(app);

		if (!user->listed) {
			*user = (struct user_group){ user->weight, UINT64_MAX,
						     true, first };
			first = app->group;
		}
		rank |= asks ? 0 : IDLE;
		user->rank = rank < user->rank ? rank : user->rank;
	}
	return first;
}

/* Takes the group with the lowest rank out of the list. */
static struct lm_queue *take_first(struct lm_queue **list)
{
	struct lm_queue **best = list, *group;

	for (; *list; list = &user_of(*list)->next)
		if (user_of(*list)->rank < user_of(*best)->rank)
			best = list;
	group = *best;
	*best = user_of(group)->next;
	user_of(group)->listed = false;
	return group;
}

/* A user who wants less than a whole part leaves the rest to the next in line. */
static double places_taken(const struct lm_sched *s, struct lm_queue *group)
{
	const struct lm_queue *leaf = group->parent;
	const struct lm_order *order = leaf->parent->order;
	double part = leaf->conf.user_min * lm_queue_share(s, leaf);
	double demand = lm_measure(s, order, &group->books.used) +
			lm_measure(s, order, &group->books.pending);

	return demand < part * user_of(group)->weight ? demand / part :
							user_of(group)->weight;
}

/*
 * The first users in line get user_min of the leaf each, by weight, until it is shared out.
 * Those that follow get what is left over, one after another.
 */
static void weigh(const struct lm_sched *s, struct lm_queue *leaf)
{
	struct lm_queue *list = list_groups(leaf);
	u32 tier = LM_TIER_WEIGHTED;

	if (leaf->order->rank && leaf->conf.user_min >= LEAST_PART) {
		for (double left = 1 / leaf->conf.user_min;
		     list && left > 1e-6;) {
			struct lm_queue *group = take_first(&list);

			set_place(group, tier,
				  fmin(user_of(group)->weight, left));
			left -= places_taken(s, group);
		}
		while (list && ++tier < LM_TIER_WEIGHTLESS)
			set_place(take_first(&list), tier, 1);
	}
	for (; list; list = user_of(list)->next) {
		user_of(list)->listed = false;
		set_place(list, tier, user_of(list)->weight);
	}
}

static void update(struct lm_sched *s)
{
	struct lm_queue *q;

	*limits_of(s) = (struct limits){ .capacity = s->cluster.capacity };
	lm_list_for_each(q, &s->queues, link)
		if (q->grouping == LM_GROUP_BY_USER && !q->conf.per_user &&
		    lm_conf_divides_users(&q->conf))
			weigh(s, q);
	lm_list_for_each(q, &s->queues, link) {
		if (!is_limited_group(q))
			continue;
		set_limit(s, q);
		lm_queue_requeue_up(s, q, false);
	}
}

static int heartbeat(struct lm_sched *s,
		     struct lm_turn *turn __attribute__((unused)))
{
	const struct limits *limits = limits_of(s);

	if (limits->stale || memcmp(&limits->capacity, &s->cluster.capacity,
				    sizeof(limits->capacity)) != 0)
		update(s);
	return 0;
}

static void configured(struct lm_sched *s, struct lm_queue *q)
{
	if (!is_limited_group(q))
		return;
	lm_class_activate(s, lm_user_limit_class);
	limits_of(s)->stale = true;
	user_of(q)->weight = own_weight(q);
	set_limit(s, q);
}

struct lm_class lm_user_limit_class = {
	.slot_size = { [LM_SLOT_SCHED] = sizeof(struct limits),
		       [LM_SLOT_QUEUE] = sizeof(struct user_group) },
	.configured = configured,
	.heartbeat = heartbeat,
	.update = update,
};
