/* SPDX-License-Identifier: Apache-2.0 */
/* The reader of expected-time-to-compute (ETC) matrices. */
#ifndef TOOLS_PLAN_ETC_H
#define TOOLS_PLAN_ETC_H

#include <stdint.h>
#include <stdio.h>

/**
 * struct etc_matrix - what a file says
 * @times:   times[task * @machines + machine]. The caller frees it.
 * @line:    The line that @message is about.
 * @message: Why the file was refused; after a success, a warning or "".
 */
struct etc_matrix {
	uint32_t tasks, machines;
	double *times;
	uint64_t line;
	char message[256];
};

/**
 * etc_read() - read a matrix that lm_plan_solve() will accept
 * @machines: If not 0, the file has no header, and so many times to a task.
 *
 * Return: 0, or -EINVAL with a message and nothing to free.
 */
int etc_read(FILE *in, uint32_t machines, struct etc_matrix *etc);

#endif
