// SPDX-License-Identifier: Apache-2.0
/*
 * The load generator's page is drawn by tools/report, as every other is. This is a
 * library of its own, so that a ResourceManager never loads it.
 */
#include <stdlib.h>

#include <leftmost/container.h>

#include "leftmost_load_Page.h"
#include "tools/report/report.h"

#define PAGE(name) Java_leftmost_load_Page_##name

/* The JVM holds it as a number. */
static struct report *report_of(jlong handle)
{
	/* NOLINTNEXTLINE(performance-no-int-to-ptr) */
	return (struct report *)(intptr_t)handle;
}

struct text {
	char bytes[LM_MAX_NAME];
};

static struct text text_of(JNIEnv *env, jbyteArray array)
{
	jsize len = (*env)->GetArrayLength(env, array);
	struct text text = { "" };

	(*env)->GetByteArrayRegion(env, array, 0,
				   len < LM_MAX_NAME ? len : LM_MAX_NAME - 1,
				   (jbyte *)text.bytes);
	return text;
}

jlong PAGE(begin)(JNIEnv *env, jclass class, jbyteArray title)
{
	struct report *report;

	(void)class;
	cli_init("leftmost load");
	report = report_new(text_of(env, title).bytes);
	report_without_shares(report);
	return (intptr_t)report;
}

void PAGE(fact)(JNIEnv *env, jclass class, jlong report, jbyteArray label,
		jbyteArray value)
{
	(void)class;
	report_fact(report_of(report), text_of(env, label).bytes, "%s",
		    text_of(env, value).bytes);
}

void PAGE(mark)(JNIEnv *env, jclass class, jlong report, jdouble seconds,
		jbyteArray label)
{
	(void)class;
	report_mark(report_of(report), seconds, text_of(env, label).bytes);
}

void PAGE(sample)(JNIEnv *env, jclass class, jlong report, jdouble seconds,
		  jlong cluster_mb, jlong used_mb, jlongArray grants)
{
	struct lm_stats stats = LM_INIT(lm_stats,
					.capacity = LM_RES(cluster_mb, 0),
					.used = LM_RES(used_mb, 0));

	(void)class;
	(*env)->GetLongArrayRegion(env, grants, 0, LM_NO_PREFERENCE,
				   (jlong *)stats.grants);
	report_sample(report_of(report), seconds, &stats);
}

void PAGE(queue)(JNIEnv *env, jclass class, jlong report, jbyteArray name,
		 jlong used_mb)
{
	struct lm_queue_stats queue = LM_INIT(lm_queue_stats,
					      .used = LM_RES(used_mb, 0));

	(void)class;
	snprintf(queue.name, sizeof(queue.name), "%s",
		 text_of(env, name).bytes);
	report_queue(report_of(report), &queue);
}

void PAGE(time)(JNIEnv *env, jclass class, jlong report, jboolean heartbeat,
		jlong ns)
{
	(void)env;
	(void)class;
	if (heartbeat)
		report_latency(report_of(report), ns, 1);
	else
		report_wait(report_of(report), ns / 1000000);
}

jbyteArray PAGE(end)(JNIEnv *env, jclass class, jlong report)
{
	char *text = NULL;
	size_t len;
	FILE *out = cli_must(open_memstream(&text, &len));
	jbyteArray page;

	(void)class;
	report_write(report_of(report), out);
	report_free(report_of(report));
	fclose(out);
	page = (*env)->NewByteArray(env, (jsize)len);
	if (page)
		(*env)->SetByteArrayRegion(env, page, 0, (jsize)len,
					   (jbyte *)text);
	free(text);
	return page;
}
