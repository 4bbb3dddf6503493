/* SPDX-License-Identifier: Apache-2.0 */
/*
 * A model of an application master. It turns a job into requests, and grants
 * into running tasks. It calls no scheduler, so any transport can carry it.
 *
 * After master_new(), and after any calls that tell it something, send what
 * master_asks() gives to lm_ask().
 */
#ifndef TOOLS_TRACE_MASTER_H
#define TOOLS_TRACE_MASTER_H

#include <leftmost/app.h>
#include <leftmost/node.h>

#include "tools/trace/trace.h"

#define MASTER_ITSELF UINT32_MAX /* the task that is the master */

/* The scheduler's ids for trace.hosts and trace.racks, filled by the caller. @masters is the partition for masters themselves, or NULL for the job's. */
struct master_places {
	const struct trace *trace;
	uint32_t *hosts;
	uint32_t *racks;
	const char *masters;
};

/* Room for master_asks(), which masters may share. It starts as zeros. */
struct master_asks {
	struct lm_request *requests;
	struct lm_request_ext *ext;
	struct lm_count *counts;
	size_t max_requests;
	size_t max_counts;
};

/**
 * struct master_work - what a container is to do
 * @task:        An index within the job, or MASTER_ITSELF.
 * @batch:       NULL for the master.
 * @duration_ms: Of the first phase, when local and at the usual speed.
 */
struct master_work {
	uint32_t task;
	enum lm_locality locality;
	const struct trace_batch *batch;
	int64_t duration_ms;
};

struct master;

/* Both arguments must outlive it. */
struct master *master_new(const struct master_places *places,
			  const struct trace_job *job);
void master_free(struct master *m);

/*
 * From now on it sends each count that has changed, as YARN's masters do, even
 * where a grant has lowered the scheduler's to match.
 */
void master_send_every_change(struct master *m);

/* Whether it has its own container, or needs none. */
bool master_has_started(const struct master *m);

/* What to tell lm_app_add(), with the queue that the job names. */
struct lm_app_opts master_app_opts(const struct master *m);

/* It has started, or a task has finished, and master_asks() will come later. */
void master_note_time(struct master *m, int64_t now_ms);

/* Whether it has no task left to run. */
bool master_is_done(const struct master *m);

/* Writes what has changed to @asks->requests. Return: how many; often 0. */
size_t master_asks(struct master *m, int64_t now_ms, struct master_asks *asks);
void master_asks_free(struct master_asks *asks);

/* Return: what goes with those @nr requests to lm_ask_ext(); NULL if nothing. */
const struct lm_request_ext *master_asks_ext(const struct master *m,
					     struct master_asks *asks,
					     size_t nr);

/* When master_asks() will have more to say unprompted, or LM_UNLIMITED. */
int64_t master_next_ms(const struct master *m);

/**
 * master_assign() - give a container to the most local task that waits
 * @host: Where it is, as an index into trace.hosts.
 *
 * Return: false if no task wants it, as when an ask has crossed a grant. The
 * caller then releases it.
 */
bool master_assign(struct master *m, const struct lm_grant *grant,
		   uint32_t host, struct master_work *work);

/* Whether master_assign() would find a task that is at most so far away. */
bool master_suits(const struct master *m, const struct lm_grant *grant,
		  uint32_t host, enum lm_locality furthest);

/* In place of master_assign(), for a container that the caller releases. */
void master_decline(struct master *m, const struct lm_grant *grant,
		    uint32_t host);

/* A task has run to its end. Return: whether it was the job's last. */
bool master_finish(struct master *m, uint32_t task);

/* A task was killed, and must run again. */
void master_retry(struct master *m, uint32_t task);

/*
 * Starts a new attempt, for an application that is registered afresh. Call
 * master_retry() for each task that was running; those that finished stay so.
 */
void master_restart(struct master *m);

/* The scheduler has lost the requests, but not the containers: ask again. */
void master_resend(struct master *m);

#endif
