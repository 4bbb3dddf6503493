/* SPDX-License-Identifier: Apache-2.0 */
/* What befell one application, gathered from a history. */
#ifndef TOOLS_RECORD_STORY_H
#define TOOLS_RECORD_STORY_H

#include "tools/record/history.h"

/*
 * Reads @path into the new history @h. The manual's recording.md has the keys.
 * Return: the story of the application that @word names, or NULL and @err.
 */
json_t *story_read(struct history *h, const char *path, const char *word,
		   struct lm_error *err);

#endif
