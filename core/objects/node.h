/* SPDX-License-Identifier: Apache-2.0 */
/* Nodes, and which requests may use them. */
#ifndef CORE_OBJECTS_NODE_H
#define CORE_OBJECTS_NODE_H

#include "core/objects/request.h"

enum lm_room_kind { LM_ROOM_CAPACITY, LM_ROOM_FREE, LM_NR_ROOM_KINDS };

/* A node's tier is a set of these. Work that has a choice takes the lowest. */
#define LM_NODE_LARGE	(1U << 0) /* twice the mean node, in memory or vcores */
#define LM_NODE_AVOIDED (1U << 1) /* saturated, or failing tasks */
#define LM_NODE_WANTED \
	(1U << 2) /* some request's rules on attributes allow it */
#define LM_NODE_SPECIAL (1U << 3) /* with a named resource, such as GPUs */
#define LM_NR_TIERS	16

/**
 * struct lm_room_entry - a node in one of the trees of index/room.h
 * @empty: By free room, nodes that run nothing come after all the others.
 * @room: As it was when it was @filed.
 * @most: Of each resource, in this subtree.
 */
struct lm_room_entry {
	struct lm_rb_node rb;
	bool filed;
	bool empty;
	u64 tie_break;
	struct lm_res room;
	struct lm_res most;
};

/* A node is fresh for this part of sched.silence_ms after each heartbeat. */
#define LM_FRESH_PART 0.3

/**
 * struct lm_node - guarded by lm_global.lock
 * @containers: Oldest first.
 * @idle:       Its last heartbeat left room that some request would fit.
 * @held:       It has @holds.
 * @silent:     It has sent no heartbeat for sched.silence_ms.
 * @resting:    Its tasks keep failing, so it is given no more for now.
 * @overcommitted: It has @extra room, which counts in @free and not in @capacity.
 * @room_stale: It is in lm_rooms.stale, by @stale_link.
 * @free:       Negative after it has shrunk.
 * @shunned:    If not 0, the seq of an application whose tasks keep failing here.
 *              It gets no more here while any other asks.
 * @heard_ms:   lm_global.watch_ms at its last heartbeat.
 * @quota:      What that left of sched.max_assign and its like, for grants at the ask.
 * @freed_ms:   When a container last ended there, plus 1; or 0.
 * @leaving:    What its containers that linger, or are being evicted, hold.
 * @awaited:    What requests that name it, and run nowhere else, need of it. That holds
 *              until lm_counts.updates has passed @awaited_pass.
 * @master_link: In lm_sched.master_nodes, while it runs a master.
 * @attributes: A reference.
 * @tag_bits:   lm_tag_bit() of its containers' tags, and of some that have gone.
 * @place_in_rack: How many nodes its rack had when it joined.
 * @place_link: In its host's list of nodes, and in its rack's.
 */
struct lm_node {
	u64 id;
	struct lm_place *host;
	struct lm_place *rack;
	struct lm_list containers;
	u32 nr_containers;
	bool idle : 1;
	bool draining : 1;
	bool held : 1;
	bool silent : 1;
	bool resting : 1;
	bool avoided : 1;
	bool overcommitted : 1;
	bool room_stale;
	u8 partition;
	u8 tier;
	struct lm_res free;
	s64 heard_ms;
	u32 shunned;
	s64 quota;

	struct lm_res capacity;
	struct lm_res extra;
	struct lm_res masters;
	struct lm_res leaving;
	struct lm_res awaited;
	u64 awaited_pass;
	s64 freed_ms;
	struct lm_list holds;
	struct lm_list master_link;
	struct lm_list stale_link;
	struct lm_room_entry rooms[LM_NR_ROOM_KINDS];
	struct lm_list place_link[2];
	u32 seq;
	struct lm_attributes *attributes;
	u64 tag_bits;
	u32 place_in_rack;
	u64 slots[];
} __cacheline;

#define lm_for_each_node_at(node, place)        \
	lm_list_for_each(node, &(place)->nodes, \
			 place_link[lm_place_type((place)->id)])

static inline bool lm_node_in_service(const struct lm_node *node)
{
	return !node->draining && !node->silent && !node->resting;
}

/* Its capacity with its extra room. */
static inline struct lm_res lm_node_total(const struct lm_node *node)
{
	struct lm_res total = node->capacity;

	lm_res_add(&total, &node->extra, 1, LM_USUAL_RES);
	return total;
}

static inline struct lm_res lm_node_used(const struct lm_node *node)
{
	struct lm_res used = lm_node_total(node);

	lm_res_add(&used, &node->free, -1, LM_MAX_RESOURCES);
	return used;
}

static inline bool lm_attributes_allow(const struct lm_form *form,
				       const struct lm_node *node)
{
	return likely(!form->constraint) ||
	       !lm_value_rule_broken(form->constraint, node->attributes);
}

static inline bool lm_tags_allow(const struct lm_request_state *req,
				 const struct lm_node *node)
{
	return likely(!req->shape->form.constraint) ||
	       !lm_tag_rule_broken(req, node, lm_count_tagged, NULL);
}

/* Whether it may use @node if the containers there, and nearby, are right. */
static inline bool lm_request_could_use(const struct lm_request_state *req,
					const struct lm_node *node)
{
	return node->partition == req->app->partition &&
	       lm_node_in_service(node) &&
	       lm_request_match(req, node) != LM_NOWHERE &&
	       lm_attributes_allow(&req->shape->form, node);
}

static inline bool lm_request_may_use(const struct lm_request_state *req,
				      const struct lm_node *node)
{
	return lm_request_could_use(req, node) && lm_tags_allow(req, node);
}

/* Masters stay until their tasks have run, so waiting for them could deadlock. */
static inline struct lm_res lm_node_beside_masters(const struct lm_node *node)
{
	struct lm_res room = node->capacity;

	lm_res_add(&room, &node->masters, -1, LM_MAX_RESOURCES);
	return room;
}

/* The room on @node that an @asker may use. Holds for @app, if any, are its own. */
struct lm_res lm_node_room(const struct lm_node *node, enum lm_strength asker,
			   const struct lm_app *app);

/* Whether such a container may never be killed for its node's extra room. */
static inline bool lm_is_firm(const struct lm_app *app,
			      const struct lm_form *form)
{
	return form->flags || !app->queue->conf.overcommit ||
	       app->queue->conf.flags & LM_QUEUE_NO_PREEMPT;
}

/* lm_node_room() for firm containers, which together must fit the node's own size. */
struct lm_res lm_node_firm_room(const struct lm_node *node,
				enum lm_strength asker,
				const struct lm_app *app);

/* False if @req is firm, and fits @node only because of its extra room. */
static inline bool lm_node_bears(const struct lm_node *node,
				 const struct lm_request_state *req,
				 enum lm_strength asker)
{
	struct lm_res room;

	if (likely(!node->overcommitted) ||
	    !lm_is_firm(req->app, &req->shape->form))
		return true;
	room = lm_node_firm_room(node, asker, NULL);
	return lm_res_fits(lm_request_size(req), &room, LM_USUAL_RES);
}

static inline bool lm_app_refuses(const struct lm_app *app,
				  const struct lm_node *node)
{
	return lm_app_blacklists(app, node->host->id) ||
	       lm_app_blacklists(app, node->rack->id);
}

#endif
