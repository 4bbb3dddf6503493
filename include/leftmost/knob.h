/* SPDX-License-Identifier: Apache-2.0 */
/* Knobs: named settings that can change while the scheduler runs. */
#ifndef LEFTMOST_KNOB_H
#define LEFTMOST_KNOB_H

#include <leftmost/types.h>

#define LM_MAX_KNOB_VALUE 32 /* bytes in a value as text, with its NUL */

/*
 * Who set a knob. A later layer hides the earlier ones, and a change to a value
 * that is hidden logs a warning.
 */
enum lm_layer {
	LM_LAYER_DEFAULT,
	LM_LAYER_CONFIG, /* lm_configure(), and so lm_hadoop_apply() */
	LM_LAYER_START, /* the host's own settings, such as a sysctl file */
	LM_LAYER_LIVE, /* sysctl -w */
};

/*
 * A queue's knob is "queue.<full name>.<knob>", and may precede the queue. Those
 * that it has in one partition have "partition.<name>." in front.
 */
struct lm_setting {
	const char *name;
	const char *value;
};

/**
 * lm_knobs_set() - set knobs, all or none
 * @layer: LM_LAYER_START replaces that whole layer. LM_LAYER_LIVE adds to its
 *         layer, and there a NULL value withdraws the earlier one.
 * @bad:   If not NULL, receives the index of the setting that was refused.
 *
 * Return: 0, -ENOENT (@err offers the nearest name) or -ERANGE (a bad value;
 * @err gives the bounds).
 */
LM_API int lm_knobs_set(struct lm_sched *s, enum lm_layer layer,
			const struct lm_setting *settings, size_t nr,
			size_t *bad, struct lm_error *err);

/* Returns what lm_knobs_set() would for these names and values. @s may be NULL. */
LM_API int lm_knobs_check(struct lm_sched *s, const struct lm_setting *settings,
			  size_t nr, size_t *bad, struct lm_error *err);

/* The bounds of a knob that is a number. Return: 0, -ENOENT or -EINVAL. */
LM_API int lm_knob_range(const char *name, double *min, double *max);

/* Writes the value in effect. Return: its enum lm_layer, or -ENOENT. */
LM_API int lm_knob_get(struct lm_sched *s, const char *name,
		       char value[LM_MAX_KNOB_VALUE], struct lm_error *err);

/**
 * struct lm_knob_info - a knob's row and value; valid during the callback
 * @unit:   May be empty.
 * @bounds: Such as "0 to 60000" or "pack, spread".
 * @layer:  An enum lm_layer.
 * @hidden_value: If @layer is START or LIVE, what would apply without it, as set
 *          by @hidden_layer. Otherwise NULL.
 * @warning: From lm_knob_describe() alone: NULL, or why its value may not do what
 *          was meant, such as that its queue does not exist.
 */
struct lm_knob_info {
	size_t struct_size;
	const char *name;
	const char *value;
	const char *default_value;
	const char *unit;
	const char *bounds;
	const char *help;
	uint64_t layer;
	const char *hidden_value;
	uint64_t hidden_layer;
	const char *warning;
};

typedef int (*lm_knob_fn)(void *ctx, const struct lm_knob_info *knob);

/* Visits one knob. Return: -ENOENT, or the result of @fn. */
LM_API int lm_knob_describe(struct lm_sched *s, const char *name, lm_knob_fn fn,
			    void *ctx, struct lm_error *err);

/**
 * lm_knob_walk() - visit the global knobs, then those of each queue
 *
 * A queue that does not exist shows only the knobs that were set for it.
 *
 * Context: like every walk, it calls @fn with no lock held.
 * Return: 0, or the first result of @fn that is not 0.
 */
LM_API int lm_knob_walk(struct lm_sched *s, lm_knob_fn fn, void *ctx);

#endif
