/* SPDX-License-Identifier: Apache-2.0 */
/*
 * Scheduling classes: the features that plug into the core. Each is inactive,
 * and costs the heartbeat nothing, until something first uses it.
 */
#ifndef CORE_SCHED_CLASS_H
#define CORE_SCHED_CLASS_H

#include "core/sched/container.h"
#include "core/sched/pick.h"

enum lm_class_id {
	LM_CLASS_PHASE,
	LM_CLASS_GANG,
	LM_CLASS_PREEMPT,
	LM_CLASS_PLAN,
	LM_NR_CLASS_IDS,
};

/**
 * struct lm_class - any operation may be NULL; all but @exit have the lock
 * @heartbeat:        Runs before the ordinary pick, and may grant.
 * @admits:           Whether @node may start a container that fits its room.
 * @update:           The end of an update pass. It may drop the lock.
 * @next_timer:       For lm_next_timer().
 * @container_ending: Before its application is credited.
 * @app_ending:       Before its requests and containers go.
 * @explain:          Return: whether it has given the reason.
 */
struct lm_class {
	int (*heartbeat)(struct lm_sched *s, struct lm_turn *turn);
	bool (*admits)(struct lm_sched *s, struct lm_node *node,
		       const struct lm_form *form);
	void (*update)(struct lm_sched *s);
	s64 (*next_timer)(struct lm_sched *s);
	void (*container_ending)(struct lm_sched *s, struct lm_container *c,
				 u32 flags);
	void (*app_ending)(struct lm_sched *s, struct lm_app *app);
	bool (*explain)(struct lm_sched *s, struct lm_app *app,
			struct lm_why *why);
	void (*exit)(struct lm_sched *s);
};

extern const struct lm_class lm_phase_class, lm_gang_class, lm_preempt_class,
	lm_plan_class;
extern const struct lm_class *const lm_classes[LM_NR_CLASS_IDS];

#define lm_classes_call(s, op, ...)                                         \
	do {                                                                \
		u32 class_id;                                               \
		lm_for_each_bit(class_id, (s)->active_classes)              \
			if (lm_classes[class_id]->op)                       \
				lm_classes[class_id]->op(s, ##__VA_ARGS__); \
	} while (0)

/**
 * struct lm_gangs - guarded by lm_sched.lock
 * @waiting:     Gangs that have not started, oldest first.
 * @limited:     Applications with a time limit.
 * @holder:      The one gang for which room is held, or NULL.
 * @start_ms:    When the holder will have its room; LM_UNLIMITED if unknown.
 * @timer_ms:    When time alone will call for another look.
 * @upheavals:   lm_sched's, at the last look.
 * @looked_at:   lm_sched.heartbeats, likewise.
 * @dirty:       Room has changed since.
 * @urgent:      A gang has; look at the next heartbeat.
 * @out_of_turn: A gang was passed over for ordinary work.
 * @bars_masters: The holder needs room that masters have, so none may start.
 */
struct lm_gangs {
	struct lm_list waiting;
	struct lm_list limited;
	struct lm_app *holder;
	s64 start_ms;
	s64 timer_ms;
	u64 upheavals;
	u64 looked_at;
	u32 nr_waiting;
	bool dirty;
	bool urgent;
	bool out_of_turn;
	bool bars_masters;
	struct lm_seating *seating;
};

/**
 * struct lm_preemption - guarded by lm_sched.lock
 * @victims:  Warned containers, oldest warning first.
 * @next_app: Where the next pass starts to look for the starved.
 * @attempt:  Marks the nodes that were tried in vain for one request.
 */
struct lm_preemption {
	struct lm_list victims;
	s64 timer_ms;
	u32 next_app;
	u32 attempt;
};

/* Where the core needs more of gangs and deadlines than a hook gives. */

int lm_gang_create(struct lm_app *app, s64 size);
void lm_gang_start_app(struct lm_sched *s, struct lm_app *app);

/* A gathering application's asks, state or place have changed. */
void __lm_gang_touch(struct lm_sched *s, struct lm_app *app);
void lm_gang_drop_claim(struct lm_sched *s, struct lm_app *app);
void lm_gang_recovered(struct lm_sched *s, struct lm_app *app);
int lm_gang_take_back(struct lm_sched *s, struct lm_app *app);
void lm_app_start_clock(struct lm_sched *s, struct lm_app *app);
s64 lm_app_deadline(const struct lm_sched *s, const struct lm_app *app);

static inline void lm_gang_touch(struct lm_sched *s, struct lm_app *app)
{
	if (unlikely(app->gathering))
		__lm_gang_touch(s, app);
}

/* For @explain. Return: true. */
__printf(3) bool lm_because(struct lm_why *why, enum lm_reason reason,
			    const char *format, ...);

#endif
