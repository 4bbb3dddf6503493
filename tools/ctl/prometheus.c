// SPDX-License-Identifier: Apache-2.0
/* Prometheus's text exposition format. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "tools/ctl/view.h"

/* Bounds from 1 us to 1 s, which are edges of the server's finer buckets. */
#define FIRST_BOUND_NS (UINT64_C(1) << 10)
#define LAST_BOUND_NS  (UINT64_C(1) << 30)

/* If @partition is set, its samples have that label. */
struct metric {
	char name[64];
	const char *partition;
};

static struct metric declare(const char *scope, const char *name,
			     const char *type, const char *help)
{
	struct metric metric = { 0 };

	snprintf(metric.name, sizeof(metric.name), "leftmost_%s%s%s", scope,
		 name, strcmp(type, "counter") ? "" : "_total");
	printf("# HELP %s %s\n", metric.name, help);
	printf("# TYPE %s %s\n", metric.name, type);
	return metric;
}

static void print_label(char opener, const char *label, const char *value)
{
	char *clean = ctl_escape(value, false);

	printf("%c%s=\"", opener, label);
	for (const char *c = clean; *c; c++) {
		if (*c == '"' || *c == '\\')
			putchar('\\');
		putchar(*c);
	}
	putchar('"');
	free(clean);
}

/* Prints a sample up to its value. @queue and @label may be NULL. */
static void start_sample(const struct metric *metric,
			 const Lm__V1__Queue *queue, const char *label,
			 const char *value)
{
	const char *const labels[][2] = { { "partition", metric->partition },
					  { "queue",
					    queue ? queue->name : NULL },
					  { label, value } };
	char opener = '{';

	fputs(metric->name, stdout);
	for (size_t i = 0; i < ARRAY_SIZE(labels); i++) {
		if (!labels[i][1])
			continue;
		print_label(opener, labels[i][0], labels[i][1]);
		opener = ',';
	}
	fputs(opener == ',' ? "} " : " ", stdout);
}

/* Prometheus's rules allow no "_mb" in a name, and all memory is in MB anyway. */
static struct metric declare_field(const char *scope, const struct field *field)
{
	char *name = strdupa(field->name), *unit = strrchr(name, '_');

	if (unit && !strcmp(unit, "_mb"))
		*unit = '\0';
	return declare(scope, name,
		       field->type == COUNTER ? "counter" : "gauge",
		       field->help);
}

static void print_field(const struct metric *metric, const struct field *field,
			const Lm__V1__Stats *stats,
			const ProtobufCMessage *message)
{
	const Lm__V1__Queue *queue =
		message->descriptor == &lm__v1__queue__descriptor ?
			(const void *)message :
			NULL;

	if (field->type != AMOUNT) {
		start_sample(metric, queue, NULL, NULL);
		printf("%" PRIu64 "\n", field_number(field, message));
		return;
	}
	for (size_t i = 0; i < stats->n_resources; i++) {
		int64_t amount = field_amount(field, message, i);

		start_sample(metric, queue, "resource", stats->resources[i]);
		if (amount == LM_UNLIMITED)
			puts("+Inf");
		else
			printf("%" PRId64 "\n", amount);
	}
}

static void print_grants(const struct metric *metric,
			 const Lm__V1__Stats *stats, const Lm__V1__Queue *queue)
{
	for (size_t i = 0; i < NR_LOCALITIES; i++) {
		start_sample(metric, queue, "locality", locality_names[i]);
		printf("%" PRIu64 "\n", queue ? ENTRY(queue, grants, i) :
						ENTRY(stats, grants, i));
	}
}

static void print_heartbeats(const Lm__V1__Histogram *histogram)
{
	struct metric metric = declare("", "heartbeat_seconds", "histogram",
				       "Time that a heartbeat takes.");
	uint64_t seen = 0;
	size_t i = 0;

	for (uint64_t ns = FIRST_BOUND_NS; ns <= LAST_BOUND_NS; ns *= 4) {
		for (; i < histogram->n_highest && histogram->highest[i] < ns;
		     i++)
			seen += ENTRY(histogram, counts, i);
		printf("%s_bucket{le=\"%.10g\"} %" PRIu64 "\n", metric.name,
		       ns / 1e9, seen);
	}
	for (; i < histogram->n_counts; i++)
		seen += histogram->counts[i];
	printf("%s_bucket{le=\"+Inf\"} %" PRIu64 "\n", metric.name, seen);
	printf("%s_sum %.9f\n", metric.name, histogram->sum / 1e9);
	printf("%s_count %" PRIu64 "\n", metric.name, seen);
}

static void print_cluster(const Lm__V1__Stats *stats)
{
	struct metric metric;

	for (const struct field *field = cluster_fields; field->name; field++) {
		metric = declare_field("", field);
		print_field(&metric, field, stats, &stats->base);
	}
	metric = declare("", "shortfall_ratio", "gauge",
			 "The part of the cluster that is owed and not held.");
	printf("%s %g\n", metric.name, stats->shortfall);
	metric = declare("", "grants", "counter", "Containers granted.");
	print_grants(&metric, stats, NULL);
	print_heartbeats(stats->heartbeat_ns);
}

static void print_mode(const struct snapshot *snapshot)
{
	printf("%s %d\n",
	       declare("", "enabled", "gauge",
		       "0 if the stock scheduler decides.")
		       .name,
	       !!snapshot->stats);
	printf("%s %d\n",
	       declare("", "reload_failed", "gauge",
		       "1 if the last reload of the files failed.")
		       .name,
	       !!reload_error(snapshot));
}

static void print_states(const struct snapshot *snapshot)
{
	struct metric metric = declare("queue_", "state", "gauge",
				       "1 for the state that it is in.");

	for (size_t i = 0; i < snapshot->nr_queues; i++) {
		for (size_t state = 0; state < NR_STATES; state++) {
			start_sample(&metric, snapshot->queues[i], "state",
				     state_names[state]);
			printf("%d\n", snapshot->queues[i]->state == state);
		}
	}
}

/* Raises the entries of @app's queue, and of those above it, to its wait. */
static void note_wait(json_t *longest, const Lm__V1__App *app)
{
	char *queue = cli_must(strdup(app->queue));

	for (char *end = queue + strlen(queue); end;
	     end = strrchr(queue, '.')) {
		*end = '\0';
		if ((uint64_t)json_integer_value(
			    json_object_get(longest, queue)) < app->waiting_ms)
			json_object_set_new_nocheck(
				longest, queue, json_integer(app->waiting_ms));
	}
	free(queue);
}

static void print_waits(const struct snapshot *snapshot,
			const Lm__V1__Reply *apps)
{
	struct metric metric = declare(
		"queue_", "longest_wait_seconds", "gauge",
		"The longest that an application in it has now gone without a container that it wants.");
	json_t *longest = cli_must(json_object());

	for (size_t i = 0; i < apps->n_apps; i++)
		note_wait(longest, apps->apps[i]);
	for (size_t i = 0; i < snapshot->nr_queues; i++) {
		const Lm__V1__Queue *queue = snapshot->queues[i];

		start_sample(&metric, queue, NULL, NULL);
		printf("%.3f\n", json_integer_value(json_object_get(
					 longest, queue->name)) /
					 1e3);
	}
	json_decref(longest);
}

/* They have names of their own, so that a sum over the queues' series stays true. */
static void print_partitions(const struct snapshot *snapshot)
{
	const struct partition *all = snapshot->partitions,
			       *end = all + snapshot->nr_partitions;

	for (const struct field *field = partition_fields; field->name;
	     field++) {
		struct metric metric = declare_field("partition_", field);

		for (const struct partition *p = all; p < end; p++) {
			metric.partition = p->totals->name;
			print_field(&metric, field, snapshot->stats,
				    &p->totals->base);
		}
	}
	for (const struct field *field = queue_fields; field->name; field++) {
		struct metric metric = declare_field("partition_queue_", field);

		for (const struct partition *p = all; p < end; p++) {
			metric.partition = p->totals->name;
			for (size_t i = 0; i < p->reply->n_queues; i++)
				print_field(&metric, field, snapshot->stats,
					    &p->reply->queues[i]->base);
		}
	}
}

void print_prometheus(const struct snapshot *snapshot,
		      const Lm__V1__Reply *apps)
{
	Lm__V1__Queue *const *queues = snapshot->queues;
	const Lm__V1__Stats *stats = snapshot->stats;
	struct metric metric;

	print_mode(snapshot);
	if (!stats)
		return;
	print_cluster(stats);
	if (snapshot->nr_partitions)
		print_partitions(snapshot);
	print_states(snapshot);
	if (apps)
		print_waits(snapshot, apps);
	for (const struct field *field = queue_fields; field->name; field++) {
		metric = declare_field("queue_", field);
		for (size_t i = 0; i < snapshot->nr_queues; i++)
			print_field(&metric, field, stats, &queues[i]->base);
	}
	metric = declare("queue_", "weight", "gauge", "Its weight.");
	for (size_t i = 0; i < snapshot->nr_queues; i++) {
		start_sample(&metric, queues[i], NULL, NULL);
		printf("%g\n", queues[i]->weight);
	}
	metric = declare("queue_", "grants", "counter", "Containers granted.");
	for (size_t i = 0; i < snapshot->nr_queues; i++)
		print_grants(&metric, stats, queues[i]);
}
