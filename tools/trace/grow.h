/* SPDX-License-Identifier: Apache-2.0 */
/* What if the cluster had more nodes like one that it has? */
#ifndef TOOLS_TRACE_GROW_H
#define TOOLS_TRACE_GROW_H

#include "tools/trace/trace.h"

/*
 * Adds @nr nodes like the one on @host or, if that is NULL, of the commonest kind.
 * Return: CLI_OK, or CLI_USAGE with a message.
 */
int trace_add_like(struct trace *t, uint32_t nr, const char *host);

#endif
