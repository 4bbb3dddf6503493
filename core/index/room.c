// SPDX-License-Identifier: Apache-2.0
#include "core/index/index.h"

#include "rbtree/update.h"

#define PASSES_AFTER_SEARCH 64

static struct lm_room_entry *entry_at(void *base, u32 ref)
{
	return (struct lm_room_entry *)lm_rb_at_or_null(base, ref);
}

LM_RB_INLINE bool has_less_room(const struct lm_rb_node *left,
				const struct lm_rb_node *right)
{
	const struct lm_room_entry *a = (const void *)left;
	const struct lm_room_entry *b = (const void *)right;
	int order = a->empty - b->empty ?: lm_res_compare(&a->room, &b->room);

	return order ? order < 0 : a->tie_break < b->tie_break;
}

LM_RB_INLINE bool summarise(void *base, struct lm_rb_node *rb)
{
	struct lm_room_entry *entry = (struct lm_room_entry *)rb;
	struct lm_res most = entry->room;

	for (int side = LM_RB_LEFT; side <= LM_RB_RIGHT; side++)
		if (rb->child[side])
			lm_res_raise(&most,
				     &entry_at(base, rb->child[side])->most);
	if (lm_res_equal(&most, &entry->most))
		return false;
	entry->most = most;
	return true;
}

static struct lm_rb_root *tree_of(const struct lm_sched *s,
				  enum lm_room_kind kind, u32 tier)
{
	return kind == LM_ROOM_FREE ? &s->rooms->by_free[tier] :
				      &s->rooms->by_capacity;
}

/* Return: NULL if it does not belong in that tree. */
static const struct lm_res *room_of(const struct lm_node *node,
				    enum lm_room_kind kind)
{
	if (kind == LM_ROOM_CAPACITY)
		return node->draining ? NULL : &node->capacity;
	return lm_node_in_service(node) ? &node->free : NULL;
}

static bool is_filed_at(const struct lm_room_entry *entry,
			const struct lm_res *room)
{
	return room ? entry->filed && lm_res_equal(&entry->room, room) :
		      !entry->filed;
}

static void file(struct lm_sched *s, struct lm_node *node,
		 enum lm_room_kind kind, const struct lm_res *room)
{
	struct lm_room_entry *entry = &node->rooms[kind];
	struct lm_rb_root *tree = tree_of(s, kind, node->tier);
	bool empty = kind == LM_ROOM_FREE && !node->nr_containers;

	if (is_filed_at(entry, room) && entry->empty == empty)
		return;
	if (entry->filed)
		lm_rb_erase(s->base, tree, &entry->rb, summarise);
	entry->filed = room;
	if (!room)
		return;
	entry->empty = empty;
	entry->room = *room;
	entry->tie_break = (u64)(u16)node->place_in_rack << 32 | node->seq;
	if (kind == LM_ROOM_CAPACITY)
		entry->tie_break |=
			(node->attributes->hash * !!node->attributes->size)
			<< 48;
	lm_rb_insert(s->base, tree, &entry->rb, has_less_room, summarise);
}

static u32 tier_of(const struct lm_sched *s, const struct lm_node *node)
{
	const struct lm_shapes *shapes = &s->global->shapes;
	u32 bit, tier = 0;

	lm_for_each_bit(bit, shapes->rule_bits)
		if (shapes->rules[bit]->nr_value_rules &&
		    !lm_value_rule_broken(shapes->rules[bit], node->attributes))
			tier = LM_NODE_WANTED;
	if (node->avoided)
		tier |= LM_NODE_AVOIDED;
	if (lm_res_has_named(&node->capacity))
		return tier | LM_NODE_SPECIAL;
	lm_for_each_res(r, LM_USUAL_RES)
		if (node->capacity.v[r] &&
		    node->capacity.v[r] * s->cluster.nr_nodes >=
			    2 * lm_cluster_size(s, r))
			tier |= LM_NODE_LARGE;
	return tier;
}

static bool set_tier(struct lm_sched *s, struct lm_node *node, u32 tier)
{
	if (tier == node->tier)
		return false;
	file(s, node, LM_ROOM_FREE, NULL);
	s->cluster.nr_scarce += !!tier - !!node->tier;
	node->tier = tier;
	lm_room_touch(s->rooms, node);
	return true;
}

bool lm_room_set_tiers(struct lm_sched *s)
{
	struct lm_node *node;
	bool moved = false;

	lm_for_each_node(node, s) {
		moved |= set_tier(s, node, tier_of(s, node));
		lm_lock_break(s);
	}
	return moved;
}

void lm_room_resized(struct lm_sched *s, struct lm_node *node)
{
	file(s, node, LM_ROOM_CAPACITY, NULL);
	file(s, node, LM_ROOM_CAPACITY, room_of(node, LM_ROOM_CAPACITY));
	set_tier(s, node, tier_of(s, node));
	lm_room_touch(s->rooms, node);
}

void lm_room_remove(struct lm_sched *s, struct lm_node *node)
{
	set_tier(s, node, 0);
	lm_list_del(&node->stale_link);
	node->room_stale = false;
	for (int kind = 0; kind < LM_NR_ROOM_KINDS; kind++)
		file(s, node, kind, NULL);
}

/* The first entry of a subtree, from its @side, in which @size fits. */
static struct lm_room_entry *first_below(const struct lm_sched *s, u32 ref,
					 const struct lm_res *size, int side)
{
	struct lm_room_entry *at, *found;

	for (; (at = entry_at(s->base, ref)); ref = at->rb.child[!side]) {
		if (!lm_res_fits(size, &at->most, s->nr_res))
			break;
		found = first_below(s, at->rb.child[side], size, side);
		if (found || lm_res_fits(size, &at->room, s->nr_res))
			return found ?: at;
	}
	return NULL;
}

static struct lm_node *node_of(struct lm_room_entry *entry,
			       enum lm_room_kind kind)
{
	return entry ? container_of(entry - kind, struct lm_node, rooms) : NULL;
}

static struct lm_node *first_from(const struct lm_sched *s, u32 tier,
				  const struct lm_res *size, int side)
{
	struct lm_room_entry *found = NULL;

	for (; !found && tier < LM_NR_TIERS; tier++)
		found = first_below(s, s->rooms->by_free[tier].top, size, side);
	return node_of(found, LM_ROOM_FREE);
}

static void refile_oldest(struct lm_sched *s)
{
	struct lm_node *node = container_of(s->rooms->stale.next,
					    struct lm_node, stale_link);

	lm_list_del(&node->stale_link);
	node->room_stale = false;
	file(s, node, LM_ROOM_FREE, room_of(node, LM_ROOM_FREE));
}

void lm_rooms_catch_up(struct lm_sched *s)
{
	if (!s->rooms->passes_left)
		return;
	s->rooms->passes_left--;
	for (u32 left = s->cluster.nr_nodes;
	     left-- && !lm_list_empty(&s->rooms->stale); lm_lock_break(s))
		refile_oldest(s);
}

struct lm_node *lm_room_from_tier(struct lm_sched *s, u32 tier,
				  const struct lm_res *size,
				  enum lm_room_order order)
{
	s->rooms->passes_left = PASSES_AFTER_SEARCH;
	while (!lm_list_empty(&s->rooms->stale))
		refile_oldest(s);
	return first_from(s, tier, size, order);
}

struct lm_node *lm_room_first(struct lm_sched *s, enum lm_room_kind kind,
			      const struct lm_res *size,
			      enum lm_room_order order)
{
	if (kind == LM_ROOM_FREE)
		return lm_room_from_tier(s, 0, size, order);
	return node_of(first_below(s, s->rooms->by_capacity.top, size, order),
		       kind);
}

struct lm_node *lm_room_next(const struct lm_sched *s, enum lm_room_kind kind,
			     const struct lm_node *node,
			     const struct lm_res *size,
			     enum lm_room_order order)
{
	const struct lm_rb_node *at = &node->rooms[kind].rb;
	struct lm_room_entry *found, *above;

	while (!(found = first_below(s, at->child[!order], size, order))) {
		while ((above = entry_at(s->base, lm_rb_parent(at))) &&
		       above->rb.child[!order] == lm_rb_ref(s->base, at))
			at = &above->rb;
		if (!above && kind == LM_ROOM_FREE)
			return first_from(s, node->tier + 1, size, order);
		if (!above || lm_res_fits(size, &above->room, s->nr_res))
			return node_of(above, kind);
		at = &above->rb;
	}
	return node_of(found, kind);
}

struct lm_res lm_room_most(const struct lm_sched *s)
{
	u32 top = s->rooms->by_capacity.top;

	return top ? entry_at(s->base, top)->most : (struct lm_res){ 0 };
}

struct lm_node *lm_find_named_node(struct lm_sched *s,
				   struct lm_request_state *req,
				   lm_node_test_fn test, void *ctx)
{
	struct lm_pref *pref;
	struct lm_node *node;

	if (req->node)
		return test(s, req->node, req, ctx) ? req->node : NULL;
	for (int type = LM_HOST; type <= LM_RACK; type++) {
		lm_prefs_for_each(pref, &req->prefs) {
			if ((int)lm_place_type(pref->place) != type ||
			    pref->strict)
				continue;
			lm_for_each_node_at(node, lm_place_at(s, pref->place))
				if (node->partition == s->partition &&
				    test(s, node, req, ctx))
					return node;
		}
	}
	return NULL;
}

static bool could_fit_on(struct lm_sched *s, struct lm_node *node,
			 struct lm_request_state *req, void *beside_masters)
{
	struct lm_res room = *(bool *)beside_masters ?
				     lm_node_beside_masters(node) :
				     node->capacity;

	return lm_res_fits(&req->shape->form.peak, &room, s->nr_res) &&
	       lm_request_may_use(req, node);
}

bool lm_request_could_fit(struct lm_sched *s, struct lm_request_state *req,
			  bool beside_masters)
{
	struct lm_node *node;

	if (!lm_attributes_exist(s, req->shape->form.constraint))
		return false;
	if (req->strict)
		return lm_find_named_node(s, req, could_fit_on,
					  &beside_masters);
	lm_for_each_node_with_room(node, s, LM_ROOM_CAPACITY,
				   &req->shape->form.peak, LM_MOST_ROOM_FIRST)
		if (could_fit_on(s, node, req, &beside_masters))
			break;
	return node;
}

bool lm_rooms_are_true(struct lm_sched *s)
{
	struct lm_node *node;

	for (u32 tree = 0; tree <= LM_NR_TIERS; tree++) {
		int kind = tree < LM_NR_TIERS ? LM_ROOM_FREE : LM_ROOM_CAPACITY;
		long left = lm_rb_check(s->base, tree_of(s, kind, tree),
					has_less_room, summarise);

		lm_for_each_node(node, s) {
			if (kind == LM_ROOM_FREE && tree != node->tier)
				continue;
			if ((kind == LM_ROOM_CAPACITY || !node->room_stale) &&
			    !is_filed_at(&node->rooms[kind],
					 room_of(node, kind)))
				return false;
			left -= node->rooms[kind].filed;
		}
		if (left)
			return false;
	}
	return true;
}
