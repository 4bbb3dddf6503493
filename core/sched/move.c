// SPDX-License-Identifier: Apache-2.0
/* lm_app_move(): taking an application, with its proxies, to another leaf. */
#include <inttypes.h>

#include "core/sched/sched.h"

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

	if (app->runnable && full && !lm_app_is_proxy(app))
		return lm_fail(err, -EDQUOT,
			       "queue %s already runs its limit of %" PRId64
			       " applications",
			       full->name, full->conf.max_running_apps);
	if (!app->books.containers && !app->books.nr_pending &&
	    (app->partition != app->own_partition || app->guest))
		return 0;
	for (struct lm_queue *q = to; q != end; q = q->parent) {
		struct lm_res sum = q->books.used;

		lm_res_add(&sum, &app->books.used, 1, s->nr_res);
		lm_res_add(&sum, &q->books.promised, 1, s->nr_res);
		lm_res_add(&sum, &app->books.promised, 1, s->nr_res);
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
	return lm_access_check(s, to, err);
}

/* Where one presence is going. They are in the order of lm_for_each_presence(). */
struct destination {
	struct lm_queue *leaf, *group;
};

static int prepare_move(struct lm_sched *s, struct lm_app *app,
			const char *name, bool force, struct destination *to,
			struct lm_error *err)
{
	u32 mark = lm_mark(s);
	int ret = lm_find_group(s, name, app->user, force, &to->leaf,
				&to->group, err);
	struct destination *own = to;

	lm_for_each_presence(each, app) {
		s = lm_sched_of(s, each);
		lm_queues_apply_size(s);
		if (!ret && lm_app_is_proxy(each))
			ret = lm_find_proxy_group(s, to->leaf, each, &own->leaf,
						  &own->group);
		if (!ret && !force)
			ret = check_move(s, each, own->leaf, err);
		own++;
	}
	if (ret)
		lm_queues_undo(s, mark);
	return ret;
}

static void move_to(struct lm_sched *s, struct lm_app *app,
		    struct destination to)
{
	lm_app_leave(s, app);
	lm_list_del(&app->queue_link);
	lm_list_add(&app->queue_link, &to.leaf->apps);
	app->queue = to.leaf;
	lm_app_join(s, app, to.group);
	lm_app_changed(s, app);
}

int lm_app_move(struct lm_sched *s, uint64_t id, const char *queue,
		uint32_t flags, struct lm_error *err)
{
	struct destination to[2 * LM_MAX_PARTITIONS], *next = to;
	struct lm_queue *from;
	struct lm_app *app;
	int ret;

	if (!s || (flags & ~LM_MOVE_FORCE))
		return lm_fail(err, -EINVAL, "a flag is wrong");
	app = lm_app_lock(s, id);
	if (!app)
		return lm_fail(err, -ENOENT, "there is no application %" PRIu64,
			       id);
	from = app->queue;
	ret = prepare_move(s, app, queue, flags & LM_MOVE_FORCE, to, err);
	if (!ret) {
		lm_app_stop_waiting(s, app);
		lm_for_each_presence(each, app)
			move_to(lm_sched_of(s, each), each, *next++);
		lm_app_admit(s, app);
		lm_apps_admit(s, app->user, from);
	}
	lm_unlock(s);
	return lm_fail_errno(err, ret);
}
