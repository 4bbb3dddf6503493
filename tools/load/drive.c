// SPDX-License-Identifier: Apache-2.0
/* The pace of heartbeats: flat out, at a fixed rate, or up a ramp. */
#include <math.h>
#include <string.h>
#include <sys/prctl.h>

#include "tools/load/load.h"

#define CHORE_NS       (100 * NS_PER_MS)
#define MAX_IN_FLIGHT  1024 /* heartbeats on a link, at a fixed rate */
#define WARM_ROUNDS    4
#define RAMP_START     1000
#define RAMP_FLOOR     10
#define RAMP_PRECISION 1.1
#define KEPT_UP	       0.98 /* of the rate asked for */

/* Heartbeat number @sent of this stretch is due at @from_ns + @sent / @rate. */
struct pace {
	double rate;
	int64_t from_ns;
	uint64_t sent;
};

static struct link *next_link(struct load *load)
{
	uint32_t node = load->beats % load->trace->nr_nodes;

	return &load->links.link[node_link(load, node)];
}

/* Each link has one batch in flight. Return: when to come back at the latest. */
static int64_t send_flat_out(struct load *load, int64_t now_ns,
			     uint64_t last_beat)
{
	while (!next_link(load)->nr_beats && load->beats < last_beat) {
		do {
			while (node_beat_out_of_turn(load, now_ns))
				;
			node_beat(load, now_ns);
		} while (load->beats % load->trace->nr_nodes %
			 load->opts.batch);
	}
	return now_ns + CHORE_NS;
}

/* A heartbeat that must wait its turn still counts from when it was due. */
static int64_t send_due(struct load *load, struct pace *pace, int64_t now_ns)
{
	for (;; pace->sent++) {
		int64_t due_ns = pace->from_ns + pace->sent * 1e9 / pace->rate;

		if (due_ns > now_ns)
			return due_ns;
		if (next_link(load)->nr_beats >= MAX_IN_FLIGHT)
			return now_ns + CHORE_NS;
		if (!node_beat_out_of_turn(load, due_ns))
			node_beat(load, due_ns);
	}
}

/* Lets the masters have their say, until nothing is in flight. */
void load_settle(struct load *load)
{
	uint64_t seq;

	do {
		links_drain(&load->links);
		seq = load->links.seq;
		if (!load->links.fault)
			jobs_step(load);
	} while (seq != load->links.seq);
}

static bool goes_on(const struct load *load)
{
	return !load->fatal && !interrupted && !jobs_all_done(load);
}

/* Masters start in the first round, and their tasks in the next. */
static void warm_up(struct load *load)
{
	load->warming = true;
	for (int round = 1; round <= WARM_ROUNDS; round++) {
		uint64_t last_beat = (uint64_t)round * load->trace->nr_nodes;

		load_settle(load);
		while (load->beats < last_beat && goes_on(load)) {
			links_pump(&load->links,
				   send_flat_out(load, lm_net_now_ns(),
						 last_beat));
			load_recover(load);
		}
	}
	load_settle(load);
	load->warming = false;
}

static void do_chores(struct load *load)
{
	nodes_poll(load);
	sample_for_report(load, false);
	show_progress(load);
}

/* Starts a new tally, and beats for --seconds. A @rate of 0 is flat out. */
static void measure(struct load *load, double rate)
{
	int64_t start = lm_net_now_ns(), now = start, chore = start;
	int64_t end = start + load->opts.seconds * NS_PER_SEC;
	struct pace pace = { rate, start, 0 };

	memset(&load->tally, 0, sizeof(load->tally));
	load->progress.heartbeats = load->progress.containers = 0;
	for (; now < end && goes_on(load); now = lm_net_now_ns()) {
		int64_t wake;

		if (now >= chore) {
			do_chores(load);
			chore = now + CHORE_NS;
		}
		jobs_step(load);
		wake = rate ? send_due(load, &pace, now) :
			      send_flat_out(load, now, UINT64_MAX);
		links_pump(&load->links, wake < chore ? wake : chore);
		if (load->links.fault) {
			/* Nodes skip the heartbeats that nobody could hear. */
			load_recover(load);
			pace = (struct pace){ rate, lm_net_now_ns(), 0 };
		}
	}
	links_drain(&load->links);
	load->tally.seconds = (lm_net_now_ns() - start) / 1e9;
}

static bool try_rate(struct load *load, double rate)
{
	const struct tally *tally = &load->tally;
	double p99_us, reached;
	bool passed;

	measure(load, rate);
	p99_us = latency_us(tally, 0.99);
	reached = tally->heartbeats / tally->seconds;
	passed = p99_us <= load->opts.ramp_ms * 1e3 &&
		 tally->heartbeats >= KEPT_UP * rate * load->opts.seconds;
	json_array_append_new(json_object_get(load->ramp, "steps"),
			      json_pack("{s:f, s:f, s:f, s:b}", "rate", rate,
					"heartbeats_per_s", reached, "p99_us",
					p99_us, "passed", passed));
	clear_progress(load);
	fprintf(stderr, "%9.0f heartbeats/s: p99 %.0f us, %s\n", rate, p99_us,
		passed ? "within the bound" : "too slow");
	return passed;
}

/* One bad moment should not end the climb, so a rate has two tries. */
static bool rate_passes(struct load *load, double rate)
{
	for (int try = 0; try < 2 && goes_on(load); try++)
		if (try_rate(load, rate))
			return true;
	return false;
}

/* Doubles until a rate fails, then bisects. The tally left is the best rate's. */
static void ramp(struct load *load)
{
	double rate = load->opts.rate ?: RAMP_START, good = 0, bad = INFINITY;
	static struct tally best;

	load->ramp = json_pack("{s:f, s:[]}", "bound_us",
			       load->opts.ramp_ms * 1e3, "steps");
	do {
		if (rate_passes(load, rate)) {
			good = rate;
			memcpy(&best, &load->tally, sizeof(best));
		} else {
			bad = rate;
		}
		rate = isinf(bad) ? 2 * good : round((good + bad) / 2);
	} while (bad > good * RAMP_PRECISION && rate >= RAMP_FLOOR &&
		 goes_on(load));
	if (good)
		memcpy(&load->tally, &best, sizeof(best));
	load->best_rate = good;
	json_object_set_new(load->ramp, "best_rate", json_real(good));
}

void load_drive(struct load *load)
{
	/* By default a sleep may overrun by 50 us, which would count as latency. */
	prctl(PR_SET_TIMERSLACK, 1);
	if (!load->opts.trace)
		warm_up(load);
	load->started_ns = lm_net_now_ns();
	if (load->opts.ramp_ms)
		ramp(load);
	else
		measure(load, load->opts.rate);
	clear_progress(load);
}
