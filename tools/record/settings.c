// SPDX-License-Identifier: Apache-2.0
#include "tools/record/settings.h"

#include <inttypes.h>
#include <sys/mman.h>
#include <unistd.h>

#include "net/sysctl.h"

/* The readers of Hadoop's files take paths. */
struct memory_file {
	int fd;
	char path[32];
};

/* If this fails, so does opening the path. */
static const char *open_text(struct memory_file *file, const char *text)
{
	file->fd = memfd_create("recorded", MFD_CLOEXEC);
	dprintf(file->fd, "%s", text);
	snprintf(file->path, sizeof(file->path), "/dev/fd/%d", file->fd);
	return file->path;
}

static void close_text(const struct memory_file *file)
{
	if (*file->path && file->fd >= 0)
		close(file->fd);
}

static int apply_files(const Lm__Rec__Settings *settings,
		       const char *allocations, const char *site,
		       struct lm_sched *s, struct lm_error *err)
{
	struct memory_file queues = { 0 }, properties = { 0 };
	struct lm_hadoop *hadoop;
	int ret;

	if (!allocations)
		allocations = open_text(&queues,
					settings->queues ?: "<allocations/>");
	if (!site && settings->site)
		site = open_text(&properties, settings->site);
	ret = lm_hadoop_load(allocations, site, &hadoop, err);
	close_text(&queues);
	close_text(&properties);
	if (ret)
		return ret;
	ret = lm_hadoop_apply(hadoop, s, err);
	lm_hadoop_free(hadoop);
	return ret;
}

/* @allocations and @site take the place of some of the recorded knobs. */
struct target {
	const Lm__Rec__Settings *settings;
	const char *allocations;
	const char *site;
	struct lm_sched *s;
};

static bool is_replaced(const struct target *to, const char *knob)
{
	return strncmp(knob, "queue.", strlen("queue.")) ? to->site :
							   to->allocations;
}

/* An lm_sysctl_set_fn. The recorded knobs follow the saved ones, and so hide them. */
static int set_knobs(void *ctx, const struct lm_setting *saved, size_t nr_saved,
		     size_t *bad, struct lm_error *err)
{
	const struct target *to = ctx;
	size_t nr = 0, most = nr_saved + to->settings->n_knobs;
	struct lm_setting *knobs = cli_must(calloc(most + 1, sizeof(*knobs)));
	int ret;

	for (; nr < nr_saved; nr++)
		knobs[nr] = saved[nr];
	for (size_t i = 0; i < to->settings->n_knobs; i++) {
		const Lm__Rec__Settings__Knob *knob = to->settings->knobs[i];

		if (knob->name && knob->value && !is_replaced(to, knob->name))
			knobs[nr++] = (struct lm_setting){ knob->name,
							   knob->value };
	}
	ret = lm_knobs_set(to->s, LM_LAYER_START, knobs, nr, bad, err);
	free(knobs);
	return ret;
}

static void drop_replaced(const struct target *to, struct lm_sysctl *file)
{
	size_t nr = 0;

	for (size_t i = 0; i < file->nr; i++) {
		file->settings[nr] = file->settings[i];
		file->lines[nr] = file->lines[i];
		nr += !is_replaced(to, file->settings[i].name);
	}
	file->nr = nr;
}

int settings_apply(const Lm__Rec__Settings *settings, const char *allocations,
		   const char *site, struct lm_sched *s, struct lm_error *err)
{
	struct lm_sysctl_source saved = { "the saved knobs", settings->sysctl,
					  .len = strlen(settings->sysctl ?:
									   "") };
	struct target to = { settings, allocations, site, s };
	struct lm_sysctl file;
	int ret = apply_files(settings, allocations, site, s, err);

	if (ret)
		return ret;
	ret = lm_sysctl_parse(&file, &saved, err);
	if (!ret) {
		drop_replaced(&to, &file);
		ret = lm_sysctl_apply(&file, set_knobs, &to, err);
	}
	lm_sysctl_free(&file);
	return ret;
}

static int add_knob(void *values, const struct lm_knob_info *knob)
{
	if (knob->layer != LM_LAYER_DEFAULT)
		json_object_set_new(values, knob->name,
				    cli_json_string(knob->value));
	return 0;
}

/* A resource whose amount is @none has no such bound. */
static void add_bound(json_t *values, const char *queue, const char *which,
		      const struct lm_res *bound, int64_t none)
{
	static const char *const units[] = { "mb", "vcores" };
	char name[2 * LM_MAX_NAME], text[64];
	int len = 0;

	for (size_t i = 0; i < ARRAY_SIZE(units); i++)
		if (bound->v[i] != none)
			len += snprintf(text + len, sizeof(text) - len,
					"%s%" PRId64 " %s", len ? ", " : "",
					bound->v[i], units[i]);
	snprintf(name, sizeof(name), "the %s of %s", which, queue);
	if (len)
		json_object_set_new(values, name, json_string(text));
}

static int add_queue(void *values, const struct lm_queue_stats *queue)
{
	add_bound(values, queue->name, "minimum", &queue->min, 0);
	add_bound(values, queue->name, "maximum", &queue->max, LM_UNLIMITED);
	return 0;
}

/* Return: an object of what the settings come to, where that is no default. */
static json_t *effects(const Lm__Rec__Settings *settings,
		       const struct lm_res *capacity)
{
	struct lm_sched_opts opts = LM_INIT(lm_sched_opts,
					    .flags = LM_SCHED_NO_THREAD);
	struct lm_node_opts cluster = LM_INIT(lm_node_opts, .host = "all",
					      .capacity = *capacity);
	json_t *values = cli_must(json_object());
	struct lm_sched *s;

	if (settings->scheduler)
		json_object_set_new(values, "the scheduler",
				    cli_json_string(settings->scheduler));
	if (lm_sched_create(&opts, &s))
		cli_must(NULL);
	settings_apply(settings, NULL, NULL, s, NULL);
	lm_node_add(s, 1, &cluster);
	lm_update(s);
	lm_knob_walk(s, add_knob, values);
	lm_queue_walk(s, add_queue, values);
	lm_sched_destroy(s);
	return values;
}

static void add_difference(json_t *lines, const char *name, const json_t *old,
			   const json_t *new)
{
	if (!json_equal(old, new))
		json_array_append_new(
			lines,
			json_sprintf("%s went from %s to %s", name,
				     json_string_value(old) ?: "its default",
				     json_string_value(new) ?: "its default"));
}

json_t *settings_compare(const Lm__Rec__Settings *from,
			 const Lm__Rec__Settings *to,
			 const struct lm_res *capacity)
{
	json_t *old = effects(from, capacity), *new = effects(to, capacity);
	json_t *lines = cli_must(json_array()), *value;
	const char *name;

	json_object_foreach(new, name, value)
		add_difference(lines, name, json_object_get(old, name), value);
	json_object_foreach(old, name, value)
		if (!json_object_get(new, name))
			add_difference(lines, name, value, NULL);
	if (!json_array_size(lines) &&
	    strcmp(from->queues ?: "", to->queues ?: "") != 0)
		json_array_append_new(lines,
				      json_string("the queues' file changed"));
	json_decref(old);
	json_decref(new);
	return lines;
}
