/* SPDX-License-Identifier: Apache-2.0 */
/*
 * Finding a node for each worker of a gang, in whatever room is supposed. It
 * asks the index, so its cost follows the gang's size and not the cluster's.
 */
#ifndef CORE_CLASS_GANG_PACKING_H
#define CORE_CLASS_GANG_PACKING_H

#include "core/pick/pick.h"

/* The room that a packing may use. Each is likely to have more than the one before. */
enum lm_supply {
	LM_SUPPLY_SPARE, /* what the first gang in line does not hold */
	LM_SUPPLY_FREE, /* what is not held for another's request */
	LM_SUPPLY_NO_TASKS, /* were only masters and gangs left */
	LM_SUPPLY_NO_GANGS, /* were only masters left */
	LM_SUPPLY_NO_MASTERS, /* were only those of waiting gangs left */
	LM_SUPPLY_LASTING, /* were only those from before lm_packing.lasting_ms left */
	LM_SUPPLY_EMPTY,
};

/**
 * struct lm_bin - a node that a packing has touched
 * @extra: Supposed to be there, beyond the supply.
 * @taken: By workers.
 * @order: Lower is used sooner.
 * @last:  One more than the index of its last assignment, or 0.
 */
struct lm_bin {
	struct lm_node *node;
	struct lm_res extra;
	struct lm_res taken;
	s64 order;
	size_t last;
};

/* @previous is on the same node, and counts as lm_bin.last does. */
struct lm_assignment {
	struct lm_node *node;
	struct lm_request_state *req;
	size_t previous;
};

/* One of a gang's requests: its workers, and how many still lack a node. */
struct lm_worker_set {
	struct lm_request_state *req;
	s64 count;
	s64 left;
};

/* How far workers of @shape have got through a rack, in the fill numbered @fill. */
struct lm_rack_cursor {
	u64 fill;
	const struct lm_shape *shape;
	struct lm_list *at;
};

/**
 * struct lm_packing - scratch space; guarded by lm_global.lock
 * @bins: They are tried in this order, before any other node. A node's slot
 *         is its index here, if it has one.
 * @work:  Rises by one for each node or request that is looked at.
 */
struct lm_packing {
	struct lm_sched *s;
	const struct lm_app *app;
	struct lm_bin *bins;
	struct lm_assignment *assignments;
	struct lm_worker_set *sets;
	struct lm_rack_cursor *racks;
	size_t nr_bins, nr_assignments, nr_sets, nr_racks;
	size_t bins_capacity, assignments_capacity, sets_capacity,
		racks_capacity;
	u64 fills;
	s64 work, lasting_ms;
};

/* Lists @app's workers. After it, nothing below can fail. Return: 0 or -ENOMEM. */
int lm_packing_start(struct lm_packing *t, const struct lm_app *app);
void lm_packing_exit(struct lm_packing *t);

/* Takes all workers off their nodes. With @bins_too, forgets those as well. */
void lm_packing_clear(struct lm_packing *t, bool bins_too);

/* Supposes that @c has gone; with @sign -1, that it is there once more. */
void lm_packing_suppose(struct lm_packing *t, const struct lm_container *c,
			int sign);

/* Return: NULL if @node has none. */
struct lm_bin *lm_packing_bin(const struct lm_packing *t,
			      const struct lm_node *node);
struct lm_res lm_packing_room(struct lm_packing *t, struct lm_node *node,
			      enum lm_supply supply);

/* By each bin's order; and the same after choosing bins by @placement. */
void lm_packing_sort(struct lm_packing *t);
void lm_packing_arrange(struct lm_packing *t, enum lm_supply supply,
			enum lm_placement placement);

#define LM_FILL_LOCAL	(1U << 0) /* on their hosts, or in their racks, first */
#define LM_FILL_SPREAD	(1U << 1) /* one to each bin in turn */
#define LM_FILL_PARTIAL (1U << 2) /* go on past a worker that has no room */
#define LM_FILL_ROOMY	(1U << 3) /* the nodes with most free first */
#define LM_FILL_BY_SIZE \
	(1U << 4) /* the smallest first, as in a larger supply */

/* Places the workers that are left. Return: whether all have nodes. */
bool lm_packing_fill(struct lm_packing *t, enum lm_supply supply, u32 flags);

/* The same, starting with no worker placed and nothing supposed. */
bool lm_packing_refill(struct lm_packing *t, enum lm_supply supply, u32 flags);
/* The same, each where preemption has made room for it. */
bool lm_packing_follow_earmarks(struct lm_packing *t);

#endif
