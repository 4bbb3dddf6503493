// SPDX-License-Identifier: Apache-2.0
#include "tools/load/links.h"

#include <errno.h>
#include <poll.h>
#include <stdlib.h>

#include "net/util.h"
#include "tools/common/cli.h"

#define PATIENCE_MS 60000

int links_open(struct links *links, const char *path, unsigned int nr,
	       struct lm_error *err)
{
	links->fault = 0;
	for (links->nr = 0; links->nr < nr && !links->fault; links->nr++)
		links->fault = lm_client_open(
			path, PATIENCE_MS, &links->link[links->nr].client, err);
	if (links->fault)
		links_close(links);
	links->heard_ns = lm_net_now_ns();
	return links->fault;
}

void links_close(struct links *links)
{
	while (links->nr) {
		struct link *link = &links->link[--links->nr];

		lm_client_close(link->client);
		free(link->ring);
		*link = (struct link){ 0 };
	}
}

static struct pending *slot(const struct link *link, size_t position)
{
	return &link->ring[position & (link->size - 1)];
}

static void grow(struct link *link)
{
	struct link old = *link;

	link->size = old.size ? 2 * old.size : 256;
	link->ring = cli_must(calloc(link->size, sizeof(*link->ring)));
	for (size_t i = old.head; i != old.tail; i++)
		*slot(link, i) = *slot(&old, i);
	free(old.ring);
}

void links_send(struct links *links, unsigned int index,
		const ProtobufCMessage *call, struct pending pending)
{
	struct link *link = &links->link[index];

	links->fault = links->fault ?: lm_client_queue(link->client, call);
	if (links->fault)
		return;
	if (link->tail - link->head == link->size)
		grow(link);
	pending.name = call->descriptor->short_name;
	pending.seq = ++links->seq;
	*slot(link, link->tail++) = pending;
	link->unsent = true;
}

/* Return: whether there was any reply. */
static bool take_replies(struct links *links, struct link *link)
{
	size_t first = link->head, last = link->tail;

	link->unsent = false;
	while (link->head != last && !links->fault) {
		const Lm__V1__Reply *reply;
		int err = lm_client_receive(link->client, false, &reply);
		struct pending pending;

		if (err) {
			links->fault = err == -EAGAIN ? 0 : err;
			break;
		}
		pending = *slot(link, link->head++);
		pending.on_reply(links->ctx, reply, &pending);
	}
	return link->head != first;
}

static bool wait_for_replies(struct links *links, int64_t wait_ns)
{
	struct timespec timeout = { wait_ns / NS_PER_SEC,
				    wait_ns % NS_PER_SEC };
	struct pollfd watch[MAX_LINKS];
	bool heard = false;

	for (unsigned int i = 0; i < links->nr; i++) {
		const struct link *link = &links->link[i];

		watch[i].events = lm_client_events(link->client, &watch[i].fd);
		if (link->head == link->tail)
			watch[i].fd = -1;
	}
	if (ppoll(watch, links->nr, &timeout, NULL) <= 0)
		return false;
	for (unsigned int i = 0; i < links->nr; i++)
		if (watch[i].revents)
			heard |= take_replies(links, &links->link[i]);
	return heard;
}

void links_pump(struct links *links, int64_t until_ns)
{
	bool heard = false, idle = links_answered(links) == links->seq;
	int64_t now;

	for (unsigned int i = 0; i < links->nr; i++)
		if (links->link[i].unsent)
			heard |= take_replies(links, &links->link[i]);
	if (links->fault)
		return;
	now = lm_net_now_ns();
	heard |= wait_for_replies(
		links, !heard && until_ns > now ? until_ns - now : 0);
	if (heard || idle)
		links->heard_ns = now;
	else if (now - links->heard_ns > PATIENCE_MS * NS_PER_MS)
		links->fault = -ETIMEDOUT;
}

void links_drain(struct links *links)
{
	links->heard_ns = lm_net_now_ns();
	while (!links->fault && links_answered(links) != links->seq)
		links_pump(links, lm_net_now_ns() + NS_PER_SEC);
}

uint64_t links_answered(const struct links *links)
{
	uint64_t answered = links->seq;

	for (unsigned int i = 0; i < links->nr; i++) {
		const struct link *link = &links->link[i];

		if (link->head != link->tail &&
		    slot(link, link->head)->seq <= answered)
			answered = slot(link, link->head)->seq - 1;
	}
	return answered;
}
