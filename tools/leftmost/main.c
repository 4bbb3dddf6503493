// SPDX-License-Identifier: Apache-2.0
#include <leftmost/leftmost.h>
#include <string.h>

#include "tools/common/cli.h"
#include "tools/leftmost/commands.h"

static const struct command {
	const char *name;
	int (*run)(int argc, char **argv);
	const char *summary;
} commands[] = {
	{ "sim", sim_main, "replay a workload in virtual time" },
	{ "report", report_main, "show what each queue or user has had" },
	{ "load", load_main, "stress a daemon with heartbeats" },
	{ "check", check_main, "show what an allocation file really says" },
	{ "plan", plan_main, "plan a batch of tasks on unequal machines" },
	{ "sysctl", sysctl_main, "read and set a running scheduler's knobs" },
	{ "status", status_main, "show a running scheduler's state" },
	{ "top", top_main, "watch its queues" },
	{ "why", why_main, "explain why an application waits" },
	{ "off", off_main, "hand the decisions to Hadoop's own scheduler" },
	{ "on", on_main, "take them back" },
};

static int help(void)
{
	puts("Usage: leftmost COMMAND [OPTION]...\n"
	     "Simulate, stress and tune the leftmost cluster scheduler.\n\n"
	     "Commands:");
	for (size_t i = 0; i < ARRAY_SIZE(commands); i++)
		printf("  %-8s  %s\n", commands[i].name, commands[i].summary);
	puts("\nOptions:\n"
	     "  --help     show this; after a command, show its options\n"
	     "  --version  show the version");
	return CLI_OK;
}

static int run(int argc, char **argv)
{
	static char name[32];

	if (argc < 2)
		return cli_usage("name a command");
	if (!strcmp(argv[1], "--help") || !strcmp(argv[1], "-h"))
		return help();
	if (!strcmp(argv[1], "--version")) {
		printf("leftmost %s\n", LM_VERSION);
		return CLI_OK;
	}
	for (size_t i = 0; i < ARRAY_SIZE(commands); i++) {
		if (strcmp(argv[1], commands[i].name) != 0)
			continue;
		snprintf(name, sizeof(name), "leftmost %s", commands[i].name);
		cli_init(name);
		argv[1] = name; /* getopt starts its messages with it */
		return commands[i].run(argc - 1, argv + 1);
	}
	return cli_usage("unknown command '%s'", argv[1]);
}

int main(int argc, char **argv)
{
	cli_init("leftmost");
	return cli_finish(run(argc, argv));
}
