/* SPDX-License-Identifier: Apache-2.0 */
/* The calls about containers that run: release, take-back and notices. */
#include <limits.h>

#include "core/sched/sched.h"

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
	if (unlikely(flags & LM_RELEASE_FAILED))
		lm_class_activate(s, lm_usage_class);
	if (c && c->app)
		release_and_warm(s, c, flags);
	else if (c)
		lm_container_release(s, c, flags);
	lm_unlock(s);
	return c ? 0 : -ENOENT;
}

static int take_back(struct lm_sched *s, struct lm_container *c)
{
	const struct lm_class *class;
	int err;

	if (!c || !c->app)
		return -ENOENT;
	s = lm_sched_of(s, c->node);
	lm_for_each_class(class, s, active, take_back) {
		err = class->take_back(s, c);
		if (err)
			return lm_min(err, 0);
	}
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

int lm_poll_ext(struct lm_sched *s, struct lm_notice *notices,
		struct lm_notice_ext *ext, size_t max)
{
	struct lm_posted *posted;
	size_t nr = 0;

	if (!s || (max && !notices) || (max && ext && !lm_sized(ext)))
		return -EINVAL;
	if (!atomic_load(&s->global->has_notices))
		return 0;
	lm_lock(s);
	lm_list_for_each_safe(posted, &s->global->notices, link) {
		if (nr == max || nr == INT_MAX)
			break;
		lm_notice_withdraw(posted);
		posted->ext.struct_size = sizeof(*ext);
		if (ext)
			ext[nr] = posted->ext;
		notices[nr++] = posted->notice;
	}
	atomic_store(&s->global->has_notices,
		     !lm_list_empty(&s->global->notices));
	lm_unlock(s);
	return nr;
}

int lm_poll(struct lm_sched *s, struct lm_notice *notices, size_t max)
{
	return lm_poll_ext(s, notices, NULL, max);
}
