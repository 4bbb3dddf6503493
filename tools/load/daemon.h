/* SPDX-License-Identifier: Apache-2.0 */
/* A daemon of load's own, on a socket in a private folder. */
#ifndef TOOLS_LOAD_DAEMON_H
#define TOOLS_LOAD_DAEMON_H

#include "tools/load/load.h"

struct daemon {
	pid_t pid;
	char *folder;
	char *socket;
};

/* Returns once it answers. Whether or not it does, end with daemon_stop(). */
int daemon_start(struct daemon *daemon, const struct options *opts,
		 struct lm_error *err);

/* @daemon may be all zeros. Return: false if it did not end cleanly. */
bool daemon_stop(struct daemon *daemon);

#endif
