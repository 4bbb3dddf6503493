// SPDX-License-Identifier: Apache-2.0
/*
 * Entitlements: demands are summed up the hierarchy, and then the cluster is
 * poured down it. Each child asks in the proportions of its own demand.
 */
#include "core/sched/sched.h"

static void sum_demand(struct lm_census *census, struct lm_queue_row *row)
{
	struct lm_queue_row *parent = &census->queues[row->parent];
	double demand[LM_MAX_RESOURCES] = { 0 }, min[LM_MAX_RESOURCES] = { 0 };
	double part = lm_part_that_fits(row->used, row->pending, &row->max,
					census->nr_res);

	part = lm_fmin(part,
		       lm_part_that_fits(row->used, row->pending,
					 &census->capacity, LM_VCORES + 1));
	part = lm_fmin(part, row->usable);
	lm_for_each_res(r, census->nr_res) {
		parent->used[r] += row->used[r];
		parent->pending[r] += row->pending[r] * part;
		demand[r] = row->used[r] + row->pending[r] * part;
		min[r] = row->min.v[r];
	}
	parent->quantum = lm_fmax(parent->quantum, row->quantum);
	lm_claim_set_demand(census, &row->claim, parent->dominant, demand,
			    census->nr_res);
	row->claim.weight = row->weight ?: 1;
	row->claim.rank = row->weight == 0;
	/* A reload can leave a queue holding more than its maximum. */
	lm_for_each_res(r, census->nr_res)
		if (row->claim.max * row->claim.unit[r] > row->max.v[r])
			row->claim.max = row->max.v[r] / row->claim.unit[r];
	row->claim.min = lm_fmin(lm_census_measure(census, parent->dominant,
						   min, census->nr_res),
				 row->claim.max);
}

static void list_children(struct lm_census *census)
{
	struct lm_queue_row *rows = census->queues;
	u32 end = 0;

	for (size_t i = 0; i < census->nr_queues; i++)
		rows[i].first = end += rows[i].nr_children;
	for (size_t i = census->nr_apps; i--;)
		census->claims[--rows[census->apps[i].parent].first] =
			&census->apps[i].claim;
	for (size_t i = census->nr_queues; --i;)
		census->claims[--rows[rows[i].parent].first] = &rows[i].claim;
}

/* What a queue got is one number; any mix of resources within it will do. */
static void set_budget(const struct lm_census *census, struct lm_queue_row *row)
{
	const struct lm_queue_row *parent = &census->queues[row->parent];

	lm_for_each_res(r, census->nr_res) {
		double budget = row == parent ? census->capacity.v[r] :
						parent->budget[r];

		if (row != parent && (parent->dominant || r == LM_MEMORY_MB) &&
		    census->dominance[r] > 0)
			budget = lm_fmin(budget,
					 row->claim.got / census->dominance[r]);
		row->budget[r] = lm_fmin(budget, row->max.v[r]);
	}
}

static void pour_down(struct lm_census *census)
{
	for (size_t i = 0; i < census->nr_queues; i++) {
		struct lm_queue_row *row = &census->queues[i];
		/* One application's wait for a GPU must not hold back its queue. */
		u32 nr_res = row->holds_apps || row->dominant ? census->nr_res :
								LM_VCORES + 1;

		set_budget(census, row);
		lm_fill(census->claims + row->first, row->nr_children,
			row->budget, nr_res);
	}
}

static struct lm_queue_row *row_of_claim(struct lm_claim *claim)
{
	return container_of(claim, struct lm_queue_row, claim);
}

/* The rows' own claims are borrowed for this, before they are needed. */
static void share_whole(struct lm_census *census,
			const struct lm_queue_row *parent, int kind, u32 r)
{
	struct lm_claim **claims = census->claims + parent->first;
	double budget = parent->whole[kind].v[r];
	size_t nr = 0;

	for (size_t i = 0; i < parent->nr_children; i++) {
		struct lm_claim *claim = claims[i];
		struct lm_queue_row *row = row_of_claim(claim);

		if (row->is_group || (kind == LM_FAIR_SHARE && !row->active))
			continue;
		claim->weight = row->weight;
		claim->min = lm_min(row->min.v[r], INT64_MAX / 2);
		claim->max =
			lm_fmin(row->max.v[r],
				lm_fmax(claim->min, parent->whole[kind].v[r]));
		claim->unit[0] = 1;
		if (row->weight == 0) {
			row->whole[kind].v[r] = row->min.v[r];
			budget = lm_fmax(budget - claim->min, 0);
			continue;
		}
		claims[i] = claims[nr];
		claims[nr++] = claim;
	}
	lm_fill_whole(claims, nr, budget);
	for (size_t i = 0; i < nr; i++)
		row_of_claim(claims[i])->whole[kind].v[r] = (s64)claims[i]->got;
}

/* FairScheduler's shares ignore demand and, under fair, all but memory. */
static void share_like_hadoop(struct lm_census *census)
{
	struct lm_queue_row *rows = census->queues;

	for (size_t i = 0; i < census->nr_queues; i++)
		memset(rows[i].whole, 0, sizeof(rows[i].whole));
	rows->whole[LM_FAIR_SHARE] = rows->whole[LM_STEADY_SHARE] =
		census->capacity;
	for (size_t i = 0; i < census->nr_queues; i++) {
		/* A group's limit on masters, if it has one, is its queue's. */
		if (rows[i].is_group)
			rows[i].whole[LM_FAIR_SHARE] =
				rows[rows[i].parent].whole[LM_FAIR_SHARE];
		if (rows[i].holds_apps)
			continue;
		lm_for_each_res(r, rows[i].dominant ? census->nr_res : 1) {
			share_whole(census, &rows[i], LM_FAIR_SHARE, r);
			share_whole(census, &rows[i], LM_STEADY_SHARE, r);
		}
	}
}

static int reserve_snapshot(struct lm_census *census)
{
	struct lm_shares *out = census->spare ?: lm_zalloc(sizeof(*out));
	size_t nr_apps = census->nr_apps ?
				 census->apps[census->nr_apps - 1].index + 1 :
				 0;
	size_t cells = nr_apps * (census->nr_res + 1);

	census->spare = out;
	if (!out ||
	    lm_array_reserve(&out->queues, &out->queues_capacity,
			     census->nr_slots) ||
	    lm_array_reserve(&out->apps, &out->apps_capacity, cells + 1))
		return -ENOMEM;
	out->nr_queues = census->nr_slots;
	out->nr_apps = nr_apps;
	out->nr_res = census->nr_res;
	for (size_t i = 0; i < out->nr_queues; i++)
		out->queues[i].seq = 0;
	memset(out->apps, 0, cells * sizeof(*out->apps));
	return 0;
}

static void write_snapshot(struct lm_census *census)
{
	struct lm_shares *out = census->spare;

	for (size_t i = 0; i < census->nr_apps; i++) {
		const struct lm_app_row *row = &census->apps[i];
		s64 *cells = &out->apps[row->index * (census->nr_res + 1)];

		cells[0] = row->seq;
		lm_for_each_res(r, census->nr_res) {
			double share = row->claim.got * row->claim.unit[r];

			cells[1 + r] = (s64)(share + 0.5);
			census->queues[row->parent].share[r] += share;
		}
	}
	for (size_t i = census->nr_queues; i--;) {
		const struct lm_queue_row *row = &census->queues[i];
		struct lm_queue_shares *shares = &out->queues[row->index];

		*shares = (struct lm_queue_shares){
			row->seq, .steady = row->whole[LM_STEADY_SHARE]
		};
		lm_for_each_res(r, census->nr_res) {
			shares->share.v[r] = (s64)(row->share[r] + 0.5);
			if (i)
				census->queues[row->parent].share[r] +=
					row->share[r];
		}
	}
}

int lm_shares_compute(struct lm_census *census)
{
	struct lm_queue_row *rows = census->queues;

	if (reserve_snapshot(census))
		return -ENOMEM;
	for (size_t i = 1; i < census->nr_queues; i++)
		rows[rows[i].parent].nr_children++;
	list_children(census);
	share_like_hadoop(census);
	for (size_t i = census->nr_queues; --i;)
		sum_demand(census, &rows[i]);
	pour_down(census);
	write_snapshot(census);
	return 0;
}

void lm_shares_free(struct lm_shares *shares)
{
	if (!shares)
		return;
	lm_free(shares->queues);
	lm_free(shares->apps);
	lm_free(shares);
}

struct lm_res lm_app_share(struct lm_sched *s, const struct lm_app *app)
{
	u32 index = lm_pool_index(&s->pools[LM_POOL_APPS], app);
	const struct lm_shares *shares;
	struct lm_res share = { 0 };

	lm_rcu_read_lock();
	shares = lm_rcu_read(s->shares);
	if (shares && index < shares->nr_apps) {
		const s64 *cells = &shares->apps[index * (shares->nr_res + 1)];

		if (cells[0] == app->ent.seq)
			memcpy(share.v, cells + 1,
			       shares->nr_res * sizeof(*cells));
	}
	lm_rcu_read_unlock();
	return share;
}

struct lm_queue_shares lm_queue_shares(struct lm_sched *s,
				       const struct lm_queue *q)
{
	struct lm_queue_shares found = { 0 };
	const struct lm_shares *shares;

	lm_rcu_read_lock();
	shares = lm_rcu_read(s->shares);
	if (shares && q->index < shares->nr_queues &&
	    shares->queues[q->index].seq == q->ent.seq)
		found = shares->queues[q->index];
	lm_rcu_read_unlock();
	return found;
}
