// SPDX-License-Identifier: Apache-2.0
/* The limits that make an application wait, however much room there is. */
#include <inttypes.h>

#include "core/inspect/explain.h"

u32 lm_res_first_over(const struct lm_sched *s, const struct lm_res *have,
		      const struct lm_res *more, const struct lm_res *limit)
{
	lm_for_each_res(r, s->nr_res)
		if ((have ? have->v[r] : 0) + more->v[r] > limit->v[r])
			return r;
	return s->nr_res;
}

static bool count_waiter(struct lm_line *line, const struct lm_app *other,
			 const struct lm_app *app)
{
	return !other->in_user.line ||
	       lm_line_add(line, other->in_line.key < app->in_line.key);
}

static struct lm_line line_of_user(struct lm_sched *s, const struct lm_app *app)
{
	struct lm_rb_node *rb = lm_rb_first(s->base, &app->user->waiting);
	struct lm_line line = { 1, 0 };

	while (rb &&
	       count_waiter(&line, container_of(rb, struct lm_app, in_user.rb),
			    app))
		rb = lm_rb_next(s->base, rb);
	return line;
}

static struct lm_line line_of_queue(struct lm_sched *s,
				    const struct lm_app *app,
				    const struct lm_queue *q)
{
	struct lm_line line = { 1, 0 };
	struct lm_app *other;

	if (!q->nr_children) {
		lm_list_for_each(other, &q->apps, queue_link)
			if (!count_waiter(&line, other, app))
				break;
		return line;
	}
	lm_for_each_app(other, s)
		if (lm_queue_within(other->queue, q) &&
		    !count_waiter(&line, other, app))
			break;
	return line;
}

static void add_limit(struct lm_why *why, bool of_user, const char *name,
		      s64 most, u32 running, struct lm_line line)
{
	const char *whose = of_user ? "user" : "queue";

	why->reason = of_user ? LM_WAIT_USER_APPS : LM_WAIT_QUEUE_APPS;
	lm_and(why,
	       "%s %s may run %" PRId64
	       " application%s at a time (maxRunningApps), and runs %u.",
	       of_user ? "User" : "Queue", name, most, lm_plural(most),
	       running);
	if (line.place > LM_MOST_COUNTED)
		lm_and(why,
		       "At least %d of the %s's waiting applications are ahead of it.",
		       LM_MOST_COUNTED, whose);
	else
		lm_and(why, "This is number %u of %u in the %s's line.",
		       line.place, line.length, whose);
}

static bool explain_running_apps(struct lm_sched *s, const struct lm_app *app,
				 struct lm_why *why)
{
	const struct lm_queue *full = lm_queue_full_of_apps(app->queue, NULL);
	const struct lm_user *user = app->user;

	why->text[0] = '\0';
	if (user->nr_running >= user->max_running)
		add_limit(why, true, user->name, user->max_running,
			  user->nr_running, line_of_user(s, app));
	if (full)
		add_limit(why, false, full->name, full->conf.max_running_apps,
			  full->nr_running, line_of_queue(s, app, full));
	return true;
}

bool lm_explain_admission(struct lm_sched *s, const struct lm_app *app,
			  struct lm_why *why)
{
	if (app->home->held)
		return lm_because(
			why, LM_WAIT_HELD,
			"The resource manager holds it back, usually because its user or a queue runs as many applications as it may.");
	if (!app->runnable)
		return explain_running_apps(lm_default_sched(s), app->home,
					    why);
	if (app->books.nr_pending && !app->queue->conf.access)
		return lm_because(
			why, LM_WAIT_PARTITION,
			"Queue %s may no longer use partition (node label) %s.",
			app->queue->name, s->name);
	if (app->books.nr_pending)
		lm_for_each_ancestor(q, app->queue)
			if (q->conf.state == LM_QUEUE_STOPPED)
				return lm_because(
					why, LM_WAIT_QUEUE_STOPPED,
					"Queue %s is stopped. It gets no container until an operator sets queue.%s.state to running.",
					q->name, q->name);
	return false;
}

static bool explain_maximum(struct lm_sched *s, const struct lm_queue *q,
			    const struct lm_form *form, struct lm_why *why)
{
	u32 r = lm_res_first_over(s, &q->books.used, &form->size, &q->max);

	if (r < s->nr_res)
		return lm_because(
			why, LM_WAIT_QUEUE_MAX,
			"Queue %s holds %s of its maximum of %s, and the next container needs %s.",
			q->name, lm_amount_text(s, r, q->books.used.v[r]),
			lm_amount_text(s, r, q->max.v[r]),
			lm_amount_text(s, r, form->size.v[r]));
	return lm_because(
		why, LM_WAIT_QUEUE_MAX,
		"Queue %s holds %s of its maximum of %s. A container of up to %s does not fit, because %s.",
		q->name, lm_res_text(s, &q->books.used),
		lm_res_text(s, &q->max), lm_res_text(s, &form->peak),
		q->books.nr_earmarked ?
			"room is kept there for an application for which others are preempted" :
		lm_hold_find(&q->holds, LM_HOLD_GANG) ?
			"room is kept there for a waiting gang" :
		!lm_list_empty(&q->holds) ?
			"room is kept there for a larger container" :
			"tasks that will grow count at their peak");
}

static bool explain_masters(struct lm_sched *s, const struct lm_queue *q,
			    const struct lm_res *size, struct lm_why *why)
{
	const struct lm_queue *named = lm_queue_named(q);
	struct lm_res limit = lm_queue_master_limit(s, q, false);
	u32 r = lm_res_first_over(s, &q->books.masters, size, &limit);
	struct lm_text whose = q->user ? lm_format("user %s", q->user->name) :
					 lm_format("queue %s", named->name);

	if (r < s->nr_res && named->conf.flags & LM_QUEUE_MASTERS_OF_MAX)
		return lm_because(
			why, LM_WAIT_MASTER_SHARE,
			"Its master needs %s. The masters of %s hold %s of the %s that maximum-am-resource-percent allows.",
			lm_amount_text(s, r, size->v[r]), whose.text,
			lm_amount_text(s, r, q->books.masters.v[r]),
			lm_amount_text(s, r, limit.v[r]));
	if (q->limited && (r == s->nr_res || !lm_queue_limits_masters(q)))
		return lm_because(
			why, LM_WAIT_MASTER_SHARE,
			"Masters may take %g%% of each limit of %s, so that their tasks can run. There are %" PRId64
			" there, which hold %s.",
			100 * q->master_part, whose.text, q->books.nr_masters,
			lm_res_text(s, &q->books.masters));
	if (r < s->nr_res)
		return lm_because(
			why, LM_WAIT_MASTER_SHARE,
			"Its master needs %s. The masters in queue %s hold %s of the %s that they may, which is %g%% of the queue's fair share (maxAMShare).",
			lm_amount_text(s, r, size->v[r]), named->name,
			lm_amount_text(s, r, q->books.masters.v[r]),
			lm_amount_text(s, r, limit.v[r]),
			100 * named->conf.max_master_share);
	if (s->root->books.nr_expected_masters)
		return lm_because(
			why, LM_WAIT_MASTER_SHARE,
			"The rest of what masters may hold in queue %s (maxAMShare) is kept for one that is about to start.",
			named->name);
	return lm_because(
		why, LM_WAIT_MASTER_SHARE,
		"Its master needs %s, which would leave no room for any task: masters already hold %s of the cluster's %s.",
		lm_res_text(s, size), lm_res_text(s, &s->root->books.masters),
		lm_res_text(s, &s->cluster.capacity));
}

static bool explain_user(struct lm_sched *s, const struct lm_queue *group,
			 struct lm_why *why)
{
	u32 r = lm_res_first_over(s, NULL, &group->books.used,
				  &group->user_max);

	return lm_because(
		why, LM_WAIT_USER_MAX,
		"User %s holds %s in queue %s, past the limit of %s for one user (user_max, or user-limit-factor).",
		group->user->name, lm_amount_text(s, r, group->books.used.v[r]),
		group->parent->name,
		lm_amount_text(s, r, group->user_max.v[r]));
}

static bool explain_queue(struct lm_sched *s, const struct lm_queue *q,
			  const struct lm_form *form, struct lm_why *why)
{
	switch (lm_queue_objection(s, q, form, LM_AS_PICK)) {
	case LM_WAIT_QUEUE_MAX:
		return explain_maximum(s, q, form, why);
	case LM_WAIT_USER_MAX:
		return explain_user(s, q, why);
	case LM_WAIT_QUEUE_CONTAINERS:
		return lm_because(
			why, LM_WAIT_QUEUE_CONTAINERS,
			"Queue %s may run %" PRId64
			" container%s at a time (max_containers), and runs %" PRId64
			"%s.",
			q->name, q->max_containers,
			lm_plural(q->max_containers), q->books.containers,
			q->books.containers < q->max_containers ?
				"; the rest are kept for a gang, or for preemption" :
				"");
	case LM_WAIT_MASTER_SHARE:
		return explain_masters(s, q, &form->size, why);
	default:
		return false;
	}
}

bool lm_explain_queues(struct lm_sched *s, const struct lm_request_state *req,
		       struct lm_why *why)
{
	const struct lm_form *form = &req->shape->form;

	/* A limit that no waiting will get past comes before one that is only full. */
	lm_for_each_ancestor(q, req->app->queue) {
		u32 r = lm_res_first_over(s, NULL, &form->peak, &q->max);

		if (r < s->nr_res)
			return lm_because(
				why, LM_WAIT_TOO_LARGE,
				"It asks for a container of %s, which can never run in queue %s: the queue's maximum is %s.",
				lm_amount_text(s, r, form->peak.v[r]), q->name,
				lm_amount_text(s, r, q->max.v[r]));
	}
	lm_for_each_ancestor(q, req->app->group)
		if (explain_queue(s, q, form, why))
			return true;
	return false;
}
