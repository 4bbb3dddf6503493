/* SPDX-License-Identifier: Apache-2.0 */
/* A knob is a row. Each table stands beside the code that it tunes. */
#ifndef CORE_CONFIG_KNOB_H
#define CORE_CONFIG_KNOB_H

#include "core/lib/heap.h"
#include "core/lib/util.h"

enum lm_knob_type {
	LM_KNOB_INT, /* an s64; with a @choice, it is written as that names it */
	LM_KNOB_REAL, /* a double */
	LM_KNOB_LIMIT, /* an s64, where -1 is stored as LM_UNLIMITED */
	LM_KNOB_BOUND, /* a LIMIT in a struct lm_bound; between 0 and 1, its part */
};

/* @offset is into struct lm_tunables, a class's state, or struct lm_queue_conf. */
struct lm_knob {
	const char *name;
	const char *unit;
	enum lm_knob_type type;
	size_t offset;
	double def, min, max;
	const char *(*choice)(int index);
	const char *help;
};

/* The values of the global knobs that belong to no class. See their rows. */
struct lm_tunables {
	s64 update_interval_ms;
	s64 half_life_ms;
	s64 silence_ms;
	s64 size_based_weight;
	s64 max_assign;
	s64 max_remote_assign;
	s64 spread;
	s64 assign_half;
	s64 scan_depth;
	double tolerance;
	s64 node_delay_ms;
	s64 rack_delay_ms;
	s64 patience_ms;
	s64 replica_hosts;
	s64 grant_on_ask;
	s64 slow_masters;
	double master_nodes;
	double reserve_nodes;
	s64 reserve_min_mb;
	s64 reserve_min_vcores;
	double deadline_stretch;
	s64 deadline_default_limit_ms;
};

#define LM_DAY_MS 86400000.0

/* A knob is named after the field that holds it. */
#define LM_KNOB(prefix, type, field) \
	.name = "" prefix #field, .offset = offsetof(struct type, field)
#define LM_TUNABLE(prefix, field) LM_KNOB(prefix, lm_tunables, field)

/* The common kinds of value. */
#define LM_KNOB_MS   .unit = "ms", .max = LM_DAY_MS
#define LM_KNOB_PART .type = LM_KNOB_REAL, .unit = "part", .max = 1

/* Every table ends with an empty row, and every list of tables with NULL. */
extern const struct lm_knob lm_queue_knobs[], lm_partition_knobs[];

#define LM_KNOB_IS_DEFAULT 0 /* a row of the second */

/* What a knob is set for. A global knob has no @queue, and most have no @partition. */
struct lm_scope {
	const char *queue; /* a full name, or empty */
	const char *partition; /* or empty */
};

/* A knob's name, taken apart. @scope points into the rest. */
struct lm_knob_ref {
	const struct lm_knob *knob;
	struct lm_scope scope;
	char queue[LM_MAX_NAME], partition[LM_MAX_NAME];
};

/**
 * struct lm_override - one layer's value for one knob
 * @order: Among values set in one call, the later wins.
 * @hidden: A later layer sets the same knob in the same scope.
 */
struct lm_override {
	struct lm_scope scope;
	const struct lm_knob *knob;
	enum lm_layer layer;
	u32 order;
	bool hidden;
	double value;
};

/* An immutable snapshot. @overrides is sorted by queue, partition, knob and layer. */
struct lm_knobs {
	const struct lm_knob *const *tables; /* of the global knobs */
	struct lm_heap heap;
	struct lm_override *overrides;
	size_t nr_overrides;
	bool has_parts; /* some maximum follows the cluster's size */
};

/* Return: 0 or -ENOENT. */
int lm_knob_find(const struct lm_knob *const *tables, const char *name,
		 struct lm_knob_ref *ref, struct lm_error *err);

/* Whether both are for one knob in one scope. */
static inline bool lm_overrides_alike(const struct lm_override *a,
				      const struct lm_override *b)
{
	return a->knob == b->knob && !strcmp(a->scope.queue, b->scope.queue) &&
	       !strcmp(a->scope.partition, b->scope.partition);
}

static inline bool lm_knob_is_part(const struct lm_knob *knob, double value)
{
	return knob->type == LM_KNOB_BOUND && value > 0 && value < 1;
}

/* Return: 0 or -ERANGE. */
int lm_knob_parse(const struct lm_knob *knob, const struct lm_setting *setting,
		  double *value, struct lm_error *err);
struct lm_text lm_knob_format(const struct lm_knob *knob, double value);
struct lm_text lm_knob_bounds(const struct lm_knob *knob);
void lm_knob_store(const struct lm_knob *knob, void *values, double value);
double lm_knob_load(const struct lm_knob *knob, const void *values);

/* Builds the snapshot that follows @old. See lm_knobs_set(). */
int lm_knobs_derive(const struct lm_knobs *old, enum lm_layer layer,
		    const struct lm_setting *settings, size_t nr, size_t *bad,
		    struct lm_knobs **out, struct lm_error *err);
void lm_knobs_free(struct lm_knobs *knobs);

/* Return: the first of the *@nr overrides for @queue, in all partitions. */
const struct lm_override *lm_knobs_of(const struct lm_knobs *knobs,
				      const char *queue, size_t *nr);

/* Stores all those of @scope in @values. */
void lm_knobs_overlay(const struct lm_knobs *knobs, struct lm_scope scope,
		      void *values);

/* Stores the values of a @table of global knobs in @values. */
void lm_knobs_apply(const struct lm_knobs *knobs, const struct lm_knob *table,
		    void *values);

#endif
