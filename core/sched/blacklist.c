// SPDX-License-Identifier: Apache-2.0
/*
 * Blacklists. Applications that want any node but this one would each have to
 * be asked in turn. So a place that many refuse is given one of LM_PLACE_BITS, and
 * the timelines record which of those bits each subtree accepts.
 */
#include <stdlib.h>

#include "core/sched/sched.h"

#define MANY_BLACKLISTS 16

static u32 count_blacklist(struct lm_sched *s, struct lm_place *place)
{
	if (++place->nr_blacklists >= MANY_BLACKLISTS &&
	    !place->blacklist_bit) {
		place->blacklist_bit = ~s->global->blacklist_bits &
				       (s->global->blacklist_bits + 1) &
				       LM_PLACE_BITS;
		s->global->blacklist_bits |= place->blacklist_bit;
	}
	return place->blacklist_bit;
}

void lm_app_clear_blacklist(struct lm_sched *s, struct lm_app *app)
{
	for (u32 i = 0; i < app->nr_blacklisted; i++) {
		struct lm_place *place = lm_place_at(s, app->blacklist[i]);

		if (--place->nr_blacklists)
			continue;
		s->global->blacklist_bits &= ~place->blacklist_bit;
		place->blacklist_bit = 0;
	}
	lm_free(app->blacklist);
	app->blacklist = NULL;
	app->nr_blacklisted = 0;
	app->blacklist_bits = 0;
}

/* Takes over @sorted. */
static void set_blacklist(struct lm_sched *s, struct lm_app *app, u32 *sorted,
			  size_t nr)
{
	lm_app_clear_blacklist(s, app);
	app->blacklist = sorted;
	for (size_t i = 0; i < nr; i++) {
		if (i && sorted[i] == sorted[i - 1])
			continue;
		sorted[app->nr_blacklisted++] = sorted[i];
		app->blacklist_bits |=
			count_blacklist(s, lm_place_at(s, sorted[i]));
	}
	lm_for_each_presence(each, app) {
		lm_app_share_blacklist(each);
		lm_app_update_masks(lm_sched_of(s, each), each);
		lm_app_changed(lm_sched_of(s, each), each);
	}
}

int lm_app_blacklist(struct lm_sched *s, uint64_t id, const uint32_t *places,
		     size_t nr)
{
	struct lm_app *app;
	u32 *sorted;
	int err;

	if (!s || (nr && !places) || nr > LM_MAX_PLACES)
		return -EINVAL;
	sorted = lm_malloc(nr * sizeof(*sorted));
	if (!sorted)
		return -ENOMEM;
	for (size_t i = 0; i < nr; i++)
		sorted[i] = places[i];
	qsort(sorted, nr, sizeof(*sorted), lm_compare_u32);
	lm_lock(s);
	app = lm_app_find(s, id);
	err = app ? 0 : -ENOENT;
	for (size_t i = 0; !err && i < nr; i++)
		err = lm_place_exists(s, sorted[i]) ? 0 : -EINVAL;
	if (err)
		lm_free(sorted);
	else
		set_blacklist(s, app, sorted, nr);
	lm_unlock(s);
	return err;
}
