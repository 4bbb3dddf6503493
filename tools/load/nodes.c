// SPDX-License-Identifier: Apache-2.0
/* The nodes' side: heartbeats, and tasks from their grant to their end. */
#include <inttypes.h>

#include "tools/load/load.h"
#include "tools/report/report.h"

static void release(struct load *load, uint32_t node, struct task *task,
		    bool finished)
{
	Lm__V1__Release call = LM__V1__RELEASE__INIT;

	call.container = task->container;
	call.has_finished = call.finished = finished;
	job_send(load, task->job, node_link(load, node), &call.base);
	books_remove(load, node, task);
}

static void wake_by(struct load *load, uint32_t node, int64_t due_ms)
{
	if (due_ms >= load->nodes[node].due_ms)
		return;
	load->nodes[node].due_ms = due_ms;
	timer_add(&load->timers,
		  (struct timer){ .due_ms = due_ms, .index = node });
}

static void run_for(struct load *load, uint32_t index, struct task *task,
		    int64_t duration_ms)
{
	const struct trace *trace = load->trace;
	double ms = duration_ms /
		    trace_speed(&trace->nodes[index], &trace->jobs[task->job]);

	/* As if it had been running for a while, so that they do not all end at once. */
	if (load->warming)
		ms *= trace_part(trace_hash(trace->seed, task->container));
	task->due_ms = load_now_ms(load) +
		       (ms < TRACE_MAX_MS ? (int64_t)ms : TRACE_MAX_MS);
	wake_by(load, index, task->due_ms);
}

static void run_phase(struct load *load, uint32_t node, struct task *task)
{
	load->tally.resizes++;
	run_for(load, node, task, task->batch->phases[task->phase].duration_ms);
}

static void resized(void *ctx, const Lm__V1__Reply *reply,
		    const struct pending *pending)
{
	struct load *load = ctx;
	struct task *task = books_find(load, pending->index, pending->value);
	struct lm_res held = { 0 };

	/* With no task, it has been killed since. */
	if (!reply_ok(load, reply, pending) || !task)
		return;
	LM_GET_AMOUNT(reply->resized, held, &held);
	books_hold(load, pending->index, task, &held);
	if (!reply->resized->waits)
		run_phase(load, pending->index, task);
}

static void resize(struct load *load, uint32_t node, struct task *task)
{
	const struct lm_res *size = &task->batch->phases[task->phase].size;
	struct lm_res least = LM_RES(task->held.v[LM_MEMORY_MB], 0);
	Lm__V1__Resize call = LM__V1__RESIZE__INIT;

	if (size->v[LM_MEMORY_MB] < least.v[LM_MEMORY_MB])
		least.v[LM_MEMORY_MB] = size->v[LM_MEMORY_MB];
	books_hold(load, node, task, &least);
	task->due_ms = LM_UNLIMITED;
	call.container = task->container;
	call.has_pause = call.pause = true;
	LM_PUT_AMOUNT(&call, size, size);
	links_send(&load->links, node_link(load, node), &call.base,
		   ON_REPLY(resized, node, task->container));
}

void nodes_resend_resizes(struct load *load)
{
	for (uint32_t n = 0; n < load->trace->nr_nodes; n++) {
		for (uint32_t i = 0; i < load->nodes[n].nr_tasks; i++) {
			struct task *task = &load->nodes[n].tasks[i];

			if (task->phase && task->due_ms == LM_UNLIMITED)
				resize(load, n, task);
		}
	}
}

/* Return: whether it was the last of its job. */
static bool end_phase(struct load *load, uint32_t node, struct task *task)
{
	uint32_t job = task->job, index = task->index;

	if (task->phase + 1 < task->batch->nr_phases) {
		task->phase++;
		resize(load, node, task);
		return false;
	}
	release(load, node, task, true);
	job_touch(load, job);
	if (!master_finish(load->jobs[job].master, index))
		return false;
	job_end(load, job);
	return true;
}

/* Return: whether a container has ended. */
static bool end_due_phases(struct load *load, uint32_t index)
{
	struct node *node = &load->nodes[index];
	int64_t now_ms = load_now_ms(load), next_ms = LM_UNLIMITED;
	uint32_t nr_before = node->nr_tasks;

	if (node->due_ms > now_ms)
		return false;
	for (uint32_t i = 0; i < node->nr_tasks;) {
		struct task *task = &node->tasks[i];

		if (task->due_ms > now_ms) {
			if (task->due_ms < next_ms)
				next_ms = task->due_ms;
			i++;
		} else if (end_phase(load, index, task)) {
			i = 0; /* its master has left, perhaps from this array */
		}
	}
	node->due_ms = LM_UNLIMITED;
	wake_by(load, index, next_ms);
	return node->nr_tasks < nr_before;
}

void node_end_master(struct load *load, const struct job *job)
{
	struct task *task = books_find(load, job->node, job->container);

	if (task)
		release(load, job->node, task, true);
}

static void start_work(struct load *load, uint32_t node, struct task *task,
		       const struct master_work *work)
{
	struct job *job = &load->jobs[task->job];

	load->tally.containers++;
	load->tally.by_locality[work->locality]++;
	load->grants[work->locality] += !load->warming;
	task->index = work->task;
	task->batch = work->batch;
	if (work->task == MASTER_ITSELF) {
		job->container = task->container;
		job->node = node;
		return;
	}
	if (job->waits && load->report && !load->warming)
		report_wait(load->report, load_now_ms(load) - job->arrived_ms);
	job->waits = false;
	run_for(load, node, task, work->duration_ms);
}

static void take_container(struct load *load, uint32_t node,
			   const Lm__V1__Grant *in, const struct lm_res *size)
{
	struct task *task = books_add(load, node, in->container, in->app);
	struct lm_grant grant = { .allocation_id = in->allocation_id,
				  .locality = in->locality };
	struct job *job = &load->jobs[in->app];
	struct master_work work;

	if (!task)
		return;
	task->gang = in->gang;
	task->guest = in->guest;
	books_hold(load, node, task, size);
	job_touch(load, task->job);
	if (job->state == JOB_RUNNING &&
	    master_assign(job->master, &grant, load->trace->nodes[node].host,
			  &work)) {
		start_work(load, node, task, &work);
		check_placement(load, node, task);
	} else {
		load->tally.surplus++;
		release(load, node, task, false);
	}
}

static void take_growth(struct load *load, uint32_t node, uint64_t container,
			const struct lm_res *size)
{
	struct task *task = books_find(load, node, container);

	if (!task)
		return;
	books_hold(load, node, task, size);
	if (task->phase && task->due_ms == LM_UNLIMITED)
		run_phase(load, node, task);
	else
		load_error(load, "container %" PRIu64 " grew unasked",
			   container);
}

static void take_grant(struct load *load, const Lm__V1__Grant *grant)
{
	uint64_t node = grant->node - FIRST_NODE_ID, job = grant->app;
	struct lm_res size = { 0 };

	LM_GET_AMOUNT(grant, size, &size);
	if (node >= load->trace->nr_nodes)
		load_error(load, "container %" PRIu64 " is for no known node",
			   grant->container);
	else if (job >= load->next_job || load->jobs[job].state < JOB_RUNNING)
		load_error(load,
			   "container %" PRIu64
			   " is for an application that asked for none",
			   grant->container);
	else if (grant->grown)
		take_growth(load, node, grant->container, &size);
	else
		take_container(load, node, grant, &size);
}

void nodes_take_grants(struct load *load, const Lm__V1__Reply *reply)
{
	for (size_t i = 0; i < reply->n_grants; i++)
		take_grant(load, reply->grants[i]);
}

static void heard(void *ctx, const Lm__V1__Reply *reply,
		  const struct pending *pending)
{
	uint64_t took = lm_net_now_ns() - pending->value;
	struct load *load = ctx;
	struct tally *tally = &load->tally;

	load->links.link[node_link(load, pending->index)].nr_beats--;
	lm_histogram_add(&tally->latency, took, 1);
	if (took > tally->slowest)
		tally->slowest = took;
	reply_ok(load, reply, pending);
	nodes_take_grants(load, reply);
	tally->heartbeats++;
	tally->busy += (double)load->memory_used / (load->memory ?: 1);
}

static void send_heartbeat(struct load *load, uint32_t node, int64_t due_ns)
{
	Lm__V1__Heartbeat heartbeat = LM__V1__HEARTBEAT__INIT;
	Lm__V1__Ping ping = LM__V1__PING__INIT;
	unsigned int link = node_link(load, node);

	heartbeat.node = FIRST_NODE_ID + node;
	links_send(&load->links, link,
		   load->opts.ping ? &ping.base : &heartbeat.base,
		   ON_REPLY(heard, node, due_ns));
	load->links.link[link].nr_beats++;
}

void node_beat(struct load *load, int64_t due_ns)
{
	uint32_t node = load->beats % load->trace->nr_nodes;

	if (!node)
		jobs_new_round(load);
	send_heartbeat(load, node, due_ns);
	load->beats++;
}

bool node_beat_out_of_turn(struct load *load, int64_t due_ns)
{
	while (timer_next_ms(&load->timers) <= load_now_ms(load)) {
		uint32_t node = timer_take(&load->timers).index;

		if (end_due_phases(load, node)) {
			send_heartbeat(load, node, due_ns);
			return true;
		}
	}
	return false;
}

static void kill_container(struct load *load, const Lm__V1__Notice *notice)
{
	uint64_t node = notice->node - FIRST_NODE_ID;
	struct task *task = node < load->trace->nr_nodes ?
				    books_find(load, node, notice->container) :
				    NULL;
	struct job *job;

	/* With no task, it has ended by itself. */
	if (!task)
		return;
	job = &load->jobs[task->job];
	load->tally.preempted++;
	if (task->index == MASTER_ITSELF) {
		job->container = 0;
		master_restart(job->master);
	} else {
		master_retry(job->master, task->index);
	}
	job_touch(load, task->job);
	release(load, node, task, false);
}

static void polled(void *load, const Lm__V1__Reply *reply,
		   const struct pending *pending)
{
	reply_ok(load, reply, pending);
	for (size_t i = 0; i < reply->n_notices; i++)
		if (reply->notices[i]->type == LM__V1__NOTICE__TYPE__KILL)
			kill_container(load, reply->notices[i]);
	if (reply->n_notices)
		nodes_poll(load);
}

void nodes_poll(struct load *load)
{
	Lm__V1__Poll call = LM__V1__POLL__INIT;

	links_send(&load->links, side_link(load), &call.base,
		   ON_REPLY(polled, 0, 0));
}
