// SPDX-License-Identifier: Apache-2.0
/*
 * A ResourceManager's ordinary logs. Several files are merged by time, as
 * rotation, failover and a separate audit log need. Every figure rests on the
 * lines' times, so a file whose times cannot be right is refused.
 */
#include "tools/record/log.h"

#include <inttypes.h>

#include "tools/record/log_clock.h"

#define BYTES_TO_DETECT (4 << 20)
#define PROGRESS_LINES	4096
#define DISORDER_MS	5000 /* between threads */
#define SMALL_STEP_MS	60000
#define HOUR_MS		INT64_C(3600000)
#define LULL_MS		600000

#define ZONE_ADVICE "set TZ to the cluster's time zone, as in TZ=Europe/Berlin"

/**
 * struct cursor - a file, at its next line of interest
 * @line:    It has no rule at the end. @number counts lines from 1.
 * @strays:  Containers that completed, and had not been seen to start.
 * @timed:   Lines of interest that have a time.
 * @untimed: Those that have none. The first is @first_untimed, and has @sample.
 */
struct cursor {
	const char *path;
	struct stream stream;
	struct log_line line;
	struct log_clock clock;
	uint64_t number;
	bool in_line;
	uint64_t strays;
	uint64_t timed;
	uint64_t untimed;
	uint64_t first_untimed;
	char sample[32];
};

#define AT(c, format) "%.200s:%" PRIu64 ": " format, (c)->path, (c)->number

/* One with times in another layout counts too, so that it can be refused for them. */
bool log_detect(FILE *file, struct input *input)
{
	struct log_clock clock = { 0 };
	struct log_line line;

	for (size_t bytes = 0;
	     bytes < BYTES_TO_DETECT && fgets(line.text, LOG_MAX_LINE, file);
	     bytes += strlen(line.text) + 1) {
		if (!strstr(line.text, "INFO") && !strstr(line.text, "WARN") &&
		    !strstr(line.text, "DEBUG"))
			continue;
		input->first_ms = log_clock_read(&clock, line.text);
		if (input->first_ms >= 0 || log_match(&line))
			return true;
	}
	return false;
}

/* Return: when the cluster started, by the id in @text, or 0. */
static int64_t cluster_start_ms(const char *text)
{
	const char *id = strstr(text, "application_");

	return id ? strtoll(id + strlen("application_"), NULL, 10) : 0;
}

static int check_time(struct reading *r, const struct cursor *c,
		      int64_t before_ms)
{
	int64_t fall_ms = before_ms - c->line.time_ms;

	if (c->clock.short_year &&
	    !log_clock_is_year_first(&c->clock, cluster_start_ms(c->line.text)))
		return reading_fail(
			r,
			AT(c,
			   "by its application's id, '%.17s' seems to have the year last. The layouts that are read are " LOG_LAYOUTS),
			c->clock.text);
	if (fall_ms > SMALL_STEP_MS)
		return reading_fail(
			r,
			AT(c,
			   "the time goes back by %.0f minutes. If daylight saving ended, " ZONE_ADVICE
			   ". Times on a 12-hour clock cannot be read, and nor can files that were joined out of order"),
			(double)fall_ms / 60000);
	if (fall_ms > DISORDER_MS)
		history_warn(
			r->history,
			AT(c,
			   "the time goes back by %.0f s, so what ran then seems that much shorter"),
			(double)fall_ms / 1000);
	if (c->clock.repeats && !c->timed)
		history_warn(
			r->history,
			AT(c,
			   "the file begins in the hour that repeats, and the first of the two is assumed. If that is wrong, append it to the file before it"));
	return 0;
}

static void note_untimed(struct cursor *c)
{
	if (c->untimed++)
		return;
	c->first_untimed = c->number;
	snprintf(c->sample, sizeof(c->sample), "%.31s", c->line.text);
}

/* Return: 0, or reading_fail(). */
static int advance(struct reading *r, struct cursor *c)
{
	struct log_line *line = &c->line;
	int64_t before_ms = c->clock.last_ms;

	while (fgets_unlocked(line->text, LOG_MAX_LINE, c->stream.file)) {
		c->number += !c->in_line;
		c->in_line = !strchr(line->text, '\n');
		if (!log_match(line))
			continue;
		line->time_ms = log_clock_read(&c->clock, line->text);
		if (line->time_ms >= 0) {
			int ret = check_time(r, c, before_ms);

			c->timed++;
			return ret;
		}
		note_untimed(c);
	}
	line->rule = NULL;
	if (c->untimed <= c->timed)
		return 0;
	return reading_fail(
		r,
		"%.200s:%" PRIu64
		": '%s...' does not start with a time in a layout that is read: " LOG_LAYOUTS
		", on a 24-hour clock",
		c->path, c->first_untimed, c->sample);
}

static struct cursor *earliest(struct cursor *cursors, size_t nr)
{
	struct cursor *first = NULL;

	for (struct cursor *c = cursors; c < cursors + nr; c++)
		if (c->line.rule &&
		    (!first || c->line.time_ms < first->line.time_ms))
			first = c;
	return first;
}

static void show_progress(struct reading *r, const struct cursor *cursors)
{
	int64_t bytes = 0;

	for (size_t i = 0; i < r->nr_inputs; i++)
		bytes += stream_offset(&cursors[i].stream);
	reading_progress(r, bytes);
}

/* A clock that jumps forward looks like a lull, but for the lull's length. */
static void check_lull(struct history *h, const struct cursor *c)
{
	int64_t ms = c->line.time_ms - h->now_ms;
	int64_t hours = ms / HOUR_MS;

	if (h->containers.count && (hours == 1 || hours == 12) &&
	    ms % HOUR_MS < LULL_MS)
		history_warn(
			h,
			AT(c,
			   "nothing has happened for %.0f minutes, though containers run. If the clocks changed, " ZONE_ADVICE
			   "; a 12-hour clock cannot be read"),
			(double)ms / 60000);
}

static int merge(struct reading *r, struct cursor *cursors)
{
	struct cursor *c;
	struct log log;
	int ret = 0;

	log_init(&log, r);
	for (uint64_t nr = 0; !ret && (c = earliest(cursors, r->nr_inputs));
	     nr++) {
		if (nr && reading_is_over(r, c->line.time_ms))
			break;
		check_lull(r->history, c);
		log_take(&log, &c->line);
		c->strays += c->line.stray;
		ret = advance(r, c);
		if (!(nr % PROGRESS_LINES) && progress_is_due(&r->progress))
			show_progress(r, cursors);
	}
	log_exit(&log);
	return ret;
}

static void close_log(struct history *h, const struct cursor *c)
{
	if (c->untimed)
		history_warn(
			h,
			"%.300s:%" PRIu64
			": this line does not start with a time, and is left out; so are %" PRIu64
			" more",
			c->path, c->first_untimed, c->untimed - 1);
	if (c->strays)
		history_warn(
			h,
			"%.300s: containers that are not seen to start are left out: %" PRIu64
			". They began before the log, or their lines are altered or in an audit log",
			c->path, c->strays);
	if (ferror(c->stream.file))
		history_warn(
			h,
			"%.300s: it is cut short or damaged, and is read up to there",
			c->path);
	fclose(c->stream.file);
}

static int open_log(struct reading *r, struct cursor *c, const char *path)
{
	int error = stream_open(&c->stream, path);

	c->path = path;
	if (error)
		return reading_fail(r, "%.300s: cannot open: %s", path,
				    strerror(error));
	return advance(r, c);
}

int log_read(struct reading *r)
{
	struct cursor *cursors =
		cli_must(calloc(r->nr_inputs, sizeof(*cursors)));
	int ret = 0;

	for (size_t i = 0; i < r->nr_inputs && !ret; i++)
		ret = open_log(r, &cursors[i], r->inputs[i].path);
	ret = ret ?: merge(r, cursors);
	for (size_t i = 0; i < r->nr_inputs && cursors[i].stream.file; i++)
		close_log(r->history, &cursors[i]);
	free(cursors);
	return ret;
}
