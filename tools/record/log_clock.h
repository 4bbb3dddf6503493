/* SPDX-License-Identifier: Apache-2.0 */
/* The times at which a log's lines start. Private to tools/record. */
#ifndef TOOLS_RECORD_LOG_CLOCK_H
#define TOOLS_RECORD_LOG_CLOCK_H

#include <stdbool.h>
#include <stdint.h>
#include <time.h>

#define LOG_LAYOUTS "'2026-03-01 14:00:00,000', ISO 8601 or '26/03/01 14:00:00'"

/**
 * struct log_clock - of one file; it starts as zeros
 * @text:     The @len bytes of the last whole second, as working it out is slow.
 * @tm:       What they say. It may have only a @short_year.
 * @local_ms: When the local time was that. The two differ in the hour that repeats.
 * @last_ms:  The time of the last line.
 * @repeats:  The last line is in that hour, and does not give its zone.
 */
struct log_clock {
	char text[20];
	size_t len;
	struct tm tm;
	bool short_year;
	int64_t local_ms[2];
	int64_t last_ms;
	bool repeats;
};

/* Return: the line's time, or -1 if it does not start with one of LOG_LAYOUTS. */
int64_t log_clock_read(struct log_clock *clock, const char *line);

/* Whether the last line, of a cluster that started at @start_ms, has its year first. */
bool log_clock_is_year_first(const struct log_clock *clock, int64_t start_ms);

#endif
