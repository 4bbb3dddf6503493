/* SPDX-License-Identifier: Apache-2.0 */
/* leftmost report: what each queue or user has had of the cluster. */
#ifndef TOOLS_REPORT_COMMAND_LEDGER_H
#define TOOLS_REPORT_COMMAND_LEDGER_H

#include "tools/record/totals.h"

enum ledger_key { BY_QUEUE, BY_USER, BY_DAY };

/* By enum ledger_key. */
extern const char *const ledger_key_names[3];

/*
 * Adds the totals up by @key. Return: the object that --json prints, with "by",
 * "rows" and "total". The other forms are made from it.
 */
json_t *ledger_make(const struct totals *t, enum ledger_key key);

/* For people, as tools/report/table.h describes. */
json_t *ledger_table(const json_t *ledger);

void ledger_print_csv(const json_t *ledger);

#endif
