// SPDX-License-Identifier: Apache-2.0
/* The layout of the page. */
#include <leftmost/container.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "tools/report/data.h"
#include "tools/report/table.h"

#define QUEUES_SHOWN 60

static const char head[] =
	"<!DOCTYPE html>\n<html lang=\"en\"><head><meta charset=\"utf-8\">\n"
	"<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
	"<style>\n"
#include "page.css.h"
	"</style>\n";

static void write_element(FILE *out, const char *open, const json_t *text,
			  const char *close)
{
	fputs(open, out);
	html_text(out, json_string_value(text));
	fputs(close, out);
}

static void write_verdict(const json_t *verdict, FILE *out)
{
	json_t *list, *sentence;
	const char *label;
	size_t i;

	write_element(out, "<div class=\"verdict\"><h2>",
		      json_object_get(verdict, "headline"), "</h2>\n");
	json_object_foreach(json_object_get(verdict, "lists"), label, list) {
		if (!json_array_size(list))
			continue;
		fputs("<h3>", out);
		html_text(out, label);
		fputs("</h3><ul>\n", out);
		json_array_foreach(list, i, sentence)
			write_element(out, "<li>", sentence, "</li>\n");
		fputs("</ul>\n", out);
	}
	write_element(out, "<p>", json_object_get(verdict, "caveat"),
		      "</p></div>\n");
}

static void write_facts(const struct report *r, FILE *out)
{
	json_t *item;
	size_t i;

	json_array_foreach(r->verdicts, i, item)
		write_verdict(item, out);
	fputs("<dl>\n", out);
	json_array_foreach(r->facts, i, item) {
		write_element(out, "<div><dt>", json_array_get(item, 0),
			      "</dt>");
		write_element(out, "<dd>", json_array_get(item, 1),
			      "</dd></div>\n");
	}
	fputs("</dl>\n", out);
	json_array_foreach(r->notes, i, item)
		write_element(out, "<p class=\"note\">", item, "</p>\n");
	json_array_foreach(r->tables, i, item)
		table_write_html(item, out);
}

/* The charts have room only for the marks' numbers. */
static void write_marks(const struct report *r, FILE *out)
{
	json_t *mark;
	size_t i;

	if (!json_array_size(r->marks))
		return;
	fprintf(out, "<p>The dashed lines mark%s:</p>\n<ol>\n",
		r->marks_dropped ? " only the first of many changes" : "");
	json_array_foreach(r->marks, i, mark) {
		write_element(out, "<li>", json_array_get(mark, 1), ", at ");
		fprintf(out, "%.1f s</li>\n",
			json_number_value(json_array_get(mark, 0)));
	}
	fputs("</ol>\n", out);
}

/* The reports on one page, and the time that they cover. @labels may be NULL. */
struct page {
	const struct report *const *reports;
	const char *const *labels;
	size_t nr;
	double from_s;
	double to_s;
	FILE *out;
};

typedef struct chart (*chart_fn)(const struct report *r, const char *name);

static void name_chart(const struct page *page, size_t side, const char *name,
		       struct chart *chart)
{
	snprintf(chart->title, sizeof(chart->title), "%s%s%s", name,
		 page->nr > 1 ? ": " : "",
		 page->nr > 1 ? page->labels[side] : "");
}

/* One chart for each side, all on the same axes. */
static void write_charts(const struct page *page, const char *name,
			 chart_fn describe)
{
	struct chart charts[REPORT_MAX_SIDES];
	double top = 0;

	for (size_t i = 0; i < page->nr; i++) {
		charts[i] = describe(page->reports[i], name);
		top = fmax(top, chart_top(page->reports[i], &charts[i]));
	}
	for (size_t i = 0; i < page->nr; i++) {
		name_chart(page, i, name, &charts[i]);
		charts[i].from_s = page->from_s;
		charts[i].to_s = page->to_s;
		charts[i].top = top;
		chart_over_time(page->out, page->reports[i], &charts[i]);
	}
}

static void begin_section(const struct page *page)
{
	fprintf(page->out, "<section class=\"sides%zu\">\n", page->nr);
}

static struct chart usage_chart(const struct report *r, const char *name)
{
	(void)name;
	return (struct chart){
		.plots = { { "used", "used", &r->used, true },
			   { "owed", "short", &r->shortfall, false } },
		.nr_plots = r->without_shares ? 1 : 2,
		.percent = true,
	};
}

static struct chart locality_chart(const struct report *r, const char *name)
{
	(void)name;
	return (struct chart){
		.plots = { { "node", "node", &r->grants[LM_NODE_LOCAL], true },
			   { "rack", "rack", &r->grants[LM_RACK_LOCAL], true },
			   { "off-rack", "off", &r->grants[LM_OFF_RACK], true },
			   { "anywhere", "any", &r->grants[LM_NO_PREFERENCE],
			     true } },
		.nr_plots = 4,
	};
}

static void write_cluster(const struct page *page)
{
	fputs("<h2>Cluster</h2>\n", page->out);
	if (!page->reports[0]->without_shares)
		fputs("<p>\"Owed\" is the part of the cluster that applications are entitled to and do not hold.</p>\n",
		      page->out);
	begin_section(page);
	write_charts(page, "Utilization", usage_chart);
	write_charts(page, "Grants a second", locality_chart);
	fputs("</section>\n", page->out);
	write_marks(page->reports[0], page->out);
}

/* What really happened has no latency to compare with. */
static void write_waits(const struct page *page)
{
	const struct report *first = page->reports[0];
	bool with_latency = page->nr == 1 && first->latency.total;
	struct span waits = { 0 }, latency = { 0 };
	struct chart chart;

	if (!first->waits.total && !with_latency)
		return;
	for (size_t i = 0; i < page->nr; i++)
		span_cover(&waits, &page->reports[i]->waits);
	span_cover(&latency, &first->latency);
	fprintf(page->out,
		"<h2>Waits%s</h2>\n<p>Percentiles, on a logarithmic scale.</p>\n",
		page->nr == 1 ? " and latency" : "");
	begin_section(page);
	for (size_t i = 0; i < page->nr; i++) {
		name_chart(page, i, "Wait for a job's first task", &chart);
		if (page->reports[i]->waits.total)
			chart_quantiles(page->out, chart.title,
					&page->reports[i]->waits, &waits, 1e-3);
	}
	if (with_latency)
		chart_quantiles(page->out, "Heartbeat latency", &first->latency,
				&latency, 1e-9);
	fputs("</section>\n", page->out);
}

struct ranked {
	double size;
	const struct queue_series *queue;
};

static int by_name(const void *left, const void *right)
{
	const struct ranked *a = left, *b = right;

	return strverscmp(a->queue->name, b->queue->name);
}

static int by_size(const void *left, const void *right)
{
	const struct ranked *a = left, *b = right;

	return a->size == b->size ? by_name(a, b) : a->size > b->size ? -1 : 1;
}

static const struct queue_series *find_queue(const struct report *r,
					     const char *name)
{
	const json_t *index = json_object_get(r->queue_index, name);

	return index ? r->queues[json_integer_value(index)] : NULL;
}

/* Each is ranked by the first side that has it. Return: how many there are. */
static size_t rank_queues(const struct page *page, struct ranked *ranks)
{
	size_t nr = 0;

	for (size_t side = 0; side < page->nr; side++) {
		const struct report *r = page->reports[side];

		for (size_t i = 0; i < r->nr_queues; i++) {
			const struct queue_series *queue = r->queues[i];
			size_t first = 0;

			while (!find_queue(page->reports[first], queue->name))
				first++;
			if (first < side)
				continue;
			for (int j = 0; j < BUCKETS; j++)
				ranks[nr].size += queue->used.area[j] +
						  queue->share.area[j];
			ranks[nr++].queue = queue;
		}
	}
	qsort(ranks, nr, sizeof(*ranks), by_size);
	return nr;
}

static struct chart queue_chart(const struct report *r, const char *name)
{
	static const struct queue_series idle;
	const struct queue_series *queue = find_queue(r, name) ?: &idle;

	return (struct chart){
		.plots = { { "used", "used", &queue->used, true },
			   { "share", "share", &queue->share, false } },
		.nr_plots = r->without_shares ? 1 : 2,
		.percent = true,
	};
}

static void write_queues(const struct page *page)
{
	struct ranked *ranks = cli_must(
		calloc((size_t)REPORT_MAX_SIDES * MAX_QUEUES, sizeof(*ranks)));
	size_t all = rank_queues(page, ranks);
	size_t nr = MIN(all, QUEUES_SHOWN / MAX(page->nr, 1));
	FILE *out = page->out;

	if (all) {
		qsort(ranks, nr, sizeof(*ranks), by_name);
		fprintf(out,
			"<h2>Queues</h2>\n<p>What each holds, %s of the cluster.",
			page->reports[0]->without_shares ?
				"as a part" :
				"against the share that it is entitled to, as parts");
		if (nr < all)
			fprintf(out, " These are the busiest %zu of %s%zu.", nr,
				page->reports[0]->queues_dropped ?
					"the first " :
					"",
				all);
		fputs("</p>\n", out);
		begin_section(page);
		for (size_t i = 0; i < nr; i++)
			write_charts(page, ranks[i].queue->name, queue_chart);
		fputs("</section>\n", out);
	}
	free(ranks);
}

static void write_page(struct page page)
{
	const struct report *r = page.reports[0];
	FILE *out = page.out;

	page.from_s = r->begin_s;
	for (size_t i = 0; i < page.nr; i++) {
		page.from_s = fmin(page.from_s, page.reports[i]->begin_s);
		page.to_s = fmax(page.to_s, page.reports[i]->last_s);
	}
	fputs(head, out);
	write_element(out, "<title>", r->title, "</title></head><body>\n");
	write_element(out, "<h1>", r->title, "</h1>\n");
	write_facts(r, out);
	if (page.to_s > page.from_s)
		write_cluster(&page);
	write_waits(&page);
	if (page.to_s > page.from_s)
		write_queues(&page);
	fputs("</body></html>\n", out);
}

void report_write(const struct report *r, FILE *out)
{
	write_page((struct page){ .reports = &r, .nr = 1, .out = out });
}

void report_write_sides(struct report *const *reports,
			const char *const *labels, size_t nr, FILE *out)
{
	write_page(
		(struct page){ .reports = (const struct report *const *)reports,
			       .labels = labels,
			       .nr = nr,
			       .out = out });
}
