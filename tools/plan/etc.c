// SPDX-License-Identifier: Apache-2.0
#include "tools/plan/etc.h"

#include <errno.h>
#include <leftmost/plan.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include "tools/common/cli.h"

#define BOM "\xef\xbb\xbf"

/* The benchmark of Braun et al. was published as one column, with no header. */
#define BRAUN_TASKS    512
#define BRAUN_MACHINES 16

/**
 * struct reader - a file being read
 * @line:      Where the next character is.
 * @last_line: The last that had a number.
 * @count:     Times read, of @limit at most.
 * @digits:    The first line has only unsigned whole numbers.
 * @header:    The first line gave the shape.
 * @width:     Times on the first line that has any.
 * @odd_line:  The first with another number of times, @odd_width; or 0.
 */
struct reader {
	FILE *in;
	struct etc_matrix *etc;
	uint64_t line, last_line;
	size_t count, room, limit;
	bool digits, header;
	size_t width, odd_width;
	uint64_t odd_line;
};

/* Return: -EINVAL, which the caller of a mere warning drops. */
CLI_PRINTF(3)
static int say(struct reader *r, uint64_t line, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	vsnprintf(r->etc->message, sizeof(r->etc->message), format, args);
	va_end(args);
	r->etc->line = line;
	return -EINVAL;
}

/* Every kind of line end reads as '\n'. */
static int next_char(struct reader *r)
{
	int c = getc_unlocked(r->in);

	if (c != '\r')
		return c;
	c = getc_unlocked(r->in);
	if (c != '\n')
		ungetc(c, r->in);
	return '\n';
}

static int parse_time(struct reader *r, const char *word, double *time)
{
	char *end;

	*time = strtod(word, &end);
	if (strpbrk(word, ",;") && (end != word || !word[1]))
		return say(
			r, r->line,
			"'%s' is not a number: put blanks between times, and use a decimal point",
			word);
	if (*end || word[strspn(word, "0123456789+-.eE")])
		return say(r, r->line, "'%s' is not a number", word);
	if (*time < 0)
		return say(r, r->line, "'%s' is negative", word);
	if (*time > LM_PLAN_MAX_TIME)
		return say(r, r->line, "'%s' is over the limit of %g", word,
			   LM_PLAN_MAX_TIME);
	return 0;
}

static int refuse_odd_line(struct reader *r)
{
	return say(r, r->odd_line, "expected %zu times on this line, found %zu",
		   r->width, r->odd_width);
}

static bool has_broken_row(const struct reader *r)
{
	return r->odd_line && r->width == r->etc->machines;
}

static int refuse_excess(struct reader *r)
{
	if (!r->header)
		return say(r, r->line, "over the limit of %zu times", r->limit);
	if (has_broken_row(r))
		return refuse_odd_line(r);
	return say(
		r, r->line,
		"more times than the header's %u x %u (if there is no header, give --machines)",
		r->etc->tasks, r->etc->machines);
}

static int add_word(struct reader *r, const char *word)
{
	struct etc_matrix *etc = r->etc;
	double time;

	if (r->line == 1 && !strncmp(word, BOM, strlen(BOM)))
		word += strlen(BOM);
	if (!*word)
		return 0;
	if (parse_time(r, word, &time))
		return -EINVAL;
	if (r->count == r->limit)
		return refuse_excess(r);
	if (r->count == r->room) {
		r->room = 2 * r->room + 64;
		etc->times = cli_must(
			reallocarray(etc->times, r->room, sizeof(time)));
	}
	etc->times[r->count++] = time;
	r->digits &= !word[strspn(word, "0123456789")];
	r->last_line = r->line;
	return 0;
}

/* Adds the numbers up to the end of the line, or to a '#'. */
static int read_line(struct reader *r)
{
	char word[128] = "";
	size_t len = 0;
	int c;

	do {
		c = next_char(r);
		if (!c)
			return say(
				r, r->line,
				"a NUL byte: the file is binary or UTF-16; save it as plain UTF-8 text");
		if (c != EOF && !strchr(" \t\f\v\n#", c)) {
			word[len++] = c;
			if (len < sizeof(word))
				continue;
			return say(
				r, r->line,
				"'%.24s...' is too long for a number: put blanks between times",
				word);
		}
		word[len] = '\0';
		len = 0;
		if (add_word(r, word))
			return -EINVAL;
	} while (c != EOF && c != '\n' && c != '#');
	while (c != EOF && c != '\n')
		c = next_char(r);
	return ferror(r->in) ? say(r, r->line, "%s", strerror(errno)) : 0;
}

static int set_shape(struct reader *r, double tasks, double machines)
{
	if (!tasks || !machines)
		return say(r, r->last_line,
			   "a matrix needs at least one task and one machine");
	if (tasks > LM_PLAN_MAX_TASKS || machines > LM_PLAN_MAX_MACHINES ||
	    tasks * machines > LM_PLAN_MAX_CELLS)
		return say(
			r, r->last_line,
			"%.0f x %.0f is over the limit of %d tasks, %d machines or %d times",
			tasks, machines, LM_PLAN_MAX_TASKS,
			LM_PLAN_MAX_MACHINES, LM_PLAN_MAX_CELLS);
	r->etc->tasks = tasks;
	r->etc->machines = machines;
	return 0;
}

/* "TASKS MACHINES [0]", in the first line that has numbers. */
static bool looks_like_header(const struct reader *r)
{
	return r->digits &&
	       (r->count == 2 || (r->count == 3 && !r->etc->times[2]));
}

static int take_header(struct reader *r)
{
	if (set_shape(r, r->etc->times[0], r->etc->times[1]))
		return -EINVAL;
	r->header = true;
	r->limit = (size_t)r->etc->tasks * r->etc->machines;
	r->count = 0;
	return 0;
}

static int end_line(struct reader *r, size_t width)
{
	struct etc_matrix *etc = r->etc;

	if (!r->width && !r->header && looks_like_header(r)) {
		if (!etc->machines)
			return take_header(r);
		if (etc->times[1] == etc->machines)
			say(r, r->line,
			    "this may be a header, but with --machines it is read as times");
	}
	if (!r->width) {
		r->width = width;
	} else if (width != r->width && !r->odd_line) {
		r->odd_line = r->line;
		r->odd_width = width;
	}
	return 0;
}

/* Lines may break anywhere, but a row that stands out is the likely fault. */
static int check_against_header(struct reader *r)
{
	if (has_broken_row(r)) {
		refuse_odd_line(r);
		return r->count == r->limit ? 0 : -EINVAL;
	}
	if (r->count == r->limit)
		return 0;
	return say(
		r, r->last_line,
		"the matrix is short: it ends after %zu of the %zu times that the header's %u x %u needs",
		r->count, r->limit, r->etc->tasks, r->etc->machines);
}

static int cut_into_rows(struct reader *r, size_t machines)
{
	size_t tasks = r->count / machines, rest = r->count % machines;

	if (!rest)
		return set_shape(r, tasks, machines);
	if (has_broken_row(r))
		return refuse_odd_line(r);
	return say(r, r->last_line,
		   "the matrix is short: its last task has %zu of %zu times",
		   rest, machines);
}

static int infer_shape(struct reader *r)
{
	size_t machines = r->width;

	if (r->odd_line)
		return refuse_odd_line(r);
	if (machines == 1 && r->count == BRAUN_TASKS * BRAUN_MACHINES)
		machines = BRAUN_MACHINES;
	else if (machines == 1 || machines == r->count)
		return say(
			r, r->last_line,
			"no header, and no rows to show the shape: start the file with 'TASKS MACHINES', or give --machines");
	if (cut_into_rows(r, machines))
		return -EINVAL;
	say(r, 1, "no header: read as %u tasks on %u machines", r->etc->tasks,
	    r->etc->machines);
	return 0;
}

static int read_matrix(struct reader *r)
{
	for (; !feof(r->in); r->line++) {
		size_t before = r->count;

		if (read_line(r) ||
		    (r->count > before && end_line(r, r->count - before)))
			return -EINVAL;
	}
	if (r->header)
		return check_against_header(r);
	if (!r->count)
		return say(r, 1, "the file has no matrix");
	if (r->etc->machines)
		return cut_into_rows(r, r->etc->machines);
	return infer_shape(r);
}

int etc_read(FILE *in, uint32_t machines, struct etc_matrix *etc)
{
	struct reader r = {
		.in = in,
		.etc = etc,
		.line = 1,
		.limit = LM_PLAN_MAX_CELLS,
		.digits = true,
	};

	*etc = (struct etc_matrix){ .machines = machines };
	if (!read_matrix(&r))
		return 0;
	free(etc->times);
	etc->times = NULL;
	return -EINVAL;
}
