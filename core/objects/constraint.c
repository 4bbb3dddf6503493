// SPDX-License-Identifier: Apache-2.0
/* Whether a node meets a request's rules. */
#include "core/objects/sched.h"

void lm_constraint_join(struct lm_shapes *shapes, struct lm_constraint *c,
			int sign)
{
	u32 spare = ~(shapes->rule_bits | (2 * LM_OTHER_RULES - 1));

	if (!c || (c->shapes += sign) != (sign > 0))
		return;
	if (sign > 0)
		c->bit = c->nr_value_rules + c->nr_tag_rules ?
				 (spare & -spare) ?: LM_OTHER_RULES :
				 LM_NO_RULES;
	lm_list_del(&c->link);
	c->serial = ++shapes->last_serial;
	if (c->bit == LM_OTHER_RULES && sign > 0)
		lm_list_add(&c->link, &shapes->others);
	if (c->bit <= LM_OTHER_RULES)
		return;
	shapes->rule_bits ^= c->bit;
	shapes->rules[__builtin_ctz(c->bit)] = c;
	shapes->rules_generation += c->nr_value_rules > 0;
}

void lm_constraint_put(struct lm_sched *s, struct lm_constraint *c)
{
	if (!c || --c->refs)
		return;
	lm_map_remove(&s->global->shapes.constraints,
		      lm_hash_bytes(c->bytes, c->size), c);
	lm_free(c);
}

bool lm_constraint_has_tag(const struct lm_constraint *c, const char *tag)
{
	for (u32 i = 0; c && i < c->nr_tags; i++)
		if (!strcmp(c->tags[i], tag))
			return true;
	return false;
}

bool lm_value_passes(const struct lm_value_rule *rule, const char *value)
{
	const char *listed = rule->values;

	for (u32 i = 0; value && i < rule->nr_values; i++) {
		if (!strcmp(listed, value))
			return !rule->none_of;
		listed = lm_next_string(listed);
	}
	return rule->none_of;
}

static const char *value_of(const struct lm_attributes *all, const char *name)
{
	for (const char *at = all->pairs; at < all->pairs + all->size;
	     at = lm_next_string(lm_next_string(at)))
		if (!strcmp(at, name))
			return lm_next_string(at);
	return NULL;
}

const struct lm_value_rule *lm_value_rule_broken(
	const struct lm_constraint *c, const struct lm_attributes *attributes)
{
	for (u32 i = 0; i < c->nr_value_rules; i++) {
		const struct lm_value_rule *rule = &c->value_rules[i];

		if (!lm_value_passes(rule, value_of(attributes, rule->name)))
			return rule;
	}
	return NULL;
}

static bool same_pairs(const void *left, const void *right)
{
	const struct lm_attributes *a = left, *b = right;

	return a->size == b->size && !memcmp(a->pairs, b->pairs, a->size);
}

struct lm_attributes *lm_attributes_intern(struct lm_sched *s,
					   struct lm_attributes *made)
{
	struct lm_hash *map = &s->global->shapes.attributes;
	struct lm_attributes *known;

	made->hash = lm_hash_bytes(made->pairs, made->size);
	known = lm_map_match(map, made->hash, same_pairs, made);
	if (known || lm_map_reserve(map, 1))
		lm_free(made);
	else
		lm_map_insert(map, made->hash, known = made);
	if (known)
		known->refs++;
	return known;
}

void lm_attributes_put(struct lm_sched *s, struct lm_attributes *attributes)
{
	if (--attributes->refs)
		return;
	lm_map_remove(&s->global->shapes.attributes, attributes->hash,
		      attributes);
	lm_free(attributes);
}

bool lm_attributes_exist(const struct lm_sched *s,
			 const struct lm_constraint *c)
{
	const struct lm_attributes *each;

	lm_map_for_each(each, &s->global->shapes.attributes)
		if (!c || !lm_value_rule_broken(c, each))
			return true;
	return false;
}

s64 lm_count_tagged(void *ctx, struct lm_node *node, const char *tag,
		    const struct lm_app *app)
{
	struct lm_container *c;
	struct lm_hold *hold;
	s64 count = 0;

	if (node->tag_bits & lm_tag_bit(tag)) {
		node->tag_bits = 0;
		lm_list_for_each(c, &node->containers, node_link) {
			const struct lm_constraint *its =
				c->shape->form.constraint;

			if (!its || !c->app)
				continue;
			node->tag_bits |= its->tag_bits;
			count += lm_constraint_has_tag(its, tag) &&
				 (!app || c->app->home == app->home);
		}
	}
	lm_list_for_each(hold, &node->holds, link)
		count += lm_hold_is_earmark(hold) && hold->app != ctx &&
			 (!app || hold->app->home == app->home) &&
			 lm_constraint_has_tag(
				 hold->req->shape->form.constraint, tag);
	return count;
}

/* It stops once the count cannot change the answer. A walk over nodes counts each rack once. */
static s64 count_for(const struct lm_constraint *c, u32 index,
		     const struct lm_node *node, const struct lm_app *app,
		     lm_tag_count_fn count, void *ctx)
{
	const struct lm_tag_rule *rule = &c->tag_rules[index];
	s64 enough = rule->most == INT32_MAX ? rule->least : rule->most + 1;
	struct lm_tag_count now = { rule, app, ctx, c->serial, 0 };
	struct lm_tag_count *last = &node->rack->counted;
	struct lm_node *other;

	if (!(rule->flags & LM_RULE_RACK))
		return count(ctx, (struct lm_node *)node, rule->tag, app);
	if (!memcmp(last, &now, offsetof(struct lm_tag_count, sum)))
		return last->sum;
	lm_for_each_node_at(other, node->rack) {
		if (now.sum >= enough)
			break;
		now.sum += count(ctx, other, rule->tag, app);
	}
	if (count == lm_count_tagged)
		*last = now;
	return now.sum;
}

const struct lm_tag_rule *lm_tag_rule_broken(const struct lm_request_state *req,
					     const struct lm_node *node,
					     lm_tag_count_fn count, void *ctx)
{
	const struct lm_constraint *c = req->shape->form.constraint;

	for (u32 i = 0; i < c->nr_tag_rules; i++) {
		const struct lm_tag_rule *rule = &c->tag_rules[i];
		s64 sum = count_for(c, i, node,
				    rule->flags & LM_RULE_ANY_APP ? NULL :
								    req->app,
				    count, ctx);

		if (sum < rule->least || sum > rule->most)
			return rule;
	}
	return NULL;
}

/*
 * Whether the tags around @node break @c whoever asks. If all applications together
 * have too few of a tag, then so has any one of them.
 */
static bool rules_out_all(const struct lm_constraint *c,
			  const struct lm_node *node)
{
	for (u32 i = 0; i < c->nr_tag_rules; i++) {
		const struct lm_tag_rule *rule = &c->tag_rules[i];
		bool any_app = rule->flags & LM_RULE_ANY_APP;
		s64 sum;

		if (!any_app && !rule->least)
			continue;
		sum = count_for(c, i, node, NULL, lm_count_tagged, NULL);
		if (sum < rule->least || (any_app && sum > rule->most))
			return true;
	}
	return false;
}

/* They are tried against each set once, for as long as they break them all. */
static bool breaks_others(const struct lm_shapes *shapes,
			  struct lm_attributes *attributes)
{
	for (struct lm_list *at = shapes->others.prev; at != &shapes->others;
	     at = at->prev) {
		const struct lm_constraint *c =
			container_of(at, struct lm_constraint, link);

		if (c->serial <= attributes->rules_broken)
			break;
		if (!lm_value_rule_broken(c, attributes))
			return false;
	}
	attributes->rules_broken = shapes->last_serial;
	return true;
}

u32 lm_rules_refused(const struct lm_sched *s, struct lm_node *node, u32 bits)
{
	const struct lm_shapes *shapes = &s->global->shapes;
	u32 bit, refused = 0;

	if ((bits & LM_OTHER_RULES) && breaks_others(shapes, node->attributes))
		refused = LM_OTHER_RULES;
	lm_for_each_bit(bit, bits & shapes->rule_bits)
		if (lm_value_rule_broken(shapes->rules[bit],
					 node->attributes) ||
		    rules_out_all(shapes->rules[bit], node))
			refused |= 1U << bit;
	return refused;
}
