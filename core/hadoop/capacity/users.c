// SPDX-License-Identifier: Apache-2.0
/* CapacityScheduler's limits on what one user may hold of a leaf. */
#include <math.h>

#include "core/hadoop/capacity/capacity.h"

#define FACTOR	    "user-limit-factor"
#define PERCENT	    "minimum-user-limit-percent"
#define MOST_WEIGHT 1e9 /* that lm_configure() takes */

/* Notes @p, if it is a user's weight. @rest follows the path of @q. */
void lm_capacity_note_weight(struct lm_loader *ld, struct lm_declared *q,
			     const struct lm_property *p, const char *rest)
{
	struct lm_capacity_queue *own = q->capacity;
	const char *user = lm_text_after(rest, "user-settings.");
	struct lm_user_weight *entry;

	if (!user || !lm_text_ends(user, ".weight"))
		return;
	entry = lm_store_append(&ld->scratch, &own->weights, &own->nr_weights,
				sizeof(*entry));
	if (entry)
		entry->user = lm_store_text(&ld->h->store, user,
					    strlen(user) - strlen(".weight"));
	if (!entry || !entry->user ||
	    lm_catalog_add(&own->weighed, &ld->scratch, entry->user, q)) {
		ld->failed = -ENOMEM;
		return;
	}
	entry->key = p->name;
	entry->weight = lm_property_real(ld, p->name, 1);
}

/* Adds the weights of @above that @own does not set itself. */
static int merge_weights(struct lm_loader *ld, struct lm_capacity_queue *own,
			 const struct lm_capacity_queue *above)
{
	for (size_t i = 0; i < above->nr_weights; i++) {
		struct lm_user_weight *entry;

		if (lm_catalog_find(&own->weighed, above->weights[i].user))
			continue;
		entry = lm_store_append(&ld->scratch, &own->weights,
					&own->nr_weights, sizeof(*entry));
		if (!entry)
			return -ENOMEM;
		*entry = above->weights[i];
	}
	return 0;
}

static double badness(const struct lm_user_weight *w)
{
	return w->weight < 0 ? INFINITY : w->weight;
}

static int list_weights(struct lm_loader *ld, struct lm_capacity_queue *own)
{
	struct lm_weighted_user *users =
		lm_store_alloc(&ld->h->store, own->nr_weights * sizeof(*users));

	if (!users)
		return -ENOMEM;
	own->facts.user_weights = users;
	for (size_t i = 0; i < own->nr_weights; i++) {
		const struct lm_user_weight *w = &own->weights[i];

		if (!own->worst || badness(w) > badness(own->worst))
			own->worst = w;
		if (lm_name_ok(w->user))
			users[own->facts.nr_user_weights++] =
				(struct lm_weighted_user){
					w->user, fmin(w->weight, MOST_WEIGHT)
				};
	}
	return 0;
}

/* A queue that weighs nobody itself shares its parent's lists. */
static int inherit_weights(struct lm_loader *ld, struct lm_declared *q)
{
	static const struct lm_capacity_queue none;
	const struct lm_capacity_queue *above = q->parent ?
							q->parent->capacity :
							&none;
	struct lm_capacity_queue *own = q->capacity;

	if (own->nr_weights)
		return merge_weights(ld, own, above) ?: list_weights(ld, own);
	own->weights = above->weights;
	own->nr_weights = above->nr_weights;
	own->worst = above->worst;
	own->facts.user_weights = above->facts.user_weights;
	own->facts.nr_user_weights = above->facts.nr_user_weights;
	return 0;
}

static void read_limits(struct lm_loader *ld, struct lm_declared *leaf)
{
	const struct lm_user_weight *worst = leaf->capacity->worst;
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
	float most = 100 / fminf(percent, 100);

	leaf->capacity->facts.user_limit_factor = factor;
	leaf->capacity->facts.user_limit_percent = percent;
	if (factor <= 0 && factor != -1)
		lm_property_caution(
			ld, key,
			"leaves a user one container: only -1 turns the limit off");
	if (worst && !ld->failed &&
	    !(worst->weight >= 0 && (float)worst->weight <= most))
		lm_property_bad(
			ld, worst->key,
			"must be from 0 to %g, which is 100 over the " PERCENT
			" of %s",
			most, on_demand ? "its template" : leaf->opts.name);
}

void lm_capacity_read_users(struct lm_loader *ld, struct lm_declared *q)
{
	int err = inherit_weights(ld, q);

	if (err)
		ld->failed = err;
	else if (!lm_declared_is_parent(q))
		read_limits(ld, q);
}
