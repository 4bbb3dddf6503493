// SPDX-License-Identifier: Apache-2.0
/*
 * Waiting for a better node. The wait is a credit: it rises while the
 * application is owed room, and falls while it is not.
 *
 * A local grant as such does not reset it, or an application whose data is on
 * three nodes would never get more than those three. Progress does: one whose
 * backlog falls by a tenth within each delay will soon be done where it is.
 */
#include "core/sched/sched.h"

const struct lm_knob lm_locality_knobs[] = {
	{
		.name = "locality.node_delay_ms",
		LM_TUNABLE(node_delay_ms),
		.unit = "ms",
		.def = 3000,
		.max = LM_DAY_MS,
		.help = "How long an application that is owed room waits for its hosts before it takes their racks.",
	},
	{
		.name = "locality.rack_delay_ms",
		LM_TUNABLE(rack_delay_ms),
		.unit = "ms",
		.def = 3000,
		.max = LM_DAY_MS,
		.help = "How much longer it waits before it takes any node.",
	},
	{ 0 },
};

void lm_app_set_credit(struct lm_sched *s, struct lm_app *app, s64 credit_ms)
{
	s64 full = s->tun.node_delay_ms + s->tun.rack_delay_ms;
	u8 reach = LM_NODE_LOCAL;

	app->credit_ms = lm_clamp(credit_ms, 0, full);
	if (app->credit_ms >= s->tun.node_delay_ms)
		reach = app->credit_ms == full ? LM_OFF_RACK : LM_RACK_LOCAL;
	if (reach == app->reach)
		return;
	app->reach = reach;
	lm_app_relane(s, app);
}

static void set_milestone(struct lm_app *app)
{
	app->milestone = lm_min(
		app->books.nr_pending - app->books.nr_pending / 10, UINT32_MAX);
}

void lm_app_asked(struct lm_sched *s, struct lm_app *app, bool was_asking)
{
	/* Topping the backlog up must not make the next grant look like progress. */
	if (!was_asking || app->books.nr_pending / 2 > app->milestone + 1)
		set_milestone(app);
	if (was_asking)
		return;
	app->asking_ms = app->fed_ms = lm_now(s);
	lm_app_set_credit(s, app, 0);
}

void lm_app_granted_locally(struct lm_sched *s, struct lm_app *app)
{
	if (app->books.nr_pending >= app->milestone || !s->picker->uses_trees)
		return;
	set_milestone(app);
	lm_app_set_credit(s, app, 0);
}

s64 lm_app_wait(struct lm_sched *s, struct lm_app *app, bool owed, s64 now,
		s64 elapsed)
{
	u8 before = app->reach;
	s64 goal = s->tun.node_delay_ms;

	if (!app->runnable || !app->books.nr_pending)
		return LM_UNLIMITED;
	/* A baseline counts its own waits, as heartbeats come. */
	if (!s->picker->uses_trees)
		return s->idle_nodes && !s->picker->order &&
				       lm_entity_wants(&app->ent) &&
				       app->credit_ms <
					       goal + s->tun.rack_delay_ms ?
			       now :
			       LM_UNLIMITED;
	if (owed)
		elapsed = lm_clamp(now - app->asking_ms, 0, elapsed);
	lm_app_set_credit(s, app, app->credit_ms + (owed ? elapsed : -elapsed));
	if (app->reach > before)
		return now;
	if (!owed || app->reach == LM_OFF_RACK)
		return LM_UNLIMITED;
	if (app->reach == LM_RACK_LOCAL)
		goal += s->tun.rack_delay_ms;
	return now + goal - app->credit_ms;
}
