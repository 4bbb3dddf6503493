// SPDX-License-Identifier: Apache-2.0
#include "core/sched/sched.h"

const struct lm_knob lm_heartbeat_knobs[] = {
	{
		.name = "sched.max_assign",
		LM_TUNABLE(max_assign),
		.unit = "containers",
		.max = LM_MAX_CONTAINERS,
		.help = "The most that one heartbeat grants, gangs apart. With 0 it fills a node when there is a backlog, and spreads when there is not.",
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

void lm_turn_grant(struct lm_sched *s, struct lm_turn *turn,
		   struct lm_choice choice, u32 flags)
{
	const struct lm_res *size = lm_request_size(choice.req);
	struct lm_node *node = turn->node;

	lm_grant(s, turn->beat, node, choice.req, choice.locality, flags);
	lm_res_add(&turn->given, size, 1, s->nr_res);
	turn->scattered += choice.locality != LM_NODE_LOCAL;
	turn->quota--;
	s->round.grants++;
	s->round.memory_mb += size->v[LM_MEMORY_MB];
	if (unlikely(node->gang_held) && !(flags & LM_CONTAINER_LENT))
		lm_res_add(&node->spare, size, -1, s->nr_res);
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
	cluster = free.v[LM_MEMORY_MB] + s->round.memory_mb;
	return turn->scattered * cluster >=
	       (all->nr_pending + s->round.grants) * ours;
}

void lm_offer_init(struct lm_sched *s, struct lm_offer *offer,
		   struct lm_node *node, const struct lm_res *room)
{
	u32 class;

	*offer = (struct lm_offer){ .node = node, .room = room };
	offer->classes = lm_shapes_fitting(
		&s->shapes, lm_entity_wants(&s->root->ent), room, s->nr_res);
	if (unlikely(s->shun_bits))
		offer->accept = node->host->shun_bit | node->rack->shun_bit;
	if (unlikely(lm_class_active(s, LM_CLASS_PHASE) ||
		     s->gangs.bars_masters))
		lm_for_each_bit(class, offer->classes)
			if (!lm_classes_admit(s, node, &s->shapes.floor[class]))
				offer->classes &= ~(1U << class);
}

/* The neediest request of all, even if too large for now, may reserve. */
static struct lm_choice pick_or_reserve(struct lm_sched *s,
					struct lm_offer offer)
{
	u32 large = s->reservable & lm_entity_wants(&s->root->ent);
	struct lm_node *node = offer.node;
	struct lm_choice choice = { 0 };

	large &= ~lm_shapes_fitting(&s->shapes, large & ~s->shapes.mixed,
				    offer.room, s->nr_res);
	offer.oversize = lm_shapes_fitting(&s->shapes, large, &node->capacity,
					   s->nr_res);
	offer.classes |= offer.oversize;
	if (offer.oversize)
		choice = s->picker->pick(s, &offer);
	if (!choice.req ||
	    lm_res_fits(lm_request_size(choice.req), offer.room, s->nr_res))
		return choice;
	lm_reserve(s, node, choice.req, choice.locality);
	return (struct lm_choice){ 0 };
}

static const struct lm_res *room_of(const struct lm_sched *s,
				    const struct lm_node *node,
				    struct lm_res *buffer)
{
	if (likely(!node->held && !node->gang_held))
		return &node->free;
	*buffer = lm_node_unheld(s, node);
	if (node->gang_held)
		lm_res_lower(buffer, &node->spare);
	return buffer;
}

static int fill(struct lm_sched *s, struct lm_turn *turn)
{
	struct lm_node *node = turn->node;
	bool idle = false;
	u32 spent = 0;
	int err = 0;

	while (lm_turn_open(turn)) {
		struct lm_choice choice = { 0 };
		struct lm_offer offer;
		struct lm_res room;

		lm_offer_init(s, &offer, node, room_of(s, node, &room));
		offer.classes &= ~spent;
		if (unlikely(s->reservable) && !node->held &&
		    !node->gang_held) {
			choice = pick_or_reserve(s, offer);
			if (node->held)
				continue;
		}
		if (!choice.req && offer.classes)
			choice = s->picker->pick(s, &offer);
		idle = !choice.req && offer.classes;
		if (!choice.req || has_its_part(s, turn, choice))
			break;
		err = lm_grants_reserve(s, turn->beat, 1);
		if (err)
			break;
		/* A container of nothing always fits, so a turn has just one. */
		if (unlikely(!lm_request_size(choice.req)->v[LM_MEMORY_MB]) &&
		    lm_res_is_zero(lm_request_size(choice.req)))
			spent |= 1U << choice.req->shape->class;
		lm_turn_grant(s, turn, choice, 0);
	}
	lm_node_set_idle(s, node, idle);
	return err;
}

static void report_reservation(const struct lm_node *node, struct lm_beat *beat)
{
	const struct lm_request_state *req = node->hold.req;

	if (!node->hold.expires_ms)
		beat->reservation = (struct lm_reservation){
			.app = req->app->id,
			.allocation_id = req->allocation_id,
			.priority = lm_request_priority(req),
			.active = true,
			.size = *lm_request_size(req),
		};
}

static int heartbeat(struct lm_sched *s, struct lm_node *node,
		     struct lm_beat *beat)
{
	struct lm_turn turn = { node, beat,
				.quota = s->tun.max_assign ?: LM_UNLIMITED };
	int err = 0;
	u32 class;

	prefetch(node->host);
	if (unlikely(!lm_list_empty(&s->index.stale)))
		lm_index_retry(s);
	if (node->draining)
		turn.quota = 0;
	if (unlikely(node->held))
		err = lm_hold_serve(s, &turn);
	lm_for_each_bit(class, s->active_classes)
		if (!err && lm_classes[class]->heartbeat)
			err = lm_classes[class]->heartbeat(s, &turn);
	if (!err)
		err = fill(s, &turn);
	if (err && !beat->nr_grants)
		return err;
	if (unlikely(node->held))
		report_reservation(node, beat);
	s->heartbeats++;
	if (++s->round.heartbeats >= s->node_ids.count)
		memset(&s->round, 0, sizeof(s->round));
	return beat->nr_grants;
}

int lm_heartbeat(struct lm_sched *s, uint64_t id, struct lm_beat *beat)
{
	struct lm_node *node;
	int ret;

	if (!s || !beat || beat->struct_size < sizeof(*beat))
		return -EINVAL;
	beat->nr_grants = 0;
	beat->reservation.active = false;
	node = lm_node_lock(s, id);
	if (!node)
		return -ENOENT;
	ret = heartbeat(s, node, beat);
	lm_unlock(s);
	return ret;
}

void lm_beat_free(struct lm_beat *beat)
{
	if (!beat)
		return;
	lm_free(beat->grants);
	beat->grants = NULL;
	beat->nr_grants = beat->capacity = 0;
}
