// SPDX-License-Identifier: Apache-2.0
#include "core/class/plan/speed.h"

#include <math.h>
#include <stdio.h>

#define MAX_SAMPLES (1 << 22)

/* Older runs fade, so that a node which slows down is noticed. */
#define NODE_MEMORY   16
#define NOISE_MEMORY  256
#define LEAST_REPEATS 4

static void forget(struct lm_planner *planner, struct lm_kind **slot)
{
	if (!*slot)
		return;
	planner->nr_samples -= (*slot)->nr_samples;
	lm_free((*slot)->samples);
	lm_free(*slot);
	*slot = NULL;
}

struct lm_kind *lm_kind_of(struct lm_sched *s, struct lm_app *app)
{
	for (int i = 0; app->kind && !lm_app_kind(app) && i < LM_MAX_KINDS;
	     i++) {
		struct lm_kind *kind = lm_planner(s)->kinds[i];

		if (kind && !strcmp(kind->name, app->kind)) {
			lm_app_kind(app) = kind;
			kind->nr_apps++;
		}
	}
	return lm_app_kind(app);
}

/* A free slot, or else that of the idle kind which was used longest ago. */
static struct lm_kind **free_slot(struct lm_planner *planner)
{
	struct lm_kind **oldest = NULL;

	for (struct lm_kind **slot = planner->kinds;
	     slot < planner->kinds + LM_MAX_KINDS; slot++) {
		if (!*slot)
			return slot;
		if (!(*slot)->nr_apps &&
		    (!oldest || (*slot)->used_ms < (*oldest)->used_ms))
			oldest = slot;
	}
	if (oldest)
		forget(planner, oldest);
	return oldest;
}

static struct lm_kind *add_kind(struct lm_sched *s, struct lm_app *app)
{
	struct lm_kind **slot = free_slot(lm_planner(s));
	struct lm_kind *kind = slot ? lm_zalloc(sizeof(*kind)) : NULL;

	if (!kind)
		return NULL;
	snprintf(kind->name, LM_MAX_NAME, "%s", app->kind ?: "");
	kind->nr_apps = 1;
	return lm_app_kind(app) = *slot = kind;
}

static struct lm_sample *sample_of(const struct lm_sched *s,
				   const struct lm_kind *kind,
				   const struct lm_node *node)
{
	u32 index = lm_pool_index(&s->global->pools[LM_POOL_NODES], node);

	if (index >= kind->nr_samples ||
	    kind->samples[index].node_seq != node->seq)
		return NULL;
	return &kind->samples[index];
}

static struct lm_sample *sample_for(struct lm_sched *s, struct lm_kind *kind,
				    const struct lm_node *node)
{
	u32 index = lm_pool_index(&s->global->pools[LM_POOL_NODES], node);
	size_t before = kind->nr_samples;

	if (index >= before) {
		if (lm_planner(s)->nr_samples > MAX_SAMPLES ||
		    lm_array_reserve(&kind->samples, &kind->nr_samples,
				     index + 1))
			return NULL;
		memset(kind->samples + before, 0,
		       (kind->nr_samples - before) * sizeof(*kind->samples));
		lm_planner(s)->nr_samples += kind->nr_samples - before;
	}
	if (!sample_of(s, kind, node))
		kind->samples[index] =
			(struct lm_sample){ .node_seq = node->seq };
	return &kind->samples[index];
}

void lm_speed_learn(struct lm_sched *s, struct lm_container *c, u32 flags)
{
	struct lm_sample *sample;
	struct lm_app *app = c->app;
	struct lm_kind *kind;
	double error;

	if (!(flags & LM_RELEASE_FINISHED) ||
	    (c->flags & (LM_CONTAINER_MASTER | LM_CONTAINER_RECOVERED)) ||
	    (!app->kind && app->queue->conf.policy != LM_POLICY_PLAN))
		return;
	kind = lm_kind_of(s, app) ?: add_kind(s, app);
	sample = kind ? sample_for(s, kind, c->node) : NULL;
	if (!sample)
		return;
	kind->used_ms = lm_now(s);
	error = log(lm_max(kind->used_ms - c->started_ms, 1)) -
		sample->mean_log;
	if (sample->count) {
		double variance = error * error * sample->count /
				  (sample->count + 1.0);

		kind->nr_repeats += kind->nr_repeats < NOISE_MEMORY;
		kind->noise += (variance - kind->noise) / kind->nr_repeats;
	}
	sample->count += sample->count < UINT32_MAX;
	sample->mean_log += error / lm_min(sample->count, NODE_MEMORY);
}

static double noise_in(const struct lm_kind *kind,
		       const struct lm_sample *sample)
{
	return kind->noise / lm_min(sample->count, NODE_MEMORY);
}

void lm_kind_summarise(struct lm_sched *s, struct lm_kind *kind)
{
	double nr = 0, sum = 0, squares = 0, noise = 0;
	struct lm_node *node;

	lm_for_each_node(node, s) {
		const struct lm_sample *sample = sample_of(s, kind, node);

		if (!sample)
			continue;
		nr++;
		sum += sample->mean_log;
		squares += sample->mean_log * sample->mean_log;
		noise += noise_in(kind, sample);
	}
	kind->spread = 0;
	if (nr == 0)
		return;
	kind->mean_log = sum / nr;
	/* Twice the noise, so that chance alone seldom makes like nodes look unlike. */
	if (kind->nr_repeats >= LEAST_REPEATS)
		kind->spread =
			lm_fmax((squares - sum * sum / nr - 2 * noise) / nr, 0);
}

double lm_kind_estimate_ms(const struct lm_sched *s, const struct lm_kind *kind,
			   const struct lm_node *node)
{
	const struct lm_sample *sample = sample_of(s, kind, node);
	double estimate = kind->mean_log;

	if (sample && kind->spread > 0)
		estimate += (sample->mean_log - estimate) * kind->spread /
			    (kind->spread + noise_in(kind, sample));
	return exp(estimate + kind->noise / 2);
}

void lm_speed_app_ending(struct lm_sched *s, struct lm_app *app)
{
	struct lm_kind *kind = lm_app_kind(app);

	lm_app_kind(app) = NULL;
	if (!kind || --kind->nr_apps || *kind->name)
		return;
	for (int i = 0; i < LM_MAX_KINDS; i++)
		if (lm_planner(s)->kinds[i] == kind)
			forget(lm_planner(s), &lm_planner(s)->kinds[i]);
}

void lm_speed_exit(struct lm_sched *s)
{
	for (int i = 0; i < LM_MAX_KINDS; i++)
		forget(lm_planner(s), &lm_planner(s)->kinds[i]);
}

/* It drops the lock for each callback, and stops if the kind goes meanwhile. */
static int walk_kind(struct lm_sched *s, int slot, lm_speed_fn fn, void *ctx)
{
	struct lm_kind *kind = lm_planner(s)->kinds[slot];
	struct lm_speed speed = LM_INIT(lm_speed, .node = 0);
	struct lm_node *node;
	int ret = 0;

	lm_kind_summarise(s, kind);
	lm_for_each_node(node, s) {
		const struct lm_sample *sample = sample_of(s, kind, node);

		if (!sample)
			continue;
		speed.node = node->id;
		speed.speed = exp(kind->mean_log - sample->mean_log);
		speed.mean_ms = exp(sample->mean_log);
		speed.samples = sample->count;
		snprintf(speed.host, LM_MAX_NAME, "%s", node->host->name);
		snprintf(speed.kind, LM_MAX_NAME, "%s", kind->name);
		lm_unlock(s);
		ret = fn(ctx, &speed);
		lm_lock(s);
		if (ret || lm_planner(s)->kinds[slot] != kind)
			break;
	}
	return ret;
}

int lm_speed_walk(struct lm_sched *s, lm_speed_fn fn, void *ctx)
{
	struct lm_sched *each;
	int ret = 0;

	if (!s || !fn)
		return -EINVAL;
	lm_lock(s);
	lm_for_each_partition(each, s)
		for (int i = 0; !ret && i < LM_MAX_KINDS; i++)
			if (lm_planner(each)->kinds[i])
				ret = walk_kind(each, i, fn, ctx);
	lm_unlock(s);
	return ret;
}
