// SPDX-License-Identifier: Apache-2.0
#include "core/books/victim.h"

#include <inttypes.h>

const char *lm_cause_name(int cause)
{
	static const char *const names[] = {
		[LM_CAUSE_NONE] = "none",
		[LM_CAUSE_MINIMUM] = "minimum",
		[LM_CAUSE_SHARE] = "share",
		[LM_CAUSE_PRIORITY] = "priority",
		[LM_CAUSE_OVERRUN] = "overrun",
		[LM_CAUSE_GUEST] = "guest",
		[LM_CAUSE_OVERCOMMIT] = "overcommit",
		[LM_CAUSE_DEADLOCK] = "deadlock",
	};

	return (size_t)cause < ARRAY_SIZE(names) ? names[cause] : NULL;
}

static void announce(struct lm_sched *s, struct lm_posted *posted,
		     enum lm_notice_type type, const struct lm_container *c,
		     const struct lm_app *beneficiary)
{
	static const char *const grounds[] = {
		[LM_CAUSE_MINIMUM] = "which is under its minimum",
		[LM_CAUSE_SHARE] = "which is short of its share",
		[LM_CAUSE_PRIORITY] = "which has a higher priority",
		[LM_CAUSE_OVERRUN] =
			"whose gang it was to make way for by a limit that has passed",
		[LM_CAUSE_GUEST] = "whose partition had lent the room",
		[LM_CAUSE_DEADLOCK] =
			"since neither gang could start beside the other's master",
	};

	lm_notice_post(s, posted,
		       (struct lm_notice){ type, c->app->id, c->id,
					   c->node->id });
	posted->ext.beneficiary = beneficiary ? beneficiary->id : 0;
	posted->ext.cause = c->victim->cause;
	if (beneficiary && type != LM_NOTICE_SPARED)
		lm_log(s, LM_LOG_INFO,
		       "%s container %" PRIu64
		       " of %s on %s for %s in queue %s, %s",
		       type == LM_NOTICE_WARN ? "warning" : "killing", c->id,
		       c->app->name, c->node->host->name, beneficiary->name,
		       beneficiary->queue->name, grounds[c->victim->cause]);
}

int lm_victim_reserve(struct lm_container *c)
{
	if (!c->victim)
		c->victim = lm_zalloc(sizeof(*c->victim));
	if (!c->victim)
		return -ENOMEM;
	c->victim->container = c;
	return 0;
}

static void end_warning(struct lm_victim *victim)
{
	lm_list_del(&victim->link);
	victim->beneficiary = NULL;
}

void lm_victim_free(struct lm_container *c)
{
	end_warning(c->victim);
	lm_notice_withdraw(&c->victim->warning);
	lm_notice_withdraw(&c->victim->sparing);
	lm_notice_withdraw(&c->victim->killing);
	lm_free(c->victim);
	c->victim = NULL;
}

void lm_victim_warn(struct lm_sched *s, struct lm_container *c,
		    const struct lm_app *beneficiary, enum lm_cause cause,
		    struct lm_list *list)
{
	c->victim->beneficiary = beneficiary;
	c->victim->cause = cause;
	lm_list_add(&c->victim->link, list);
	lm_container_set_evicting(s, c, true);
	announce(s, &c->victim->warning, LM_NOTICE_WARN, c, beneficiary);
}

void lm_victim_spare(struct lm_sched *s, struct lm_container *c)
{
	struct lm_victim *victim = c->victim;

	/* A host that has not heard of the warning need hear of neither. */
	if (lm_list_linked(&victim->warning.link))
		lm_notice_withdraw(&victim->warning);
	else
		announce(s, &victim->sparing, LM_NOTICE_SPARED, c,
			 victim->beneficiary);
	end_warning(victim);
	lm_container_set_evicting(s, c, false);
}

void lm_victim_kill(struct lm_sched *s, struct lm_container *c,
		    const struct lm_app *beneficiary, enum lm_cause cause)
{
	c->victim->cause = cause;
	if (!c->victim->beneficiary)
		announce(s, &c->victim->warning, LM_NOTICE_WARN, c,
			 beneficiary);
	end_warning(c->victim);
	lm_container_set_evicting(s, c, true);
	lm_for_each_ancestor(q, c->app->group)
		q->preempted++;
	announce(s, &c->victim->killing, LM_NOTICE_KILL, c, beneficiary);
}

void lm_victims_exit(struct lm_sched *s)
{
	struct lm_container *c;

	lm_pool_for_each(c, &s->global->pools[LM_POOL_CONTAINERS], victim)
		lm_free(c->victim);
}
