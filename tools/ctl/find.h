/* SPDX-License-Identifier: Apache-2.0 */
/* Finds the application that a user means by a word. */
#ifndef TOOLS_CTL_FIND_H
#define TOOLS_CTL_FIND_H

#include "tools/ctl/ctl.h"

/**
 * find_app() - look in @list by name, by any of Hadoop's ids, by id, by title
 * @in_manager: The scheduler is inside a resource manager; see app_shows_id().
 *
 * Return: 0, -ENOENT, or -EINVAL if it could mean several, which @err lists.
 */
int find_app(const Lm__V1__Reply *list, bool in_manager, const char *word,
	     const Lm__V1__App **app, struct lm_error *err);

/* Inside Hadoop the core's ids are private, and users know the name's number. */
bool app_shows_id(const Lm__V1__App *app, bool in_manager);

/* The number by which find_app() finds it. */
uint64_t app_number(const Lm__V1__App *app, bool in_manager);

/* Hadoop counts from 1 again after each restart or failover. */
bool app_numbers_may_repeat(const Lm__V1__Reply *list, bool in_manager);

#endif
