// SPDX-License-Identifier: Apache-2.0
/* What Java reads back, to show it or to audit it. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "tools/yarn/jni/host.h"

/* Passes run without Hadoop's lock, so what they look up may have gone. */
static bool found(JNIEnv *env, const char *call, int ret)
{
	return ret != -ENOENT && !check(env, call, ret, NULL);
}

static jbyteArray text_to_java(JNIEnv *env, const char *text)
{
	return bytes_to_java(env, text, strlen(text));
}

static void put_stats(JNIEnv *env, jlongArray out, jlong *words,
		      const struct lm_res *used, const struct lm_res *room)
{
	memcpy(&words[JAVA(STATS_USED)], used, sizeof(*used));
	memcpy(&words[JAVA(STATS_ROOM)], room, sizeof(*room));
	words_to_java(env, out, 0, words, JAVA(STATS_WORDS) * sizeof(*words));
}

NATIVE(jboolean, queueShares, jbyteArray bytes, jlongArray out)
{
	struct lm_queue_stats queue = LM_INIT(lm_queue_stats, .apps = 0);
	struct texts name;
	int ret;

	if (!texts_from_java(env, bytes, &name))
		return false;
	ret = lm_published_queue(sched_of(env, self), name.at[0], &queue);
	free(name.at);
	if (!found(env, "lm_published_queue", ret))
		return false;
	words_to_java(env, out, 0,
		      (struct lm_res[]){ queue.fair_share, queue.steady_share,
					 queue.max_masters },
		      3 * sizeof(struct lm_res));
	return true;
}

NATIVE(void, nodeStats, jint id, jlongArray out)
{
	struct lm_node_stats node = LM_INIT(lm_node_stats, .containers = 0);
	struct lm_node_usage usage = LM_INIT(lm_node_usage, .cpu = 0);
	jlong words[JAVA(STATS_WORDS)] = { 0 };
	struct lm_sched *s = sched_of(env, self);
	int ret = lm_node_stats(s, id, &node) ?: lm_node_usage(s, id, &usage);

	if (check(env, "lm_node_stats", ret, NULL))
		return;
	words[JAVA(STATS_CONTAINERS)] = node.containers;
	put_stats(env, out, words, &node.used, &usage.size);
}

NATIVE(jboolean, appStats, jint id, jlongArray out)
{
	struct lm_app_stats app = LM_INIT(lm_app_stats, .app = 0);
	jlong words[JAVA(STATS_WORDS)];

	if (!found(env, "lm_app_stats",
		   lm_app_stats(sched_of(env, self), id, &app)))
		return false;
	words[JAVA(STATS_CONTAINERS)] = app.containers;
	words[JAVA(STATS_PENDING)] = app.pending;
	words[JAVA(STATS_RUNNABLE)] = app.runnable;
	words[JAVA(STATS_WAITING_MS)] = app.waiting_ms;
	memcpy(&words[JAVA(STATS_ALLOWED)], &app.allowed, sizeof(app.allowed));
	put_stats(env, out, words, &app.used, &app.share);
	return true;
}

NATIVE(jbyteArray, queueOf, jint id)
{
	struct lm_app_stats app = LM_INIT(lm_app_stats, .app = 0);

	check(env, "lm_app_stats", lm_app_stats(sched_of(env, self), id, &app),
	      NULL);
	return text_to_java(env, app.queue);
}

NATIVE(void, totals, jlongArray out)
{
	struct lm_stats all = LM_INIT(lm_stats, .nodes = 0);
	jlong words[JAVA(TOTAL_WORDS)];

	if (check(env, "lm_stats", lm_stats(sched_of(env, self), &all), NULL))
		return;
	words[JAVA(TOTAL_NODES)] = all.nodes;
	words[JAVA(TOTAL_APPS)] = all.apps;
	words[JAVA(TOTAL_BYTES)] = all.bytes;
	words[JAVA(TOTAL_GANGS)] = all.waiting_gangs;
	words[JAVA(TOTAL_PREEMPTED)] = all.preempted;
	words[JAVA(TOTAL_ASKED_MB)] = all.use.asked_mb;
	words[JAVA(TOTAL_USED_MB)] = all.use.used_mb;
	words[JAVA(TOTAL_EXTRA_MB)] = all.use.extra.v[LM_MEMORY_MB];
	words[JAVA(TOTAL_EXTRA_VCORES)] = all.use.extra.v[LM_VCORES];
	words[JAVA(TOTAL_RESTING)] = all.use.resting;
	words[JAVA(TOTAL_SATURATED)] = all.use.saturated;
	words[JAVA(TOTAL_RECLAIMED)] = all.use.reclaimed;
	memcpy(&words[JAVA(TOTAL_GRANTS)], all.grants, sizeof(all.grants));
	words_to_java(env, out, 0, words, sizeof(words));
}

NATIVE(jbyteArray, explain, jint app)
{
	struct lm_why why;
	int ret = lm_explain(sched_of(env, self), app, &why);

	return text_to_java(env, found(env, "lm_explain", ret) ? why.text : "");
}

NATIVE(jbyteArray, reason, jint app)
{
	struct lm_why why;
	int ret = lm_explain(sched_of(env, self), app, &why);

	return text_to_java(env, found(env, "lm_explain", ret) ?
					 lm_reason_name(why.reason) :
					 "");
}

NATIVE(jbyteArray, verify)
{
	struct lm_error err = { "" };
	int ret = lm_verify(sched_of(env, self), &err);

	if (ret != -EUCLEAN)
		check(env, "lm_verify", ret, &err);
	return text_to_java(env, ret ? err.text : "");
}
