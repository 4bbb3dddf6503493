// SPDX-License-Identifier: Apache-2.0
#include "core/sched/sched.h"

#define DEFAULT_RACK "/default-rack"

static void add_capacity(struct lm_sched *s, struct lm_node *node,
			 const struct lm_res *capacity, int sign)
{
	lm_res_add(&node->capacity, capacity, sign, s->nr_res);
	lm_res_add(&node->free, capacity, sign, s->nr_res);
	lm_res_add(&s->capacity, capacity, sign, s->nr_res);
}

static void cluster_changed(struct lm_sched *s)
{
	struct lm_queue *q;

	lm_for_each_res(r, s->nr_res)
		s->dominance[r] = s->capacity.v[r] ?
					  (double)s->capacity.v[LM_MEMORY_MB] /
						  s->capacity.v[r] :
					  0;
	s->upheavals++;
	if (!s->config->has_parts) {
		lm_queues_requeue_masters(s);
		return;
	}
	lm_list_for_each(q, &s->queues, link)
		lm_queue_set_limits(s, q);
	lm_queues_requeue(s);
}

/* Entries that were parked for want of the old rack may count in the new. */
static void set_rack(struct lm_sched *s, struct lm_place *host, u32 rack)
{
	struct lm_request_state *req;
	bool moved = host->rack && host->rack != rack;

	host->straddles = host->nr_nodes && (moved || host->straddles);
	host->rack = rack;
	if (moved)
		lm_pool_for_each(req, &s->pools[LM_POOL_REQUESTS], app)
			lm_index_revive(s, req);
}

static int node_add(struct lm_sched *s, u64 id, const struct lm_node_opts *opts)
{
	struct lm_pool *pool = &s->pools[LM_POOL_NODES];
	struct lm_place *host, *rack;
	struct lm_node *node;
	int err;

	if (!lm_res_valid(&opts->capacity, s->nr_res))
		return -EINVAL;
	if (lm_node_find(s, id))
		return -EEXIST;
	err = lm_pool_reserve(pool, 1) ?: lm_map_reserve(&s->node_ids, 1);
	if (!err)
		err = lm_place_get(s, LM_HOST, opts->host, &host);
	if (!err)
		err = lm_place_get(s, LM_RACK, opts->rack ?: DEFAULT_RACK,
				   &rack);
	if (err)
		return err;

	node = lm_pool_alloc(pool);
	node->host = host;
	node->rack = rack;
	lm_list_init(&node->containers);
	lm_list_init(&node->growing);
	err = lm_containers_recover(s, node, opts->running, opts->nr_running);
	if (err) {
		lm_pool_free(pool, node);
		return err;
	}
	node->id = id;
	node->seq = lm_next_seq(&s->arrivals);
	set_rack(s, host, rack->id);
	host->nr_nodes++;
	rack->nr_nodes++;
	lm_map_insert(&s->node_ids, id, node);
	add_capacity(s, node, &opts->capacity, 1);
	cluster_changed(s);
	return 0;
}

int lm_node_add(struct lm_sched *s, uint64_t node,
		const struct lm_node_opts *given)
{
	struct lm_node_opts opts = { 0 };
	int err;

	if (!s || lm_sized_read(&opts, sizeof(opts), given) ||
	    !lm_name_ok(opts.host) || (opts.rack && !lm_name_ok(opts.rack)))
		return -EINVAL;
	lm_lock(s);
	err = node_add(s, node, &opts);
	lm_unlock(s);
	return err;
}

int lm_node_remove(struct lm_sched *s, uint64_t id)
{
	struct lm_container *c;
	struct lm_res capacity;
	struct lm_node *node;

	if (!s)
		return -EINVAL;
	node = lm_node_lock(s, id);
	if (!node)
		return -ENOENT;
	lm_hold_drop(s, node);
	lm_list_for_each_safe(c, &node->containers, node_link)
		lm_container_release(s, c, 0);
	lm_node_set_idle(s, node, false);
	capacity = node->capacity;
	add_capacity(s, node, &capacity, -1);
	node->host->nr_nodes--;
	node->rack->nr_nodes--;
	lm_map_remove(&s->node_ids, id, node);
	lm_pool_free(&s->pools[LM_POOL_NODES], node);
	cluster_changed(s);
	lm_unlock(s);
	return 0;
}

int lm_node_resize(struct lm_sched *s, uint64_t id,
		   const struct lm_res *capacity)
{
	struct lm_node *node;
	struct lm_res old;
	bool valid;

	if (!s || !capacity)
		return -EINVAL;
	node = lm_node_lock(s, id);
	if (!node)
		return -ENOENT;
	valid = lm_res_valid(capacity, s->nr_res);
	old = node->capacity;
	if (valid && !lm_res_equal(&old, capacity)) {
		add_capacity(s, node, &old, -1);
		add_capacity(s, node, capacity, 1);
		cluster_changed(s);
	}
	lm_unlock(s);
	return valid ? 0 : -EINVAL;
}

int lm_node_drain(struct lm_sched *s, uint64_t id, bool draining)
{
	struct lm_node *node;

	if (!s)
		return -EINVAL;
	node = lm_node_lock(s, id);
	if (!node)
		return -ENOENT;
	s->upheavals += node->draining != draining;
	node->draining = draining;
	if (draining) {
		lm_hold_drop(s, node);
		lm_node_set_idle(s, node, false);
	}
	lm_unlock(s);
	return 0;
}
