// SPDX-License-Identifier: Apache-2.0
/* The one loop that offers room and grants it. Its callers choose who gets it. */
#include "core/pick/pick.h"

/* Each costs a few microseconds, and leaves the room here to be offered again. */
#define MAX_ELSEWHERE 64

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
		.flags = (c->flags &
			  (LM_CONTAINER_MASTER | LM_CONTAINER_GANG)) |
			 (c->app->guest ? LM_CONTAINER_GUEST : 0),
		.size = *lm_container_size(c),
	};
}

void lm_offer_init(struct lm_sched *s, struct lm_offer *offer,
		   struct lm_node *node, enum lm_strength asker)
{
	const struct lm_shapes *shapes = &s->global->shapes;
	const struct lm_masks *wanted = &s->root->ent.own;
	u32 bucket;

	offer->node = node;
	offer->unfiled.req = NULL;
	offer->room = likely(!node->held) ? node->free :
					    lm_node_room(node, asker, NULL);
	offer->oversize = offer->accept = offer->refused = 0;
	offer->buckets = lm_shapes_fitting(shapes, wanted->mask[LM_MASK_ALL],
					   &offer->room, s->nr_res);
	if (unlikely(wanted->mask[LM_MASK_ACCEPT] >= LM_OTHER_RULES))
		offer->refused = lm_rules_refused(s, node,
						  wanted->mask[LM_MASK_ACCEPT]);
	if (offer->refused &&
	    !lm_masks_pass(wanted, lm_offer_filter(offer, offer->buckets)))
		offer->buckets = 0;
	if (unlikely(s->global->blacklist_bits))
		offer->accept = node->host->blacklist_bit |
				node->rack->blacklist_bit;
	if (unlikely(s->global->classes.active & s->global->classes.choosy))
		lm_for_each_bit(bucket, offer->buckets)
			if (!lm_classes_admit(s, node, &shapes->floor[bucket],
					      LM_AS_PICK))
				offer->buckets &= ~(1U << bucket);
}

static void count_grant(struct lm_sched *s, struct lm_turn *turn,
			struct lm_choice choice)
{
	const struct lm_res *size = lm_request_size(choice.req);

	turn->quota--;
	if (choice.locality >= LM_OFF_RACK &&
	    ++turn->remote == s->tun.max_remote_assign)
		turn->quota = 0;
	s->pick->round.grants++;
	s->pick->round.memory_mb += size->v[LM_MEMORY_MB];
	/* A container of size 0 always fits: grant one a turn, not all. */
	if (unlikely(!size->v[LM_MEMORY_MB]) && lm_res_is_zero(size))
		turn->spent |= 1U << choice.req->shape->bucket;
	if (turn->to != turn->node) {
		if (++turn->elsewhere == MAX_ELSEWHERE)
			turn->quota = 0;
		return;
	}
	lm_res_add(&turn->given, size, 1, s->nr_res);
	turn->scattered += choice.locality != LM_NODE_LOCAL;
	if (s->tun.assign_half &&
	    !lm_res_fits(&turn->given, &turn->node->free, s->nr_res))
		turn->quota = 0;
}

int lm_turn_offer(struct lm_sched *s, struct lm_turn *turn,
		  enum lm_strength asker, lm_choose_fn choose, u32 flags)
{
	while (turn->quota > 0 && !turn->node->resting) {
		struct lm_choice choice;
		struct lm_offer offer;
		struct lm_sched *in;
		int err;

		lm_offer_init(s, &offer, turn->node, asker);
		offer.buckets &= ~turn->spent;
		turn->to = turn->node;
		choice = choose(s, turn, &offer);
		if (!choice.req)
			break;
		err = lm_grants_reserve(s, turn->beat, 1);
		if (err)
			return err;
		in = lm_sched_of(s, turn->to);
		lm_grant(in, turn->beat, turn->to, choice.req, choice.locality,
			 flags);
		count_grant(in, turn, choice);
	}
	return 0;
}
