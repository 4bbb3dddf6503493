// SPDX-License-Identifier: Apache-2.0
#include "tools/plan/report.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#include "tools/common/cli.h"

static const char bar[] = "########################################";

struct machine {
	uint32_t tasks;
	double load;
};

static struct machine *add_up(const struct plan_report *report)
{
	const struct etc_matrix *etc = report->etc;
	struct machine *machines =
		cli_must(calloc(etc->machines, sizeof(*machines)));

	for (uint32_t task = 0; task < etc->tasks; task++) {
		uint32_t m = report->plan.assignment[task];

		machines[m].tasks++;
		machines[m].load += etc->times[task * etc->machines + m];
	}
	return machines;
}

/* Enough for five digits of the makespan, whatever the unit of time. */
static int decimals_for(double makespan)
{
	return makespan ? fmin(fmax(4 - floor(log10(makespan)), 1), 12) : 1;
}

static void print_baseline(const char *name, double theirs, double ours)
{
	if (isinf(theirs)) {
		printf("%-10s %15s\n", name, "out of time");
		return;
	}
	printf("%-10s %15.*f", name, decimals_for(ours), theirs);
	if (ours)
		printf("  %+.1f%%", 100 * (theirs / ours - 1));
	putchar('\n');
}

int plan_print_text(const struct plan_report *report)
{
	double makespan = report->plan.makespan;
	struct machine *machines = add_up(report);
	int decimals = decimals_for(makespan);

	printf("%u tasks on %u machines, by %s", report->etc->tasks,
	       report->etc->machines, report->method);
	if (report->iterations)
		printf(": %" PRIu64 " iterations", report->iterations);
	printf(" in %.2f s\n\n", report->seconds);
	printf("%-10s %15.*f\n", "makespan", decimals, makespan);
	print_baseline("Min-Min", report->min_min.makespan, makespan);
	print_baseline("Max-Min", report->max_min.makespan, makespan);
	printf("\n%7s %6s %11s\n", "machine", "tasks", "load");
	for (uint32_t m = 0; m < report->etc->machines; m++) {
		double part = makespan ? machines[m].load / makespan : 0;

		printf("%7u %6u %11.*f  %.*s\n", m, machines[m].tasks, decimals,
		       machines[m].load, (int)lround(part * (sizeof(bar) - 1)),
		       bar);
	}
	free(machines);
	return CLI_OK;
}

/* json_real() refuses infinity, and "o?" makes that a null. */
int plan_print_json(const struct plan_report *report)
{
	json_t *assignment = cli_must(json_array());
	json_t *loads = cli_must(json_array());
	struct machine *machines = add_up(report);
	const struct etc_matrix *etc = report->etc;

	for (uint32_t m = 0; m < etc->machines; m++)
		json_array_append_new(loads,
				      cli_must(json_real(machines[m].load)));
	free(machines);
	for (uint32_t task = 0; task < etc->tasks; task++)
		json_array_append_new(
			assignment,
			cli_must(json_integer(report->plan.assignment[task])));
	return cli_print_json(json_pack(
		"{ss sf so? so? sI sf so so}", "method", report->method,
		"makespan", report->plan.makespan, "min_min",
		json_real(report->min_min.makespan), "max_min",
		json_real(report->max_min.makespan), "iterations",
		(json_int_t)report->iterations, "seconds", report->seconds,
		"loads", loads, "assignment", assignment));
}
