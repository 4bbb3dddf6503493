/* SPDX-License-Identifier: Apache-2.0 */
/*
 * The notices that order a client to act, and that it has not yet obeyed: to
 * kill a container, or to remove a gang that has timed out.
 *
 * The core gives a notice once, and a reply can be lost with its connection. So
 * an order is kept until its container or application is gone. If the connection
 * that was sent it closes first, the next Poll from any client is sent it again.
 */
#ifndef NET_ORDERS_H
#define NET_ORDERS_H

#include <leftmost/leftmost.h>
#include <pthread.h>

#include "core/lib/hash.h"

struct lm_session;

/* @lock guards it all, but @nr may be read without. All zeros is empty. */
struct lm_orders {
	pthread_mutex_t lock;
	struct lm_hash table; /* by container */
	_Atomic size_t nr;
	bool has_orphans;
};

#define LM_NOTICES_PER_POLL 256

struct lm_poll {
	const struct lm_session *session;
	struct lm_notice notices[LM_NOTICES_PER_POLL];
	struct lm_notice_ext ext[LM_NOTICES_PER_POLL];
};

/* Like lm_poll_ext(), but the orders of closed connections come first. */
int lm_orders_poll(struct lm_orders *orders, struct lm_sched *s,
		   struct lm_poll *poll);

enum lm_order_key { LM_ORDER_CONTAINER, LM_ORDER_APP, LM_ORDER_NODE };

/* Forgets the orders that concern a container, application or node. */
void lm_orders_forget(struct lm_orders *orders, enum lm_order_key key,
		      uint64_t id);

/* @session has closed. */
void lm_orders_orphan(struct lm_orders *orders,
		      const struct lm_session *session);

void lm_orders_exit(struct lm_orders *orders);

#endif
