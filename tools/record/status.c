// SPDX-License-Identifier: Apache-2.0
/* The queues and applications at a moment in the past. */
#include <inttypes.h>

#include "tools/record/mirror.h"
#include "tools/record/moment.h"
#include "tools/record/past.h"
#include "tools/report/report.h"
#include "tools/report/table.h"

/* A recorder writes something at least every ten seconds. */
#define SILENCE_MS 15000

/* With a log, what rests on asks is null. @partition is the one being listed. */
struct status {
	struct mirror mirror;
	struct lm_stats stats;
	json_t *queues;
	const char *partition;
	bool has_partitions;
};

static json_t *amounts(const struct status *s, const struct lm_res *res)
{
	json_t *object = cli_must(json_object());
	const char *name;

	for (int i = 0; (name = lm_resource_name(s->mirror.sched, i)); i++)
		json_object_set_new(object, name, json_integer(res->v[i]));
	return object;
}

static json_t *if_asks(const struct status *s, json_t *value)
{
	if (!s->mirror.history->from_log)
		return value;
	json_decref(value);
	return json_null();
}

static json_t *holdings(const struct status *s, const struct lm_res *used,
			const struct lm_res *share, uint64_t containers,
			uint64_t pending)
{
	const struct lm_res *capacity = &s->stats.capacity;

	return cli_must(
		json_pack("{so sf so so sI so}", "used", amounts(s, used),
			  "used_part", report_part(used, capacity), "share",
			  if_asks(s, amounts(s, share)), "share_part",
			  if_asks(s, json_real(report_part(share, capacity))),
			  "containers", (json_int_t)containers, "pending",
			  if_asks(s, json_integer((json_int_t)pending))));
}

static int add_queue(void *ctx, const struct lm_queue_stats *queue)
{
	struct status *s = ctx;
	json_t *object = cli_must(json_pack(
		"{so sb sI}", "name", cli_json_string(queue->name), "leaf",
		queue->is_leaf, "apps", (json_int_t)queue->apps));

	json_object_update_new(object,
			       holdings(s, &queue->used, &queue->share,
					queue->containers, queue->pending));
	if (*s->partition)
		json_object_set_new(object, "partition",
				    cli_json_string(s->partition));
	json_array_append_new(s->queues, object);
	return 0;
}

static int add_partition(void *ctx, const struct lm_partition_stats *partition)
{
	struct status *s = ctx;

	s->partition = partition->name;
	s->has_partitions = *partition->name;
	return lm_partition_queue_walk(s->mirror.sched, s->partition, add_queue,
				       s);
}

static json_t *list_apps(struct status *s)
{
	json_t *apps = cli_must(json_array());
	const struct history_app *app;

	TAILQ_FOREACH(app, &s->mirror.history->apps, link) {
		struct lm_app_stats stats = LM_INIT(lm_app_stats, .app = 0);
		struct lm_why why;
		json_t *object;

		lm_app_stats(s->mirror.sched, mirror_id(app->name), &stats);
		object = cli_must(json_pack(
			"{so so so so so}", "name",
			cli_json_string(app->name->text), "title",
			cli_json_string(app->title), "queue",
			cli_json_string(app->queue->text), "user",
			cli_json_string(history_text(app->user) ?: ""),
			"reason",
			if_asks(s,
				cli_json_string(
					history_text(app->reason) ?:
						mirror_explain(&s->mirror, app,
							       &why)))));
		json_object_update_new(
			object, holdings(s, &stats.used, &stats.share,
					 stats.containers, app->pending));
		json_array_append_new(apps, object);
	}
	return apps;
}

static json_t *gather(struct status *s, int64_t at_ms, bool with_apps)
{
	const struct history *h = s->mirror.history;
	const char *scheduler = h->settings ? h->settings->scheduler : NULL;
	json_t *result;

	mirror_pass(&s->mirror);
	lm_stats(s->mirror.sched, &s->stats);
	s->queues = cli_must(json_array());
	lm_partition_walk(s->mirror.sched, add_partition, s);
	result = cli_must(json_pack(
		"{sI sI so sI so sf so sI so so}", "time_ms", (json_int_t)at_ms,
		"last_record_ms", (json_int_t)h->now_ms, "scheduler",
		scheduler ? cli_json_string(scheduler) : json_null(), "nodes",
		(json_int_t)h->nr_nodes, "capacity",
		amounts(s, &s->stats.capacity), "utilization",
		report_part(&s->stats.used, &s->stats.capacity), "shortfall",
		if_asks(s, json_real(s->stats.shortfall)), "containers",
		(json_int_t)s->stats.containers, "pending",
		if_asks(s, json_integer((json_int_t)s->stats.pending)),
		"queues", s->queues));
	if (with_apps)
		json_object_set_new(result, "applications", list_apps(s));
	return result;
}

struct column {
	const char *heading;
	const char *key;
};

static json_t *cell(json_t *value)
{
	if (json_is_real(value))
		return json_sprintf("%.1f%%", 100 * json_real_value(value));
	if (json_is_integer(value))
		return json_sprintf("%" JSON_INTEGER_FORMAT,
				    json_integer_value(value));
	return json_is_string(value) ? json_incref(value) : json_string("-");
}

static void print_list(const json_t *list, const struct column *columns,
		       size_t nr)
{
	json_t *table = cli_must(json_array());

	for (size_t i = 0; i <= json_array_size(list); i++) {
		json_t *row = cli_must(json_array());

		for (const struct column *c = columns; c < columns + nr; c++)
			json_array_append_new(
				row, i ? cell(json_object_get(
						 json_array_get(list, i - 1),
						 c->key)) :
					 json_string(c->heading));
		json_array_append_new(table, row);
	}
	table_print(table);
}

static void print_text(const struct status *s, const json_t *result,
		       int64_t at_ms)
{
	static const struct column queues[] = {
		{ "QUEUE", "name" },	      { "SHARE", "share_part" },
		{ "USED", "used_part" },      { "APPS", "apps" },
		{ "RUNNING", "containers" },  { "PENDING", "pending" },
		{ "PARTITION", "partition" },
	};
	static const struct column apps[] = {
		{ "APPLICATION", "name" }, { "SHARE", "share_part" },
		{ "USED", "used_part" },   { "RUNNING", "containers" },
		{ "PENDING", "pending" },  { "WAITS FOR", "reason" },
		{ "USER", "user" },	   { "QUEUE", "queue" },
	};
	const char *scheduler =
		json_string_value(json_object_get(result, "scheduler"));
	const struct history *h = s->mirror.history;

	cli_printf(stdout,
		   "At %s%s%s: %u node%s, %" PRIu64
		   " application%s, %.1f%% in use\n",
		   moment_text(at_ms).text, scheduler ? ", under " : "",
		   scheduler ?: "", h->nr_nodes, h->nr_nodes == 1 ? "" : "s",
		   s->stats.apps, s->stats.apps == 1 ? "" : "s",
		   100 * report_part(&s->stats.used, &s->stats.capacity));
	if (!h->from_log && at_ms - h->now_ms > SILENCE_MS)
		printf("Nothing had been recorded since %s.\n",
		       moment_text(h->now_ms).text);
	print_list(s->queues, queues, ARRAY_SIZE(queues) - !s->has_partitions);
	if (json_object_get(result, "applications"))
		print_list(json_object_get(result, "applications"), apps,
			   ARRAY_SIZE(apps));
}

static int show(struct status *s, const char *path, int64_t at_ms,
		bool with_apps, bool json)
{
	struct history *h = s->mirror.history;
	struct lm_error err;
	json_t *result;

	if (history_read(h, path, at_ms, &err))
		return cli_fail("%s", err.text);
	history_print_warnings(h);
	if (at_ms == HISTORY_MAX_MS)
		at_ms = h->now_ms;
	if (!h->enough && at_ms - h->now_ms > SILENCE_MS)
		return cli_fail("%s ends at %s, before %s", path,
				moment_text(h->now_ms).text,
				moment_text(at_ms).text);
	result = gather(s, at_ms, with_apps);
	if (json)
		return cli_print_json(result);
	print_text(s, result, at_ms);
	json_decref(result);
	return CLI_OK;
}

static int find_moment(const char *path, const char *at, int64_t *at_ms)
{
	struct history *h = history_new();
	struct lm_error err;
	int failed = history_read(h, path, 0, &err);
	int64_t begin_ms = h->begin_ms;

	history_free(h);
	if (failed)
		return cli_fail("%s", err.text);
	if (!moment_parse(at, begin_ms, at_ms))
		return cli_usage(
			"--at takes a time such as '%s' or 02:15, or seconds from the start, not '%s'",
			moment_text(begin_ms).text, at);
	/* Times are shown in whole seconds. */
	if (*at_ms < begin_ms - begin_ms % 1000)
		return cli_fail("%s begins at %s, after %s", path,
				moment_text(begin_ms).text,
				moment_text(*at_ms).text);
	return CLI_OK;
}

int past_status(const char *path, const char *at, bool with_apps, bool json)
{
	struct status s = { .stats = LM_INIT(lm_stats, .nodes = 0) };
	int64_t at_ms = HISTORY_MAX_MS;
	int status = at ? find_moment(path, at, &at_ms) : CLI_OK;

	if (status)
		return status;
	mirror_init(&s.mirror, history_new());
	status = show(&s, path, at_ms, with_apps, json);
	mirror_exit(&s.mirror);
	history_free(s.mirror.history);
	return status;
}
