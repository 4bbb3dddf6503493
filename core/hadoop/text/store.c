// SPDX-License-Identifier: Apache-2.0
#include "core/hadoop/text/store.h"

#include <stdarg.h>
#include <stdio.h>

#include "core/lib/util.h"

struct lm_catalog_entry {
	const char *name;
	void *value;
};

void *lm_store_alloc(struct lm_store *store, size_t size)
{
	return lm_heap_alloc(&store->heap, size);
}

char *lm_store_text(struct lm_store *store, const char *text, size_t len)
{
	char *copy = lm_store_alloc(store, len + 1);

	return copy ? memcpy(copy, text, len) : NULL;
}

char *lm_store_copy(struct lm_store *store, const char *text)
{
	return lm_store_text(store, text, strlen(text));
}

char *lm_store_printf(struct lm_store *store, const char *format, ...)
{
	va_list args;
	size_t size;
	char *text;

	va_start(args, format);
	size = vsnprintf(NULL, 0, format, args) + 1;
	va_end(args);
	text = lm_store_alloc(store, size);
	if (!text)
		return NULL;
	va_start(args, format);
	vsnprintf(text, size, format, args);
	va_end(args);
	return text;
}

void *lm_store_append(struct lm_store *store, void *array, size_t *nr,
		      size_t size)
{
	char *old, *room;

	memcpy(&old, array, sizeof(old));
	room = old;
	/* The array is full when its length is 0 or a power of two. */
	if (!(*nr & (*nr - 1))) {
		room = lm_store_alloc(store, (*nr ? 2 * *nr : 1) * size);
		if (!room)
			return NULL;
		if (*nr)
			memcpy(room, old, *nr * size);
		memcpy(array, &room, sizeof(room));
	}
	return room + (*nr)++ * size;
}

void lm_store_free(struct lm_store *store)
{
	for (; store->catalogs; store->catalogs = store->catalogs->next)
		lm_map_exit(&store->catalogs->map);
	lm_heap_free(&store->heap);
}

static bool has_name(const void *entry, const void *name)
{
	return !strcmp(((const struct lm_catalog_entry *)entry)->name, name);
}

void *lm_catalog_find(const struct lm_catalog *catalog, const char *name)
{
	const struct lm_catalog_entry *entry =
		lm_map_match(&catalog->map, lm_hash_text(name), has_name, name);

	return entry ? entry->value : NULL;
}

int lm_catalog_add(struct lm_catalog *catalog, struct lm_store *store,
		   const char *name, void *value)
{
	struct lm_catalog_entry *entry = lm_store_alloc(store, sizeof(*entry));

	if (!entry || lm_map_reserve(&catalog->map, 1))
		return -ENOMEM;
	if (!catalog->map.count) {
		catalog->next = store->catalogs;
		store->catalogs = catalog;
	}
	*entry = (struct lm_catalog_entry){ name, value };
	lm_map_insert(&catalog->map, lm_hash_text(name), entry);
	return 0;
}
