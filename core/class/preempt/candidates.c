// SPDX-License-Identifier: Apache-2.0
/* Which containers a search considers, and in what order. */
#include <stdlib.h>

#include "core/class/preempt/search.h"

#define LOOKS_PER_CANDIDATE 16

static void add_candidate(struct lm_search *search, struct lm_container *c)
{
	if (!lm_array_reserve(&search->candidates, &search->candidates_capacity,
			      search->nr_candidates + 1))
		search->candidates[search->nr_candidates++] =
			(struct lm_candidate){ c, c->serial };
}

static int newest_first(const void *a, const void *b)
{
	return lm_compare(((const struct lm_candidate *)b)->serial,
			  ((const struct lm_candidate *)a)->serial);
}

/* A container only nominates its node, so an application's newest mostly do. */
static void list_containers(struct lm_search *search, struct lm_app *app,
			    bool all)
{
	const struct lm_order *order = app->group->order;
	const struct lm_sched *s = search->s;
	double surplus = lm_measure(s, order, &app->books.used) -
			 lm_fmin(lm_app_share(s, app),
				 lm_app_plain_share(s, app));

	for (struct lm_list *at = app->containers.prev;
	     at != &app->containers && (all || surplus > 0); at = at->prev) {
		struct lm_container *c = container_of(at, struct lm_container,
						      app_link);

		add_candidate(search, c);
		surplus -= lm_measure(s, order, lm_container_size(c));
	}
}

void lm_search_list_candidates(struct lm_search *search, bool thorough)
{
	struct lm_sched *s = search->s;
	size_t most = s->root->books.containers;
	struct lm_app *app;

	/* To fault in megabytes of fresh memory is no work for the lock. */
	lm_unlock(s);
	if (most && !lm_array_reserve(&search->candidates,
				      &search->candidates_capacity, most))
		memset(search->candidates, 0,
		       most * sizeof(*search->candidates));
	lm_lock(s);
	search->nr_candidates = 0;
	search->last_round = thorough ? LM_TAKE_MASTERS : LM_TAKE_ROUNDING;
	lm_for_each_app(app, s) {
		if (!(app->queue->conf.flags & LM_QUEUE_NO_PREEMPT))
			list_containers(search, app, thorough);
		lm_lock_break(s);
	}

	if (!search->nr_candidates)
		return;
	lm_unlock(s);
	qsort(search->candidates, search->nr_candidates,
	      sizeof(*search->candidates), newest_first);
	lm_lock(s);
	search->looks += LOOKS_PER_CANDIDATE * search->nr_candidates;
}

void lm_search_list_victims(struct lm_search *search,
			    struct lm_eviction *eviction)
{
	struct lm_victim *victim;

	search->nr_candidates = 0;
	search->last_round = LM_TAKE_MASTERS;
	lm_list_for_each(victim, &eviction->victims, link)
		add_candidate(search, victim->container);
}

void lm_search_note_vacating(struct lm_search *search, struct lm_node *node)
{
	if (!lm_array_reserve(&search->vacating, &search->vacating_capacity,
			      search->nr_vacating + 1))
		search->vacating[search->nr_vacating++] = node;
}

void lm_search_list_vacating(struct lm_search *search)
{
	struct lm_node *node;

	search->nr_vacating = 0;
	lm_for_each_node(node, search->s)
		if (!lm_res_is_zero(&node->leaving))
			lm_search_note_vacating(search, node);
}

void lm_search_exit(struct lm_search *search)
{
	lm_free(search->candidates);
	lm_free(search->vacating);
	lm_free(search->chosen);
}
