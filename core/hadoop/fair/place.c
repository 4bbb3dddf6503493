// SPDX-License-Identifier: Apache-2.0
/* Runs FairScheduler's placement rules for one application. */
#include <leftmost/stats.h>
#include <stdio.h>

#include "core/hadoop/fair/fair.h"

/* What a rule returns, if not an error. */
enum { SKIPPED, PLACED };

enum role { ABSENT, LEAF, PARENT };

struct placing {
	const struct lm_hadoop *h;
	struct lm_sched *s;
	const struct lm_submission *submission;
	const char *user;
	struct lm_error *err;
};

static int reject(const struct placing *p, const char *subject,
		  const char *cause)
{
	lm_refuse(p->err, "rejected for user %.64s: '%.255s' %s", p->user,
		  subject, cause);
	return -EACCES;
}

static int too_long(const struct placing *p, const char *name)
{
	return reject(p, name, "makes too long a name for a queue");
}

static bool is_declared(const struct placing *p, const char *queue)
{
	const struct lm_declared *q = lm_catalog_find(&p->h->by_name, queue);

	return q && !q->dropped;
}

/* Looks in the file first, then among the queues that were made on demand. */
static enum role role_of(const struct placing *p, const char *queue)
{
	const struct lm_declared *q = lm_catalog_find(&p->h->by_name, queue);
	struct lm_queue_stats stats = LM_INIT(lm_queue_stats, .is_leaf = 0);

	if (q && !q->dropped)
		return lm_declared_is_parent(q) ? PARENT : LEAF;
	if (lm_queue_stats(p->s, queue, &stats))
		return ABSENT;
	return stats.is_leaf ? LEAF : PARENT;
}

/* Names the queue of a user or group. @parent may be empty. */
static bool name_after(char queue[LM_MAX_NAME], const char *parent,
		       const char *person)
{
	char copy[LM_MAX_NAME], own[LM_MAX_NAME], name[2 * LM_MAX_NAME];

	if (snprintf(copy, sizeof(copy), "%s", person) >= LM_MAX_NAME ||
	    !lm_path_from_person(own, lm_text_trim_name(copy)))
		return false;
	snprintf(name, sizeof(name), "%s%s%s", parent, *parent ? "." : "", own);
	return lm_path_from_root(queue, name);
}

static int offer(const struct placing *p, const struct lm_rule *rule,
		 const char *queue)
{
	return rule->create || is_declared(p, queue) ? PLACED : SKIPPED;
}

static int run_specified(const struct placing *p, const struct lm_rule *rule,
			 char queue[LM_MAX_NAME])
{
	const char *asked = p->submission->queue;

	/* YARN fills in "default" for an application that names no queue. */
	if (!asked || !*asked || lm_text_is(asked, "default"))
		return SKIPPED;
	if (!lm_path_from_root(queue, asked))
		return rule->create ? too_long(p, asked) : SKIPPED;
	if (!lm_path_is_tidy(asked))
		return reject(p, asked,
			      "starts or ends with a period or a space");
	return offer(p, rule, queue);
}

static int run_rule(const struct placing *p, const struct lm_rule *rule,
		    char queue[LM_MAX_NAME]);

static int run_personal(const struct placing *p, const struct lm_rule *rule,
			const char *const *names, size_t nr,
			char queue[LM_MAX_NAME])
{
	bool create = rule->create && rule->kind != LM_RULE_SECONDARY_GROUP;
	char parent[LM_MAX_NAME] = "";

	if (rule->parent) {
		int result = run_rule(p, rule->parent, parent);

		if (result != PLACED)
			return result;
		if (role_of(p, parent) == LEAF)
			return SKIPPED;
	}
	for (size_t i = 0; i < nr; i++) {
		bool fits = name_after(queue, parent, names[i]);

		if (create && !fits)
			return too_long(p, names[i]);
		if (fits && (create || is_declared(p, queue)))
			return PLACED;
	}
	return SKIPPED;
}

static int run_rule(const struct placing *p, const struct lm_rule *rule,
		    char queue[LM_MAX_NAME])
{
	const struct lm_submission *sub = p->submission;

	switch (rule->kind) {
	case LM_RULE_SPECIFIED:
		return run_specified(p, rule, queue);
	case LM_RULE_USER:
		return run_personal(p, rule, &p->user, 1, queue);
	case LM_RULE_PRIMARY_GROUP:
		if (!sub->nr_groups)
			return reject(
				p, "primaryGroup",
				"is a placement rule, and the user has no group");
		return run_personal(p, rule, sub->groups, 1, queue);
	case LM_RULE_SECONDARY_GROUP:
		return run_personal(p, rule, sub->groups, sub->nr_groups,
				    queue);
	case LM_RULE_DEFAULT:
		lm_path_from_root(queue, rule->queue);
		return offer(p, rule, queue);
	default:
		return SKIPPED; /* a reject rule, which is the last */
	}
}

/* Checks that @queue is a leaf, or could be made one, a level at a time. */
static int check_path(const struct placing *p, const char *queue)
{
	uint32_t above = p->h->root->opts.policy;
	char path[LM_MAX_NAME];

	if (role_of(p, queue) == PARENT)
		return reject(p, queue, "is not a leaf queue");
	for (size_t end = strlen("root"); queue[end];) {
		const char *last = path + end + 1;
		const struct lm_declared *q;
		uint32_t policy;

		end += 1 + strcspn(queue + end + 1, ".");
		snprintf(path, sizeof(path), "%.*s", (int)end, queue);
		if (!lm_path_is_tidy(last))
			return reject(p, queue, "is not a queue's name");
		if (queue[end] && role_of(p, path) == LEAF)
			return reject(p, path, "is a leaf, so has no children");
		q = lm_catalog_find(&p->h->by_name, path);
		policy = (q ? q : &p->h->defaults)->opts.policy;
		if (q ? q->dropped : !!lm_policy_clash(above, policy, false))
			return reject(
				p, path,
				"cannot be created: its policy does not suit its place");
		above = policy;
	}
	return 0;
}

int lm_rules_place(const struct lm_hadoop *h, struct lm_sched *s,
		   const struct lm_submission *submission,
		   char queue[LM_MAX_NAME], struct lm_error *err)
{
	const struct placing p = { h, s, submission, submission->user, err };
	char chosen[LM_MAX_NAME];
	int result = SKIPPED;

	for (size_t i = 0; i < h->nr_rules && result == SKIPPED; i++)
		result = run_rule(&p, &h->rules[i], chosen);
	if (result == SKIPPED)
		return reject(&p,
			      submission->queue ? submission->queue : "default",
			      "was asked for, and no placement rule takes it");
	if (result == PLACED)
		result = check_path(&p, chosen);
	if (!result)
		memcpy(queue, chosen, strlen(chosen) + 1);
	return result;
}
