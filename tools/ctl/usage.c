// SPDX-License-Identifier: Apache-2.0
/* What nodes really use, and which of them rest, for status, top and why. */
#include <inttypes.h>

#include "tools/ctl/view.h"

bool shows_real_use(const Lm__V1__Stats *stats)
{
	return stats->measured_asked_mb || stats->saturated_nodes ||
	       stats->resting_nodes || stats->reclaimed;
}

void text_real_use(FILE *out, const Lm__V1__Stats *stats)
{
	fputs("Real use:   ", out);
	if (stats->measured_asked_mb)
		fprintf(out, "%.1f%% of %" PRIu64 " MB asked; ",
			100.0 * stats->measured_used_mb /
				stats->measured_asked_mb,
			stats->measured_asked_mb);
	if (ENTRY(stats, extra, LM_MEMORY_MB) ||
	    ENTRY(stats, extra, LM_VCORES) || stats->reclaimed)
		fprintf(out,
			"%" PRId64 " MB and %" PRId64 " vcores extra, %" PRIu64
			" reclaimed; ",
			ENTRY(stats, extra, LM_MEMORY_MB),
			ENTRY(stats, extra, LM_VCORES), stats->reclaimed);
	fprintf(out, "%" PRIu64 " nodes saturated, %" PRIu64 " resting\n",
		stats->saturated_nodes, stats->resting_nodes);
}

int fetch_resting(struct lm_client *client, Lm__V1__Reply **list,
		  struct lm_error *err)
{
	Lm__V1__ListNodes call = LM__V1__LIST_NODES__INIT;

	call.has_resting = call.resting = true;
	return ctl_fetch(client, &call.base, list, err);
}

void text_resting(FILE *out, const Lm__V1__Reply *list)
{
	for (size_t i = 0; i < list->n_nodes; i++)
		if (list->nodes[i]->why)
			cli_printf(out, "Node %s: %s\n",
				   list->nodes[i]->host ?: "",
				   list->nodes[i]->why);
}

json_t *json_resting(const Lm__V1__Reply *list)
{
	json_t *nodes = json_array();

	for (size_t i = 0; i < list->n_nodes; i++) {
		const Lm__V1__Node *node = list->nodes[i];

		if (node->why)
			json_array_append_new(
				nodes,
				json_pack("{s:o, s:o, s:o}", "host",
					  cli_json_string(node->host ?: ""),
					  "condition",
					  cli_json_string(node->condition ?:
									    ""),
					  "why", cli_json_string(node->why)));
	}
	return nodes;
}
