/* SPDX-License-Identifier: Apache-2.0 */
/* Places, nodes and heartbeats. The host chooses each node's id. */
#ifndef LEFTMOST_NODE_H
#define LEFTMOST_NODE_H

#include <leftmost/container.h>

/* A place is a host, a rack, or this: YARN's "*". */
#define LM_ANYWHERE 0U

/* Names a place, whether or not a node is there yet. Ids are never reused. */
LM_API int lm_host_id(struct lm_sched *s, const char *name, uint32_t *place);
LM_API int lm_rack_id(struct lm_sched *s, const char *name, uint32_t *place);

/*
 * Names them all or none. @places receives the hosts' ids, then the racks'.
 * Return: 0, or -ENOSPC past LM_MAX_PLACES or LM_MAX_RACKS.
 */
LM_API int lm_place_ids(struct lm_sched *s, const char *const *hosts,
			size_t nr_hosts, const char *const *racks,
			size_t nr_racks, uint32_t *places);

/**
 * struct lm_node_opts - a node that registers
 * @host:    Several nodes may share one.
 * @rack:    NULL means "/default-rack".
 * @running: Containers already there; see lm_recover().
 * @partition: From lm_partition_define(). NULL means the default one.
 */
struct lm_node_opts {
	size_t struct_size;
	const char *host;
	const char *rack;
	struct lm_res capacity;
	const struct lm_running *running;
	size_t nr_running;
	const char *partition;
};

/* Return: 0, -EEXIST, -ENXIO (no such partition), or an error of lm_recover(). */
LM_API int lm_node_add(struct lm_sched *s, uint64_t node,
		       const struct lm_node_opts *opts);

/* Its containers end with it. Return: 0 or -ENOENT. */
LM_API int lm_node_remove(struct lm_sched *s, uint64_t node);

/* Shrinking below what runs there kills nothing. Return: 0 or -ENOENT. */
LM_API int lm_node_resize(struct lm_sched *s, uint64_t node,
			  const struct lm_res *capacity);

/* A draining node is given no new container. Return: 0 or -ENOENT. */
LM_API int lm_node_drain(struct lm_sched *s, uint64_t node, bool draining);

struct lm_node_info {
	size_t struct_size;
	uint64_t node;
	const char *host;
	const char *rack;
	struct lm_res capacity;
	struct lm_res used;
	uint64_t containers;
	uint64_t draining;
	const char *partition;
};

typedef int (*lm_node_fn)(void *ctx, const struct lm_node_info *node);

/* Calls @fn with no lock held. Return: 0, or its first result that is not 0. */
LM_API int lm_node_walk(struct lm_sched *s, lm_node_fn fn, void *ctx);

/**
 * struct lm_reservation - a node kept for a container that does not fit yet
 * @active: False if the node has none; the other fields then mean nothing.
 */
struct lm_reservation {
	uint64_t app;
	int64_t allocation_id;
	int32_t priority;
	uint32_t active;
	struct lm_res size;
};

/**
 * struct lm_beat - the answer to a heartbeat
 * @grants:      Allocated by the library, and overwritten by the next use.
 * @capacity:    The library's: the room in @grants.
 * @reservation: This node's, as the heartbeat leaves it.
 *
 * Start with LM_INIT(lm_beat, .grants = NULL), use it for any number of
 * heartbeats on one thread, and end with lm_beat_free().
 */
struct lm_beat {
	size_t struct_size;
	struct lm_grant *grants;
	size_t nr_grants;
	size_t capacity;
	struct lm_reservation reservation;
};

/**
 * lm_heartbeat() - fill a node's free room
 *
 * Each grant is already in the books. Any may be for another node, which suits it
 * better. One gang's are adjacent. If memory runs out after the first
 * grant, the heartbeat succeeds with what it has.
 *
 * Return: the number of grants; -ENOENT; or -ENOMEM or -ENOSPC if none was made.
 */
LM_API int lm_heartbeat(struct lm_sched *s, uint64_t node,
			struct lm_beat *beat);

/**
 * lm_grant_now() - grant what an application can have without waiting for heartbeats
 *
 * Call it after lm_ask(). It gives only room that nobody ahead of @app could use,
 * on nodes that have just been heard from, and within every limit, rule and hold.
 * It gives nothing if sched.grant_on_ask is 0 or another thread has the lock;
 * heartbeats then do the work. A gang is always left to them.
 *
 * Return: as lm_heartbeat(). All the grants are @app's.
 */
LM_API int lm_grant_now(struct lm_sched *s, uint64_t app, struct lm_beat *beat);

LM_API void lm_beat_free(struct lm_beat *beat);

#endif
