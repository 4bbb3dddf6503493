// SPDX-License-Identifier: Apache-2.0
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "net/util.h"
#include "tools/common/options.h"
#include "tools/ctl/find.h"
#include "tools/ctl/view.h"
#include "tools/leftmost/commands.h"
#include "tools/record/past.h"

/* Each explanation looks at every node. */
#define MAX_EXPLAINED 10

static const char usage[] =
	"Usage: leftmost why [OPTION]... APP|QUEUE\n"
	"Explain why an application, or those in a queue, must wait.\n"
	"\n"
	"APP is its name or its id. In Hadoop that is application_1700000000000_0042,\n"
	"job_1700000000000_0042, the id of one of its attempts or containers, just 42,\n"
	"or the job's name. \"leftmost status --apps\" lists them.\n"
	"\n"
	"Options:\n" CTL_SOCKET_HELP PAST_RECORDING_HELP
	"  --json            print one JSON object\n"
	"  --help            show this\n";

struct why {
	const char *path;
	bool json;
	struct lm_client *client;
	struct snapshot snapshot;
	Lm__V1__Reply *list; /* of every application */
	Lm__V1__Reply *resting;
	struct lm_error err;
};

/* Asks by name as well, since the id may have gone to another meanwhile. */
static int explain(struct why *why, const Lm__V1__App **app)
{
	Lm__V1__ListApps call = LM__V1__LIST_APPS__INIT;
	const Lm__V1__Reply *reply;
	int ret;

	call.has_explain = call.explain = call.has_app = true;
	call.app = (*app)->app;
	call.name = (*app)->name;
	ret = lm_client_call(why->client, &call.base, &reply, &why->err);
	if (ret == -ENOENT || (!ret && !reply->n_apps))
		return lm_net_fail(&why->err, -ENOENT, "%s has just ended",
				   call.name);
	if (!ret)
		*app = reply->apps[0];
	return ret;
}

static void print_app(const struct why *why, const Lm__V1__App *app)
{
	cli_printf(stdout, "%s", app->name);
	if (app_shows_id(app, why->snapshot.in_manager))
		printf(" (id %" PRIu64 ")", app->app);
	if (app->title)
		cli_printf(stdout, " \"%s\"", app->title);
	cli_printf(stdout, " in %s: %" PRIu64 " running, %" PRIu64 " pending\n",
		   app->queue, app->containers, app->pending);
	cli_printf(stdout, "%s [%s]\n", app->why ?: "", app->reason ?: "");
}

/* Nodes that are out of use, or in more use than their size, explain many waits. */
static void print_nodes(const struct why *why)
{
	if (!shows_real_use(why->snapshot.stats))
		return;
	putchar('\n');
	text_real_use(stdout, why->snapshot.stats);
	text_resting(stdout, why->resting);
}

static int print_json(const struct why *why, json_t *object)
{
	json_object_set_new(object, "resting", json_resting(why->resting));
	return cli_print_json(object);
}

static int show_app(struct why *why, const Lm__V1__App *app)
{
	if (explain(why, &app))
		return cli_fail("%s", why->err.text);
	if (why->json)
		return print_json(why, json_app(why->snapshot.stats, app));
	print_app(why, app);
	print_nodes(why);
	return CLI_OK;
}

static const Lm__V1__Queue *find_queue(const struct snapshot *snapshot,
				       const char *word)
{
	const Lm__V1__Queue *found = NULL;

	for (size_t i = 0; i < snapshot->nr_queues; i++) {
		const char *name = snapshot->queues[i]->name;
		const char *below_root = strchr(name, '.');

		if (!strcmp(name, word))
			return snapshot->queues[i];
		if (below_root && !strcmp(below_root + 1, word))
			found = snapshot->queues[i];
	}
	return found;
}

static int longest_first(const void *left, const void *right)
{
	const Lm__V1__App *const *a = left, *const *b = right;

	return ((*a)->waiting_ms < (*b)->waiting_ms) -
	       ((*a)->waiting_ms > (*b)->waiting_ms);
}

/* Leaves in @waiting those of @queue and its subtree. Return: how many. */
static size_t find_waiting(const struct why *why, const Lm__V1__Queue *queue,
			   const Lm__V1__App **waiting)
{
	size_t nr = 0;

	for (size_t i = 0; i < why->list->n_apps; i++) {
		const Lm__V1__App *app = why->list->apps[i];

		if ((app->pending || !app->runnable) &&
		    is_within(app->queue, queue->name))
			waiting[nr++] = app;
	}
	qsort(waiting, nr, sizeof(void *), longest_first);
	return nr;
}

static void print_holding(const Lm__V1__Stats *stats,
			  const Lm__V1__Queue *queue, const char *whole,
			  const char *name)
{
	cli_printf(stdout, " It holds %.1f%% of %s%s, and its share is %.1f%%.",
		   100 * CLUSTER_PART(stats, queue, used), whole, name,
		   100 * CLUSTER_PART(stats, queue, share));
}

/* Each partition has its own shares. Those that it has no part in are left out. */
static void print_holdings(const struct snapshot *all, const char *queue_name)
{
	for (size_t i = 0; i < all->nr_partitions; i++) {
		Lm__V1__Stats stats;
		struct snapshot one = snapshot_narrow(all, i, &stats);
		const Lm__V1__Queue *queue = find_queue(&one, queue_name);
		const char *name = all->partitions[i].totals->name;

		if (queue && (queue->containers || queue->pending))
			print_holding(&stats, queue,
				      *name ? "partition " :
					      "the nodes with no label",
				      name);
	}
}

static void print_queue(const struct snapshot *snapshot,
			const Lm__V1__Queue *queue, size_t nr_waiting)
{
	cli_printf(stdout, "Queue %s is %s.", queue->name, state_name(queue));
	if (snapshot->nr_partitions)
		print_holdings(snapshot, queue->name);
	else
		print_holding(snapshot->stats, queue, "the cluster", "");
	putchar('\n');
	printf("Applications that wait: %zu of %" PRIu64 ".", nr_waiting,
	       queue->apps);
	if (nr_waiting > MAX_EXPLAINED)
		printf(" These %d have waited longest.", MAX_EXPLAINED);
	putchar('\n');
}

static json_t *json_holdings(const struct snapshot *all, const char *queue_name)
{
	json_t *by_partition = json_object();

	for (size_t i = 0; i < all->nr_partitions; i++) {
		Lm__V1__Stats stats;
		struct snapshot one = snapshot_narrow(all, i, &stats);
		const Lm__V1__Queue *queue = find_queue(&one, queue_name);

		if (queue)
			json_object_set_new(by_partition,
					    all->partitions[i].totals->name,
					    json_queue(&stats, queue));
	}
	return by_partition;
}

static int show_queue(struct why *why, const Lm__V1__Queue *queue)
{
	const Lm__V1__App **waiting =
		cli_must(calloc(why->list->n_apps + 1, sizeof(void *)));
	const Lm__V1__Stats *stats = why->snapshot.stats;
	size_t nr = find_waiting(why, queue, waiting);
	json_t *explained = json_array();
	int ret = 0;

	if (!why->json)
		print_queue(&why->snapshot, queue, nr);
	for (size_t i = 0; i < nr && i < MAX_EXPLAINED && !ret; i++) {
		ret = explain(why, &waiting[i]);
		if (!ret && why->json) {
			json_array_append_new(explained,
					      json_app(stats, waiting[i]));
		} else if (!ret) {
			putchar('\n');
			print_app(why, waiting[i]);
		}
		ret = ret == -ENOENT ? 0 : ret;
	}
	if (ret)
		ret = cli_fail("%s", why->err.text);
	else if (why->json)
		ret = print_json(
			why,
			json_pack("{s:o, s:o, s:I, s:O}", "queue",
				  json_queue(stats, queue), "partitions",
				  json_holdings(&why->snapshot, queue->name),
				  "waiting", (json_int_t)nr, "applications",
				  explained));
	else
		print_nodes(why);
	json_decref(explained);
	free(waiting);
	return ret;
}

static int run(struct why *why, const char *word)
{
	Lm__V1__ListApps list_apps = LM__V1__LIST_APPS__INIT;
	const Lm__V1__Queue *queue;
	const Lm__V1__App *app;
	int ret;

	if (ctl_open(why->path, &why->client, &why->err) ||
	    snapshot_take(why->client, &why->snapshot, &why->err) ||
	    ctl_fetch(why->client, &list_apps.base, &why->list, &why->err) ||
	    fetch_resting(why->client, &why->resting, &why->err))
		return cli_fail("%s", why->err.text);
	ret = find_app(why->list, why->snapshot.in_manager, word, &app,
		       &why->err);
	if (ret != -ENOENT)
		return ret ? cli_fail("%s", why->err.text) : show_app(why, app);
	queue = find_queue(&why->snapshot, word);
	if (queue)
		return show_queue(why, queue);
	return cli_fail(
		"no application or queue is called '%.256s'; \"leftmost status --apps\" lists them",
		word);
}

int why_main(int argc, char **argv)
{
	const char *recording = NULL;
	struct why why = { 0 };
	const struct cli_option rows[] = {
		{ "--socket", .text = &why.path },
		{ "--recording", .text = &recording },
		{ "--json", .flag = &why.json },
		{ 0 },
	};
	int status = cli_parse(argc, argv, usage, rows);

	if (status != CLI_GO_ON)
		return status;
	if (argc - optind != 1)
		return cli_usage("name one application or queue");
	if (recording)
		return past_why(recording, argv[optind], why.json);
	status = run(&why, argv[optind]);
	ctl_free(why.list);
	ctl_free(why.resting);
	snapshot_free(&why.snapshot);
	lm_client_close(why.client);
	return status;
}
