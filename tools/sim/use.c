// SPDX-License-Identifier: Apache-2.0
/* What containers really use of their node. */
#include <math.h>

#include "tools/sim/sim.h"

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
