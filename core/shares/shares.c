// SPDX-License-Identifier: Apache-2.0
/*
 * Entitlements: demands are summed up the hierarchy, and then the cluster is
 * poured down it. Each child asks in the proportions of its own demand.
 */
#include <math.h>

#include "core/shares/shares.h"

static void sum_demand(struct lm_calc *calc, struct lm_queue_row *row)
{
	struct lm_queue_row *parent = &calc->queues[row->parent];
	double demand[LM_MAX_RESOURCES] = { 0 }, min[LM_MAX_RESOURCES] = { 0 };
	double part = lm_part_that_fits(row->used, row->pending, &row->max,
					calc->nr_res);

	part = lm_fmin(part, lm_part_that_fits(row->used, row->pending,
					       &calc->capacity, LM_VCORES + 1));
	part = lm_fmin(part, row->usable);
	lm_for_each_res(r, calc->nr_res) {
		parent->used[r] += row->used[r];
		parent->pending[r] += row->pending[r] * part;
		demand[r] = row->used[r] + row->pending[r] * part;
		min[r] = row->min.v[r];
	}
	parent->quantum = lm_fmax(parent->quantum, row->quantum);
	lm_sibling_set_demand(calc, &row->sibling, parent->dominant, demand,
			      calc->nr_res);
	row->sibling.weight = row->weight ?: 1;
	/* A reload can leave a queue holding more than its maximum. */
	lm_for_each_res(r, calc->nr_res)
		if (row->sibling.max * row->sibling.unit[r] > row->max.v[r])
			row->sibling.max = row->max.v[r] / row->sibling.unit[r];
	row->sibling.min = lm_fmin(lm_calc_measure(calc, parent->dominant, min,
						   calc->nr_res),
				   row->sibling.max);
}

static void list_children(struct lm_calc *calc)
{
	struct lm_queue_row *rows = calc->queues;
	u32 end = 0;

	for (size_t i = 0; i < calc->nr_queues; i++)
		rows[i].first = end += rows[i].nr_children;
	for (size_t i = calc->nr_apps; i--;)
		calc->siblings[--rows[calc->apps[i].parent].first] =
			&calc->apps[i].sibling;
	for (size_t i = calc->nr_queues; --i;)
		calc->siblings[--rows[rows[i].parent].first] = &rows[i].sibling;
}

/* A queue's share is one number. Its children may split any mix within that. */
static void set_budget(const struct lm_calc *calc, struct lm_queue_row *row)
{
	const struct lm_queue_row *parent = &calc->queues[row->parent];

	lm_for_each_res(r, calc->nr_res) {
		double budget = row == parent ? calc->capacity.v[r] :
						parent->budget[r];

		if (row != parent && (parent->dominant || r == LM_MEMORY_MB) &&
		    calc->dominance[r] > 0)
			budget = lm_fmin(budget,
					 row->sibling.got / calc->dominance[r]);
		row->budget[r] = lm_fmin(budget, row->max.v[r]);
	}
}

static struct lm_app_row *app_row_of(struct lm_sibling *sibling)
{
	return container_of(sibling, struct lm_app_row, sibling);
}

/* Preemption goes by the plain shares, so that a priority never adds to the kills. */
static void pour(const struct lm_calc *calc, const struct lm_queue_row *row,
		 struct lm_sibling **siblings, size_t nr, bool boosted)
{
	if (boosted) {
		for (size_t i = 0; i < nr; i++)
			siblings[i]->weight =
				ldexp(siblings[i]->weight,
				      -app_row_of(siblings[i])->boost);
		lm_fill(siblings, nr, row->budget, calc->nr_res);
		for (size_t i = 0; i < nr; i++) {
			struct lm_app_row *app = app_row_of(siblings[i]);

			app->plain_share = app->sibling.got;
			app->sibling.weight = ldexp(app->sibling.weight,
						    app->boost);
		}
	}
	lm_fill(siblings, nr, row->budget, calc->nr_res);
}

static struct lm_queue_row *row_of_sibling(struct lm_sibling *sibling)
{
	return container_of(sibling, struct lm_queue_row, sibling);
}

/* Each user's limit is divided first, and then the leaf between all its applications. */
static void pour_through_groups(struct lm_calc *calc,
				const struct lm_queue_row *leaf)
{
	struct lm_sibling **groups = calc->siblings + leaf->first;
	struct lm_sibling **all = calc->siblings + calc->nr_queues +
				  calc->nr_apps;
	bool boosted = false;
	size_t nr = 0;

	for (size_t i = 0; i < leaf->nr_children; i++) {
		struct lm_queue_row *group = row_of_sibling(groups[i]);
		struct lm_sibling **apps = calc->siblings + group->first;

		group->sibling.got = 0;
		lm_for_each_res(r, calc->nr_res)
			group->budget[r] = group->max.v[r];
		lm_fill(apps, group->nr_children, group->budget, calc->nr_res);
		for (size_t j = 0; j < group->nr_children; j++) {
			apps[j]->max = apps[j]->got;
			all[nr++] = apps[j];
		}
		boosted |= group->boosted;
	}
	pour(calc, leaf, all, nr, boosted);
	for (size_t i = 0; i < leaf->nr_children; i++)
		row_of_sibling(groups[i])->boosted = boosted;
}

static void pour_down(struct lm_calc *calc)
{
	for (size_t i = 0; i < calc->nr_queues; i++) {
		struct lm_queue_row *row = &calc->queues[i];
		struct lm_sibling **siblings = calc->siblings + row->first;

		set_budget(calc, row);
		if (!row->nr_children || row->transparent)
			continue;
		if (row->holds_apps)
			pour(calc, row, siblings, row->nr_children,
			     row->boosted);
		else if (row_of_sibling(*siblings)->transparent)
			pour_through_groups(calc, row);
		else /* one application's wait for a GPU must not hold back its queue */
			lm_fill(siblings, row->nr_children, row->budget,
				row->dominant ? calc->nr_res : LM_USUAL_RES);
	}
}

/* FairScheduler's share of resource @r. It runs before sum_demand(), whose fields it uses as scratch. */
static void share_whole(struct lm_calc *calc, const struct lm_queue_row *parent,
			int kind, u32 r)
{
	struct lm_sibling **siblings = calc->siblings + parent->first;
	double budget = parent->whole[kind].v[r];
	size_t nr = 0;

	for (size_t i = 0; i < parent->nr_children; i++) {
		struct lm_sibling *sibling = siblings[i];
		struct lm_queue_row *row = row_of_sibling(sibling);

		if (row->is_group || (kind == LM_FAIR_SHARE && !row->active))
			continue;
		sibling->weight = row->weight;
		sibling->min = lm_min(row->min.v[r], INT64_MAX / 2);
		sibling->max = lm_fmin(row->max.v[r],
				       lm_fmax(sibling->min,
					       parent->whole[kind].v[r]));
		sibling->unit[0] = 1;
		if (row->weight == 0) {
			row->whole[kind].v[r] = row->min.v[r];
			budget = lm_fmax(budget - sibling->min, 0);
			continue;
		}
		siblings[i] = siblings[nr];
		siblings[nr++] = sibling;
	}
	lm_fill_whole(siblings, nr, budget);
	for (size_t i = 0; i < nr; i++)
		row_of_sibling(siblings[i])->whole[kind].v[r] =
			(s64)siblings[i]->got;
}

/* FairScheduler's shares ignore demand and, under fair, all but memory. */
static void share_like_hadoop(struct lm_calc *calc)
{
	struct lm_queue_row *rows = calc->queues;

	for (size_t i = 0; i < calc->nr_queues; i++)
		memset(rows[i].whole, 0, sizeof(rows[i].whole));
	rows->whole[LM_FAIR_SHARE] = rows->whole[LM_STEADY_SHARE] =
		calc->capacity;
	for (size_t i = 0; i < calc->nr_queues; i++) {
		/* A group's limit on masters, if it has one, is its queue's. */
		if (rows[i].is_group)
			rows[i].whole[LM_FAIR_SHARE] =
				rows[rows[i].parent].whole[LM_FAIR_SHARE];
		if (rows[i].holds_apps)
			continue;
		lm_for_each_res(r, rows[i].dominant ? calc->nr_res : 1) {
			share_whole(calc, &rows[i], LM_FAIR_SHARE, r);
			share_whole(calc, &rows[i], LM_STEADY_SHARE, r);
		}
	}
}

void lm_shares_compute(struct lm_calc *calc)
{
	struct lm_queue_row *rows = calc->queues;

	for (size_t i = 1; i < calc->nr_queues; i++)
		rows[rows[i].parent].nr_children++;
	list_children(calc);
	share_like_hadoop(calc);
	for (size_t i = calc->nr_queues; --i;)
		sum_demand(calc, &rows[i]);
	pour_down(calc);
}
