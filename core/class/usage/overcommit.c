// SPDX-License-Identifier: Apache-2.0
/*
 * Overcommit: extra capacity for a node whose containers use less than they
 * asked for. Firm containers always fit the node's own size, so those on extra
 * room are simply the newest of the rest.
 *
 * Two lines are drawn under the node's size. Containers are killed if the use
 * of the next few seconds would pass the first, which leaves room for the jumps
 * that reports have shown. More is granted while the use of the next minutes
 * stays under the second, which moves so that kills lose about LOSS of the work.
 */
#include <inttypes.h>
#include <math.h>

#include "core/class/usage/usage.h"

#define SOON_MS	    5000 /* until a kill after the next report takes effect */
#define FURTHEST_MS 128000

#define JUMPS_MS     50000.0 /* for which they are remembered */
#define JUMPS_MARGIN 1.5 /* standard deviations */
#define LEAST_MARGIN 0.015 /* of the node's size */
#define NEAR_PART    0.85 /* of its size, below which no forecast kills */

#define LOSS	      0.007
#define CAUTION_MS    130000.0 /* of all the work lost, which adds 1 to it */
#define LEAST_CAUTION 0.01
#define MOST_CAUTION  0.2

/* Newcomers are never counted on to use less than this part of their ask. */
#define LEAST_PART 0.3

/* A container this old is taken to show its whole use of processors. */
#define CPU_SETTLES_MS 10000.0

/**
 * struct view - a node, just after a report
 * @scale:   What its containers use, over what their curves say.
 * @squares: The sum of their squared sizes, since their jumps partly cancel.
 */
struct view {
	struct lm_sched *s;
	struct lm_node *node;
	double size_mb;
	double scale;
	double squares;
};

static s64 size_mb(const struct lm_container *c)
{
	return lm_container_size(c)->v[LM_MEMORY_MB];
}

static bool is_leaving(const struct lm_container *c)
{
	return !c->app || (lm_container_is_evicting(c) &&
			   !(c->victim && c->victim->beneficiary));
}

static double container_mb(const struct view *v, const struct lm_container *c,
			   s64 ahead_ms)
{
	if (is_leaving(c))
		return 0;
	return lm_forecast_stays(v->s, c, ahead_ms) *
	       (lm_forecast_mb(v->s, c, ahead_ms) +
		(v->scale - 1) * lm_forecast_mb(v->s, c, 0));
}

static double node_mb(const struct view *v, s64 ahead_ms)
{
	struct lm_container *c;
	double sum = 0;

	lm_list_for_each(c, &v->node->containers, node_link)
		sum += container_mb(v, c, ahead_ms);
	return sum;
}

/* @mb_ms is work that was lost or, if negative, that might have been. */
static void count_loss(const struct view *v, double mb_ms)
{
	double caution =
		lm_usage(v->s)->caution +
		mb_ms / (CAUTION_MS * v->s->cluster.nr_nodes * v->size_mb);

	lm_usage(v->s)->caution = lm_fclamp(caution, LEAST_CAUTION,
					    MOST_CAUTION);
}

static void reclaim(const struct view *v, double limit_mb)
{
	const struct lm_list *head = &v->node->containers;
	double now_mb = node_mb(v, 0), soon_mb = node_mb(v, SOON_MS);
	double asked_mb = 0;
	struct lm_container *c;

	lm_list_for_each(c, head, node_link)
		asked_mb += is_leaving(c) ? 0 : size_mb(c);
	for (struct lm_list *at = head->prev;
	     at != head && asked_mb > v->size_mb &&
	     fmax(now_mb, soon_mb) > limit_mb;
	     at = at->prev) {
		c = container_of(at, struct lm_container, node_link);
		if (is_leaving(c) || lm_container_is_firm(c) ||
		    lm_victim_reserve(c))
			continue;
		asked_mb -= size_mb(c);
		now_mb -= container_mb(v, c, 0);
		soon_mb -= container_mb(v, c, SOON_MS);
		count_loss(v,
			   (double)size_mb(c) * (lm_now(v->s) - c->started_ms));
		lm_victim_kill(v->s, c, NULL, LM_CAUSE_OVERCOMMIT);
		lm_usage(v->s)->reclaimed++;
		lm_log(v->s, LM_LOG_INFO,
		       "killing container %" PRIu64
		       " of %s on %s, which is on extra room while memory runs short",
		       c->id, c->app->name, c->node->host->name);
	}
}

/* Kills what it must. Return: the use at which it would. */
static double guard(const struct view *v, double error_mb, s64 elapsed_ms)
{
	struct lm_gauge *gauge = lm_gauge(v->node);
	struct lm_usage *usage = lm_usage(v->s);
	double jump = lm_fmax(error_mb - gauge->excess_mb, 0), limit_mb;
	double weight = elapsed_ms /
			(JUMPS_MS * lm_max(v->s->cluster.nr_nodes, 2));

	usage->jumps += (lm_fmin(jump * jump / v->squares, 1) - usage->jumps) *
			weight;
	limit_mb = v->size_mb -
		   lm_fmax(LEAST_MARGIN * v->size_mb,
			   JUMPS_MARGIN * sqrt(usage->jumps * v->squares));
	if (gauge->use.memory_mb >= NEAR_PART * v->size_mb)
		reclaim(v, limit_mb);
	return limit_mb;
}

/* How much more may be asked, if the newcomers are like the usual. */
static double spare_mb(const struct view *v, double limit_mb)
{
	double asked = lm_node_used(v->node).v[LM_MEMORY_MB],
	       spare = v->size_mb;
	double unused = lm_fmax(asked - node_mb(v, 0), 0);
	double one = asked / lm_max(v->node->nr_containers, 1);

	limit_mb -= lm_usage(v->s)->caution *
		    (unused * unused / v->size_mb + 3 * sqrt(v->squares));
	for (s64 ahead_ms = FURTHEST_MS; 2 * ahead_ms > SOON_MS;
	     ahead_ms /= 2) {
		double part = lm_forecast_part(v->s, NULL, ahead_ms);
		double mb = node_mb(v, ahead_ms);
		double more = (limit_mb - mb) / lm_fmax(part, LEAST_PART);

		/* Tasks that start together also jump together, so go by steps. */
		more -= lm_fmax(more - one, 0) * 0.6;
		spare = lm_fmin(spare, lm_fmin(more, v->size_mb - mb));
	}
	return spare;
}

void lm_overcommit(struct lm_sched *s, struct lm_node *node, s64 elapsed_ms)
{
	const struct lm_res *size = &node->capacity;
	struct view v = { s, node, lm_max(size->v[LM_MEMORY_MB], 1), 1, 1 };
	double asked = lm_node_used(node).v[LM_MEMORY_MB], expected = 1,
	       settled = 0;
	double error = lm_forecast_learn(s, node), most[LM_USUAL_RES], spare,
	       growth;
	struct lm_gauge *gauge = lm_gauge(node);
	struct lm_container *c;

	lm_list_for_each(c, &node->containers, node_link) {
		expected += lm_forecast_mb(s, c, 0);
		v.squares += (double)size_mb(c) * size_mb(c);
		settled += size_mb(c) *
			   lm_fmin(lm_age_ms(s, c) / CPU_SETTLES_MS, 1);
	}
	v.scale = gauge->use.memory_mb / expected;
	count_loss(&v, -LOSS * asked * elapsed_ms);
	spare = spare_mb(&v, guard(&v, error, elapsed_ms));
	gauge->excess_mb = gauge->use.memory_mb - expected;

	/* More containers of any kind would use more of the processors. */
	growth = lm_usage(s)->cpu_limit / lm_fmax(gauge->cpu, 0.01) * settled /
		 (asked ?: 1);
	most[LM_VCORES] = lm_node_used(node).v[LM_VCORES] * growth;
	most[LM_MEMORY_MB] = lm_fmin(asked * growth, asked + spare);
	lm_for_each_res(r, LM_USUAL_RES)
		gauge->next_extra.v[r] = lm_fmax(
			lm_fmin(most[r], lm_usage(s)->max_ratio * size->v[r]) -
				size->v[r],
			0);
}
