/* SPDX-License-Identifier: Apache-2.0 */
/* Queues, and the hidden groups that the user layer puts inside a leaf. */
#ifndef CORE_SCHED_QUEUE_H
#define CORE_SCHED_QUEUE_H

#include "core/sched/config.h"
#include "core/sched/entity.h"
#include "core/sched/list.h"
#include "core/sched/order.h"
#include "core/sched/shape.h"

#define LM_ROOT "root"

struct lm_user;

/**
 * struct lm_books - what an application or a subtree holds and asks for
 * @promised_mb: What its phased tasks may still grow by.
 * @held:        What nodes are being held for.
 * @doomed:      The part of @used that is to be preempted.
 *
 * A queue counts only what runnable applications ask for.
 */
struct lm_books {
	s64 containers;
	s64 nr_pending;
	s64 promised_mb;
	s64 nr_masters;
	struct lm_res used;
	struct lm_res pending;
	struct lm_res masters;
	struct lm_res held;
	struct lm_res doomed;
};

/*
 * A timeline holds queues or applications, never both. So applications sit in
 * a group also when a reload leaves them beside child queues.
 */
enum lm_grouping { LM_UNGROUPED, LM_ONE_GROUP, LM_GROUP_BY_USER };

/**
 * struct lm_queue - a queue or a group; guarded by lm_sched.lock
 * @key:         For comparisons. @ent.key lags while it is its parent's @ahead.
 * @ahead:       A child that belongs before all others in @timeline, or NULL.
 * @misplaced:   References to applications that may be out of order in it.
 * @timeline:    Those of its children that want something.
 * @order:       Of @timeline.
 * @index:       In the pool; node trees know a group by it.
 * @grouping:    LM_UNGROUPED means that @timeline holds applications.
 * @limited:     It has a maximum, or is stopped.
 * @nr_apps:     In the subtree, like @nr_running.
 * @max:         For today's cluster.
 * @state:       Its own or a stricter ancestor's.
 * @fair_share:  FairScheduler's, as of the last pass.
 * @kept:        If it @keeps, room below @max that smaller containers must leave.
 * @next_kept:   During a pass, what @kept is to become.
 * @kept_want:   The part of its share that the asker of that lacks.
 * @gang_claim:  Kept free below @max for gangs that wait, like @gang_members.
 * @reordered:   Its applications need new keys or groups after a reload.
 * @fed_ms:      When it last held its minimum.
 * @name:        NULL in a group, which has a @user instead.
 * @link:        In lm_sched.queues.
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
	bool weightless;
	u8 state;
	u32 nr_misplaced;
	struct lm_standing standing;

	u64 grants[4];
	struct lm_books books;
	struct lm_res max;
	s64 max_containers;
	u32 nr_apps;
	u32 nr_running;

	bool keeps;
	double kept_want;
	struct lm_res kept;
	struct lm_res next_kept;
	struct lm_res gang_claim;
	s64 gang_members;
	struct lm_res fair_share;
	u32 nr_children;
	bool reordered;
	u64 preempted;
	s64 fed_ms;
	char *name;
	const struct lm_user *user;
	struct lm_list link;
	struct lm_list apps;
	struct lm_queue_conf conf;
	u32 misplaced[128];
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

static inline bool lm_queue_holds_apps(const struct lm_queue *q)
{
	return q->grouping == LM_UNGROUPED;
}

/* The child after @ent that passes @filter; after NULL, the first. */
static inline struct lm_entity *lm_child_next(void *base,
					      const struct lm_queue *q,
					      const struct lm_entity *ent,
					      struct lm_filter filter)
{
	struct lm_entity *ahead = q->ahead ? &q->ahead->ent : NULL, *next;

	if (!ent && ahead && lm_lanes_pass(&ahead->own, filter))
		return ahead;
	if (!ent || ent == ahead)
		next = lm_timeline_first(base, &q->timeline, filter);
	else
		next = lm_timeline_next(base, ent, filter);
	return next && next == ahead ? lm_timeline_next(base, next, filter) :
				       next;
}

/* In order, but for misplaced applications, which only LM_LANE_WANT finds. */
#define lm_for_each_child(ent, base, q, filter) \
	for ((ent) = NULL; ((ent) = lm_child_next(base, q, ent, filter));)

/* queue.c: names, creation and removal. */

/* Checks @name and writes it with "root." in front. Return: 0 or -EINVAL. */
int lm_queue_full_name(const char *name, char full[LM_MAX_NAME],
		       struct lm_error *err);
struct lm_queue *lm_queue_find(const struct lm_sched *s, const char *name);

/* These find, or create with any missing ancestors. On failure, undo. */
int lm_queue_get(struct lm_sched *s, const char *name, struct lm_queue **out);
int lm_group_get(struct lm_sched *s, struct lm_queue *q,
		 enum lm_grouping grouping, const struct lm_user *user,
		 struct lm_queue **out);
struct lm_queue *lm_queue_newest(const struct lm_sched *s);

/* Removes those made since @newest was, within this hold of the lock. */
void lm_queues_undo(struct lm_sched *s, struct lm_queue *newest);

/* Context: the update pass, which may therefore keep pointers to queues. */
void lm_queues_sweep(struct lm_sched *s);
void lm_queues_exit(struct lm_sched *s);

enum lm_grouping lm_queue_grouping(const struct lm_queue *q,
				   const struct lm_queue_conf *conf);
void lm_queue_reconfigure(struct lm_sched *s, struct lm_queue *q);

/* limits.c: what a queue has room for. */

void lm_queue_set_limits(struct lm_sched *s, struct lm_queue *q);
struct lm_res lm_queue_master_limit(const struct lm_sched *s,
				    const struct lm_queue *q);

/* Return: LM_WAIT_NOTHING, or why @q itself cannot take one more @form. */
enum lm_reason lm_queue_objection(const struct lm_sched *s,
				  const struct lm_queue *q,
				  const struct lm_form *form);
bool lm_queues_admit(const struct lm_sched *s, struct lm_queue *group,
		     const struct lm_form *form);

/* Those of @classes that @q itself may have room for. */
u32 lm_queue_fitting(const struct lm_sched *s, const struct lm_queue *q,
		     u32 classes);

/* requeue.c: keys and lanes. */

/* Brings @q's entity up to date. Return: whether its lanes changed. */
bool lm_queue_requeue(struct lm_sched *s, struct lm_queue *q);

/* The same for ancestors: all if usage changed, else as far as lanes do. */
void lm_queue_requeue_up(struct lm_sched *s, struct lm_queue *first, bool all);
void lm_queues_requeue(struct lm_sched *s);

/* After a change to the cluster's size or to what masters hold. */
void lm_queues_requeue_masters(struct lm_sched *s);

/* settle.c */

/* Gives it a key and lanes. Return: whether its lanes changed. */
bool lm_queue_position(struct lm_sched *s, struct lm_queue *q, u64 key,
		       const struct lm_lanes *lanes);

/* Puts every application of @group where its key says. */
void lm_group_settle(struct lm_sched *s, struct lm_queue *group);

#endif
