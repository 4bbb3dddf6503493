// SPDX-License-Identifier: Apache-2.0
#include "net/arena.h"

#include <stdlib.h>

#define ALIGNMENT alignof(max_align_t)

struct lm_arena_block {
	struct lm_arena_block *next;
	max_align_t data[];
};

static void *take_block(struct lm_arena *arena, size_t size)
{
	struct lm_arena_block *block = NULL;

	size += sizeof(*block);
	if (size <= arena->limit - arena->taken)
		block = malloc(size);
	if (!block) {
		arena->exhausted = true;
		return NULL;
	}
	arena->taken += size;
	block->next = arena->blocks;
	arena->blocks = block;
	return block->data;
}

static void *take(void *ctx, size_t size)
{
	struct lm_arena *arena = ctx;
	void *room = arena->small + arena->used;

	if (size > sizeof(arena->small) - arena->used)
		return take_block(arena, size);
	arena->used += (size + ALIGNMENT - 1) & ~(ALIGNMENT - 1);
	return room;
}

static void keep_until_reset(void *ctx, void *block)
{
	(void)ctx;
	(void)block;
}

void *lm_arena_array(struct lm_arena *arena, size_t nr, size_t size)
{
	return nr <= arena->limit / size ? take(arena, nr * size) : NULL;
}

void *lm_arena_unpack(struct lm_arena *arena,
		      const ProtobufCMessageDescriptor *type,
		      const uint8_t *data, size_t len)
{
	ProtobufCAllocator allocator = { take, keep_until_reset, arena };

	return protobuf_c_message_unpack(type, &allocator, len, data);
}

void lm_arena_reset(struct lm_arena *arena)
{
	while (arena->blocks) {
		struct lm_arena_block *block = arena->blocks;

		arena->blocks = block->next;
		free(block);
	}
	arena->used = arena->taken = 0;
	arena->exhausted = false;
}
