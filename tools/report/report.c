// SPDX-License-Identifier: Apache-2.0
/* Gathers a run into a fixed number of buckets, which widen as it goes on. */
#include <math.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include "tools/report/data.h"

#define FIRST_BUCKET_S	   0.125
#define SAMPLES_PER_BUCKET 8

struct report *report_new(const char *title)
{
	struct report *r = cli_must(calloc(1, sizeof(*r)));

	r->title = cli_json_string(title);
	r->verdicts = cli_must(json_array());
	r->facts = cli_must(json_array());
	r->notes = cli_must(json_array());
	r->tables = cli_must(json_array());
	r->marks = cli_must(json_array());
	r->queue_index = cli_must(json_object());
	r->bucket_s = FIRST_BUCKET_S;
	return r;
}

void report_free(struct report *r)
{
	if (!r)
		return;
	for (size_t i = 0; i < r->nr_queues; i++)
		free(r->queues[i]);
	json_decref(r->title);
	json_decref(r->verdicts);
	json_decref(r->facts);
	json_decref(r->notes);
	json_decref(r->tables);
	json_decref(r->marks);
	json_decref(r->queue_index);
	free(r);
}

void report_without_shares(struct report *r)
{
	r->without_shares = true;
}

__attribute__((format(printf, 1, 0))) static json_t *sentence(
	const char *format, va_list args)
{
	char text[2048];

	vsnprintf(text, sizeof(text), format, args);
	return cli_json_string(text);
}

void report_fact(struct report *r, const char *label, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	json_array_append_new(r->facts,
			      json_pack("[oo]", cli_json_string(label),
					sentence(format, args)));
	va_end(args);
}

void report_note(struct report *r, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	json_array_append_new(r->notes, sentence(format, args));
	va_end(args);
}

void report_verdict(struct report *r, json_t *verdict)
{
	json_array_append_new(r->verdicts, verdict);
}

void report_table(struct report *r, json_t *table)
{
	json_array_append_new(r->tables, table);
}

void report_mark(struct report *r, double seconds, const char *label)
{
	if (json_array_size(r->marks) == MAX_MARKS)
		r->marks_dropped = true;
	else
		json_array_append_new(r->marks,
				      json_pack("[fo]", seconds,
						cli_json_string(label)));
}

/* What a step in time does to every series. */
struct step {
	int doublings;
	double from; /* in buckets, after the doublings */
	double to;
	double bucket_s;
};

static void extend(struct series *s, const struct step *step)
{
	for (int n = 0; n < step->doublings; n++) {
		for (size_t i = 0; i < BUCKETS / 2; i++)
			s->area[i] = s->area[2 * i] + s->area[2 * i + 1];
		memset(s->area + BUCKETS / 2, 0, sizeof(s->area) / 2);
	}
	for (int i = (int)step->from; s->value && i < step->to; i++)
		s->area[i] += s->value * step->bucket_s *
			      (fmin(step->to, i + 1) - fmax(step->from, i));
	s->value = 0;
}

static void advance(struct report *r, double seconds)
{
	struct step step = { 0 };

	while ((seconds - r->begin_s) / r->bucket_s > BUCKETS) {
		r->bucket_s *= 2;
		step.doublings++;
	}
	step.bucket_s = r->bucket_s;
	step.from = (r->last_s - r->begin_s) / r->bucket_s;
	step.to = (seconds - r->begin_s) / r->bucket_s;

	extend(&r->used, &step);
	extend(&r->shortfall, &step);
	for (size_t i = 0; i < ARRAY_SIZE(r->grants); i++)
		extend(&r->grants[i], &step);
	for (size_t i = 0; i < r->nr_queues; i++) {
		extend(&r->queues[i]->used, &step);
		extend(&r->queues[i]->share, &step);
	}
	r->last_s = seconds;
}

double report_part(const struct lm_res *res, const struct lm_res *capacity)
{
	double most = 0;

	for (int i = 0; i < LM_MAX_RESOURCES; i++)
		if (capacity->v[i] > 0)
			most = fmax(most,
				    (double)res->v[i] / (double)capacity->v[i]);
	return most;
}

void report_sample(struct report *r, double seconds,
		   const struct lm_stats *stats)
{
	if (!r->sampled)
		r->begin_s = r->last_s = seconds;
	r->sampled = true;

	/* A rate belongs to the time that has passed. A restart counts anew. */
	for (size_t i = 0; seconds > r->last_s && i < ARRAY_SIZE(r->grants);
	     i++) {
		uint64_t now = stats->grants[i], before = r->last.grants[i];

		r->grants[i].value =
			(double)(now - (now < before ? 0 : before)) /
			(seconds - r->last_s);
	}
	advance(r, fmax(seconds, r->last_s));
	r->last = *stats;
	r->used.value = report_part(&stats->used, &stats->capacity);
	r->shortfall.value = stats->shortfall;
}

bool report_wants_sample(const struct report *r, double seconds)
{
	return !r->sampled ||
	       seconds >= r->last_s + r->bucket_s / SAMPLES_PER_BUCKET;
}

static struct queue_series *find_queue(struct report *r, const char *name)
{
	json_t *index = json_object_get(r->queue_index, name);
	struct queue_series *queue;

	if (index)
		return r->queues[json_integer_value(index)];
	if (r->nr_queues == MAX_QUEUES) {
		r->queues_dropped = true;
		return NULL;
	}
	queue = cli_must(calloc(1, sizeof(*queue)));
	snprintf(queue->name, sizeof(queue->name), "%s", name);
	json_object_set_new_nocheck(r->queue_index, name,
				    json_integer((json_int_t)r->nr_queues));
	r->queues[r->nr_queues++] = queue;
	return queue;
}

int report_queue(void *report, const struct lm_queue_stats *queue)
{
	struct report *r = report;
	double used = report_part(&queue->used, &r->last.capacity);
	double share = report_part(&queue->share, &r->last.capacity);
	struct queue_series *series;

	/* Root is the cluster, which has a chart of its own. */
	if ((!used && !share) || !strcmp(queue->name, "root"))
		return 0;
	series = find_queue(r, queue->name);
	if (series) {
		series->used.value += used;
		series->share.value += share;
	}
	return 0;
}

static void histogram_add(struct histogram *h, uint64_t value, uint64_t count)
{
	lm_histogram_add(&h->buckets, value, count);
	h->total += count;
	if (count && h->max < value)
		h->max = value;
}

double histogram_quantile(const struct histogram *h, double part)
{
	return fmin((double)lm_histogram_quantile(&h->buckets, part),
		    (double)h->max);
}

void report_wait(struct report *r, uint64_t ms)
{
	histogram_add(&r->waits, ms, 1);
}

void report_latency(struct report *r, uint64_t ns, uint64_t count)
{
	histogram_add(&r->latency, ns, count);
}
