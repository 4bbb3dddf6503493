// SPDX-License-Identifier: Apache-2.0
/* Chooses an application's queue as CapacityScheduler does. */
#include <leftmost/stats.h>
#include <stdio.h>

#include "core/hadoop/capacity/capacity.h"

#define TOO_LONG "makes too long a name for a queue"

/* @usual is the value of %default, which a rule may change. */
struct placing {
	const struct lm_hadoop *h;
	struct lm_sched *s;
	const struct lm_submission *submission;
	char usual[LM_MAX_NAME];
};

/* By its full name, or by its last word if no other queue ends in that. */
const struct lm_declared *lm_capacity_find(const struct lm_hadoop *h,
					   const char *name)
{
	const struct lm_declared *q = lm_catalog_find(&h->by_name, name);
	const struct lm_short_name *entry =
		lm_catalog_find(&h->mappings->by_short, name);

	return q || !entry ? q : entry->queue;
}

/* @full starts with a declared queue. Return: why it is no leaf, or NULL. */
static const char *check_leaf(const struct lm_hadoop *h, const char *full)
{
	const struct lm_declared *q;
	char path[LM_MAX_NAME];
	int depth = 0, levels = 1;

	snprintf(path, sizeof(path), "%s", full);
	for (const char *at = full; *at; at++)
		levels += *at == '.';
	for (; !(q = lm_catalog_find(&h->by_name, path)); depth++) {
		char *dot = strrchr(path, '.');

		if (!lm_path_is_tidy(dot + 1))
			return "is not a queue's name";
		*dot = '\0';
	}
	if (!depth)
		return lm_declared_is_parent(q) ? "is not a leaf queue" : NULL;
	if (!q->capacity->creation)
		return "is not declared, and its parent makes no queues on demand";
	if (depth > q->capacity->max_depth || levels > LM_MAX_QUEUE_DEPTH)
		return "is too deep to be made on demand";
	return NULL;
}

/*
 * Writes the @full name of @path, whose first word may stand for any queue that
 * lm_capacity_find() knows by it. Return: why the files allow no leaf of that
 * name, or NULL.
 */
const char *lm_capacity_resolve(const struct lm_hadoop *h, const char *path,
				char full[LM_MAX_NAME])
{
	size_t len = strcspn(path, ".");
	const struct lm_declared *start;
	char word[LM_MAX_NAME + 1];

	snprintf(word, sizeof(word), "%.*s", (int)len, path);
	start = lm_capacity_find(h, word);
	if (!start)
		return lm_catalog_find(&h->mappings->by_short, word) ?
			       "could be several queues; give its full name" :
			       "is not declared";
	if (snprintf(full, LM_MAX_NAME, "%s%s", start->opts.name, path + len) >=
	    LM_MAX_NAME)
		return TOO_LONG;
	return check_leaf(h, full);
}

/* Return: whether the queue is declared, or has been made on demand. */
static bool exists(const struct placing *p, const char *queue, bool *is_leaf)
{
	const struct lm_declared *q = lm_capacity_find(p->h, queue);
	struct lm_queue_stats stats = LM_INIT(lm_queue_stats, .is_leaf = 0);
	bool found = q || (lm_text_after(queue, "root.") &&
			   !lm_queue_stats(p->s, queue, &stats));

	*is_leaf = q ? !lm_declared_is_parent(q) : stats.is_leaf;
	return found;
}

/* lm_capacity_resolve(), and what the queues made on demand so far allow. */
static const char *resolve(const struct placing *p, const char *path,
			   bool create, char full[LM_MAX_NAME])
{
	const char *fault = lm_capacity_resolve(p->h, path, full);
	char above[LM_MAX_NAME];
	bool is_leaf;

	if (fault)
		return fault;
	if (exists(p, full, &is_leaf))
		return is_leaf ? NULL : "is not a leaf queue";
	snprintf(above, sizeof(above), "%s", full);
	do
		*strrchr(above, '.') = '\0';
	while (!exists(p, above, &is_leaf));
	if (is_leaf)
		return "is below a leaf";
	return create ? NULL : "does not exist";
}

/* The first group but the primary one that names a queue below @before. */
static void secondary_group(const struct placing *p, const char *before,
			    char group[LM_MAX_NAME])
{
	char queue[2 * LM_MAX_NAME];
	bool is_leaf;

	for (size_t i = 1; i < p->submission->nr_groups; i++) {
		if (!lm_path_from_person(group, p->submission->groups[i]))
			continue;
		snprintf(queue, sizeof(queue), "%s%s", before, group);
		if (exists(p, queue, &is_leaf))
			return;
	}
	*group = '\0';
}

static const char *asked_for(const struct lm_submission *submission)
{
	const char *queue = submission->queue;

	/* YARN fills in "default" for an application that names no queue. */
	return queue && !lm_text_is(queue, "default") ? queue : "";
}

/* The value of @word, which is itself unless it is a variable. */
static const char *value_of(const struct placing *p, const char *word,
			    const char *before, char room[LM_MAX_NAME])
{
	const struct lm_submission *sub = p->submission;

	if (lm_text_is(word, "%user"))
		return lm_path_from_person(room, sub->user) ? room : "";
	if (lm_text_is(word, "%primary_group") && sub->nr_groups)
		return lm_path_from_person(room, *sub->groups) ? room : "";
	if (lm_text_is(word, "%secondary_group")) {
		secondary_group(p, before, room);
		return room;
	}
	if (lm_text_is(word, "%specified"))
		return asked_for(sub);
	if (lm_text_is(word, "%application"))
		return sub->name ? sub->name : "";
	return lm_text_is(word, "%default") ? p->usual : word;
}

/* Replaces the variables of @pattern. Return: whether the result fits. */
static bool substitute(const struct placing *p, const char *pattern,
		       char path[LM_MAX_NAME])
{
	char copy[LM_MAX_NAME], room[LM_MAX_NAME], *rest = copy;
	size_t len = 0;

	*path = '\0';
	if (snprintf(copy, sizeof(copy), "%s", pattern) >= LM_MAX_NAME)
		return false;
	while (rest && len < LM_MAX_NAME) {
		const char *value = value_of(p, strsep(&rest, "."), path, room);

		len += snprintf(path + len, LM_MAX_NAME - len, "%s%s", value,
				rest ? "." : "");
	}
	return len < LM_MAX_NAME;
}

static bool matches(const struct placing *p, const struct lm_mapping *m)
{
	const struct lm_submission *sub = p->submission;
	char room[LM_MAX_NAME];
	const char *subject = value_of(p, m->subject, "", room);

	if (m->match == LM_MATCH_USER)
		return lm_text_is(subject, sub->user);
	if (m->match == LM_MATCH_NAME)
		return lm_text_is(subject, sub->name ? sub->name : "");
	for (size_t i = 0; m->match == LM_MATCH_GROUP && i < sub->nr_groups;
	     i++) {
		if (lm_text_is(subject, sub->groups[i]))
			return true;
	}
	return m->match == LM_MATCH_ALL;
}

/* Return: LM_ACTION_PLACE, with @queue written; or to skip, or to reject. */
static enum lm_action run_mapping(struct placing *p, const struct lm_mapping *m,
				  char queue[LM_MAX_NAME])
{
	enum lm_action action = matches(p, m) ? m->action : LM_ACTION_SKIP;
	char path[LM_MAX_NAME];

	if (action == LM_ACTION_SET_DEFAULT) {
		if (substitute(p, m->path, path))
			memcpy(p->usual, path, sizeof(path));
		return LM_ACTION_SKIP;
	}
	if (action == LM_ACTION_PLACE && (!substitute(p, m->path, path) ||
					  resolve(p, path, m->create, queue)))
		action = m->fallback;
	if (action != LM_ACTION_DEFAULT)
		return action;
	return resolve(p, p->usual, false, queue) ? LM_ACTION_REJECT :
						    LM_ACTION_PLACE;
}

/* With no mapping, only a v2 parent makes a queue, or admits to one it made. */
static const char *place_as_asked(const struct placing *p, const char *asked,
				  char queue[LM_MAX_NAME])
{
	const char *fault = resolve(p, asked, true, queue);
	const struct lm_declared *parent;
	char above[LM_MAX_NAME];

	if (fault || lm_capacity_find(p->h, asked))
		return fault;
	if (lm_catalog_find(&p->h->by_name, queue))
		return "is neither a queue's full name nor its last word";
	snprintf(above, sizeof(above), "%s", queue);
	*strrchr(above, '.') = '\0';
	parent = lm_catalog_find(&p->h->by_name, above);
	if (parent && parent->capacity->creation == LM_CREATES_V1)
		return "can be reached only through a queue mapping";
	return NULL;
}

int lm_capacity_place(const struct lm_hadoop *h, struct lm_sched *s,
		      const struct lm_submission *submission,
		      char queue[LM_MAX_NAME], struct lm_error *err)
{
	struct placing p = { h, s, submission, "root.default" };
	const struct lm_mappings *all = h->mappings;
	const char *asked = asked_for(submission), *fault = NULL;
	size_t nr = *asked && !all->override ? 0 : all->nr, i = 0;
	enum lm_action action = LM_ACTION_SKIP;
	char chosen[LM_MAX_NAME];

	while (i < nr && action == LM_ACTION_SKIP)
		action = run_mapping(&p, &all->at[i++], chosen);
	asked = *asked ? asked : "default";
	if (action == LM_ACTION_SKIP)
		fault = place_as_asked(&p, asked, chosen);
	if (action == LM_ACTION_REJECT)
		return lm_fail(
			err, -EACCES,
			"rejected for user %.64s by mapping %zu (%.255s)",
			submission->user, i, all->at[i - 1].text);
	if (fault)
		return lm_fail(err, -EACCES,
			       "rejected for user %.64s: '%.255s' %s",
			       submission->user, asked, fault);
	memcpy(queue, chosen, strlen(chosen) + 1);
	return 0;
}
