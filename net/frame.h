/* SPDX-License-Identifier: Apache-2.0 */
/* Frames, and the buffers that hold them on their way to and from a socket. */
#ifndef NET_FRAME_H
#define NET_FRAME_H

#include <protobuf-c/protobuf-c.h>
#include <sys/types.h>

#define LM_PROTOCOL	1
#define LM_FRAME_HEADER 4
#define LM_MAX_REQUEST	(4 << 20)
#define LM_MAX_REPLY	(32 << 20)

/* The bytes from @head to @tail are waiting. All zeros is an empty buffer. */
struct lm_buf {
	uint8_t *data;
	size_t head;
	size_t tail;
	size_t capacity;
};

static inline size_t lm_buf_len(const struct lm_buf *buf)
{
	return buf->tail - buf->head;
}

/* Return: room for @len more bytes at the tail, or NULL. */
uint8_t *lm_buf_reserve(struct lm_buf *buf, size_t len);

/* Drops @len bytes from the head. A large buffer is freed once it is empty. */
void lm_buf_consume(struct lm_buf *buf, size_t len);

void lm_buf_free(struct lm_buf *buf);

/* Neither waits. Return: the bytes moved, or a negative errno value. */
ssize_t lm_buf_recv(struct lm_buf *buf, int fd);
ssize_t lm_buf_send(struct lm_buf *buf, int fd);

/**
 * lm_frame_peek() - look at the first frame, without consuming it
 *
 * Return: the length of its body, -EAGAIN until all of it is there, or
 * -EMSGSIZE as soon as it is known to be longer than @max.
 */
ssize_t lm_frame_peek(const struct lm_buf *buf, size_t max,
		      const uint8_t **body);

/* Starts an empty frame, which @mark then names. Return: 0 or -ENOMEM. */
int lm_frame_begin(struct lm_buf *buf, size_t *mark);

/**
 * lm_frame_add() - add a message to the last frame
 *
 * Protobuf merges messages that lie side by side, so a long list can be written
 * an element at a time.
 *
 * Return: 0, -ENOMEM, or -EMSGSIZE if the body would be longer than @max.
 */
int lm_frame_add(struct lm_buf *buf, size_t mark, size_t max,
		 const ProtobufCMessage *message);

/* Takes the last frame back, header and all. */
static inline void lm_frame_cancel(struct lm_buf *buf, size_t mark)
{
	buf->tail = buf->head + mark;
}

/* Appends a frame of one message, or nothing. Return: as lm_frame_add(). */
int lm_frame_put(struct lm_buf *buf, size_t max,
		 const ProtobufCMessage *message);

#endif
