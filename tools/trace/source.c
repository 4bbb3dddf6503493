// SPDX-License-Identifier: Apache-2.0
/* What all the readers share: messages, numbers, hosts and limits. */
#include "tools/trace/source.h"

#include <ctype.h>
#include <math.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

long source_count_lines(const char *from, const char *to)
{
	long lines = 0;

	for (; from < to; from++)
		lines += *from == '\n' || (*from == '\r' && from[1] != '\n');
	return lines;
}

__attribute__((format(printf, 3, 0))) static void describe(
	const struct source *src, struct lm_error *out, const char *format,
	va_list args)
{
	size_t size = sizeof(out->text);
	int len = src->line ? snprintf(out->text, size,
				       "%.300s:%ld: ", src->path, src->line) :
			      snprintf(out->text, size, "%.300s: ", src->path);

	vsnprintf(out->text + len, size - len, format, args);
}

void source_fail(struct source *src, const char *format, ...)
{
	va_list args;

	if (src->failed)
		return;
	src->failed = true;
	va_start(args, format);
	describe(src, src->err, format, args);
	va_end(args);
}

void source_warn(struct source *src, const char *format, ...)
{
	struct trace *t = src->trace;
	struct lm_error warning;
	va_list args;

	if (trace_number(t->store->warned, format) <
	    json_array_size(t->warnings))
		return;
	va_start(args, format);
	describe(src, &warning, format, args);
	va_end(args);
	json_array_append_new(t->warnings, cli_json_string(warning.text));
}

char *source_trim(char *text)
{
	char *end = text + strlen(text);

	while (end > text && isspace((unsigned char)end[-1]))
		*--end = '\0';
	while (isspace((unsigned char)*text))
		text++;
	return text;
}

bool source_number(const char *text, double *value)
{
	char *end;

	*value = strtod(text, &end);
	return end != text && !end[strspn(end, " \t")] && isfinite(*value);
}

uint32_t source_host(struct source *src, const char *path)
{
	struct trace *t = src->trace;
	char copy[LM_MAX_NAME], *name, *slash;
	const char *rack = TRACE_DEFAULT_RACK;
	uint32_t host;

	if (snprintf(copy + 1, sizeof(copy) - 1, "%s", path) >=
	    (int)sizeof(copy) - 1)
		source_fail(src, "the host '%.40s...' is longer than %d bytes",
			    path, LM_MAX_NAME - 2);
	name = source_trim(copy + 1);
	slash = strrchr(name, '/');
	if (slash && slash != name) {
		if (*name != '/')
			*--name = '/';
		*slash = '\0';
		rack = name;
	}
	name = slash ? source_trim(slash + 1) : name;
	if (!*name)
		source_fail(src, "'%s' names no host: expected /rack/host",
			    path);
	if (t->nr_hosts > LM_MAX_NODES)
		source_fail(src, "there are more than %d hosts", LM_MAX_NODES);
	if (src->failed)
		return 0;

	host = trace_host(t, rack, name);
	if (slash && strcmp(rack, t->racks[t->hosts[host].rack].name) != 0)
		source_warn(
			src,
			"%s is in %s, not %s; each host keeps the first rack that it was given",
			name, t->racks[t->hosts[host].rack].name, rack);
	return host;
}

void source_add_job(struct source *src, struct trace_job job, int64_t copies)
{
	struct trace *t = src->trace;

	if (t->store->nr_tasks > TRACE_MAX_JOB_TASKS)
		source_fail(src, "the job has more than %d tasks",
			    TRACE_MAX_JOB_TASKS);
	if (t->nr_jobs + copies > TRACE_MAX_JOBS)
		source_fail(src, "there are more than %d jobs", TRACE_MAX_JOBS);
	if (src->failed)
		return;
	trace_close_job(t, &job);
	while (copies--)
		trace_add_job(t, job);
}
