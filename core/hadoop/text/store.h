/* SPDX-License-Identifier: Apache-2.0 */
/* Memory that is freed all at once, and a table of names kept in it. */
#ifndef CORE_HADOOP_TEXT_STORE_H
#define CORE_HADOOP_TEXT_STORE_H

#include "core/lib/heap.h"
#include "core/lib/map.h"

struct lm_store {
	struct lm_heap heap;
	struct lm_catalog *catalogs;
};

/* Zeroed memory, or NULL. */
void *lm_store_alloc(struct lm_store *store, size_t size);
char *lm_store_text(struct lm_store *store, const char *text, size_t len);
char *lm_store_copy(struct lm_store *store, const char *text);
__attribute__((format(printf, 2, 3))) char *lm_store_printf(
	struct lm_store *store, const char *format, ...);
/*
 * Adds a zeroed element to the array of *@nr that the pointer at @array leads
 * to, which may move. Return: the element, or NULL.
 */
void *lm_store_append(struct lm_store *store, void *array, size_t *nr,
		      size_t size);
void lm_store_free(struct lm_store *store);

/* It joins a store with its first entry, and must last until that is freed. */
struct lm_catalog {
	struct lm_hash map;
	struct lm_catalog *next;
};

void *lm_catalog_find(const struct lm_catalog *catalog, const char *name);

/* Keeps @name, which must be new. Return: 0 or -ENOMEM. */
int lm_catalog_add(struct lm_catalog *catalog, struct lm_store *store,
		   const char *name, void *value);

#endif
