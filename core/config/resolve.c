// SPDX-License-Identifier: Apache-2.0
/* Works out one queue's settings from the configuration and the knobs. */
#include <math.h>
#include <stdio.h>

#include "core/config/config.h"

#define MIN_WEIGHT   1e-6
#define MASTER_FLAGS (LM_QUEUE_SPARE_MASTERS | LM_QUEUE_TAKE_MASTERS)

int lm_queue_full_name(const char *name, char full[LM_MAX_NAME],
		       struct lm_error *err)
{
	bool rooted;
	int depth = 1;

	if (!name || !*name)
		return lm_fail(err, -EINVAL, "a queue needs a name");
	rooted = !strcmp(name, LM_ROOT) ||
		 !strncmp(name, LM_ROOT ".", strlen(LM_ROOT "."));
	if (snprintf(full, LM_MAX_NAME, "%s%s", rooted ? "" : LM_ROOT ".",
		     name) >= LM_MAX_NAME)
		return lm_fail(err, -EINVAL,
			       "queue name '%.40s...' is longer than %d bytes",
			       name, LM_MAX_NAME - 1);
	for (const char *dot = full; (dot = strchr(dot, '.')); dot++, depth++)
		if (!dot[1] || dot[1] == '.')
			return lm_fail(err, -EINVAL,
				       "queue name '%s' has an empty part",
				       name);
	if (depth > LM_MAX_QUEUE_DEPTH)
		return lm_fail(err, -EINVAL,
			       "queue %s is more than %d levels deep", full,
			       LM_MAX_QUEUE_DEPTH);
	return 0;
}

int lm_partition_name_check(const char *name, struct lm_error *err)
{
	if (lm_label_ok(name))
		return 0;
	return lm_fail(
		err, -EINVAL,
		"'%.255s' cannot name a partition: use up to %d letters, digits, '-' and '_', and start with a letter or a digit",
		name ?: "", LM_MAX_NAME - 1);
}

static bool bounds_anything(const struct lm_bound *bound)
{
	lm_for_each_res(r, LM_MAX_RESOURCES)
		if (bound->amount.v[r] != LM_UNLIMITED || bound->part[r] > 0)
			return true;
	return false;
}

static void inherit(struct lm_queue_conf *conf,
		    const struct lm_queue_conf *from)
{
	if (conf->min_timeout_ms < 0)
		conf->min_timeout_ms = from->min_timeout_ms;
	if (conf->fair_timeout_ms < 0)
		conf->fair_timeout_ms = from->fair_timeout_ms;
	if (!(conf->fair_threshold >= 0))
		conf->fair_threshold = from->fair_threshold;
	lm_for_each_res(r, LM_MAX_RESOURCES)
		if (conf->max_container.v[r] == LM_INHERIT)
			conf->max_container.v[r] = from->max_container.v[r];
	conf->default_partition = conf->default_partition ?:
					  from->default_partition;
	conf->flags |= from->flags & LM_QUEUE_NO_PREEMPT;
	if (!(conf->flags & MASTER_FLAGS))
		conf->flags |= from->flags & MASTER_FLAGS;
	if (!conf->declared && bounds_anything(&from->max_child))
		conf->max = from->max_child;
}

/* Hadoop checks few of these numbers, so whatever it passes on is made sane. */
static void tame(struct lm_queue_conf *conf)
{
	conf->weight = conf->weight > 0 ? fmin(fmax(conf->weight, MIN_WEIGHT),
					       LM_MAX_WEIGHT) :
					  0;
	conf->max_master_share = conf->max_master_share >= 0 ?
					 fmin(conf->max_master_share, 1) :
					 -1;
	conf->fair_threshold = fmin(conf->fair_threshold, 1);
	conf->user_max = fmin(fmax(conf->user_max, 0), LM_MAX_USER_MAX);
	conf->user_max_mb = lm_clamp(conf->user_max_mb, 0, LM_MAX_AMOUNT);
	conf->user_min = fmin(fmax(conf->user_min, 0), 1);
	conf->max_running_apps = lm_max(conf->max_running_apps, 0);
	conf->max_containers = lm_max(conf->max_containers, 0);
	if (!conf->is_leaf && conf->policy != LM_POLICY_DRF)
		conf->policy = LM_POLICY_FAIR;
}

/* Return: false for root. */
static bool parent_name(const char *name, char above[LM_MAX_NAME])
{
	const char *dot = strrchr(name, '.');

	snprintf(above, LM_MAX_NAME, "%.*s", dot ? (int)(dot - name) : 0, name);
	return dot;
}

/* Its own entry, or its parent's for children made on demand; or NULL. */
static const struct lm_queue_opts *entry_for(const struct lm_compiled *config,
					     struct lm_scope scope, bool listed)
{
	const struct lm_queue_opts *parent;
	char above[LM_MAX_NAME];

	if (listed)
		return lm_compiled_queue(config, scope);
	parent_name(scope.queue, above);
	parent = lm_compiled_queue(config,
				   (struct lm_scope){ above, scope.partition });
	return parent ? parent->child : NULL;
}

/* Each partition has a switch for it. Of several that are on, the latest layer wins. */
static void overlay_default_partition(const struct lm_knobs *knobs,
				      const char *queue,
				      struct lm_queue_conf *conf)
{
	size_t nr;
	const struct lm_override *first = lm_knobs_of(knobs, queue, &nr);
	const char *from_files = conf->default_partition;
	enum lm_layer layer = LM_LAYER_DEFAULT;

	for (const struct lm_override *o = first; o < first + nr; o++) {
		if (o->knob != &lm_partition_knobs[LM_KNOB_IS_DEFAULT] ||
		    o->hidden)
			continue;
		if (o->value && o->layer > layer) {
			conf->default_partition = o->scope.partition;
			layer = o->layer;
		} else if (!o->value && !layer &&
			   !strcmp(from_files, o->scope.partition)) {
			conf->default_partition = "";
		}
	}
}

/* In a partition, the queue's general knobs yield to an entry of its own there. */
static void overlay(const struct lm_knobs *knobs, struct lm_scope scope,
		    bool has_entry, struct lm_queue_conf *conf)
{
	const struct lm_queue_conf given = *conf;

	lm_knobs_overlay(knobs, (struct lm_scope){ scope.queue, "" }, conf);
	overlay_default_partition(knobs, scope.queue, conf);
	if (!*scope.partition)
		return;
	conf->min = has_entry ? given.min : (struct lm_res){ 0 };
	conf->min_part *= has_entry;
	if (has_entry) {
		conf->weight = given.weight;
		conf->max = given.max;
	}
	lm_knobs_overlay(knobs, scope, conf);
	conf->is_default = !strcmp(conf->default_partition, scope.partition);
}

void lm_queue_resolve(const struct lm_compiled *config,
		      const struct lm_knobs *knobs, struct lm_scope scope,
		      const struct lm_queue_conf *parent, bool is_leaf,
		      struct lm_queue_conf *conf)
{
	const struct lm_queue_conf above_root = {
		.min_timeout_ms = LM_UNLIMITED,
		.fair_timeout_ms = LM_UNLIMITED,
		.fair_threshold = 0.5,
		.default_partition = "",
		.max_child.amount = lm_res_all(LM_UNLIMITED),
		.max_container = config->max_container,
	};
	const struct lm_scope general = { scope.queue, "" };
	const struct lm_queue_opts *listed = lm_compiled_queue(config, general);
	const struct lm_queue_opts *base =
		listed					  ?:
			entry_for(config, general, false) ?:
							    &config->defaults;
	const struct lm_queue_opts *entry =
		*scope.partition ? entry_for(config, scope, listed) : base;
	const struct lm_queue_opts *opts = entry ?: base;
	bool is_root = !strcmp(scope.queue, LM_ROOT);

	if (listed)
		is_leaf = !(listed->flags & LM_QUEUE_PARENT);
	*conf = (struct lm_queue_conf){
		.is_leaf = is_leaf && !is_root,
		.declared = listed || is_root,
		.flags = opts->flags,
		.access = entry || (!(base->flags & LM_QUEUE_LISTED_ONLY) &&
				    (!parent || parent->access)),
		.default_partition = base->default_partition,
		.weight = opts->weight,
		.rank = lm_clamp(opts->rank, -LM_MAX_RANK, LM_MAX_RANK),
		.policy = opts->policy,
		.max_containers = opts->max_containers,
		.max_running_apps = opts->max_running_apps,
		.max_priority = LM_MAX_PRIORITY,
		.overcommit = true,
		.max_master_share = opts->max_master_share,
		.min_timeout_ms = opts->min_timeout_ms,
		.fair_timeout_ms = opts->fair_timeout_ms,
		.fair_threshold = opts->fair_threshold,
		.user_max = opts->user_max,
		.user_max_mb = opts->user_max_mb,
		.user_min = opts->user_min,
		.user_weights = opts->user_weights,
		.nr_user_weights = opts->nr_user_weights,
		.preempt_within = !(opts->flags & LM_QUEUE_NO_PREEMPT_WITHIN),
		.kills_per_min = LM_UNLIMITED,
		.min_part = fmin(fmax(opts->min_part, 0), 1),
		.min = opts->min,
		.max = opts->max,
		.max_child = opts->max_child,
		.max_container = opts->max_container,
	};
	inherit(conf, parent ?: &above_root);
	overlay(knobs, scope, entry, conf);
	if (parent) {
		conf->max_priority = lm_min(conf->max_priority,
					    parent->max_priority);
		conf->min_run_ms = lm_max(conf->min_run_ms, parent->min_run_ms);
		conf->preempt_within &= parent->preempt_within;
		conf->overcommit &= parent->overcommit;
	}
	tame(conf);
}

void lm_queue_resolve_path(const struct lm_compiled *config,
			   const struct lm_knobs *knobs, struct lm_scope scope,
			   struct lm_queue_conf *conf)
{
	struct lm_queue_conf parent;
	char above[LM_MAX_NAME];
	bool has_parent = parent_name(scope.queue, above);

	if (has_parent)
		lm_queue_resolve_path(
			config, knobs,
			(struct lm_scope){ above, scope.partition }, &parent);
	lm_queue_resolve(config, knobs, scope, has_parent ? &parent : NULL,
			 true, conf);
}
