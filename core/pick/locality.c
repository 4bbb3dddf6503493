/* SPDX-License-Identifier: Apache-2.0 */
/*
 * Waiting for a better node. An application's wait is a credit of time: one
 * delay opens its racks to it, and the second opens every node. The rules:
 *
 *  1. The credit rises while the application is owed room, or room stands idle,
 *     but only as fast as room comes by for it to pass up. Otherwise it falls.
 *  2. A node-local grant ends the wait, as in delay scheduling, and a rack-local
 *     one cuts it back to the first delay.
 *  3. But a starved application, for which local grants have proved too few,
 *     keeps its credit, and gains it at the speed of the clock.
 *  4. While room stands idle, it does not wait for a full host or rack on which
 *     nothing has ended lately, unless locality.patience_ms says to.
 *  5. The credit stands still while it passes up its own hosts, because their
 *     tasks may be served already (risk.c), unless that has starved it.
 */
#include <math.h>

#include "core/pick/pick.h"

/* About how many hosts a pending container wants. */
#define REPLICAS 3

/* A round counts in full once this many containers came free for each such host. */
#define OFFERS_PER_HOST 4

/* It also does while this part of the nodes stands idle. */
#define MUCH_IDLE 0.1

/* It is starved once it has lacked a third of its share for one turnover, or a sixth for two. */
#define STARVED (1.0 / 3)

const struct lm_knob lm_locality_knobs[] = {
	{
		LM_TUNABLE("locality.", node_delay_ms),
		LM_KNOB_MS,
		.def = 3000,
		.help = "How long an application that is owed room waits for its hosts before it takes their racks.",
	},
	{
		LM_TUNABLE("locality.", rack_delay_ms),
		LM_KNOB_MS,
		.def = 3000,
		.help = "How long an application waits for its racks, after locality.node_delay_ms, before it takes any node.",
	},
	{
		LM_TUNABLE("locality.", patience_ms),
		LM_KNOB_MS,
		.help = "How long a job may wait for a host with its data although other nodes are idle. More makes tasks more local, and starts jobs later.",
	},
	{
		LM_TUNABLE("locality.", replica_hosts),
		.unit = "hosts",
		.max = 1024,
		.help = "This knob has no effect. It exists so that saved settings which name it still load.",
	},
	{ 0 },
};

void lm_app_set_credit(struct lm_sched *s, struct lm_app *app, s64 credit_ms)
{
	s64 full = s->tun.node_delay_ms + s->tun.rack_delay_ms,
	    waited = lm_max(credit_ms, 0);
	u8 reach = LM_NODE_LOCAL;

	app->credit_ms = lm_min(credit_ms, full);
	if (waited >= s->tun.node_delay_ms)
		reach = waited >= full ? LM_OFF_RACK : LM_RACK_LOCAL;
	if (reach == app->reach)
		return;
	app->reach = reach;
	lm_app_update_masks(s, app);
}

void lm_app_began_asking(struct lm_sched *s, struct lm_app *app)
{
	app->asking_ms = lm_now(s);
	app->lacked = 0;
	lm_app_set_credit(s, app, lm_min(app->credit_ms, 0));
}

static bool is_starved(const struct lm_sched *s, const struct lm_app *app)
{
	return app->lacked >= STARVED ||
	       lm_queues_fall_behind(s, lm_group_line(app->group));
}

void lm_app_granted_near(struct lm_sched *s, struct lm_app *app, int locality)
{
	/* Its master needs at least a round to name its hosts anew: that is no wait. */
	s64 restart = -LM_ROUND_MS;

	if (locality == LM_RACK_LOCAL)
		restart = s->tun.node_delay_ms;
	if (app->credit_ms > restart && !is_starved(s, app))
		lm_app_set_credit(s, app, restart);
}

/* Whether one of @req's places of this @type has room, or has had some lately. */
static bool has_hope(struct lm_sched *s, const struct lm_request_state *req,
		     enum lm_place_type type)
{
	const struct lm_pref *pref;
	struct lm_node *node;

	lm_prefs_for_each(pref, &req->prefs)
		if (pref->count && lm_place_type(pref->place) == type)
			lm_for_each_node_at(node, lm_place_at(s, pref->place))
				if (lm_request_could_use(req, node) &&
				    (lm_res_fits(lm_request_size(req),
						 &node->free, s->nr_res) ||
				     (node->freed_ms &&
				      lm_now(s) - node->freed_ms <
					      s->tun.node_delay_ms)))
					return true;
	return false;
}

/* Rule 4. The wait is its most urgent request's. */
void lm_app_cut_wait(struct lm_sched *s, struct lm_app *app)
{
	const struct lm_request_state *req = lm_request_of(
		lm_timeline_first(s->base, &app->requests, lm_filter_all(~0U)));
	s64 waited = s->tun.node_delay_ms;

	if (!req || !req->prefs.count || app->reach == LM_OFF_RACK ||
	    lm_app_is_patient(s, app) || has_hope(s, req, LM_HOST))
		return;
	if (!has_hope(s, req, LM_RACK))
		waited += s->tun.rack_delay_ms;
	lm_app_set_credit(s, app, lm_max(app->credit_ms, waited));
}

/* Rule 1: the part of @elapsed that @app has spent passing room up. */
static s64 time_passed_over(const struct lm_sched *s, const struct lm_app *app,
			    s64 freed, s64 elapsed)
{
	s64 hosts = lm_min(REPLICAS * (app->books.nr_pending - 1),
			   s->cluster.nr_nodes);
	double enough = OFFERS_PER_HOST * hosts * elapsed / (double)LM_ROUND_MS;
	double pace = (freed + 1) / (enough + 1) +
		      s->cluster.idle_nodes /
			      (MUCH_IDLE * s->cluster.nr_nodes + 1e-9);

	return pace >= 1 || is_starved(s, app) ? elapsed :
						 (s64)ceil(pace * elapsed);
}

/* Rule 3: adds up the part of its share that it lacks, over the cluster's turnover. */
static void count_lack(const struct lm_sched *s, struct lm_app *app,
		       double share, s64 freed, s64 elapsed)
{
	double lack = 1 - lm_measure(s, app->group->order, &app->books.used) /
				  share;
	double turnover = freed / (s->root->books.containers + 1.0) +
			  (double)s->cluster.idle_nodes * elapsed /
				  LM_ROUND_MS / (s->cluster.nr_nodes + 1);

	app->lacked = lm_fclamp(app->lacked + lack * turnover, 0, 2 * STARVED);
}

s64 lm_app_wait(struct lm_sched *s, struct lm_app *app,
		const struct lm_wait *wait)
{
	s64 elapsed = lm_clamp(wait->now - app->asking_ms, 0,
			       lm_min(wait->elapsed, INT32_MAX));
	s64 freed = s->counts.releases - s->pick->releases_at_update;
	s64 goal = s->tun.node_delay_ms;
	u8 before = app->reach;

	if (app->call_due_ms && app->call_due_ms <= wait->now) {
		app->call_due_ms = 0;
		lm_for_each_request(req, s, app)
			lm_index_set_hosts(s, req, true);
		lm_wake_at(s, wait->now);
	} else if (app->call_due_ms) {
		app->passed_up = true;
		lm_wake_at(s, app->call_due_ms);
	}
	/* A wait that restarted below 0 would only keep that much room idle for longer. */
	if (s->cluster.idle_nodes >= MUCH_IDLE * s->cluster.nr_nodes)
		app->credit_ms = lm_max(app->credit_ms, 0);
	/* Room that it has left idle itself is no lack. */
	if (wait->share > 0 && !(app->passed_up && s->cluster.idle_nodes))
		count_lack(s, app, wait->share, freed, elapsed);
	if (app->passed_up && app->lacked < STARVED)
		elapsed = 0;
	app->passed_up = false;
	lm_app_set_credit(s, app,
			  wait->owed ? app->credit_ms +
					       time_passed_over(s, app, freed,
								elapsed) :
				       lm_max(app->credit_ms - elapsed,
					      lm_min(app->credit_ms, 0)));
	if (s->cluster.idle_nodes && !app->guest)
		lm_app_cut_wait(s, app);
	if (app->reach > before)
		return wait->now;
	if (!wait->owed || app->reach == LM_OFF_RACK || app->gates)
		return LM_UNLIMITED;
	if (app->reach == LM_RACK_LOCAL)
		goal += s->tun.rack_delay_ms;
	return wait->now + goal - app->credit_ms;
}
