/* SPDX-License-Identifier: Apache-2.0 */
/* Turns frames of requests into frames of replies. It knows no socket. */
#ifndef NET_SERVICE_H
#define NET_SERVICE_H

#include "net/account.h"
#include "net/arena.h"
#include "net/frame.h"
#include "net/histogram.h"
#include "net/orders.h"
#include "net/server.h"

/**
 * struct lm_service - what a server's threads share
 * @host:      Its options and callbacks. Fixed, like the next four fields.
 * @host_lock: Makes calls to the host one at a time. Taken before @lock.
 * @lock:      Guards the three fields after it. Only a control-only server's
 *             @sched ever changes, so other servers read it without the lock.
 * @sched:     NULL while leftmost is off, for the reason in @off_cause.
 */
struct lm_service {
	struct lm_server_opts host;
	bool control_only;
	uid_t owner;
	uint64_t instance;
	int64_t started_ns;
	pthread_mutex_t host_lock;
	pthread_mutex_t lock;
	struct lm_sched *sched;
	struct lm_error off_cause;
	struct lm_error reload_error;
	_Atomic uint64_t clients;
	_Atomic uint64_t beating_clients;
	_Atomic uint64_t dropped_clients;
	struct lm_histogram heartbeat_ns;
	struct lm_orders orders;
};

/* One thread's scratch space. The thread for heartbeats has @beats. */
struct lm_worker {
	struct lm_service *service;
	bool beats;
	struct lm_beat beat;
	struct lm_arena arena;
};

/* One client's traffic. */
struct lm_session {
	struct lm_buf in;
	struct lm_buf out;
	struct ucred cred;
	char who[LM_MAX_WHO]; /* @cred in words, once it has changed anything */
	bool beats; /* it has sent a heartbeat */
	bool slow_next; /* its next call is not for the thread for heartbeats */
};

void lm_worker_init(struct lm_worker *worker, struct lm_service *service);
void lm_worker_exit(struct lm_worker *worker);

void lm_session_exit(struct lm_session *session, struct lm_service *service);

/**
 * lm_serve() - give a session one turn
 *
 * The turn ends when no whole request is left, when replies have piled up,
 * after a millisecond, or at a call that may be slow.
 *
 * Return: how many requests were answered, or a negative errno value if the
 * stream is beyond repair; @err then has the cause.
 */
int lm_serve(struct lm_worker *worker, struct lm_session *session,
	     struct lm_error *err);

/* Whether a request is waiting for the next turn. */
bool lm_session_has_request(const struct lm_session *session);

/* Appends a Reply of one Error, for a negative errno value. */
int lm_put_error(struct lm_buf *out, int code, const char *text);

#endif
