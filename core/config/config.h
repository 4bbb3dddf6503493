/* SPDX-License-Identifier: Apache-2.0 */
/* The configuration as the core keeps it, and what it means for one queue. */
#ifndef CORE_CONFIG_CONFIG_H
#define CORE_CONFIG_CONFIG_H

#include "core/config/knob.h"
#include "core/lib/res.h"

#define LM_ROOT	      "root"
#define LM_MAX_WEIGHT 1e9
/* More than the whole cluster still binds a user who weighs less than 1. */
#define LM_MAX_USER_MAX 1000

/**
 * struct lm_compiled - an immutable copy of a struct lm_config
 * @heap:      Holds all that it points to, but for @queues itself.
 * @queues:    Sorted by full name and partition, with every parent listed and flagged.
 * @users:     Sorted by name.
 * @resources: The names that it adds to the scheduler's, in order.
 * @has_parts: Some maximum follows the cluster's size.
 * @rounds:    @min_container or @increment is set.
 *
 * Its vectors use the scheduler's indices.
 */
struct lm_compiled {
	struct lm_heap heap;
	struct lm_queue_opts *queues;
	size_t nr_queues;
	struct lm_queue_opts defaults;
	struct lm_user_limit *users;
	size_t nr_users;
	s64 user_max_apps;
	char resources[LM_MAX_RESOURCES][LM_MAX_NAME];
	u32 nr_resources;
	bool has_parts;
	bool rounds;
	struct lm_res min_container;
	struct lm_res increment;
	struct lm_res max_container;
};

enum lm_placement { LM_SPREAD, LM_PACK };

/*
 * A queue's settings in effect in one partition: inherited, and with its knobs on
 * top. Its pointers lead into the snapshots that set them.
 */
struct lm_queue_conf {
	bool is_leaf;
	bool declared;
	u32 flags;
	double weight;
	s64 rank;
	s64 policy;
	s64 max_containers;
	s64 max_running_apps;
	s64 max_priority;
	s64 overcommit;
	s64 per_user;
	double user_max;
	s64 user_max_mb;
	double user_min;
	const struct lm_weighted_user *user_weights;
	size_t nr_user_weights;
	s64 placement;
	s64 state;
	s64 access;
	s64 is_default;
	const char *default_partition;
	double max_master_share;
	s64 min_timeout_ms;
	s64 fair_timeout_ms;
	double fair_threshold;
	s64 preempt_within;
	s64 min_run_ms;
	s64 kills_per_min;
	double min_part;
	struct lm_res min;
	struct lm_bound max;
	struct lm_bound max_child;
	struct lm_res max_container;
};

static inline bool lm_conf_divides_users(const struct lm_queue_conf *conf)
{
	return conf->user_min && conf->user_min < 1;
}

static inline bool lm_conf_limits_users(const struct lm_queue_conf *conf)
{
	return conf->user_max || conf->user_max_mb ||
	       lm_conf_divides_users(conf);
}

/* @known are the @nr_known resources that the scheduler has already. */
int lm_config_compile(const struct lm_res_names *known, u32 nr_known,
		      const struct lm_config *config, struct lm_compiled **out,
		      struct lm_error *err);
void lm_compiled_free(struct lm_compiled *compiled);

const struct lm_queue_opts *lm_compiled_queue(
	const struct lm_compiled *compiled, struct lm_scope scope);
s64 lm_compiled_user_limit(const struct lm_compiled *compiled,
			   const char *user);

/* @parent is NULL for root. @is_leaf matters only if the queue is not declared. */
void lm_queue_resolve(const struct lm_compiled *config,
		      const struct lm_knobs *knobs, struct lm_scope scope,
		      const struct lm_queue_conf *parent, bool is_leaf,
		      struct lm_queue_conf *conf);

/* The same, where the parent's is not at hand. */
void lm_queue_resolve_path(const struct lm_compiled *config,
			   const struct lm_knobs *knobs, struct lm_scope scope,
			   struct lm_queue_conf *conf);

/* For any but the default partition. Return: 0 or -EINVAL. */
int lm_partition_name_check(const char *name, struct lm_error *err);

const char *lm_queue_state_name(int state);

/* Checks @name and writes it with "root." in front. Return: 0 or -EINVAL. */
int lm_queue_full_name(const char *name, char full[LM_MAX_NAME],
		       struct lm_error *err);

#endif
