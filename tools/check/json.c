// SPDX-License-Identifier: Apache-2.0
/* The report for programs. "No limit" and "never" are null. */
#include "tools/check/check.h"

static void put(json_t *object, const char *key, json_t *value)
{
	if (json_object_set_new(object, key, value))
		cli_must(NULL);
}

static void append(json_t *array, json_t *value)
{
	if (json_array_append_new(array, value))
		cli_must(NULL);
}

static json_t *limit(int64_t value)
{
	return value == LM_UNLIMITED ? json_null() : json_integer(value);
}

static json_t *seconds(int64_t ms)
{
	return ms == LM_UNLIMITED ? json_null() : json_integer(ms / 1000);
}

static json_t *text_or_null(const char *text)
{
	return text ? cli_json_string(text) : json_null();
}

static json_t *amounts(const struct check *c, const struct lm_res *res)
{
	json_t *object = json_object();

	for (int i = 0; i < c->nr_resources; i++)
		put(object, lm_resource_name(c->sched, i), limit(res->v[i]));
	return object;
}

static json_t *parts(const struct check *c, const struct lm_bound *bound)
{
	json_t *object = json_object();

	for (int i = 0; i < c->nr_resources; i++)
		put(object, lm_resource_name(c->sched, i),
		    bound->part[i] > 0 ? json_real(bound->part[i]) :
					 json_null());
	return object;
}

static void put_limits(json_t *o, const struct check *c,
		       const struct check_queue *q)
{
	const struct lm_queue_opts *opts = q->opts;
	struct lm_res max = q->stats.max;

	for (int i = 0; i < c->nr_resources; i++) {
		if (check_max_is_open(c, q, i))
			max.v[i] = LM_UNLIMITED;
	}
	put(o, "min", amounts(c, &q->stats.min));
	put(o, "max", amounts(c, &max));
	put(o, "max_part", parts(c, &opts->max));
	put(o, "max_child", amounts(c, &opts->max_child.amount));
	put(o, "max_child_part", parts(c, &opts->max_child));
	put(o, "max_container", amounts(c, &opts->max_container));
	put(o, "max_running_apps", limit(q->stats.max_running_apps));
	put(o, "user_max",
	    opts->user_max ? json_real(opts->user_max) : json_null());
	put(o, "user_max_mb", limit(opts->user_max_mb ?: LM_UNLIMITED));
	put(o, "user_min",
	    opts->user_min ? json_real(opts->user_min) : json_null());
	put(o, "max_master_share",
	    opts->max_master_share < 0 ? json_null() :
					 json_real(opts->max_master_share));
}

static json_t *settings(const struct lm_setting *at, size_t nr)
{
	json_t *object = json_object();

	for (size_t i = 0; i < nr; i++)
		put(object, at[i].name, cli_json_string(at[i].value));
	return object;
}

static json_t *queue_to_json(const struct check *c, const struct check_queue *q)
{
	static const char *const states[] = { "running", "draining",
					      "stopped" };
	const struct lm_queue_opts *opts = q->opts;
	json_t *o = json_object();

	put(o, "name", cli_json_string(q->stats.name));
	put(o, "leaf", json_boolean(q->stats.is_leaf));
	put(o, "weight", json_real(q->stats.weight));
	put(o, "rank", json_integer(opts->rank));
	put(o, "policy", json_string(lm_policy_name(q->stats.policy)));
	put(o, "state", json_string(states[q->stats.state]));
	put_limits(o, c, q);
	put(o, "share",
	    c->has_cluster ? amounts(c, &q->stats.steady_share) : json_null());
	put(o, "min_timeout_s", seconds(opts->min_timeout_ms));
	put(o, "fair_timeout_s", seconds(opts->fair_timeout_ms));
	put(o, "fair_threshold", json_real(opts->fair_threshold));
	put(o, "preemptable",
	    json_boolean(!(opts->flags & LM_QUEUE_NO_PREEMPT)));
	put(o, "preempt_within",
	    json_boolean(!(opts->flags & LM_QUEUE_NO_PREEMPT_WITHIN)));
	put(o, "submit_acl", text_or_null(q->info->submit_acl));
	put(o, "admin_acl", text_or_null(q->info->admin_acl));
	if (check_is_capacity(c))
		put(o, "written",
		    settings(q->info->written, q->info->nr_written));
	return o;
}

json_t *check_to_json(const struct check *c)
{
	const struct lm_config *config = c->config;
	json_t *queues = json_array(), *users = json_array();
	json_t *rules = json_array();

	for (size_t i = 0; i < c->nr_queues; i++)
		append(queues, queue_to_json(c, &c->queues[i]));
	for (size_t i = 0; i < config->nr_users; i++)
		append(users,
		       json_pack("{s:o, s:o}", "name",
				 text_or_null(config->users[i].user),
				 "max_running_apps",
				 limit(config->users[i].max_running_apps)));
	for (size_t i = 0; lm_hadoop_rule(c->files, i); i++)
		append(rules, cli_json_string(lm_hadoop_rule(c->files, i)));
	return json_pack("{s:s, s:o, s:o, s:o, s:o, s:o, s:O}", "scheduler",
			 check_is_capacity(c) ? "capacity" : "fair", "queues",
			 queues, "users", users, "placement", rules,
			 "master_label",
			 text_or_null(lm_hadoop_master_label(c->files)),
			 "knobs", settings(config->knobs, config->nr_knobs),
			 "warnings", c->warnings);
}
