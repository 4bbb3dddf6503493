// SPDX-License-Identifier: Apache-2.0
/*
 * What each container uses, and will use. A node reports only a total, but that
 * is linear in the curves of the applications that run there:
 *
 *	total = sum over containers and ages of size x reached(age) x rise(age)
 *
 * So each report is one step of a Kalman filter without covariances. The error
 * goes to each rise by its weight in the total and by the doubt about it.
 */
#include <math.h>

#include "core/class/usage/usage.h"

/* The variance of each rise, before anything is known. */
#define APP_DOUBT   0.01
#define USUAL_DOUBT 0.003

#define FORGETTING 1e-3 /* of what is known, at each report */
#define NOISE	   0.1 /* in one container's use, as a part of its ask */

#define MAX_COUNTED 256 /* tasks */

/* When each rise is complete. */
static const int ages_s[LM_NR_AGES] = { 0,  8,	 16,  24,  32,	48, 64,
					96, 128, 192, 256, 384, 512 };

static double reached(int k, s64 age_ms)
{
	double age_s = age_ms / 1000.0;

	if (!k || age_s >= ages_s[k])
		return 1;
	return lm_fmax(age_s - ages_s[k - 1], 0) / (ages_s[k] - ages_s[k - 1]);
}

static double rise(const struct lm_sched *s, const struct lm_app *app, int k)
{
	return lm_usage(s)->usual.rise[k] +
	       (app ? lm_app_usage(app)->own.rise[k] : 0);
}

double lm_forecast_part(const struct lm_sched *s, const struct lm_app *app,
			s64 age_ms)
{
	double part = 0;

	for (int k = 0; k < LM_NR_AGES; k++)
		part += reached(k, age_ms) * rise(s, app, k);
	return lm_fclamp(part, 0, 1);
}

/*
 * The first tasks to finish are the shortest, so their mean is trusted only as far
 * as they outnumber those that have already run for longer.
 */
void lm_forecast_finished(const struct lm_sched *s,
			  const struct lm_container *done)
{
	struct lm_app_usage *seen = lm_app_usage(done->app);
	float error = lm_age_ms(s, done) - seen->life_ms, part;
	struct lm_container *c;
	int longer = 0;

	seen->life_spread_ms += (fabsf(error) - seen->life_spread_ms) / 4;
	seen->life_ms += seen->finished++ ? error / 4 : error;
	lm_list_for_each(c, &done->app->containers, app_link) {
		if (lm_age_ms(s, c) < seen->life_ms || longer == MAX_COUNTED)
			break;
		longer += c != done && !(c->flags & LM_CONTAINER_MASTER);
	}
	part = 1 -
	       longer / (float)(longer + lm_min(seen->finished, MAX_COUNTED));
	seen->trust = powf(part, 4);
}

double lm_forecast_stays(const struct lm_sched *s, const struct lm_container *c,
			 s64 ahead_ms)
{
	const struct lm_app_usage *seen = lm_app_usage(c->app);
	double left_ms = seen->life_ms + 2 * seen->life_spread_ms -
			 lm_age_ms(s, c);

	/* One that has outlived its kind may run for ever. */
	return left_ms > 0 && left_ms <= ahead_ms ? 1 - seen->trust : 1;
}

double lm_forecast_mb(const struct lm_sched *s, const struct lm_container *c,
		      s64 ahead_ms)
{
	return lm_container_size(c)->v[LM_MEMORY_MB] *
	       lm_forecast_part(s, c->app, lm_age_ms(s, c) + ahead_ms);
}

/* Adds @mb to a curve's @weight in a total. Return: what that adds to its variance. */
static double weigh(float *weight, double mb, double doubt)
{
	*weight += mb;
	return doubt * mb * (2 * *weight - mb);
}

/* It clears @weight for the next report. */
static void correct(struct lm_curve *curve, float *weight, double first_doubt,
		    double error, double variance)
{
	for (int k = 0; k < LM_NR_AGES; k++) {
		double unknown = 1 - curve->known[k];
		double gain = first_doubt * unknown * weight[k] / variance;

		curve->rise[k] += gain * error;
		curve->known[k] += gain * weight[k] * unknown -
				   FORGETTING * curve->known[k];
		weight[k] = 0;
	}
}

double lm_forecast_learn(struct lm_sched *s, const struct lm_node *node)
{
	double error = lm_gauge(node)->use.memory_mb, variance = 1;
	struct lm_curve *usual = &lm_usage(s)->usual;
	float usual_weight[LM_NR_AGES] = { 0 };
	struct lm_app_usage *seen;
	struct lm_container *c;

	lm_list_for_each(c, &node->containers, node_link) {
		double size = lm_container_size(c)->v[LM_MEMORY_MB];
		s64 age_ms = lm_age_ms(s, c);

		seen = c->app ? lm_app_usage(c->app) : NULL;
		variance += NOISE * NOISE * size * size;
		for (int k = 0; k < LM_NR_AGES; k++) {
			double mb = size * reached(k, age_ms);

			error -= mb * rise(s, c->app, k);
			variance += weigh(&usual_weight[k], mb,
					  USUAL_DOUBT * (1 - usual->known[k]));
			if (seen)
				variance += weigh(
					&seen->weight[k], mb,
					APP_DOUBT * (1 - seen->own.known[k]));
		}
	}
	correct(usual, usual_weight, USUAL_DOUBT, error, variance);
	lm_list_for_each(c, &node->containers, node_link) {
		seen = c->app ? lm_app_usage(c->app) : NULL;
		if (seen && seen->weight[0])
			correct(&seen->own, seen->weight, APP_DOUBT, error,
				variance);
	}
	return error;
}
