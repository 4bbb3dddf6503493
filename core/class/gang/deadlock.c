// SPDX-License-Identifier: Apache-2.0
/*
 * Gangs that shut each other out with their masters. A master starts before the
 * size of its workers is known, so this cannot be foreseen, only undone. One of the
 * gangs is made the winner. Once nothing but the others' masters keeps it from
 * starting, those in its way are killed, none of which has started a worker.
 */
#include "core/class/gang/gang.h"

bool lm_gang_fits_beside_masters(const struct lm_sched *s,
				 const struct lm_app *app, struct lm_queue *q,
				 enum lm_supply supply)
{
	struct lm_res held = q->books.masters;
	s64 nr = q->books.nr_masters;
	struct lm_gang *gang;

	if (lm_gang_fits_beside(s, app, q, held, nr))
		return true;
	if (supply == LM_SUPPLY_NO_MASTERS) {
		held = (struct lm_res){ 0 };
		nr = 0;
	}
	lm_list_for_each(gang, &lm_gangs(s)->waiting, link) {
		const struct lm_books *books = &gang->app->books;
		int times = lm_master_stays(s, gang->app, app, supply) -
			    (supply != LM_SUPPLY_NO_MASTERS);

		if (!lm_queue_within(gang->app->group, q))
			continue;
		lm_res_add(&held, &books->masters, times, s->nr_res);
		nr += times * books->nr_masters;
	}
	return lm_gang_fits_beside(s, app, q, held, nr);
}

/* Whether it could never start beside the masters that stay. */
static bool is_shut_out(struct lm_sched *s, struct lm_app *app)
{
	lm_for_each_ancestor(q, app->queue)
		if (!lm_gang_fits_beside_masters(s, app, q,
						 LM_SUPPLY_NO_MASTERS))
			return true;
	return !lm_packing_start(lm_gangs_packing(s), app) &&
	       !lm_packing_fill(lm_gangs_packing(s), LM_SUPPLY_NO_MASTERS, 0);
}

static bool is_immune(const struct lm_sched *s, const struct lm_app *app)
{
	return s->cluster.only_observes ||
	       (app->queue->conf.flags &
		(LM_QUEUE_NO_PREEMPT | LM_QUEUE_SPARE_MASTERS));
}

/* By an order that no kill changes, so that two never take turns to lose. */
static struct lm_app *first_ready(const struct lm_sched *s)
{
	struct lm_app *first = NULL;
	struct lm_gang *gang;

	lm_list_for_each(gang, &lm_gangs(s)->waiting, link)
		if (lm_gang_need(gang->app) && !gang->terms.won &&
		    (!first ||
		     (is_immune(s, gang->app) - is_immune(s, first) ?:
			      gang->app->priority - first->priority) > 0))
			first = gang->app;
	return first;
}

/* A gang that can start will take its master with it, which may let in another. */
static void find_those_that_end(struct lm_sched *s)
{
	struct lm_gang *gang;

	for (bool found = true; found;) {
		found = false;
		lm_list_for_each(gang, &lm_gangs(s)->waiting, link) {
			if (gang->fate != LM_MASTER_STAYS ||
			    !gang->app->books.nr_masters)
				continue;
			if (gang->verdict == LM_GANG_INCOMPLETE ||
			    gang->app->books.nr_evicting ||
			    (lm_gang_need(gang->app) &&
			     !is_shut_out(s, gang->app))) {
				gang->fate = LM_MASTER_ENDS;
				found = true;
			}
		}
	}
}

/* Return: whether @first is shut out for good, and would not be but for those now doomed. */
static bool doom_rivals(struct lm_sched *s, struct lm_app *first)
{
	struct lm_gang *gang;

	if (!is_shut_out(s, first))
		return false;
	find_those_that_end(s);
	if (!is_shut_out(s, first))
		return false;
	lm_list_for_each(gang, &lm_gangs(s)->waiting, link)
		if (gang->fate == LM_MASTER_STAYS && gang->app != first &&
		    gang->app->books.nr_masters && !is_immune(s, gang->app))
			gang->fate = LM_MASTER_DOOMED;
	return !is_shut_out(s, first);
}

/* Supposes that the doomed masters have gone, in the packing and in the books. */
static void suppose_doomed(struct lm_sched *s, bool gone)
{
	struct lm_container *c;
	struct lm_gang *gang;

	lm_list_for_each(gang, &lm_gangs(s)->waiting, link) {
		if (gang->fate != LM_MASTER_DOOMED)
			continue;
		lm_list_for_each(c, &gang->app->containers, app_link) {
			lm_container_set_evicting(s, c, gone);
			lm_packing_suppose(lm_gangs_packing(s), c, gone);
		}
	}
}

static bool could_start(struct lm_sched *s, struct lm_app *app)
{
	bool fits = true;

	if (lm_packing_start(lm_gangs_packing(s), app))
		return false;
	suppose_doomed(s, true);
	lm_for_each_ancestor(q, app->group)
		fits = fits && lm_gang_fits_queue(s, app, q, LM_AS_PLAN);
	fits = fits && lm_packing_fill(lm_gangs_packing(s), LM_SUPPLY_FREE, 0);
	suppose_doomed(s, false);
	return fits;
}

static void kill_doomed(struct lm_sched *s, struct lm_app *winner)
{
	struct lm_container *c;
	struct lm_gang *gang;

	/* The oldest are spared first, if the winner can do without their room. */
	lm_list_for_each(gang, &lm_gangs(s)->waiting, link) {
		if (gang->fate != LM_MASTER_DOOMED)
			continue;
		lm_list_for_each(c, &gang->app->containers, app_link)
			if (lm_victim_reserve(c))
				return;
		gang->fate = LM_MASTER_STAYS;
		if (!could_start(s, winner))
			gang->fate = LM_MASTER_DOOMED;
	}
	if (!could_start(s, winner) || lm_gang_earmark(s, winner))
		return;
	winner->gang->won = true;
	lm_list_for_each(gang, &lm_gangs(s)->waiting, link)
		if (gang->fate == LM_MASTER_DOOMED)
			lm_list_for_each(c, &gang->app->containers, app_link)
				lm_victim_kill(s, c, winner, LM_CAUSE_DEADLOCK);
}

void lm_gangs_break_deadlock(struct lm_sched *s)
{
	struct lm_gangs *gangs = lm_gangs(s);
	struct lm_app *first = first_ready(s), *before = gangs->winner;
	s64 due = first ? lm_gang_patience_ends(s, first) : LM_UNLIMITED;
	struct lm_gang *gang;
	s64 masters = 0;

	lm_list_for_each(gang, &gangs->waiting, link) {
		gang->fate = LM_MASTER_STAYS;
		masters += gang->app == first ? 0 : gang->app->books.nr_masters;
	}
	gangs->winner = NULL;
	if (masters && lm_now(s) < due)
		lm_wake_at(s, due);
	else if (masters && !first->books.nr_earmarked && doom_rivals(s, first))
		gangs->winner = first;
	if (!gangs->winner)
		lm_list_for_each(gang, &gangs->waiting, link)
			gang->fate = LM_MASTER_STAYS;
	gangs->due |= gangs->winner != before;
	if (gangs->winner && (!gangs->head || gangs->head == first) &&
	    could_start(s, first))
		kill_doomed(s, first);
}
