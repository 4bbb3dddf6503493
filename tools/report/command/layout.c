// SPDX-License-Identifier: Apache-2.0
/* A report's rows as a table for people, and as CSV. */
#include <ctype.h>

#include "tools/report/command/ledger.h"
#include "tools/report/table.h"

/*
 * With @of, it shows @key as a percentage of that figure. One that is @optional is
 * left out if the total does not have it.
 */
static const struct shown {
	const char *heading;
	const char *key;
	const char *of;
	const char *unit;
	int digits;
	bool optional;
} shown[] = {
	{ "Jobs", "jobs", NULL, "", 0, false },
	{ "Mean wait", "mean_wait_s", NULL, " s", 1, false },
	{ "GB-hours", "memory_gb_hours", NULL, "", 2, false },
	{ "Memory used", "used_memory_gb_hours", "measured_memory_gb_hours",
	  "%", 0, true },
	{ "Vcore-hours", "vcore_hours", NULL, "", 2, false },
	{ "Vcores used", "used_vcore_hours", "measured_vcore_hours", "%", 0,
	  true },
	{ "Kills", "preempted", NULL, "", 0, false },
	{ "GB-hours lost", "lost_memory_gb_hours", NULL, "", 2, false },
};

static bool has(const json_t *row, const struct shown *column)
{
	return json_is_number(json_object_get(row, column->key));
}

static json_t *cell(const json_t *row, const struct shown *column)
{
	double value = json_number_value(json_object_get(row, column->key));

	if (!has(row, column))
		return json_string("-");
	if (column->of)
		value *= 100 /
			 json_number_value(json_object_get(row, column->of));
	return json_sprintf("%.*f%s", column->digits, value, column->unit);
}

/* A NULL @row stands for the headings. */
static void add_row(json_t *table, const char *first, const json_t *row,
		    const json_t *total)
{
	json_t *cells = cli_must(json_pack("[s]", first));

	for (const struct shown *c = shown; c < shown + ARRAY_SIZE(shown);
	     c++) {
		if (!c->optional || has(total, c))
			json_array_append_new(cells,
					      row ? cell(row, c) :
						    json_string(c->heading));
	}
	json_array_append_new(table, cells);
}

json_t *ledger_table(const json_t *ledger)
{
	const char *by = json_string_value(json_object_get(ledger, "by"));
	const json_t *total = json_object_get(ledger, "total");
	json_t *table = cli_must(json_array()), *row;
	char heading[16];
	size_t i;

	snprintf(heading, sizeof(heading), "%c%s", toupper(*by), by + 1);
	add_row(table, heading, NULL, total);
	json_array_foreach(json_object_get(ledger, "rows"), i, row) {
		const char *name =
			json_string_value(json_object_get(row, "name"));

		add_row(table, *name ? name : "(not known)", row, total);
	}
	add_row(table, "In all", total, total);
	return table;
}

static void print_csv_row(json_t *row, bool keys)
{
	const char *comma = "", *key;
	json_t *value;

	json_object_foreach(row, key, value) {
		fputs(comma, stdout);
		comma = ",";
		if (keys || json_is_string(value))
			table_write_csv_text(
				stdout, keys ? key : json_string_value(value));
		else if (json_is_number(value))
			printf("%.*f", json_is_real(value) ? 6 : 0,
			       json_number_value(value));
	}
	putchar('\n');
}

void ledger_print_csv(const json_t *ledger)
{
	json_t *row;
	size_t i;

	print_csv_row(json_object_get(ledger, "total"), true);
	json_array_foreach(json_object_get(ledger, "rows"), i, row)
		print_csv_row(row, false);
}
