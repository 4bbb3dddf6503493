// SPDX-License-Identifier: Apache-2.0
#include "core/policy/victim.h"

static void book_doomed(struct lm_sched *s, const struct lm_container *c,
			int sign)
{
	c->node->nr_leaving += sign;
	lm_app_book(s, c->app, doomed, lm_container_size(c), sign);
}

static void post(struct lm_sched *s, struct lm_posted *posted,
		 enum lm_notice_type type, const struct lm_container *c)
{
	lm_notice_post(s, posted,
		       (struct lm_notice){ type, c->app->id, c->id,
					   c->node->id });
}

int lm_victim_warn(struct lm_sched *s, struct lm_container *c,
		   struct lm_app *heir, s64 kill_ms)
{
	struct lm_victim *victim = lm_zalloc(sizeof(*victim));

	if (!victim)
		return -ENOMEM;
	victim->container = c;
	victim->heir = heir;
	victim->heir_seq = heir->ent.seq;
	victim->kill_ms = kill_ms;
	lm_list_add(&victim->link, &s->preemption.victims);
	c->victim = victim;
	book_doomed(s, c, 1);
	post(s, &victim->warning, LM_NOTICE_WARN, c);
	lm_class_activate(s, LM_CLASS_PREEMPT);
	return 0;
}

void lm_victim_kill(struct lm_sched *s, struct lm_victim *victim)
{
	if (lm_victim_killed(victim))
		return;
	lm_list_del(&victim->link);
	lm_for_each_ancestor(q, victim->container->app->group)
		q->preempted++;
	post(s, &victim->killing, LM_NOTICE_KILL, victim->container);
}

void lm_victim_spare(struct lm_sched *s, struct lm_victim *victim)
{
	book_doomed(s, victim->container, -1);
	victim->container->victim = NULL;
	lm_notice_withdraw(&victim->warning);
	lm_notice_withdraw(&victim->killing);
	lm_list_del(&victim->link);
	lm_free(victim);
}

void lm_victims_undo(struct lm_sched *s, const struct lm_list *mark)
{
	struct lm_list *at = s->preemption.victims.prev;

	while (at != mark) {
		struct lm_victim *victim = container_of(at, struct lm_victim,
							link);

		at = at->prev;
		lm_victim_spare(s, victim);
	}
}

struct lm_res lm_node_coming(const struct lm_sched *s, struct lm_node *node,
			     bool with_warned)
{
	struct lm_res room = node->free;
	struct lm_container *c;

	lm_list_for_each(c, &node->containers, node_link)
		if (!c->app ||
		    (c->victim && (with_warned || lm_victim_killed(c->victim))))
			lm_res_add(&room, lm_container_size(c), 1, s->nr_res);
	return room;
}

const struct lm_queue *lm_queue_overrun(const struct lm_sched *s,
					const struct lm_app *app,
					const struct lm_res *more,
					bool with_warned)
{
	lm_for_each_ancestor(q, app->group) {
		struct lm_res sum = *more;

		lm_res_add(&sum, &q->books.used, 1, s->nr_res);
		lm_res_add(&sum, &q->books.held, 1, s->nr_res);
		lm_res_add(&sum, &q->books.doomed, -with_warned, s->nr_res);
		if (!lm_res_fits(&sum, &q->max, s->nr_res))
			return q;
	}
	return NULL;
}

static bool heir_is_short(const struct lm_sched *s,
			  const struct lm_victim *victim)
{
	const struct lm_app *heir = victim->heir;

	return heir->ent.seq == victim->heir_seq && heir->has_holds &&
	       heir->runnable &&
	       lm_measure(s, heir->group->order, &heir->books.used) <
		       heir->standing.share;
}

/* Things may have changed since the warning, for either side. */
static bool still_needed(struct lm_sched *s, const struct lm_victim *victim)
{
	const struct lm_container *c = victim->container;
	const struct lm_hold *hold = &c->node->hold;
	struct lm_res room;

	if (!s->tun.preempt_enabled || !heir_is_short(s, victim) ||
	    (c->app->queue->conf.flags & LM_QUEUE_NO_PREEMPT))
		return false;
	if ((c->flags & LM_CONTAINER_GANG) ||
	    lm_queue_overrun(s, victim->heir, &(struct lm_res){ 0 }, false))
		return true;
	if (!hold->expires_ms)
		return false;
	room = lm_node_coming(s, c->node, false);
	return lm_res_times(lm_request_size(hold->req), &room, hold->count) <
	       hold->count;
}

/* Whether @victim's owner, having shrunk, would now fall below its share. */
static bool has_paid_already(const struct lm_sched *s,
			     const struct lm_victim *victim)
{
	const struct lm_container *c = victim->container;
	const struct lm_app *app = c->app;
	struct lm_res left = app->books.used;

	if (c->flags & LM_CONTAINER_GANG)
		return false;
	lm_res_add(&left, &app->books.doomed, -1, s->nr_res);
	lm_res_add(&left, lm_container_size(c), 1, s->nr_res);
	return lm_measure(s, app->group->order, &left) <=
	       app->standing.share * (1 + 1e-9);
}

void lm_claim_shrink(struct lm_sched *s, struct lm_node *node)
{
	struct lm_res room = lm_node_coming(s, node, true);
	const struct lm_hold *hold = &node->hold;

	if (hold->expires_ms)
		lm_hold_change(s, node,
			       lm_res_times(lm_request_size(hold->req), &room,
					    hold->count) -
				       hold->count);
}

/* One hold of the lock, so that a gang's members all meet the same answer. */
void lm_victims_settle(struct lm_sched *s)
{
	struct lm_victim *victim;
	s64 now = lm_now(s);

	lm_list_for_each_safe(victim, &s->preemption.victims, link) {
		struct lm_node *node = victim->container->node;

		if (victim->kill_ms > now) {
			s->preemption.timer_ms = lm_min(s->preemption.timer_ms,
							victim->kill_ms);
		} else if (still_needed(s, victim) &&
			   !has_paid_already(s, victim)) {
			lm_victim_kill(s, victim);
		} else {
			lm_victim_spare(s, victim);
			lm_claim_shrink(s, node);
			s->preemption.timer_ms = now;
		}
	}
}

void lm_victims_exit(struct lm_sched *s)
{
	struct lm_container *c;

	lm_pool_for_each(c, &s->pools[LM_POOL_CONTAINERS], victim)
		lm_free(c->victim);
}
