// SPDX-License-Identifier: Apache-2.0
/* leftmost sim: from the command line to one run or two, and their output. */
#include <stdlib.h>
#include <string.h>

#include "tools/leftmost/commands.h"
#include "tools/sim/compare.h"
#include "tools/sim/sim.h"

/**
 * struct command - all that is to be shown
 * @runs:   The options of the first and, with --versus, of the second, which has
 *          the last word on what is written.
 */
struct command {
	struct sim_options runs[2];
	const struct sim_options *last;
	struct sides sides;
	FILE *page;
};

/* Return: its report, if there is to be a page. */
static struct report *add_side(struct command *c, const char *label)
{
	const char *trace = c->last->trace;
	char title[LM_MAX_NAME];

	snprintf(title, sizeof(title), "leftmost sim: %s",
		 !trace		  ? "the built-in workload" :
		 *basename(trace) ? basename(trace) :
				    trace);
	c->sides.labels[c->sides.nr] = label;
	c->sides.reports[c->sides.nr] = c->last->html ? report_new(title) :
							NULL;
	return c->sides.reports[c->sides.nr++];
}

static void show_warnings(const struct sim *sim, struct report *report)
{
	json_t *warning;
	size_t i;

	json_array_foreach(sim->trace->warnings, i, warning) {
		cli_warn("%s", json_string_value(warning));
		if (report && sim->options->is_history)
			report_note(report, "Note: %s.",
				    json_string_value(warning));
	}
}

static int run(struct command *c, struct sim *sim)
{
	const struct sim_options *o = sim->options;
	struct summary summary = { .report = c->sides.reports[0],
				   .json = c->last->json,
				   .versus = o != c->runs,
				   .compared = sim->tally.by_queue };

	if (!summary.versus)
		show_warnings(sim, summary.report);
	if (cli_open_output(o->events, &sim->events) ||
	    cli_open_output(o->notices, &sim->notices) ||
	    (!c->page && cli_open_output(c->last->html, &c->page)))
		return CLI_FAILED;
	c->sides.versus = o->versus;
	c->sides.from_log = !strcmp(sim->trace->format, "log");
	c->sides.has_cut_tasks = sim->trace->has_cut_tasks;
	events_begin(sim);
	sim_run(sim);
	if (sim->end == SIM_BROKEN)
		return CLI_FAILED;
	c->sides.figures[c->sides.nr - 1] = summary_make(sim, &summary);
	if (o->is_history &&
	    json_array_size(sim->failed) == sim->trace->nr_jobs)
		return cli_fail(
			"every job was refused, so there is nothing to compare");
	if (o->is_history && json_array_size(sim->failed))
		cli_warn(
			"the replay's figures leave out the jobs that were refused (%zu)",
			json_array_size(sim->failed));
	return CLI_OK;
}

static int simulate(struct command *c, const struct sim_options *o)
{
	struct sim sim = { .options = o,
			   .trace = trace_new(),
			   .beat = LM_INIT(lm_beat, .grants = NULL),
			   .reply = LM_INIT(lm_beat, .grants = NULL),
			   .failed = cli_must(json_array()) };
	bool first = o == c->runs, with_recorded = first && o->is_history;
	struct recorded_side recorded = { 0 };
	int status;

	if (with_recorded)
		recorded.report = add_side(c, "recorded");
	tally_init(&sim.tally, add_side(c, first ? "simulated" : "versus"),
		   o->is_history || c->last != c->runs);
	status = sim_set_up(&sim, with_recorded ? &recorded : NULL);
	if (with_recorded)
		c->sides.figures[0] = recorded.figures;
	if (recorded.figures && !status)
		summary_recorded(recorded.figures, recorded.report,
				 c->last->json);
	status = status ?: run(c, &sim);
	status = cli_close_output(o->events, sim.events, status);
	status = cli_close_output(o->notices, sim.notices, status);
	sim_tear_down(&sim);
	return status;
}

/* The other sides go into the first simulated one, under their labels. */
static int print_json(const struct command *c)
{
	const struct sides *sides = &c->sides;
	json_t *result = sides->figures[c->last->is_history];

	for (size_t i = 0; i < sides->nr; i++)
		if (sides->figures[i] != result)
			json_object_set(result, sides->labels[i],
					sides->figures[i]);
	return cli_print_json(json_incref(result));
}

static int run_all(struct command *c)
{
	const struct sides *sides = &c->sides;
	int status = CLI_OK;

	for (const struct sim_options *o = c->runs; o <= c->last && !status;
	     o++)
		status = simulate(c, o);
	if (!status && sides->nr > 1)
		compare(sides, !c->last->json);
	if (!status && c->last->json)
		status = print_json(c);
	if (!status && c->page)
		report_write_sides(sides->reports, sides->labels, sides->nr,
				   c->page);
	for (size_t i = 0; i < sides->nr; i++) {
		json_decref(sides->figures[i]);
		report_free(sides->reports[i]);
	}
	return cli_close_output(c->last->html, c->page, status);
}

int sim_main(int argc, char **argv)
{
	struct command c = { 0 };
	int status = sim_parse_options(argc, argv, c.runs);

	c.last = &c.runs[!!c.runs[1].versus];
	if (status == CLI_GO_ON)
		status = run_all(&c);
	for (size_t i = 0; i < ARRAY_SIZE(c.runs); i++)
		sim_free_options(&c.runs[i]);
	return status;
}
