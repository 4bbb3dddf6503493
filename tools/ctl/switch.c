// SPDX-License-Identifier: Apache-2.0
/* "leftmost off" and "leftmost on". */
#include "tools/common/options.h"
#include "tools/ctl/ctl.h"
#include "tools/leftmost/commands.h"

#define OPTIONS_HELP \
	"Options:\n" CTL_SOCKET_HELP "  --help            show this\n"

static const char off_usage[] =
	"Usage: leftmost off [OPTION]...\n"
	"Hand the decisions to the ResourceManager's stock scheduler.\n"
	"\n"
	"No container is touched. No knob has any effect, so stopped queues run.\n"
	"It lasts until \"leftmost on\": through a restart if recovery is on or there\n"
	"is a sysctl file, and through a failover if the pair shares that file.\n"
	"\n" OPTIONS_HELP;

static const char on_usage[] =
	"Usage: leftmost on [OPTION]...\n"
	"Take the decisions back, after \"leftmost off\" or a fallback.\n"
	"\n"
	"No container is touched, and live knobs apply again.\n"
	"\n" OPTIONS_HELP;

static int set_enabled(int argc, char **argv, bool on)
{
	Lm__V1__SetEnabled call = LM__V1__SET_ENABLED__INIT;
	struct lm_client *client = NULL;
	const char *path = NULL;
	const struct cli_option rows[] = {
		{ "--socket", .text = &path },
		{ 0 },
	};
	int ret = cli_parse_only_options(argc, argv, on ? on_usage : off_usage,
					 rows);
	struct lm_error err;

	if (ret != CLI_GO_ON)
		return ret;
	call.enabled = on;
	ret = ctl_open(path, &client, &err) ?:
		      lm_client_call(client, &call.base, NULL, &err);
	lm_client_close(client);
	if (ret)
		return cli_fail("%s", err.text);
	puts(on ? "leftmost is on" :
		  "leftmost is off; the stock scheduler decides");
	return CLI_OK;
}

int off_main(int argc, char **argv)
{
	return set_enabled(argc, argv, false);
}

int on_main(int argc, char **argv)
{
	return set_enabled(argc, argv, true);
}
