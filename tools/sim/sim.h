/* SPDX-License-Identifier: Apache-2.0 */
/*
 * The simulator plays everything around the scheduler: the clock, the nodes and
 * the applications. Nodes and applications have their index in the trace, plus
 * one, as their id. It has one thread.
 */
#ifndef TOOLS_SIM_SIM_H
#define TOOLS_SIM_SIM_H

#include <sys/queue.h>
#include <time.h>

#include "tools/common/timer.h"
#include "tools/record/history.h"
#include "tools/report/progress.h"
#include "tools/sim/options.h"
#include "tools/sim/tally.h"
#include "tools/trace/master.h"

#define NEVER LM_UNLIMITED

/**
 * struct container - one that the scheduler has granted
 * @id:       The scheduler's, which may be used again; @serial never is.
 * @slot:     Its position in @node->slots.
 * @stretch:  How many times as long as stated its phases take.
 * @phase:    The one that it is in or, if paused, waits to enter.
 * @phase_ms: When a phase that is not the last will end, or NEVER.
 * @fails:    Its end will be a failure.
 */
struct container {
	uint64_t id;
	uint64_t serial;
	struct job *job;
	struct node *node;
	uint32_t slot;
	struct master_work work;
	struct lm_res held;
	int64_t start_ms;
	double stretch;
	uint32_t phase;
	int64_t phase_ms;
	bool fails;
	LIST_ENTRY(container) in_job;
};

enum container_fate { FATE_FINISHED, FATE_PREEMPTED, FATE_FAILED };

/* @end_ms is NEVER until the container is in its last phase. */
struct slot {
	int64_t end_ms;
	struct container *container;
};

/**
 * struct node - a machine
 * @offset_ms: When in each round it beats. It rises with the index.
 * @end_ms:    No later than the first end in @slots. A timer is set for it.
 * @crowding:  How many times as long tasks take, for want of processors.
 * @used_mb:   What its containers really used at its last heartbeat, at @beat_ms.
 * @report_ms: When it next measures its containers.
 * @present:   It has joined, and not left.
 */
struct node {
	int64_t offset_ms;
	int64_t end_ms;
	double crowding;
	double used_mb;
	int64_t beat_ms;
	int64_t report_ms;
	bool present;
	struct slot *slots;
	uint32_t nr_slots;
	uint32_t max_slots;
};

/*
 * Grants that the scheduler has booked and no task has: @nr_spare that the next
 * call releases, and then those that it collects.
 */
struct inbox {
	struct lm_grant *grants;
	uint32_t nr_spare;
	uint32_t nr;
	uint32_t max;
};

/**
 * struct job - an application
 * @master:   NULL before it arrives and after it has left.
 * @queue:    The full name; allocated. @row is the tally's number for it.
 * @first_ms: When its first task started, or NEVER.
 * @last_ms:  The latest end of a task, before the heartbeat that reports it.
 * @timer_ms: The time of the timer that was last set for its master.
 * @call_ms:  When its master calls next, or NEVER.
 * @leave_ms: When a job with no master container will leave, or NEVER.
 * @futile:   Its tasks' failures in a row while no sound task ran anywhere.
 */
struct job {
	const struct trace_job *spec;
	struct master *master;
	char *queue;
	uint32_t row;
	bool is_gang;
	bool unanswered;
	LIST_HEAD(, container) containers;
	int64_t first_ms;
	int64_t last_ms;
	int64_t timer_ms;
	int64_t call_ms;
	struct inbox inbox;
	int64_t leave_ms;
	uint32_t futile;
};

/* A timer's index is that of a job for the first, and of a node for the rest. */
enum timer_kind {
	TIMER_JOB,
	TIMER_PHASE, /* of the container whose id is the value */
	TIMER_END, /* of any container */
	TIMER_JOIN,
	TIMER_STEP, /* the one whose index is the value */
	TIMER_LEAVE,
};

/* Recorded settings, and when they came into force. */
struct change {
	int64_t at_ms;
	Lm__Rec__Settings *settings;
};

/**
 * struct meter - real time
 * @inside_ns: The sum over calls to the library; @last_ns is the latest one.
 * @wall_ns:   Of the whole run, once it is over; likewise @cpu_ns.
 */
struct meter {
	int64_t entered_ns;
	int64_t last_ns;
	int64_t inside_ns;
	int64_t wall_ns;
	int64_t cpu_ns;
};

/* Nodes' real use of memory. All but @peak are sums over time. */
struct real_use {
	double size;
	double used;
	double overloaded;
	double peak;
};

enum sim_end { SIM_RUNNING, SIM_FINISHED, SIM_UNTIL, SIM_STUCK, SIM_BROKEN };

/**
 * struct sim - one run
 * @hadoop:   NULL without Hadoop's files; likewise @events and @notices.
 * @history:  Only while it is being read.
 * @changed:  How many of @changes have been made.
 * @changing: One of them is being made.
 * @failed:   A JSON array of the jobs that were refused.
 * @told_ms:  The time on the scheduler's clock.
 * @busy_ms:  The latest moment at which anything happened.
 * @work_ms:  No sound task that has started runs past this.
 * @arrived:  How many of @jobs have, and @active, how many are still there.
 */
struct sim {
	const struct sim_options *options;
	struct trace *trace;
	struct lm_sched *sched;
	struct lm_hadoop *hadoop;
	FILE *events;
	FILE *notices;
	bool places_jobs;
	struct history *history;
	struct change *changes;
	uint32_t nr_changes;
	uint32_t changed;
	bool changing;

	struct node *nodes;
	struct job *jobs;
	struct master_places places;
	struct master_asks asks;
	struct lm_beat beat, reply;
	bool arriving;
	struct timers timers;

	int64_t now_ms;
	int64_t told_ms;
	int64_t busy_ms;
	int64_t work_ms;
	uint32_t arrived;
	uint32_t active;
	enum sim_end end;
	struct tally tally;
	double cross_rack_bytes;
	uint64_t containers_failed;
	struct real_use real_use;
	json_t *failed;
	struct meter meter;
	struct progress progress;
};

static inline int64_t clock_ns(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return now.tv_sec * INT64_C(1000000000) + now.tv_nsec;
}

static inline struct lm_sched *sim_enter(struct sim *sim)
{
	sim->meter.entered_ns = clock_ns(CLOCK_MONOTONIC);
	if (sim->told_ms != sim->now_ms) {
		sim->told_ms = sim->now_ms;
		lm_set_time(sim->sched, sim->now_ms);
	}
	return sim->sched;
}

static inline int64_t sim_leave(struct sim *sim, int64_t result)
{
	sim->meter.last_ns = clock_ns(CLOCK_MONOTONIC) - sim->meter.entered_ns;
	sim->meter.inside_ns += sim->meter.last_ns;
	return result;
}

/* Calls the library at the present virtual time, and meters the call. */
#define sim_call(sim, fn, ...) sim_leave(sim, fn(sim_enter(sim), ##__VA_ARGS__))

/* The same, for a call that can fail only if the run is beyond repair. */
#define sim_must(sim, fn, ...) \
	sim_check(sim, #fn, sim_call(sim, fn, ##__VA_ARGS__))

static inline uint64_t node_id(const struct sim *sim, const struct node *node)
{
	return node - sim->nodes + 1;
}

static inline const struct trace_node *node_spec(const struct sim *sim,
						 const struct node *node)
{
	return &sim->trace->nodes[node - sim->nodes];
}

static inline uint64_t job_id(const struct sim *sim, const struct job *job)
{
	return job - sim->jobs + 1;
}

static inline void job_timer(struct sim *sim, const struct job *job,
			     int64_t due_ms)
{
	timer_add(&sim->timers,
		  (struct timer){ due_ms, TIMER_JOB, job - sim->jobs, 0 });
}

static inline void node_timer(struct sim *sim, const struct node *node,
			      enum timer_kind kind, int64_t due_ms,
			      uint64_t container)
{
	timer_add(&sim->timers,
		  (struct timer){ due_ms, kind, node - sim->nodes, container });
}

/* How often its master calls; 0 if it acts at once. */
static inline int64_t job_interval_ms(const struct sim *sim,
				      const struct job *job)
{
	int64_t ms = sim->options->master_interval_ms;

	return ms < 0 ? job->spec->call_ms : ms;
}

/* Whether what the job says, and is granted, waits for its master's call. */
static inline bool job_calls(const struct sim *sim, const struct job *job)
{
	return job->master && job_interval_ms(sim, job) &&
	       master_has_started(job->master);
}

/* What really happened. @report is the caller's, and @figures becomes so. */
struct recorded_side {
	struct report *report;
	json_t *figures;
};

/**
 * struct summary - where a run's result goes
 * @report:   The one that has the page's text, or NULL.
 * @json:     Standard output is kept for that.
 * @compared: Tables will show the figures.
 * @versus:   It is the second run.
 */
struct summary {
	struct report *report;
	bool json;
	bool compared;
	bool versus;
};

/* setup.c. @recorded may be NULL. Return: the exit status. */
int sim_set_up(struct sim *sim, struct recorded_side *recorded);
void sim_tear_down(struct sim *sim);
/* Makes the next of the changes. */
void sim_change_settings(struct sim *sim);

/* run.c */
void sim_run(struct sim *sim);
/* Ends the run if @result is an error. Return: @result, or else 0. */
int64_t sim_check(struct sim *sim, const char *call, int64_t result);

/* node.c. Return: the exit status. */
int node_set_up(struct sim *sim, struct node *node);
void node_heartbeat(struct sim *sim, struct node *node);
/* A container ends at @end_ms, and the node will send a heartbeat to say so. */
void node_expect_end(struct sim *sim, struct node *node, int64_t end_ms);
void node_wake(struct sim *sim, struct node *node, const struct timer *timer);

/* use.c */
/* Slows the node's tasks to what its processors can do for them now. */
void use_share_processors(struct sim *sim, struct node *node);
/* Counts the node's total, and tells the scheduler if a report is due. */
void use_measure(struct sim *sim, struct node *node);
void use_add_figures(const struct sim *sim, json_t *figures);

/* job.c */
void jobs_arrive(struct sim *sim, struct job *first, struct job *end);
/* Sends whatever its master has to say: at once, or at its next call. */
void job_ask_now(struct sim *sim, struct job *job);
void job_ask(struct sim *sim, struct job *job);
/* Does what its timer was set for. */
void job_wake(struct sim *sim, struct job *job, int64_t due_ms);
void job_finish_container(struct sim *sim, struct container *c);
void job_lose_container(struct sim *sim, struct container *c,
			enum container_fate fate);
/* A container that no task was given has been killed, or lost with its node. */
void job_lose_grant(struct sim *sim, struct job *job, uint64_t container);
void job_fail(struct sim *sim, struct job *job, const char *why);
void job_free(struct job *job);

/* call.c */
void call_soon(struct sim *sim, struct job *job);
/* Lowers the first @nr of @sim->asks by the grants that the same call will collect. */
void call_allow_for_inbox(struct sim *sim, const struct job *job, size_t nr);

/* Return: whether anything was granted at the ask. */
bool call_for_grants(struct sim *sim, struct job *job);
void call_now(struct sim *sim, struct job *job);
void call_take_grant(struct sim *sim, const struct lm_grant *grant);
/* Return: whether it was in the job's inbox. */
bool call_drop_grant(struct job *job, uint64_t container);

/* container.c */
struct container *container_find(const struct node *node, uint64_t id);
void container_grant(struct sim *sim, const struct lm_grant *grant);
void container_end_phase(struct sim *sim, struct container *c);
void container_set_end(struct sim *sim, struct container *c, int64_t end_ms);
/* What is left of a task's phase takes @factor times as long. */
void container_stretch(struct sim *sim, struct container *c, double factor);
int64_t container_end(const struct container *c);
/* Logs its end and frees @c. The caller tells the scheduler. */
void container_remove(struct sim *sim, struct container *c,
		      enum container_fate fate);

/* notices.c */
void notices_take(struct sim *sim);

/* events.c */
void events_begin(const struct sim *sim);
/* @c is NULL if no task has the container. */
void events_write_notice(const struct sim *sim, const struct lm_notice *notice,
			 const struct lm_notice_ext *ext,
			 const struct container *c);
void events_write(const struct sim *sim, const char *event,
		  const struct container *c);

/* summary.c */
void summary_progress(struct sim *sim);
/* Each prints its lines, and adds them to the report. */
void summary_recorded(const json_t *figures, struct report *report, bool json);
/* Return: the figures. */
json_t *summary_make(struct sim *sim, const struct summary *to);

#endif
