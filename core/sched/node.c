// SPDX-License-Identifier: Apache-2.0
/* The calls about nodes and places. */
#include "core/sched/sched.h"

#define DEFAULT_RACK "/default-rack"
#define FEW_QUEUES   64

static void add_capacity(struct lm_sched *s, struct lm_node *node,
			 const struct lm_res *capacity, int sign)
{
	lm_res_add(&node->capacity, capacity, sign, s->nr_res);
	lm_res_add(&node->free, capacity, sign, s->nr_res);
	lm_res_add(&s->cluster.capacity, capacity, sign, s->nr_res);
	lm_room_resized(s, node);
}

/*
 * Limits that depend on the cluster's size cost a visit to each queue. With many
 * queues, that waits for the next pass or query. A heartbeat makes the visit
 * only if a limit may be too high, or if half of the nodes are new.
 */
static void cluster_changed(struct lm_sched *s, bool shrank)
{
	u32 lender;

	lm_cluster_set_dominance(s);
	s->cluster.generation++;
	s->cluster.places_changed = true;
	/* Guests wait for hosts in the default partition. */
	lm_for_each_bit(lender, s->partition ? 0 : s->global->lenders)
		s->global->partitions[lender]->cluster.places_changed = true;
	s->cluster.unapplied += shrank ? LM_MAX_NODES : 1;
	if (s->counts.nr_queues <= FEW_QUEUES)
		lm_queues_apply_size(s);
}

/* A host counts only while its rack does, so a move may revive parked entries. */
static void set_rack(struct lm_sched *s, struct lm_place *host, u32 rack)
{
	struct lm_request_state *req;
	bool moved = host->rack && host->rack != rack;

	host->straddles = host->nr_nodes && (moved || host->straddles);
	host->rack = rack;
	if (moved)
		lm_pool_for_each(req, &s->global->pools[LM_POOL_REQUESTS], app)
			lm_index_revive(lm_sched_of(s, req->app), req);
}

/* Makes it part of the cluster of @s. Its containers are booked there already. */
static void join(struct lm_sched *s, struct lm_node *node,
		 struct lm_res capacity)
{
	node->host->partitions |= 1ULL << s->partition;
	node->rack->partitions |= 1ULL << s->partition;
	s->cluster.nr_nodes++;
	s->cluster.nr_draining += node->draining;
	add_capacity(s, node, &capacity, 1);
	cluster_changed(s, false);
}

static void leave_place(struct lm_place *place, const struct lm_node *node)
{
	struct lm_node *other;

	lm_for_each_node_at(other, place)
		if (other != node && other->partition == node->partition)
			return;
	place->partitions &= ~(1ULL << node->partition);
}

/* Undoes join(). It must have no holds. Return: the capacity that it had. */
static struct lm_res leave(struct lm_sched *s, struct lm_node *node)
{
	struct lm_res capacity = node->capacity;

	lm_node_set_idle(s, node, false);
	lm_node_set_extra(s, node, LM_RES(0, 0));
	add_capacity(s, node, &capacity, -1);
	lm_room_remove(s, node);
	leave_place(node->host, node);
	leave_place(node->rack, node);
	s->cluster.nr_draining -= node->draining;
	s->cluster.nr_nodes--;
	cluster_changed(s, true);
	return capacity;
}

static int node_add(struct lm_sched *s, u64 id, const struct lm_node_opts *opts)
{
	struct lm_pool *pool = &s->global->pools[LM_POOL_NODES];
	struct lm_attributes *none;
	struct lm_place *host, *rack;
	struct lm_node *node;
	int err;

	if (!lm_res_valid(&opts->capacity, s->nr_res))
		return -EINVAL;
	if (lm_node_find(s, id))
		return -EEXIST;
	err = lm_pool_reserve(pool, 1)				  ?:
		      lm_map_reserve(&s->global->find.nodes, 1)	  ?:
		      lm_place_get(s, LM_HOST, opts->host, &host) ?:
		      lm_place_get(s, LM_RACK, opts->rack ?: DEFAULT_RACK,
				   &rack);
	if (err)
		return err;
	none = lm_zalloc(sizeof(*none));
	none = none ? lm_attributes_intern(s, none) : NULL;
	if (!none)
		return -ENOMEM;

	node = lm_pool_alloc(pool);
	node->attributes = none;
	node->host = host;
	node->rack = rack;
	lm_list_init(&node->containers);
	lm_list_init(&node->holds);
	node->partition = s->partition;
	err = lm_containers_recover(s, node, opts->running, opts->nr_running);
	if (err) {
		lm_attributes_put(s, none);
		lm_pool_free(pool, node);
		return err;
	}
	node->id = id;
	node->quota = s->tun.max_assign ?: LM_UNLIMITED;
	lm_node_heard(s, node);
	node->seq = lm_next_seq(&s->global->last.seq);
	set_rack(s, host, rack->id);
	lm_list_add(&node->place_link[LM_HOST], &host->nodes);
	lm_list_add(&node->place_link[LM_RACK], &rack->nodes);

	s->global->nr_places += !host->nr_nodes + !rack->nr_nodes;
	host->nr_nodes++;
	node->place_in_rack = rack->nr_nodes++;
	lm_map_insert(&s->global->find.nodes, id, node);
	join(s, node, opts->capacity);
	return 0;
}

int lm_node_add(struct lm_sched *s, uint64_t node,
		const struct lm_node_opts *opts)
{
	struct lm_places_mark mark;
	struct lm_sched *in;
	int err;

	if (!s || !lm_sized(opts) || !lm_name_ok(opts->host) ||
	    (opts->rack && !lm_name_ok(opts->rack)))
		return -EINVAL;
	lm_lock(s);
	mark = lm_places_mark(s);
	in = lm_partition_find(s, opts->partition, NULL);
	err = in ? node_add(in, node, opts) : -ENXIO;
	if (err)
		lm_places_undo(s, mark);
	lm_unlock(s);
	return err;
}

int lm_node_remove(struct lm_sched *s, uint64_t id)
{
	struct lm_container *c;
	struct lm_node *node = lm_node_lock(&s, id);

	if (!node)
		return lm_not_found(s);
	lm_node_drop_holds(s, node);
	lm_list_for_each_safe(c, &node->containers, node_link)
		lm_container_release(s, c, 0);
	leave(s, node);
	lm_list_del(&node->place_link[LM_HOST]);
	lm_list_del(&node->place_link[LM_RACK]);
	s->global->nr_places -= !--node->host->nr_nodes +
				!--node->rack->nr_nodes;
	lm_map_remove(&s->global->find.nodes, id, node);
	lm_attributes_put(s, node->attributes);
	lm_pool_free(&s->global->pools[LM_POOL_NODES], node);
	lm_unlock(s);
	return 0;
}

/* What the default partition asked for is a guest anywhere else. */
static bool will_be_guest(const struct lm_container *c,
			  const struct lm_sched *to)
{
	return to->partition && (c->app->guest || !c->app->partition);
}

/* Its containers go with it, as in YARN. */
static int move_node(struct lm_sched *from, struct lm_sched *to,
		     struct lm_node *node)
{
	u32 mark = lm_mark(from);
	struct lm_container *c;
	struct lm_res capacity;
	struct lm_app *app;
	int err = 0;

	lm_list_for_each(c, &node->containers, node_link)
		if (c->app && !err)
			err = lm_app_get_in(to, c->app->home,
					    will_be_guest(c, to), &app);
	if (err) {
		lm_list_for_each(c, &node->containers, node_link)
			if (c->app)
				lm_proxies_undo(from, c->app->home, mark);
		lm_queues_undo(from, mark);
		return err;
	}
	lm_node_drop_holds(from, node);
	lm_list_for_each(c, &node->containers, node_link) {
		if (c->app && c->victim && c->victim->beneficiary)
			lm_victim_spare(from, c);
		lm_container_book(from, c, -1);
	}
	capacity = leave(from, node);
	node->partition = to->partition;
	lm_list_for_each(c, &node->containers, node_link) {
		if (c->app) {
			c->app = lm_app_in(c->app, to->partition,
					   will_be_guest(c, to));
			lm_app_wake(to, c->app);
		}
		/* No gang of the old partition can take the room back any more. */
		c->flags &= ~LM_CONTAINER_BACKFILL;
		lm_container_book(to, c, 1);
	}
	join(to, node, capacity);
	return 0;
}

int lm_node_set_partition(struct lm_sched *s, uint64_t id,
			  const char *partition, struct lm_error *err)
{
	struct lm_node *node = lm_node_lock(&s, id);
	struct lm_sched *to;
	int ret;

	if (!node)
		return lm_fail(err, lm_not_found(s), "there is no such node");
	to = lm_partition_find(s, partition, err);
	ret = !to ? -ENXIO : to == s ? 0 : move_node(s, to, node);
	lm_unlock(s);
	return lm_fail_errno(err, ret);
}

int lm_node_resize(struct lm_sched *s, uint64_t id,
		   const struct lm_res *capacity)
{
	struct lm_node *node;
	struct lm_res old;
	bool valid;

	node = capacity ? lm_node_lock(&s, id) : NULL;
	if (!node)
		return capacity ? lm_not_found(s) : -EINVAL;
	valid = lm_res_valid(capacity, s->nr_res);
	old = node->capacity;
	if (valid && !lm_res_equal(&old, capacity)) {
		add_capacity(s, node, &old, -1);
		add_capacity(s, node, capacity, 1);
		cluster_changed(s, !lm_res_fits(&old, capacity, s->nr_res));
	}
	lm_unlock(s);
	return valid ? 0 : -EINVAL;
}

int lm_node_drain(struct lm_sched *s, uint64_t id, bool draining)
{
	struct lm_node *node = lm_node_lock(&s, id);

	if (!node)
		return lm_not_found(s);
	s->cluster.generation += node->draining != draining;
	s->cluster.nr_draining += draining - node->draining;
	node->draining = draining;
	lm_room_resized(s, node);
	if (draining) {
		lm_node_drop_holds(s, node);
		lm_node_set_idle(s, node, false);
	}
	lm_unlock(s);
	return 0;
}

int lm_place_ids(struct lm_sched *s, const char *const *hosts, size_t nr_hosts,
		 const char *const *racks, size_t nr_racks, uint32_t *places)
{
	struct lm_places_mark mark;
	int err = 0;

	if (!s || !places || (nr_hosts && !hosts) || (nr_racks && !racks))
		return -EINVAL;
	lm_lock(s);
	mark = lm_places_mark(s);
	for (size_t i = 0; i < nr_hosts + nr_racks && !err; i++) {
		const char *name = i < nr_hosts ? hosts[i] :
						  racks[i - nr_hosts];
		struct lm_place *place;

		err = lm_name_ok(name) ?
			      lm_place_get(s, i < nr_hosts ? LM_HOST : LM_RACK,
					   name, &place) :
			      -EINVAL;
		if (!err)
			places[i] = place->id;
	}
	if (err)
		lm_places_undo(s, mark);
	lm_unlock(s);
	return err;
}

int lm_host_id(struct lm_sched *s, const char *name, uint32_t *place)
{
	return lm_place_ids(s, &name, 1, NULL, 0, place);
}

int lm_rack_id(struct lm_sched *s, const char *name, uint32_t *place)
{
	return lm_place_ids(s, NULL, 0, &name, 1, place);
}

int lm_heartbeat(struct lm_sched *s, uint64_t id, struct lm_beat *beat)
{
	struct lm_node *node;
	int ret;

	if (!s || !lm_sized(beat))
		return -EINVAL;
	beat->nr_grants = 0;
	beat->reservation.active = false;
	node = lm_node_lock(&s, id);
	if (!node)
		return -ENOENT;
	if (unlikely(2 * s->cluster.unapplied >= s->cluster.nr_nodes))
		lm_queues_apply_size(s);
	ret = lm_node_heartbeat(s, node, beat);
	lm_unlock(s);
	return ret;
}

void lm_beat_free(struct lm_beat *beat)
{
	if (!beat)
		return;
	lm_free(beat->grants);
	beat->grants = NULL;
	beat->nr_grants = beat->capacity = 0;
}
