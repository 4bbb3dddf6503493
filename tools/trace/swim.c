// SPDX-License-Identifier: Apache-2.0
/* SWIM's samples of Facebook's jobs: bytes only, so the tasks are a model. */
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "tools/trace/source.h"

#define MIB	  (1024.0 * 1024)
#define MAX_BYTES 0x1p53
#define LABEL	  "inputPath"

enum { JOB, SUBMIT, GAP, INPUT, SHUFFLE, OUTPUT, PATH, NR_FIELDS };

/**
 * struct swim - the state of the reader
 * @labels: The set of those seen.
 * @files:  Numbers the files by name.
 */
struct swim {
	struct source *src;
	const struct trace_swim *model;
	json_t *labels;
	json_t *files;
};

/*
 * The published traces are off by one: when inputPath<k> appears again, the
 * job reads the file that first appeared as inputPath<k + 1>.
 */
static uint32_t find_file(struct swim *swim)
{
	struct source *src = swim->src;
	size_t seen = json_object_size(swim->labels);
	const char *label;
	char name[48];

	if (src->nr_fields <= PATH || !*src->fields[PATH]) {
		snprintf(name, sizeof(name), "\t%u", src->trace->nr_jobs);
		return trace_number(swim->files, name);
	}
	label = src->fields[PATH];
	if (trace_number(swim->labels, label) < seen &&
	    !strncmp(label, LABEL, strlen(LABEL))) {
		char *end;
		unsigned long k = strtoul(label + strlen(LABEL), &end, 10);

		snprintf(name, sizeof(name), LABEL "%lu", k + 1);
		if (!*end)
			label = name;
	}
	return trace_number(swim->files, label);
}

static struct trace_batch make_batch(const struct swim *swim, double count,
				     double bytes)
{
	double ms = (double)swim->model->startup_ms +
		    bytes / MIB / (double)swim->model->mb_per_s * 1000;

	/* One past the limit is enough for the job to be refused. */
	return (struct trace_batch){
		.count = (uint32_t)fmin(count, TRACE_MAX_JOB_TASKS + 1),
		.duration_ms = llround(fmin(fmax(ms, 1), TRACE_MAX_MS)),
	};
}

static void add_maps(struct swim *swim, double input)
{
	struct trace_group group = { .size = swim->model->task,
				     .priority = TRACE_PRIORITY };
	struct trace_blocks blocks = { .file = find_file(swim),
				       .replicas = swim->model->replicas };
	double block = (double)swim->model->block_mb * MIB;
	double rest = fmod(input, block);
	struct trace_batch full = make_batch(swim, input / block, block);
	struct trace_batch last = make_batch(swim, rest || !input, rest);

	full.bytes = (int64_t)block;
	full.blocks = blocks;
	blocks.first = full.count;
	last.bytes = (int64_t)rest;
	/* A job with no input still has a map, which can run anywhere. */
	if (input)
		last.blocks = blocks;
	trace_add_batch(swim->src->trace, group, full);
	trace_add_batch(swim->src->trace, group, last);
}

static void add_reduces(struct swim *swim, double shuffle, double output)
{
	struct trace_group group = { .size = swim->model->task,
				     .priority = TRACE_REDUCE_PRIORITY,
				     .flags = TRACE_GROUP_REDUCE };
	double count = ceil(shuffle / ((double)swim->model->reduce_mb * MIB));

	if (count)
		trace_add_batch(swim->src->trace, group,
				make_batch(swim, count,
					   (shuffle + output) / count));
}

/* A spreadsheet's sums have the shape of a job, and would double the work. */
static bool is_total(const char *name)
{
	static const char *const words[] = { "total", "totals", "grand total",
					     "subtotal", "sum" };
	size_t len = strcspn(name, ":");

	for (size_t i = 0; i < ARRAY_SIZE(words); i++)
		if (len == strlen(words[i]) &&
		    !strncasecmp(name, words[i], len))
			return true;
	return false;
}

static void read_job(struct swim *swim)
{
	struct source *src = swim->src;
	struct trace *t = src->trace;
	struct trace_job job = { .master = swim->model->master };
	double last_s = TRACE_MAX_MS / 1000.0;
	double submit = row_number(src, SUBMIT, "the submit time", 0, last_s);
	double input = row_number(src, INPUT, "the input bytes", 0, MAX_BYTES);
	double shuffle = row_number(src, SHUFFLE, "the shuffle bytes", 0,
				    MAX_BYTES);
	double output = row_number(src, OUTPUT, "the output bytes", 0,
				   MAX_BYTES);

	row_number(src, GAP, "the gap", -last_s, last_s);
	if (strlen(src->fields[JOB]) >= LM_MAX_NAME)
		source_fail(src, "the job's name is longer than %d bytes",
			    LM_MAX_NAME - 1);
	job.id = trace_name(t, "%s", src->fields[JOB]);
	job.start_ms = llround(submit * 1000);
	if (swim->model->queues > 1)
		job.queue =
			trace_name(t, "root.q%u",
				   t->nr_jobs % (uint32_t)swim->model->queues);
	add_maps(swim, input);
	add_reduces(swim, shuffle, output);
	source_add_job(src, job, 1);
}

void read_swim(struct source *src)
{
	struct swim swim = { .src = src,
			     .model = &src->trace->swim,
			     .labels = cli_must(json_object()),
			     .files = cli_must(json_object()) };
	bool ends_early = !strchr("\r\n", src->end[-1]);
	bool had_path = false;
	char *row;

	src->trace->format = "SWIM";
	while ((row = row_next(src))) {
		row_split(src, row, strchr(row, '\t') ? "\t" : " ");
		if (is_total(src->fields[JOB]))
			source_fail(
				src,
				"'%.40s' looks like a row of sums: remove it or, if it is a job, rename it",
				src->fields[JOB]);
		else if (src->nr_fields < PATH ||
			 src->nr_fields > NR_FIELDS + 1)
			source_fail(
				src,
				"a SWIM row has 6 fields and perhaps paths, with tabs between, but this has %d",
				src->nr_fields);
		else if (had_path && src->nr_fields == PATH && ends_early &&
			 !*src->at)
			source_fail(src, "the file is cut off in this row");
		else
			read_job(&swim);
		had_path = src->nr_fields > PATH;
	}
	json_decref(swim.labels);
	json_decref(swim.files);
}
