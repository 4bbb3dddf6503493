// SPDX-License-Identifier: Apache-2.0
/* What containers really use of their node. */
#include <math.h>

#include "tools/sim/sim.h"

/* As a NodeManager does by default. */
#define REPORT_MS 3000

static double container_use(const struct sim *sim, const struct container *c,
			    int resource)
{
	return trace_use_at(c->work.batch ? &c->work.batch->use :
					    &c->job->spec->master_use,
			    resource, sim->now_ms - c->start_ms,
			    (double)c->held.v[resource]);
}

/* What they would use if the node had no bounds. */
static double node_demand(const struct sim *sim, const struct node *node,
			  int resource)
{
	double sum = 0;

	for (uint32_t i = 0; i < node->nr_slots; i++)
		sum += container_use(sim, node->slots[i].container, resource);
	return sum;
}

void use_share_processors(struct sim *sim, struct node *node)
{
	double vcores = (double)node_spec(sim, node)->capacity.v[LM_VCORES];
	double crowding =
		fmax(node_demand(sim, node, LM_VCORES) / fmax(vcores, 1), 1);

	if (crowding == node->crowding)
		return;
	for (uint32_t i = 0; i < node->nr_slots; i++)
		container_stretch(sim, node->slots[i].container,
				  crowding / node->crowding);
	node->crowding = crowding;
}

static void report(struct sim *sim, struct node *node)
{
	double vcores = (double)node_spec(sim, node)->capacity.v[LM_VCORES];
	struct lm_use use = LM_INIT(lm_use, .memory_mb = 0);

	node->report_ms = sim->now_ms + REPORT_MS -
			  (sim->now_ms + (node - sim->nodes) * 1000) %
				  REPORT_MS;
	use.memory_mb = llround(fmin(node->used_mb, LM_MAX_AMOUNT));
	use.cpu = fmin(node_demand(sim, node, LM_VCORES) / fmax(vcores, 1), 1);
	sim_must(sim, lm_node_report_use, node_id(sim, node), &use);
}

void use_measure(struct sim *sim, struct node *node)
{
	double size_mb =
		fmax((double)node_spec(sim, node)->capacity.v[LM_MEMORY_MB], 1);
	double ms = node->beat_ms ? (double)(sim->now_ms - node->beat_ms) : 0;
	struct real_use *sums = &sim->real_use;

	sums->size += size_mb * ms;
	sums->used += node->used_mb * ms;
	sums->overloaded += node->used_mb > size_mb ? size_mb * ms : 0;
	node->used_mb = node_demand(sim, node, LM_MEMORY_MB);
	node->beat_ms = sim->now_ms;
	sums->peak = fmax(sums->peak, node->used_mb / size_mb);
	if (sim->now_ms >= node->report_ms)
		report(sim, node);
}

void use_add_figures(const struct sim *sim, json_t *figures)
{
	const struct real_use *sums = &sim->real_use;

	if (sums->size > 0)
		json_object_update_new(
			figures,
			cli_must(json_pack("{sf sf sf}", "real_use",
					   sums->used / sums->size, "overload",
					   sums->overloaded / sums->size,
					   "peak_use", sums->peak)));
}
