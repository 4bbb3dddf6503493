/* SPDX-License-Identifier: Apache-2.0 */
/*
 * Memory for one unpacked message. Two bytes on the wire can unpack to hundreds,
 * so a limit on frames alone would not bound it. Small messages cost no malloc.
 */
#ifndef NET_ARENA_H
#define NET_ARENA_H

#include <protobuf-c/protobuf-c.h>
#include <stdalign.h>
#include <stdbool.h>

struct lm_arena {
	struct lm_arena_block *blocks;
	size_t used; /* of @small */
	size_t taken; /* by @blocks */
	size_t limit; /* on @taken */
	bool exhausted; /* an allocation has failed since the reset */
	alignas(max_align_t) uint8_t small[4096];
};

/* Return: room for @nr things of @size, or NULL. */
void *lm_arena_array(struct lm_arena *arena, size_t nr, size_t size);

/* Return: a message that lasts until the reset, or NULL. */
void *lm_arena_unpack(struct lm_arena *arena,
		      const ProtobufCMessageDescriptor *type,
		      const uint8_t *data, size_t len);

/* Frees everything. */
void lm_arena_reset(struct lm_arena *arena);

#endif
