/* SPDX-License-Identifier: Apache-2.0 */
/* What really happened, in the simulator's figures. */
#ifndef TOOLS_SIM_RECORDED_H
#define TOOLS_SIM_RECORDED_H

#include "tools/record/mirror.h"
#include "tools/sim/tally.h"

/**
 * struct recorded - a watcher of a history. Times count from its beginning.
 * @active:      Whether a job has arrived yet.
 * @grants:      By enum lm_locality, for the chart.
 * @capacity_ms: The integral of each resource since then.
 * @schedulers:  The set of those that were in charge.
 */
struct recorded {
	struct mirror mirror;
	struct tally tally;
	bool active;
	uint64_t grants[LM_NO_PREFERENCE + 1];
	double capacity_ms[LM_MAX_RESOURCES];
	uint64_t most_nodes;
	json_t *schedulers;
};

/* Tells @h the full names of the leaf queues of @s, before it is read. */
void recorded_name_leaves(struct history *h, struct lm_sched *s);

/* Call it before @h is read. @report may be NULL. */
void recorded_watch(struct recorded *r, struct history *h,
		    struct report *report);

/* After history_finish(). Return: the figures; the rest of @r is freed. */
json_t *recorded_finish(struct recorded *r);

#endif
