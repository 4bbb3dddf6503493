/* SPDX-License-Identifier: Apache-2.0 */
/* The queue configuration, set whole in one call. */
#ifndef LEFTMOST_CONFIG_H
#define LEFTMOST_CONFIG_H

#include <leftmost/knob.h>

/* How a queue orders what is in it. A parent is fair or drf. */
enum lm_policy {
	LM_POLICY_FAIR,
	LM_POLICY_DRF,
	LM_POLICY_FIFO,
	LM_POLICY_PRIORITY,
	LM_POLICY_DEADLINE,
	LM_POLICY_PLAN,
};

/* "fair", "drf" and so on; NULL past the last. */
LM_API const char *lm_policy_name(int policy);

/*
 * A maximum. For each resource it is @part of the cluster, rounded down, if
 * that is above 0, and otherwise @amount, which may be LM_UNLIMITED.
 */
struct lm_bound {
	struct lm_res amount;
	double part[LM_MAX_RESOURCES];
};

#define LM_MAX_RANK 100

#define LM_INHERIT (-1) /* take the parent's value */

#define LM_QUEUE_PARENT		   (1U << 0) /* even with no children yet */
#define LM_QUEUE_NO_PREEMPT	   (1U << 1) /* nothing is taken from below it */
#define LM_QUEUE_SPARE_MASTERS	   (1U << 2) /* overrides preempt.masters */
#define LM_QUEUE_TAKE_MASTERS	   (1U << 3) /* likewise */
#define LM_QUEUE_LISTED_ONLY	   (1U << 4) /* see @partition */
#define LM_QUEUE_NO_PREEMPT_WITHIN (1U << 5) /* its knob preempt_within is 0 */
#define LM_QUEUE_MASTERS_OF_MAX	   (1U << 6) /* see @max_master_share */

/* It holds in the whole subtree, but the nearest wins. Users not listed weigh 1. */
struct lm_weighted_user {
	const char *user;
	double weight;
};

/**
 * struct lm_queue_opts - one queue; start it with lm_queue_opts_init()
 * @name:             "root." is optional. Parents not listed get the defaults.
 * @weight:           1. With 0 it gets only what nobody else wants.
 * @policy:           An enum lm_policy; fair.
 * @flags:            LM_QUEUE_*; none.
 * @min:              Served first until it holds this; zeros.
 * @max:              Unlimited. Raised to @min where it is lower.
 * @max_child:        The @max of each child made on demand. Where every entry
 *                    is unlimited, lm_config.defaults decides.
 * @max_container:    The largest container; LM_INHERIT in each entry.
 * @max_running_apps: In the whole subtree; LM_UNLIMITED.
 * @max_containers:   Likewise; LM_UNLIMITED.
 * @max_master_share: The part of a leaf's share that masters may hold; 0.5.
 *                    Negative means no limit. With LM_QUEUE_MASTERS_OF_MAX it is
 *                    CapacityScheduler's rule: a part of what other queues leave
 *                    of its @max, or else of its share, and of each user's limit.
 * @min_timeout_ms:   Time under @min before it preempts; LM_INHERIT.
 * @fair_timeout_ms:  Time under @fair_threshold of its share before it
 *                    preempts; LM_INHERIT. For both, root inherits "never".
 * @fair_threshold:   LM_INHERIT; root inherits 0.5.
 * @user_max:         As the queue's knob of that name, like the next two; 0.
 * @user_max_mb:      0.
 * @user_min:         0.
 * @child:            The options of each child that is made on demand, in the
 *                    place of lm_config.defaults; NULL. Its name and its own
 *                    @child are not looked at.
 * @partition:        NULL. Otherwise this entry replaces, in that partition, the
 *                    options of a queue that has another without. Where a queue
 *                    has none it keeps its options, less its @min, and has its
 *                    parent's access; or, with LM_QUEUE_LISTED_ONLY, no access.
 *                    The partition need not exist yet.
 * @default_partition: Of its applications. NULL takes the parent's; root's is "".
 * @user_weights:     Each multiplies that user's @user_max, @user_max_mb and
 *                    @user_min, and part of a leaf that @user_min divides; none.
 * @min_part:         Raises @min to this part of the partition, in each resource; 0.
 * @rank:             As the queue's knob of that name; 0.
 */
struct lm_queue_opts {
	size_t struct_size;
	const char *name;
	double weight;
	uint32_t policy;
	uint32_t flags;
	struct lm_res min;
	struct lm_bound max;
	struct lm_bound max_child;
	struct lm_res max_container;
	int64_t max_running_apps;
	int64_t max_containers;
	double max_master_share;
	int64_t min_timeout_ms;
	int64_t fair_timeout_ms;
	double fair_threshold;
	double user_max;
	int64_t user_max_mb;
	double user_min;
	const struct lm_queue_opts *child;
	const char *partition;
	const char *default_partition;
	const struct lm_weighted_user *user_weights;
	size_t nr_user_weights;
	double min_part;
	int64_t rank;
};

/* Writes the defaults. @struct_size is sizeof(*opts). */
LM_API int lm_queue_opts_init(struct lm_queue_opts *opts, size_t struct_size);

/* A NULL @user stands for each that is not listed. None is listed twice. */
struct lm_user_limit {
	const char *user;
	int64_t max_running_apps;
};

/**
 * struct lm_config - everything that an allocation file can say
 * @queues:        An array.
 * @defaults:      For queues not listed, root too. May be NULL.
 * @knobs:         They replace the whole of LM_LAYER_CONFIG.
 * @resources:     The names of the entries after vcores in this configuration's
 *                 vectors; they are defined as needed, and the last entry of a
 *                 maximum stands for every resource not named. With none, the
 *                 vectors use the scheduler's own indices.
 * @min_container: Sizes are raised to this,
 * @increment:     and then to a multiple of this, where it is not 0.
 * @max_container: What root's inherits. 0 means no limit.
 */
struct lm_config {
	size_t struct_size;
	const struct lm_queue_opts *queues;
	size_t nr_queues;
	const struct lm_queue_opts *defaults;
	const struct lm_user_limit *users;
	size_t nr_users;
	const struct lm_setting *knobs;
	size_t nr_knobs;
	const char *const *resources;
	size_t nr_resources;
	struct lm_res min_container;
	struct lm_res increment;
	struct lm_res max_container;
};

/**
 * lm_configure() - replace the configuration, whole or not at all
 *
 * It kills nothing. A queue that is no longer listed takes the defaults and
 * goes once it is empty. A leaf that becomes a parent, or the reverse, keeps
 * the applications that it has and admits new ones by its new role.
 *
 * Return: 0, or an error of lm_knobs_set().
 */
LM_API int lm_configure(struct lm_sched *s, const struct lm_config *config,
			struct lm_error *err);

#endif
