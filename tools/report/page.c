// SPDX-License-Identifier: Apache-2.0
/* The layout of the page. */
#include <leftmost/container.h>
#include <stdlib.h>
#include <string.h>

#include "tools/report/data.h"

#define QUEUES_SHOWN 60

static const char head[] =
	"<!DOCTYPE html>\n<html lang=\"en\"><head><meta charset=\"utf-8\">\n"
	"<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
	"<style>\n"
	":root{color-scheme:light dark;--ink:#1c2430;--dim:#5b6675;--rule:#dde2e8;--paper:#fff}\n"
	"@media(prefers-color-scheme:dark){:root{--ink:#e6eaf0;--dim:#9aa6b5;--rule:#333c48;--paper:#161b22}}\n"
	"body{font:15px/1.45 system-ui,sans-serif;color:var(--ink);background:var(--paper);max-width:1120px;margin:2em auto;padding:0 1em;overflow-wrap:anywhere}\n"
	"h1{font-size:1.5em}h2{font-size:1.15em;margin:1.8em 0 .2em}p{color:var(--dim);margin:.2em 0 .8em}\n"
	"dl,section{display:grid;gap:1em 2em;grid-template-columns:repeat(auto-fill,minmax(min(100%,420px),1fr))}\n"
	"dl{row-gap:0}dl div{display:flex;padding:.3em 0;border-top:1px solid var(--rule)}\n"
	"dt{flex:0 0 8em;color:var(--dim)}dd,figure,ol{margin:0}\n"
	".note{color:var(--ink);border-left:3px solid #d9622b;padding-left:.7em}\n"
	"figcaption{display:flex;flex-wrap:wrap;gap:0 1em;font-size:.9em}figcaption b{margin-right:auto}\n"
	"figcaption i{display:inline-block;width:.75em;height:.75em;margin-right:.35em;background:var(--c)}\n"
	"svg{display:block;width:100%;overflow:visible}text{font-size:11px;fill:var(--dim)}\n"
	".end{text-anchor:end}.mid{text-anchor:middle}.grid{stroke:var(--rule)}\n"
	".mark{stroke:var(--dim);stroke-dasharray:3}.area{fill:var(--c)}\n"
	".line{fill:none;stroke:var(--c);stroke-width:1.3;stroke-linejoin:round}\n"
	".used{--c:#79aede}.share{--c:var(--ink)}.short,.off{--c:#d9622b}\n"
	".node{--c:#2a9d78}.rack{--c:#edc04a}.any{--c:#a9b2bd}\n"
	"</style>\n";

static void write_element(FILE *out, const char *open, const json_t *text,
			  const char *close)
{
	fputs(open, out);
	html_text(out, json_string_value(text));
	fputs(close, out);
}

static void write_facts(const struct report *r, FILE *out)
{
	json_t *item;
	size_t i;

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

static void write_cluster(const struct report *r, FILE *out)
{
	const struct plot usage[] = {
		{ "used", "used", &r->used, true },
		{ "shortfall", "short", &r->shortfall, false },
	};
	const struct plot locality[] = {
		{ "node", "node", &r->grants[LM_NODE_LOCAL], true },
		{ "rack", "rack", &r->grants[LM_RACK_LOCAL], true },
		{ "off-rack", "off", &r->grants[LM_OFF_RACK], true },
		{ "no preference", "any", &r->grants[LM_NO_PREFERENCE], true },
	};

	fputs("<h2>Cluster</h2>\n"
	      "<p>Shortfall is the part of the cluster that applications are entitled to and do not hold.</p>\n"
	      "<section>\n",
	      out);
	chart_over_time(out, r,
			&(struct chart){ "Utilization", usage,
					 ARRAY_SIZE(usage), true });
	chart_over_time(out, r,
			&(struct chart){ "Locality, grants a second", locality,
					 ARRAY_SIZE(locality), false });
	fputs("</section>\n", out);
	write_marks(r, out);
}

static void write_waits(const struct report *r, FILE *out)
{
	if (!r->waits.total && !r->latency.total)
		return;
	fputs("<h2>Waits and latency</h2>\n"
	      "<p>Percentiles, on a logarithmic scale.</p>\n<section>\n",
	      out);
	if (r->waits.total)
		chart_quantiles(out, "Wait for a job's first task", &r->waits,
				1e-3);
	if (r->latency.total)
		chart_quantiles(out, "Heartbeat latency", &r->latency, 1e-9);
	fputs("</section>\n", out);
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

/* Return: how many of the busiest queues are now first, in order of name. */
static size_t choose_queues(const struct report *r, struct ranked *ranks)
{
	size_t nr = r->nr_queues < QUEUES_SHOWN ? r->nr_queues : QUEUES_SHOWN;

	for (size_t i = 0; i < r->nr_queues; i++) {
		ranks[i].queue = r->queues[i];
		for (int j = 0; j < BUCKETS; j++)
			ranks[i].size += r->queues[i]->used.area[j] +
					 r->queues[i]->share.area[j];
	}
	qsort(ranks, r->nr_queues, sizeof(*ranks), by_size);
	qsort(ranks, nr, sizeof(*ranks), by_name);
	return nr;
}

static void write_queues(const struct report *r, FILE *out)
{
	struct ranked *ranks = cli_must(calloc(r->nr_queues, sizeof(*ranks)));
	size_t nr = choose_queues(r, ranks);

	fputs("<h2>Queues</h2>\n"
	      "<p>What each holds, against the share that it is entitled to, as parts of the cluster.",
	      out);
	if (nr < r->nr_queues)
		fprintf(out, " These are the busiest %zu of %s%zu.", nr,
			r->queues_dropped ? "the first " : "", r->nr_queues);
	fputs("</p>\n<section>\n", out);
	for (size_t i = 0; i < nr; i++) {
		const struct queue_series *queue = ranks[i].queue;
		const struct plot plots[] = {
			{ "used", "used", &queue->used, true },
			{ "share", "share", &queue->share, false },
		};

		chart_over_time(out, r,
				&(struct chart){ queue->name, plots,
						 ARRAY_SIZE(plots), true });
	}
	fputs("</section>\n", out);
	free(ranks);
}

void report_write(const struct report *r, FILE *out)
{
	bool has_time = r->last_s > r->begin_s;

	fputs(head, out);
	write_element(out, "<title>", r->title, "</title></head><body>\n");
	write_element(out, "<h1>", r->title, "</h1>\n");
	write_facts(r, out);
	if (has_time)
		write_cluster(r, out);
	write_waits(r, out);
	if (has_time && r->nr_queues)
		write_queues(r, out);
	fputs("</body></html>\n", out);
}
