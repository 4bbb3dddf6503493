// SPDX-License-Identifier: Apache-2.0
/* A gang's life: waiting, refusal, start, breakage. */
#include "core/class/gang/gang.h"

static const struct lm_knob knobs[] = {
	{
		LM_KNOB("gang.", lm_gangs, max_held),
		LM_KNOB_PART,
		.def = 0.5,
		.help = "The part of the cluster that may be kept idle for a gang that waits for jobs with no time limit, until gang.patience_ms is up.",
	},
	{
		LM_KNOB("gang.", lm_gangs, patience_ms),
		.unit = "ms",
		.def = 60000,
		.max = 365 * LM_DAY_MS,
		.help = "After waiting this long, the first gang in line holds all the room that it needs.",
	},
	{
		LM_KNOB("gang.", lm_gangs, overrun_ms),
		LM_KNOB_MS,
		.def = 5000,
		.help = "How far past its limit a job may run on room that was held for a gang, before it is killed.",
	},
	{
		LM_KNOB("gang.", lm_gangs, timeout_ms),
		.unit = "ms",
		.max = 365 * LM_DAY_MS,
		.help = "A gang that has not started this long after it first asked for a worker runs as an ordinary job. 0 is never.",
	},
	{
		LM_KNOB("gang.", lm_gangs, timeout_fails),
		.max = 1,
		.help = "With 1, a gang whose gang.timeout_ms is up fails instead.",
	},
	{
		LM_KNOB("gang.", lm_gangs, within_user_max),
		.max = 1,
		.help = "With 1, each worker of a gang counts against its user's limit. With 0 the whole gang counts as one container.",
	},
	{ 0 },
};

void lm_gang_set_changed(struct lm_gang *gang)
{
	gang->changed = true;
	gang->terms.ready = false;
}

static bool is_refused(const struct lm_gang *gang)
{
	return gang->verdict > LM_GANG_READY;
}

static void set_waiting(struct lm_sched *s, struct lm_app *app, bool waiting)
{
	bool was_waiting = lm_app_awaits_gang(app);
	struct lm_gangs *gangs = lm_gangs(s);
	struct lm_gang *gang = lm_gang_of(app);

	/* A waiting gang's workers stay out of the pick, and a refused one's master too. */
	app->gates = waiting ? LM_GATE_WORKERS : 0;
	if (waiting && is_refused(gang))
		app->gates |= LM_GATE_MASTER;
	if (waiting == was_waiting)
		return;
	gangs->nr_waiting += waiting ? 1 : -1;
	gangs->due = true;
	if (waiting) {
		gang->asking_ms = LM_UNLIMITED;
		lm_list_add(&gang->link, &gangs->waiting);
		lm_gang_set_changed(gang);
		return;
	}
	lm_app_drop_holds(s, app, LM_HOLD_GANG, LM_HOLD_FIRM);
	lm_notice_withdraw(&gang->refusal);
	lm_notice_withdraw(&gang->nag);
	lm_list_del(&gang->link);
	gang->pending = false;
	gang->fate = LM_MASTER_STAYS;
	if (gangs->head == app)
		gangs->head = NULL;
	if (gangs->holder == app) {
		gangs->holder = NULL;
		gangs->bars_masters = false;
	}
}

void lm_gang_set_waiting(struct lm_sched *s, struct lm_app *app, bool waiting)
{
	set_waiting(s, app, waiting);
	lm_app_update_masks(s, app);
}

static int app_start(struct lm_sched *s, struct lm_app *app,
		     const struct lm_app_opts *opts)
{
	struct lm_gang *gang = opts->gang_size ? lm_zalloc(sizeof(*gang)) :
						 NULL;

	if (opts->gang_size && !gang)
		return -ENOMEM;
	app->started_ms = -1;
	if (app->limit_ms || gang)
		lm_class_activate(s, lm_gang_class);
	if (app->limit_ms)
		lm_list_add(&app->limit_link, &lm_gangs(s)->limited);
	if (!gang)
		return 0;
	gang->app = app;
	gang->terms.size = opts->gang_size;
	app->gang = &gang->terms;
	set_waiting(s, app, true);
	return 0;
}

static void container_started(struct lm_sched *s, struct lm_container *c)
{
	if (c->app->limit_ms && !(c->flags & LM_CONTAINER_MASTER) &&
	    c->app->started_ms < 0)
		c->app->started_ms = lm_now(s);
	/* What is held for the head was worked out without this container. */
	lm_gangs(s)->due |= lm_gangs(s)->head &&
			    !(c->flags & LM_CONTAINER_GANG);
}

static s64 workers_asked(const struct lm_sched *s, const struct lm_app *app)
{
	s64 count = 0;

	lm_for_each_request(req, s, app)
		count += lm_request_is_master(req) ? 0 : req->count;
	return count;
}

/* Return: the presence of @app that has its gang, or NULL. */
static struct lm_app *gang_holder(const struct lm_app *app)
{
	lm_for_each_presence(each, app)
		if (each->gang)
			return each;
	return NULL;
}

/* The same, if that is another than @app and still waits. */
static struct lm_app *waiting_elsewhere(const struct lm_app *app)
{
	struct lm_app *other = gang_holder(app);

	return other && other != app && !app->guest &&
			       lm_app_awaits_gang(other) ?
		       other :
		       NULL;
}

static void bring_gang(struct lm_sched *s, struct lm_app *app,
		       struct lm_app *from)
{
	lm_gang_set_waiting(lm_sched_of(s, from), from, false);
	app->gang = from->gang;
	lm_gang_of(app)->app = app;
	from->gang = NULL;
	lm_gang_set_waiting(s, app, true);
}

/*
 * A gang waits in the partition where most of its workers are, which its master need
 * not be. It stays where it is once it is complete.
 */
static void app_changed(struct lm_sched *s, struct lm_app *app)
{
	struct lm_app *from = waiting_elsewhere(app);
	s64 there = from ? workers_asked(s, from) : 0;

	if (from && there < from->gang->size && there < workers_asked(s, app))
		bring_gang(s, app, from);
	if (lm_app_awaits_gang(app)) {
		lm_gang_set_changed(lm_gang_of(app));
		lm_gangs(s)->due = true;
	}
}

static void recovered(struct lm_sched *s, struct lm_container *c, u32 flags)
{
	struct lm_app *from = waiting_elsewhere(c->app);

	if (flags & LM_CONTAINER_MASTER)
		return;
	if (from && !workers_asked(s, from))
		bring_gang(s, c->app, from);
	if (!lm_gang_of(c->app))
		return;
	c->flags |= flags & LM_CONTAINER_GANG;
	if (lm_app_awaits_gang(c->app))
		lm_gang_set_waiting(s, c->app, false);
}

/* A user may go one container past the limit. */
bool lm_gang_passes_user_max(const struct lm_sched *s, const struct lm_app *app,
			     const struct lm_queue *q)
{
	struct lm_res load = q->books.used;

	if (lm_gangs(s)->within_user_max)
		lm_for_each_res(r, s->nr_res)
			load.v[r] += app->gang->need.v[r] -
				     app->gang->need.v[r] / app->gang->size;
	return !lm_res_fits(&load, &q->user_max, s->nr_res);
}

bool lm_gang_fits_queue(const struct lm_sched *s, const struct lm_app *app,
			const struct lm_queue *q, enum lm_strength asker)
{
	struct lm_res room;

	return !q->limited ||
	       (q->state != LM_QUEUE_STOPPED && !lm_queue_is_barred(q) &&
		!lm_gang_passes_user_max(s, app, q) &&
		lm_queue_room(s, q, asker, &app->gang->need, &room) >=
			app->gang->size &&
		lm_res_fits(&app->gang->need, &room, s->nr_res));
}

const struct lm_queue *lm_gang_queue_in_the_way(const struct lm_sched *s,
						const struct lm_app *app)
{
	lm_for_each_ancestor(q, app->group) {
		const struct lm_hold *hold = lm_hold_find(&q->holds,
							  LM_HOLD_GANG);
		enum lm_strength asker = hold && hold->app == app ?
						 LM_HOLD_GANG :
						 LM_AS_PICK;

		if (app->books.nr_earmarked)
			asker = app->books.nr_firm ? LM_HOLD_FIRM :
						     LM_HOLD_WARNED;
		if (!lm_gang_fits_queue(s, app, q, asker))
			return q;
	}
	return NULL;
}

static void sum_sets(const struct lm_packing *t, struct lm_gang *gang)
{
	gang->terms.need = gang->least = (struct lm_res){ 0 };
	gang->nr_asked = 0;
	for (size_t i = 0; i < t->nr_sets; i++) {
		const struct lm_worker_set *need = &t->sets[i];
		const struct lm_res *peak = &need->req->shape->form.peak;
		struct lm_res size = lm_worker_size(need->req);

		lm_for_each_res(r, t->s->nr_res) {
			gang->terms.need.v[r] += lm_demand(peak->v[r],
							   need->count);
			gang->least.v[r] += lm_demand(size.v[r], need->count);
		}
		gang->nr_asked += need->count;
	}
}

/* Against an empty cluster and empty queues, but for its own master. */
static enum lm_gang_verdict judge(struct lm_sched *s, struct lm_app *app)
{
	struct lm_packing *t = lm_gangs_packing(s);
	struct lm_gang *gang = lm_gang_of(app);
	struct lm_container *c;

	if (gang->verdict == LM_GANG_TIMED_OUT)
		return LM_GANG_TIMED_OUT;
	if (gang->nr_asked < gang->terms.size)
		return LM_GANG_INCOMPLETE;
	lm_for_each_ancestor(q, app->queue) {
		gang->limiter = q;
		if (!lm_gang_fits_beside(s, app, q, app->books.used,
					 app->books.containers))
			return LM_GANG_PAST_MAX;
	}
	lm_list_for_each(c, &app->containers, app_link)
		lm_packing_suppose(t, c, -1);
	return lm_packing_fill(t, LM_SUPPLY_EMPTY, 0) ? LM_GANG_READY :
							LM_GANG_PAST_CLUSTER;
}

int lm_gang_assess(struct lm_sched *s, struct lm_app *app)
{
	struct lm_gang *gang = lm_gang_of(app);
	enum lm_gang_verdict before = gang->verdict;
	bool was_refused = is_refused(gang);

	if (lm_packing_start(lm_gangs_packing(s), app))
		return -ENOMEM;
	lm_gang_let_go(s, app, false);
	sum_sets(lm_gangs_packing(s), gang);
	gang->changed = false;
	gang->verdict = judge(s, app);
	gang->terms.ready = gang->verdict == LM_GANG_READY;
	gang->asking_ms = gang->nr_asked && app->runnable ?
				  lm_min(gang->asking_ms, lm_now(s)) :
				  LM_UNLIMITED;
	if (gang->verdict != before)
		gang->ready_ms = lm_now(s);
	if (before == LM_GANG_READY && !gang->terms.ready)
		lm_app_drop_holds(s, app, LM_HOLD_WARNED, LM_HOLD_FIRM);
	if (is_refused(gang) == was_refused)
		return 0;
	if (was_refused)
		lm_notice_withdraw(&gang->refusal);
	else
		lm_notice_post(s, &gang->refusal,
			       (struct lm_notice){ LM_NOTICE_GANG_REFUSED,
						   .app = app->id });
	lm_gang_set_waiting(s, app, true);
	return 0;
}

static int take_back(struct lm_sched *s, struct lm_container *c)
{
	struct lm_app *app = c->app;
	s64 members = 0;
	int err = 0;

	if (!(c->flags & LM_CONTAINER_GANG) || !app->gang)
		return 0;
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
		app->started_ms = -1;
		lm_gang_set_waiting(s, app, true);
	}
	return 1;
}

static void container_ending(struct lm_sched *s, struct lm_container *c,
			     u32 flags)
{
	struct lm_hold *hold = lm_hold_find(&c->node->holds, LM_HOLD_GANG);
	struct lm_gang *gang;

	/* The head has counted on this room, which is kept until the next look. */
	if (hold && lm_gangs(s)->start_ms != LM_UNLIMITED)
		lm_res_add(&hold->amount, lm_container_size(c), 1, s->nr_res);
	lm_app_changed(s, c->app);
	if (!(c->flags & LM_CONTAINER_GANG) || (c->flags & LM_CONTAINER_UNDONE))
		return;
	gang = lm_gang_of(gang_holder(c->app) ?: c->app);
	if (gang && (flags & LM_RELEASE_FINISHED)) {
		gang->ending_ms = gang->ending_ms ?: lm_now(s);
	} else if (gang && !gang->broken) {
		gang->broken = true;
		lm_notice_post(s, &gang->breakage,
			       (struct lm_notice){ LM_NOTICE_GANG_BROKEN,
						   c->app->id, c->id,
						   c->node->id });
	}
}

static void app_ending(struct lm_sched *s, struct lm_app *app)
{
	struct lm_gang *gang = lm_gang_of(gang_holder(app) ?: app);

	if (gang)
		gang->broken = true;
	if (!app->gang)
		return;
	set_waiting(s, app, false);
	lm_notice_withdraw(&gang->breakage);
	lm_notice_withdraw(&gang->timeout);
}

static void update(struct lm_sched *s)
{
	const struct lm_gangs *gangs = lm_gangs(s);
	bool may_lose_its_turn = gangs->head && gangs->head_was_first &&
				 lm_now(s) <
					 lm_gang_patience_ends(s, gangs->head);

	/* What is held may change with the time, and others must then look again. */
	if ((gangs->nr_waiting && lm_now(s) >= gangs->timer_ms) ||
	    (may_lose_its_turn && !lm_gang_is_first(s, gangs->head)))
		s->cluster.room_generation++;
	lm_gangs_check_waits(s);
	lm_gangs_reclaim(s);
	lm_gangs_break_deadlock(s);
	if (!gangs->nr_waiting)
		return;
	lm_wake_at(s, gangs->timer_ms);
	if (lm_gangs_changed(s) || gangs->stage ||
	    (may_lose_its_turn && s->cluster.order_moves) ||
	    (gangs->out_of_turn &&
	     (s->cluster.idle_nodes || s->cluster.order_moves)))
		lm_wake_at(s, lm_now(s));
}

static bool admits(struct lm_sched *s, struct lm_node *node,
		   const struct lm_form *form, enum lm_strength asker)
{
	return !lm_gangs(s)->bars_masters || !(form->flags & LM_FORM_MASTER) ||
	       asker == LM_HOLD_FIRM || !lm_head_could_use(s, node);
}

static void stats(struct lm_sched *s, struct lm_stats *stats)
{
	stats->waiting_gangs += lm_gangs(s)->nr_waiting;
}

static void init(struct lm_sched *s)
{
	lm_gangs(s)->timer_ms = LM_UNLIMITED;
	lm_gangs_packing(s)->s = s;
	lm_list_init(&lm_gangs(s)->waiting);
	lm_list_init(&lm_gangs(s)->limited);
}

static void gangs_exit(struct lm_sched *s)
{
	lm_packing_exit(lm_gangs_packing(s));
	lm_free(lm_gangs(s)->line);
	lm_free(lm_gangs(s)->ends);
}

struct lm_class lm_gang_class = {
	.slot_size = { [LM_SLOT_SCHED] = sizeof(struct lm_gangs),
		       [LM_SLOT_NODE] = sizeof(u32) },
	.knobs = knobs,
	.init = init,
	.app_start = app_start,
	.recovered = recovered,
	.stats = stats,
	.app_changed = app_changed,
	.container_started = container_started,
	.take_back = take_back,
	.heartbeat = lm_gangs_heartbeat,
	.admits = admits,
	.update = update,
	.container_ending = container_ending,
	.app_ending = app_ending,
	.explain = lm_gang_explain,
	.exit = gangs_exit,
};
