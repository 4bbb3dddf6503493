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

/**
 * struct suspects - the last grants that may have served a task of one host
 * @local:  Node-local ones; likewise @remote. The first of each pair are in other racks.
 * @paired: lm_replicas.paired, summed over the local ones in other racks.
 */
struct suspects {
	u8 local[2], remote[2];
	u16 paired;
};

static struct lm_tally *tally_of(struct lm_replicas *seen, u32 rack_mark)
{
	return &seen->racks[rack_mark % ARRAY_SIZE(seen->racks)];
}

/* Grants are counted back in, so that the tallies hold until the next ask. */
static void tally_racks(const struct lm_sched *s,
			const struct lm_request_state *req)
{
	struct lm_replicas *seen = req->replicas;
	const struct lm_pref *pref;

	memset(seen->racks, 0, sizeof(seen->racks));
	lm_prefs_for_each(pref, &req->prefs) {
		bool is_rack = lm_place_type(pref->place) == LM_RACK;
		u32 rack = is_rack ? pref->place :
				     lm_place_at(s, pref->place)->rack;
		struct lm_tally *tally = tally_of(seen, lm_place_mark(rack));

		*(is_rack ? &tally->tasks : &tally->replicas) += pref->count;
	}
	for (u32 i = 0; i < req->served; i++) {
		tally_of(seen, seen->kept.rack[i])->tasks++;
		tally_of(seen, seen->kept.rack[i])->replicas++;
	}
	seen->tallied = true;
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

/* Whether its tasks have three replicas in two racks, and are few enough for racks to differ. */
static bool find_pairs(const struct lm_sched *s,
		       const struct lm_request_state *req)
{
	struct lm_replicas *seen = req->replicas;
	s64 tasks = (s64)req->count + req->served;

	if (seen->sums[LM_HOST] + req->served != 3 * tasks ||
	    seen->sums[LM_RACK] + req->served > 2 * tasks ||
	    req->served > LM_GRANTS_KEPT || 3 * tasks > UINT8_MAX)
		return false;
	if (!seen->tallied)
		tally_racks(s, req);
	for (u32 i = 0; !seen->weighed && i < req->served; i++)
		seen->paired[i] = UINT8_MAX *
				  paired(tally_of(seen, seen->kept.rack[i]));
	return seen->weighed = true;
}

/*
 * The tasks that one host counts are all different, and a task lies in one batch.
 * The loop has no branch, so that it is compiled to a few vector instructions.
 */
static struct suspects find_suspects(const struct lm_replicas *seen, u8 nr,
				     const struct lm_node *node, u8 batch)
{
	u8 host = lm_place_mark(node->host->id),
	   rack = lm_place_mark(node->rack->id);
	u8 local = 0, local_near = 0, remote = 0, remote_near = 0;
	u16 in_pairs = 0;

	if (seen->sizes[batch] == 1)
		batch = UINT8_MAX;
	for (u8 i = 0; i < LM_GRANTS_KEPT; i++) {
		u8 other = (i < nr) & (seen->kept.host[i] != host);
		u8 is_local = other & (seen->kept.batch[i] == batch);
		u8 is_remote = other & (seen->kept.batch[i] == LM_BATCHES);
		u8 near = seen->kept.rack[i] == rack;

		local += is_local & ~near;
		local_near += is_local & near;
		remote += is_remote & ~near;
		remote_near += is_remote & near;
		in_pairs += (u8)(seen->paired[i] & -(is_local & ~near));
	}
	return (struct suspects){ { local, local_near },
				  { remote, remote_near },
				  in_pairs };
}

static u32 nr_suspects(struct suspects of)
{
	return of.local[0] + of.local[1] + of.remote[0] + of.remote[1];
}

/**
 * struct odds - of a replica on one host
 * @near: The chance that any one suspect in its rack has served its task.
 * @far:  How many of the local suspects in other racks could have.
 */
struct odds {
	double near, far;
};

/* Replicas in two racks are of one task only if just one of them is in a pair. */
static struct odds odds_by_pairs(struct lm_replicas *seen,
				 const struct lm_node *node, struct suspects of)
{
	const struct lm_tally *rack = tally_of(seen,
					       lm_place_mark(node->rack->id));
	double here = paired(rack), there = of.paired / (double)UINT8_MAX;

	return (struct odds){ here / lm_max(rack->replicas - 1, 1),
			      2 * (here * (of.local[0] - there) +
				   there * (1 - here)) };
}

/* For any other layout, where a task has @in_rack replicas in each of its racks. */
static struct odds odds_by_sums(const struct lm_request_state *req,
				const struct lm_node *node, struct suspects of,
				double in_rack)
{
	const struct lm_pref *rack = lm_prefs_find(&req->prefs, node->rack->id);
	double replicas = (rack ? rack->count : 0) * in_rack +
			  nr_suspects(of) * (in_rack - 1);

	return (struct odds){ (in_rack - 1) / lm_fmax(replicas, 1),
			      of.local[0] };
}

double lm_request_risk(const struct lm_sched *s,
		       const struct lm_request_state *req,
		       const struct lm_node *node)
{
	struct lm_replicas *seen = req->replicas;
	u32 served = req->served, nr = lm_min(served, LM_GRANTS_KEPT);
	double in_rack, chance, risk = 1, weight = 1;
	const struct lm_pref *host;
	struct odds odds;
	struct suspects of;
	bool pairs;

	if (likely(!served) || lm_now(s) - seen->heard_ms > SILENT_MS)
		return 0;
	host = lm_prefs_find(&req->prefs, node->host->id);
	if (served == nr && host->count > nr)
		return 0;
	pairs = find_pairs(s, req);
	of = find_suspects(seen, nr, node, host->batch);
	if (served == nr && host->count > nr_suspects(of))
		return 0;
	if (seen->sizes[host->batch] < UINT8_MAX)
		weight =
			lm_fmax((double)seen->sums[LM_HOST] /
					lm_max(seen->sizes[host->batch] - 1, 1),
				1);
	in_rack = lm_fmax(seen->each / lm_fmax(seen->in_racks, 1), 1);
	odds = pairs ? odds_by_pairs(seen, node, of) :
		       odds_by_sums(req, node, of, in_rack);
	odds.near *= weight * of.local[1] + of.remote[1];
	odds.far = (weight * odds.far + of.remote[0]) * (seen->each - in_rack) /
		   seen->sums[LM_HOST];
	chance = lm_fmin((odds.near + odds.far) * served / nr, 1);
	/* The grant is wasted only if every task that wants the host has been served. */
	for (u32 count = host->count; count-- && risk > NO_RISK;)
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
