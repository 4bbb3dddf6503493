// SPDX-License-Identifier: Apache-2.0
#include <getopt.h>
#include <stdlib.h>

#include "tools/leftmostd/sysctl_file.h"
#include "tools/load/load.h"

static const char usage[] =
	"Usage: leftmost load [OPTION]... [TRACE]\n"
	"Stress a daemon with simulated nodes and application masters.\n"
	"\n"
	"It keeps its own books, and fails if a node is over-committed or a container\n"
	"is lost or granted twice. A round of heartbeats is one second of the workload.\n"
	"TRACE is as for \"leftmost sim\". Without one, a job that ends comes again.\n"
	"\n"
	"Options:\n"
	"  --socket PATH       the daemon's; without it, load starts one of its own\n"
	"  --allocations FILE  for a daemon of its own\n"
	"  --site FILE         likewise\n"
	"  --sysctl FILE       likewise\n"
	"  --set KNOB=VALUE    set a knob, as \"leftmost sysctl -w\" does\n"
	"  --seconds S         how long to measure (default: 10; of a ramp's step, 2)\n"
	"  --rate N            heartbeats a second (default: flat out)\n"
	"  --ramp MS           find the highest rate with a p99 latency within MS\n"
	"  --connections N     sockets for nodes and masters (default: 2)\n"
	"  --batch N           heartbeats in one write, flat out (default: 64)\n"
	"  --ping              send pings for heartbeats, to time the socket alone\n"
	"  --reconnect S       how long to wait for a daemon to return (default: 30)\n"
	"  --nodes N           nodes (default: 1000, or the trace's)\n"
	"  --racks N           racks (default: one for 40 nodes)\n"
	"  --node-size SIZE    of each node (without a trace: '6144 mb, 6 vcores')\n"
	"  --topology FILE     take the nodes from an SLS topology file\n"
	"  --apps N            applications at once (default: 200)\n"
	"  --queues N          their queues: root.q0, root.q1... (default: 4)\n"
	"  --tasks N           mean tasks in a job (default: enough for a backlog)\n"
	"  --task-seconds S    mean length of a task (default: 10)\n"
	"  --hot PART          jobs whose data is on a fifth of the racks (default: 0)\n"
	"  --seed N            for the workload (default: 1)\n"
	"  --html FILE         write a page of charts\n"
	"  --json              print one JSON object\n"
	"  --help              show this\n";

/* Exactly one of the pointers is set, and says where the value goes. */
struct row {
	const char *option;
	const char **text;
	bool *flag;
	int64_t *count;
	double *real;
	double min, max;
};

static int take_row(const struct row *row)
{
	if (row->count)
		return cli_int(row->option, optarg, row->min, row->max,
			       row->count);
	if (row->real)
		return cli_real(row->option, optarg, row->min, row->max,
				row->real);
	if (row->text)
		*row->text = optarg;
	else
		*row->flag = true;
	return CLI_OK;
}

static int take_setting(struct options *opts)
{
	const char *fault = sysctl_split(optarg,
					 &opts->settings[opts->nr_settings++]);

	return fault ? cli_usage("--set '%s': %s", optarg, fault) : CLI_OK;
}

static int take_options(struct options *o, int argc, char **argv)
{
	const struct row rows[] = {
		{ "--socket", .text = &o->socket },
		{ "--allocations", .text = &o->allocations },
		{ "--site", .text = &o->site },
		{ "--sysctl", .text = &o->sysctl },
		{ "--node-size", .text = &o->node_size },
		{ "--topology", .text = &o->topology },
		{ "--html", .text = &o->html },
		{ "--ping", .flag = &o->ping },
		{ "--json", .flag = &o->json },
		{ "--seconds", .real = &o->seconds, 0.01, 1e7 },
		{ "--rate", .real = &o->rate, 0.1, 1e9 },
		{ "--ramp", .real = &o->ramp_ms, 0.001, 60000 },
		{ "--reconnect", .real = &o->reconnect_s, 0, 86400 },
		{ "--task-seconds", .real = &o->task_seconds, 0.01, 1e6 },
		{ "--hot", .real = &o->hot, 0, 1 },
		{ "--connections", .count = &o->connections, .min = 1,
		  MAX_LINKS - 1 },
		{ "--batch", .count = &o->batch, .min = 1, 4096 },
		{ "--nodes", .count = &o->nodes, .min = 1, LM_MAX_NODES },
		{ "--racks", .count = &o->racks, .min = 1, LM_MAX_NODES },
		{ "--apps", .count = &o->apps, .min = 0, LM_MAX_APPS },
		{ "--queues", .count = &o->queues, .min = 1,
		  LM_MAX_QUEUES - 1 },
		{ "--tasks", .count = &o->tasks, .min = 1,
		  TRACE_MAX_JOB_TASKS },
		{ "--seed", .count = &o->seed, .min = 0, 1e18 },
	};
	struct option longs[ARRAY_SIZE(rows) + 3] = {
		[ARRAY_SIZE(rows)] = { "set", required_argument, NULL, 's' },
		{ "help", no_argument, NULL, 'h' },
	};
	int option, index, status = CLI_OK;

	for (size_t i = 0; i < ARRAY_SIZE(rows); i++)
		longs[i] = (struct option){ rows[i].option + 2, !rows[i].flag,
					    NULL, 256 + i };
	while (!status &&
	       (option = getopt_long(argc, argv, "h", longs, &index)) != -1) {
		if (option == 'h')
			return fputs(usage, stdout) < 0;
		if (option == '?')
			return cli_usage("bad option");
		status = option == 's' ? take_setting(o) :
					 take_row(&rows[index]);
	}
	return status ?: OPTIONS_OK;
}

static int check(const struct options *o)
{
	if (o->socket && (o->allocations || o->site || o->sysctl))
		return cli_usage(
			"--allocations, --site and --sysctl are for a daemon of load's own, not for --socket");
	if (o->topology && (o->nodes || o->racks))
		return cli_usage(
			"give either --topology, or --nodes and --racks");
	if (o->trace && (o->apps >= 0 || o->queues || o->tasks ||
			 o->task_seconds || o->hot || o->ping))
		return cli_usage(
			"a trace has its own jobs, so it takes no --apps, --queues, --tasks, --task-seconds, --hot or --ping");
	if (o->ping && o->apps > 0)
		return cli_usage("--ping takes no applications");
	return OPTIONS_OK;
}

int options_parse(struct options *opts, int argc, char **argv)
{
	int status;

	*opts = (struct options){
		.apps = -1,
		.seed = 1,
		.connections = 2,
		.batch = 64,
		.reconnect_s = 30,
		.settings = cli_must(calloc(argc, sizeof(*opts->settings))),
	};
	status = take_options(opts, argc, argv);
	if (status != OPTIONS_OK)
		return status;
	if (argc - optind > 1)
		return cli_usage("give one trace at most");
	opts->trace = argv[optind];
	status = check(opts);
	if (opts->apps < 0)
		opts->apps = opts->ping ? 0 : 200;
	opts->queues = opts->queues ?: 4;
	opts->task_seconds = opts->task_seconds ?: 10;
	opts->seconds = opts->seconds ?: opts->ramp_ms ? 2 : 10;
	return status;
}
