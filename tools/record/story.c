// SPDX-License-Identifier: Apache-2.0
#include "tools/record/story.h"

#include <inttypes.h>
#include <sys/param.h>

#include "net/util.h"
#include "tools/ctl/find.h"
#include "tools/record/mirror.h"
#include "tools/record/settings.h"

#define KILLS_TOGETHER_MS 10000

/**
 * struct story - a watcher
 * @name:     Of the application that was found, and @other, of a second.
 * @facts:    The result. Its @waits, @kills and @changes are arrays.
 * @sentence: Goes with the reason that was last recorded.
 * @inferred: The mirror's reason, for when none is recorded, and its words in @why.
 * @seen:     The set of its containers, which a restart may bring up again.
 * @settings: Those in force, to tell what the next ones change.
 */
struct story {
	struct mirror mirror;
	const char *word;
	const struct history_name *name;
	const struct history_name *other;
	json_t *facts;
	json_t *waits;
	json_t *kills;
	json_t *changes;
	json_t *sentence;
	const char *inferred;
	struct lm_why why;
	json_t *seen;
	Lm__Rec__Settings *settings;
};

static struct history_app *subject(const struct story *s)
{
	return s->name ? s->name->app : NULL;
}

static json_t *now(const struct story *s)
{
	return json_integer(s->mirror.history->now_ms);
}

static json_t *name_or_null(const struct history_name *name)
{
	return name ? cli_json_string(name->text) : json_null();
}

static void add_count(json_t *object, const char *key, int64_t more)
{
	json_object_set_new(
		object, key,
		json_integer(json_integer_value(json_object_get(object, key)) +
			     more));
}

static void add_seconds(json_t *object, const char *key, int64_t ms)
{
	json_object_set_new(
		object, key,
		json_real(json_real_value(json_object_get(object, key)) +
			  (double)ms / 1000));
}

static void add_change(struct story *s, json_t *text)
{
	json_array_append_new(s->changes, json_pack("{so so}", "time_ms",
						    now(s), "text", text));
}

static bool is_meant(const struct story *s, const struct history_app *app)
{
	Lm__V1__App entry = { .app = UINT64_MAX,
			      .name = app->name->text,
			      .title = app->title };
	Lm__V1__App *entries = &entry;
	const Lm__V1__Reply list = { .n_apps = 1, .apps = &entries };
	const Lm__V1__App *found;
	struct lm_error err;

	return !find_app(&list, true, s->word, &found, &err);
}

static void begin(struct story *s, const struct history_app *app)
{
	s->name = app->name;
	s->facts = cli_must(json_pack(
		"{so so so sn sI sb sn sn sn sn si si sf sO sO sO}", "name",
		name_or_null(app->name), "title", cli_json_string(app->title),
		"user", name_or_null(app->user), "queue", "arrived_ms",
		(json_int_t)app->arrived_ms, "began_unseen", app->began_unseen,
		"master_ms", "first_task_ms", "ended_ms", "outcome",
		"containers", 0, "preempted", 0, "lost_s", 0.0, "waits",
		s->waits, "kills", s->kills, "changes", s->changes));
}

static void note_app(void *ctx, struct history_app *app)
{
	struct story *s = ctx;
	json_t *queue, *before;

	if (app->name != s->name && !is_meant(s, app))
		return;
	if (!s->name)
		begin(s, app);
	if (app->name != s->name) {
		s->other = app->name;
		s->mirror.history->enough = true;
		return;
	}
	queue = name_or_null(app->queue);
	before = json_object_get(s->facts, "queue");
	if (json_is_string(before) && !json_equal(before, queue))
		add_change(s, json_sprintf("moved from %s to %s",
					   json_string_value(before),
					   json_string_value(queue)));
	json_object_set_new(s->facts, "queue", queue);
}

static void note_first(struct story *s, const char *key, int64_t ms)
{
	const json_t *known = json_object_get(s->facts, key);

	if (ms <
	    (json_is_null(known) ? HISTORY_NEVER : json_integer_value(known)))
		json_object_set_new(s->facts, key, json_integer(ms));
}

static void note_end(void *ctx, struct history_app *app, const char *outcome)
{
	struct story *s = ctx;

	if (app->name != s->name)
		return;
	note_first(s, "master_ms", app->master_ms);
	note_first(s, "first_task_ms", app->task_ms);
	if (!outcome)
		return;
	json_object_set_new(s->facts, "ended_ms", now(s));
	json_object_set_new(s->facts, "outcome", cli_json_string(outcome));
	/* A title or a number may yet turn out to mean another too. */
	s->mirror.history->enough |= !strcmp(s->word, app->name->text);
}

static json_t *find_wait(struct story *s, json_t *reason, json_t *text)
{
	json_t *wait;
	size_t i;

	json_array_foreach(s->waits, i, wait)
		if (json_equal(json_object_get(wait, "reason"), reason))
			return wait;
	wait = json_pack("{sO sf sf sO}", "reason", reason, "seconds", 0.0,
			 "inferred_s", 0.0, "text", text);
	json_array_append_new(s->waits, wait);
	return wait;
}

static void advance(void *ctx, int64_t to_ms)
{
	struct story *s = ctx;
	const struct history_app *app = subject(s);
	int64_t ms = to_ms - s->mirror.history->now_ms;
	json_t *text, *reason, *wait;

	if (!app || !app->pending) {
		s->inferred = NULL;
		return;
	}
	if (!app->reason &&
	    (mirror_pass_if_due(&s->mirror, to_ms) || !s->inferred))
		s->inferred = mirror_explain(&s->mirror, app, &s->why);
	text = app->reason ? json_incref(s->sentence) :
			     cli_json_string(s->why.text);
	reason = cli_json_string(history_text(app->reason) ?: s->inferred);
	wait = find_wait(s, reason, text);
	/* The scheduler's own words are better than a guess. */
	if (app->reason && json_equal(json_object_get(wait, "seconds"),
				      json_object_get(wait, "inferred_s")))
		json_object_set(wait, "text", text);
	add_seconds(wait, "seconds", ms);
	add_seconds(wait, "inferred_s", app->reason ? 0 : ms);
	json_decref(reason);
	json_decref(text);
}

static void note_wait(void *ctx, const struct history_app *app,
		      const char *text)
{
	struct story *s = ctx;

	if (app != subject(s))
		return;
	json_decref(s->sentence);
	s->sentence = cli_json_string(text);
}

static void note_start(void *ctx, struct history_container *c,
		       struct history_request *request)
{
	struct story *s = ctx;
	char key[48];

	(void)request;
	if (c->app != subject(s))
		return;
	snprintf(key, sizeof(key), "%" PRIu64 " %" PRIu64, c->key.attempt,
		 c->key.id);
	/* A container that answers an ask is new, whatever its id. */
	if (request || !json_object_get(s->seen, key))
		add_count(s->facts, "containers", 1);
	json_object_set_new(s->seen, key, json_true());
}

static bool goes_with(const json_t *earlier, json_t *kill)
{
	static const char *const keys[] = { "victim", "beneficiary", "cause",
					    "master" };

	for (size_t i = 0; i < ARRAY_SIZE(keys); i++)
		if (!json_equal(json_object_get(earlier, keys[i]),
				json_object_get(kill, keys[i])))
			return false;
	return json_integer_value(json_object_get(kill, "time_ms")) -
		       json_integer_value(json_object_get(earlier, "time_ms")) <
	       KILLS_TOGETHER_MS;
}

static void note_kill(void *ctx, const struct history_container *c,
		      const struct history_end *end)
{
	struct story *s = ctx;
	const struct history_app *beneficiary = end->beneficiary ?
							end->beneficiary->app :
							NULL;
	int64_t ran_ms = s->mirror.history->now_ms - c->start_ms;
	json_t *kill,
		*last = json_array_get(s->kills, json_array_size(s->kills) - 1);

	if (!end->preempted || !s->name ||
	    (c->app != subject(s) && end->beneficiary != s->name))
		return;
	kill = cli_must(json_pack(
		"{so so so so so so sb}", "time_ms", now(s), "victim",
		name_or_null(c->app->name), "victim_queue",
		name_or_null(c->app->queue), "beneficiary",
		name_or_null(end->beneficiary), "beneficiary_queue",
		name_or_null(beneficiary ? beneficiary->queue : NULL), "cause",
		name_or_null(end->cause), "master", c->master));
	if (!goes_with(last, kill))
		json_array_append(s->kills, last = kill);
	json_decref(kill);
	add_count(last, "containers", 1);
	add_seconds(last, "lost_s", ran_ms);
	if (c->app == subject(s)) {
		add_count(s->facts, "preempted", 1);
		add_seconds(s->facts, "lost_s", ran_ms);
	}
}

static void note_settings(void *ctx, const Lm__Rec__Settings *settings)
{
	struct story *s = ctx;
	json_t *differences = NULL, *text;
	size_t i;

	if (subject(s) && s->settings)
		differences = settings_compare(s->settings, settings,
					       &s->mirror.history->capacity);
	json_array_foreach(differences, i, text)
		add_change(s, json_incref(text));
	json_decref(differences);
	history_free_settings(s->settings);
	s->settings = history_copy_settings(settings);
}

static void note_gap(void *ctx, int64_t to_ms)
{
	struct story *s = ctx;

	if (subject(s))
		add_change(s, json_sprintf(
				      "the recording has a gap of %.1f s",
				      (double)MAX(
					      to_ms - s->mirror.history->now_ms,
					      0) /
					      1000));
}

json_t *story_read(struct history *h, const char *path, const char *word,
		   struct lm_error *err)
{
	static const struct history_ops ops = {
		.advance = advance,
		.app = note_app,
		.app_end = note_end,
		.start = note_start,
		.end = note_kill,
		.wait = note_wait,
		.settings = note_settings,
		.gap = note_gap,
	};
	struct story s = { .word = word,
			   .waits = cli_must(json_array()),
			   .kills = cli_must(json_array()),
			   .changes = cli_must(json_array()),
			   .seen = cli_must(json_object()) };
	int ret;

	mirror_init(&s.mirror, h);
	history_watch(h, &ops, &s);
	ret = history_read(h, path, HISTORY_NEVER, err);
	history_finish(h);
	h->nr_watchers = 0;
	if (!ret && !s.name)
		ret = lm_net_fail(err, -1,
				  "%.200s has no application called '%.200s'",
				  path, word);
	else if (!ret && s.other)
		ret = lm_net_fail(
			err, -1,
			"'%.100s' could mean %.150s, %.150s or more; give one of those",
			word, s.name->text, s.other->text);
	mirror_exit(&s.mirror);
	history_free_settings(s.settings);
	json_decref(s.waits);
	json_decref(s.kills);
	json_decref(s.changes);
	json_decref(s.sentence);
	json_decref(s.seen);
	if (!ret)
		return s.facts;
	json_decref(s.facts);
	return NULL;
}
