/* SPDX-License-Identifier: Apache-2.0 */
/*
 * A workload: a cluster, and the jobs that come to it.
 *
 * After trace_new(), optionally choose the cluster with trace_add_nodes() or
 * trace_read_topology(), then call trace_read() or trace_generate() once. From
 * then on the trace never changes. Running out of memory ends the program.
 */
#ifndef TOOLS_TRACE_TRACE_H
#define TOOLS_TRACE_TRACE_H

#include <jansson.h>
#include <leftmost/constraint.h>
#include <leftmost/partition.h>

#define TRACE_MAX_BYTES	    (1 << 30) /* in a file, unpacked */
#define TRACE_MAX_JOBS	    (1 << 22)
#define TRACE_MAX_JOB_TASKS (1 << 22)
#define TRACE_MAX_REPLICAS  64 /* hosts that one task prefers */
#define TRACE_MAX_MS	    (INT64_C(1) << 42) /* any time or duration */

#define TRACE_NODE_SIZE LM_RES(10240, 10)
#define TRACE_TASK_SIZE LM_RES(1024, 1)

/* A host may be named by tasks alone, and have no node. */
struct trace_host {
	const char *name;
	uint32_t rack;
	bool has_node;
};

/* @hosts lists those that have a node. */
struct trace_rack {
	const char *name;
	uint32_t *hosts;
	uint32_t nr_hosts;
};

struct trace_partition {
	const char *name;
	bool lends;
};

/* What a node is from @at_ms on. Its containers outlast any change. */
struct trace_step {
	int64_t at_ms;
	struct lm_res capacity;
	const char *partition;
};

/*
 * @speed is NULL, a number, or an object of numbers by kind of job. @partition is
 * NULL for the default one. @leaves_ms is 0 if it stays. @fails is the part of the
 * tasks started there that fail. If it has @steps, the first is when it joins, and
 * @capacity is its largest.
 */
struct trace_node {
	uint32_t host;
	struct lm_res capacity;
	json_t *speed;
	const char *partition;
	const struct lm_attribute *attributes;
	uint32_t nr_attributes;
	int64_t joins_ms;
	int64_t leaves_ms;
	double fails;
	const struct trace_step *steps;
	uint32_t nr_steps;
};

/**
 * struct trace_group - what the tasks of one request have in common
 * @peak:     Zeros, unless they have phases.
 * @delay_ms: From the master's start until it asks for them.
 * @constraint: NULL if they may run on any node.
 * @flags:    TRACE_GROUP_*.
 */
struct trace_group {
	struct lm_res size;
	struct lm_res peak;
	int64_t allocation_id;
	int64_t delay_ms;
	const struct lm_request_ext *constraint;
	int32_t priority;
	uint32_t flags;
};

#define TRACE_GROUP_REDUCE (1U << 0) /* waits for all the other tasks */
#define TRACE_GROUP_LOCAL  (1U << 1) /* prefers some hosts */
#define TRACE_GROUP_STRICT (1U << 2) /* and runs nowhere else */

struct trace_phase {
	int64_t duration_ms;
	struct lm_res size;
};

#define TRACE_AS_HELD (-1.0)

/* @amount has memory and vcores. Either may be TRACE_AS_HELD. */
struct trace_point {
	int64_t at_ms;
	double amount[2];
};

/*
 * What a container really uses, by its age: straight lines between points, and
 * level outside them. With no points, it uses what it holds.
 */
struct trace_use {
	const struct trace_point *points;
	uint32_t nr;
};

/**
 * struct trace_blocks - consecutive blocks of a file, one for each task
 * @replicas: 0 if the tasks read no file.
 * @crowded:  The file lies on the first fifth of the racks.
 */
struct trace_blocks {
	uint32_t file;
	uint32_t first;
	uint16_t replicas;
	bool crowded;
};

/**
 * struct trace_batch - @count tasks that are alike
 * @duration_ms: Of the first phase, if there are @phases.
 * @varied:      Each task takes from half to one and a half times that.
 * @bytes:       What each reads from its hosts; 0 if unknown.
 * @hosts:       Those that all of them prefer, unless they read @blocks.
 */
struct trace_batch {
	uint32_t count;
	uint32_t group;
	int64_t duration_ms;
	int64_t bytes;
	const uint32_t *hosts;
	const struct trace_phase *phases;
	uint32_t nr_hosts;
	uint32_t nr_phases;
	struct trace_use use;
	struct trace_blocks blocks;
	bool varied;
};

/*
 * A master asks for its next @nr_tasks tasks @delay_ms after the moment when
 * @after of them have finished or, if that is 0, when it has started.
 */
struct trace_cue {
	uint32_t nr_tasks;
	uint32_t after;
	int64_t delay_ms;
};

/**
 * struct trace_job - one application
 * @queue:  NULL if it names none; likewise @kind and @partition.
 * @serial: Its position in the file.
 * @master: The size of its master's container; no memory means no container.
 * @cues:    With none, every task is wanted from the start. With any, each batch
 *           is one task.
 * @tail_ms: It stays this long after its last task. With a master it may have none.
 * @call_ms: How often its master calls, if that is known.
 * @began_unseen: It was running when its records began; likewise @ends_unseen.
 */
struct trace_job {
	const char *id;
	const char *queue;
	const char *user;
	const char *kind;
	const char *partition;
	uint32_t serial;
	int32_t priority;
	bool gang;
	int64_t start_ms;
	int64_t limit_ms;
	struct lm_res master;
	struct trace_use master_use;
	const struct trace_group *groups;
	const struct trace_batch *batches;
	const struct trace_cue *cues;
	int64_t tail_ms;
	int32_t call_ms;
	bool began_unseen;
	bool ends_unseen;
	uint32_t nr_cues;
	uint32_t nr_groups;
	uint32_t nr_batches;
	uint32_t nr_tasks;
};

/**
 * struct trace_swim - how the bytes of a SWIM job become tasks
 * @reduce_mb:  Shuffle for each reduce.
 * @startup_ms: A task takes this, and its bytes at @mb_per_s.
 * @queues:     With more than 1, jobs go to root.q0, root.q1... in turn.
 */
struct trace_swim {
	int64_t block_mb;
	int64_t reduce_mb;
	int64_t startup_ms;
	int64_t mb_per_s;
	int64_t replicas;
	int64_t queues;
	struct lm_res task;
	struct lm_res master;
};

/**
 * struct trace - the caller may set the first three fields before reading
 * @node_size: For nodes that do not state theirs.
 * @format:    Such as "SWIM", "recording" or "built-in".
 * @beat_ms:   How often nodes beat.
 * @resources: The names of the entries in each struct lm_res.
 * @nr_away:   So many of the nodes, or more, are away at any time.
 * @jobs:      In order of arrival.
 * @has_cut_tasks: Some task is only as long as it ran before it was preempted.
 * @has_use:   Some container's use is stated, so nodes measure theirs.
 * @warnings:  An array of strings; at most one of each sort.
 */
struct trace {
	uint64_t seed;
	struct lm_res node_size;
	struct trace_swim swim;

	const char *format;
	int64_t beat_ms;
	const char *resources[LM_MAX_RESOURCES];
	struct trace_partition partitions[LM_MAX_PARTITIONS - 1];
	struct trace_rack *racks;
	struct trace_host *hosts;
	struct trace_node *nodes;
	struct trace_job *jobs;
	uint32_t nr_resources;
	uint32_t nr_partitions;
	uint32_t nr_racks;
	uint32_t nr_hosts;
	uint32_t nr_nodes;
	uint32_t nr_away;
	uint32_t nr_jobs;
	uint64_t nr_tasks;
	bool has_bytes;
	bool has_cut_tasks;
	bool has_use;
	bool has_topology;
	json_t *warnings;
	struct trace_store *store;
};

struct trace *trace_new(void);
void trace_free(struct trace *t);

/*
 * Finds or adds a resource. To share a scheduler's indices, add its names in
 * order before reading. Return: the index, or -1 if there are too many.
 */
int trace_resource(struct trace *t, const char *name);

/* Finds it, or adds it with @lends. Return: NULL if there are too many. */
const struct trace_partition *trace_partition(struct trace *t, const char *name,
					      bool lends);

/* Node i is /rack<i mod @racks>/node<i>. With @racks 0, a rack holds 40. */
void trace_add_nodes(struct trace *t, uint32_t nodes, uint32_t racks);

/* Each reads plain or gzipped text. Return: 0, or -1 and "file:line: cause". */
int trace_read_topology(struct trace *t, const char *path,
			struct lm_error *err);
int trace_read(struct trace *t, const char *path, struct lm_error *err);

/**
 * struct trace_recipe - a built-in workload
 * @tasks:     The mean for a job.
 * @task_ms:   The mean for a task.
 * @span_ms:   Jobs arrive at random over this time; 0 means all at once.
 * @queues:    Jobs go to root.q0, root.q1... in turn.
 * @hot:       The part of the jobs whose data is on a fifth of the racks.
 * @mixed:     Most jobs are small and a few large, and each has a master and
 *             reduces. Otherwise each is just @tasks maps.
 */
struct trace_recipe {
	uint32_t jobs;
	uint32_t tasks;
	int64_t task_ms;
	int64_t span_ms;
	uint32_t queues;
	double hot;
	bool mixed;
};

/* The cluster must have been chosen. */
void trace_generate(struct trace *t, const struct trace_recipe *recipe);

/* The hosts that task @index of @batch prefers. Return: how many. */
uint32_t trace_task_hosts(const struct trace *t,
			  const struct trace_batch *batch, uint32_t index,
			  uint32_t hosts[TRACE_MAX_REPLICAS]);

/* How many times as fast as usual @node runs the tasks of @job. */
double trace_speed(const struct trace_node *node, const struct trace_job *job);

/* @resource is LM_MEMORY_MB or LM_VCORES, of which the container has @held. */
double trace_use_at(const struct trace_use *use, int resource, int64_t age_ms,
		    double held);

/* Random bits that depend on nothing but the arguments. */
static inline uint64_t trace_hash(uint64_t seed, uint64_t value)
{
	uint64_t x = seed + (value + 1) * 0x9e3779b97f4a7c15;

	x = (x ^ x >> 30) * 0xbf58476d1ce4e5b9;
	x = (x ^ x >> 27) * 0x94d049bb133111eb;
	return x ^ x >> 31;
}

/* Random bits as a number from 0 up to 1. */
static inline double trace_part(uint64_t bits)
{
	return (double)(bits >> 11) * 0x1p-53;
}

#endif
