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

void row_split(struct source *src, char *row, const char *separators)
{
	/* An empty field between two tabs is a field; between blanks, not. */
	bool keep_empty = !strchr(separators, ' ');

	for (src->nr_fields = 0; row;) {
		char *field = source_trim(strsep(&row, separators));

		if (!*field && !keep_empty)
			continue;
		if (src->nr_fields < SOURCE_MAX_FIELDS)
			src->fields[src->nr_fields] = field;
		src->nr_fields++;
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
