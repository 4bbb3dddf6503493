/* SPDX-License-Identifier: Apache-2.0 */
/* From the history of a real cluster to a workload that can be run again. */
#ifndef TOOLS_TRACE_RECORDED_H
#define TOOLS_TRACE_RECORDED_H

#include "tools/record/history.h"
#include "tools/trace/trace.h"

/**
 * struct trace_replay - how to replay it
 * @slowdown:  By enum lm_locality. A run time is divided by the one that applied.
 * @nodes:     If not 0, the recorded cluster is thinned or grown to so many.
 * @racks:     If not 0, they are dealt out to so many racks.
 * @resize:    Every node has trace.node_size.
 */
struct trace_replay {
	const double *slowdown;
	uint32_t nodes;
	uint32_t racks;
	bool resize;
};

/*
 * In place of trace_read(). @h must be new, and takes the resources of @t. Its
 * other watchers hear everything too. Return: 0, or -1 and "file: cause".
 */
int trace_read_history(struct trace *t, struct history *h, const char *path,
		       const struct trace_replay *replay, struct lm_error *err);

/* Leaves each container only its memory. */
void trace_count_memory_alone(struct trace *t);

#endif
