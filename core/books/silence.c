// SPDX-License-Identifier: Apache-2.0
/*
 * Nodes that have stopped beating. A host may take minutes to remove one, and
 * meanwhile whatever was placed there by another node's heartbeat would be lost.
 */
#include "core/books/books.h"

/* A longer gap with no heartbeat and no pass is the host's pause, not the nodes'. */
#define LONGEST_STEP_MS 1000

/* Silent nodes are looked for this many times in sched.silence_ms. */
#define ROLL_CALLS 4

static s64 tick(struct lm_sched *s)
{
	struct lm_global *global = s->global;
	s64 now = lm_now(s);

	global->watch_ms += lm_min(now - global->ticked_ms, LONGEST_STEP_MS);
	global->ticked_ms = now;
	return global->watch_ms;
}

static void set_silent(struct lm_sched *s, struct lm_node *node, bool silent)
{
	node->silent = silent;
	lm_room_touch(s->rooms, node);
	s->cluster.room_generation++;
}

void lm_node_heard(struct lm_sched *s, struct lm_node *node)
{
	node->heard_ms = tick(s);
	if (unlikely(node->silent))
		set_silent(s, node, false);
}

void lm_call_roll(struct lm_sched *s)
{
	s64 watch_ms = tick(s), silence_ms = s->tun.silence_ms;
	struct lm_node *node;

	if (!silence_ms ||
	    (watch_ms - s->cluster.roll_call_ms) * ROLL_CALLS < silence_ms)
		return;
	s->cluster.roll_call_ms = watch_ms;
	lm_for_each_node(node, s) {
		if (!node->silent && watch_ms - node->heard_ms > silence_ms) {
			set_silent(s, node, true);
			lm_node_drop_holds(s, node);
			lm_node_set_idle(s, node, false);
		}
		lm_lock_break(s);
	}
}
