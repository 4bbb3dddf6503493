/* SPDX-License-Identifier: Apache-2.0 */
/* Writing the result of a pass into the snapshot that will be published. */
#include "core/shares/shares.h"

/* The tables by id and name are made again only when objects have come or gone. */
static int write_tables(struct lm_shares *out, const struct lm_calc *calcs,
			u32 nr)
{
	size_t nr_apps = 0;

	for (u32 i = 0; i < nr; i++)
		nr_apps += calcs[i].nr_apps;
	if (out->last_seq == calcs->last_seq &&
	    calcs[nr - 1].last_seq == calcs->last_seq &&
	    out->by_id.count == nr_apps &&
	    out->by_name.count == calcs->nr_named)
		return 0;
	lm_map_exit(&out->by_id);
	lm_map_exit(&out->by_name);
	if (lm_map_reserve(&out->by_id, nr_apps) ||
	    lm_map_reserve(&out->by_name, calcs->nr_named))
		return -ENOMEM;
	out->last_seq = calcs->last_seq;
	for (const struct lm_calc *calc = calcs; calc < calcs + nr; calc++)
		for (size_t i = 0; i < calc->nr_apps; i++)
			lm_map_insert(&out->by_id, calc->apps[i].id,
				      &out->apps[calc->apps[i].index]);
	for (size_t i = 0; i < calcs->nr_queues; i++)
		if (!calcs->queues[i].is_group)
			lm_map_insert(&out->by_name, calcs->queues[i].hash,
				      &out->queues[calcs->queues[i].index]);
	return 0;
}

static int clear(struct lm_shares *out, size_t nr_queues, size_t nr_apps,
		 u32 nr_res)
{
	size_t had = out->apps_capacity;
	struct lm_app_shares *old;

	/* Most slots may belong to sleepers, so only those in use are cleared. */
	lm_map_for_each(old, &out->by_id)
		old->seq = 0;
	if (nr_apps + 1 > had)
		lm_map_exit(&out->by_id);
	if (lm_array_reserve(&out->apps, &out->apps_capacity, nr_apps + 1))
		return -ENOMEM;
	memset(out->apps + had, 0,
	       (out->apps_capacity - had) * sizeof(*out->apps));
	if (lm_array_reserve(&out->queues, &out->queues_capacity, nr_queues) ||
	    lm_array_reserve(&out->amounts, &out->amounts_capacity,
			     2 * nr_apps * nr_res + 1))
		return -ENOMEM;
	out->nr_queues = nr_queues;
	out->nr_apps = nr_apps;
	out->nr_res = nr_res;
	for (size_t i = 0; i < out->nr_queues; i++)
		out->queues[i].seq = 0;
	return 0;
}

static void write_partition(struct lm_shares *out, struct lm_calc *calc)
{
	for (size_t i = 0; i < calc->nr_apps; i++) {
		const struct lm_app_row *row = &calc->apps[i];
		s64 *amounts = lm_shares_amounts(out, row->index);

		out->apps[row->index] = (struct lm_app_shares){
			row->seq, calc->queues[row->parent].index, row->own,
			row->sibling.got,
			calc->queues[row->parent].boosted ? row->plain_share :
							    row->sibling.got
		};
		memset(amounts, 0, 2 * (size_t)out->nr_res * sizeof(*amounts));
		lm_for_each_res(r, calc->nr_res) {
			double share = row->sibling.got * row->sibling.unit[r];

			amounts[r] = (s64)(share + 0.5);
			calc->queues[row->parent].share[r] += share;
		}
	}
	for (size_t i = calc->nr_queues; i--;) {
		const struct lm_queue_row *row = &calc->queues[i];
		struct lm_queue_shares *shares = &out->queues[row->index];

		if (i >= 4)
			prefetch_range(&out->queues[row[-4].index],
				       offsetof(struct lm_queue_shares,
						headroom));
		shares->seq = row->seq;
		shares->share = i ? row->sibling.got : 0;
		shares->steady = row->whole[LM_STEADY_SHARE];
		shares->amounts = (struct lm_res){ 0 };
		lm_for_each_res(r, calc->nr_res) {
			shares->amounts.v[r] = (s64)(row->share[r] + 0.5);
			if (i)
				calc->queues[row->parent].share[r] +=
					row->share[r];
		}
	}
}

int lm_shares_write(struct lm_shares *out, struct lm_calc *calcs, u32 nr)
{
	/* Pools and resources only grow, so the last to be copied saw the most. */
	const struct lm_calc *last = &calcs[nr - 1];
	size_t nr_apps = 0;

	for (const struct lm_calc *calc = calcs; calc <= last; calc++)
		if (calc->nr_apps)
			nr_apps =
				lm_max(nr_apps,
				       calc->apps[calc->nr_apps - 1].index + 1);
	if (clear(out, last->nr_slots, nr_apps, last->nr_res) ||
	    write_tables(out, calcs, nr))
		return -ENOMEM;
	for (u32 i = 0; i < nr; i++)
		write_partition(out, &calcs[i]);
	return 0;
}

void lm_shares_free(struct lm_shares *shares)
{
	if (!shares)
		return;
	lm_free(shares->queues);
	lm_free(shares->apps);
	lm_free(shares->amounts);
	lm_map_exit(&shares->by_id);
	lm_map_exit(&shares->by_name);
	lm_free(shares);
}

struct lm_res lm_app_share_amounts(const struct lm_sched *s,
				   const struct lm_app *app)
{
	struct lm_res share = { 0 };

	if (lm_app_shares(s, app))
		memcpy(share.v,
		       lm_shares_amounts(s->global->shares, app->index),
		       s->global->shares->nr_res * sizeof(*share.v));
	return share;
}
