/* SPDX-License-Identifier: Apache-2.0 */
/* Where a container may run: by a node's attributes, and by tags near it. */
#ifndef LEFTMOST_CONSTRAINT_H
#define LEFTMOST_CONSTRAINT_H

#include <leftmost/app.h>

/* A later release may raise these. Past one, a call gives -E2BIG. */
#define LM_MAX_ATTRIBUTES    64 /* of a node */
#define LM_MAX_TAGS	     8 /* of a container */
#define LM_MAX_REQUEST_RULES 8 /* of each kind, in a request */
#define LM_MAX_RULE_VALUES   64 /* in one rule */

struct lm_attribute {
	const char *name;
	const char *value;
};

/**
 * lm_node_set_attributes() - replace all of a node's attributes
 *
 * What runs there runs on. No name is given twice.
 * Return: 0, -ENOENT or -E2BIG.
 */
LM_API int lm_node_set_attributes(struct lm_sched *s, uint64_t node,
				  const struct lm_attribute *attributes,
				  size_t nr, struct lm_error *err);

/* The rule is "is none of", which a node without the attribute passes. */
#define LM_RULE_NONE_OF (1U << 0)

/* The node's attribute @name is one of @values. */
struct lm_attribute_rule {
	const char *name;
	const char *const *values;
	uint32_t nr_values;
	uint32_t flags;
};

#define LM_RULE_RACK	(1U << 1) /* count in the node's rack */
#define LM_RULE_ANY_APP (1U << 2) /* count every application's containers */

/*
 * From @least to @most of the application's containers that are on the node
 * already have @tag, as with YARN's cardinality. So a @most of 0, for a tag that
 * the request has itself, means one to a node. INT32_MAX is no limit.
 */
struct lm_tag_rule {
	const char *tag;
	int32_t least;
	int32_t most;
	uint64_t flags;
};

/**
 * struct lm_request_ext - the rest of a request
 * @tags:      Its containers have these, for others' rules and for its own.
 * @partition: NULL means the application's, and "" the default one. A request that
 *             changes partition starts again, with only the counts now given.
 *
 * A container starts only where all the rules hold. Like the size, these replace
 * the request's earlier ones: lm_ask() clears them.
 */
struct lm_request_ext {
	size_t struct_size;
	const char *const *tags;
	size_t nr_tags;
	const struct lm_attribute_rule *attribute_rules;
	size_t nr_attribute_rules;
	const struct lm_tag_rule *tag_rules;
	size_t nr_tag_rules;
	const char *partition;
};

/**
 * lm_ask_ext() - lm_ask(), with constraints
 * @ext: NULL, or one for each of @requests.
 *
 * Return: lm_ask()'s, -E2BIG past a limit above, -EINVAL if a request's rules
 * contradict each other, -ENXIO (there is no such partition) or -EACCES (the
 * queue may not use it).
 */
LM_API int lm_ask_ext(struct lm_sched *s, uint64_t app,
		      const struct lm_request *requests,
		      const struct lm_request_ext *ext, size_t nr,
		      struct lm_error *err);

/* Replaces a container's tags, as after lm_recover(). Return: 0 or -ENOENT. */
LM_API int lm_container_set_tags(struct lm_sched *s, uint64_t container,
				 const char *const *tags, size_t nr,
				 struct lm_error *err);

#endif
