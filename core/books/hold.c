// SPDX-License-Identifier: Apache-2.0
/* Entering holds in the books. Others decide who gets one. */
#include "core/books/books.h"

void lm_books_enter_hold(struct lm_books *books, const struct lm_hold *hold,
			 int sign, u32 nr_res)
{
	if (!lm_hold_is_earmark(hold)) {
		books->nr_gathering += sign;
		lm_res_add(&books->gathering, &hold->amount, sign, nr_res);
		return;
	}
	books->nr_earmarked += sign;
	books->nr_firm += sign * (hold->strength == LM_HOLD_FIRM);
	lm_res_add(&books->earmarked, &hold->amount, sign, nr_res);
	if (!lm_request_is_master(hold->req))
		return;
	books->nr_expected_masters += sign;
	lm_res_add(&books->expected_masters, &hold->amount, sign, nr_res);
}

static void book(struct lm_sched *s, const struct lm_hold *hold, int sign)
{
	/* Gangs place theirs anew at each look, which is no change. */
	s->cluster.room_generation += hold->strength != LM_HOLD_GANG;
	if (hold->node)
		hold->node->held = !lm_list_empty(&hold->node->holds);
	else
		lm_queue_requeue_up(s, hold->queue, false);
	if (!hold->req)
		return;
	hold->req->nr_held += sign;
	lm_books_enter_hold(&hold->app->books, hold, sign, s->nr_res);
	lm_for_each_ancestor(q, hold->app->group)
		lm_books_enter_hold(&q->books, hold, sign, s->nr_res);
	if (!lm_hold_is_earmark(hold))
		return;
	hold->req->nr_earmarked += sign;
	hold->node->rack->counted.rule = NULL;
	lm_queue_requeue_up(s, hold->app->group, true);
	if (lm_request_is_master(hold->req))
		lm_queues_requeue_masters(s);
}

int lm_hold_add(struct lm_sched *s, struct lm_hold terms)
{
	struct lm_pool *pool = &s->global->pools[LM_POOL_HOLDS];
	int err = lm_pool_reserve(pool, 1);
	struct lm_hold *hold;

	if (err)
		return err;
	hold = lm_pool_alloc(pool);
	*hold = terms;
	hold->since_ms = lm_now(s);
	lm_list_add(&hold->link,
		    hold->node ? &hold->node->holds : &hold->queue->holds);
	lm_list_add(&hold->app_link, &hold->app->holds[hold->strength]);
	book(s, hold, 1);
	return 0;
}

void lm_hold_drop(struct lm_sched *s, struct lm_hold *hold)
{
	lm_list_del(&hold->link);
	lm_list_del(&hold->app_link);
	book(s, hold, -1);
	lm_pool_free(&s->global->pools[LM_POOL_HOLDS], hold);
}

int lm_earmark_add(struct lm_sched *s, struct lm_node *node,
		   struct lm_request_state *req)
{
	return lm_hold_add(s, (struct lm_hold){ req->app, req, node,
						.amount = req->shape->form.peak,
						.strength = LM_HOLD_WARNED });
}

bool lm_app_recast_hold(struct lm_sched *s, struct lm_app *app,
			enum lm_strength from, enum lm_strength to)
{
	struct lm_hold *hold = container_of(app->holds[from].next,
					    struct lm_hold, app_link),
		       terms;

	if (lm_list_empty(&app->holds[from]))
		return false;
	terms = *hold;
	terms.strength = to;
	terms.req = lm_hold_is_earmark(&terms) ? terms.req : NULL;
	lm_hold_drop(s, hold);
	if (to) /* it cannot fail, as one was just freed */
		lm_hold_add(s, terms);
	return true;
}

void lm_app_drop_holds(struct lm_sched *s, struct lm_app *app,
		       enum lm_strength weakest, enum lm_strength strongest)
{
	struct lm_hold *hold;

	for (enum lm_strength at = weakest; at <= strongest; at++)
		lm_list_for_each_safe(hold, &app->holds[at], app_link)
			lm_hold_drop(s, hold);
}

void lm_node_drop_holds(struct lm_sched *s, struct lm_node *node)
{
	struct lm_hold *hold;

	lm_list_for_each_safe(hold, &node->holds, link)
		lm_hold_drop(s, hold);
}

/* The weakest go first, and the newest: the others are nearer to paying off. */
void lm_holds_trim(struct lm_sched *s, struct lm_request_state *req)
{
	for (int at = LM_HOLD_GATHER; at <= LM_HOLD_FIRM; at++) {
		struct lm_list *head = &req->app->holds[at], *link = head->prev;

		while (link != head && req->nr_held > req->count) {
			struct lm_hold *hold =
				container_of(link, struct lm_hold, app_link);

			link = link->prev;
			if (hold->req == req)
				lm_hold_drop(s, hold);
		}
	}
}

void lm_hold_redeem(struct lm_sched *s, struct lm_node *node,
		    const struct lm_request_state *req)
{
	struct lm_hold *hold, *best = NULL;

	lm_list_for_each(hold, &node->holds, link)
		if (hold->req == req &&
		    (!best || hold->strength > best->strength))
			best = hold;
	if (!best)
		return;
	req->app->gathered_ms = lm_max(req->app->gathered_ms,
				       lm_now(s) - best->since_ms);
	lm_hold_drop(s, best);
}
