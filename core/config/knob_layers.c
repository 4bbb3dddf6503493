// SPDX-License-Identifier: Apache-2.0
/* The snapshot of what each layer has set. */
#include <math.h>
#include <stdlib.h>

#include "core/config/config.h"

#define MAX_OVERRIDES (4 * (size_t)LM_MAX_QUEUES)

static int compare_slots(const struct lm_override *a,
			 const struct lm_override *b)
{
	return strcmp(a->scope.queue, b->scope.queue)		      ?:
		       strcmp(a->scope.partition, b->scope.partition) ?:
		       strcmp(a->knob->name, b->knob->name)	      ?:
		       lm_compare(a->layer, b->layer);
}

static int compare_overrides(const void *left, const void *right)
{
	const struct lm_override *a = left, *b = right;

	return compare_slots(a, b) ?: lm_compare(a->order, b->order);
}

/* If memory runs out, the heap says so. */
static void append(struct lm_knobs *knobs, struct lm_override o)
{
	o.order = knobs->nr_overrides;
	o.scope.queue = lm_heap_strdup(&knobs->heap, o.scope.queue);
	o.scope.partition = lm_heap_strdup(&knobs->heap, o.scope.partition);
	knobs->overrides[knobs->nr_overrides++] = o;
}

/* A withdrawal is a NaN until merge() drops it, with the value that it hides. */
static int append_setting(struct lm_knobs *knobs, enum lm_layer layer,
			  const struct lm_setting *setting,
			  struct lm_error *err)
{
	struct lm_override o = { .layer = layer, .value = NAN };
	struct lm_knob_ref ref;
	int ret;

	if (!setting->name || (!setting->value && layer != LM_LAYER_LIVE))
		return lm_fail(err, -EINVAL, "a knob needs a name and a value");
	ret = lm_knob_find(knobs->tables, setting->name, &ref, err);
	if (ret)
		return ret;
	o.scope = ref.scope;
	o.knob = ref.knob;
	ret = setting->value ? lm_knob_parse(o.knob, setting, &o.value, err) :
			       0;
	append(knobs, o);
	return ret;
}

static int merge(struct lm_knobs *knobs)
{
	struct lm_override *all = knobs->overrides;
	size_t nr = knobs->nr_overrides, kept = 0;

	qsort(all, nr, sizeof(*all), compare_overrides);
	for (size_t i = 0; i < nr; i++)
		if (!isnan(all[i].value) &&
		    (i + 1 == nr || compare_slots(&all[i], &all[i + 1])))
			all[kept++] = all[i];
	knobs->nr_overrides = kept;
	for (struct lm_override *o = all; o < all + kept; o++) {
		o->hidden = o + 1 < all + kept && lm_overrides_alike(o, o + 1);
		knobs->has_parts |= lm_knob_is_part(o->knob, o->value);
	}
	return kept > MAX_OVERRIDES ? -ENOSPC : 0;
}

int lm_knobs_derive(const struct lm_knobs *old, enum lm_layer layer,
		    const struct lm_setting *settings, size_t nr, size_t *bad,
		    struct lm_knobs **out, struct lm_error *err)
{
	size_t nr_old = old->nr_overrides;
	struct lm_knobs *knobs;
	int ret;

	if (nr && !settings)
		return lm_fail(err, -EINVAL, "the knobs are missing");
	if (nr > MAX_OVERRIDES)
		return lm_fail(err, -ENOSPC, "more than %zu knobs are set",
			       MAX_OVERRIDES);
	knobs = lm_zalloc(sizeof(*knobs));
	if (!knobs)
		return lm_fail_errno(err, -ENOMEM);
	knobs->tables = old->tables;
	knobs->overrides = lm_heap_alloc(
		&knobs->heap, (nr_old + nr) * sizeof(struct lm_override));
	ret = knobs->overrides ? 0 : -ENOMEM;
	for (size_t i = 0; !ret && i < nr_old; i++)
		if (layer == LM_LAYER_LIVE || old->overrides[i].layer != layer)
			append(knobs, old->overrides[i]);
	for (size_t i = 0; !ret && i < nr; i++) {
		ret = append_setting(knobs, layer, &settings[i], err);
		if (ret && bad)
			*bad = i;
	}
	if (!ret)
		ret = knobs->heap.failed ? -ENOMEM : merge(knobs);
	if (ret) {
		lm_knobs_free(knobs);
		return lm_fail_errno(err, ret);
	}
	*out = knobs;
	return 0;
}

void lm_knobs_free(struct lm_knobs *knobs)
{
	if (knobs)
		lm_heap_free(&knobs->heap);
	lm_free(knobs);
}

const struct lm_override *lm_knobs_of(const struct lm_knobs *knobs,
				      const char *queue, size_t *nr)
{
	size_t low = 0, high = knobs->nr_overrides;

	while (low < high) {
		size_t middle = (low + high) / 2;

		if (strcmp(knobs->overrides[middle].scope.queue, queue) < 0)
			low = middle + 1;
		else
			high = middle;
	}
	while (high < knobs->nr_overrides &&
	       !strcmp(knobs->overrides[high].scope.queue, queue))
		high++;
	*nr = high - low;
	return &knobs->overrides[low];
}

void lm_knobs_overlay(const struct lm_knobs *knobs, struct lm_scope scope,
		      void *values)
{
	size_t nr;
	const struct lm_override *first = lm_knobs_of(knobs, scope.queue, &nr);

	for (size_t i = 0; i < nr; i++)
		if (!strcmp(first[i].scope.partition, scope.partition))
			lm_knob_store(first[i].knob, values, first[i].value);
}

void lm_knobs_apply(const struct lm_knobs *knobs, const struct lm_knob *table,
		    void *values)
{
	size_t nr;
	const struct lm_override *first = lm_knobs_of(knobs, "", &nr);

	for (; table->name; table++) {
		lm_knob_store(table, values, table->def);
		for (size_t i = 0; i < nr; i++)
			if (first[i].knob == table)
				lm_knob_store(table, values, first[i].value);
	}
}
