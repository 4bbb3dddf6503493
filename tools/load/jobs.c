// SPDX-License-Identifier: Apache-2.0
/* The masters' side: jobs arrive, ask and leave. Built-in ones come again. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "tools/load/load.h"

/* So many wants or counts make an Ask well within the longest frame. */
#define WANTS_PER_ASK	64
#define COUNTS_PER_ASK	65536
#define COUNTS_PER_RULE 2048 /* what the longest rule weighs */

static bool repeats(const struct load *load)
{
	return !load->opts.trace;
}

/* A heartbeat sent before this reply may still bring the job a grant. */
static void acknowledged(void *ctx, const Lm__V1__Reply *reply,
			 const struct pending *pending)
{
	struct load *load = ctx;

	load->jobs[pending->index].quiet_seq = load->links.seq;
	reply_ok(load, reply, pending);
}

void job_send(struct load *load, uint32_t job, unsigned int link,
	      const ProtobufCMessage *call)
{
	links_send(&load->links, link, call, ON_REPLY(acknowledged, job, 0));
	load->jobs[job].quiet_seq = load->links.seq;
}

static void list_once(struct job_list *list, uint32_t job, bool *listed)
{
	if (!*listed)
		list->jobs[list->nr++] = job;
	*listed = true;
}

void job_touch(struct load *load, uint32_t job)
{
	list_once(&load->dirty, job, &load->jobs[job].dirty);
}

static void look_next_round(struct load *load, uint32_t job)
{
	list_once(&load->timed, job, &load->jobs[job].timed);
}

/* A refusal by the daemon's configuration is no error of the daemon. */
static bool is_rejected(struct load *load, const Lm__V1__Reply *reply,
			uint32_t job)
{
	int code = reply->error ? reply->error->code : 0;

	if (code != EACCES && code != ESHUTDOWN && code != EISDIR &&
	    code != ENOTDIR && code != E2BIG && code != ENXIO)
		return false;
	if (!load->rejected++) {
		clear_progress(load);
		cli_warn("%s was rejected: %s", load->trace->jobs[job].id,
			 reply->error->text);
	}
	return true;
}

static void forget(struct load *load, uint32_t index)
{
	struct job *job = &load->jobs[index];

	master_free(job->master);
	free(job->queue);
	job->master = NULL;
	job->queue = NULL;
	job->state = JOB_ABSENT;
	load->nr_present--;
}

static void added(void *ctx, const Lm__V1__Reply *reply,
		  const struct pending *pending)
{
	struct load *load = ctx;
	struct job *job = &load->jobs[pending->index];

	if (job->state != JOB_ADDING) {
		reply_ok(load, reply, pending);
	} else if (is_rejected(load, reply, pending->index) ||
		   !reply_ok(load, reply, pending)) {
		forget(load, pending->index);
		if (repeats(load))
			look_next_round(load, pending->index);
	} else {
		job->queue = cli_must(strdup(reply->queue ?: ""));
		job->state = JOB_RUNNING;
		job_touch(load, pending->index);
	}
}

/* The daemon's clock is the real one. Flat out, no time can be promised. */
static int64_t real_limit_ms(const struct load *load, int64_t limit_ms)
{
	double ms;

	if (!limit_ms || !load->opts.rate || load->opts.ramp_ms)
		return limit_ms;
	ms = 1 + limit_ms * (load->trace->nr_nodes / load->opts.rate);
	return ms < TRACE_MAX_MS ? (int64_t)ms : TRACE_MAX_MS;
}

static void send_add(struct load *load, uint32_t index)
{
	const struct job *job = &load->jobs[index];
	struct lm_app_opts opts = master_app_opts(job->master);
	Lm__V1__AddApp call = LM__V1__ADD_APP__INIT;

	call.app = index;
	call.queue = job->queue ?: (char *)opts.queue;
	call.user = (char *)opts.user;
	call.name = (char *)opts.name;
	call.kind = (char *)opts.kind;
	call.partition = (char *)opts.partition;
	call.has_priority = call.has_gang_size = call.has_limit_ms = true;
	call.priority = opts.priority;
	call.gang_size = opts.gang_size;
	call.limit_ms = real_limit_ms(load, opts.limit_ms);
	call.has_recovered = call.recovered = job->state != JOB_ADDING;
	links_send(&load->links, job_link(load, index), &call.base,
		   ON_REPLY(added, index, 0));
}

static void arrive(struct load *load, uint32_t index)
{
	struct job *job = &load->jobs[index];

	job->master = master_new(&load->places, workload_next_job(load, index));
	job->state = JOB_ADDING;
	job->arrived_ms = load_now_ms(load);
	job->waits = true;
	load->nr_present++;
	send_add(load, index);
}

static void asked(void *load, const Lm__V1__Reply *reply,
		  const struct pending *pending)
{
	if (!is_rejected(load, reply, pending->index))
		reply_ok(load, reply, pending);
	nodes_take_grants(load, reply);
}

/* The three lists of @want lie in one block, which starts at its places. */
static void put_want(const struct load *load, Lm__V1__Want *want,
		     const struct lm_request *request)
{
	size_t nr = request->nr_counts;

	lm__v1__want__init(want);
	want->has_allocation_id = want->has_priority = true;
	want->allocation_id = request->allocation_id;
	want->priority = request->priority;
	want->has_master = want->master = request->flags & LM_REQUEST_MASTER;
	LM_PUT_AMOUNT(want, size, &request->size);
	if (request->peak.v[LM_MEMORY_MB])
		LM_PUT_AMOUNT(want, peak, &request->peak);
	want->places = cli_must(reallocarray(NULL, 3 * nr, sizeof(uint32_t)));
	want->counts = (int32_t *)want->places + nr;
	want->strict = want->counts + nr;
	want->n_places = want->n_counts = nr;
	for (size_t i = 0; i < nr; i++) {
		want->places[i] = load->place_ids[request->counts[i].place];
		want->counts[i] = request->counts[i].count;
		want->strict[i] = request->counts[i].strict;
		if (want->strict[i])
			want->n_strict = nr;
	}
}

/* Sends some of load.asks, from @first on. Return: how many. */
static size_t send_ask(struct load *load, uint32_t job,
		       const struct lm_request_ext *ext, size_t first,
		       size_t nr)
{
	const struct lm_request *requests = load->asks.requests + first;
	Lm__V1__Want wants[WANTS_PER_ASK], *list[WANTS_PER_ASK];
	struct want_rules rules[WANTS_PER_ASK];
	Lm__V1__Ask call = LM__V1__ASK__INIT;
	size_t n = 0, counts = 0;

	for (; n < nr && n < WANTS_PER_ASK && counts < COUNTS_PER_ASK; n++) {
		list[n] = &wants[n];
		put_want(load, &wants[n], &requests[n]);
		if (ext)
			put_constraint(&wants[n], &rules[n], &ext[first + n]);
		counts += requests[n].nr_counts +
			  wants[n].n_attribute_rules * COUNTS_PER_RULE;
	}
	call.app = job;
	call.wants = list;
	call.n_wants = n;
	call.has_grant_now = call.grant_now = n == nr;
	links_send(&load->links, job_link(load, job), &call.base,
		   ON_REPLY(asked, job, 0));
	for (size_t i = 0; i < n; i++)
		free(wants[i].places);
	return n;
}

static void ask(struct load *load, uint32_t job)
{
	struct master *master = load->jobs[job].master;
	size_t nr = master_asks(master, load_now_ms(load), &load->asks);
	const struct lm_request_ext *ext = master_asks_ext(master, &load->asks,
							   nr);

	for (size_t done = 0; done < nr;)
		done += send_ask(load, job, ext, done, nr - done);
	if (master_next_ms(master) != LM_UNLIMITED)
		look_next_round(load, job);
}

/*
 * Removing it now would cross the grants and releases on other links. It is held
 * instead, so that it is given no more, and removed once those have landed.
 */
void job_end(struct load *load, uint32_t index)
{
	Lm__V1__HoldApp hold = LM__V1__HOLD_APP__INIT;
	struct job *job = &load->jobs[index];

	if (job->container)
		node_end_master(load, job);
	job->container = 0;
	job->state = JOB_ENDING;
	hold.app = index;
	hold.held = true;
	job_send(load, index, job_link(load, index), &hold.base);
	load->ending.jobs[load->ending.nr++] = index;
	load->tally.jobs_finished++;
}

static void remove_quiet_jobs(struct load *load)
{
	Lm__V1__RemoveApp call = LM__V1__REMOVE_APP__INIT;
	uint64_t answered = links_answered(&load->links);

	for (uint32_t i = load->ending.nr; i--;) {
		uint32_t job = load->ending.jobs[i];

		if (load->jobs[job].quiet_seq > answered)
			continue;
		load->ending.jobs[i] = load->ending.jobs[--load->ending.nr];
		call.app = job;
		links_send(&load->links, job_link(load, job), &call.base,
			   EXPECT_OK);
		forget(load, job);
		if (repeats(load))
			arrive(load, job);
	}
}

/* Queues whatever the masters have to say by now. */
void jobs_step(struct load *load)
{
	const struct trace *trace = load->trace;

	while (load->next_job < trace->nr_jobs &&
	       trace->jobs[load->next_job].start_ms <= load_now_ms(load))
		arrive(load, load->next_job++);
	if (load->ending.nr)
		remove_quiet_jobs(load);
	while (load->dirty.nr) {
		uint32_t job = load->dirty.jobs[--load->dirty.nr];

		load->jobs[job].dirty = false;
		if (load->jobs[job].state == JOB_RUNNING)
			ask(load, job);
	}
}

void jobs_new_round(struct load *load)
{
	while (load->timed.nr) {
		uint32_t job = load->timed.jobs[--load->timed.nr];

		load->jobs[job].timed = false;
		if (load->jobs[job].state == JOB_ABSENT && repeats(load))
			arrive(load, job);
		else
			job_touch(load, job);
	}
}

void jobs_register_again(struct load *load)
{
	for (uint32_t i = 0; i < load->next_job; i++) {
		if (load->jobs[i].state == JOB_ABSENT)
			continue;
		send_add(load, i);
		master_resend(load->jobs[i].master);
		job_touch(load, i);
	}
}

bool jobs_all_done(const struct load *load)
{
	return !repeats(load) && load->next_job == load->trace->nr_jobs &&
	       !load->nr_present;
}
