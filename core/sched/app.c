// SPDX-License-Identifier: Apache-2.0
#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#include "core/sched/sched.h"

/* Each step of priority doubles the weight, up to this many. */
#define PRIORITY_STEPS 10
#define MAX_LIMIT_MS   (INT64_C(1) << 40)

void lm_app_weigh(const struct lm_sched *s, struct lm_app *app)
{
	s64 demand = app->books.used.v[LM_MEMORY_MB] +
		     app->books.pending.v[LM_MEMORY_MB];
	int steps = lm_clamp(app->priority, -PRIORITY_STEPS, PRIORITY_STEPS);

	if (app->group->order->rank)
		steps = 0;
	app->standing.scale = ldexp(LM_KEY_SCALE, -steps);
	if (s->tun.size_based_weight && demand > 1)
		app->standing.scale /= log2(1.0 + demand);
}

void lm_app_add_books(struct lm_sched *s, struct lm_app *app, int sign)
{
	const struct lm_books *books = &app->books;
	int asking = app->runnable ? sign : 0;

	lm_for_each_ancestor(q, app->group) {
		q->nr_apps += sign;
		q->nr_running += asking;
		q->books.containers += sign * books->containers;
		q->books.nr_masters += sign * books->nr_masters;
		q->books.promised_mb += sign * books->promised_mb;
		q->books.nr_pending += asking * books->nr_pending;
		lm_res_add(&q->books.used, &books->used, sign, s->nr_res);
		lm_res_add(&q->books.masters, &books->masters, sign, s->nr_res);
		lm_res_add(&q->books.held, &books->held, sign, s->nr_res);
		lm_res_add(&q->books.doomed, &books->doomed, sign, s->nr_res);
		lm_res_add(&q->books.pending, &books->pending, asking,
			   s->nr_res);
	}
}

void __lm_app_book(struct lm_sched *s, struct lm_app *app, size_t offset,
		   const struct lm_res *res, s64 times)
{
	lm_res_add((void *)((char *)&app->books + offset), res, times,
		   s->nr_res);
	lm_for_each_ancestor(q, app->group)
		lm_res_add((void *)((char *)&q->books + offset), res, times,
			   s->nr_res);
}

static void leave_group(struct lm_sched *s, struct lm_app *app)
{
	lm_gang_drop_claim(s, app);
	for (struct lm_request_state *req = lm_request_first(s, app); req;
	     req = lm_request_next(s, req))
		lm_index_park_all(s, req);
	if (app->misplaced)
		lm_group_settle(s, app->group);
	lm_app_position(s, app, 0, &(struct lm_lanes){ 0 });
	lm_app_add_books(s, app, -1);
	lm_queue_requeue_up(s, app->group, true);
}

static void rekey(struct lm_sched *s, struct lm_app *app)
{
	lm_app_weigh(s, app);
	app->deadline_ms = lm_app_deadline(s, app);
	lm_app_requeue(s, app, true);
}

static void join_group(struct lm_sched *s, struct lm_app *app,
		       struct lm_queue *group)
{
	app->group = group;
	app->standing.lag = 0;
	lm_app_add_books(s, app, 1);
	rekey(s, app);
	lm_index_revive_app(s, app);
	if (app->books.nr_masters)
		lm_queues_requeue_masters(s);
}

void lm_app_reconfigure(struct lm_sched *s, struct lm_app *app)
{
	struct lm_queue *group;

	/* It cannot fail: the group was made before the change was committed. */
	if (!lm_group_get(s, app->queue, app->queue->grouping, app->user,
			  &group) &&
	    group != app->group) {
		leave_group(s, app);
		join_group(s, app, group);
	}
	lm_app_set_credit(s, app, app->credit_ms);
	rekey(s, app);
}

static int check_leaf(struct lm_queue *leaf, bool any_state,
		      struct lm_error *err)
{
	lm_for_each_ancestor(q, leaf->parent)
		if (q->conf.is_leaf)
			return lm_fail(err, -ENOTDIR,
				       "queue %s would lie below the leaf %s",
				       leaf->name, q->name);
	if (!leaf->conf.is_leaf)
		return lm_fail(
			err, -EISDIR,
			"queue %s is a parent, and takes no applications",
			leaf->name);
	if (leaf->state != LM_QUEUE_RUNNING && !any_state)
		return lm_fail(err, -ESHUTDOWN,
			       "queue %s is %s, and takes no applications",
			       leaf->name, lm_queue_state_name(leaf->state));
	return 0;
}

/* Finds or makes the leaf and the group. The caller undoes it on failure. */
static int find_seat(struct lm_sched *s, const char *name,
		     const struct lm_user *user, bool any_state,
		     struct lm_queue **leaf, struct lm_queue **group,
		     struct lm_error *err)
{
	char full[LM_MAX_NAME];
	int ret = lm_queue_full_name(name ?: "default", full, err);

	if (!ret)
		ret = lm_queue_get(s, full, leaf);
	if (!ret)
		ret = check_leaf(*leaf, any_state, err);
	return ret ?: lm_group_get(s, *leaf, (*leaf)->grouping, user, group);
}

static void app_free(struct lm_sched *s, struct lm_app *app)
{
	if (app->user)
		lm_user_put(s, app->user);
	lm_free(app->gang);
	lm_free(app->name);
	lm_free(app->kind_name);
	lm_pool_free(&s->pools[LM_POOL_APPS], app);
}

static int copy_names(struct lm_app *app, const struct lm_app_opts *opts)
{
	char decimal[24];

	snprintf(decimal, sizeof(decimal), "%" PRIu64, app->id);
	app->name = lm_strdup(opts->name ?: decimal);
	if (opts->kind && *opts->kind)
		app->kind_name = lm_strdup(opts->kind);
	return app->name && (app->kind_name || !opts->kind || !*opts->kind) ?
		       0 :
		       -ENOMEM;
}

static void app_start(struct lm_sched *s, struct lm_app *app,
		      struct lm_queue *group, const struct lm_app_opts *opts)
{
	app->ent.seq = lm_next_seq(&s->arrivals);
	app->priority = lm_clamp(opts->priority, -LM_MAX_PRIORITY,
				 LM_MAX_PRIORITY);
	app->held = opts->flags & LM_APP_HELD;
	app->limit_ms = lm_min(opts->limit_ms, MAX_LIMIT_MS);
	app->arrived_ms = app->fed_ms = lm_now(s);
	app->started_ms = -1;
	lm_list_init(&app->containers);
	lm_list_init(&app->holds);
	lm_list_add(&app->queue_link, &app->queue->apps);
	lm_map_insert(&s->app_ids, app->id, app);
	lm_gang_start_app(s, app);
	if (app->kind_name)
		lm_class_activate(s, LM_CLASS_PLAN);
	join_group(s, app, group);
	lm_app_set_credit(s, app, 0);
	lm_app_admit(s, app);
}

static int app_add(struct lm_sched *s, u64 id, const struct lm_app_opts *opts,
		   struct lm_error *err)
{
	struct lm_queue *newest = lm_queue_newest(s), *group;
	struct lm_app *app;
	int ret;

	if (lm_app_find(s, id))
		return lm_fail(err, -EEXIST,
			       "application %" PRIu64 " exists already", id);
	ret = lm_pool_reserve(&s->pools[LM_POOL_APPS], 1) ?:
		      lm_map_reserve(&s->app_ids, 1);
	if (ret)
		return ret;
	app = lm_pool_alloc(&s->pools[LM_POOL_APPS]);
	app->id = id;
	ret = copy_names(app, opts) ?: lm_gang_create(app, opts->gang_size);
	if (!ret)
		ret = lm_user_get(s, opts->user ?: "", &app->user);
	if (!ret)
		ret = find_seat(s, opts->queue, app->user,
				opts->flags & LM_APP_RECOVERED, &app->queue,
				&group, err);
	if (ret) {
		lm_queues_undo(s, newest);
		app_free(s, app);
		return ret;
	}
	app_start(s, app, group, opts);
	return 0;
}

static bool too_long(const char *name)
{
	return name && *name && !lm_name_ok(name);
}

int lm_app_add(struct lm_sched *s, uint64_t app,
	       const struct lm_app_opts *given, struct lm_error *err)
{
	struct lm_app_opts opts = { 0 };
	int ret;

	if (!s || (given && lm_sized_read(&opts, sizeof(opts), given)) ||
	    (opts.flags & ~(LM_APP_HELD | LM_APP_RECOVERED)))
		return lm_fail(err, -EINVAL,
			       "the struct_size or a flag is wrong");
	if (too_long(opts.user) || too_long(opts.name) || too_long(opts.kind))
		return lm_fail(err, -EINVAL, "a name is longer than %d bytes",
			       LM_MAX_NAME - 1);
	if (opts.gang_size < 0 || opts.gang_size > LM_MAX_CONTAINERS ||
	    opts.limit_ms < 0)
		return lm_fail(
			err, -EINVAL,
			"a gang has at most %d workers, and a time limit is not negative",
			LM_MAX_CONTAINERS);
	lm_lock(s);
	ret = app_add(s, app, &opts, err);
	lm_unlock(s);
	return lm_fail_errno(err, ret);
}

static void app_remove(struct lm_sched *s, struct lm_app *app, u32 flags)
{
	bool was_running = app->runnable;
	struct lm_request_state *req;
	struct lm_container *c;

	lm_classes_call(s, app_ending, app);
	while ((req = lm_request_first(s, app)))
		lm_request_destroy(s, req);
	lm_list_for_each_safe(c, &app->containers, app_link)
		lm_container_release(s, c, flags & LM_RELEASE_LINGER);
	lm_app_set_runnable(s, app, false);
	leave_group(s, app);
	lm_app_clear_blacklist(s, app);
	lm_list_del(&app->queue_link);
	lm_list_del(&app->waiting_link);
	lm_list_del(&app->stale_link);
	lm_list_del(&app->limited_link);
	lm_map_remove(&s->app_ids, app->id, app);
	app_free(s, app);
	if (was_running)
		lm_apps_admit(s);
}

int lm_app_remove(struct lm_sched *s, uint64_t id, uint32_t flags)
{
	struct lm_app *app;

	if (!s || (flags & ~LM_RELEASE_FLAGS))
		return -EINVAL;
	app = lm_app_lock(s, id);
	if (!app)
		return -ENOENT;
	app_remove(s, app, flags);
	lm_unlock(s);
	return 0;
}

static struct lm_queue *common_ancestor(struct lm_queue *a, struct lm_queue *b)
{
	while (a != b) {
		if (a->depth >= b->depth)
			a = a->parent;
		else
			b = b->parent;
	}
	return a;
}

static int check_move(struct lm_sched *s, struct lm_app *app,
		      struct lm_queue *to, struct lm_error *err)
{
	struct lm_queue *end = common_ancestor(app->queue, to);
	struct lm_queue *full = lm_queue_full_of_apps(to, end);

	if (app->runnable && full)
		return lm_fail(err, -EDQUOT,
			       "queue %s already runs its limit of %" PRId64
			       " applications",
			       full->name, full->conf.max_running_apps);
	for (struct lm_queue *q = to; q != end; q = q->parent) {
		struct lm_res sum = q->books.used;

		lm_res_add(&sum, &app->books.used, 1, s->nr_res);
		sum.v[LM_MEMORY_MB] += q->books.promised_mb +
				       app->books.promised_mb;
		if (!lm_res_fits(&sum, &q->max, s->nr_res))
			return lm_fail(
				err, -EDQUOT,
				"queue %s would hold %s, past its maximum of %s",
				q->name, lm_res_text(s, &sum),
				lm_res_text(s, &q->max));
		if (q->books.containers + app->books.containers >
		    q->max_containers)
			return lm_fail(
				err, -EDQUOT,
				"queue %s would run more than its limit of %" PRId64
				" containers",
				q->name, q->max_containers);
	}
	return 0;
}

static int app_move(struct lm_sched *s, struct lm_app *app, const char *name,
		    bool force, struct lm_error *err)
{
	struct lm_queue *newest = lm_queue_newest(s), *leaf, *group;
	int ret = find_seat(s, name, app->user, force, &leaf, &group, err);

	if (!ret && !force)
		ret = check_move(s, app, leaf, err);
	if (ret) {
		lm_queues_undo(s, newest);
		return lm_fail_errno(err, ret);
	}
	leave_group(s, app);
	lm_list_del(&app->queue_link);
	lm_list_add(&app->queue_link, &leaf->apps);
	app->queue = leaf;
	join_group(s, app, group);
	lm_apps_admit(s);
	lm_gang_touch(s, app);
	return 0;
}

int lm_app_move(struct lm_sched *s, uint64_t id, const char *queue,
		uint32_t flags, struct lm_error *err)
{
	struct lm_app *app;
	int ret;

	if (!s || (flags & ~LM_MOVE_FORCE))
		return lm_fail(err, -EINVAL, "a flag is wrong");
	app = lm_app_lock(s, id);
	if (!app)
		return lm_fail(err, -ENOENT, "there is no application %" PRIu64,
			       id);
	ret = app_move(s, app, queue, flags & LM_MOVE_FORCE, err);
	lm_unlock(s);
	return ret;
}

int lm_app_set_priority(struct lm_sched *s, uint64_t id, int32_t priority)
{
	struct lm_app *app;

	if (!s)
		return -EINVAL;
	app = lm_app_lock(s, id);
	if (!app)
		return -ENOENT;
	app->priority = lm_clamp(priority, -LM_MAX_PRIORITY, LM_MAX_PRIORITY);
	rekey(s, app);
	if (!app->runnable)
		lm_app_admit(s, app);
	lm_gang_touch(s, app);
	lm_unlock(s);
	return 0;
}

void lm_apps_exit(struct lm_sched *s)
{
	struct lm_request_state *req;
	struct lm_app *app;

	lm_pool_for_each(req, &s->pools[LM_POOL_REQUESTS], app)
		lm_free(req->spots.slots);
	lm_pool_for_each(app, &s->pools[LM_POOL_APPS], ent.seq) {
		lm_free(app->blacklist);
		app_free(s, app);
	}
	lm_map_exit(&s->app_ids);
	lm_map_exit(&s->users);
}
