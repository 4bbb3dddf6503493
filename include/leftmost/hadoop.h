/* SPDX-License-Identifier: Apache-2.0 */
/* Hadoop's files: those of its two schedulers, yarn-site.xml, and placement. */
#ifndef LEFTMOST_HADOOP_H
#define LEFTMOST_HADOOP_H

#include <leftmost/config.h>

/* The files, parsed. It never changes, so threads may share it. */
struct lm_hadoop;

/**
 * lm_hadoop_load() - read an allocation file and a yarn-site.xml
 *
 * @allocations is a fair-scheduler.xml or a capacity-scheduler.xml, told apart
 * by content. Either path may be NULL. Without @allocations, the queues are
 * those that @site holds or leads to, if any. It opens only local files.
 *
 * Return: 0, -EINVAL, -EFBIG (past a limit) or an error of open(2) or read(2).
 * On failure @err reads "file:line: cause".
 */
LM_API int lm_hadoop_load(const char *allocations, const char *site,
			  struct lm_hadoop **out, struct lm_error *err);

/* Which of Hadoop's schedulers the settings were written for. */
enum lm_hadoop_scheduler {
	LM_HADOOP_FAIR,
	LM_HADOOP_CAPACITY,
};

LM_API enum lm_hadoop_scheduler lm_hadoop_scheduler(const struct lm_hadoop *h);

/**
 * lm_hadoop_load_knobs() - the knobs that a ResourceManager's properties imply
 *
 * For a host in which Hadoop has read the files already. It gives the knobs and
 * warnings that lm_hadoop_load() would, and no queues. It opens no file, and
 * leaves yarn.scheduler.leftmost.* to the host.
 *
 * Return: 0, or -EINVAL if a value is not of its property's type.
 */
LM_API int lm_hadoop_load_knobs(enum lm_hadoop_scheduler scheduler,
				const struct lm_setting *properties, size_t nr,
				struct lm_hadoop **out, struct lm_error *err);

#define LM_CAPACITY_PARENT (1U << 0)
#define LM_CAPACITY_DOMINANT \
	(1U << 1) /* every resource counts, not only memory */
#define LM_CAPACITY_FAIR   (1U << 2) /* a leaf whose ordering-policy is fair */
#define LM_CAPACITY_RANKED (1U << 3) /* see @rank */
#define LM_CAPACITY_EXEMPT \
	(1U << 4) /* disable_preemption, its own or inherited */
#define LM_CAPACITY_EXEMPT_WITHIN \
	(1U << 5) /* likewise, for intra-queue-preemption */
#define LM_CAPACITY_LIGHT_USER (1U << 6) /* it may inherit a weight below 1 */

/**
 * struct lm_hadoop_capacity - a queue of CapacityScheduler, under one label
 * @flags:         LM_CAPACITY_*.
 * @rank:          With LM_CAPACITY_RANKED, its parent's policy is priority-utilization
 *                 and its siblings' priorities differ. So many of those are below its own.
 * @guarantee:     Its effective capacity.
 * @max:           Its effective maximum capacity.
 * @parents:       Its parent's @guarantee; NULL for root.
 * @size:          What the nodes with that label have; NULL if it is not known.
 * @min_container: The scheduler's minimum allocation.
 * @user_limit_factor:  A leaf's, as Hadoop has it; likewise the next.
 * @user_weights:  Those of its ancestors may be left out.
 */
struct lm_hadoop_capacity {
	size_t struct_size;
	uint32_t flags;
	int32_t rank;
	struct lm_bound guarantee;
	struct lm_bound max;
	const struct lm_bound *parents;
	const struct lm_res *size;
	struct lm_res min_container;
	double user_limit_factor;
	double user_limit_percent;
	const struct lm_weighted_user *user_weights;
	size_t nr_user_weights;
};

/**
 * lm_hadoop_translate() - the options that a queue of CapacityScheduler comes to
 * @h:    Gives the settings of the preemption monitor.
 * @opts: Started with lm_queue_opts_init(). It gets its weight, order, limits and
 *        preemption, and comes to point at @queue's users.
 *
 * For a host in which Hadoop has worked the capacities out. lm_hadoop_load()
 * does the same for each queue of a file.
 *
 * Return: 0, or -EINVAL, as when @h is FairScheduler's.
 */
LM_API int lm_hadoop_translate(const struct lm_hadoop *h,
			       const struct lm_hadoop_capacity *queue,
			       struct lm_queue_opts *opts);

LM_API void lm_hadoop_free(struct lm_hadoop *h);

/* A setting that loads, but does not do what it seems to. */
struct lm_warning {
	const char *file;
	const char *text;
	int64_t line;
};

/* Valid as long as @h. NULL past the last. */
LM_API const struct lm_warning *lm_hadoop_warning(const struct lm_hadoop *h,
						  size_t index);

/* Hands everything to lm_configure(), so it applies whole or not at all. */
LM_API int lm_hadoop_apply(const struct lm_hadoop *h, struct lm_sched *s,
			   struct lm_error *err);

/*
 * What lm_hadoop_apply() hands over; valid as long as @h. Root comes first and
 * parents precede their children, in which inherited values are filled in. Step
 * through the queues by their struct_size, which a later library may raise.
 */
LM_API const struct lm_config *lm_hadoop_config(const struct lm_hadoop *h);

/**
 * struct lm_hadoop_queue - what the file says of a queue besides its options
 * @file:       Where it was declared; NULL for a root that was left out.
 * @min_line:   That of its minResources or its capacity, or 0.
 * @submit_acl: As written, or NULL. Enforcing it is the host's job.
 * @admin_acl:  Likewise.
 * @max_line:   That of its maximum, or 0.
 * @written:    CapacityScheduler's properties of this queue, without its path
 *              and in the order of the file, whether or not they are honoured.
 */
struct lm_hadoop_queue {
	const char *file;
	int64_t line;
	int64_t min_line;
	const char *submit_acl;
	const char *admin_acl;
	int64_t max_line;
	const struct lm_setting *written;
	size_t nr_written;
};

/*
 * For lm_config.queues[@index]. Valid as long as @h. NULL past the last queue; the
 * entries for partitions come after that.
 */
LM_API const struct lm_hadoop_queue *lm_hadoop_queue(const struct lm_hadoop *h,
						     size_t index);

/*
 * The label that yarn-site.xml gives masters, or NULL; valid as long as @h. The host
 * names it as the partition of each master's request that has none of its own.
 */
LM_API const char *lm_hadoop_master_label(const struct lm_hadoop *h);

/* A placement rule, for a person. Valid as long as @h. NULL past the last. */
LM_API const char *lm_hadoop_rule(const struct lm_hadoop *h, size_t index);

/**
 * struct lm_submission - what placement rules look at
 * @user:   NULL means "default".
 * @queue:  The one asked for; may be NULL.
 * @groups: The user's, the primary one first.
 * @name:   The application's; may be NULL.
 */
struct lm_submission {
	size_t struct_size;
	const char *user;
	const char *queue;
	const char *const *groups;
	size_t nr_groups;
	const char *name;
};

/* Chooses a queue for lm_app_add(). Return: 0, or -EACCES if rejected. */
LM_API int lm_hadoop_place(const struct lm_hadoop *h, struct lm_sched *s,
			   const struct lm_submission *submission,
			   char queue[LM_MAX_NAME], struct lm_error *err);

/*
 * Reads an absolute size as the allocation file spells it: "8192 mb, 4 vcores"
 * or "memory-mb=8192, vcores=4, yarn.io/gpu=1". It defines new names in @s.
 */
LM_API int lm_res_parse(struct lm_sched *s, const char *text,
			struct lm_res *res, struct lm_error *err);

#endif
