// SPDX-License-Identifier: Apache-2.0
/*
 * The topology file of Hadoop's Scheduler Load Simulator, with our keys, and
 * the one that Rumen's TraceBuilder writes.
 */
#include "tools/trace/source.h"

#define MIN_SPEED 0.001
#define MAX_SPEED 1000

static const char *const node_keys[] = { "node",       "labels",   "speed",
					 "attributes", "joins.ms", "leaves.ms",
					 "fails",      NULL };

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

	if (!speed)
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

/* The node's name is the value of @key in @object. */
static void add_node(struct source *src, const char *rack, const json_t *object,
		     const char *key, struct trace_node node)
{
	struct trace *t = src->trace;
	const char *name = object_name(src, object, key);
	char path[3 * LM_MAX_NAME];

	if (!name) {
		object_fail(src, object, key, "is missing or empty");
		return;
	}
	snprintf(path, sizeof(path), "%s/%s", rack, name);
	node.host = source_host(src, path);
	if (!src->failed && t->hosts[node.host].has_node)
		object_fail(src, object, key, "names %s a second time", name);
	if (t->nr_nodes == LM_MAX_NODES)
		source_fail(src, "there are more than %d nodes", LM_MAX_NODES);
	if (src->failed)
		return;
	trace_add_node(t, node.host, node.capacity, json_incref(node.speed));
	t->nodes[t->nr_nodes - 1] = node;
}

static void read_life(struct source *src, const json_t *object,
		      struct trace_node *node)
{
	node->joins_ms = object_int(src, object, "joins.ms", 0, TRACE_MAX_MS,
				    0);
	node->leaves_ms = object_int(src, object, "leaves.ms", 1, TRACE_MAX_MS,
				     0);
	if (node->leaves_ms && node->leaves_ms <= node->joins_ms)
		object_fail(src, object, "leaves.ms",
			    "must be after \"joins.ms\"");
	node->fails = object_real(src, object, "fails", 1, 0);
}

static void read_node(struct source *src, const char *rack, json_t *object)
{
	struct trace_node node = { .capacity = src->trace->node_size,
				   .speed = read_speed(src, object) };

	/* Hadoop's own sample ends with one. */
	if (!json_object_size(object)) {
		source_warn(src, "%s has an empty node, which is left out",
			    rack);
		return;
	}
	object_resources(src, object, "", node_keys, &node.capacity);
	node.partition = read_node_label(src, object);
	read_node_attributes(src, object, &node);
	read_life(src, object, &node);
	add_node(src, rack, object, "node", node);
}

static void read_sls_rack(struct source *src, const json_t *object)
{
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

/* The root's children are racks, and theirs are hosts. */
static void read_rumen_racks(struct source *src, const json_t *root)
{
	struct trace_node node = { .capacity = src->trace->node_size };
	json_t *racks = object_array(src, root, "children", JSON_OBJECT);

	for (size_t i = 0; i < json_array_size(racks); i++) {
		json_t *rack = json_array_get(racks, i);
		const char *name = object_name(src, rack, "name");
		json_t *hosts = object_array(src, rack, "children",
					     JSON_OBJECT);

		if (!name) {
			object_fail(src, rack, "name", "is missing or empty");
			return;
		}
		for (size_t j = 0; j < json_array_size(hosts); j++)
			add_node(src, name, json_array_get(hosts, j), "name",
				 node);
	}
}

void read_topology(struct source *src)
{
	json_t *object;

	while ((object = object_next(src))) {
		if (object_has(object, "children"))
			read_rumen_racks(src, object);
		else
			read_sls_rack(src, object);
	}
	src->line = 0;
	if (!src->trace->nr_nodes)
		source_fail(src, "the topology has no nodes");
}
