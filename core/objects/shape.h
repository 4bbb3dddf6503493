/* SPDX-License-Identifier: Apache-2.0 */
/*
 * Container sizes, shared by all that have them, and sorted into 32 buckets.
 *
 * A set of buckets is one word, so every tree can record which buckets lie
 * below each of its nodes, and a search can pass over whole subtrees that are
 * too large for the room on offer or for a queue. While few sizes are in use,
 * each has a bucket to itself. After that a bucket is "mixed": its floor is only
 * a lower bound, and what a search finds is checked again.
 */
#ifndef CORE_OBJECTS_SHAPE_H
#define CORE_OBJECTS_SHAPE_H

#include "core/lib/map.h"
#include "core/lib/res.h"
#include "core/objects/constraint.h"

#define LM_BUCKET_BITS 5
#define LM_NR_BUCKETS  (1 << LM_BUCKET_BITS)

#define LM_FORM_MASTER (1U << 0)
#define LM_FORM_PHASED (1U << 1) /* it may pause until it can grow */
#define LM_FORM_GROWTH (1U << 2) /* what a container waits to grow by */

/* @peak is never below @size, and equals it unless the form is phased. */
struct lm_form {
	u64 flags;
	struct lm_res size;
	struct lm_res peak;
	struct lm_constraint
		*constraint; /* or NULL; a shape's is a reference */
};

/**
 * struct lm_shape - an interned form; guarded by lm_global.lock
 * @refs:     Requests and containers.
 * @requests: While this is not 0, the shape is a member of @bucket.
 * @slots:    How many would fit the empty nodes that its rules allow, or with
 *            @partial at least so many. It holds for the partition and
 *            generation that are @counted.
 */
struct lm_shape {
	u32 refs;
	u32 requests;
	u32 bucket;
	struct lm_form form;
	s64 slots;
	u64 counted;
	bool partial;
};

/**
 * struct lm_shapes - guarded by lm_global.lock
 * @used:    Buckets that have members.
 * @mixed:   Those whose members may be larger than the floor.
 * @masters: Those whose members are all masters.
 * @rule_bits: Those that a constraint has to itself; @rules says which.
 * @others:  The constraints that share LM_OTHER_RULES.
 * @rules_generation: Rises when one with rules on attributes gains or loses its bit.
 */
struct lm_shapes {
	struct lm_hash by_form, constraints, attributes;
	u32 used;
	u32 mixed;
	u32 masters;
	u32 rule_bits;
	u64 rules_generation, last_serial;
	struct lm_list others;
	const struct lm_constraint *rules[32];
	u32 members[LM_NR_BUCKETS];
	struct lm_form floor[LM_NR_BUCKETS];
};

/* Return: a new reference, or NULL if memory ran out. */
struct lm_shape *lm_shape_get(struct lm_sched *s, const struct lm_form *form);
void __lm_shape_free(struct lm_sched *s, struct lm_shape *shape);

static inline void lm_shape_put(struct lm_sched *s, struct lm_shape *shape)
{
	if (!--shape->refs)
		__lm_shape_free(s, shape);
}

/* Counts one more request of this shape. Return: whether a floor has fallen, or become mixed. */
bool lm_shape_join(struct lm_sched *s, struct lm_shape *shape);
void lm_shape_leave(struct lm_sched *s, struct lm_shape *shape);

/* Those of @buckets whose floor fits in @room. */
static inline u32 lm_shapes_fitting(const struct lm_shapes *shapes, u32 buckets,
				    const struct lm_res *room, u32 nr_res)
{
	u32 bucket;

	lm_for_each_bit(bucket, buckets)
		if (!lm_res_fits(&shapes->floor[bucket].size, room, nr_res))
			buckets &= ~(1U << bucket);
	return buckets;
}

void lm_shapes_exit(struct lm_shapes *shapes);

#endif
