// SPDX-License-Identifier: Apache-2.0
#include "net/orders.h"

#include <errno.h>
#include <stdlib.h>

#define KEPT_SLOTS 1024

/* A slot of the table. @sent_to is NULL once that connection has closed. */
struct order {
	uint32_t key;
	struct lm_notice notice;
	struct lm_notice_ext ext;
	const struct lm_session *sent_to;
};

static uint32_t key_of(uint64_t container)
{
	return (uint32_t)(container ^ container >> 32) ?: 1;
}

static uint32_t slot_key(const void *order)
{
	return ((const struct order *)order)->key;
}

static void *zalloc(size_t size)
{
	return calloc(1, size);
}

static const struct lm_hash_type order_type = { sizeof(struct order), slot_key,
						zalloc, free };

static int adopt_orphans(struct lm_orders *orders, struct lm_poll *poll)
{
	struct order *order;
	int nr = 0;

	if (!orders->has_orphans)
		return 0;
	lm_hash_for_each(order, &orders->table, key) {
		if (order->sent_to || nr == LM_NOTICES_PER_POLL)
			continue;
		order->sent_to = poll->session;
		poll->notices[nr] = order->notice;
		poll->ext[nr++] = order->ext;
	}
	orders->has_orphans = nr;
	return nr;
}

static int take_new(struct lm_orders *orders, struct lm_sched *s,
		    struct lm_poll *poll)
{
	int nr;

	if (!orders->nr && orders->table.size > KEPT_SLOTS) {
		free(orders->table.slots);
		orders->table = (struct lm_hash){ 0 };
	}
	poll->ext[0].struct_size = sizeof(poll->ext[0]);
	nr = lm_hash_reserve(&orders->table, &order_type, LM_NOTICES_PER_POLL) ?:
		     lm_poll_ext(s, poll->notices, poll->ext,
				 LM_NOTICES_PER_POLL);
	for (int i = 0; i < nr; i++) {
		struct order order = { key_of(poll->notices[i].container),
				       poll->notices[i], poll->ext[i],
				       poll->session };

		if (order.notice.type == LM_NOTICE_KILL ||
		    order.notice.type == LM_NOTICE_GANG_TIMED_OUT)
			lm_hash_add(&orders->table, &order_type, &order);
	}
	orders->nr = orders->table.count;
	return nr;
}

int lm_orders_poll(struct lm_orders *orders, struct lm_sched *s,
		   struct lm_poll *poll)
{
	int nr;

	pthread_mutex_lock(&orders->lock);
	nr = adopt_orphans(orders, poll) ?: take_new(orders, s, poll);
	pthread_mutex_unlock(&orders->lock);
	return nr;
}

static bool concerns(const struct lm_notice *notice, enum lm_order_key key,
		     uint64_t id)
{
	if (key == LM_ORDER_APP)
		return notice->app == id;
	return notice->type == LM_NOTICE_KILL &&
	       id == (key == LM_ORDER_NODE ? notice->node : notice->container);
}

/* A removal fills the slot with a later order, which is then looked at in turn. */
static void forget_at(struct lm_hash *table, struct order *order,
		      enum lm_order_key key, uint64_t id)
{
	while (order->key && concerns(&order->notice, key, id))
		lm_hash_remove(table, &order_type, order);
}

void lm_orders_forget(struct lm_orders *orders, enum lm_order_key key,
		      uint64_t id)
{
	struct lm_hash *table = &orders->table;
	struct order *order;

	if (!orders->nr)
		return;
	pthread_mutex_lock(&orders->lock);
	if (key == LM_ORDER_CONTAINER && table->count) {
		for (order = lm_hash_home(table, &order_type, key_of(id));
		     order->key;
		     order = lm_hash_next(table, &order_type, order))
			forget_at(table, order, key, id);
	} else {
		lm_hash_for_each(order, table, key)
			forget_at(table, order, key, id);
	}
	orders->nr = table->count;
	pthread_mutex_unlock(&orders->lock);
}

void lm_orders_orphan(struct lm_orders *orders,
		      const struct lm_session *session)
{
	struct order *order;

	pthread_mutex_lock(&orders->lock);
	lm_hash_for_each(order, &orders->table, key) {
		if (order->sent_to == session) {
			order->sent_to = NULL;
			orders->has_orphans = true;
		}
	}
	pthread_mutex_unlock(&orders->lock);
}

void lm_orders_exit(struct lm_orders *orders)
{
	free(orders->table.slots);
}
