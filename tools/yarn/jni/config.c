// SPDX-License-Identifier: Apache-2.0
/* Resources, queues and knobs. */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "net/sysctl.h"
#include "tools/yarn/jni/host.h"

/* As LmQueue.Fair writes it. Its texts are its name and its partition's. */
struct fair_words {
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

/* As LmQueue.Capacity writes it. It has one more text for each of @user_weights. */
struct capacity_words {
	int64_t flags;
	int64_t rank;
	struct lm_res guarantee;
	struct lm_res max;
	struct lm_res parents;
	struct lm_res size;
	struct lm_res min_container;
	double masters;
	double user_limit_factor;
	double user_limit_percent;
	int64_t nr_user_weights;
	double user_weights[];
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

/* Return: the next queue's words. */
static const void *read_fair(const struct fair_words *words,
			     struct lm_queue_opts *queue)
{
	queue->policy = words->policy;
	queue->flags = words->flags;
	queue->weight = words->weight;
	queue->max_master_share = words->max_master_share;
	queue->fair_threshold = words->fair_threshold;
	queue->min_timeout_ms = words->min_timeout_ms;
	queue->fair_timeout_ms = words->fair_timeout_ms;
	queue->min = words->min;
	queue->max = words->max;
	return words + 1;
}

/* Return: the next queue's words, or NULL if these are refused. */
static const void *read_capacity(const struct lm_hadoop *implied,
				 const struct capacity_words *words,
				 const char *const *names,
				 struct lm_weighted_user *users,
				 struct lm_queue_opts *queue)
{
	const struct lm_bound parents = { .amount = words->parents };
	const struct lm_hadoop_capacity facts = LM_INIT(
		lm_hadoop_capacity, .flags = words->flags, .rank = words->rank,
		.guarantee.amount = words->guarantee, .max.amount = words->max,
		.parents = strchr(queue->name, '.') ? &parents : NULL,
		.size = &words->size, .min_container = words->min_container,
		.user_limit_factor = words->user_limit_factor,
		.user_limit_percent = words->user_limit_percent,
		.user_weights = users,
		.nr_user_weights = words->nr_user_weights);

	for (size_t i = 0; i < facts.nr_user_weights; i++)
		users[i] = (struct lm_weighted_user){ names[i],
						      words->user_weights[i] };
	/* Java lists each label that a queue may use. */
	queue->flags = LM_QUEUE_LISTED_ONLY;
	/* Hadoop admits the masters. The core only keeps them from leaving tasks no room. */
	queue->flags |= LM_QUEUE_MASTERS_OF_MAX;
	queue->max_master_share = words->masters < 1 ?
					  MAX(words->masters, 0.5) :
					  -1;
	if (lm_hadoop_translate(implied, &facts, queue))
		return NULL;
	return &words->user_weights[facts.nr_user_weights];
}

/* Hadoop has rounded each size, and enforces the running-application limits. */
static int configure(const struct host *host, const struct texts *names,
		     const void *words, const struct texts *knobs,
		     struct lm_error *err)
{
	struct lm_queue_opts *queues = calloc(names->nr / 2 + 1,
					      sizeof(*queues));
	struct lm_weighted_user *users = calloc(names->nr + 1, sizeof(*users));
	struct lm_config config = LM_INIT(lm_config, .queues = queues,
					  .knobs = as_settings(knobs),
					  .nr_knobs = knobs->nr / 2);
	int ret = queues && users ? 0 : -ENOMEM;

	for (size_t at = 0; !ret && at < names->nr;) {
		struct lm_queue_opts *queue = &queues[config.nr_queues++];

		lm_queue_opts_init(queue, sizeof(*queue));
		queue->name = names->at[at++];
		queue->partition = names->at[at++];
		if (lm_hadoop_scheduler(host->implied) == LM_HADOOP_FAIR)
			words = read_fair(words, queue);
		else
			words = read_capacity(host->implied, words,
					      &names->at[at], &users[at],
					      queue);
		at += queue->nr_user_weights;
		ret = words ? 0 : -EINVAL;
	}
	ret = ret ?: lm_configure(host->sched, &config, err);
	free(users);
	free(queues);
	return ret;
}

NATIVE(void, configure, jbyteArray name_bytes, jlongArray queues,
       jbyteArray knob_bytes)
{
	struct texts names = { NULL }, knobs = { NULL };
	void *words = NULL;
	struct lm_error err = { "" };

	if (texts_from_java(env, name_bytes, &names) &&
	    texts_from_java(env, knob_bytes, &knobs))
		words = words_from_java(env, queues,
					(*env)->GetArrayLength(env, queues));
	if (words && !(*env)->ExceptionCheck(env))
		check(env, "lm_configure",
		      configure(host_of(env, self), &names, words, &knobs,
				&err),
		      &err);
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

NATIVE(void, loadSysctl, jbyteArray path_bytes, jbyteArray bytes,
       jbyteArray base_bytes)
{
	struct texts path = { NULL }, base = { NULL };
	struct host *host = host_of(env, self);
	struct lm_sysctl_source source = { .log = host_log, .ctx = host };
	struct lm_error err = { "" };
	char *text = NULL;

	if (texts_from_java(env, path_bytes, &path) &&
	    texts_from_java(env, base_bytes, &base))
		text = bytes_from_java(env, bytes, &source.len);
	if (text) {
		source.path = path.at[0];
		source.text = text;
		source.base = as_settings(&base);
		source.nr_base = base.nr / 2;
		check(env, "lm_sysctl_load",
		      lm_sysctl_load(host->sched, &source, &err), &err);
	}
	free(text);
	free(base.at);
	free(path.at);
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

/* Names and values in turn, on their way to Java. */
struct listing {
	FILE *out;
	char *text;
	size_t len;
	uint64_t layer;
};

static int open_listing(struct listing *listing)
{
	listing->out = open_memstream(&listing->text, &listing->len);
	return listing->out ? 0 : -ENOMEM;
}

static int list(struct listing *listing, const char *name, const char *value)
{
	return fprintf(listing->out, "%s%c%s%c", name, 0, value, 0) < 0 ?
		       -ENOMEM :
		       0;
}

/* Throws if @ret is an error. */
static jbyteArray close_listing(JNIEnv *env, struct listing *listing, int ret)
{
	jbyteArray array;

	if (listing->out && fclose(listing->out))
		ret = -ENOMEM;
	check(env, "listing knobs", ret, NULL);
	array = bytes_to_java(env, listing->text, listing->len);
	free(listing->text);
	return array;
}

static int list_knob(void *ctx, const struct lm_knob_info *knob)
{
	struct listing *listing = ctx;

	return knob->layer == listing->layer ?
		       list(listing, knob->name, knob->value) :
		       0;
}

NATIVE(jbyteArray, knobsOf, jint layer)
{
	struct listing listing = { .layer = layer };
	int ret = open_listing(&listing);

	if (!ret)
		ret = lm_knob_walk(sched_of(env, self), list_knob, &listing);
	return close_listing(env, &listing, ret);
}

NATIVE(jbyteArray, impliedKnobs, jint scheduler, jbyteArray bytes)
{
	struct host *host = host_of(env, self);
	const struct lm_warning *warning;
	struct listing listing = { NULL };
	const struct lm_config *config;
	struct lm_error err = { "" };
	struct texts properties;
	struct lm_hadoop *h;
	int ret;

	if (!texts_from_java(env, bytes, &properties))
		return NULL;
	ret = lm_hadoop_load_knobs(scheduler, as_settings(&properties),
				   properties.nr / 2, &h, &err);
	free(properties.at);
	if (check(env, "lm_hadoop_load_knobs", ret, &err))
		return NULL;

	for (size_t i = 0; (warning = lm_hadoop_warning(h, i)); i++)
		host_log(host, LM_LOG_WARNING, warning->text);
	config = lm_hadoop_config(h);
	ret = open_listing(&listing);
	for (size_t i = 0; !ret && i < config->nr_knobs; i++)
		ret = list(&listing, config->knobs[i].name,
			   config->knobs[i].value);
	lm_hadoop_free(host->implied);
	host->implied = h;
	return close_listing(env, &listing, ret);
}
