// SPDX-License-Identifier: Apache-2.0
#include <libgen.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <sys/stat.h>

#include "net/client.h"
#include "net/server.h"
#include "tools/common/options.h"
#include "tools/leftmostd/config.h"
#include "tools/leftmostd/notify.h"
#include "tools/record/recorder.h"

#define RELOAD_TIMEOUT_MS 60000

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
	"  --allocations FILE  queues and placement rules, as fair-scheduler.xml or\n"
	"                      capacity-scheduler.xml\n"
	"  --site FILE         the scheduler's properties, as yarn-site.xml\n"
	"  --sysctl FILE       knobs, as sysctl.conf; \"leftmost sysctl --save\" adds to it\n"
	"  --record FOLDER     record into it, for \"leftmost sim\" and \"leftmost why\"\n"
	"  --record-limit-mb N keep only so much of that (default: 4096)\n"
	"  --mode OCTAL        the socket's permissions (default: 600)\n"
	"  --read-group GROUP  let GROUP read; only this user and root may then write\n"
	"  --max-clients N     connections at once (default: 256)\n"
	"  --quiet             log only warnings and errors\n"
	"  --reload            have the running daemon reload, and wait for the result\n"
	"  --help              show this\n"
	"  --version           show the version\n";

static bool quiet, only_reload;
static const char *record_folder;
static int64_t record_limit_mb = RECORDER_LIMIT_MB;
static struct recorder *recorder;

/* Guarded by config.load_lock. NULL until the socket is open. */
static struct lm_server *server;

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

static int take_mode(void *mode, char *text)
{
	char *end;
	long value = strtol(text, &end, 8);

	if (*end || value <= 0 || value > 0777)
		return cli_usage(
			"--mode takes permissions such as 660, not '%s'", text);
	*(uint32_t *)mode = value;
	return CLI_OK;
}

static int take_options(int argc, char **argv, struct config *config,
			struct lm_server_opts *opts)
{
	int64_t max_clients = 0;
	bool version = false;
	const struct cli_option rows[] = {
		{ "--socket", .text = &opts->path },
		{ "--allocations", .text = &config->allocations },
		{ "--site", .text = &config->site },
		{ "--sysctl", .text = &config->sysctl },
		{ "--record", .text = &record_folder },
		{ "--record-limit-mb",
		  CLI_COUNT(&record_limit_mb, 1, RECORDER_MAX_LIMIT_MB) },
		{ "--mode", .take = take_mode, .ctx = &opts->mode },
		{ "--read-group", .text = &opts->read_group },
		{ "--max-clients", CLI_COUNT(&max_clients, 1, 4096) },
		{ "--quiet", .flag = &quiet },
		{ "--reload", .flag = &only_reload },
		{ "--version", .flag = &version },
		{ 0 },
	};
	int status = cli_parse_only_options(argc, argv, usage, rows);

	if (status != CLI_GO_ON)
		return status;
	if (version) {
		puts("leftmostd " LM_VERSION);
		return CLI_OK;
	}
	opts->max_clients = max_clients;
	return CLI_GO_ON;
}

static const char *default_socket(void)
{
	const char *path = getenv("LEFTMOST_SOCKET");
	char folder[] = LM_DEFAULT_SOCKET;

	if (path && *path)
		return path;
	/* If this fails then so does listening, which reports it. */
	if (!only_reload)
		mkdir(dirname(folder), 0755);
	return LM_DEFAULT_SOCKET;
}

static int reload(void *ctx, struct lm_error *err)
{
	struct config *config = ctx;
	char status[sizeof(err->text) + 64] = "reloaded";
	int ret;

	pthread_mutex_lock(&config->load_lock);
	ret = config_load(config, err);
	if (ret)
		snprintf(status, sizeof(status),
			 "reload failed, so nothing changed: %s", err->text);
	else
		recorder_loaded(recorder, config->allocations);
	lm_server_set_reload_error(server, ret ? err->text : NULL);
	log_line(NULL, ret ? LM_LOG_ERROR : LM_LOG_INFO, status);
	notify("READY=1", status);
	pthread_mutex_unlock(&config->load_lock);
	return ret;
}

static int ask_for_reload(const char *path)
{
	Lm__V1__Reload call = LM__V1__RELOAD__INIT;
	struct lm_client *client = NULL;
	struct lm_error err;
	int ret = lm_client_open(path, RELOAD_TIMEOUT_MS, &client, &err);

	ret = ret ?: lm_client_call(client, &call.base, NULL, &err);
	lm_client_close(client);
	return ret ? cli_fail("cannot reload: %s", err.text) : CLI_OK;
}

static void served(void *ctx, const Lm__V1__Request *request,
		   const uint8_t *reply, size_t len)
{
	(void)ctx;
	recorder_served(recorder, request, reply, len);
}

/* Context: config.load_lock. */
static void start_recording(struct config *config, struct lm_server_opts *opts)
{
	if (!record_folder)
		return;
	recorder = recorder_start(config->sched, record_folder,
				  record_limit_mb);
	if (!recorder)
		cli_warn("cannot record: %m");
	recorder_loaded(recorder, config->allocations);
	opts->served = served;
}

static int start(struct config *config, struct lm_server_opts *opts)
{
	struct lm_error err;
	int ret;

	config_serve(config, opts);
	pthread_mutex_lock(&config->load_lock);
	ret = config_load(config, &err);
	if (!ret)
		start_recording(config, opts);
	ret = ret ?: lm_server_start(config->sched, opts, &server, &err);
	pthread_mutex_unlock(&config->load_lock);
	if (ret)
		return cli_fail("%s", err.text);
	if (!quiet)
		cli_printf(stderr, "leftmostd: listening on %s\n", opts->path);
	notify("READY=1", "listening");
	return CLI_OK;
}

static int serve(struct config *config, struct lm_server_opts *opts,
		 const sigset_t *signals)
{
	struct lm_error err;
	int caught;

	if (start(config, opts))
		return CLI_FAILED;
	while (!sigwait(signals, &caught) && caught == SIGHUP)
		reload(config, &err);
	notify("STOPPING=1", "stopping");
	lm_server_stop(server);
	log_line(NULL, LM_LOG_INFO, "stopped");
	return CLI_OK;
}

static int run(struct config *config, struct lm_server_opts *opts)
{
	struct lm_sched_opts sched = LM_INIT(lm_sched_opts, .log = log_line);
	sigset_t signals;
	int ret;

	/* Block these before any thread exists, so that all inherit the mask. */
	sigemptyset(&signals);
	sigaddset(&signals, SIGHUP);
	sigaddset(&signals, SIGINT);
	sigaddset(&signals, SIGTERM);
	sigprocmask(SIG_BLOCK, &signals, NULL);
	signal(SIGPIPE, SIG_IGN);
	/* A file that reaches the limit on size then fails as on a full disk. */
	signal(SIGXFSZ, SIG_IGN);

	/* A random epoch keeps container ids apart from the last run's. */
	if (getrandom(&sched.epoch, sizeof(sched.epoch), 0) < 0)
		return cli_fail("cannot choose an epoch: %m");
	ret = lm_sched_create(&sched, &config->sched);
	if (ret)
		return cli_fail("cannot start: %s", strerror(-ret));
	ret = serve(config, opts, &signals);
	recorder_stop(recorder);
	if (config->hadoop)
		lm_hadoop_free(config->hadoop);
	lm_sched_destroy(config->sched);
	return ret;
}

int main(int argc, char **argv)
{
	struct config config = {
		.log = log_line,
		.load_lock = PTHREAD_MUTEX_INITIALIZER,
		.lock = PTHREAD_MUTEX_INITIALIZER,
	};
	struct lm_server_opts opts = { .log = log_line, .reload = reload };
	int status;

	cli_init("leftmostd");
	status = take_options(argc, argv, &config, &opts);
	if (status != CLI_GO_ON)
		return cli_finish(status);
	opts.path = opts.path ?: default_socket();
	return only_reload ? ask_for_reload(opts.path) : run(&config, &opts);
}
