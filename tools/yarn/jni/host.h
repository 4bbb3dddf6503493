/* SPDX-License-Identifier: Apache-2.0 */
/*
 * The native half of LmCore.java. It only carries values across: numbers as
 * long[], and texts as UTF-8 in byte[], each ended by a NUL.
 */
#ifndef TOOLS_YARN_JNI_HOST_H
#define TOOLS_YARN_JNI_HOST_H

#include <pthread.h>

#include <leftmost/hadoop.h>
#include <leftmost/leftmost.h>

#include "LmCore.h"

/* Defines a method of @class; the compiler checks it against javac's view. */
#define NATIVE_OF(class, type, name, ...)                                                     \
	JNIEXPORT type JNICALL                                                                \
		Java_org_apache_hadoop_yarn_server_resourcemanager_scheduler_leftmost_##class \
		##_##name(JNIEnv *env, jobject self, ##__VA_ARGS__)
#define NATIVE(type, name, ...) NATIVE_OF(LmCore, type, name, ##__VA_ARGS__)

/* One of LmCore's constants. */
#define JAVA(name) \
	org_apache_hadoop_yarn_server_resourcemanager_scheduler_leftmost_LmCore_##name

/**
 * struct host - what one LmCore object owns
 * @beat:   The ResourceManager's scheduler lock.
 * @implied: The same lock. What Hadoop's properties said, or NULL.
 * @lock:   Guards @log and @log_len.
 * @server: Atomic; set once. It stops only after the last heartbeat.
 * @log:    Lines for Java to collect, since the core must not call it.
 */
struct host {
	struct lm_sched *sched;
	struct lm_beat beat;
	struct lm_hadoop *implied;
	pthread_mutex_t lock;
	struct lm_server *server;
	char log[4096];
	size_t log_len;
};

struct host *host_of(JNIEnv *env, jobject self);

static inline struct lm_sched *sched_of(JNIEnv *env, jobject self)
{
	return host_of(env, self)->sched;
}

/* An lm_log_fn for a struct host. Java collects the lines at its next pass. */
void host_log(void *ctx, enum lm_log_level level, const char *text);

/* Tells "leftmost top" how long a heartbeat took, if there is a socket. */
int host_heartbeat(struct host *host, uint64_t node);

/* Throws if @ret is an error of the function @call. @err may be NULL. */
int check(JNIEnv *env, const char *call, int ret, const struct lm_error *err);

/**
 * struct texts - the strings of a byte[]
 * @at: @nr pointers, in one allocation with the bytes; the caller frees it.
 */
struct texts {
	const char **at;
	size_t nr;
};

/* Return: false, having thrown, if memory ran out. */
bool texts_from_java(JNIEnv *env, jbyteArray bytes, struct texts *texts);

static inline const char *or_null(const char *text)
{
	return *text ? text : NULL;
}

/* A copy of the @len bytes, for the caller to free; NULL if it has thrown. */
char *bytes_from_java(JNIEnv *env, jbyteArray bytes, size_t *len);

jbyteArray bytes_to_java(JNIEnv *env, const char *bytes, size_t len);

/* A copy of the first @nr, for the caller to free; NULL if it has thrown. */
void *words_from_java(JNIEnv *env, jlongArray words, size_t nr);

struct lm_res res_from_java(JNIEnv *env, jlongArray words);

void words_to_java(JNIEnv *env, jlongArray words, size_t at, const void *from,
		   size_t size);

#endif
