// SPDX-License-Identifier: Apache-2.0
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "net/util.h"
#include "tools/common/options.h"
#include "tools/ctl/view.h"
#include "tools/leftmost/commands.h"

static const char usage[] =
	"Usage: leftmost why [OPTION]... APP\n"
	"Explain why an application is not being given containers.\n"
	"\n"
	"APP is its name, which in Hadoop is like application_1700000000000_0001,\n"
	"or else its id. \"leftmost status --apps\" lists both.\n"
	"\n"
	"Options:\n" CTL_SOCKET_HELP
	"  --json            print one JSON object\n"
	"  --help            show this\n";

static bool parse_id(const char *text, uint64_t *id)
{
	if (!*text || text[strspn(text, "0123456789")])
		return false;
	errno = 0;
	*id = strtoull(text, NULL, 10);
	return !errno;
}

static int find_app(struct lm_client *client, char *word,
		    const Lm__V1__App **app, struct lm_error *err)
{
	Lm__V1__ListApps call = LM__V1__LIST_APPS__INIT;
	const Lm__V1__Reply *reply;
	int ret;

	call.has_explain = call.explain = true;
	call.name = word;
	ret = lm_client_call(client, &call.base, &reply, err);
	if (!ret && reply->n_apps != 1 && parse_id(word, &call.app)) {
		call.has_app = true;
		call.name = NULL;
		ret = lm_client_call(client, &call.base, &reply, err);
	}
	if (ret == -ENOENT || (!ret && !reply->n_apps))
		return lm_net_fail(
			err, -ENOENT,
			"no application is called '%.256s'; \"leftmost status --apps\" lists them",
			word);
	if (ret)
		return ret;
	if (reply->n_apps > 1)
		return lm_net_fail(
			err, -EINVAL,
			"%zu applications are called '%s'; give an id, such as %" PRIu64,
			reply->n_apps, word, reply->apps[0]->app);
	*app = reply->apps[0];
	return 0;
}

static int print_app(const Lm__V1__App *app)
{
	cli_printf(stdout,
		   "%s (id %" PRIu64 ") in %s: %" PRIu64 " running, %" PRIu64
		   " pending\n",
		   app->name, app->app, app->queue, app->containers,
		   app->pending);
	cli_printf(stdout, "%s [%s]\n", app->why ?: "", app->reason ?: "");
	return CLI_OK;
}

static int explain(const char *path, char *word, bool json)
{
	struct snapshot snapshot = { 0 };
	struct lm_client *client = NULL;
	const Lm__V1__App *app = NULL;
	struct lm_error err;
	int ret = ctl_open(path, &client, &err);

	if (!ret && json)
		ret = snapshot_take(client, &snapshot, &err);
	if (ret || find_app(client, word, &app, &err) || !app)
		ret = cli_fail("%s", err.text);
	else if (json)
		ret = cli_print_json(json_app(snapshot.stats, app));
	else
		ret = print_app(app);
	snapshot_free(&snapshot);
	lm_client_close(client);
	return ret;
}

int why_main(int argc, char **argv)
{
	const char *path = NULL;
	bool json = false;
	const struct cli_option rows[] = {
		{ "--socket", .text = &path },
		{ "--json", .flag = &json },
		{ 0 },
	};
	int status = cli_parse(argc, argv, usage, rows);

	if (status != CLI_GO_ON)
		return status;
	if (argc - optind != 1)
		return cli_usage("name one application");
	return explain(path, argv[optind], json);
}
