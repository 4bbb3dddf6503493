// SPDX-License-Identifier: Apache-2.0
/* Containers that outlived a restart. The core stores nothing: hosts retell. */
#include "core/sched/sched.h"

#define RUNNING_FLAGS \
	(LM_CONTAINER_MASTER | LM_CONTAINER_GANG | LM_CONTAINER_GUEST)

static bool is_guest(const struct lm_sched *s, const struct lm_running *running)
{
	return s->partition && (running->flags & LM_CONTAINER_GUEST);
}

/* Makes the container and takes its id, but enters it in no books. */
static int prepare(struct lm_sched *s, const struct lm_running *running,
		   struct lm_res *total)
{
	struct lm_form form = { .size = running->size, .peak = running->peak };
	struct lm_container *c;
	struct lm_shape *shape;
	struct lm_app *app;
	int err;

	if (!running->container || (running->flags & ~RUNNING_FLAGS) ||
	    !lm_res_valid(&form.size, s->nr_res) ||
	    !lm_res_valid(&form.peak, s->nr_res))
		return -EINVAL;
	lm_res_add(total, &form.size, 1, s->nr_res);
	if (!lm_res_valid(total, s->nr_res))
		return -EINVAL;
	app = lm_app_find(s, running->app);
	if (!app)
		return -ENOENT;
	if (lm_container_find(s, running->container))
		return -EEXIST;
	err = lm_app_get_in(s, app, is_guest(s, running), &app);
	if (err)
		return err;
	if (running->flags & LM_CONTAINER_MASTER)
		form.flags |= LM_FORM_MASTER;
	if (!lm_res_is_zero(&form.peak)) {
		form.flags |= LM_FORM_PHASED;
		lm_class_activate(s, lm_phase_class);
	}
	lm_res_raise(&form.peak, &form.size);
	shape = lm_shape_get(s, &form);
	if (!shape)
		return -ENOMEM;

	c = lm_pool_alloc(&s->global->pools[LM_POOL_CONTAINERS]);
	c->id = running->container;
	c->shape = shape;
	lm_map_insert(&s->global->find.recovered, c->id, c);
	return 0;
}

static void unprepare(struct lm_sched *s, const struct lm_running *running)
{
	struct lm_container *c = lm_container_find(s, running->container);

	lm_map_remove(&s->global->find.recovered, c->id, c);
	lm_shape_put(s, c->shape);
	lm_pool_free(&s->global->pools[LM_POOL_CONTAINERS], c);
}

static void commit(struct lm_sched *s, struct lm_node *node,
		   const struct lm_running *running)
{
	struct lm_container *c = lm_container_find(s, running->container);
	struct lm_app *app = lm_app_in(lm_app_find(s, running->app),
				       s->partition, is_guest(s, running));

	c->app = app;
	c->node = node;
	c->flags = LM_CONTAINER_RECOVERED;
	lm_classes_call(s, all, recovered, c, running->flags);
	s->global->last.serial++;
	lm_container_start(s, c);
	lm_app_wake(s, app);
	/* It has a container, so it runs, even past a limit on running applications. */
	if (!app->home->held)
		lm_app_set_runnable(lm_default_sched(s), app->home, true);
}

int lm_containers_recover(struct lm_sched *s, struct lm_node *node,
			  const struct lm_running *running, size_t nr)
{
	struct lm_res total = lm_node_used(node);
	u32 mark = lm_mark(s);
	size_t done;
	int err;

	if (!nr)
		return 0;
	if (!running)
		return -EINVAL;
	if (nr > LM_MAX_CONTAINERS)
		return -ENOSPC;
	err = lm_pool_reserve(&s->global->pools[LM_POOL_CONTAINERS], nr) ?:
		      lm_map_reserve(&s->global->find.recovered, nr);
	if (err)
		return err;
	for (done = 0; done < nr; done++) {
		err = prepare(s, &running[done], &total);
		if (err)
			goto err_unprepare;
	}
	for (size_t i = 0; i < nr; i++)
		commit(s, node, &running[i]);
	s->cluster.room_generation++;
	return 0;

err_unprepare:
	for (size_t i = 0; i <= done; i++) {
		struct lm_app *app = lm_app_find(s, running[i].app);

		if (app)
			lm_proxies_undo(s, app, mark);
	}
	lm_queues_undo(s, mark);
	while (done--)
		unprepare(s, &running[done]);
	return err;
}

int lm_recover(struct lm_sched *s, uint64_t id,
	       const struct lm_running *running, size_t nr)
{
	struct lm_node *node = lm_node_lock(&s, id);
	int err;

	if (!node)
		return lm_not_found(s);
	err = lm_containers_recover(s, node, running, nr);
	lm_unlock(s);
	return err;
}
