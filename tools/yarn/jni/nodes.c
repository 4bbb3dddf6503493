// SPDX-License-Identifier: Apache-2.0
/* Places, partitions, nodes, heartbeats and containers. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "tools/yarn/jni/host.h"

NATIVE(jint, place, jbyteArray bytes, jboolean rack)
{
	struct lm_sched *s = sched_of(env, self);
	struct texts name;
	uint32_t place = 0;
	int ret;

	if (!texts_from_java(env, bytes, &name))
		return 0;
	ret = (rack ? lm_rack_id : lm_host_id)(s, name.at[0], &place);
	free(name.at);
	check(env, rack ? "lm_rack_id" : "lm_host_id", ret, NULL);
	return place;
}

NATIVE(void, definePartition, jbyteArray bytes, jboolean lends)
{
	struct lm_error err = { "" };
	struct texts name;
	int ret;

	if (!texts_from_java(env, bytes, &name))
		return;
	ret = lm_partition_define(sched_of(env, self), name.at[0],
				  lends ? LM_PARTITION_LENDS : 0, &err);
	free(name.at);
	check(env, "lm_partition_define", ret, &err);
}

NATIVE(void, addNode, jint node, jbyteArray texts, jlongArray capacity)
{
	struct lm_node_opts opts =
		LM_INIT(lm_node_opts, .capacity = res_from_java(env, capacity));
	struct texts names;

	if (!texts_from_java(env, texts, &names))
		return;
	opts.host = names.at[0];
	opts.rack = names.at[1];
	opts.partition = names.at[2];
	check(env, "lm_node_add", lm_node_add(sched_of(env, self), node, &opts),
	      NULL);
	free(names.at);
}

NATIVE(void, removeNode, jint node)
{
	check(env, "lm_node_remove", lm_node_remove(sched_of(env, self), node),
	      NULL);
}

NATIVE(void, resizeNode, jint node, jlongArray words)
{
	struct lm_res capacity = res_from_java(env, words);

	check(env, "lm_node_resize",
	      lm_node_resize(sched_of(env, self), node, &capacity), NULL);
}

NATIVE(void, drainNode, jint node, jboolean draining)
{
	check(env, "lm_node_drain",
	      lm_node_drain(sched_of(env, self), node, draining), NULL);
}

NATIVE(jint, heartbeat, jint node)
{
	struct host *host = host_of(env, self);
	int ret = check(env, "lm_heartbeat", host_heartbeat(host, node), NULL);

	return 2 * ret + !!host->beat.reservation.active;
}

NATIVE(jint, grantNow, jint app)
{
	struct host *host = host_of(env, self);

	return check(env, "lm_grant_now",
		     lm_grant_now(host->sched, app, &host->beat), NULL);
}

static void put_grant(JNIEnv *env, jlongArray out, size_t index,
		      const struct lm_grant *grant)
{
	jlong words[JAVA(GRANT_WORDS)] = {
		[JAVA(GRANT_CONTAINER)] = grant->container,
		[JAVA(GRANT_APP)] = grant->app,
		[JAVA(GRANT_NODE)] = grant->node,
		[JAVA(GRANT_ALLOCATION)] = grant->allocation_id,
		[JAVA(GRANT_PRIORITY)] = grant->priority,
		[JAVA(GRANT_LOCALITY)] = grant->locality,
		[JAVA(GRANT_FLAGS)] = grant->flags,
	};

	memcpy(&words[JAVA(GRANT_SIZE)], &grant->size, sizeof(grant->size));
	words_to_java(env, out, index * JAVA(GRANT_WORDS), words,
		      sizeof(words));
}

NATIVE(void, readBeat, jlongArray out)
{
	const struct lm_beat *beat = &host_of(env, self)->beat;
	const struct lm_reservation *held = &beat->reservation;

	for (size_t i = 0; i < beat->nr_grants; i++)
		put_grant(env, out, i, &beat->grants[i]);
	if (held->active)
		put_grant(env, out, beat->nr_grants,
			  &(struct lm_grant){
				  .app = held->app,
				  .allocation_id = held->allocation_id,
				  .priority = held->priority,
				  .size = held->size,
			  });
}

NATIVE(void, takeBack, jlong container)
{
	check(env, "lm_take_back", lm_take_back(sched_of(env, self), container),
	      NULL);
}

NATIVE(void, release, jlong container, jint flags)
{
	check(env, "lm_release",
	      lm_release(sched_of(env, self), container, flags), NULL);
}

NATIVE(void, recover, jint node, jlong container, jint app, jint flags,
       jlongArray size)
{
	struct lm_running running = {
		.container = container,
		.app = app,
		.flags = flags,
		.size = res_from_java(env, size),
	};

	check(env, "lm_recover",
	      lm_recover(sched_of(env, self), node, &running, 1), NULL);
}

NATIVE(jint, resize, jlong container, jlongArray words, jint flags)
{
	struct lm_res size = res_from_java(env, words);
	int ret = lm_resize(sched_of(env, self), container, &size, flags, NULL);

	if (ret == -E2BIG || ret == -EDEADLK)
		return -1;
	return check(env, "lm_resize", ret, NULL);
}

NATIVE(jboolean, poll, jlongArray out)
{
	struct lm_notice_ext ext = LM_INIT(lm_notice_ext, .cause = 0);
	struct lm_notice notice;
	int ret = lm_poll_ext(sched_of(env, self), &notice, &ext, 1);

	if (check(env, "lm_poll_ext", ret, NULL) <= 0)
		return false;
	words_to_java(env, out, 0, &notice, sizeof(notice));
	words_to_java(env, out, JAVA(NOTICE_BENEFICIARY),
		      (jlong[]){ ext.beneficiary, ext.cause },
		      2 * sizeof(jlong));
	return true;
}
