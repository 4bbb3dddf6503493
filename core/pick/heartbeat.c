// SPDX-License-Identifier: Apache-2.0
/* One heartbeat: those that hold room here, the classes, and then the pick. */
#include "core/pick/pick.h"

/* A firm hold outlives the kill by this long, for the host to carry it out. */
#define KILL_SLACK_MS 60000

const struct lm_knob lm_heartbeat_knobs[] = {
	{
		LM_TUNABLE("sched.", max_assign),
		.unit = "containers",
		.max = LM_MAX_CONTAINERS,
		.help = "The most containers that one heartbeat grants, not counting gangs. With 0 it fills a node when there is a backlog, and spreads when there is not.",
	},
	{
		LM_TUNABLE("sched.", max_remote_assign),
		.unit = "containers",
		.max = LM_MAX_CONTAINERS,
		.help = "End a heartbeat once it has granted this many containers that are neither node-local nor rack-local. 0 is no limit.",
	},
	{
		LM_TUNABLE("sched.", spread),
		.def = 1,
		.max = 1,
		.help = "With 0, a heartbeat fills its node even when there is no backlog.",
	},
	{
		LM_TUNABLE("sched.", assign_half),
		.max = 1,
		.help = "End a heartbeat once it has given away more than half of the node's free room, like Hadoop's dynamic.max.assign.",
	},
	{
		LM_TUNABLE("sched.", grant_on_ask),
		.def = 1,
		.max = 1,
		.help = "Grant in the call that asks, if there is room that nobody ahead could use. With 0 only heartbeats grant.",
	},
	{
		LM_TUNABLE("sched.", slow_masters),
		.max = 1,
		.help = "Set it to 1 if masters call only at intervals, as YARN's do. When there is room, a job then gets all its local containers in the reply to its ask. It is 1 in Hadoop, and wherever a yarn-site.xml is read.",
	},
	{
		LM_TUNABLE("sched.", master_nodes),
		LM_KNOB_PART,
		.def = 0.5,
		.help = "Application masters keep to this part of the nodes, so that the others stay whole for large tasks. With 1 they go anywhere.",
	},
	{ 0 },
};

/*
 * With room to spare, a node takes the same part of the pending containers as
 * it has of the free memory. Both are reckoned from the start of this round of
 * heartbeats, or the last nodes in it would get less than the first.
 */
static bool has_its_part(const struct lm_sched *s, const struct lm_turn *turn,
			 struct lm_choice choice)
{
	struct lm_res free, pending;
	double ours, cluster;
	s64 nr_pending;

	if (!turn->scattered || choice.locality == LM_NODE_LOCAL ||
	    !s->tun.spread || s->tun.max_assign)
		return false;
	free = lm_cluster_free(s);
	nr_pending = lm_own_pending(s, &pending);
	if (choice.req->app->guest) {
		nr_pending = s->root->books.nr_pending;
		pending = s->root->books.pending;
	}
	if (!lm_res_fits(&pending, &free, s->nr_res) ||
	    choice.req->app->queue->conf.placement == LM_PACK)
		return false;
	ours = turn->node->free.v[LM_MEMORY_MB] + turn->given.v[LM_MEMORY_MB];
	cluster = free.v[LM_MEMORY_MB] + s->pick->round.memory_mb;
	return turn->scattered * cluster >=
	       (nr_pending + s->pick->round.grants) * ours;
}

static bool hold_stands(struct lm_sched *s, const struct lm_hold *hold)
{
	const struct lm_request_state *req = hold->req;

	if (!req->app->runnable || req->app->queue->state == LM_QUEUE_STOPPED ||
	    !lm_request_could_use(req, hold->node) ||
	    !lm_res_fits(&req->shape->form.peak, &hold->node->capacity,
			 s->nr_res))
		return false;
	if (hold->strength == LM_HOLD_GATHER)
		return !lm_request_is_gated(req) &&
		       lm_gathering_stands(s, hold);
	return (!lm_request_is_gated(req) || lm_request_is_gated_worker(req)) &&
	       (hold->strength != LM_HOLD_FIRM ||
		lm_now(s) <= hold->since_ms + KILL_SLACK_MS);
}

/* A gang's workers, and a container that grows, are granted by their classes. */
static bool hold_has_paid(struct lm_sched *s, const struct lm_hold *hold)
{
	struct lm_res room = lm_node_room(hold->node, hold->strength, NULL);
	const struct lm_request_state *req = hold->req;
	struct lm_form form = req->shape->form;

	/* The masters' part moves with the shares, and had room when the kills were made. */
	if (hold->strength == LM_HOLD_FIRM && hold->app->killed_for)
		form.flags &= ~(u64)LM_FORM_MASTER;
	return lm_entity_wants(&req->ent) &&
	       lm_res_fits(lm_request_size(req), &room, s->nr_res) &&
	       lm_queues_admit(s, hold->app->group, &form, hold->strength) &&
	       lm_node_bears(hold->node, req, hold->strength) &&
	       lm_node_suits(s, hold->node, req, hold->strength);
}

/* Whether its kills are all done, and something that changed since keeps it from paying. */
static bool has_failed(struct lm_sched *s, const struct lm_hold *hold)
{
	return hold->strength == LM_HOLD_FIRM &&
	       lm_entity_wants(&hold->req->ent) &&
	       !s->root->books.nr_evicting &&
	       lm_res_is_zero(&hold->node->leaving) && !hold_has_paid(s, hold);
}

static struct lm_choice choose_holder(struct lm_sched *s, struct lm_turn *turn,
				      struct lm_offer *offer)
{
	struct lm_hold *hold, *best = NULL;
	struct lm_choice choice = { 0 };

	lm_list_for_each(hold, &turn->node->holds, link)
		if (hold->req && (!best || hold->strength > best->strength) &&
		    hold_has_paid(s, hold))
			best = hold;
	if (best)
		return (struct lm_choice){
			best->req, lm_request_match(best->req, turn->node)
		};
	/* Gathering is no reason to keep its owner's more urgent requests waiting. */
	hold = lm_hold_find(&turn->node->holds, LM_HOLD_GATHER);
	if (hold && hold->req != lm_request_first(s, hold->app))
		choice = lm_app_choose(s, offer, hold->app,
				       lm_group_buckets(hold->app->group,
							offer->buckets),
				       choice);
	if (choice.req &&
	    lm_request_priority(choice.req) >= lm_request_priority(hold->req))
		choice.req = NULL;
	return choice;
}

static int serve_holds(struct lm_sched *s, struct lm_turn *turn)
{
	struct lm_hold *hold;

	lm_list_for_each_safe(hold, &turn->node->holds, link)
		if (hold->req && (!hold_stands(s, hold) || has_failed(s, hold)))
			lm_hold_drop(s, hold);
	return lm_turn_offer(s, turn, LM_HOLD_GATHER, choose_holder, 0);
}

/*
 * Work is safer in its own partition, and cheaper on a node that is less scarce.
 * If a guest could have such a node, that node's own pick says who gets it.
 */
static bool pick_elsewhere(struct lm_sched *s, struct lm_turn *turn,
			   struct lm_choice *choice)
{
	lm_for_each_twin(twin, choice->req)
	{
		struct lm_sched *in = lm_sched_of(s, twin->app);
		struct lm_choice there = { 0 };
		struct lm_node *node = NULL;
		struct lm_offer offer;

		lm_queues_apply_size(in);
		if (in != s && lm_group_buckets(twin->app->group,
						lm_entity_wants(&twin->ent)))
			node = lm_best_node(in, twin, NULL,
					    twin->app->guest ?
						    turn->node->tier :
						    LM_NR_TIERS);
		if (!node)
			continue;
		lm_offer_init(in, &offer, node, LM_AS_PICK);
		offer.buckets &= ~turn->spent;
		there = in->picker->pick(in, &offer);
		/* It would rather stop waiting for its data there than borrow far from it. */
		if (!there.req &&
		    choice->locality >= lm_request_match(twin, node))
			there = (struct lm_choice){ twin, lm_request_match(
								  twin, node) };
		if (there.req) {
			*choice = there;
			turn->to = node;
			return true;
		}
	}
	return false;
}

/*
 * Each hold leaves room idle. So one is placed only if the room would go to a
 * @rival, and an application gets a second only if it is clearly the needier.
 */
static bool is_worth_a_hold(const struct lm_sched *s,
			    const struct lm_request_state *req,
			    const struct lm_request_state *rival)
{
	return s->tun.reserve_min_mb ||
	       (rival && (!req->app->books.nr_gathering ||
			  lm_app_far_before(s, req->app, rival->app,
					    lm_request_size(rival), 1)));
}

/* Whether a larger container reserves @node, rather than see @req placed there. */
static bool is_forestalled(struct lm_sched *s, struct lm_node *node,
			   const struct lm_request_state *req)
{
	struct lm_choice large;
	struct lm_offer offer;

	lm_offer_init(s, &offer, node, LM_AS_PICK);
	large = lm_pick_oversize(s, &offer);
	return large.req &&
	       !lm_res_fits(lm_request_size(large.req), &offer.room,
			    s->nr_res) &&
	       is_worth_a_hold(s, large.req, req) &&
	       lm_gather(s, node, large.req);
}

/* Return: whether @choice, which may then be another, goes to another node. */
static bool goes_elsewhere(struct lm_sched *s, struct lm_turn *turn,
			   struct lm_choice *choice, bool fits)
{
	const struct lm_request_state *req = choice->req;

	if (unlikely(req->app->guest) && pick_elsewhere(s, turn, choice))
		return true;
	/* On a uniform cluster that spreads, no node is better than another for a task. */
	if (likely(!s->cluster.nr_scarce && !lm_request_is_master(req) &&
		   req->app->queue->conf.placement != LM_PACK) ||
	    !s->node_trees)
		return false;
	do
		turn->to = lm_place(s, turn->node, fits, *choice);
	while (turn->to != turn->node && s->pick->gatherable &&
	       is_forestalled(s, turn->to, req));
	choice->locality = lm_request_match(req, turn->to);
	return turn->to != turn->node;
}

static struct lm_choice choose_neediest(struct lm_sched *s,
					struct lm_turn *turn,
					struct lm_offer *offer)
{
	struct lm_choice large = { 0 }, choice = { 0 };
	struct lm_node *node = turn->node;

	if (unlikely(s->pick->gatherable))
		large = lm_pick_oversize(s, offer);
	if (large.req &&
	    lm_res_fits(lm_request_size(large.req), &offer->room, s->nr_res) &&
	    lm_node_bears(node, large.req, LM_AS_PICK)) {
		choice = large;
		large.req = NULL;
	} else if (large.req && goes_elsewhere(s, turn, &large, false)) {
		return large;
	} else if (offer->buckets) {
		choice = s->picker->pick(s, offer);
	}
	if (large.req && is_worth_a_hold(s, large.req, choice.req) &&
	    lm_gather(s, node, large.req) && choice.req &&
	    !lm_node_can_take(s, node, choice.req))
		choice.req = NULL;
	else
		turn->idle = !choice.req && offer->buckets;
	if (choice.req && !goes_elsewhere(s, turn, &choice, true) &&
	    has_its_part(s, turn, choice))
		choice.req = NULL;
	return choice;
}

static void report_reservation(const struct lm_node *node, struct lm_beat *beat)
{
	const struct lm_hold *hold = lm_hold_find(&node->holds, LM_HOLD_GATHER);
	const struct lm_request_state *req = hold ? hold->req : NULL;

	if (req)
		beat->reservation = (struct lm_reservation){
			.app = req->app->id,
			.allocation_id = req->allocation_id,
			.priority = lm_request_priority(req),
			.active = true,
			.size = *lm_request_size(req),
		};
}

int lm_node_heartbeat(struct lm_sched *s, struct lm_node *node,
		      struct lm_beat *beat)
{
	struct lm_turn turn = { node, .beat = beat,
				.quota = s->tun.max_assign ?: LM_UNLIMITED };
	const struct lm_class *class;
	int err = 0;

	prefetch(node->host);
	if (unlikely(!lm_list_empty(&s->index->stale)))
		lm_index_retry(s);
	lm_node_heard(s, node);
	node->quota = turn.quota;
	if (node->draining)
		turn.quota = 0;
	if (unlikely(node->held))
		err = serve_holds(s, &turn);
	lm_for_each_class(class, s, active, heartbeat)
		err = err ?: class->heartbeat(s, &turn);
	if (!err)
		err = lm_turn_offer(s, &turn, LM_AS_PICK, choose_neediest, 0);
	lm_node_set_idle(s, node, turn.idle);
	node->quota = lm_min(turn.quota,
			     s->tun.max_remote_assign ?
				     s->tun.max_remote_assign - turn.remote :
				     LM_UNLIMITED);
	if (err && !beat->nr_grants)
		return err;
	if (unlikely(node->held))
		report_reservation(node, beat);
	s->global->counts.heartbeats++;
	/* It starts at a grant, so that idle heartbeats can be skipped. */
	if (s->pick->round.grants &&
	    ++s->pick->round.heartbeats >= s->cluster.nr_nodes)
		memset(&s->pick->round, 0, sizeof(s->pick->round));
	return beat->nr_grants;
}
