// SPDX-License-Identifier: Apache-2.0
#include "net/server.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include "net/loop.h"
#include "net/socket.h"
#include "net/util.h"

#define DEFAULT_MODE	    0600
#define GROUP_MODE	    0660
#define DEFAULT_MAX_CLIENTS 256
#define DEFAULT_STALL_MS    30000
#define DEFAULT_OFF_CAUSE   "it was switched off"

/* The events belong to @control's thread. @file identifies our socket. */
struct lm_server {
	struct lm_service service;
	struct lm_peers peers;
	struct lm_loop control;
	struct lm_loop beats;
	struct event *accept_event;
	struct event *resume_event;
	struct event *sweep_event;
	int listener;
	struct stat file;
};

static void accept_client(evutil_socket_t listener, short what, void *ctx)
{
	static const struct timeval pause = { .tv_usec = 100000 };
	int fd = accept4(listener, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK);
	struct lm_server *server = ctx;

	(void)what;
	if (fd >= 0)
		lm_loop_admit(&server->control, fd);
	/* Out of descriptors, the listener stays readable: do not spin on it. */
	else if (errno != EAGAIN && !event_add(server->resume_event, &pause))
		event_del(server->accept_event);
}

static void resume_accepting(evutil_socket_t fd, short what, void *ctx)
{
	struct lm_server *server = ctx;

	(void)fd;
	(void)what;
	event_add(server->accept_event, NULL);
}

static void sweep(evutil_socket_t fd, short what, void *peers)
{
	(void)fd;
	(void)what;
	lm_peers_sweep(peers);
}

static int add_events(struct lm_server *server, uint32_t stall_ms)
{
	int64_t sweep_us = stall_ms * INT64_C(1000) / LM_STALL_SWEEPS;
	struct timeval period = { sweep_us / 1000000, sweep_us % 1000000 };
	struct event_base *base = server->control.base;

	server->accept_event = event_new(base, server->listener,
					 EV_READ | EV_PERSIST, accept_client,
					 server);
	server->resume_event = evtimer_new(base, resume_accepting, server);
	server->sweep_event = event_new(base, -1, EV_PERSIST, sweep,
					&server->peers);
	if (!server->accept_event || !server->resume_event ||
	    !server->sweep_event || event_add(server->accept_event, NULL) ||
	    event_add(server->sweep_event, &period))
		return -ENOMEM;
	return 0;
}

static int start_beat_loop(struct lm_server *server)
{
	int err = lm_loop_init(&server->beats, &server->peers);

	server->control.other = &server->beats;
	server->beats.other = &server->control;
	server->beats.worker.beats = true;
	return err ?: lm_loop_start(&server->beats, "leftmost-beats");
}

static int serve(struct lm_server *server, gid_t group)
{
	const struct lm_server_opts *opts = &server->service.host;
	mode_t mode = opts->read_group ? GROUP_MODE : DEFAULT_MODE;
	uint64_t *instance = &server->service.instance;
	int err;

	server->listener = lm_socket_listen(opts->path, opts->mode ?: mode,
					    group);
	if (server->listener < 0)
		return server->listener;
	if (lstat(opts->path, &server->file) ||
	    getrandom(instance, sizeof(*instance), 0) < 0)
		return -errno;
	err = lm_loop_init(&server->control, &server->peers);
	err = err ?: add_events(server, opts->stall_ms ?: DEFAULT_STALL_MS);
	if (!err && !server->service.control_only)
		err = start_beat_loop(server);
	return err ?: lm_loop_start(&server->control, "leftmost-socket");
}

static int refuse(struct lm_error *err, int code,
		  const struct lm_server_opts *opts)
{
	const char *path = opts->path;

	if (code == -EADDRINUSE)
		return lm_net_fail(err, code,
				   "another server is listening on %s", path);
	if (code == -EEXIST)
		return lm_net_fail(err, code, "%s exists and is not a socket",
				   path);
	if (code == -EPERM && opts->read_group)
		return lm_net_fail(
			err, code,
			"cannot give %s to group %s: this process is not a member of it",
			path, opts->read_group);
	return lm_net_fail_on(err, code, "cannot listen on", path);
}

static int find_group(const char *name, gid_t *group, struct lm_error *err)
{
	int ret = name ? lm_account_group(name, group) : 0;

	if (ret == -ENOENT)
		return lm_net_fail(err, ret, "there is no group '%s'", name);
	return ret ? lm_net_fail_on(err, ret, "cannot look up group", name) : 0;
}

/* Return: false, leaving NULL, if memory has run out. */
static bool copy_string(const char **text)
{
	return !*text || (*text = strdup(*text));
}

static int init_service(struct lm_service *service, struct lm_sched *s,
			const struct lm_server_opts *opts)
{
	bool copied;

	service->host = *opts;
	service->control_only = opts->flags & LM_SERVER_CONTROL_ONLY;
	service->owner = geteuid();
	service->started_ns = lm_net_now_ns();
	pthread_mutex_init(&service->host_lock, NULL);
	pthread_mutex_init(&service->lock, NULL);
	service->sched = s;
	service->off_cause = (struct lm_error){ DEFAULT_OFF_CAUSE };
	copied = copy_string(&service->host.path);
	copied &= copy_string(&service->host.read_group);
	copied &= copy_string(&service->host.sysctl_path);
	return copied ? 0 : -ENOMEM;
}

int lm_server_start(struct lm_sched *s, const struct lm_server_opts *opts,
		    struct lm_server **out, struct lm_error *err)
{
	gid_t group = LM_OWN_GROUP;
	struct lm_server *server;
	int ret;

	if (!opts || !opts->path || !out)
		return lm_net_fail(err, -EINVAL, "a server needs a path");
	if (!s && !(opts->flags & LM_SERVER_CONTROL_ONLY))
		return lm_net_fail(err, -EINVAL, "a server needs a scheduler");
	if (opts->sysctl_path && (!opts->read_sysctl || !opts->write_sysctl))
		return lm_net_fail(err, -EINVAL,
				   "a sysctl file needs both of its callbacks");
	ret = find_group(opts->read_group, &group, err);
	if (ret)
		return ret;
	server = calloc(1, sizeof(*server));
	if (!server)
		return refuse(err, -ENOMEM, opts);
	server->listener = -1;
	lm_peers_init(&server->peers, &server->service,
		      opts->max_clients ?: DEFAULT_MAX_CLIENTS);
	ret = init_service(&server->service, s, opts) ?: serve(server, group);
	if (ret) {
		lm_server_stop(server);
		return refuse(err, ret, opts);
	}
	*out = server;
	return 0;
}

/* Someone may have removed our socket, and started a server in its place. */
static void remove_socket(const struct lm_server *server)
{
	const char *path = server->service.host.path;
	struct stat file;

	if (path && !lstat(path, &file) && file.st_dev == server->file.st_dev &&
	    file.st_ino == server->file.st_ino)
		unlink(path);
}

static void free_event(struct event *event)
{
	if (event)
		event_free(event);
}

void lm_server_stop(struct lm_server *server)
{
	if (!server)
		return;
	remove_socket(server);
	lm_peers_drain(&server->peers);
	lm_loop_stop(&server->control);
	lm_loop_stop(&server->beats);
	free_event(server->accept_event);
	free_event(server->resume_event);
	free_event(server->sweep_event);
	lm_loop_exit(&server->control);
	lm_loop_exit(&server->beats);
	if (server->listener >= 0)
		close(server->listener);
	lm_orders_exit(&server->service.orders);
	free((char *)server->service.host.path);
	free((char *)server->service.host.read_group);
	free((char *)server->service.host.sysctl_path);
	free(server);
}

void lm_server_set_sched(struct lm_server *server, struct lm_sched *s,
			 const char *cause)
{
	struct lm_service *service = &server->service;

	pthread_mutex_lock(&service->lock);
	service->sched = s;
	lm_net_fail(&service->off_cause, 0, "%s", cause ?: DEFAULT_OFF_CAUSE);
	pthread_mutex_unlock(&service->lock);
}

void lm_server_set_reload_error(struct lm_server *server, const char *text)
{
	struct lm_service *service = &server->service;

	pthread_mutex_lock(&service->lock);
	lm_net_fail(&service->reload_error, 0, "%s", text ?: "");
	pthread_mutex_unlock(&service->lock);
}

void lm_server_count_heartbeat(struct lm_server *server, uint64_t took_ns)
{
	lm_histogram_add(&server->service.heartbeat_ns, took_ns, 1);
}
