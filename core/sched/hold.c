// SPDX-License-Identifier: Apache-2.0
/*
 * Holding a node. Without it, small containers would take each piece of room as
 * it came free, and a large one would never start.
 */
#include <math.h>

#include "core/sched/sched.h"

const struct lm_knob lm_reserve_knobs[] = {
	{
		.name = "reserve.nodes",
		LM_TUNABLE(reserve_nodes),
		.type = LM_KNOB_REAL,
		.unit = "part",
		.def = 0.05,
		.max = 1,
		.help = "The part of the nodes, rounded up, that one application under its share may reserve. 0 turns reservations off.",
	},
	{
		.name = "reserve.min_mb",
		LM_TUNABLE(reserve_min_mb),
		.unit = "MB",
		.def = 2048,
		.max = LM_MAX_AMOUNT,
		.help = "The smallest container for which a node is reserved.",
	},
	{
		.name = "reserve.min_vcores",
		LM_TUNABLE(reserve_min_vcores),
		.unit = "vcores",
		.def = 2,
		.max = LM_MAX_AMOUNT,
		.help = "Under drf, a container with this many vcores may reserve too.",
	},
	{ 0 },
};

void lm_books_add_held(struct lm_sched *s, const struct lm_request_state *req,
		       s64 count)
{
	lm_app_book(s, req->app, held, lm_request_size(req), count);
}

void lm_hold_change(struct lm_sched *s, struct lm_node *node, s64 change)
{
	struct lm_hold *hold = &node->hold;
	struct lm_request_state *req = hold->req;
	struct lm_app *app = req->app;

	hold->count += change;
	req->nr_held += change;
	lm_books_add_held(s, req, change);
	if (hold->count)
		return;
	s->nr_reservations -= !hold->expires_ms;
	lm_list_del(&hold->link);
	*hold = (struct lm_hold){ 0 };
	node->held = false;
	app->has_holds = --app->nr_holds;
}

void lm_hold_drop(struct lm_sched *s, struct lm_node *node)
{
	if (node->held)
		lm_hold_change(s, node, -node->hold.count);
}

void lm_hold_add(struct lm_sched *s, struct lm_node *node,
		 struct lm_request_state *req, s64 expires_ms)
{
	if (node->hold.req != req || !node->hold.expires_ms)
		lm_hold_drop(s, node);
	if (!node->held) {
		node->held = req->app->has_holds = true;
		node->hold.req = req;
		req->app->nr_holds++;
		s->nr_reservations += !expires_ms;
		lm_list_add(&node->hold.link, &req->app->holds);
	}
	node->hold.expires_ms = expires_ms;
	lm_hold_change(s, node, 1);
}

/* Newest first: the older holds are nearer to paying off. */
void lm_holds_trim(struct lm_sched *s, struct lm_request_state *req)
{
	struct lm_list *at = req->app->holds.prev;

	while (req->nr_held > (u32)req->count) {
		struct lm_node *node = container_of(at, struct lm_node,
						    hold.link);

		at = at->prev;
		if (node->hold.req == req)
			lm_hold_change(s, node,
				       -lm_min(node->hold.count,
					       req->nr_held - req->count));
	}
}

/* Masters stay until their tasks have run, so waiting for them could deadlock. */
static bool waits_on_masters(const struct lm_sched *s,
			     const struct lm_node *node)
{
	struct lm_res room = node->capacity;

	lm_res_add(&room, &node->masters, -1, s->nr_res);
	return !node->hold.expires_ms &&
	       !lm_res_fits(lm_request_size(node->hold.req), &room, s->nr_res);
}

struct lm_res lm_node_unheld(const struct lm_sched *s,
			     const struct lm_node *node)
{
	struct lm_res room = node->free;

	if (node->held && !waits_on_masters(s, node))
		lm_res_add(&room, lm_request_size(node->hold.req),
			   -node->hold.count, s->nr_res);
	return room;
}

static bool under_share(const struct lm_sched *s, const struct lm_app *app,
			bool with_held)
{
	struct lm_res usage = app->books.used;

	lm_res_add(&usage, &app->books.held, with_held, s->nr_res);
	return lm_measure(s, app->group->order, &usage) < app->standing.share;
}

static bool has_victim(struct lm_node *node)
{
	struct lm_container *c;

	lm_list_for_each(c, &node->containers, node_link)
		if (c->victim)
			return true;
	return false;
}

static bool still_wanted(struct lm_sched *s, struct lm_node *node, int locality)
{
	const struct lm_request_state *req = node->hold.req;
	const struct lm_form *form = &req->shape->form;

	if (!req->app->runnable || locality == LM_NOWHERE ||
	    !lm_res_fits(&form->peak, &node->capacity, s->nr_res))
		return false;
	if (node->hold.expires_ms && lm_now(s) > node->hold.expires_ms)
		return false;
	if (lm_request_is_barred(req))
		return lm_request_awaits_gang(req) && node->hold.expires_ms;
	/* Victims may yet make room under a maximum, too. */
	if (!lm_queues_admit(s, req->app->group, form))
		return node->hold.expires_ms && has_victim(node);
	return node->hold.expires_ms ||
	       (s->tun.reserve_nodes > 0 && lm_request_allows(req, locality) &&
		under_share(s, req->app, false));
}

int lm_hold_serve(struct lm_sched *s, struct lm_turn *turn)
{
	struct lm_node *node = turn->node;

	while (node->held) {
		struct lm_request_state *req = node->hold.req;
		struct lm_choice choice = { req, lm_request_match(req, node) };
		int err;

		if (!still_wanted(s, node, choice.locality))
			break;
		if (!lm_turn_open(turn) || lm_request_awaits_gang(req) ||
		    !lm_res_fits(lm_request_size(req), &node->free,
				 s->nr_res) ||
		    !lm_queues_admit(s, req->app->group, &req->shape->form))
			return 0;
		if (!lm_classes_admit(s, node, &req->shape->form))
			break;
		err = lm_grants_reserve(s, turn->beat, 1);
		if (err)
			return err;
		lm_hold_change(s, node, -1);
		lm_turn_grant(s, turn, choice, 0);
	}
	lm_hold_drop(s, node);
	return 0;
}

static u32 most_nodes(const struct lm_sched *s, u32 nodes)
{
	return (u32)ceil(s->tun.reserve_nodes * nodes * (1 - 1e-7));
}

static bool is_large(const struct lm_sched *s, const struct lm_app *app,
		     const struct lm_res *size)
{
	return size->v[LM_MEMORY_MB] >= s->tun.reserve_min_mb ||
	       (app->group->order->dominant &&
		size->v[LM_VCORES] >= s->tun.reserve_min_vcores);
}

u32 lm_app_reservable(const struct lm_sched *s, const struct lm_app *app)
{
	u32 classes = lm_entity_wants(&app->ent), class;

	lm_for_each_bit(class, classes & ~s->shapes.mixed)
		if (!is_large(s, app, &s->shapes.floor[class].size))
			classes &= ~(1U << class);
	if (!classes || !under_share(s, app, true) ||
	    app->nr_holds >= most_nodes(s, s->node_ids.count))
		return 0;
	return classes;
}

/* It gives up early, and so may say no in error. */
static bool some_node_would_do(struct lm_sched *s,
			       const struct lm_request_state *req)
{
	struct lm_node *node;
	int looks = 0;

	lm_pool_for_each(node, &s->pools[LM_POOL_NODES], host) {
		if (!node->draining &&
		    lm_request_match(req, node) != LM_NOWHERE &&
		    lm_res_fits(lm_request_size(req), &node->capacity,
				s->nr_res))
			return true;
		if (++looks == 64)
			break;
	}
	return false;
}

/*
 * Room under a maximum comes free in pieces too. So a queue keeps room for one
 * container of the application below it that has least of its share.
 */
void lm_reserve_in_queues(struct lm_sched *s, struct lm_app *app, u32 classes,
			  double usage)
{
	struct lm_entity *ent = lm_timeline_first(s->base, &app->requests,
						  lm_filter_want(classes));
	const struct lm_request_state *req = lm_request_of(ent);
	const struct lm_res *size = lm_request_size(req);
	double want = 1 - usage / app->standing.share;

	if (req->shape->form.flags ||
	    usage + lm_measure(s, app->group->order, size) >
		    app->standing.share * (1 + 1e-9))
		return;
	lm_for_each_ancestor(q, app->group) {
		struct lm_res least = q->books.masters;

		lm_res_add(&least, size, 1, s->nr_res);
		if (q->limited && want > q->kept_want &&
		    lm_res_fits(&least, &q->max, s->nr_res) &&
		    some_node_would_do(s, req)) {
			q->next_kept = *size;
			q->kept_want = want;
		}
	}
}

static bool rack_has_quota(const struct lm_sched *s, struct lm_app *app,
			   const struct lm_place *rack)
{
	struct lm_node *other;
	u32 held = 0;

	lm_list_for_each(other, &app->holds, hold.link)
		held += other->rack == rack;
	return held < most_nodes(s, rack->nr_nodes);
}

/* To wait for its own containers gains it nothing, while others have some. */
static bool would_gain(const struct lm_sched *s, struct lm_node *node,
		       const struct lm_request_state *req)
{
	struct lm_res room = node->capacity;
	struct lm_container *c;

	if (req->app->books.containers == s->root->books.containers)
		return true;
	lm_list_for_each(c, &node->containers, node_link)
		if (c->app == req->app)
			lm_res_add(&room, lm_container_size(c), -1, s->nr_res);
	return lm_res_fits(lm_request_size(req), &room, s->nr_res);
}

bool lm_reserve(struct lm_sched *s, struct lm_node *node,
		struct lm_request_state *req, int locality)
{
	struct lm_app *app = req->app;

	if (req->nr_held >= (u32)req->count ||
	    !is_large(s, app, lm_request_size(req)) ||
	    !lm_app_reservable(s, app))
		return false;
	if (locality == LM_RACK_LOCAL && !rack_has_quota(s, app, node->rack))
		return false;
	if (!would_gain(s, node, req))
		return false;
	lm_hold_add(s, node, req, 0);
	return true;
}
