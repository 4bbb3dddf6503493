// SPDX-License-Identifier: Apache-2.0
/* The class of phases: which tasks may start, and when a paused one resumes. */
#include "core/class/phase/phase.h"

#include <inttypes.h>

static const struct lm_knob knobs[] = {
	{
		LM_KNOB("phase.", lm_phases, enabled),
		.def = 1,
		.max = 1,
		.help = "With 0, a container never shrinks, and a task with phases holds its largest size throughout.",
	},
	{
		LM_KNOB("phase.", lm_phases, patience_ms),
		LM_KNOB_MS,
		.def = 5000,
		.help = "Once a task has waited this long to grow, nothing new starts on its node until it has grown.",
	},
	{
		LM_KNOB("phase.", lm_phases, overcommit),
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

/* It heeds only earmarks. Weaker holds could be waiting for this very task to end. */
static bool has_room(struct lm_sched *s, const struct lm_growth *growth)
{
	const struct lm_container *c = growth->container;
	bool firm = lm_container_is_firm(c) || growth->want->form.flags;
	struct lm_res room = (firm ? lm_node_firm_room : lm_node_room)(
		c->node, LM_HOLD_GATHER,
		lm_growth_is_held(growth) ? c->app : NULL);

	lm_res_add(&room, lm_container_size(c), 1, s->nr_res);
	return lm_res_fits(&growth->want->form.size, &room, s->nr_res);
}

/* A node that has shrunk may be unsafe already; then any progress is welcome. */
static bool may_grow(struct lm_sched *s, const struct lm_growth *growth)
{
	const struct lm_container *c = growth->container;
	const struct lm_form *want = &growth->want->form;

	if (lm_queue_in_the_way(s, c, want))
		return false;
	/* Once room is being made for it, that must not be in vain. */
	for (int wary = s->cluster.preempts && !lm_growth_is_held(growth);
	     wary >= 0; wary--)
		if (lm_safe_as(s, c, &c->shape->form, wary))
			return lm_safe_as(s, c, want, wary);
	return true;
}

/* Return: the part of phase.patience_ms for which it has waited. */
static double patience_used(const struct lm_sched *s,
			    const struct lm_growth *growth)
{
	return (lm_now(s) - growth->since_ms + 1.0) /
	       (lm_phases(s)->patience_ms + 1);
}

/* Whether a paused task has lacked room for so long that nothing new may start. */
static bool awaits_growth(struct lm_sched *s, struct lm_node *node)
{
	struct lm_growth *growth;

	lm_list_for_each(growth, lm_node_growths(node), link)
		if ((growth->container->shape->form.flags & LM_FORM_PHASED) &&
		    patience_used(s, growth) >= 1 && !has_room(s, growth) &&
		    may_grow(s, growth))
			return true;
	return false;
}

/* Whether the growth that asks for @lack would be safe, once the evicted have gone. */
static bool could_grow(struct lm_sched *s, struct lm_node *node,
		       const struct lm_form *lack)
{
	struct lm_growth *growth;

	lm_list_for_each(growth, lm_node_growths(node), link)
		if (growth->req && &growth->req->shape->form == lack &&
		    !lm_trial_is_safe(
			    s, &(struct lm_trial){ node, &growth->want->form,
						   growth->container,
						   LM_AS_PLAN, true }))
			return false;
	return true;
}

/*
 * Where there is preemption, a task that took the room that another is to grow
 * into would only be killed for it. Elsewhere it ends whatever happens, and so
 * can do no harm.
 */
static bool admits(struct lm_sched *s, struct lm_node *node,
		   const struct lm_form *form, enum lm_strength asker)
{
	const struct lm_trial trial = { node, form, NULL, asker,
					s->cluster.preempts &&
						asker != LM_HOLD_FIRM };

	if (form->flags & LM_FORM_GROWTH)
		return could_grow(s, node, form);
	if (asker == LM_AS_PICK && awaits_growth(s, node))
		return false;
	if ((form->flags & LM_FORM_PHASED) &&
	    (!lm_res_fits(&form->peak, &node->capacity, s->nr_res) ||
	     (asker != LM_HOLD_FIRM && lm_trial_overcommits(s, &trial))))
		return false;
	return !(form->flags || trial.wary) || lm_trial_is_safe(s, &trial);
}

/* A growth goes first, unless a new task is far needier. The longer it waits, the further that is. */
static bool yields_to_new_task(struct lm_sched *s, struct lm_turn *turn,
			       const struct lm_growth *growth)
{
	double waited = patience_used(s, growth);
	struct lm_choice choice = { 0 };
	struct lm_offer offer;

	if (waited >= 1 || turn->quota <= 0 || turn->node->held)
		return false;
	lm_offer_init(s, &offer, turn->node, LM_AS_PICK);
	if (offer.buckets)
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

	lm_list_for_each_safe(growth, lm_node_growths(turn->node), link)
		if (has_room(s, growth) && may_grow(s, growth) &&
		    !yields_to_new_task(s, turn, growth) &&
		    grow(s, turn->beat, growth))
			return -ENOMEM;
	return 0;
}

/*
 * Whether it is out of patience, and either has guests beside it or would go on waiting
 * if its application's other tasks ended.
 */
static bool waits_for_others(struct lm_sched *s, const struct lm_growth *growth)
{
	const struct lm_container *own = growth->container, *c;
	struct lm_res room = own->node->capacity;
	bool is_guest = own->app->guest;

	if (patience_used(s, growth) < 1 || lm_container_is_evicting(own) ||
	    lm_queue_in_the_way(s, own, &growth->want->form))
		return false;
	lm_list_for_each(c, &own->node->containers, node_link) {
		if (c->app && c->app->guest && !is_guest)
			return true;
		if (c->app != own->app || (c->flags & LM_CONTAINER_MASTER))
			lm_res_add(&room, lm_container_size(c), -(c != own),
				   s->nr_res);
	}
	/* Once room is being made, it stays asked for until it has grown. */
	return !lm_res_fits(&growth->want->form.size, &room, s->nr_res) ||
	       lm_growth_is_held(growth);
}

static void update(struct lm_sched *s)
{
	const struct lm_phases *phases = lm_phases(s);
	struct lm_growth *growth;
	struct lm_node *node;

	if (!phases->nr_growing)
		return;
	/* Until its patience is up, a growth weighs more at each heartbeat. */
	if (lm_now(s) <=
	    phases->last_asked_ms + phases->patience_ms + LM_ROUND_MS)
		lm_wake_at(s, lm_now(s));
	lm_for_each_node(node, s) {
		lm_list_for_each(growth, lm_node_growths(node), link)
			lm_growth_ask(s, growth,
				      s->cluster.preempts &&
					      waits_for_others(s, growth));
		lm_lock_break(s);
	}
}

static void container_ending(struct lm_sched *s, struct lm_container *c,
			     u32 flags)
{
	(void)flags;
	lm_growth_end(s, c);
}

/* A container that has moved with its node may have left its request behind here. */
static void app_ending(struct lm_sched *s, struct lm_app *app)
{
	struct lm_container *c;

	lm_for_each_presence(each, app)
		lm_list_for_each(c, &each->containers, app_link)
			if (lm_growth_of(c))
				lm_growth_ask(s, lm_growth_of(c), false);
}

static bool explain(struct lm_sched *s, struct lm_app *app,
		    const struct lm_request_state *req, struct lm_why *why)
{
	struct lm_container *c;

	lm_list_for_each(c, &app->containers, app_link) {
		const struct lm_queue *q;

		if (req || !lm_growth_of(c))
			continue;
		q = lm_queue_in_the_way(s, c, &lm_growth_of(c)->want->form);
		return lm_because(
			why, LM_WAIT_GROWTH,
			"A container on %s has waited %" PRId64
			" ms to grow from %s to %s. The node has %s free%s%s.",
			c->node->host->name,
			lm_now(s) - lm_growth_of(c)->since_ms,
			lm_res_text(s, lm_container_size(c)),
			lm_res_text(s, &lm_growth_of(c)->want->form.size),
			lm_res_text(s, &c->node->free),
			q ? ", but there is too little under the maximum of queue " :
			    "",
			q ? q->name : "");
	}
	return false;
}

static void peaked(struct lm_sched *s, struct lm_form *form)
{
	if (!lm_phases(s)->enabled) {
		form->size = form->peak;
		return;
	}
	form->flags |= LM_FORM_PHASED;
	lm_class_activate(s, lm_phase_class);
}

static void stats(struct lm_sched *s, struct lm_stats *stats)
{
	stats->paused = lm_phases(s)->nr_growing;
}

static void phases_exit(struct lm_sched *s)
{
	struct lm_container *c;

	if (s->partition)
		return;
	lm_pool_for_each(c, &s->global->pools[LM_POOL_CONTAINERS], id)
		lm_free(lm_growth_of(c));
}

struct lm_class lm_phase_class = {
	.slot_size = { [LM_SLOT_SCHED] = sizeof(struct lm_phases),
		       [LM_SLOT_NODE] = sizeof(struct lm_list),
		       [LM_SLOT_CONTAINER] = sizeof(struct lm_growth *) },
	.knobs = knobs,
	.peaked = peaked,
	.stats = stats,
	.heartbeat = heartbeat,
	.admits = admits,
	.update = update,
	.container_ending = container_ending,
	.app_ending = app_ending,
	.explain = explain,
	.exit = phases_exit,
};
