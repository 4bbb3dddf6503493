// SPDX-License-Identifier: Apache-2.0
/* Checking and copying a caller's attributes, tags and rules. */
#include "core/sched/sched.h"

#define TAG_RULE_FLAGS (LM_RULE_RACK | LM_RULE_ANY_APP)

static int check_count(const void *array, size_t nr, int most, const char *what,
		       struct lm_error *err)
{
	if (nr > (size_t)most)
		return lm_fail(err, -E2BIG, "there are %zu %s; the limit is %d",
			       nr, what, most);
	return nr && !array ?
		       lm_fail(err, -EINVAL, "the %s are missing", what) :
		       0;
}

static int check_name(const char *name, const char *what, struct lm_error *err)
{
	return lm_name_ok(name) ?
		       0 :
		       lm_fail(err, -EINVAL,
			       "one of the %s is empty, or longer than %d bytes",
			       what, LM_MAX_NAME - 1);
}

static int check_names(const char *const *names, size_t nr, int most,
		       const char *what, struct lm_error *err)
{
	int ret = check_count(names, nr, most, what, err);

	for (size_t i = 0; !ret && i < nr; i++)
		ret = check_name(names[i], what, err);
	return ret;
}

static int check_attribute_rule(const struct lm_attribute_rule *rule,
				struct lm_error *err)
{
	if (rule->flags & ~LM_RULE_NONE_OF)
		return lm_fail(err, -EINVAL, "a rule has an unknown flag");
	return check_name(rule->name, "attributes' names", err) ?:
		       check_names(rule->values, rule->nr_values,
				   LM_MAX_RULE_VALUES, "values in a rule", err);
}

static int check_tag_rule(const struct lm_tag_rule *rule, struct lm_error *err)
{
	if ((rule->flags & ~TAG_RULE_FLAGS) || rule->least < 0)
		return lm_fail(
			err, -EINVAL,
			"a rule has an unknown flag or a negative count");
	return check_name(rule->tag, "tags", err);
}

static int check_ext(const struct lm_request_ext *ext, struct lm_error *err)
{
	int ret = check_names(ext->tags, ext->nr_tags, LM_MAX_TAGS, "tags",
			      err);

	ret = ret   ?:
		      check_count(ext->attribute_rules, ext->nr_attribute_rules,
				  LM_MAX_REQUEST_RULES, "rules on attributes",
				  err);
	ret = ret   ?:
		      check_count(ext->tag_rules, ext->nr_tag_rules,
				  LM_MAX_REQUEST_RULES, "rules on tags", err);
	for (size_t i = 0; !ret && i < ext->nr_attribute_rules; i++)
		ret = check_attribute_rule(&ext->attribute_rules[i], err);
	for (size_t i = 0; !ret && i < ext->nr_tag_rules; i++)
		ret = check_tag_rule(&ext->tag_rules[i], err);
	return ret;
}

/* With no @bytes it only measures. */
struct writer {
	char *bytes;
	size_t size;
};

static const char *append(struct writer *w, const void *data, size_t size)
{
	w->size += size;
	return w->bytes ? memcpy(w->bytes + w->size - size, data, size) : NULL;
}

static const char *append_string(struct writer *w, const char *string)
{
	return append(w, string, strlen(string) + 1);
}

static void write_out(struct lm_constraint *c, struct writer *w,
		      const struct lm_request_ext *ext)
{
	const u8 counts[] = { ext->nr_tags, ext->nr_attribute_rules,
			      ext->nr_tag_rules };

	c->nr_tags = ext->nr_tags;
	c->nr_value_rules = ext->nr_attribute_rules;
	c->nr_tag_rules = ext->nr_tag_rules;
	append(w, counts, sizeof(counts));
	for (u32 i = 0; i < c->nr_tags; i++) {
		c->tags[i] = append_string(w, ext->tags[i]);
		c->tag_bits |= lm_tag_bit(ext->tags[i]);
	}
	for (u32 i = 0; i < c->nr_value_rules; i++) {
		const struct lm_attribute_rule *rule = &ext->attribute_rules[i];
		const u8 numbers[] = { rule->nr_values, rule->flags };
		const char *name;

		append(w, numbers, sizeof(numbers));
		name = append_string(w, rule->name);
		c->value_rules[i] = (struct lm_value_rule){
			name, name ? lm_next_string(name) : NULL,
			rule->nr_values, rule->flags & LM_RULE_NONE_OF
		};
		for (u32 v = 0; v < rule->nr_values; v++)
			append_string(w, rule->values[v]);
	}
	for (u32 i = 0; i < c->nr_tag_rules; i++) {
		const struct lm_tag_rule *rule = &ext->tag_rules[i];
		const s32 numbers[] = { rule->least, rule->most, rule->flags };

		append(w, numbers, sizeof(numbers));
		c->tag_rules[i] = *rule;
		c->tag_rules[i].tag = append_string(w, rule->tag);
	}
	c->size = w->size;
}

static bool some_value_passes_all(const struct lm_constraint *c,
				  const struct lm_value_rule *rule)
{
	const char *value = rule->values;

	for (u32 v = 0; v < rule->nr_values; v++) {
		bool passes = true;

		for (u32 i = 0; i < c->nr_value_rules; i++)
			passes &= strcmp(c->value_rules[i].name, rule->name) !=
					  0 ||
				  lm_value_passes(&c->value_rules[i], value);
		if (passes)
			return true;
		value = lm_next_string(value);
	}
	return rule->none_of;
}

static int check_consistent(const struct lm_constraint *c, struct lm_error *err)
{
	for (u32 i = 0; i < c->nr_value_rules; i++)
		if (!some_value_passes_all(c, &c->value_rules[i]))
			return lm_fail(
				err, -EINVAL,
				"no value of attribute '%s' meets all its rules",
				c->value_rules[i].name);
	/* Each flag widens what is counted. */
	for (u32 i = 0; i < c->nr_tag_rules * c->nr_tag_rules; i++) {
		const struct lm_tag_rule *narrow =
			&c->tag_rules[i / c->nr_tag_rules];
		const struct lm_tag_rule *wide =
			&c->tag_rules[i % c->nr_tag_rules];

		if (!(narrow->flags & ~wide->flags) &&
		    narrow->least > wide->most &&
		    !strcmp(narrow->tag, wide->tag))
			return lm_fail(
				err, -EINVAL,
				"there cannot be both at least %d and at most %d with tag '%s'",
				narrow->least, wide->most, wide->tag);
	}
	return 0;
}

static bool same_bytes(const void *left, const void *right)
{
	const struct lm_constraint *a = left, *b = right;

	return a->size == b->size && !memcmp(a->bytes, b->bytes, a->size);
}

/* Frees @made, unless it is the first of its kind. */
static int intern(struct lm_sched *s, struct lm_constraint *made,
		  struct lm_constraint **out, struct lm_error *err)
{
	struct lm_hash *map = &s->global->shapes.constraints;
	u64 hash = lm_hash_bytes(made->bytes, made->size);
	struct lm_constraint *c = lm_map_match(map, hash, same_bytes, made);
	int ret = c ? 0 : check_consistent(made, err) ?: lm_map_reserve(map, 1);

	if (c || ret)
		lm_free(made);
	else
		lm_map_insert(map, hash, c = made);
	if (c)
		c->refs++;
	*out = c;
	return ret;
}

/* *@out is a reference, or is left alone if @ext says nothing. */
static int get_constraint(struct lm_sched *s, const struct lm_request_ext *ext,
			  struct lm_constraint **out, struct lm_error *err)
{
	struct lm_constraint measured = { 0 }, *made;
	struct writer w = { 0 };
	int ret = check_ext(ext, err);

	if (ret ||
	    !(ext->nr_tags | ext->nr_attribute_rules | ext->nr_tag_rules))
		return ret;
	write_out(&measured, &w, ext);
	made = lm_zalloc(sizeof(*made) + w.size);
	if (!made)
		return -ENOMEM;
	w = (struct writer){ made->bytes, 0 };
	write_out(made, &w, ext);
	return intern(s, made, out, err);
}

int lm_shape_get_ruled(struct lm_sched *s, struct lm_form form,
		       const struct lm_request_ext *ext, struct lm_shape **out,
		       struct lm_error *err)
{
	int ret;

	form.constraint = NULL;
	ret = ext ? get_constraint(s, ext, &form.constraint, err) : 0;
	if (ret)
		return ret;
	*out = lm_shape_get(s, &form);
	lm_constraint_put(s, form.constraint);
	return *out ? 0 : -ENOMEM;
}

int lm_container_set_tags(struct lm_sched *s, uint64_t id,
			  const char *const *tags, size_t nr,
			  struct lm_error *err)
{
	const struct lm_request_ext ext = { .tags = tags, .nr_tags = nr };
	struct lm_shape *shape = NULL;
	struct lm_container *c;
	int ret;

	if (!s)
		return lm_fail(err, -EINVAL, "the scheduler is missing");
	lm_lock(s);
	c = lm_container_find(s, id);
	ret = c && c->app ?
		      lm_shape_get_ruled(s, c->shape->form, &ext, &shape, err) :
		      lm_fail(err, -ENOENT, "there is no such container");
	if (shape)
		lm_container_reshape(s, c, shape);
	lm_unlock(s);
	return lm_fail_errno(err, ret);
}

static int check_attributes(const struct lm_attribute *given, size_t nr,
			    struct lm_error *err)
{
	int ret = check_count(given, nr, LM_MAX_ATTRIBUTES, "attributes", err);

	for (size_t i = 0; !ret && i < nr; i++) {
		ret = check_name(given[i].name, "attributes' names", err) ?:
			      check_name(given[i].value, "attributes' values",
					 err);
		for (size_t j = 0; !ret && j < i; j++)
			if (!strcmp(given[i].name, given[j].name))
				ret = lm_fail(err, -EINVAL,
					      "attribute '%s' is given twice",
					      given[i].name);
	}
	return ret;
}

static size_t write_pairs(char *bytes, const struct lm_attribute *given,
			  size_t nr)
{
	struct writer w = { bytes, 0 };

	for (size_t i = 0; i < nr; i++) {
		append_string(&w, given[i].name);
		append_string(&w, given[i].value);
	}
	return w.size;
}

int lm_node_set_attributes(struct lm_sched *s, uint64_t id,
			   const struct lm_attribute *given, size_t nr,
			   struct lm_error *err)
{
	int ret = check_attributes(given, nr, err);
	struct lm_attributes *attributes;
	struct lm_node *node;

	if (ret)
		return ret;
	attributes =
		lm_zalloc(sizeof(*attributes) + write_pairs(NULL, given, nr));
	if (!attributes)
		return lm_fail_errno(err, -ENOMEM);
	attributes->size = write_pairs(attributes->pairs, given, nr);
	node = lm_node_lock(&s, id);
	if (!node) {
		lm_free(attributes);
		return lm_fail(err, lm_not_found(s), "there is no such node");
	}
	attributes = lm_attributes_intern(s, attributes);
	if (attributes) {
		lm_attributes_put(s, node->attributes);
		node->attributes = attributes;
		lm_room_resized(s, node);
		s->cluster.generation++;
		s->cluster.room_generation++;
	}
	lm_unlock(s);
	return lm_fail_errno(err, attributes ? 0 : -ENOMEM);
}
