// SPDX-License-Identifier: Apache-2.0
#include "tests/sim/support.h"

#include <fcntl.h>
#include <ftw.h>
#include <spawn.h>
#include <stdarg.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>
#include <wordexp.h>

#define MAX_KEPT 1024

static char scratch[] = "/tmp/leftmost-sim-XXXXXX";
static char *command;
static void *kept[MAX_KEPT];
static size_t nr_kept;
static json_t *summaries;

void *keep(void *memory)
{
	cr_assert(nr_kept < MAX_KEPT);
	kept[nr_kept++] = memory;
	return cli_must(memory);
}

void scratch_enter(void)
{
	const char *build = getenv("LEFTMOST_BUILD");
	char *data = keep(realpath("tests/sim/data", NULL));

	cli_init("test");
	build = keep(realpath(build ? build : "build", NULL));
	cr_assert(asprintf(&command, "%s/bin/leftmost", build) > 0);
	keep(command);
	cr_assert(mkdtemp(scratch) && !chdir(scratch));
	cr_assert(!symlink(data, "data"));
	summaries = json_array();
}

static int remove_entry(const char *path, const struct stat *info, int type,
			struct FTW *where)
{
	(void)info, (void)type, (void)where;
	return remove(path);
}

void scratch_leave(void)
{
	nftw(scratch, remove_entry, 4, FTW_DEPTH | FTW_PHYS);
	while (nr_kept)
		free(kept[--nr_kept]);
	json_decref(summaries);
}

void put(const char *path, const char *format, ...)
{
	FILE *file = cli_must(fopen(path, "w"));
	va_list args;
	char *text;

	va_start(args, format);
	cr_assert(vasprintf(&text, format, args) >= 0);
	va_end(args);
	for (const char *at = keep(text); *at; at++)
		putc(*at == '\'' ? '"' : *at, file);
	cr_assert(!fclose(file));
}

char *slurp(const char *path)
{
	FILE *file = fopen(path, "r");
	char *text = NULL;
	size_t room = 0;

	cr_assert(file, "cannot open %s", path);
	if (getdelim(&text, &room, '\0', file) < 0) {
		free(text);
		text = strdup("");
	}
	fclose(file);
	return keep(text);
}

void assert_has(const char *text, const char *part)
{
	cr_assert(strstr(text, part), "no '%s' in: %.2000s", part, text);
}

struct outcome run_sim(const char *arguments)
{
	const int flags = O_WRONLY | O_CREAT | O_TRUNC;
	posix_spawn_file_actions_t files;
	wordexp_t words = { .we_offs = 1 };
	int status;
	pid_t pid;

	cr_assert(!wordexp("sim", &words, WRDE_DOOFFS));
	cr_assert(!wordexp(arguments, &words,
			   WRDE_DOOFFS | WRDE_APPEND | WRDE_NOCMD));
	words.we_wordv[0] = command;
	posix_spawn_file_actions_init(&files);
	posix_spawn_file_actions_addopen(&files, 1, "out", flags, 0600);
	posix_spawn_file_actions_addopen(&files, 2, "err", flags, 0600);
	cr_assert(!posix_spawn(&pid, command, &files, NULL, words.we_wordv,
			       environ));
	posix_spawn_file_actions_destroy(&files);
	wordfree(&words);
	cr_assert(waitpid(pid, &status, 0) == pid);
	cr_assert(WIFEXITED(status), "it crashed: %s", slurp("err"));
	return (struct outcome){ WEXITSTATUS(status), slurp("out"),
				 slurp("err") };
}

static long next_number(char **rest)
{
	return strtol(strsep(rest, ",\n"), NULL, 10);
}

static void read_events(struct replay *r)
{
	char *rest = slurp("events.csv");
	size_t rows = 0;

	for (const char *at = rest; *at; at++)
		rows += *at == '\n';
	r->events = keep(calloc(rows + 1, sizeof(*r->events)));
	cr_assert_str_eq(
		strsep(&rest, "\n"),
		"time_ms,event,job,queue,container,kind,node,memory_mb,vcores,locality");
	while (*rest) {
		struct event *e = &r->events[r->nr_events++];

		e->time_ms = next_number(&rest);
		e->event = strsep(&rest, ",");
		e->job = strsep(&rest, ",");
		e->queue = strsep(&rest, ",");
		e->container = next_number(&rest);
		e->kind = strsep(&rest, ",");
		e->node = strsep(&rest, ",");
		e->memory_mb = next_number(&rest);
		e->vcores = next_number(&rest);
		e->locality = strsep(&rest, "\n");
	}
}

static bool is_end(const struct event *e)
{
	return !strcmp(e->event, "finish") || !strcmp(e->event, "preempt") ||
	       !strcmp(e->event, "fail");
}

static void check_events(const struct replay *r)
{
	bool *live = keep(calloc(r->nr_events + 1, sizeof(*live)));
	long granted = 0;

	for (size_t i = 0; i < r->nr_events; i++) {
		const struct event *e = &r->events[i];
		bool good = !i || e->time_ms >= e[-1].time_ms;

		if (!strcmp(e->event, "grant"))
			good &= e->container == ++granted;
		else
			good &= e->container <= granted && live[e->container];
		if (!good)
			cr_assert_fail("event %zu is out of order", i + 1);
		live[e->container] = !is_end(e);
	}
	cr_assert_eq(granted, (long)figure(r, "containers"));
}

struct replay replay(const char *arguments)
{
	struct outcome outcome;
	struct replay r = { 0 };
	char line[1024];

	snprintf(line, sizeof(line), "%s --json --events events.csv",
		 arguments);
	outcome = run_sim(line);
	cr_assert_eq(outcome.status, 0, "%s", outcome.err);
	r.err = outcome.err;
	r.summary = json_loads(outcome.out, 0, NULL);
	cr_assert(!json_array_append_new(summaries, r.summary));
	read_events(&r);
	check_events(&r);
	return r;
}

double figure(const struct replay *r, const char *key)
{
	const json_t *value = json_object_get(r->summary, key);

	cr_assert(json_is_number(value), "%s is no number", key);
	return json_number_value(value);
}

static bool matches(const struct event *e, const char *event, const char *job)
{
	return !strcmp(e->event, event) && (!job || !strcmp(e->job, job));
}

size_t count_events(const struct replay *r, const char *event, const char *job)
{
	size_t nr = 0;

	for (size_t i = 0; i < r->nr_events; i++)
		nr += matches(&r->events[i], event, job);
	return nr;
}

const struct event *nth_event(const struct replay *r, const char *event,
			      const char *job, size_t n)
{
	const struct event *e = r->events;

	cr_assert_gt(count_events(r, event, job), n, "too few of '%s'", event);
	while (!matches(e, event, job) || n--)
		e++;
	return e;
}

long held_mb(const struct replay *r, const char *holder, long time_ms)
{
	long *sizes = cli_must(calloc(r->nr_events + 1, sizeof(*sizes)));
	long held = 0;

	for (size_t i = 0; i < r->nr_events; i++) {
		const struct event *e = &r->events[i];

		if (e->time_ms > time_ms)
			break;
		if (!strcmp(holder, e->queue) || !strcmp(holder, e->job) ||
		    !strcmp(holder, e->node)) {
			held -= sizes[e->container];
			sizes[e->container] = is_end(e) ? 0 : e->memory_mb;
			held += sizes[e->container];
		}
	}
	free(sizes);
	return held;
}
