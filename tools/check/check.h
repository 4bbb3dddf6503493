/* SPDX-License-Identifier: Apache-2.0 */
/* leftmost check: what a real scheduler makes of an operator's files. */
#ifndef TOOLS_CHECK_CHECK_H
#define TOOLS_CHECK_CHECK_H

#include <leftmost/leftmost.h>

#include "tools/common/cli.h"

/**
 * struct check_queue - a queue as written, and as the scheduler has it
 * @by_weight:    Its part of the cluster if weights alone decided.
 * @child_weight: The sum over its children.
 * @child_min:    Likewise.
 */
struct check_queue {
	const struct lm_queue_opts *opts;
	const struct lm_hadoop_queue *info;
	struct lm_queue_stats stats;
	struct check_queue *parent;
	int depth;
	double by_weight;
	double child_weight;
	struct lm_res child_min;
};

/**
 * struct check - everything that is reported
 * @queues:   Depth first, from root.
 * @warnings: A JSON array of {file, line, message}.
 */
struct check {
	struct lm_hadoop *files;
	const struct lm_config *config;
	struct lm_sched *sched;
	int nr_resources;
	bool preempts;
	bool has_cluster;
	struct lm_res cluster;
	struct check_queue *queues;
	size_t nr_queues;
	json_t *warnings;
};

/* With no cluster, a maximum that is a percentage has no amount yet. */
static inline bool check_max_is_open(const struct check *c,
				     const struct check_queue *q, int resource)
{
	return !c->has_cluster && q->opts->max.part[resource] > 0;
}

static inline bool check_is_capacity(const struct check *c)
{
	return lm_hadoop_scheduler(c->files) == LM_HADOOP_CAPACITY;
}

void check_list_queues(struct check *c);
void check_list_warnings(struct check *c);
void check_print_text(const struct check *c);
json_t *check_to_json(const struct check *c);

#endif
