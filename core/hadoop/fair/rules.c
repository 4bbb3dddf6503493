// SPDX-License-Identifier: Apache-2.0
/* Reads <queuePlacementPolicy>, or builds the rules that stand in for it. */
#include "core/hadoop/fair/fair.h"
#include "core/hadoop/property/property.h"

#define NESTED "nestedUserQueue"

static const char *const rule_names[] = {
	[LM_RULE_SPECIFIED] = "specified",
	[LM_RULE_USER] = "user",
	[LM_RULE_PRIMARY_GROUP] = "primaryGroup",
	[LM_RULE_SECONDARY_GROUP] = "secondaryGroupExistingQueue",
	[LM_RULE_DEFAULT] = "default",
	[LM_RULE_REJECT] = "reject",
};

static bool is_rule(const struct lm_xml *element)
{
	return !strcasecmp(element->name, "rule");
}

static const char *name_of(const struct lm_xml *element)
{
	const char *name = lm_xml_attr(element, "name");

	return name ? name : "";
}

/* Whether, to Hadoop, @rule decides every application, so must be the last. */
static bool ends_list(const struct lm_rule *rule)
{
	if (rule->kind == LM_RULE_REJECT)
		return true;
	if (rule->kind == LM_RULE_SPECIFIED ||
	    rule->kind == LM_RULE_SECONDARY_GROUP)
		return false;
	return rule->create && (!rule->parent || ends_list(rule->parent));
}

static int describe(struct lm_loader *ld, struct lm_rule *rule)
{
	const struct lm_rule *parent = rule->parent;

	rule->text = lm_store_printf(
		&ld->h->store, "%s%s%s%s%s%s%s", rule_names[rule->kind],
		rule->queue ? " " : "", rule->queue ? rule->queue : "",
		rule->create ? "" : " if declared", parent ? ", below (" : "",
		parent ? parent->text : "", parent ? ")" : "");
	return rule->text ? 0 : -ENOMEM;
}

static int read_kind(struct lm_loader *ld, const struct lm_xml *element,
		     struct lm_rule *rule)
{
	struct lm_guess guess = { .word = name_of(element) };

	rule->kind = LM_RULE_USER;
	if (lm_text_is(guess.word, NESTED))
		return 0;
	lm_guess_try(&guess, NESTED);
	for (rule->kind = 0; rule->kind < ARRAY_SIZE(rule_names);
	     rule->kind++) {
		if (lm_text_is(guess.word, rule_names[rule->kind]))
			return 0;
		lm_guess_try(&guess, rule_names[rule->kind]);
	}
	if (!*guess.word)
		return lm_bad(ld, element, "<rule> needs a name=\"...\"");
	if (guess.best)
		return lm_bad(ld, element,
			      "no rule is named '%s'; did you mean '%s'?",
			      guess.word, guess.best);
	return lm_bad(ld, element, "no rule is named '%.64s'", guess.word);
}

static void read_create(struct lm_loader *ld, const struct lm_xml *element,
			struct lm_rule *rule)
{
	const char *create = lm_xml_attr(element, "create");

	rule->create = !create || !*create || !strcasecmp(create, "true");
	if (!rule->create && strcasecmp(create, "false") != 0)
		lm_caution(ld, element, "create=\"%.32s\" counts as false",
			   create);
}

static int read_queue(struct lm_loader *ld, const struct lm_xml *element,
		      struct lm_rule *rule)
{
	const char *name = lm_xml_attr(element, "queue");
	char full[LM_MAX_NAME];

	if (!name || !*name)
		name = "default";
	if (!lm_path_from_root(full, name))
		return lm_too_big(ld, element, LM_MAX_NAME - 1,
				  "bytes in a queue's full name");
	if (!lm_path_is_tidy(name)) {
		lm_caution(
			ld, element,
			"queue=\"%s\" counts as root.default: it starts or ends with a period or a space",
			name);
		lm_path_from_root(full, "default");
	}
	rule->queue = lm_store_copy(&ld->h->store, full);
	return rule->queue ? 0 : -ENOMEM;
}

static void advise_queue(struct lm_loader *ld, const struct lm_xml *element,
			 const struct lm_rule *rule)
{
	const struct lm_declared *q = lm_catalog_find(&ld->h->by_name,
						      rule->queue);
	bool is_nested = is_rule(element->parent);

	if (!q && !rule->create)
		lm_caution(ld, element,
			   "this rule never applies: %s is not declared",
			   rule->queue);
	else if (q && is_nested && !lm_declared_is_parent(q))
		lm_caution(
			ld, element,
			"this rule never applies: %s is a leaf; add type=\"parent\" to it",
			rule->queue);
	else if (q && !is_nested && lm_declared_is_parent(q))
		lm_caution(
			ld, element,
			"this rule rejects all that reach it: %s is a parent",
			rule->queue);
}

/* Reads all but the parent rule. */
static int read_plain(struct lm_loader *ld, const struct lm_xml *element,
		      struct lm_rule *rule)
{
	int err = read_kind(ld, element, rule);

	if (err)
		return err;
	read_create(ld, element, rule);
	lm_advise_attrs(ld, element, "create",
			rule->kind == LM_RULE_DEFAULT ? "queue" : NULL);
	if (rule->kind != LM_RULE_DEFAULT)
		return 0;
	err = read_queue(ld, element, rule);
	if (!err)
		advise_queue(ld, element, rule);
	return err;
}

static int read_parent(struct lm_loader *ld, const struct lm_xml *element,
		       struct lm_rule *child)
{
	struct lm_rule *rule = lm_store_alloc(&ld->h->store, sizeof(*rule));
	int err = rule ? read_plain(ld, element, rule) : -ENOMEM;

	if (err)
		return err;
	if (child->kind == LM_RULE_SPECIFIED ||
	    child->kind == LM_RULE_DEFAULT || child->kind == LM_RULE_REJECT ||
	    rule->kind == LM_RULE_REJECT || rule->kind == child->kind ||
	    lm_text_is(name_of(element), NESTED))
		return lm_bad(ld, element,
			      "the rule '%s' cannot be inside the rule '%s'",
			      name_of(element), name_of(element->parent));
	for (const struct lm_xml *e = element->child; e; e = e->next)
		lm_advise_ignored(ld, e);
	child->parent = rule;
	return describe(ld, rule);
}

static int read_rule(struct lm_loader *ld, const struct lm_xml *element,
		     struct lm_rule *rule)
{
	const struct lm_xml *parent = NULL;
	int err = read_plain(ld, element, rule);

	for (const struct lm_xml *e = element->child; e; e = e->next) {
		if (is_rule(e)) {
			lm_field_replaced(ld, parent, e);
			parent = e;
		} else {
			lm_advise_ignored(ld, e);
		}
	}
	if (!err && parent)
		err = read_parent(ld, parent, rule);
	if (!err && !parent && lm_text_is(name_of(element), NESTED))
		err = lm_bad(
			ld, element,
			"the rule '" NESTED
			"' needs a rule inside it, to choose the parent queue");
	return err ? err : describe(ld, rule);
}

static int unreachable(struct lm_loader *ld, const struct lm_xml *element,
		       const struct lm_xml *end)
{
	struct lm_error cause;

	lm_refuse(
		&cause,
		"this placement rule can never be reached: '%s' of line %ld ends the list%s",
		name_of(end), end->line,
		lm_text_is(name_of(end), "reject") ?
			"" :
			", unless it has create=\"false\"");
	if (!lm_property_bool(ld, LM_FAIR "no-terminal-rule.check", false))
		return lm_bad(ld, element, "%s", cause.text);
	lm_caution(ld, element, "%s", cause.text);
	return 0;
}

static int read_list(struct lm_loader *ld, const struct lm_xml *policy)
{
	const struct lm_xml *last = NULL;
	struct lm_hadoop *h = ld->h;
	bool ended = false;

	if (policy->is_empty)
		return lm_bad(ld, policy, "<%s> is empty", policy->name);
	for (const struct lm_xml *e = policy->child; e; e = e->next) {
		int err;

		if (!is_rule(e)) {
			lm_advise_ignored(ld, e);
			continue;
		}
		if (h->nr_rules == LM_MAX_RULES)
			return lm_too_big(ld, e, LM_MAX_RULES, "rules");
		err = read_rule(ld, e, &h->rules[h->nr_rules]);
		if (!err && ended)
			err = unreachable(ld, e, last);
		if (err)
			return err;
		ended = ends_list(&h->rules[h->nr_rules++]);
		last = e;
	}
	if (last && !ended)
		return lm_bad(
			ld, last,
			"an application could get past the last placement rule; end with 'default' or 'reject'");
	if (!last)
		lm_caution(ld, policy, "<%s> is ignored: it has no rule",
			   policy->name);
	return 0;
}

static int add_rule(struct lm_loader *ld, enum lm_rule_kind kind, bool create)
{
	struct lm_rule *rule = &ld->h->rules[ld->h->nr_rules++];

	rule->kind = kind;
	rule->create = create;
	rule->queue = kind == LM_RULE_DEFAULT ? "root.default" : NULL;
	return describe(ld, rule);
}

int lm_rules_read(struct lm_loader *ld, const struct lm_xml *policy)
{
	const char *creates = LM_FAIR "allow-undeclared-pools";
	const char *by_user = LM_FAIR "user-as-default-queue";
	const char *why = "the allocation file has a <queuePlacementPolicy>";
	int err = policy ? read_list(ld, policy) : 0;
	bool create, user;

	if (err)
		return err;
	if (ld->h->nr_rules) {
		lm_property_ignored(ld, creates, why);
		lm_property_ignored(ld, by_user, why);
		return 0;
	}
	create = lm_property_bool(ld, creates, true);
	user = lm_property_bool(ld, by_user, true);
	err = add_rule(ld, LM_RULE_SPECIFIED, create);
	if (!err && user)
		err = add_rule(ld, LM_RULE_USER, create);
	if (!err && !(user && create))
		err = add_rule(ld, LM_RULE_DEFAULT, true);
	return err;
}
