// SPDX-License-Identifier: Apache-2.0
#include "tools/record/log_clock.h"

#include <ctype.h>

#include "tools/record/history.h"

#define HOUR_S	    INT64_C(3600)
#define DAY_MS	    INT64_C(86400000)
#define DISORDER_MS 60000
#define FIRST_START INT64_C(1000000000000) /* earlier ones are made up */

static long offset_at(time_t when)
{
	struct tm tm;

	return localtime_r(&when, &tm) ? tm.tm_gmtoff : 0;
}

static void find_local_times(struct log_clock *clock)
{
	struct tm tm = clock->tm;
	time_t wall = timegm(&tm), local;

	tm.tm_isdst = -1;
	local = mktime(&tm);
	for (int later = 0; later <= 1; later++) {
		long offset = offset_at(local + (later ? 3 : -3) * HOUR_S);

		clock->local_ms[later] = INT64_C(1000) *
					 (offset_at(wall - offset) == offset ?
						  wall - offset :
						  local);
	}
	/* Only a clock that goes back repeats an hour. */
	if (clock->local_ms[0] > clock->local_ms[1])
		clock->local_ms[0] = clock->local_ms[1];
}

static bool read_second(struct log_clock *clock, const char *line)
{
	static const char *const formats[] = { "%Y-%m-%d %T", "%Y-%m-%dT%T",
					       "%y/%m/%d %T" };
	size_t digits = strspn(line, "0123456789");

	if (clock->len && !strncmp(line, clock->text, clock->len))
		return true;
	for (size_t i = 0; i < ARRAY_SIZE(formats); i++) {
		bool short_year = formats[i][1] == 'y';
		struct tm tm = { 0 };
		const char *end = digits == (short_year ? 2 : 4) ?
					  strptime(line, formats[i], &tm) :
					  NULL;

		if (!end || end - line > (ssize_t)sizeof(clock->text))
			continue;
		clock->len = end - line;
		memcpy(clock->text, line, clock->len);
		clock->tm = tm;
		clock->short_year = short_year;
		find_local_times(clock);
		return true;
	}
	return false;
}

static const char *read_fraction(const char *at, int64_t *ms)
{
	*ms = 0;
	if ((*at != ',' && *at != '.') || !isdigit((unsigned char)at[1]))
		return at;
	for (int unit = 100; isdigit((unsigned char)*++at); unit /= 10)
		*ms += (int64_t)unit * (*at - '0');
	return at;
}

static bool is_twelve_hour(const char *at)
{
	at += *at == ' ';
	return (!strncasecmp(at, "AM", 2) || !strncasecmp(at, "PM", 2)) &&
	       !isalpha((unsigned char)at[2]);
}

/* Of two times that read alike, the first is meant unless the log is past it. */
static int64_t choose_second(struct log_clock *clock, const char *rest)
{
	struct tm tm = clock->tm, zone = { 0 };

	rest += *rest == ' ' && rest[1] != 'Z';
	clock->repeats = false;
	if (*rest && strchr("Z+-", *rest) && strptime(rest, "%z", &zone))
		return (timegm(&tm) - zone.tm_gmtoff) * INT64_C(1000);
	clock->repeats = clock->local_ms[0] != clock->local_ms[1];
	return clock
		->local_ms[clock->local_ms[0] < clock->last_ms - DISORDER_MS];
}

int64_t log_clock_read(struct log_clock *clock, const char *line)
{
	static const char bom[] = "\xef\xbb\xbf";
	int64_t ms;

	line += strncmp(line, bom, strlen(bom)) ? 0 : strlen(bom);
	line += strspn(line, " \t[");
	if (!read_second(clock, line))
		return -1;
	line = read_fraction(line + clock->len, &ms);
	if (is_twelve_hour(line))
		return -1;
	ms += choose_second(clock, line);
	if (ms < 0 || ms > HISTORY_MAX_MS)
		return -1;
	return clock->last_ms = ms;
}

/* No line is older than its cluster. Of two readings that are not, the nearer is meant. */
bool log_clock_is_year_first(const struct log_clock *clock, int64_t start_ms)
{
	struct tm swapped = clock->tm;
	int64_t swapped_ms;

	if (!clock->short_year || start_ms < FIRST_START)
		return true;
	if (clock->last_ms < start_ms - DAY_MS)
		return false;
	swapped.tm_year = 100 + clock->tm.tm_mday;
	swapped.tm_mday = clock->tm.tm_year % 100;
	swapped_ms = timegm(&swapped) * INT64_C(1000);
	return clock->tm.tm_year % 100 > 31 || swapped_ms < start_ms - DAY_MS ||
	       swapped_ms > clock->last_ms - DAY_MS;
}
