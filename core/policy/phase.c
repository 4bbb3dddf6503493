// SPDX-License-Identifier: Apache-2.0
/*
 * Phases, after PRISM (Zhang et al., IEEE Transactions on Cloud Computing, 2015):
 * a task holds only what its present phase needs.
 *
 * A paused task gives up everything but its memory, so only memory can deadlock.
 * That is ruled out as Dijkstra's banker does it: a task starts or grows only if
 * there remains an order in which all those on its node can reach their peaks.
 */
#include <inttypes.h>

#include "core/sched/sched.h"

const struct lm_knob lm_phase_knobs[] = {
	{
		.name = "phase.enabled",
		LM_TUNABLE(phase_enabled),
		.def = 1,
		.max = 1,
		.help = "With 0, a task holds its peak throughout.",
	},
	{
		.name = "phase.patience_ms",
		LM_TUNABLE(phase_patience_ms),
		.unit = "ms",
		.def = 5000,
		.max = LM_DAY_MS,
		.help = "A paused task's claim grows over this time. After it, nothing new starts on its node until it has resumed.",
	},
	{
		.name = "phase.overcommit",
		LM_TUNABLE(phase_overcommit),
		.type = LM_KNOB_REAL,
		.unit = "times",
		.def = 2.5,
		.min = 1,
		.max = 100,
		.help = "The peaks of a node's tasks may add up to this times its size. More packs tighter, and pauses more.",
	},
	{ 0 },
};

/* At the start of a wait, a new task must be this many tolerances needier. */
#define PROGRESS_BIAS 2

/* Guarded by lm_sched.lock. @want is a reference. */
struct lm_growth {
	struct lm_container *container;
	struct lm_shape *want;
	s64 since_ms;
	struct lm_list link;
};

/* The banker's sum: what is free once all who can finish with @free have. */
struct ledger {
	s64 free, freed;
	u32 stuck;
};

static void settle(struct ledger *l, const struct lm_form *form)
{
	s64 held = form->size.v[LM_MEMORY_MB];

	/* A master ends only after its tasks have. */
	if (form->flags & LM_FORM_MASTER)
		return;
	if (form->peak.v[LM_MEMORY_MB] - held <= lm_max(l->free, 0))
		l->freed += held;
	else
		l->stuck++;
}

/* With @form in place of @replaced, which may be NULL. */
static bool is_safe(struct lm_node *node, const struct lm_container *replaced,
		    const struct lm_form *form)
{
	s64 free = node->free.v[LM_MEMORY_MB] - form->size.v[LM_MEMORY_MB];
	struct lm_container *c;
	struct ledger l = { 0 };

	if (replaced)
		free += lm_container_size(replaced)->v[LM_MEMORY_MB];
	do {
		l = (struct ledger){ .free = free + l.freed };
		settle(&l, form);
		lm_list_for_each(c, &node->containers, node_link) {
			if (!c->app)
				l.freed +=
					lm_container_size(c)->v[LM_MEMORY_MB];
			else if (c != replaced)
				settle(&l, &c->shape->form);
		}
	} while (l.stuck && free + l.freed > l.free);
	return !l.stuck;
}

static bool within_overcommit(const struct lm_sched *s, struct lm_node *node,
			      const struct lm_form *form)
{
	struct lm_res peaks = form->peak;
	struct lm_container *c;

	lm_list_for_each(c, &node->containers, node_link)
		lm_res_add(&peaks, &c->shape->form.peak, 1, s->nr_res);
	lm_for_each_res(r, s->nr_res)
		if (peaks.v[r] > s->tun.phase_overcommit * node->capacity.v[r])
			return false;
	return lm_res_fits(&form->peak, &node->capacity, s->nr_res);
}

/* A task without phases will end whatever happens, so it can do no harm. */
static bool admits(struct lm_sched *s, struct lm_node *node,
		   const struct lm_form *form)
{
	if ((form->flags & LM_FORM_PHASED) && !within_overcommit(s, node, form))
		return false;
	return !form->flags || is_safe(node, NULL, form);
}

static void end_growth(struct lm_sched *s, struct lm_container *c)
{
	if (!c->growth)
		return;
	lm_list_del(&c->growth->link);
	lm_shape_put(s, c->growth->want);
	lm_free(c->growth);
	c->growth = NULL;
	s->nr_growing--;
}

/* The queue that has no room for @c to become @form, or NULL. */
static const struct lm_queue *queue_in_the_way(const struct lm_sched *s,
					       const struct lm_container *c,
					       const struct lm_form *form)
{
	const struct lm_form *old = &c->shape->form;

	lm_for_each_ancestor(q, c->app->group) {
		if (!q->limited)
			continue;
		lm_for_each_res(r, s->nr_res) {
			bool memory = r == LM_MEMORY_MB;
			s64 more = memory ? form->peak.v[r] - old->peak.v[r] :
					    form->size.v[r] - old->size.v[r];

			if (more > 0 &&
			    q->books.used.v[r] + more +
					    (memory ? q->books.promised_mb :
						      0) >
				    q->max.v[r])
				return q;
		}
	}
	return NULL;
}

static bool has_room(struct lm_sched *s, const struct lm_growth *growth)
{
	const struct lm_container *c = growth->container;
	struct lm_res room = c->node->free;

	/* A reservation could be waiting for this very task to end. */
	if (c->node->hold.expires_ms &&
	    !(c->shape->form.flags & LM_FORM_PHASED))
		room = lm_node_unheld(s, c->node);
	lm_res_add(&room, lm_container_size(c), 1, s->nr_res);
	return lm_res_fits(&growth->want->form.size, &room, s->nr_res);
}

/* A node that has shrunk may be unsafe already; then any progress is welcome. */
static bool may_grow(struct lm_sched *s, const struct lm_growth *growth)
{
	const struct lm_container *c = growth->container;

	return !queue_in_the_way(s, c, &growth->want->form) &&
	       (is_safe(c->node, c, &growth->want->form) ||
		!is_safe(c->node, c, &c->shape->form));
}

/* Progress comes first, unless a new task is needier by a margin that widens. */
static bool yields_to_new_task(struct lm_sched *s, struct lm_turn *turn,
			       const struct lm_growth *growth, double waited)
{
	struct lm_choice choice = { 0 };
	struct lm_offer offer;

	if (waited >= 1 || !lm_turn_open(turn) || turn->node->held ||
	    turn->node->gang_held)
		return false;
	lm_offer_init(s, &offer, turn->node, &turn->node->free);
	if (offer.classes)
		choice = s->picker->pick(s, &offer);
	return choice.req && choice.req->app != growth->container->app &&
	       lm_app_far_before(s, choice.req->app, growth->container->app,
				 &growth->want->form.size,
				 PROGRESS_BIAS / (1 - waited));
}

static int grow(struct lm_sched *s, struct lm_beat *beat,
		struct lm_growth *growth)
{
	struct lm_container *c = growth->container;

	if (lm_array_reserve(&beat->grants, &beat->capacity,
			     beat->nr_grants + 1))
		return -ENOMEM;
	growth->want->refs++;
	lm_container_reshape(s, c, growth->want);
	end_growth(s, c);
	beat->grants[beat->nr_grants++] = (struct lm_grant){
		.container = c->id,
		.app = c->app->id,
		.node = c->node->id,
		.locality = c->locality,
		.flags = LM_CONTAINER_GROWN | (c->flags & LM_CONTAINER_MASTER),
		.size = *lm_container_size(c),
	};
	return 0;
}

static int heartbeat(struct lm_sched *s, struct lm_turn *turn)
{
	struct lm_growth *growth;

	lm_list_for_each_safe(growth, &turn->node->growing, link) {
		double waited = (lm_now(s) - growth->since_ms + 1.0) /
				(s->tun.phase_patience_ms + 1);
		bool paused = growth->container->shape->form.flags &
			      LM_FORM_PHASED;

		if (!may_grow(s, growth))
			continue;
		if (!has_room(s, growth)) {
			turn->closed |= paused && waited >= 1;
			continue;
		}
		if (yields_to_new_task(s, turn, growth, waited))
			continue;
		if (grow(s, turn->beat, growth))
			return -ENOMEM;
	}
	return 0;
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
	end_growth(s, c);
	lm_container_reshape(s, c, shape);
	return 0;
}

static int start_growth(struct lm_sched *s, struct lm_container *c,
			const struct lm_form *meanwhile,
			const struct lm_form *want)
{
	struct lm_growth *growth = lm_zalloc(sizeof(*growth));
	struct lm_shape *shape;

	if (!growth)
		return -ENOMEM;
	growth->want = lm_shape_get(s, want);
	if (!growth->want)
		goto err_free;
	shape = lm_shape_get(s, meanwhile);
	if (!shape)
		goto err_put;

	growth->container = c;
	growth->since_ms = c->growth ? c->growth->since_ms : lm_now(s);
	lm_list_add(&growth->link,
		    c->growth ? &c->growth->link : &c->node->growing);
	end_growth(s, c);
	c->growth = growth;
	s->nr_growing++;
	lm_container_reshape(s, c, shape);
	lm_class_activate(s, LM_CLASS_PHASE);
	return 1;

err_put:
	lm_shape_put(s, growth->want);
err_free:
	lm_free(growth);
	return -ENOMEM;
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
	if (meanwhile.peak.v[LM_MEMORY_MB] > old->peak.v[LM_MEMORY_MB] &&
	    (!is_safe(c->node, c, &meanwhile) ||
	     queue_in_the_way(s, c, &meanwhile)))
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
	if (!s->tun.phase_enabled)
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
	ret = resize(s, c, *size, flags);
	if (c && held)
		*held = *lm_container_size(c);
	lm_unlock(s);
	return ret;
}

static void container_ending(struct lm_sched *s, struct lm_container *c,
			     u32 flags)
{
	(void)flags;
	end_growth(s, c);
}

static bool explain(struct lm_sched *s, struct lm_app *app, struct lm_why *why)
{
	struct lm_container *c;

	lm_list_for_each(c, &app->containers, app_link) {
		const struct lm_queue *q;

		if (!c->growth)
			continue;
		q = queue_in_the_way(s, c, &c->growth->want->form);
		return lm_because(
			why, LM_WAIT_GROWTH,
			"A container on %s has waited %" PRId64
			" ms to grow from %s to %s. The node has %s free%s%s.",
			c->node->host->name, lm_now(s) - c->growth->since_ms,
			lm_res_text(s, lm_container_size(c)),
			lm_res_text(s, &c->growth->want->form.size),
			lm_res_text(s, &c->node->free),
			q ? ", but there is too little under the maximum of queue " :
			    "",
			q ? q->name : "");
	}
	return false;
}

static void phases_exit(struct lm_sched *s)
{
	struct lm_container *c;

	lm_pool_for_each(c, &s->pools[LM_POOL_CONTAINERS], growth)
		lm_free(c->growth);
}

const struct lm_class lm_phase_class = {
	.heartbeat = heartbeat,
	.admits = admits,
	.container_ending = container_ending,
	.explain = explain,
	.exit = phases_exit,
};
