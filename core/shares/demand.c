// SPDX-License-Identifier: Apache-2.0
#include "core/shares/demand.h"

u32 lm_doubtful_buckets(struct lm_sched *s, const struct lm_queue *q)
{
	const struct lm_shapes *shapes = &s->global->shapes;
	u32 bucket, doubtful = shapes->mixed;

	lm_for_each_bit(bucket, q->limited || !q->parent ? shapes->used : 0) {
		const struct lm_res *peak = &shapes->floor[bucket].peak;

		if (!lm_res_fits(peak, &q->max, s->nr_res) ||
		    (!q->parent && !lm_room_first(s, LM_ROOM_CAPACITY, peak,
						  LM_MOST_ROOM_FIRST)))
			doubtful |= 1U << bucket;
	}
	return doubtful;
}

double lm_masters_served(const struct lm_sched *s, const struct lm_queue *q)
{
	s64 asked = q->books.asked_masters.v[LM_MEMORY_MB], room;

	if (!asked || !lm_queue_limits_masters(q))
		return 1;
	room = lm_queue_master_limit(s, q, false).v[LM_MEMORY_MB] -
	       q->books.masters.v[LM_MEMORY_MB];
	/* A queue's first master may exceed its limit. */
	return room > 0 ? lm_fmin((double)room / asked, 1) : 1;
}

/* How many its own rules on tags allow on one node. */
static s64 most_per_node(const struct lm_constraint *c)
{
	s64 most = LM_MAX_CONTAINERS;

	for (u32 i = 0; c && i < c->nr_tag_rules; i++)
		if (lm_constraint_has_tag(c, c->tag_rules[i].tag))
			most = lm_min(most, c->tag_rules[i].most + INT64_C(1));
	return most;
}

/* How many of @shape the empty nodes could hold. It stops once there are @enough. */
static s64 count_slots(struct lm_sched *s, struct lm_shape *shape, s64 enough)
{
	u64 now = (s->cluster.generation + 1) * LM_MAX_PARTITIONS +
		  s->partition;
	const struct lm_form *form = &shape->form;
	s64 most = most_per_node(form->constraint);
	struct lm_node *node;

	if (shape->counted == now &&
	    (!shape->partial || shape->slots >= enough))
		return shape->slots;
	shape->counted = now;
	shape->slots = shape->partial = 0;
	if (!lm_attributes_exist(s, form->constraint))
		return 0;
	lm_for_each_node_with_room(node, s, LM_ROOM_CAPACITY, &form->peak,
				   LM_MOST_ROOM_FIRST) {
		if (shape->slots >= enough)
			break;
		if (lm_attributes_allow(form, node))
			shape->slots += lm_res_times(&form->size,
						     &node->capacity, most);
	}
	shape->partial = node;
	return shape->slots;
}

/* Takes off *@left what fits @node beside its own application's containers. */
static bool takes_the_rest(struct lm_sched *s, struct lm_node *node,
			   struct lm_request_state *req, void *left)
{
	struct lm_res room = node->capacity;
	struct lm_container *c;

	if (!lm_request_could_use(req, node))
		return false;
	lm_list_for_each(c, &node->containers, node_link)
		if (c->app == req->app)
			lm_res_add(&room, lm_container_size(c), -1, s->nr_res);
	*(s64 *)left -= lm_res_times(lm_request_size(req), &room, *(s64 *)left);
	return !*(s64 *)left;
}

/* A strict request that names many places is taken at its word, as counting costs too much. */
static s64 servable(struct lm_sched *s, struct lm_request_state *req)
{
	const struct lm_app *app = req->app;
	s64 enough = req->count + app->books.containers, left = req->count,
	    slots;
	struct lm_container *c;

	lm_for_each_ancestor(q, app->group)
		if (!lm_res_fits(&req->shape->form.peak, &q->max, s->nr_res))
			return 0;
	if (s->cluster.preempts && lm_request_names_few(req)) {
		lm_find_named_node(s, req, takes_the_rest, &left);
		return req->count - left;
	}
	if (!req->shape->form.constraint)
		return count_slots(s, req->shape, 1) ? req->count : 0;
	slots = count_slots(s, req->shape, enough);
	if (slots < enough)
		lm_list_for_each(c, &app->containers, app_link)
			slots -= c->shape == req->shape;
	return lm_clamp(slots, 0, req->count);
}

static bool masters_have_room(const struct lm_sched *s,
			      const struct lm_request_state *req)
{
	lm_for_each_ancestor(q, req->app->group)
		if (lm_queue_objection(s, q, &req->shape->form, LM_HOLD_FIRM) ==
		    LM_WAIT_MASTER_SHARE)
			return false;
	return true;
}

void lm_demand_correct(struct lm_sched *s, const struct lm_app *app,
		       const struct lm_queue_row *parent, double *demand)
{
	const struct lm_res *need = lm_gang_need(app);

	lm_for_each_request(req, s, app) {
		u32 bucket = lm_entity_wants(&req->ent);
		double part = bucket ? (double)servable(s, req) / req->count :
				       1;

		/* Those that wait behind the masters' limits would dilute those that run. */
		if (bucket && lm_request_is_master(req))
			part *= parent->master_part * masters_have_room(s, req);
		lm_for_each_res(r, s->nr_res)
			demand[r] -= (1 - part) *
				     lm_demand(lm_request_size(req)->v[r],
					       req->count);
	}
	/* A gang's workers start only where all of them could reach their peaks. */
	lm_for_each_res(r, need ? s->nr_res : 0)
		demand[r] = lm_fmax(demand[r], need->v[r]);
}
