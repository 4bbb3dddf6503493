// SPDX-License-Identifier: Apache-2.0
/*
 * The clock. Within one millisecond the order is: settings, arrivals, timers, heartbeats,
 * the update pass. Stretches in which nothing can happen are skipped.
 */
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "tools/sim/sim.h"

/**
 * struct schedule - what recurs
 * @node:    The next to beat, in the round that starts at @round_ms.
 * @updates: Whether there are update passes. If not, @pass_ms only takes stock.
 */
struct schedule {
	int64_t round_ms;
	uint32_t node;
	int64_t pass_ms;
	int64_t interval_ms;
	bool updates;
};

int64_t sim_check(struct sim *sim, const char *call, int64_t result)
{
	if (result >= 0)
		return result;
	if (sim->end != SIM_BROKEN)
		cli_fail("at %.3f s, %s failed: %s", (double)sim->now_ms / 1000,
			 call, strerror((int)-result));
	sim->end = SIM_BROKEN;
	return 0;
}

static void fire_timer(struct sim *sim, struct timer timer)
{
	sim->busy_ms = sim->now_ms;
	if (timer.kind == TIMER_JOB)
		job_wake(sim, &sim->jobs[timer.index], timer.due_ms);
	else
		node_wake(sim, &sim->nodes[timer.index], &timer);
}

/* With @lasting, what is measured now may stand for a long time. */
static void take_stock(struct sim *sim, bool lasting)
{
	struct lm_stats stats = LM_INIT(lm_stats, .nodes = 0);

	sim_must(sim, lm_stats, &stats);
	memcpy(stats.grants, sim->tally.all.grants, sizeof(stats.grants));
	tally_sample(&sim->tally, sim->sched, sim->now_ms, &stats, lasting);
}

static int64_t next_settings_ms(const struct sim *sim)
{
	return sim->changed < sim->nr_changes ?
		       sim->changes[sim->changed].at_ms :
		       NEVER;
}

static int64_t next_arrival_ms(const struct sim *sim)
{
	return sim->arrived < sim->trace->nr_jobs ?
		       sim->jobs[sim->arrived].spec->start_ms :
		       NEVER;
}

static int64_t next_beat_ms(const struct sim *sim, const struct schedule *plan)
{
	return plan->round_ms + sim->nodes[plan->node].offset_ms;
}

static void step_beat(const struct sim *sim, struct schedule *plan)
{
	if (++plan->node == sim->trace->nr_nodes) {
		plan->node = 0;
		plan->round_ms += sim->trace->beat_ms;
	}
}

static int64_t next_change_ms(struct sim *sim, const struct schedule *plan)
{
	int64_t wake_ms = sim_call(sim, lm_next_timer);

	/* What is due now waits for a pass, and there will be none. */
	if (!plan->updates && wake_ms <= sim->now_ms)
		wake_ms = NEVER;
	wake_ms = MIN(wake_ms, next_arrival_ms(sim));
	wake_ms = MIN(wake_ms, next_settings_ms(sim));
	return MIN(wake_ms, timer_next_ms(&sim->timers));
}

/*
 * The last pass before @wake_ms still runs, so that the first one after it does
 * not charge the whole gap to a job that has just arrived.
 */
static void skip_to(struct sim *sim, struct schedule *plan, int64_t wake_ms)
{
	int64_t last_pass_ms = wake_ms - 1 - (wake_ms - 1) % plan->interval_ms;

	sim->busy_ms = MAX(wake_ms, sim->now_ms);
	plan->pass_ms = MAX(plan->pass_ms, last_pass_ms);
	if (plan->round_ms + sim->trace->beat_ms <= wake_ms) {
		plan->round_ms = wake_ms - wake_ms % sim->trace->beat_ms;
		plan->node = 0;
	}
	while (next_beat_ms(sim, plan) < wake_ms)
		step_beat(sim, plan);
}

static void pass(struct sim *sim, struct schedule *plan)
{
	int64_t wake_ms;
	bool quiet;

	if (plan->updates)
		sim_must(sim, lm_update);
	notices_take(sim);
	plan->pass_ms += plan->interval_ms;
	summary_progress(sim);

	/* What a task uses changes with no event to show it. */
	if (sim->trace->has_use && sim->work_ms > sim->now_ms)
		sim->busy_ms = sim->now_ms;
	/* Every node has been heard since anything last happened. */
	quiet = sim->now_ms >= sim->busy_ms + sim->trace->beat_ms;
	take_stock(sim, quiet);
	if (!quiet || sim->end)
		return;
	wake_ms = next_change_ms(sim, plan);
	if (wake_ms == NEVER)
		sim->end = SIM_STUCK;
	else if (!sim->options->no_skip)
		skip_to(sim, plan, wake_ms);
}

static void change_settings(struct sim *sim, int64_t until_ms)
{
	while (next_settings_ms(sim) <= until_ms)
		sim_change_settings(sim);
}

static void step(struct sim *sim, struct schedule *plan)
{
	struct job *first = sim->jobs + sim->arrived;

	change_settings(sim, sim->now_ms);
	while (next_arrival_ms(sim) <= sim->now_ms)
		sim->arrived++;
	jobs_arrive(sim, first, sim->jobs + sim->arrived);
	while (timer_next_ms(&sim->timers) <= sim->now_ms)
		fire_timer(sim, timer_take(&sim->timers));
	for (; next_beat_ms(sim, plan) <= sim->now_ms; step_beat(sim, plan))
		node_heartbeat(sim, &sim->nodes[plan->node]);
	if (plan->pass_ms <= sim->now_ms)
		pass(sim, plan);
	if (!sim->end && !sim->active && next_arrival_ms(sim) == NEVER)
		sim->end = SIM_FINISHED;
}

static struct schedule first_schedule(struct sim *sim)
{
	char interval[LM_MAX_KNOB_VALUE] = "";
	struct schedule plan = { 0 };

	change_settings(sim, sim->tally.begin_ms);
	sim_must(sim, lm_knob_get, "sched.update_interval_ms", interval, NULL);
	plan.interval_ms = strtoll(interval, NULL, 10);
	plan.updates = plan.interval_ms > 0;
	if (!plan.updates)
		plan.interval_ms = sim->trace->beat_ms;
	skip_to(sim, &plan, sim->tally.begin_ms);
	return plan;
}

static void run_steps(struct sim *sim)
{
	struct schedule plan = first_schedule(sim);

	while (!sim->end) {
		int64_t now_ms = MIN(next_beat_ms(sim, &plan), plan.pass_ms);

		now_ms = MIN(now_ms, next_arrival_ms(sim));
		now_ms = MIN(now_ms, timer_next_ms(&sim->timers));
		sim->now_ms = MIN(now_ms, sim->options->until_ms);
		if (now_ms > sim->now_ms)
			sim->end = SIM_UNTIL;
		else
			step(sim, &plan);
	}
}

void sim_run(struct sim *sim)
{
	int64_t wall_ns = clock_ns(CLOCK_MONOTONIC);
	int64_t cpu_ns = clock_ns(CLOCK_PROCESS_CPUTIME_ID);
	struct lm_error err;

	sim->tally.begin_ms = sim->tally.last_event_ms = next_arrival_ms(sim);
	run_steps(sim);
	take_stock(sim, true);
	progress_end(&sim->progress);
	sim->meter.cpu_ns = clock_ns(CLOCK_PROCESS_CPUTIME_ID) - cpu_ns;
	sim->meter.wall_ns = clock_ns(CLOCK_MONOTONIC) - wall_ns;

	if (sim->end != SIM_BROKEN && lm_verify(sim->sched, &err)) {
		cli_fail("the scheduler's books are wrong: %s", err.text);
		sim->end = SIM_BROKEN;
	}
}
