// SPDX-License-Identifier: Apache-2.0
/*
 * The risk that a local grant is local in name only.
 *
 * A master gives counts for hosts and racks, and does not say which hosts have the
 * replicas of one task. It withdraws a placed task's other replicas only a call or
 * two later, and until then they look like any others. But a task's hosts all come
 * in one ask. And the sums of the counts tell how many replicas a task has, and how
 * many of them share a rack, which says where the stale ones are likely to lie.
 */
#include "core/pick/pick.h"

/* Up to this, a grant is worth its risk even if another could have the room. */
#define FAIR_RISK 0.02

/* With up to this much more, it is still better than leaving the room idle. */
#define SPARE_RISK 0.08

/* An application that goes this long without a grant takes any risk. */
#define DESPAIR_MS 20000

double lm_request_risk(const struct lm_request_state *req,
		       const struct lm_node *node)
{
	const struct lm_replicas *seen = req->replicas;
	u32 served = req->served, nr = lm_min(served, LM_GRANTS_KEPT);
	double in_rack, chance, risk = 1, near = 0, far = 0, weight = 1;
	const struct lm_pref *host, *rack;
	u32 count, suspects = 0;

	if (likely(!served))
		return 0;
	host = lm_prefs_find(&req->prefs, node->host->id);
	rack = lm_prefs_find(&req->prefs, node->rack->id);
	if (seen->sizes[host->batch] < UINT8_MAX)
		weight =
			lm_fmax((double)seen->sums[LM_HOST] /
					lm_max(seen->sizes[host->batch] - 1, 1),
				1);
	for (u32 i = 1; i <= nr; i++) {
		struct lm_kept_grant grant =
			seen->kept[(u8)(seen->next - i) % LM_GRANTS_KEPT];
		bool remote = grant.batch == LM_BATCHES;

		/* The tasks that one host counts are all different, and a task lies in one batch. */
		if (grant.host == lm_place_mark(node->host) ||
		    (!remote && (grant.batch != host->batch ||
				 seen->sizes[host->batch] == 1)))
			continue;
		*(grant.rack == lm_place_mark(node->rack) ? &near : &far) +=
			remote ? 1 : weight;
		suspects++;
	}
	if (served == nr && host->count > suspects)
		return 0;
	in_rack = lm_fmax(seen->each / lm_fmax(seen->in_racks, 1), 1);
	chance = near * (in_rack - 1) /
			 lm_fmax((rack ? rack->count : 0) * in_rack +
					 suspects * (in_rack - 1),
				 1) +
		 far * (seen->each - in_rack) / seen->sums[LM_HOST];
	chance = lm_fmin(chance * served / nr, 1);
	/* The grant is wasted only if every task that wants the host has been served. */
	for (count = host->count; count-- && risk > FAIR_RISK / 100;)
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

/* With a backlog another can use the room. One that would go remote has nothing to lose. */
bool lm_app_avoids_risk(const struct lm_sched *s, const struct lm_app *app,
			double risk)
{
	return app->reach == LM_NODE_LOCAL &&
	       risk > lm_app_fair_risk(s, app) + SPARE_RISK &&
	       (lm_app_is_patient(s, app) || lm_has_backlog(s));
}
