// SPDX-License-Identifier: Apache-2.0
/* Assertions that cost nothing when they hold, and say much when they fail. */
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "tests/core/world.h"

static char last_note[256];

void __fail_with(const char *file, int line, const char *message)
{
	cr_assert_fail("%s:%d: %s [%s] %s", file, line, message, last_note,
		       world.err.text);
}

void check_range(const char *file, int line, const char *what, double value,
		 double right, double margin)
{
	if (!(fabs(value - right) <= margin))
		__fail_with(file, line,
			    text("%s is %.10g, not %.10g +- %g", what, value,
				 right, margin));
}

void check_text(const char *file, int line, const char *whole, const char *part)
{
	if (!strstr(whole, part))
		__fail_with(file, line, text("no '%s' in '%s'", part, whole));
}

void note(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	vsnprintf(last_note, sizeof(last_note), format, args);
	va_end(args);
}

const char *text(const char *format, ...)
{
	static char ring[1024][LM_MAX_NAME * 2];
	static size_t next;
	char *out = ring[next++ % ARRAY_SIZE(ring)];
	va_list args;

	va_start(args, format);
	vsnprintf(out, sizeof(ring[0]), format, args);
	va_end(args);
	return out;
}
