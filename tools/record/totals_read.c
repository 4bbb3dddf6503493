// SPDX-License-Identifier: Apache-2.0
/* Totals from a recording where it reaches, and from the stored days before that. */
#include <dirent.h>
#include <sys/param.h>

#include "tools/record/decoder.h"
#include "tools/record/moment.h"
#include "tools/record/spool.h"
#include "tools/record/stream.h"
#include "tools/record/totals.h"

/**
 * struct stored - the files of totals
 * @begin_ms: Where the recording begins. A file that begins no earlier adds nothing.
 * @reach_ms: Where the files that begin earlier end.
 * @seen:     The set of those, by run and beginning, since there may be copies.
 */
struct stored {
	struct totals *totals;
	struct history *history;
	int64_t begin_ms;
	int64_t reach_ms;
	json_t *seen;
};

static void add_total(struct totals *t, const char *day,
		      const Lm__Rec__Total *total)
{
	struct totals_row *row = totals_row(t, day, total->queue ?: "",
					    total->user ?: "");

	for (size_t i = 0; i < MIN(total->n_sums, NR_TOTALS); i++)
		row->sums[i] += (double)total->sums[i];
}

/* A day that cannot be divided counts if most of it is wanted. */
static bool is_wanted(struct stored *s, const Lm__Rec__Record *first)
{
	const struct totals *t = s->totals;
	int64_t from_ms = first->time_ms, to_ms = first->day->until_ms;
	int64_t inside_ms = MIN(to_ms, t->to_ms) - MAX(from_ms, t->from_ms);
	char key[48];

	snprintf(key, sizeof(key), "%llx %lld",
		 (unsigned long long)first->day->run, (long long)from_ms);
	if (from_ms >= s->begin_ms || json_object_get(s->seen, key))
		return false;
	json_object_set_new(s->seen, key, json_true());
	s->reach_ms = MAX(s->reach_ms, to_ms);
	if (inside_ms > 0 && inside_ms < to_ms - from_ms)
		history_warn(
			s->history,
			"from %s to %s only a total is left, which is %s as a whole",
			moment_text(from_ms).text, moment_text(to_ms).text,
			2 * inside_ms >= to_ms - from_ms ? "counted" :
							   "left out");
	return 2 * inside_ms >= to_ms - from_ms;
}

/* Return: NULL, or what is wrong with it. */
static const char *take_file(struct stored *s, struct decoder *d)
{
	const Lm__Rec__Record *record;
	char day[16];

	if (d->version > RECORDING_VERSION)
		return "it is of a newer release";
	record = d->version ? decoder_next(d) : NULL;
	if (!record || record->event_case != LM__REC__RECORD__EVENT_DAY ||
	    record->time_ms < 0 || record->day->until_ms < record->time_ms ||
	    record->day->until_ms > HISTORY_MAX_MS)
		return "it has no totals";
	if (!is_wanted(s, record))
		return NULL;
	snprintf(day, sizeof(day), "%s", record->day->date ?: "");
	totals_cover(s->totals, record->time_ms, record->day->until_ms);
	while ((record = decoder_next(d))) {
		if (record->event_case == LM__REC__RECORD__EVENT_CLOSE)
			return NULL;
		if (record->event_case == LM__REC__RECORD__EVENT_TOTAL)
			add_total(s->totals, day, record->total);
	}
	return d->fault ?: "it is cut short";
}

static void read_file(struct stored *s, const char *path)
{
	struct stream stream;
	int error = stream_open(&stream, path);
	const char *fault = error ? strerror(error) : NULL;
	struct decoder d;

	if (!error) {
		decoder_init(&d, stream.file);
		fault = take_file(s, &d);
		decoder_exit(&d);
		fclose(stream.file);
	}
	if (fault)
		history_warn(s->history,
			     "%.300s: %s, so its day may be too low", path,
			     fault);
}

static int is_totals(const struct dirent *entry)
{
	return *entry->d_name != '.' && strstr(entry->d_name, TOTALS_SUFFIX);
}

static void read_stored(struct stored *s, const char *folder)
{
	struct dirent **files = NULL;
	char path[PATH_MAX];
	int nr;

	snprintf(path, sizeof(path), "%s/" TOTALS_FOLDER, folder);
	nr = scandir(path, &files, is_totals, alphasort);
	for (int i = 0; i < nr; i++) {
		snprintf(path, sizeof(path), "%s/" TOTALS_FOLDER "/%s", folder,
			 files[i]->d_name);
		read_file(s, path);
		free(files[i]);
	}
	free(files);
}

int totals_read(struct totals *t, struct history *h, const char *path,
		int64_t from_ms, int64_t to_ms, struct lm_error *err)
{
	struct stored s = { t, h, history_begin_ms(path),
			    .seen = cli_must(json_object()) };
	int ret;

	totals_init(t, from_ms, to_ms);
	read_stored(&s, path);
	json_decref(s.seen);
	if (s.begin_ms == HISTORY_NEVER && s.reach_ms)
		return 0;
	t->from_ms = MAX(from_ms, s.reach_ms);
	totals_watch(t, h);
	ret = history_read(h, path, HISTORY_NEVER, err);
	if (!ret)
		totals_settle(t);
	h->nr_watchers--;
	history_warn_of_gaps(h);
	return ret;
}
