// SPDX-License-Identifier: Apache-2.0
/* Warnings about what loads in an allocation file, and does nothing. */
#include "core/hadoop/fair/fair.h"
#include "core/hadoop/property/property.h"

/* Names that people bring from MapReduce 1 or Spark, each with FairScheduler's. */
static const char *const foreign[][2] = {
	{ "minMaps", "minResources" },
	{ "minReduces", "minResources" },
	{ "minShare", "minResources" },
	{ "maxMaps", "maxResources" },
	{ "maxReduces", "maxResources" },
	{ "maxShare", "maxResources" },
	{ "maxApps", "maxRunningApps" },
	{ "maxRunningJobs", "maxRunningApps" },
	{ "policy", "schedulingPolicy" },
	{ "userMaxJobsDefault", "userMaxAppsDefault" },
	{ "poolMaxJobsDefault", "queueMaxAppsDefault" },
	{ "defaultPoolSchedulingMode", "defaultQueueSchedulingPolicy" },
};

/* The top-level element that gives every queue a value for the field. */
static const char *const default_of[LM_NR_FIELDS] = {
	[LM_FIELD_MAX] = "queueMaxResourcesDefault",
	[LM_FIELD_MAX_APPS] = "queueMaxAppsDefault",
	[LM_FIELD_MASTER_SHARE] = "queueMaxAMShareDefault",
	[LM_FIELD_POLICY] = "defaultQueueSchedulingPolicy",
	[LM_FIELD_MIN_TIMEOUT] = "defaultMinSharePreemptionTimeout",
	[LM_FIELD_FAIR_THRESHOLD] = "defaultFairSharePreemptionThreshold",
};

static const char *likely_intent(const struct lm_xml *element)
{
	struct lm_guess guess = { .word = element->name };

	for (size_t i = 0; i < ARRAY_SIZE(foreign); i++) {
		if (!strcasecmp(element->name, foreign[i][0]))
			return foreign[i][1];
	}
	lm_field_guess(&guess);
	lm_allocations_guess(&guess);
	lm_guess_try(&guess, "queue");
	lm_guess_try(&guess, "pool");
	lm_guess_try(&guess, "rule");
	return guess.best;
}

/* Where an element of this name belongs, or NULL if nowhere. */
static const char *home_of(const char *name)
{
	if (lm_field_named(name) >= 0)
		return "inside a <queue>";
	if (lm_allocations_knows(name))
		return "directly inside <allocations>";
	if (lm_text_is(name, "queue") || lm_text_is(name, "pool"))
		return "directly inside <allocations> or a <queue>";
	if (lm_text_is(name, "rule"))
		return "inside <queuePlacementPolicy>, at most two deep";
	return NULL;
}

void lm_advise_ignored(struct lm_loader *ld, const struct lm_xml *element)
{
	const char *name = element->name, *home = home_of(name), *intent;
	int field = lm_field_named(name);

	if (ld->h->nr_warnings > LM_MAX_WARNINGS)
		return;
	if (field >= 0 && default_of[field] && !element->parent->parent)
		lm_caution(
			ld, element,
			"<%s> is ignored here; put it %s, or did you mean <%s>?",
			name, home, default_of[field]);
	else if (home)
		lm_caution(ld, element,
			   "<%s> is ignored inside <%s>; it belongs %s", name,
			   element->parent->name, home);
	else if (strstr(name, ":include"))
		lm_caution(
			ld, element,
			"<%.64s> is ignored: an allocation file cannot include another",
			name);
	else if ((intent = likely_intent(element)))
		lm_caution(ld, element, "<%s> is ignored; did you mean <%s>?",
			   name, intent);
	else
		lm_caution(ld, element, "<%.64s> is unknown, and is ignored",
			   name);
}

/* Besides "name", @element takes up to two attributes. */
void lm_advise_attrs(struct lm_loader *ld, const struct lm_xml *element,
		     const char *known, const char *also_known)
{
	for (char **attr = element->attrs; *attr; attr += 2) {
		if (lm_text_is(*attr, "name") || lm_text_after(*attr, "xml") ||
		    (known && lm_text_is(*attr, known)) ||
		    (also_known && lm_text_is(*attr, also_known)))
			continue;
		lm_caution(ld, element, "the attribute %.64s is ignored%s",
			   *attr,
			   lm_field_named(*attr) < 0 ?
				   "" :
				   "; write it as an element");
	}
}

static void advise(struct lm_loader *ld, const struct lm_declared *q,
		   enum lm_field field, const char *text)
{
	if (q->source[field])
		lm_caution(ld, q->source[field], "<%s> of %s %s",
			   q->source[field]->name, q->opts.name, text);
}

static bool has_min(const struct lm_declared *q)
{
	static const struct lm_res none;

	return memcmp(&q->opts.min, &none, sizeof(none)) != 0;
}

/* Tells @q's ancestors that it uses a preemption setting, which it may inherit. */
static void mark_preemption(struct lm_declared *q)
{
	for (struct lm_declared *up = q; up; up = up->parent) {
		up->min_below |= q->parent && has_min(q);
		up->timeout_below |= q->opts.fair_timeout_ms != LM_UNLIMITED;
	}
}

static void advise_preemption(struct lm_loader *ld, const struct lm_declared *q,
			      bool is_off)
{
	const char *off = "does nothing: " LM_FAIR "preemption is not true";

	if (!q->min_below)
		advise(ld, q, LM_FIELD_MIN_TIMEOUT,
		       lm_declared_is_parent(q) ?
			       "does nothing: no queue in it has <minResources>" :
			       "does nothing: the queue has no <minResources>");
	else if (is_off)
		advise(ld, q, LM_FIELD_MIN_TIMEOUT, off);
	if (is_off)
		advise(ld, q, LM_FIELD_FAIR_TIMEOUT, off);
	if (!q->timeout_below)
		advise(ld, q, LM_FIELD_FAIR_THRESHOLD,
		       "does nothing without a <fairSharePreemptionTimeout>");
	if (q->source[LM_FIELD_PREEMPTABLE] &&
	    q->opts.flags & LM_QUEUE_NO_PREEMPT &&
	    strcasestr(q->source[LM_FIELD_PREEMPTABLE]->text, "true"))
		advise(ld, q, LM_FIELD_PREEMPTABLE,
		       "does nothing: a \"false\" here or on an ancestor wins");
}

static bool is_star(const char *text, size_t len)
{
	size_t blanks = strspn(text, " \t\n\r");

	return blanks < len && text[blanks] == '*' &&
	       blanks + 1 + strspn(text + blanks + 1, " \t\n\r") >= len;
}

/* An ACL is "users groups". If it is not written, only root's is open. */
static bool admits_all(const struct lm_declared *q, const char *acl)
{
	size_t users;

	if (!acl)
		return !q->parent;
	users = strcspn(acl, " ");
	return is_star(acl, users) || is_star(acl + users, strlen(acl + users));
}

static void advise_acl(struct lm_loader *ld, const struct lm_declared *q,
		       enum lm_field field, const char *acl)
{
	if (!acl || admits_all(q, acl))
		return;
	for (const struct lm_declared *up = q; up; up = up->parent) {
		bool submit = field == LM_FIELD_SUBMIT_ACL &&
			      admits_all(up, up->info.submit_acl);

		if (!submit && !admits_all(up, up->info.admin_acl))
			continue;
		lm_caution(ld, q->source[field],
			   "<%s> of %s shuts nobody out: everyone may %s %s",
			   q->source[field]->name, q->opts.name,
			   submit ? "submit to" :
				    "administer, and so submit to,",
			   up->opts.name);
		return;
	}
}

static void advise_sizes(struct lm_loader *ld, const struct lm_declared *q)
{
	const struct lm_queue_opts *opts = &q->opts;

	for (int i = 0; i < ld->h->resources.nr; i++) {
		if (opts->min.v[i] > opts->max.amount.v[i])
			lm_caution(
				ld, q->source[LM_FIELD_MIN],
				"<minResources> of %s is above its maximum of %s, which is raised to match",
				opts->name, ld->h->resources.name[i]);
	}
	if (!lm_declared_is_parent(q))
		advise(ld, q, LM_FIELD_MAX_CHILD,
		       "does nothing: the queue is a leaf; add type=\"parent\"");
}

static void advise_root_default(struct lm_loader *ld, enum lm_field field,
				const char *own)
{
	const struct lm_xml *source = ld->h->defaults.source[field];

	if (source && !ld->h->root->source[field])
		lm_caution(
			ld, source,
			"<%s> applies to root too, so it caps the whole cluster; give root its own <%s>",
			source->name, own);
}

static void advise_root(struct lm_loader *ld, const struct lm_declared *root)
{
	const struct lm_queue_opts *defaults = &ld->h->defaults.opts;
	const char *clash = lm_policy_clash(root->opts.policy, defaults->policy,
					    false);

	if (root->opts.weight != 1)
		advise(ld, root, LM_FIELD_WEIGHT,
		       "does nothing: it has no siblings");
	advise(ld, root, LM_FIELD_MASTER_SHARE,
	       "does nothing; did you mean <queueMaxAMShareDefault>?");
	if (clash)
		lm_caution(ld, root->source[LM_FIELD_POLICY],
			   "no queue can be made on demand below root: %s",
			   clash);
	if (defaults->max_running_apps != LM_UNLIMITED)
		advise_root_default(ld, LM_FIELD_MAX_APPS, "maxRunningApps");
	advise_root_default(ld, LM_FIELD_MAX, "maxResources");
}

void lm_advise_queues(struct lm_loader *ld)
{
	bool is_off = ld->site && !ld->preempts;
	struct lm_declared *q;

	advise_root(ld, ld->h->root);
	for (q = ld->h->root; q; q = q->next)
		mark_preemption(q);
	for (q = ld->h->root; q; q = q->next) {
		if (q->dropped)
			continue;
		advise_preemption(ld, q, is_off);
		advise_acl(ld, q, LM_FIELD_SUBMIT_ACL, q->info.submit_acl);
		advise_acl(ld, q, LM_FIELD_ADMIN_ACL, q->info.admin_acl);
		advise_sizes(ld, q);
	}
}
