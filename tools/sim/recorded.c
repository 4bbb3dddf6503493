// SPDX-License-Identifier: Apache-2.0
#include "tools/sim/recorded.h"

#include <sys/param.h>

#include "tools/record/moment.h"

static int64_t since_begin(const struct recorded *r, int64_t ms)
{
	return ms - r->mirror.history->begin_ms;
}

static int64_t now_ms(const struct recorded *r)
{
	return since_begin(r, r->mirror.history->now_ms);
}

static void sample(struct recorded *r, bool lasting)
{
	struct lm_stats stats = LM_INIT(lm_stats, .nodes = 0);

	lm_stats(r->mirror.sched, &stats);
	memcpy(stats.grants, r->grants, sizeof(stats.grants));
	tally_sample(&r->tally, r->mirror.sched, now_ms(r), &stats, lasting);
}

static void advance(void *ctx, int64_t to_ms)
{
	struct recorded *r = ctx;
	const struct history *h = r->mirror.history;

	r->most_nodes = MAX(r->most_nodes, h->nr_nodes);
	if (!r->active)
		return;
	for (uint32_t i = 0; i < h->nr_resources; i++)
		r->capacity_ms[i] += (double)h->capacity.v[i] *
				     (double)(to_ms - h->now_ms);
	if (mirror_pass_if_due(&r->mirror, to_ms))
		sample(r, to_ms - h->now_ms > MIRROR_PASS_MS);
}

static void arrive(void *ctx, struct history_app *app)
{
	struct recorded *r = ctx;

	if (!r->active)
		r->tally.begin_ms = r->tally.last_event_ms = now_ms(r);
	r->active = true;
	tally_queue(&r->tally, app->queue->text);
}

/* One that ran nothing is not replayed, and so it is not counted here either. */
static void leave(void *ctx, struct history_app *app, const char *outcome)
{
	struct recorded *r = ctx;
	uint32_t queue = tally_queue(&r->tally, app->queue->text);
	struct tally_job job = { app->arrived_ms, app->task_ms,
				 app->last_end_ms, r->mirror.history->now_ms,
				 app->began_unseen };

	if (app->task_ms == HISTORY_NEVER && app->master_ms == HISTORY_NEVER)
		return;
	tally_arrive(&r->tally, queue);
	if (app->task_ms != HISTORY_NEVER && !app->began_unseen)
		tally_wait(&r->tally, queue, app->task_ms - app->arrived_ms);
	if (outcome)
		tally_finish(&r->tally, queue, &job);
}

static void start(void *ctx, struct history_container *c,
		  struct history_request *request)
{
	struct recorded *r = ctx;

	(void)request;
	r->grants[c->locality]++;
	tally_use(&r->tally, now_ms(r), &c->size, 1);
}

static void resize(void *ctx, struct history_container *c,
		   const struct lm_res *before)
{
	struct recorded *r = ctx;

	tally_use(&r->tally, now_ms(r), before, -1);
	tally_use(&r->tally, now_ms(r), &c->size, 1);
}

static void end(void *ctx, const struct history_container *c,
		const struct history_end *how)
{
	struct recorded *r = ctx;
	uint32_t queue = tally_queue(&r->tally, c->app->queue->text);
	int64_t start_ms = since_begin(r, c->start_ms);

	tally_use(&r->tally, now_ms(r), &c->size, -1);
	if (how->spare)
		return;
	tally_start(&r->tally, queue, start_ms, c->locality);
	tally_end(&r->tally, queue, start_ms, now_ms(r), how->preempted);
}

static void note_scheduler(void *ctx, const Lm__Rec__Settings *settings)
{
	const struct recorded *r = ctx;

	if (settings->scheduler)
		json_object_set_new(r->schedulers, settings->scheduler,
				    json_true());
}

/* A word that two leaves share means neither. */
static int name_leaf(void *leaves, const struct lm_queue_stats *queue)
{
	const char *dot = strrchr(queue->name, '.');

	if (queue->is_leaf && dot)
		json_object_set_new_nocheck(
			leaves, dot + 1,
			json_object_get(leaves, dot + 1) ?
				json_null() :
				json_string_nocheck(queue->name));
	return 0;
}

void recorded_name_leaves(struct history *h, struct lm_sched *s)
{
	lm_queue_walk(s, name_leaf, h->leaves);
}

void recorded_watch(struct recorded *r, struct history *h,
		    struct report *report)
{
	static const struct history_ops ops = {
		.advance = advance,
		.app = arrive,
		.app_end = leave,
		.start = start,
		.resize = resize,
		.end = end,
		.settings = note_scheduler,
	};

	*r = (struct recorded){ .schedulers = cli_must(json_object()) };
	tally_init(&r->tally, report, true);
	mirror_init(&r->mirror, h);
	history_watch(h, &ops, r);
}

static json_t *name_schedulers(const struct recorded *r)
{
	char text[LM_MAX_NAME] = "";
	const char *name;
	size_t len = 0;
	json_t *unused;

	json_object_foreach(r->schedulers, name, unused)
		if (len < sizeof(text))
			len += snprintf(text + len, sizeof(text) - len, "%s%s",
					len ? " and " : "", name);
	return len ? cli_json_string(text) : json_null();
}

/* They rest on asks, of which a log has none. */
static void forget_unknowns(json_t *figures)
{
	static const char *const keys[] = { "node_local", "rack_local",
					    "off_rack", "shortfall" };

	for (size_t i = 0; i < ARRAY_SIZE(keys); i++)
		json_object_set_new(figures, keys[i], json_null());
}

static json_t *figures(struct recorded *r)
{
	int64_t active_ms = MAX(now_ms(r) - r->tally.begin_ms, 1);
	double capacity[LM_MAX_RESOURCES];
	json_t *all, *counted, *queue;
	size_t at;

	for (int i = 0; i < LM_MAX_RESOURCES; i++)
		capacity[i] = i != LM_MEMORY_MB &&
					      r->mirror.history->memory_alone ?
				      0 :
				      r->capacity_ms[i] / (double)active_ms;
	sample(r, true);
	/* A recorder goes on when the cluster has fallen idle. */
	r->tally.sample_ms = r->tally.last_event_ms;
	counted = tally_json(&r->tally, capacity, r->tally.last_event_ms);
	all = cli_must(json_pack("{so sI sn}", "scheduler", name_schedulers(r),
				 "nodes", (json_int_t)r->most_nodes,
				 "cross_rack_bytes"));
	json_object_update_new(all, counted);
	if (!r->mirror.history->from_log)
		return all;
	forget_unknowns(all);
	json_array_foreach(json_object_get(all, "queues"), at, queue)
		forget_unknowns(queue);
	/* Nodes that registered before the log began are not in it. */
	if (json_real_value(json_object_get(all, "utilization")) > 1 ||
	    !r->most_nodes)
		json_object_set_new(all, "utilization", json_null());
	return all;
}

json_t *recorded_finish(struct recorded *r)
{
	const struct history *h = r->mirror.history;
	json_t *all = r->active ? figures(r) : NULL;

	if (all && r->tally.report)
		report_fact(r->tally.report, "Period", "%s to %s",
			    moment_text(h->begin_ms).text,
			    moment_text(h->now_ms).text);
	mirror_exit(&r->mirror);
	tally_exit(&r->tally);
	json_decref(r->schedulers);
	return all;
}
