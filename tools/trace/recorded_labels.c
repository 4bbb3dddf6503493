// SPDX-License-Identifier: Apache-2.0
/*
 * The node labels of a history. A container asks for the partition that it ran in,
 * or for the default one if it was a guest there.
 */
#include "tools/trace/rebuild.h"

static const struct trace_partition *find(struct rebuild *b,
					  const struct history_name *label)
{
	const struct trace_partition *partition =
		label ? trace_partition(b->trace, label->text, label->lends) :
			NULL;

	b->too_many_labels |= label && !partition;
	return partition;
}

const char *rebuild_label(struct rebuild *b, const struct history_name *label)
{
	const struct trace_partition *partition = find(b, label);

	return partition ? partition->name : NULL;
}

static struct lm_request_ext *new_ext(struct trace *t, const char *partition)
{
	struct lm_request_ext *ext = trace_alloc(t, 1, sizeof(*ext));

	*ext = (struct lm_request_ext)LM_INIT(lm_request_ext,
					      .partition = partition);
	return ext;
}

const struct lm_request_ext *rebuild_labelled(struct rebuild *b,
					      const struct history_name *label)
{
	const struct trace_partition *partition = find(b, label);
	struct lm_request_ext **ext;

	if (!partition)
		return NULL;
	ext = &b->asked[partition - b->trace->partitions];
	if (!*ext)
		*ext = new_ext(b->trace, partition->name);
	return *ext;
}

/* A trace keeps each name once, so that pointers can be compared. */
static bool has_node(const struct trace *t, const char *label)
{
	for (const struct trace_node *node = t->nodes;
	     node < t->nodes + t->nr_nodes; node++) {
		for (uint32_t i = 0; i < node->nr_steps; i++)
			if (node->steps[i].partition == label)
				return true;
		if (node->partition == label)
			return true;
	}
	return false;
}

/* Its work would otherwise wait for ever. */
static void drop_label(struct rebuild *b, uint32_t index)
{
	struct trace *t = b->trace;
	const char *label = t->partitions[index].name;

	history_warn(
		b->history,
		"no node of the replay has the label %s, so what ran there runs in the default partition",
		label);
	if (b->asked[index])
		b->asked[index]->partition = "";
	for (uint32_t i = 0; i < t->nr_jobs; i++)
		if (t->jobs[i].partition == label)
			t->jobs[i].partition = NULL;
}

/* What had no label must not take its queue's, or its master's. */
static void name_the_default(struct trace *t)
{
	const struct lm_request_ext *plain = new_ext(t, "");

	for (struct trace_job *job = t->jobs; job < t->jobs + t->nr_jobs;
	     job++) {
		struct trace_group *groups = (struct trace_group *)job->groups;

		for (uint32_t i = 0; job->partition && i < job->nr_groups; i++)
			groups[i].constraint = groups[i].constraint ?: plain;
		job->partition = job->partition ?: "";
	}
}

void rebuild_settle_labels(struct rebuild *b)
{
	struct trace *t = b->trace;

	if (b->too_many_labels)
		history_warn(
			b->history,
			"there are more than %d node labels; the later ones are taken for the default partition",
			LM_MAX_PARTITIONS - 1);
	for (uint32_t i = 0; i < t->nr_partitions; i++)
		if (!has_node(t, t->partitions[i].name))
			drop_label(b, i);
	if (t->nr_partitions)
		name_the_default(t);
}
