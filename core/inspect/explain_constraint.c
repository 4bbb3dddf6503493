// SPDX-License-Identifier: Apache-2.0
/* Which attribute or tag is in a request's way. */

#include "core/inspect/explain.h"

static struct lm_text value_rule_text(const struct lm_value_rule *rule)
{
	const char *value = rule->values;
	struct lm_text out = lm_format(
		"attribute %s is %s", rule->name,
		rule->nr_values > 1 ? (rule->none_of ? "none of " : "one of ") :
				      (rule->none_of ? "not " : ""));

	for (u32 i = 0; i < rule->nr_values; i++, value = lm_next_string(value))
		out = lm_format("%s%s%s", out.text, i ? ", " : "", value);
	return out;
}

static struct lm_text range_text(const struct lm_tag_rule *rule)
{
	if (rule->most == INT32_MAX)
		return lm_format("at least %d", rule->least);
	if (rule->least)
		return lm_format("%d to %d", rule->least, rule->most);
	return rule->most ? lm_format("at most %d", rule->most) :
			    lm_format("none");
}

static struct lm_text tag_rule_text(const struct lm_tag_rule *rule)
{
	return lm_format("the %s has %s of %s containers with tag %s",
			 rule->flags & LM_RULE_RACK ? "rack" : "node",
			 range_text(rule).text,
			 rule->flags & LM_RULE_ANY_APP ? "all applications'" :
							 "its own",
			 rule->tag);
}

struct lm_text lm_rule_broken_on(const struct lm_node *node,
				 const struct lm_request_state *req)
{
	const struct lm_value_rule *rule = lm_value_rule_broken(
		req->shape->form.constraint, node->attributes);

	if (rule)
		return value_rule_text(rule);
	return tag_rule_text(
		lm_tag_rule_broken(req, node, lm_count_tagged, NULL));
}

void lm_explain_workers_rules(struct lm_sched *s, const struct lm_app *app,
			      struct lm_why *why)
{
	lm_for_each_request(req, s, app) {
		const struct lm_constraint *c = req->shape->form.constraint;

		if (!req->count || !c || !(c->nr_value_rules + c->nr_tag_rules))
			continue;
		for (u32 i = 0; i < c->nr_value_rules; i++)
			lm_and(why, "A worker runs only where %s.",
			       value_rule_text(&c->value_rules[i]).text);
		for (u32 i = 0; i < c->nr_tag_rules; i++)
			lm_and(why, "A worker runs only where %s.",
			       tag_rule_text(&c->tag_rules[i]).text);
		return;
	}
}
