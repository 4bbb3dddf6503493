// SPDX-License-Identifier: Apache-2.0
/*
 * Blacklists. Applications that want any node but this one would each have to
 * be asked in turn. So a place that many refuse is lent one of 32 bits, and
 * the timelines record which of those bits each subtree accepts.
 */
#include <stdlib.h>

#include "core/sched/sched.h"

#define SHUNNED_BY_MANY 16

static int compare_places(const void *a, const void *b)
{
	return lm_compare(*(const u32 *)a, *(const u32 *)b);
}

bool lm_app_lists(const struct lm_app *app, u32 place)
{
	return app->nr_blacklisted &&
	       bsearch(&place, app->blacklist, app->nr_blacklisted,
		       sizeof(place), compare_places);
}

static u32 shun(struct lm_sched *s, struct lm_place *place)
{
	if (++place->shunned >= SHUNNED_BY_MANY && !place->shun_bit) {
		place->shun_bit = ~s->shun_bits & (s->shun_bits + 1);
		s->shun_bits |= place->shun_bit;
	}
	return place->shun_bit;
}

void lm_app_clear_blacklist(struct lm_sched *s, struct lm_app *app)
{
	for (u32 i = 0; i < app->nr_blacklisted; i++) {
		struct lm_place *place = lm_place_at(s, app->blacklist[i]);

		if (--place->shunned)
			continue;
		s->shun_bits &= ~place->shun_bit;
		place->shun_bit = 0;
	}
	lm_free(app->blacklist);
	app->blacklist = NULL;
	app->nr_blacklisted = 0;
	app->shuns = 0;
}

static int set_blacklist(struct lm_sched *s, struct lm_app *app, u32 *sorted,
			 size_t nr)
{
	for (size_t i = 0; i < nr; i++)
		if (!lm_place_exists(s, sorted[i]))
			return -EINVAL;
	lm_app_clear_blacklist(s, app);
	app->blacklist = sorted;
	for (size_t i = 0; i < nr; i++) {
		if (i && sorted[i] == sorted[i - 1])
			continue;
		sorted[app->nr_blacklisted++] = sorted[i];
		app->shuns |= shun(s, lm_place_at(s, sorted[i]));
	}
	lm_app_relane(s, app);
	lm_gang_touch(s, app);
	return 0;
}

int lm_app_blacklist(struct lm_sched *s, uint64_t id, const uint32_t *places,
		     size_t nr)
{
	struct lm_app *app;
	int err = -ENOENT;
	u32 *sorted;

	if (!s || (nr && !places) || nr > LM_MAX_PLACES)
		return -EINVAL;
	sorted = lm_malloc(nr * sizeof(*sorted));
	if (!sorted)
		return -ENOMEM;
	for (size_t i = 0; i < nr; i++)
		sorted[i] = places[i];
	qsort(sorted, nr, sizeof(*sorted), compare_places);
	app = lm_app_lock(s, id);
	if (app) {
		err = set_blacklist(s, app, sorted, nr);
		lm_unlock(s);
	}
	if (err)
		lm_free(sorted);
	return err;
}
