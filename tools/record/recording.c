// SPDX-License-Identifier: Apache-2.0
/*
 * The files of a recording. One that is cut short or damaged is read up to the
 * fault, and the next starts afresh. Version 1 has no checksums, no last record
 * and no steady clock, so its faults show only where it contradicts itself.
 */
#include <errno.h>
#include <inttypes.h>

#include "tools/record/decoder.h"
#include "tools/record/input.h"
#include "tools/record/moment.h"

#define PROGRESS_RECORDS 4096
#define DISORDER_MS	 5000 /* between the threads of version 1 */
#define SILENCE_MS	 30000 /* our recorders write every ten seconds */

#define ASYNCHRONOUS "yarn.scheduler.capacity.schedule-asynchronously.enable"

/**
 * struct reader - what lasts from one file to the next
 * @input:      The present file, of which @nr records have been taken.
 * @bytes:      Of the files before it.
 * @shift_ms:   Added to this run's times, since its clock was set back.
 * @ahead_ms:   As its last Clock said.
 * @ours:       It was written by one of leftmost's own recorders.
 * @hadoop:     The release that wrote it, as in 304 for 3.4, or 0.
 * @closed:     It has had its Close, which may have promised @more.
 */
struct reader {
	struct reading *reading;
	struct history *history;
	const struct input *input;
	uint64_t nr;
	int64_t bytes;
	int64_t shift_ms;
	int64_t ahead_ms;
	bool ours;
	long hadoop;
	bool closed;
	bool more;
};

#define IS(record, EVENT) \
	((record)->event_case == LM__REC__RECORD__EVENT_##EVENT)

#define WARN(rd, format, ...)                                             \
	history_warn((rd)->history, "%.250s: " format, (rd)->input->path, \
		     ##__VA_ARGS__)

bool recording_detect(FILE *file, struct input *input)
{
	const Lm__Rec__Record *record;
	struct decoder d;

	decoder_init(&d, file);
	if (!d.version)
		return false;
	record = decoder_next(&d);
	input->first_ms = record ? record->time_ms : HISTORY_NEVER;
	if (record && IS(record, HEADER)) {
		input->run = record->header->run;
		input->sequence = record->header->sequence;
	}
	decoder_exit(&d);
	return true;
}

/* Nodes, applications and containers come back one by one after a restart. */
static void foresee(const struct reader *rd)
{
	const Lm__Rec__Record *record;
	struct stream stream;
	struct decoder d;

	if (stream_open(&stream, rd->input->path))
		return;
	decoder_init(&d, stream.file);
	while ((record = decoder_next(&d)) &&
	       record->time_ms < rd->input->first_ms + HISTORY_RECOVERY_MS)
		history_foresee(rd->history, record);
	history_foresee(rd->history, NULL);
	decoder_exit(&d);
	fclose(stream.file);
}

static void check_old_time(struct reader *rd, const Lm__Rec__Record *record)
{
	int64_t now_ms = rd->history->now_ms;
	int64_t step_ms = record->time_ms + rd->shift_ms - now_ms;

	if (step_ms < -DISORDER_MS) {
		rd->shift_ms -= step_ms;
		WARN(rd,
		     "at %s the time goes back by %.0f s: a clock was set, or the file is damaged. Later times are moved on by as much",
		     moment_text(now_ms).text, (double)-step_ms / 1000);
	} else if (step_ms > SILENCE_MS && rd->ours) {
		WARN(rd,
		     "nothing is recorded for %.0f s after %s: a clock was set, the scheduler was paused, or a file is cut or damaged",
		     (double)step_ms / 1000, moment_text(now_ms).text);
	}
}

static long hadoop_release(const char *writer)
{
	char *end;
	long major;

	if (!writer || strncmp(writer, "Hadoop ", strlen("Hadoop ")) != 0)
		return 0;
	major = strtol(writer + strlen("Hadoop "), &end, 10) % 100;
	return *end == '.' ? 100 * major + strtol(end + 1, NULL, 10) % 100 : 0;
}

/* Version 1 leaves out a default of CapacityScheduler's that changed in Hadoop 3.5. */
static const char *take_old_settings(struct reader *rd, Lm__Rec__Record record)
{
	Lm__Rec__Settings settings = *record.settings;
	const char *queues = settings.queues ?: "", *fault;
	const char *end = strstr(queues, "</configuration>");

	if (!rd->hadoop || !end || strstr(queues, ASYNCHRONOUS))
		return history_take(rd->history, &record);
	if (asprintf(&settings.queues,
		     "%.*s<property><name>" ASYNCHRONOUS
		     "</name><value>%s</value></property>%s",
		     (int)(end - queues), queues,
		     rd->hadoop >= 305 ? "true" : "false", end) < 0)
		cli_must(NULL);
	record.settings = &settings;
	fault = history_take(rd->history, &record);
	free(settings.queues);
	return fault;
}

static const char *take_header(struct reader *rd, const Lm__Rec__Record *record)
{
	struct history *h = rd->history;
	bool restart = h->begin_ms != HISTORY_NEVER &&
		       h->header.run != record->header->run;
	int64_t overlap_ms = h->now_ms - record->time_ms;
	const char *fault = history_take(h, record);

	rd->ours = record->header->writer;
	rd->hadoop = hadoop_release(record->header->writer);
	if (fault || !restart)
		return fault;
	if (overlap_ms > DISORDER_MS)
		WARN(rd,
		     "it begins %.0f s before the last recorder's end: a clock was set back, or two clusters' files are mixed. What happened in that time is taken to happen at once",
		     (double)overlap_ms / 1000);
	foresee(rd);
	return NULL;
}

static void take_clock(struct reader *rd, int64_t ahead_ms)
{
	if (ahead_ms != rd->ahead_ms)
		WARN(rd,
		     "the machine's clock was set, and from %s is %+.0f s from the times shown. No figure depends on it",
		     moment_text(rd->history->now_ms).text,
		     (double)ahead_ms / 1000);
	rd->ahead_ms = ahead_ms;
}

/* Return: NULL, or how it breaks the format. */
static const char *take(struct reader *rd, Lm__Rec__Record record, long version)
{
	struct history *h = rd->history;
	bool same_run = h->begin_ms != HISTORY_NEVER &&
			rd->input->run == h->header.run;
	const char *fault;

	if (!rd->nr != IS(&record, HEADER) || rd->closed)
		return "a record is out of place";
	if (record.time_ms < 0 || record.time_ms > HISTORY_MAX_MS)
		return "a time is out of range";
	if (!same_run)
		rd->shift_ms = rd->ahead_ms = 0;
	else if (version == 1 && record.has_time_ms)
		check_old_time(rd, &record);
	record.time_ms += record.has_time_ms ? rd->shift_ms : 0;
	if (h->begin_ms != HISTORY_NEVER && !record.restated &&
	    reading_is_over(rd->reading, record.time_ms))
		return NULL;
	if (IS(&record, HEADER))
		fault = take_header(rd, &record);
	else if (IS(&record, SETTINGS) && version == 1)
		fault = take_old_settings(rd, record);
	else
		fault = history_take(h, &record);
	if (IS(&record, CLOCK))
		take_clock(rd, record.clock->ahead_ms);
	if (IS(&record, CLOSE)) {
		rd->closed = true;
		rd->more = record.close->more;
	}
	rd->nr += !fault;
	return fault;
}

static void judge_file(struct reader *rd, const struct decoder *d)
{
	struct history *h = rd->history;
	bool open_ended = d->version > 1 && !rd->closed;

	if (d->fault)
		WARN(rd, "%s, so the file is read up to record %" PRIu64,
		     d->fault, rd->nr);
	else if (open_ended)
		WARN(rd,
		     "it breaks off after record %" PRIu64
		     ": it is still being written, its recorder was killed, or it is cut short",
		     rd->nr);
	else if (d->version == 1 && json_object_size(h->unexplained))
		WARN(rd,
		     "it restates containers that never started (%zu), so the file before it is cut short",
		     json_object_size(h->unexplained));
	if (d->version == 1 && h->oddity)
		WARN(rd, "%s, so the file may be damaged", h->oddity);
	h->whole &= !d->fault && !open_ended;
	h->oddity = NULL;
	json_object_clear(h->unexplained);
}

static void take_records(struct reader *rd, const struct stream *stream,
			 struct decoder *d)
{
	struct reading *r = rd->reading;
	const Lm__Rec__Record *record;

	rd->nr = 0;
	rd->closed = rd->more = false;
	while (!rd->history->enough && (record = decoder_next(d))) {
		d->fault = take(rd, *record, d->version);
		if (!(rd->nr % PROGRESS_RECORDS) &&
		    progress_is_due(&r->progress))
			reading_progress(r, rd->bytes + stream_offset(stream));
	}
	if (!rd->history->enough)
		judge_file(rd, d);
}

static int read_file(struct reader *rd)
{
	const char *path = rd->input->path;
	struct stream stream;
	struct decoder d;
	int error = stream_open(&stream, path);

	/* A recorder that is running removes its oldest files. */
	if (error == ENOENT)
		return 0;
	if (error)
		return reading_fail(rd->reading, "%.300s: cannot open: %s",
				    path, strerror(error));
	decoder_init(&d, stream.file);
	if (d.version <= RECORDING_VERSION)
		take_records(rd, &stream, &d);
	decoder_exit(&d);
	fclose(stream.file);
	if (d.version <= RECORDING_VERSION)
		return 0;
	return reading_fail(
		rd->reading,
		"%.300s: this recording has version %ld, and this leftmost reads up to %d: use a newer release",
		path, d.version, RECORDING_VERSION);
}

static bool is_same_file(const struct input *a, const struct input *b)
{
	return a->run && a->run == b->run && a->sequence == b->sequence &&
	       a->first_ms == b->first_ms;
}

int recording_read(struct reading *r)
{
	struct reader rd = { .reading = r, .history = r->history };

	for (size_t i = 0; i < r->nr_inputs && !r->history->enough; i++) {
		/* Each file begins with all that there is. */
		bool outdated = r->at_ms != HISTORY_NEVER &&
				i + 1 < r->nr_inputs &&
				r->inputs[i + 1].first_ms <= r->at_ms;

		rd.input = &r->inputs[i];
		if (i && is_same_file(rd.input - 1, rd.input))
			WARN(&rd,
			     "it is a copy of %.150s but differs from it, and is left out",
			     basename(rd.input[-1].path));
		else if (!outdated && read_file(&rd))
			return -1;
		rd.bytes += rd.input->bytes;
	}
	if (rd.more && !r->history->enough)
		WARN(&rd, "the file that followed it is missing");
	return 0;
}
