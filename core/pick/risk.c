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
#include <math.h>

#include "core/pick/pick.h"

/*
 * The most risk that an application takes, which is when it holds none of its share.
 * The second part is divided among its pending tasks, or the last few would be slow.
 */
#define FAIR_RISK 0.04
#define TAIL_RISK 6

#define NO_RISK 1e-5

/* A master that has been silent for this long after a grant withdraws nothing. */
#define SILENT_MS 5000

/* The newest has an @age of 1. */
static struct lm_kept_grant kept(const struct lm_replicas *seen, u32 age)
{
	return seen->kept[(u8)(seen->next - age) % LM_GRANTS_KEPT];
}

static struct lm_tally *tally_of(struct lm_replicas *seen, u32 rack_mark)
{
	return &seen->racks[rack_mark % ARRAY_SIZE(seen->racks)];
}

/*
 * Return: whether its tasks have three replicas in two racks, and are few enough for racks
 * to differ. Grants are counted back in, so that the tallies hold until the next ask.
 */
static bool tally_racks(const struct lm_sched *s,
			const struct lm_request_state *req)
{
	struct lm_replicas *seen = req->replicas;
	s64 tasks = (s64)req->count + req->served;
	const struct lm_pref *pref;

	if (seen->sums[LM_HOST] + req->served != 3 * tasks ||
	    seen->sums[LM_RACK] + req->served > 2 * tasks ||
	    req->served > LM_GRANTS_KEPT || 3 * tasks > UINT8_MAX)
		return false;
	if (seen->tallied)
		return true;
	memset(seen->racks, 0, sizeof(seen->racks));
	lm_prefs_for_each(pref, &req->prefs) {
		if (lm_place_type(pref->place) == LM_RACK)
			tally_of(seen, lm_place_mark(pref->place))->tasks +=
				pref->count;
		else
			tally_of(seen,
				 lm_place_mark(
					 lm_place_at(s, pref->place)->rack))
				->replicas += pref->count;
	}
	for (u32 age = 1; age <= req->served; age++) {
		tally_of(seen, kept(seen, age).rack)->tasks++;
		tally_of(seen, kept(seen, age).rack)->replicas++;
	}
	return seen->tallied = true;
}

/*
 * HDFS puts one replica alone and a pair in another rack, so a rack has as many pairs as
 * it has more replicas than tasks. Return: the part of its replicas that are in pairs.
 */
static float paired(const struct lm_tally *rack)
{
	return lm_clamp(2 * (rack->replicas - rack->tasks), 0, rack->replicas) /
	       (float)lm_max(rack->replicas, 1);
}

double lm_request_risk(const struct lm_sched *s,
		       const struct lm_request_state *req,
		       const struct lm_node *node)
{
	struct lm_replicas *seen = req->replicas;
	u32 served = req->served, nr = lm_min(served, LM_GRANTS_KEPT);
	u8 rack = lm_place_mark(node->rack->id);
	double in_rack, chance, risk = 1, near = 0, far = 0, weight = 1, here;
	const struct lm_pref *host, *tasks;
	u32 count, suspects = 0;
	bool exact;

	if (likely(!served) || lm_now(s) - seen->heard_ms > SILENT_MS)
		return 0;
	host = lm_prefs_find(&req->prefs, node->host->id);
	if (served == nr && host->count > nr)
		return 0;
	if (seen->sizes[host->batch] < UINT8_MAX)
		weight =
			lm_fmax((double)seen->sums[LM_HOST] /
					lm_max(seen->sizes[host->batch] - 1, 1),
				1);
	exact = tally_racks(s, req);
	here = exact ? paired(tally_of(seen, rack)) : 0;
	for (u32 age = 1; age <= nr; age++) {
		struct lm_kept_grant grant = kept(seen, age);
		bool remote = grant.batch == LM_BATCHES;
		double odds = remote ? 1 : weight, there;

		/* The tasks that one host counts are all different, and a task lies in one batch. */
		if (grant.host == lm_place_mark(node->host->id) ||
		    (!remote && (grant.batch != host->batch ||
				 seen->sizes[host->batch] == 1)))
			continue;
		/* Replicas in two racks are of one task only if just one of them is in a pair. */
		if (exact && !remote && grant.rack != rack) {
			there = paired(tally_of(seen, grant.rack));
			odds *= 2 * (here * (1 - there) + there * (1 - here));
		}
		*(grant.rack == rack ? &near : &far) += odds;
		suspects++;
	}
	if (served == nr && host->count > suspects)
		return 0;
	in_rack = lm_fmax(seen->each / lm_fmax(seen->in_racks, 1), 1);
	tasks = exact ? NULL : lm_prefs_find(&req->prefs, node->rack->id);
	near *= exact ? here / lm_max(tally_of(seen, rack)->replicas - 1, 1) :
			(in_rack - 1) /
				lm_fmax((tasks ? tasks->count : 0) * in_rack +
						suspects * (in_rack - 1),
					1);
	far *= (seen->each - in_rack) / seen->sums[LM_HOST];
	chance = lm_fmin((near + far) * served / nr, 1);
	/* The grant is wasted only if every task that wants the host has been served. */
	for (count = host->count; count-- && risk > NO_RISK;)
		risk *= chance;
	return risk > NO_RISK ? risk : 0;
}

double lm_app_fair_risk(const struct lm_sched *s, const struct lm_app *app)
{
	const struct lm_order *order = app->group->order;
	double used = lm_measure(s, order, &app->books.used);
	double due = lm_app_share(s, app) ?:
			     used + lm_measure(s, order, &app->books.pending);

	double lack = used < due ? 1 - used / due : 0;

	return lack * (FAIR_RISK + TAIL_RISK * sqrt(lack) /
					   lm_max(app->books.nr_pending, 1));
}

bool lm_app_is_patient(const struct lm_sched *s, const struct lm_app *app)
{
	return lm_now(s) - app->asking_ms < s->tun.patience_ms;
}

/* With a backlog another can use the room. One that would go remote has nothing to lose. */
bool lm_app_avoids_risk(const struct lm_sched *s, const struct lm_app *app)
{
	return app->reach == LM_NODE_LOCAL &&
	       (lm_app_is_patient(s, app) || lm_has_backlog(s));
}
