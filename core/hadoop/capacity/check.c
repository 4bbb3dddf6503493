// SPDX-License-Identifier: Apache-2.0
/* Refuses the capacities for which Hadoop would refuse to start. */
#include <math.h>
#include <stdarg.h>
#include <stdio.h>

#include "core/hadoop/capacity/capacity.h"

#define PRECISION 0.05 /* of a sum of percentages, as in Hadoop */

/* The children of one parent, in one label. @first has one of each kind. */
struct siblings {
	const char *first[LM_AMOUNT_ABSOLUTE + 1];
	double percent;
	struct lm_amount absolute;
};

/* Fails the load at the line that lists @q's children. */
__printf(3) static void refuse(struct lm_loader *ld,
			       const struct lm_declared *q, const char *format,
			       ...)
{
	struct lm_error cause;
	va_list args;

	va_start(args, format);
	vsnprintf(cause.text, sizeof(cause.text), format, args);
	va_end(args);
	lm_property_bad(ld, lm_capacity_key(ld, q, "queues"), "%s", cause.text);
}

static struct lm_amount in_label(struct lm_capacity *c,
				 const struct lm_declared *q, const char *label)
{
	if (!*label)
		return q->capacity->capacity;
	return lm_capacity_amount(
		c, lm_capacity_label_key(c->ld, q, label, "capacity"), false);
}

static bool is_absolute(const struct lm_amount *amount)
{
	return *amount->kind == LM_AMOUNT_ABSOLUTE && *amount->value > 0;
}

/* As Hadoop compares at start, with no cluster by which to weigh resources. */
static bool exceeds(const struct lm_capacity *c, const struct lm_amount *a,
		    const struct lm_amount *b)
{
	bool more = false, less = false;

	for (int i = 0; i < c->nr_resources; i++) {
		more |= a->value[i] > b->value[i];
		less |= a->value[i] < b->value[i];
	}
	return more && !less;
}

static void gather(struct lm_capacity *c, const struct lm_declared *parent,
		   const char *label, struct siblings *all)
{
	all->percent = 0;
	all->absolute = (struct lm_amount){ 0 };
	for (size_t i = 0; i < parent->capacity->nr_children; i++) {
		const struct lm_declared *q = parent->capacity->children[i];
		struct lm_amount amount = in_label(c, q, label);
		enum lm_amount_kind kind = *amount.kind;

		if (kind == LM_AMOUNT_PERCENT && !*amount.value)
			continue;
		if (!all->first[kind])
			all->first[kind] = q->opts.name;
		if (kind == LM_AMOUNT_PERCENT)
			all->percent += *amount.value;
		if (kind != LM_AMOUNT_ABSOLUTE)
			continue;
		/* An accident of Hadoop's: it forgets the percentages so far. */
		all->first[LM_AMOUNT_PERCENT] = NULL;
		for (int r = 0; r < LM_MAX_RESOURCES; r++)
			all->absolute.value[r] += amount.value[r];
	}
}

static void check_forms(struct lm_loader *ld, const struct lm_declared *q,
			const struct siblings *all)
{
	const char *percent = all->first[LM_AMOUNT_PERCENT];
	const char *weight = all->first[LM_AMOUNT_WEIGHT];
	const char *absolute = all->first[LM_AMOUNT_ABSOLUTE];
	bool own = *q->capacity->capacity.kind == LM_AMOUNT_ABSOLUTE;

	if (!!percent + !!weight + !!absolute > 1)
		refuse(ld, q,
		       "mixes forms of capacity: %.100s has %s, and %.100s %s",
		       percent ? percent : weight,
		       percent ? "a percentage" : "a weight",
		       absolute ? absolute : weight,
		       absolute ? "absolute resources" : "a weight");
	else if (q->parent && own != !!absolute)
		refuse(ld, q,
		       "lists queues whose capacities are %sabsolute resources, while their parent's is%s",
		       own ? "not " : "", own ? "" : " not");
}

static void check_sums(struct lm_capacity *c, const struct lm_declared *q,
		       const char *label, const struct siblings *all)
{
	struct lm_loader *ld = c->ld;
	const char *key = lm_capacity_key(ld, q, "allow-zero-capacity-sum");
	const char *in = *label ? " for the label " : "";
	struct lm_amount own = in_label(c, q, label);
	double percent = q->parent ? *own.value : 100;
	bool lenient = lm_property_bool(ld, key, false) ||
		       *q->capacity->capacity.kind > LM_AMOUNT_PERCENT ||
		       *own.kind > LM_AMOUNT_PERCENT;

	if (is_absolute(&own) && exceeds(c, &all->absolute, &own))
		refuse(ld, q,
		       "lists queues whose capacities%s%s add up to more than their parent's",
		       in, label);
	if (all->first[LM_AMOUNT_WEIGHT] || all->first[LM_AMOUNT_ABSOLUTE])
		return;
	if (fabs(all->percent - 100) <= PRECISION) {
		if (!percent && !lenient)
			refuse(ld, q,
			       "lists queues with capacities%s%s, while their parent's is 0",
			       in, label);
	} else if (all->percent > PRECISION ||
		   (percent > PRECISION && !lenient)) {
		refuse(ld, q,
		       "lists queues whose capacities%s%s add up to %g, not 100%s%.100s%s",
		       in, label, all->percent,
		       all->first[LM_AMOUNT_UNSET] && !*label ? "; " : "",
		       all->first[LM_AMOUNT_UNSET] && !*label ?
			       all->first[LM_AMOUNT_UNSET] :
			       "",
		       all->first[LM_AMOUNT_UNSET] && !*label ?
			       " has none: is its property misspelt?" :
			       "");
	}
}

static void check_children(struct lm_capacity *c, const struct lm_declared *q)
{
	const struct lm_capacity_queue *own = q->capacity;
	struct siblings all = { 0 };

	/* The forms must agree across the labels, and the sums within each. */
	gather(c, q, "", &all);
	for (size_t i = 0; i < own->labels.nr; i++)
		gather(c, q, own->labels.at[i], &all);
	check_forms(c->ld, q, &all);
	for (size_t i = 0; i <= own->labels.nr && !c->ld->failed; i++) {
		const char *label = i ? own->labels.at[i - 1] : "";
		struct siblings these = all;

		these.first[LM_AMOUNT_UNSET] = NULL;
		gather(c, q, label, &these);
		check_sums(c, q, label, &these);
	}
}

static void check_absolute(struct lm_capacity *c, struct lm_declared *q)
{
	struct lm_capacity_queue *own = q->capacity;
	const struct lm_amount *above =
		q->parent ? q->parent->capacity->max_amounts : NULL;

	if (is_absolute(&own->maximum))
		own->max_amounts = &own->maximum;
	else if (is_absolute(&own->capacity))
		own->max_amounts = above;
	if (!own->max_amounts)
		return;
	if (above && exceeds(c, own->max_amounts, above))
		lm_property_bad(c->ld, own->maximum.key,
				"is above its parent's maximum, %.200s",
				above->key);
	else if (is_absolute(&own->capacity) &&
		 exceeds(c, &own->capacity, own->max_amounts))
		lm_property_bad(c->ld, own->capacity.key,
				"is above the maximum, %.200s",
				own->max_amounts->key);
}

static void check_own_forms(struct lm_capacity *c, const struct lm_declared *q)
{
	const struct lm_capacity_queue *own = q->capacity;
	bool absolute = *own->capacity.kind == LM_AMOUNT_ABSOLUTE;

	for (size_t i = 0; i < own->labels.nr && !c->ld->failed; i++) {
		struct lm_amount amount = in_label(c, q, own->labels.at[i]);

		if (absolute != (*amount.kind == LM_AMOUNT_ABSOLUTE))
			lm_property_bad(
				c->ld,
				absolute ? own->capacity.key : amount.key,
				"is in absolute resources, but the queue's capacity %s%s is not",
				absolute ? "for the label " : "with no label",
				absolute ? own->labels.at[i] : "");
	}
}

/* Context: every queue has been read. A failure is left in the loader. */
void lm_capacity_check(struct lm_capacity *c, struct lm_declared *q)
{
	const struct lm_capacity_queue *own = q->capacity;

	if (q->parent && c->legacy)
		check_own_forms(c, q);
	check_absolute(c, q);
	if (own->nr_children && c->legacy)
		check_children(c, q);
	if (own->creation == LM_CREATES_V1 && c->legacy &&
	    is_absolute(&own->template->capacity->capacity) &&
	    *own->capacity.kind != LM_AMOUNT_ABSOLUTE)
		lm_property_bad(
			c->ld, own->template->capacity->capacity.key,
			"is in absolute resources, while its parent's capacity is not");
}
