// SPDX-License-Identifier: Apache-2.0
/* The class of phases: which tasks may start, and when a paused one resumes. */
#include "core/policy/phase.h"

#include <inttypes.h>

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
	return !form->flags || lm_node_is_safe(node, NULL, form);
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

	return !lm_queue_in_the_way(s, c, &growth->want->form) &&
	       (lm_node_is_safe(c->node, c, &growth->want->form) ||
		!lm_node_is_safe(c->node, c, &c->shape->form));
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
	lm_growth_end(s, c);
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

static void container_ending(struct lm_sched *s, struct lm_container *c,
			     u32 flags)
{
	(void)flags;
	lm_growth_end(s, c);
}

static bool explain(struct lm_sched *s, struct lm_app *app, struct lm_why *why)
{
	struct lm_container *c;

	lm_list_for_each(c, &app->containers, app_link) {
		const struct lm_queue *q;

		if (!c->growth)
			continue;
		q = lm_queue_in_the_way(s, c, &c->growth->want->form);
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
