// SPDX-License-Identifier: Apache-2.0
/* The update pass: new shares, and from them lags and locality waits. */
#include <math.h>

#include "core/sched/sched.h"

#define PREFETCH_AHEAD 8

/* Lag is bounded by the larger of one container and this part of the share. */
#define LAG_PART 0.1

/* A key that lag has moved by less than this part of a container can wait. */
#define DRIFT_PART 0.25

const struct lm_knob lm_update_knobs[] = {
	{
		.name = "sched.update_interval_ms",
		LM_TUNABLE(update_interval_ms),
		.unit = "ms",
		.def = 500,
		.max = LM_DAY_MS,
		.help = "Time between update passes. With 0 there are none but the host's own, and so no shares, locality waits or preemption.",
	},
	{
		.name = "sched.half_life_ms",
		LM_TUNABLE(half_life_ms),
		.unit = "ms",
		.def = 30000,
		.max = LM_DAY_MS,
		.help = "How long it is remembered that one was kept under its share, or over. With 0 only present usage counts, as in FairScheduler.",
	},
	{
		.name = "sched.size_based_weight",
		LM_TUNABLE(size_based_weight),
		.max = 1,
		.help = "Weigh each application by the logarithm of its demand for memory.",
	},
	{ 0 },
};

/* @kept is the part of the old lag that survives @elapsed. */
struct pass {
	s64 now, elapsed, timer;
	double kept, shortfall;
	u32 reservable;
};

static void advance(struct lm_standing *standing, const struct pass *pass,
		    double usage, double share)
{
	double bound = lm_fmax(standing->quantum, LAG_PART * share);
	/* The share that was in force is the old one, unless there was none. */
	double excess = usage - lm_fmin(share, standing->share ?: usage);
	double lag = standing->lag * pass->kept + excess * (1 - pass->kept);

	standing->lag = pass->kept > 0 ? lm_fmin(lm_fmax(lag, -bound), bound) :
					 0;
	standing->share = share;
}

static void update_app(struct lm_sched *s, struct pass *pass,
		       struct lm_app *app, double share)
{
	double usage = lm_measure(s, app->group->order, &app->books.used);
	bool owed = usage < share * (1 - 1e-9);
	s64 drift;

	advance(&app->standing, pass, usage, share);
	app->counted = true;
	drift = lm_app_key(s, app) - app->key;
	if (drift && (usage == 0 ||
		      fabs((double)drift) > DRIFT_PART * app->standing.quantum *
						    app->standing.scale))
		lm_app_rekey(s, app);
	if (owed) {
		u32 large = lm_app_reservable(s, app);

		pass->shortfall += share - usage;
		pass->reservable |= large;
		if (large)
			lm_reserve_in_queues(s, app, large, usage);
	}
	/* Room that went idle is owed to whoever can use it. */
	pass->timer = lm_min(pass->timer,
			     lm_app_wait(s, app, owed || s->idle_nodes,
					 pass->now, pass->elapsed));
}

static void update_queue(struct lm_sched *s, struct pass *pass,
			 const struct lm_queue_row *row)
{
	struct lm_queue *q = row->q;
	u32 wanted = lm_entity_wants(&q->ent);

	q->keeps = q->kept_want > 0;
	if (q->keeps)
		q->kept = q->next_kept;
	q->kept_want = 0;
	q->fair_share = row->whole[LM_FAIR_SHARE];
	if (row->quantum > 0)
		q->standing.quantum = row->quantum;
	if (q->parent)
		advance(&q->standing, pass,
			lm_measure(s, q->parent->order, &q->books.used),
			row->claim.got);
	lm_queue_requeue_up(s, q, false);
	if (lm_entity_wants(&q->ent) & ~wanted)
		pass->timer = pass->now;
}

static void apply(struct lm_sched *s, const struct lm_census *census,
		  struct pass *pass)
{
	const struct lm_pool *apps = &s->pools[LM_POOL_APPS];
	u32 steps = 0;

	for (size_t i = 0; i < census->nr_apps; i++) {
		const struct lm_app_row *row = &census->apps[i];
		struct lm_app *app = lm_pool_at(apps, row->index);

		lm_app_prefetch(app + PREFETCH_AHEAD);
		if (app->ent.seq == row->seq)
			update_app(s, pass, app, row->claim.got);
		lm_lock_break(s, &steps);
	}
	for (size_t i = census->nr_queues; i--;) {
		update_queue(s, pass, &census->queues[i]);
		lm_lock_break(s, &steps);
	}
	s->reservable = pass->reservable;
	s->timer_ms = pass->timer;
}

static int update(struct lm_sched *s)
{
	struct lm_census *census = &s->census;
	struct lm_shares *old = s->shares;
	struct pass pass = { .timer = LM_UNLIMITED };
	int err;

	lm_lock(s);
	err = lm_census_take(s, census);
	lm_unlock(s);
	if (err || lm_shares_compute(census))
		return -ENOMEM;

	lm_lock(s);
	pass.now = lm_now(s);
	pass.elapsed = pass.now - s->updated_ms;
	if (s->tun.half_life_ms)
		pass.kept = lm_fmax(
			exp2(-(double)pass.elapsed / s->tun.half_life_ms),
			1e-9);
	s->updated_ms = pass.now;
	apply(s, census, &pass);
	if (census->capacity.v[LM_MEMORY_MB])
		pass.shortfall /= census->capacity.v[LM_MEMORY_MB];
	census->spare->shortfall = pass.shortfall;
	lm_rcu_publish(s->shares, census->spare);
	lm_classes_call(s, update);
	lm_queues_sweep(s);
	s->updates++;
	s->releases_at_update = s->releases;
	lm_unlock(s);

	lm_rcu_synchronize();
	census->spare = old;
	return 0;
}

int lm_update(struct lm_sched *s)
{
	int err;

	if (!s)
		return -EINVAL;
	pthread_mutex_lock(&s->update_lock);
	err = update(s);
	pthread_mutex_unlock(&s->update_lock);
	return err;
}

int64_t lm_next_timer(struct lm_sched *s)
{
	s64 timer;
	u32 class;

	if (!s)
		return -EINVAL;
	lm_lock(s);
	timer = s->timer_ms;
	lm_for_each_bit(class, s->active_classes)
		if (lm_classes[class]->next_timer)
			timer = lm_min(timer, lm_classes[class]->next_timer(s));
	timer = lm_max(timer, lm_now(s));
	lm_unlock(s);
	return timer;
}
