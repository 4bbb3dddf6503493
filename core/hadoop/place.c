// SPDX-License-Identifier: Apache-2.0
/* What placing an application needs under either scheduler. */
#include <stdio.h>

#include "core/hadoop/capacity/capacity.h"
#include "core/hadoop/fair/fair.h"

/* Adds "root." if it is missing. Return: whether the result fits. */
bool lm_path_from_root(char full[LM_MAX_NAME], const char *name)
{
	bool rooted = lm_text_is(name, "root") || lm_text_after(name, "root.");

	return snprintf(full, LM_MAX_NAME, "%s%s", rooted ? "" : "root.",
			name) < LM_MAX_NAME;
}

/* Whether @name is not empty, and has no period or space at either end. */
bool lm_path_is_tidy(const char *name)
{
	char copy[LM_MAX_NAME];

	snprintf(copy, sizeof(copy), "%s", name);
	return *name && lm_text_is(lm_text_trim_name(copy), name) &&
	       *name != '.' && name[strlen(name) - 1] != '.';
}

/* A user's or group's name, as a part of a queue's. Return: whether it fits. */
bool lm_path_from_person(char name[LM_MAX_NAME], const char *person)
{
	size_t len = 0;

	*name = '\0';
	for (; *person && len < LM_MAX_NAME; person++)
		len += *person == '.' ? snprintf(name + len, LM_MAX_NAME - len,
						 "_dot_") :
					snprintf(name + len, LM_MAX_NAME - len,
						 "%c", *person);
	return len < LM_MAX_NAME;
}

static bool has_its_groups(const struct lm_submission *submission)
{
	for (size_t i = 0; i < submission->nr_groups; i++) {
		if (!submission->groups || !submission->groups[i])
			return false;
	}
	return true;
}

int lm_hadoop_place(const struct lm_hadoop *h, struct lm_sched *s,
		    const struct lm_submission *given, char queue[LM_MAX_NAME],
		    struct lm_error *err)
{
	struct lm_submission submission = { 0 };

	if (!h || !s || !queue || lm_sized_read(&submission, given) ||
	    !has_its_groups(&submission))
		return lm_refuse(
			err,
			"an argument is NULL, or the struct_size is wrong");
	if (!submission.user || !*submission.user)
		submission.user = "default";
	if (h->mappings)
		return lm_capacity_place(h, s, &submission, queue, err);
	return lm_rules_place(h, s, &submission, queue, err);
}
