// SPDX-License-Identifier: Apache-2.0
#include "tools/sim/compare.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "tools/report/table.h"

#define QUEUES_IN_TEXT 20
#define QUEUES_ON_PAGE 200

enum unit { COUNT, SECONDS, PART, LOCAL_PART };

/*
 * One with a @heading is shown for each queue too. The slowdown is left out: it is
 * relative to a job's own run, and so rises when a change only makes that shorter.
 */
static const struct figure {
	const char *key;
	enum unit unit;
	const char *label;
	const char *heading;
} figures[] = {
	{ "nodes", COUNT, "Nodes", NULL },
	{ "jobs_finished", COUNT, "Jobs finished", "Jobs" },
	{ "makespan_s", SECONDS, "First arrival to last end", NULL },
	{ "mean_job_s", SECONDS, "Mean job time", "Job time" },
	{ "mean_wait_s", SECONDS, "Mean wait for a first task", "Wait" },
	{ "max_wait_s", SECONDS, "Longest wait", "Longest wait" },
	{ "node_local", LOCAL_PART, "Tasks on a node with their data",
	  "On data" },
	{ "rack_local", LOCAL_PART, "Tasks in a rack with their data", NULL },
	{ "off_rack", LOCAL_PART, "Tasks in another rack", NULL },
	{ "utilization", PART, "Cluster in use", NULL },
	{ "real_use", PART, "Memory really used", NULL },
	{ "peak_use", PART, "The most that a node really used", NULL },
	{ "overload", PART, "Nodes' time over their memory", NULL },
	{ "shortfall", PART, "Owed to jobs and not held", "Owed" },
	{ "containers", COUNT, "Containers", NULL },
	{ "container_s", COUNT, "Container-seconds", "Held, s" },
	{ "preempted", COUNT, "Containers killed", "Kills" },
	{ "lost_s", COUNT, "Container-seconds lost to kills", "Lost, s" },
};

/* Times that are over no job at all are 0 in the JSON, but nothing to compare. */
static bool is_over_nothing(const json_t *side, const char *key)
{
	static const char *const counts[][2] = {
		{ "mean_job_s", "jobs_timed" },
		{ "mean_wait_s", "jobs_started" },
		{ "max_wait_s", "jobs_started" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(counts); i++)
		if (!strcmp(key, counts[i][0]))
			return !json_integer_value(
				json_object_get(side, counts[i][1]));
	return false;
}

double compare_number(const json_t *side, const char *key)
{
	const json_t *value = json_object_get(side, key);

	if (is_over_nothing(side, key))
		return NAN;
	return json_is_number(value) ? json_number_value(value) : NAN;
}

double compare_local_part(const json_t *side, const char *key)
{
	double all = compare_number(side, "node_local") +
		     compare_number(side, "rack_local") +
		     compare_number(side, "off_rack");

	return all ? compare_number(side, key) : NAN;
}

static double value_of(const json_t *side, const struct figure *figure)
{
	return figure->unit == LOCAL_PART ?
		       compare_local_part(side, figure->key) :
		       compare_number(side, figure->key);
}

static json_t *value_text(const json_t *side, const struct figure *figure)
{
	double value = value_of(side, figure);

	if (isnan(value))
		return json_string("-");
	if (figure->unit == COUNT)
		return json_sprintf("%.0f", value);
	if (figure->unit == SECONDS)
		return json_sprintf("%.1f s", value);
	return json_sprintf("%.1f%%", 100 * value);
}

static json_t *change_text(const json_t *from, const json_t *to,
			   const struct figure *figure)
{
	double old = value_of(from, figure), new = value_of(to, figure);
	bool is_part = figure->unit == PART || figure->unit == LOCAL_PART;
	/* Points are between the parts as they are shown. */
	double change = is_part ? (round(1000 * new) - round(1000 * old)) / 10 :
				  100 * (new / old - 1);

	if (!isfinite(change) || fabs(change) < 0.05)
		return json_string("");
	return json_sprintf("%+.1f%s", change, is_part ? " points" : "%");
}

static json_t *add_row(json_t *table, const char *first)
{
	json_t *row = cli_must(json_pack("[o]", cli_json_string(first)));

	json_array_append_new(table, row);
	return row;
}

/* Each change is from the column before. */
static json_t *whole_table(const struct sides *sides)
{
	json_t *table = cli_must(json_array());
	json_t *row = add_row(table, "In all");

	for (size_t i = 0; i < sides->nr; i++) {
		json_array_append_new(row, json_string(sides->labels[i]));
		if (i)
			json_array_append_new(row, json_string("change"));
	}
	for (const struct figure *f = figures;
	     f < figures + ARRAY_SIZE(figures); f++) {
		if (!json_object_get(sides->figures[sides->nr - 1], f->key))
			continue;
		row = add_row(table, f->label);
		for (size_t i = 0; i < sides->nr; i++) {
			json_array_append_new(row,
					      value_text(sides->figures[i], f));
			if (i)
				json_array_append_new(
					row, change_text(sides->figures[i - 1],
							 sides->figures[i], f));
		}
	}
	return table;
}

/* @sides has NULL where the queue had no job. */
struct queue {
	const char *name;
	const json_t *sides[REPORT_MAX_SIDES];
	double held_s;
};

static int by_name(const void *left, const void *right)
{
	const struct queue *a = left, *b = right;

	return strverscmp(a->name, b->name);
}

static int by_use(const void *left, const void *right)
{
	const struct queue *a = left, *b = right;

	return a->held_s == b->held_s ? by_name(a, b) :
	       a->held_s > b->held_s  ? -1 :
					1;
}

/* Return: how many; the caller frees @out. */
static size_t gather_queues(const struct sides *sides, struct queue **out)
{
	json_t *index = cli_must(json_object()), *item;
	size_t nr = 0, most = 1, at;
	struct queue *queues;

	for (size_t i = 0; i < sides->nr; i++)
		most += json_array_size(
			json_object_get(sides->figures[i], "queues"));
	*out = queues = cli_must(calloc(most, sizeof(*queues)));
	for (size_t i = 0; i < sides->nr; i++) {
		json_array_foreach(json_object_get(sides->figures[i], "queues"),
				   at, item) {
			const char *name = json_string_value(
				json_object_get(item, "name"));
			struct queue *queue;

			if (!json_object_get(index, name))
				json_object_set_new(
					index, name,
					json_integer((json_int_t)nr++));
			queue = &queues[json_integer_value(
				json_object_get(index, name))];
			queue->name = name;
			queue->sides[i] = item;
			queue->held_s += compare_number(item, "container_s");
		}
	}
	json_decref(index);
	return nr;
}

static void add_queue(json_t *table, const struct sides *sides,
		      const struct queue *queue)
{
	for (size_t i = 0; i < sides->nr; i++) {
		json_t *row = add_row(table, i ? "" : queue->name);

		json_array_append_new(row, json_string(sides->labels[i]));
		for (const struct figure *f = figures;
		     f < figures + ARRAY_SIZE(figures); f++)
			if (f->heading)
				json_array_append_new(
					row, value_text(queue->sides[i], f));
	}
}

static json_t *queue_table(const struct sides *sides, size_t most)
{
	json_t *table = cli_must(json_array());
	struct queue *queues;
	size_t nr = gather_queues(sides, &queues);
	char title[64] = "Queue";
	json_t *row;

	if (nr > most)
		snprintf(title, sizeof(title), "Busiest %zu of %zu queues",
			 most, nr);
	row = add_row(table, title);
	json_array_append_new(row, json_string(""));
	for (const struct figure *f = figures;
	     f < figures + ARRAY_SIZE(figures); f++)
		if (f->heading)
			json_array_append_new(row, json_string(f->heading));
	qsort(queues, nr, sizeof(*queues), by_use);
	qsort(queues, MIN(nr, most), sizeof(*queues), by_name);
	for (size_t i = 0; i < MIN(nr, most); i++)
		add_queue(table, sides, &queues[i]);
	free(queues);
	return table;
}

static void print_verdict(const json_t *verdict)
{
	json_t *list, *sentence;
	const char *label;
	size_t i;

	putchar('\n');
	cli_printf(stdout, "%s\n",
		   json_string_value(json_object_get(verdict, "headline")));
	json_object_foreach(json_object_get(verdict, "lists"), label, list) {
		if (json_array_size(list))
			printf("%s:\n", label);
		json_array_foreach(list, i, sentence)
			cli_printf(stdout, "  %s\n",
				   json_string_value(sentence));
	}
	puts(json_string_value(json_object_get(verdict, "caveat")));
}

void compare(const struct sides *sides, bool print)
{
	for (size_t i = 1; i < sides->nr; i++) {
		json_t *verdict = verdict_make(sides, i);

		if (print)
			print_verdict(verdict);
		if (sides->reports[0])
			report_verdict(sides->reports[0], json_incref(verdict));
		json_decref(verdict);
	}
	if (print) {
		table_print(whole_table(sides));
		table_print(queue_table(sides, QUEUES_IN_TEXT));
	}
	if (sides->reports[0]) {
		report_table(sides->reports[0], whole_table(sides));
		report_table(sides->reports[0],
			     queue_table(sides, QUEUES_ON_PAGE));
	}
}
