/* SPDX-License-Identifier: Apache-2.0 */
/* Queues, and the hidden groups that the user layer puts inside a leaf. */
#ifndef CORE_OBJECTS_QUEUE_H
#define CORE_OBJECTS_QUEUE_H

#include "core/config/config.h"
#include "core/objects/entity.h"
#include "core/objects/hold.h"
#include "core/objects/order.h"
#include "core/objects/shape.h"

struct lm_user;

/* An application's position in a tree of those that wait to run; see admit.c. */
struct lm_waiter {
	struct lm_rb_node rb;
	u64 key;
	struct lm_rb_root *line; /* NULL if it is in none */
};

/**
 * struct lm_books - what an application or a subtree holds and asks for
 * @promised:  What its containers may still grow by, up to their peaks.
 * @growing:   The part of @promised for which a request of their own waits.
 * @asked_masters: The part of @pending that is for masters.
 * @gathering: What nodes are held for, until large containers fit.
 * @earmarked: What kills are making room for, at its peak. Masters among it are
 *             also in @expected_masters.
 * @evicting:   The part of @used that is to be killed; @evicting_peak has the
 *             same containers at their peaks.
 *
 * A queue counts only what runnable applications ask for. All members are s64.
 */
struct lm_books {
	s64 containers;
	s64 nr_pending;
	s64 nr_masters;
	s64 nr_earmarked;
	struct lm_res used;
	struct lm_res pending;
	struct lm_res masters;
	struct lm_res promised;
	struct lm_res growing;
	struct lm_res asked_masters;
	struct lm_res gathering;
	struct lm_res earmarked;
	struct lm_res expected_masters;
	struct lm_res evicting;
	struct lm_res evicting_peak;
	s64 nr_gathering;
	s64 nr_firm;
	s64 nr_expected_masters;
	s64 nr_evicting;
};

/*
 * A timeline holds queues or applications, never both. So applications sit in
 * a group also when a reload leaves them beside child queues.
 */
enum lm_grouping {
	LM_UNGROUPED,
	LM_ONE_GROUP,
	LM_GROUP_BY_USER,
	LM_GROUP_FOR_LIMITS, /* by user too, in groups that are transparent */
};

/**
 * struct lm_queue - a queue or a group; guarded by lm_global.lock
 * @key:         For comparisons. @ent.key lags while it is its parent's @ahead.
 * @ahead:       A child that belongs before all others in @timeline, or NULL.
 * @unsorted:   References to applications that may be out of order in it.
 * @timeline:    Those of its children that want something.
 * @order:       Of @timeline.
 * @index:       In the pool; node trees know a group by it.
 * @grouping:    LM_UNGROUPED means that @timeline holds applications.
 * @limited:     It has a maximum, or is stopped.
 * @nr_apps:     In the subtree, like @nr_running.
 * @line:        Applications that wait on its limit on running applications.
 * @tier:        An enum lm_tier: its own once it has its minimum.
 * @max:         For today's cluster, like @min.
 * @user_max:    A group that holds more than this gets no further container.
 * @state:       Its own or a stricter ancestor's.
 * @fair_share:  FairScheduler's, as of the last pass.
 * @others_used: What other queues held when an application last came or went here.
 * @transparent: A group that only limits. It has its first application's key,
 *               so the leaf's order is what it would be with no groups.
 * @holds:       On room under its limits.
 * @lasting:     What containers that started by @ms held in update pass @pass.
 * @master_part: Of each of its limits, what masters may take.
 * @guest:       It is, or lies below, lm_sched.guests.
 * @twin:        The queue of the same name that differs in @guest, or NULL.
 * @reordered:   Its applications need new keys or groups after a reload.
 * @name:        NULL in a group, which has a @user instead.
 * @hash:        Its key in lm_sched.find.queues.
 * @link:        In lm_sched.queues.
 * @master_link: In lm_sched.master_queues.
 * @apps:        Those admitted to it, whichever group they sit in.
 */
struct lm_queue {
	struct lm_entity ent;

	u64 key;
	struct lm_rb_root timeline;
	struct lm_queue *ahead;
	struct lm_queue *parent;
	const struct lm_order *order;
	u16 index;
	u8 depth;
	u8 grouping;
	bool limited;
	bool has_min;
	u8 partition;
	u8 state;
	u8 tier;
	u8 nr_unsorted;
	bool transparent;
	bool guest;
	struct lm_standing standing;

	u64 grants[4];
	struct lm_books books;
	struct lm_res max;
	struct lm_res min;
	s64 max_containers;
	u32 nr_apps;
	u32 nr_running;
	struct lm_rb_root line;

	struct lm_list holds;
	struct lm_queue *twin;
	double master_part;
	struct lm_res fair_share;
	struct lm_res others_used;
	struct lm_res user_max;
	u32 nr_children;
	bool reordered;
	u64 preempted;
	u64 hash;
	char *name;
	const struct lm_user *user;
	struct lm_list link;
	struct lm_list master_link;
	struct lm_list apps;
	struct lm_queue_conf conf;
	u32 unsorted[128];
	struct {
		u64 pass;
		s64 ms;
		struct lm_res held;
	} lasting;
	u64 slots[];
};

/* From @first, itself included, up to root. */
#define lm_for_each_ancestor(q, first) \
	for (struct lm_queue * (q) = (first); (q); (q) = (q)->parent)

static inline struct lm_queue *lm_queue_of(struct lm_entity *ent)
{
	return container_of(ent, struct lm_queue, ent);
}

static inline bool lm_queue_within(struct lm_queue *inner,
				   const struct lm_queue *outer)
{
	lm_for_each_ancestor(q, inner)
		if (q == outer)
			return true;
	return false;
}

/* @q itself or, for a group, the queue that it is in. */
static inline const struct lm_queue *lm_queue_named(const struct lm_queue *q)
{
	return q->name ? q : q->parent;
}

/* The queue in whose order the applications of @group are siblings. */
static inline const struct lm_queue *lm_group_line(const struct lm_queue *group)
{
	return group->transparent ? group->parent : group;
}

static inline bool lm_queue_holds_apps(const struct lm_queue *q)
{
	return q->grouping == LM_UNGROUPED;
}

/* A child may be given access that its parent lacks, so only the last level counts. */
static inline bool lm_queue_is_barred(const struct lm_queue *q)
{
	return !q->conf.access && lm_queue_holds_apps(q);
}

/* The child after @ent that passes @filter; after NULL, the first. */
static inline struct lm_entity *lm_child_next(void *base,
					      const struct lm_queue *q,
					      const struct lm_entity *ent,
					      struct lm_filter filter)
{
	struct lm_entity *ahead = q->ahead ? &q->ahead->ent : NULL, *next;

	if (!ent && ahead && lm_masks_pass(&ahead->own, filter))
		return ahead;
	if (!ent || ent == ahead)
		next = lm_timeline_first(base, &q->timeline, filter);
	else
		next = lm_timeline_next(base, ent, filter);
	return next && next == ahead ? lm_timeline_next(base, next, filter) :
				       next;
}

/* In order, but for unsorted applications, which only LM_MASK_ALL finds. */
#define lm_for_each_child(ent, base, q, filter) \
	for ((ent) = NULL; ((ent) = lm_child_next(base, q, ent, filter));)

/* limits.c: what a queue has room for. */

void lm_queue_set_limits(struct lm_sched *s, struct lm_queue *q);
/* CapacityScheduler looks at its limit on masters only at those times. */
void lm_queue_note_others(struct lm_sched *s, struct lm_queue *named);

struct lm_res lm_queue_master_limit(const struct lm_sched *s,
				    const struct lm_queue *q,
				    bool with_earmarked);

/* Masters are limited by leaf, also where a reload has made the leaf a parent. */
static inline bool lm_queue_limits_masters(const struct lm_queue *q)
{
	return q->name ? q->conf.is_leaf : !q->parent->conf.is_leaf;
}

/* Return: LM_WAIT_NOTHING, or why @q itself cannot take one more @form. */
enum lm_reason lm_queue_objection(const struct lm_sched *s,
				  const struct lm_queue *q,
				  const struct lm_form *form,
				  enum lm_strength asker);
bool lm_queues_admit(const struct lm_sched *s, struct lm_queue *group,
		     const struct lm_form *form, enum lm_strength asker);

/* The room under @q's limits for an @asker of @size. Return: in containers. */
s64 lm_queue_room(const struct lm_sched *s, const struct lm_queue *q,
		  enum lm_strength asker, const struct lm_res *size,
		  struct lm_res *room);

/* Those of @buckets that @q itself may have room for. */
u32 lm_queue_fitting(const struct lm_sched *s, const struct lm_queue *q,
		     u32 buckets);

/* What the limits of @group, and of the queues above it, still allow. */
struct lm_res lm_queues_allow(const struct lm_sched *s, struct lm_queue *group);

/* The same, within what its leaf has left of its fair share. */
struct lm_res lm_queue_headroom(const struct lm_sched *s,
				struct lm_queue *group);

/* What an update pass reads. */
static inline void lm_queue_prefetch_all(const struct lm_queue *q)
{
	prefetch_range(q, offsetof(struct lm_queue, books.promised));
	prefetch_range(&q->max, offsetof(struct lm_queue, unsorted) -
					offsetof(struct lm_queue, max));
}

#endif
