/* SPDX-License-Identifier: Apache-2.0 */
/*
 * A thread with an event loop, and the connections that it owns.
 *
 * A connection starts on the server's control loop, and moves to a second loop
 * with its first heartbeat. So an operator's query never delays a heartbeat. It
 * goes back for a slow call of its own, if others beat too.
 */
#ifndef NET_LOOP_H
#define NET_LOOP_H

#include <event2/event.h>

#include "net/peers.h"

/**
 * struct lm_loop - once it runs, only its thread touches @base and @worker
 * @other: The server's other loop, unless it is control-only.
 * @inbox: A pipe of connections handed over. NULL stops the loop.
 */
struct lm_loop {
	struct lm_peers *peers;
	struct lm_loop *other;
	struct event_base *base;
	struct event *inbox_event;
	int inbox[2];
	pthread_t thread;
	bool running;
	struct lm_worker worker;
};

/* Whether or not it succeeds, end with lm_loop_exit(). */
int lm_loop_init(struct lm_loop *loop, struct lm_peers *peers);

/* The thread blocks every signal that is not a fault. */
int lm_loop_start(struct lm_loop *loop, const char *thread_name);

/* Joins the thread, if there is one. No connection may be left. */
void lm_loop_stop(struct lm_loop *loop);

/* Frees a loop that has stopped, or that is all zeros. */
void lm_loop_exit(struct lm_loop *loop);

/* Context: @loop's thread. It serves @fd, or refuses it, and closes it. */
void lm_loop_admit(struct lm_loop *loop, int fd);

#endif
