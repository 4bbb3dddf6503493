/* SPDX-License-Identifier: Apache-2.0 */
/* Runs side by side: what happened, what would have, and what else would have. */
#ifndef TOOLS_SIM_COMPARE_H
#define TOOLS_SIM_COMPARE_H

#include "tools/report/report.h"

/*
 * Each list has an item for each side. A report is NULL if there is no page. @versus
 * has the options that the last side adds, if any. The flags are the trace's.
 */
struct sides {
	size_t nr;
	const char *labels[REPORT_MAX_SIDES];
	json_t *figures[REPORT_MAX_SIDES];
	struct report *reports[REPORT_MAX_SIDES];
	const char *versus;
	bool from_log;
	bool has_cut_tasks;
};

/* Adds its verdicts and tables to the first report, and with @print shows them too. */
void compare(const struct sides *sides, bool print);

/* A side's figure, or NAN if it is not known. The second is also NAN if no task had data. */
double compare_number(const json_t *side, const char *key);
double compare_local_part(const json_t *side, const char *key);

/* verdict.c. Judges a side against the one before. Return: what report_verdict() takes. */
json_t *verdict_make(const struct sides *sides, size_t side);

#endif
