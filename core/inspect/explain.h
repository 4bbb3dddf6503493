/* SPDX-License-Identifier: Apache-2.0 */
/* What the files of lm_explain() share. Every call is under lm_global.lock. */
#ifndef CORE_INSPECT_EXPLAIN_H
#define CORE_INSPECT_EXPLAIN_H

#include "core/pick/pick.h"

/* Counts stop here, or to explain every application would cost their square. */
#define LM_MOST_COUNTED 100

/* @place counts from 1. Past LM_MOST_COUNTED, @length is not known. */
struct lm_line {
	u32 place, length;
};

/* Counts one, which may be @ahead. Return: whether to go on counting. */
static inline bool lm_line_add(struct lm_line *line, bool ahead)
{
	line->length++;
	line->place += ahead;
	return line->place <= LM_MOST_COUNTED;
}

/* The resource in which @have, if any, and @more pass @limit; or @s->nr_res. */
u32 lm_res_first_over(const struct lm_sched *s, const struct lm_res *have,
		      const struct lm_res *more, const struct lm_res *limit);

/* Each returns whether it has given the reason. */
bool lm_explain_admission(struct lm_sched *s, const struct lm_app *app,
			  struct lm_why *why);
bool lm_explain_queues(struct lm_sched *s, const struct lm_request_state *req,
		       struct lm_why *why);

/* explain_partition.c. It adds to the reason that has been given. */
void lm_explain_partition(struct lm_sched *s, const struct lm_app *app,
			  struct lm_why *why);

/* explain_constraint.c */

/* The first of @req's rules that @node breaks. There must be one. */
struct lm_text lm_rule_broken_on(const struct lm_node *node,
				 const struct lm_request_state *req);

/* Adds the rules of the first of a gang's requests that has any. */
void lm_explain_workers_rules(struct lm_sched *s, const struct lm_app *app,
			      struct lm_why *why);

#endif
