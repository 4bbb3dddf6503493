// SPDX-License-Identifier: Apache-2.0
#include "net/orders.h"

#include <errno.h>
#include <stdlib.h>

static int reserve(struct lm_orders *orders, size_t more)
{
	size_t need = orders->nr + more;
	struct lm_order *list;

	if (need <= orders->capacity)
		return 0;
	list = realloc(orders->list, 2 * need * sizeof(*list));
	if (!list)
		return -ENOMEM;
	orders->list = list;
	orders->capacity = 2 * need;
	return 0;
}

static int adopt_orphans(struct lm_orders *orders, struct lm_poll *poll)
{
	int nr = 0;

	for (size_t i = 0; i < orders->nr && nr < LM_NOTICES_PER_POLL; i++) {
		struct lm_order *order = &orders->list[i];

		if (order->sent_to)
			continue;
		order->sent_to = poll->session;
		poll->notices[nr] = order->notice;
		poll->ext[nr++] = order->ext;
	}
	return nr;
}

static int take_new(struct lm_orders *orders, struct lm_sched *s,
		    struct lm_poll *poll)
{
	int nr;

	poll->ext[0].struct_size = sizeof(poll->ext[0]);
	nr = reserve(orders, LM_NOTICES_PER_POLL) ?:
		     lm_poll_ext(s, poll->notices, poll->ext,
				 LM_NOTICES_PER_POLL);
	for (int i = 0; i < nr; i++)
		if (poll->notices[i].type == LM_NOTICE_KILL ||
		    poll->notices[i].type == LM_NOTICE_GANG_TIMED_OUT)
			orders->list[orders->nr++] = (struct lm_order){
				poll->notices[i], poll->ext[i], poll->session
			};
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

/* An order is obeyed within a heartbeat or so, which keeps the list short. */
void lm_orders_forget(struct lm_orders *orders, enum lm_order_key key,
		      uint64_t id)
{
	if (!orders->nr)
		return;
	pthread_mutex_lock(&orders->lock);
	for (size_t i = orders->nr; i--;)
		if (concerns(&orders->list[i].notice, key, id))
			orders->list[i] = orders->list[--orders->nr];
	pthread_mutex_unlock(&orders->lock);
}

void lm_orders_orphan(struct lm_orders *orders,
		      const struct lm_session *session)
{
	pthread_mutex_lock(&orders->lock);
	for (size_t i = 0; i < orders->nr; i++)
		if (orders->list[i].sent_to == session)
			orders->list[i].sent_to = NULL;
	pthread_mutex_unlock(&orders->lock);
}

void lm_orders_exit(struct lm_orders *orders)
{
	free(orders->list);
}
