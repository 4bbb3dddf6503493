// SPDX-License-Identifier: Apache-2.0
/* The server as a guest in another program's process. */
#include <fcntl.h>
#include <glob.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include "net/socket.h"
#include "tests/net/fixture.h"

#define PING_FRAME "\0\0\0\2\x12\0"
#define PING_BYTES (sizeof(PING_FRAME) - 1)

TestSuite(server, .init = fixture_init, .fini = fixture_fini, .timeout = 120);

static void stop(void)
{
	lm_server_stop(server);
	server = NULL;
}

static int try_to_serve(const char *where)
{
	struct lm_server_opts opts = { .path = where };
	struct lm_server *other = NULL;
	int ret = lm_server_start(sched, &opts, &other, &err);

	lm_server_stop(other);
	return ret;
}

static size_t count_files(const char *pattern)
{
	glob_t found;
	size_t nr;

	glob(pattern, 0, NULL, &found);
	nr = found.gl_pathc;
	globfree(&found);
	return nr;
}

static int heartbeat(struct lm_client *client)
{
	Lm__V1__Heartbeat call = LM__V1__HEARTBEAT__INIT;

	return lm_client_call(client, &call.base, NULL, &err);
}

/* Sends pings and reads nothing, until the server takes no more. */
static void flood(int fd)
{
	struct timeval patience = { .tv_usec = 200000 };
	char pings[PING_BYTES * 1024];
	size_t sent = 0;

	for (size_t i = 0; i < sizeof(pings); i++)
		pings[i] = PING_FRAME[i % PING_BYTES];
	setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof(patience));
	while (send(fd, pings, sizeof(pings), MSG_NOSIGNAL) == sizeof(pings)) {
		sent += sizeof(pings);
		cr_assert_lt(sent, 64 << 20, "the server reads without end");
	}
}

Test(server, stopping_leaves_no_thread_descriptor_or_socket)
{
	size_t descriptors = count_files("/proc/self/fd/*");
	size_t threads = count_files("/proc/self/task/*");

	for (int i = 0; i < 20; i++) {
		struct lm_client *client;

		serve((struct lm_server_opts){ .flags = i % 2 });
		client = open_client();
		cr_assert_eq(heartbeat(client), i % 2 ? -EPERM : -ENOENT);
		stop();
		cr_assert_eq(ping(client), -ECONNRESET);
		lm_client_close(client);
	}
	cr_assert_eq(count_files("/proc/self/fd/*"), descriptors);
	cr_assert_neq(access(path, F_OK), 0);
	/* A joined thread takes a moment to leave /proc. */
	while (count_files("/proc/self/task/*") > threads)
		usleep(1000);
}

Test(server, a_client_that_vanishes_raises_no_sigpipe)
{
	struct lm_client *client;
	int fd;

	signal(SIGPIPE, SIG_DFL);
	serve((struct lm_server_opts){ 0 });
	fd = open_socket();
	flood(fd);
	close(fd);
	client = open_client();
	cr_assert_eq(ping(client), 0);
	lm_client_close(client);
	cr_assert_eq(signal(SIGPIPE, SIG_DFL), SIG_DFL);
}

Test(server, control_only_serves_queries_and_knobs)
{
	const ProtobufCMessageDescriptor *request =
		&lm__v1__request__descriptor;
	Lm__V1__GetStats get_stats = LM__V1__GET_STATS__INIT;
	const Lm__V1__Reply *reply;
	struct lm_client *client;

	serve((struct lm_server_opts){ .flags = LM_SERVER_CONTROL_ONLY });
	client = open_client();
	cr_assert(lm_client_welcome(client)->control_only);
	for (unsigned int i = 0; i < request->n_fields; i++) {
		const ProtobufCFieldDescriptor *field = &request->fields[i];
		bool allowed =
			field->id <= LM__V1__REQUEST__CALL_PING ||
			(field->id >= LM__V1__REQUEST__CALL_SET_KNOBS &&
			 field->id <= LM__V1__REQUEST__CALL_LIST_NODES) ||
			field->id == LM__V1__REQUEST__CALL_LIST_PARTITIONS;
		max_align_t call[32];

		protobuf_c_message_init(field->descriptor, call);
		cr_assert_eq(lm_client_call(client, (void *)call, &reply,
					    &err) != -EPERM,
			     allowed, "%s", field->name);
		cr_assert_not_null(reply);
	}
	lm_server_count_heartbeat(server, 1234);
	cr_assert_eq(lm_client_call(client, &get_stats.base, &reply, &err), 0);
	cr_assert_eq(reply->stats->heartbeat_ns->sum, 1234);
	lm_client_close(client);
}

Test(server, only_the_owner_may_connect_by_default)
{
	struct stat file;

	umask(0);
	serve((struct lm_server_opts){ 0 });
	cr_assert_eq(stat(path, &file), 0);
	cr_assert_eq(file.st_mode & 0777, 0600);
	stop();
	umask(077);
	serve((struct lm_server_opts){ .mode = 0660 });
	cr_assert_eq(stat(path, &file), 0);
	cr_assert_eq(file.st_mode & 0777, 0660);
}

Test(server, it_replaces_a_dead_socket_and_nothing_else)
{
	char too_long[200] = { 0 };

	cr_assert_eq(close(creat(path, 0600)), 0);
	cr_assert_eq(try_to_serve(path), -EEXIST);
	cr_assert_eq(unlink(path), 0);

	cr_assert_eq(close(lm_socket_listen(path, 0600, LM_OWN_GROUP)), 0);
	serve((struct lm_server_opts){ 0 });
	cr_assert_eq(try_to_serve(path), -EADDRINUSE);
	cr_assert_not_null(strstr(err.text, path));
	lm_client_close(open_client());

	memset(too_long, 'x', sizeof(too_long) - 1);
	cr_assert_eq(try_to_serve(too_long), -ENAMETOOLONG);
	cr_assert_eq(try_to_serve(""), -ENOENT);
	cr_assert_eq(try_to_serve(NULL), -EINVAL);
}

Test(server, stopping_spares_a_successors_socket)
{
	struct lm_server *first;

	serve((struct lm_server_opts){ 0 });
	first = server;
	cr_assert_eq(unlink(path), 0);
	serve((struct lm_server_opts){ 0 });
	lm_server_stop(first);
	lm_client_close(open_client());
}

/* Return: the limit before. */
static rlim_t limit_descriptors(rlim_t nr)
{
	struct rlimit limit;
	rlim_t before;

	cr_assert_eq(getrlimit(RLIMIT_NOFILE, &limit), 0);
	before = limit.rlim_cur;
	limit.rlim_cur = nr;
	cr_assert_eq(setrlimit(RLIMIT_NOFILE, &limit), 0);
	return before;
}

static int lowest_free_descriptor(void)
{
	int fd = dup(STDERR_FILENO);

	close(fd);
	return fd;
}

Test(server, a_shortage_of_descriptors_is_an_error_and_no_exit)
{
	size_t descriptors = count_files("/proc/self/fd/*");
	int ret = -EMFILE, failures = 0;

	for (int most = lowest_free_descriptor(); ret == -EMFILE; most++) {
		rlim_t before = limit_descriptors(most);

		ret = try_to_serve(path);
		limit_descriptors(before);
		failures += !!ret;
		cr_assert_eq(count_files("/proc/self/fd/*"), descriptors);
	}
	cr_assert_eq(ret, 0, "%s", err.text);
	cr_assert_gt(failures, 6);
}

Test(server, accepting_resumes_when_descriptors_return)
{
	char reply[4];
	rlim_t before;
	int fd;

	serve((struct lm_server_opts){ 0 });
	before = limit_descriptors(lowest_free_descriptor() + 1);
	fd = lm_socket_connect(path, 1000);
	usleep(50000);
	limit_descriptors(before);
	cr_assert_eq(write(fd, PING_FRAME, PING_BYTES), PING_BYTES);
	cr_assert_eq(read(fd, reply, sizeof(reply)), sizeof(reply));
	close(fd);
}

static void count_line(void *lines, enum lm_log_level level, const char *text)
{
	if (level == LM_LOG_WARNING && strstr(text, "half sent"))
		++*(_Atomic int *)lines;
}

Test(server, stalled_clients_go_and_idle_ones_stay)
{
	static _Atomic int lines;
	struct lm_client *idle;
	int half, deaf;

	serve((struct lm_server_opts){
		.stall_ms = 300, .log = count_line, .ctx = &lines });
	idle = open_client();
	half = open_socket();
	deaf = open_socket();
	cr_assert_eq(write(half, PING_FRAME, PING_BYTES - 1), PING_BYTES - 1);
	flood(deaf);
	cr_assert(is_hung_up(half));
	cr_assert(is_hung_up(deaf));
	cr_assert_eq(lines, 2);
	cr_assert_eq(ping(idle), 0);
	lm_client_close(idle);
}

Test(server, a_trickle_does_not_keep_a_frame_open)
{
	int fd, sent = 0;

	serve((struct lm_server_opts){ .stall_ms = 100 });
	fd = open_socket();
	cr_assert_eq(write(fd, "\0\1\0\0", 4), 4);
	while (send(fd, "x", 1, MSG_NOSIGNAL) == 1 && ++sent < 2000)
		usleep(5000);
	cr_assert_lt(sent, 2000);
}

Test(server, stopping_answers_what_has_arrived_but_does_not_wait_for_ever)
{
	Lm__V1__Update call = LM__V1__UPDATE__INIT;
	const Lm__V1__Reply *reply;
	struct lm_client *client;
	int deaf, left = 32;

	serve((struct lm_server_opts){ 0 });
	deaf = open_socket();
	flood(deaf);
	client = open_client();
	for (int i = 0; i < left; i++)
		cr_assert_eq(lm_client_queue(client, &call.base), 0);
	left -= !lm_client_receive(client, false, &reply);
	stop();
	while (!lm_client_receive(client, true, &reply))
		left -= !reply->error;
	cr_assert_eq(left, 0);
	cr_assert(is_hung_up(deaf));
	lm_client_close(client);
}

static int reload_when_told(void *barrier, struct lm_error *error)
{
	(void)error;
	pthread_barrier_wait(barrier);
	pthread_barrier_wait(barrier);
	return 0;
}

Test(server, a_slow_call_of_one_that_beats_keeps_no_other_from_beating)
{
	Lm__V1__Reload reload = LM__V1__RELOAD__INIT;
	Lm__V1__Heartbeat beat = LM__V1__HEARTBEAT__INIT;
	struct lm_client *slow, *other;
	const Lm__V1__Reply *reply;
	pthread_barrier_t barrier;

	pthread_barrier_init(&barrier, NULL, 2);
	serve((struct lm_server_opts){ .reload = reload_when_told,
				       .ctx = &barrier });
	slow = open_client();
	other = open_client();
	for (int i = 0; i < 2; i++) {
		cr_assert_eq(heartbeat(slow), -ENOENT);
		cr_assert_eq(heartbeat(other), -ENOENT);
	}
	cr_assert_eq(lm_client_queue(slow, &reload.base), 0);
	cr_assert_eq(lm_client_queue(slow, &beat.base), 0);
	cr_assert_eq(lm_client_receive(slow, false, &reply), -EAGAIN);
	pthread_barrier_wait(&barrier);
	cr_expect_eq(heartbeat(other), -ENOENT);
	pthread_barrier_wait(&barrier);
	for (int code = 0; code <= ENOENT; code += ENOENT) {
		cr_assert_eq(lm_client_receive(slow, true, &reply), 0);
		cr_assert_eq(reply->error ? reply->error->code : 0, code);
	}
	lm_client_close(slow);
	lm_client_close(other);
}
