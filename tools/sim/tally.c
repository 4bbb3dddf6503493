// SPDX-License-Identifier: Apache-2.0
#include "tools/sim/tally.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

/* A shorter run counts as this long, or tiny jobs would swamp the mean. */
#define SLOWDOWN_FLOOR_MS 10000

/* Sets @row to the queue's own, and then to the whole's. */
#define for_each_row(t, queue)                                 \
	for (struct tally_row *row = &(t)->queues[queue]; row; \
	     row = row == &(t)->all ? NULL : &(t)->all)

void tally_init(struct tally *t, struct report *report, bool by_queue)
{
	*t = (struct tally){ .report = report,
			     .by_queue = by_queue,
			     .index = cli_must(json_object()) };
}

void tally_exit(struct tally *t)
{
	json_decref(t->index);
	free(t->queues);
}

uint32_t tally_queue(struct tally *t, const char *name)
{
	const json_t *known = json_object_get(t->index, name);
	size_t nr = json_object_size(t->index);

	if (known)
		return json_integer_value(known);
	if (!(nr & (nr - 1)))
		t->queues = cli_must(reallocarray(t->queues, 2 * nr + 1,
						  sizeof(*t->queues)));
	t->queues[nr] = (struct tally_row){ 0 };
	json_object_set_new_nocheck(t->index, name,
				    json_integer((json_int_t)nr));
	return nr;
}

void tally_arrive(struct tally *t, uint32_t queue)
{
	for_each_row(t, queue)
		row->jobs++;
}

void tally_wait(struct tally *t, uint32_t queue, int64_t wait_ms)
{
	for_each_row(t, queue) {
		row->started++;
		row->wait_ms += (double)wait_ms;
		row->max_wait_ms = MAX(row->max_wait_ms, wait_ms);
	}
	if (t->report)
		report_wait(t->report, wait_ms);
}

static double slowdown(const struct tally_job *job)
{
	double run_ms = (double)job->last_ms - (double)job->first_ms;

	if (run_ms < 0) /* it had only a master */
		return 1;
	return fmax(1, (double)(job->last_ms - job->arrived_ms) /
			       fmax(run_ms, SLOWDOWN_FLOOR_MS));
}

void tally_finish(struct tally *t, uint32_t queue, const struct tally_job *job)
{
	for_each_row(t, queue) {
		row->finished++;
		if (job->began_unseen)
			continue;
		row->timed++;
		row->job_ms += (double)(job->left_ms - job->arrived_ms);
		row->slowdown += slowdown(job);
	}
}

void tally_start(struct tally *t, uint32_t queue, int64_t start_ms,
		 enum lm_locality locality)
{
	for_each_row(t, queue) {
		row->containers++;
		row->grants[locality]++;
		row->running++;
		row->held_ms -= (double)start_ms;
	}
}

void tally_end(struct tally *t, uint32_t queue, int64_t start_ms,
	       int64_t end_ms, bool preempted)
{
	for_each_row(t, queue) {
		row->running--;
		row->held_ms += (double)end_ms;
		row->preempted += preempted;
		row->lost_ms += preempted ? (double)(end_ms - start_ms) : 0;
	}
}

void tally_use(struct tally *t, int64_t now_ms, const struct lm_res *size,
	       int sign)
{
	double elapsed_ms = (double)(now_ms - t->begin_ms);

	for (int i = 0; i < LM_MAX_RESOURCES; i++) {
		t->used.v[i] += sign * size->v[i];
		t->used_debt[i] += (double)(sign * size->v[i]) * elapsed_ms;
	}
	t->last_event_ms = now_ms;
}

static double ratio(double amount, double whole)
{
	return whole > 0 ? amount / whole : 0;
}

/* A queue has its share once it holds that much of some resource. */
static int sample_queue(void *ctx, const struct lm_queue_stats *queue)
{
	struct tally *t = ctx;
	const json_t *known = json_object_get(t->index, queue->name);

	if (known)
		t->queues[json_integer_value(known)].shortfall +=
			fmax(report_part(&queue->share, &t->capacity) -
				     report_part(&queue->used, &t->capacity),
			     0);
	return 0;
}

static void close_sample(struct tally_row *row, int64_t elapsed_ms)
{
	row->shortfall_area += row->shortfall * (double)elapsed_ms;
	row->shortfall = 0;
}

struct queue_walk {
	struct lm_sched *s;
	lm_queue_fn fn;
	void *ctx;
};

static int walk_partition(void *ctx, const struct lm_partition_stats *partition)
{
	const struct queue_walk *walk = ctx;

	return lm_partition_queue_walk(walk->s, partition->name, walk->fn,
				       walk->ctx);
}

/* Visits a queue once in each partition that it has used. */
static void walk_queues(struct lm_sched *s, lm_queue_fn fn, void *ctx)
{
	lm_partition_walk(s, walk_partition,
			  &(struct queue_walk){ s, fn, ctx });
}

void tally_sample(struct tally *t, struct lm_sched *s, int64_t now_ms,
		  struct lm_stats *stats, bool lasting)
{
	double seconds = (double)now_ms / 1000;

	close_sample(&t->all, now_ms - t->sample_ms);
	for (size_t i = 0; t->by_queue && i < json_object_size(t->index); i++)
		close_sample(&t->queues[i], now_ms - t->sample_ms);
	t->sample_ms = now_ms;
	t->all.shortfall = stats->shortfall;
	t->capacity = stats->capacity;
	if (t->by_queue && stats->pending)
		walk_queues(s, sample_queue, t);

	if (!t->report ||
	    (!lasting && !report_wants_sample(t->report, seconds)))
		return;
	report_sample(t->report, seconds, stats);
	walk_queues(s, report_queue, t->report);
}

static void set_count(json_t *object, const char *key, uint64_t count)
{
	json_object_set_new(object, key, json_integer((json_int_t)count));
}

static void set_real(json_t *object, const char *key, double value)
{
	json_object_set_new(object, key, json_real(value));
}

static json_t *row_json(const struct tally *t, const struct tally_row *row,
			json_t *o)
{
	double placed =
		(double)(row->containers - row->grants[LM_NO_PREFERENCE]);

	set_count(o, "jobs", row->jobs);
	set_count(o, "jobs_finished", row->finished);
	set_count(o, "jobs_started", row->started);
	set_count(o, "jobs_timed", row->timed);
	set_count(o, "containers", row->containers);
	set_count(o, "preempted", row->preempted);
	set_real(o, "container_s",
		 (row->held_ms + (double)row->running * (double)t->sample_ms) /
			 1000);
	set_real(o, "lost_s", row->lost_ms / 1000);
	set_real(o, "node_local",
		 ratio((double)row->grants[LM_NODE_LOCAL], placed));
	set_real(o, "rack_local",
		 ratio((double)row->grants[LM_RACK_LOCAL], placed));
	set_real(o, "off_rack",
		 ratio((double)row->grants[LM_OFF_RACK], placed));
	set_real(o, "shortfall",
		 ratio(row->shortfall_area,
		       (double)(t->sample_ms - t->begin_ms)));
	set_real(o, "mean_job_s",
		 ratio(row->job_ms, (double)row->timed) / 1000);
	set_real(o, "mean_wait_s",
		 ratio(row->wait_ms, (double)row->started) / 1000);
	set_real(o, "max_wait_s", (double)row->max_wait_ms / 1000);
	set_real(o, "mean_bounded_slowdown",
		 ratio(row->slowdown, (double)row->timed));
	return o;
}

/* Of the resource that was busiest. */
static double utilization(const struct tally *t, const double *capacity,
			  double span_ms)
{
	double most = 0;

	for (int i = 0; i < LM_MAX_RESOURCES; i++) {
		double area = (double)t->used.v[i] * span_ms - t->used_debt[i];

		most = fmax(most, ratio(area, capacity[i] * span_ms));
	}
	return most;
}

static json_t *queues_json(const struct tally *t)
{
	json_t *queues = cli_must(json_array()), *at;
	const char *name;

	json_object_foreach(t->index, name, at)
		json_array_append_new(
			queues,
			row_json(t, &t->queues[json_integer_value(at)],
				 cli_must(json_pack("{so}", "name",
						    cli_json_string(name)))));
	return queues;
}

json_t *tally_json(const struct tally *t, const double *capacity,
		   int64_t end_ms)
{
	double span_ms = fmax((double)(end_ms - t->begin_ms), 0);
	json_t *o = row_json(t, &t->all, cli_must(json_object()));

	set_real(o, "utilization", utilization(t, capacity, span_ms));
	set_real(o, "makespan_s", span_ms / 1000);
	if (t->by_queue)
		json_object_set_new(o, "queues", queues_json(t));
	return o;
}
