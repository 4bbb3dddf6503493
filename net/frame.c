// SPDX-License-Identifier: Apache-2.0
/*
 * These are not libevent's evbuffers, which read 4 KiB at a time, raise SIGPIPE
 * when they write, and would tie every client to libevent.
 */
#include "net/frame.h"

#include <arpa/inet.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>

#define MIN_CAPACITY  4096
#define KEPT_CAPACITY (128 << 10)
#define READ_SIZE     (32 << 10)

uint8_t *lm_buf_reserve(struct lm_buf *buf, size_t len)
{
	size_t capacity = buf->capacity ?: MIN_CAPACITY;
	size_t waiting = lm_buf_len(buf);
	uint8_t *data;

	if (buf->data && len <= buf->capacity - buf->tail)
		return buf->data + buf->tail;
	if (buf->data && buf->head >= waiting) {
		memcpy(buf->data, buf->data + buf->head, waiting);
		buf->head = 0;
		buf->tail = waiting;
	}
	while (capacity < buf->tail + len)
		capacity *= 2;
	data = realloc(buf->data, capacity);
	if (!data)
		return NULL;
	buf->data = data;
	buf->capacity = capacity;
	return data + buf->tail;
}

void lm_buf_free(struct lm_buf *buf)
{
	free(buf->data);
	*buf = (struct lm_buf){ 0 };
}

void lm_buf_consume(struct lm_buf *buf, size_t len)
{
	buf->head += len;
	if (buf->head < buf->tail)
		return;
	buf->head = buf->tail = 0;
	if (buf->capacity > KEPT_CAPACITY)
		lm_buf_free(buf);
}

ssize_t lm_buf_recv(struct lm_buf *buf, int fd)
{
	uint8_t *room = lm_buf_reserve(buf, READ_SIZE);
	ssize_t got;

	if (!room)
		return -ENOMEM;
	got = recv(fd, room, READ_SIZE, MSG_DONTWAIT);
	if (got < 0)
		return -errno;
	buf->tail += got;
	return got;
}

ssize_t lm_buf_send(struct lm_buf *buf, int fd)
{
	ssize_t sent;

	if (!lm_buf_len(buf))
		return 0;
	sent = send(fd, buf->data + buf->head, lm_buf_len(buf),
		    MSG_DONTWAIT | MSG_NOSIGNAL);
	if (sent < 0)
		return errno == EAGAIN ? 0 : -errno;
	lm_buf_consume(buf, sent);
	return sent;
}

ssize_t lm_frame_peek(const struct lm_buf *buf, size_t max,
		      const uint8_t **body)
{
	uint32_t len;

	if (lm_buf_len(buf) < LM_FRAME_HEADER)
		return -EAGAIN;
	memcpy(&len, buf->data + buf->head, sizeof(len));
	len = ntohl(len);
	if (len > max)
		return -EMSGSIZE;
	if (lm_buf_len(buf) - LM_FRAME_HEADER < len)
		return -EAGAIN;
	*body = buf->data + buf->head + LM_FRAME_HEADER;
	return len;
}

int lm_frame_begin(struct lm_buf *buf, size_t *mark)
{
	uint8_t *header = lm_buf_reserve(buf, LM_FRAME_HEADER);

	if (!header)
		return -ENOMEM;
	memset(header, 0, LM_FRAME_HEADER);
	*mark = lm_buf_len(buf);
	buf->tail += LM_FRAME_HEADER;
	return 0;
}

int lm_frame_add(struct lm_buf *buf, size_t mark, size_t max,
		 const ProtobufCMessage *message)
{
	size_t len = protobuf_c_message_get_packed_size(message);
	size_t body = lm_buf_len(buf) - mark - LM_FRAME_HEADER + len;
	uint32_t header = htonl(body);
	uint8_t *room;

	if (body > max)
		return -EMSGSIZE;
	room = lm_buf_reserve(buf, len);
	if (!room)
		return -ENOMEM;
	buf->tail += protobuf_c_message_pack(message, room);
	memcpy(buf->data + buf->head + mark, &header, sizeof(header));
	return 0;
}

int lm_frame_put(struct lm_buf *buf, size_t max,
		 const ProtobufCMessage *message)
{
	size_t mark;
	int err = lm_frame_begin(buf, &mark);

	if (err)
		return err;
	err = lm_frame_add(buf, mark, max, message);
	if (err)
		lm_frame_cancel(buf, mark);
	return err;
}
