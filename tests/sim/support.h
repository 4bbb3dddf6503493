/* SPDX-License-Identifier: Apache-2.0 */
/*
 * Each test runs in a scratch folder of its own, where "data" leads to the
 * fixtures. What these functions return lasts until the test ends.
 */
#ifndef TESTS_SIM_SUPPORT_H
#define TESTS_SIM_SUPPORT_H

#include <criterion/criterion.h>
#include <string.h>

#include "tools/common/cli.h"
#include "tools/trace/trace.h"

#define SCRATCH_SUITE(name)                                           \
	TestSuite(name, .init = scratch_enter, .fini = scratch_leave, \
		  .timeout = 120)

void scratch_enter(void);
void scratch_leave(void);

/* Frees @memory when the test ends. */
void *keep(void *memory);

/* Writes a file, with " in place of each ' so that JSON is easy to read. */
CLI_PRINTF(2) void put(const char *path, const char *format, ...);
char *slurp(const char *path);
void assert_has(const char *text, const char *part);

/* Runs "leftmost sim" with arguments that are split at blanks, bar in '...'. */
struct outcome {
	int status;
	const char *out;
	const char *err;
};

struct outcome run_sim(const char *arguments);

/* One row of --events. */
struct event {
	long time_ms;
	const char *event, *job, *queue, *kind, *node, *locality;
	long container, memory_mb, vcores;
};

struct replay {
	json_t *summary;
	const char *err;
	struct event *events;
	size_t nr_events;
};

/*
 * A run that must succeed. Its events must be in order of time, and each
 * container must be granted once, before anything else happens to it.
 */
struct replay replay(const char *arguments);

/* A number in the summary. */
double figure(const struct replay *r, const char *key);

/* A NULL @job matches any. nth_event() fails the test if there are too few. */
size_t count_events(const struct replay *r, const char *event, const char *job);
const struct event *nth_event(const struct replay *r, const char *event,
			      const char *job, size_t n);

/* The memory that a queue, job or node holds, after the events at @time_ms. */
long held_mb(const struct replay *r, const char *holder, long time_ms);

#endif
