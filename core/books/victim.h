/* SPDX-License-Identifier: Apache-2.0 */
/* Containers that are to be killed: first warned, then killed or spared. */
#ifndef CORE_BOOKS_VICTIM_H
#define CORE_BOOKS_VICTIM_H

#include "core/books/books.h"

/**
 * struct lm_victim - guarded by lm_global.lock; it lasts as long as its container
 * @beneficiary: While it is warned, and neither killed nor spared; else NULL.
 * @link:        Meanwhile, in the list that lm_victim_warn() was given.
 */
struct lm_victim {
	struct lm_container *container;
	const struct lm_app *beneficiary;
	enum lm_cause cause;
	struct lm_list link;
	struct lm_posted warning;
	struct lm_posted sparing;
	struct lm_posted killing;
};

/* After this, nothing below can fail for @c. Return: 0 or -ENOMEM. */
int lm_victim_reserve(struct lm_container *c);
void lm_victim_free(struct lm_container *c);

void lm_victim_warn(struct lm_sched *s, struct lm_container *c,
		    const struct lm_app *beneficiary, enum lm_cause cause,
		    struct lm_list *list);
void lm_victim_spare(struct lm_sched *s, struct lm_container *c);

/* One that has not been warned is told both at once. @beneficiary may be NULL. */
void lm_victim_kill(struct lm_sched *s, struct lm_container *c,
		    const struct lm_app *beneficiary, enum lm_cause cause);
void lm_victims_exit(struct lm_sched *s);

#endif
