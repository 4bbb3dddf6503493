// SPDX-License-Identifier: Apache-2.0
/* The topology file of Hadoop's Scheduler Load Simulator, with our "speed". */
#include "tools/trace/source.h"

#define MIN_SPEED 0.001
#define MAX_SPEED 1000

static const char *const node_keys[] = { "node", "labels", "speed", NULL };

static bool is_speed(const json_t *value)
{
	return json_number_value(value) >= MIN_SPEED &&
	       json_number_value(value) <= MAX_SPEED;
}

static json_t *read_speed(struct source *src, const json_t *node)
{
	json_t *speed = json_object_get(node, "speed"), *value;
	bool good = json_is_object(speed) || is_speed(speed);
	const char *kind;

	if (!object_has(node, "speed"))
		return NULL;
	json_object_foreach(speed, kind, value)
		good &= is_speed(value);
	if (!good)
		object_fail(
			src, node, "speed",
			"must be a number from %g to %d, or an object of them by kind",
			MIN_SPEED, MAX_SPEED);
	return speed;
}

static void read_node(struct source *src, const char *rack, json_t *node)
{
	struct trace *t = src->trace;
	struct lm_res capacity = t->node_size;
	const char *name = object_name(src, node, "node");
	json_t *speed = read_speed(src, node);
	char path[3 * LM_MAX_NAME];
	uint32_t host;

	/* Hadoop's own sample ends with one. */
	if (!json_object_size(node)) {
		source_warn(src, "%s has an empty node, which is left out",
			    rack);
		return;
	}
	if (!name) {
		object_fail(src, node, "node", "is missing or empty");
		return;
	}
	object_resources(src, node, "", node_keys, &capacity);
	if (object_has(node, "labels"))
		source_warn(src, "node labels are ignored");
	snprintf(path, sizeof(path), "%s/%s", rack, name);
	host = source_host(src, path);
	if (!src->failed && t->hosts[host].has_node)
		object_fail(src, node, "node", "names %s a second time", name);
	if (t->nr_nodes == LM_MAX_NODES)
		source_fail(src, "there are more than %d nodes", LM_MAX_NODES);
	if (!src->failed)
		trace_add_node(t, host, capacity, json_incref(speed));
}

void read_topology(struct source *src)
{
	json_t *object;

	while ((object = object_next(src))) {
		const char *rack = object_name(src, object, "rack");
		json_t *nodes = object_array(src, object, "nodes", JSON_OBJECT);

		if (!rack) {
			object_fail(src, object, "rack", "is missing or empty");
			return;
		}
		object_require(src, object, "nodes");
		for (size_t i = 0; i < json_array_size(nodes); i++)
			read_node(src, rack, json_array_get(nodes, i));
	}
	src->line = 0;
	if (!src->trace->nr_nodes)
		source_fail(src, "the topology has no nodes");
}
