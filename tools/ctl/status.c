// SPDX-License-Identifier: Apache-2.0
#include <errno.h>
#include <inttypes.h>

#include "tools/common/options.h"
#include "tools/ctl/view.h"
#include "tools/leftmost/commands.h"
#include "tools/record/past.h"

#define SPEEDS_IN_TEXT 40
#define SPEEDS_IN_JSON 50000

static const char usage[] =
	"Usage: leftmost status [OPTION]...\n"
	"Show a running scheduler's totals, queues and learnt speeds.\n"
	"\n"
	"Options:\n" CTL_SOCKET_HELP PAST_RECORDING_HELP PAST_AT_HELP
	"  --apps            list the applications too\n"
	"  --json            print one JSON object\n"
	"  --prometheus      print totals and queues as Prometheus text\n"
	"  --help            show this\n";

struct status {
	const char *path;
	bool with_apps, json, prometheus;
	struct lm_client *client;
	struct snapshot snapshot;
	Lm__V1__Reply *speeds; /* one more than is shown, if there are more */
	Lm__V1__Reply *resting;
	Lm__V1__Reply *apps;
};

static int gather(struct status *status, struct lm_error *err)
{
	Lm__V1__ListSpeeds speeds = LM__V1__LIST_SPEEDS__INIT;
	Lm__V1__ListApps apps = LM__V1__LIST_APPS__INIT;
	int ret = ctl_open(status->path, &status->client, err);

	ret = ret ?: snapshot_take(status->client, &status->snapshot, err);
	if (ret)
		return ret;
	if (status->prometheus) {
		/* With too many applications to list, only their waits are left out. */
		ret = ctl_fetch(status->client, &apps.base, &status->apps, err);
		return ret == -EMSGSIZE ? 0 : ret;
	}
	speeds.has_limit = true;
	speeds.limit = (status->json ? SPEEDS_IN_JSON : SPEEDS_IN_TEXT) + 1;
	ret = ctl_fetch(status->client, &speeds.base, &status->speeds, err);
	ret = ret ?: fetch_resting(status->client, &status->resting, err);
	if (ret || !status->with_apps)
		return ret;
	return ctl_fetch(status->client, &apps.base, &status->apps, err);
}

static void print_speeds(const Lm__V1__Reply *reply)
{
	if (reply->n_speeds)
		puts("\n SPEED  MEAN TASK  SAMPLES  HOST, KIND");
	for (size_t i = 0; i < reply->n_speeds && i < SPEEDS_IN_TEXT; i++) {
		const Lm__V1__Speed *speed = reply->speeds[i];

		cli_printf(stdout, "%6.2f %8.2f s %8" PRIu64 "  %s, %s\n",
			   speed->speed, speed->mean_ms / 1e3, speed->samples,
			   speed->host, speed->kind);
	}
	if (reply->n_speeds > SPEEDS_IN_TEXT)
		puts("... and more speeds, which --json shows.");
}

static void print_reload_error(const struct snapshot *snapshot)
{
	if (reload_error(snapshot))
		cli_printf(stdout, "THE LAST RELOAD FAILED: %s\n",
			   reload_error(snapshot));
}

static void print_text(const struct status *status)
{
	const Lm__V1__Welcome *welcome = lm_client_welcome(status->client);
	uint64_t up_s = status->snapshot.stats->uptime_ms / 1000;

	cli_printf(stdout,
		   "leftmost %s%s, up %" PRIu64 ":%02" PRIu64 ":%02" PRIu64
		   "\n",
		   welcome->version,
		   welcome->control_only ? " in a resource manager" : "",
		   up_s / 3600, up_s / 60 % 60, up_s % 60);
	print_reload_error(&status->snapshot);
	text_summary(stdout, &status->snapshot, NULL);
	text_resting(stdout, status->resting);
	putchar('\n');
	text_queues(stdout, &status->snapshot, NULL, 0);
	print_speeds(status->speeds);
	if (status->apps) {
		putchar('\n');
		text_apps(stdout, &status->snapshot, status->apps);
	}
}

static json_t *json_text(const char *text)
{
	return text ? cli_json_string(text) : json_null();
}

static json_t *json_server(const struct status *status)
{
	const Lm__V1__Welcome *welcome = lm_client_welcome(status->client);
	const Lm__V1__Mode *mode = status->snapshot.mode;

	return json_pack("{s:o, s:b, s:b, s:o, s:o, s:o}", "version",
			 cli_json_string(welcome->version), "control_only",
			 welcome->control_only, "enabled",
			 !mode || mode->enabled, "off_cause",
			 json_text(mode ? mode->cause : NULL), "reload_error",
			 json_text(reload_error(&status->snapshot)),
			 "sysctl_file",
			 json_text(mode ? mode->sysctl_file : NULL));
}

static int print_json(const struct status *status)
{
	json_t *speeds = json_array(), *apps = NULL;
	size_t nr_speeds = status->speeds->n_speeds;
	json_t *object = json_snapshot(&status->snapshot);

	for (size_t i = 0; i < nr_speeds && i < SPEEDS_IN_JSON; i++)
		json_array_append_new(speeds,
				      json_speed(status->speeds->speeds[i]));
	if (status->apps)
		apps = json_array();
	for (size_t i = 0; apps && i < status->apps->n_apps; i++)
		json_array_append_new(apps, json_app(status->snapshot.stats,
						     status->apps->apps[i]));
	json_object_update_new(object, json_server(status));
	json_object_set_new(object, "resting", json_resting(status->resting));
	json_object_update_new(object, json_pack("{s:o, s:b, s:o*}", "speeds",
						 speeds, "speeds_truncated",
						 nr_speeds > SPEEDS_IN_JSON,
						 "applications", apps));
	return cli_print_json(object);
}

/* Being off is a state to report, and no failure of this command. */
static int print_off(const struct status *status, const char *sentence)
{
	if (status->prometheus) {
		print_prometheus(&status->snapshot, NULL);
	} else if (status->json) {
		return cli_print_json(json_server(status));
	} else {
		cli_printf(stdout, "%s\n", sentence);
		puts("The stock scheduler decides, until \"leftmost on\".");
		print_reload_error(&status->snapshot);
	}
	return CLI_OK;
}

static int run(struct status *status)
{
	struct lm_error err;
	int ret = gather(status, &err);

	if (ret == -ENODEV && !status->snapshot.stats)
		ret = print_off(status, err.text);
	else if (ret)
		ret = cli_fail("%s", err.text);
	else if (status->prometheus)
		print_prometheus(&status->snapshot, status->apps);
	else if (status->json)
		ret = print_json(status);
	else
		print_text(status);
	ctl_free(status->apps);
	ctl_free(status->resting);
	ctl_free(status->speeds);
	snapshot_free(&status->snapshot);
	lm_client_close(status->client);
	return ret;
}

int status_main(int argc, char **argv)
{
	const char *recording = NULL, *at = NULL;
	struct status status = { 0 };
	const struct cli_option rows[] = {
		{ "--socket", .text = &status.path },
		{ "--recording", .text = &recording },
		{ "--at", .text = &at },
		{ "--apps", .flag = &status.with_apps },
		{ "--json", .flag = &status.json },
		{ "--prometheus", .flag = &status.prometheus },
		{ 0 },
	};
	int ret = cli_parse_only_options(argc, argv, usage, rows);

	if (ret != CLI_GO_ON)
		return ret;
	if (status.prometheus && (status.json || status.with_apps))
		return cli_usage(
			"--prometheus goes with neither --json nor --apps");
	if (at && !recording)
		return cli_usage("--at needs --recording");
	if (recording && status.prometheus)
		return cli_usage("--prometheus does not go with --recording");
	if (recording)
		return past_status(recording, at, status.with_apps,
				   status.json);
	return run(&status);
}
