/* SPDX-License-Identifier: Apache-2.0 */
/*
 * Scheduling classes: the features that plug into the core. The core knows a
 * class only by this table, and sched/classes.c lists them all. A class is
 * inactive, and costs a heartbeat nothing, until it activates itself. That holds
 * for all partitions, but each has a slot of its own.
 */
#ifndef CORE_OBJECTS_CLASS_H
#define CORE_OBJECTS_CLASS_H

#include "core/objects/container.h"

struct lm_turn;

/* Each of these objects ends with a slot, zeroed, for every class's own state. */
enum lm_slot {
	LM_SLOT_SCHED,
	LM_SLOT_QUEUE,
	LM_SLOT_APP,
	LM_SLOT_REQUEST,
	LM_SLOT_NODE,
	LM_SLOT_CONTAINER,
	LM_NR_SLOTS
};

#define lm_slot(class, kind, object)        \
	((void *)((char *)(object)->slots + \
		  (class).slot_offset[LM_SLOT_##kind]))

/**
 * struct lm_class - any member may be left out; operations run under the lock
 * @knobs:       Their values live in its LM_SLOT_SCHED.
 * @bit:         With @slot_offset, set once before the first scheduler is made.
 *
 * Called for every class:
 * @init:        A partition is new, and has no queue yet. It may replace the picker.
 * @configured:  @q is new, or the settings have changed.
 * @app_start:   The last step of an arrival that may fail. Nothing undoes it.
 * @peaked:      A request has named a peak. It may change @form.
 * @recovered:   Before a recovered container is booked, with the host's @flags.
 *
 * Called only for the active:
 * @app_changed: It has new asks, state, queue or blacklist. Only if it is gated,
 *               or has just asked and is in several partitions.
 * @host_counted: @req's count at a host has been set. Not with node trees.
 * @app_ending:  Before its requests and containers go.
 * @container_ending: Before its application is credited.
 * @take_back:   Return: 1 if it has undone @c, 0 if @c is not its own, or -errno.
 * @heartbeat:   Runs before the ordinary pick, and may grant.
 * @admits:      Whether @node may start a container that fits its room.
 * @update:      The end of an update pass. It may drop the lock. It calls
 *               lm_wake_at() if time alone will change what the class does.
 * @explain:     @req is the first that the pick could grant, or NULL.
 *               Return: whether it has given the reason.
 */
struct lm_class {
	size_t slot_size[LM_NR_SLOTS];
	const struct lm_knob *knobs;
	u32 bit;
	u32 slot_offset[LM_NR_SLOTS];

	void (*init)(struct lm_sched *s);
	void (*exit)(struct lm_sched *s);
	void (*configured)(struct lm_sched *s, struct lm_queue *q);
	int (*app_start)(struct lm_sched *s, struct lm_app *app,
			 const struct lm_app_opts *opts);
	void (*peaked)(struct lm_sched *s, struct lm_form *form);
	void (*recovered)(struct lm_sched *s, struct lm_container *c,
			  u32 flags);
	void (*stats)(struct lm_sched *s, struct lm_stats *stats);

	void (*app_changed)(struct lm_sched *s, struct lm_app *app);
	void (*host_counted)(struct lm_sched *s, struct lm_request_state *req,
			     const struct lm_pref *pref);
	void (*app_ending)(struct lm_sched *s, struct lm_app *app);
	void (*container_started)(struct lm_sched *s, struct lm_container *c);
	void (*container_ending)(struct lm_sched *s, struct lm_container *c,
				 u32 flags);
	int (*take_back)(struct lm_sched *s, struct lm_container *c);
	int (*heartbeat)(struct lm_sched *s, struct lm_turn *turn);
	bool (*admits)(struct lm_sched *s, struct lm_node *node,
		       const struct lm_form *form, enum lm_strength asker);
	void (*update)(struct lm_sched *s);
	bool (*explain)(struct lm_sched *s, struct lm_app *app,
			const struct lm_request_state *req, struct lm_why *why);
};

/* Visits those that have @op, out of @which: active or all. */
#define lm_for_each_class(class, s, which, op)                             \
	for (u32 class##_rest = (s)->global->classes.which; class##_rest;  \
	     class##_rest &= class##_rest - 1)                             \
		if (((class) = (s)->global->classes                        \
				       .list[__builtin_ctz(class##_rest)]) \
			    ->op)

#define lm_classes_call(s, which, op, ...)             \
	do {                                           \
		const struct lm_class *class;          \
		lm_for_each_class(class, s, which, op) \
			class->op(s, ##__VA_ARGS__);   \
	} while (0)

#define lm_class_activate(s, class) ((s)->global->classes.active |= (class).bit)

/* For @explain: the first sentence, which returns true, and any further one. */
__printf(3) bool lm_because(struct lm_why *why, enum lm_reason reason,
			    const char *format, ...);
__printf(2) void lm_and(struct lm_why *why, const char *format, ...);

#endif
