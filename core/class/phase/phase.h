/* SPDX-License-Identifier: Apache-2.0 */
/*
 * Phases, after PRISM (Zhang et al., IEEE Transactions on Cloud Computing, 2015):
 * a task holds only what its present phase needs.
 *
 * A task starts or grows only if all on its node can still reach their peaks. A
 * paused task gives up everything but its memory, so for memory that takes an
 * order in which they can finish, which is found as Dijkstra's banker does it. Of
 * the other resources, each needs only its peak beside those who will not end.
 */
#ifndef CORE_CLASS_PHASE_PHASE_H
#define CORE_CLASS_PHASE_PHASE_H

#include "core/pick/pick.h"

/**
 * struct lm_growth - guarded by lm_global.lock
 * @want:     A reference.
 * @req:      Once its patience is up, a request for what it lacks, so that
 *            preemption can make the room; the pick never sees it.
 * @promised: The part of that which is in lm_books.growing.
 */
struct lm_growth {
	struct lm_container *container;
	struct lm_shape *want;
	struct lm_request_state *req;
	struct lm_res promised;
	s64 since_ms;
	struct lm_list link;
};

static inline bool lm_growth_is_held(const struct lm_growth *growth)
{
	return growth->req && growth->req->nr_held;
}

/* The knobs, and a count. Guarded by lm_global.lock. */
struct lm_phases {
	s64 enabled, patience_ms;
	double overcommit;
	u64 nr_growing;
	s64 last_asked_ms; /* to grow */
};

extern struct lm_class lm_phase_class;

/* All partitions use the default one's, since a node may move with its growths. */
#define lm_phases(s)                                        \
	((struct lm_phases *)lm_slot(lm_phase_class, SCHED, \
				     lm_default_sched(s)))
#define lm_growth_of(c) \
	(*(struct lm_growth **)lm_slot(lm_phase_class, CONTAINER, c))

/* Those that wait on @node, longest first. */
static inline struct lm_list *lm_node_growths(struct lm_node *node)
{
	struct lm_list *head = lm_slot(lm_phase_class, NODE, node);

	if (!lm_list_linked(head))
		lm_list_init(head);
	return head;
}

/* deadlock.c */

/**
 * struct lm_trial - a node, with @form added to it or in place of @replaced
 * @wary: Tasks without phases are not counted on to end, any more than masters.
 */
struct lm_trial {
	struct lm_node *node;
	const struct lm_form *form;
	const struct lm_container *replaced;
	enum lm_strength asker;
	bool wary;
};

bool lm_trial_is_safe(const struct lm_sched *s, const struct lm_trial *trial);
bool lm_trial_overcommits(const struct lm_sched *s,
			  const struct lm_trial *trial);

static inline bool lm_safe_as(const struct lm_sched *s,
			      const struct lm_container *c,
			      const struct lm_form *form, bool wary)
{
	return lm_trial_is_safe(s, &(struct lm_trial){ c->node, form, c,
						       LM_HOLD_FIRM, wary });
}

/* The queue that has no room for @c to become @form, or NULL. */
const struct lm_queue *lm_queue_in_the_way(const struct lm_sched *s,
					   const struct lm_container *c,
					   const struct lm_form *form);

/* resize.c */

/* Does nothing to a container that does not wait to grow. */
void lm_growth_end(struct lm_sched *s, struct lm_container *c);

/* Makes or withdraws @growth->req. If memory runs out, it has none. */
void lm_growth_ask(struct lm_sched *s, struct lm_growth *growth, bool asks);

#endif
