/* SPDX-License-Identifier: Apache-2.0 */
/* The state of preemption. All of it is guarded by lm_global.lock. */
#ifndef CORE_CLASS_PREEMPT_PREEMPT_H
#define CORE_CLASS_PREEMPT_PREEMPT_H

#include "core/books/victim.h"
#include "core/pick/pick.h"

/**
 * struct lm_preemption - the knobs, and the rest
 * @warned:      In the round that lasts until @round_end_ms.
 * @evictions:   Those whose grace is running, oldest first.
 * @thorough_ms: When a large cluster may next have every container considered.
 * @settles_ms:  When the room of the last kill will have been given out; 0 before any.
 * @next_app:    Where the next pass starts to look for the starved.
 * @attempt:     A node whose slot holds this was tried in vain for this request.
 */
struct lm_preemption {
	s64 enabled, grace_ms, masters, balance, observe_only, round_ms;
	double utilization, round_part;
	struct lm_res warned;
	s64 round_end_ms;
	struct lm_list evictions;
	s64 thorough_ms, settles_ms;
	u32 next_app, attempt;
};

/**
 * struct lm_eviction - an application's slot: the warnings that are out for it
 * @satisfied_ms: When it last held enough of its share not to preempt.
 * @beneficiary:  The application, while its grace is running; else NULL.
 * @kill_ms:      The end of that grace, or of the last one that was only observed.
 * @put_off:      It has been moved once, for a kill in another partition.
 * @victims:      In the order in which they were chosen.
 */
struct lm_eviction {
	s64 satisfied_ms;
	struct lm_app *beneficiary;
	s64 kill_ms;
	bool put_off;
	struct lm_list victims;
	struct lm_list link;
};

/**
 * struct lm_ranks_seen - in a leaf with a strict order, so that no kill breaks it
 * @last_starved: The last that is short of its share; 0 if none is.
 * @first_graced: The first that must wait out a grace to plan more; UINT64_MAX if none must.
 */
struct lm_ranks_seen {
	u64 last_starved, first_graced;
};

#define LM_KILL_SECONDS 64

/**
 * struct lm_preempt_queue - a queue's slot
 * @satisfied_ms: When it last held its minimum, plus 1.
 * @high_water:   What it held before the last kill by one of its applications of
 *                another of them, or 0. Its place in line goes by no less than this,
 *                until one of its containers ends or is killed for an outsider.
 * @seen:         By this pass so far, and @seen_before, by the last.
 * @kills:        In it and below it: a ring, by the second, up to @last_second.
 */
struct lm_preempt_queue {
	s64 satisfied_ms;
	double high_water;
	struct lm_ranks_seen seen, seen_before;
	s64 last_second;
	u32 kills[LM_KILL_SECONDS];
};

extern struct lm_class lm_preempt_class;

#define lm_preemption(s) \
	((struct lm_preemption *)lm_slot(lm_preempt_class, SCHED, s))
#define lm_eviction_for(app) \
	((struct lm_eviction *)lm_slot(lm_preempt_class, APP, app))
#define lm_preempt_queue(q) \
	((struct lm_preempt_queue *)lm_slot(lm_preempt_class, QUEUE, q))
#define lm_node_tried(node) ((u32 *)lm_slot(lm_preempt_class, NODE, node))

#endif
