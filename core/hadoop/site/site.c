// SPDX-License-Identifier: Apache-2.0
/* What yarn-site.xml says of resources, container sizes and queues. */
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "core/hadoop/property/property.h"

#define TYPES	     "yarn.resource-types"
#define MAX_KEY	     (LM_MAX_NAME + 64)
#define MASTER_LABEL "yarn.node-labels.am.default-node-label-expression"
#define MASTER_KEY   LM_FAIR "am.preemption."

static void read_types(struct lm_loader *ld)
{
	struct lm_resource_names *names = &ld->h->resources;
	char *rest = lm_property_list(ld, TYPES);
	struct lm_error cause;

	for (char *name; (name = lm_text_next(&rest, ",\n"));) {
		if (lm_resource_names_get(names, name, &cause) < 0)
			lm_property_bad(ld, TYPES, "is wrong: %s", cause.text);
	}
	names->closed = true;
}

static const char *type_key(struct lm_loader *ld, char key[MAX_KEY], int index,
			    const char *what)
{
	snprintf(key, MAX_KEY, TYPES ".%s.%s", ld->h->resources.name[index],
		 what);
	return key;
}

/* The older name of a built-in resource's property. */
static const char *old_key(char key[MAX_KEY], int index, const char *what)
{
	snprintf(key, MAX_KEY, LM_SCHEDULER "%s-%s", what,
		 index == LM_MEMORY_MB ? "mb" : "vcores");
	return key;
}

/* Reads one bound. @key is left naming the property that decided it. */
static int64_t read_bound(struct lm_loader *ld, char key[MAX_KEY], int index,
			  const char *what, int64_t unset)
{
	int64_t value = lm_property_long(ld, type_key(ld, key, index, what),
					 -1);

	if (value != -1)
		return value;
	if (index >= LM_FIRST_CUSTOM)
		return unset;
	return lm_property_int(ld, old_key(key, index, what), unset);
}

static void read_bounds(struct lm_loader *ld, int index)
{
	static const struct lm_res least = { { 1024, 1 } };
	static const struct lm_res most = { { 8192, 4 } };
	char min_key[MAX_KEY], max_key[MAX_KEY];
	int64_t min = read_bound(ld, min_key, index, "minimum-allocation",
				 least.v[index]);
	int64_t max = read_bound(ld, max_key, index, "maximum-allocation",
				 most.v[index] ? most.v[index] : LM_UNLIMITED);

	if (min < 0 || min > max || min > LM_MAX_AMOUNT)
		lm_property_bad(
			ld, lm_property_find(ld, min_key) ? min_key : max_key,
			"makes the minimum allocation %" PRId64
			", which must be from 0 to the maximum, %" PRId64,
			min, MIN(max, LM_MAX_AMOUNT));
	ld->h->config.min_container.v[index] = min;
	ld->h->config.max_container.v[index] = max;
	ld->largest.v[index] = max;
}

/* Reads "512" or "2 Gi", in the resource's own unit. */
static int64_t read_with_unit(struct lm_loader *ld, const char *key,
			      const char *text, int index)
{
	const char *unit = text + strspn(text, LM_DIGITS), *own;
	long double amount = strtoll(text, NULL, 10);
	char own_key[MAX_KEY];

	own = lm_property_text(ld, type_key(ld, own_key, index, "units"));
	if (index < LM_FIRST_CUSTOM || !own)
		own = index == LM_MEMORY_MB ? "Mi" : "";
	if (unit == text || !lm_text_unit(unit + (*unit == ' ')) ||
	    !lm_text_unit(own)) {
		lm_property_bad(
			ld, key,
			"takes a whole number, with a unit such as Mi or Gi if any, not '%.64s'",
			text);
		return 1;
	}
	if (*unit)
		amount *= lm_text_unit(unit + (*unit == ' ')) /
			  lm_text_unit(own);
	/* Units such as m (0.001) are inexact in binary; do not round down for that. */
	return fminl(amount + 1e-6L, LM_MAX_AMOUNT + 1);
}

void lm_site_read_increment(struct lm_loader *ld, int index)
{
	static const struct lm_res usual = { { 1024, 1 } };
	const char *what = "increment-allocation";
	bool built_in = index < LM_FIRST_CUSTOM;
	int64_t step = usual.v[index];
	char key[MAX_KEY], old[MAX_KEY];
	const char *text = lm_property_text(ld, type_key(ld, key, index, what));

	if (text)
		step = read_with_unit(ld, key, text, index);
	else if (built_in)
		step = lm_property_long(ld, old_key(key, index, what), step);
	if (text && built_in)
		lm_property_ignored(ld, old_key(old, index, what),
				    "the increment under " TYPES " wins");
	if (step < built_in || step > LM_MAX_AMOUNT)
		lm_property_bad(ld, key, "must be from 1 to %" PRId64,
				LM_MAX_AMOUNT);
	ld->h->config.increment.v[index] = step;
}

static void read_master_label(struct lm_loader *ld)
{
	const char *label = lm_property_text(ld, MASTER_LABEL);

	if (!label || !*label)
		return;
	if (ld->h->scheduler == LM_HADOOP_FAIR)
		lm_property_ignored(ld, MASTER_LABEL,
				    "labels need CapacityScheduler");
	else if (!lm_label_ok(label))
		lm_property_ignored(ld, MASTER_LABEL, "it is not one label");
	else if (!(ld->h->master_label = lm_store_copy(&ld->h->store, label)))
		ld->failed = -ENOMEM;
}

int lm_site_read(struct lm_loader *ld)
{
	read_types(ld);
	read_master_label(ld);
	for (int i = 0; i < ld->h->resources.nr; i++) {
		read_bounds(ld, i);
		if (ld->h->scheduler == LM_HADOOP_FAIR)
			lm_site_read_increment(ld, i);
	}
	/* CapacityScheduler rounds to multiples of the minimum. */
	if (ld->h->scheduler == LM_HADOOP_CAPACITY)
		ld->h->config.increment = ld->h->config.min_container;
	return ld->failed;
}

void lm_site_mark_masters(struct lm_loader *ld)
{
	for (struct lm_property *p = ld->properties; p; p = p->next) {
		const char *queue = lm_text_after(p->name, MASTER_KEY);
		struct lm_declared *q;

		if (!queue || !p->value)
			continue;
		q = lm_catalog_find(&ld->h->by_name, queue);
		if (!q || lm_declared_is_parent(q))
			lm_property_ignored(
				ld, p->name,
				"it must end in the full name of a declared leaf queue");
		else if (lm_property_bool(ld, p->name, true))
			q->opts.flags |= LM_QUEUE_TAKE_MASTERS;
		else
			q->opts.flags |= LM_QUEUE_SPARE_MASTERS;
	}
}
