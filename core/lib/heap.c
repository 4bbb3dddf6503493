// SPDX-License-Identifier: Apache-2.0
#include "core/lib/heap.h"

#include "core/lib/alloc.h"

struct lm_heap_block {
	struct lm_heap_block *older;
	u64 data[];
};

void *lm_heap_alloc(struct lm_heap *heap, size_t size)
{
	struct lm_heap_block *block = lm_zalloc(sizeof(*block) + size);

	heap->failed |= !block;
	if (!block)
		return NULL;
	block->older = heap->newest;
	heap->newest = block;
	return block->data;
}

void *lm_heap_copy(struct lm_heap *heap, const void *from, size_t size)
{
	void *copy = from ? lm_heap_alloc(heap, size) : NULL;

	return copy ? memcpy(copy, from, size) : NULL;
}

char *lm_heap_strdup(struct lm_heap *heap, const char *text)
{
	return text ? lm_heap_copy(heap, text, strlen(text) + 1) : NULL;
}

void lm_heap_free(struct lm_heap *heap)
{
	for (struct lm_heap_block *block; (block = heap->newest);
	     lm_free(block))
		heap->newest = block->older;
}
