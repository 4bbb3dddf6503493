// SPDX-License-Identifier: Apache-2.0
/*
 * From capacities to weights and maxima.
 *
 * Among siblings, absolute resources come first, percentages are of what those
 * leave, and weights share the rest. If all are absolute, their memory serves as
 * the weight. If only some are, no weight could say it for every size of
 * cluster, so those get a minimum and a weight of 0.
 */
#include <math.h>

#include "core/hadoop/capacity/capacity.h"

/* Sums over the children of one parent, for one resource. */
struct sums {
	double percent;
	double weight;
};

static struct sums add_up(const struct lm_capacity_queue *parent, int r)
{
	struct sums sums = { 0 };

	for (size_t i = 0; i < parent->nr_children; i++) {
		const struct lm_amount *a =
			&parent->children[i]->capacity->capacity;

		if (a->kind[r] == LM_AMOUNT_PERCENT)
			sums.percent += a->value[r];
		else if (a->kind[r] == LM_AMOUNT_WEIGHT)
			sums.weight += a->value[r];
	}
	return sums;
}

/* Its part of what absolute siblings leave of the parent's guarantee. */
static double part_of_parent(const struct lm_amount *a, int r,
			     const struct sums *sums)
{
	if (a->kind[r] == LM_AMOUNT_PERCENT)
		return a->value[r] / 100;
	if (a->kind[r] != LM_AMOUNT_WEIGHT || !a->value[r])
		return 0;
	return fmax(1 - sums->percent / 100, 0) * a->value[r] /
	       fmax(sums->weight, a->value[r]);
}

static void set_amount(struct lm_bound *bound, int r, double amount)
{
	bound->part[r] = 0;
	bound->amount.v[r] = (int64_t)amount;
}

static void scale(struct lm_bound *bound, const struct lm_bound *of, int r,
		  double factor)
{
	set_amount(bound, r, factor * of->amount.v[r]);
	bound->part[r] = factor * of->part[r];
}

/* Whether Hadoop applies @q's maximum-capacity, given the form of its capacity. */
static bool maximum_counts(struct lm_capacity *c, const struct lm_declared *q)
{
	const struct lm_capacity_queue *own = q->capacity;
	const struct lm_amount *max = &own->maximum;
	bool absolute = *max->kind == LM_AMOUNT_ABSOLUTE;

	if (!max->key || !c->legacy)
		return max->key;
	if (absolute == (*own->capacity.kind == LM_AMOUNT_ABSOLUTE))
		return !absolute || *max->value;
	if (absolute || *max->value < 100)
		lm_property_ignored(
			c->ld, max->key,
			"it and the capacity must both be absolute resources, or neither");
	return false;
}

static void set_max(struct lm_capacity *c, struct lm_declared *q,
		    const struct lm_bound *above)
{
	struct lm_capacity_queue *own = q->capacity;
	const struct lm_amount *max = &own->maximum;
	bool counts = maximum_counts(c, q);

	own->max = *above;
	for (int r = 0; r < c->nr_resources; r++) {
		/* In the newer mode, 0 stands for the parent's. */
		bool is_set = counts && (max->value[r] || c->legacy);

		if (is_set && max->kind[r] == LM_AMOUNT_PERCENT)
			scale(&own->max, above, r,
			      fmin(max->value[r] / 100, 1));
		else if (is_set)
			set_amount(&own->max, r,
				   above->part[r] ? max->value[r] :
						    fmin(max->value[r],
							 above->amount.v[r]));
		/* Root's percentage scales its children's, and is no limit itself. */
		if (!q->parent || own->max.part[r] >= 1)
			continue;
		q->opts.max.part[r] = own->max.part[r];
		if (!own->max.part[r])
			q->opts.max.amount.v[r] = own->max.amount.v[r];
	}
}

static void set_weight(struct lm_declared *q, const struct sums *sums)
{
	const struct lm_amount *a = &q->capacity->capacity;
	bool mixed = sums->percent || sums->weight;

	q->opts.weight = *a->value;
	if (*a->kind == LM_AMOUNT_WEIGHT && sums->percent)
		q->opts.weight = 100 * part_of_parent(a, LM_MEMORY_MB, sums);
	if (*a->kind != LM_AMOUNT_ABSOLUTE || !mixed)
		return;
	q->opts.weight = 0;
	q->opts.min = q->capacity->guarantee.amount;
}

static void advise(struct lm_loader *ld, const struct lm_declared *q)
{
	const struct lm_capacity_queue *own = q->capacity;
	const struct lm_bound *max = &q->opts.max;
	double part = *own->guarantee.part;

	if (own->maximum.key && part > *own->max.part * (1 + 1e-6) &&
	    (*max->part || !*max->amount.v))
		lm_property_caution(
			ld, own->maximum.key,
			"comes to %.4g%% of the cluster, below the queue's capacity of %.4g%%",
			100 * *own->max.part, 100 * part);
}

static void share_child(struct lm_capacity *c, struct lm_declared *q,
			const struct sums sums[LM_MAX_RESOURCES])
{
	const struct lm_capacity_queue *parent = q->parent->capacity;
	struct lm_capacity_queue *own = q->capacity;
	const struct lm_amount *a = &own->capacity;

	for (int r = 0; r < c->nr_resources; r++) {
		if (a->kind[r] == LM_AMOUNT_ABSOLUTE)
			set_amount(&own->guarantee, r, a->value[r]);
		else
			scale(&own->guarantee, &parent->guarantee, r,
			      part_of_parent(a, r, &sums[r]));
	}
	set_weight(q, &sums[LM_MEMORY_MB]);
	set_max(c, q, &parent->max);
	if (!lm_declared_is_parent(q))
		lm_capacity_limit_users(c->ld, q);
}

static void share_root(struct lm_capacity *c, struct lm_declared *root)
{
	struct lm_capacity_queue *own = root->capacity;

	for (int r = 0; r < LM_MAX_RESOURCES; r++)
		own->guarantee.part[r] = 1;
	own->max = own->guarantee;
	if (c->legacy && *own->maximum.kind == LM_AMOUNT_PERCENT)
		set_max(c, root, &own->guarantee);
	else if (own->maximum.key && *own->maximum.value != 100)
		lm_property_ignored(c->ld, own->maximum.key,
				    "root may use the whole cluster");
	if (*own->capacity.kind == LM_AMOUNT_PERCENT &&
	    *own->capacity.value != 100)
		lm_property_ignored(c->ld, own->capacity.key,
				    "root has the whole cluster");
}

/* With no capacity in its template, a queue that v2 makes has the weight 1w. */
static void share_template(struct lm_capacity *c, struct lm_declared *parent,
			   struct sums sums[LM_MAX_RESOURCES])
{
	struct lm_declared *template = parent->capacity->template;
	struct lm_amount *a = &template->capacity->capacity;

	for (int r = 0; r < LM_MAX_RESOURCES; r++) {
		if (!a->key && parent->capacity->creation == LM_CREATES_V2) {
			a->kind[r] = LM_AMOUNT_WEIGHT;
			a->value[r] = 1;
		}
		if (a->kind[r] == LM_AMOUNT_WEIGHT)
			sums[r].weight += a->value[r];
	}
	share_child(c, template, sums);
	parent->opts.max_child = template->opts.max;
	parent->opts.child = &template->opts;
}

/* Works out the weights and maxima of @parent's children, after its own. */
void lm_capacity_share(struct lm_capacity *c, struct lm_declared *parent)
{
	const struct lm_capacity_queue *own = parent->capacity;
	struct sums sums[LM_MAX_RESOURCES];

	if (!parent->parent)
		share_root(c, parent);
	for (int r = 0; r < LM_MAX_RESOURCES; r++)
		sums[r] = add_up(own, r);
	for (size_t i = 0; i < own->nr_children; i++) {
		share_child(c, own->children[i], sums);
		advise(c->ld, own->children[i]);
	}
	if (own->template)
		share_template(c, parent, sums);
}
