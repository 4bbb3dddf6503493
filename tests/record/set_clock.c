// SPDX-License-Identifier: Apache-2.0
/* Preloaded, it sets the machine's clock back an hour once the file $SET_CLOCK exists. */
#include <errno.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

__attribute__((visibility("default"))) int clock_gettime(clockid_t clock_id,
							 struct timespec *tp)
{
	int ret = (int)syscall(SYS_clock_gettime, clock_id, tp), error = errno;
	const char *path = clock_id == CLOCK_REALTIME ? getenv("SET_CLOCK") :
							NULL;

	if (!ret && path && !access(path, F_OK))
		tp->tv_sec -= 3600;
	errno = error;
	return ret;
}
