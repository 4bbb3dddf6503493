// SPDX-License-Identifier: Apache-2.0
/* One heartbeat: referrals, reservations, the classes, then pick and grant until full. */
#include "core/pick/pick.h"

/* Each costs a few microseconds, and leaves the room here to be offered again. */
#define MAX_REFERRALS 1024

const struct lm_knob lm_heartbeat_knobs[] = {
	{
		.name = "sched.max_assign",
		LM_TUNABLE(max_assign),
		.unit = "containers",
		.max = LM_MAX_CONTAINERS,
		.help = "The most that one heartbeat grants, gangs apart. With 0 it fills a node when there is a backlog, and spreads when there is not.",
	},
	{
		.name = "sched.max_remote_assign",
		LM_TUNABLE(max_remote_assign),
		.unit = "containers",
		.max = LM_MAX_CONTAINERS,
		.help = "End a heartbeat once it has granted this many that are neither node-local nor rack-local. 0 is no limit.",
	},
	{
		.name = "sched.spread",
		LM_TUNABLE(spread),
		.def = 1,
		.max = 1,
		.help = "With 0, a heartbeat fills its node even when there is no backlog.",
	},
	{
		.name = "sched.assign_half",
		LM_TUNABLE(assign_half),
		.max = 1,
		.help = "End a heartbeat once it has given away more than half of the node's free room, like Hadoop's dynamic.max.assign.",
	},
	{ 0 },
};

int lm_grants_reserve(struct lm_sched *s, struct lm_beat *beat, size_t more)
{
	size_t need = beat->nr_grants + more;

	if (unlikely(need > beat->capacity) &&
	    lm_array_reserve(&beat->grants, &beat->capacity, need))
		return -ENOMEM;
	return lm_pool_reserve(&s->global->pools[LM_POOL_CONTAINERS], more);
}

void lm_grant(struct lm_sched *s, struct lm_beat *beat, struct lm_node *node,
	      struct lm_request_state *req, int locality, u32 flags)
{
	struct lm_container *c = lm_container_grant(s, node, req, locality,
						    flags);

	if (locality <= LM_RACK_LOCAL && s->picker->granted)
		s->picker->granted(s, c->app, locality);

	beat->grants[beat->nr_grants++] = (struct lm_grant){
		.container = c->id,
		.app = c->app->id,
		.node = node->id,
		.allocation_id = req->allocation_id,
		.priority = lm_request_priority(req),
		.locality = c->locality,
		.flags = c->flags & (LM_CONTAINER_MASTER | LM_CONTAINER_GANG |
				     LM_CONTAINER_GUEST),
		.size = *lm_container_size(c),
	};
}

void lm_turn_grant(struct lm_sched *s, struct lm_turn *turn,
		   struct lm_choice choice, u32 flags)
{
	const struct lm_res *size = lm_request_size(choice.req);
	struct lm_node *node = turn->node;

	lm_grant(s, turn->beat, node, choice.req, choice.locality, flags);
	lm_res_add(&turn->given, size, 1, s->nr_res);
	turn->scattered += choice.locality != LM_NODE_LOCAL;
	turn->quota--;
	if (choice.locality >= LM_OFF_RACK &&
	    ++turn->remote == s->tun.max_remote_assign)
		turn->quota = 0;
	s->pick->round.grants++;
	s->pick->round.memory_mb += size->v[LM_MEMORY_MB];
	if (unlikely(node->capped) && !(flags & LM_CONTAINER_LENT))
		lm_res_add(&node->allowance, size, -1, s->nr_res);
	if (s->tun.assign_half &&
	    !lm_res_fits(&turn->given, &node->free, s->nr_res))
		turn->quota = 0;
}

/*
 * With room to spare, a node takes the same part of the pending containers as
 * it has of the free memory. Both are reckoned from the start of this round of
 * heartbeats, or the last nodes in it would get less than the first.
 */
static bool has_its_part(const struct lm_sched *s, const struct lm_turn *turn,
			 struct lm_choice choice)
{
	const struct lm_books *all = &s->root->books;
	double ours, cluster;
	struct lm_res free;

	if (!turn->scattered || choice.locality == LM_NODE_LOCAL ||
	    !s->tun.spread || s->tun.max_assign)
		return false;
	free = lm_cluster_free(s);
	if (!lm_res_fits(&all->pending, &free, s->nr_res) ||
	    choice.req->app->queue->conf.placement == LM_PACK)
		return false;
	ours = turn->node->free.v[LM_MEMORY_MB] + turn->given.v[LM_MEMORY_MB];
	cluster = free.v[LM_MEMORY_MB] + s->pick->round.memory_mb;
	return turn->scattered * cluster >=
	       (all->nr_pending + s->pick->round.grants) * ours;
}

void lm_offer_init(struct lm_sched *s, struct lm_offer *offer,
		   struct lm_node *node, const struct lm_res *room)
{
	u32 bucket;

	*offer = (struct lm_offer){ .node = node, .room = room };
	offer->buckets = lm_shapes_fitting(&s->global->shapes,
					   lm_entity_wants(&s->root->ent), room,
					   s->nr_res);
	offer->buckets = lm_buckets_allowed(s, node, offer->buckets);
	if (unlikely(s->global->blacklist_bits))
		offer->accept = node->host->blacklist_bit |
				node->rack->blacklist_bit;
	if (unlikely(s->global->classes.active))
		lm_for_each_bit(bucket, offer->buckets)
			if (!lm_classes_admit(s, node,
					      &s->global->shapes.floor[bucket]))
				offer->buckets &= ~(1U << bucket);
}

/* Picks as if large containers fitted too, so that one may reserve the node. */
static struct lm_choice pick_with_oversize(struct lm_sched *s,
					   struct lm_offer offer)
{
	u32 large = s->pick->reservable & lm_entity_wants(&s->root->ent);
	struct lm_node *node = offer.node;
	struct lm_choice choice = { 0 };

	large &= ~lm_shapes_fitting(&s->global->shapes,
				    large & ~s->global->shapes.mixed,
				    offer.room, s->nr_res);
	offer.oversize = lm_shapes_fitting(&s->global->shapes, large,
					   &node->capacity, s->nr_res);
	offer.oversize = lm_buckets_allowed(s, node, offer.oversize);
	offer.buckets |= offer.oversize;
	if (offer.oversize)
		choice = s->picker->pick(s, &offer);
	return choice;
}

static const struct lm_res *room_of(const struct lm_sched *s,
				    const struct lm_node *node,
				    struct lm_res *buffer)
{
	if (likely(!node->reserved && !node->capped))
		return &node->free;
	*buffer = lm_node_unreserved(s, node);
	if (node->capped)
		lm_res_lower(buffer, &node->allowance);
	return buffer;
}

/* Return: whether @choice was left to another node; *@err is set if that failed. */
static bool referred(struct lm_sched *s, const struct lm_offer *offer,
		     struct lm_choice choice, int *err)
{
	int ret = choice.req && lm_may_refer(s, choice.req->app) ?
			  lm_refer(s, offer->node, offer->room, choice) :
			  0;

	*err = lm_min(ret, 0);
	return ret > 0;
}

static int fill(struct lm_sched *s, struct lm_turn *turn)
{
	struct lm_node *node = turn->node;
	u32 spent = 0, referrals = 0;
	bool idle = false;
	int err = 0;

	while (!err && lm_turn_open(turn) && referrals < MAX_REFERRALS) {
		struct lm_choice choice = { 0 };
		struct lm_offer offer;
		struct lm_res room;

		lm_offer_init(s, &offer, node, room_of(s, node, &room));
		offer.buckets &= ~spent;
		if (unlikely(s->pick->reservable) && !node->reserved &&
		    !node->capped)
			choice = pick_with_oversize(s, offer);
		if (choice.req && !lm_res_fits(lm_request_size(choice.req),
					       offer.room, s->nr_res)) {
			if (referred(s, &offer, choice, &err)) {
				referrals++;
				continue;
			}
			if (err ||
			    lm_reserve(s, node, choice.req, choice.locality))
				continue;
			choice.req = NULL;
		}
		if (!choice.req && offer.buckets)
			choice = s->picker->pick(s, &offer);
		idle = !choice.req && offer.buckets;
		if (referred(s, &offer, choice, &err)) {
			referrals++;
			continue;
		}
		if (err || !choice.req)
			break;
		if (has_its_part(s, turn, choice)) {
			turn->left_some = true;
			break;
		}
		err = lm_grants_reserve(s, turn->beat, 1);
		if (err)
			break;
		/* A container of size 0 always fits: grant one a heartbeat, not all. */
		if (unlikely(!lm_request_size(choice.req)->v[LM_MEMORY_MB]) &&
		    lm_res_is_zero(lm_request_size(choice.req)))
			spent |= 1U << choice.req->shape->bucket;
		lm_turn_grant(s, turn, choice, 0);
	}
	lm_node_set_idle(s, node, idle);
	/* As after a grant, it succeeds with what it has done. */
	return referrals ? 0 : err;
}

static void report_reservation(const struct lm_node *node, struct lm_beat *beat)
{
	const struct lm_request_state *req = node->reservation;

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
	struct lm_turn turn = { node, beat,
				.quota = s->tun.max_assign ?: LM_UNLIMITED };
	const struct lm_class *class;
	int err = 0;

	prefetch(node->host);
	if (unlikely(!lm_list_empty(&s->index->stale)))
		lm_index_retry(s);
	if (unlikely(node->missed))
		lm_node_heard(s, node);
	if (node->draining)
		turn.quota = 0;
	if (unlikely(node->late)) {
		node->late = false;
		lm_room_touch(s->rooms, node);
	}
	if (unlikely(!lm_list_empty(&s->referrals)))
		err = lm_referrals_serve(s, &turn);
	if (unlikely(node->reserved) && !err)
		err = lm_reservation_serve(s, &turn);
	lm_for_each_class(class, s, active, heartbeat)
		err = err ?: class->heartbeat(s, &turn);
	if (!err)
		err = fill(s, &turn);
	if (unlikely(s->lends) && !err)
		err = lm_lend(s, &turn);
	if (err && !beat->nr_grants)
		return err;
	if (unlikely(node->reserved))
		report_reservation(node, beat);
	s->global->counts.heartbeats++;
	/* It starts at a grant, so that idle heartbeats can be skipped. */
	if (s->pick->round.grants &&
	    ++s->pick->round.heartbeats >= s->cluster.nr_nodes)
		memset(&s->pick->round, 0, sizeof(s->pick->round));
	return beat->nr_grants;
}
