// SPDX-License-Identifier: Apache-2.0
/* Plays a tape to a fresh scheduler, and times it. */
#include <stdlib.h>
#include <sys/mman.h>

#include "tests/bench/bench.h"
#include "tools/common/cli.h"

#define IDLE_HEARTBEATS 200000

struct player {
	struct cluster cluster;
	struct lm_beat beat;
	uint64_t checksum;
	double update_ns;
};

static void update(struct player *p)
{
	struct lm_notice notices[64];
	double start = cpu_ns();

	lm_update(p->cluster.s);
	while (lm_poll(p->cluster.s, notices, ARRAY_SIZE(notices)) > 0)
		;
	p->update_ns += cpu_ns() - start;
}

/* Return: where it stopped, which is @end or just past CALL_MEASURE. */
static const char *play(struct player *p, const char *at, const char *end)
{
	struct lm_sched *s = p->cluster.s;

	while (at < end) {
		const struct call *call = (const struct call *)at;
		const struct lm_count *counts = (const void *)(call + 1);

		at = (const char *)(counts + call->nr_counts);
		switch (call->type) {
		case CALL_SET_TIME:
			lm_set_time(s, call->arg);
			break;
		case CALL_UPDATE:
			update(p);
			break;
		case CALL_HEARTBEAT:
			lm_heartbeat(s, call->arg, &p->beat);
			p->checksum = fold_grants(p->checksum, &p->beat);
			break;
		case CALL_RELEASE:
			lm_release(s, call->arg, LM_RELEASE_FINISHED);
			break;
		case CALL_KILL:
			lm_release(s, call->arg, 0);
			break;
		case CALL_ASK:
			cluster_ask(&p->cluster, call->arg, counts,
				    call->nr_counts);
			break;
		default:
			return at;
		}
	}
	return at;
}

static int beat_all(struct player *p, int nodes)
{
	int grants = 0;

	for (int node = 0; node < nodes; node++)
		grants += lm_heartbeat(p->cluster.s, node, &p->beat);
	return grants;
}

/* The backlog is still there, but no task ends, so nothing can be granted. */
static double idle_heartbeat_ns(struct player *p, int nodes)
{
	int rounds = IDLE_HEARTBEATS / nodes + 1;
	double start;

	while (beat_all(p, nodes) > 0)
		;
	start = cpu_ns();
	for (int i = 0; i < rounds; i++)
		beat_all(p, nodes);
	return (cpu_ns() - start) / rounds / nodes;
}

void replay(const struct workload *w, FILE *tape, struct result *result)
{
	struct player p = { .beat = LM_INIT(lm_beat, .grants = NULL) };
	size_t size = fseek(tape, 0, SEEK_END) ? 0 : ftell(tape);
	char *calls = mmap(NULL, size, PROT_READ, MAP_SHARED | MAP_POPULATE,
			   fileno(tape), 0);
	uint64_t before = resident_bytes();
	const char *measured;
	double start;

	if (calls == MAP_FAILED)
		exit(cli_fail("cannot map the tape"));
	cluster_create(&p.cluster, w);
	measured = play(&p, calls, calls + size);

	p.update_ns = 0;
	start = cpu_ns();
	play(&p, measured, calls + size);
	result->grant_ns = (cpu_ns() - start) / result->grants;
	result->update_ns = p.update_ns / result->grants;
	result->bytes = resident_bytes() - before;
	if (p.checksum != result->checksum)
		exit(cli_fail("equal calls gave different grants"));

	result->idle_ns = idle_heartbeat_ns(&p, w->nodes);
	lm_beat_free(&p.beat);
	cluster_destroy(&p.cluster);
	munmap(calls, size);
}
