// SPDX-License-Identifier: Apache-2.0
/*
 * Any bytes must give an error that names the file, or a trace whose jobs a
 * master can run to their end.
 */
#include <assert.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/mman.h>
#include <unistd.h>

#include "tools/common/cli.h"
#include "tools/trace/master.h"

#define MAX_TASKS_RUN 500

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* Grants all that is asked for, each on a host that the request names. */
static bool serve(struct master *m, const struct trace *t,
		  const struct lm_request *request)
{
	struct lm_grant grant = { .allocation_id = request->allocation_id,
				  .locality = LM_OFF_RACK };
	struct master_work work;
	bool done = false;

	for (size_t i = 0; i < request->nr_counts; i++) {
		uint32_t place = request->counts[i].place;
		uint32_t host = place && place <= t->nr_hosts ? place - 1 : 0;

		assert(request->counts[i].count >= 0);
		while (master_assign(m, &grant, host, &work))
			if (work.task != MASTER_ITSELF)
				done = master_finish(m, work.task);
	}
	return done;
}

static void run_job(const struct master_places *places,
		    const struct trace_job *job)
{
	struct master *m = master_new(places, job);
	struct master_asks asks = { 0 };
	int64_t now_ms = 0;
	bool done = false;

	while (!done) {
		size_t nr = master_asks(m, now_ms, &asks);

		if (!nr)
			now_ms = master_next_ms(m);
		assert(now_ms != LM_UNLIMITED);
		for (size_t i = 0; i < nr; i++)
			done |= serve(m, places->trace, &asks.requests[i]);
	}
	master_asks_free(&asks);
	master_free(m);
}

static void run_jobs(const struct trace *t)
{
	uint32_t nr = t->nr_hosts + t->nr_racks;
	uint32_t *ids = cli_must(calloc(nr, sizeof(*ids)));
	struct master_places places = { t, ids, ids + t->nr_hosts, NULL };

	for (uint32_t i = 0; i < nr; i++)
		ids[i] = i + 1;
	for (uint32_t i = 0; i < t->nr_jobs && t->nr_tasks <= MAX_TASKS_RUN;
	     i++)
		run_job(&places, &t->jobs[i]);
	free(ids);
}

static int read_input(struct trace *t, const char *path, struct lm_error *err)
{
	const struct trace_recipe recipe = {
		.jobs = 2, .tasks = 3, .task_ms = 1000, .hot = 0.5
	};

	if (strcmp(program_invocation_short_name, "topology") != 0) {
		/* The default of 600 nodes would take most of the time. */
		if (!strcmp(program_invocation_short_name, "swim"))
			trace_add_nodes(t, 5, 2);
		return trace_read(t, path, err);
	}
	if (trace_read_topology(t, path, err))
		return -1;
	trace_generate(t, &recipe);
	t->format = NULL;
	return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	int fd = memfd_create("input", 0);
	struct trace *t = trace_new();
	struct lm_error err;
	char path[32];
	bool strayed;

	if (fd < 0 || write(fd, data, size) != (ssize_t)size)
		abort();
	snprintf(path, sizeof(path), "/dev/fd/%d", fd);
	if (read_input(t, path, &err))
		assert(!strncmp(err.text, path, strlen(path)));
	else
		run_jobs(t);
	strayed = t->format &&
		  strcasecmp(t->format, program_invocation_short_name) != 0;
	trace_free(t);
	close(fd);
	return strayed ? -1 : 0;
}
