/* SPDX-License-Identifier: Apache-2.0 */
/* Finding a node for each worker of a gang, in whatever room is put forward. */
#ifndef CORE_POLICY_SEATING_H
#define CORE_POLICY_SEATING_H

#include "core/sched/sched.h"

/**
 * struct lm_bench - a node, and the room on it that may be used
 * @taken: What seating has used of it.
 * @order: Lower is used sooner.
 */
struct lm_bench {
	struct lm_node *node;
	struct lm_res room;
	struct lm_res taken;
	s64 order;
};

struct lm_seat {
	struct lm_node *node;
	struct lm_request_state *req;
};

struct lm_ending {
	struct lm_app *app;
	s64 end_ms;
};

/* One of a gang's requests, and how many of its workers still lack a seat. */
struct lm_party {
	struct lm_request_state *req;
	s64 left;
};

/**
 * struct lm_seating - scratch space; guarded by lm_sched.lock
 * @benches: One for each node in service, whose scratch is its index here.
 * @sorted:  The same, in the order of use.
 * @ends:    Applications with a time limit, for the holder's use.
 */
struct lm_seating {
	struct lm_bench *benches;
	struct lm_bench **sorted;
	struct lm_seat *seats;
	struct lm_party *parties;
	struct lm_ending *ends;
	size_t nr_benches, nr_seats, nr_parties;
	size_t benches_capacity, sorted_capacity, seats_capacity;
	size_t parties_capacity, ends_capacity;
};

/* After this, nothing below can fail for @app. Return: 0 or -ENOMEM. */
int lm_seating_reserve(struct lm_sched *s, const struct lm_app *app);
void lm_seating_free(struct lm_seating *t);

enum lm_room { LM_ROOM_FREE, LM_ROOM_CAPACITY };

/* Starts afresh. Free room is what is not held for another application. */
struct lm_seating *lm_seating_start(struct lm_sched *s,
				    const struct lm_app *app,
				    enum lm_room room);

/* Adds @c's size to its node's room, or with @sign -1 takes it off. */
void lm_seating_add(struct lm_sched *s, const struct lm_container *c, int sign);

/* By each bench's order; and the same after setting that by @placement. */
void lm_seating_sort(struct lm_seating *t);
void lm_seating_arrange(struct lm_seating *t, const struct lm_app *app,
			enum lm_placement placement);

/*
 * Seats what it can of the workers that are left: on their hosts, then in their
 * racks, then anywhere. With @one_by_one it goes round the benches in turn.
 * Return: whether all have seats.
 */
bool lm_seating_fill(struct lm_sched *s, bool one_by_one);

#endif
