// SPDX-License-Identifier: Apache-2.0
/* The clock, the memory in use, and what it costs to miss the cache. */
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "tests/bench/bench.h"
#include "tests/common/random.h"
#include "tools/common/cli.h"

#define READS 2000000

struct cache_line {
	struct cache_line *next;
	char rest[56];
};

/* Of the whole process, so that work left to another thread is counted. */
double cpu_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &now);
	return now.tv_sec * 1e9 + now.tv_nsec;
}

/* Anonymous memory only, which leaves out the tape and the program. */
uint64_t resident_bytes(void)
{
	static const char key[] = "RssAnon:";
	FILE *status = fopen("/proc/self/status", "re");
	uint64_t kb = 0;
	char line[256];

	if (!status)
		exit(cli_fail("cannot read /proc/self/status"));
	while (fgets(line, sizeof(line), status))
		if (!strncmp(line, key, strlen(key)))
			kb = strtoull(line + strlen(key), NULL, 10);
	fclose(status);
	return kb * 1024;
}

/* Follows one random cycle (Sattolo's shuffle) through @bytes from malloc. */
double dependent_read_ns(uint64_t bytes)
{
	int nr = bytes / sizeof(struct cache_line) + 1;
	struct cache_line *lines = cli_must(malloc(nr * sizeof(*lines)));
	const volatile struct cache_line *at = lines;
	uint64_t random = 1;
	double elapsed;

	for (int i = 0; i < nr; i++) {
		int other = random_below(&random, i);

		lines[i].next = &lines[i];
		lines[i].next = lines[other].next;
		lines[other].next = &lines[i];
	}
	elapsed = -cpu_ns();
	for (int i = 0; i < READS; i++)
		at = at->next;
	elapsed += cpu_ns();
	free(lines);
	return elapsed / READS;
}
