// SPDX-License-Identifier: Apache-2.0
/*
 * Placement. A heartbeat finds a request for a node, but the node matters too. So
 * if the pick's choice is not node-local and a better node has room now, the
 * container is granted there.
 *
 * Better means, in order: of a lower tier; for a master, within the masters' part
 * of the nodes; and then, on nodes with a named resource or for a queue that packs,
 * in use already and with least left free.
 */
#include "core/pick/pick.h"

/* Nodes of one tier, or of one rack, that are tried for one container. */
#define MAX_TRIES 32

/**
 * struct placing - the search for one container's node
 * @here:  If not NULL, it has the room, and is as good as any that is like it.
 * @picky: Only nodes that welcome a master will do.
 */
struct placing {
	struct lm_sched *s;
	const struct lm_request_state *req;
	struct lm_node *here;
	bool picky;
};

/* Room may be gathered for a firm container that the node cannot bear yet. */
bool lm_node_suits(struct lm_sched *s, struct lm_node *node,
		   const struct lm_request_state *req, enum lm_strength asker)
{
	const struct lm_form *form = &req->shape->form;

	if (unlikely(node->shunned) &&
	    node->shunned == req->app->home->ent.seq &&
	    s->root->books.nr_pending > req->app->books.nr_pending)
		return false;
	/* A guest has no more right to room that others will grow into than a plain task has. */
	if (req->app->guest && (form->flags & LM_FORM_PHASED) &&
	    !lm_classes_admit(s, node,
			      &(struct lm_form){ 0, form->peak, form->peak,
						 NULL },
			      asker))
		return false;
	return lm_res_fits(&form->peak, &node->capacity, s->nr_res) &&
	       lm_request_could_use(req, node) &&
	       /* One that has an earmark must not stand in its own way. */
	       (!form->constraint ||
		!lm_tag_rule_broken(req, node, lm_count_tagged,
				    asker >= LM_HOLD_WARNED ? req->app :
							      NULL)) &&
	       (asker == LM_HOLD_GATHER || lm_node_bears(node, req, asker)) &&
	       lm_classes_admit(s, node, form, asker) &&
	       (!lm_request_is_master(req) || asker == LM_HOLD_FIRM ||
		lm_master_may_use(s, node, req));
}

bool lm_node_can_take(struct lm_sched *s, struct lm_node *node,
		      const struct lm_request_state *req)
{
	struct lm_res room;

	if (!lm_res_fits(lm_request_size(req), &node->free, s->nr_res))
		return false;
	room = lm_node_room(node, LM_AS_PICK, NULL);
	return lm_res_fits(lm_request_size(req), &room, s->nr_res) &&
	       (node->quota > 0 || !s->pick->at_ask) &&
	       lm_node_is_fresh(s, node) &&
	       lm_node_suits(s, node, req, LM_AS_PICK);
}

static bool will_do(const struct placing *p, struct lm_node *node)
{
	return (node == p->here || lm_node_can_take(p->s, node, p->req)) &&
	       (!p->picky ||
		lm_master_is_welcome(p->s, node, lm_request_size(p->req)));
}

static struct lm_node *first_in(const struct placing *p, u32 tier,
				enum lm_room_order order)
{
	const struct lm_res *size = lm_request_size(p->req);
	struct lm_node *node = lm_room_from_tier(p->s, tier, size, order);

	for (int tries = 0; node && node->tier == tier && tries < MAX_TRIES;
	     tries++) {
		if (will_do(p, node))
			return node;
		node = lm_room_next(p->s, LM_ROOM_FREE, node, size, order);
	}
	return NULL;
}

/* Whether a move from @a to @b would change nothing that counts. */
static bool are_alike(const struct lm_node *a, const struct lm_node *b,
		      bool packs)
{
	struct lm_res room = a->free;

	if (!packs)
		memcpy(room.v, b->free.v, LM_USUAL_RES * sizeof(*room.v));
	return lm_res_equal(&room, &b->free) &&
	       (!packs || !a->nr_containers == !b->nr_containers);
}

static struct lm_node *best_in(const struct placing *p, u32 tier)
{
	bool packs = p->req->app->queue->conf.placement == LM_PACK;
	struct lm_node *here = p->here, *best;

	if (here && (here->tier != tier || !will_do(p, here)))
		here = NULL;
	if (!packs && !(tier & LM_NODE_SPECIAL))
		return here ?: first_in(p, tier, LM_MOST_ROOM_FIRST);
	best = first_in(p, tier, LM_LEAST_ROOM_FIRST);
	/* If a node must be opened, the largest puts off opening the next. */
	if (best && packs && !best->nr_containers)
		best = first_in(p, tier, LM_MOST_ROOM_FIRST) ?: best;
	packs |= lm_res_has_named(lm_request_size(p->req));
	return !best || (here && are_alike(best, here, packs)) ? here : best;
}

/* Those that have gone longest without a new master come first. */
static struct lm_node *beside_masters(const struct placing *p, u32 tier)
{
	struct lm_node *node;
	int tries = 0;

	lm_list_for_each(node, &p->s->master_nodes, master_link) {
		if (node->tier == tier && will_do(p, node))
			return node;
		if (++tries == MAX_TRIES)
			break;
	}
	return NULL;
}

struct lm_node *lm_best_node(struct lm_sched *s,
			     const struct lm_request_state *req,
			     struct lm_node *here, u32 nr_tiers)
{
	struct placing p = { s, req, here, false },
		       picky = { s, req, here, true };
	struct lm_node *best = NULL;

	for (u32 tier = 0; !best && tier < nr_tiers; tier++) {
		if (lm_request_is_master(req))
			best = best_in(&picky, tier) ?:
				       beside_masters(&picky, tier);
		best = best ?: best_in(&p, tier);
	}
	return best;
}

struct lm_node *lm_best_in_rack(struct lm_sched *s,
				const struct lm_request_state *req,
				struct lm_place *rack, u32 nr_tiers)
{
	struct lm_node *node, *best = NULL;
	int tries = 0;

	lm_for_each_node_at(node, rack) {
		if (node->tier < nr_tiers &&
		    (!best ||
		     (best->tier - node->tier ?:
			      lm_res_compare(&node->free, &best->free)) > 0) &&
		    lm_node_can_take(s, node, req))
			best = node;
		if (++tries == 2 * MAX_TRIES)
			break;
	}
	return best;
}

struct lm_node *lm_place(struct lm_sched *s, struct lm_node *here, bool fits,
			 struct lm_choice choice)
{
	const struct lm_request_state *req = choice.req;
	struct lm_node *better = NULL;

	if (choice.locality == LM_NODE_LOCAL ||
	    lm_res_is_zero(lm_request_size(req)))
		return here;
	if (choice.locality != LM_RACK_LOCAL)
		return lm_best_node(s, req, fits ? here : NULL, fits ? here->tier + 1 : LM_NR_TIERS) ?:
			       here;
	if (here->tier)
		better = lm_best_in_rack(s, req, here->rack, here->tier);
	/* A rack is not worth a node that other work cannot do without. */
	return better ?:
		       lm_best_node(s, req, NULL, here->tier & ~LM_NODE_LARGE) ?:
		       here;
}
