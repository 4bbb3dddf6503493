// SPDX-License-Identifier: Apache-2.0
/* The update pass: new shares, and from them lags and locality waits. */
#include <math.h>

#include "core/sched/sched.h"

#define PREFETCH_AHEAD 8
#define MIXING_PRIME   1000003

/* Lag is bounded by the larger of one container and this part of the share. */
#define LAG_PART 0.1

/* A key that lag has moved by less than this part of a container can wait. */
#define DRIFT_PART 0.25

/* Among so few applications none need wait, and keys then have no history. */
#define FEW_APPS 64

/* A lag that a pass moves by less than this part of a container is at rest. */
#define REST_PART 1e-5

const struct lm_knob lm_update_knobs[] = {
	{
		LM_TUNABLE("sched.", update_interval_ms),
		LM_KNOB_MS,
		.def = 500,
		.help = "The time between update passes, which compute shares, end locality waits and start preemption. With 0 they run only when the host calls for one.",
	},
	{
		LM_TUNABLE("sched.", half_life_ms),
		LM_KNOB_MS,
		.def = 30000,
		.help = "A queue or an application that was kept under its share is paid back afterwards, and that debt halves in this time. With 0 only present usage counts, as in FairScheduler.",
	},
	{
		LM_TUNABLE("sched.", silence_ms),
		LM_KNOB_MS,
		.def = 10000,
		.help = "Gangs and preemption do not use a node that has sent no heartbeat for this long. Keep it well over the time between heartbeats. 0 turns that off.",
	},
	{
		LM_TUNABLE("sched.", size_based_weight),
		.max = 1,
		.help = "Weigh each application by the logarithm of its demand for memory.",
	},
	{ 0 },
};

/* @next is to be published. @kept is the part of a lag that survives @elapsed. */
struct pass {
	struct lm_shares *next;
	s64 now, elapsed;
	double kept, shortfall;
	u32 gatherable;
	bool places_changed, sizes_differ;
	bool lags_move, any_want, restless;
};

static void advance(struct lm_standing *standing, struct pass *pass,
		    double usage, double old_share, double share)
{
	double bound = lm_fmax(standing->quantum, LAG_PART * share);
	/* Over the time past, it was owed no more than the share that it had then. */
	double excess = usage - lm_fmin(share, old_share ?: usage);
	double lag = standing->lag * pass->kept + excess * (1 - pass->kept);

	/*
	 * A lag that has all but settled does so exactly. Otherwise its remainder, which
	 * depends on how many passes were run, would decide between equals.
	 */
	if (fabs(lag - excess) < REST_PART * bound)
		lag = excess;
	lag = pass->kept > 0 ? lm_fclamp(lag, -bound, bound) : 0;
	pass->lags_move |= fabs(lag - standing->lag) > REST_PART * bound;
	standing->lag = lag;
}

static void update_app(struct lm_sched *s, struct pass *pass,
		       struct lm_app *app, double share)
{
	double usage = lm_measure(s, app->group->order, &app->books.used);
	bool owed = usage < share * (1 - 1e-9);
	s64 drift;
	u32 large;

	if (unlikely(pass->places_changed) && app->books.nr_pending) {
		lm_for_each_request(req, s, app)
			lm_request_requeue(s, req);
		lm_wake_at(s, pass->now);
	}
	advance(&app->standing, pass, usage, lm_app_share(s, app), share);
	pass->any_want |= lm_entity_wants(&app->ent) != 0;
	drift = lm_app_key(s, app) - app->key;
	if (drift && (usage == 0 || s->find.apps.count <= FEW_APPS ||
		      fabs((double)drift) > DRIFT_PART * app->standing.quantum *
						    app->standing.scale))
		lm_app_rekey(s, app);
	if (owed)
		pass->shortfall += share - usage;
	large = owed && pass->sizes_differ ? lm_app_gatherable(s, app, share) :
					     0;
	pass->gatherable |= large;
	if (large || !lm_list_empty(&app->holds[LM_HOLD_GATHER]))
		lm_gather_update(s, app, large, share);
	if (unlikely(s->global->lenders) && !lm_app_is_proxy(app))
		lm_app_lend(s, app);
	if (unlikely(app->ever_strict) && app->runnable)
		lm_app_mark_awaited(s, app);
	if (unlikely(app->nr_blacklisted))
		memcpy(lm_shares_amounts(pass->next, app->index) +
			       pass->next->nr_res,
		       lm_app_blacklisted_room(s, app).v,
		       pass->next->nr_res * sizeof(s64));
	if (app->runnable && app->books.nr_pending && s->picker->wait) {
		/* Room that stands idle is owed to whoever can use it. */
		struct lm_wait wait = { pass->now, pass->elapsed, share,
					owed || s->cluster.idle_nodes };
		s32 credit_ms = app->credit_ms;

		lm_wake_at(s, s->picker->wait(s, app, &wait));
		if (app->credit_ms != credit_ms && !lm_app_awaits_gang(app))
			lm_wake_at(s, pass->now);
	}
}

static void update_queue(struct lm_sched *s, struct pass *pass,
			 const struct lm_queue_row *row)
{
	struct lm_queue *q = row->q;
	struct lm_queue_shares *next = &pass->next->queues[row->index];
	u32 wanted = lm_entity_wants(&q->ent);

	q->fair_share = row->whole[LM_FAIR_SHARE];
	if (row->quantum > 0)
		q->standing.quantum = row->quantum;
	if (q->parent)
		advance(&q->standing, pass,
			lm_measure(s, q->parent->order, &q->books.used),
			lm_queue_share(s, q), next->share);
	lm_queue_requeue_up(s, q, false);
	if (lm_entity_wants(&q->ent) & ~wanted)
		lm_wake_at(s, pass->now);
	if (q->name)
		lm_queue_describe(s, q, next, &next->stats);
	if (row->holds_apps) {
		next->headroom = lm_queue_headroom(s, q);
		next->free = lm_cluster_free(s);
	}
}

/* A queue and its part of the snapshot are some fifty cache lines. */
static void prefetch_queue(const struct pass *pass,
			   const struct lm_queue_row *row)
{
	prefetch_range(&pass->next->queues[row->index],
		       sizeof(struct lm_queue_shares));
	lm_queue_prefetch_all(row->q);
}

static void apply(struct lm_sched *s, const struct lm_calc *calc,
		  struct pass *pass)
{
	const struct lm_pool *apps = &s->global->pools[LM_POOL_APPS];

	for (size_t i = 0; i < calc->nr_apps; i++) {
		const struct lm_app_row *row = &calc->apps[i];
		struct lm_app *app = lm_pool_at(apps, row->index);
		struct lm_app *soon = lm_pool_at(apps,
						 row->index + PREFETCH_AHEAD);

		lm_app_prefetch(soon);
		prefetch(&soon->holds[LM_HOLD_GATHER]);
		if (app->ent.seq == row->seq)
			update_app(s, pass, app, row->sibling.got);
		lm_lock_break(s);
	}
	for (size_t i = calc->nr_queues; i--;) {
		if (i >= 2)
			prefetch_queue(pass, &calc->queues[i - 2]);
		update_queue(s, pass, &calc->queues[i]);
		lm_lock_break(s);
	}
	s->pick->gatherable = pass->gatherable;
	s->cluster.order_moves = pass->lags_move;
}

/* It drops the lock. */
static void update_partition(struct lm_sched *s, const struct lm_calc *calc,
			     struct pass *pass)
{
	const struct lm_shapes *shapes = &s->global->shapes;
	u32 buckets = shapes->used;

	pass->sizes_differ = (buckets & (buckets - 1)) || shapes->mixed ||
			     s->tun.reserve_min_mb;
	pass->gatherable = 0;
	pass->lags_move = false;
	pass->places_changed = s->cluster.places_changed;
	s->cluster.places_changed = false;
	if (pass->places_changed ||
	    s->cluster.rules_generation != shapes->rules_generation) {
		s->cluster.rules_generation = shapes->rules_generation;
		if (lm_room_set_tiers(s))
			lm_wake_at(s, pass->now);
	}
	lm_call_roll(s);
	lm_rooms_catch_up(s);
	apply(s, calc, pass);
	lm_masters_set_timer(s, pass->elapsed);
}

/*
 * Sets lm_updater.rests_at, before which a simulator may skip no heartbeat. A pass or
 * a heartbeat can change what the next one will do without granting anything: it
 * places a hold, say, or finds a node idle. So whenever such state differs from the
 * last pass's, every node must beat once more.
 */
static void note_unrest(struct lm_sched *s, const struct pass *pass)
{
	struct lm_global *global = s->global;
	struct lm_updater *updater = s->updater;
	u64 state[ARRAY_SIZE(updater->last_state)] = {
		global->last.serial + global->last.stamp,
		global->pools[LM_POOL_HOLDS].count
	};
	bool restless = pass->restless;
	struct lm_sched *each;

	lm_for_each_partition(each, s) {
		state[0] += each->cluster.room_generation;
		state[1] = state[1] * MIXING_PRIME + each->cluster.idle_nodes;
		state[2] = state[2] * MIXING_PRIME + each->pick->gatherable;
		restless |= each->cluster.order_moves && each->pick->gatherable;
	}
	if (restless || (pass->any_want && memcmp(state, updater->last_state,
						  sizeof(state)) != 0))
		updater->rests_at = global->counts.heartbeats +
				    global->find.nodes.count + 1;
	memcpy(updater->last_state, state, sizeof(state));
}

/* Writes the next snapshot. Return: the number of partitions in it, or -ENOMEM. */
static int compute(struct lm_sched *s)
{
	struct lm_updater *updater = s->updater;
	struct lm_sched *each;
	int nr = 0, err = 0;

	lm_lock(s);
	lm_for_each_partition(each, s) {
		lm_queues_apply_size(each);
		err = err ?: lm_calc_collect(each, &updater->calcs[nr++]);
	}
	lm_unlock(s);
	updater->spare = updater->spare ?: lm_zalloc(sizeof(*updater->spare));
	if (err || !updater->spare)
		return -ENOMEM;
	for (int i = 0; i < nr; i++)
		lm_shares_compute(&updater->calcs[i]);
	return lm_shares_write(updater->spare, updater->calcs, nr) ?: nr;
}

static int update(struct lm_sched *s)
{
	struct lm_sched **partitions = s->global->partitions, *each;
	struct lm_updater *updater = s->updater;
	struct lm_shares *old = s->global->shares;
	struct pass pass = { 0 };
	int nr = compute(s);
	double capacity = 0;

	if (nr < 0)
		return nr;
	lm_lock(s);
	pass.next = updater->spare;
	pass.now = lm_now(s);
	pass.elapsed = pass.now - updater->updated_ms;
	if (s->tun.half_life_ms)
		pass.kept = lm_fmax(
			exp2(-(double)pass.elapsed / s->tun.half_life_ms),
			1e-9);
	updater->updated_ms = pass.now;
	s->global->wake_ms = LM_UNLIMITED;
	for (int i = 0; i < nr; i++) {
		update_partition(partitions[i], &updater->calcs[i], &pass);
		capacity += partitions[i]->cluster.capacity.v[LM_MEMORY_MB];
	}
	pass.restless = s->global->wake_ms <= pass.now;
	pass.next->shortfall = pass.shortfall / (capacity ?: 1);
	lm_rcu_publish(s->global->shares, pass.next);
	lm_for_each_partition(each, s)
		lm_classes_call(each, active, update);
	note_unrest(s, &pass);
	lm_for_each_partition(each, s) {
		lm_queues_sweep(each);
		each->pick->releases_at_update = each->counts.releases;
	}
	s->global->counts.updates++;
	lm_unlock(s);

	lm_rcu_synchronize();
	updater->spare = old;
	return 0;
}

int lm_update(struct lm_sched *s)
{
	int err;

	if (!s)
		return -EINVAL;
	pthread_mutex_lock(&s->updater->lock);
	err = update(s);
	pthread_mutex_unlock(&s->updater->lock);
	return err;
}

int64_t lm_next_timer(struct lm_sched *s)
{
	s64 timer;

	if (!s)
		return -EINVAL;
	lm_lock(s);
	timer = s->global->counts.heartbeats < s->updater->rests_at ?
			0 :
			s->global->wake_ms;
	lm_unlock(s);
	return lm_max(timer, lm_now(s));
}
