// SPDX-License-Identifier: Apache-2.0
/* From a path to the files that hold a history, in order of time. */
#include <dirent.h>
#include <errno.h>
#include <inttypes.h>
#include <stdarg.h>
#include <sys/stat.h>

#include "tools/record/input.h"

#define NAMES_SHOWN 4

int reading_fail(struct reading *r, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	vsnprintf(r->err->text, sizeof(r->err->text), format, args);
	va_end(args);
	return -1;
}

void reading_progress(struct reading *r, int64_t bytes_done)
{
	progress_show(&r->progress, (double)bytes_done / (double)r->bytes,
		      "reading: %" PRIu64 " containers",
		      r->history->nr_containers);
}

bool reading_is_over(struct reading *r, int64_t time_ms)
{
	r->history->enough |= time_ms > r->at_ms;
	return r->history->enough;
}

/* A pipe can be read only once, so it is never looked into. Return: errno. */
static int detect(struct input *input)
{
	static bool (*const detectors[])(FILE *, struct input *) = {
		[INPUT_LOG] = log_detect,
		[INPUT_RECORDING] = recording_detect,
	};
	struct stream stream;
	struct stat info;

	if (stat(input->path, &info))
		return errno;
	if (!S_ISREG(info.st_mode))
		return 0;
	input->bytes = info.st_size;
	for (int kind = INPUT_RECORDING; kind && !input->kind; kind--) {
		int error = stream_open(&stream, input->path);

		if (error)
			return error;
		if (detectors[kind](stream.file, input))
			input->kind = kind;
		fclose(stream.file);
	}
	return 0;
}

static bool is_folder(const char *path)
{
	struct stat info;

	return !stat(path, &info) && S_ISDIR(info.st_mode);
}

bool history_can_read(const char *path)
{
	struct input input = { .path = (char *)path };

	return is_folder(path) || (!detect(&input) && input.kind);
}

/* Takes over @path. Return: 0, or why it could not be looked into. */
static int add_input(struct reading *r, char *path)
{
	struct input input = { .path = path };
	int error = detect(&input);

	/* An empty log has lost nothing, but an empty recording has. */
	if (error || (!input.kind && !input.bytes &&
		      !strstr(basename(path), RECORDING_SUFFIX))) {
		free(path);
		return error;
	}
	r->inputs = cli_must(
		reallocarray(r->inputs, r->nr_inputs + 1, sizeof(input)));
	r->inputs[r->nr_inputs++] = input;
	return 0;
}

static int add_folder(struct reading *r, const char *folder)
{
	DIR *dir = opendir(folder);
	const struct dirent *entry;
	int ret = 0;

	if (!dir)
		return reading_fail(r, "%.300s: cannot open: %m", folder);
	while (!ret && (entry = readdir(dir))) {
		char *path = NULL;
		int error;

		if (entry->d_type == DT_DIR)
			continue;
		if (asprintf(&path, "%s/%s", folder, entry->d_name) < 0)
			cli_must(NULL);
		error = add_input(r, path);
		if (!error || error == ENOENT)
			continue;
		if (strstr(entry->d_name, RECORDING_SUFFIX))
			ret = reading_fail(r, "%.200s/%.200s: cannot open: %s",
					   folder, entry->d_name,
					   strerror(error));
		else
			history_warn(r->history,
				     "%.200s/%.200s is left out: %s", folder,
				     entry->d_name, strerror(error));
	}
	closedir(dir);
	return ret;
}

static int add_file(struct reading *r, const char *path)
{
	int error = add_input(r, cli_must(strdup(path)));

	return error ? reading_fail(r, "%.300s: cannot open: %s", path,
				    strerror(error)) :
		       0;
}

#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

static int compare_starts(const struct input *a, const struct input *b)
{
	return COMPARE(b->kind, a->kind)		 ?:
		       COMPARE(a->order_ms, b->order_ms) ?:
		       COMPARE(a->run, b->run)		 ?:
		       COMPARE(a->sequence, b->sequence) ?:
		       COMPARE(a->first_ms, b->first_ms);
}

/* Recordings come before logs, and other files last. */
static int compare_inputs(const void *left, const void *right)
{
	const struct input *a = left, *b = right;

	return compare_starts(a, b) ?: strverscmp(a->path, b->path);
}

static void sort_inputs(struct reading *r)
{
	struct input *inputs = r->inputs;

	qsort(inputs, r->nr_inputs, sizeof(*inputs), compare_inputs);
	for (size_t i = 0; i < r->nr_inputs; i++)
		inputs[i].order_ms = i && inputs[i].run &&
						     inputs[i].run ==
							     inputs[i - 1].run ?
					     inputs[i - 1].order_ms :
					     inputs[i].first_ms;
	qsort(inputs, r->nr_inputs, sizeof(*inputs), compare_inputs);
}

static void drop_input(struct reading *r, struct input *input)
{
	free(input->path);
	memmove(input, input + 1,
		(r->inputs + --r->nr_inputs - input) * sizeof(*input));
}

static void drop_other_kinds(struct reading *r)
{
	char names[300] = "";
	size_t nr = 0, len = 0;

	while (r->inputs[r->nr_inputs - 1].kind != r->inputs[0].kind) {
		struct input *last = &r->inputs[r->nr_inputs - 1];

		if (nr++ < NAMES_SHOWN)
			len += snprintf(names + len, sizeof(names) - len,
					"%s%.70s", len ? ", " : "",
					basename(last->path));
		drop_input(r, last);
	}
	if (nr)
		history_warn(
			r->history,
			"files that are no %s, plain or in gzip or xz, are left out (%zu): %s%s",
			r->inputs[0].kind == INPUT_LOG ? "log" : "recording",
			nr, names, nr > NAMES_SHOWN ? "..." : "");
}

/* Return: the one whose bytes the other has too, or NULL. */
static struct input *find_copy(struct input *a, struct input *b)
{
	struct stream left, right;
	int x = 0, y = 0;

	if (stream_open(&left, a->path))
		return NULL;
	if (!stream_open(&right, b->path)) {
		while (x == y && x != EOF) {
			x = getc_unlocked(left.file);
			y = getc_unlocked(right.file);
		}
		fclose(right.file);
	}
	fclose(left.file);
	return y == EOF ? b : x == EOF ? a : NULL;
}

/* A copy may have been made before its original was finished. */
static void drop_copies(struct reading *r)
{
	for (size_t i = 0; i < r->nr_inputs; i++) {
		for (size_t j = i + 1;
		     j < r->nr_inputs &&
		     !compare_starts(&r->inputs[i], &r->inputs[j]);
		     j++) {
			struct input *copy = find_copy(&r->inputs[i],
						       &r->inputs[j]);

			if (copy) {
				drop_input(r, copy);
				j = i;
			}
		}
	}
}

static int refuse(struct reading *r, const char *path)
{
	if (!is_folder(path))
		return reading_fail(
			r,
			"%.300s: this is no recording and no ResourceManager's log",
			path);
	return reading_fail(
		r,
		"%.200s: this folder has no recording (*" RECORDING_SUFFIX
		") and no ResourceManager's log, plain or in gzip or xz. Job histories (.jhist) must first go through Hadoop's org.apache.hadoop.tools.rumen.TraceBuilder",
		path);
}

static int read_inputs(struct reading *r, const char *path)
{
	struct history *h = r->history;
	int ret;

	if (r->nr_inputs)
		sort_inputs(r);
	if (!r->nr_inputs || !r->inputs[0].kind)
		return refuse(r, path);
	drop_other_kinds(r);
	drop_copies(r);
	for (size_t i = 0; i < r->nr_inputs; i++)
		r->bytes += r->inputs[i].bytes;
	h->from_log = r->inputs[0].kind == INPUT_LOG;
	ret = h->from_log ? log_read(r) : recording_read(r);
	progress_end(&r->progress);
	if (ret)
		return ret;
	if (h->begin_ms == HISTORY_NEVER)
		return reading_fail(
			r, "%.300s: %s", path,
			h->from_log ?
				"this log tells of no node or application: it must be a ResourceManager's, at the level INFO, and not an application master's or a NodeManager's" :
				"the recording has no whole record");
	history_catch_up(h);
	return 0;
}

int history_read(struct history *h, const char *path, int64_t at_ms,
		 struct lm_error *err)
{
	struct reading r = { .history = h, .at_ms = at_ms, .err = err };
	int ret = is_folder(path) ? add_folder(&r, path) : add_file(&r, path);

	ret = ret ?: read_inputs(&r, path);
	for (size_t i = 0; i < r.nr_inputs; i++)
		free(r.inputs[i].path);
	free(r.inputs);
	return ret;
}

int64_t history_begin_ms(const char *path)
{
	struct history *h = history_new();
	struct lm_error err;
	int64_t begin_ms;

	history_read(h, path, 0, &err);
	begin_ms = h->begin_ms;
	history_free(h);
	return begin_ms;
}
