// SPDX-License-Identifier: Apache-2.0
#include "tools/record/moment.h"

#include <math.h>
#include <time.h>

#include "tools/record/history.h"

#define FIRST_DATE_S 1e9

struct moment moment_text(int64_t ms)
{
	struct moment moment = { "" };
	time_t seconds = ms / 1000;
	struct tm tm;

	if (localtime_r(&seconds, &tm))
		strftime(moment.text, sizeof(moment.text), "%F %T", &tm);
	return moment;
}

static bool parse_number(const char *text, int64_t begin_ms, int64_t *ms)
{
	char *end;
	double seconds = strtod(text, &end);

	if (end == text || *end ||
	    !(seconds >= 0 && seconds * 1000 <= HISTORY_MAX_MS))
		return false;
	*ms = llround(seconds * 1000) + (seconds < FIRST_DATE_S ? begin_ms : 0);
	return true;
}

static time_t to_seconds(struct tm tm, bool zoned)
{
	long offset = tm.tm_gmtoff;

	tm.tm_isdst = -1;
	return zoned ? timegm(&tm) - offset : mktime(&tm);
}

bool moment_parse(const char *text, int64_t begin_ms, int64_t *ms)
{
	static const char *const formats[] = { "%F %T", "%FT%T", "%F %R",
					       "%FT%R", "%F",	 "%T",
					       "%R" };
	time_t now = time(NULL);

	for (size_t i = 0; i < ARRAY_SIZE(formats); i++) {
		const char *end;
		struct tm tm;
		bool zoned;

		localtime_r(&now, &tm);
		tm.tm_hour = tm.tm_min = tm.tm_sec = 0;
		end = strptime(text, formats[i], &tm);
		zoned = end && *end;
		if (zoned)
			end = strptime(end, "%z", &tm);
		if (!end || *end)
			continue;
		if (formats[i][1] != 'F' && to_seconds(tm, zoned) > now)
			tm.tm_mday--;
		*ms = to_seconds(tm, zoned) * INT64_C(1000);
		return true;
	}
	return parse_number(text, begin_ms, ms);
}
