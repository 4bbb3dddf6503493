// SPDX-License-Identifier: Apache-2.0
/* CapacityScheduler's limits on what one user may hold of a leaf. */
#include <float.h>
#include <math.h>

#include "core/hadoop/capacity/capacity.h"

#define FACTOR	    "user-limit-factor"
#define PERCENT	    "minimum-user-limit-percent"
#define MOST_WEIGHT 1e9 /* that lm_configure() takes */

/* How soon a leaf would refuse it. */
static double badness(const struct lm_user_weight *w)
{
	return w->weight < 0 ? INFINITY : w->weight;
}

static int add_weight(struct lm_loader *ld, struct lm_declared *q,
		      const struct lm_user_weight *w)
{
	struct lm_capacity_queue *own = q->capacity;
	struct lm_user_weight *noted = lm_store_append(
		&ld->scratch, &own->weights, &own->nr_weights, sizeof(*noted));
	struct lm_weighted_user *user;

	if (!noted || lm_catalog_add(&own->weighed, &ld->scratch, w->user, q))
		return -ENOMEM;
	*noted = *w;
	own->worst = fmax(own->worst, badness(w));
	if (w->weight < 1)
		own->facts.flags |= LM_CAPACITY_LIGHT_USER;
	if (!lm_name_ok(w->user))
		return 0;
	user = lm_store_append(&ld->h->store, &own->facts.user_weights,
			       &own->facts.nr_user_weights, sizeof(*user));
	if (!user)
		return -ENOMEM;
	*user = (struct lm_weighted_user){ w->user, fmin(fmax(w->weight, 0),
							 MOST_WEIGHT) };
	return 0;
}

/* Notes @p, if it is a user's weight. @rest follows the path of @q. */
void lm_capacity_note_weight(struct lm_loader *ld, struct lm_declared *q,
			     const struct lm_property *p, const char *rest)
{
	const char *user = lm_text_after(rest, "user-settings.");
	struct lm_user_weight w = { .key = p->name };

	if (!user || !lm_text_ends(user, ".weight"))
		return;
	w.user = lm_store_text(&ld->h->store, user,
			       strlen(user) - strlen(".weight"));
	w.weight = lm_property_real(ld, p->name, 1);
	if (!w.user || add_weight(ld, q, &w))
		ld->failed = -ENOMEM;
}

/* Whether a queue from @leaf up to, and without, @owner weighs @user too. */
static bool is_overridden(const struct lm_declared *leaf,
			  const struct lm_declared *owner, const char *user)
{
	for (const struct lm_declared *q = leaf; q != owner; q = q->parent) {
		if (lm_catalog_find(&q->capacity->weighed, user))
			return true;
	}
	return false;
}

/* A weight that applies in @leaf and is not from 0 to @most, or NULL. */
static const struct lm_user_weight *find_refused(const struct lm_declared *leaf,
						 float most)
{
	for (const struct lm_declared *q = leaf; q; q = q->parent) {
		const struct lm_capacity_queue *own = q->capacity;

		for (size_t i = 0;
		     (float)own->worst > most && i < own->nr_weights; i++) {
			const struct lm_user_weight *w = &own->weights[i];

			if ((float)badness(w) > most &&
			    !is_overridden(leaf, q, w->user))
				return w;
		}
	}
	return NULL;
}

static void read_limits(struct lm_loader *ld, struct lm_declared *leaf)
{
	const char *global = LM_CAPACITY FACTOR;
	bool on_demand = lm_capacity_is_template(leaf);
	/* Unless its template says otherwise, a queue made on demand has none. */
	const char *key = on_demand ?
				  lm_capacity_key(ld, leaf, FACTOR) :
				  lm_capacity_key_or(ld, leaf, FACTOR, global);
	double factor = lm_property_real(ld, key, on_demand ? -1 : 1);
	double percent = lm_property_real(
		ld, lm_capacity_key_or(ld, leaf, PERCENT, LM_CAPACITY PERCENT),
		100);
	float most = fminf(100 / fminf(percent, 100), FLT_MAX);
	const struct lm_user_weight *worst = find_refused(leaf, most);

	leaf->capacity->facts.user_limit_factor = factor;
	leaf->capacity->facts.user_limit_percent = percent;
	if (factor <= 0 && factor != -1)
		lm_property_caution(
			ld, key,
			"leaves a user one container: only -1 turns the limit off");
	if (worst && !ld->failed)
		lm_property_bad(
			ld, worst->key,
			"must be from 0 to %g, which is 100 over the " PERCENT
			" of %s",
			most, on_demand ? "its template" : leaf->opts.name);
}

void lm_capacity_read_users(struct lm_loader *ld, struct lm_declared *q)
{
	if (q->parent)
		q->capacity->facts.flags |= q->parent->capacity->facts.flags &
					    LM_CAPACITY_LIGHT_USER;
	if (!lm_declared_is_parent(q))
		read_limits(ld, q);
}
