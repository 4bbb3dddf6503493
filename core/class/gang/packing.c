// SPDX-License-Identifier: Apache-2.0
#include "core/class/gang/packing.h"

#include <stdlib.h>

#include "core/class/gang/gang.h"

/* A gang spreads over at most this many nodes more than it has workers. */
#define SPREAD_SAMPLE 128

/**
 * struct fill - one call of lm_packing_fill()
 * @bin, @node: Where the last worker went; the next goes on from there.
 * @no_room: A shape for which every node has been tried in vain.
 */
struct fill {
	struct lm_packing *t;
	enum lm_supply supply;
	u32 flags;
	size_t bin;
	struct lm_node *node;
	const struct lm_shape *no_room;
	bool needs_company;
};

static bool needs_company(const struct lm_request_state *req)
{
	const struct lm_constraint *c = req->shape->form.constraint;

	for (u32 i = 0; c && i < c->nr_tag_rules; i++)
		if (c->tag_rules[i].least)
			return true;
	return false;
}

/*
 * Those that can run in fewest places go first: the strict, then the large. But
 * one that must be near others goes after them.
 */
static int hardest_first(const void *left, const void *right)
{
	const struct lm_request_state *a =
		((const struct lm_worker_set *)left)->req;
	const struct lm_request_state *b =
		((const struct lm_worker_set *)right)->req;
	struct lm_res size_a, size_b;

	if (needs_company(a) != needs_company(b))
		return needs_company(a) - needs_company(b);
	if (a->strict != b->strict)
		return b->strict - a->strict;
	if (a->shape == b->shape)
		return lm_compare(a->ent.seq, b->ent.seq);
	size_a = lm_worker_size(a);
	size_b = lm_worker_size(b);
	return lm_res_compare(&size_b, &size_a) ?:
		       lm_compare(a->ent.seq, b->ent.seq);
}

static int list_sets(struct lm_packing *t)
{
	s64 left = t->app->gang->size;
	bool sorted = true;

	t->nr_sets = 0;
	for (struct lm_request_state *req = lm_request_first(t->s, t->app);
	     req && left; req = lm_request_next(t->s, req)) {
		s64 count = lm_min(req->count, left);
		struct lm_worker_set *set;

		t->work++;
		if (!count || !lm_request_is_gated_worker(req))
			continue;
		if (lm_array_reserve(&t->sets, &t->sets_capacity,
				     t->nr_sets + 1))
			return -ENOMEM;
		set = &t->sets[t->nr_sets++];
		*set = (struct lm_worker_set){ req, count, count };
		sorted &= set == t->sets || hardest_first(set - 1, set) < 0;
		left -= count;
	}
	if (!sorted)
		qsort(t->sets, t->nr_sets, sizeof(*t->sets), hardest_first);
	return 0;
}

int lm_packing_start(struct lm_packing *t, const struct lm_app *app)
{
	size_t racks = t->s->global->pools[LM_POOL_RACKS].top;

	if (lm_array_reserve(&t->bins, &t->bins_capacity,
			     t->s->cluster.nr_nodes + 1) ||
	    lm_array_reserve(&t->assignments, &t->assignments_capacity,
			     lm_min(app->gang->size, app->books.nr_pending)) ||
	    lm_array_reserve(&t->racks, &t->racks_capacity, racks))
		return -ENOMEM;
	while (t->nr_racks < racks)
		t->racks[t->nr_racks++].fill = 0;
	t->app = app;
	t->nr_bins = t->nr_assignments = 0;
	return list_sets(t);
}

void lm_packing_exit(struct lm_packing *t)
{
	lm_free(t->bins);
	lm_free(t->assignments);
	lm_free(t->sets);
	lm_free(t->racks);
}

struct lm_bin *lm_packing_bin(const struct lm_packing *t,
			      const struct lm_node *node)
{
	return lm_node_bin(node) < t->nr_bins &&
			       t->bins[lm_node_bin(node)].node == node ?
		       &t->bins[lm_node_bin(node)] :
		       NULL;
}

static struct lm_bin *get_bin(struct lm_packing *t, struct lm_node *node)
{
	if (!lm_packing_bin(t, node)) {
		lm_node_bin(node) = t->nr_bins++;
		t->bins[lm_node_bin(node)] = (struct lm_bin){ .node = node };
	}
	return &t->bins[lm_node_bin(node)];
}

void lm_packing_clear(struct lm_packing *t, bool bins_too)
{
	if (bins_too)
		t->nr_bins = 0;
	for (size_t i = 0; i < t->nr_assignments && !bins_too; i++) {
		struct lm_bin *bin = get_bin(t, t->assignments[i].node);

		bin->taken = (struct lm_res){ 0 };
		bin->last = 0;
	}
	for (size_t i = 0; i < t->nr_sets; i++)
		t->sets[i].left = t->sets[i].count;
	t->nr_assignments = 0;
}

void lm_packing_suppose(struct lm_packing *t, const struct lm_container *c,
			int sign)
{
	t->work++;
	lm_res_add(&get_bin(t, c->node)->extra, lm_container_size(c), sign,
		   t->s->nr_res);
}

static bool stays(const struct lm_packing *t, const struct lm_container *c,
		  enum lm_supply supply)
{
	if (!c->app)
		return false;
	if (c->flags & LM_CONTAINER_MASTER)
		return lm_master_stays(t->s, c->app, t->app, supply);
	return supply == LM_SUPPLY_NO_TASKS && (c->flags & LM_CONTAINER_GANG);
}

static struct lm_res supplied(struct lm_packing *t, struct lm_node *node,
			      enum lm_supply supply)
{
	struct lm_container *c;
	struct lm_res room;

	if (supply == LM_SUPPLY_SPARE && lm_gangs(t->s)->bars_gangs &&
	    !t->app->books.nr_earmarked && lm_head_could_use(t->s, node))
		return lm_res_all(-1);
	if (supply <= LM_SUPPLY_FREE)
		return lm_node_firm_room(
			node,
			supply == LM_SUPPLY_FREE ? LM_HOLD_GANG : LM_AS_PICK,
			t->app);
	if (supply == LM_SUPPLY_NO_GANGS && t->app != lm_gangs(t->s)->winner)
		return lm_node_beside_masters(node);
	room = node->capacity;
	if (supply == LM_SUPPLY_EMPTY ||
	    (supply == LM_SUPPLY_NO_MASTERS && lm_res_is_zero(&node->masters)))
		return room;
	t->work += node->nr_containers;
	if (supply == LM_SUPPLY_LASTING)
		return lm_node_beside_lasting(t->s, node, t->lasting_ms);
	lm_list_for_each(c, &node->containers, node_link)
		if (stays(t, c, supply))
			lm_res_add(&room, lm_container_size(c), -1,
				   t->s->nr_res);
	return room;
}

struct lm_res lm_packing_room(struct lm_packing *t, struct lm_node *node,
			      enum lm_supply supply)
{
	const struct lm_bin *bin = lm_packing_bin(t, node);
	struct lm_res room = supplied(t, node, supply);

	t->work++;
	if (bin) {
		lm_res_add(&room, &bin->extra, 1, t->s->nr_res);
		lm_res_add(&room, &bin->taken, -1, t->s->nr_res);
	}
	return room;
}

static int compare_bins(const void *left, const void *right)
{
	const struct lm_bin *a = left, *b = right;

	return lm_compare(a->order, b->order) ?:
		       lm_compare(a->node->seq, b->node->seq);
}

void lm_packing_sort(struct lm_packing *t)
{
	qsort(t->bins, t->nr_bins, sizeof(*t->bins), compare_bins);
	for (size_t i = 0; i < t->nr_bins; i++)
		lm_node_bin(t->bins[i].node) = i;
	t->work += 4 * t->nr_bins;
}

/* The smallest rack that takes the whole gang; failing that, the largest first. */
static s64 rack_order(const struct lm_place *rack, s64 size)
{
	s64 room = lm_min(rack->scratch, LM_MAX_CONTAINERS);

	return (room >= size ? room : 2 * (s64)LM_MAX_CONTAINERS + size - room)
		       << 18 |
	       rack->id / 2;
}

void lm_packing_arrange(struct lm_packing *t, enum lm_supply supply,
			enum lm_placement placement)
{
	const struct lm_res size = lm_worker_size(t->sets->req);
	const s64 most = UINT16_MAX, workers = t->app->gang->size;
	struct lm_node *node;
	s64 slots = 0;

	lm_for_each_node_with_room(node, t->s, LM_ROOM_FREE, &size,
				   LM_LEAST_ROOM_FIRST) {
		struct lm_res room = lm_packing_room(t, node, supply);
		s64 count = lm_res_times(&size, &room, most);

		/* Scarcer nodes are of interest only while the others are too few. */
		if (slots >= workers &&
		    node->tier != t->bins[t->nr_bins - 1].node->tier)
			break;
		if (!count || !lm_request_could_use(t->sets->req, node))
			continue;
		slots += count;
		get_bin(t, node)->order = most - count;
		node->rack->scratch = 0;
		if (placement == LM_SPREAD &&
		    (s64)t->nr_bins == workers + SPREAD_SAMPLE)
			break;
	}
	for (size_t i = 0; i < t->nr_bins; i++) {
		struct lm_bin *bin = &t->bins[i];
		s64 *in_rack = &bin->node->rack->scratch;

		/* To spread, each rack's first node goes before any rack's second. */
		if (placement == LM_SPREAD)
			bin->order = (*in_rack)++;
		else
			*in_rack += most - bin->order;
	}
	for (size_t i = 0; placement == LM_PACK && i < t->nr_bins; i++)
		t->bins[i].order |= rack_order(t->bins[i].node->rack, workers)
				    << 16;
	lm_packing_sort(t);
}

/* The scratch of a host or rack counts the workers that one request has there. */
static void forget_places(struct lm_packing *t, struct lm_request_state *req)
{
	struct lm_pref *pref;

	lm_prefs_for_each(pref, &req->prefs)
		lm_place_at(t->s, pref->place)->scratch = 0;
	t->work += req->prefs.count;
}

static s64 wanted_at(const struct lm_request_state *req,
		     const struct lm_place *place)
{
	const struct lm_pref *pref = lm_prefs_find(&req->prefs, place->id);

	return pref ? pref->count - place->scratch : 0;
}

static s64 wanted_on(const struct lm_worker_set *set,
		     const struct lm_node *node, int locality)
{
	const struct lm_request_state *req = set->req;
	const struct lm_pref *rack = lm_prefs_find(&req->prefs, node->rack->id);

	if (locality == LM_NODE_LOCAL)
		return lm_min(wanted_at(req, node->host),
			      wanted_at(req, node->rack));
	if (rack && rack->strict)
		return 0;
	if (locality == LM_RACK_LOCAL)
		return wanted_at(req, node->rack);
	return req->strict ? 0 : set->left;
}

/* Whether a gang is refused must not depend on a heartbeat that is late. */
static bool may_use(const struct fill *f, const struct lm_request_state *req,
		    const struct lm_node *node)
{
	if (f->supply == LM_SUPPLY_EMPTY)
		return !node->draining &&
		       lm_request_match(req, node) != LM_NOWHERE &&
		       lm_attributes_allow(&req->shape->form, node);
	return lm_request_could_use(req, node);
}

static bool has_lasting(const struct lm_packing *t, const struct lm_node *node)
{
	return node->nr_containers &&
	       container_of(node->containers.next, struct lm_container,
			    node_link)
			       ->started_ms <= t->lasting_ms;
}

/* The gang's own workers count; and what runs, unless that is supposed gone. */
static s64 count_tagged(void *fill, struct lm_node *node, const char *tag,
			const struct lm_app *app)
{
	const struct fill *f = fill;
	const struct lm_bin *bin = lm_packing_bin(f->t, node);
	s64 count = 0;

	f->t->work++;
	for (size_t at = bin ? bin->last : 0; at;
	     at = f->t->assignments[at - 1].previous)
		count += lm_constraint_has_tag(
			f->t->assignments[at - 1].req->shape->form.constraint,
			tag);
	if (f->supply > LM_SUPPLY_FREE && !f->needs_company &&
	    !(f->supply == LM_SUPPLY_LASTING && has_lasting(f->t, node)))
		return count;
	return count + lm_count_tagged((void *)f->t->app, node, tag, app);
}

/* Whether it is refused must not depend on company that may yet come. */
static bool tags_allow(struct fill *f, const struct lm_request_state *req,
		       const struct lm_node *node)
{
	if (!req->shape->form.constraint)
		return true;
	f->needs_company = needs_company(req);
	return (f->needs_company && f->supply == LM_SUPPLY_EMPTY) ||
	       !lm_tag_rule_broken(req, node, count_tagged, f);
}

static bool could_peak(const struct fill *f, const struct lm_form *form,
		       struct lm_node *node)
{
	const struct lm_bin *bin = lm_packing_bin(f->t, node);
	struct lm_container *c;
	struct lm_res room;

	if (!(form->flags & LM_FORM_PHASED))
		return true;
	room = supplied(f->t, node, lm_max(f->supply, LM_SUPPLY_NO_GANGS));
	/* A worker that starts now cannot count on a doomed master until that is being killed. */
	if (f->supply <= LM_SUPPLY_FREE &&
	    f->t->app == lm_gangs(f->t->s)->winner)
		lm_list_for_each(c, &node->containers, node_link)
			if (c->app && (c->flags & LM_CONTAINER_MASTER) &&
			    !lm_container_is_evicting(c) &&
			    !stays(f->t, c, LM_SUPPLY_NO_GANGS))
				lm_res_add(&room, lm_container_size(c), -1,
					   f->t->s->nr_res);
	if (node->held && f->supply <= LM_SUPPLY_FREE) {
		struct lm_res open = lm_node_room(node, LM_HOLD_GANG,
						  f->t->app);

		lm_res_add(&room, &node->free, -1, f->t->s->nr_res);
		lm_res_add(&room, &open, 1, f->t->s->nr_res);
	}
	if (bin && f->supply == LM_SUPPLY_EMPTY)
		lm_res_add(&room, &bin->extra, 1, f->t->s->nr_res);
	return lm_res_fits(&form->peak, &room, f->t->s->nr_res);
}

/* Return: how many it put on @node, which is at most @most. */
static s64 put(struct fill *f, struct lm_worker_set *set, struct lm_node *node,
	       int locality, s64 most)
{
	struct lm_packing *t = f->t;
	struct lm_res size = lm_worker_size(set->req);
	struct lm_res room;
	s64 count;

	if (node->partition != t->s->partition)
		return 0;
	room = lm_packing_room(t, node, f->supply);
	if (!lm_res_fits(&size, &room, t->s->nr_res) ||
	    !may_use(f, set->req, node) ||
	    !could_peak(f, &set->req->shape->form, node))
		return 0;
	count = lm_min(lm_min(most, set->left), wanted_on(set, node, locality));
	if (count <= 0)
		return 0;
	most = lm_res_times(&size, &room, count);
	for (count = 0; count < most && tags_allow(f, set->req, node);
	     count++) {
		struct lm_bin *bin = get_bin(t, node);

		t->assignments[t->nr_assignments++] =
			(struct lm_assignment){ node, set->req, bin->last };
		bin->last = t->nr_assignments;
		lm_res_add(&bin->taken, &size, 1, t->s->nr_res);
	}
	if (locality != LM_OFF_RACK) {
		node->host->scratch += count;
		node->rack->scratch += count;
	}
	set->left -= count;
	return count;
}

static void fill_hosts(struct fill *f, struct lm_worker_set *set)
{
	s64 most = f->flags & LM_FILL_SPREAD ? 1 : set->left, placed;
	struct lm_pref *pref;
	struct lm_node *node;

	do {
		placed = 0;
		lm_prefs_for_each(pref, &set->req->prefs)
			if (set->left && lm_place_type(pref->place) == LM_HOST)
				lm_for_each_node_at(
					node, lm_place_at(f->t->s, pref->place))
					placed += put(f, set, node,
						      LM_NODE_LOCAL, most);
	} while (placed && set->left);
}

/* Like workers go on where the last stopped, or thousands would each search it. */
static void fill_rack(struct fill *f, struct lm_worker_set *set,
		      struct lm_place *rack)
{
	struct lm_rack_cursor *cursor = &f->t->racks[rack->id / 2 - 1];

	if (cursor->fill != f->t->fills || cursor->shape != set->req->shape)
		*cursor = (struct lm_rack_cursor){ f->t->fills, set->req->shape,
						   rack->nodes.next };
	while (set->left && wanted_at(set->req, rack) > 0 &&
	       cursor->at != &rack->nodes)
		if (!put(f, set,
			 container_of(cursor->at, struct lm_node,
				      place_link[LM_RACK]),
			 LM_RACK_LOCAL, set->left))
			cursor->at = cursor->at->next;
}

static void fill_places(struct fill *f, struct lm_worker_set *set)
{
	struct lm_pref *pref;

	forget_places(f->t, set->req);
	fill_hosts(f, set);
	lm_prefs_for_each(pref, &set->req->prefs)
		if (set->left && lm_place_type(pref->place) == LM_RACK &&
		    !pref->strict)
			fill_rack(f, set, lm_place_at(f->t->s, pref->place));
}

/* Goes round the bins until a whole lap places nothing. */
static void spread(struct fill *f, struct lm_worker_set *set)
{
	struct lm_packing *t = f->t;

	for (size_t misses = 0; set->left && misses < t->nr_bins; f->bin++) {
		f->bin %= t->nr_bins;
		misses = put(f, set, t->bins[f->bin].node, LM_OFF_RACK, 1) ?
				 0 :
				 misses + 1;
	}
	if (set->left)
		f->flags &= ~LM_FILL_SPREAD;
}

/* Goes on through the bins, and then the index, from where the last stopped. */
static void fill_onward(struct fill *f, struct lm_worker_set *set)
{
	enum lm_room_order order = f->flags & LM_FILL_ROOMY ?
					   LM_MOST_ROOM_FIRST :
					   LM_LEAST_ROOM_FIRST;
	bool by_free = (f->supply <= LM_SUPPLY_FREE &&
			!(f->flags & LM_FILL_BY_SIZE)) ||
		       f->flags & LM_FILL_ROOMY;
	enum lm_room_kind kind = by_free ? LM_ROOM_FREE : LM_ROOM_CAPACITY;
	struct lm_res size = lm_worker_size(set->req);
	struct lm_packing *t = f->t;

	/* What is free says nothing of what is supposed to be. */
	if (by_free && f->supply > LM_SUPPLY_FREE)
		size = (struct lm_res){ 0 };
	for (; !f->node && f->bin < t->nr_bins; f->bin++) {
		put(f, set, t->bins[f->bin].node, LM_OFF_RACK, set->left);
		if (!set->left)
			return;
	}
	for (f->node = f->node ?: lm_room_first(t->s, kind, &size, order);
	     f->node;
	     f->node = lm_room_next(t->s, kind, f->node, &size, order)) {
		put(f, set, f->node, LM_OFF_RACK, set->left);
		if (!set->left)
			return;
	}
}

static void fill_anywhere(struct fill *f, struct lm_worker_set *set)
{
	bool from_start;

	if (f->flags & LM_FILL_SPREAD)
		spread(f, set);
	while (set->left && f->no_room != set->req->shape) {
		from_start = !f->bin && !f->node;
		fill_onward(f, set);
		if (set->left)
			f->bin = 0;
		if (set->left && from_start)
			f->no_room = set->req->shape;
	}
}

static bool names_strict_rack(const struct lm_request_state *req)
{
	const struct lm_pref *pref;

	lm_prefs_for_each(pref, &req->prefs)
		if (pref->strict)
			return true;
	return false;
}

bool lm_packing_fill(struct lm_packing *t, enum lm_supply supply, u32 flags)
{
	struct fill f = { t, supply, flags, .bin = 0 };
	bool whole = true;

	t->fills++;
	for (size_t i = 0; i < t->nr_sets; i++) {
		struct lm_worker_set *set = &t->sets[i];
		struct lm_request_state *req = set->req;

		if (set->left && req->nr_places[LM_RACK] &&
		    (flags & LM_FILL_LOCAL || req->strict ||
		     names_strict_rack(req)))
			fill_places(&f, set);
		if (set->left && !req->strict)
			fill_anywhere(&f, set);
		whole &= !set->left;
		if (!whole && !(flags & LM_FILL_PARTIAL))
			break;
	}
	return whole;
}

bool lm_packing_refill(struct lm_packing *t, enum lm_supply supply, u32 flags)
{
	lm_packing_clear(t, true);
	return lm_packing_fill(t, supply, flags);
}

bool lm_packing_follow_earmarks(struct lm_packing *t)
{
	struct fill f = { t, LM_SUPPLY_FREE, .bin = 0 };
	struct lm_worker_set set = { 0 };
	struct lm_hold *earmark;

	lm_list_for_each(earmark,
			 &t->app->holds[t->app->books.nr_firm ? LM_HOLD_FIRM :
								LM_HOLD_WARNED],
			 app_link) {
		if (!set.req || earmark->req != set.req)
			forget_places(t, earmark->req);
		set = (struct lm_worker_set){ earmark->req, 1, 1 };
		for (int locality = LM_NODE_LOCAL;
		     locality <= LM_OFF_RACK && set.left; locality++)
			put(&f, &set, earmark->node, locality, 1);
	}
	return (s64)t->nr_assignments == t->app->gang->size;
}
