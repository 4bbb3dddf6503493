// SPDX-License-Identifier: Apache-2.0
/* Copies queues and applications for the update pass, a slice at a time. */
#include "core/shares/demand.h"

#define PREFETCH_AHEAD 8

static void copy_queue(struct lm_sched *s, struct lm_calc *calc,
		       struct lm_queue *q)
{
	struct lm_queue_row *row = &calc->queues[calc->nr_queues++];
	const struct lm_books *books = &q->books;

	row->q = q;
	row->hash = q->hash;
	calc->nr_named += q->name != NULL;
	row->seq = q->ent.seq;
	row->index = q->index;
	row->parent = q->parent ? calc->row_of[q->parent->index] - 1 : 0;
	row->nr_children = 0;
	row->boosted = false;
	row->doubtful = lm_doubtful_buckets(s, q) |
			(q->parent ? calc->queues[row->parent].doubtful : 0);
	row->master_part = lm_masters_served(s, q) *
			   (q->name ? 1 :
				      calc->queues[row->parent].master_part);
	row->transparent = q->transparent;
	row->dominant = q->order->dominant;
	row->is_group = !q->name || q->guest;
	row->holds_apps = lm_queue_holds_apps(q);
	row->active = q->nr_running;
	row->weight = q->conf.weight;
	row->sibling.rank = q->tier;
	row->quantum = 0;
	row->min = q->min;
	row->max = q->max;
	if (q->user)
		lm_res_lower(&row->max, &q->user_max);
	row->usable = q->state != LM_QUEUE_STOPPED && !lm_queue_is_barred(q);
	if (books->containers + books->nr_pending > q->max_containers)
		row->usable *=
			(double)lm_max(q->max_containers - books->containers,
				       0) /
			lm_max(books->nr_pending, 1);
	lm_for_each_res(r, calc->nr_res)
		row->used[r] = row->pending[r] = row->share[r] = 0;
	calc->row_of[q->index] = calc->nr_queues;
}

static __always_inline void copy_app(struct lm_sched *s, struct lm_calc *calc,
				     const struct lm_app *app, u32 index,
				     u32 nr_res)
{
	double used[LM_MAX_RESOURCES], demand[LM_MAX_RESOURCES] = { 0 }, part;
	bool asks = app->runnable && !(app->gates & LM_GATE_MASTER);
	u32 slot = app->group->index;
	struct lm_queue_row *parent;
	struct lm_app_row *row;

	/* Its queue was made after the queues were copied; the next pass has both. */
	if (slot >= calc->nr_slots || !calc->row_of[slot])
		return;
	parent = &calc->queues[calc->row_of[slot] - 1];
	if (!parent->holds_apps)
		return;
	row = &calc->apps[calc->nr_apps++];
	row->id = app->id;
	row->index = index;
	row->own = app->partition == app->own_partition && !app->guest;

	row->seq = app->ent.seq;
	row->parent = parent - calc->queues;
	row->sibling.weight = LM_KEY_SCALE / app->standing.scale;
	row->sibling.min = 0;
	row->sibling.rank = lm_app_rank(app);
	row->boost = unlikely(app->priority) ? lm_app_boost(app) : 0;
	parent->boosted |= row->boost;
	parent->nr_children++;
	parent->quantum = lm_fmax(parent->quantum, app->standing.quantum);

	lm_for_each_res_unrolled(r, nr_res) {
		used[r] = app->books.used.v[r];
		demand[r] = asks ? app->books.pending.v[r] : 0;
	}
	if (asks && unlikely(lm_demand_is_doubtful(s, app, parent)))
		lm_demand_correct(s, app, parent, demand);
	part = lm_part_that_fits(used, demand, &calc->capacity, nr_res);
	lm_for_each_res_unrolled(r, nr_res) {
		parent->used[r] += used[r];
		parent->pending[r] += demand[r] * part;
		demand[r] = used[r] + demand[r] * part;
	}
	lm_sibling_set_demand(calc, &row->sibling, parent->dominant, demand,
			      nr_res);
}

static int make_room(struct lm_calc *c, size_t nr_slots, size_t nr_queues,
		     size_t nr_apps)
{
	if (lm_array_reserve(&c->queues, &c->queues_capacity, nr_queues) ||
	    lm_array_reserve(&c->row_of, &c->slots_capacity, nr_slots) ||
	    lm_array_reserve(&c->apps, &c->apps_capacity, nr_apps) ||
	    lm_array_reserve(&c->siblings, &c->siblings_capacity,
			     nr_queues + 2 * nr_apps))
		return -ENOMEM;
	memset(c->row_of, 0, nr_slots * sizeof(*c->row_of));
	c->nr_slots = nr_slots;
	c->nr_queues = c->nr_named = c->nr_apps = 0;
	return 0;
}

int lm_calc_collect(struct lm_sched *s, struct lm_calc *calc)
{
	const struct lm_pool *apps = &s->global->pools[LM_POOL_APPS];
	u32 nr_queues = s->find.queues.count, top = apps->top;
	/* With room for some that arrive meanwhile, in slots that are yet to be read. */
	u32 nr_apps = lm_min(top, 2 * s->counts.nr_apps + 64);
	struct lm_queue *q;
	int err = make_room(calc, s->global->pools[LM_POOL_QUEUES].top,
			    nr_queues, nr_apps);

	if (err)
		return err;
	calc->nr_res = s->nr_res;
	calc->last_seq = s->global->last.seq + s->global->last.wake;
	calc->capacity = s->cluster.capacity;
	memcpy(calc->dominance, s->cluster.dominance,
	       sizeof(s->cluster.dominance));
	lm_list_for_each(q, &s->queues, link) {
		if (q->index >= calc->nr_slots || calc->nr_queues == nr_queues)
			break;
		if (q->link.next != &s->queues)
			lm_queue_prefetch_all(container_of(
				q->link.next, struct lm_queue, link));
		copy_queue(s, calc, q);
		lm_lock_break(s);
	}
	for (u32 i = 0;
	     calc->nr_apps < nr_apps && (i = lm_next_awake(s, i, top)) < top;
	     i++) {
		const struct lm_app *app = lm_pool_at(apps, i);

		lm_app_prefetch(lm_pool_at(apps, i + PREFETCH_AHEAD));
		if (app->partition != s->partition ||
		    (!app->runnable && !app->books.containers &&
		     app->standing.lag == 0))
			s->awake[i / 64] &= ~(1ULL << i % 64);
		else if (calc->nr_res == LM_USUAL_RES)
			copy_app(s, calc, app, i, LM_USUAL_RES);
		else
			copy_app(s, calc, app, i, calc->nr_res);
		lm_lock_break(s);
	}
	return 0;
}

void lm_calc_exit(struct lm_calc *calc)
{
	lm_free(calc->queues);
	lm_free(calc->apps);
	lm_free(calc->siblings);
	lm_free(calc->row_of);
}
