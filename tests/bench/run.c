// SPDX-License-Identifier: Apache-2.0
/* Each run has a process of its own, so none inherits another's heap. */
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/bench/bench.h"
#include "tools/common/cli.h"

#define ENOUGH_NS 10e9 /* of measured time, after which nothing is repeated */

typedef void (*run_fn)(const struct workload *, FILE *, struct result *);

static void run_in_child(run_fn run, const struct workload *w, FILE *tape,
			 struct result *shared)
{
	int status;
	pid_t pid;

	fflush(stdout);
	pid = fork();
	if (!pid) {
		run(w, tape, shared);
		exit(CLI_OK);
	}
	if (pid < 0 || waitpid(pid, &status, 0) < 0)
		exit(cli_fail("cannot start a run"));
	if (WIFSIGNALED(status))
		exit(cli_fail("a run died of signal %d", WTERMSIG(status)));
	if (WEXITSTATUS(status))
		exit(WEXITSTATUS(status));
}

static void time_reads(const struct workload *w, FILE *tape,
		       struct result *result)
{
	(void)w;
	(void)tape;
	result->read_ns = dependent_read_ns(result->bytes);
}

struct result measure(const struct workload *w, int repeats)
{
	FILE *tape = fdopen(memfd_create("tape", 0), "w+");
	struct result *shared = mmap(NULL, sizeof(*shared),
				     PROT_READ | PROT_WRITE,
				     MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	double spent_ns = 0, read_ns = 0;
	struct result best = { 0 };

	if (!tape || shared == MAP_FAILED)
		exit(cli_fail("cannot make a tape"));
	run_in_child(record, w, tape, shared);
	for (int i = 0; i < repeats && spent_ns < ENOUGH_NS; i++) {
		run_in_child(replay, w, tape, shared);
		run_in_child(time_reads, w, tape, shared);
		spent_ns += shared->grant_ns * shared->grants;
		if (!i || shared->read_ns < read_ns)
			read_ns = shared->read_ns;
		if (!i || shared->grant_ns < best.grant_ns)
			best = *shared;
	}
	best.read_ns = read_ns;
	munmap(shared, sizeof(*shared));
	fclose(tape);
	return best;
}
