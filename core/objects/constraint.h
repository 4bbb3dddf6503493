/* SPDX-License-Identifier: Apache-2.0 */
/*
 * A request's tags and rules. Each set of rules in use has a bit in
 * LM_MASK_ACCEPT, so a pick passes over all the requests that the node's attributes
 * and tags rule out. When the bits run out, further sets share LM_OTHER_RULES.
 */
#ifndef CORE_OBJECTS_CONSTRAINT_H
#define CORE_OBJECTS_CONSTRAINT_H

#include "core/lib/list.h"

struct lm_app;
struct lm_node;
struct lm_request_state;
struct lm_shapes;

/* @values are @nr_values strings, one after another. */
struct lm_value_rule {
	const char *name;
	const char *values;
	u32 nr_values;
	bool none_of;
};

/**
 * struct lm_constraint - interned; the first five are guarded by lm_global.lock
 * @shapes: Those that have it and some request. While there are any, it has @bit.
 * @link: In lm_shapes.others. @serial rises along that list.
 * @bytes: All of the rest, written out. The strings point into it.
 */
struct lm_constraint {
	u32 refs, shapes, bit;
	struct lm_list link;
	u64 serial;
	u64 tag_bits;
	u32 nr_tags, nr_value_rules, nr_tag_rules;
	const char *tags[LM_MAX_TAGS];
	struct lm_value_rule value_rules[LM_MAX_REQUEST_RULES];
	struct lm_tag_rule tag_rules[LM_MAX_REQUEST_RULES];
	size_t size;
	char bytes[];
};

/**
 * struct lm_attributes - interned, so that like nodes are judged once; guarded by lm_global.lock
 * @rules_broken: They break all of lm_shapes.others up to this serial.
 * @pairs: A name, then its value, and so on, for @size bytes.
 */
struct lm_attributes {
	u32 refs;
	u64 hash, rules_broken;
	size_t size;
	char pairs[];
};

static inline const char *lm_next_string(const char *string)
{
	return string + strlen(string) + 1;
}

static inline u64 lm_tag_bit(const char *tag)
{
	return 1ULL << lm_hash_text(tag) % 64;
}

/* @c may be NULL, here and in the next two. */
void lm_constraint_join(struct lm_shapes *shapes, struct lm_constraint *c,
			int sign);
void lm_constraint_put(struct lm_sched *s, struct lm_constraint *c);
bool lm_constraint_has_tag(const struct lm_constraint *c, const char *tag);

/* Return: a reference to the like of @made, which it takes over; or NULL if memory ran out. */
struct lm_attributes *lm_attributes_intern(struct lm_sched *s,
					   struct lm_attributes *made);
void lm_attributes_put(struct lm_sched *s, struct lm_attributes *attributes);

/* False if no node has the attributes that @c, which may be NULL, asks for. */
bool lm_attributes_exist(const struct lm_sched *s,
			 const struct lm_constraint *c);

/* @value is NULL if the node lacks the attribute. */
bool lm_value_passes(const struct lm_value_rule *rule, const char *value);

/* Return: the first of @c's rules that these @attributes break, or NULL. */
const struct lm_value_rule *lm_value_rule_broken(
	const struct lm_constraint *c, const struct lm_attributes *attributes);

/* Return: how many on @node have @tag. With an @app, only its own are counted. */
typedef s64 (*lm_tag_count_fn)(void *ctx, struct lm_node *node, const char *tag,
			       const struct lm_app *app);

/* Counts what runs, and the earmarks but those of @ctx, an application or NULL. */
s64 lm_count_tagged(void *ctx, struct lm_node *node, const char *tag,
		    const struct lm_app *app);

/* Return: the first of @req's rules that the tags around @node break, or NULL. */
const struct lm_tag_rule *lm_tag_rule_broken(const struct lm_request_state *req,
					     const struct lm_node *node,
					     lm_tag_count_fn count, void *ctx);

/* Those of the @bits of rules that no request could meet on @node. */
u32 lm_rules_refused(const struct lm_sched *s, struct lm_node *node, u32 bits);

#endif
