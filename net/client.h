/* SPDX-License-Identifier: Apache-2.0 */
/*
 * The C client of leftmostd; link it with "pkg-config leftmost-net".
 *
 * A call is any message of Request's oneof in leftmost.proto, passed by its
 * base. Functions return 0 or a negative errno value. A client belongs to one
 * thread at a time, and never raises SIGPIPE.
 */
#ifndef LEFTMOST_CLIENT_H
#define LEFTMOST_CLIENT_H

#include <leftmost/types.h>

#include "leftmost.pb-c.h"

#define LM_DEFAULT_SOCKET "/run/leftmost/leftmost.sock"

struct lm_client;

/* Connects and says Hello. @timeout_ms bounds each later wait too. */
LM_API int lm_client_open(const char *path, int timeout_ms,
			  struct lm_client **out, struct lm_error *err);

/* @client may be NULL. */
LM_API void lm_client_close(struct lm_client *client);

/* The answer to the Hello. It lasts as long as @client. */
LM_API const Lm__V1__Welcome *lm_client_welcome(const struct lm_client *client);

/**
 * lm_client_call() - make one call, when no other is outstanding
 * @reply: May be NULL. It lasts until the next reply is taken, and is set to
 *         NULL if none came.
 *
 * Return: 0, the server's error negated, or an error of the next two functions.
 */
LM_API int lm_client_call(struct lm_client *client,
			  const ProtobufCMessage *call,
			  const Lm__V1__Reply **reply, struct lm_error *err);

/* Adds a call to the next batch, without sending. Return: 0 or -EMSGSIZE. */
LM_API int lm_client_queue(struct lm_client *client,
			   const ProtobufCMessage *call);

/**
 * lm_client_receive() - send what is queued, and take the oldest reply
 * @reply: It lasts until the next reply is taken, and may hold an error.
 *
 * It reads while it writes, so a batch may be of any length.
 *
 * Return: 0, -EAGAIN (only without @wait), -ETIMEDOUT, -ECONNRESET (the server
 * has gone) or -EPROTO. After any of the last three, close the client.
 */
LM_API int lm_client_receive(struct lm_client *client, bool wait,
			     const Lm__V1__Reply **reply);

/* For an event loop: after -EAGAIN, wait for these poll(2) events on @fd. */
LM_API short lm_client_events(const struct lm_client *client, int *fd);

#endif
