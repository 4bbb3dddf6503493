/* SPDX-License-Identifier: Apache-2.0 */
/*
 * Looking inside. Usage is live; shares are those of the last update pass.
 * A walk calls @fn with no lock held, and ends at the first result that is not
 * 0, which it returns.
 */
#ifndef LEFTMOST_STATS_H
#define LEFTMOST_STATS_H

#include <leftmost/types.h>

/**
 * struct lm_use_totals - the nodes' reports, as an update pass found them lately
 * @asked_mb:  Held on the nodes whose reports are good, which really use @used_mb.
 * @extra:     What overcommit has added to the capacity.
 * @resting:   Nodes, with those on trial; likewise @saturated.
 * @reclaimed: Containers on extra room that were killed, since the start.
 */
struct lm_use_totals {
	int64_t asked_mb;
	int64_t used_mb;
	struct lm_res extra;
	uint64_t resting;
	uint64_t saturated;
	uint64_t reclaimed;
};

/**
 * struct lm_stats - the whole scheduler
 * @used:       On the nodes, so with the containers that linger.
 * @containers: Likewise.
 * @pending:    Containers that runnable applications ask for.
 * @paused:     Containers that wait to grow.
 * @grants:     Since the start, by enum lm_locality, less those taken back.
 * @shortfall:  The part of the cluster that applications were entitled to and
 *              did not hold at the last pass.
 * @entries:    In the trees of hosts and racks.
 * @bytes:      Of memory in use.
 */
struct lm_stats {
	size_t struct_size;
	struct lm_res capacity;
	struct lm_res used;
	uint64_t nodes;
	uint64_t queues;
	uint64_t apps;
	uint64_t containers;
	uint64_t pending;
	uint64_t reservations;
	uint64_t waiting_gangs;
	uint64_t paused;
	uint64_t heartbeats;
	uint64_t grants[4];
	uint64_t releases;
	uint64_t preempted;
	uint64_t updates;
	uint64_t plans;
	double shortfall;
	uint64_t entries;
	uint64_t bytes;
	struct lm_use_totals use;
};

LM_API int lm_stats(struct lm_sched *s, struct lm_stats *stats);

enum lm_queue_state {
	LM_QUEUE_RUNNING,
	LM_QUEUE_DRAINING, /* admits no application */
	LM_QUEUE_STOPPED, /* nor grants a container */
};

/**
 * struct lm_queue_stats - one queue in one partition; totals cover its subtree
 * @is_leaf:      Whether it is of the sort that takes applications.
 * @declared:     False if it was made on demand.
 * @state:        An enum lm_queue_state: its own or a stricter ancestor's.
 * @max:          For today's cluster.
 * @demand:       What it holds and what it asks for.
 * @share:        Its entitlement: weighted max-min, within its demand.
 * @fair_share:   FairScheduler's instantaneous share, which ignores demand.
 * @steady_share: The same, as if every queue were busy.
 * @masters:      What masters hold, and @max_masters, what they may.
 * @apps:         With those that wait; @running_apps is without.
 */
struct lm_queue_stats {
	size_t struct_size;
	char name[LM_MAX_NAME];
	uint32_t is_leaf;
	uint32_t declared;
	uint32_t policy;
	uint32_t state;
	double weight;
	struct lm_res min;
	struct lm_res max;
	struct lm_res used;
	struct lm_res demand;
	struct lm_res share;
	struct lm_res fair_share;
	struct lm_res steady_share;
	struct lm_res masters;
	struct lm_res max_masters;
	int64_t max_running_apps;
	int64_t max_containers;
	uint64_t apps;
	uint64_t running_apps;
	uint64_t containers;
	uint64_t pending;
	uint64_t grants[4];
	uint64_t preempted;
};

typedef int (*lm_queue_fn)(void *ctx, const struct lm_queue_stats *queue);

/* In the default partition, like the walk. Return: 0 or -ENOENT. */
LM_API int lm_queue_stats(struct lm_sched *s, const char *queue,
			  struct lm_queue_stats *stats);

/* Depth first from root, with siblings by name. */
LM_API int lm_queue_walk(struct lm_sched *s, lm_queue_fn fn, void *ctx);

/**
 * struct lm_app_stats - one application, summed over the partitions
 * @runnable: Neither held by the host nor past a running-application limit.
 * @headroom: What it could still be given: the least of what its queue has left
 *            of its fair share, of what its queues have left of their limits,
 *            and of the free room that it has not blacklisted; in @partition.
 * @partition: That of its requests which name none.
 * @waiting_ms: If it wants a container, how long it has gone without a new one.
 * @allowed:  What its limits alone still allow it, or LM_UNLIMITED: in the
 *            partitions where it holds or wants anything, or else in @partition.
 */
struct lm_app_stats {
	size_t struct_size;
	uint64_t app;
	char name[LM_MAX_NAME];
	char queue[LM_MAX_NAME];
	char user[LM_MAX_NAME];
	int32_t priority;
	uint32_t runnable;
	struct lm_res used;
	struct lm_res demand;
	struct lm_res share;
	struct lm_res headroom;
	uint64_t containers;
	uint64_t pending;
	int64_t waiting_ms;
	char partition[LM_MAX_NAME];
	struct lm_res allowed;
};

typedef int (*lm_app_fn)(void *ctx, const struct lm_app_stats *app);

/* Return: 0 or -ENOENT. */
LM_API int lm_app_stats(struct lm_sched *s, uint64_t app,
			struct lm_app_stats *stats);

LM_API int lm_app_walk(struct lm_sched *s, lm_app_fn fn, void *ctx);

struct lm_app_share {
	size_t struct_size;
	struct lm_res share;
	struct lm_res headroom;
};

/*
 * The same figures as the last update pass left them, usage too. These two take
 * no lock, so they neither wait for a heartbeat nor delay one. An application's
 * are those in its own partition.
 * Return: 0, or -ENOENT if that pass did not see it. A pass leaves out an
 * application that may not run and holds nothing.
 */
LM_API int lm_published_queue(struct lm_sched *s, const char *queue,
			      struct lm_queue_stats *stats);
LM_API int lm_published_app(struct lm_sched *s, uint64_t app,
			    struct lm_app_share *share);

struct lm_node_stats {
	size_t struct_size;
	struct lm_res capacity;
	struct lm_res used;
	uint64_t containers;
};

/* Return: 0 or -ENOENT. */
LM_API int lm_node_stats(struct lm_sched *s, uint64_t node,
			 struct lm_node_stats *stats);

/**
 * struct lm_speed - how fast a node has run one kind of task
 * @speed: Against the nodes' geometric mean for that kind; 2 is twice as fast.
 * @kind:  Empty for an application that named none.
 */
struct lm_speed {
	size_t struct_size;
	uint64_t node;
	char host[LM_MAX_NAME];
	char kind[LM_MAX_NAME];
	double speed;
	double mean_ms;
	uint64_t samples;
};

typedef int (*lm_speed_fn)(void *ctx, const struct lm_speed *speed);

LM_API int lm_speed_walk(struct lm_sched *s, lm_speed_fn fn, void *ctx);

enum lm_reason {
	LM_WAIT_NOTHING, /* it asks for nothing */
	LM_WAIT_HELD,
	LM_WAIT_QUEUE_APPS,
	LM_WAIT_USER_APPS,
	LM_WAIT_QUEUE_STOPPED,
	LM_WAIT_TOO_LARGE, /* for any node, or for its queue when empty */
	LM_WAIT_QUEUE_MAX,
	LM_WAIT_QUEUE_CONTAINERS,
	LM_WAIT_MASTER_SHARE,
	LM_WAIT_BLACKLIST,
	LM_WAIT_STRICT_LOCALITY,
	LM_WAIT_LOCALITY,
	LM_WAIT_RESERVED,
	LM_WAIT_FAIR_ORDER,
	LM_WAIT_NO_ROOM,
	LM_WAIT_HEARTBEAT, /* there is room, and it is next */
	LM_WAIT_GANG_INCOMPLETE,
	LM_WAIT_GANG_ROOM,
	LM_WAIT_GANG_REFUSED,
	LM_WAIT_GROWTH,
	LM_WAIT_CONSTRAINT, /* an attribute or a tag is in the way */
	LM_WAIT_USER_MAX,
	LM_WAIT_PARTITION, /* it has no node, or the queue may not use it */
};

/* A stable word such as "queue_max"; NULL past the last. */
LM_API const char *lm_reason_name(int reason);

/* @reason is an enum lm_reason, and @text a sentence with the numbers. */
struct lm_why {
	uint64_t reason;
	char text[1024];
};

/* Says why an application waits. Return: 0 or -ENOENT. */
LM_API int lm_explain(struct lm_sched *s, uint64_t app, struct lm_why *why);

#endif
