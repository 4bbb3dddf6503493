// SPDX-License-Identifier: Apache-2.0
#include "core/sched/spots.h"

/* Allocators round up, to one of four sizes in each doubling; use it all. */
static u32 slots_for(size_t need)
{
	size_t bytes = (need * 3 / 2 + 2) * sizeof(struct lm_spot);
	size_t step = (size_t)1 << (61 - __builtin_clzll(bytes));

	return (bytes + step - 1) / step * step / sizeof(struct lm_spot);
}

/* The table is never more than three quarters full. */
int lm_spots_reserve(struct lm_spots *spots, size_t more)
{
	size_t need = spots->count + more;
	struct lm_spots grown = { 0 };
	struct lm_spot *spot;

	if (need * 4 <= (size_t)spots->size * 3)
		return 0;
	grown.size = slots_for(need);
	grown.slots = lm_zalloc(grown.size * sizeof(*grown.slots));
	if (!grown.slots)
		return -ENOMEM;
	lm_spots_for_each(spot, spots)
		*lm_spots_get(&grown, spot->place) = *spot;
	lm_free(spots->slots);
	*spots = grown;
	return 0;
}

void lm_spots_remove(struct lm_spots *spots, struct lm_spot *spot)
{
	u32 hole = spot - spots->slots, i = hole;

	for (;;) {
		i = i + 1 == spots->size ? 0 : i + 1;
		spot = &spots->slots[i];
		if (!spot->place)
			break;
		if (lm_hash_may_shift(lm_hash_slot(spot->place, spots->size),
				      hole, i)) {
			spots->slots[hole] = *spot;
			hole = i;
		}
	}
	spots->slots[hole] = (struct lm_spot){ 0 };
	spots->count--;
}
