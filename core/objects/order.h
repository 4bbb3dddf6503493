/* SPDX-License-Identifier: Apache-2.0 */
/*
 * Keys, and the orders that a queue can keep.
 *
 * Usage is measured in one number: memory, or under drf the dominant resource
 * scaled to the memory that would be the same part of the cluster. Then
 *
 *	key = (usage + lag) / weight
 *
 * A grant or a release moves the usage at once. The update pass moves the lag,
 * which is a decaying mean of usage less entitlement: the distance of a virtual
 * runtime from the clock. Keys are only ever compared between siblings.
 */
#ifndef CORE_OBJECTS_ORDER_H
#define CORE_OBJECTS_ORDER_H

#include "core/config/knob.h"

/* Keys per megabyte at weight 1: 56 bits hold 64 petabytes. */
#define LM_KEY_SCALE 1048576.0

/* Node trees use the low bits of a key for their own ends. */
#define LM_KEY_SPARE_BITS 13
#define LM_KEY_STEP	  (1ULL << LM_KEY_SPARE_BITS)

#define LM_KEY_BITS 56

/* The bits above those, in a queue's key: each tier is served before the next. */
enum lm_tier {
	LM_TIER_UNDER_MIN,
	LM_TIER_WEIGHTED = LM_MAX_RANK + 1, /* less the queue's rank */
	LM_TIER_WEIGHTLESS = LM_TIER_WEIGHTED + LM_MAX_RANK + 1,
	LM_TIER_GUESTS,
};

/**
 * struct lm_standing - of a queue or an application, in its parent's measure
 * @scale:   LM_KEY_SCALE / weight.
 * @quantum: About one of its containers.
 */
struct lm_standing {
	double scale;
	double lag;
	double quantum;
};

struct lm_app;
struct lm_queue;

/**
 * struct lm_order - how a leaf orders its applications
 * @dominant: Measure usage by the dominant resource.
 * @by_priority: A higher priority has a lower @rank.
 * @key:      Its place in line. If NULL, that is its rank.
 * @rank:     Lower ranks are entitled to all they want first; equals share.
 * @queue_key: If set, it orders queues too, and there are no shares: the whole
 *            cluster is one line, in which nothing may overtake.
 */
struct lm_order {
	bool dominant;
	bool by_priority;
	u64 (*key)(const struct lm_app *app, double usage);
	u64 (*rank)(const struct lm_app *app);
	u64 (*queue_key)(const struct lm_sched *s, const struct lm_queue *q);
};

/* By enum lm_policy. */
extern const struct lm_order lm_orders[];
extern const struct lm_knob lm_deadline_knobs[];

/* Lag is bounded, and can take an idle entity only so far below this. */
#define LM_KEY_ORIGIN 0x1p43

static inline u64 lm_usage_key(const struct lm_standing *standing, double usage,
			       int bits)
{
	double key = LM_KEY_ORIGIN + (usage + standing->lag) * standing->scale;

	return (s64)lm_fclamp(key, 0, (double)(1ULL << bits) * 0.99);
}

#endif
