// SPDX-License-Identifier: Apache-2.0
/* A job's life: placement, asks, kills, new attempts and departure. */
#include <stdlib.h>
#include <string.h>

#include "tools/sim/sim.h"

/* So that a run ends even if some task can only ever fail. */
#define MAX_FUTILE_FAILURES 1000

void job_free(struct job *job)
{
	struct container *c = LIST_FIRST(&job->containers);

	while (c) {
		struct container *next = LIST_NEXT(c, in_job);

		free(c);
		c = next;
	}
	LIST_INIT(&job->containers);
	master_free(job->master);
	free(job->queue);
	free(job->inbox.grants);
	job->inbox = (struct inbox){ 0 };
	job->master = NULL;
	job->queue = NULL;
}

static void leave(struct sim *sim, struct job *job)
{
	job_free(job);
	sim->active--;
	sim->busy_ms = sim->now_ms;
}

static void refuse(struct sim *sim, struct job *job, const char *why)
{
	json_array_append_new(sim->failed,
			      json_pack("{so so}", "job",
					cli_json_string(job->spec->id), "text",
					cli_json_string(why)));
	leave(sim, job);
}

void job_fail(struct sim *sim, struct job *job, const char *why)
{
	while (!LIST_EMPTY(&job->containers))
		container_remove(sim, LIST_FIRST(&job->containers),
				 FATE_FINISHED);
	sim_must(sim, lm_app_remove, job_id(sim, job), 0);
	refuse(sim, job, why);
}

/* Return: whether it has asked for anything, and lives on. */
static bool send_asks(struct sim *sim, struct job *job)
{
	struct lm_error err;
	size_t nr;

	if (!job->master)
		return false;
	nr = master_asks(job->master, sim->now_ms, &sim->asks);
	err.text[0] = '\0';
	if (nr) {
		const struct lm_request_ext *ext =
			master_asks_ext(job->master, &sim->asks, nr);
		int64_t result;

		call_allow_for_inbox(sim, job, nr);
		result = sim_call(sim, lm_ask_ext, job_id(sim, job),
				  sim->asks.requests, ext, nr, &err);
		if (result < 0) {
			job_fail(sim, job,
				 *err.text ? err.text : strerror(-result));
			return false;
		}
	}
	if (job->timer_ms != master_next_ms(job->master)) {
		job->timer_ms = master_next_ms(job->master);
		if (job->timer_ms != NEVER)
			job_timer(sim, job, job->timer_ms);
	}
	job->unanswered |= nr > 0;
	return nr;
}

/* A master that takes its grants at once also answers them at once. */
void job_ask_now(struct sim *sim, struct job *job)
{
	while (send_asks(sim, job) && !sim->arriving &&
	       call_for_grants(sim, job)) {
		if (job_calls(sim, job)) {
			job_ask(sim, job);
			break;
		}
	}
}

void job_ask(struct sim *sim, struct job *job)
{
	if (!job_calls(sim, job)) {
		job_ask_now(sim, job);
		return;
	}
	master_note_time(job->master, sim->now_ms);
	call_soon(sim, job);
}

static void submit(struct sim *sim, struct job *job,
		   const struct lm_app_opts *opts)
{
	struct lm_app_stats stats = LM_INIT(lm_app_stats, .app = 0);
	struct lm_error err = { "" };
	int64_t result = sim_call(sim, lm_app_add, job_id(sim, job), opts,
				  &err);

	if (result < 0) {
		refuse(sim, job, *err.text ? err.text : strerror(-result));
		return;
	}
	job->is_gang = opts->gang_size;
	if (!job->queue) {
		sim_must(sim, lm_app_stats, job_id(sim, job), &stats);
		job->queue = cli_must(strdup(stats.queue));
		job->row = tally_queue(&sim->tally, job->queue);
		tally_arrive(&sim->tally, job->row);
	}
	job_ask(sim, job);
}

/* A trace has no groups, so each user is in one of the same name. */
static int place(struct lm_sched *s, const struct sim *sim,
		 const struct trace_job *spec, char *queue,
		 struct lm_error *err)
{
	struct lm_submission submission = LM_INIT(
		lm_submission, .user = spec->user, .queue = spec->queue,
		.groups = &spec->user, .nr_groups = 1, .name = spec->id);

	return lm_hadoop_place(sim->hadoop, s, &submission, queue, err);
}

static void arrive(struct sim *sim, struct job *job)

{
	struct lm_error err = { "The placement rules reject it." };
	struct lm_app_opts opts;
	char queue[LM_MAX_NAME];

	sim->active++;
	sim->busy_ms = sim->now_ms;
	job->first_ms = job->timer_ms = job->call_ms = job->leave_ms = NEVER;
	if (sim->places_jobs &&
	    sim_call(sim, place, sim, job->spec, queue, &err)) {
		refuse(sim, job, err.text);
		return;
	}
	job->master = master_new(&sim->places, job->spec);
	if (job_interval_ms(sim, job))
		master_send_every_change(job->master);
	opts = master_app_opts(job->master);
	if (sim->places_jobs)
		opts.queue = queue;
	submit(sim, job, &opts);
}

/* Jobs of one instant all ask before any is answered, so their order in the trace is no gain. */
void jobs_arrive(struct sim *sim, struct job *first, struct job *end)
{
	bool granted = true;

	sim->arriving = true;
	for (struct job *job = first; job < end; job++)
		arrive(sim, job);
	while (granted) {
		granted = false;
		for (struct job *job = first; job < end; job++)
			granted |= job->master && job->unanswered &&
				   call_for_grants(sim, job);
		for (struct job *job = first; granted && job < end; job++)
			if (job->master)
				job_ask(sim, job);
	}
	sim->arriving = false;
}

static void complete(struct sim *sim, struct job *job)
{
	struct tally_job times = { job->spec->start_ms, job->first_ms,
				   job->last_ms, sim->now_ms,
				   job->spec->began_unseen };

	if (!job->spec->ends_unseen)
		tally_finish(&sim->tally, job->row, &times);
	sim_must(sim, lm_app_remove, job_id(sim, job), LM_RELEASE_FINISHED);
	leave(sim, job);
}

void job_wake(struct sim *sim, struct job *job, int64_t due_ms)
{
	if (!job->master)
		return;
	if (due_ms == job->leave_ms)
		complete(sim, job);
	else if (due_ms == job->call_ms)
		call_now(sim, job);
	else
		job_ask(sim, job);
}

/* Its last task has finished. */
static void wind_up(struct sim *sim, struct job *job)
{
	int64_t end_ms = sim->now_ms + job->spec->tail_ms;

	if (!LIST_EMPTY(&job->containers)) { /* only the master is left */
		container_set_end(sim, LIST_FIRST(&job->containers), end_ms);
	} else if (job->spec->tail_ms) {
		job->leave_ms = end_ms;
		job_timer(sim, job, end_ms);
	} else {
		complete(sim, job);
	}
}

void job_finish_container(struct sim *sim, struct container *c)
{
	bool was_master = c->work.task == MASTER_ITSELF;
	struct job *job = c->job;

	if (!was_master) {
		master_finish(job->master, c->work.task);
		if (job->last_ms < container_end(c))
			job->last_ms = container_end(c);
	}
	sim_must(sim, lm_release, c->id, LM_RELEASE_FINISHED);
	container_remove(sim, c, FATE_FINISHED);

	if (was_master)
		complete(sim, job);
	else if (master_is_done(job->master))
		wind_up(sim, job);
	else
		job_ask(sim, job);
}

static void lose_one(struct sim *sim, struct container *c,
		     enum container_fate fate)
{
	if (c->work.task != MASTER_ITSELF)
		master_retry(c->job->master, c->work.task);
	container_remove(sim, c, fate);
}

static void restart(struct sim *sim, struct job *job, enum container_fate fate)
{
	struct lm_app_opts opts;

	while (!LIST_EMPTY(&job->containers))
		lose_one(sim, LIST_FIRST(&job->containers), fate);
	sim_must(sim, lm_app_remove, job_id(sim, job), 0);
	job->inbox.nr = job->inbox.nr_spare = 0;
	master_restart(job->master);
	opts = master_app_opts(job->master);
	opts.queue = job->queue;
	/* With a limit that it has broken, it could be killed for ever. */
	if (job->first_ms <= sim->now_ms - opts.limit_ms)
		opts.limit_ms = 0;
	submit(sim, job, &opts);
}

void job_lose_container(struct sim *sim, struct container *c,
			enum container_fate fate)
{
	struct job *job = c->job;

	sim_must(sim, lm_release, c->id,
		 c->fails && fate == FATE_FAILED ? LM_RELEASE_FAILED : 0);
	job->futile = c->fails && sim->work_ms < sim->now_ms ? job->futile + 1 :
							       0;
	if (job->futile == MAX_FUTILE_FAILURES) {
		job_fail(sim, job, "Its tasks fail wherever they can run.");
	} else if (job->is_gang || c->work.task == MASTER_ITSELF) {
		restart(sim, job, fate);
	} else {
		lose_one(sim, c, fate);
		job_ask(sim, job);
	}
}

void job_lose_grant(struct sim *sim, struct job *job, uint64_t container)
{
	if (!call_drop_grant(job, container))
		return;
	if (job->is_gang) {
		restart(sim, job, FATE_PREEMPTED);
		return;
	}
	sim_must(sim, lm_release, container, 0);
	master_resend(job->master);
	job_ask(sim, job);
}
