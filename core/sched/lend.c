// SPDX-License-Identifier: Apache-2.0
/*
 * Lending. A request of the default partition has a twin in each partition that
 * lends. The twin belongs to a proxy called a guest, whose queues hang below the
 * lender's root in a tier behind all of the lender's own. From there on it is
 * ordinary work, and a grant to any twin counts for all of them.
 */
#include "core/sched/sched.h"

/* A guest may be killed at any time, so it is never a master or one of a gang. */
static bool may_borrow(const struct lm_request_state *req)
{
	return !lm_request_is_master(req) && !lm_request_is_gated(req) &&
	       !req->node && !lm_res_is_zero(lm_request_size(req));
}

static void add_twin(struct lm_sched *s, struct lm_request_state *req)
{
	struct lm_request_state *twin;
	struct lm_app *guest;

	if (lm_app_get_in(s, req->app, true, &guest))
		return;
	if (!guest->books.nr_pending)
		lm_app_began_asking(s, guest);
	if (lm_request_create(s, guest, lm_request_priority(req),
			      req->allocation_id, &twin))
		return;
	twin->original = req;
	twin->next_twin = req->next_twin;
	req->next_twin = twin;
	lm_twin_copy(s, twin);
}

void lm_request_lend(struct lm_sched *s, struct lm_request_state *req)
{
	u64 missing = may_borrow(req) ? s->global->lenders : 0;

	for (struct lm_request_state *twin = req->next_twin, *next; twin;
	     twin = next) {
		u64 bit = 1ULL << twin->app->partition;

		next = twin->next_twin;
		if (!(missing & bit))
			lm_request_destroy(lm_sched_of(s, twin->app), twin);
		missing &= ~bit;
	}
	for (; missing && req->count; missing &= missing - 1)
		add_twin(s->global->partitions[__builtin_ctzll(missing)], req);
}

void lm_app_lend(struct lm_sched *s, struct lm_app *app)
{
	lm_for_each_request(req, s, app)
		lm_request_lend(s, req);
}
