/* SPDX-License-Identifier: Apache-2.0 */
/* Several pipelined connections, with a function to call for each reply. */
#ifndef TOOLS_LOAD_LINKS_H
#define TOOLS_LOAD_LINKS_H

#include "net/client.h"

#define MAX_LINKS 65

struct pending;

/* It may send, but must not pump. */
typedef void (*reply_fn)(void *ctx, const Lm__V1__Reply *reply,
			 const struct pending *pending);

/**
 * struct pending - a request that has not been answered
 * @index: The sender's, as is @value.
 * @name:  Of the call.
 * @seq:   Its place among the requests of all links, from 1.
 */
struct pending {
	reply_fn on_reply;
	uint32_t index;
	uint64_t value;
	const char *name;
	uint64_t seq;
};

#define ON_REPLY(fn, index_, value_) \
	((struct pending){           \
		.on_reply = (fn), .index = (index_), .value = (value_) })

/* @ring has @size entries, a power of two; @head and @tail only ever rise. */
struct link {
	struct lm_client *client;
	struct pending *ring;
	size_t size, head, tail;
	bool unsent;
	size_t nr_beats; /* of the pending, kept by the sender */
};

/* @fault is the first error of any link. After it, nothing is sent. */
struct links {
	struct link link[MAX_LINKS];
	unsigned int nr;
	void *ctx;
	uint64_t seq;
	int64_t heard_ns;
	int fault;
};

/* On failure, and in links_close(), what was pending is forgotten. */
int links_open(struct links *links, const char *path, unsigned int nr,
	       struct lm_error *err);
void links_close(struct links *links);

/* Queues @call until the next pump. */
void links_send(struct links *links, unsigned int index,
		const ProtobufCMessage *call, struct pending pending);

/* Sends, and handles the replies that come first, but waits only @until_ns. */
void links_pump(struct links *links, int64_t until_ns);

/* Pumps until every request is answered, or there is a fault. */
void links_drain(struct links *links);

/* Every request up to this one has been answered. */
uint64_t links_answered(const struct links *links);

#endif
