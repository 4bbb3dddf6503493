// SPDX-License-Identifier: Apache-2.0
/* From the lines of a ResourceManager's log to records. */
#include <ctype.h>
#include <inttypes.h>

#include "tools/record/log.h"

#define ROOT "root."

/* A line that has @words goes to @take. A master's lines lack what is @also there. */
struct log_rule {
	const char *words;
	const char *also;
	void (*take)(struct log *log, struct log_line *at);
};

/* container_e<epoch>_<cluster>_<application>_<attempt>_<number> */
struct container_id {
	char app[64];
	uint32_t attempt;
	uint64_t number;
};

struct word {
	char text[LM_MAX_NAME];
};

/* Return: what follows @key in @text; it is empty if there is none. */
static struct word word_after(const char *text, const char *key)
{
	const char *at = strstr(text, key);
	struct word word = { "" };

	if (at) {
		at += strlen(key);
		snprintf(word.text, sizeof(word.text), "%.*s",
			 (int)strcspn(at, ",() \t\r\n"), at);
	}
	return word;
}

/* Return: its id, or 0. */
static uint32_t name_after(struct log *log, const char *text, const char *key)
{
	struct word word = word_after(text, key);

	return *word.text ? history_id(log->history, word.text) : 0;
}

/* The line on an attempt has the full name, and comes after the first that needs it. */
static void find_leaves(struct log *log, const char *path)
{
	char line[LOG_MAX_LINE];
	struct stream stream;

	if (stream_open(&stream, path))
		return;
	while (fgets_unlocked(line, sizeof(line), stream.file)) {
		const char *at = strstr(line, "Added Application Attempt ");
		struct word queue = word_after(at ?: "", " in queue ");

		if (!strncmp(queue.text, ROOT, strlen(ROOT)))
			json_object_set_new_nocheck(
				log->history->leaves,
				strrchr(queue.text, '.') + 1,
				json_string_nocheck(queue.text));
	}
	fclose(stream.file);
}

/* CapacityScheduler gives a queue as its user did, often by its last word. */
static uint32_t queue_after(struct log *log, const char *text, const char *key)
{
	struct word queue = word_after(text, key);
	char below_root[sizeof(ROOT) + sizeof(queue.text)];
	const json_t *full;

	if (!*queue.text || !strncmp(queue.text, ROOT, strlen(ROOT)))
		return name_after(log, text, key);
	for (size_t i = 0; !log->has_leaves && i < log->reading->nr_inputs; i++)
		find_leaves(log, log->reading->inputs[i].path);
	log->has_leaves = true;
	full = json_object_get(log->history->leaves, queue.text);
	snprintf(below_root, sizeof(below_root), ROOT "%s", queue.text);
	return history_id(log->history, json_string_value(full) ?: below_root);
}

/* As in "<memory:1024, vCores:1, yarn.io/gpu: 2>". Return: how many amounts. */
static size_t read_size(struct history *h, const char *text, int64_t *size)
{
	memset(size, 0, sizeof(struct lm_res));
	for (text = strchr(text, '<'); text && *text != '>';
	     text = strpbrk(text + 1, ",>")) {
		char name[64];
		int len = 0, index;

		if (sscanf(text + 1, " %63[^:,>]:%n", name, &len) != 1 || !len)
			break;
		index = !strcmp(name, "memory") ? LM_MEMORY_MB :
			!strcmp(name, "vCores") ? LM_VCORES :
						  history_resource(h, name);
		if (index >= 0) {
			h->file_resources[index] = index;
			size[index] = strtoll(text + 1 + len, NULL, 10);
		}
	}
	return h->nr_resources;
}

static bool read_container(const char *text, struct container_id *id)
{
	uint64_t parts[4], epoch = 0;
	char *at = strstr(text, "container_");

	if (!at)
		return false;
	at += strlen("container");
	if (at[1] == 'e')
		epoch = strtoull(at + 2, &at, 10);
	for (size_t i = 0; i < ARRAY_SIZE(parts); i++) {
		if (*at != '_' || !isdigit((unsigned char)at[1]))
			return false;
		parts[i] = strtoull(at + 1, &at, 10);
	}
	snprintf(id->app, sizeof(id->app), "application_%" PRIu64 "_%04" PRIu64,
		 parts[0], parts[1]);
	id->attempt = parts[2];
	id->number = epoch << 40 | parts[3];
	return true;
}

#define TAKE(log, at, kind, member, event)                                \
	history_take((log)->history,                                      \
		     &(Lm__Rec__Record){                                  \
			     .time_ms = (at)->time_ms,                    \
			     .event_case = LM__REC__RECORD__EVENT_##kind, \
			     .member = (event) })

static void add_node(struct log *log, const struct log_line *at,
		     const char *name)
{
	const char *text = json_string_value(json_object_get(log->sizes, name));
	int64_t size[LM_MAX_RESOURCES];
	Lm__Rec__Node node = { .capacity = size };
	struct word host = word_after(name, "");

	if (!text)
		return;
	if (strrchr(host.text, ':'))
		*strrchr(host.text, ':') = '\0';
	node.node = history_id(log->history, name);
	node.host = history_id(log->history, host.text);
	node.n_capacity = read_size(log->history, text, size);
	json_object_del(log->awaited, name);
	TAKE(log, at, NODE, node, &node);
}

static void end_node(struct log *log, const struct log_line *at,
		     const char *name)
{
	Lm__Rec__NodeEnd end = { .node = history_id(log->history, name) };

	TAKE(log, at, NODE_END, node_end, &end);
}

/* By default a NodeManager that restarts takes another port, and so another name. */
static void take_registration(struct log *log, struct log_line *at)
{
	struct word name = word_after(at->rest, "nodeId ");
	struct word host = word_after(at->text, "from node ");
	struct word port = word_after(at->text, "httpPort: ");
	char address[2 * sizeof(struct word)];
	const char *before;

	if (!*name.text)
		return;
	snprintf(address, sizeof(address), "%s:%s", host.text, port.text);
	before = json_string_value(json_object_get(log->addresses, address));
	if (before && strcmp(before, name.text) != 0)
		end_node(log, at, before);
	if (*port.text && strcmp(port.text, "0") != 0)
		json_object_set_new_nocheck(log->addresses, address,
					    json_string_nocheck(name.text));
	json_object_set_new_nocheck(log->sizes, name.text,
				    json_string_nocheck(at->rest));
	add_node(log, at, name.text);
}

/* One that reconnects, or is unhealthy for a time, is removed and then added. */
static void take_node(struct log *log, struct log_line *at)
{
	add_node(log, at, word_after(at->rest, "").text);
}

static void take_node_end(struct log *log, struct log_line *at)
{
	end_node(log, at, word_after(at->rest, "").text);
}

/* A new ResourceManager never mentions the nodes that do not come back. */
static void take_activation(struct log *log, struct log_line *at)
{
	const struct history_node *node;

	TAILQ_FOREACH(node, &log->history->nodes, link)
		if (node->host)
			json_object_set_new_nocheck(
				log->awaited, node->name->text, json_true());
	log->awaited_ms = at->time_ms + HISTORY_RECOVERY_MS;
}

static void end_awaited(struct log *log, const struct log_line *at)
{
	const char *name;
	json_t *unused;

	json_object_foreach(log->awaited, name, unused)
		end_node(log, at, name);
	json_object_clear(log->awaited);
}

static void take_app(struct log *log, struct log_line *at)
{
	Lm__Rec__App app = {
		.app = name_after(log, at->rest, ""),
		.user = name_after(log, at->rest, "from user: "),
		.queue = queue_after(log, at->rest, "in queue: "),
	};

	TAKE(log, at, APP, app, &app);
}

static void take_app_end(struct log *log, struct log_line *at)
{
	Lm__Rec__AppEnd end = { 0 };

	if (!strstr(at->rest, " to FINISHED") &&
	    !strstr(at->rest, " to FAILED") && !strstr(at->rest, " to KILLED"))
		return;
	end.app = name_after(log, strstr(at->text, "application_"), "");
	end.outcome = name_after(log, at->rest, " to ");
	TAKE(log, at, APP_END, app_end, &end);
}

/* As in "appattempt_1772330400000_0001_000001". */
static void take_unmanaged(struct log *log, struct log_line *at)
{
	struct word attempt = word_after(at->text, "appattempt_");
	const char *end = strrchr(attempt.text, '_');
	char app[sizeof(attempt) + sizeof("application_")];

	if (!end)
		return;
	snprintf(app, sizeof(app), "application_%.*s",
		 (int)(end - attempt.text), attempt.text);
	json_object_set_new_nocheck(log->unmanaged, app, json_true());
}

/* Where a container has two such lines, the second has no effect. */
static void take_start(struct log *log, struct log_line *at)
{
	struct history *h = log->history;
	int64_t size[LM_MAX_RESOURCES];
	Lm__Rec__Start start = { .size = size,
				 .n_size = read_size(h, at->rest, size) };
	const struct history_app *app;
	struct container_id id;

	if (!read_container(at->rest, &id))
		return;
	start.app = history_id(h, id.app);
	start.attempt = id.attempt;
	start.container = id.number;
	app = history_name(h, id.app)->app;
	start.master = (uint32_t)id.number == 1 ||
		       (app && !app->began_unseen &&
			app->master_ms == HISTORY_NEVER);
	start.master &= !json_object_get(log->unmanaged, id.app);
	if (!app) {
		Lm__Rec__App earlier = {
			.app = start.app,
			.user = name_after(log, at->text, "USER="),
			.queue = queue_after(log, at->rest, "QUEUENAME="),
			.recovered = true,
		};

		TAKE(log, at, APP, app, &earlier);
	}
	TAKE(log, at, START, start, &start);
}

static void end_container(struct log *log, struct log_line *at,
			  Lm__Rec__End end)
{
	struct container_id id;

	if (!read_container(at->text, &id))
		return;
	end.app = history_id(log->history, id.app);
	end.attempt = id.attempt;
	end.container = id.number;
	TAKE(log, at, END, end, &end);
}

static void take_transition(struct log *log, struct log_line *at)
{
	struct history *h = log->history;
	bool released = strstr(at->rest, " to RELEASED");
	bool completed = strstr(at->rest, " to COMPLETED");
	uint32_t before = h->containers.count;
	Lm__Rec__End end = { .released = released &&
					 !strstr(at->rest, "RUNNING") };
	struct container_id id;

	if (released || completed || strstr(at->rest, " to KILLED") ||
	    strstr(at->rest, " to EXPIRED"))
		end_container(log, at, end);
	/* A master's container may be reported after its application's end. */
	at->stray = completed && h->containers.count == before &&
		    read_container(at->text, &id) &&
		    !history_name(h, id.app)->app_has_left;
}

/* It comes before the transition. */
static void take_preemption(struct log *log, struct log_line *at)
{
	end_container(log, at, (Lm__Rec__End){ .preempted = true });
}

static const struct log_rule rules[] = {
	{ " Container Transitioned from ", "", take_transition },
	{ "OPERATION=AM Allocated Container", "<", take_start },
	{ "Assigned container ", " of capacity <", take_start },
	{ "AM container preempted", "", take_preemption },
	{ " State change from ", "application_", take_app_end },
	{ " to LAUNCHED_UNMANAGED_SAVING", "", take_unmanaged },
	{ "Accepted application ", "", take_app },
	{ " registered with capability: ", "", take_registration },
	{ "Added node ", " cluster", take_node },
	{ "Removed node ", " cluster", take_node_end },
	{ "Transitioning to active state", "", take_activation },
};

bool log_match(struct log_line *line)
{
	for (size_t i = 0; i < ARRAY_SIZE(rules); i++) {
		const char *at = strstr(line->text, rules[i].words);

		if (at && strstr(line->text, rules[i].also)) {
			line->rule = &rules[i];
			line->rest = at + strlen(rules[i].words);
			line->stray = false;
			return true;
		}
	}
	return false;
}

void log_take(struct log *log, struct log_line *line)
{
	Lm__Rec__Header header = { 0 };

	if (log->history->begin_ms == HISTORY_NEVER)
		TAKE(log, line, HEADER, header, &header);
	if (json_object_size(log->awaited) && line->time_ms > log->awaited_ms)
		end_awaited(log, line);
	line->rule->take(log, line);
}

void log_init(struct log *log, struct reading *r)
{
	*log = (struct log){ .reading = r,
			     .history = r->history,
			     .sizes = cli_must(json_object()),
			     .addresses = cli_must(json_object()),
			     .awaited = cli_must(json_object()),
			     .unmanaged = cli_must(json_object()) };
}

void log_exit(struct log *log)
{
	json_decref(log->sizes);
	json_decref(log->addresses);
	json_decref(log->awaited);
	json_decref(log->unmanaged);
}
