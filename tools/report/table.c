// SPDX-License-Identifier: Apache-2.0
#include "tools/report/table.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "tools/report/data.h"

static const char *cell(const json_t *row, size_t column)
{
	return json_string_value(json_array_get(row, column)) ?: "";
}

static void print_row(const json_t *row, const int *widths, size_t nr)
{
	while (nr > 1 && !*cell(row, nr - 1))
		nr--;
	for (size_t i = 0; i < nr; i++) {
		int pad = widths[i] - cli_width(cell(row, i));

		if (i)
			cli_printf(stdout, "  %*s%s", pad, "", cell(row, i));
		else
			cli_printf(stdout, "%s%*s", cell(row, i), pad, "");
	}
	putchar('\n');
}

void table_print(json_t *table)
{
	size_t nr = json_array_size(json_array_get(table, 0)), at;
	int *widths = cli_must(calloc(nr, sizeof(*widths)));
	json_t *row;

	json_array_foreach(table, at, row)
		for (size_t i = 0; i < nr; i++)
			widths[i] = MAX(widths[i], cli_width(cell(row, i)));
	putchar('\n');
	json_array_foreach(table, at, row)
		print_row(row, widths, nr);
	free(widths);
	json_decref(table);
}

/* A row with an empty first cell goes with the one above. */
void table_write_html(const json_t *table, FILE *out)
{
	json_t *row;
	size_t at;

	fputs("<div class=\"table\"><table>\n", out);
	json_array_foreach(table, at, row) {
		fputs(*cell(row, 0) ? "<tr>" : "<tr class=\"more\">", out);
		for (size_t i = 0; i < json_array_size(row); i++) {
			fputs(at ? "<td>" : "<th>", out);
			html_text(out, cell(row, i));
			fputs(at ? "</td>" : "</th>", out);
		}
		fputs("</tr>\n", out);
	}
	fputs("</table></div>\n", out);
}

/* Whether a spreadsheet would run it. A signed number is harmless. */
static bool is_formula(const char *text)
{
	if (*text == '+' || *text == '-')
		return text[1 + strspn(text + 1, "0123456789")];
	return *text == '=' || *text == '@';
}

void table_write_csv_text(FILE *out, const char *text)
{
	if (!is_formula(text) && !strpbrk(text, "\",\r\n")) {
		fputs_unlocked(text, out);
	} else {
		fputs_unlocked(is_formula(text) ? "\"'" : "\"", out);
		for (; *text; text++) {
			if (*text == '"')
				putc_unlocked('"', out);
			putc_unlocked(*text, out);
		}
		putc_unlocked('"', out);
	}
}
