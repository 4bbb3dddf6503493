// SPDX-License-Identifier: Apache-2.0
#include "core/sched/sched.h"

#define INDEX_BITS __builtin_ctz(LM_MAX_CONTAINERS)
#define INDEX_MASK ((1U << INDEX_BITS) - 1)

struct lm_container *lm_container_find(const struct lm_sched *s, u64 id)
{
	const struct lm_pool *pool = &s->pools[LM_POOL_CONTAINERS];

	if (id && (id & INDEX_MASK) < pool->top) {
		struct lm_container *c = lm_pool_at(pool, id & INDEX_MASK);

		prefetch(&c->req);
		if (c->id == id)
			return c;
	}
	return lm_map_find(&s->recovered_ids, id);
}

static u64 choose_id(struct lm_sched *s, const struct lm_container *c)
{
	u32 index = lm_pool_index(&s->pools[LM_POOL_CONTAINERS], c);
	u64 id;

	do
		id = (++s->serial << INDEX_BITS | index) & INT64_MAX;
	while (unlikely(!id || lm_map_find(&s->recovered_ids, id)));
	return id;
}

static void book_node(struct lm_sched *s, const struct lm_container *c,
		      int sign)
{
	const struct lm_res *size = lm_container_size(c);

	c->node->nr_containers += sign;
	lm_res_add(&c->node->free, size, -sign, s->nr_res);
	lm_res_add(&s->used, size, sign, s->nr_res);
	if (unlikely(c->flags & LM_CONTAINER_MASTER))
		lm_res_add(&c->node->masters, size, sign, s->nr_res);
}

static inline void enter(struct lm_books *books, const struct lm_container *c,
			 int sign, u32 nr_res)
{
	const struct lm_form *form = &c->shape->form;

	books->containers += sign;
	lm_res_add(&books->used, &form->size, sign, nr_res);
	if (likely(!form->flags && !c->victim))
		return;
	books->promised_mb += sign * (form->peak.v[LM_MEMORY_MB] -
				      form->size.v[LM_MEMORY_MB]);
	if (c->victim)
		lm_res_add(&books->doomed, &form->size, sign, nr_res);
	if (c->flags & LM_CONTAINER_MASTER) {
		books->nr_masters += sign;
		lm_res_add(&books->masters, &form->size, sign, nr_res);
	}
}

static void book_app(struct lm_sched *s, const struct lm_container *c, int sign)
{
	enter(&c->app->books, c, sign, s->nr_res);
	lm_for_each_ancestor(q, c->app->group)
		enter(&q->books, c, sign, s->nr_res);
}

static void requeue(struct lm_sched *s, const struct lm_container *c)
{
	lm_app_rekey(s, c->app);
	lm_queue_requeue_up(s, c->app->group, true);
	if (unlikely(c->flags & LM_CONTAINER_MASTER))
		lm_queues_requeue_masters(s);
}

void lm_container_start(struct lm_sched *s, struct lm_container *c)
{
	struct lm_app *app = c->app;

	c->serial = s->serial;
	c->host = c->node->host;
	if (s->picker->uses_trees && c->host->size)
		c->tree_hint = lm_place_home(c->host, app->group->index);
	c->started_ms = lm_now(s);
	if (c->shape->form.flags & LM_FORM_MASTER)
		c->flags |= LM_CONTAINER_MASTER;
	else if (unlikely(app->starts_clock))
		lm_app_start_clock(s, app);
	lm_list_add(&c->app_link, &app->containers);
	lm_list_add(&c->node_link, &c->node->containers);
	book_node(s, c, 1);
	book_app(s, c, 1);
	requeue(s, c);
}

int lm_grants_reserve(struct lm_sched *s, struct lm_beat *beat, size_t more)
{
	size_t need = beat->nr_grants + more;

	if (unlikely(need > beat->capacity) &&
	    lm_array_reserve(&beat->grants, &beat->capacity, need))
		return -ENOMEM;
	return lm_pool_reserve(&s->pools[LM_POOL_CONTAINERS], more);
}

/* After a move, a take-back finds queues that never counted the grant. */
static void count_grant(const struct lm_container *c, int sign)
{
	lm_for_each_ancestor(q, c->app->group)
		if (sign > 0 || q->grants[c->locality])
			q->grants[c->locality] += sign;
}

void lm_grant(struct lm_sched *s, struct lm_beat *beat, struct lm_node *node,
	      struct lm_request_state *req, int locality, u32 flags)
{
	struct lm_container *c = lm_pool_alloc(&s->pools[LM_POOL_CONTAINERS]);

	c->id = choose_id(s, c);
	c->app = req->app;
	c->node = node;
	c->shape = req->shape;
	c->shape->refs++;
	c->req = req;
	c->stamp = req->stamp;
	c->flags = flags;
	c->locality = req->planned ? LM_NO_PREFERENCE : locality;
	count_grant(c, 1);
	lm_request_count_grant(s, req, node, locality, -1);
	lm_request_requeue(s, req);
	lm_container_start(s, c);
	if (locality <= LM_RACK_LOCAL)
		lm_app_granted_near(s, c->app, locality);

	beat->grants[beat->nr_grants++] = (struct lm_grant){
		.container = c->id,
		.app = c->app->id,
		.node = node->id,
		.allocation_id = req->allocation_id,
		.priority = lm_request_priority(req),
		.locality = c->locality,
		.flags = c->flags & (LM_CONTAINER_MASTER | LM_CONTAINER_GANG),
		.size = *lm_container_size(c),
	};
}

void lm_container_reshape(struct lm_sched *s, struct lm_container *c,
			  struct lm_shape *shape)
{
	book_node(s, c, -1);
	book_app(s, c, -1);
	lm_shape_put(s, c->shape);
	c->shape = shape;
	book_node(s, c, 1);
	book_app(s, c, 1);
	requeue(s, c);
	s->gangs.dirty = true;
}

void lm_container_release(struct lm_sched *s, struct lm_container *c, u32 flags)
{
	if (c->app) {
		lm_classes_call(s, container_ending, c, flags);
		lm_list_del(&c->app_link);
		book_app(s, c, -1);
		requeue(s, c);
		c->app = NULL;
		if (flags & LM_RELEASE_LINGER)
			c->node->nr_leaving++;
		s->releases += !(c->flags & LM_CONTAINER_UNDONE);
	} else if (!(flags & LM_RELEASE_LINGER)) {
		c->node->nr_leaving--;
	}
	s->gangs.dirty = true;
	if (flags & LM_RELEASE_LINGER)
		return;
	lm_list_del(&c->node_link);
	book_node(s, c, -1);
	if (unlikely(c->flags & LM_CONTAINER_RECOVERED))
		lm_map_remove(&s->recovered_ids, c->id, c);
	lm_shape_put(s, c->shape);
	lm_pool_free(&s->pools[LM_POOL_CONTAINERS], c);
}

static void prefetch_for_release(const struct lm_container *c)
{
	lm_app_prefetch(c->app);
	prefetch(c->node);
	prefetch(c->app_link.prev);
	prefetch(c->app_link.next);
	prefetch(c->node_link.prev);
	prefetch(c->node_link.next);
}

/*
 * A heartbeat of the node usually follows, and usually goes to the queue that
 * has just lost a container. So that tree is fetched meanwhile, a level before
 * the books are done and a level after.
 */
static void release_and_warm(struct lm_sched *s, struct lm_container *c,
			     u32 flags)
{
	struct lm_rb_root root = { 0 };

	prefetch_for_release(c);
	if (c->tree_hint) {
		prefetch(c->host);
		prefetch(c->tree_hint);
		root = lm_place_tree(c->host, c->app->group->index)->root;
		lm_prefetch_ref(s->base, root.top);
		lm_prefetch_ref(s->base, root.leftmost);
	}
	lm_container_release(s, c, flags);
	if (root.top)
		lm_prefetch_children(s->base, lm_rb_at(s->base, root.top));
}

int lm_release(struct lm_sched *s, uint64_t id, uint32_t flags)
{
	struct lm_container *c;

	if (!s || (flags & ~LM_RELEASE_FLAGS))
		return -EINVAL;
	lm_lock(s);
	c = lm_container_find(s, id);
	if (c && c->app)
		release_and_warm(s, c, flags);
	else if (c)
		lm_container_release(s, c, flags);
	lm_unlock(s);
	return c ? 0 : -ENOENT;
}

static bool request_unchanged(const struct lm_container *c)
{
	return c->req && c->req->stamp == c->stamp;
}

int lm_undo_reserve(struct lm_sched *s, const struct lm_container *c,
		    size_t others)
{
	if (!request_unchanged(c) || c->locality > LM_RACK_LOCAL)
		return 0;
	return lm_request_reserve(s, c->req, 2 * (others + 1));
}

void lm_container_undo(struct lm_sched *s, struct lm_container *c)
{
	if (request_unchanged(c)) {
		if (c->req->planned)
			lm_request_clear_places(s, c->req);
		lm_request_count_grant(s, c->req, c->node, c->locality, 1);
		lm_index_revive(s, c->req);
		lm_request_requeue(s, c->req);
	}
	if (c->req)
		count_grant(c, -1);
	c->flags |= LM_CONTAINER_UNDONE;
	lm_container_release(s, c, 0);
}

static int take_back(struct lm_sched *s, struct lm_container *c)
{
	int err;

	if (!c || !c->app)
		return -ENOENT;
	if (c->flags & LM_CONTAINER_GANG)
		return lm_gang_take_back(s, c->app);
	err = lm_undo_reserve(s, c, 0);
	if (!err)
		lm_container_undo(s, c);
	return err;
}

int lm_take_back(struct lm_sched *s, uint64_t id)
{
	int err;

	if (!s)
		return -EINVAL;
	lm_lock(s);
	err = take_back(s, lm_container_find(s, id));
	lm_unlock(s);
	return err;
}
