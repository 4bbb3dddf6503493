/* SPDX-License-Identifier: Apache-2.0 */
/*
 * The roster of a server's clients, which makes each one pay for its own
 * excess. It drops a client by shutting its socket down; the thread that owns
 * the connection then wakes, and leaves the roster before it closes the socket.
 */
#ifndef NET_ROSTER_H
#define NET_ROSTER_H

#include <pthread.h>
#include <sys/queue.h>

#include "net/service.h"

/* A client is dropped when this many sweeps in a row find it stuck. */
#define LM_STALL_SWEEPS 4

/**
 * struct lm_member - one connection; lm_roster.lock guards what is not atomic
 * @siblings: Members of the same process, with this one.
 * @bytes:    In its buffers. Only the owner writes it.
 * @stuck:    0 if the server waits for nothing, else 1 more than the sweeps
 *            since the client last made progress.
 */
struct lm_member {
	LIST_ENTRY(lm_member) link;
	int fd;
	pid_t pid;
	size_t siblings;
	size_t bytes;
	_Atomic unsigned int stuck;
	_Atomic bool dropped;
};

/**
 * struct lm_roster - @lock guards the fields that follow it
 * @nr:       Members that are not dropped, and @bytes, what they hold.
 * @log_left: Lines that may be logged before the next sweep.
 */
struct lm_roster {
	struct lm_service *service;
	size_t max_clients;
	lm_log_fn log;
	pthread_mutex_t lock;
	pthread_cond_t emptied;
	LIST_HEAD(, lm_member) members;
	size_t nr;
	size_t bytes;
	unsigned int log_left;
	bool closed;
};

void lm_roster_init(struct lm_roster *roster, struct lm_service *service,
		    size_t max_clients, lm_log_fn log);

/* Return: 0, -EUSERS, or -ESHUTDOWN after lm_roster_drain(). */
int lm_roster_join(struct lm_roster *roster, struct lm_member *member, int fd);

void lm_roster_leave(struct lm_roster *roster, struct lm_member *member);

/* Records what @member holds. Past the budget, the largest holders go. */
void lm_roster_charge(struct lm_roster *roster, struct lm_member *member,
		      size_t bytes);

void lm_roster_drop(struct lm_roster *roster, struct lm_member *member,
		    const char *cause);

/* Drops the clients that have been stuck for too long. */
void lm_roster_sweep(struct lm_roster *roster);

/* Stops all input, and waits until every member has left. */
void lm_roster_drain(struct lm_roster *roster);

#endif
