// SPDX-License-Identifier: Apache-2.0
/* CapacityScheduler's limits on what one user may hold of a leaf. */
#include <math.h>

#include "core/hadoop/capacity/capacity.h"

#define FACTOR	      "user-limit-factor"
#define PERCENT	      "minimum-user-limit-percent"
#define MOST_WEIGHT   1e9 /* that lm_configure() takes */
#define LEAST_PERCENT 0.001 /* a user_min of 0 would mean none */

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
		entry->user = lm_store_text(&ld->scratch, user,
					    strlen(user) - strlen(".weight"));
	if (!entry || !entry->user) {
		ld->failed = -ENOMEM;
		return;
	}
	entry->key = p->name;
	entry->weight = lm_property_real(ld, p->name, 1);
}

/* Whether a queue from @leaf up to, and without, @owner weighs @user too. */
static bool is_overridden(const struct lm_declared *leaf,
			  const struct lm_declared *owner, const char *user)
{
	for (const struct lm_declared *q = leaf; q != owner; q = q->parent) {
		for (size_t i = 0; i < q->capacity->nr_weights; i++) {
			if (lm_text_is(q->capacity->weights[i].user, user))
				return true;
		}
	}
	return false;
}

static void add_weight(struct lm_loader *ld, struct lm_queue_opts *opts,
		       const struct lm_user_weight *w)
{
	struct lm_store *store = &ld->h->store;
	struct lm_weighted_user *added =
		lm_store_append(store, &opts->user_weights,
				&opts->nr_user_weights, sizeof(*added));

	if (added)
		*added = (struct lm_weighted_user){
			lm_store_copy(store, w->user),
			fmin(w->weight, MOST_WEIGHT)
		};
	if (!added || !added->user)
		ld->failed = -ENOMEM;
}

static void inherit_weights(struct lm_loader *ld, struct lm_declared *leaf,
			    double percent)
{
	float most = 100 / fminf(percent, 100);

	for (const struct lm_declared *q = leaf; q; q = q->parent) {
		for (size_t i = 0; i < q->capacity->nr_weights; i++) {
			const struct lm_user_weight *w =
				&q->capacity->weights[i];

			if (ld->failed || is_overridden(leaf, q, w->user))
				continue;
			if (!(w->weight >= 0 && (float)w->weight <= most))
				lm_property_bad(
					ld, w->key,
					"must be from 0 to %g, which is 100 over the " PERCENT
					" of %s",
					most,
					leaf->opts.name ? leaf->opts.name :
							  "its template");
			else if (lm_name_ok(w->user))
				add_weight(ld, &leaf->opts, w);
		}
	}
}

/* The weight of the user who may hold least. */
static double lightest(const struct lm_queue_opts *opts)
{
	double least = 1;

	for (size_t i = 0; i < opts->nr_user_weights; i++)
		least = fmin(least, opts->user_weights[i].weight);
	return least;
}

/* Context: @leaf's guarantee and maximum are known. */
void lm_capacity_limit_users(struct lm_loader *ld, struct lm_declared *leaf)
{
	const struct lm_capacity_queue *own = leaf->capacity;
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
	double part = factor * *own->guarantee.part;
	double mb = factor * *own->guarantee.amount.v;

	inherit_weights(ld, leaf, percent);
	if (percent < 100)
		leaf->opts.user_min = fmax(percent, LEAST_PERCENT) / 100;
	if (factor == -1 ||
	    (!*own->guarantee.part && !*own->guarantee.amount.v))
		return;
	if (factor <= 0) {
		lm_property_caution(
			ld, key,
			"leaves a user one container: only -1 turns the limit off");
		leaf->opts.user_max_mb = 1;
	} else if (!part) {
		leaf->opts.user_max_mb = fmin(ceil(mb), LM_MAX_AMOUNT);
	} else if (part * lightest(&leaf->opts) <
		   (*own->max.part ? *own->max.part : 1) * (1 - 1e-9)) {
		leaf->opts.user_max = part;
	}
}
