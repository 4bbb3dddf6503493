// SPDX-License-Identifier: Apache-2.0
/* lm_verify(): recounts everything. It allocates nothing, so it cannot fail. */
#include <inttypes.h>

#include "core/pick/pick.h"

#define FAULT(err, ...) lm_fail(err, -EUCLEAN, __VA_ARGS__)

/* What all partitions are found to have. */
struct tally {
	u64 entries;
	s64 nodes, containers, holds;
};

static bool entry_is_true(struct lm_sched *s, struct lm_request_state *req,
			  const struct lm_pref *pref)
{
	const struct lm_entry *entry = lm_entry_at(s->base, pref->entry);
	const struct lm_place *place = lm_place_at(s, pref->place);
	u32 top = pref->entry, group = req->app->group->index;

	while (lm_rb_parent(lm_rb_at(s->base, top)))
		top = lm_rb_parent(lm_rb_at(s->base, top));
	return pref->count && lm_request_at(s, entry->request) == req &&
	       lm_entry_bucket_bit(entry) == 1U << req->shape->bucket &&
	       lm_place_has_tree(place, group) &&
	       lm_place_tree(place, group)->root.top == top;
}

static bool request_is_true(struct lm_sched *s, struct lm_request_state *req,
			    u64 *entries)
{
	struct lm_masks masks = lm_request_masks(req);
	u32 nr_places[2] = { 0 }, nr_prefs = 0;
	struct lm_pref *pref;

	lm_prefs_for_each(pref, &req->prefs) {
		enum lm_place_type type = lm_place_type(pref->place);

		nr_prefs++;
		nr_places[type] += pref->count > 0;
		*entries += pref->entry != 0;
		if (lm_prefs_find(&req->prefs, pref->place) != pref)
			return false;
		if (pref->entry ? !entry_is_true(s, req, pref) :
				  lm_pref_belongs(req, pref) && !req->parked)
			return false;
	}
	return nr_prefs == req->prefs.count && req->count >= 0 &&
	       req->nr_held <= req->count &&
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

		books->containers++;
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

static void count_holds(struct lm_sched *s, struct lm_app *app,
			struct lm_books *books, s64 *holds)
{
	struct lm_hold *hold;

	for (enum lm_strength at = 0; at < LM_NR_STRENGTHS; at++) {
		lm_list_for_each(hold, &app->holds[at], app_link) {
			*holds += hold->strength == at &&
				  (hold->queue || hold->node->held);
			if (hold->req)
				lm_books_enter_hold(books, hold, 1, s->nr_res);
		}
	}
}

static bool is_placed(const struct lm_sched *s, const struct lm_app *app)
{
	u32 listed = 0;

	for (u32 i = 0; i < app->group->nr_unsorted; i++)
		listed += lm_app_at(s, app->group->unsorted[i]) == app;
	return listed == app->unsorted && (listed || app->key == app->ent.key);
}

static int verify_app(struct lm_sched *s, struct lm_app *app, struct tally *all,
		      struct lm_error *err)
{
	struct lm_masks masks = lm_timeline_masks(s->base, &app->requests);
	struct lm_books books = { 0 };

	if (lm_timeline_check(s->base, &app->requests) < 0)
		return FAULT(err,
			     "application %s: its tree of requests is broken",
			     app->name);
	lm_for_each_request(req, s, app) {
		if (!request_is_true(s, req, &all->entries))
			return FAULT(
				err,
				"application %s: the request at priority %d is not filed as it asks",
				app->name, lm_request_priority(req));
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
	count_holds(s, app, &books, &all->holds);
	books.growing = app->books.growing;
	if (memcmp(&books, &app->books, sizeof(books)) != 0)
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

	if (count < 0 || !is_in_order(q))
		return FAULT(err, "queue %s: its timeline is broken", name);
	if (lm_queue_fitting(s, q, wanted) != lm_entity_wants(&q->ent))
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

/* Return: whether its books are true. */
static bool count_node(struct lm_sched *s, struct lm_node *node,
		       struct lm_cluster *sum, s64 *booked)
{
	struct lm_res total = lm_node_total(node), free = total,
		      leaving = { 0 };
	struct lm_container *c;
	u32 count = 0;

	lm_list_for_each(c, &node->containers, node_link) {
		const struct lm_res *size = lm_container_size(c);

		count += c->node == node && lm_container_find(s, c->id) == c &&
			 (!c->app || c->app->partition == s->partition);
		*booked += c->app != NULL;
		lm_res_add(&leaving, size,
			   !c->app || lm_container_is_evicting(c), s->nr_res);
		lm_res_add(&free, size, -1, s->nr_res);
		lm_res_add(&sum->used, size, 1, s->nr_res);
	}
	lm_res_add(&sum->capacity, &total, 1, s->nr_res);
	lm_res_add(&sum->extra, &node->extra, 1, s->nr_res);
	sum->nr_nodes++;
	sum->idle_nodes += node->idle;
	sum->nr_draining += node->draining;
	return count == node->nr_containers &&
	       lm_res_equal(&leaving, &node->leaving) &&
	       lm_res_equal(&free, &node->free) &&
	       (node->host->partitions & node->rack->partitions) >>
			       s->partition &
		       1;
}

static int verify_nodes(struct lm_sched *s, struct tally *all,
			struct lm_error *err)
{
	const struct lm_cluster *kept = &s->cluster;
	struct lm_cluster sum = { 0 };
	struct lm_node *node;
	s64 booked = 0;

	lm_for_each_node(node, s) {
		all->containers += node->nr_containers;
		if (!count_node(s, node, &sum, &booked))
			return FAULT(err,
				     "node %" PRIu64
				     ": its books differ from its containers",
				     node->id);
	}
	if (booked != s->root->books.containers ||
	    !lm_res_equal(&sum.capacity, &kept->capacity) ||
	    !lm_res_equal(&sum.extra, &kept->extra) ||
	    !lm_res_equal(&sum.used, &kept->used) ||
	    sum.nr_nodes != kept->nr_nodes ||
	    sum.idle_nodes != kept->idle_nodes ||
	    sum.nr_draining != kept->nr_draining)
		return FAULT(err,
			     "a partition's totals differ from its nodes'");
	all->nodes += sum.nr_nodes;
	return 0;
}

static int verify_places(struct lm_sched *s, u64 entries, struct lm_error *err)
{
	const struct lm_tree *tree;
	struct lm_place *place;

	if (entries != s->global->pools[LM_POOL_ENTRIES].count)
		return FAULT(err,
			     "there are entries that belong to no request");
	for (int type = LM_HOST; type <= LM_RACK; type++) {
		lm_pool_for_each(place, &s->global->pools[LM_POOL_HOSTS + type],
				 id) {
			lm_hash_for_each(tree, &place->trees, group) {
				if (lm_tree_check(s->base, tree) != tree->count)
					return FAULT(err,
						     "%s: a tree is broken",
						     place->name);
				entries -= tree->count;
			}
		}
	}
	return entries ? FAULT(err, "there are entries in no tree") : 0;
}

static int verify_partition(struct lm_sched *s, struct tally *all,
			    struct lm_error *err)
{
	struct lm_queue *q;
	struct lm_app *app;
	long queued = 0;

	lm_queues_apply_size(s);
	lm_for_each_app(app, s) {
		if (verify_app(s, app, all, err))
			return -EUCLEAN;
		queued -= lm_entity_wants(&app->ent) != 0;
	}
	lm_list_for_each(q, &s->queues, link)
		if (verify_queue(s, q, &queued, err))
			return -EUCLEAN;
	if (queued)
		return FAULT(
			err,
			"the timelines do not hold all who want something");
	if (verify_queue_books(s, err) || verify_nodes(s, all, err))
		return -EUCLEAN;
	if (!lm_rooms_are_true(s))
		return FAULT(err, "the nodes are not filed by their room");
	return 0;
}

static int verify(struct lm_sched *s, struct lm_error *err)
{
	struct tally all = { 0 };
	struct lm_sched *each;

	lm_index_flush(s);
	lm_for_each_partition(each, s)
		if (verify_partition(each, &all, err))
			return -EUCLEAN;
	if (all.containers != s->global->pools[LM_POOL_CONTAINERS].count ||
	    all.holds != s->global->pools[LM_POOL_HOLDS].count ||
	    all.nodes != s->global->find.nodes.count)
		return FAULT(
			err,
			"there are containers, holds or nodes that belong nowhere");
	return verify_places(s, all.entries, err);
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
