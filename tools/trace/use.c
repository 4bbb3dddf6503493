// SPDX-License-Identifier: Apache-2.0
/* What containers really use, as against what they ask for. */
#include <string.h>

#include "tools/trace/source.h"

static const char *const amount_keys[] = {
	[LM_MEMORY_MB] = "memory-mb",
	[LM_VCORES] = "vcores",
};

static void read_point(struct source *src, json_t *object,
		       struct trace_point *point)
{
	const char *key;
	json_t *value;

	json_object_foreach(object, key, value) {
		if (strcmp(key, "at.ms") != 0 &&
		    strcmp(key, amount_keys[LM_MEMORY_MB]) != 0 &&
		    strcmp(key, amount_keys[LM_VCORES]) != 0)
			object_fail(src, object, key,
				    "is not at.ms, memory-mb or vcores");
		object_require(src, object, key);
	}
	object_require(src, object, "at.ms");
	point->at_ms = object_int(src, object, "at.ms", 0, TRACE_MAX_MS, 0);
	for (size_t r = 0; r < ARRAY_SIZE(amount_keys); r++)
		point->amount[r] = object_real(src, object, amount_keys[r],
					       LM_MAX_AMOUNT, TRACE_AS_HELD);
}

struct trace_use read_use(struct source *src, const json_t *object,
			  const char *key)
{
	json_t *list = object_array(src, object, key, JSON_OBJECT);
	size_t nr = json_array_size(list);
	struct trace_point *points;

	if (list && !nr)
		object_fail(src, object, key, "is empty");
	if (!nr)
		return (struct trace_use){ 0 };
	points = trace_alloc(src->trace, nr, sizeof(*points));
	for (size_t i = 0; i < nr; i++) {
		read_point(src, json_array_get(list, i), &points[i]);
		if (i && points[i].at_ms < points[i - 1].at_ms)
			object_fail(src, json_array_get(list, i), "at.ms",
				    "is before that of the point before");
	}
	return (struct trace_use){ points, nr };
}

static double amount(const struct trace_point *point, int resource, double held)
{
	return point->amount[resource] < 0 ? held : point->amount[resource];
}

double trace_use_at(const struct trace_use *use, int resource, int64_t age_ms,
		    double held)
{
	const struct trace_point *p = use->points;
	double from;

	if (!use->nr)
		return held;
	for (uint32_t nr = use->nr; nr > 1; nr -= nr / 2)
		if (p[nr / 2].at_ms <= age_ms)
			p += nr / 2;
	from = amount(p, resource, held);
	if (p + 1 == use->points + use->nr || age_ms <= p->at_ms)
		return from;
	return from + (amount(p + 1, resource, held) - from) *
			      (double)(age_ms - p->at_ms) /
			      (double)(p[1].at_ms - p->at_ms);
}
