/* SPDX-License-Identifier: Apache-2.0 */
/* What "leftmost plan" prints. */
#ifndef TOOLS_PLAN_REPORT_H
#define TOOLS_PLAN_REPORT_H

#include "tools/plan/etc.h"

struct plan {
	uint32_t *assignment;
	double makespan; /* INFINITY for a baseline that ran out of time */
};

/* @plan is the answer of @method; @seconds is the time that it took. */
struct plan_report {
	const struct etc_matrix *etc;
	const char *method;
	struct plan plan, min_min, max_min;
	uint64_t iterations;
	double seconds;
};

/* Each returns the exit status. */
int plan_print_text(const struct plan_report *report);
int plan_print_json(const struct plan_report *report);

#endif
