// SPDX-License-Identifier: Apache-2.0
/* The summary and the table of queues, for status and for top. */
#include <inttypes.h>
#include <string.h>

#include "tools/ctl/view.h"

/* Grants in the period shown, by locality. */
struct grants {
	double by[NR_LOCALITIES];
	double all;
};

#define GRANTS_SINCE(now, before)                        \
	grants_since((now)->grants, (now)->n_grants,     \
		     (before) ? (before)->grants : NULL, \
		     (before) ? (before)->n_grants : 0)

static struct grants grants_since(const uint64_t *now, size_t nr_now,
				  const uint64_t *before, size_t nr_before)
{
	struct grants grants = { 0 };

	for (size_t i = 0; i < nr_now && i < NR_LOCALITIES; i++) {
		uint64_t earlier = i < nr_before ? before[i] : 0;

		grants.by[i] = now[i] > earlier ? now[i] - earlier : 0;
		grants.all += grants.by[i];
	}
	return grants;
}

/* The part of the grants with a preference that had @locality. */
static struct cell locality_cell(const struct grants *grants, int locality)
{
	double base = grants->all - grants->by[LM__V1__LOCALITY__NO_PREFERENCE];
	struct cell cell = { "-" };

	if (base > 0)
		snprintf(cell.text, sizeof(cell.text), "%.1f%%",
			 100 * grants->by[locality] / base);
	return cell;
}

/* What to multiply a count by: 1 for totals. */
static double per_second(const struct snapshot *now,
			 const struct snapshot *before)
{
	if (!before)
		return 1;
	return 1e3 / (now->stats->uptime_ms - before->stats->uptime_ms ?: 1);
}

static void print_use(FILE *out, const Lm__V1__Stats *stats)
{
	fprintf(out, "%" PRIu64 " nodes, %.1f%% used (", stats->nodes,
		100 * CLUSTER_PART(stats, stats, used));
	for (size_t i = 0; i < stats->n_resources; i++)
		cli_printf(out, "%s%" PRId64 "/%" PRId64 " %s", i ? ", " : "",
			   ENTRY(stats, used, i), ENTRY(stats, capacity, i),
			   i ? stats->resources[i] : "MB");
	fputc(')', out);
}

static void print_cluster(FILE *out, const Lm__V1__Stats *stats)
{
	fputs("Cluster:    ", out);
	print_use(out, stats);
	fprintf(out,
		"\nWork:       %" PRIu64 " apps, %" PRIu64
		" containers, %" PRIu64 " pending, %.1f%% shortfall\n",
		stats->apps, stats->containers, stats->pending,
		100 * stats->shortfall);
	fprintf(out,
		"Waiting:    %" PRIu64 " reservations, %" PRIu64
		" gangs, %" PRIu64 " paused tasks; %" PRIu64
		" preempted so far\n",
		stats->reservations, stats->waiting_gangs, stats->paused,
		stats->preempted);
}

void text_summary(FILE *out, const struct snapshot *now,
		  const struct snapshot *before)
{
	const Lm__V1__Stats *old = before ? before->stats : NULL;
	const Lm__V1__Stats *stats = now->stats;
	struct grants grants = GRANTS_SINCE(stats, old);
	double scale = per_second(now, before);
	const char *unit = before ? "/s" : "";

	print_cluster(out, stats);
	if (shows_real_use(stats))
		text_real_use(out, stats);
	fprintf(out, "Grants:     %.0f%s", grants.all * scale, unit);
	if (grants.all > grants.by[LM__V1__LOCALITY__NO_PREFERENCE])
		fprintf(out, "; %s node-local, %s rack-local",
			locality_cell(&grants, LM__V1__LOCALITY__NODE_LOCAL)
				.text,
			locality_cell(&grants, LM__V1__LOCALITY__RACK_LOCAL)
				.text);
	fprintf(out, "\nHeartbeats: %.0f%s",
		(stats->heartbeats - (old ? old->heartbeats : 0)) * scale,
		unit);
	if (heartbeat_us(stats, old, 1) > 0)
		fprintf(out,
			"; latency p50 %.1f us, p99 %.1f us, p99.9 %.1f us",
			heartbeat_us(stats, old, 0.5),
			heartbeat_us(stats, old, 0.99),
			heartbeat_us(stats, old, 0.999));
	fputc('\n', out);
}

/* Both lists are in the same order, so the search starts at the last match. */
static const Lm__V1__Queue *find_queue(const struct snapshot *snapshot,
				       const char *name, size_t *cursor)
{
	for (size_t i = 0; snapshot && i < snapshot->nr_queues; i++) {
		size_t at = (*cursor + i) % snapshot->nr_queues;

		if (!strcmp(snapshot->queues[at]->name, name)) {
			*cursor = at;
			return snapshot->queues[at];
		}
	}
	return NULL;
}

/* "#" is held within the share, "+" beyond it, and "." is owed. */
static void print_bar(FILE *out, double used, double share, int width)
{
	for (int i = 0; i < width; i++) {
		double at = (i + 0.5) / width;

		fputc(" .+#"[2 * (at < used) + (at < share)], out);
	}
	fputs(width ? " " : "", out);
}

static void print_queue(FILE *out, const Lm__V1__Stats *stats,
			const Lm__V1__Queue *queue, const Lm__V1__Queue *old,
			double scale, int bar_width)
{
	struct grants grants = GRANTS_SINCE(queue, old);
	double share = CLUSTER_PART(stats, queue, share);
	double used = CLUSTER_PART(stats, queue, used);

	fprintf(out,
		"%6.4g %5" PRIu64 " %7" PRIu64 " %6s %8.0f %5.1f%% %5.1f%% ",
		queue->weight, queue->apps, queue->pending,
		locality_cell(&grants, LM__V1__LOCALITY__NODE_LOCAL).text,
		grants.all * scale, 100 * share, 100 * used);
	print_bar(out, used, share, bar_width);
	cli_printf(out, "%s", queue->name);
	if (strcmp(queue->policy, "fair") != 0)
		cli_printf(out, " (%s)", queue->policy);
	if (queue->state != LM__V1__QUEUE__STATE__RUNNING)
		fprintf(out, " [%s]", state_name(queue));
	fputc('\n', out);
}

static void print_queues(FILE *out, const struct snapshot *now,
			 const struct snapshot *before, double scale,
			 int bar_width)
{
	size_t cursor = 0;

	for (size_t i = 0; i < now->nr_queues; i++)
		print_queue(out, now->stats, now->queues[i],
			    find_queue(before, now->queues[i]->name, &cursor),
			    scale, bar_width);
}

static void print_partition(FILE *out, const Lm__V1__Partition *totals,
			    const Lm__V1__Stats *stats)
{
	if (*totals->name)
		cli_printf(out, "Partition %s (%s): ", totals->name,
			   totals->lends ? "lends" : "exclusive");
	else
		fputs("No label: ", out);
	print_use(out, stats);
	if (totals->guests)
		fprintf(out, ", %" PRIu64 " guests", totals->guests);
	fputc('\n', out);
}

void text_queues(FILE *out, const struct snapshot *now,
		 const struct snapshot *before, int bar_width)
{
	double scale = per_second(now, before);

	fprintf(out,
		"WEIGHT  APPS PENDING  LOCAL %8s  SHARE   USED %-*sQUEUE\n",
		before ? "GRANTS/S" : "GRANTS", bar_width ? bar_width + 1 : 0,
		bar_width ? ".OWED +OVER" : "");
	if (!now->nr_partitions)
		print_queues(out, now, before, scale, bar_width);
	for (size_t i = 0; i < now->nr_partitions; i++) {
		Lm__V1__Stats stats, old_stats;
		struct snapshot one = snapshot_narrow(now, i, &stats),
				old = { 0 };

		if (before && i < before->nr_partitions)
			old = snapshot_narrow(before, i, &old_stats);
		print_partition(out, now->partitions[i].totals, &stats);
		print_queues(out, &one, &old, scale, bar_width);
	}
}
