// SPDX-License-Identifier: Apache-2.0
/*
 * lm_verify(): recounts everything. It allocates nothing, so it cannot fail.
 *
 * Each object is checked against its neighbours, in both directions, so the lock
 * may be dropped between any two. Totals are then summed from the objects' books.
 */
#include <inttypes.h>

#include "core/pick/pick.h"

#define FAULT(err, ...) lm_fail(err, -EUCLEAN, __VA_ARGS__)

/* Return: whether it let others in, whose changes to the trees have then been made. */
static bool take_break(struct lm_sched *s)
{
	if (!lm_lock_break(s))
		return false;
	lm_index_flush(s);
	return true;
}

static bool entry_is_true(struct lm_sched *s, struct lm_request_state *req,
			  const struct lm_pref *pref)
{
	const struct lm_entry *entry = lm_entry_at(s->base, pref->entry);
	const struct lm_place *place = lm_place_at(s, pref->place);
	u32 top = pref->entry, group = req->group;

	while (lm_rb_parent(lm_rb_at(s->base, top)))
		top = lm_rb_parent(lm_rb_at(s->base, top));
	return pref->count && lm_request_at(s, entry->request) == req &&
	       lm_entry_bucket_bit(entry) == 1U << req->shape->bucket &&
	       lm_place_has_tree(place, group) &&
	       lm_place_tree(place, group)->root.top == top;
}

static bool request_is_true(struct lm_sched *s, struct lm_request_state *req)
{
	struct lm_masks masks = lm_request_masks(req);
	u32 nr_places[2] = { 0 }, nr_prefs = 0;
	struct lm_pref *pref;

	lm_prefs_for_each(pref, &req->prefs) {
		enum lm_place_type type = lm_place_type(pref->place);

		nr_prefs++;
		nr_places[type] += pref->count > 0;
		if (lm_prefs_find(&req->prefs, pref->place) != pref)
			return false;
		if (pref->entry ? !entry_is_true(s, req, pref) :
				  lm_pref_belongs(req, pref) && !req->parked)
			return false;
	}
	return nr_prefs == req->prefs.count && req->count >= 0 &&
	       req->nr_held - !!req->count <= req->count &&
	       (req->group == req->app->group->index ||
		lm_list_linked(&req->stale_link)) &&
	       (req->filed[LM_HOST] == s->node_trees ||
		req->app->call_due_ms) &&
	       req->count == req->original->count &&
	       !memcmp(nr_places, req->nr_places, sizeof(nr_places)) &&
	       lm_masks_equal(&masks, &req->ent.own);
}

static void count_containers(struct lm_sched *s, struct lm_app *app,
			     struct lm_books *books)
{
	struct lm_container *c;

	lm_list_for_each(c, &app->containers, app_link) {
		const struct lm_form *form = &c->shape->form;
		bool master = c->flags & LM_CONTAINER_MASTER;
		bool evicting = c->flags & LM_CONTAINER_EVICTING;

		books->containers += c->app == app &&
				     lm_list_linked(&c->node_link);
		books->nr_masters += master;
		books->nr_evicting += evicting;
		lm_res_add(&books->used, &form->size, 1, s->nr_res);
		lm_res_add(&books->promised, &form->peak, 1, s->nr_res);
		lm_res_add(&books->promised, &form->size, -1, s->nr_res);
		lm_res_add(&books->masters, &form->size, master, s->nr_res);
		lm_res_add(&books->evicting, &form->size, evicting, s->nr_res);
		lm_res_add(&books->evicting_peak, &form->peak, evicting,
			   s->nr_res);
	}
}

/* Return: whether each is filed where it belongs. */
static bool count_holds(struct lm_sched *s, struct lm_app *app,
			struct lm_books *books)
{
	struct lm_hold *hold;

	for (enum lm_strength at = 0; at < LM_NR_STRENGTHS; at++) {
		lm_list_for_each(hold, &app->holds[at], app_link) {
			if (hold->strength != at ||
			    !(hold->queue || hold->node->held))
				return false;
			if (hold->req)
				lm_books_enter_hold(books, hold, 1, s->nr_res);
		}
	}
	return true;
}

static bool is_placed(const struct lm_sched *s, const struct lm_app *app)
{
	u32 listed = 0;

	for (u32 i = 0; i < app->group->nr_unsorted; i++)
		listed += lm_app_at(s, app->group->unsorted[i]) == app;
	return listed == app->unsorted && (listed || app->key == app->ent.key);
}

static int verify_app(struct lm_sched *s, struct lm_app *app,
		      struct lm_error *err)
{
	struct lm_masks masks = lm_timeline_masks(s->base, &app->requests);
	struct lm_books books = { 0 };

	if (lm_timeline_check(s->base, &app->requests) < 0)
		return FAULT(err,
			     "application %s: its tree of requests is broken",
			     app->name);
	lm_for_each_request(req, s, app) {
		books.nr_pending += req->count * !req->node;
		lm_for_each_res(r, s->nr_res) {
			s64 amount = lm_demand(lm_request_size(req)->v[r],
					       req->count);

			books.pending.v[r] += amount;
			books.asked_masters.v[r] += amount *
						    lm_request_is_master(req);
		}
	}
	count_containers(s, app, &books);
	books.growing = app->books.growing;
	if (!count_holds(s, app, &books) ||
	    memcmp(&books, &app->books, sizeof(books)) != 0)
		return FAULT(
			err,
			"application %s: its books differ from its containers and requests",
			app->name);
	masks.mask[LM_MASK_ACCEPT] |= LM_PLACE_BITS & ~app->blacklist_bits;
	if (!app->runnable || !masks.mask[LM_MASK_ALL])
		masks = (struct lm_masks){ 0 };
	if (!lm_masks_equal(&masks, &app->ent.own) || !is_placed(s, app) ||
	    !lm_queue_holds_apps(app->group))
		return FAULT(err, "application %s is not queued as it asks",
			     app->name);
	if ((app->runnable || books.containers) &&
	    lm_next_awake(s, app->index, app->index + 1) != app->index)
		return FAULT(err, "application %s is left out of update passes",
			     app->name);
	if (app->runnable != app->home->runnable ||
	    app->blacklist != app->home->blacklist ||
	    lm_app_in(app, s->partition, app->guest) != app ||
	    app->group->partition != s->partition ||
	    strcmp(app->queue->name, app->home->queue->name) != 0)
		return FAULT(err,
			     "application %s differs between its partitions",
			     app->name);
	if (app->in_user.line ?
		    !lm_app_blocking_line(app) :
		    !app->runnable && !app->home->held && !lm_app_is_proxy(app))
		return FAULT(err, "application %s waits on no limit",
			     app->name);
	return 0;
}

static bool is_in_order(const struct lm_queue *q)
{
	const struct lm_queue *ahead = q->parent ? q->parent->ahead : NULL;

	if (ahead == q)
		return lm_entity_wants(&q->ent);
	return q->key == q->ent.key &&
	       !(ahead && lm_entity_wants(&q->ent) &&
		 lm_key_before(q->key, q->ent.seq, ahead->key, ahead->ent.seq));
}

static int verify_queue(struct lm_sched *s, struct lm_queue *q, long *queued,
			struct lm_error *err)
{
	const char *name = q->name ?: q->parent->name;
	long count = lm_timeline_check(s->base, &q->timeline);
	u32 wanted = lm_timeline_masks(s->base, &q->timeline).mask[LM_MASK_ALL];
	u32 fitting = lm_queue_fitting(s, q, wanted);
	u32 may_lag = wanted & s->global->shapes.masters & ~fitting;

	if (count < 0 || !is_in_order(q))
		return FAULT(err, "queue %s: its timeline is broken", name);
	if (fitting != (lm_entity_wants(&q->ent) & ~may_lag))
		return FAULT(err, "queue %s is not queued as its limits allow",
			     name);
	*queued += count - (q->parent && lm_entity_wants(&q->ent));
	return 0;
}

/* With every application taken off them, the queues' books must be empty. */
static int verify_queue_books(struct lm_sched *s, struct lm_error *err)
{
	static const struct lm_books empty;
	struct lm_queue *q;
	struct lm_app *app;
	int ret = 0;

	lm_for_each_app(app, s)
		lm_app_add_books(s, app, -1);
	lm_list_for_each(q, &s->queues, link)
		if (q->nr_apps || q->nr_running ||
		    memcmp(&q->books, &empty, sizeof(empty)) != 0)
			ret = FAULT(
				err,
				"queue %s: its books differ from its applications'",
				q->name ?: q->parent->name);
	lm_for_each_app(app, s)
		lm_app_add_books(s, app, 1);
	return ret;
}

static int verify_queues(struct lm_sched *s, struct lm_error *err)
{
	struct lm_queue *q;
	struct lm_app *app;
	long queued = 0;

	lm_queues_apply_size(s);
	lm_for_each_app(app, s)
		queued -= lm_entity_wants(&app->ent) != 0;
	lm_list_for_each(q, &s->queues, link)
		if (verify_queue(s, q, &queued, err))
			return -EUCLEAN;
	if (queued)
		return FAULT(
			err,
			"the timelines do not hold all who want something");
	take_break(s);
	return verify_queue_books(s, err);
}

static bool node_is_true(struct lm_sched *s, struct lm_node *node)
{
	struct lm_res free = lm_node_total(node), leaving = { 0 };
	struct lm_container *c;
	u32 count = 0;

	lm_list_for_each(c, &node->containers, node_link) {
		const struct lm_res *size = lm_container_size(c);

		count += c->node == node && lm_container_find(s, c->id) == c &&
			 (!c->app || (c->app->partition == s->partition &&
				      lm_list_linked(&c->app_link)));
		lm_res_add(&leaving, size,
			   !c->app || lm_container_is_evicting(c), s->nr_res);
		lm_res_add(&free, size, -1, s->nr_res);
	}
	return count == node->nr_containers &&
	       lm_res_equal(&leaving, &node->leaving) &&
	       lm_res_equal(&free, &node->free) &&
	       (node->host->partitions & node->rack->partitions) >>
			       s->partition &
		       1;
}

static bool cluster_is_true(struct lm_sched *s)
{
	const struct lm_cluster *kept = &s->cluster;
	struct lm_res used = kept->capacity;
	struct lm_cluster sum = { 0 };
	struct lm_node *node;

	lm_for_each_node(node, s) {
		struct lm_res total = lm_node_total(node);

		lm_res_add(&used, &node->free, -1, s->nr_res);
		lm_res_add(&sum.capacity, &total, 1, s->nr_res);
		lm_res_add(&sum.extra, &node->extra, 1, s->nr_res);
		sum.nr_nodes++;
		sum.idle_nodes += node->idle;
		sum.nr_draining += node->draining;
	}
	return lm_res_equal(&sum.capacity, &kept->capacity) &&
	       lm_res_equal(&sum.extra, &kept->extra) &&
	       lm_res_equal(&used, &kept->used) &&
	       sum.nr_nodes == kept->nr_nodes &&
	       sum.idle_nodes == kept->idle_nodes &&
	       sum.nr_draining == kept->nr_draining;
}

static int verify_partition(struct lm_sched *s, struct lm_error *err)
{
	struct lm_node *node;
	struct lm_app *app;

	lm_for_each_app(app, s) {
		if (verify_app(s, app, err))
			return -EUCLEAN;
		take_break(s);
	}
	lm_for_each_node(node, s) {
		if (!node_is_true(s, node))
			return FAULT(err,
				     "node %" PRIu64
				     ": its books differ from its containers",
				     node->id);
		take_break(s);
	}
	if (verify_queues(s, err))
		return -EUCLEAN;
	take_break(s);
	if (!cluster_is_true(s))
		return FAULT(err,
			     "a partition's totals differ from its nodes'");
	take_break(s);
	return lm_rooms_are_true(s) ?
		       0 :
		       FAULT(err, "the nodes are not filed by their room");
}

/* Return: how many entries it has, or -1 unless the trees are sound and each entry has its request. */
static long count_entries(struct lm_sched *s, const struct lm_place *place)
{
	const struct lm_tree *tree;
	long count = 0;

	lm_hash_for_each(tree, &place->trees, group) {
		if (lm_tree_check(s->base, tree) != tree->count)
			return -1;
		for (struct lm_rb_node *at = lm_rb_first(s->base, &tree->root);
		     at; at = lm_rb_next(s->base, at), count++) {
			u32 req = ((struct lm_entry *)at)->request;
			const struct lm_pref *pref =
				req ? lm_prefs_find(
					      &lm_request_at(s, req)->prefs,
					      place->id) :
				      NULL;

			if (!pref || pref->entry != lm_rb_ref(s->base, at))
				return -1;
		}
	}
	return count;
}

/* A leaked entry is found only if nobody else has wanted the lock meanwhile. */
static int verify_places(struct lm_sched *s, struct lm_error *err)
{
	s64 left = s->global->pools[LM_POOL_ENTRIES].count;
	struct lm_place *place;
	bool alone = true;

	for (int type = LM_HOST; type <= LM_RACK; type++) {
		lm_pool_for_each(place, &s->global->pools[LM_POOL_HOSTS + type],
				 id) {
			long count = count_entries(s, place);

			if (count < 0)
				return FAULT(err, "%s: a tree is broken",
					     place->name);
			left -= count;
			alone &= !take_break(s);
		}
	}
	return alone && left ? FAULT(err, "there are entries in no tree") : 0;
}

static bool all_belong(const struct lm_global *global)
{
	s64 containers = global->pools[LM_POOL_CONTAINERS].count;
	struct lm_hold *hold;
	struct lm_node *node;

	lm_pool_for_each(node, &global->pools[LM_POOL_NODES], host)
		containers -= node->nr_containers;
	lm_pool_for_each(hold, &global->pools[LM_POOL_HOLDS], app)
		if (!lm_list_linked(&hold->app_link))
			return false;
	return !containers &&
	       global->pools[LM_POOL_NODES].count == global->find.nodes.count;
}

static int verify(struct lm_sched *s, struct lm_error *err)
{
	struct lm_request_state *req;
	struct lm_sched *each;

	lm_index_flush(s);
	lm_pool_for_each(req, &s->global->pools[LM_POOL_REQUESTS], app) {
		if (!request_is_true(s, req))
			return FAULT(
				err,
				"application %s: the request at priority %d is not filed as it asks",
				req->app->name, lm_request_priority(req));
		take_break(s);
	}
	lm_for_each_partition(each, s)
		if (verify_partition(each, err))
			return -EUCLEAN;
	take_break(s);
	if (!all_belong(s->global))
		return FAULT(
			err,
			"there are containers, holds or nodes that belong nowhere");
	return verify_places(s, err);
}

int lm_verify(struct lm_sched *s, struct lm_error *err)
{
	int ret;

	if (!s)
		return -EINVAL;
	lm_lock(s);
	ret = verify(s, err);
	lm_unlock(s);
	return ret;
}
