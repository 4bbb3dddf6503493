// SPDX-License-Identifier: Apache-2.0
#include <getopt.h>
#include <libgen.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <sys/stat.h>

#include "net/client.h"
#include "net/server.h"
#include "tools/common/cli.h"
#include "tools/leftmostd/config.h"

#define GO_ON (-1) /* not an exit status */

static const char usage[] =
	"Usage: leftmostd [OPTION]...\n"
	"Serve the leftmost cluster scheduler on a Unix socket.\n"
	"\n"
	"It stays in the foreground. SIGHUP reloads the files, all or none.\n"
	"SIGTERM answers the requests that have arrived, and exits.\n"
	"\n"
	"Options:\n"
	"  --socket PATH       where to listen (default: $LEFTMOST_SOCKET, or\n"
	"                      " LM_DEFAULT_SOCKET ")\n"
	"  --allocations FILE  queues and placement rules, as fair-scheduler.xml\n"
	"  --site FILE         the scheduler's properties, as yarn-site.xml\n"
	"  --sysctl FILE       knobs, as sysctl.conf\n"
	"  --mode OCTAL        the socket's permissions (default: 600)\n"
	"  --max-clients N     connections at once (default: 256)\n"
	"  --quiet             log only warnings and errors\n"
	"  --help              show this\n"
	"  --version           show the version\n";

static const struct option options[] = {
	{ "socket", required_argument, NULL, 's' },
	{ "allocations", required_argument, NULL, 'a' },
	{ "site", required_argument, NULL, 'y' },
	{ "sysctl", required_argument, NULL, 'k' },
	{ "mode", required_argument, NULL, 'm' },
	{ "max-clients", required_argument, NULL, 'c' },
	{ "quiet", no_argument, NULL, 'q' },
	{ "help", no_argument, NULL, 'h' },
	{ "version", no_argument, NULL, 'v' },
	{ 0 },
};

static bool quiet;

static void log_line(void *ctx, enum lm_log_level level, const char *text)
{
	(void)ctx;
	if (level == LM_LOG_ERROR)
		cli_fail("%s", text);
	else if (level == LM_LOG_WARNING)
		cli_warn("%s", text);
	else if (!quiet)
		cli_printf(stderr, "leftmostd: %s\n", text);
}

static int parse_mode(const char *text, uint32_t *mode)
{
	char *end;
	long value = strtol(text, &end, 8);

	if (*end || value <= 0 || value > 0777)
		return cli_usage(
			"--mode takes permissions such as 660, not '%s'", text);
	*mode = value;
	return GO_ON;
}

static int take_option(int option, struct config *config,
		       struct lm_server_opts *opts)
{
	int64_t number;

	switch (option) {
	case 's':
		opts->path = optarg;
		return GO_ON;
	case 'a':
		config->allocations = optarg;
		return GO_ON;
	case 'y':
		config->site = optarg;
		return GO_ON;
	case 'k':
		config->sysctl = optarg;
		return GO_ON;
	case 'm':
		return parse_mode(optarg, &opts->mode);
	case 'c':
		if (cli_int("--max-clients", optarg, 1, 4096, &number))
			return CLI_USAGE;
		opts->max_clients = number;
		return GO_ON;
	case 'q':
		quiet = true;
		return GO_ON;
	case 'h':
		fputs(usage, stdout);
		return CLI_OK;
	case 'v':
		puts("leftmostd " LM_VERSION);
		return CLI_OK;
	default:
		return cli_usage("bad option");
	}
}

static const char *default_socket(void)
{
	const char *path = getenv("LEFTMOST_SOCKET");
	char folder[] = LM_DEFAULT_SOCKET;

	if (path && *path)
		return path;
	/* If this fails, so does listening, with the message. */
	mkdir(dirname(folder), 0755);
	return LM_DEFAULT_SOCKET;
}

static void reload(struct config *config)
{
	struct lm_error err;

	if (config_load(config, &err))
		cli_fail("reload failed, so nothing changed: %s", err.text);
	else
		log_line(NULL, LM_LOG_INFO, "reloaded");
}

static int serve(struct config *config, struct lm_server_opts *opts,
		 const sigset_t *signals)
{
	struct lm_server *server;
	struct lm_error err;
	int caught;

	opts->path = opts->path ?: default_socket();
	opts->place = config_has_hadoop(config) ? config_place : NULL;
	if (config_load(config, &err) ||
	    lm_server_start(config->sched, opts, &server, &err))
		return cli_fail("%s", err.text);
	if (!quiet)
		cli_printf(stderr, "leftmostd: listening on %s\n", opts->path);
	while (!sigwait(signals, &caught) && caught == SIGHUP)
		reload(config);
	lm_server_stop(server);
	log_line(NULL, LM_LOG_INFO, "stopped");
	return CLI_OK;
}

static int run(struct config *config, struct lm_server_opts *opts)
{
	struct lm_sched_opts sched = LM_INIT(lm_sched_opts, .log = log_line);
	sigset_t signals;
	int ret;

	/* Before any thread exists, so that all of them inherit it. */
	sigemptyset(&signals);
	sigaddset(&signals, SIGHUP);
	sigaddset(&signals, SIGINT);
	sigaddset(&signals, SIGTERM);
	sigprocmask(SIG_BLOCK, &signals, NULL);
	signal(SIGPIPE, SIG_IGN);

	/* Nothing is stored, so chance keeps one run's ids from the last's. */
	if (getrandom(&sched.epoch, sizeof(sched.epoch), 0) < 0)
		return cli_fail("cannot choose an epoch: %m");
	ret = lm_sched_create(&sched, &config->sched);
	if (ret)
		return cli_fail("cannot start: %s", strerror(-ret));
	ret = serve(config, opts, &signals);
	if (config->hadoop)
		lm_hadoop_free(config->hadoop);
	lm_sched_destroy(config->sched);
	return ret;
}

int main(int argc, char **argv)
{
	struct config config = { .lock = PTHREAD_MUTEX_INITIALIZER };
	struct lm_server_opts opts = { .log = log_line, .ctx = &config };
	int option;

	cli_init("leftmostd");
	while ((option = getopt_long(argc, argv, "h", options, NULL)) != -1) {
		int status = take_option(option, &config, &opts);

		if (status != GO_ON)
			return cli_finish(status);
	}
	if (optind < argc)
		return cli_usage("unexpected argument '%s'", argv[optind]);
	return run(&config, &opts);
}
