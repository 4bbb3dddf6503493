// SPDX-License-Identifier: Apache-2.0
/* Checks and copies a caller's configuration, without the lock. */
#include <stdio.h>
#include <stdlib.h>

#include "core/config/config.h"

#define QUEUE_FLAGS                                                       \
	(LM_QUEUE_PARENT | LM_QUEUE_NO_PREEMPT | LM_QUEUE_SPARE_MASTERS | \
	 LM_QUEUE_TAKE_MASTERS | LM_QUEUE_LISTED_ONLY |                   \
	 LM_QUEUE_NO_PREEMPT_WITHIN | LM_QUEUE_MASTERS_OF_MAX)
#define UNNAMED (-1)

/**
 * struct compiler - one call of lm_config_compile()
 * @capacity: Of @out->queues.
 * @source: For each of the scheduler's resources, its index in the caller's
 *          vectors, or UNNAMED.
 */
struct compiler {
	struct lm_compiled *out;
	size_t capacity;
	int source[LM_MAX_RESOURCES];
	struct lm_error *err;
};

int lm_queue_opts_init(struct lm_queue_opts *opts, size_t struct_size)
{
	struct lm_queue_opts defaults = LM_INIT(
		lm_queue_opts, .weight = 1,
		.max.amount = lm_res_all(LM_UNLIMITED),
		.max_child.amount = lm_res_all(LM_UNLIMITED),
		.max_container = lm_res_all(LM_INHERIT),
		.max_running_apps = LM_UNLIMITED,
		.max_containers = LM_UNLIMITED, .max_master_share = 0.5,
		.min_timeout_ms = LM_INHERIT, .fair_timeout_ms = LM_INHERIT,
		.fair_threshold = LM_INHERIT);

	if (!opts || struct_size != sizeof(*opts))
		return -EINVAL;
	*opts = defaults;
	return 0;
}

static int map_resources(struct compiler *c, const struct lm_res_names *known,
			 u32 nr_known, const struct lm_config *config)
{
	struct lm_compiled *out = c->out;

	lm_for_each_res(r, LM_MAX_RESOURCES)
		c->source[r] = r < LM_USUAL_RES || !config->nr_resources ?
				       (int)r :
				       UNNAMED;
	for (size_t i = 0; i < config->nr_resources; i++) {
		const char *name = config->resources[i];
		int index;

		if (!lm_name_ok(name))
			return lm_fail(
				c->err, -EINVAL,
				"a resource's name is empty or too long");
		index = lm_res_find(known, nr_known, name);
		if (index < 0)
			index = nr_known + out->nr_resources;
		if (index == LM_MAX_RESOURCES)
			return lm_fail(
				c->err, -ENOSPC,
				"resource '%s' is one too many; the limit is %d",
				name, LM_MAX_RESOURCES);
		for (size_t j = 0; j < i; j++)
			if (!strcmp(name, config->resources[j]))
				index = 0;
		if (index < LM_USUAL_RES)
			return lm_fail(c->err, -EINVAL,
				       "resource '%s' is named twice", name);
		if (index >= (int)nr_known)
			snprintf(out->resources[out->nr_resources++],
				 LM_MAX_NAME, "%s", name);
		c->source[index] = LM_USUAL_RES + i;
	}
	return 0;
}

static int source_of(const struct compiler *c, u32 r)
{
	return c->source[r] == UNNAMED ? LM_MAX_RESOURCES - 1 : c->source[r];
}

/* Return: whether no entry is below @least. */
static bool map_max(const struct compiler *c, struct lm_res *res, s64 least)
{
	struct lm_res given = *res;
	bool ok = true;

	lm_for_each_res(r, LM_MAX_RESOURCES) {
		res->v[r] = given.v[source_of(c, r)];
		ok &= res->v[r] >= least;
	}
	return ok;
}

static bool map_min(const struct compiler *c, struct lm_res *res)
{
	bool ok = map_max(c, res, 0);

	lm_for_each_res(r, LM_MAX_RESOURCES)
		if (c->source[r] == UNNAMED)
			res->v[r] = 0;
	return ok;
}

static bool map_bound(struct compiler *c, struct lm_bound *bound)
{
	struct lm_bound given = *bound;
	bool ok = map_max(c, &bound->amount, 0);

	lm_for_each_res(r, LM_MAX_RESOURCES) {
		bound->part[r] = given.part[source_of(c, r)];
		c->out->has_parts |= bound->part[r] > 0;
		ok &= bound->part[r] >= 0;
	}
	return ok;
}

static bool weights_ok(const struct lm_queue_opts *opts)
{
	const struct lm_weighted_user *users = opts->user_weights;
	bool ok = !opts->nr_user_weights ||
		  (users && opts->nr_user_weights <= LM_MAX_APPS);

	for (size_t i = 0; ok && i < opts->nr_user_weights; i++)
		ok = lm_name_ok(users[i].user) && users[i].weight >= 0 &&
		     users[i].weight <= LM_MAX_WEIGHT;
	return ok;
}

static bool partition_ok(struct compiler *c, const char *name)
{
	return !name || !*name || !lm_partition_name_check(name, c->err);
}

/* Makes @opts point to copies. If memory runs out, the heap says so. */
static void copy_strings(struct lm_heap *heap, struct lm_queue_opts *opts)
{
	size_t nr = opts->nr_user_weights;
	struct lm_weighted_user *users = lm_heap_copy(heap, opts->user_weights,
						      nr * sizeof(*users));

	for (size_t i = 0; users && i < nr; i++)
		users[i].user = lm_heap_strdup(heap, users[i].user);
	opts->user_weights = users;
	opts->partition = lm_heap_strdup(heap, opts->partition ?: "");
	opts->default_partition = lm_heap_strdup(heap, opts->default_partition);
}

static int read_queue(struct compiler *c, const struct lm_queue_opts *given,
		      struct lm_queue_opts *opts)
{
	const char *name;

	if (lm_sized_read(opts, given))
		return lm_fail(c->err, -EINVAL,
			       "a queue's struct_size is wrong");
	name = opts->name ?: "(the defaults)";
	if (opts->policy > LM_POLICY_PLAN || (opts->flags & ~QUEUE_FLAGS))
		return lm_fail(c->err, -EINVAL,
			       "queue %s has an unknown policy or flag", name);
	if (!map_min(c, &opts->min) || !map_bound(c, &opts->max) ||
	    !map_bound(c, &opts->max_child) ||
	    !map_max(c, &opts->max_container, LM_INHERIT))
		return lm_fail(c->err, -EINVAL,
			       "queue %s has a negative amount of a resource",
			       name);
	c->out->has_parts |= opts->min_part > 0;
	if (!weights_ok(opts))
		return lm_fail(
			c->err, -EINVAL,
			"queue %s has a user with no name, or with a weight out of range",
			name);
	if (!partition_ok(c, opts->default_partition) ||
	    !partition_ok(c, opts->partition))
		return -EINVAL;
	copy_strings(&c->out->heap, opts);
	return c->out->heap.failed ? -ENOMEM : 0;
}

static int append_queue(struct compiler *c, struct lm_queue_opts opts,
			const char *name)
{
	struct lm_compiled *out = c->out;

	if (out->nr_queues == LM_MAX_QUEUES)
		return -ENOSPC;
	opts.name = lm_heap_strdup(&out->heap, name);
	if (!opts.name ||
	    lm_array_reserve(&out->queues, &c->capacity, out->nr_queues + 1))
		return -ENOMEM;
	out->queues[out->nr_queues++] = opts;
	return 0;
}

/* For queues that are not listed: its name and its own child are not looked at. */
static int read_template(struct compiler *c, const struct lm_queue_opts *given,
			 struct lm_queue_opts *opts)
{
	int err = read_queue(c, given, opts);

	opts->name = opts->partition = "";
	opts->child = NULL;
	return err;
}

static int add_listed(struct compiler *c, const struct lm_queue_opts *given)
{
	struct lm_queue_opts opts = { 0 }, child = { 0 };
	char name[LM_MAX_NAME];
	int err = read_queue(c, given, &opts) ?:
			  lm_queue_full_name(opts.name, name, c->err);

	if (!err && opts.child) {
		err = read_template(c, opts.child, &child);
		opts.child = lm_heap_copy(&c->out->heap, &child, sizeof(child));
	}
	return err ?: append_queue(c, opts, name);
}

static int compare_queues(const void *left, const void *right)
{
	const struct lm_queue_opts *a = left, *b = right;

	return strcmp(a->name, b->name) ?: strcmp(a->partition, b->partition);
}

static struct lm_queue_opts *find_queue(struct lm_queue_opts *queues, size_t nr,
					struct lm_scope scope)
{
	struct lm_queue_opts key = { .name = scope.queue,
				     .partition = scope.partition };

	return nr ? bsearch(&key, queues, nr, sizeof(key), compare_queues) :
		    NULL;
}

static void sort_queues(struct lm_compiled *out)
{
	if (out->nr_queues)
		qsort(out->queues, out->nr_queues, sizeof(*out->queues),
		      compare_queues);
}

/* Lists the ancestors of queue @i that the first @nr, which are sorted, lack. */
static int list_parents(struct compiler *c, size_t i, size_t nr)
{
	struct lm_compiled *out = c->out;
	struct lm_queue_opts implied = out->defaults, *parent;
	char name[LM_MAX_NAME], *dot;
	int err = 0;

	implied.flags |= LM_QUEUE_PARENT;
	snprintf(name, sizeof(name), "%s", out->queues[i].name);
	while (!err && (dot = strrchr(name, '.'))) {
		/* Sorted, the descendants of a queue are adjacent. */
		if (i &&
		    !strncmp(out->queues[i - 1].name, name, dot - name + 1))
			break;
		*dot = '\0';
		parent = find_queue(out->queues, nr,
				    (struct lm_scope){ name, "" });
		if (!parent) {
			err = append_queue(c, implied, name);
			continue;
		}
		parent->flags |= LM_QUEUE_PARENT;
		if (parent->policy > LM_POLICY_DRF)
			return lm_fail(
				c->err, -EINVAL,
				"queue %s is a parent, so its policy is fair or drf, not %s",
				name, lm_policy_name(parent->policy));
	}
	return err;
}

static int compile_queues(struct compiler *c, const struct lm_config *config)
{
	struct lm_compiled *out = c->out;
	struct lm_queue_opts opts;
	int err;

	lm_queue_opts_init(&opts, sizeof(opts));
	err = read_template(c, config->defaults ?: &opts, &out->defaults);
	for (size_t i = 0; !err && i < config->nr_queues; i++)
		err = add_listed(c, &config->queues[i]);
	if (err)
		return err;
	sort_queues(out);
	for (size_t i = 0, nr = out->nr_queues; !err && i < nr; i++) {
		const struct lm_queue_opts *q = &out->queues[i];

		if (i && !compare_queues(q - 1, q))
			return lm_fail(c->err, -EINVAL,
				       "queue %s is listed twice", q->name);
		if (*q->partition && (!i || strcmp(q[-1].name, q->name) != 0))
			return lm_fail(
				c->err, -EINVAL,
				"queue %s is listed for partition %s, but not by itself",
				q->name, q->partition);
		err = list_parents(c, i, nr);
	}
	if (!err)
		sort_queues(out);
	return err;
}

static int compare_users(const void *a, const void *b)
{
	return strcmp(((const struct lm_user_limit *)a)->user,
		      ((const struct lm_user_limit *)b)->user);
}

static int compile_users(struct compiler *c, const struct lm_config *config)
{
	struct lm_compiled *out = c->out;

	out->user_max_apps = LM_UNLIMITED;
	out->users = lm_heap_alloc(&out->heap,
				   config->nr_users * sizeof(*out->users));
	for (size_t i = 0; out->users && i < config->nr_users; i++) {
		struct lm_user_limit limit = config->users[i];

		limit.user = lm_heap_strdup(&out->heap, limit.user);
		if (limit.user)
			out->users[out->nr_users++] = limit;
		else
			out->user_max_apps = limit.max_running_apps;
	}
	if (!out->users || out->heap.failed)
		return -ENOMEM;
	qsort(out->users, out->nr_users, sizeof(*out->users), compare_users);
	for (size_t i = 1; i < out->nr_users; i++)
		if (!compare_users(&out->users[i - 1], &out->users[i]))
			return lm_fail(c->err, -EINVAL,
				       "user %s is listed twice",
				       out->users[i].user);
	return 0;
}

static int compile_sizes(struct compiler *c, const struct lm_config *config)
{
	struct lm_compiled *out = c->out;

	out->min_container = config->min_container;
	out->increment = config->increment;
	out->max_container = config->max_container;
	if (!map_min(c, &out->min_container) || !map_min(c, &out->increment) ||
	    !map_max(c, &out->max_container, 0) ||
	    !lm_res_valid(&out->min_container, LM_MAX_RESOURCES) ||
	    !lm_res_valid(&out->increment, LM_MAX_RESOURCES))
		return lm_fail(c->err, -EINVAL,
			       "a bound on containers' sizes is out of range");
	lm_for_each_res(r, LM_MAX_RESOURCES)
		if (!out->max_container.v[r])
			out->max_container.v[r] = LM_UNLIMITED;
	out->rounds = !lm_res_is_zero(&out->min_container) ||
		      !lm_res_is_zero(&out->increment);
	return 0;
}

int lm_config_compile(const struct lm_res_names *known, u32 nr_known,
		      const struct lm_config *config, struct lm_compiled **out,
		      struct lm_error *err)
{
	struct compiler c = { .err = err };
	int ret;

	if ((config->nr_queues && !config->queues) ||
	    (config->nr_users && !config->users) ||
	    (config->nr_resources && !config->resources))
		return lm_fail(err, -EINVAL, "an array is missing");
	if (config->nr_queues > LM_MAX_QUEUES ||
	    config->nr_users > LM_MAX_APPS ||
	    config->nr_resources > LM_MAX_RESOURCES - LM_USUAL_RES)
		return lm_fail_errno(err, -ENOSPC);
	c.out = lm_zalloc(sizeof(*c.out));
	if (!c.out)
		return lm_fail_errno(err, -ENOMEM);
	ret = map_resources(&c, known, nr_known, config);
	if (!ret)
		ret = lm_fail_errno(err, compile_sizes(&c, config)	    ?:
						 compile_queues(&c, config) ?:
						 compile_users(&c, config));
	if (ret)
		lm_compiled_free(c.out);
	else
		*out = c.out;
	return ret;
}

void lm_compiled_free(struct lm_compiled *compiled)
{
	if (!compiled)
		return;
	lm_heap_free(&compiled->heap);
	lm_free(compiled->queues);
	lm_free(compiled);
}

const struct lm_queue_opts *lm_compiled_queue(
	const struct lm_compiled *compiled, struct lm_scope scope)
{
	return find_queue(compiled->queues, compiled->nr_queues, scope);
}

s64 lm_compiled_user_limit(const struct lm_compiled *compiled, const char *user)
{
	struct lm_user_limit key = { .user = user };
	const struct lm_user_limit *limit = bsearch(&key, compiled->users,
						    compiled->nr_users,
						    sizeof(key), compare_users);

	return limit ? limit->max_running_apps : compiled->user_max_apps;
}
