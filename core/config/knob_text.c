// SPDX-License-Identifier: Apache-2.0
/* Knobs' names and values, to and from text. */
#include <locale.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

#include "core/config/config.h"

#define QUEUE_PREFIX	 "queue."
#define PARTITION_PREFIX "partition."

static const struct lm_knob *nearest(const struct lm_knob *const *tables,
				     const char *name)
{
	const struct lm_knob *best = *tables;
	size_t least = SIZE_MAX;

	for (; *tables; tables++) {
		for (const struct lm_knob *knob = *tables; knob->name; knob++) {
			size_t distance = lm_edit_distance(name, knob->name);

			if (!distance)
				return knob;
			if (distance < least) {
				least = distance;
				best = knob;
			}
		}
	}
	return best;
}

static bool starts_with(const char *name, const char *prefix)
{
	return !strncmp(name, prefix, strlen(prefix));
}

/* @start is where "queue." begins in @name. */
static int find_queue_knob(const struct lm_knob *table, const char *name,
			   int start, struct lm_knob_ref *ref,
			   struct lm_error *err)
{
	const struct lm_knob *const tables[] = { table, NULL };
	const char *path = name + start + strlen(QUEUE_PREFIX);
	const char *last = strrchr(name, '.') + 1;
	int length = lm_max(last - 1 - path, 0);

	ref->knob = nearest(tables, last);
	if (lm_queue_full_name(lm_format("%.*s", length, path).text, ref->queue,
			       NULL))
		return lm_fail(
			err, -ENOENT,
			"unknown knob '%s'; a queue's looks like '%.*squeue.root.default.%s'",
			name, start, name, ref->knob->name);
	if (strcmp(last, ref->knob->name) != 0)
		return lm_fail(
			err, -ENOENT,
			"unknown knob '%s'; did you mean '%.*squeue.%s.%s'?",
			name, start, name, ref->queue, ref->knob->name);
	return 0;
}

static int find_partition_knob(const char *name, struct lm_knob_ref *ref,
			       struct lm_error *err)
{
	const char *label = name + strlen(PARTITION_PREFIX);
	const char *dot = strchrnul(label, '.');

	snprintf(ref->partition, LM_MAX_NAME, "%.*s", (int)(dot - label),
		 label);
	if (dot - label >= LM_MAX_NAME ||
	    lm_partition_name_check(ref->partition, NULL) ||
	    !starts_with(dot, "." QUEUE_PREFIX))
		return lm_fail(
			err, -ENOENT,
			"unknown knob '%s'; a partition's looks like 'partition.gpu.queue.root.default.weight'",
			name);
	return find_queue_knob(lm_partition_knobs, name, dot + 1 - name, ref,
			       err);
}

int lm_knob_find(const struct lm_knob *const *tables, const char *name,
		 struct lm_knob_ref *ref, struct lm_error *err)
{
	*ref->queue = *ref->partition = '\0';
	ref->scope = (struct lm_scope){ ref->queue, ref->partition };
	if (starts_with(name, QUEUE_PREFIX))
		return find_queue_knob(lm_queue_knobs, name, 0, ref, err);
	if (starts_with(name, PARTITION_PREFIX))
		return find_partition_knob(name, ref, err);
	ref->knob = nearest(tables, name);
	if (strcmp(name, ref->knob->name) != 0)
		return lm_fail(err, -ENOENT,
			       "unknown knob '%s'; did you mean '%s'?", name,
			       ref->knob->name);
	return 0;
}

/* A JVM sets the user's locale, where the decimal point may be a comma. */
static locale_t enter_c_locale(void)
{
	return uselocale(newlocale(LC_ALL_MASK, "C", (locale_t)0));
}

static void leave_c_locale(locale_t previous)
{
	locale_t ours = uselocale(previous);

	if (ours != previous)
		freelocale(ours);
}

static bool parse_value(const struct lm_knob *knob, const char *text,
			double *value)
{
	static const char *const truth[] = { "false", "true" };
	bool is_switch = knob->type == LM_KNOB_INT && !knob->min &&
			 knob->max == 1;
	locale_t previous;
	char *end;

	for (int i = 0; knob->choice ? !!knob->choice(i) : is_switch && i < 2;
	     i++) {
		*value = i;
		if (!strcasecmp(text,
				knob->choice ? knob->choice(i) : truth[i]))
			return true;
	}
	if (knob->choice)
		return false;
	previous = enter_c_locale();
	*value = strtod(text, &end);
	leave_c_locale(previous);
	if (knob->type == LM_KNOB_BOUND && end != text && !strcmp(end, "%") &&
	    *value >= 0 && *value <= 100) {
		*value = *value == 100 ? -1 : *value / 100;
		return true;
	}
	return end != text && !*end && *value >= knob->min &&
	       *value <= knob->max &&
	       (knob->type == LM_KNOB_REAL || *value == floor(*value));
}

int lm_knob_parse(const struct lm_knob *knob, const struct lm_setting *setting,
		  double *value, struct lm_error *err)
{
	if (parse_value(knob, setting->value, value))
		return 0;
	return lm_fail(err, -ERANGE, "%s takes %s %s, not '%s'", setting->name,
		       knob->choice		  ? "one of" :
		       knob->type == LM_KNOB_REAL ? "a number from" :
						    "a whole number from",
		       lm_knob_bounds(knob).text, setting->value);
}

struct lm_text lm_knob_format(const struct lm_knob *knob, double value)
{
	locale_t previous = enter_c_locale();
	struct lm_text text;

	if (knob->choice)
		text = lm_format("%s", knob->choice((int)value));
	else if (lm_knob_is_part(knob, value))
		text = lm_format("%.12g%%", value * 100);
	else
		text = lm_format(knob->type == LM_KNOB_REAL ? "%.12g" : "%.0f",
				 value);
	leave_c_locale(previous);
	return text;
}

struct lm_text lm_knob_bounds(const struct lm_knob *knob)
{
	struct lm_text text = lm_knob_format(knob, knob->min);

	if (!knob->choice)
		return lm_format(
			"%s to %s%s", text.text,
			lm_knob_format(knob, knob->max).text,
			knob->type == LM_KNOB_BOUND ? ", or 0% to 100%" : "");
	for (int i = 1; knob->choice(i); i++)
		text = lm_format("%s, %s", text.text, knob->choice(i));
	return text;
}

/* From an entry of lm_bound.amount to the same entry of lm_bound.part. */
#define TO_PART offsetof(struct lm_bound, part)

void lm_knob_store(const struct lm_knob *knob, void *values, double value)
{
	char *field = (char *)values + knob->offset;

	if (knob->type == LM_KNOB_BOUND)
		*(double *)(field + TO_PART) = lm_knob_is_part(knob, value) ?
						       value :
						       0;
	if (knob->type == LM_KNOB_REAL)
		*(double *)field = value;
	else if (knob->type != LM_KNOB_INT && value < 0)
		*(s64 *)field = LM_UNLIMITED;
	else
		*(s64 *)field = (s64)value;
}

/* A configuration may pass a knob's bounds, but what is read can be set again. */
double lm_knob_load(const struct lm_knob *knob, const void *values)
{
	const char *field = (const char *)values + knob->offset;
	double value;

	if (knob->type == LM_KNOB_REAL)
		return *(const double *)field;
	if (knob->type == LM_KNOB_BOUND &&
	    (value = *(const double *)(field + TO_PART)) > 0)
		return value < 1 ? value : -1;
	value = *(const s64 *)field;
	if (knob->choice || value <= knob->max)
		return value;
	return knob->type == LM_KNOB_INT ? knob->max : -1;
}
