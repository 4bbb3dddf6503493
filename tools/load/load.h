/* SPDX-License-Identifier: Apache-2.0 */
/*
 * The load generator: one thread plays every node and every master.
 *
 * Nodes beat in turn, and one round is a second of the workload's time, however
 * fast it really goes. So the work in a heartbeat is the same at any rate. A node
 * also beats out of turn when a container ends, as a NodeManager does.
 */
#ifndef TOOLS_LOAD_LOAD_H
#define TOOLS_LOAD_LOAD_H

#include <leftmost/leftmost.h>
#include <signal.h>

#include "net/amount.h"
#include "net/client.h"
#include "net/histogram.h"
#include "net/util.h"
#include "tools/common/options.h"
#include "tools/common/timer.h"
#include "tools/load/idset.h"
#include "tools/load/links.h"
#include "tools/trace/master.h"

/* It marks node ids as ours, so that a killed run's can be cleared away. */
#define FIRST_NODE_ID (UINT64_C(0x10ad) << 32)

struct options {
	const char *socket, *trace, *topology, *node_size, *html;
	const char *allocations, *site, *sysctl;
	int64_t nodes, racks, apps, queues, tasks, seed;
	int64_t connections, batch;
	double seconds, rate, ramp_ms, task_seconds, hot, reconnect_s;
	bool ping, json;
	struct cli_settings settings;
};

/**
 * struct task - a container in our own books
 * @due_ms: When its phase ends; LM_UNLIMITED for a master, and while it waits
 *          for the next phase.
 * @held:   At most what the daemon has booked for it.
 */
struct task {
	uint64_t container;
	int64_t due_ms;
	const struct trace_batch *batch;
	uint32_t job;
	uint32_t index;
	uint32_t phase;
	bool gang, guest;
	struct lm_res held;
};

/* No task of the node is due before @due_ms, for which a timer is set. */
struct node {
	int64_t due_ms;
	struct task *tasks;
	uint32_t nr_tasks;
	uint32_t max_tasks;
	struct lm_res used;
};

enum job_state { JOB_ABSENT, JOB_ADDING, JOB_RUNNING, JOB_ENDING };

/**
 * struct job - an application, whose id is its index in the trace
 * @queue:     Where the daemon placed it.
 * @container: Its master's, on @node; or 0.
 * @quiet_seq: Once the requests up to this one are answered, nothing about the
 *             job is in flight.
 * @dirty:     It is in load.dirty, as its master may have something to ask.
 * @waits:     It has had no task yet.
 * @timed:     It is in load.timed.
 */
struct job {
	struct master *master;
	char *queue;
	uint64_t container;
	uint32_t node;
	uint32_t nr_containers;
	uint64_t quiet_seq;
	int64_t arrived_ms;
	enum job_state state;
	bool dirty, waits, timed;
};

/* A built-in job as it is this time round: the first of its maps. */
struct built_in {
	struct trace_job job;
	struct trace_batch batch;
};

struct job_list {
	uint32_t *jobs;
	uint32_t nr;
};

/* What was measured over some time. Latencies are in nanoseconds. */
struct tally {
	double seconds;
	uint64_t heartbeats;
	uint64_t containers;
	uint64_t by_locality[LM_NO_PREFERENCE + 1];
	uint64_t surplus;
	uint64_t resizes;
	uint64_t preempted;
	uint64_t jobs_finished;
	double busy; /* the part of memory in use, summed over heartbeats */
	uint64_t slowest;
	struct lm_histogram latency;
};

/* The tally's counts when the progress line was last written. */
struct progress {
	double seconds;
	uint64_t heartbeats;
	uint64_t containers;
	bool on_screen;
};

/**
 * struct load - one run
 * @places:    Our own numbers: 0 for anywhere, then hosts, then racks.
 * @place_ids: The daemon's for each of those, which a restart may change.
 * @instance:  Of the daemon with which we have registered.
 * @beats:     Heartbeats sent in turn, which are the workload's clock.
 * @timed:     Jobs to look at again in the next round.
 * @next_job:  The first that has not arrived.
 * @warming:   The cluster is being filled, and nothing counts yet.
 * @fatal:     The run cannot go on, and the books cannot be compared.
 * @grants:    By locality, over every tally, for @report.
 * @weights:   Of the queues at the last sample, to mark changes in @report.
 */
struct load {
	struct options opts;
	struct trace *trace;
	struct master_places places;
	uint32_t *place_ids;
	struct master_asks asks;
	struct links links;
	uint64_t instance;

	struct node *nodes;
	struct timers timers;
	struct idset containers;
	int64_t memory_used, memory;
	uint64_t beats;

	struct job *jobs;
	struct built_in *built_in;
	uint64_t draws;
	struct job_list dirty, ending, timed;
	uint32_t next_job;
	uint32_t nr_present;

	bool warming, fatal;
	int64_t started_ns;
	struct progress progress;
	struct tally tally;
	uint64_t errors, rejected, restarts;
	uint64_t grants[LM_NO_PREFERENCE + 1];
	json_t *ramp;
	double best_rate;
	struct report *report;
	json_t *weights;
};

extern volatile sig_atomic_t interrupted;

static inline int64_t load_now_ms(const struct load *load)
{
	return load->beats * 1000 / load->trace->nr_nodes;
}

/* Real time since the measuring began. */
static inline double load_seconds(const struct load *load)
{
	return load->started_ns ? (lm_net_now_ns() - load->started_ns) / 1e9 :
				  0;
}

/* A node's calls share a link, so that they stay in order. So do a job's. */
static inline unsigned int node_link(const struct load *load, uint32_t node)
{
	return node / load->opts.batch % load->opts.connections;
}

static inline unsigned int job_link(const struct load *load, uint32_t job)
{
	return job % load->opts.connections;
}

/* The last link carries what no heartbeat should queue behind. */
static inline unsigned int side_link(const struct load *load)
{
	return load->opts.connections;
}

/* books.c */
#define EXPECT_OK ON_REPLY(expect_ok, 0, 0)
CLI_PRINTF(2) void load_error(struct load *load, const char *format, ...);
/* Counts and shows the error in @reply, if there is one. */
bool reply_ok(struct load *load, const Lm__V1__Reply *reply,
	      const struct pending *pending);
void expect_ok(void *load, const Lm__V1__Reply *reply,
	       const struct pending *pending);
/* Return: a task that holds nothing yet, or NULL for one granted twice. */
struct task *books_add(struct load *load, uint32_t index, uint64_t container,
		       uint32_t job);
struct task *books_find(struct load *load, uint32_t index, uint64_t container);
void books_hold(struct load *load, uint32_t node, struct task *task,
		const struct lm_res *held);
/* The node's last task takes the place of @task. */
void books_remove(struct load *load, uint32_t index, struct task *task);
void books_audit(struct load *load);

/* nodes.c */
void node_beat(struct load *load, int64_t due_ns);
/* Return: false if no node has the end of a container to report. */
bool node_beat_out_of_turn(struct load *load, int64_t due_ns);
void node_end_master(struct load *load, const struct job *job);
void nodes_take_grants(struct load *load, const Lm__V1__Reply *reply);
void nodes_poll(struct load *load);
void nodes_resend_resizes(struct load *load);

/* jobs.c */
/* Sends a call that must be answered before @job may be removed. */
void job_send(struct load *load, uint32_t job, unsigned int link,
	      const ProtobufCMessage *call);
/* Its master may have something to ask at the next jobs_step(). */
void job_touch(struct load *load, uint32_t job);
void job_end(struct load *load, uint32_t index);
void jobs_step(struct load *load);
void jobs_new_round(struct load *load);
void jobs_register_again(struct load *load);
bool jobs_all_done(const struct load *load);

/* placing.c */

/* What the rules of one Want point into. */
struct want_rules {
	Lm__V1__AttributeRule attributes[LM_MAX_REQUEST_RULES],
		*attribute_list[LM_MAX_REQUEST_RULES];
	Lm__V1__TagRule tags[LM_MAX_REQUEST_RULES],
		*tag_list[LM_MAX_REQUEST_RULES];
};

void send_partitions(struct load *load);
void send_attributes(struct load *load, uint32_t node);
/* After a restart, for a container that is registered again. */
void send_tags(struct load *load, const struct task *task);
void put_constraint(Lm__V1__Want *want, struct want_rules *room,
		    const struct lm_request_ext *ext);
/* Counts an error if @task, which has just started, may not run on @node. */
void check_placement(struct load *load, uint32_t node, const struct task *task);

/* enrol.c */
int load_connect(struct load *load, struct lm_error *err);
/* Refuses a daemon that is in use, and clears away a killed run's leftovers. */
int load_claim_daemon(struct load *load, struct lm_error *err);
void load_enrol(struct load *load);
void load_recover(struct load *load);
void load_withdraw(struct load *load);

/* drive.c */
void load_settle(struct load *load);
void load_drive(struct load *load);

/* result.c */
double latency_us(const struct tally *tally, double part);
void show_progress(struct load *load);
void clear_progress(struct load *load);
void sample_for_report(struct load *load, bool last);
int print_result(struct load *load);
void fill_report(struct load *load);

/* workload.c */
int workload_build(struct load *load, struct lm_error *err);
const struct trace_job *workload_next_job(struct load *load, uint32_t index);
void workload_free(struct load *load);

/* options.c. Return: as cli_parse(). */
int options_parse(struct options *opts, int argc, char **argv);

#endif
