// SPDX-License-Identifier: Apache-2.0
/* Warnings about what loads in yarn-site.xml, and does nothing. */
#include <stdio.h>

#include "core/hadoop/capacity/capacity.h"

#define NO_PREEMPTION LM_FAIR "preemption is not true"

/* Every property under "yarn.scheduler." that FairScheduler reads. */
static const char *const known[] = {
	"minimum-allocation-mb",
	"minimum-allocation-vcores",
	"maximum-allocation-mb",
	"maximum-allocation-vcores",
	"increment-allocation-mb",
	"increment-allocation-vcores",
	"include-port-in-node-name",
	"reservation-threshold.increment-multiple",
	"fair.allocation.file",
	"fair.user-as-default-queue",
	"fair.allow-undeclared-pools",
	"fair.sizebasedweight",
	"fair.assignmultiple",
	"fair.dynamic.max.assign",
	"fair.max.assign",
	"fair.locality.threshold.node",
	"fair.locality.threshold.rack",
	"fair.continuous-scheduling-enabled",
	"fair.continuous-scheduling-sleep-ms",
	"fair.locality-delay-node-ms",
	"fair.locality-delay-rack-ms",
	"fair.preemption",
	"fair.preemption.cluster-utilization-threshold",
	"fair.waitTimeBeforeKill",
	"fair.waitTimeBeforeNextStarvationCheck",
	"fair.am.preemption",
	"fair.update-interval-ms",
	"fair.reservable-nodes",
	"fair.migration.mode",
	"fair.no-terminal-rule.check",
};

static void advise_unused(struct lm_loader *ld, const struct lm_property *p,
			  const char *suffix)
{
	struct lm_guess guess = { .word = suffix };

	for (size_t i = 0; i < ARRAY_SIZE(known); i++) {
		const char *bare = lm_text_after(known[i], "fair.");
		const char *extra = lm_text_after(suffix, "fair.");

		if (lm_text_is(suffix, known[i]))
			return;
		lm_guess_try(&guess, known[i]);
		/* The right name, with "fair." left out or put in. */
		if ((bare && lm_text_is(suffix, bare)) ||
		    (extra && lm_text_is(extra, known[i])))
			guess = (struct lm_guess){ suffix, known[i], 0 };
	}
	if (guess.best)
		lm_caution(ld, p->at,
			   "%s is ignored; did you mean " LM_SCHEDULER "%s?",
			   p->name, guess.best);
	else if (lm_text_after(p->name, LM_FAIR))
		lm_caution(ld, p->at, "%.200s is unknown, and is ignored",
			   p->name);
}

/* Features of YARN that are switched on outside the scheduler's properties. */
static void advise_features(struct lm_loader *ld)
{
	const char *handler =
		"yarn.resourcemanager.placement-constraints.handler";
	const char *labels = "yarn.node-labels.enabled";
	const char *booking = "yarn.resourcemanager.reservation-system.enable";
	const char *constraints = lm_property_text(ld, handler);
	const char *why = ld->h->scheduler == LM_HADOOP_FAIR ?
				  "is ignored: it needs CapacityScheduler" :
				  LM_ONLY_HADOOP;

	if (lm_property_bool(ld, labels, false) &&
	    ld->h->scheduler == LM_HADOOP_FAIR)
		lm_property_caution(ld, labels, "%s", why);
	if (constraints && !lm_text_is(constraints, "disabled"))
		lm_property_caution(ld, handler, "%s", why);
	if (lm_property_bool(ld, booking, false))
		lm_property_ignored(ld, booking,
				    "leftmost has no advance booking");
}

static void advise_fair(struct lm_loader *ld)
{
	if (lm_property_bool(ld, LM_MONITOR_ENABLE, false))
		lm_property_ignored(
			ld, LM_MONITOR_ENABLE,
			"that monitor preempts only for CapacityScheduler; use " LM_FAIR
			"preemption");
	lm_property_ignored(ld, LM_FAIR "continuous-scheduling-sleep-ms",
			    "leftmost grants on heartbeats");
	if (ld->preempts)
		return;
	lm_property_ignored(ld, LM_FAIR "waitTimeBeforeKill", NO_PREEMPTION);
	lm_property_ignored(ld, LM_FAIR "am.preemption", NO_PREEMPTION);
	lm_property_ignored(ld,
			    LM_FAIR "preemption.cluster-utilization-threshold",
			    NO_PREEMPTION);
}

/* @rest is "<queue>.<knob>". Such a knob is valid, and waits for its queue. */
static void advise_queue_knob(struct lm_loader *ld, const struct lm_property *p,
			      const char *rest)
{
	char given[LM_MAX_NAME], queue[LM_MAX_NAME];
	const char *dot = strrchr(rest, '.');
	struct lm_guess guess = { .word = queue };

	snprintf(given, sizeof(given), "%.*s", dot ? (int)(dot - rest) : 0,
		 rest);
	if (!lm_path_from_root(queue, given) ||
	    lm_catalog_find(&ld->h->by_name, queue))
		return;
	lm_queues_guess(ld, &guess);
	lm_property_caution(
		ld, p->name,
		"names a queue that is not declared, so it applies only if %s is made on demand%s%s%s",
		queue, guess.best ? "; did you mean " : "",
		guess.best ? guess.best : "", guess.best ? "?" : "");
}

static void advise_knobs(struct lm_loader *ld)
{
	const char *class = lm_property_text(ld, LM_CLASS);
	bool is_stock = class && !strstr(class, ".Leftmost");

	for (struct lm_property *p = ld->properties; p; p = p->next) {
		const char *rest = lm_text_after(p->name, LM_OURS "queue.");

		if (!p->value || !lm_text_after(p->name, LM_OURS))
			continue;
		if (is_stock)
			lm_property_caution(
				ld, p->name,
				"does nothing in a ResourceManager until " LM_CLASS
				" names leftmost's class");
		is_stock = false; /* once is enough */
		if (rest && ld->nr_queues > 1)
			advise_queue_knob(ld, p, rest);
	}
}

/* One warning stands for all the properties of the scheduler not in use. */
static void advise_other_scheduler(struct lm_loader *ld)
{
	bool is_fair = ld->h->scheduler == LM_HADOOP_FAIR;
	const char *prefix = is_fair ? LM_CAPACITY : LM_FAIR;
	const struct lm_property *first = NULL;
	size_t nr = 0;

	for (struct lm_property *p = ld->properties; p; p = p->next) {
		if (!p->value || !lm_text_after(p->name, prefix))
			continue;
		p->used = true;
		first = nr++ ? first : p;
	}
	if (first)
		lm_property_caution(
			ld, first->name,
			"is ignored, like all %zu under %s*: the queues are %s's",
			nr, prefix,
			is_fair ? "FairScheduler" : "CapacityScheduler");
}

void lm_site_advise(struct lm_loader *ld)
{
	advise_other_scheduler(ld);
	advise_features(ld);
	advise_knobs(ld);
	if (ld->h->scheduler == LM_HADOOP_FAIR)
		advise_fair(ld);
	else
		lm_capacity_advise(ld);
	for (struct lm_property *p = ld->properties; p; p = p->next) {
		const char *suffix = lm_text_after(p->name, LM_SCHEDULER);

		if (suffix && p->value && !p->used)
			advise_unused(ld, p, suffix);
	}
}
