/* SPDX-License-Identifier: Apache-2.0 */
/* What every command needs: messages, numbers, and text that stays text. */
#ifndef TOOLS_COMMON_CLI_H
#define TOOLS_COMMON_CLI_H

#include <jansson.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

#define ARRAY_SIZE(a) (sizeof(a) / sizeof((a)[0]))
#define CLI_PRINTF(n) __attribute__((format(printf, n, (n) + 1)))

enum { CLI_OK, CLI_FAILED, CLI_USAGE };

/* Call it first. @name, such as "leftmost sim", starts every message. */
void cli_init(const char *name);

/* These print one line on standard error, and return the exit status. */
CLI_PRINTF(1) int cli_fail(const char *format, ...);
CLI_PRINTF(1) int cli_usage(const char *format, ...);
CLI_PRINTF(1) void cli_warn(const char *format, ...);

/* Ends a message about bad usage. Return: CLI_USAGE. */
int cli_try_help(void);

/* Each reads an option's value. Return: CLI_OK, or CLI_USAGE with a message. */
int cli_int(const char *option, const char *text, int64_t min, int64_t max,
	    int64_t *out);
int cli_real(const char *option, const char *text, double min, double max,
	     double *out);

/* Replaces control characters and broken UTF-8 by '?', in place. */
char *cli_clean(char *text);

/* The columns that @text takes on a terminal, once it is cleaned. */
int cli_width(const char *text);

/* Prints to a terminal, cleaning the result but for a final newline. */
CLI_PRINTF(2) void cli_printf(FILE *out, const char *format, ...);

/* Like json_string(), but broken UTF-8 is cleaned and not refused. */
json_t *cli_json_string(const char *text);

/* Prints and frees @object. Return: the exit status. */
int cli_print_json(json_t *object);

/* Passes a result through, or exits if its allocation failed. */
__attribute__((returns_nonnull)) void *cli_must(void *allocated);

/* Does nothing if @path is NULL. Return: the exit status. */
int cli_open_output(const char *path, FILE **file);
/* @file may be NULL. Return: @status, or a failure to write. */
int cli_close_output(const char *path, FILE *file, int status);

/* Flushes standard output. Return: @status, or a failure to write. */
int cli_finish(int status);

#endif
