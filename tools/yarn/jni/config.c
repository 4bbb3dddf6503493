// SPDX-License-Identifier: Apache-2.0
/* Resources, queues and knobs. */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tools/yarn/jni/host.h"

/* One queue, as LmQueues.java writes it. */
struct queue_words {
	int64_t policy;
	int64_t flags;
	double weight;
	double max_master_share;
	double fair_threshold;
	int64_t min_timeout_ms;
	int64_t fair_timeout_ms;
	struct lm_res min;
	struct lm_bound max;
};

_Static_assert(sizeof(struct lm_setting) == 2 * sizeof(char *),
	       "names and values in turn are an array of settings");

static const struct lm_setting *as_settings(const struct texts *texts)
{
	return (const struct lm_setting *)texts->at;
}

NATIVE(jint, defineResource, jbyteArray bytes)
{
	struct texts name;
	int ret;

	if (!texts_from_java(env, bytes, &name))
		return -1;
	ret = lm_resource_define(sched_of(env, self), name.at[0]);
	free(name.at);
	return check(env, "lm_resource_define", ret, NULL);
}

static void read_queue(struct lm_queue_opts *queue, const char *name,
		       const struct queue_words *words)
{
	lm_queue_opts_init(queue, sizeof(*queue));
	queue->name = name;
	queue->policy = words->policy;
	queue->flags = words->flags;
	queue->weight = words->weight;
	queue->max_master_share = words->max_master_share;
	queue->fair_threshold = words->fair_threshold;
	queue->min_timeout_ms = words->min_timeout_ms;
	queue->fair_timeout_ms = words->fair_timeout_ms;
	queue->min = words->min;
	queue->max = words->max;
}

/* Hadoop has rounded each size, and enforces the running-application limits. */
static int configure(struct lm_sched *s, const struct texts *names,
		     const struct queue_words *words, const struct texts *knobs,
		     struct lm_error *err)
{
	struct lm_queue_opts *queues = calloc(names->nr + 1, sizeof(*queues));
	struct lm_config config =
		LM_INIT(lm_config, .queues = queues, .nr_queues = names->nr,
			.knobs = as_settings(knobs), .nr_knobs = knobs->nr / 2);
	int ret;

	if (!queues)
		return -ENOMEM;
	for (size_t i = 0; i < names->nr; i++)
		read_queue(&queues[i], names->at[i], &words[i]);
	ret = lm_configure(s, &config, err);
	free(queues);
	return ret;
}

NATIVE(void, configure, jbyteArray name_bytes, jlongArray queues,
       jbyteArray knob_bytes)
{
	struct texts names = { NULL }, knobs = { NULL };
	struct lm_sched *s = sched_of(env, self);
	struct queue_words *words = NULL;
	struct lm_error err = { "" };

	if (texts_from_java(env, name_bytes, &names) &&
	    texts_from_java(env, knob_bytes, &knobs))
		words = words_from_java(
			env, queues, names.nr * sizeof(*words) / sizeof(jlong));
	if (words && !(*env)->ExceptionCheck(env))
		check(env, "lm_configure",
		      configure(s, &names, words, &knobs, &err), &err);
	free(words);
	free(knobs.at);
	free(names.at);
}

NATIVE(void, setKnobs, jint layer, jbyteArray bytes)
{
	struct lm_error err = { "" };
	struct texts knobs;
	int ret;

	if (!texts_from_java(env, bytes, &knobs))
		return;
	ret = lm_knobs_set(sched_of(env, self), layer, as_settings(&knobs),
			   knobs.nr / 2, NULL, &err);
	free(knobs.at);
	check(env, "lm_knobs_set", ret, &err);
}

NATIVE(jbyteArray, knob, jbyteArray bytes)
{
	char value[LM_MAX_KNOB_VALUE] = "";
	struct lm_error err = { "" };
	struct texts name;
	int ret;

	if (!texts_from_java(env, bytes, &name))
		return NULL;
	ret = lm_knob_get(sched_of(env, self), name.at[0], value, &err);
	free(name.at);
	check(env, "lm_knob_get", ret, &err);
	return bytes_to_java(env, value, strlen(value));
}

struct listing {
	FILE *out;
	uint64_t layer;
};

static int list_knob(void *ctx, const struct lm_knob_info *knob)
{
	const struct listing *listing = ctx;

	if (knob->layer == listing->layer &&
	    fprintf(listing->out, "%s%c%s%c", knob->name, 0, knob->value, 0) <
		    0)
		return -ENOMEM;
	return 0;
}

NATIVE(jbyteArray, knobsOf, jint layer)
{
	struct listing listing = { .layer = layer };
	int ret = -ENOMEM;
	jbyteArray array;
	char *text = NULL;
	size_t len = 0;

	listing.out = open_memstream(&text, &len);
	if (listing.out) {
		ret = lm_knob_walk(sched_of(env, self), list_knob, &listing);
		if (fclose(listing.out))
			ret = -ENOMEM;
	}
	check(env, "lm_knob_walk", ret, NULL);
	array = bytes_to_java(env, text, len);
	free(text);
	return array;
}
