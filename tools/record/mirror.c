// SPDX-License-Identifier: Apache-2.0
/* A call that the scheduler refuses only leaves its books a little short. */
#include "tools/record/mirror.h"

#include <errno.h>

#include "tools/record/settings.h"

static struct lm_res convert(struct mirror *m, const struct lm_res *size)
{
	const struct history *h = m->history;
	struct lm_res out = { 0 };

	for (; m->nr_resources < h->nr_resources; m->nr_resources++)
		m->resources[m->nr_resources] = lm_resource_define(
			m->sched, h->resources[m->nr_resources]);
	for (uint32_t i = 0; i < m->nr_resources; i++)
		if (m->resources[i] >= 0 &&
		    (i == LM_MEMORY_MB || !h->memory_alone))
			out.v[m->resources[i]] = size->v[i];
	return out;
}

static const char *define(const struct mirror *m,
			  const struct history_name *partition)
{
	if (!partition)
		return "";
	lm_partition_define(m->sched, partition->text,
			    partition->lends ? LM_PARTITION_LENDS : 0, NULL);
	return partition->text;
}

static void set_node(void *ctx, const struct history_node *node)
{
	struct mirror *m = ctx;
	struct lm_node_opts opts =
		LM_INIT(lm_node_opts, .host = "any",
			.capacity = convert(m, &node->capacity),
			.partition = define(m, node->partition));
	uint64_t id = mirror_id(node->name);

	if (lm_node_add(m->sched, id, &opts) != -EEXIST)
		return;
	lm_node_resize(m->sched, id, &opts.capacity);
	lm_node_set_partition(m->sched, id, opts.partition, NULL);
}

static void end_node(void *ctx, const struct history_node *node)
{
	const struct mirror *m = ctx;

	lm_node_remove(m->sched, mirror_id(node->name));
}

static void set_app(void *ctx, struct history_app *app)
{
	const struct mirror *m = ctx;
	uint64_t id = mirror_id(app->name);
	struct lm_app_opts opts =
		LM_INIT(lm_app_opts, .queue = app->queue->text,
			.user = history_text(app->user),
			.name = app->name->text, .priority = app->priority,
			.partition = "", .flags = LM_APP_RECOVERED);

	if (lm_app_add(m->sched, id, &opts, NULL) != -EEXIST)
		return;
	lm_app_move(m->sched, id, opts.queue, LM_MOVE_FORCE, NULL);
	lm_app_set_priority(m->sched, id, app->priority);
}

static void end_app(void *ctx, struct history_app *app, const char *outcome)
{
	const struct mirror *m = ctx;

	(void)outcome;
	lm_app_remove(m->sched, mirror_id(app->name), 0);
}

static void copy_total(struct mirror *m, const struct history_request *request)
{
	struct lm_count total = { LM_ANYWHERE, (int32_t)request->total, false };
	struct lm_request copy = {
		.allocation_id = request->key.allocation_id,
		.priority = (int32_t)request->key.priority,
		.flags = LM_REQUEST_ADMITTED |
			 (request->master ? LM_REQUEST_MASTER : 0),
		.size = convert(m, &request->size),
		.counts = &total,
		.nr_counts = 1,
	};
	struct lm_request_ext ext = LM_INIT(
		lm_request_ext, .partition = define(m, request->partition));

	lm_ask_ext(m->sched, mirror_id(request->app->name), &copy,
		   request->partition ? &ext : NULL, 1, NULL);
}

static void ask(void *ctx, const struct history_ask *ask)
{
	if (ask->request->total != ask->before)
		copy_total(ctx, ask->request);
}

static void start(void *ctx, struct history_container *c,
		  struct history_request *request)
{
	struct mirror *m = ctx;
	struct lm_running running = { .container = c->serial,
				      .app = mirror_id(c->app->name),
				      .flags = c->master ? LM_CONTAINER_MASTER :
							   0,
				      .size = convert(m, &c->size) };

	if (c->partition != c->node->partition)
		running.flags |= LM_CONTAINER_GUEST;
	lm_recover(m->sched, mirror_id(c->node->name), &running, 1);
	/* A pass is soon enough, unless the request is about to go. */
	if (request && request->total)
		request->unmirrored = true;
	else if (request)
		copy_total(m, request);
}

static void resize(void *ctx, struct history_container *c,
		   const struct lm_res *before)
{
	struct mirror *m = ctx;
	struct lm_res size = convert(m, &c->size);

	(void)before;
	lm_resize(m->sched, c->serial, &size, LM_RESIZE_FORCE, NULL);
}

static void end(void *ctx, const struct history_container *c,
		const struct history_end *how)
{
	const struct mirror *m = ctx;

	(void)how;
	lm_release(m->sched, c->serial, 0);
}

static void configure(void *ctx, const Lm__Rec__Settings *settings)
{
	const struct mirror *m = ctx;
	struct lm_error err;

	if (settings_apply(settings, NULL, NULL, m->sched, &err))
		history_warn(
			m->history,
			"recorded settings cannot be used, so shares may be wrong: %.400s",
			err.text);
}

static void advance(void *ctx, int64_t to_ms)
{
	const struct mirror *m = ctx;

	(void)to_ms;
	lm_set_time(m->sched, m->history->now_ms - m->history->begin_ms);
}

void mirror_init(struct mirror *m, struct history *h)
{
	static const struct history_ops ops = {
		.advance = advance,
		.node = set_node,
		.node_end = end_node,
		.app = set_app,
		.app_end = end_app,
		.ask = ask,
		.start = start,
		.resize = resize,
		.end = end,
		.settings = configure,
	};
	/* It hears no heartbeats, and must not take the nodes for dead. */
	static const struct lm_setting passive[] = {
		{ "preempt.enabled", "0" },
		{ "sched.silence_ms", "0" },
	};
	struct lm_sched_opts opts = LM_INIT(lm_sched_opts,
					    .flags = LM_SCHED_NO_THREAD |
						     LM_SCHED_MANUAL_CLOCK);

	*m = (struct mirror){ .history = h };
	if (lm_sched_create(&opts, &m->sched) ||
	    lm_knobs_set(m->sched, LM_LAYER_LIVE, passive, ARRAY_SIZE(passive),
			 NULL, NULL))
		cli_must(NULL);
	history_watch(h, &ops, m);
}

void mirror_exit(struct mirror *m)
{
	lm_sched_destroy(m->sched);
}

void mirror_pass(struct mirror *m)
{
	const struct history_app *app;
	struct history_request *request;

	TAILQ_FOREACH(app, &m->history->apps, link) {
		LIST_FOREACH(request, &app->requests, in_app) {
			if (request->unmirrored)
				copy_total(m, request);
			request->unmirrored = false;
		}
	}
	m->pass_ms = m->history->now_ms;
	lm_update(m->sched);
}

bool mirror_pass_if_due(struct mirror *m, int64_t to_ms)
{
	if (to_ms <= m->pass_ms + MIRROR_PASS_MS)
		return false;
	mirror_pass(m);
	return true;
}

static void drop_sentence(char *text, const char *start)
{
	char *at = strstr(text, start);
	const char *end = at ? strstr(at, ". ") : NULL;

	if (end)
		memmove(at, end + 1, strlen(end));
	else if (at)
		*at = '\0';
}

const char *mirror_explain(struct mirror *m, const struct history_app *app,
			   struct lm_why *why)
{
	static const char *const line[] = {
		" It is first in line", " It is number ",   " At least ",
		" First in line is ",	" One of them is ", " This one holds "
	};
	const Lm__Rec__Settings *settings = m->history->settings;
	const char *decider = settings ? settings->scheduler : NULL;

	if (lm_explain(m->sched, mirror_id(app->name), why) ||
	    why->reason == LM_WAIT_HEARTBEAT ||
	    (why->reason == LM_WAIT_NOTHING && app->pending)) {
		snprintf(
			why->text, sizeof(why->text),
			"The reason is not known. There seems to have been room, so it may have waited for a heartbeat, for its master's next call, or for locality.");
		return "unknown";
	}
	/* The mirror never preempts, and only leftmost has leftmost's order. */
	drop_sentence(why->text, " Preemption is off");
	for (size_t i = 0; i < ARRAY_SIZE(line); i++)
		if (!decider || strcmp(decider, "leftmost") != 0)
			drop_sentence(why->text, line[i]);
	return lm_reason_name((int)why->reason);
}
