// SPDX-License-Identifier: Apache-2.0
/*
 * Which applications may run: limits per queue and per user.
 *
 * Those that wait start by priority, and then by arrival. Each full limit has a
 * line, so an application that ends looks only at the limits that it was under.
 * The same limits stop all of one user's applications in one leaf, so only the
 * first of those stands in a line. All this happens in the default partition.
 */
#include "core/books/books.h"
#include "rbtree/update.h"

static bool user_matches(const void *user, const void *name)
{
	return !strcmp(((const struct lm_user *)user)->name, name);
}

/* Applications that name no user are not one user, and share no limit. */
static s64 user_limit(const struct lm_sched *s, const char *name)
{
	return *name ? lm_compiled_user_limit(s->global->config, name) :
		       LM_UNLIMITED;
}

int lm_user_get(struct lm_sched *s, const char *name, struct lm_user **out)
{
	size_t len = strlen(name);
	u64 hash = lm_hash_bytes(name, len);
	struct lm_user *user = lm_map_match(&s->find.users, hash, user_matches,
					    name);

	if (!user) {
		if (lm_map_reserve(&s->find.users, 1))
			return -ENOMEM;
		user = lm_zalloc(sizeof(*user) + len + 1);
		if (!user)
			return -ENOMEM;
		memcpy(user->name, name, len + 1);
		user->max_running = user_limit(s, name);
		lm_map_insert(&s->find.users, hash, user);
	}
	user->nr_apps++;
	*out = user;
	return 0;
}

void lm_user_put(struct lm_sched *s, struct lm_user *user)
{
	if (--user->nr_apps)
		return;
	lm_map_remove(&s->find.users, lm_hash_text(user->name), user);
	lm_free(user);
}

struct lm_queue *lm_queue_full_of_apps(struct lm_queue *first,
				       const struct lm_queue *end)
{
	for (struct lm_queue *q = first; q != end; q = q->parent)
		if (q->nr_running >= q->conf.max_running_apps)
			return q;
	return NULL;
}

static bool waits_less(const struct lm_rb_node *a, const struct lm_rb_node *b)
{
	return ((const struct lm_waiter *)a)->key <
	       ((const struct lm_waiter *)b)->key;
}

/* @line may be NULL. */
static void set_line(struct lm_sched *s, struct lm_waiter *waiter,
		     struct lm_rb_root *line)
{
	if (waiter->line)
		lm_rb_erase(s->base, waiter->line, &waiter->rb, NULL);
	waiter->line = line;
	if (line)
		lm_rb_insert(s->base, line, &waiter->rb, waits_less, NULL);
}

struct lm_rb_root *lm_app_blocking_line(const struct lm_app *app)
{
	struct lm_queue *full = lm_queue_full_of_apps(app->queue, NULL);

	if (app->user->nr_running >= app->user->max_running)
		return &app->user->line;
	return full ? &full->line : NULL;
}

/* The waiting application on @side of @app with its user and leaf, or NULL. */
static struct lm_app *peer(const struct lm_sched *s, const struct lm_app *app,
			   int side)
{
	struct lm_rb_node *rb = lm_rb_step(s->base, &app->in_user.rb, side);
	struct lm_app *other =
		rb ? container_of(rb, struct lm_app, in_user.rb) : NULL;

	return other && other->queue == app->queue ? other : NULL;
}

void lm_app_stop_waiting(struct lm_sched *s, struct lm_app *app)
{
	struct lm_app *next = app->in_line.line ? peer(s, app, LM_RB_RIGHT) :
						  NULL;

	if (next)
		set_line(s, &next->in_line, app->in_line.line);
	set_line(s, &app->in_line, NULL);
	set_line(s, &app->in_user, NULL);
}

void lm_app_set_runnable(struct lm_sched *s, struct lm_app *app, bool runnable)
{
	int sign = runnable ? 1 : -1;

	lm_app_stop_waiting(s, app);
	if (app->runnable == runnable)
		return;
	app->runnable = runnable;
	lm_app_wake(s, app);
	app->user->nr_running += sign;
	app->asking_ms = lm_now(s);
	lm_for_each_ancestor(q, app->group) {
		q->nr_running += sign;
		lm_books_add_asked(&q->books, &app->books, sign, s->nr_res);
	}
	lm_app_drop_holds(s, app, LM_HOLD_GATHER, LM_HOLD_FIRM);
	lm_app_update_masks(s, app);
	lm_app_changed(s, app);
	if (unlikely(app->next_proxy))
		lm_app_set_runnable(lm_sched_of(s, app->next_proxy),
				    app->next_proxy, runnable);
}

void lm_app_admit(struct lm_sched *s, struct lm_app *app)
{
	struct lm_rb_root *line = lm_app_blocking_line(app);
	struct lm_app *next;

	lm_app_stop_waiting(s, app);
	if (app->held || app->runnable)
		return;
	if (!line) {
		lm_app_set_runnable(s, app, true);
		return;
	}
	app->in_line.key = (u64)(LM_MAX_PRIORITY - app->priority) << 32 |
			   app->ent.seq;
	app->in_user.key = (u64)app->queue->index << 48 | app->in_line.key;
	set_line(s, &app->in_user, &app->user->waiting);
	if (peer(s, app, LM_RB_LEFT))
		return;
	set_line(s, &app->in_line, line);
	next = peer(s, app, LM_RB_RIGHT);
	if (next)
		set_line(s, &next->in_line, NULL);
}

/* The first of @line, if that is before @best; or else @best. Each may be none. */
static struct lm_app *earlier(const struct lm_sched *s, struct lm_app *best,
			      const struct lm_rb_root *line)
{
	struct lm_rb_node *first = lm_rb_first(s->base, line);

	if (!first || (best && waits_less(&best->in_line.rb, first)))
		return best;
	return container_of(first, struct lm_app, in_line.rb);
}

/* For one whose line has room: it runs, or goes to a line that has none. */
static void call_up(struct lm_sched *s, struct lm_app *app)
{
	struct lm_rb_root *line = lm_app_blocking_line(app);

	if (line)
		set_line(s, &app->in_line, line);
	else
		lm_app_set_runnable(s, app, true);
}

void lm_apps_admit(struct lm_sched *s, struct lm_user *user,
		   struct lm_queue *leaf)
{
	for (;;) {
		struct lm_app *next = NULL;

		if (user->nr_running < user->max_running)
			next = earlier(s, next, &user->line);
		lm_for_each_ancestor(q, leaf)
			if (q->nr_running < q->conf.max_running_apps)
				next = earlier(s, next, &q->line);
		if (!next)
			return;
		call_up(s, next);
	}
}

void lm_admission_reconfigure(struct lm_sched *s)
{
	struct lm_rb_root all = { 0 };
	struct lm_user *user;
	struct lm_queue *q;
	struct lm_app *app;

	lm_map_for_each(user, &s->find.users) {
		user->max_running = user_limit(s, user->name);
		while ((app = earlier(s, NULL, &user->line)))
			set_line(s, &app->in_line, &all);
	}
	lm_list_for_each(q, &s->queues, link)
		while ((app = earlier(s, NULL, &q->line)))
			set_line(s, &app->in_line, &all);
	while ((app = earlier(s, NULL, &all)))
		call_up(s, app);
}
