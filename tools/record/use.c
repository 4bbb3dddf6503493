// SPDX-License-Identifier: Apache-2.0
/*
 * What each container uses, from its node's total. The total is divided in
 * proportion to what each is expected to use: its size, times the part of their
 * size that its application's containers have been using. That part then moves
 * towards the result. An application meets other neighbours on each node, so its
 * own part emerges; two that always run together cannot be told apart.
 */
#include <math.h>
#include <sys/param.h>

#include "tools/record/events.h"

#define SAMPLE_MS   INT64_C(3000) /* as often as a NodeManager measures */
#define MOST_ROUNDS 4 /* while nothing is recorded */
#define LEARNING    0.5
#define LEAST_PART  0.01
#define MOST_PART   100

/* A container shows in a total only once that has been measured again. */
static double expected(const struct history_container *c, int resource,
		       int64_t at_ms)
{
	return fmax((double)c->size.v[resource], 1) *
	       c->app->use_part[c->master][resource] *
	       fmin((double)(at_ms - c->start_ms) / SAMPLE_MS, 1);
}

/* Likewise one that has ended, half of the time. */
void use_note_end(const struct history_container *c, int64_t now_ms)
{
	for (int r = 0; r <= LM_VCORES; r++)
		c->node->use_gone[r] += expected(c, r, now_ms) / 2;
}

static void learn(struct history_container *c, int resource, double weight,
		  double scale)
{
	double *part = &c->app->use_part[c->master][resource];

	*part *= 1 + LEARNING * weight * (fmin(scale, 2) - 1);
	*part = fmin(fmax(*part, LEAST_PART), MOST_PART);
}

static void sample_node(struct history *h, struct history_node *node,
			int64_t at_ms)
{
	const double total[] = { node->use.containers[LM_MEMORY_MB],
				 node->use.containers[LM_VCORES] / 1000.0 };
	double sum[] = { node->use_gone[0], node->use_gone[1] };
	struct history_container *c;

	LIST_FOREACH(c, &node->containers, on_node)
		for (int r = 0; r <= LM_VCORES; r++)
			sum[r] += c->use[r] = expected(c, r, at_ms);
	LIST_FOREACH(c, &node->containers, on_node) {
		struct history_sample sample = {
			MAX(h->sampled_ms, c->start_ms), at_ms, c->use
		};

		if (c->start_ms >= at_ms || c->stale)
			continue;
		for (int r = 0; r <= LM_VCORES; r++) {
			learn(c, r, c->use[r] / sum[r], total[r] / sum[r]);
			c->use[r] *= total[r] / sum[r];
		}
		history_tell(h, use, c, &sample);
	}
}

void use_advance(struct history *h, int64_t to_ms)
{
	h->sampled_ms = MAX(h->sampled_ms, h->now_ms - h->now_ms % SAMPLE_MS);
	for (int round = 1; h->sampled_ms + SAMPLE_MS <= to_ms; round++) {
		int64_t at_ms = round < MOST_ROUNDS ?
					h->sampled_ms + SAMPLE_MS :
					to_ms - to_ms % SAMPLE_MS;
		struct history_node *node;

		TAILQ_FOREACH(node, &h->nodes, link) {
			if (node->has_use)
				sample_node(h, node, at_ms);
			node->use_gone[0] = node->use_gone[1] = 0;
		}
		h->sampled_ms = at_ms;
	}
}
