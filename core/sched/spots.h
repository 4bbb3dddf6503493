/* SPDX-License-Identifier: Apache-2.0 */
/* The counts of one request, by place: a hash table. All zeros is empty. */
#ifndef CORE_SCHED_SPOTS_H
#define CORE_SCHED_SPOTS_H

#include "core/sched/util.h"

/**
 * struct lm_spot - what a request wants at one host or rack
 * @place: 0 in a free slot.
 * @batch: Of a host, the small ask that last raised its count; 0 if none did.
 * @entry: Its entry in that place's tree, or 0 if it is not filed.
 */
struct lm_spot {
	u32 place : 27;
	u32 batch : 5;
	u32 count : 31;
	u32 strict : 1;
	u32 entry;
};

struct lm_spots {
	struct lm_spot *slots;
	u32 size;
	u32 count;
};

static inline void lm_spots_prefetch(const struct lm_spots *spots, u32 place)
{
	if (spots->size) {
		u32 home = lm_hash_slot(place, spots->size);

		/* A run of slots often reaches into the next cache line. */
		prefetch(&spots->slots[home]);
		prefetch(&spots->slots[lm_min(home + 5, spots->size)]);
	}
}

/* The slot that holds @place, or the free one where it would go. */
static inline struct lm_spot *__lm_spots_probe(const struct lm_spots *spots,
					       u32 place)
{
	struct lm_spot *spot = &spots->slots[lm_hash_slot(place, spots->size)];

	while (spot->place != place && spot->place)
		if (++spot == spots->slots + spots->size)
			spot = spots->slots;
	return spot;
}

static inline struct lm_spot *lm_spots_find(const struct lm_spots *spots,
					    u32 place)
{
	struct lm_spot *spot;

	if (!spots->count)
		return NULL;
	spot = __lm_spots_probe(spots, place);
	return spot->place ? spot : NULL;
}

/* Takes what __lm_spots_probe() gave for @place. A free slot is all zeros. */
static inline void lm_spots_claim(struct lm_spots *spots, struct lm_spot *spot,
				  u32 place)
{
	spots->count += !spot->place;
	spot->place = place;
}

/* Finds or adds. Room must have been reserved. */
static inline struct lm_spot *lm_spots_get(struct lm_spots *spots, u32 place)
{
	struct lm_spot *spot = __lm_spots_probe(spots, place);

	lm_spots_claim(spots, spot, place);
	return spot;
}

#define lm_spots_for_each(spot, spots)                                  \
	for (u32 spot##_at = 0; spot##_at < (spots)->size; spot##_at++) \
		if (((spot) = &(spots)->slots[spot##_at])->place)

/* These two move other spots. Return: 0 or -ENOMEM. */
int lm_spots_reserve(struct lm_spots *spots, size_t more);
void lm_spots_remove(struct lm_spots *spots, struct lm_spot *spot);

#endif
