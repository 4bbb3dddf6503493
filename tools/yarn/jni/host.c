// SPDX-License-Identifier: Apache-2.0
/* A core's life: creation, its log, its clock. */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "net/server.h"
#include "tools/yarn/jni/host.h"

/* LmCore.host. Set by create(), always to the same value. */
static _Atomic(jfieldID) host_field;

struct host *host_of(JNIEnv *env, jobject self)
{
	/* NOLINTNEXTLINE(performance-no-int-to-ptr): Java has no pointers */
	return (struct host *)(intptr_t)(*env)->GetLongField(env, self,
							     host_field);
}

/* A line that does not fit before Java's next pass is dropped. */
void host_log(void *ctx, enum lm_log_level level, const char *text)
{
	struct host *host = ctx;
	size_t len = strlen(text);

	if (level > LM_LOG_WARNING)
		return;
	pthread_mutex_lock(&host->lock);
	if (host->log_len + len + 2 <= sizeof(host->log))
		host->log_len += sprintf(host->log + host->log_len, "%s\n",
					 text);
	pthread_mutex_unlock(&host->lock);
}

NATIVE(jbyteArray, takeLog)
{
	struct host *host = host_of(env, self);
	char lines[sizeof(host->log)];
	size_t len;

	pthread_mutex_lock(&host->lock);
	len = host->log_len;
	memcpy(lines, host->log, len);
	host->log_len = 0;
	pthread_mutex_unlock(&host->lock);
	return bytes_to_java(env, lines, len);
}

NATIVE(jstring, version)
{
	(void)self;
	return (*env)->NewStringUTF(env, lm_version());
}

NATIVE(jlong, create)
{
	struct lm_sched_opts opts = LM_INIT(lm_sched_opts, .log = host_log,
					    .flags = LM_SCHED_NO_THREAD |
						     LM_SCHED_MANUAL_CLOCK);
	jfieldID field = (*env)->GetFieldID(env, self, "host", "J");
	struct host *host;
	int ret;

	if (!field)
		return 0;
	host_field = field;

	host = calloc(1, sizeof(*host));
	if (!host)
		return check(env, "calloc", -ENOMEM, NULL);
	host->beat.struct_size = sizeof(host->beat);
	pthread_mutex_init(&host->lock, NULL);
	opts.log_ctx = host;
	ret = lm_sched_create(&opts, &host->sched);
	if (ret) {
		free(host);
		return check(env, "lm_sched_create", ret, NULL);
	}
	return (intptr_t)host;
}

NATIVE(void, destroy)
{
	struct host *host = host_of(env, self);

	lm_beat_free(&host->beat);
	lm_hadoop_free(host->implied);
	lm_sched_destroy(host->sched);
	pthread_mutex_destroy(&host->lock);
	free(host);
}

static uint64_t now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * UINT64_C(1000000000) + now.tv_nsec;
}

int host_heartbeat(struct host *host, uint64_t node)
{
	struct lm_server *server = __atomic_load_n(&host->server,
						   __ATOMIC_ACQUIRE);
	uint64_t start = server ? now_ns() : 0;
	int ret = lm_heartbeat(host->sched, node, &host->beat);

	if (server)
		lm_server_count_heartbeat(server, now_ns() - start);
	return ret;
}

NATIVE(void, setTime, jlong now_ms)
{
	check(env, "lm_set_time", lm_set_time(sched_of(env, self), now_ms),
	      NULL);
}

NATIVE(void, update)
{
	check(env, "lm_update", lm_update(sched_of(env, self)), NULL);
}
