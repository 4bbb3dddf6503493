// SPDX-License-Identifier: Apache-2.0
/* Statistics and explanations. */
#include <assert.h>
#include <errno.h>
#include <string.h>

#include "net/call.h"

#define NR_LOCALITIES (LM_NO_PREFERENCE + 1)

static_assert((int)LM__V1__QUEUE__STATE__STOPPED == LM_QUEUE_STOPPED,
	      "the schema's enums are the API's");

static int put_histogram(struct lm_call *call, Lm__V1__Histogram *out,
			 const struct lm_histogram *histogram)
{
	size_t nr = 0;

	out->highest = LM_SCRATCH(call, out->highest, LM_HISTOGRAM_BUCKETS);
	out->counts = LM_SCRATCH(call, out->counts, LM_HISTOGRAM_BUCKETS);
	if (!out->highest || !out->counts)
		return -ENOMEM;
	for (size_t i = 0; i < LM_HISTOGRAM_BUCKETS; i++) {
		out->counts[nr] = histogram->counts[i];
		if (out->counts[nr])
			out->highest[nr++] = lm_histogram_highest(i);
	}
	out->n_highest = out->n_counts = nr;
	out->sum = histogram->sum;
	return 0;
}

static void put_stats(Lm__V1__Stats *out, struct lm_stats *stats)
{
	LM_PUT_AMOUNT(out, capacity, &stats->capacity);
	LM_PUT_AMOUNT(out, used, &stats->used);
	out->nodes = stats->nodes;
	out->queues = stats->queues;
	out->apps = stats->apps;
	out->containers = stats->containers;
	out->pending = stats->pending;
	out->reservations = stats->reservations;
	out->waiting_gangs = stats->waiting_gangs;
	out->paused = stats->paused;
	out->heartbeats = stats->heartbeats;
	out->n_grants = NR_LOCALITIES;
	out->grants = stats->grants;
	out->releases = stats->releases;
	out->preempted = stats->preempted;
	out->updates = stats->updates;
	out->plans = stats->plans;
	out->shortfall = stats->shortfall;
	out->entries = stats->entries;
	out->bytes = stats->bytes;

	out->has_measured_asked_mb = out->has_measured_used_mb = true;
	out->measured_asked_mb = stats->use.asked_mb;
	out->measured_used_mb = stats->use.used_mb;
	LM_PUT_AMOUNT(out, extra, &stats->use.extra);
	out->has_resting_nodes = out->has_saturated_nodes = true;
	out->resting_nodes = stats->use.resting;
	out->saturated_nodes = stats->use.saturated;
	out->has_reclaimed = true;
	out->reclaimed = stats->use.reclaimed;
}

static size_t name_resources(struct lm_sched *s, char *names[LM_MAX_RESOURCES])
{
	int nr = 0;

	while (nr < LM_MAX_RESOURCES &&
	       (names[nr] = (char *)lm_resource_name(s, nr)))
		nr++;
	return nr;
}

int lm_serve_get_stats(struct lm_call *call)
{
	const struct lm_service *service = call->worker->service;
	struct lm_stats stats = LM_INIT(lm_stats, .nodes = 0);
	Lm__V1__Histogram histogram = LM__V1__HISTOGRAM__INIT;
	Lm__V1__Stats out = LM__V1__STATS__INIT;
	char *names[LM_MAX_RESOURCES];
	int err = lm_stats(call->sched, &stats);

	if (err)
		return err;
	put_stats(&out, &stats);
	out.resources = names;
	out.n_resources = name_resources(call->sched, names);
	out.uptime_ms = (lm_net_now_ns() - service->started_ns) / NS_PER_MS;
	out.clients = service->clients;
	out.beating_clients = service->beating_clients;
	out.dropped_clients = service->dropped_clients;
	out.heartbeat_ns = &histogram;
	err = put_histogram(call, &histogram, &service->heartbeat_ns);
	return err ?: LM_EMIT(call, .stats = &out);
}

static int emit_queue(void *call, const struct lm_queue_stats *queue)
{
	Lm__V1__Queue out = LM__V1__QUEUE__INIT;

	out.name = (char *)queue->name;
	out.is_leaf = queue->is_leaf;
	out.declared = queue->declared;
	out.policy = (char *)lm_policy_name(queue->policy);
	out.state = queue->state;
	out.weight = queue->weight;
	LM_PUT_AMOUNT(&out, min, &queue->min);
	LM_PUT_AMOUNT(&out, max, &queue->max);
	LM_PUT_AMOUNT(&out, used, &queue->used);
	LM_PUT_AMOUNT(&out, demand, &queue->demand);
	LM_PUT_AMOUNT(&out, share, &queue->share);
	LM_PUT_AMOUNT(&out, fair_share, &queue->fair_share);
	LM_PUT_AMOUNT(&out, steady_share, &queue->steady_share);
	LM_PUT_AMOUNT(&out, masters, &queue->masters);
	LM_PUT_AMOUNT(&out, max_masters, &queue->max_masters);
	out.max_running_apps = queue->max_running_apps;
	out.max_containers = queue->max_containers;
	out.apps = queue->apps;
	out.running_apps = queue->running_apps;
	out.containers = queue->containers;
	out.pending = queue->pending;
	out.n_grants = NR_LOCALITIES;
	out.grants = (uint64_t *)queue->grants;
	out.preempted = queue->preempted;
	return LM_EMIT_ONE(call, queues, &out);
}

int lm_serve_list_queues(struct lm_call *call)
{
	struct lm_queue_stats queue = LM_INIT(lm_queue_stats, .apps = 0);
	const Lm__V1__ListQueues *in = call->request->list_queues;

	if (!in->name)
		return lm_partition_queue_walk(call->sched, in->partition,
					       emit_queue, call);
	if (in->partition)
		return lm_net_fail(call->err, -EINVAL,
				   "give a name or a partition, not both");
	return lm_queue_stats(call->sched, in->name, &queue) ?:
		       emit_queue(call, &queue);
}

static int emit_partition(void *call,
			  const struct lm_partition_stats *partition)
{
	Lm__V1__Partition out = LM__V1__PARTITION__INIT;

	out.name = (char *)partition->name;
	out.lends = !!(partition->flags & LM_PARTITION_LENDS);
	out.nodes = partition->nodes;
	LM_PUT_AMOUNT(&out, capacity, &partition->capacity);
	LM_PUT_AMOUNT(&out, used, &partition->used);
	LM_PUT_AMOUNT(&out, borrowed, &partition->borrowed);
	out.guests = partition->guests;
	out.pending = partition->pending;
	return LM_EMIT_ONE(call, partitions, &out);
}

int lm_serve_list_partitions(struct lm_call *call)
{
	return lm_partition_walk(call->sched, emit_partition, call);
}

static int emit_app(void *ctx, const struct lm_app_stats *app)
{
	struct lm_call *call = ctx;
	const Lm__V1__ListApps *in = call->request->list_apps;
	Lm__V1__App out = LM__V1__APP__INIT;
	const struct lm_server_opts *host = &call->worker->service->host;
	char title[LM_MAX_NAME] = "";
	struct lm_why why;

	if (in->name && strcmp(in->name, app->name) != 0)
		return 0;
	if (in->explain) {
		int err = lm_explain(call->sched, app->app, &why);

		/* The application may have ended since the walk saw it. */
		if (err)
			return err == -ENOENT ? 0 : err;
	}
	if (host->describe_app)
		host->describe_app(host->ctx, app, title,
				   in->explain ? &why : NULL);
	if (in->explain) {
		out.reason = (char *)lm_reason_name(why.reason);
		out.why = why.text;
	}
	out.app = app->app;
	out.name = (char *)app->name;
	out.title = *title ? title : NULL;
	out.queue = (char *)app->queue;
	out.user = (char *)app->user;
	out.partition = *app->partition ? (char *)app->partition : NULL;
	out.priority = app->priority;
	out.runnable = app->runnable;
	LM_PUT_AMOUNT(&out, used, &app->used);
	LM_PUT_AMOUNT(&out, demand, &app->demand);
	LM_PUT_AMOUNT(&out, share, &app->share);
	LM_PUT_AMOUNT(&out, headroom, &app->headroom);
	out.containers = app->containers;
	out.pending = app->pending;
	out.has_waiting_ms = true;
	out.waiting_ms = app->waiting_ms;
	return LM_EMIT_ONE(call, apps, &out);
}

int lm_serve_list_apps(struct lm_call *call)
{
	const Lm__V1__ListApps *in = call->request->list_apps;
	struct lm_app_stats app = LM_INIT(lm_app_stats, .app = 0);

	if (!in->has_app)
		return lm_app_walk(call->sched, emit_app, call);
	return lm_app_stats(call->sched, in->app, &app) ?: emit_app(call, &app);
}

/* @usage must outlast @out. */
static int put_usage(struct lm_call *call, uint64_t node, Lm__V1__Node *out,
		     struct lm_node_usage *usage)
{
	int err = lm_node_usage(call->sched, node, usage);

	if (err)
		return err;
	LM_PUT_AMOUNT(out, extra, &usage->extra);
	out->has_measured_mb = out->has_measured_cpu = usage->memory_mb >= 0;
	out->measured_mb = usage->memory_mb;
	out->measured_cpu = usage->cpu;
	out->condition = (char *)lm_condition_name((int)usage->condition);
	out->why = *usage->text ? usage->text : NULL;
	return 0;
}

int lm_serve_get_node(struct lm_call *call)
{
	struct lm_node_usage usage = LM_INIT(lm_node_usage, .cpu = 0);
	uint64_t id = call->request->get_node->node;
	struct lm_node_stats node = LM_INIT(lm_node_stats, .containers = 0);
	Lm__V1__Node out = LM__V1__NODE__INIT;
	int err;

	err = lm_node_stats(call->sched, id, &node) ?:
		      put_usage(call, id, &out, &usage);
	if (err)
		return err;
	LM_PUT_AMOUNT(&out, capacity, &node.capacity);
	LM_PUT_AMOUNT(&out, used, &node.used);
	out.containers = node.containers;
	return LM_EMIT(call, .node = &out);
}

static int emit_node(void *ctx, const struct lm_node_info *node)
{
	struct lm_node_usage usage = LM_INIT(lm_node_usage, .cpu = 0);
	Lm__V1__Node out = LM__V1__NODE__INIT;
	struct lm_call *call = ctx;

	/* The node may have gone since the walk saw it. */
	if (put_usage(call, node->node, &out, &usage) ||
	    (call->request->list_nodes->resting && !out.why))
		return 0;
	out.has_node = true;
	out.node = node->node;
	out.host = (char *)node->host;
	out.rack = (char *)node->rack;
	out.partition = *node->partition ? (char *)node->partition : NULL;
	LM_PUT_AMOUNT(&out, capacity, &node->capacity);
	LM_PUT_AMOUNT(&out, used, &node->used);
	out.containers = node->containers;
	out.has_draining = out.draining = !!node->draining;
	return LM_EMIT_ONE(call, nodes, &out);
}

int lm_serve_list_nodes(struct lm_call *call)
{
	return lm_node_walk(call->sched, emit_node, call);
}

struct speed_walk {
	struct lm_call *call;
	uint64_t left;
};

/* Return: 1 ends the walk at the limit. */
static int emit_speed(void *ctx, const struct lm_speed *speed)
{
	Lm__V1__Speed out = LM__V1__SPEED__INIT;
	struct speed_walk *walk = ctx;

	out.node = speed->node;
	out.host = (char *)speed->host;
	out.kind = (char *)speed->kind;
	out.speed = speed->speed;
	out.mean_ms = speed->mean_ms;
	out.samples = speed->samples;
	return LM_EMIT_ONE(walk->call, speeds, &out) ?: !--walk->left;
}

int lm_serve_list_speeds(struct lm_call *call)
{
	uint32_t limit = call->request->list_speeds->limit;
	struct speed_walk walk = { call, limit ?: UINT64_MAX };
	int ret = lm_speed_walk(call->sched, emit_speed, &walk);

	return ret < 0 ? ret : 0;
}
