/* SPDX-License-Identifier: Apache-2.0 */
/*
 * A table is a JSON array of rows, each an array of strings. The first row has
 * the headings. The first column is set left, and the others right.
 */
#ifndef TOOLS_REPORT_TABLE_H
#define TOOLS_REPORT_TABLE_H

#include "tools/common/cli.h"

/* Prints it after an empty line, and frees it. */
void table_print(json_t *table);

void table_write_html(const json_t *table, FILE *out);

/* Writes one field of CSV, which a spreadsheet will take for text. */
void table_write_csv_text(FILE *out, const char *text);

#endif
