// SPDX-License-Identifier: Apache-2.0
#include "tools/sim/options.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "tools/record/history.h"

#define MAX_SLOWDOWN	 1000
#define MAX_MB		 (1 << 24)
#define MAX_INTERVAL_S	 3600
#define YARN_INTERVAL_MS 1000 /* MapReduce's default */

const char *const sim_scheduler_names[] = {
	[LM_PICKER_LEFTMOST] = "leftmost",
	[LM_PICKER_APP_FIRST] = "app-first",
	[LM_PICKER_FIFO] = "fifo",
	[LM_PICKER_APP_FIRST_BITMAP] = "app-first-bitmap",
};

static const char usage[] =
	"Usage: leftmost sim [TRACE] [OPTION]... [--versus OPTION...]\n"
	"Replay a workload on the scheduler, in virtual time.\n"
	"\n"
	"TRACE is a recording's folder, a ResourceManager's log or a folder of logs,\n"
	"and the result then stands beside what really happened. Or it is a SWIM, SLS,\n"
	"Rumen or SWF file, plain or gzipped. Without one, a built-in workload with hot\n"
	"data runs. A SIZE is like '16384 mb, 16 vcores'.\n"
	"\n"
	"The cluster (by default, the one that the trace describes):\n"
	"  --topology FILE          racks and nodes, in SLS's format\n"
	"  --nodes N                this many equal nodes, or like those recorded\n"
	"  --nodes +N               add so many to the cluster, of its commonest kind\n"
	"  --like HOST              or like the node on this host\n"
	"  --racks N                in this many racks (one for every 40 nodes)\n"
	"  --node-size SIZE         of a node that states none (10240 mb, 10 vcores)\n"
	"\n"
	"The scheduler:\n"
	"  --allocations FILE       queues and placement, from a fair-scheduler.xml\n"
	"                           or a capacity-scheduler.xml\n"
	"  --site FILE              the scheduler's properties, from a yarn-site.xml\n"
	"  --set KNOB=VALUE         set a knob; may be repeated\n"
	"  --scheduler NAME         leftmost, or a baseline: app-first,\n"
	"                           app-first-bitmap or fifo\n"
	"\n"
	"The run:\n"
	"  --seed N                 for placing blocks and the built-in workload (1)\n"
	"  --until SECONDS          stop at this virtual time\n"
	"  --master-interval SECONDS  masters call this often, as YARN's do; with 0,\n"
	"                           they act at once (0; 1 with --site; or as recorded)\n"
	"  --no-skip                run heartbeats even when nothing can happen\n"
	"  --rack-slowdown X        a rack-local task takes X times as long (1.3,\n"
	"                           or 1 for a recording)\n"
	"  --off-rack-slowdown X    likewise, for one that is off-rack (2, or 1)\n"
	"\n"
	"The tasks of a SWIM job:\n"
	"  --swim-block-mb N        input for each map (128)\n"
	"  --swim-reduce-mb N       shuffle for each reduce (1024)\n"
	"  --swim-startup-ms N      time that a task takes with no bytes (2000)\n"
	"  --swim-mb-per-s N        rate at which it works through its bytes (8)\n"
	"  --swim-replicas N        copies of each block (3)\n"
	"  --swim-queues N          deal the jobs out to this many queues (1)\n"
	"  --swim-task-size SIZE    of each task (1024 mb, 1 vcores)\n"
	"  --swim-master-size SIZE  give each job a master container (none)\n"
	"\n"
	"Output:\n"
	"  --versus OPTION...       run again with these added, and compare the two\n"
	"  --events FILE            write each grant, resize, finish and kill, as CSV\n"
	"  --notices FILE           write each warning and kill, with its cause, as CSV\n"
	"  --html FILE              write a page of charts\n"
	"  --json                   print the summary as one JSON object\n"
	"  --help                   show this\n";

static int take_scheduler(void *ctx, char *name)
{
	struct sim_options *o = ctx;

	for (size_t i = 0; i < ARRAY_SIZE(sim_scheduler_names); i++) {
		if (!strcmp(name, sim_scheduler_names[i])) {
			o->picker = i;
			return CLI_OK;
		}
	}
	return cli_usage(
		"--scheduler takes leftmost, app-first, app-first-bitmap or fifo, not '%s'",
		name);
}

static int take_nodes(void *ctx, char *text)
{
	struct sim_options *o = ctx;
	bool more = text[strspn(text, " \t")] == '+';

	return cli_int("--nodes", text, 1, LM_MAX_NODES,
		       more ? &o->more_nodes : &o->nodes);
}

static int take_options(struct sim_options *o, int argc, char **argv)
{
	struct trace_swim *swim = &o->swim;
	double until_s = -1, interval_s = -1;
	const struct cli_option rows[] = {
		{ "--topology", .text = &o->topology },
		{ "--nodes", .take = take_nodes, .ctx = o },
		{ "--like", .text = &o->like },
		{ "--racks", CLI_COUNT(&o->racks, 1, LM_MAX_NODES) },
		{ "--node-size", .text = &o->node_size },
		{ "--allocations", .text = &o->allocations },
		{ "--site", .text = &o->site },
		{ "--set", .settings = &o->settings },
		{ "--scheduler", .take = take_scheduler, .ctx = o },
		{ "--seed", CLI_COUNT(&o->seed, 0, INT64_MAX) },
		{ "--until", CLI_REAL(&until_s, 0, TRACE_MAX_MS / 1000.0) },
		{ "--master-interval",
		  CLI_REAL(&interval_s, 0, MAX_INTERVAL_S) },
		{ "--no-skip", .flag = &o->no_skip },
		{ "--rack-slowdown",
		  CLI_REAL(&o->slowdown[LM_RACK_LOCAL], 1, MAX_SLOWDOWN) },
		{ "--off-rack-slowdown",
		  CLI_REAL(&o->slowdown[LM_OFF_RACK], 1, MAX_SLOWDOWN) },
		{ "--swim-block-mb", CLI_COUNT(&swim->block_mb, 1, MAX_MB) },
		{ "--swim-reduce-mb", CLI_COUNT(&swim->reduce_mb, 1, MAX_MB) },
		{ "--swim-startup-ms",
		  CLI_COUNT(&swim->startup_ms, 0, INT32_MAX) },
		{ "--swim-mb-per-s", CLI_COUNT(&swim->mb_per_s, 1, MAX_MB) },
		{ "--swim-replicas",
		  CLI_COUNT(&swim->replicas, 0, TRACE_MAX_REPLICAS) },
		{ "--swim-queues",
		  CLI_COUNT(&swim->queues, 1, LM_MAX_QUEUES - 1) },
		{ "--swim-task-size", .text = &o->swim_task_size },
		{ "--swim-master-size", .text = &o->swim_master_size },
		{ "--events", .text = &o->events },
		{ "--notices", .text = &o->notices },
		{ "--html", .text = &o->html },
		{ "--json", .flag = &o->json },
		{ 0 },
	};
	int status = cli_parse(argc, argv, usage, rows);

	if (until_s >= 0)
		o->until_ms = llround(until_s * 1000);
	if (interval_s >= 0)
		o->master_interval_ms = llround(interval_s * 1000);
	return status;
}

static int check_options(const struct sim_options *o)
{
	enum { NR_OUTPUTS = 3 };
	const char *files[] = { o->events,   o->notices,     o->html, o->trace,
				o->topology, o->allocations, o->site };

	if (o->topology && (o->nodes || o->racks))
		return cli_usage(
			"give --topology, or --nodes and --racks, but not both");
	if (o->like && !o->more_nodes)
		return cli_usage("--like needs --nodes +N");
	if (o->racks > o->nodes)
		return cli_usage("--racks needs at least as many --nodes");
	for (size_t i = 0; i < NR_OUTPUTS; i++)
		if (cli_check_output(files[i], files + i + 1,
				     ARRAY_SIZE(files) - i - 1))
			return CLI_USAGE;
	return CLI_GO_ON;
}

/*
 * A history knows its masters. Its tasks run as long as they did, since only
 * their owner can say what locality is worth to them.
 */
static void take_defaults(struct sim_options *o)
{
	o->is_history = o->trace && history_can_read(o->trace);
	o->slowdown[LM_NODE_LOCAL] = o->slowdown[LM_NO_PREFERENCE] = 1;
	if (!o->slowdown[LM_RACK_LOCAL])
		o->slowdown[LM_RACK_LOCAL] = o->is_history ? 1 : 1.3;
	if (!o->slowdown[LM_OFF_RACK])
		o->slowdown[LM_OFF_RACK] = o->is_history ? 1 : 2;
	if (o->master_interval_ms < 0 && o->site && !o->is_history)
		o->master_interval_ms = YARN_INTERVAL_MS;
}

/* Each call adds to what @o has. */
static int parse(int argc, char **argv, struct sim_options *o)
{
	int status;

	optind = 0;
	status = take_options(o, argc, argv);
	if (status != CLI_GO_ON)
		return status;
	if (argc - optind > !o->trace)
		return cli_usage("give one trace; '%s' is a second",
				 argv[optind + !o->trace]);
	if (optind < argc)
		o->trace = argv[optind];
	return CLI_GO_ON;
}

static char *join(char **words, int nr)
{
	char *text = NULL;
	size_t len;
	FILE *out = cli_must(open_memstream(&text, &len));

	for (int i = 0; i < nr; i++)
		fprintf(out, "%s%s", i ? " " : "", words[i]);
	fclose(out);
	return cli_must(text);
}

/* @argv starts at --versus. The second run begins with the first's options. */
static int parse_versus(int argc, char **argv, struct sim_options runs[2])
{
	const struct cli_settings *set = &runs[0].settings;
	struct sim_options *o = &runs[1];
	int status;

	if (argc == 1)
		return cli_usage(
			"--versus must be followed by the options that differ");
	*o = runs[0];
	o->events = o->notices = NULL;
	o->versus = join(argv + 1, argc - 1);
	o->settings.list = cli_must(calloc(set->nr + 1, sizeof(*set->list)));
	for (size_t i = 0; i < set->nr; i++)
		o->settings.list[i] = set->list[i];
	status = parse(argc, argv, o);
	runs[0].trace = o->trace;
	runs[0].html = o->html;
	if (status == CLI_GO_ON &&
	    cli_check_output(o->events, &runs[0].events, 1))
		return CLI_USAGE;
	return status;
}

int sim_parse_options(int argc, char **argv, struct sim_options runs[2])
{
	struct trace *defaults = trace_new();
	int first = 1, status;

	runs[0] = (struct sim_options){ .swim = defaults->swim,
					.seed = 1,
					.until_ms = LM_UNLIMITED,
					.master_interval_ms = -1 };
	trace_free(defaults);
	while (first < argc && strcmp(argv[first], "--versus") != 0)
		first++;
	status = parse(first, argv, runs);
	if (status == CLI_GO_ON && first < argc) {
		argv[first] = argv[0];
		status = parse_versus(argc - first, argv + first, runs);
	}
	for (int i = 0; i <= (first < argc) && status == CLI_GO_ON; i++) {
		take_defaults(&runs[i]);
		status = check_options(&runs[i]);
	}
	return status;
}

void sim_free_options(struct sim_options *o)
{
	free(o->settings.list);
	free(o->versus);
}
