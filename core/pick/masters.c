// SPDX-License-Identifier: Apache-2.0
/*
 * Where masters may run. A master stays until its tasks have run, and nobody knows
 * their size when it starts. If every node had one, a task that needs a whole node
 * could never start, and no master would end.
 *
 * So a node is "whole" while the largest container allowed would fit beside its
 * masters, and each node's neighbours by size stand in for it.
 */
#include "core/pick/pick.h"

#define NEIGHBOURS 8 /* on each side */
#define MAX_TRIES  32

/* The ages of containers are taken once in each step. */
#define STEP_MS 600000

/* What would stand in for a node that took a master. */
enum cover {
	NOTHING,
	AWAITED, /* something, but not for a task that names the node */
	OTHER_MASTERS,
	UNLIKE_NODE,
	LIKE_NODE,
};

/*
 * Nodes as large as a given one: with other attributes, and of those, with attributes
 * that no other has; with its own, and of those, no larger.
 */
enum kin { UNLIKE, UNIQUE, LIKE, SAME, NR_KINS };

struct census {
	u32 nodes, whole;
};

static struct lm_res largest_on(const struct lm_sched *s,
				const struct lm_node *node)
{
	struct lm_res largest = node->capacity;

	lm_res_lower(&largest, &s->root->conf.max_container);
	return largest;
}

static bool is_whole(const struct lm_sched *s, const struct lm_node *node,
		     const struct lm_res *more)
{
	struct lm_res need = largest_on(s, node),
		      room = lm_node_beside_masters(node);

	lm_res_add(&need, more, 1, s->nr_res);
	return lm_res_fits(&need, &room, s->nr_res);
}

/* A master for which others have been killed will start there, whatever else has changed. */
static struct lm_res beside_expected_masters(const struct lm_sched *s,
					     const struct lm_node *node)
{
	struct lm_res room = lm_node_beside_masters(node);
	struct lm_hold *hold;

	if (unlikely(s->root->books.nr_expected_masters))
		lm_list_for_each(hold, &node->holds, link)
			if (lm_hold_is_earmark(hold) &&
			    lm_request_is_master(hold->req))
				lm_res_add(&room, &hold->amount, -1, s->nr_res);
	return room;
}

static void take_census(const struct lm_sched *s, const struct lm_node *node,
			struct census count[NR_KINS])
{
	struct lm_res largest = largest_on(s, node);

	for (int side = LM_RB_LEFT; side <= LM_RB_RIGHT; side++) {
		const struct lm_node *at = node;

		for (int i = 0;
		     i < NEIGHBOURS && (at = lm_room_next(s, LM_ROOM_CAPACITY,
							  at, &largest, side));
		     i++) {
			bool like = at->attributes == node->attributes;
			struct census *of = &count[like ? LIKE : UNLIKE];
			struct lm_res room = beside_expected_masters(s, at);
			bool whole = !at->silent &&
				     lm_res_fits(&largest, &room, s->nr_res);
			bool same = like && lm_res_equal(&at->capacity,
							 &node->capacity);

			of->nodes++;
			of->whole += whole;
			count[UNIQUE].whole += whole &&
					       at->attributes->refs == 1;
			count[SAME].nodes += same;
			count[SAME].whole += same && whole;
		}
	}
}

static bool mark_awaited(struct lm_sched *s, struct lm_node *node,
			 struct lm_request_state *req, void *unused)
{
	(void)unused;
	if (!lm_request_could_use(req, node) ||
	    !lm_res_fits(&req->shape->form.peak, &node->capacity, s->nr_res))
		return false;
	if (node->awaited_pass <= s->global->counts.updates)
		node->awaited = (struct lm_res){ 0 };
	node->awaited_pass = s->global->counts.updates + 1;
	lm_res_raise(&node->awaited, &req->shape->form.peak);
	return false;
}

void lm_app_mark_awaited(struct lm_sched *s, struct lm_app *app)
{
	lm_for_each_request(req, s, app)
		if (lm_request_names_few(req) && req->count &&
		    !lm_request_is_master(req))
			lm_find_named_node(s, req, mark_awaited, NULL);
}

static enum cover stand_in(const struct lm_sched *s, const struct lm_node *node,
			   const struct lm_request_state *req)
{
	const struct lm_res *size = lm_request_size(req);
	struct census count[NR_KINS] = { 0 };

	if (is_whole(s, node, size))
		return LIKE_NODE;
	take_census(s, node, count);
	if (count[SAME].whole)
		return LIKE_NODE;
	/* A gang's workers may need the larger node too, and their own master never makes way. */
	if (!count[SAME].nodes && count[LIKE].whole)
		return lm_app_awaits_gang(req->app) ? UNLIKE_NODE : LIKE_NODE;
	/* Attributes that differ on every node tell no kinds apart. A lone one of its kind is scarce. */
	if (count[UNIQUE].whole && !count[LIKE].nodes)
		return UNLIKE_NODE;
	return is_whole(s, node, &(struct lm_res){ 0 }) ? NOTHING :
							  OTHER_MASTERS;
}

static enum cover cover_of(const struct lm_sched *s, const struct lm_node *node,
			   const struct lm_request_state *req)
{
	struct lm_res left = lm_node_beside_masters(node);
	enum cover cover = stand_in(s, node, req);

	lm_res_add(&left, lm_request_size(req), -1, s->nr_res);
	if (node->awaited_pass &&
	    node->awaited_pass >= s->global->counts.updates &&
	    !lm_res_fits(&node->awaited, &left, s->nr_res))
		return cover ? AWAITED : NOTHING;
	return cover;
}

bool lm_master_is_welcome(const struct lm_sched *s, const struct lm_node *node,
			  const struct lm_res *size)
{
	struct census count[NR_KINS] = { 0 }, *of = &count[UNLIKE];

	if (is_whole(s, node, size) ||
	    !is_whole(s, node, &(struct lm_res){ 0 }))
		return true;
	take_census(s, node, count);
	/* One that is alone of its size among its like is not spent while others will do. */
	if (count[LIKE].nodes)
		of = &count[SAME];
	return of->whole >= (1 - s->tun.master_nodes) * (of->nodes + 1);
}

/* Whether a master of @size would shut a size that is asked for out of @node. */
static bool shuts_out_a_task(const struct lm_sched *s,
			     const struct lm_node *node,
			     const struct lm_res *size)
{
	const struct lm_shapes *shapes = &s->global->shapes;
	struct lm_res room = lm_node_beside_masters(node), left = room;
	u32 bucket;

	lm_res_add(&left, size, -1, s->nr_res);
	lm_for_each_bit(bucket, shapes->used & ~shapes->masters)
		if (lm_res_fits(&shapes->floor[bucket].peak, &room,
				s->nr_res) &&
		    !lm_res_fits(&shapes->floor[bucket].peak, &left, s->nr_res))
			return true;
	return false;
}

static s64 lasting_ms(const struct lm_sched *s)
{
	return lm_now(s) / STEP_MS * STEP_MS - LM_SERVICE_MS;
}

void lm_masters_set_timer(struct lm_sched *s, s64 elapsed_ms)
{
	s64 step_ms = lasting_ms(s) + LM_SERVICE_MS;

	if ((lm_entity_wants(&s->root->ent) & s->global->shapes.masters) &&
	    lasting_ms(s) - STEP_MS < s->cluster.started_ms)
		lm_wake_at(s, step_ms + STEP_MS * (step_ms <=
						   lm_now(s) - elapsed_ms));
}

/* Masters that fill it may themselves be waiting, for tasks that need the other nodes. */
static bool is_worth_the_wait(const struct lm_sched *s,
			      const struct lm_node *node,
			      const struct lm_res *size)
{
	struct lm_res pending, room = lm_node_beside_masters(node);

	lm_own_pending(s, &pending);
	if (!lm_res_fits(size, &room, s->nr_res) &&
	    !lm_res_equal(&pending, &s->root->books.asked_masters))
		return true;
	room = lm_node_beside_lasting(s, node, lasting_ms(s));
	return lm_res_fits(size, &room, s->nr_res);
}

bool lm_master_may_use(struct lm_sched *s, const struct lm_node *node,
		       const struct lm_request_state *req)
{
	const struct lm_res *size = lm_request_size(req);
	enum cover cover = lm_request_is_master(req) &&
					   s->tun.master_nodes < 1 ?
				   cover_of(s, node, req) :
				   LIKE_NODE;
	struct lm_node *other;
	int tries = 0;

	if (cover == LIKE_NODE)
		return true;
	lm_for_each_node_with_room(other, s, LM_ROOM_CAPACITY, size,
				   LM_LEAST_ROOM_FIRST) {
		if (!lm_request_may_use(req, other))
			continue;
		if (cover_of(s, other, req) > cover &&
		    (is_worth_the_wait(s, other, size) ||
		     shuts_out_a_task(s, node, size)))
			return false;
		if (++tries == MAX_TRIES)
			break;
	}
	return true;
}
