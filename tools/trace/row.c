// SPDX-License-Identifier: Apache-2.0
/* A source that has one record on each line. */
#include <string.h>

#include "tools/trace/source.h"

char *row_next(struct source *src)
{
	while (*src->at && !src->failed) {
		char *row = src->at, *end = row + strcspn(row, "\r\n");

		src->at = end + (end[0] == '\r' && end[1] == '\n') + !!*end;
		src->line = src->next_line++;
		*end = '\0';
		row = source_trim(row);
		if (*row)
			return row;
	}
	return NULL;
}

/* A spreadsheet may have put it in quotes. */
static char *unquote(char *field)
{
	size_t len = strlen(field);

	if (len < 2 || field[0] != '"' || field[len - 1] != '"')
		return field;
	field[len - 1] = '\0';
	return field + 1;
}

void row_split(struct source *src, char *row, const char *separators)
{
	/* An empty field counts only between tabs, and not at the end. */
	bool keep_empty = !strchr(separators, ' ');

	src->nr_fields = 0;
	for (int nr = 0; row;) {
		char *field = unquote(source_trim(strsep(&row, separators)));

		if (nr < SOURCE_MAX_FIELDS)
			src->fields[nr] = field;
		nr += *field || keep_empty;
		if (*field)
			src->nr_fields = nr;
	}
}

double row_number(struct source *src, int field, const char *what, double min,
		  double max)
{
	const char *text = src->fields[field];
	double value;

	if (source_number(text, &value) && value >= min && value <= max)
		return value;
	source_fail(
		src,
		"field %d, %s, must be a number from %.0f to %.0f, not '%.40s'",
		field + 1, what, min, max, text);
	return min;
}
