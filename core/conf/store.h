/* SPDX-License-Identifier: Apache-2.0 */
/* Memory that is freed all at once, and a table of names kept in it. */
#ifndef CORE_CONF_STORE_H
#define CORE_CONF_STORE_H

#include <stddef.h>

struct lm_store {
	struct lm_store_block *blocks;
};

/* Zeroed memory, or NULL. */
void *lm_store_alloc(struct lm_store *store, size_t size);
char *lm_store_text(struct lm_store *store, const char *text, size_t len);
char *lm_store_copy(struct lm_store *store, const char *text);
__attribute__((format(printf, 2, 3))) char *lm_store_printf(
	struct lm_store *store, const char *format, ...);
void lm_store_free(struct lm_store *store);

#define LM_INDEX_BUCKETS 4096

struct lm_index {
	struct lm_index_entry *buckets[LM_INDEX_BUCKETS];
};

void *lm_index_find(const struct lm_index *index, const char *name);

/* Keeps @name, which must be new. Return: 0 or -ENOMEM. */
int lm_index_add(struct lm_index *index, struct lm_store *store,
		 const char *name, void *value);

#endif
