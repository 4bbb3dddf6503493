/* SPDX-License-Identifier: Apache-2.0 */
/* Memory that is freed all at once. */
#ifndef CORE_LIB_HEAP_H
#define CORE_LIB_HEAP_H

#include "core/lib/util.h"

/* An empty one is all zeros. @failed stays set, so that one test can follow many calls. */
struct lm_heap {
	struct lm_heap_block *newest;
	bool failed;
};

/* Return: zeroed memory, or NULL. */
void *lm_heap_alloc(struct lm_heap *heap, size_t size);
/* The copy of NULL is NULL. */
void *lm_heap_copy(struct lm_heap *heap, const void *from, size_t size);
char *lm_heap_strdup(struct lm_heap *heap, const char *text);
void lm_heap_free(struct lm_heap *heap);

#endif
