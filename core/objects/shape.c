// SPDX-License-Identifier: Apache-2.0
#include <math.h>

#include "core/objects/sched.h"

/* Past this many buckets, only a size unlike all the others opens a new one. */
#define EXACT_BUCKETS 20

/* Past this many, only other flags do, which are UNLIKE apart. */
#define SIZE_BUCKETS 26
#define UNLIKE	     32

static u64 form_hash(const struct lm_form *form)
{
	u64 hash = form->flags + (uintptr_t)form->constraint;

	lm_for_each_res(r, LM_MAX_RESOURCES)
		hash = (hash + form->size.v[r]) * 0x9e3779b97f4a7c15ULL +
		       form->peak.v[r];
	return hash;
}

static bool form_matches(const void *shape, const void *form)
{
	return !memcmp(&((const struct lm_shape *)shape)->form, form,
		       sizeof(struct lm_form));
}

struct lm_shape *lm_shape_get(struct lm_sched *s, const struct lm_form *form)
{
	struct lm_hash *map = &s->global->shapes.by_form;
	u64 hash = form_hash(form);
	struct lm_shape *shape = lm_map_match(map, hash, form_matches, form);

	if (!shape) {
		if (lm_map_reserve(map, 1))
			return NULL;
		shape = lm_zalloc(sizeof(*shape));
		if (!shape)
			return NULL;
		shape->form = *form;
		if (form->constraint)
			form->constraint->refs++;
		lm_map_insert(map, hash, shape);
	}
	shape->refs++;
	return shape;
}

void __lm_shape_free(struct lm_sched *s, struct lm_shape *shape)
{
	lm_map_remove(&s->global->shapes.by_form, form_hash(&shape->form),
		      shape);
	lm_constraint_put(s, shape->form.constraint);
	lm_free(shape);
}

/* In doublings. Masters and workers meet different limits, so lie far apart. */
static double distance(const struct lm_form *a, const struct lm_form *b)
{
	double sum = a->flags == b->flags ? 0 : UNLIKE;

	lm_for_each_res(r, LM_MAX_RESOURCES)
		if (a->size.v[r] != b->size.v[r])
			sum += fabs(log2((a->size.v[r] + 0.5) /
					 (b->size.v[r] + 0.5)));
	return sum;
}

static bool is_floor(const struct lm_form *form, const struct lm_form *floor)
{
	return !memcmp(form, floor, offsetof(struct lm_form, constraint));
}

/* Return: the bucket that @form should share, or -1 if it should have its own. */
static int bucket_to_share(const struct lm_shapes *shapes,
			   const struct lm_form *form)
{
	int used = __builtin_popcount(shapes->used), nearest = -1;
	double least = used < SIZE_BUCKETS  ? 1 :
		       used < LM_NR_BUCKETS ? UNLIKE :
					      INFINITY;
	u32 bucket;

	lm_for_each_bit(bucket, shapes->used)
		if (is_floor(form, &shapes->floor[bucket]))
			return bucket;
	if (used < EXACT_BUCKETS)
		return -1;
	lm_for_each_bit(bucket, shapes->used) {
		double d = distance(&shapes->floor[bucket], form);

		if (d < least) {
			least = d;
			nearest = bucket;
		}
	}
	return nearest;
}

bool lm_shape_join(struct lm_sched *s, struct lm_shape *shape)
{
	struct lm_shapes *shapes = &s->global->shapes;
	struct lm_form *floor, before;
	int shared;
	u32 bit, mixed = shapes->mixed;

	if (shape->requests++)
		return false;
	lm_constraint_join(shapes, shape->form.constraint, 1);
	shared = bucket_to_share(shapes, &shape->form);
	shape->bucket = shared < 0 ? __builtin_ctz(~shapes->used) : shared;
	bit = 1U << shape->bucket;
	floor = &shapes->floor[shape->bucket];
	if (shared < 0)
		*floor = shape->form;
	else if (!is_floor(&shape->form, floor))
		shapes->mixed |= bit;
	floor->constraint = NULL;
	shapes->used |= bit;
	shapes->members[shape->bucket]++;

	before = *floor;
	floor->flags &= shape->form.flags;
	lm_res_lower(&floor->size, &shape->form.size);
	lm_res_lower(&floor->peak, &shape->form.peak);
	shapes->masters &= ~bit;
	if (floor->flags & LM_FORM_MASTER)
		shapes->masters |= bit;
	return mixed != shapes->mixed ||
	       memcmp(&before, floor, sizeof(before)) != 0;
}

void lm_shape_leave(struct lm_sched *s, struct lm_shape *shape)
{
	struct lm_shapes *shapes = &s->global->shapes;
	u32 bit = 1U << shape->bucket;

	if (--shape->requests)
		return;
	lm_constraint_join(shapes, shape->form.constraint, -1);
	if (--shapes->members[shape->bucket])
		return;
	shapes->used &= ~bit;
	shapes->mixed &= ~bit;
	shapes->masters &= ~bit;
}

static void free_all(struct lm_hash *map)
{
	void *object;

	lm_map_for_each(object, map)
		lm_free(object);
	lm_map_exit(map);
}

void lm_shapes_exit(struct lm_shapes *shapes)
{
	free_all(&shapes->attributes);
	free_all(&shapes->constraints);
	free_all(&shapes->by_form);
}
