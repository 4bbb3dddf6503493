// SPDX-License-Identifier: Apache-2.0
#include "tools/leftmostd/sysctl_file.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "net/util.h"
#include "tools/common/cli.h"

#define BLANKS " \t\v\f"
#define NBSP   "\xc2\xa0"
#define BOM    "\xef\xbb\xbf"

static int fail_at(const struct sysctl_file *file, unsigned int line, int code,
		   const char *cause, struct lm_error *err)
{
	return lm_net_fail(err, code, "%s:%u: %s", file->path, line, cause);
}

/* Return: the bytes of the blank at @text, or 0. Web pages leave NBSPs. */
static size_t blank_at(const char *text)
{
	if (!strncmp(text, NBSP, strlen(NBSP)))
		return strlen(NBSP);
	return *text && strchr(BLANKS, *text);
}

static char *trim(char *text)
{
	char *end;

	while (blank_at(text))
		text += blank_at(text);
	for (char *at = end = text; *at;) {
		if (blank_at(at))
			at += blank_at(at);
		else
			end = ++at;
	}
	*end = '\0';
	return text;
}

char *sysctl_name(char *name)
{
	if (name[strcspn(name, "./")] == '/')
		for (char *slash = name; (slash = strchr(slash, '/'));)
			*slash = '.';
	return name;
}

const char *sysctl_split(char *text, struct lm_setting *setting)
{
	char *value = strchr(text, '=');

	if (!value)
		return "expected NAME = VALUE";
	*value++ = '\0';
	setting->name = sysctl_name(trim(text));
	setting->value = trim(value);
	if (!setting->name[0])
		return "there is no name before the '='";
	return setting->value[0] ? NULL : "there is no value after the '='";
}

/* Ends the line at @text, whatever its line end. Return: the next, or NULL. */
static char *cut_line(char *text)
{
	char *end = text + strcspn(text, "\r\n");
	char *next = end + (end[0] == '\r' && end[1] == '\n' ? 2 : 1);

	if (!*end)
		return NULL;
	*end = '\0';
	return next;
}

/* No value has a "#" or a ";", though the name of a queue may. */
static void cut_comment(char *line)
{
	char *value = strchr(line, '=');

	if (strchr("#;", *line))
		*line = '\0';
	else if (value)
		value[strcspn(value, "#;")] = '\0';
}

static const char *add_line(struct sysctl_file *file, char *line,
			    unsigned int number, size_t *nr_optional)
{
	bool optional = *line == '-';

	if (file->nr == SYSCTL_MAX_SETTINGS)
		return "a file may hold 50000 settings at most";
	*nr_optional += optional;
	if (*nr_optional > SYSCTL_MAX_OPTIONAL)
		return "at most 200 lines may start with '-'";
	file->origins[file->nr] = (struct sysctl_origin){ number, optional };
	return sysctl_split(line + optional, &file->settings[file->nr++]);
}

static int split_lines(struct sysctl_file *file, size_t len,
		       struct lm_error *err)
{
	size_t room = len < SYSCTL_MAX_SETTINGS ? len + 1 : SYSCTL_MAX_SETTINGS;
	size_t nr_optional = 0;
	unsigned int number = 0;
	char *next = file->text;

	file->settings = cli_must(calloc(room, sizeof(*file->settings)));
	file->origins = cli_must(calloc(room, sizeof(*file->origins)));
	while (next) {
		char *line = next;
		const char *fault = NULL;
		bool has_nul;

		number++;
		next = cut_line(line);
		has_nul = !next && line + strlen(line) != file->text + len;
		if (!strncmp(line, BOM, strlen(BOM)))
			line += strlen(BOM);
		line = trim(line);
		cut_comment(line);
		if (has_nul)
			fault = "a NUL byte; if the file is UTF-16, save it as UTF-8";
		else if (*line)
			fault = add_line(file, line, number, &nr_optional);
		if (fault)
			return fail_at(file, number, -EINVAL, fault, err);
	}
	return 0;
}

int sysctl_file_parse(struct sysctl_file *file, const char *path, FILE *in,
		      struct lm_error *err)
{
	char *text = cli_must(malloc(SYSCTL_MAX_BYTES + 2));
	size_t len = fread(text, 1, SYSCTL_MAX_BYTES + 1, in);

	text[len] = '\0';
	*file = (struct sysctl_file){ .path = path, .text = text };
	if (ferror(in))
		return lm_net_fail_on(err, -errno, "cannot read", path);
	if (len > SYSCTL_MAX_BYTES)
		return lm_net_fail(err, -EFBIG, "%s: it is larger than %d MiB",
				   path, SYSCTL_MAX_BYTES >> 20);
	return split_lines(file, len, err);
}

int sysctl_file_read(struct sysctl_file *file, const char *path,
		     struct lm_error *err)
{
	FILE *in = fopen(path, "re");
	int ret;

	*file = (struct sysctl_file){ .path = path };
	if (!in)
		return lm_net_fail_on(err, -errno, "cannot read", path);
	ret = sysctl_file_parse(file, path, in, err);
	fclose(in);
	return ret;
}

void sysctl_file_free(struct sysctl_file *file)
{
	free(file->text);
	free(file->settings);
	free(file->origins);
}

static void take_out(struct sysctl_file *file, size_t i)
{
	size_t after = --file->nr - i;

	memmove(&file->settings[i], &file->settings[i + 1],
		after * sizeof(*file->settings));
	memmove(&file->origins[i], &file->origins[i + 1],
		after * sizeof(*file->origins));
}

int sysctl_file_apply(struct sysctl_file *file, sysctl_set_fn set, void *ctx,
		      struct lm_error *err)
{
	for (;;) {
		struct lm_error cause = { "" };
		size_t bad = SIZE_MAX;
		int ret = set(ctx, file->settings, file->nr, &bad, &cause);

		if (!ret)
			return 0;
		if (bad >= file->nr)
			return lm_net_fail(err, ret, "%s: %s", file->path,
					   cause.text);
		if (!file->origins[bad].optional)
			return fail_at(file, file->origins[bad].line, ret,
				       cause.text, err);
		take_out(file, bad);
	}
}
