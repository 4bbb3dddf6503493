/* SPDX-License-Identifier: Apache-2.0 */
/*
 * Partitions, which YARN calls node labels. Each is a cluster of its own, with its
 * own shares and limits. The default one is named "", and always exists.
 */
#ifndef LEFTMOST_PARTITION_H
#define LEFTMOST_PARTITION_H

#include <leftmost/stats.h>

/* With the default one. A later release may raise it. */
#define LM_MAX_PARTITIONS 64

/*
 * It is not exclusive: tasks of the default partition may run in its idle room, as
 * guests. With preempt.enabled it takes that room back, whatever the timeouts.
 */
#define LM_PARTITION_LENDS (1U << 0)

/**
 * lm_partition_define() - add a partition, or replace its flags
 * @name: Letters, digits, '-' and '_', starting with a letter or a digit.
 *
 * It lasts as long as the scheduler. Return: 0, or -ENOSPC past the limit.
 */
LM_API int lm_partition_define(struct lm_sched *s, const char *name,
			       uint32_t flags, struct lm_error *err);

/**
 * lm_node_set_partition() - move a node
 *
 * Its containers run on, and move to the books of the new partition.
 *
 * Return: 0, -ENOENT (the node) or -ENXIO (the partition).
 */
LM_API int lm_node_set_partition(struct lm_sched *s, uint64_t node,
				 const char *partition, struct lm_error *err);

/**
 * struct lm_partition_stats - one partition
 * @flags:    LM_PARTITION_*.
 * @used:     On its nodes, so with its @guests.
 * @borrowed: What its own containers hold on the nodes of others.
 */
struct lm_partition_stats {
	size_t struct_size;
	char name[LM_MAX_NAME];
	uint64_t flags;
	uint64_t nodes;
	struct lm_res capacity;
	struct lm_res used;
	struct lm_res borrowed;
	uint64_t guests;
	uint64_t pending;
};

typedef int (*lm_partition_fn)(void *ctx,
			       const struct lm_partition_stats *partition);

/* The default one first, then in order of definition. */
LM_API int lm_partition_walk(struct lm_sched *s, lm_partition_fn fn, void *ctx);

/*
 * lm_queue_walk() within @partition; that one is the default partition's. Other
 * partitions list only the queues that have used them. Return: also -ENXIO.
 */
LM_API int lm_partition_queue_walk(struct lm_sched *s, const char *partition,
				   lm_queue_fn fn, void *ctx);

#endif
