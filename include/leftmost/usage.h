/* SPDX-License-Identifier: Apache-2.0 */
/* What nodes really use, and whether they are sound. See usage.md. */
#ifndef LEFTMOST_USAGE_H
#define LEFTMOST_USAGE_H

#include <leftmost/types.h>

/**
 * struct lm_use - what a node has measured
 * @memory_mb:      Of all its containers together.
 * @cpu:            Likewise, as a part of the processors that it offers them.
 * @machine_memory: The part of the whole machine's that anything uses, or 0 if
 *                  that is not known; likewise @machine_cpu.
 */
struct lm_use {
	size_t struct_size;
	int64_t memory_mb;
	double cpu;
	double machine_memory;
	double machine_cpu;
};

/**
 * lm_node_report_use() - pass on a node's latest measurement
 *
 * Call it every few seconds, after releasing what has ended there. One
 * measurement may be passed on several times. It may post LM_NOTICE_KILL, and
 * the next update pass may change the node's capacity.
 *
 * Return: 0 or -ENOENT.
 */
LM_API int lm_node_report_use(struct lm_sched *s, uint64_t node,
			      const struct lm_use *use);

enum lm_condition {
	LM_NODE_UNMEASURED, /* it has never reported its use */
	LM_NODE_SOUND,
	LM_NODE_STALE, /* its reports have stopped, or stopped changing */
	LM_NODE_IMPLAUSIBLE,
	LM_NODE_CPU_SATURATED,
	LM_NODE_MEMORY_SATURATED,
	LM_NODE_ON_TRIAL, /* it has rested, and is given one new container */
	LM_NODE_RESTING,
};

/* A stable word such as "resting"; NULL past the last. */
LM_API const char *lm_condition_name(int condition);

/**
 * struct lm_node_usage - one node
 * @size:      Its own. Its capacity is that and @extra, which overcommit adds.
 *             When that falls, its containers may pass the capacity for a while.
 * @memory_mb: As last reported, like @cpu; or -1 if it never was.
 * @condition: An enum lm_condition.
 * @text:      If it rests or is on trial, a sentence that says why.
 */
struct lm_node_usage {
	size_t struct_size;
	struct lm_res size;
	struct lm_res extra;
	int64_t memory_mb;
	double cpu;
	uint64_t condition;
	char text[256];
};

/* Return: 0 or -ENOENT. */
LM_API int lm_node_usage(struct lm_sched *s, uint64_t node,
			 struct lm_node_usage *usage);

#endif
