// SPDX-License-Identifier: Apache-2.0
/* Names each of CapacityScheduler's properties that no reader has used. */
#include <stdio.h>

#include "core/hadoop/capacity/capacity.h"

#define NO_BOOKING "is ignored: leftmost has no advance booking"
#define HARMLESS   "" /* it changes nothing that leftmost decides */
#define READ	   NULL /* a reader takes it wherever it applies */

/* Where a setting means something. */
enum {
	GLOBAL = 1 << 0,
	LEAF = 1 << 1,
	PARENT = 1 << 2,
	QUEUE = LEAF | PARENT,
};

/*
 * A @name that ends in a period stands for all that start so. At its @usual
 * value, a setting draws no @remark.
 */
static const struct setting {
	const char *name;
	int scope;
	const char *remark;
	const char *usual;
} settings[] = {
	{ "queues", QUEUE, READ, NULL },
	{ "capacity", QUEUE, READ, NULL },
	{ "maximum-capacity", QUEUE, READ, NULL },
	{ "state", QUEUE, READ, NULL },
	{ "ordering-policy", QUEUE, READ, NULL },
	{ "priority", QUEUE, READ, NULL },
	{ "maximum-allocation", QUEUE, READ, NULL },
	{ "maximum-allocation-mb", QUEUE, READ, NULL },
	{ "maximum-allocation-vcores", QUEUE, READ, NULL },
	{ "disable_preemption", QUEUE, READ, NULL },
	{ "acl_submit_applications", QUEUE, READ, NULL },
	{ "acl_administer_queue", QUEUE, READ, NULL },
	{ "max-parallel-apps", GLOBAL | QUEUE, READ, NULL },
	{ "maximum-am-resource-percent", GLOBAL | LEAF, READ, NULL },
	{ "user-limit-factor", GLOBAL | LEAF, READ, NULL },
	{ "minimum-user-limit-percent", GLOBAL | LEAF, READ, NULL },
	{ "user-settings.", QUEUE, READ, NULL },
	{ "allow-zero-capacity-sum", PARENT, READ, NULL },
	{ LM_AUTO_V1 "enabled", QUEUE, READ, NULL },
	{ LM_AUTO_V2 "enabled", QUEUE, READ, NULL },
	{ LM_AUTO_V2 "maximum-queue-depth", GLOBAL | PARENT, READ, NULL },
	{ "resource-calculator", GLOBAL, READ, NULL },
	{ "legacy-queue-mode.enabled", GLOBAL, READ, NULL },
	{ "node-locality-delay", GLOBAL, READ, NULL },
	{ "rack-locality-additional-delay", GLOBAL, READ, NULL },
	{ "per-node-heartbeat.multiple-assignments-enabled", GLOBAL, READ,
	  NULL },
	{ "per-node-heartbeat.maximum-container-assignments", GLOBAL, READ,
	  NULL },
	{ "per-node-heartbeat.maximum-offswitch-assignments", GLOBAL, READ,
	  NULL },
	{ "queue-mappings", GLOBAL, READ, NULL },
	{ "queue-mappings-override.enable", GLOBAL, READ, NULL },
	{ "mapping-rule-format", GLOBAL, READ, NULL },
	{ "mapping-rule-json", GLOBAL, READ, NULL },
	{ "mapping-rule-json-file", GLOBAL, READ, NULL },
	{ "user.max-parallel-apps", GLOBAL, READ, NULL },

	{ LM_LABELS, QUEUE, "is ignored: root may use every label", "*" },
	{ LM_LABELS ".", QUEUE,
	  "is ignored: a label has only capacity, maximum-capacity and maximum-am-resource-percent, in a queue that may use it",
	  NULL },
	{ "default-node-label-expression", QUEUE, READ, NULL },

	{ "maximum-applications", GLOBAL | LEAF, LM_ONLY_HADOOP, "10000" },
	{ "global-queue-max-application", GLOBAL, LM_ONLY_HADOOP, "-1" },
	{ "maximum-application-lifetime", QUEUE, LM_ONLY_HADOOP, "-1" },
	{ "default-application-lifetime", QUEUE, LM_ONLY_HADOOP, "-1" },
	{ "default-application-priority", LEAF, LM_ONLY_HADOOP, "0" },
	{ "acl_application_max_priority", LEAF, LM_ONLY_HADOOP, "*" },
	{ "workflow-priority-mappings", GLOBAL, LM_ONLY_HADOOP, "" },
	{ "workflow-priority-mappings-override.enable", GLOBAL, HARMLESS,
	  NULL },
	{ "ordering-policy.fair.enable-size-based-weight", LEAF,
	  "is ignored: leftmost has that only for all queues, as sched.size_based_weight",
	  "false" },
	{ "ordering-policy.priority-utilization.", GLOBAL, LM_ONLY_HADOOP,
	  "false" },
	{ "intra-queue-preemption.disable_preemption", QUEUE, READ, NULL },
	{ "lazy-preemption-enabled", GLOBAL, LM_ONLY_HADOOP, "false" },
	{ "rack-locality-full-reset", GLOBAL, LM_ONLY_HADOOP, "true" },
	{ "reservations-continue-look-all-nodes", GLOBAL, LM_ONLY_HADOOP,
	  "true" },
	{ "skip-allocate-on-nodes-with-reserved-containers", GLOBAL,
	  LM_ONLY_HADOOP, "false" },
	{ LM_AUTO_V1 "max-queues", PARENT, LM_ONLY_HADOOP, "1000" },
	{ LM_AUTO_V2 "max-queues", PARENT, LM_ONLY_HADOOP, "1000" },
	{ LM_AUTO_V1 "fail-on-exceeding-parent-capacity", PARENT,
	  LM_ONLY_HADOOP, "false" },
	{ LM_AUTO_V1 "management-policy", PARENT, LM_ONLY_HADOOP, NULL },
	{ LM_AUTO_V2 "parent-template.", QUEUE, LM_ONLY_HADOOP, NULL },
	{ LM_AUTO_V2 "queue-auto-removal.enable", QUEUE, HARMLESS, NULL },
	{ LM_AUTO_V2 "queue-expiration-time", GLOBAL, HARMLESS, NULL },
	{ "schedule-asynchronously.", GLOBAL, HARMLESS, NULL },
	{ "multi-node-placement-enabled", GLOBAL, HARMLESS, NULL },
	{ "multi-node-sorting.", GLOBAL | QUEUE, HARMLESS, NULL },
	{ "application.fail-fast", GLOBAL, HARMLESS, NULL },
	{ "user-metrics.enable", GLOBAL, HARMLESS, NULL },
	{ "queue.auto.refresh.monitoring-interval", GLOBAL, HARMLESS, NULL },

	{ "reservable", LEAF, NO_BOOKING, "false" },
	{ "reservation-window", LEAF, NO_BOOKING, NULL },
	{ "reservation-policy", LEAF, NO_BOOKING, NULL },
	{ "reservation-agent", LEAF, NO_BOOKING, NULL },
	{ "reservation-planner", LEAF, NO_BOOKING, NULL },
	{ "reservation-move-on-expiry", LEAF, NO_BOOKING, NULL },
	{ "reservation-enforcement-window", LEAF, NO_BOOKING, NULL },
	{ "show-reservations-as-queues", LEAF, NO_BOOKING, NULL },
	{ "average-capacity", LEAF, NO_BOOKING, NULL },
	{ "instantaneous-max-capacity", LEAF, NO_BOOKING, NULL },
	{ "acl_administer_reservations", LEAF, NO_BOOKING, NULL },
	{ "acl_list_reservations", LEAF, NO_BOOKING, NULL },
	{ "acl_submit_reservations", LEAF, NO_BOOKING, NULL },
};

static const char *const templates[] = {
	"leaf-queue-template.",
	LM_AUTO_V2 "template.",
	LM_AUTO_V2 "leaf-template.",
};

static const struct setting *find_setting(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(settings); i++) {
		const char *rest = lm_text_after(name, settings[i].name);

		if (rest && (!*rest || rest[-1] == '.'))
			return &settings[i];
	}
	return NULL;
}

/* What follows a template's prefix at the start of @name, or NULL. */
static const char *in_template(const char *name)
{
	const char *rest = NULL;

	for (size_t i = 0; !rest && i < ARRAY_SIZE(templates); i++)
		rest = lm_text_after(name, templates[i]);
	return rest;
}

static bool is_usual(const char *value, const char *usual)
{
	double a, b;

	if (!value || !usual)
		return false;
	if (lm_text_real(value, &a) && lm_text_real(usual, &b))
		return a == b;
	return !strcasecmp(value, usual);
}

static void advise_setting(struct lm_loader *ld, const struct lm_property *p,
			   const struct setting *setting, int place)
{
	const char *why = "it belongs to a queue, after the queue's path";

	if (setting->scope & place) {
		if (setting->remark && *setting->remark &&
		    !is_usual(lm_property_text(ld, p->name), setting->usual))
			lm_property_caution(ld, p->name, "%s", setting->remark);
		return;
	}
	if (setting->scope == GLOBAL)
		why = "it is for the whole scheduler, so it takes no queue's path";
	else if (place == PARENT)
		why = "it is only for leaf queues, which do not inherit it";
	else if (place == LEAF)
		why = "it is only for parent queues";
	lm_property_ignored(ld, p->name, why);
}

/* Whether @rest is a path and then a setting. If so, warns of that path. */
static bool advise_path(struct lm_loader *ld, const struct lm_property *p,
			const char *rest)
{
	const char *path = lm_text_after(p->name, LM_CAPACITY);
	const char *dot = strchr(rest, '.');
	char queue[LM_MAX_NAME], rooted[LM_MAX_NAME];
	struct lm_guess guess = { .word = queue };

	while (dot && !find_setting(dot + 1) && !in_template(dot + 1))
		dot = strchr(dot + 1, '.');
	if (!dot)
		return false;
	snprintf(queue, sizeof(queue), "%.*s", (int)(dot - path), path);
	if (lm_text_ends(queue, ".*")) {
		lm_property_caution(
			ld, p->name,
			"matches no declared parent that makes queues on demand; for any other it " LM_ONLY_HADOOP);
		return true;
	}
	if (lm_path_from_root(rooted, queue) &&
	    lm_catalog_find(&ld->h->by_name, rooted))
		guess.best = rooted;
	else
		lm_queues_guess(ld, &guess);
	lm_property_caution(
		ld, p->name,
		"is ignored: no list of queues declares %.128s%s%.128s%s",
		queue, guess.best ? "; did you mean " : "",
		guess.best ? guess.best : "", guess.best ? "?" : "");
	return true;
}

/* Return: the setting that @rest is nearest to, or NULL. */
static const char *guess_setting(const char *rest)
{
	struct lm_guess guess = { .word = rest };

	for (size_t i = 0; i < ARRAY_SIZE(settings); i++)
		lm_guess_try(&guess, settings[i].name);
	return guess.best;
}

static void advise(struct lm_loader *ld, const struct lm_property *p)
{
	const char *rest, *inner, *intent;
	const struct lm_declared *q = lm_capacity_owner(ld, p->name, &rest);
	int place = !q ? GLOBAL : lm_declared_is_parent(q) ? PARENT : LEAF;
	const struct setting *setting;

	inner = in_template(rest);
	if (inner) {
		bool v1 = lm_text_after(rest, templates[0]);

		if (!q || q->capacity->creation !=
				  (v1 ? LM_CREATES_V1 : LM_CREATES_V2)) {
			lm_property_ignored(
				ld, p->name,
				v1 ? LM_AUTO_V1 "enabled is not true there" :
				     LM_AUTO_V2 "enabled is not true there");
			return;
		}
		rest = inner;
		place = LEAF;
	}
	setting = find_setting(rest);
	intent = setting ? NULL : guess_setting(rest);
	if (setting)
		advise_setting(ld, p, setting, place);
	else if (advise_path(ld, p, rest))
		return;
	else if (intent)
		lm_property_caution(ld, p->name, "is ignored; did you mean %s?",
				    intent);
	else
		lm_property_caution(ld, p->name, "is unknown, and is ignored");
}

static void advise_monitor(struct lm_loader *ld, const struct lm_property *p)
{
	if (!ld->preempts && !lm_property_bool(ld, LM_MONITOR_ENABLE, false))
		lm_property_ignored(ld, p->name,
				    LM_MONITOR_ENABLE " is not true");
	else if (!p->used)
		lm_property_caution(ld, p->name, LM_ONLY_HADOOP);
}

void lm_capacity_advise(struct lm_loader *ld)
{
	const char *masters = LM_CAPACITY "maximum-am-resource-percent";

	if (lm_property_real(ld, masters, 0) > 1)
		lm_property_caution(
			ld, masters,
			"counts as 1: in spite of its name, it is a part from 0 to 1");
	for (struct lm_property *p = ld->properties; p; p = p->next) {
		if (!p->value || ld->h->nr_warnings > LM_MAX_WARNINGS)
			continue;
		if (lm_text_after(p->name, LM_MONITOR))
			advise_monitor(ld, p);
		if (strstr(p->name, "increment-allocation"))
			lm_property_ignored(
				ld, p->name,
				"CapacityScheduler rounds sizes to multiples of the minimum allocation");
		if (!lm_text_after(p->name, LM_CAPACITY))
			continue;
		if (!p->used)
			advise(ld, p);
		p->used = true;
	}
}
