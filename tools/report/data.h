/* SPDX-License-Identifier: Apache-2.0 */
/* What a report has gathered, and how it is drawn. Private to tools/report. */
#ifndef TOOLS_REPORT_DATA_H
#define TOOLS_REPORT_DATA_H

#include "net/histogram.h"
#include "tools/report/report.h"

#define BUCKETS	   256 /* of time; a run fills at least half of them */
#define MAX_QUEUES 4096
#define MAX_MARKS  100

/**
 * struct series - a quantity over time
 * @value: Since the latest sample.
 * @area:  Its integral over each bucket.
 */
struct series {
	double value;
	double area[BUCKETS];
};

/* Both are parts of the cluster, by the resource of which they are most. */
struct queue_series {
	char name[LM_MAX_NAME];
	struct series used;
	struct series share;
};

/* @max is exact, where the buckets round up. */
struct histogram {
	uint64_t total;
	uint64_t max;
	struct lm_histogram buckets;
};

/**
 * struct report - a run so far
 * @facts:       An array of [label, text]; @marks, of [seconds, label].
 * @queue_index: Names to positions in @queues.
 * @sampled:     Whether there has been a sample, and so @begin_s and @last_s.
 * @grants:      The rate, by enum lm_locality.
 * @waits:       In milliseconds, and @latency, in nanoseconds.
 */
struct report {
	json_t *title;
	json_t *verdicts;
	json_t *facts;
	json_t *notes;
	json_t *tables;
	json_t *marks;
	json_t *queue_index;
	struct queue_series *queues[MAX_QUEUES];
	size_t nr_queues;
	bool queues_dropped;
	bool marks_dropped;
	bool without_shares;

	bool sampled;
	double begin_s;
	double last_s;
	double bucket_s;
	struct lm_stats last;
	struct series used;
	struct series shortfall;
	struct series grants[4];
	struct histogram waits;
	struct histogram latency;
};

/* The value that @part of those counted do not exceed, to within a bucket. */
double histogram_quantile(const struct histogram *h, double part);

/* @style is a class of the style sheet. A @filled one is an area. */
struct plot {
	const char *label;
	const char *style;
	const struct series *series;
	bool filled;
};

#define MAX_PLOTS 4

/*
 * With @percent the values are parts. Areas are stacked on one another. The axes
 * reach from @from_s to @to_s, and up to @top, so that charts can share them.
 */
struct chart {
	char title[LM_MAX_NAME + 64];
	struct plot plots[MAX_PLOTS];
	size_t nr_plots;
	bool percent;
	double from_s;
	double to_s;
	double top;
};

void html_text(FILE *out, const char *text);
/* The greatest value that it would draw. */
double chart_top(const struct report *r, const struct chart *chart);
void chart_over_time(FILE *out, const struct report *r,
		     const struct chart *chart);

/* The ends of a scale that bars share. It starts as zeros. */
struct span {
	double least;
	double most;
};

void span_cover(struct span *span, const struct histogram *h);
/* One unit of @h is @unit_s seconds. */
void chart_quantiles(FILE *out, const char *title, const struct histogram *h,
		     const struct span *span, double unit_s);

#endif
