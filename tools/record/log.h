/* SPDX-License-Identifier: Apache-2.0 */
/* What a ResourceManager's lines mean. Private to log.c and log_lines.c. */
#ifndef TOOLS_RECORD_LOG_H
#define TOOLS_RECORD_LOG_H

#include "tools/record/input.h"

#define LOG_MAX_LINE 4096

/**
 * struct log - what its lines have said so far
 * @sizes:      The text of each node's size, by its name.
 * @addresses:  Nodes' names, by the address of their pages, which a restart keeps.
 * @awaited:    The set of nodes that have until @awaited_ms to register again.
 * @unmanaged:  The set of applications whose masters need no container.
 * @has_leaves: The files have been searched for queues' full names.
 */
struct log {
	struct reading *reading;
	struct history *history;
	json_t *sizes;
	json_t *addresses;
	json_t *awaited;
	json_t *unmanaged;
	int64_t awaited_ms;
	bool has_leaves;
};

/**
 * struct log_line - one of interest
 * @rest:  What follows the words of its @rule.
 * @stray: Set if it ends a container that was not seen to start.
 */
struct log_line {
	char text[LOG_MAX_LINE];
	const struct log_rule *rule;
	const char *rest;
	int64_t time_ms;
	bool stray;
};

void log_init(struct log *log, struct reading *r);
void log_exit(struct log *log);

/* Sets its rule and the rest. Return: whether it is of interest. */
bool log_match(struct log_line *line);
void log_take(struct log *log, struct log_line *line);

#endif
