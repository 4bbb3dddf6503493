// SPDX-License-Identifier: Apache-2.0
/* Queue mappings in JSON, which Hadoop's converter from FairScheduler writes. */
#include <jansson.h>
#include <stdio.h>

#include "core/hadoop/capacity/capacity.h"

#define INLINE	LM_CAPACITY "mapping-rule-json"
#define IN_FILE INLINE "-file"

/* @path follows parentQueue if @nests. NULL means that the rule gives it. */
static const struct policy {
	const char *name;
	const char *path;
	enum lm_action action;
	bool nests;
} policies[] = {
	{ "specified", "%specified", LM_ACTION_PLACE, false },
	{ "user", "%user", LM_ACTION_PLACE, true },
	{ "primaryGroup", "%primary_group", LM_ACTION_PLACE, true },
	{ "secondaryGroup", "%secondary_group", LM_ACTION_PLACE, true },
	{ "primaryGroupUser", "%primary_group.%user", LM_ACTION_PLACE, true },
	{ "secondaryGroupUser", "%secondary_group.%user", LM_ACTION_PLACE,
	  true },
	{ "applicationName", "%application", LM_ACTION_PLACE, true },
	{ "defaultQueue", "%default", LM_ACTION_PLACE, false },
	{ "custom", NULL, LM_ACTION_PLACE, false },
	{ "setDefaultQueue", NULL, LM_ACTION_SET_DEFAULT, false },
	{ "reject", "", LM_ACTION_REJECT, false },
};

/* One rule, as written. */
struct rule {
	const char *type;
	const char *matches;
	const char *policy;
	const char *parent;
	const char *fallback;
	const char *value;
	const char *custom;
	int create;
};

static const struct policy *find_policy(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(policies); i++) {
		if (lm_text_is(name, policies[i].name))
			return &policies[i];
	}
	return NULL;
}

/* Fills in all of @m but its path. Return: what is wrong, or NULL. */
static const char *interpret(const struct rule *rule,
			     const struct policy *policy, struct lm_mapping *m)
{
	bool anyone = lm_text_is(rule->matches, "*");

	if (!policy)
		return "its policy is unknown";
	if (!*rule->matches)
		return "\"matches\" is empty";
	if (lm_text_is(rule->type, "user"))
		m->match = anyone ? LM_MATCH_ALL : LM_MATCH_USER;
	else if (lm_text_is(rule->type, "application"))
		m->match = LM_MATCH_NAME;
	else if (lm_text_is(rule->type, "group") && !anyone)
		m->match = LM_MATCH_GROUP;
	else
		return "its type must be user, application, or group with a name to match";
	if (lm_text_is(rule->fallback, "placeDefault"))
		m->fallback = LM_ACTION_DEFAULT;
	else if (lm_text_is(rule->fallback, "reject"))
		m->fallback = LM_ACTION_REJECT;
	else if (!lm_text_is(rule->fallback, "skip"))
		return "its fallbackResult must be skip, placeDefault or reject";
	m->subject = rule->matches;
	m->action = policy->action;
	m->create = rule->create && !lm_text_is(policy->name, "defaultQueue");
	m->path = policy->path		       ? policy->path :
		  m->action == LM_ACTION_PLACE ? rule->custom :
						 rule->value;
	return m->path ? NULL : "its policy needs a customPlacement or a value";
}

static void read_rule(struct lm_loader *ld, const char *key, size_t index,
		      json_t *json)
{
	struct rule rule = { .fallback = "skip", .create = true };
	const struct policy *policy = NULL;
	struct lm_mapping m = { 0 };
	char path[2 * LM_MAX_NAME];
	json_error_t error;
	const char *fault = error.text;

	if (!json_unpack_ex(
		    json, &error, 0, "{s:s, s:s, s:s, s?s, s?s, s?s, s?s, s?b}",
		    "type", &rule.type, "matches", &rule.matches, "policy",
		    &rule.policy, "parentQueue", &rule.parent, "fallbackResult",
		    &rule.fallback, "value", &rule.value, "customPlacement",
		    &rule.custom, "create", &rule.create)) {
		policy = find_policy(rule.policy);
		fault = interpret(&rule, policy, &m);
	}
	if (fault) {
		lm_property_bad(ld, key, "is wrong in rule %zu: %s", index + 1,
				fault);
		return;
	}
	if (policy->nests && rule.parent) {
		snprintf(path, sizeof(path), "%s.%s", rule.parent, m.path);
		m.path = path;
	}
	lm_mapping_add(ld, key, m);
}

void lm_mappings_read_json(struct lm_loader *ld)
{
	const char *text = lm_property_text(ld, INLINE);
	const char *name = lm_property_text(ld, IN_FILE);
	const char *key = text ? INLINE : IN_FILE, *path;
	json_t *json, *rules, *rule;
	json_error_t error;
	size_t i;

	if (!text && !name)
		return;
	path = text ? NULL : lm_properties_locate(ld, name);
	if (!text && !path) {
		lm_property_ignored(
			ld, key,
			"there is no such local file, so there are no mappings");
		return;
	}
	if (text)
		lm_property_ignored(ld, IN_FILE, "mapping-rule-json wins");
	json = text ? json_loads(text, 0, &error) :
		      json_load_file(path, 0, &error);
	rules = json_object_get(json, "rules");
	if (!json)
		lm_property_bad(ld, key, "has bad JSON in its line %d: %s",
				error.line, error.text);
	else if (!json_is_array(rules))
		lm_property_bad(ld, key, "needs an array named \"rules\"");
	json_array_foreach(rules, i, rule) {
		if (!ld->failed)
			read_rule(ld, key, i, rule);
	}
	json_decref(json);
}
