// SPDX-License-Identifier: Apache-2.0
/*
 * Leaves word of a crash for the next start. The JVM ends in abort() when it
 * has reported a fault in native code, and so does glibc on a damaged heap.
 */
#include <fcntl.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "tools/yarn/jni/host.h"

/* The files whose times are those of the last crash and of the one before. */
static _Atomic(const char **) marks;

/* Set before the handler can run. */
static struct sigaction earlier;

static void mark_crash(int signal)
{
	const char **paths = marks;
	int fd;

	(void)rename(paths[0], paths[1]);
	fd = open(paths[0], O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0644);
	if (fd >= 0)
		close(fd);
	sigaction(signal, &earlier, NULL);
	(void)raise(signal);
}

/* Java calls it under one lock. A handler may be reading the old paths: they stay. */
NATIVE(void, markCrashes, jbyteArray bytes)
{
	const char **old = marks;
	struct texts paths;

	(void)self;
	if (!texts_from_java(env, bytes, &paths))
		return;
	if (old && !strcmp(old[0], paths.at[0])) {
		free(paths.at);
		return;
	}
	marks = paths.at;
	if (!old)
		sigaction(SIGABRT,
			  &(struct sigaction){ .sa_handler = mark_crash },
			  &earlier);
}
