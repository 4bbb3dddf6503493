/* SPDX-License-Identifier: Apache-2.0 */
/* Containers that are to be killed: first warned, then killed or spared. */
#ifndef CORE_POLICY_VICTIM_H
#define CORE_POLICY_VICTIM_H

#include "core/sched/sched.h"

/**
 * struct lm_victim - guarded by lm_sched.lock
 * @heir: Who needs the room, as long as it still has @heir_seq.
 * @link: In lm_preemption.victims until it is killed.
 */
struct lm_victim {
	struct lm_container *container;
	struct lm_app *heir;
	u32 heir_seq;
	s64 kill_ms;
	struct lm_list link;
	struct lm_posted warning;
	struct lm_posted killing;
};

/* Counts @c as doomed and posts the warning. Return: 0 or -ENOMEM. */
int lm_victim_warn(struct lm_sched *s, struct lm_container *c,
		   struct lm_app *heir, s64 kill_ms);
void lm_victim_kill(struct lm_sched *s, struct lm_victim *victim);

/* Takes its notices back, if they have not been collected, and frees it. */
void lm_victim_spare(struct lm_sched *s, struct lm_victim *victim);

/* Spares those warned after @mark, which was lm_preemption.victims.prev. */
void lm_victims_undo(struct lm_sched *s, const struct lm_list *mark);

/* Gives up what a claim can no longer expect, so that it is sought elsewhere. */
void lm_claim_shrink(struct lm_sched *s, struct lm_node *node);

/* Kills those whose time is up, if their room is still needed. */
void lm_victims_settle(struct lm_sched *s);
void lm_victims_exit(struct lm_sched *s);

static inline bool lm_victim_killed(const struct lm_victim *victim)
{
	return !lm_list_linked(&victim->link);
}

/* The lowest queue that @more, and what is held for it, would take past its maximum. */
const struct lm_queue *lm_queue_overrun(const struct lm_sched *s,
					const struct lm_app *app,
					const struct lm_res *more,
					bool with_warned);

/* What @node will have free once all that lingers, or is doomed, has gone. */
struct lm_res lm_node_coming(const struct lm_sched *s, struct lm_node *node,
			     bool with_warned);

#endif
