// SPDX-License-Identifier: Apache-2.0
#include "tools/common/cli.h"

#include <errno.h>
#include <inttypes.h>
#include <locale.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <wchar.h>
#include <wctype.h>

/* Read by jemalloc. The scheduler's cost is cache misses, and TLB misses double it. */
__attribute__((visibility("default"))) const char *malloc_conf = "thp:always";

static const char *program = "leftmost";

void cli_init(const char *name)
{
	program = name;
	setlocale(LC_CTYPE, "C.UTF-8");
}

void *cli_must(void *allocated)
{
	if (!allocated) {
		fprintf(stderr, "%s: out of memory\n", program);
		exit(CLI_FAILED);
	}
	return allocated;
}

/* Unicode's Bidi_Control characters, which reorder the text around them. */
static bool changes_direction(wchar_t c)
{
	return c == 0x061c || c == 0x200e || c == 0x200f ||
	       (c >= 0x202a && c <= 0x202e) || (c >= 0x2066 && c <= 0x2069);
}

char *cli_clean(char *text)
{
	char *end = text + strlen(text);

	for (char *at = text; at < end;) {
		mbstate_t state = { 0 };
		wchar_t c;
		size_t len = mbrtowc(&c, at, end - at, &state);

		if (len <= 4 && c <= 0x10ffff && !iswcntrl(c) &&
		    !changes_direction(c))
			at += len;
		else
			*at++ = '?';
	}
	return text;
}

__attribute__((format(printf, 1, 0))) static char *format_text(
	const char *format, va_list args)
{
	char *text;

	return cli_must(vasprintf(&text, format, args) < 0 ? NULL : text);
}

__attribute__((format(printf, 2, 0))) static void say(const char *label,
						      const char *format,
						      va_list args)
{
	char *text = format_text(format, args);

	fprintf(stderr, "%s: %s%s\n", program, label, cli_clean(text));
	free(text);
}

int cli_fail(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	say("", format, args);
	va_end(args);
	return CLI_FAILED;
}

int cli_try_help(void)
{
	fprintf(stderr, "Try '%s --help'.\n", program);
	return CLI_USAGE;
}

int cli_usage(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	say("", format, args);
	va_end(args);
	return cli_try_help();
}

void cli_warn(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	say("warning: ", format, args);
	va_end(args);
}

int cli_width(const char *text)
{
	char *clean = cli_clean(cli_must(strdup(text)));
	size_t room = strlen(clean) + 1;
	wchar_t *wide = cli_must(calloc(room, sizeof(*wide)));
	int width = 0;

	mbstowcs(wide, clean, room);
	for (const wchar_t *c = wide; *c; c++)
		width += abs(wcwidth(*c));
	free(wide);
	free(clean);
	return width;
}

void cli_printf(FILE *out, const char *format, ...)
{
	va_list args;
	bool newline;
	char *text;
	size_t len;

	va_start(args, format);
	text = format_text(format, args);
	va_end(args);
	len = strlen(text);
	newline = len && format[strlen(format) - 1] == '\n';
	text[len - newline] = '\0';
	fprintf(out, "%s%s", cli_clean(text), newline ? "\n" : "");
	free(text);
}

int cli_int(const char *option, const char *text, int64_t min, int64_t max,
	    int64_t *out)
{
	char *end;

	errno = 0;
	*out = strtoll(text, &end, 10);
	if (!errno && end != text && !*end && *out >= min && *out <= max)
		return CLI_OK;
	return cli_usage("%s takes a whole number from %" PRId64 " to %" PRId64
			 ", not '%s'",
			 option, min, max, text);
}

int cli_real(const char *option, const char *text, double min, double max,
	     double *out)
{
	char *end;

	*out = strtod(text, &end);
	if (end != text && !*end && *out >= min && *out <= max)
		return CLI_OK;
	return cli_usage("%s takes a number from %g to %g, not '%s'", option,
			 min, max, text);
}

json_t *cli_json_string(const char *text)
{
	json_t *string = json_string(text);
	char *copy;

	if (string)
		return string;
	copy = cli_must(strdup(text));
	string = json_string(cli_clean(copy));
	free(copy);
	return cli_must(string);
}

int cli_print_json(json_t *object)
{
	int err = json_dumpf(cli_must(object), stdout,
			     JSON_INDENT(2) | JSON_REAL_PRECISION(12) |
				     JSON_ENSURE_ASCII);

	json_decref(object);
	putchar('\n');
	return err ? cli_fail("cannot write the result") : CLI_OK;
}

int cli_open_output(const char *path, FILE **file)
{
	if (path && !(*file = fopen(path, "w")))
		return cli_fail("%s: cannot write: %s", path, strerror(errno));
	return CLI_OK;
}

int cli_close_output(const char *path, FILE *file, int status)
{
	bool failed = file && ferror(file);

	if (file && (fclose(file) || failed))
		return cli_fail("%s: cannot write: %s", path, strerror(errno));
	return status;
}

int cli_finish(int status)
{
	if ((fflush(stdout) || ferror(stdout)) && status == CLI_OK)
		return cli_fail("cannot write the result: %s", strerror(errno));
	return status;
}
