/* SPDX-License-Identifier: Apache-2.0 */
/*
 * Serves a scheduler on a Unix socket, from threads of its own. It is fit to
 * live in another program's process, such as a JVM: it installs no signal
 * handler, raises no SIGPIPE, and leaves nothing behind when it stops.
 */
#ifndef NET_SERVER_H
#define NET_SERVER_H

#include <leftmost/leftmost.h>

struct lm_server;

/* Another host drives the scheduler: serve queries and knobs, and no more. */
#define LM_SERVER_CONTROL_ONLY (1U << 0)

/* Chooses an arriving application's queue, as lm_hadoop_place() does. */
typedef int (*lm_place_fn)(void *ctx, const struct lm_submission *submission,
			   char queue[LM_MAX_NAME], struct lm_error *err);

/**
 * struct lm_server_opts - a field left at 0 takes its default
 * @path:        Of the socket. One that a dead server left there is replaced.
 * @flags:       LM_SERVER_*.
 * @mode:        The socket's permissions; 0600.
 * @max_clients: Connections at once; 256.
 * @stall_ms:    How long a client may leave a frame half sent or its replies
 *               unread; 30000.
 * @place:       NULL puts each application in the queue that it names.
 * @log:         Hears of clients that are dropped. May be NULL.
 * @ctx:         For @place and @log, which run on the server's threads.
 */
struct lm_server_opts {
	const char *path;
	uint32_t flags;
	uint32_t mode;
	uint32_t max_clients;
	uint32_t stall_ms;
	lm_place_fn place;
	lm_log_fn log;
	void *ctx;
};

/**
 * lm_server_start() - listen, and serve @s until lm_server_stop()
 *
 * @s must outlive the server. To serve another scheduler, stop and start again.
 *
 * Return: 0, -EADDRINUSE (a live server has the path), or another negative
 * errno value; @err names the path and the cause.
 */
int lm_server_start(struct lm_sched *s, const struct lm_server_opts *opts,
		    struct lm_server **out, struct lm_error *err);

/**
 * lm_server_stop() - drain and free a server, which may be NULL
 *
 * It removes the socket, answers the requests that have already arrived, and
 * joins its threads. A client that does not read delays it by a second at most.
 */
void lm_server_stop(struct lm_server *server);

/*
 * A host that calls lm_heartbeat() itself may report how long each call took,
 * for "leftmost top" and "leftmost status". Any thread; takes no lock.
 */
void lm_server_count_heartbeat(struct lm_server *server, uint64_t took_ns);

#endif
