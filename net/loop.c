// SPDX-License-Identifier: Apache-2.0
#include "net/loop.h"

#include <errno.h>
#include <event2/event_struct.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

/* Only the thread of @loop touches a connection, except for @peer. */
struct conn {
	struct lm_peer peer;
	struct lm_loop *loop;
	struct event event;
	short watching; /* EV_READ or EV_WRITE, or 0 while @event is idle */
	bool ended; /* nothing more will be read */
	bool moved; /* it counts among the beating clients */
	struct lm_session session;
};

static void take_turn(evutil_socket_t fd, short what, void *ctx);

static void unwatch(struct conn *conn)
{
	if (conn->watching)
		event_del(&conn->event);
	conn->watching = 0;
}

static void conn_close(struct conn *conn)
{
	struct lm_peers *peers = conn->loop->peers;

	unwatch(conn);
	if (conn->moved)
		peers->service->beating_clients--;
	lm_session_exit(&conn->session, peers->service);
	lm_peers_remove(peers, &conn->peer);
	close(conn->peer.fd);
	free(conn);
}

/*
 * Reads nothing while a reply is unsent or a request unanswered, which bounds
 * the memory of a client that never reads. It waits for EV_WRITE instead, which
 * fires at once if the socket has room, and so schedules the next turn.
 */
static void watch(struct conn *conn)
{
	bool busy = lm_buf_len(&conn->session.out) ||
		    lm_session_has_request(&conn->session);
	short what = busy ? EV_WRITE : EV_READ;

	if (!busy && conn->ended) {
		conn_close(conn);
		return;
	}
	if (what == conn->watching)
		return;
	unwatch(conn);
	event_assign(&conn->event, conn->loop->base, conn->peer.fd,
		     what | EV_PERSIST, take_turn, conn);
	if (event_add(&conn->event, NULL))
		conn_close(conn);
	else
		conn->watching = what;
}

static void hand_over(struct conn *conn, struct lm_loop *to)
{
	void *message = conn;

	unwatch(conn);
	conn->loop = to;
	to->peers->service->beating_clients += !conn->moved;
	conn->moved = true;
	if (write(to->inbox[1], &message, sizeof(message)) != sizeof(message))
		conn_close(conn);
}

static void note_progress(struct conn *conn, bool progress)
{
	const struct lm_session *session = &conn->session;
	bool waiting = lm_buf_len(&session->in) || lm_buf_len(&session->out);

	if (progress || !waiting || !conn->peer.stuck)
		atomic_store_explicit(&conn->peer.stuck, waiting,
				      memory_order_relaxed);
	lm_peers_charge(conn->loop->peers, &conn->peer,
			session->in.capacity + session->out.capacity);
}

/* Tells the client why, if that can be done without waiting. */
static void say_goodbye(struct conn *conn, int fd, int code, const char *cause)
{
	lm_put_error(&conn->session.out, code, cause);
	lm_buf_send(&conn->session.out, fd);
}

/* Return: false if the connection is finished. */
static bool exchange(struct conn *conn, int fd, short what)
{
	struct lm_error err;
	ssize_t sent;
	int served;

	if (what & EV_READ) {
		ssize_t got = lm_buf_recv(&conn->session.in, fd);

		if (got < 0 && got != -EAGAIN)
			return false;
		conn->ended = !got;
	}
	served = lm_serve(&conn->loop->worker, &conn->session, &err);
	if (served < 0) {
		say_goodbye(conn, fd, served, err.text);
		lm_peers_drop(conn->loop->peers, &conn->peer, err.text);
		return false;
	}
	sent = lm_buf_send(&conn->session.out, fd);
	note_progress(conn, served || sent);
	return sent >= 0;
}

static void take_turn(evutil_socket_t fd, short what, void *ctx)
{
	struct conn *conn = ctx;

	if (conn->peer.dropped || !exchange(conn, fd, what))
		conn_close(conn);
	else if (conn->loop->worker.beats ? conn->session.slow_next :
					    conn->session.beats)
		hand_over(conn, conn->loop->other);
	else
		watch(conn);
}

void lm_loop_admit(struct lm_loop *loop, int fd)
{
	struct conn *conn = calloc(1, sizeof(*conn));
	socklen_t len = sizeof(conn->session.cred);
	int err;

	if (!conn || getsockopt(fd, SOL_SOCKET, SO_PEERCRED,
				&conn->session.cred, &len)) {
		free(conn);
		close(fd);
		return;
	}
	conn->loop = loop;
	err = lm_peers_add(loop->peers, &conn->peer, fd,
			   conn->session.cred.pid);
	if (!err) {
		watch(conn);
		return;
	}
	say_goodbye(conn, fd, err,
		    err == -EUSERS ? "the server has too many connections" :
				     "the server is stopping");
	lm_buf_free(&conn->session.out);
	free(conn);
	close(fd);
}

static void read_inbox(evutil_socket_t fd, short what, void *ctx)
{
	struct lm_loop *loop = ctx;
	void *message;

	(void)what;
	if (read(fd, &message, sizeof(message)) != sizeof(message) || !message)
		event_base_loopbreak(loop->base);
	else
		watch(message);
}

/* libevent exits if it cannot open its own pipe, so check first that it can. */
static int check_descriptors(int fd)
{
	int spare[4], nr = 0, err = 0;

	while (nr < 4 && !err) {
		spare[nr] = fcntl(fd, F_DUPFD_CLOEXEC, 0);
		if (spare[nr] < 0)
			err = -errno;
		else
			nr++;
	}
	while (nr)
		close(spare[--nr]);
	return err;
}

int lm_loop_init(struct lm_loop *loop, struct lm_peers *peers)
{
	int err;

	if (pipe2(loop->inbox, O_CLOEXEC))
		return -errno;
	loop->peers = peers;
	lm_worker_init(&loop->worker, peers->service);
	err = check_descriptors(loop->inbox[0]);
	if (err)
		return err;
	loop->base = event_base_new();
	if (!loop->base)
		return -ENOMEM;
	loop->inbox_event = event_new(loop->base, loop->inbox[0],
				      EV_READ | EV_PERSIST, read_inbox, loop);
	if (!loop->inbox_event || event_add(loop->inbox_event, NULL))
		return -ENOMEM;
	return 0;
}

static void *run(void *ctx)
{
	struct lm_loop *loop = ctx;

	event_base_dispatch(loop->base);
	return NULL;
}

int lm_loop_start(struct lm_loop *loop, const char *thread_name)
{
	static const int faults[] = { SIGSEGV, SIGBUS, SIGFPE, SIGILL };
	sigset_t blocked, before;
	int err;

	sigfillset(&blocked);
	for (size_t i = 0; i < sizeof(faults) / sizeof(faults[0]); i++)
		sigdelset(&blocked, faults[i]);
	pthread_sigmask(SIG_SETMASK, &blocked, &before);
	err = pthread_create(&loop->thread, NULL, run, loop);
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	if (err)
		return -err;
	pthread_setname_np(loop->thread, thread_name);
	loop->running = true;
	return 0;
}

void lm_loop_stop(struct lm_loop *loop)
{
	void *message = NULL;

	if (!loop->running)
		return;
	while (write(loop->inbox[1], &message, sizeof(message)) < 0 &&
	       errno == EINTR)
		;
	pthread_join(loop->thread, NULL);
	loop->running = false;
}

void lm_loop_exit(struct lm_loop *loop)
{
	if (!loop->peers)
		return;
	if (loop->inbox_event)
		event_free(loop->inbox_event);
	if (loop->base)
		event_base_free(loop->base);
	close(loop->inbox[0]);
	close(loop->inbox[1]);
	lm_worker_exit(&loop->worker);
}
