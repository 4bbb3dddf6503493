// SPDX-License-Identifier: Apache-2.0
/*
 * Granting at the ask. CFS does not leave a woken task until the next tick if a
 * processor is idle, and nor need a request wait for a heartbeat if a node is.
 *
 * Here a request looks for its nodes. Each one that it finds is offered as a
 * heartbeat would offer it, and the asker gets only what would be its own then.
 *
 * A slow master that passes up free room as too risky (risk.c) has had what is safe
 * until it calls again. Heartbeats would find its request on each of its hosts, only to
 * refuse it. So it is taken out of their trees until that call, or until the call is late.
 */
#include "core/pick/pick.h"

/* So that one call keeps heartbeats waiting for a few milliseconds at most. */
#define MAX_GRANTS	   2048
#define STEPS_WHILE_WANTED 1024

/*
 * A call may look at so many places in vain, and more for each grant that it makes.
 * A node that another would win counts as that many too.
 */
#define MISSES		 64
#define BACKLOG_MISSES	 32
#define MISSES_PER_GRANT 8

/* The safest hosts go first: each round takes so many times the risk of the last. */
#define LEAST_RISK 0.005
#define RISK_STEP  4

#define LATE_MS (LM_ROUND_MS * 5 / 4)

/**
 * struct prompt - one call
 * @req: The request that has found @turn.node.
 * @misses: That it may still make.
 * @steps: Taken while there were @waiters for the lock.
 * @err: The first error, which ends the call.
 * @passed_up: A host had room for @req, and more risk than it will take.
 */
struct prompt {
	struct lm_turn turn;
	struct lm_request_state *req;
	int misses, steps, err;
	bool passed_up;
	const atomic_uint *waiters;
};

static struct lm_choice choose_asker(struct lm_sched *s, struct lm_turn *turn,
				     struct lm_offer *offer)
{
	struct lm_app *app = container_of(turn, struct prompt, turn)->req->app;
	struct lm_choice none = { 0 }, first, own;
	bool backlog = lm_has_backlog(s);

	/* Until an update has seen both sizes, nobody knows whether a larger one may gather. */
	if (!s->pick->gatherable && backlog &&
	    (lm_entity_wants(&s->root->ent) & ~offer->buckets & ~turn->spent))
		return none;
	own = lm_app_choose(s, offer, app,
			    lm_group_buckets(app->group, offer->buckets), none);
	if (!own.req)
		return none;
	if (own.locality == LM_NODE_LOCAL && !own.req->filed[LM_HOST])
		offer->unfiled = own;
	first = lm_pick_oversize(s, offer);
	if (backlog || app->guest) {
		if (!first.req)
			first = s->picker->pick(s, offer);
	} else if (first.req && lm_res_fits(lm_request_size(first.req),
					    &offer->room, s->nr_res)) {
		/* Where all that is asked for fits, only one that must gather room can lose by it. */
		first = none;
	}
	return first.req && first.req->app != app ? none : own;
}

static bool goes_on(struct prompt *p)
{
	return !p->err && p->misses > 0 &&
	       p->turn.beat->nr_grants < MAX_GRANTS &&
	       (!*p->waiters || ++p->steps < STEPS_WHILE_WANTED) &&
	       lm_group_buckets(p->req->app->group,
				lm_entity_wants(&p->req->ent) &
					lm_entity_wants(&p->req->app->ent) &
					~p->turn.spent);
}

/* Return: whether the application got a container on @node, which may be NULL. */
static bool offer_node(struct lm_sched *s, struct prompt *p,
		       struct lm_node *node)
{
	size_t before = p->turn.beat->nr_grants;

	if (!node) {
		p->misses--;
		return false;
	}
	p->turn.node = node;
	p->turn.quota = 1;
	p->err = lm_turn_offer(s, &p->turn, LM_AS_PICK, choose_asker, 0);
	node->quota -= p->turn.beat->nr_grants - before;
	p->misses += p->turn.beat->nr_grants > before ? MISSES_PER_GRANT :
							-MISSES_PER_GRANT;
	return p->turn.beat->nr_grants > before;
}

static struct lm_node *node_at(struct lm_sched *s, struct prompt *p,
			       const struct lm_pref *pref, double risk)
{
	struct lm_place *place = lm_place_at(s, pref->place);
	const struct lm_request_state *req = p->req;
	struct lm_node *node;

	if (lm_place_type(pref->place) == LM_RACK)
		return pref->strict ?
			       NULL :
			       lm_best_in_rack(s, req, place, LM_NODE_WANTED);
	lm_for_each_node_at(node, place) {
		if (!lm_node_can_take(s, node, req) ||
		    lm_request_match(req, node) != LM_NODE_LOCAL)
			continue;
		if (lm_request_risk(s, req, node) <= risk)
			return node;
		p->passed_up = true;
	}
	return NULL;
}

/* One container for each place in turn, so that they spread. Each ask starts elsewhere. */
static void try_places(struct lm_sched *s, struct prompt *p,
		       enum lm_place_type type, double risk)
{
	const struct lm_hash *prefs = &p->req->prefs;
	u32 at = p->req->stamp * 0x9e3779b1U >> 8;

	/* With a backlog, few hosts have room unless heartbeats have left some idle. */
	p->misses = MISSES;
	if (lm_has_backlog(s))
		p->misses = lm_min(BACKLOG_MISSES,
				   2 * MISSES * s->cluster.idle_nodes /
					   (s->cluster.nr_nodes ?: 1));
	for (u32 left = prefs->size; left--; at++) {
		const struct lm_pref *pref = (struct lm_pref *)prefs->slots +
					     at % prefs->size;

		if (!pref->count || lm_place_type(pref->place) != type)
			continue;
		if (!goes_on(p))
			break;
		if (offer_node(s, p, node_at(s, p, pref, risk)))
			left = prefs->size;
	}
	p->misses = BACKLOG_MISSES + 1;
}

/*
 * A master that answers at once loses little by leaving risky hosts until it has. For a
 * slow one, heartbeats would take the risk before its next call, so it is best taken now.
 */
static double most_risk(const struct lm_sched *s, const struct lm_app *app)
{
	if (!s->tun.slow_masters)
		return LEAST_RISK;
	return lm_app_avoids_risk(s, app) ? lm_app_fair_risk(s, app) : 1;
}

static void try_request(struct lm_sched *s, struct prompt *p)
{
	struct lm_request_state *req = p->req;
	bool prefers = req->nr_places[LM_HOST] || req->nr_places[LM_RACK];
	double risk = LEAST_RISK;

	while (req->nr_places[LM_HOST]) {
		p->passed_up = false;
		try_places(s, p, LM_HOST,
			   lm_fmin(risk, most_risk(s, req->app)));
		if (risk >= most_risk(s, req->app))
			break;
		risk *= RISK_STEP;
	}
	if (prefers && goes_on(p) && !lm_has_backlog(s) && !req->app->guest)
		lm_app_cut_wait(s, req->app);
	if (prefers && lm_request_allows(req, LM_RACK_LOCAL))
		try_places(s, p, LM_RACK, 1);
	while (goes_on(p) && !req->strict &&
	       (!prefers || lm_request_allows(req, LM_OFF_RACK)) &&
	       offer_node(s, p, lm_best_node(s, req, NULL, LM_NR_TIERS)))
		;
}

/* Which node is best for it is known only once the next plan has been made. */
static bool is_for_planner(const struct lm_request_state *req)
{
	return req->app->queue->conf.policy == LM_POLICY_PLAN &&
	       !lm_request_is_master(req) &&
	       (req->steered || !req->prefs.count);
}

int lm_app_grant_now(struct lm_sched *s, struct lm_app *app,
		     struct lm_beat *beat)
{
	struct prompt p = { .turn.beat = beat,
			    .waiters = &s->global->lock_waiters };

	lm_for_each_presence(each, app) {
		struct lm_sched *in = lm_sched_of(s, each);
		struct lm_res free = lm_cluster_free(in);

		lm_queues_apply_size(in);
		in->pick->at_ask = true;
		each->call_due_ms = 0;
		lm_for_each_request(req, in, each) {
			p.req = req;
			p.misses = MISSES;
			p.passed_up = false;
			/* A guest borrows only what its own partition has no room for. */
			if (goes_on(&p) && !is_for_planner(req) &&
			    lm_res_fits(lm_request_size(req), &free,
					s->nr_res) &&
			    !(each->guest && lm_best_node(s, req->original,
							  NULL, LM_NR_TIERS)))
				try_request(in, &p);
			p.passed_up &= s->tun.slow_masters && req->count;
			if (p.passed_up)
				each->call_due_ms = lm_now(s) + LATE_MS;
			lm_index_set_hosts(in, req, !p.passed_up);
		}
		in->pick->at_ask = false;
	}
	return (int)beat->nr_grants ?: p.err;
}
