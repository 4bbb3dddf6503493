// SPDX-License-Identifier: Apache-2.0
#include "core/class/preempt/search.h"

static const struct lm_res *peak_of(const struct lm_request_state *req)
{
	return &req->shape->form.peak;
}

void lm_search_undo(struct lm_search *search, size_t keep)
{
	while (search->nr_chosen > keep) {
		struct lm_container *c =
			lm_candidate_of(search->chosen[--search->nr_chosen]);

		if (c)
			lm_container_set_evicting(search->s, c, false);
	}
}

static bool is_open_to(const struct lm_search *search,
		       const struct lm_container *c)
{
	return !search->only ||
	       (c->victim &&
		c->victim->beneficiary == search->only->beneficiary);
}

static bool may_take(struct lm_search *search, const struct lm_container *c,
		     const struct lm_request_state *req, enum lm_round round)
{
	search->looks--;
	if (!is_open_to(search, c) || !lm_may_take(search->s, c, req, round) ||
	    !lm_pace_allows(search, c))
		return false;
	if (c->app->guest != req->app->guest)
		return true;
	return !search->guests_only &&
	       (!search->by_priority ||
		lm_outranks_by_priority(req->app, c->app));
}

static void choose_one(struct lm_search *search, struct lm_container *c)
{
	lm_container_set_evicting(search->s, c, true);
	search->chosen[search->nr_chosen++] =
		(struct lm_candidate){ c, c->serial };
}

/* A gang goes whole, and a master after all the rest. Return: 0 or -ENOMEM. */
static int choose(struct lm_search *search, struct lm_container *c)
{
	struct lm_container *other;

	if (lm_array_reserve(&search->chosen, &search->chosen_capacity,
			     search->nr_chosen + c->app->books.containers))
		return -ENOMEM;
	if (c->flags & LM_ENDS_ALL)
		lm_list_for_each(other, &c->app->containers, app_link)
			if (other != c && !lm_container_is_evicting(other) &&
			    is_open_to(search, other) &&
			    ((c->flags & LM_CONTAINER_MASTER) ||
			     (other->flags & LM_CONTAINER_GANG)))
				choose_one(search, other);
	choose_one(search, c);
	return 0;
}

/* Kills make room for a task's peak. Without any, it starts where the pick would start it. */
static const struct lm_res *least_of(const struct lm_request_state *req)
{
	return lm_request_is_gated_worker(req) ? peak_of(req) :
						 lm_request_size(req);
}

static bool will_take(struct lm_sched *s, struct lm_node *node,
		      const struct lm_request_state *req,
		      const struct lm_res *size)
{
	struct lm_res room = lm_node_room(node, LM_AS_PLAN, NULL);

	/* A gang's plain workers start wherever they fit. */
	return lm_res_fits(size, &room, s->nr_res) &&
	       lm_node_bears(node, req, LM_AS_PLAN) &&
	       ((lm_request_is_gated_worker(req) && !req->shape->form.flags) ||
		lm_classes_admit(s, node, &req->shape->form, LM_AS_PLAN));
}

/* Whether @c holds any of what @room lacks; or, if it lacks nothing, true. */
static bool helps(const struct lm_sched *s, const struct lm_res *held,
		  const struct lm_res *size, const struct lm_res *room)
{
	lm_for_each_res(r, s->nr_res)
		if (size->v[r] > room->v[r] && held->v[r])
			return true;
	return lm_res_fits(size, room, s->nr_res);
}

static s64 earmarked_at(const struct lm_request_state *req,
			const struct lm_place *place)
{
	struct lm_hold *hold;
	struct lm_node *node;
	s64 count = 0;

	lm_for_each_node_at(node, place)
		lm_list_for_each(hold, &node->holds, link)
			count += hold->req == req && lm_hold_is_earmark(hold);
	return count;
}

static bool wants_more_at(const struct lm_request_state *req,
			  const struct lm_place *place)
{
	const struct lm_pref *pref = lm_prefs_find(&req->prefs, place->id);

	return pref && (pref->count >= (u32)req->count ||
			pref->count > earmarked_at(req, place));
}

/* One that may only displace guests has no claim to room that is held for another. */
static bool is_held_from(const struct lm_search *search,
			 const struct lm_node *node,
			 const struct lm_request_state *req)
{
	struct lm_hold *hold;

	if (search->guests_only && !lm_request_is_gated_worker(req))
		lm_list_for_each(hold, &node->holds, link)
			if (hold->strength < LM_AS_PLAN &&
			    hold->app != req->app && !hold->app->guest)
				return true;
	return false;
}

/* A strict request can use no more of a place than it has asked for there. */
static bool has_use_for(struct lm_search *search, struct lm_node *node,
			const struct lm_request_state *req)
{
	const struct lm_pref *rack;
	bool host_binds;

	search->looks--;
	if (!node->host || node->partition != search->s->partition ||
	    !lm_node_in_service(node) ||
	    !lm_res_fits(peak_of(req), &node->capacity, search->s->nr_res))
		return false;
	rack = lm_prefs_find(&req->prefs, node->rack->id);
	host_binds = rack && rack->strict;
	if (lm_request_may_use(req, node) && !is_held_from(search, node, req) &&
	    (!host_binds || wants_more_at(req, node->host)) &&
	    (!(host_binds || req->strict) || req->node ||
	     wants_more_at(req, node->rack))) {
		if (lm_master_may_use(search->s, node, req))
			return true;
		search->spares_masters |= will_take(search->s, node, req,
						    peak_of(req));
	}
	search->choosy = true;
	return false;
}

/* A small victim is often needless once a large one has been added. */
static void spare_needless(struct lm_search *search, struct lm_node *node,
			   const struct lm_request_state *req, size_t first)
{
	size_t kept = first;

	for (size_t i = first; i < search->nr_chosen; i++)
		if (search->chosen[i].c->flags & LM_CONTAINER_MASTER)
			return;
	for (size_t i = first; i < search->nr_chosen; i++) {
		struct lm_container *c = search->chosen[i].c;

		if (!(c->flags & LM_ENDS_ALL)) {
			lm_container_set_evicting(search->s, c, false);
			if (will_take(search->s, node, req, peak_of(req)))
				continue;
			lm_container_set_evicting(search->s, c, true);
		}
		search->chosen[kept++] = search->chosen[i];
	}
	search->nr_chosen = kept;
}

/* Newest first. Return: whether that made the room. */
static bool choose_on_node(struct lm_search *search, struct lm_node *node,
			   const struct lm_request_state *req,
			   enum lm_round round)
{
	struct lm_res room = lm_node_room(node, LM_AS_PLAN, NULL);
	struct lm_sched *s = search->s;

	for (struct lm_list *at = node->containers.prev;
	     at != &node->containers; at = at->prev) {
		struct lm_container *c = container_of(at, struct lm_container,
						      node_link);

		if (!helps(s, lm_container_size(c), peak_of(req), &room) ||
		    !may_take(search, c, req, round) || choose(search, c))
			continue;
		if (will_take(s, node, req, peak_of(req)))
			return true;
		room = lm_node_room(node, LM_AS_PLAN, NULL);
	}
	return false;
}

/* Most partitions have no guests, and need not look for them. */
static enum lm_round first_round(const struct lm_search *search)
{
	return lm_nr_guests(search->s) ? LM_TAKE_GUESTS : LM_TAKE_SURPLUS;
}

static bool clear_node(struct lm_search *search, struct lm_node *node,
		       const struct lm_request_state *req, enum lm_round last)
{
	size_t first = search->nr_chosen;

	if ((last == LM_TAKE_MASTERS && search->spares_masters) ||
	    !has_use_for(search, node, req))
		return false;
	for (enum lm_round round = first_round(search); round <= last;
	     round++) {
		if (choose_on_node(search, node, req, round)) {
			spare_needless(search, node, req, first);
			return true;
		}
	}
	lm_search_undo(search, first);
	return false;
}

static bool needs_no_kill(struct lm_search *search, struct lm_node *node,
			  const struct lm_request_state *req)
{
	return has_use_for(search, node, req) &&
	       will_take(search->s, node, req, least_of(req));
}

/* Room that is free, and only then room that will be. */
static struct lm_node *find_without_kills(struct lm_search *search,
					  const struct lm_request_state *req)
{
	const struct lm_shapes *shapes = &search->s->global->shapes;
	struct lm_node *node;

	while ((node = search->free_cursor)) {
		if (lm_res_is_zero(&node->leaving) &&
		    needs_no_kill(search, node, req))
			return node;
		search->free_cursor = lm_room_next(search->s, LM_ROOM_FREE,
						   node, least_of(req),
						   LM_LEAST_ROOM_FIRST);
	}
	while (search->vacating_cursor < search->nr_vacating) {
		struct lm_node **at =
			&search->vacating[search->vacating_cursor];
		struct lm_res room = (*at)->host ? lm_node_room(*at, LM_AS_PLAN,
								NULL) :
						   lm_res_all(-1);

		/* One whose room is all spoken for need not be asked again. */
		if (!lm_shapes_fitting(shapes, shapes->used, &room,
				       search->s->nr_res))
			*at = search->vacating[--search->nr_vacating];
		else if (needs_no_kill(search, *at, req))
			return *at;
		else
			search->vacating_cursor++;
	}
	return NULL;
}

/* Return: whether @req is as it was. */
static bool yield(struct lm_search *search, const struct lm_request_state *req)
{
	bool gang = lm_request_is_gated_worker(req);
	u32 stamp = req->stamp;

	if (!search->may_yield ||
	    (search->only && (gang || search->nr_chosen)) ||
	    !lm_lock_break(search->s))
		return true;
	search->has_yielded = true;
	return req->stamp == stamp &&
	       (gang ? !!lm_gang_need(req->app) : lm_request_is_open(req)) &&
	       lm_request_lacks_room(req);
}

static struct lm_node *find_by_candidates(struct lm_search *search,
					  const struct lm_request_state *req)
{
	for (enum lm_round round = first_round(search);
	     round <= search->last_round; round++) {
		u32 attempt = lm_preemption(search->s)->attempt + round;
		size_t *at = &search->cursors[round];

		for (; *at < search->nr_candidates; ++*at) {
			struct lm_container *c = lm_candidate_at(search, *at);

			if (c && *lm_node_tried(c->node) != attempt &&
			    may_take(search, c, req, round)) {
				if (clear_node(search, c->node, req, round))
					return c->node;
				*lm_node_tried(c->node) = attempt;
			}
			if (!yield(search, req))
				return NULL;
		}
	}
	return NULL;
}

/* With a @round of -1, it takes nothing. */
struct named_try {
	struct lm_search *search;
	int round;
};

static bool try_named(struct lm_sched *s, struct lm_node *node,
		      struct lm_request_state *req, void *ctx)
{
	const struct named_try *try = ctx;

	(void)s;
	return try->round < 0 ? needs_no_kill(try->search, node, req) :
				clear_node(try->search, node, req, try->round);
}

static struct lm_node *find_node(struct lm_search *search,
				 struct lm_request_state *req)
{
	struct named_try try = { search, -1 };
	struct lm_node *node = NULL;

	if (!req->strict)
		return find_without_kills(search, req) ?:
			       find_by_candidates(search, req);
	search->choosy = true;
	for (; !node && try.round < LM_NR_ROUNDS; try.round++)
		node = lm_find_named_node(search->s, req, try_named, &try);
	return node;
}

/* Chooses one container below @full. Return: whether there was one. */
static bool relieve_queue(struct lm_search *search, const struct lm_queue *full,
			  const struct lm_request_state *req)
{
	struct lm_sched *s = search->s;
	struct lm_res room;

	lm_queue_room(s, full, LM_AS_PLAN, peak_of(req), &room);
	for (enum lm_round round = LM_TAKE_SURPLUS; round <= search->last_round;
	     round++) {
		size_t *at = &search->queue_cursors[round];

		for (; *at < search->nr_candidates; ++*at) {
			struct lm_container *c = lm_candidate_at(search, *at);

			if (c && may_take(search, c, req, round) &&
			    lm_queue_within(c->app->group, full) &&
			    lm_node_in_service(c->node) &&
			    helps(s, &c->shape->form.peak, peak_of(req), &room))
				return !choose(search, c);
			if (!yield(search, req))
				return false;
		}
	}
	return false;
}

/* Its limit has been lowered. All the excess would die before anything could start. */
static bool is_past_its_limit(const struct lm_sched *s,
			      const struct lm_queue *q)
{
	return q->books.containers > q->max_containers ||
	       !lm_res_fits(&q->books.used, &q->max, s->nr_res);
}

/* Kills can make room under a maximum, but lift none of the other limits. */
static bool clear_queues(struct lm_search *search,
			 const struct lm_request_state *req)
{
	const struct lm_form *form = &req->shape->form;
	enum lm_reason reason;

	lm_for_each_ancestor(q, req->app->group) {
		if (search->relieved != q && q->limited) {
			search->relieved = q;
			memset(search->queue_cursors, 0,
			       sizeof(search->queue_cursors));
		}
		while ((reason = lm_queue_objection(search->s, q, form,
						    LM_AS_PLAN)))
			if ((reason != LM_WAIT_QUEUE_MAX &&
			     reason != LM_WAIT_QUEUE_CONTAINERS) ||
			    is_past_its_limit(search->s, q) ||
			    !relieve_queue(search, q, req))
				return false;
	}
	return true;
}

static void note_vacating(struct lm_search *search, size_t first)
{
	struct lm_node *last = NULL;

	for (size_t i = first; i < search->nr_chosen; i++) {
		struct lm_container *c = lm_candidate_of(search->chosen[i]);

		if (c && c->node != last)
			lm_search_note_vacating(search, last = c->node);
	}
}

/* Earmarks pay in any order, so none may take its user past the limit while others count on that. */
static bool user_is_spoken_for(const struct lm_sched *s,
			       const struct lm_request_state *req)
{
	const struct lm_queue *group = req->app->group;

	return group->books.nr_earmarked > req->app->books.nr_earmarked &&
	       lm_queue_objection(s, group, &req->shape->form, LM_AS_PICK) ==
		       LM_WAIT_USER_MAX;
}

bool lm_plan_room(struct lm_search *search, struct lm_request_state *req)
{
	size_t first = search->nr_chosen, on_node = first;
	struct lm_node *node = NULL;

	if (!yield(search, req))
		return false;
	/* The queues have long since allowed for a container's growth. */
	if (req->node || (!user_is_spoken_for(search->s, req) &&
			  clear_queues(search, req))) {
		note_vacating(search, first);
		on_node = search->nr_chosen;
		node = find_node(search, req);
	}
	/* The lock may have been dropped since the queues were asked. */
	if (!node ||
	    (!req->node && !lm_queues_admit(search->s, req->app->group,
					    &req->shape->form, LM_AS_PLAN)) ||
	    lm_earmark_add(search->s, node, req)) {
		lm_search_undo(search, first);
		return false;
	}
	note_vacating(search, on_node);
	return true;
}

void lm_search_rewind(struct lm_search *search,
		      const struct lm_request_state *req)
{
	search->free_cursor = req->strict ?
				      NULL :
				      lm_room_first(search->s, LM_ROOM_FREE,
						    least_of(req),
						    LM_LEAST_ROOM_FIRST);
	search->vacating_cursor = 0;
	memset(search->cursors, 0, sizeof(search->cursors));
	search->relieved = NULL;
	search->choosy = search->spares_masters = false;
	lm_preemption(search->s)->attempt += LM_NR_ROUNDS;
}
