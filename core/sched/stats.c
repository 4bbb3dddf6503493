// SPDX-License-Identifier: Apache-2.0
/* Queries. Each copies under the lock, and a walk drops it for every callback. */
#include <stdlib.h>

#include "core/sched/sched.h"

static void copy_name(char to[LM_MAX_NAME], const char *name)
{
	memcpy(to, name, strlen(name) + 1);
}

int lm_stats(struct lm_sched *s, struct lm_stats *out)
{
	struct lm_stats stats;

	if (!s)
		return -EINVAL;
	lm_lock(s);
	stats = (struct lm_stats){
		.capacity = s->capacity,
		.used = s->used,
		.nodes = s->node_ids.count,
		.queues = s->nr_queues,
		.apps = s->app_ids.count,
		.containers = s->pools[LM_POOL_CONTAINERS].count,
		.pending = s->root->books.nr_pending,
		.reservations = s->nr_reservations,
		.waiting_gangs = s->gangs.nr_waiting,
		.paused = s->nr_growing,
		.heartbeats = s->heartbeats,
		.releases = s->releases,
		.preempted = s->root->preempted,
		.updates = s->updates,
		.plans = s->plans,
		.shortfall = s->shares ? s->shares->shortfall : 0,
		.bytes = sizeof(*s) + s->table_bytes,
	};
	memcpy(stats.grants, s->root->grants, sizeof(stats.grants));
	lm_index_flush(s);
	stats.entries = s->pools[LM_POOL_ENTRIES].count;
	for (int i = 0; i < LM_NR_POOLS; i++)
		stats.bytes += (u64)s->pools[i].count * s->pools[i].size;
	lm_unlock(s);
	return lm_sized_write(out, &stats, sizeof(stats));
}

static struct lm_res demand_of(const struct lm_sched *s,
			       const struct lm_books *books)
{
	struct lm_res demand = books->used;

	lm_res_add(&demand, &books->pending, 1, s->nr_res);
	return demand;
}

static void describe_queue(struct lm_sched *s, const struct lm_queue *q,
			   struct lm_queue_stats *stats)
{
	struct lm_queue_shares shares = lm_queue_shares(s, q);

	*stats = (struct lm_queue_stats)LM_INIT(
		lm_queue_stats, .is_leaf = q->conf.is_leaf,
		.declared = q->conf.declared, .policy = q->conf.policy,
		.state = q->state, .weight = q->conf.weight, .min = q->conf.min,
		.max = q->max, .used = q->books.used,
		.demand = demand_of(s, &q->books), .share = shares.share,
		.fair_share = q->fair_share, .steady_share = shares.steady,
		.masters = q->books.masters,
		.max_masters = lm_queue_master_limit(s, q),
		.max_running_apps = q->conf.max_running_apps,
		.max_containers = q->max_containers, .apps = q->nr_apps,
		.running_apps = q->nr_running,
		.containers = q->books.containers,
		.pending = q->books.nr_pending, .preempted = q->preempted);
	copy_name(stats->name, q->name);
	memcpy(stats->grants, q->grants, sizeof(stats->grants));
}

static int queue_stats(struct lm_sched *s, const char *name,
		       struct lm_queue_stats *stats)
{
	const struct lm_queue *q;

	lm_lock(s);
	q = lm_queue_find(s, name);
	if (q)
		describe_queue(s, q, stats);
	lm_unlock(s);
	return q ? 0 : -ENOENT;
}

int lm_queue_stats(struct lm_sched *s, const char *queue,
		   struct lm_queue_stats *out)
{
	struct lm_queue_stats stats;
	char name[LM_MAX_NAME];

	if (!s || lm_queue_full_name(queue, name, NULL))
		return -EINVAL;
	return queue_stats(s, name, &stats) ?:
		       lm_sized_write(out, &stats, sizeof(stats));
}

/* With the dot lowest, a queue's descendants follow it directly. */
static int compare_paths(const void *left, const void *right)
{
	const u8 *a = left, *b = right;

	for (; *a && *a == *b; a++)
		b++;
	return lm_compare(*a == '.' ? 1 : *a * 2, *b == '.' ? 1 : *b * 2);
}

struct queue_name {
	char text[LM_MAX_NAME];
};

static int list_queues(struct lm_sched *s, struct queue_name **names,
		       size_t *nr)
{
	size_t capacity = 0;
	struct lm_queue *q;
	u32 steps = 0;
	int err = 0;

	lm_lock(s);
	lm_pool_for_each(q, &s->pools[LM_POOL_QUEUES], name) {
		err = lm_array_reserve(names, &capacity,
				       lm_max(*nr + 1, s->nr_queues));
		if (err)
			break;
		copy_name((*names)[(*nr)++].text, q->name);
		lm_lock_break(s, &steps);
	}
	lm_unlock(s);
	return err;
}

int lm_queue_walk(struct lm_sched *s, lm_queue_fn fn, void *ctx)
{
	struct queue_name *names = NULL;
	struct lm_queue_stats stats;
	size_t nr = 0;
	int ret;

	if (!s || !fn)
		return -EINVAL;
	ret = list_queues(s, &names, &nr);
	if (nr)
		qsort(names, nr, sizeof(*names), compare_paths);
	for (size_t i = 0; !ret && i < nr; i++)
		if (!queue_stats(s, names[i].text, &stats))
			ret = fn(ctx, &stats);
	lm_free(names);
	return ret;
}

static struct lm_res headroom(const struct lm_sched *s,
			      const struct lm_app *app)
{
	const struct lm_queue *leaf = app->queue;
	struct lm_res room = lm_cluster_free(s);
	struct lm_node *node;

	if (app->nr_blacklisted)
		lm_pool_for_each(node, &s->pools[LM_POOL_NODES], host)
			if (node->host->shunned + node->rack->shunned &&
			    lm_app_refuses(app, node))
				lm_res_add(&room, &node->free, -1, s->nr_res);
	lm_for_each_res(r, s->nr_res) {
		if (r == LM_MEMORY_MB || leaf->fair_share.v[r])
			room.v[r] = lm_min(room.v[r],
					   leaf->fair_share.v[r] -
						   leaf->books.used.v[r]);
		lm_for_each_ancestor(q, app->queue)
			room.v[r] = lm_min(room.v[r],
					   q->max.v[r] - q->books.used.v[r]);
		room.v[r] = lm_max(room.v[r], 0);
	}
	return room;
}

static void describe_app(struct lm_sched *s, const struct lm_app *app,
			 struct lm_app_stats *stats)
{
	*stats = (struct lm_app_stats)LM_INIT(
		lm_app_stats, .app = app->id, .priority = app->priority,
		.runnable = app->runnable, .used = app->books.used,
		.demand = demand_of(s, &app->books),
		.share = lm_app_share(s, app), .headroom = headroom(s, app),
		.containers = app->books.containers,
		.pending = app->books.nr_pending);
	copy_name(stats->name, app->name);
	copy_name(stats->queue, app->queue->name);
	copy_name(stats->user, app->user->name);
}

int lm_app_stats(struct lm_sched *s, uint64_t id, struct lm_app_stats *out)
{
	struct lm_app_stats stats;
	struct lm_app *app;

	if (!s)
		return -EINVAL;
	app = lm_app_lock(s, id);
	if (!app)
		return -ENOENT;
	describe_app(s, app, &stats);
	lm_unlock(s);
	return lm_sized_write(out, &stats, sizeof(stats));
}

int lm_app_walk(struct lm_sched *s, lm_app_fn fn, void *ctx)
{
	struct lm_app_stats stats;
	struct lm_app *app;
	u32 steps = 0;
	int ret = 0;

	if (!s || !fn)
		return -EINVAL;
	lm_lock(s);
	lm_pool_for_each(app, &s->pools[LM_POOL_APPS], ent.seq) {
		describe_app(s, app, &stats);
		lm_unlock(s);
		ret = fn(ctx, &stats);
		if (ret)
			return ret;
		lm_lock(s);
		lm_lock_break(s, &steps);
	}
	lm_unlock(s);
	return 0;
}

int lm_node_stats(struct lm_sched *s, uint64_t id, struct lm_node_stats *out)
{
	struct lm_node_stats stats = { 0 };
	struct lm_node *node;

	if (!s)
		return -EINVAL;
	node = lm_node_lock(s, id);
	if (!node)
		return -ENOENT;
	stats.capacity = stats.used = node->capacity;
	lm_res_add(&stats.used, &node->free, -1, s->nr_res);
	stats.containers = node->nr_containers;
	lm_unlock(s);
	return lm_sized_write(out, &stats, sizeof(stats));
}
