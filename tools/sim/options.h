/* SPDX-License-Identifier: Apache-2.0 */
/* The command line of "leftmost sim". */
#ifndef TOOLS_SIM_OPTIONS_H
#define TOOLS_SIM_OPTIONS_H

#include <leftmost/leftmost.h>

#include "tools/common/options.h"
#include "tools/trace/trace.h"

/**
 * struct sim_options - what was not given is NULL or 0, or has its default
 * @slowdown: How many times as long a task takes, by enum lm_locality.
 * @master_interval_ms: Negative for each job's own.
 * @is_history: @trace is a recording or a log.
 * @versus:   In the second run, the words after --versus; allocated.
 */
struct sim_options {
	const char *trace;
	const char *topology;
	const char *allocations;
	const char *site;
	const char *events;
	const char *notices;
	const char *html;
	const char *like;
	const char *node_size;
	const char *swim_task_size;
	const char *swim_master_size;
	struct trace_swim swim;
	int64_t nodes;
	int64_t more_nodes;
	int64_t racks;
	int64_t seed;
	int64_t until_ms;
	int64_t master_interval_ms;
	double slowdown[LM_NO_PREFERENCE + 1];
	enum lm_picker picker;
	struct cli_settings settings;
	bool no_skip;
	bool json;
	bool is_history;
	char *versus;
};

/* By enum lm_picker. */
extern const char *const sim_scheduler_names[];

/* @runs come in as zeros. Return: as cli_parse(). */
int sim_parse_options(int argc, char **argv, struct sim_options runs[2]);
void sim_free_options(struct sim_options *o);

#endif
