// SPDX-License-Identifier: Apache-2.0
/* The calls about applications: arrival, changes and removal. */
#include <inttypes.h>
#include <stdio.h>

#include "core/sched/sched.h"

/* Requests and places; to remove fewer is no reason for the caller to rest. */
#define QUICK_WORK 4096

/* The end of more changes so many nodes that the next heartbeat should not pay for it. */
#define MANY_CONTAINERS 32

#define MAX_LIMIT_MS (INT64_C(1) << 40)

void lm_app_reconfigure(struct lm_sched *s, struct lm_app *app)
{
	struct lm_queue *group;

	/* It cannot fail: the group was made before the change was committed. */
	if (!lm_group_get(s, app->queue, app->queue->grouping, app->user,
			  &group) &&
	    group != app->group) {
		lm_app_leave(s, app);
		lm_app_join(s, app, group);
	}
	lm_app_set_credit(s, app, app->credit_ms);
	lm_app_reweigh(s, app);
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

int lm_find_group(struct lm_sched *s, const char *name,
		  const struct lm_user *user, bool any_state,
		  struct lm_queue **leaf, struct lm_queue **group,
		  struct lm_error *err)
{
	char full[LM_MAX_NAME];
	int ret = lm_queue_full_name(name ?: "default", full, err);

	if (!ret)
		ret = lm_queue_get(s, full, false, leaf);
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
	lm_free(app->kind);
	lm_pool_free(&s->global->pools[LM_POOL_APPS], app);
}

static void app_start(struct lm_sched *s, struct lm_app *app,
		      struct lm_queue *group)
{
	app->ent.seq = lm_next_seq(&s->global->last.seq);
	lm_list_init(&app->containers);
	for (int i = 0; i < LM_NR_STRENGTHS; i++)
		lm_list_init(&app->holds[i]);
	lm_list_add(&app->queue_link, &app->queue->apps);
	if (!lm_app_is_proxy(app))
		lm_map_insert(&s->find.apps, app->id, app);
	s->counts.nr_apps++;
	lm_app_join(s, app, group);
	lm_app_set_credit(s, app, 0);
}

/* Makes an application of @opts, or a proxy that has the same. It does not run yet. */
static int app_create(struct lm_sched *s, u64 id,
		      const struct lm_app_opts *opts, struct lm_app *home,
		      bool guest, struct lm_app **out, struct lm_error *err)
{
	struct lm_pool *pool = &s->global->pools[LM_POOL_APPS];
	int ret = lm_pool_reserve(pool, 1) ?: lm_map_reserve(&s->find.apps, 1);
	bool has_kind = opts->kind && *opts->kind;
	const struct lm_class *class;
	struct lm_queue *group;
	u32 mark = lm_mark(s);
	struct lm_app *app;

	if (ret)
		return ret;
	app = lm_pool_alloc(pool);
	app->id = id;
	app->index = lm_pool_index(pool, app);
	app->partition = s->partition;
	app->home = home ?: app;
	app->guest = guest;
	app->own_partition = app->home->own_partition;
	app->asked_priority = lm_clamp(opts->priority, -LM_MAX_PRIORITY,
				       LM_MAX_PRIORITY);
	app->held = opts->flags & LM_APP_HELD;
	app->limit_ms = lm_min(opts->limit_ms, MAX_LIMIT_MS);
	app->arrived_ms = home ? home->arrived_ms : lm_now(s);
	lm_app_share_blacklist(app);
	app->name = lm_strdup(opts->name ?: lm_format("%" PRIu64, id).text);
	if (has_kind)
		lm_class_activate(s, lm_plan_class);
	app->kind = has_kind ? lm_strdup(opts->kind) : NULL;
	if (!app->name || (has_kind && !app->kind) ||
	    lm_user_get(s, opts->user ?: "", &app->user))
		ret = -ENOMEM;
	else if (home)
		ret = lm_find_proxy_group(s, home->queue, app, &app->queue,
					  &group);
	else
		ret = lm_find_group(s, opts->queue, app->user,
				    opts->flags & LM_APP_RECOVERED, &app->queue,
				    &group, err);
	lm_for_each_class(class, s, all, app_start)
		ret = ret ?: class->app_start(s, app, opts);
	if (ret) {
		lm_queues_undo(s, mark);
		app_free(s, app);
		return ret;
	}
	app_start(s, app, group);
	*out = app;
	return 0;
}

static void app_stop(struct lm_sched *s, struct lm_app *app, u32 flags)
{
	struct lm_request_state *req;
	struct lm_container *c;

	lm_classes_call(s, active, app_ending, app);
	lm_list_for_each_safe(c, &app->containers, app_link)
		lm_container_release(s, c, flags & LM_RELEASE_LINGER);
	while ((req = lm_request_first(s, app)))
		lm_request_destroy(s, req);
	lm_app_set_runnable(s, app, false);
	lm_app_leave(s, app);
	lm_list_del(&app->queue_link);
	lm_list_del(&app->limit_link);
	if (!lm_app_is_proxy(app))
		lm_map_remove(&s->find.apps, app->id, app);
	s->counts.nr_apps--;
}

static void remove_newest_proxy(struct lm_sched *s, struct lm_app *app,
				u32 flags)
{
	struct lm_app *proxy = app->next_proxy;

	s = lm_sched_of(s, proxy);
	app->next_proxy = proxy->next_proxy;
	proxy->next_proxy = NULL;
	app_stop(s, proxy, flags);
	app_free(s, proxy);
}

void lm_proxies_undo(struct lm_sched *s, struct lm_app *app, u32 mark)
{
	while (app->next_proxy &&
	       lm_made_since(s, app->next_proxy->ent.seq, mark))
		remove_newest_proxy(s, app, 0);
}

static void app_remove(struct lm_sched *s, struct lm_app *app, u32 flags)
{
	while (app->next_proxy)
		remove_newest_proxy(s, app, flags);
	app_stop(s, app, flags);
	lm_app_clear_blacklist(s, app);
	lm_apps_admit(s, app->user, app->queue);
	app_free(s, app);
}

int lm_find_proxy_group(struct lm_sched *s, const struct lm_queue *leaf,
			const struct lm_app *proxy, struct lm_queue **own,
			struct lm_queue **group)
{
	return lm_queue_get(s, leaf->name, proxy->guest, own) ?:
		       lm_group_get(s, *own, (*own)->grouping, proxy->user,
				    group);
}

int lm_app_get_in(struct lm_sched *s, struct lm_app *app, bool guest,
		  struct lm_app **out)
{
	const struct lm_app_opts opts = { .name = app->name,
					  .user = app->user->name,
					  .kind = app->kind,
					  .priority = app->asked_priority,
					  .limit_ms = app->limit_ms };
	int err;

	*out = lm_app_in(app, s->partition, guest);
	if (*out)
		return 0;
	err = app_create(s, app->id, &opts, app, guest, out, NULL);
	if (err)
		return err;
	lm_app_set_runnable(s, *out, app->runnable);
	(*out)->next_proxy = app->next_proxy;
	app->next_proxy = *out;
	return 0;
}

int lm_access_check(const struct lm_sched *s, const struct lm_queue *leaf,
		    struct lm_error *err)
{
	if (leaf->conf.access)
		return 0;
	return lm_fail(err, -EACCES,
		       "queue %s may not use partition (node label) %s",
		       leaf->name, s->name);
}

/* Makes its proxy in the partition of its requests that name none. */
static int enter_own_partition(struct lm_sched *s, struct lm_app *app,
			       const struct lm_app_opts *opts,
			       struct lm_error *err)
{
	int ret;

	s = lm_partition_find(
		s, opts->partition ?: app->queue->conf.default_partition, err);
	if (!s)
		return -ENXIO;
	app->own_partition = s->partition;
	ret = lm_app_get_in(s, app, false, &app);
	/* One that ran before must be known, even if it can get no more there. */
	if (ret || (opts->flags & LM_APP_RECOVERED))
		return ret;
	return lm_access_check(s, app->queue, err);
}

static int app_add(struct lm_sched *s, u64 id, const struct lm_app_opts *opts,
		   struct lm_error *err)
{
	u32 mark = lm_mark(s);
	struct lm_app *app;
	int ret;

	if (lm_app_find(s, id))
		return lm_fail(err, -EEXIST,
			       "application %" PRIu64 " exists already", id);
	ret = app_create(s, id, opts, NULL, false, &app, err);
	if (ret)
		return ret;
	ret = enter_own_partition(s, app, opts, err);
	if (ret) {
		app_remove(s, app, 0);
		lm_queues_undo(s, mark);
		return ret;
	}
	lm_app_admit(s, app);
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

	if (!s || (given && lm_sized_read(&opts, given)) ||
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

/*
 * Requests free no room, so others may have the lock while they go.
 * Return: false if one of those has removed the application.
 */
static bool drop_requests(struct lm_sched *s, struct lm_app *app)
{
	struct lm_request_state *req;
	u32 seq = app->ent.seq, work = 0;

	s = lm_sched_of(s, app);
	while (app->ent.seq == seq && (req = lm_request_first(s, app)) &&
	       !req->node) {
		work += 1 + req->prefs.count;
		lm_request_destroy(s, req);
		lm_app_changed(s, app);
		if (work > QUICK_WORK)
			lm_lock_break(s);
	}
	return app->ent.seq == seq;
}

int lm_app_remove(struct lm_sched *s, uint64_t id, uint32_t flags)
{
	struct lm_app *app;
	bool large;

	if (!s || (flags & ~LM_RELEASE_FLAGS))
		return -EINVAL;
	app = lm_app_lock(s, id);
	if (!app)
		return -ENOENT;
	large = app->books.containers > MANY_CONTAINERS;
	if (drop_requests(s, lm_app_in(app, app->own_partition, false)))
		app_remove(s, app, flags);
	if (large)
		lm_rooms_catch_up(s);
	lm_unlock(s);
	return 0;
}

int lm_app_set_priority(struct lm_sched *s, uint64_t id, int32_t priority)
{
	struct lm_app *app = lm_app_lock(s, id);

	if (!app)
		return lm_not_found(s);
	lm_for_each_presence(each, app) {
		each->asked_priority = lm_clamp(priority, -LM_MAX_PRIORITY,
						LM_MAX_PRIORITY);
		lm_app_reweigh(lm_sched_of(s, each), each);
		lm_app_changed(lm_sched_of(s, each), each);
	}
	if (!app->runnable)
		lm_app_admit(s, app);
	lm_unlock(s);
	return 0;
}

void lm_apps_exit(struct lm_sched *s)
{
	struct lm_request_state *req;
	struct lm_app *app;

	lm_pool_for_each(req, &s->global->pools[LM_POOL_REQUESTS], app) {
		lm_free(req->prefs.slots);
		lm_free(req->replicas);
	}
	lm_pool_for_each(app, &s->global->pools[LM_POOL_APPS], ent.seq) {
		if (!lm_app_is_proxy(app))
			lm_free(app->blacklist);
		app_free(lm_sched_of(s, app), app);
	}
}

int lm_app_hold(struct lm_sched *s, uint64_t id, bool held)
{
	struct lm_app *app = lm_app_lock(s, id);

	if (!app)
		return lm_not_found(s);
	app->held = held;
	if (held) {
		lm_app_set_runnable(s, app, false);
		lm_apps_admit(s, app->user, app->queue);
	} else {
		lm_app_admit(s, app);
	}
	lm_unlock(s);
	return 0;
}
