/* SPDX-License-Identifier: Apache-2.0 */
/* A request's preferences: its counts at hosts and racks, in a hash table. */
#ifndef CORE_OBJECTS_PREF_H
#define CORE_OBJECTS_PREF_H

#include "core/lib/hash.h"

/**
 * struct lm_pref - what a request wants at one host or rack
 * @batch: Of a host, the ask that last raised its count.
 * @entry: Its entry in that place's tree, or 0 if it is not filed there.
 */
struct lm_pref {
	u32 place : 27;
	u32 batch : 5;
	u32 count : 31;
	u32 strict : 1;
	u32 entry;
};

static inline u32 __lm_pref_key(const void *pref)
{
	return ((const struct lm_pref *)pref)->place;
}

static const struct lm_hash_type lm_pref_type = { sizeof(struct lm_pref),
						  __lm_pref_key, lm_zalloc,
						  lm_free };

static inline void lm_prefs_prefetch(const struct lm_hash *prefs, u32 place)
{
	if (prefs->size) {
		struct lm_pref *home = lm_hash_home(prefs, &lm_pref_type,
						    place);

		/* A run of slots often reaches into the next cache line. */
		prefetch(home);
		prefetch(home + 5);
	}
}

static inline struct lm_pref *lm_prefs_find(const struct lm_hash *prefs,
					    u32 place)
{
	struct lm_pref *pref;

	if (!prefs->count)
		return NULL;
	pref = lm_hash_probe(prefs, &lm_pref_type, place);
	return pref->place ? pref : NULL;
}

/* Puts @place in the slot that a probe gave for it, unless it is there. */
static inline struct lm_pref *lm_prefs_insert(struct lm_hash *prefs,
					      struct lm_pref *pref, u32 place)
{
	prefs->count += !pref->place;
	pref->place = place;
	return pref;
}

#define lm_prefs_for_each(pref, prefs) lm_hash_for_each(pref, prefs, place)

#endif
