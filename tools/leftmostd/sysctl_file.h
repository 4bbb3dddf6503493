/* SPDX-License-Identifier: Apache-2.0 */
/* Knobs in the syntax of sysctl.conf(5), for the daemon and for "sysctl -p". */
#ifndef TOOLS_LEFTMOSTD_SYSCTL_FILE_H
#define TOOLS_LEFTMOSTD_SYSCTL_FILE_H

#include <leftmost/knob.h>
#include <stdio.h>

#define SYSCTL_MAX_BYTES    (2 << 20)
#define SYSCTL_MAX_SETTINGS 50000
#define SYSCTL_MAX_OPTIONAL 200

/* @optional: The line starts with "-", so it is skipped if it is refused. */
struct sysctl_origin {
	unsigned int line;
	bool optional;
};

/* @settings point into @text, and @origins runs beside them. */
struct sysctl_file {
	const char *path;
	char *text;
	struct lm_setting *settings;
	struct sysctl_origin *origins;
	size_t nr;
};

/*
 * Both return 0, or a negative errno value with "path:line: cause" in @err.
 * Either way, end with sysctl_file_free().
 */
int sysctl_file_read(struct sysctl_file *file, const char *path,
		     struct lm_error *err);
int sysctl_file_parse(struct sysctl_file *file, const char *path, FILE *in,
		      struct lm_error *err);

void sysctl_file_free(struct sysctl_file *file);

/* Sets knobs, all or none, with lm_knobs_set()'s @bad and result. */
typedef int (*sysctl_set_fn)(void *ctx, const struct lm_setting *settings,
			     size_t nr, size_t *bad, struct lm_error *err);

/* Sets the whole file or nothing. Optional lines that fail are taken out. */
int sysctl_file_apply(struct sysctl_file *file, sysctl_set_fn set, void *ctx,
		      struct lm_error *err);

/* Splits "name = value" in place. Return: NULL, or what is wrong with it. */
const char *sysctl_split(char *text, struct lm_setting *setting);

/* Turns "sched/max_assign" into "sched.max_assign", in place. */
char *sysctl_name(char *name);

#endif
