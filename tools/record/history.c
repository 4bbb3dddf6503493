// SPDX-License-Identifier: Apache-2.0
/* The time, the names, and how one file follows another. */
#include <assert.h>
#include <inttypes.h>
#include <stdarg.h>

#include "tools/record/events.h"

#define MAX_WARNINGS 20

/* Makes room for one more than @nr names. */
static struct history_name **grow(struct history_name **names, uint32_t nr)
{
	if (nr & (nr - 1))
		return names;
	return cli_must(reallocarray(names, nr ? 2 * (size_t)nr : 1,
				     sizeof(struct history_name *)));
}

struct history_name *history_name(struct history *h, const char *text)
{
	size_t len = strnlen(text, LM_MAX_NAME - 1);
	struct history_name *name;
	uint32_t hash = index_text(1, text);

	index_for_each_match(name, &h->names, hash)
		if (!strncmp(name->text, text, len) && !name->text[len])
			return name;
	name = cli_must(calloc(1, sizeof(*name) + len + 1));
	memcpy(name->text, text, len);
	name->index = h->nr_names;
	index_add(&h->names, hash, name);
	h->by_index = grow(h->by_index, h->nr_names);
	h->by_index[h->nr_names++] = name;
	return name;
}

int history_resource(struct history *h, const char *name)
{
	const char *text = history_name(h, name)->text;

	for (uint32_t i = 0; i < h->nr_resources; i++)
		if (h->resources[i] == text)
			return (int)i;
	if (h->nr_resources == LM_MAX_RESOURCES)
		return -1;
	h->resources[h->nr_resources] = text;
	return (int)h->nr_resources++;
}

struct history *history_new(void)
{
	struct history *h = cli_must(calloc(1, sizeof(*h)));

	h->begin_ms = HISTORY_NEVER;
	h->warnings = cli_must(json_array());
	h->leaves = cli_must(json_object());
	h->unexplained = cli_must(json_object());
	TAILQ_INIT(&h->nodes);
	TAILQ_INIT(&h->apps);
	history_resource(h, "memory-mb");
	history_resource(h, "vcores");
	return h;
}

void history_free(struct history *h)
{
	if (!h)
		return;
	h->nr_watchers = 0;
	history_finish(h);
	free(h->names.slots);
	free(h->requests.slots);
	free(h->containers.slots);
	for (uint32_t i = 0; i < h->nr_names; i++)
		free(h->by_index[i]);
	free(h->by_index);
	free(h->file_names);
	free(h->rises);
	history_free_settings(h->settings);
	json_decref(h->warnings);
	json_decref(h->leaves);
	json_decref(h->unexplained);
	free(h);
}

void history_watch(struct history *h, const struct history_ops *ops, void *ctx)
{
	assert(h->nr_watchers < HISTORY_MAX_WATCHERS);
	h->watchers[h->nr_watchers++] = (struct history_watcher){ ops, ctx };
}

void history_warn(struct history *h, const char *format, ...)
{
	struct lm_error warning;
	va_list args;

	if (json_array_size(h->warnings) == MAX_WARNINGS)
		return;
	va_start(args, format);
	vsnprintf(warning.text, sizeof(warning.text), format, args);
	va_end(args);
	json_array_append_new(h->warnings, cli_json_string(warning.text));
}

void history_warn_of_gaps(struct history *h)
{
	if (h->gaps)
		history_warn(
			h,
			"the recording has gaps (%" PRIu64
			"), from restarts, missing files or events that were dropped (%" PRIu64
			")",
			h->gaps, h->dropped);
}

void history_print_warnings(const struct history *h)
{
	json_t *warning;
	size_t i;

	json_array_foreach(h->warnings, i, warning)
		cli_warn("%s", json_string_value(warning));
}

static void history_advance(struct history *h, int64_t to_ms)
{
	if (to_ms <= h->now_ms)
		return;
	if (h->has_use)
		use_advance(h, to_ms);
	history_tell(h, advance, to_ms);
	h->now_ms = to_ms;
}

void history_finish(struct history *h)
{
	events_doubt_all(h);
	events_end_stale(h);
}

static uint8_t *pack_settings(const Lm__Rec__Settings *settings, size_t *len)
{
	uint8_t *bytes = cli_must(
		malloc(lm__rec__settings__get_packed_size(settings) + 1));

	*len = lm__rec__settings__pack(settings, bytes);
	return bytes;
}

Lm__Rec__Settings *history_copy_settings(const Lm__Rec__Settings *settings)
{
	size_t len;
	uint8_t *bytes = pack_settings(settings, &len);
	Lm__Rec__Settings *copy = lm__rec__settings__unpack(NULL, len, bytes);

	free(bytes);
	return cli_must(copy);
}

void history_free_settings(Lm__Rec__Settings *settings)
{
	lm__rec__settings__free_unpacked(settings, NULL);
}

bool history_has_settings(const struct history *h,
			  const Lm__Rec__Settings *settings)
{
	size_t old_len, new_len;
	uint8_t *old, *new;
	bool same;

	if (!h->settings)
		return false;
	old = pack_settings(h->settings, &old_len);
	new = pack_settings(settings, &new_len);
	same = old_len == new_len && !memcmp(old, new, new_len);
	free(old);
	free(new);
	return same;
}

static void take_settings(struct history *h, const Lm__Rec__Settings *settings)
{
	if (history_has_settings(h, settings))
		return;
	/* As CapacityScheduler does by default, and leftmost in its place. */
	h->memory_alone =
		h->masters_call && settings->queues &&
		strstr(settings->queues, "yarn.scheduler.capacity.") &&
		!strstr(settings->queues, "DominantResourceCalculator");
	history_free_settings(h->settings);
	h->settings = history_copy_settings(settings);
	history_tell(h, settings, settings);
}

static void take_resources(struct history *h, const Lm__Rec__Resources *in)
{
	for (size_t i = 0; i < LM_MAX_RESOURCES; i++)
		h->file_resources[i] =
			i < in->n_names ? history_resource(h, in->names[i]) :
					  -1;
}

static void take_header(struct history *h, const Lm__Rec__Header *header,
			int64_t time_ms)
{
	bool first = h->begin_ms == HISTORY_NEVER;

	if (first)
		h->begin_ms = h->now_ms = time_ms;
	if (first || !h->whole || header->dropped ||
	    header->run != h->header.run ||
	    header->sequence != h->header.sequence + 1) {
		h->gaps += !first;
		h->dropped += header->dropped;
		if (!first)
			history_tell(h, gap, time_ms);
		events_doubt_all(h);
		h->catching_up = true;
	}
	h->whole = true;
	h->header.run = header->run;
	h->header.sequence = header->sequence;
	h->heartbeat_ms = header->heartbeat_ms ?: h->heartbeat_ms;
	h->masters_call = header->masters_call;
	h->nr_file_names = 0;
	for (int i = 0; i < LM_MAX_RESOURCES; i++)
		h->file_resources[i] = i <= LM_VCORES ? i : -1;
}

static const char *take_name(struct history *h, const Lm__Rec__Name *name)
{
	if (name->id != h->nr_file_names + 1)
		return "a name is out of order";
	h->file_names = grow(h->file_names, h->nr_file_names);
	h->file_names[h->nr_file_names++] = history_name(h, name->text ?: "");
	return NULL;
}

uint32_t history_id(struct history *h, const char *text)
{
	uint32_t id = history_name(h, text)->index + 1;

	for (; h->nr_file_names < id; h->nr_file_names++) {
		h->file_names = grow(h->file_names, h->nr_file_names);
		h->file_names[h->nr_file_names] = h->by_index[h->nr_file_names];
	}
	return id;
}

static void take_event(struct history *h, const Lm__Rec__Record *r)
{
	switch (r->event_case) {
	case LM__REC__RECORD__EVENT_ASK:
		return event_ask(h, r->ask);
	case LM__REC__RECORD__EVENT_START:
		return event_start(h, r->start, r->restated);
	case LM__REC__RECORD__EVENT_END:
		return event_end(h, r->end);
	case LM__REC__RECORD__EVENT_RESIZE:
		return event_resize(h, r->resize);
	case LM__REC__RECORD__EVENT_WAIT:
		return event_wait(h, r->wait);
	case LM__REC__RECORD__EVENT_APP:
		return event_app(h, r->app, r->restated);
	case LM__REC__RECORD__EVENT_APP_END:
		return event_app_end(h, r->app_end);
	case LM__REC__RECORD__EVENT_NODE:
		return event_node(h, r->node);
	case LM__REC__RECORD__EVENT_NODE_END:
		return event_node_end(h, r->node_end);
	case LM__REC__RECORD__EVENT_USE:
		return event_use(h, r->use);
	case LM__REC__RECORD__EVENT_SETTINGS:
		return take_settings(h, r->settings);
	default: /* none, or one of a later release */
		return;
	}
}

const char *history_take(struct history *h, const Lm__Rec__Record *record)
{
	if (record->time_ms < 0 || record->time_ms > HISTORY_MAX_MS)
		return "a time is out of range";
	if (record->event_case == LM__REC__RECORD__EVENT_HEADER)
		take_header(h, record->header, record->time_ms);
	else if (h->begin_ms == HISTORY_NEVER)
		return "there is no header";
	else if (record->event_case == LM__REC__RECORD__EVENT_NAME)
		return take_name(h, record->name);
	else if (record->event_case == LM__REC__RECORD__EVENT_RESOURCES)
		take_resources(h, record->resources);
	else if (h->catching_up && !record->restated)
		history_catch_up(h);
	history_advance(h, record->time_ms);
	if (h->catching_up || !record->restated ||
	    record->event_case == LM__REC__RECORD__EVENT_SETTINGS)
		take_event(h, record);
	else if (record->event_case == LM__REC__RECORD__EVENT_START)
		event_restated_start(h, record->start);
	return NULL;
}

void history_foresee(struct history *h, const Lm__Rec__Record *record)
{
	if (!record)
		h->nr_file_names = 0;
	else if (record->event_case == LM__REC__RECORD__EVENT_NAME)
		take_name(h, record->name);
	else
		event_foresee(h, record);
}

void history_catch_up(struct history *h)
{
	if (h->catching_up)
		events_end_stale(h);
	h->catching_up = false;
}
