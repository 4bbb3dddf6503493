// SPDX-License-Identifier: Apache-2.0
#include "core/shares/fill.h"

#include <math.h>
#include <stdlib.h>

#include "core/lib/res.h"

#define MAX_STEPS   200
#define WHOLE_STEPS 25
#define EPSILON	    1e-12

/* Of each resource: what is given out at some level, and how fast that rises. */
struct tally {
	double use[LM_MAX_RESOURCES];
	double slope[LM_MAX_RESOURCES];
};

static __always_inline struct tally __pour(struct lm_sibling **siblings,
					   size_t nr, double level, u32 nr_res)
{
	struct tally t = { 0 };

	for (size_t i = 0; i < nr; i++) {
		struct lm_sibling *c = siblings[i];
		double height = c->weight * level;
		double rising = height >= c->min && height < c->max ?
					c->weight :
					0;

		c->got = lm_fclamp(height, c->min, c->max);
		lm_for_each_res_unrolled(r, nr_res) {
			t.use[r] += c->got * c->unit[r];
			t.slope[r] += rising * c->unit[r];
		}
	}
	return t;
}

/* With the usual count as a constant, the sums stay in registers. */
static struct tally pour(struct lm_sibling **siblings, size_t nr, double level,
			 u32 nr_res)
{
	if (nr_res == LM_USUAL_RES)
		return __pour(siblings, nr, level, LM_USUAL_RES);
	return __pour(siblings, nr, level, nr_res);
}

static double margin(double budget)
{
	return (fabs(budget) + 1) * EPSILON * 64;
}

/* Return: 1 if some resource is overdrawn, 0 if one is just used up, else -1. */
static int judge(const struct tally *t, const double *budget, u32 nr_res)
{
	int verdict = -1;

	lm_for_each_res(r, nr_res) {
		if (t->use[r] > budget[r] + margin(budget[r]))
			return 1;
		if (t->slope[r] > 0 &&
		    t->use[r] >= budget[r] - margin(budget[r]))
			verdict = 0;
	}
	return verdict;
}

/*
 * What is given out is piecewise linear in the level, so Newton's method lands
 * exactly, and in a few steps. Minima can make it overshoot; then it bisects.
 */
static double find_level(struct lm_sibling **siblings, size_t nr,
			 const double *budget, u32 nr_res, struct tally *t)
{
	double low = 0, high = 0, level = 0;

	for (size_t i = 0; i < nr; i++)
		high = lm_fmax(high, siblings[i]->max / siblings[i]->weight);
	high *= 1 + EPSILON;
	*t = pour(siblings, nr, high, nr_res);
	if (judge(t, budget, nr_res) <= 0)
		return high;
	for (int step = 0; step < MAX_STEPS; step++) {
		double next = INFINITY;
		int verdict;

		*t = pour(siblings, nr, level, nr_res);
		verdict = judge(t, budget, nr_res);
		if (!verdict || (verdict > 0 && !step))
			return level;
		*(verdict > 0 ? &high : &low) = level;
		lm_for_each_res(r, nr_res)
			if (t->slope[r] > 0)
				next = lm_fmin(next,
					       level + (budget[r] - t->use[r]) /
							       t->slope[r]);
		level = next > low && next < high ? next : (low + high) / 2;
	}
	*t = pour(siblings, nr, low, nr_res);
	return low;
}

static void spend(double *budget, const struct lm_sibling *c, double amount,
		  u32 nr_res)
{
	lm_for_each_res(r, nr_res)
		budget[r] -= amount * c->unit[r];
}

static void fill_rank(struct lm_sibling **siblings, size_t nr, double *budget,
		      u32 nr_res)
{
	while (nr) {
		size_t rising = 0;
		struct tally t;
		u32 spent = 0;

		find_level(siblings, nr, budget, nr_res, &t);
		lm_for_each_res(r, nr_res)
			if (t.use[r] >= budget[r] - margin(budget[r]))
				spent |= 1U << r;
		for (size_t i = 0; i < nr; i++) {
			struct lm_sibling *c = siblings[i];
			bool done = !spent || c->got >= c->max;
			u32 r;

			lm_for_each_bit(r, spent)
				done |= c->unit[r] > 0;
			if (done) {
				spend(budget, c, c->got, nr_res);
			} else {
				siblings[i] = siblings[rising];
				siblings[rising++] = c;
			}
		}
		lm_for_each_res(r, nr_res)
			budget[r] = lm_fmax(budget[r], 0);
		nr = rising < nr ? rising : 0;
	}
}

/* Under fifo every rank is like this. */
static void fill_one(struct lm_sibling *c, double *budget, u32 nr_res)
{
	c->got = c->max;
	lm_for_each_res(r, nr_res)
		if (c->unit[r] > 0 && c->got * c->unit[r] > budget[r])
			c->got = lm_fmax(budget[r], 0) / c->unit[r];
	spend(budget, c, c->got, nr_res);
}

static void fit_minima(struct lm_sibling **siblings, size_t nr, double *budget,
		       u32 nr_res)
{
	struct tally t = pour(siblings, nr, 0, nr_res);
	double part = 1;

	lm_for_each_res(r, nr_res)
		if (t.use[r] > budget[r])
			part = lm_fmin(part, budget[r] / t.use[r]);
	for (size_t i = 0; i < nr; i++)
		siblings[i]->min = siblings[i]->got * part;
	lm_for_each_res(r, nr_res)
		budget[r] = lm_fmax(budget[r] - t.use[r] * part, 0);
}

static int compare_ranks(const void *a, const void *b)
{
	return lm_compare((*(struct lm_sibling *const *)a)->rank,
			  (*(struct lm_sibling *const *)b)->rank);
}

void lm_fill(struct lm_sibling **siblings, size_t nr, const double *budget,
	     u32 nr_res)
{
	bool ranked = false, has_minima = false;
	double left[LM_MAX_RESOURCES];

	memcpy(left, budget, sizeof(left));
	for (size_t i = 0; i < nr; i++) {
		ranked |= siblings[i]->rank != siblings[0]->rank;
		has_minima |= siblings[i]->min > 0;
	}
	if (ranked)
		qsort(siblings, nr, sizeof(struct lm_sibling *), compare_ranks);
	if (has_minima)
		fit_minima(siblings, nr, left, nr_res);
	for (size_t first = 0, end = 0; first < nr; first = end) {
		for (; end < nr && siblings[end]->rank == siblings[first]->rank;
		     end++)
			if (has_minima)
				spend(left, siblings[end], -siblings[end]->min,
				      nr_res);
		if (end - first == 1 && !has_minima)
			fill_one(siblings[first], left, nr_res);
		else
			fill_rank(siblings + first, end - first, left, nr_res);
	}
}

static double pour_whole(struct lm_sibling **siblings, size_t nr, double level)
{
	double total = 0;

	for (size_t i = 0; i < nr; i++) {
		struct lm_sibling *c = siblings[i];

		c->got = (s64)lm_fclamp(c->weight * level, c->min, c->max);
		total += c->got;
	}
	return total;
}

void lm_fill_whole(struct lm_sibling **siblings, size_t nr, double budget)
{
	double low, high, lightest = INFINITY;
	struct tally t;

	for (size_t i = 0; i < nr; i++)
		lightest = lm_fmin(lightest, siblings[i]->weight);
	low = find_level(siblings, nr, &budget, 1, &t) * (1 + EPSILON);
	if (pour_whole(siblings, nr, low) >= budget || t.slope[0] == 0)
		return;
	high = low + 1 / lightest;
	for (int step = 0; step < WHOLE_STEPS; step++) {
		double middle = (low + high) / 2;
		double total = pour_whole(siblings, nr, middle);

		if (total == budget)
			return;
		*(total > budget ? &high : &low) = middle;
	}
	pour_whole(siblings, nr, high);
}
