// SPDX-License-Identifier: Apache-2.0
/* Whether tasks with phases could end up waiting for ever. */
#include "core/class/phase/phase.h"

/* Return: @trial's form for @c, or NULL if it counts as gone. */
static const struct lm_form *form_of(const struct lm_trial *trial,
				     const struct lm_container *c)
{
	const struct lm_growth *growth = lm_growth_of(c);

	if (!c->app || c == trial->replaced ||
	    (trial->asker == LM_AS_PLAN && (c->flags & LM_CONTAINER_EVICTING)))
		return NULL;
	/* A new task must not spoil the growth for which others are killed. */
	if (!trial->replaced && growth && lm_growth_is_held(growth))
		return &growth->want->form;
	return &c->shape->form;
}

/**
 * struct ledger - a node's tenants, summed
 * @lasting: The peaks of those that cannot be counted on to end.
 * @widest:  The most that one phased task needs of each resource.
 * @held_mb: What phased tasks hold, which they keep while they are paused.
 * @free_mb: For the banker: what a task may grow by.
 * @freed_mb: What those hold that can finish with that; @stuck are the rest.
 */
struct ledger {
	const struct lm_trial *trial;
	u32 nr_res;
	struct lm_res peaks, lasting, widest;
	s64 held_mb, free_mb, freed_mb;
	u32 stuck;
	bool any_phased;
};

static void enter(struct ledger *l, const struct lm_form *form, s64 age_ms)
{
	s64 held = form->size.v[LM_MEMORY_MB];

	lm_res_add(&l->peaks, &form->peak, 1, l->nr_res);
	l->any_phased |= form->flags & LM_FORM_PHASED;
	/* A master ends only after its tasks have. */
	if (form->flags != LM_FORM_PHASED) {
		if (form->flags || l->trial->wary || age_ms >= LM_SERVICE_MS)
			lm_res_add(&l->lasting, &form->peak, 1, l->nr_res);
		return;
	}
	lm_res_raise(&l->widest, &form->peak);
	l->held_mb += held;
	if (form->peak.v[LM_MEMORY_MB] - held <= lm_max(l->free_mb, 0))
		l->freed_mb += held;
	else
		l->stuck++;
}

static struct ledger sum_up(const struct lm_sched *s,
			    const struct lm_trial *trial, s64 free_mb)
{
	struct ledger l = { trial, s->nr_res, .free_mb = free_mb };
	struct lm_container *c;
	struct lm_hold *hold;

	enter(&l, trial->form, 0);
	lm_list_for_each(c, &trial->node->containers, node_link)
		if (form_of(trial, c))
			enter(&l, form_of(trial, c),
			      trial->asker == LM_HOLD_FIRM ?
				      0 :
				      lm_now(s) - c->started_ms);
	lm_list_for_each(hold, &trial->node->holds, link)
		if (lm_hold_is_earmark(hold) && hold->strength > trial->asker &&
		    !hold->req->node)
			enter(&l, &hold->req->shape->form, 0);
	return l;
}

bool lm_trial_is_safe(const struct lm_sched *s, const struct lm_trial *trial)
{
	struct ledger l = sum_up(s, trial, 0);
	struct lm_res room = trial->node->capacity;
	s64 free_mb;

	lm_res_add(&room, &l.lasting, -1, s->nr_res);
	if (!l.any_phased)
		return true;
	if (!lm_res_fits(&l.widest, &room, s->nr_res))
		return false;
	free_mb = room.v[LM_MEMORY_MB] - l.held_mb;
	while (l.stuck && free_mb + l.freed_mb > l.free_mb)
		l = sum_up(s, trial, free_mb + l.freed_mb);
	return !l.stuck;
}

bool lm_trial_overcommits(const struct lm_sched *s,
			  const struct lm_trial *trial)
{
	struct ledger l = sum_up(s, trial, 0);

	lm_for_each_res(r, s->nr_res)
		if (l.peaks.v[r] >
		    lm_phases(s)->overcommit * trial->node->capacity.v[r])
			return true;
	return false;
}

const struct lm_queue *lm_queue_in_the_way(const struct lm_sched *s,
					   const struct lm_container *c,
					   const struct lm_form *form)
{
	lm_for_each_ancestor(q, c->app->group) {
		struct lm_res room;

		if (!q->limited)
			continue;
		lm_queue_room(s, q, LM_HOLD_GATHER, &form->size, &room);
		lm_for_each_res(r, s->nr_res) {
			s64 more = form->peak.v[r] - c->shape->form.peak.v[r];

			if (more > 0 && more > room.v[r])
				return q;
		}
	}
	return NULL;
}
