// SPDX-License-Identifier: Apache-2.0
#include "tools/sim/options.h"

#include <getopt.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "tools/common/cli.h"

#define MAX_SLOWDOWN 1000
#define MAX_MB	     (1 << 24)

const char *const sim_scheduler_names[] = {
	[LM_PICKER_LEFTMOST] = "leftmost",
	[LM_PICKER_APP_FIRST] = "app-first",
	[LM_PICKER_FIFO] = "fifo",
};

enum {
	TOPOLOGY = 256,
	NODES,
	RACKS,
	NODE_SIZE,
	ALLOCATIONS,
	SITE,
	SET,
	SCHEDULER,
	SEED,
	UNTIL,
	RACK_SLOWDOWN,
	OFF_RACK_SLOWDOWN,
	EVENTS,
	HTML,
	JSON,
	SWIM_BLOCK_MB,
	SWIM_REDUCE_MB,
	SWIM_STARTUP_MS,
	SWIM_MB_PER_S,
	SWIM_REPLICAS,
	SWIM_QUEUES,
	SWIM_TASK_SIZE,
	SWIM_MASTER_SIZE,
};

static const struct option options[] = {
	{ "topology", required_argument, NULL, TOPOLOGY },
	{ "nodes", required_argument, NULL, NODES },
	{ "racks", required_argument, NULL, RACKS },
	{ "node-size", required_argument, NULL, NODE_SIZE },
	{ "allocations", required_argument, NULL, ALLOCATIONS },
	{ "site", required_argument, NULL, SITE },
	{ "set", required_argument, NULL, SET },
	{ "scheduler", required_argument, NULL, SCHEDULER },
	{ "seed", required_argument, NULL, SEED },
	{ "until", required_argument, NULL, UNTIL },
	{ "rack-slowdown", required_argument, NULL, RACK_SLOWDOWN },
	{ "off-rack-slowdown", required_argument, NULL, OFF_RACK_SLOWDOWN },
	{ "events", required_argument, NULL, EVENTS },
	{ "html", required_argument, NULL, HTML },
	{ "json", no_argument, NULL, JSON },
	{ "swim-block-mb", required_argument, NULL, SWIM_BLOCK_MB },
	{ "swim-reduce-mb", required_argument, NULL, SWIM_REDUCE_MB },
	{ "swim-startup-ms", required_argument, NULL, SWIM_STARTUP_MS },
	{ "swim-mb-per-s", required_argument, NULL, SWIM_MB_PER_S },
	{ "swim-replicas", required_argument, NULL, SWIM_REPLICAS },
	{ "swim-queues", required_argument, NULL, SWIM_QUEUES },
	{ "swim-task-size", required_argument, NULL, SWIM_TASK_SIZE },
	{ "swim-master-size", required_argument, NULL, SWIM_MASTER_SIZE },
	{ "help", no_argument, NULL, 'h' },
	{ 0 },
};

void sim_print_help(void)
{
	puts("Usage: leftmost sim [TRACE] [OPTION]...\n"
	     "Replay a workload on the scheduler, in virtual time.\n"
	     "\n"
	     "TRACE is a SWIM, SLS, Rumen or SWF file, plain or gzipped. Without one, a\n"
	     "built-in workload with hot data runs. A SIZE is like '16384 mb, 16 vcores'.\n"
	     "\n"
	     "The cluster (by default, the one that the trace describes):\n"
	     "  --topology FILE          racks and nodes, in SLS's format\n"
	     "  --nodes N                this many equal nodes\n"
	     "  --racks N                in this many racks (one for every 40 nodes)\n"
	     "  --node-size SIZE         of a node that states none (10240 mb, 10 vcores)\n"
	     "\n"
	     "The scheduler:\n"
	     "  --allocations FILE       queues and placement, from a fair-scheduler.xml\n"
	     "  --site FILE              the scheduler's properties, from a yarn-site.xml\n"
	     "  --set KNOB=VALUE         set a knob; may be repeated\n"
	     "  --scheduler NAME         leftmost, or a baseline: app-first or fifo\n"
	     "\n"
	     "The run:\n"
	     "  --seed N                 for placing blocks and the built-in workload (1)\n"
	     "  --until SECONDS          stop at this virtual time\n"
	     "  --rack-slowdown X        a rack-local task takes X times as long (1.3)\n"
	     "  --off-rack-slowdown X    likewise, for one that is off-rack (2)\n"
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
	     "  --events FILE            write each grant, resize, finish and kill, as CSV\n"
	     "  --html FILE              write a page of charts\n"
	     "  --json                   print the summary as one JSON object\n"
	     "  --help                   show this");
}

static int add_setting(struct sim_options *o, char *text)
{
	char *equals = strchr(text, '=');

	if (!equals || equals == text)
		return cli_usage("--set takes KNOB=VALUE, not '%s'", text);
	*equals = '\0';
	o->settings[o->nr_settings++] = (struct lm_setting){ text, equals + 1 };
	return CLI_OK;
}

static int set_scheduler(struct sim_options *o, const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(sim_scheduler_names); i++) {
		if (!strcmp(name, sim_scheduler_names[i])) {
			o->picker = i;
			return CLI_OK;
		}
	}
	return cli_usage(
		"--scheduler takes leftmost, app-first or fifo, not '%s'",
		name);
}

static int set_until(struct sim_options *o, const char *text)
{
	double seconds;
	int status = cli_real("--until", text, 0, TRACE_MAX_MS / 1000.0,
			      &seconds);

	if (!status)
		o->until_ms = llround(seconds * 1000);
	return status;
}

/* Return: where an option that takes any text keeps it, or NULL. */
static const char **text_option(struct sim_options *o, int option)
{
	switch (option) {
	case TOPOLOGY:
		return &o->topology;
	case NODE_SIZE:
		return &o->node_size;
	case ALLOCATIONS:
		return &o->allocations;
	case SITE:
		return &o->site;
	case EVENTS:
		return &o->events;
	case HTML:
		return &o->html;
	case SWIM_TASK_SIZE:
		return &o->swim_task_size;
	case SWIM_MASTER_SIZE:
		return &o->swim_master_size;
	default:
		return NULL;
	}
}

static int set_option(struct sim_options *o, int option, const char *name,
		      char *text)
{
	switch (option) {
	case NODES:
		return cli_int(name, text, 1, LM_MAX_NODES, &o->nodes);
	case RACKS:
		return cli_int(name, text, 1, LM_MAX_NODES, &o->racks);
	case SEED:
		return cli_int(name, text, 0, INT64_MAX, &o->seed);
	case SET:
		return add_setting(o, text);
	case SCHEDULER:
		return set_scheduler(o, text);
	case UNTIL:
		return set_until(o, text);
	case RACK_SLOWDOWN:
		return cli_real(name, text, 1, MAX_SLOWDOWN,
				&o->slowdown[LM_RACK_LOCAL]);
	case OFF_RACK_SLOWDOWN:
		return cli_real(name, text, 1, MAX_SLOWDOWN,
				&o->slowdown[LM_OFF_RACK]);
	case SWIM_BLOCK_MB:
		return cli_int(name, text, 1, MAX_MB, &o->swim.block_mb);
	case SWIM_REDUCE_MB:
		return cli_int(name, text, 1, MAX_MB, &o->swim.reduce_mb);
	case SWIM_STARTUP_MS:
		return cli_int(name, text, 0, INT32_MAX, &o->swim.startup_ms);
	case SWIM_MB_PER_S:
		return cli_int(name, text, 1, MAX_MB, &o->swim.mb_per_s);
	case SWIM_REPLICAS:
		return cli_int(name, text, 0, TRACE_MAX_REPLICAS,
			       &o->swim.replicas);
	case SWIM_QUEUES:
		return cli_int(name, text, 1, LM_MAX_QUEUES - 1,
			       &o->swim.queues);
	case JSON:
		o->json = true;
		return CLI_OK;
	case 'h':
		o->help = true;
		return CLI_OK;
	default:
		return cli_usage("cannot use that option");
	}
}

static bool is_same_file(const char *a, const char *b)
{
	struct stat x, y;

	if (!a || !b)
		return false;
	if (stat(a, &x) || stat(b, &y))
		return !strcmp(a, b);
	return S_ISREG(x.st_mode) && x.st_dev == y.st_dev &&
	       x.st_ino == y.st_ino;
}

static int check_options(const struct sim_options *o)
{
	const char *files[] = { o->events,   o->html,	     o->trace,
				o->topology, o->allocations, o->site };
	const size_t outputs = 2;

	if (o->topology && (o->nodes || o->racks))
		return cli_usage(
			"give --topology, or --nodes and --racks, but not both");
	if (o->racks > o->nodes)
		return cli_usage("--racks needs at least as many --nodes");
	for (size_t i = 0; i < outputs; i++)
		for (size_t j = i + 1; j < ARRAY_SIZE(files); j++)
			if (is_same_file(files[i], files[j]))
				return cli_usage(
					"%s is named twice, and would be overwritten",
					files[i]);
	return CLI_OK;
}

int sim_parse_options(int argc, char **argv, struct sim_options *o)
{
	int option, index = 0;

	o->seed = 1;
	o->until_ms = LM_UNLIMITED;
	o->slowdown[LM_NODE_LOCAL] = o->slowdown[LM_NO_PREFERENCE] = 1;
	o->slowdown[LM_RACK_LOCAL] = 1.3;
	o->slowdown[LM_OFF_RACK] = 2;
	o->settings = cli_must(calloc(argc, sizeof(*o->settings)));

	while ((option = getopt_long(argc, argv, "h", options, &index)) != -1) {
		const char **text = text_option(o, option);
		char name[32];

		snprintf(name, sizeof(name), "--%s", options[index].name);
		if (text)
			*text = optarg;
		else if (set_option(o, option, name, optarg))
			return CLI_USAGE;
	}
	if (optind < argc)
		o->trace = argv[optind++];
	if (optind < argc)
		return cli_usage("give one trace; '%s' is a second",
				 argv[optind]);
	return check_options(o);
}
