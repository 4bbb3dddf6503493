// SPDX-License-Identifier: Apache-2.0
/* Why an application waits. It is all worked out on demand, from the books. */
#include "core/inspect/explain.h"

#include <inttypes.h>

#define SCATTERING_PRIME 2654435761

const char *lm_reason_name(int reason)
{
	static const char *const names[] = {
		[LM_WAIT_NOTHING] = "nothing",
		[LM_WAIT_HELD] = "held",
		[LM_WAIT_QUEUE_APPS] = "queue_apps",
		[LM_WAIT_USER_APPS] = "user_apps",
		[LM_WAIT_QUEUE_STOPPED] = "queue_stopped",
		[LM_WAIT_TOO_LARGE] = "too_large",
		[LM_WAIT_QUEUE_MAX] = "queue_max",
		[LM_WAIT_QUEUE_CONTAINERS] = "queue_containers",
		[LM_WAIT_MASTER_SHARE] = "master_share",
		[LM_WAIT_BLACKLIST] = "blacklist",
		[LM_WAIT_STRICT_LOCALITY] = "strict_locality",
		[LM_WAIT_LOCALITY] = "locality",
		[LM_WAIT_RESERVED] = "reserved",
		[LM_WAIT_FAIR_ORDER] = "fair_order",
		[LM_WAIT_NO_ROOM] = "no_room",
		[LM_WAIT_HEARTBEAT] = "heartbeat",
		[LM_WAIT_GANG_INCOMPLETE] = "gang_incomplete",
		[LM_WAIT_GANG_ROOM] = "gang_room",
		[LM_WAIT_GANG_REFUSED] = "gang_refused",
		[LM_WAIT_GROWTH] = "growth",
		[LM_WAIT_CONSTRAINT] = "constraint",
		[LM_WAIT_USER_MAX] = "user_max",
		[LM_WAIT_PARTITION] = "partition",
	};

	return (size_t)reason < ARRAY_SIZE(names) ? names[reason] : NULL;
}

/**
 * struct survey - the nodes, counted for one request
 * @all:        Nodes in service: @large enough; of those, @accepted are not
 *              blacklisted; of those, @matching are where it may run.
 * @free:       The same three, of the nodes that have the room now.
 * @unreserved: Matching, with room that is not reserved for another.
 * @allowed:    Of those, where it has waited long enough for locality.
 * @kept:       A matching node whose room is kept from it.
 * @spared:     A node that a master must leave whole.
 * @absent:     Large enough, but out of service.
 * @partial:    The count of @all, or of @free, stopped early.
 * @most:       The most of each resource that any node in service has.
 * @line:       Its place among the applications, of which @first is the head.
 */
struct survey {
	struct {
		u32 large, accepted, matching;
	} all, free;
	u32 unreserved, allowed, absent;
	struct {
		bool all, free;
	} partial;
	struct lm_res most;
	struct lm_line line;
	const struct lm_app *first;
	const struct lm_node *kept, *spared;
};

/* Return: whether @node is large enough, and in service. */
static bool count_node(struct lm_sched *s, struct survey *v,
		       struct lm_node *node, const struct lm_request_state *req)
{
	if (!lm_res_fits(&req->shape->form.peak, &node->capacity, s->nr_res))
		return false;
	v->absent += !lm_node_in_service(node);
	return lm_node_in_service(node);
}

static void count_large(struct survey *v, const struct lm_node *node,
			const struct lm_request_state *req)
{
	v->all.large++;
	v->all.accepted += !lm_app_refuses(req->app, node);
	v->all.matching += lm_request_match(req, node) != LM_NOWHERE;
}

static void count_free(struct lm_sched *s, struct survey *v,
		       struct lm_node *node, const struct lm_request_state *req)
{
	const struct lm_form *form = &req->shape->form;
	int locality = lm_request_match(req, node);
	struct lm_res room = lm_node_room(node, LM_AS_PICK, req->app);

	v->free.large++;
	v->free.accepted += !lm_app_refuses(req->app, node);
	if (!lm_request_may_use(req, node))
		return;
	v->free.matching++;

	if (!lm_res_fits(&form->size, &room, s->nr_res) ||
	    !lm_node_suits(s, node, req, LM_AS_PICK)) {
		/* What keeps a master off a whole node says most about its wait. */
		if (!v->kept || !lm_request_is_master(req) ||
		    lm_master_may_use(s, v->kept, req))
			v->kept = node;

		return;
	}
	v->unreserved++;
	v->allowed += lm_request_allows(req, locality);
}

/* Raises the counts that stopped early to those of one node. */
static bool count_named(struct lm_sched *s, struct lm_node *node,
			struct lm_request_state *req, void *survey)
{
	struct survey *v = survey, one = { 0 };

	if (!count_node(s, &one, node, req))
		return false;
	count_large(&one, node, req);
	if (lm_res_fits(lm_request_size(req), &node->free, s->nr_res))
		count_free(s, &one, node, req);
	v->all.matching = lm_max(v->all.matching, one.all.matching);
	v->free.matching = lm_max(v->free.matching, one.free.matching);
	v->unreserved = lm_max(v->unreserved, one.unreserved);
	v->allowed = lm_max(v->allowed, one.allowed);
	v->kept = v->kept ?: one.kept;
	return v->partial.free ? v->allowed : v->all.matching;
}

/* Each count may stop early, but is 0 only if there is no such node. */
static void survey_nodes(struct lm_sched *s, struct lm_request_state *req,
			 struct survey *v)
{
	const struct lm_form *form = &req->shape->form;
	const u32 *large = req->strict ? &v->all.accepted : &v->all.matching;
	const u32 *free = req->strict ? &v->free.accepted : &v->unreserved;
	struct lm_node *node;

	v->most = lm_room_most(s);
	lm_for_each_node_with_room(node, s, LM_ROOM_CAPACITY, &form->peak,
				   LM_MOST_ROOM_FIRST) {
		v->partial.all = *large == LM_MOST_COUNTED;
		if (v->partial.all)
			break;
		if (!count_node(s, v, node, req))
			continue;
		count_large(v, node, req);
		if (lm_request_is_master(req) &&
		    !lm_master_may_use(s, node, req))
			v->spared = node;
	}
	lm_for_each_node_with_room(node, s, LM_ROOM_FREE, &form->size,
				   LM_MOST_ROOM_FIRST) {
		v->partial.free = *free == LM_MOST_COUNTED;
		if (v->partial.free)
			break;
		if (count_node(s, v, node, req))
			count_free(s, v, node, req);
	}
	if (v->partial.free ? !v->allowed : v->partial.all && !v->all.matching)
		lm_find_named_node(s, req, count_named, v);
	if (!v->all.large && s->cluster.nr_draining)
		lm_for_each_node(node, s)
			count_node(s, v, node, req);
}

/* "3 nodes", or "at least 100 others". */
static struct lm_text __nodes(u32 count, bool partial, const char *noun)
{
	return lm_format("%s%u %s%s", partial ? "at least " : "", count, noun,
			 lm_plural(count));
}

#define nodes(count, partial, noun) (__nodes(count, partial, noun).text)

/*
 * Counts the applications that ask for what some node, and their queues, allow.
 * They are visited far apart, so that for most the count soon stops.
 * It drops the lock. Return: false if the request, or @v->first, went meanwhile.
 */
static bool survey_apps(struct lm_sched *s, const struct lm_request_state *req,
			struct survey *v)
{
	u32 seq = req->ent.seq, first_seq = req->app->ent.seq;
	u32 bucket, possible = 0;
	const struct lm_app *app = req->app;

	lm_for_each_bit(bucket, lm_entity_wants(&s->root->ent))
		if (lm_res_fits(&s->global->shapes.floor[bucket].peak, &v->most,
				s->nr_res))
			possible |= 1U << bucket;
	v->line = (struct lm_line){ 1, 1 };
	v->first = app;
	for (u64 i = 0, nr = s->global->pools[LM_POOL_APPS].top; i < nr; i++) {
		const struct lm_app *other =
			lm_pool_at(&s->global->pools[LM_POOL_APPS],
				   i * SCATTERING_PRIME % nr);
		bool asks = other->ent.seq && other != app &&
			    other->partition == s->partition &&
			    lm_group_buckets(
				    other->group,
				    possible & lm_entity_wants(&other->ent));
		bool ahead = asks && lm_app_before(other, app);

		if (asks && !lm_line_add(&v->line, ahead))
			break;
		if (ahead &&
		    (v->first == app || lm_app_before(other, v->first))) {
			v->first = other;
			first_seq = other->ent.seq;
		}
		lm_lock_break(s);
		if (req->ent.seq != seq || v->first->ent.seq != first_seq)
			return false;
	}
	return true;
}

static bool explain_size(struct lm_sched *s, const struct lm_res *size,
			 const struct survey *v, struct lm_why *why)
{
	u32 r = lm_res_first_over(s, NULL, size, &v->most);

	if (!s->cluster.nr_nodes && s->global->find.nodes.count)
		return lm_because(why, LM_WAIT_PARTITION,
				  "It has no node to run on.");
	if (!s->cluster.nr_nodes)
		return lm_because(why, LM_WAIT_TOO_LARGE,
				  "The cluster has no node yet.");
	if (v->absent)
		return lm_because(
			why, LM_WAIT_TOO_LARGE,
			"Every node that is large enough for its container of %s is draining or resting, or has stopped sending heartbeats.",
			lm_res_text(s, size));
	if (r < s->nr_res)
		return lm_because(
			why, LM_WAIT_TOO_LARGE,
			"It asks for a container of %s, and no node in service has more than %s.",
			lm_amount_text(s, r, size->v[r]),
			lm_amount_text(s, r, v->most.v[r]));
	return lm_because(
		why, LM_WAIT_TOO_LARGE,
		"It asks for a container of %s, and no one node has all of that.",
		lm_res_text(s, size));
}

/* The request's own terms rule out every node that has room. */
static bool explain_refusal(struct lm_sched *s,
			    const struct lm_request_state *req,
			    const struct survey *v, struct lm_why *why)
{
	struct lm_text size = __lm_res_text(s, lm_request_size(req));

	if (!v->all.accepted)
		return lm_because(
			why, LM_WAIT_BLACKLIST,
			"It has blacklisted every node that is large enough for its container of %s.",
			size.text);
	if (v->free.large && !v->free.accepted)
		return lm_because(
			why, LM_WAIT_BLACKLIST,
			"Only nodes that it has blacklisted have %s free. It has blacklisted %u of the %s%u that are large enough.",
			size.text, v->all.large - v->all.accepted,
			v->partial.all ? "first " : "", v->all.large);
	if (!v->all.matching)
		return lm_because(
			why, LM_WAIT_STRICT_LOCALITY,
			"It will run only where it has asked to (relaxLocality=false), and no node there is in service and large enough for %s.",
			size.text);
	if (v->free.accepted && !v->free.matching)
		return lm_because(
			why, LM_WAIT_STRICT_LOCALITY,
			"It will run only where it has asked to (relaxLocality=false), and no node there has %s free. It may use %s; there is room on %s.",
			size.text,
			nodes(v->all.matching, v->partial.all, "node"),
			nodes(v->free.accepted, v->partial.free, "other"));
	return false;
}

static const char *kept_for(struct lm_sched *s, const struct lm_node *node,
			    const struct lm_request_state *req)
{
	if (lm_hold_find(&node->holds, LM_HOLD_GATHER))
		return "a larger container";
	if (lm_hold_find(&node->holds, LM_HOLD_GANG))
		return "a gang";
	if (node->held)
		return "an application for which others were preempted";
	return lm_request_is_master(req) && !lm_master_may_use(s, node, req) ?
		       "tasks that need a node with no master on it (sched.master_nodes)" :
		       "tasks that will grow";
}

static bool explain_reservations(struct lm_sched *s,
				 const struct lm_request_state *req,
				 const struct survey *v, struct lm_why *why)
{
	struct lm_text size = __lm_res_text(s, lm_request_size(req));
	struct lm_hold *hold;

	if (v->unreserved)
		return false;
	lm_list_for_each(hold, &req->app->holds[LM_HOLD_GATHER], app_link)
		if (hold->req == req)
			return lm_because(
				why, LM_WAIT_RESERVED,
				"Node %s is reserved for it, and it starts there once %s is free.",
				hold->node->host->name, size.text);
	if (v->kept && !lm_node_bears(v->kept, req, LM_HOLD_FIRM))
		return lm_because(
			why, LM_WAIT_NO_ROOM,
			"What is free on %s is extra room, which only containers that may be killed for it can use.",
			v->kept->host->name);
	return v->kept &&
	       lm_because(
		       why, LM_WAIT_RESERVED,
		       "%s is free on %s, but is kept there for others: on %s, for %s.",
		       size.text,
		       nodes(v->free.matching, v->partial.free, "node"),
		       v->kept->host->name, kept_for(s, v->kept, req));
}

static bool explain_locality(struct lm_sched *s,
			     const struct lm_request_state *req,
			     const struct survey *v, struct lm_why *why)
{
	s64 rack_ms = s->tun.node_delay_ms,
	    any_ms = rack_ms + s->tun.rack_delay_ms;

	if (!v->unreserved || v->allowed)
		return false;
	if (req->steered)
		return lm_because(
			why, LM_WAIT_LOCALITY,
			"There is room on %s, but the planner expects its tasks to finish sooner if they wait for faster ones.",
			nodes(v->unreserved, v->partial.free, "node"));
	return lm_because(
		why, LM_WAIT_LOCALITY,
		"It waits for a node near its data, though there is room on %s. It takes the same rack after %" PRId64
		" ms and any node after %" PRId64
		" ms (locality.node_delay_ms and rack_delay_ms), of which %d ms have passed.",
		nodes(v->unreserved, v->partial.free, "other node"), rack_ms,
		any_ms, (int)lm_clamp(req->app->credit_ms, 0, any_ms));
}

/* Names one that is ahead in line, and what puts it before @app. */
static void explain_rank(struct lm_sched *s, const struct lm_app *app,
			 const char *title, const struct lm_app *first,
			 struct lm_why *why)
{
	const struct lm_queue *q = app->queue, *rival = first->queue;
	struct lm_res share = lm_app_share_amounts(s, app);

	if (q == rival && q->order->rank) {
		lm_and(why, "%s is %s, because queue %s has the policy %s.",
		       title, first->name, q->name,
		       lm_policy_name(q->conf.policy));
		return;
	}
	lm_and(why, "%s is %s, in %s%s.", title, first->name,
	       q == rival ? "the same queue" : "queue ",
	       q == rival ? "" : rival->name);
	lm_and(why, "This one holds %s, and its share is %s.",
	       lm_res_text(s, &app->books.used), lm_res_text(s, &share));
}

static const struct lm_queue *under_minimum(const struct lm_sched *s,
					    const struct lm_app *app)
{
	for (const struct lm_queue *q = app->queue; q->parent; q = q->parent)
		if (q->conf.min_timeout_ms != LM_UNLIMITED &&
		    lm_measure(s, q->parent->order, &q->books.used) <
			    lm_measure(s, q->parent->order, &q->min))
			return q;
	return NULL;
}

/* Once preemption has chosen its victims, its class gives the whole reason. */
static void add_preemption(struct lm_sched *s, const struct lm_app *app,
			   struct lm_why *why)
{
	const struct lm_queue_conf *conf = &app->queue->conf;
	const struct lm_queue *short_queue = under_minimum(s, app);

	if (!s->cluster.preempts)
		lm_and(why,
		       "Preemption is off in leftmost (preempt.enabled), so it takes nothing back for it.");
	else if (lm_nr_guests(s) &&
		 lm_measure(s, app->group->order, &app->books.used) <
			 lm_app_share(s, app))
		lm_and(why,
		       "Preemption may take back the room that guests from another partition hold.");
	else if (!short_queue && conf->fair_timeout_ms == LM_UNLIMITED)
		lm_and(why,
		       "Preemption will not help: queue %s has no timeout for its share (fairSharePreemptionTimeout).",
		       app->queue->name);
	else if (lm_measure(s, app->group->order, &app->books.used) >=
		 lm_app_share(s, app) * (1 - 1e-9))
		lm_and(why,
		       "Preemption will not help: it holds all of its share.");
	else if (short_queue)
		lm_and(why,
		       "Preemption may make room once queue %s has been under its minimum for %" PRId64
		       " s.",
		       short_queue->name,
		       (short_queue->conf.min_timeout_ms + 999) / 1000);
	else
		lm_and(why,
		       "Preemption may make room once the application has held under %g%% of its share for %" PRId64
		       " s.",
		       100 * conf->fair_threshold,
		       (conf->fair_timeout_ms + 999) / 1000);
}

static bool explain_order(struct lm_sched *s,
			  const struct lm_request_state *req,
			  const struct survey *v, struct lm_why *why)
{
	const struct lm_res *size = lm_request_size(req);
	struct lm_res free = lm_cluster_free(s);
	struct lm_line line = v->line;

	if (v->allowed && (line.place == 1 || !lm_has_backlog(s)))
		return lm_because(
			why, LM_WAIT_HEARTBEAT,
			"There is room for it on %s, and it waits only for a heartbeat from there.",
			nodes(v->allowed, v->partial.free, "node"));
	if (v->allowed)
		lm_because(why, LM_WAIT_FAIR_ORDER,
			   "There is too little room for all who ask.");
	else
		lm_because(why,
			   line.place == 1 ? LM_WAIT_NO_ROOM :
					     LM_WAIT_FAIR_ORDER,
			   "No node where it may run has %s free.",
			   lm_res_text(s, size));
	if (!v->allowed && lm_res_fits(size, &free, s->nr_res))
		lm_and(why,
		       "The cluster has %s free, but in smaller pieces or on other nodes.",
		       lm_res_text(s, &free));
	if (!v->allowed && v->spared)
		lm_and(why,
		       "Masters keep off %s, for tasks that need a whole node (sched.master_nodes).",
		       v->spared->host->name);
	if (line.place == 1) {
		lm_and(why, "It is first in line.");
		return true;
	}
	if (line.place > LM_MOST_COUNTED) {
		lm_and(why, "At least %d are ahead of it in line.",
		       LM_MOST_COUNTED);
		explain_rank(s, req->app, "One of them", v->first, why);
	} else {
		lm_and(why, "It is number %u of %u in line.", line.place,
		       line.length);
		explain_rank(s, req->app, "First in line", v->first, why);
	}
	return true;
}

static s64 nr_containers(const struct lm_app *app)
{
	s64 sum = 0;

	lm_for_each_presence(each, app)
		sum += each->books.containers;
	return sum;
}

/* Return: false if it has to start again. */
static bool explain(struct lm_sched *s, struct lm_app *app, struct lm_why *why)
{
	struct lm_request_state *req = lm_request_first(s, app);
	struct survey v = { 0 };
	const struct lm_class *class;

	if (lm_explain_admission(s, app, why))
		return true;
	while (req && !(lm_request_is_open(req) && !req->node))
		req = lm_request_next(s, req);
	lm_for_each_class(class, s, active, explain) {
		if (!class->explain(s, app, req, why))
			continue;
		if (why->reason == LM_WAIT_GANG_ROOM ||
		    why->reason == LM_WAIT_GANG_REFUSED)
			lm_explain_workers_rules(s, app, why);
		return true;
	}
	if (!req)
		return lm_because(why, LM_WAIT_NOTHING,
				  "It is not waiting: it runs %" PRId64
				  " container%s, and asks for nothing more.",
				  nr_containers(app),
				  lm_plural(nr_containers(app)));
	survey_nodes(s, req, &v);
	if (!v.all.large)
		return explain_size(s, &req->shape->form.peak, &v, why);
	if (!lm_explain_queues(s, req, why) &&
	    !lm_explain_constraint(s, req, why) &&
	    !explain_refusal(s, req, &v, why) &&
	    !explain_reservations(s, req, &v, why) &&
	    !explain_locality(s, req, &v, why)) {
		if (!survey_apps(s, req, &v))
			return false;
		explain_order(s, req, &v, why);
	}
	if (why->reason == LM_WAIT_NO_ROOM ||
	    why->reason == LM_WAIT_FAIR_ORDER ||
	    (why->reason == LM_WAIT_RESERVED && lm_nr_guests(s)) ||
	    (why->reason == LM_WAIT_QUEUE_MAX && s->cluster.preempts))
		add_preemption(s, app, why);
	return true;
}

/* The presence that has waited longest; failing that, one that runs something. */
static struct lm_app *most_in_need(struct lm_app *app)
{
	lm_for_each_presence(other, app) {
		if (other->guest ? false :
		    other->books.nr_pending ?
				   !app->books.nr_pending ||
					   lm_max(other->asking_ms,
						  other->granted_ms) <
						   lm_max(app->asking_ms,
							  app->granted_ms) :
				   !app->books.nr_pending &&
					   other->books.containers >
						   app->books.containers)
			app = other;
	}
	return app;
}

int lm_explain(struct lm_sched *s, uint64_t id, struct lm_why *why)
{
	bool done = false;

	if (!s || !why)
		return -EINVAL;
	while (!done) {
		struct lm_app *app = lm_app_lock(s, id);
		struct lm_sched *in;

		if (!app)
			return -ENOENT;
		app = most_in_need(app);
		in = lm_sched_of(s, app);
		lm_queues_apply_size(in);
		done = explain(in, app, why);
		if (done)
			lm_explain_partition(in, app, why);
		lm_unlock(s);
	}
	return 0;
}
