// SPDX-License-Identifier: Apache-2.0
/*
 * The risk that a local grant is local in name only.
 *
 * A master gives counts for hosts and racks, and does not say which hosts have the
 * replicas of one task. It withdraws a placed task's other replicas only a call or
 * two later, and until then they look like any others. But the sums tell how many
 * such replicas there are:
 *
 *	stale = sum of the hosts' counts - replicas a task x count at LM_ANYWHERE
 *
 * They also tell how many of a task's replicas share a rack, and so how likely a
 * stale one is to lie in the rack of the grant that made it stale.
 */
#include "core/pick/pick.h"

/* Up to this, a grant is worth its risk even if another could have the room. */
#define FAIR_RISK 0.1

/* An application that goes this long without a grant takes any risk. */
#define DESPAIR_MS 20000

double lm_request_risk(const struct lm_request_state *req,
		       const struct lm_node *node)
{
	const struct lm_replicas *seen = &req->replicas;
	u32 served = lm_request_served(req), near = 0, far = 0;
	double in_rack, chance, tasks, risk = 1;
	u32 count;

	if (likely(!served))
		return 0;
	/* The tasks that one host counts are all different, so its own grants are no risk. */
	for (u32 i = 1; i <= lm_min(served, LM_GRANTS_KEPT); i++) {
		u32 at = (seen->next - i) % LM_GRANTS_KEPT;

		if (seen->racks[at] != lm_place_mark(node->rack))
			far++;
		else if (seen->hosts[at] != lm_place_mark(node->host))
			near++;
	}
	tasks = req->count + served;
	in_rack = lm_fmax(
		seen->each * tasks / lm_fmax(seen->in_racks * tasks, 1), 1);
	chance = near * (in_rack - 1) /
			 lm_fmax((lm_prefs_find(&req->prefs, node->rack->id)
					  ->count +
				  near) * in_rack -
					 near,
				 1) +
		 far * (seen->each - in_rack) / seen->sums[LM_HOST];
	chance = lm_fmin(chance * served / lm_min(served, LM_GRANTS_KEPT), 1);
	/* The grant is wasted only if every task that wants the host has been served. */
	count = lm_prefs_find(&req->prefs, node->host->id)->count;
	if (served <= LM_GRANTS_KEPT && count > near + far)
		return 0;
	while (count-- && risk > FAIR_RISK / 100)
		risk *= chance;
	return risk;
}

double lm_app_fair_risk(const struct lm_sched *s, const struct lm_app *app)
{
	return FAIR_RISK +
	       (double)(lm_now(s) - lm_max(app->granted_ms, app->asking_ms)) /
		       DESPAIR_MS;
}

bool lm_app_is_patient(const struct lm_sched *s, const struct lm_app *app)
{
	return lm_now(s) - app->asking_ms < s->tun.patience_ms;
}
