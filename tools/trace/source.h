/* SPDX-License-Identifier: Apache-2.0 */
/*
 * A file being read, as rows or as JSON objects. Private to tools/trace.
 *
 * The first failure sticks. After it the getters return harmless values and
 * there is no next row or object, so a reader checks only where it must.
 */
#ifndef TOOLS_TRACE_SOURCE_H
#define TOOLS_TRACE_SOURCE_H

#include "tools/common/cli.h"
#include "tools/trace/build.h"

#define SOURCE_MAX_FIELDS 20

#define TRACE_USE_RUMEN \
	"convert its folder with Hadoop's org.apache.hadoop.tools.rumen.TraceBuilder, or give the ResourceManager's log"

/**
 * struct source - the text of a file, and a position in it
 * @at:        What has not been read; the only NUL is at @end.
 * @line:      Where the latest row or object starts, and @next_line, @at.
 * @fields:    Of the latest row. @nr_fields counts those that did not fit too.
 * @root:      The latest JSON value, which was read from @root_text.
 * @next_item: The position in @root, if it is an array of objects.
 * @counts_from_zero: A job has been submitted too early for that to be a date.
 */
struct source {
	struct trace *trace;
	const char *path;
	struct lm_error *err;
	bool failed;
	char *at;
	const char *end;
	long line;
	long next_line;
	char *fields[SOURCE_MAX_FIELDS];
	int nr_fields;
	json_t *root;
	const char *root_text;
	size_t next_item;
	bool counts_from_zero;
};

/* source.c: messages, names and jobs */
long source_count_lines(const char *from, const char *to);
CLI_PRINTF(2) void source_fail(struct source *src, const char *format, ...);
/* Only the first warning with each @format is kept. */
CLI_PRINTF(2) void source_warn(struct source *src, const char *format, ...);
/* Cuts the blanks off both ends of @text, in place. */
char *source_trim(char *text);
/* Reads a number that may have blanks around it. */
bool source_number(const char *text, double *value);
/* Finds or adds the host in "/rack/host" or "host". */
uint32_t source_host(struct source *src, const char *path);
/* Adds the job being built @copies times, if that is within the limits. */
void source_add_job(struct source *src, struct trace_job job, int64_t copies);

/* row.c: the next line that is not blank, trimmed, or NULL */
char *row_next(struct source *src);
/* Splits it into @src->fields, at any one of @separators. */
void row_split(struct source *src, char *row, const char *separators);
double row_number(struct source *src, int field, const char *what, double min,
		  double max);

/* object.c: the next object, or NULL; valid until the next call */
json_t *object_next(struct source *src);
/* Fails at the line of @key in @object, or of @object if it has no such key. */
CLI_PRINTF(4)
void object_fail(struct source *src, const json_t *object, const char *key,
		 const char *format, ...);
/* Whether @key is there, and not null. */
bool object_has(const json_t *object, const char *key);
void object_require(struct source *src, const json_t *object, const char *key);
/* Each returns @fallback, or NULL, if @key is missing. */
int64_t object_int(struct source *src, const json_t *object, const char *key,
		   int64_t min, int64_t max, int64_t fallback);
/* From 0 to @max. */
double object_real(struct source *src, const json_t *object, const char *key,
		   int64_t max, double fallback);
bool object_bool(struct source *src, const json_t *object, const char *key,
		 bool fallback);
const char *object_name(struct source *src, const json_t *object,
			const char *key);
/* An array whose items all have @type. */
json_t *object_array(struct source *src, const json_t *object, const char *key,
		     json_type type);
/* The index of the value among @choices, which end with NULL; by default 0. */
int object_choice(struct source *src, const json_t *object, const char *key,
		  const char *const *choices);
/*
 * Reads each key that starts with @prefix, and is not among @others, as an amount
 * of a resource. It warns of the keys that are left.
 */
void object_resources(struct source *src, json_t *object, const char *prefix,
		      const char *const *others, struct lm_res *res);

/* label.c. Each returns NULL if @object has none. */
const char *read_node_label(struct source *src, const json_t *object);
const char *read_job_label(struct source *src, const json_t *object);

/* constraint.c */
void read_node_attributes(struct source *src, const json_t *object,
			  struct trace_node *node);
/* For the batch that is added next. Return: NULL if @task has none. */
const struct lm_request_ext *read_constraint(struct source *src,
					     const json_t *task);

/* use.c */
struct trace_use read_use(struct source *src, const json_t *object,
			  const char *key);

/* The readers. Those of JSON are handed the first object. */
void read_sls(struct source *src, json_t *object);
void read_rumen(struct source *src, json_t *object);
void read_swim(struct source *src);
void read_swf(struct source *src);
void read_topology(struct source *src);

#endif
