// SPDX-License-Identifier: Apache-2.0
/* lm_resize(): shrinking at once, or starting to wait for a growth. */
#include "core/class/phase/phase.h"

static void book_growing(struct lm_sched *s, const struct lm_growth *growth,
			 int sign)
{
	struct lm_app *app = growth->req->app;

	lm_res_add(&app->books.growing, &growth->promised, sign, s->nr_res);
	lm_for_each_ancestor(q, app->group)
		lm_res_add(&q->books.growing, &growth->promised, sign,
			   s->nr_res);
}

void lm_growth_ask(struct lm_sched *s, struct lm_growth *growth, bool asks)
{
	const struct lm_container *c = growth->container;
	struct lm_form lack = { LM_FORM_GROWTH,
				.size = growth->want->form.size };
	struct lm_shape *shape;

	if (growth->req && (!asks || growth->req->app != c->app)) {
		book_growing(s, growth, -1);
		lm_request_destroy(lm_sched_of(s, growth->req->app),
				   growth->req);
		growth->req = NULL;
	}
	if (growth->req || !asks)
		return;
	lm_res_add(&lack.size, lm_container_size(c), -1, s->nr_res);
	lack.peak = lack.size;
	shape = lm_shape_get(s, &lack);
	if (!shape)
		return;
	if (!lm_request_create(s, c->app, INT32_MIN, c->id, &growth->req)) {
		growth->req->node = c->node;
		growth->req->strict = true;
		growth->req->stamp = growth->req->ent.seq;
		lm_request_set_shape(s, growth->req, shape);
		lm_request_set_count(s, growth->req, 1);
		growth->promised = c->shape->form.peak;
		lm_res_add(&growth->promised, lm_container_size(c), -1,
			   s->nr_res);
		lm_res_lower(&growth->promised, &lack.size);
		book_growing(s, growth, 1);
	}
	lm_shape_put(s, shape);
}

void lm_growth_end(struct lm_sched *s, struct lm_container *c)
{
	struct lm_growth *growth = lm_growth_of(c);

	if (!growth)
		return;
	lm_growth_ask(s, growth, false);
	lm_list_del(&growth->link);
	lm_shape_put(s, growth->want);
	lm_free(growth);
	lm_growth_of(c) = NULL;
	lm_phases(s)->nr_growing--;
}

static bool could_ever_fit(const struct lm_sched *s,
			   const struct lm_container *c,
			   const struct lm_res *size)
{
	lm_for_each_ancestor(q, c->app->queue)
		if (!lm_res_fits(size, &q->max, s->nr_res))
			return false;
	return lm_res_fits(size, &c->node->capacity, s->nr_res) &&
	       lm_res_fits(size, &c->app->queue->conf.max_container, s->nr_res);
}

static struct lm_form resized(const struct lm_form *old,
			      const struct lm_res *size)
{
	struct lm_form form = *old;

	form.size = *size;
	if (form.flags & LM_FORM_PHASED)
		lm_res_raise(&form.peak, size);
	else
		form.peak = *size;
	return form;
}

static int resize_now(struct lm_sched *s, struct lm_container *c,
		      const struct lm_res *size)
{
	struct lm_form form = resized(&c->shape->form, size);
	struct lm_shape *shape = lm_shape_get(s, &form);

	if (!shape)
		return -ENOMEM;
	lm_growth_end(s, c);
	lm_container_reshape(s, c, shape);
	return 0;
}

/* One that already waits keeps its place. Return: 1 or -ENOMEM. */
static int start_growth(struct lm_sched *s, struct lm_container *c,
			const struct lm_form *meanwhile,
			const struct lm_form *want)
{
	struct lm_growth *growth = lm_zalloc(sizeof(*growth)),
			 *old = lm_growth_of(c);
	struct lm_shape *wanted = growth ? lm_shape_get(s, want) : NULL;
	struct lm_shape *shape = wanted ? lm_shape_get(s, meanwhile) : NULL;

	if (!shape) {
		if (wanted)
			lm_shape_put(s, wanted);
		lm_free(growth);
		return -ENOMEM;
	}
	*growth = (struct lm_growth){ c, wanted,
				      .since_ms = old ? old->since_ms :
							lm_now(s) };
	lm_list_add(&growth->link, old ? &old->link : lm_node_growths(c->node));
	lm_growth_end(s, c);
	lm_growth_of(c) = growth;
	lm_phases(s)->last_asked_ms = lm_now(s);
	lm_phases(s)->nr_growing++;
	lm_container_reshape(s, c, shape);
	lm_class_activate(s, lm_phase_class);
	return 1;
}

static int resize_later(struct lm_sched *s, struct lm_container *c,
			const struct lm_res *size, bool pause)
{
	const struct lm_form *old = &c->shape->form;
	struct lm_form want = resized(old, size), meanwhile;
	struct lm_res kept = old->size;

	if (!could_ever_fit(s, c, size))
		return -E2BIG;
	want.flags |= pause ? LM_FORM_PHASED : 0;
	lm_res_lower(&kept, size);
	if (pause)
		kept = LM_RES(kept.v[LM_MEMORY_MB], 0);
	meanwhile = resized(pause ? &want : old, &kept);
	if (!lm_res_fits(&meanwhile.peak, &old->peak, s->nr_res) &&
	    (!lm_safe_as(s, c, &meanwhile, false) ||
	     lm_queue_in_the_way(s, c, &meanwhile)))
		return -EDEADLK;
	return start_growth(s, c, &meanwhile, &want);
}

static int resize(struct lm_sched *s, struct lm_container *c,
		  struct lm_res size, u32 flags)
{
	if (!c || !c->app)
		return -ENOENT;
	if (!lm_res_valid(&size, s->nr_res))
		return -EINVAL;
	if (flags & LM_RESIZE_FORCE)
		return resize_now(s, c, &size);
	lm_round_size(s, &size);
	if (!lm_phases(s)->enabled)
		lm_res_raise(&size, lm_container_size(c));
	if (lm_res_fits(&size, lm_container_size(c), s->nr_res))
		return resize_now(s, c, &size);
	return resize_later(s, c, &size, flags & LM_RESIZE_PAUSE);
}

int lm_resize(struct lm_sched *s, uint64_t id, const struct lm_res *size,
	      uint32_t flags, struct lm_res *held)
{
	struct lm_container *c;
	int ret;

	if (!s || !size || (flags & ~(LM_RESIZE_PAUSE | LM_RESIZE_FORCE)))
		return -EINVAL;
	lm_lock(s);
	c = lm_container_find(s, id);
	if (c && c->app)
		s = lm_sched_of(s, c->app);
	lm_queues_apply_size(s);
	ret = resize(s, c, *size, flags);
	if (c && held)
		*held = *lm_container_size(c);
	lm_unlock(s);
	return ret;
}
