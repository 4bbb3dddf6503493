/* SPDX-License-Identifier: Apache-2.0 */
/* A scheduler and a server in the test's own process. */
#ifndef TESTS_NET_FIXTURE_H
#define TESTS_NET_FIXTURE_H

#include <criterion/criterion.h>
#include <errno.h>

#include "net/client.h"
#include "net/server.h"

extern struct lm_sched *sched;
extern struct lm_server *server;
extern struct lm_error err;
extern char path[];

void fixture_init(void);
void fixture_fini(void);

/* Starts @server on @path. */
void serve(struct lm_server_opts opts);

struct lm_client *open_client(void);

/* A bare connection to @path. */
int open_socket(void);

int ping(struct lm_client *client);

/* Whether the other end closes @fd within ten seconds. */
bool is_hung_up(int fd);

#endif
