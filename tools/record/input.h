/* SPDX-License-Identifier: Apache-2.0 */
/* The files that a history is read from. Private to tools/record. */
#ifndef TOOLS_RECORD_INPUT_H
#define TOOLS_RECORD_INPUT_H

#include "tools/record/history.h"
#include "tools/record/spool.h"
#include "tools/record/stream.h"
#include "tools/report/progress.h"

enum input_kind { INPUT_OTHER, INPUT_LOG, INPUT_RECORDING };

/**
 * struct input - a file
 * @first_ms: The time of its first record or line, if it has one.
 * @run:      From a recording's header; likewise @sequence.
 * @order_ms: @first_ms of its run's first file, since a clock may have gone back.
 */
struct input {
	char *path;
	enum input_kind kind;
	int64_t first_ms;
	uint64_t run;
	uint64_t sequence;
	int64_t order_ms;
	int64_t bytes;
};

/**
 * struct reading - inputs of one kind, oldest first, on their way to a history
 * @at_ms:    As for history_read().
 * @bytes:    Of all the inputs, as stored.
 */
struct reading {
	struct history *history;
	struct input *inputs;
	size_t nr_inputs;
	int64_t at_ms;
	int64_t bytes;
	struct progress progress;
	struct lm_error *err;
};

/* read.c. Return: -1. */
CLI_PRINTF(2) int reading_fail(struct reading *r, const char *format, ...);
void reading_progress(struct reading *r, int64_t bytes_done);
/* Whether a record of this time is past what was wanted. */
bool reading_is_over(struct reading *r, int64_t time_ms);

/* Each tells whether @file, at its start, is of its kind, and notes how it begins. */
bool recording_detect(FILE *file, struct input *input);
bool log_detect(FILE *file, struct input *input);

/* Return: 0, or reading_fail(). */
int recording_read(struct reading *r);
int log_read(struct reading *r);

#endif
