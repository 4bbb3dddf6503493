// SPDX-License-Identifier: Apache-2.0
/* A gang's life: gathering, refusal, start, breakage. */
#include "core/policy/gang.h"

#include "core/policy/seating.h"

const struct lm_knob lm_gang_knobs[] = {
	{
		.name = "gang.max_held",
		LM_TUNABLE(gang_max_held),
		.type = LM_KNOB_REAL,
		.unit = "part",
		.def = 0.5,
		.max = 1,
		.help = "The part of the cluster that may stand idle for a gang whose start cannot be foreseen, until gang.patience_ms is up.",
	},
	{
		.name = "gang.patience_ms",
		LM_TUNABLE(gang_patience_ms),
		.unit = "ms",
		.def = 60000,
		.max = 365 * LM_DAY_MS,
		.help = "After waiting this long, the first gang in line holds all the room that it needs.",
	},
	{
		.name = "gang.overrun_ms",
		LM_TUNABLE(gang_overrun_ms),
		.unit = "ms",
		.def = 5000,
		.max = LM_DAY_MS,
		.help = "How far past its limit a job may run on borrowed room that a gang needs, before it is killed.",
	},
	{ 0 },
};

int lm_gang_create(struct lm_app *app, s64 size)
{
	if (!size)
		return 0;
	app->gang = lm_zalloc(sizeof(*app->gang));
	if (!app->gang)
		return -ENOMEM;
	app->gang->app = app;
	app->gang->size = size;
	return 0;
}

static void set_waiting(struct lm_sched *s, struct lm_app *app, bool waiting)
{
	if (app->gathering == waiting)
		return;
	app->gathering = waiting;
	s->gangs.nr_waiting += waiting ? 1 : -1;
	s->gangs.dirty = true;
	if (waiting) {
		lm_list_add(&app->gang->link, &s->gangs.waiting);
		__lm_gang_touch(s, app);
		return;
	}
	lm_gang_drop_claim(s, app);
	lm_notice_withdraw(&app->gang->refusal);
	lm_list_del(&app->gang->link);
	if (s->gangs.holder == app)
		lm_gang_unhold(s);
}

void lm_gang_set_gathering(struct lm_sched *s, struct lm_app *app,
			   bool gathering)
{
	set_waiting(s, app, gathering);
	lm_app_relane(s, app);
}

void lm_gang_start_app(struct lm_sched *s, struct lm_app *app)
{
	app->starts_clock = app->limit_ms;
	if (app->limit_ms)
		lm_list_add(&app->limited_link, &s->gangs.limited);
	if (app->gang) {
		lm_class_activate(s, LM_CLASS_GANG);
		set_waiting(s, app, true);
	}
}

void lm_app_start_clock(struct lm_sched *s, struct lm_app *app)
{
	app->starts_clock = false;
	app->started_ms = lm_now(s);
}

void __lm_gang_touch(struct lm_sched *s, struct lm_app *app)
{
	app->gang->changed = true;
	s->gangs.dirty = s->gangs.urgent = true;
}

void lm_gang_recovered(struct lm_sched *s, struct lm_app *app)
{
	if (app->gathering)
		lm_gang_set_gathering(s, app, false);
}

static void add_claim(struct lm_sched *s, struct lm_app *app, int sign)
{
	app->gang->claiming = sign > 0;
	lm_for_each_ancestor(q, app->group) {
		q->gang_members += sign * app->gang->size;
		lm_res_add(&q->gang_claim, &app->gang->need, sign, s->nr_res);
	}
	lm_queue_requeue_up(s, app->group, true);
}

/* Or its own queue's small tasks would keep that at its maximum for ever. */
void lm_gang_claim(struct lm_sched *s, struct lm_app *app)
{
	bool limited = false;

	lm_for_each_ancestor(q, app->group) {
		if (q->limited && q->gang_members)
			return;
		limited |= q->limited;
	}
	if (limited)
		add_claim(s, app, 1);
}

void lm_gang_drop_claim(struct lm_sched *s, struct lm_app *app)
{
	if (app->gang && app->gang->claiming)
		add_claim(s, app, -1);
}

static bool fits_beside(const struct lm_sched *s, const struct lm_gang *gang,
			const struct lm_queue *q, struct lm_res others,
			s64 nr_others)
{
	lm_res_add(&others, &gang->need, 1, s->nr_res);
	return lm_res_fits(&others, &q->max, s->nr_res) &&
	       nr_others + gang->size <= q->max_containers;
}

bool lm_gang_queues_fit(const struct lm_sched *s, const struct lm_app *app)
{
	const struct lm_gang *gang = app->gang;

	lm_for_each_ancestor(q, app->group) {
		struct lm_res others;

		if (!q->limited)
			continue;
		others = q->books.used;
		others.v[LM_MEMORY_MB] += q->books.promised_mb;
		lm_res_add(&others, &q->gang_claim, 1, s->nr_res);
		lm_res_add(&others, &gang->need, -gang->claiming, s->nr_res);
		if (q->state == LM_QUEUE_STOPPED ||
		    !fits_beside(s, gang, q, others,
				 q->books.containers + q->gang_members -
					 gang->claiming * gang->size))
			return false;
	}
	return true;
}

s64 lm_gang_sum_need(const struct lm_sched *s, const struct lm_app *app,
		     struct lm_res *need)
{
	s64 asked = 0;

	*need = (struct lm_res){ 0 };
	for (struct lm_request_state *req = lm_request_first(s, app); req;
	     req = lm_request_next(s, req)) {
		s64 count = lm_min(req->count, app->gang->size - asked);
		struct lm_res size = lm_worker_size(req);

		if (!lm_request_awaits_gang(req))
			continue;
		lm_for_each_res(r, s->nr_res)
			need->v[r] += lm_demand(size.v[r], count);
		asked += count;
	}
	return asked;
}

/* Against an empty cluster and empty queues, but for its own master. */
static enum lm_gang_verdict judge(struct lm_sched *s, struct lm_app *app)
{
	struct lm_gang *gang = app->gang;
	struct lm_container *c;

	if (lm_gang_sum_need(s, app, &gang->need) < gang->size)
		return LM_GANG_INCOMPLETE;
	lm_for_each_ancestor(q, app->queue) {
		gang->limiter = q;
		if (!fits_beside(s, gang, q, app->books.used,
				 app->books.containers))
			return LM_GANG_PAST_MAX;
	}
	lm_seating_start(s, app, LM_ROOM_CAPACITY);
	lm_list_for_each(c, &app->containers, app_link)
		lm_seating_add(s, c, -1);
	return lm_seating_fill(s, false) ? LM_GANG_READY : LM_GANG_PAST_CLUSTER;
}

bool lm_gang_is_refused(const struct lm_gang *gang)
{
	return gang->verdict > LM_GANG_READY;
}

void lm_gang_assess(struct lm_sched *s, struct lm_app *app)
{
	struct lm_gang *gang = app->gang;
	enum lm_gang_verdict before = gang->verdict;
	bool was_refused = lm_gang_is_refused(gang);

	lm_gang_drop_claim(s, app);
	gang->changed = false;
	gang->verdict = judge(s, app);
	if (gang->verdict != before)
		gang->ready_ms = lm_now(s);
	if (lm_gang_is_refused(gang) == was_refused)
		return;
	if (was_refused)
		lm_notice_withdraw(&gang->refusal);
	else
		lm_notice_post(s, &gang->refusal,
			       (struct lm_notice){ LM_NOTICE_GANG_REFUSED,
						   .app = app->id });
	lm_app_relane(s, app);
}

int lm_gang_take_back(struct lm_sched *s, struct lm_app *app)
{
	struct lm_container *c;
	s64 members = 0;
	int err = 0;

	lm_list_for_each(c, &app->containers, app_link)
		if (!err && (c->flags & LM_CONTAINER_GANG))
			err = lm_undo_reserve(s, c, members++);
	if (err)
		return err;
	lm_list_for_each_safe(c, &app->containers, app_link)
		if (c->flags & LM_CONTAINER_GANG)
			lm_container_undo(s, c);
	/* Once a member has ended, the rest can never make up the number. */
	if (members == app->gang->size) {
		app->starts_clock = app->limit_ms;
		app->started_ms = -1;
		lm_gang_set_gathering(s, app, true);
	}
	return 0;
}

static void container_ending(struct lm_sched *s, struct lm_container *c,
			     u32 flags)
{
	struct lm_gang *gang = c->app->gang;

	lm_gang_touch(s, c->app);
	if ((c->flags & LM_CONTAINER_GANG) && (flags & LM_RELEASE_FINISHED) &&
	    !gang->ending_ms)
		gang->ending_ms = lm_now(s);
	if (!(c->flags & LM_CONTAINER_GANG) ||
	    (c->flags & LM_CONTAINER_UNDONE) || (flags & LM_RELEASE_FINISHED) ||
	    gang->broken)
		return;
	gang->broken = true;
	lm_notice_post(s, &gang->breakage,
		       (struct lm_notice){ LM_NOTICE_GANG_BROKEN, c->app->id,
					   c->id, c->node->id });
}

static void app_ending(struct lm_sched *s, struct lm_app *app)
{
	if (!app->gang)
		return;
	set_waiting(s, app, false);
	app->gang->broken = true;
	lm_notice_withdraw(&app->gang->breakage);
}

static s64 next_timer(struct lm_sched *s)
{
	if (!s->gangs.nr_waiting)
		return LM_UNLIMITED;
	return s->gangs.out_of_turn && s->idle_nodes ? lm_now(s) :
						       s->gangs.timer_ms;
}

static bool admits(struct lm_sched *s, struct lm_node *node,
		   const struct lm_form *form)
{
	(void)node;
	return !s->gangs.bars_masters || !(form->flags & LM_FORM_MASTER);
}

static void gangs_exit(struct lm_sched *s)
{
	lm_seating_free(s->gangs.seating);
}

const struct lm_class lm_gang_class = {
	.heartbeat = lm_gangs_heartbeat,
	.admits = admits,
	.update = lm_gangs_update,
	.next_timer = next_timer,
	.container_ending = container_ending,
	.app_ending = app_ending,
	.explain = lm_gang_explain,
	.exit = gangs_exit,
};
