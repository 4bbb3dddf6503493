/* SPDX-License-Identifier: Apache-2.0 */
/* Containers, from grant to release, and notices about them. */
#ifndef LEFTMOST_CONTAINER_H
#define LEFTMOST_CONTAINER_H

#include <leftmost/types.h>

/*
 * Which counts a grant has lowered: host, rack and anywhere; rack and
 * anywhere; or, for the last two, anywhere alone.
 */
enum lm_locality {
	LM_NODE_LOCAL,
	LM_RACK_LOCAL,
	LM_OFF_RACK,
	LM_NO_PREFERENCE,
};

#define LM_CONTAINER_MASTER (1U << 0) /* an application's master */
#define LM_CONTAINER_GANG   (1U << 1) /* one of a gang granted together */
#define LM_CONTAINER_GROWN  (1U << 2) /* no new container: see lm_resize() */
#define LM_CONTAINER_GUEST  (1U << 3) /* its node is in another partition */

/**
 * struct lm_grant - a container for the host to start
 * @container: Its id: not 0, below 2^63, and unlike that of any live one.
 * @locality:  An enum lm_locality.
 * @flags:     LM_CONTAINER_*.
 * @size:      The request's, rounded as struct lm_config says.
 */
struct lm_grant {
	uint64_t container;
	uint64_t app;
	uint64_t node;
	int64_t allocation_id;
	int32_t priority;
	uint16_t locality;
	uint16_t flags;
	struct lm_res size;
};

/**
 * lm_take_back() - undo a grant that the host could not commit
 *
 * The counts that it lowered rise again, unless lm_ask() has set that request
 * since. For a member of a gang this undoes the whole gang, which waits again.
 * If a member has ended, the rest are undone and asked for again singly. A
 * growth is undone with lm_resize().
 *
 * Return: 0 or -ENOENT.
 */
LM_API int lm_take_back(struct lm_sched *s, uint64_t container);

/* Credit the application now, and the node at a later call without it. */
#define LM_RELEASE_LINGER (1U << 0)
/* The task ran to its end: a gang has lost nothing, and speeds are learnt. */
#define LM_RELEASE_FINISHED (1U << 1)
/* It failed, and nobody killed it. A node where many do is rested. */
#define LM_RELEASE_FAILED (1U << 2)

/* Lingering twice is harmless. Return: 0, or -ENOENT once it is gone. */
LM_API int lm_release(struct lm_sched *s, uint64_t container, uint32_t flags);

/**
 * struct lm_running - a container that outlived the scheduler's restart
 * @container: Any id of the host's but 0.
 * @flags:     LM_CONTAINER_MASTER, LM_CONTAINER_GANG. It is booked in its node's
 *             partition; with LM_CONTAINER_GUEST, as one that borrows there.
 * @peak:      As in struct lm_request.
 */
struct lm_running {
	uint64_t container;
	uint64_t app;
	uint64_t flags;
	struct lm_res size;
	struct lm_res peak;
};

/**
 * lm_recover() - book containers that are already running, all or none
 *
 * They are facts, so no limit refuses them. Later entries count as newer. A
 * gang with a recovered worker has started, and an application that waited on a
 * running-application limit now runs.
 *
 * Return: 0, -ENOENT (the node or an application) or -EEXIST (a container).
 */
LM_API int lm_recover(struct lm_sched *s, uint64_t node,
		      const struct lm_running *running, size_t nr);

/* The task stops until it has grown, and meanwhile holds only memory. */
#define LM_RESIZE_PAUSE (1U << 0)
/* The host has already resized it: book @size at once, whatever the limits. */
#define LM_RESIZE_FORCE (1U << 1)

/**
 * lm_resize() - move a container to its next phase
 * @held: If not NULL, receives what the container holds on return.
 *
 * What shrinks is free at once. What grows comes from a heartbeat of its node,
 * as a grant with LM_CONTAINER_GROWN and the whole new size. A later call
 * replaces a growth that is still waiting. With phase.enabled=0 nothing
 * shrinks, so a task that declared its peak never waits. Memory within a
 * declared peak is promised, even if the queue's maximum has since fallen.
 *
 * Return: 0 if the task may go on, 1 if it waits to grow, -ENOENT, -E2BIG (more
 * than its node or queue could ever give), or -EDEADLK (it is past its declared
 * peak, and the tasks on its node could end up waiting for each other).
 */
LM_API int lm_resize(struct lm_sched *s, uint64_t container,
		     const struct lm_res *size, uint32_t flags,
		     struct lm_res *held);

enum lm_notice_type {
	/* @container will be killed in preempt.grace_ms, if still needed. */
	LM_NOTICE_WARN,
	/* Kill @container, then lm_release() it. */
	LM_NOTICE_KILL,
	/* A member of @app's gang ended unfinished; @container is the first. */
	LM_NOTICE_GANG_BROKEN,
	/* @app's gang cannot fit the cluster or its queue; see lm_explain(). */
	LM_NOTICE_GANG_REFUSED,
	/* The warning for @container is withdrawn. It may be warned again. */
	LM_NOTICE_SPARED,
	/* For gang.patience_ms, @app has asked for only a part of its gang. */
	LM_NOTICE_GANG_INCOMPLETE,
	/* gang.timeout_ms is up, and @app goes on as an ordinary job. */
	LM_NOTICE_GANG_DISBANDED,
	/* The same with gang.timeout_fails: remove @app; see lm_explain(). */
	LM_NOTICE_GANG_TIMED_OUT,
};

/* Why a container is taken. */
enum lm_cause {
	LM_CAUSE_NONE,
	LM_CAUSE_MINIMUM, /* a queue of the beneficiary is under its minimum */
	LM_CAUSE_SHARE, /* the beneficiary is short of its share */
	LM_CAUSE_PRIORITY, /* it has a higher priority in the same queue */
	LM_CAUSE_OVERRUN, /* it is in a gang's held room past its limit */
	LM_CAUSE_GUEST, /* the node's own partition needs the room */
	LM_CAUSE_OVERCOMMIT, /* it is on extra room, and memory runs short */
	LM_CAUSE_DEADLOCK, /* it is the master of one of gangs that shut each other out */
};

/* A stable word such as "minimum"; NULL past the last. */
LM_API const char *lm_cause_name(int cause);

/* Something that the scheduler decided outside a heartbeat. */
struct lm_notice {
	uint64_t type;
	uint64_t app;
	uint64_t container;
	uint64_t node;
};

/**
 * lm_poll() - collect notices, each once
 *
 * Call it after each update pass, or on a timer. With none it takes no lock.
 * Pass over a type that you do not know.
 * Return: how many were written, at most @max.
 */
LM_API int lm_poll(struct lm_sched *s, struct lm_notice *notices, size_t max);

/**
 * struct lm_notice_ext - the rest of a notice
 * @beneficiary: Of a warning, a kill or a sparing: the application for which
 *               the room is made. It means nothing with LM_CAUSE_OVERCOMMIT.
 * @cause:       Likewise, an enum lm_cause. Other notices have LM_CAUSE_NONE.
 */
struct lm_notice_ext {
	size_t struct_size;
	uint64_t beneficiary;
	uint64_t cause;
};

/**
 * lm_poll_ext() - lm_poll(), with for whom and why
 * @ext: NULL, or as many as @notices. Set the first one's struct_size.
 */
LM_API int lm_poll_ext(struct lm_sched *s, struct lm_notice *notices,
		       struct lm_notice_ext *ext, size_t max);

#endif
