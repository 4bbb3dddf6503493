// SPDX-License-Identifier: Apache-2.0
#include "core/policy/seating.h"

#include <stdlib.h>

#include "core/policy/gang.h"

int lm_seating_reserve(struct lm_sched *s, const struct lm_app *app)
{
	struct lm_seating *t = s->gangs.seating ?: lm_zalloc(sizeof(*t));
	size_t nodes = s->node_ids.count + 1, parties = 1;

	s->gangs.seating = t;
	for (struct lm_request_state *req = lm_request_first(s, app); req;
	     req = lm_request_next(s, req))
		parties++;
	if (!t || lm_array_reserve(&t->benches, &t->benches_capacity, nodes) ||
	    lm_array_reserve(&t->sorted, &t->sorted_capacity, nodes) ||
	    lm_array_reserve(&t->seats, &t->seats_capacity,
			     lm_min(app->gang->size, app->books.nr_pending)) ||
	    lm_array_reserve(&t->parties, &t->parties_capacity, parties) ||
	    lm_array_reserve(&t->ends, &t->ends_capacity, s->app_ids.count))
		return -ENOMEM;
	return 0;
}

void lm_seating_free(struct lm_seating *t)
{
	if (!t)
		return;
	lm_free(t->benches);
	lm_free(t->sorted);
	lm_free(t->seats);
	lm_free(t->parties);
	lm_free(t->ends);
	lm_free(t);
}

/* Those that can run in fewest places go first: the strict, then the large. */
static int hardest_first(const void *left, const void *right)
{
	const struct lm_request_state *a = ((const struct lm_party *)left)->req;
	const struct lm_request_state *b =
		((const struct lm_party *)right)->req;
	struct lm_res size_a = lm_worker_size(a), size_b = lm_worker_size(b);

	if (a->strict != b->strict)
		return b->strict - a->strict;
	/* Named resources are the scarcest, so they are compared first. */
	for (int r = LM_VCORES + 1; r < LM_MAX_RESOURCES + LM_VCORES + 1; r++) {
		int order = lm_compare(size_b.v[r % LM_MAX_RESOURCES],
				       size_a.v[r % LM_MAX_RESOURCES]);

		if (order)
			return order;
	}
	return lm_compare(a->ent.seq, b->ent.seq);
}

static void list_parties(struct lm_sched *s, const struct lm_app *app)
{
	struct lm_seating *t = s->gangs.seating;
	s64 left = app->gang->size;

	t->nr_parties = 0;
	for (struct lm_request_state *req = lm_request_first(s, app);
	     req && left; req = lm_request_next(s, req)) {
		s64 count = lm_request_awaits_gang(req) ?
				    lm_min(req->count, left) :
				    0;

		if (count)
			t->parties[t->nr_parties++] =
				(struct lm_party){ req, count };
		left -= count;
	}
	qsort(t->parties, t->nr_parties, sizeof(*t->parties), hardest_first);
}

struct lm_seating *lm_seating_start(struct lm_sched *s,
				    const struct lm_app *app, enum lm_room room)
{
	struct lm_seating *t = s->gangs.seating;
	struct lm_node *node;

	list_parties(s, app);
	t->nr_benches = t->nr_seats = 0;
	lm_pool_for_each(node, &s->pools[LM_POOL_NODES], host) {
		struct lm_bench *bench = &t->benches[t->nr_benches];

		if (node->draining)
			continue;
		bench->node = node;
		bench->room = room == LM_ROOM_FREE ? node->free :
						     node->capacity;
		if (room == LM_ROOM_FREE && node->held &&
		    node->hold.req->app != app)
			bench->room = lm_node_unheld(s, node);
		bench->taken = (struct lm_res){ 0 };
		node->scratch = t->nr_benches;
		t->sorted[t->nr_benches++] = bench;
	}
	return t;
}

void lm_seating_add(struct lm_sched *s, const struct lm_container *c, int sign)
{
	if (!c->node->draining)
		lm_res_add(&s->gangs.seating->benches[c->node->scratch].room,
			   lm_container_size(c), sign, s->nr_res);
}

static int compare_benches(const void *left, const void *right)
{
	const struct lm_bench *a = *(struct lm_bench *const *)left;
	const struct lm_bench *b = *(struct lm_bench *const *)right;

	return lm_compare(a->order, b->order) ?: lm_compare(a, b);
}

void lm_seating_sort(struct lm_seating *t)
{
	qsort(t->sorted, t->nr_benches, sizeof(struct lm_bench *),
	      compare_benches);
}

/* The smallest rack that takes the whole gang; failing that, the largest first. */
static s64 rack_order(const struct lm_place *rack, s64 size)
{
	s64 seats = lm_min(rack->scratch, LM_MAX_CONTAINERS);

	return (seats >= size ? seats :
				2 * (s64)LM_MAX_CONTAINERS + size - seats)
		       << 18 |
	       rack->id / 2;
}

void lm_seating_arrange(struct lm_seating *t, const struct lm_app *app,
			enum lm_placement placement)
{
	const struct lm_res size = lm_worker_size(t->parties->req);
	const s64 most = UINT16_MAX;

	for (size_t i = 0; i < t->nr_benches; i++)
		t->benches[i].node->rack->scratch = 0;
	for (size_t i = 0; i < t->nr_benches; i++) {
		struct lm_bench *bench = &t->benches[i];
		s64 seats = lm_res_times(&size, &bench->room, most);
		s64 *in_rack = &bench->node->rack->scratch;

		/* To spread, each rack's first node goes before any rack's second. */
		bench->order = placement == LM_PACK ? most - seats : *in_rack;
		*in_rack += placement == LM_PACK ? seats : seats > 0;
	}
	for (size_t i = 0; placement == LM_PACK && i < t->nr_benches; i++)
		t->benches[i].order |=
			rack_order(t->benches[i].node->rack, app->gang->size)
			<< 16;
	lm_seating_sort(t);
}

/* The scratch of a host or rack counts the seats that this party has there. */
static s64 wanted_at(const struct lm_request_state *req,
		     const struct lm_place *place)
{
	const struct lm_spot *spot = lm_spots_find(&req->spots, place->id);

	return spot ? spot->count - place->scratch : 0;
}

static s64 seats_wanted(const struct lm_party *party,
			const struct lm_node *node, int locality)
{
	const struct lm_request_state *req = party->req;
	const struct lm_spot *rack = lm_spots_find(&req->spots, node->rack->id);

	if (req->app->nr_blacklisted && lm_app_refuses(req->app, node))
		return 0;
	if (locality == LM_NODE_LOCAL)
		return lm_min(wanted_at(req, node->host),
			      wanted_at(req, node->rack));
	if (rack && rack->strict)
		return 0;
	if (locality == LM_RACK_LOCAL)
		return wanted_at(req, node->rack);
	return req->strict ? 0 : party->left;
}

/* Return: whether it seated any. */
static bool go_round(struct lm_sched *s, struct lm_party *party, int locality,
		     s64 most)
{
	const struct lm_res size = lm_worker_size(party->req);
	struct lm_seating *t = s->gangs.seating;
	s64 before = party->left;

	for (size_t i = 0; i < t->nr_benches && party->left; i++) {
		struct lm_bench *bench = t->sorted[i];
		s64 count;

		if (!lm_res_fits(&size, &bench->room, s->nr_res) ||
		    !lm_res_fits(&party->req->shape->form.peak,
				 &bench->node->capacity, s->nr_res))
			continue;
		count = lm_min(lm_min(most, party->left),
			       seats_wanted(party, bench->node, locality));
		if (count <= 0)
			continue;
		count = lm_res_times(&size, &bench->room, count);
		lm_res_add(&bench->room, &size, -count, s->nr_res);
		lm_res_add(&bench->taken, &size, count, s->nr_res);
		if (locality != LM_OFF_RACK) {
			bench->node->host->scratch += count;
			bench->node->rack->scratch += count;
		}
		party->left -= count;
		while (count--)
			t->seats[t->nr_seats++] =
				(struct lm_seat){ bench->node, party->req };
	}
	return party->left < before;
}

static void seat_party(struct lm_sched *s, struct lm_party *party,
		       bool one_by_one)
{
	struct lm_seating *t = s->gangs.seating;
	int locality = LM_OFF_RACK;

	if (party->req->nr_places[LM_RACK]) {
		locality = LM_NODE_LOCAL;
		for (size_t i = 0; i < t->nr_benches; i++)
			t->benches[i].node->host->scratch =
				t->benches[i].node->rack->scratch = 0;
	}
	while (party->left && locality <= LM_OFF_RACK)
		if (!go_round(s, party, locality,
			      one_by_one ? 1 : party->left) ||
		    !one_by_one)
			locality++;
}

bool lm_seating_fill(struct lm_sched *s, bool one_by_one)
{
	struct lm_seating *t = s->gangs.seating;
	s64 left = 0;

	for (size_t i = 0; i < t->nr_parties; i++) {
		seat_party(s, &t->parties[i], one_by_one);
		left += t->parties[i].left;
	}
	return !left;
}
