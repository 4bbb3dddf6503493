// SPDX-License-Identifier: Apache-2.0
/*
 * From capacities as written to each queue's guarantee and maximum, as parts of
 * the cluster or as amounts. Among siblings, absolute resources come first,
 * percentages are of what those leave, and weights share the rest.
 */
#include <math.h>

#include "core/hadoop/capacity/capacity.h"

/* Sums over the children of one parent, for one resource. */
struct sums {
	double percent;
	double weight;
	double absolute;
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
		else
			sums.absolute += a->value[r];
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

	own->facts.max = *above;
	for (int r = 0; r < c->nr_resources; r++) {
		/* In the newer mode, 0 stands for the parent's. */
		bool is_set = counts && (max->value[r] || c->legacy);

		if (is_set && max->kind[r] == LM_AMOUNT_PERCENT)
			scale(&own->facts.max, above, r,
			      fmin(max->value[r] / 100, 1));
		else if (is_set)
			set_amount(&own->facts.max, r,
				   above->part[r] ? max->value[r] :
						    fmin(max->value[r],
							 above->amount.v[r]));
	}
}

static void advise(struct lm_loader *ld, const struct lm_declared *q)
{
	const struct lm_capacity_queue *own = q->capacity;
	const struct lm_bound *max = &q->opts.max;
	double part = *own->facts.guarantee.part;

	if (own->maximum.key && part > *own->facts.max.part * (1 + 1e-6) &&
	    (*max->part || !*max->amount.v))
		lm_property_caution(
			ld, own->maximum.key,
			"comes to %.4g%% of the cluster, below the queue's capacity of %.4g%%",
			100 * *own->facts.max.part, 100 * part);
}

static void set_guarantee(struct lm_declared *q, int r, const struct sums *sums)
{
	struct lm_bound left = q->parent->capacity->facts.guarantee;
	struct lm_capacity_queue *own = q->capacity;
	const struct lm_amount *a = &own->capacity;

	left.amount.v[r] = fmax(left.amount.v[r] - sums->absolute, 0);
	if (a->kind[r] == LM_AMOUNT_ABSOLUTE)
		set_amount(&own->facts.guarantee, r, a->value[r]);
	else
		scale(&own->facts.guarantee, &left, r,
		      part_of_parent(a, r, sums));
}

static void share_child(struct lm_capacity *c, struct lm_declared *q,
			const struct sums sums[LM_MAX_RESOURCES])
{
	const struct lm_capacity_queue *parent = q->parent->capacity;
	struct lm_capacity_queue *own = q->capacity;
	struct lm_bound whole = parent->facts.guarantee;

	for (int r = 0; r < c->nr_resources; r++)
		set_guarantee(q, r, &sums[r]);
	set_max(c, q, &parent->facts.max);
	/* Siblings that are all absolute need only be weighed against each other. */
	if (*own->capacity.kind == LM_AMOUNT_ABSOLUTE && !*whole.amount.v &&
	    !sums->percent && !sums->weight)
		set_amount(&whole, LM_MEMORY_MB,
			   fmin(fmax(sums->absolute, *own->capacity.value),
				LM_MAX_AMOUNT << 20));
	own->facts.parents = &whole;
	lm_capacity_translate(&c->ld->h->monitor, &own->facts, &q->opts);
	own->facts.parents = NULL;
}

static void share_root(struct lm_capacity *c, struct lm_declared *root)
{
	struct lm_capacity_queue *own = root->capacity;

	for (int r = 0; r < LM_MAX_RESOURCES; r++)
		own->facts.guarantee.part[r] = 1;
	own->facts.max = own->facts.guarantee;
	lm_capacity_translate(&c->ld->h->monitor, &own->facts, &root->opts);
	/* Root's percentage scales its children's, and is no limit itself. */
	if (c->legacy && *own->maximum.kind == LM_AMOUNT_PERCENT)
		set_max(c, root, &own->facts.guarantee);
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
			   const struct sums sums[LM_MAX_RESOURCES])
{
	struct lm_declared *template = parent->capacity->template;
	struct lm_amount *a = &template->capacity->capacity;

	for (int r = 0; r < LM_MAX_RESOURCES; r++) {
		if (!a->key && parent->capacity->creation == LM_CREATES_V2) {
			a->kind[r] = LM_AMOUNT_WEIGHT;
			a->value[r] = 1;
		}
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
