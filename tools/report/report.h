/* SPDX-License-Identifier: Apache-2.0 */
/*
 * One self-contained HTML page about a run. However long the run, the memory
 * and the page stay bounded. A report belongs to one thread.
 */
#ifndef TOOLS_REPORT_REPORT_H
#define TOOLS_REPORT_REPORT_H

#include <leftmost/stats.h>

#include "tools/common/cli.h"

#define REPORT_MAX_SIDES 3

struct report;

struct report *report_new(const char *title);
void report_free(struct report *r);

/*
 * Takes over a verdict, with which the page opens. It is an object of a "headline", a
 * "caveat", and "lists", in which each key is the label of an array of sentences.
 */
void report_verdict(struct report *r, json_t *verdict);

/* What each was entitled to is not known, so the page is to leave that out. */
void report_without_shares(struct report *r);

/* A headline figure. */
CLI_PRINTF(3)
void report_fact(struct report *r, const char *label, const char *format, ...);

/* A sentence under the figures, such as why a job is stuck. */
CLI_PRINTF(2) void report_note(struct report *r, const char *format, ...);

/* Takes over a table, as table.h describes it, to show under the notes. */
void report_table(struct report *r, json_t *table);

/* The part of the cluster that @res is, by the resource of which it is most. */
double report_part(const struct lm_res *res, const struct lm_res *capacity);

/*
 * Starts a sample, which holds until the next; so end a run with one. It reads
 * capacity, used, shortfall and grants. Times must not fall.
 */
void report_sample(struct report *r, double seconds,
		   const struct lm_stats *stats);

/* Adds name, used and share to the latest sample. An lm_queue_fn; returns 0. */
int report_queue(void *report, const struct lm_queue_stats *queue);

/* Whether a sample at this time would add detail that the page can show. */
bool report_wants_sample(const struct report *r, double seconds);

/* Marks a moment on the charts, as when a knob is turned. Times must not fall. */
void report_mark(struct report *r, double seconds, const char *label);

/* A job waited this long for its first task. */
void report_wait(struct report *r, uint64_t ms);

/* @count heartbeats took this long each. */
void report_latency(struct report *r, uint64_t ns, uint64_t count);

/* The caller checks and closes @out. */
void report_write(const struct report *r, FILE *out);

/* One page with the first report's text, and the charts of all side by side. */
void report_write_sides(struct report *const *reports,
			const char *const *labels, size_t nr, FILE *out);

#endif
