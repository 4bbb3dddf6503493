/* SPDX-License-Identifier: Apache-2.0 */
/* Applications and what they ask for. The host chooses each one's id. */
#ifndef LEFTMOST_APP_H
#define LEFTMOST_APP_H

#include <leftmost/types.h>

/* The host holds it back: it may ask, but is given nothing. */
#define LM_APP_HELD (1U << 0)
/* It ran before a restart, so a queue that is not running still takes it. */
#define LM_APP_RECOVERED (1U << 1)

#define LM_MAX_PRIORITY 32767

/**
 * struct lm_app_opts - an application that arrives
 * @queue:     A leaf, made on demand with its parents. "root." is optional,
 *             and NULL means "root.default".
 * @user:      For running-application limits and the user layer. May be NULL.
 * @name:      For people. NULL means the id in decimal.
 * @kind:      Shared by applications whose tasks are alike, so that the planner
 *             learns their speed on each node. NULL means a kind of its own.
 * @priority:  Higher is sooner; clamped to +-LM_MAX_PRIORITY.
 * @flags:     LM_APP_*.
 * @gang_size: If not 0, no worker is granted until this many are asked for and
 *             can be granted together. Later asks are ordinary. A master is
 *             no worker, but is not granted while the gang is refused.
 * @limit_ms:  If not 0, a promise to end this long after the first worker
 *             starts. It lets the application use room held for a gang.
 * @partition: For requests that name none. NULL means the queue's default, as it
 *             is now, and "" the default partition.
 */
struct lm_app_opts {
	size_t struct_size;
	const char *queue;
	const char *user;
	const char *name;
	const char *kind;
	int32_t priority;
	uint32_t flags;
	int64_t gang_size;
	int64_t limit_ms;
	const char *partition;
};

/**
 * lm_app_add() - admit an application
 *
 * One that is past a running-application limit is admitted, and waits its turn.
 *
 * Return: 0, -EEXIST, -EISDIR (the queue is a parent), -ENOTDIR (it would lie
 * below a leaf), -ESHUTDOWN (it is draining or stopped), -ENXIO (there is no such
 * partition) or -EACCES (the queue may not use it).
 */
LM_API int lm_app_add(struct lm_sched *s, uint64_t app,
		      const struct lm_app_opts *opts, struct lm_error *err);

/* With LM_RELEASE_LINGER, its containers linger. Return: 0 or -ENOENT. */
LM_API int lm_app_remove(struct lm_sched *s, uint64_t app, uint32_t flags);

/* The host has already made the move: skip the queue's limits and state. */
#define LM_MOVE_FORCE (1U << 0)

/**
 * lm_app_move() - take an application and its containers to another leaf
 *
 * Return: 0, -ENOENT, lm_app_add()'s errors for the queue, or -EDQUOT if a
 * maximum or a running-application limit would be broken.
 */
LM_API int lm_app_move(struct lm_sched *s, uint64_t app, const char *queue,
		       uint32_t flags, struct lm_error *err);

/* Sets or clears LM_APP_HELD. Return: 0 or -ENOENT. */
LM_API int lm_app_hold(struct lm_sched *s, uint64_t app, bool held);

/* Return: 0 or -ENOENT. */
LM_API int lm_app_set_priority(struct lm_sched *s, uint64_t app,
			       int32_t priority);

/* Replaces the hosts and racks that @app refuses. Return: 0 or -ENOENT. */
LM_API int lm_app_blacklist(struct lm_sched *s, uint64_t app,
			    const uint32_t *places, size_t nr);

/**
 * struct lm_count - how many containers a request wants at one place
 * @place:  From lm_host_id() or lm_rack_id(), or LM_ANYWHERE.
 * @count:  Absolute, not a change.
 * @strict: YARN's relaxLocality=false. On LM_ANYWHERE: only on the racks that
 *          have a count. On a rack: there, only on the hosts that have one.
 */
struct lm_count {
	uint32_t place;
	int32_t count;
	uint32_t strict;
};

#define LM_REQUEST_MASTER  (1U << 0) /* counts against the masters' share */
#define LM_REQUEST_REPLACE (1U << 1) /* places not named fall to 0 */
/* The host has accepted it, so it waits if its queue may not use its partition. */
#define LM_REQUEST_ADMITTED (1U << 2)

/**
 * struct lm_request - containers of one size, under (@priority, @allocation_id)
 * @priority: Lower is sooner, as in YARN.
 * @flags:    LM_REQUEST_*.
 * @size:     Of each container. It replaces the request's earlier size.
 * @peak:     The most that a phase will need, or zeros if there are no phases.
 * @counts:   Places that are not named keep their counts.
 *
 * The count at LM_ANYWHERE is the demand, and a host counts only while its rack
 * does. When grants use the demand up, the other counts stay, and apply again
 * if it rises. Asking for 0 at LM_ANYWHERE drops the whole request.
 */
struct lm_request {
	int64_t allocation_id;
	int32_t priority;
	uint32_t flags;
	struct lm_res size;
	struct lm_res peak;
	const struct lm_count *counts;
	size_t nr_counts;
};

/**
 * lm_ask() - set counts, for all of @requests or for none
 *
 * A request that fits no node or queue is accepted, blocks nobody, and is named
 * by lm_explain().
 *
 * Return: 0, -ENOENT, or -E2BIG (past the largest container allowed).
 */
LM_API int lm_ask(struct lm_sched *s, uint64_t app,
		  const struct lm_request *requests, size_t nr,
		  struct lm_error *err);

#endif
