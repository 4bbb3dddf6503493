// SPDX-License-Identifier: Apache-2.0
/*
 * Resting sick nodes. A node that fails its tasks at once is always the emptiest,
 * so it would be given most of the work.
 */
#include <inttypes.h>
#include <stdio.h>

#include "core/class/usage/usage.h"

/* A node rests after this many failures, of which one application may bring 3. */
#define ENOUGH	      5
#define MOST_FROM_ONE 3

/* A container that has run this long has shown its node to be sound. */
#define PROVEN_MS 30000

#define FORGET_MS     600000
#define MAX_DOUBLINGS 6
#define FEWEST_NODES  4 /* of a partition in which one may rest */

static u64 bit_of(const struct lm_node *node)
{
	return 1ULL << (node->seq * 0x9e3779b97f4a7c15 >> 58);
}

/* Whether @failed's application fails in too many places to blame any of them. */
static bool is_own_fault(const struct lm_container *failed)
{
	struct lm_app_usage *seen = lm_app_usage(failed->app);
	struct lm_container *c;
	int steps = 0;

	seen->failed_on |= bit_of(failed->node);
	/* Long tasks have not finished yet, but older ones that still run will do. */
	lm_list_for_each(c, &failed->app->containers, app_link) {
		if (++steps > 64 ||
		    c->started_ms + PROVEN_MS / 10 > failed->started_ms)
			break;
		seen->ran_on |= bit_of(c->node);
	}
	return __builtin_popcountll(seen->failed_on) >
	       1 + __builtin_popcountll(seen->ran_on & ~seen->failed_on) / 2;
}

/* Return: the failures that now count against the node. */
static u32 testify(struct lm_health *health, u32 app, s64 now)
{
	int at = 0;
	u32 sum = 0;

	health->failed_ms = now;
	/* A new witness takes over from the one with least to say. */
	for (int i = 0; i < LM_NR_WITNESSES && health->witnesses[at].app != app;
	     i++)
		if (health->witnesses[i].app == app ||
		    health->witnesses[i].failures <
			    health->witnesses[at].failures)
			at = i;
	health->witnesses[at].app = app;
	health->witnesses[at].failures += health->witnesses[at].failures <
					  MOST_FROM_ONE;
	for (int i = 0; i < LM_NR_WITNESSES; i++)
		sum += health->witnesses[i].failures;
	health->suspect = sum >= MOST_FROM_ONE;
	return sum;
}

static void forget(struct lm_health *health)
{
	memset(health->witnesses, 0, sizeof(health->witnesses));
	health->suspect = false;
}

static s64 most_resting(const struct lm_sched *s)
{
	double part = lm_usage(s)->rest_ms ? lm_usage(s)->max_resting : 0;

	return lm_max(part * s->cluster.nr_nodes + 1e-9,
		      part && s->cluster.nr_nodes >= FEWEST_NODES);
}

static void set_condition(struct lm_sched *s, struct lm_node *node,
			  enum lm_condition condition,
			  const struct lm_container *probe)
{
	struct lm_health *health = lm_health(node);

	lm_usage(s)->nr_resting += !!condition - !!health->condition;
	health->condition = condition;
	health->probe = probe;
	lm_usage(s)->visit_ms = 0;
	lm_node_set_resting(s, node, condition == LM_NODE_RESTING || probe);
}

static void rest(struct lm_sched *s, struct lm_node *node, const char *accuser)
{
	s64 first_ms = lm_usage(s)->rest_ms;
	struct lm_health *health = lm_health(node);

	if (!health->condition && lm_usage(s)->nr_resting >= most_resting(s))
		return;
	if (!health->condition && lm_now(s) - health->until_ms > FORGET_MS)
		health->rest_ms = 0;
	health->rest_ms = lm_clamp(2 * health->rest_ms, first_ms,
				   first_ms << MAX_DOUBLINGS);
	health->until_ms = lm_now(s) + health->rest_ms;
	forget(health);
	snprintf(health->accuser, sizeof(health->accuser), "%s", accuser);
	set_condition(s, node, LM_NODE_RESTING, NULL);
	lm_log(s, LM_LOG_WARNING, "node %s: %s", node->host->name,
	       lm_health_text(s, node).text);
}

/* A master does little, and may well survive where every task fails. */
static bool can_prove(const struct lm_container *c)
{
	return c && !(c->flags & LM_CONTAINER_MASTER);
}

void lm_health_started(struct lm_sched *s, struct lm_container *c)
{
	struct lm_health *health = lm_health(c->node);

	if (unlikely(lm_usage(s)->nr_resting) &&
	    health->condition == LM_NODE_ON_TRIAL && !health->probe)
		set_condition(s, c->node, LM_NODE_ON_TRIAL, c);
}

void lm_health_ending(struct lm_sched *s, struct lm_container *c, u32 flags)
{
	struct lm_health *health = lm_health(c->node);
	bool failed = flags & LM_RELEASE_FAILED;
	bool ran = !failed && can_prove(c) &&
		   (flags & LM_RELEASE_FINISHED ||
		    lm_now(s) - c->started_ms >= PROVEN_MS);
	bool blamed = failed && !is_own_fault(c);

	if (ran) {
		lm_app_usage(c->app)->ran_on |= bit_of(c->node);
		health->suspect = false;
	}
	for (int i = 0; ran && i < LM_NR_WITNESSES; i++)
		health->witnesses[i].failures /= 2;
	if (c == health->probe && !blamed)
		set_condition(s, c->node, ran ? 0 : LM_NODE_ON_TRIAL, NULL);
	else if (c == health->probe ||
		 (blamed && !health->condition &&
		  testify(health, c->app->home->ent.seq, lm_now(s)) >= ENOUGH))
		rest(s, c->node, c->app->name);
	/* After each failure it is the neediest, so no second witness would come. */
	if (!health->suspect || !most_resting(s))
		c->node->shunned = 0;
	else if (blamed)
		c->node->shunned = c->app->home->ent.seq;
}

s64 lm_health_update(struct lm_sched *s, struct lm_node *node)
{
	struct lm_health *health = lm_health(node);
	s64 due_ms = health->probe ? health->probe->started_ms + PROVEN_MS :
		     health->condition == LM_NODE_RESTING ? health->until_ms :
							    LM_UNLIMITED;

	if (lm_now(s) - health->failed_ms > FORGET_MS || !lm_usage(s)->rest_ms)
		forget(health);
	if (lm_now(s) - health->failed_ms > lm_usage(s)->rest_ms)
		node->shunned = 0;
	if (health->condition && lm_usage(s)->nr_resting > most_resting(s))
		set_condition(s, node, 0, NULL);
	else if (due_ms <= lm_now(s))
		set_condition(s, node,
			      can_prove(health->probe) ? 0 : LM_NODE_ON_TRIAL,
			      NULL);
	return due_ms;
}

struct lm_text lm_health_text(const struct lm_sched *s,
			      const struct lm_node *node)
{
	const struct lm_health *health = lm_health(node);

	if (!health->condition)
		return (struct lm_text){ "" };
	if (health->condition == LM_NODE_ON_TRIAL)
		return lm_format(
			"It has rested, and is being tried with one container.");
	return lm_format(
		"It rests for %" PRId64
		" s more, as tasks of several applications failed there, last one of %s.",
		lm_max(health->until_ms - lm_now(s) + 999, 0) / 1000,
		health->accuser);
}
