// SPDX-License-Identifier: Apache-2.0
#include "tools/trace/grow.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "tools/common/cli.h"
#include "tools/trace/build.h"

static int compare_kinds(const struct trace_node *a, const struct trace_node *b)
{
	return strcmp(a->partition ?: "", b->partition ?: "") ?:
		       memcmp(&a->capacity, &b->capacity, sizeof(a->capacity));
}

static int by_kind(const void *left, const void *right)
{
	const struct trace_node *a = left, *b = right;

	return compare_kinds(a, b) ?: (a->host > b->host) - (a->host < b->host);
}

/* A kind is a label and a size. If there are several, it says which it took. */
static struct trace_node commonest(const struct trace *t)
{
	size_t bytes = t->nr_nodes * sizeof(*t->nodes);
	struct trace_node *all = memcpy(cli_must(malloc(bytes)), t->nodes,
					bytes);
	uint32_t first = 0, most = 0;
	struct trace_node model = *all;

	qsort(all, t->nr_nodes, sizeof(*all), by_kind);
	for (uint32_t i = 0; i < t->nr_nodes; i++) {
		if (compare_kinds(&all[first], &all[i]))
			first = i;
		if (i - first >= most) {
			most = i - first + 1;
			model = all[first];
		}
	}
	free(all);
	if (most < t->nr_nodes)
		cli_warn(
			"the added nodes are of the commonest kind, like %s (%" PRId64
			" mb, %" PRId64 " vcores); --like names another",
			t->hosts[model.host].name,
			model.capacity.v[LM_MEMORY_MB],
			model.capacity.v[LM_VCORES]);
	return model;
}

static const struct trace_node *find_node(const struct trace *t,
					  const char *host)
{
	for (uint32_t i = 0; i < t->nr_nodes; i++) {
		if (!strcmp(t->hosts[t->nodes[i].host].name, host))
			return &t->nodes[i];
	}
	return NULL;
}

/* They are there throughout, whatever became of @model. */
static void add_like(struct trace *t, uint32_t nr, struct trace_node model)
{
	const char *rack = t->racks[t->hosts[model.host].rack].name;

	for (uint32_t i = 0; nr; i++) {
		uint32_t fresh = t->nr_hosts;
		struct trace_node *node;

		if (trace_host(t, rack, trace_name(t, "added%u", i)) != fresh)
			continue;
		trace_add_node(t, fresh, model.capacity,
			       json_incref(model.speed));
		node = &t->nodes[t->nr_nodes - 1];
		node->partition = model.partition;
		node->attributes = model.attributes;
		node->nr_attributes = model.nr_attributes;
		nr--;
	}
}

int trace_add_like(struct trace *t, uint32_t nr, const char *host)
{
	const struct trace_node *model = host ? find_node(t, host) : NULL;

	if (!t->nr_nodes)
		return cli_usage("--nodes +%u needs a cluster to add to", nr);
	if (host && !model)
		return cli_usage(
			"--like: no node is on the host '%s'; they have names like '%s'",
			host, t->hosts[t->nodes->host].name);
	if (nr > LM_MAX_NODES - t->nr_nodes)
		return cli_usage("--nodes +%u makes more than %d", nr,
				 LM_MAX_NODES);
	add_like(t, nr, model ? *model : commonest(t));
	return CLI_OK;
}
