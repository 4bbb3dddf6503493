/* SPDX-License-Identifier: Apache-2.0 */
/* An application's part in the books of its queues. */
#include "core/books/books.h"

void lm_books_add_asked(struct lm_books *to, const struct lm_books *from,
			int sign, u32 nr_res)
{
	to->nr_pending += sign * from->nr_pending;
	lm_res_add(&to->pending, &from->pending, sign, nr_res);
	lm_res_add(&to->asked_masters, &from->asked_masters, sign, nr_res);
}

typedef s64 __attribute__((may_alias)) member;

/* Without a multiplication, this is compiled to vector instructions. */
static void add_members(member *restrict to, const member *restrict from,
			s64 negate)
{
	for (size_t i = 0; i < sizeof(struct lm_books) / sizeof(s64); i++)
		to[i] += (from[i] ^ negate) - negate;
}

void lm_app_add_books(struct lm_sched *s, struct lm_app *app, int sign)
{
	lm_for_each_ancestor(q, app->group) {
		q->nr_apps += sign;
		q->nr_running += sign * app->runnable;
		add_members((member *)&q->books, (member *)&app->books,
			    -(sign < 0));
		if (!app->runnable)
			lm_books_add_asked(&q->books, &app->books, -sign,
					   s->nr_res);
	}
}

void lm_app_leave(struct lm_sched *s, struct lm_app *app)
{
	lm_app_drop_holds(s, app, LM_HOLD_GANG, LM_HOLD_FIRM);
	if (app->unsorted)
		lm_group_sort(s, app->group);
	lm_app_position(s, app, 0, &(struct lm_masks){ 0 });
	lm_app_add_books(s, app, -1);
	lm_queue_note_others(s, app->queue);
	lm_queue_requeue_up(s, app->group, true);
}

void lm_app_reweigh(struct lm_sched *s, struct lm_app *app)
{
	app->priority = lm_min(app->asked_priority,
			       app->queue->conf.max_priority);
	lm_app_weigh(s, app);
	app->deadline_ms = lm_app_deadline(s, app);
	lm_app_requeue(s, app, true);
}

void lm_app_join(struct lm_sched *s, struct lm_app *app, struct lm_queue *group)
{
	app->group = group;
	app->standing.lag = 0;
	lm_app_add_books(s, app, 1);
	lm_queue_note_others(s, app->queue);
	lm_app_reweigh(s, app);
	lm_for_each_request(req, s, app)
		lm_index_revive(s, req);
	if (app->queue->conf.flags & LM_QUEUE_MASTERS_OF_MAX)
		lm_queue_requeue_up(s, group, true);
	if (app->books.nr_masters)
		lm_queues_requeue_masters(s);
}
