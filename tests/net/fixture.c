// SPDX-License-Identifier: Apache-2.0
#include "tests/net/fixture.h"

#include <poll.h>
#include <stdio.h>
#include <unistd.h>

#include "net/socket.h"

#define TIMEOUT_MS 10000

static char folder[] = "/tmp/leftmost-test-XXXXXX";

struct lm_sched *sched;
struct lm_server *server;
struct lm_error err;
char path[64];

void fixture_init(void)
{
	struct lm_sched_opts opts = LM_INIT(lm_sched_opts,
					    .flags = LM_SCHED_NO_THREAD);

	cr_assert_not_null(mkdtemp(folder));
	snprintf(path, sizeof(path), "%s/socket", folder);
	cr_assert_eq(lm_sched_create(&opts, &sched), 0);
}

void fixture_fini(void)
{
	lm_server_stop(server);
	lm_sched_destroy(sched);
	unlink(path);
	rmdir(folder);
}

void serve(struct lm_server_opts opts)
{
	opts.path = path;
	cr_assert_eq(lm_server_start(sched, &opts, &server, &err), 0, "%s",
		     err.text);
}

struct lm_client *open_client(void)
{
	struct lm_client *client = NULL;

	cr_assert_eq(lm_client_open(path, TIMEOUT_MS, &client, &err), 0, "%s",
		     err.text);
	return client;
}

int open_socket(void)
{
	int fd = lm_socket_connect(path, TIMEOUT_MS);

	cr_assert_geq(fd, 0);
	return fd;
}

int ping(struct lm_client *client)
{
	Lm__V1__Ping call = LM__V1__PING__INIT;

	return lm_client_call(client, &call.base, NULL, &err);
}

bool is_hung_up(int fd)
{
	struct pollfd watch = { .fd = fd };

	return poll(&watch, 1, TIMEOUT_MS) == 1 && watch.revents & POLLHUP;
}
