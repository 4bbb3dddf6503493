// SPDX-License-Identifier: Apache-2.0
/* Which room to hold for the first gang in line, and when it will have it all. */
#include <stdlib.h>

#include "core/class/gang/gang.h"

#define FIRST_TERM     10 /* times gang.patience_ms */
#define LEAST_PAUSE_MS 10000

/* Of a packing's work; past it, a start that is later than need be will do. */
#define MOST_BISECTING 30000

/* A gang with more requests than this that each name their nodes counts as running anywhere. */
#define MOST_ASKED 32

void lm_gang_let_go(struct lm_sched *s, struct lm_app *app, bool of_nodes)
{
	struct lm_hold *hold;

	if (app)
		lm_list_for_each_safe(hold, &app->holds[LM_HOLD_GANG], app_link)
			if (!hold->queue == of_nodes)
				lm_hold_drop(s, hold);
}

bool lm_head_could_use(const struct lm_sched *s, const struct lm_node *node)
{
	const struct lm_shape *unfit = NULL;
	int asked = 0;

	lm_for_each_request(req, s, lm_gangs(s)->holder) {
		const struct lm_form *form = &req->shape->form;

		if (!req->count || !lm_request_is_gated_worker(req) ||
		    req->shape == unfit)
			continue;
		if (!lm_res_fits(&form->peak, &node->capacity, s->nr_res) ||
		    !lm_attributes_allow(form, node))
			unfit = req->shape;
		else if (lm_request_match(req, node) != LM_NOWHERE ||
			 ++asked == MOST_ASKED)
			return true;
	}
	return false;
}

/* Room in the pool has been reserved. */
static void hold_node(struct lm_sched *s, struct lm_app *app,
		      struct lm_node *node, struct lm_res amount)
{
	lm_hold_add(s, (struct lm_hold){ app, .node = node, .amount = amount,
					 .strength = LM_HOLD_GANG });
}

int lm_gang_earmark(struct lm_sched *s, struct lm_app *app)
{
	const struct lm_packing *t = lm_gangs_packing(s);
	int err = lm_pool_reserve(&s->global->pools[LM_POOL_HOLDS],
				  t->nr_assignments);

	if (err)
		return err;
	for (size_t i = 0; i < t->nr_assignments; i++)
		lm_earmark_add(s, t->assignments[i].node,
			       t->assignments[i].req);
	while (lm_app_recast_hold(s, app, LM_HOLD_WARNED, LM_HOLD_FIRM))
		;
	return 0;
}

bool lm_may_backfill(const struct lm_sched *s, const struct lm_app *app)
{
	s64 now = lm_now(s), end = lm_app_end(app, now);

	return lm_gangs(s)->head && lm_gangs(s)->start_ms != LM_UNLIMITED &&
	       end > now && end <= lm_gangs(s)->start_ms;
}

static int soonest_first(const void *left, const void *right)
{
	const struct lm_ending *a = left, *b = right;

	return lm_compare(a->end_ms, b->end_ms) ?:
		       lm_compare(a->app->ent.seq, b->app->ent.seq);
}

/*
 * A gang's nodes report its end one by one. To give away the first of them, as if
 * the others would run to the limit, could cost the head its chance.
 */
static s64 expected_end(struct lm_sched *s, const struct lm_app *app)
{
	s64 end = lm_app_end(app, 0), soon;

	lm_gangs_look_at(s, end + lm_gangs(s)->overrun_ms);
	if (!lm_gang_of(app) || !lm_gang_of(app)->ending_ms)
		return end;
	soon = lm_gang_of(app)->ending_ms + lm_gangs(s)->overrun_ms;
	lm_gangs_look_at(s, soon);
	return lm_now(s) < soon ? lm_min(end, soon) : end;
}

static size_t list_ends(struct lm_sched *s)
{
	struct lm_ending *ends = lm_gangs(s)->ends;
	struct lm_app *app;
	size_t nr = 0;

	lm_for_each_limited(app, s)
		if (app->started_ms >= 0 && app->books.containers)
			ends[nr++] = (struct lm_ending){ app,
							 expected_end(s, app) };
	qsort(ends, nr, sizeof(*ends), soonest_first);
	lm_gangs_packing(s)->work += lm_gangs(s)->nr_waiting + 4 * nr;
	return nr;
}

/* Of a job that has overrun, only what was backfilled can be counted on to end. */
static void suppose_ended(struct lm_sched *s, const struct lm_ending *ending,
			  int sign)
{
	bool overran = lm_now(s) >= ending->end_ms + lm_gangs(s)->overrun_ms;
	struct lm_container *c;

	lm_list_for_each(c, &ending->app->containers, app_link)
		if (!overran || (c->flags & LM_CONTAINER_BACKFILL))
			lm_packing_suppose(lm_gangs_packing(s), c, sign);
}

/* Goes from supposing that the first *@ended have, to the first @nr. */
static void suppose_first(struct lm_sched *s, size_t *ended, size_t nr)
{
	const struct lm_ending *ends = lm_gangs(s)->ends;

	while (*ended < nr)
		suppose_ended(s, &ends[(*ended)++], 1);
	while (*ended > nr)
		suppose_ended(s, &ends[--*ended], -1);
	lm_packing_clear(lm_gangs_packing(s), false);
}

static bool fits_after(struct lm_sched *s, size_t *ended, size_t nr)
{
	suppose_first(s, ended, nr);
	return lm_packing_fill(lm_gangs_packing(s), LM_SUPPLY_FREE, 0);
}

/* Return: how many must end before even the cluster's totals are enough. */
static size_t fewest_endings(const struct lm_sched *s,
			     const struct lm_gang *gang, size_t nr)
{
	struct lm_res free = lm_cluster_free(s);
	size_t count = 0;

	do
		lm_res_add(&free, &lm_gangs(s)->ends[count++].app->books.used,
			   1, s->nr_res);
	while (count < nr && !lm_res_fits(&gang->least, &free, s->nr_res));
	return count;
}

/* Return: how many of the @nr must end for the gang to fit, or 0 if it never does. */
static size_t count_endings(struct lm_sched *s, const struct lm_gang *gang,
			    size_t nr, size_t *ended)
{
	const struct lm_packing *t = lm_gangs_packing(s);
	size_t low = fewest_endings(s, gang, nr), high = low;
	s64 most_work = t->work + MOST_BISECTING;

	for (size_t step = 1; !fits_after(s, ended, high); step *= 4) {
		if (high == nr)
			return 0;
		low = high + 1;
		high = t->work > most_work ? nr :
					     (size_t)lm_min(high + step, nr);
	}
	while (low < high && t->work <= most_work) {
		size_t middle = (low + high) / 2;

		if (fits_after(s, ended, middle))
			high = middle;
		else
			low = middle + 1;
	}
	return high;
}

/* The room that frees last is held, so that what is free now stays of use. */
static bool hold_by_limits(struct lm_sched *s, struct lm_app *app)
{
	const struct lm_ending *ends = lm_gangs(s)->ends;
	struct lm_packing *t = lm_gangs_packing(s);
	size_t nr = list_ends(s), ended = 0;
	size_t count = nr ? count_endings(s, lm_gang_of(app), nr, &ended) : 0;

	if (!count)
		return false;
	lm_gangs(s)->start_ms = ends[count - 1].end_ms;
	while (count < nr && ends[count].end_ms == lm_gangs(s)->start_ms)
		count++;
	suppose_first(s, &ended, count);
	for (size_t i = 0; i < t->nr_bins; i++)
		t->bins[i].order = t->bins[i].node->free.v[LM_MEMORY_MB];
	lm_packing_sort(t);
	lm_packing_fill(t, LM_SUPPLY_FREE, LM_FILL_PARTIAL);
	for (const struct lm_bin *bin = t->bins; bin < t->bins + t->nr_bins;
	     bin++) {
		struct lm_res of_the_free = bin->taken;

		lm_res_add(&of_the_free, &bin->extra, -1, s->nr_res);
		if (!lm_res_is_zero(&bin->taken))
			hold_node(s, app, bin->node, of_the_free);
	}
	return true;
}

static bool fits_beside_lasting(struct lm_sched *s, const struct lm_app *app,
				s64 lasting_ms)
{
	struct lm_packing *t = lm_gangs_packing(s);
	struct lm_res held;

	lm_for_each_ancestor(q, app->group) {
		s64 nr = q->limited ?
				 lm_queue_lasting(s, q, lasting_ms, &held) :
				 0;

		t->work += q->limited * (s->counts.nr_apps + nr);
		if (nr && !lm_gang_fits_beside(s, app, q, held, nr))
			return false;
	}
	t->lasting_ms = lasting_ms;
	return lm_packing_refill(t, LM_SUPPLY_LASTING, 0);
}

/* The room that it lets go is kept from later gangs for a pause, so that others get it. */
static bool has_lapsed(struct lm_sched *s, struct lm_gang *gang)
{
	s64 pause = lm_max(lm_gangs(s)->patience_ms, LEAST_PAUSE_MS);
	struct lm_term term = lm_term_of(s, gang->ready_ms, FIRST_TERM * pause);

	gang->lapsed = term.lasting_ms >= 0 &&
		       !fits_beside_lasting(s, gang->app, term.lasting_ms);
	if (gang->lapsed && lm_now(s) < term.start_ms + pause) {
		lm_gangs(s)->lapsed = true;
		lm_gangs_look_at(s, term.start_ms + pause);
	}
	lm_gangs_look_at(s, term.end_ms);
	return gang->lapsed || lm_gangs(s)->lapsed;
}

static void hold_bins(struct lm_sched *s, struct lm_app *app, double cap_mb)
{
	const struct lm_packing *t = lm_gangs_packing(s);

	for (size_t i = 0; i < t->nr_bins; i++) {
		const struct lm_bin *bin = &t->bins[i];

		cap_mb -= lm_min(bin->node->free.v[LM_MEMORY_MB],
				 bin->taken.v[LM_MEMORY_MB]);
		if (cap_mb < 0)
			break;
		hold_node(s, app, bin->node, bin->taken);
	}
}

/*
 * With no limits to go by, it keeps all the room that is free, and each look
 * adds what has come free since. But it keeps none while it needs another gang's
 * room, which will come free all at once; or that of masters, which must run
 * their tasks to end. Then it only keeps new masters out.
 */
static bool hold_as_it_comes(struct lm_sched *s, struct lm_app *app)
{
	s64 patience_ms = lm_gang_patience_ends(s, app);
	struct lm_packing *t = lm_gangs_packing(s);
	bool patient = lm_now(s) < patience_ms;
	bool masters_too = !lm_packing_refill(t, LM_SUPPLY_NO_GANGS, 0);

	if ((masters_too && !lm_packing_refill(t, LM_SUPPLY_NO_MASTERS, 0)) ||
	    has_lapsed(s, lm_gang_of(app)))
		return false;
	lm_gangs_look_at(s, patience_ms);
	lm_gangs(s)->bars_masters = masters_too && !patient;
	lm_gangs(s)->bars_gangs = !patient;
	if (!masters_too &&
	    (lm_packing_refill(t, LM_SUPPLY_FREE,
			       LM_FILL_PARTIAL | LM_FILL_ROOMY) ||
	     lm_packing_fill(t, LM_SUPPLY_NO_TASKS, LM_FILL_ROOMY)))
		hold_bins(s, app,
			  (patient ? lm_gangs(s)->max_held : 1) *
				  s->cluster.capacity.v[LM_MEMORY_MB]);
	return true;
}

static bool has_nodes_to_spare(struct lm_sched *s)
{
	struct lm_node *node;

	lm_for_each_node_with_room(node, s, LM_ROOM_FREE, &LM_RES(1, 0),
				   LM_MOST_ROOM_FIRST)
		if (!lm_head_could_use(s, node))
			break;
	return node;
}

static bool hold_nodes(struct lm_sched *s, struct lm_app *app)
{
	struct lm_gangs *gangs = lm_gangs(s);
	struct lm_node *node;

	lm_gang_let_go(s, gangs->holder, true);
	lm_packing_clear(lm_gangs_packing(s), true);
	gangs->holder = app;
	gangs->start_ms = LM_UNLIMITED;
	if (lm_strictly_ordered(s)) {
		lm_for_each_node(node, s)
			hold_node(s, app, node, node->capacity);
		gangs->packing.work += s->cluster.nr_nodes;
	} else if (!hold_by_limits(s, app) && !hold_as_it_comes(s, app)) {
		return false;
	}
	gangs->head = app;
	gangs->head_was_first = lm_gang_is_first(s, app);
	gangs->nodes_to_spare = gangs->bars_gangs && has_nodes_to_spare(s);
	return true;
}

/*
 * Keeps room under its queues' maxima, which small tasks would refill. But
 * while masters are in its way, they need that room to run their tasks and end.
 */
static void hold_queues(struct lm_sched *s, struct lm_app *app)
{
	bool limited = false;

	lm_for_each_ancestor(q, app->group) {
		/* With no share, it must not displace a container for which room is gathered. */
		if (q->limited &&
		    (lm_hold_find(&q->holds, LM_HOLD_GANG) ||
		     (!lm_list_empty(&q->holds) && lm_app_share(s, app) <= 0) ||
		     lm_gang_passes_user_max(s, app, q) ||
		     !lm_gang_fits_beside_masters(s, app, q,
						  LM_SUPPLY_NO_GANGS)))
			return;
		limited |= q->limited;
	}
	if (!limited ||
	    !lm_packing_refill(lm_gangs_packing(s), LM_SUPPLY_NO_GANGS, 0))
		return;
	lm_for_each_ancestor(q, app->group)
		if (q->limited)
			lm_hold_add(s, (struct lm_hold){
					       app, .queue = q,
					       .amount = app->gang->need,
					       .count = app->gang->size,
					       .strength = LM_HOLD_GANG });
}

int lm_gang_hold(struct lm_sched *s, struct lm_app *app)
{
	struct lm_gangs *gangs = lm_gangs(s);
	bool needs_nodes = !lm_gang_queue_in_the_way(s, app);

	if (lm_array_reserve(&gangs->ends, &gangs->ends_capacity,
			     s->counts.nr_apps) ||
	    lm_pool_reserve(&s->global->pools[LM_POOL_HOLDS],
			    s->cluster.nr_nodes + LM_MAX_QUEUE_DEPTH))
		return -ENOMEM;
	if (needs_nodes ? !hold_nodes(s, app) : has_lapsed(s, lm_gang_of(app)))
		return 0;
	hold_queues(s, app);
	return needs_nodes;
}
