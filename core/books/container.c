// SPDX-License-Identifier: Apache-2.0
/* A container's life in the books: grant, resize, release, take-back. */
#include "core/books/victim.h"

#define INDEX_BITS __builtin_ctz(LM_MAX_CONTAINERS)
#define INDEX_MASK ((1U << INDEX_BITS) - 1)

struct lm_container *lm_container_find(const struct lm_sched *s, u64 id)
{
	const struct lm_pool *pool = &s->global->pools[LM_POOL_CONTAINERS];

	lm_assert_locked(s);
	if (id && (id & INDEX_MASK) < pool->top) {
		struct lm_container *c = lm_pool_at(pool, id & INDEX_MASK);

		prefetch(&c->req);
		if (c->id == id)
			return c;
	}
	return lm_map_find(&s->global->find.recovered, id);
}

static u64 choose_id(struct lm_sched *s, const struct lm_container *c)
{
	u32 index = lm_pool_index(&s->global->pools[LM_POOL_CONTAINERS], c);
	u64 id;

	do
		id = (++s->global->last.serial << INDEX_BITS | index) &
		     INT64_MAX;
	while (unlikely(!id || lm_map_find(&s->global->find.recovered, id)));
	return id;
}

/* Its tags may be what a gang waits for, in any partition that shares its rack. */
static void book_tags(struct lm_sched *s, struct lm_node *node, u64 bits)
{
	node->tag_bits |= bits;
	node->rack->counted.rule = NULL;
	for (u64 rest = node->rack->partitions; rest; rest &= rest - 1)
		s->global->partitions[__builtin_ctzll(rest)]
			->cluster.room_generation++;
}

static void book_master(struct lm_sched *s, struct lm_node *node,
			const struct lm_res *size, int sign)
{
	lm_res_add(&node->masters, size, sign, s->nr_res);
	if (sign > 0 || lm_res_is_zero(&node->masters))
		lm_list_del(&node->master_link);
	if (sign > 0 && !lm_res_is_zero(&node->masters))
		lm_list_add(&node->master_link, &s->master_nodes);
}

static void book_node(struct lm_sched *s, const struct lm_container *c,
		      int sign)
{
	const struct lm_res *size = lm_container_size(c);

	lm_assert_locked(s);
	c->node->nr_containers += sign;
	lm_res_add(&c->node->free, size, -sign, s->nr_res);
	lm_res_add(&s->cluster.used, size, sign, s->nr_res);
	lm_room_touch(s->rooms, c->node);
	if (unlikely(c->shape->form.constraint))
		book_tags(s, c->node, c->shape->form.constraint->tag_bits);
	if (unlikely(c->flags & LM_CONTAINER_MASTER))
		book_master(s, c->node, size, sign);
	if (unlikely(c->flags & (LM_CONTAINER_EVICTING | LM_CONTAINER_LINGERS)))
		lm_res_add(&c->node->leaving, size, sign, s->nr_res);
}

static inline void enter(struct lm_books *books, const struct lm_container *c,
			 int sign, u32 nr_res)
{
	const struct lm_form *form = &c->shape->form;

	books->containers += sign;
	lm_res_add(&books->used, &form->size, sign, nr_res);
	if (likely(!form->flags && !(c->flags & LM_CONTAINER_EVICTING)))
		return;
	lm_res_add(&books->promised, &form->peak, sign, nr_res);
	lm_res_add(&books->promised, &form->size, -sign, nr_res);
	if (c->flags & LM_CONTAINER_EVICTING) {
		books->nr_evicting += sign;
		lm_res_add(&books->evicting, &form->size, sign, nr_res);
		lm_res_add(&books->evicting_peak, &form->peak, sign, nr_res);
	}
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

void lm_container_book(struct lm_sched *s, struct lm_container *c, int sign)
{
	book_node(s, c, sign);
	if (!c->app)
		return;
	if (sign > 0)
		lm_list_add(&c->app_link, &c->app->containers);
	else
		lm_list_del(&c->app_link);
	book_app(s, c, sign);
	requeue(s, c);
}

void lm_container_start(struct lm_sched *s, struct lm_container *c)
{
	struct lm_app *app = c->app;

	c->serial = s->global->last.serial;
	c->host = c->node->host;
	if (c->host->trees.size)
		c->tree_hint = lm_place_home(c->host, app->group->index);
	c->started_ms = app->granted_ms = s->cluster.started_ms = lm_now(s);
	if (unlikely(app->guest))
		app->home->granted_ms = c->started_ms;
	if (c->shape->form.flags & LM_FORM_MASTER) {
		c->flags |= LM_CONTAINER_MASTER;
		app->killed_for = false;
	}
	lm_classes_call(s, active, container_started, c);
	lm_list_add(&c->node_link, &c->node->containers);
	lm_container_book(s, c, 1);
}

/* If the application has moved since the grant, its new queues may be at 0. */
static void count_grant(const struct lm_container *c, int sign)
{
	lm_for_each_ancestor(q, c->app->group)
		if (sign > 0 || q->grants[c->locality])
			q->grants[c->locality] += sign;
}

struct lm_container *lm_container_grant(struct lm_sched *s,
					struct lm_node *node,
					struct lm_request_state *req,
					int locality, u32 flags)
{
	struct lm_container *c =
		lm_pool_alloc(&s->global->pools[LM_POOL_CONTAINERS]);

	c->id = choose_id(s, c);
	c->app = req->app;
	c->node = node;
	c->shape = req->shape;
	c->shape->refs++;
	c->req = req->original;
	c->stamp = c->req->stamp;
	c->flags = flags;
	c->locality = req->steered ? LM_NO_PREFERENCE : locality;
	count_grant(c, 1);
	if (unlikely(req->nr_held))
		lm_hold_redeem(s, node, req);
	lm_for_each_twin(each, req)
	{
		struct lm_sched *in = lm_sched_of(s, each->app);

		lm_request_count_grant(in, each, node,
				       each == req ? locality : c->locality,
				       -1);
		lm_request_requeue(in, each);
	}
	lm_container_start(s, c);
	return c;
}

void lm_container_set_evicting(struct lm_sched *s, struct lm_container *c,
			       bool evicting)
{
	if (evicting == !!(c->flags & LM_CONTAINER_EVICTING))
		return;
	book_app(s, c, -1);
	c->flags ^= LM_CONTAINER_EVICTING;
	book_app(s, c, 1);
	lm_res_add(&c->node->leaving, lm_container_size(c), evicting ? 1 : -1,
		   s->nr_res);
}

void lm_container_reshape(struct lm_sched *s, struct lm_container *c,
			  struct lm_shape *shape)
{
	s = lm_sched_of(s, c->app);
	book_node(s, c, -1);
	book_app(s, c, -1);
	lm_shape_put(s, c->shape);
	c->shape = shape;
	book_node(s, c, 1);
	book_app(s, c, 1);
	requeue(s, c);
	s->cluster.room_generation++;
}

void lm_container_release(struct lm_sched *s, struct lm_container *c, u32 flags)
{
	s = lm_sched_of(s, c->node);
	if (c->app) {
		lm_classes_call(s, active, container_ending, c, flags);
		if (unlikely(c->victim))
			lm_victim_free(c);
		s->counts.releases += !(c->flags & LM_CONTAINER_UNDONE);
	}
	lm_container_book(s, c, -1);
	c->app = NULL;
	c->node->freed_ms = lm_now(s) + 1;
	s->cluster.room_generation++;
	if (flags & LM_RELEASE_LINGER) {
		c->flags |= LM_CONTAINER_LINGERS;
		book_node(s, c, 1);
		return;
	}
	lm_list_del(&c->node_link);
	if (unlikely(c->flags & LM_CONTAINER_RECOVERED))
		lm_map_remove(&s->global->find.recovered, c->id, c);
	lm_shape_put(s, c->shape);
	lm_pool_free(&s->global->pools[LM_POOL_CONTAINERS], c);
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

static void ask_again(struct lm_sched *s, const struct lm_container *c)
{
	struct lm_request_state *req = c->req, *next;

	if (req->steered)
		lm_request_clear_places(s, req);
	lm_request_count_grant(s, req, c->node, c->locality, 1);
	lm_index_revive(s, req);
	lm_request_requeue(s, req);
	for (req = req->next_twin; req; req = next) {
		next = req->next_twin;
		lm_twin_copy(lm_sched_of(s, req->app), req);
	}
}

void lm_container_undo(struct lm_sched *s, struct lm_container *c)
{
	if (request_unchanged(c))
		ask_again(lm_sched_of(s, c->req->app), c);
	if (c->req)
		count_grant(c, -1);
	c->flags |= LM_CONTAINER_UNDONE;
	lm_container_release(s, c, 0);
}
