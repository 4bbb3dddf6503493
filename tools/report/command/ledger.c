// SPDX-License-Identifier: Apache-2.0
/* From daily totals to the rows of a report, in hours. */
#include "tools/report/command/ledger.h"

#include <stdlib.h>
#include <string.h>

#define HOUR_MS 3600000.0
#define GB_HOUR (1024 * HOUR_MS)

const char *const ledger_key_names[] = { "queue", "user", "day" };

/* Each is a sum over @unit. It is not known, and so null, while @known is 0. */
static const struct column {
	const char *key;
	double unit;
	enum total sum;
	enum total known;
} columns[] = {
	{ "memory_gb_hours", GB_HOUR, TOTAL_HELD_MB_MS, NR_TOTALS },
	{ "vcore_hours", HOUR_MS, TOTAL_HELD_VCORE_MS, NR_TOTALS },
	{ "used_memory_gb_hours", GB_HOUR, TOTAL_USED_MB_MS,
	  TOTAL_MEASURED_MB_MS },
	{ "used_vcore_hours", HOUR_MS, TOTAL_USED_VCORE_MS,
	  TOTAL_MEASURED_VCORE_MS },
	{ "measured_memory_gb_hours", GB_HOUR, TOTAL_MEASURED_MB_MS,
	  NR_TOTALS },
	{ "measured_vcore_hours", HOUR_MS, TOTAL_MEASURED_VCORE_MS, NR_TOTALS },
	{ "lost_memory_gb_hours", GB_HOUR, TOTAL_LOST_MB_MS, NR_TOTALS },
	{ "lost_vcore_hours", HOUR_MS, TOTAL_LOST_VCORE_MS, NR_TOTALS },
};

struct line {
	const char *name;
	double sums[NR_TOTALS];
};

static json_t *line_to_json(const struct line *line)
{
	const double *sums = line->sums;
	json_t *row = cli_must(json_pack("{so sI}", "name",
					 cli_json_string(line->name), "jobs",
					 (json_int_t)sums[TOTAL_JOBS]));

	for (const struct column *c = columns;
	     c < columns + ARRAY_SIZE(columns); c++)
		json_object_set_new(row, c->key,
				    c->known == NR_TOTALS ||
						    sums[c->known] > 0 ?
					    json_real(sums[c->sum] / c->unit) :
					    json_null());
	json_object_set_new(row, "preempted",
			    json_integer((json_int_t)sums[TOTAL_PREEMPTED]));
	json_object_set_new(row, "mean_wait_s",
			    sums[TOTAL_WAITED] > 0 ?
				    json_real(sums[TOTAL_WAIT_MS] /
					      sums[TOTAL_WAITED] / 1000) :
				    json_null());
	return row;
}

static void add(struct line *to, const double *sums)
{
	for (int i = 0; i < NR_TOTALS; i++)
		to->sums[i] += sums[i];
}

static int by_name(const void *left, const void *right)
{
	const struct line *a = left, *b = right;

	return strverscmp(a->name, b->name);
}

json_t *ledger_make(const struct totals *t, enum ledger_key key)
{
	struct line *lines = cli_must(calloc(t->nr_rows + 1, sizeof(*lines)));
	json_t *rows = cli_must(json_array());
	struct line all = { .name = "" };

	for (size_t i = 0; i < t->nr_rows; i++) {
		const struct totals_row *row = t->rows[i];
		const char *names[] = { row->queue, row->user, row->day };

		lines[i].name = names[key];
		add(&lines[i], row->sums);
		add(&all, row->sums);
	}
	qsort(lines, t->nr_rows, sizeof(*lines), by_name);
	for (size_t i = 0; i < t->nr_rows; i++) {
		if (i + 1 < t->nr_rows && !by_name(&lines[i], &lines[i + 1]))
			add(&lines[i + 1], lines[i].sums);
		else
			json_array_append_new(rows, line_to_json(&lines[i]));
	}
	free(lines);
	return cli_must(json_pack("{ss so so}", "by", ledger_key_names[key],
				  "rows", rows, "total", line_to_json(&all)));
}
