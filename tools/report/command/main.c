// SPDX-License-Identifier: Apache-2.0
/* leftmost report: from the command line to one of its four forms. */
#include <string.h>
#include <sys/param.h>

#include "tools/common/options.h"
#include "tools/leftmost/commands.h"
#include "tools/record/moment.h"
#include "tools/report/command/ledger.h"
#include "tools/report/report.h"
#include "tools/report/table.h"

struct options {
	const char *folder;
	const char *html;
	enum ledger_key key;
	int64_t from_ms;
	int64_t to_ms;
	bool csv;
	bool json;
};

static const char usage[] =
	"Usage: leftmost report FOLDER [OPTION]...\n"
	"Show what each queue or user has had of the cluster: jobs, waits, GB-hours and\n"
	"vcore-hours, and work lost to kills. FOLDER is a recording, or a folder of logs.\n\n"
	"Options:\n"
	"  --by KEY     queue (the default), user or day\n"
	"  --from TIME  start here: 2026-03-01, '2026-03-01 02:15', or seconds from\n"
	"               the recording's start. A date alone is the start of that day\n"
	"  --to TIME    stop here; for March, give --from 2026-03-01 --to 2026-04-01\n"
	"  --csv        print comma-separated values\n"
	"  --json       print one JSON object\n"
	"  --html FILE  write a page, which also has each day's totals\n"
	"  --help       show this\n";

static const char *const explanations[][2] = {
	{ "GB-hours",
	  "The memory that containers held, times the hours for which they held it. Vcore-hours are counted likewise." },
	{ "Jobs", "Those that arrived in the period." },
	{ "Mean wait",
	  "From a job's arrival to its first task, among the jobs that ended in the period." },
	{ "Lost",
	  "What the containers that were preempted had held. It is included in the GB-hours." },
};

static int take_key(void *ctx, char *text)
{
	for (size_t i = 0; i < ARRAY_SIZE(ledger_key_names); i++) {
		if (!strcmp(text, ledger_key_names[i])) {
			*(enum ledger_key *)ctx = i;
			return CLI_OK;
		}
	}
	return cli_usage("--by takes queue, user or day, not '%s'", text);
}

static int read_time(const char *option, const char *text, const char *folder,
		     int64_t *ms)
{
	int64_t begin_ms = text ? history_begin_ms(folder) : 0;

	if (!text ||
	    moment_parse(text, begin_ms == HISTORY_NEVER ? 0 : begin_ms, ms))
		return CLI_OK;
	return cli_usage(
		"%s takes a time like 2026-03-01 or '2026-03-01 02:15', not '%s'",
		option, text);
}

static int read_options(int argc, char **argv, struct options *o)
{
	const char *from = NULL, *to = NULL;
	const struct cli_option rows[] = {
		{ "--by", .take = take_key, .ctx = &o->key },
		{ "--from", .text = &from },
		{ "--to", .text = &to },
		{ "--csv", .flag = &o->csv },
		{ "--json", .flag = &o->json },
		{ "--html", .text = &o->html },
		{ 0 },
	};
	int status = cli_parse(argc, argv, usage, rows);

	if (status != CLI_GO_ON)
		return status;
	if (optind != argc - 1)
		return cli_usage("name one recording's folder");
	o->folder = argv[optind];
	if (o->csv && o->json)
		return cli_usage("give --csv or --json, but not both");
	if (cli_check_output(o->html, &o->folder, 1) ||
	    read_time("--from", from, o->folder, &o->from_ms) ||
	    read_time("--to", to, o->folder, &o->to_ms))
		return CLI_USAGE;
	if (o->from_ms >= o->to_ms)
		return cli_usage("--from must be before --to");
	return CLI_GO_ON;
}

/* Only of the time that was both asked for and recorded. */
static json_t *period_text(const json_t *ledger)
{
	const json_t *from = json_object_get(ledger, "from_ms");
	const json_t *to = json_object_get(ledger, "to_ms");

	if (json_is_null(from))
		return cli_must(
			json_string("Nothing was recorded in this period."));
	return cli_must(json_sprintf("From %s to %s.",
				     moment_text(json_integer_value(from)).text,
				     moment_text(json_integer_value(to)).text));
}

static void add_period(json_t *ledger, const struct totals *t,
		       struct history *h, const struct options *o)
{
	int64_t from_ms = MAX(t->first_ms, o->from_ms);
	int64_t to_ms = MIN(t->last_ms, o->to_ms);
	bool any = from_ms <= to_ms;

	if (!any)
		history_warn(h, "nothing was recorded in that period");
	else if (o->from_ms && from_ms > o->from_ms)
		history_warn(h, "nothing was recorded before %s",
			     moment_text(from_ms).text);
	if (any && o->to_ms != HISTORY_NEVER && to_ms < o->to_ms)
		history_warn(h, "nothing was recorded after %s",
			     moment_text(to_ms).text);
	json_object_set_new(ledger, "from_ms",
			    any ? json_integer(from_ms) : json_null());
	json_object_set_new(ledger, "to_ms",
			    any ? json_integer(to_ms) : json_null());
	json_object_set(ledger, "warnings", h->warnings);
}

static struct report *make_page(const json_t *ledger, const struct totals *t,
				enum ledger_key key)
{
	json_t *period = period_text(ledger), *warning;
	json_t *days = ledger_make(t, BY_DAY);
	struct report *page;
	char title[64];
	size_t i;

	snprintf(title, sizeof(title), "Use of the cluster, by %s",
		 ledger_key_names[key]);
	page = report_new(title);
	report_fact(page, "Period", "%s", json_string_value(period));
	for (i = 0; i < ARRAY_SIZE(explanations); i++)
		report_fact(page, explanations[i][0], "%s", explanations[i][1]);
	if (json_is_number(json_object_get(json_object_get(ledger, "total"),
					   "used_memory_gb_hours")))
		report_fact(
			page, "Used",
			"The part of what was held that was really in use, while the nodes reported that. A node's use is divided among its containers.");
	json_array_foreach(json_object_get(ledger, "warnings"), i, warning)
		report_note(page, "Note: %s.", json_string_value(warning));
	report_table(page, ledger_table(ledger));
	if (key != BY_DAY && json_array_size(json_object_get(days, "rows")) > 1)
		report_table(page, ledger_table(days));
	json_decref(days);
	json_decref(period);
	return page;
}

static int write_page(const json_t *ledger, const struct totals *t,
		      const struct options *o)
{
	struct report *page;
	FILE *out;

	if (cli_open_output(o->html, &out))
		return CLI_FAILED;
	page = make_page(ledger, t, o->key);
	report_write(page, out);
	report_free(page);
	return cli_close_output(o->html, out, CLI_OK);
}

static int print(json_t *ledger, const struct options *o)
{
	json_t *period;

	if (o->json)
		return cli_print_json(json_incref(ledger));
	if (o->csv) {
		ledger_print_csv(ledger);
		return CLI_OK;
	}
	period = period_text(ledger);
	puts(json_string_value(period));
	json_decref(period);
	table_print(ledger_table(ledger));
	return CLI_OK;
}

static int show(const struct totals *t, struct history *h,
		const struct options *o)
{
	json_t *ledger = ledger_make(t, o->key);
	int status;

	add_period(ledger, t, h, o);
	history_print_warnings(h);
	status = o->html ? write_page(ledger, t, o) : CLI_OK;
	status = status ?: print(ledger, o);
	json_decref(ledger);
	return status;
}

int report_main(int argc, char **argv)
{
	struct options o = { .to_ms = HISTORY_NEVER };
	int status = read_options(argc, argv, &o);
	struct lm_error err;
	struct history *h;
	struct totals t;

	if (status != CLI_GO_ON)
		return status;
	h = history_new();
	if (totals_read(&t, h, o.folder, o.from_ms, o.to_ms, &err))
		status = cli_fail("%s", err.text);
	else
		status = show(&t, h, &o);
	totals_exit(&t);
	history_free(h);
	return status;
}
