// SPDX-License-Identifier: Apache-2.0
#include "tools/load/daemon.h"

#include <errno.h>
#include <libgen.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#define START_NS (60 * NS_PER_SEC)

static char *join(const char *folder, const char *name)
{
	char *path;

	return cli_must(asprintf(&path, "%s/%s", folder, name) < 0 ? NULL :
								     path);
}

static const char **add_file(const char **arg, const char *option,
			     const char *path)
{
	if (path) {
		*arg++ = option;
		*arg++ = path;
	}
	return arg;
}

/* leftmostd lies beside this program, in build/bin as in /usr/bin. */
static void become_daemon(const char *socket, const struct options *opts)
{
	char *self = realpath("/proc/self/exe", NULL);
	const char *argv[12] = { join(self ? dirname(self) : ".", "leftmostd"),
				 "--quiet" };
	const char **arg = add_file(argv + 2, "--socket", socket);

	arg = add_file(arg, "--allocations", opts->allocations);
	arg = add_file(arg, "--site", opts->site);
	add_file(arg, "--sysctl", opts->sysctl);
	/* It must outlive a ^C, for the last audit, but never outlive us. */
	setsid();
	prctl(PR_SET_PDEATHSIG, SIGTERM);
	execv(argv[0], (char *const *)argv);
	_exit(cli_fail("cannot run %s: %m", argv[0]));
}

static int wait_for_answer(struct daemon *daemon, struct lm_error *err)
{
	int64_t end = lm_net_now_ns() + START_NS;
	struct lm_client *client = NULL;
	int ret;

	while ((ret = lm_client_open(daemon->socket, 1000, &client, err)) &&
	       lm_net_now_ns() < end) {
		if (waitpid(daemon->pid, NULL, WNOHANG)) {
			daemon->pid = 0;
			return lm_net_fail(err, -ECHILD,
					   "the daemon did not start");
		}
		poll(NULL, 0, 5);
	}
	lm_client_close(client);
	return ret;
}

int daemon_start(struct daemon *daemon, const struct options *opts,
		 struct lm_error *err)
{
	const char *temporary = getenv("TMPDIR") ?: P_tmpdir;

	daemon->folder = join(temporary, "leftmost-XXXXXX");
	if (!mkdtemp(daemon->folder))
		return lm_net_fail_on(err, -errno, "cannot make a folder in",
				      temporary);
	daemon->socket = join(daemon->folder, "socket");
	daemon->pid = fork();
	if (daemon->pid < 0)
		return lm_net_fail_on(err, -errno, "cannot start", "leftmostd");
	if (!daemon->pid)
		become_daemon(daemon->socket, opts);
	return wait_for_answer(daemon, err);
}

bool daemon_stop(struct daemon *daemon)
{
	int status = 0;

	if (daemon->pid > 0) {
		kill(daemon->pid, SIGTERM);
		while (waitpid(daemon->pid, &status, 0) < 0 && errno == EINTR)
			;
	}
	if (daemon->socket) {
		unlink(daemon->socket);
		rmdir(daemon->folder);
	}
	free(daemon->socket);
	free(daemon->folder);
	return !status;
}
