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

/* What may keep a request off a node, in the order in which it is tested. */
enum bar {
	ABSENT,
	BLACKLISTED,
	UNWANTED,
	ATTRIBUTES,
	TAGS,
	KEPT,
	TOO_FAR,
	OPEN
};

/**
 * struct count - the nodes that are large enough for a request, or have it free
 * @reach:   How many come as far as each bar. It is 0 only if none does.
 * @stopped: One that each bar stops.
 * @partial: The count ended early.
 */
struct count {
	enum lm_room_kind kind;
	u32 reach[OPEN + 1];
	const struct lm_node *stopped[OPEN + 1];
	bool partial;
};

/* @line is the request's place among the applications, of which @first is the head. */
struct survey {
	struct count all, free;
	struct lm_line line;
	const struct lm_app *first;
};

/* By its capacity, a node is kept only from a master that must leave it whole. */
static enum bar bar_on(struct lm_sched *s, struct lm_node *node,
		       const struct lm_request_state *req,
		       enum lm_room_kind kind)
{
	struct lm_res room = lm_node_room(node, LM_AS_PICK, req->app);
	int locality = lm_request_match(req, node);

	if (!lm_node_in_service(node))
		return ABSENT;
	if (locality == LM_NOWHERE)
		return lm_app_refuses(req->app, node) ? BLACKLISTED : UNWANTED;
	if (!lm_attributes_allow(&req->shape->form, node))
		return ATTRIBUTES;
	if (!lm_tags_allow(req, node))
		return TAGS;
	if (kind == LM_ROOM_CAPACITY)
		return lm_master_may_use(s, node, req) ? OPEN : KEPT;
	if (!lm_res_fits(lm_request_size(req), &room, s->nr_res) ||
	    !lm_node_suits(s, node, req, LM_AS_PICK))
		return KEPT;
	return lm_request_allows(req, locality) ? OPEN : TOO_FAR;
}

/* Return: whether the request could use @node. */
static bool count_node(struct lm_sched *s, struct lm_node *node,
		       struct lm_request_state *req, void *count)
{
	const struct lm_form *form = &req->shape->form;
	struct count *c = count;
	enum bar bar;

	if (!lm_res_fits(&form->peak, &node->capacity, s->nr_res) ||
	    (c->kind == LM_ROOM_FREE &&
	     !lm_res_fits(&form->size, &node->free, s->nr_res)))
		return false;
	bar = bar_on(s, node, req, c->kind);
	/* After a partial count, the node may have been counted already. */
	for (enum bar at = ABSENT; at <= bar; at++)
		c->reach[at] += !c->partial || !c->reach[at];
	/* What keeps a master off a whole node says most about its wait. */
	if (bar != KEPT || !c->stopped[KEPT] ||
	    (c->reach[KEPT] <= LM_MOST_COUNTED &&
	     !lm_master_may_use(s, node, req)))
		c->stopped[bar] = node;
	return bar == OPEN;
}

/* It ends once enough have come as far as @goal, and then tries the request's own places. */
static struct count count_nodes(struct lm_sched *s,
				struct lm_request_state *req,
				enum lm_room_kind kind, enum bar goal)
{
	const struct lm_form *form = &req->shape->form;
	const struct lm_res *size = kind == LM_ROOM_FREE ? &form->size :
							   &form->peak;
	struct count c = { .kind = kind };
	struct lm_node *node;

	lm_for_each_node_with_room(node, s, kind, size, LM_MOST_ROOM_FIRST) {
		c.partial = c.reach[req->strict ? UNWANTED : goal] ==
			    LM_MOST_COUNTED;
		if (c.partial)
			break;
		count_node(s, node, req, &c);
	}
	if (c.partial && !c.reach[OPEN])
		lm_find_named_node(s, req, count_node, &c);
	/* Draining nodes are in no tree. */
	if (kind == LM_ROOM_CAPACITY && !c.reach[ABSENT] &&
	    s->cluster.nr_draining)
		lm_for_each_node(node, s)
			count_node(s, node, req, &c);
	return c;
}

/* "3 nodes", or "at least 100 others". */
static struct lm_text __nodes(const struct count *c, enum bar bar,
			      const char *noun)
{
	return lm_format("%s%u %s%s", c->partial ? "at least " : "",
			 c->reach[bar], noun, lm_plural(c->reach[bar]));
}

#define nodes(count, bar, noun) (__nodes(&(count), bar, noun).text)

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
	struct lm_res most = lm_room_most(s);
	const struct lm_app *app = req->app;

	lm_for_each_bit(bucket, lm_entity_wants(&s->root->ent))
		if (lm_res_fits(&s->global->shapes.floor[bucket].peak, &most,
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
	struct lm_res most = lm_room_most(s);
	u32 r = lm_res_first_over(s, NULL, size, &most);

	if (!s->cluster.nr_nodes && s->global->find.nodes.count)
		return lm_because(why, LM_WAIT_PARTITION,
				  "It has no node to run on.");
	if (!s->cluster.nr_nodes)
		return lm_because(why, LM_WAIT_TOO_LARGE,
				  "The cluster has no node yet.");
	if (v->all.reach[ABSENT])
		return lm_because(
			why, LM_WAIT_TOO_LARGE,
			"Every node that is large enough for its container of %s is draining or resting, or has stopped sending heartbeats.",
			lm_res_text(s, size));
	if (r < s->nr_res)
		return lm_because(
			why, LM_WAIT_TOO_LARGE,
			"It asks for a container of %s, and no node in service has more than %s.",
			lm_amount_text(s, r, size->v[r]),
			lm_amount_text(s, r, most.v[r]));
	return lm_because(
		why, LM_WAIT_TOO_LARGE,
		"It asks for a container of %s, and no one node has all of that.",
		lm_res_text(s, size));
}

static bool explain_rules(struct lm_sched *s,
			  const struct lm_request_state *req,
			  const struct count *c, struct lm_why *why)
{
	if (!c->reach[ATTRIBUTES] || c->reach[KEPT])
		return false;
	lm_because(why, LM_WAIT_CONSTRAINT, "It runs only where %s.",
		   lm_rule_broken_on(c->stopped[TAGS] ?: c->stopped[ATTRIBUTES],
				     req)
			   .text);
	if (c->kind == LM_ROOM_CAPACITY)
		lm_and(why, "No node that is large enough meets its rules.");
	else
		lm_and(why, "No node that meets its rules has %s free.",
		       lm_res_text(s, lm_request_size(req)));
	return true;
}

/* The request's own terms rule out every node that has room. */
static bool explain_refusal(struct lm_sched *s,
			    const struct lm_request_state *req,
			    const struct survey *v, struct lm_why *why)
{
	struct lm_text size = __lm_res_text(s, lm_request_size(req));

	if (!v->all.reach[UNWANTED])
		return lm_because(
			why, LM_WAIT_BLACKLIST,
			"It has blacklisted every node that is large enough for its container of %s.",
			size.text);
	if (v->free.reach[BLACKLISTED] && !v->free.reach[UNWANTED])
		return lm_because(
			why, LM_WAIT_BLACKLIST,
			"Only nodes that it has blacklisted have %s free. It has blacklisted %u of the %s%u that are large enough.",
			size.text,
			v->all.reach[BLACKLISTED] - v->all.reach[UNWANTED],
			v->all.partial ? "first " : "",
			v->all.reach[BLACKLISTED]);
	if (!v->all.reach[ATTRIBUTES])
		return lm_because(
			why, LM_WAIT_STRICT_LOCALITY,
			"It will run only where it has asked to (relaxLocality=false), and no node there is in service and large enough for %s.",
			size.text);
	if (v->free.reach[UNWANTED] && !v->free.reach[ATTRIBUTES])
		return lm_because(
			why, LM_WAIT_STRICT_LOCALITY,
			"It will run only where it has asked to (relaxLocality=false), and no node there has %s free. It may use %s; there is room on %s.",
			size.text, nodes(v->all, ATTRIBUTES, "node"),
			nodes(v->free, UNWANTED, "other"));
	return false;
}

static const char *kept_for(struct lm_sched *s, const struct lm_node *node,
			    const struct lm_request_state *req)
{
	if (!lm_master_may_use(s, node, req))
		return "tasks that need a node with no master on it (sched.master_nodes)";
	if (lm_hold_find(&node->holds, LM_HOLD_GATHER))
		return "a larger container";
	if (lm_hold_find(&node->holds, LM_HOLD_GANG))
		return "a gang";
	return node->held ? "an application for which others were preempted" :
			    "tasks that will grow";
}

static void add_whole_node(const struct survey *v, struct lm_why *why)
{
	if (!v->free.reach[OPEN] && v->all.stopped[KEPT])
		lm_and(why,
		       "Masters keep off %s, for tasks that need a whole node (sched.master_nodes).",
		       v->all.stopped[KEPT]->host->name);
}

static bool explain_reservations(struct lm_sched *s,
				 const struct lm_request_state *req,
				 const struct survey *v, struct lm_why *why)
{
	struct lm_text size = __lm_res_text(s, lm_request_size(req));
	const struct lm_node *kept = v->free.stopped[KEPT];
	struct lm_hold *hold;

	if (v->free.reach[TOO_FAR])
		return false;
	lm_list_for_each(hold, &req->app->holds[LM_HOLD_GATHER], app_link) {
		if (hold->req != req)
			continue;
		lm_because(
			why, LM_WAIT_RESERVED,
			"Node %s is reserved for it, and it starts there once %s is free.",
			hold->node->host->name, size.text);
		add_whole_node(v, why);
		return true;
	}
	if (kept && !lm_node_bears(kept, req, LM_HOLD_FIRM))
		return lm_because(
			why, LM_WAIT_NO_ROOM,
			"What is free on %s is extra room, which only containers that may be killed for it can use.",
			kept->host->name);
	return kept &&
	       lm_because(
		       why, LM_WAIT_RESERVED,
		       "%s is free on %s, but is kept there for others: on %s, for %s.",
		       size.text, nodes(v->free, KEPT, "node"),
		       kept->host->name, kept_for(s, kept, req));
}

static bool explain_locality(struct lm_sched *s,
			     const struct lm_request_state *req,
			     const struct survey *v, struct lm_why *why)
{
	s64 rack_ms = s->tun.node_delay_ms,
	    any_ms = rack_ms + s->tun.rack_delay_ms;

	if (!v->free.reach[TOO_FAR] || v->free.reach[OPEN])
		return false;
	if (req->steered)
		return lm_because(
			why, LM_WAIT_LOCALITY,
			"There is room on %s, but the planner expects its tasks to finish sooner if they wait for faster ones.",
			nodes(v->free, TOO_FAR, "node"));
	return lm_because(
		why, LM_WAIT_LOCALITY,
		"It waits for a node near its data, though there is room on %s. It takes the same rack after %" PRId64
		" ms and any node after %" PRId64
		" ms (locality.node_delay_ms and rack_delay_ms), of which %d ms have passed.",
		nodes(v->free, TOO_FAR, "other node"), rack_ms, any_ms,
		(int)lm_clamp(req->app->credit_ms, 0, any_ms));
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
	double held = lm_measure(s, app->group->order, &app->books.used);

	if (!s->cluster.preempts)
		lm_and(why,
		       "Preemption is off in leftmost (preempt.enabled), so it takes nothing back for it.");
	else if (lm_nr_guests(s) && held < lm_app_share(s, app))
		lm_and(why,
		       "Preemption may take back the room that guests from another partition hold.");
	else if (!short_queue && conf->fair_timeout_ms == LM_UNLIMITED)
		lm_and(why,
		       "Preemption will not help: queue %s has no timeout for its share (fairSharePreemptionTimeout).",
		       app->queue->name);
	else if (held >= lm_app_share(s, app) * (1 - 1e-9))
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

	if (v->free.reach[OPEN] && (line.place == 1 || !lm_has_backlog(s)))
		return lm_because(
			why, LM_WAIT_HEARTBEAT,
			"There is room for it on %s, and it waits only for a heartbeat from there.",
			nodes(v->free, OPEN, "node"));
	if (v->free.reach[OPEN])
		lm_because(why, LM_WAIT_FAIR_ORDER,
			   "There is too little room for all who ask.");
	else
		lm_because(why,
			   line.place == 1 ? LM_WAIT_NO_ROOM :
					     LM_WAIT_FAIR_ORDER,
			   "No node where it may run has %s free.",
			   lm_res_text(s, size));
	if (!v->free.reach[OPEN] && lm_res_fits(size, &free, s->nr_res))
		lm_and(why,
		       "The cluster has %s free, but in smaller pieces or on other nodes.",
		       lm_res_text(s, &free));
	add_whole_node(v, why);
	if (line.place == 1) {
		lm_and(why, "It is first in line.");
	} else if (line.place > LM_MOST_COUNTED) {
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
	v.all = count_nodes(s, req, LM_ROOM_CAPACITY, KEPT);
	v.free = count_nodes(s, req, LM_ROOM_FREE, TOO_FAR);
	if (!v.all.reach[BLACKLISTED])
		return explain_size(s, &req->shape->form.peak, &v, why);
	if (!lm_explain_queues(s, req, why) &&
	    !explain_rules(s, req, &v.all, why) &&
	    !explain_rules(s, req, &v.free, why) &&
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

/* The presence that has waited longest; failing that, the one that runs most. */
static struct lm_app *most_in_need(struct lm_app *app)
{
	s64 least = LM_UNLIMITED;

	lm_for_each_presence(each, app) {
		s64 rank = each->books.nr_pending ?
				   lm_app_waiting_since(each) :
				   LM_UNLIMITED - each->books.containers;

		if (!each->guest && rank < least) {
			least = rank;
			app = each;
		}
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
		lm_lock_break(s);
		lm_unlock(s);
	}
	return 0;
}
