// SPDX-License-Identifier: Apache-2.0
/*
 * Queries. Live ones copy under the lock, which a walk drops for each callback.
 * Published ones read the last pass's snapshot under RCU.
 */
#include <stdlib.h>

#include "core/inspect/inspect.h"

static void copy_name(char to[LM_MAX_NAME], const char *name)
{
	memcpy(to, name, strlen(name) + 1);
}

static void add_partition(struct lm_sched *s, struct lm_stats *stats)
{
	lm_res_add(&stats->capacity, &s->cluster.capacity, 1, s->nr_res);
	lm_res_add(&stats->used, &s->cluster.used, 1, s->nr_res);
	stats->pending += lm_own_pending(s, &(struct lm_res){ 0 });
	stats->reservations += s->root->books.nr_gathering;
	stats->releases += s->counts.releases;
	stats->preempted += s->root->preempted;
	stats->bytes += sizeof(*s) + LM_MAX_APPS / 8;
	for (size_t i = 0; i < ARRAY_SIZE(stats->grants); i++)
		stats->grants[i] += s->root->grants[i];
	lm_classes_call(s, all, stats, stats);
}

int lm_stats(struct lm_sched *s, struct lm_stats *stats)
{
	struct lm_sched *each;

	if (!s || !lm_sized(stats))
		return -EINVAL;
	lm_lock(s);
	lm_index_flush(s);
	*stats = (struct lm_stats){
		.struct_size = sizeof(*stats),
		.nodes = s->global->find.nodes.count,
		.queues = s->counts.nr_queues,
		.apps = s->find.apps.count,
		.containers = s->global->pools[LM_POOL_CONTAINERS].count,
		.entries = s->global->pools[LM_POOL_ENTRIES].count,
		.heartbeats = s->global->counts.heartbeats,
		.updates = s->global->counts.updates,
		.shortfall = s->global->shares->shortfall,
		.bytes = sizeof(*s->global) + s->global->counts.table_bytes,
	};
	lm_for_each_partition(each, s)
		add_partition(each, stats);
	for (int i = 0; i < LM_NR_POOLS; i++)
		stats->bytes += (u64)s->global->pools[i].count *
				s->global->pools[i].size;
	lm_unlock(s);
	return 0;
}

static struct lm_res borrowed_by(const struct lm_sched *s)
{
	struct lm_res sum = { 0 };
	struct lm_sched *each;

	lm_for_each_partition(each, s)
		if (each->guests && !s->partition)
			lm_res_add(&sum, &each->guests->books.used, 1,
				   s->nr_res);
	return sum;
}

int lm_partition_walk(struct lm_sched *s, lm_partition_fn fn, void *ctx)
{
	struct lm_sched *each;

	if (!s || !fn)
		return -EINVAL;
	lm_lock(s);
	lm_for_each_partition(each, s) {
		struct lm_partition_stats stats = LM_INIT(
			lm_partition_stats,
			.flags = lm_lends(each) ? LM_PARTITION_LENDS : 0,
			.nodes = each->cluster.nr_nodes,
			.capacity = each->cluster.capacity,
			.used = each->cluster.used,
			.borrowed = borrowed_by(each),
			.guests = lm_nr_guests(each),
			.pending = lm_own_pending(each, &LM_RES(0, 0)));
		int ret;

		copy_name(stats.name, each->name);
		lm_unlock(s);
		ret = fn(ctx, &stats);
		if (ret)
			return ret;
		lm_lock(s);
	}
	lm_unlock(s);
	return 0;
}

void lm_queue_describe(const struct lm_sched *s, const struct lm_queue *q,
		       const struct lm_queue_shares *shares,
		       struct lm_queue_stats *stats)
{
	*stats = (struct lm_queue_stats)LM_INIT(
		lm_queue_stats, .is_leaf = q->conf.is_leaf,
		.declared = q->conf.declared, .policy = q->conf.policy,
		.state = q->state, .weight = q->conf.weight, .min = q->min,
		.max = q->max, .used = q->books.used,
		.demand = q->books.pending, .fair_share = q->fair_share,
		.masters = q->books.masters,
		.max_masters = lm_queue_master_limit(s, q, false),
		.max_running_apps = q->conf.max_running_apps,
		.max_containers = q->max_containers, .apps = q->nr_apps,
		.running_apps = q->nr_running,
		.containers = q->books.containers,
		.pending = q->books.nr_pending, .preempted = q->preempted);
	if (shares) {
		stats->share = shares->amounts;
		stats->steady_share = shares->steady;
	}
	copy_name(stats->name, q->name);
	memcpy(stats->grants, q->grants, sizeof(stats->grants));
	/* What guests hold counts here, and what they ask for in the default partition. */
	if (q->twin) {
		lm_res_add(&stats->used, &q->twin->books.used, 1, s->nr_res);
		stats->containers += q->twin->books.containers;
		stats->preempted += q->twin->preempted;
		for (size_t i = 0; i < ARRAY_SIZE(stats->grants); i++)
			stats->grants[i] += q->twin->grants[i];
	} else if (!q->parent && s->guests) {
		lm_res_add(&stats->demand, &s->guests->books.pending, -1,
			   s->nr_res);
		stats->pending -= s->guests->books.nr_pending;
	}
	lm_res_add(&stats->demand, &stats->used, 1, s->nr_res);
}

static int queue_stats(struct lm_sched *s, const char *name,
		       struct lm_queue_stats *stats)
{
	const struct lm_queue *q;

	lm_lock(s);
	lm_queues_apply_size(s);
	q = lm_queue_find(s, name);
	if (q)
		lm_queue_describe(s, q, lm_queue_shares(s, q), stats);
	lm_unlock(s);
	return q ? 0 : -ENOENT;
}

int lm_queue_stats(struct lm_sched *s, const char *queue,
		   struct lm_queue_stats *out)
{
	char name[LM_MAX_NAME];

	if (!s || !lm_sized(out) || lm_queue_full_name(queue, name, NULL))
		return -EINVAL;
	return queue_stats(s, name, out);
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
	int err = 0;

	lm_lock(s);
	lm_pool_for_each(q, &s->global->pools[LM_POOL_QUEUES], name) {
		if (q->partition != s->partition || q->guest)
			continue;
		err = lm_array_reserve(names, &capacity,
				       lm_max(*nr + 1, s->counts.nr_queues));
		if (err)
			break;
		copy_name((*names)[(*nr)++].text, q->name);
		lm_lock_break(s);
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

int lm_partition_queue_walk(struct lm_sched *s, const char *partition,
			    lm_queue_fn fn, void *ctx)
{
	struct lm_sched *in;

	if (!s)
		return -EINVAL;
	lm_lock(s);
	in = lm_partition_find(s, partition, NULL);
	lm_unlock(s);
	return in ? lm_queue_walk(in, fn, ctx) : -ENXIO;
}

struct lm_res lm_app_blacklisted_room(const struct lm_sched *s,
				      const struct lm_app *app)
{
	struct lm_res room = { 0 };

	for (u32 i = 0; i < app->nr_blacklisted; i++) {
		enum lm_place_type type = lm_place_type(app->blacklist[i]);
		struct lm_node *node;

		lm_for_each_node_at(node, lm_place_at(s, app->blacklist[i]))
			if (node->partition == s->partition &&
			    (type == LM_RACK ||
			     !lm_app_blacklists(app, node->rack->id)))
				lm_res_add(&room, &node->free, 1, s->nr_res);
	}
	return room;
}

static struct lm_res headroom(struct lm_res queue, const struct lm_res *free,
			      const s64 *blacklisted, u32 nr_res)
{
	lm_for_each_res(r, nr_res)
		queue.v[r] = lm_max(
			lm_min(queue.v[r], free->v[r] - blacklisted[r]), 0);
	return queue;
}

static s64 waiting_ms(const struct lm_sched *s, const struct lm_app *app)
{
	s64 since = app->runnable ? app->asking_ms : app->arrived_ms;

	if (app->runnable && !app->books.nr_pending)
		return 0;
	return lm_now(s) - lm_max(since, app->granted_ms);
}

static struct lm_res app_headroom(struct lm_sched *s, const struct lm_app *app)
{
	struct lm_res free = lm_cluster_free(s),
		      blacklisted = lm_app_blacklisted_room(s, app);

	lm_queues_apply_size(s);
	return headroom(lm_queue_headroom(s, app->group), &free, blacklisted.v,
			s->nr_res);
}

static void add_presence(const struct lm_sched *s, const struct lm_app *app,
			 struct lm_app_stats *stats)
{
	struct lm_res share = lm_app_share_amounts(s, app);

	lm_res_add(&stats->used, &app->books.used, 1, s->nr_res);
	lm_res_add(&stats->demand, &app->books.used, 1, s->nr_res);
	lm_res_add(&stats->share, &share, 1, s->nr_res);
	stats->containers += app->books.containers;
	if (app->guest)
		return;
	lm_res_add(&stats->demand, &app->books.pending, 1, s->nr_res);
	stats->pending += app->books.nr_pending;
	stats->waiting_ms = lm_max(stats->waiting_ms, waiting_ms(s, app));
}

/* Summed over the partitions that it is busy in, or else in its @own. */
static struct lm_res allowed(struct lm_sched *own, const struct lm_app *app)
{
	struct lm_res sum = { 0 };
	bool busy = false;

	lm_for_each_presence(each, app) {
		struct lm_res room;

		if (each->guest ||
		    !(each->books.containers || each->books.nr_pending))
			continue;
		busy = true;
		room = lm_queues_allow(lm_sched_of(own, each), each->group);
		lm_for_each_res(r, LM_MAX_RESOURCES)
			sum.v[r] += lm_min(room.v[r], LM_UNLIMITED - sum.v[r]);
	}
	return busy ? sum : lm_queues_allow(own, app->group);
}

static void describe_app(struct lm_sched *s, const struct lm_app *app,
			 struct lm_app_stats *stats)
{
	struct lm_sched *own = s->global->partitions[app->own_partition];
	const struct lm_app *there = lm_app_in(app, own->partition, false);

	*stats = (struct lm_app_stats)LM_INIT(
		lm_app_stats, .app = app->id, .priority = app->priority,
		.runnable = app->runnable, .headroom = app_headroom(own, there),
		.allowed = allowed(own, there));
	lm_for_each_presence(each, app)
		add_presence(s, each, stats);
	copy_name(stats->partition, own->name);
	copy_name(stats->name, app->name);
	copy_name(stats->queue, app->queue->name);
	copy_name(stats->user, app->user->name);
}

int lm_app_stats(struct lm_sched *s, uint64_t id, struct lm_app_stats *out)
{
	struct lm_app_stats stats;
	struct lm_app *app = lm_app_lock(s, id);

	if (!app)
		return lm_not_found(s);
	describe_app(s, app, &stats);
	lm_unlock(s);
	return lm_sized_write(out, &stats);
}

int lm_app_walk(struct lm_sched *s, lm_app_fn fn, void *ctx)
{
	struct lm_app_stats stats;
	struct lm_app *app;
	int ret = 0;

	if (!s || !fn)
		return -EINVAL;
	lm_lock(s);
	lm_for_each_app(app, s) {
		describe_app(s, app, &stats);
		lm_unlock(s);
		ret = fn(ctx, &stats);
		if (ret)
			return ret;
		lm_lock(s);
		lm_lock_break(s);
	}
	lm_unlock(s);
	return 0;
}

int lm_node_stats(struct lm_sched *s, uint64_t id, struct lm_node_stats *out)
{
	struct lm_node_stats stats = { .struct_size = sizeof(stats) };
	struct lm_node *node = lm_node_lock(&s, id);

	if (!node)
		return lm_not_found(s);
	stats.capacity = lm_node_total(node);
	stats.used = lm_node_used(node);
	stats.containers = node->nr_containers;
	lm_unlock(s);
	return lm_sized_write(out, &stats);
}

int lm_node_walk(struct lm_sched *s, lm_node_fn fn, void *ctx)
{
	struct lm_node *node;

	if (!s || !fn)
		return -EINVAL;
	lm_lock(s);
	lm_pool_for_each(node, &s->global->pools[LM_POOL_NODES], host) {
		/* A place, and so its name, lasts as long as the scheduler. */
		struct lm_node_info info = LM_INIT(
			lm_node_info, .node = node->id,
			.host = node->host->name, .rack = node->rack->name,
			.capacity = lm_node_total(node),
			.used = lm_node_used(node),
			.containers = node->nr_containers,
			.draining = node->draining,
			.partition = lm_sched_of(s, node)->name);
		int ret;

		lm_unlock(s);
		ret = fn(ctx, &info);
		if (ret)
			return ret;
		lm_lock(s);
		lm_lock_break(s);
	}
	lm_unlock(s);
	return 0;
}

static bool name_matches(const void *shares, const void *name)
{
	return !strcmp(((const struct lm_queue_shares *)shares)->stats.name,
		       name);
}

int lm_published_queue(struct lm_sched *s, const char *queue,
		       struct lm_queue_stats *out)
{
	const struct lm_queue_shares *found;
	char name[LM_MAX_NAME];
	int err;

	if (!s || lm_queue_full_name(queue, name, NULL))
		return -EINVAL;
	lm_rcu_read_lock();
	found = lm_map_match(&lm_rcu_read(s->global->shares)->by_name,
			     lm_hash_text(name), name_matches, name);
	err = found ? lm_sized_write(out, &found->stats) : -ENOENT;
	lm_rcu_read_unlock();
	return err;
}

static bool is_own(const void *shares, const void *unused)
{
	(void)unused;
	return ((const struct lm_app_shares *)shares)->own;
}

int lm_published_app(struct lm_sched *s, uint64_t id, struct lm_app_share *out)
{
	struct lm_app_share app = { .struct_size = sizeof(app) };
	const struct lm_app_shares *found;
	const struct lm_shares *all;

	if (!s)
		return -EINVAL;
	lm_rcu_read_lock();
	all = lm_rcu_read(s->global->shares);
	found = lm_map_match(&all->by_id, id, is_own, NULL);
	if (found) {
		const s64 *amounts = lm_shares_amounts(all, found - all->apps);

		memcpy(app.share.v, amounts, all->nr_res * sizeof(*amounts));
		app.headroom = headroom(all->queues[found->queue].headroom,
					&all->queues[found->queue].free,
					amounts + all->nr_res, all->nr_res);
	}
	lm_rcu_read_unlock();
	return found ? lm_sized_write(out, &app) : -ENOENT;
}
