/* SPDX-License-Identifier: Apache-2.0 */
/* Short ways to write a workload, and to look up what became of it. */
#ifndef TESTS_SIM_JOBS_H
#define TESTS_SIM_JOBS_H

#include "tests/sim/support.h"

/* A job with no master container. */
#define JOB(id, start_ms, more, tasks)                              \
	"{'job.id': '" id "', 'job.start.ms': " #start_ms ", " more \
	"'am.memory-mb': 0, 'job.tasks': [" tasks "]}\n"
#define TASKS(count, ms) "{'count': " #count ", 'duration.ms': " #ms "}"
#define SLOTS(nodes, mb, vcores) \
	" --nodes " #nodes " --node-size '" #mb " mb, " #vcores " vcores'"

static inline long when(const struct replay *r, const char *event,
			const char *job, size_t n)
{
	return nth_event(r, event, job, n)->time_ms;
}

#endif
