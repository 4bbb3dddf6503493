// SPDX-License-Identifier: Apache-2.0
/* A run's progress, and its result as figures and as sentences. */
#include <inttypes.h>
#include <math.h>
#include <stdarg.h>

#include "tools/sim/sim.h"

#define JOBS_SHOWN 10

void summary_progress(struct sim *sim)
{
	const struct tally_row *all = &sim->tally.all;
	int64_t until_ms = sim->options->until_ms;

	if (!progress_is_due(&sim->progress))
		return;
	progress_show(&sim->progress,
		      fmax((double)all->containers /
				   fmax((double)sim->trace->nr_tasks, 1),
			   (double)sim->now_ms / fmax((double)until_ms, 1)),
		      "%" PRId64 " s  %" PRIu64 "/%u jobs", sim->now_ms / 1000,
		      all->finished, sim->trace->nr_jobs);
}

static double capacity(const struct trace *t, uint32_t resource)
{
	double sum = 0;

	for (uint32_t i = 0; i < t->nr_nodes; i++)
		sum += (double)t->nodes[i].capacity.v[resource];
	return sum;
}

/* Adds the mean of a @size that lasts from @since_ms until @until_ms. */
static void add_mean(const struct sim *sim, int64_t end_ms, int64_t since_ms,
		     int64_t until_ms, const struct lm_res *size, double *means)
{
	double from = (double)sim->tally.begin_ms, to = (double)end_ms;
	double there = fmin((double)until_ms, to) -
		       fmax((double)since_ms, from);

	for (int r = 0; there > 0 && r < LM_MAX_RESOURCES; r++)
		means[r] += (double)size->v[r] * (there / (to - from));
}

/* The mean of each resource, from the first submission until @end_ms. */
static void mean_capacity(const struct sim *sim, int64_t end_ms, double *means)
{
	for (uint32_t i = 0; i < sim->trace->nr_nodes; i++) {
		const struct trace_node *node = &sim->trace->nodes[i];
		int64_t until_ms = node->leaves_ms ?: NEVER;

		if (!node->nr_steps)
			add_mean(sim, end_ms, node->joins_ms, until_ms,
				 &node->capacity, means);
		for (uint32_t j = node->nr_steps; j--;
		     until_ms = node->steps[j].at_ms)
			add_mean(sim, end_ms, node->steps[j].at_ms, until_ms,
				 &node->steps[j].capacity, means);
	}
}

static json_t *explain_left(struct sim *sim, enum sim_end end)
{
	json_t *stuck = cli_must(json_array());

	for (uint32_t i = 0; sim->end == end && i < sim->arrived; i++) {
		const struct job *job = &sim->jobs[i];
		struct lm_why why;

		if (!job->master ||
		    lm_explain(sim->sched, job_id(sim, job), &why))
			continue;
		json_array_append_new(
			stuck,
			json_pack("{so so ss so}", "job",
				  cli_json_string(job->spec->id), "queue",
				  cli_json_string(job->queue), "reason",
				  lm_reason_name((int)why.reason), "text",
				  cli_json_string(why.text)));
	}
	return stuck;
}

static json_t *work_out(struct sim *sim)
{
	const struct meter *meter = &sim->meter;
	const struct trace *t = sim->trace;
	json_int_t bytes = (json_int_t)fmin(sim->cross_rack_bytes, 0x1p62);
	double cpu_s = (double)meter->cpu_ns / 1e9;
	/* The CPU clock is too slow to read at each call, so apportion it. */
	double inside = (double)meter->inside_ns /
			fmax((double)meter->wall_ns, 1);
	json_t *figures = cli_must(
		json_pack("{ss sI}", "scheduler",
			  sim_scheduler_names[sim->options->picker], "nodes",
			  (json_int_t)(t->nr_nodes - t->nr_away)));
	int64_t end_ms = sim->end == SIM_UNTIL ? sim->now_ms :
						 sim->tally.last_event_ms;
	double capacities[LM_MAX_RESOURCES] = { 0 };

	mean_capacity(sim, end_ms, capacities);
	json_object_update_new(figures,
			       tally_json(&sim->tally, capacities, end_ms));
	json_object_update_new(
		figures,
		cli_must(json_pack(
			"{sI sI so sf sf so so sO}", "jobs",
			(json_int_t)t->nr_jobs, "containers_failed",
			(json_int_t)sim->containers_failed, "cross_rack_bytes",
			t->has_bytes ? json_integer(bytes) : json_null(),
			"scheduler_cpu_s", cpu_s * inside, "replay_cpu_s",
			cpu_s, "stuck", explain_left(sim, SIM_STUCK), "waiting",
			explain_left(sim, SIM_UNTIL), "failed", sim->failed)));
	use_add_figures(sim, figures);
	return figures;
}

static double figure(const json_t *figures, const char *key)
{
	return json_number_value(json_object_get(figures, key));
}

/* One line of the summary, for the terminal and the report alike. */
CLI_PRINTF(3)
static void fact(const struct summary *to, const char *label,
		 const char *format, ...)
{
	char text[512];
	va_list args;

	va_start(args, format);
	vsnprintf(text, sizeof(text), format, args);
	va_end(args);
	if (!to->json)
		cli_printf(stdout, "%-12s %s\n", label, text);
	if (to->report)
		report_fact(to->report, label, "%s", text);
}

static const char *plural(uint64_t nr)
{
	return nr == 1 ? "" : "s";
}

static void describe_input(const struct sim *sim, const struct summary *to)
{
	const struct trace *t = sim->trace;
	uint32_t racks = 0;

	for (uint32_t i = 0; i < t->nr_racks; i++)
		racks += !!t->racks[i].nr_hosts;
	fact(to, "Workload", "%s: %u job%s, %" PRIu64 " task%s", t->format,
	     t->nr_jobs, plural(t->nr_jobs), t->nr_tasks, plural(t->nr_tasks));
	fact(to, "Cluster", "%u node%s in %u rack%s: %.0f mb, %.0f vcores",
	     t->nr_nodes, plural(t->nr_nodes), racks, plural(racks),
	     capacity(t, LM_MEMORY_MB), capacity(t, LM_VCORES));
	if (t->nr_away)
		fact(to, "At once", "at most %u of those nodes",
		     t->nr_nodes - t->nr_away);
	fact(to, "Scheduler", "%s", sim_scheduler_names[sim->options->picker]);
}

static void describe_result(const struct sim *sim, const struct summary *to,
			    const json_t *f)
{
	const struct tally_row *all = &sim->tally.all;

	fact(to, "Finished", "%" PRIu64 " of %u jobs in %.1f s%s",
	     all->finished, sim->trace->nr_jobs, figure(f, "makespan_s"),
	     sim->end == SIM_UNTIL ? ", stopped by --until" : "");
	fact(to, "Containers", "%" PRIu64 " granted, %" PRIu64 " preempted",
	     all->containers, all->preempted);
	if (sim->containers_failed)
		fact(to, "Failed", "%" PRIu64 " container%s",
		     sim->containers_failed, plural(sim->containers_failed));
	if (all->containers > all->grants[LM_NO_PREFERENCE])
		fact(to, "Locality",
		     "%.1f%% node, %.1f%% rack, %.1f%% off-rack",
		     100 * figure(f, "node_local"),
		     100 * figure(f, "rack_local"),
		     100 * figure(f, "off_rack"));
	if (sim->trace->has_bytes)
		fact(to, "Cross-rack", "%.1f GiB of input",
		     sim->cross_rack_bytes / 0x1p30);
	fact(to, "Utilization", "%.1f%%", 100 * figure(f, "utilization"));
	if (json_object_get(f, "real_use"))
		fact(to, "Real use",
		     "%.1f%% of memory; at most %.1f%% of a node's, and over it %.2f%% of the time",
		     100 * figure(f, "real_use"), 100 * figure(f, "peak_use"),
		     100 * figure(f, "overload"));
	fact(to, "Shortfall", "%.2f%% of the cluster was owed and not held",
	     100 * figure(f, "shortfall"));
	if (all->finished)
		fact(to, "Job time", "mean %.1f s, bounded slowdown %.2f",
		     figure(f, "mean_job_s"),
		     figure(f, "mean_bounded_slowdown"));
	if (all->started)
		fact(to, "Wait", "mean %.1f s, longest %.1f s",
		     figure(f, "mean_wait_s"), figure(f, "max_wait_s"));
	fact(to, "CPU", "%.2f s in the scheduler, %.2f s in the whole replay",
	     figure(f, "scheduler_cpu_s"), figure(f, "replay_cpu_s"));
}

static void note(const struct summary *to, const char *text)
{
	if (to->json)
		cli_warn("%s", text);
	else
		cli_printf(stdout, "%s\n", text);
	if (to->report)
		report_note(to->report, "%s", text);
}

static void describe_edges(const struct trace *t, const struct summary *to)
{
	uint32_t nr = 0;

	for (uint32_t i = 0; i < t->nr_jobs; i++)
		nr += t->jobs[i].began_unseen || t->jobs[i].ends_unseen;
	if (nr)
		fact(to, "Seen in part", "%u job%s, left out of job times", nr,
		     plural(nr));
}

static void list_jobs(const struct summary *to, const json_t *jobs,
		      const char *fate)
{
	size_t nr = json_array_size(jobs);
	char text[sizeof(struct lm_why) + 2 * LM_MAX_NAME];

	for (size_t i = 0; i < nr && i < JOBS_SHOWN; i++) {
		const json_t *job = json_array_get(jobs, i);

		snprintf(text, sizeof(text), "%s %s %s: %s",
			 to->versus ? "With --versus, job" : "Job",
			 json_string_value(json_object_get(job, "job")), fate,
			 json_string_value(json_object_get(job, "text")));
		note(to, text);
	}
	if (nr > JOBS_SHOWN) {
		snprintf(text, sizeof(text),
			 "... and %zu more, which --json lists.",
			 nr - JOBS_SHOWN);
		note(to, text);
	}
}

void summary_recorded(const json_t *figures, struct report *report, bool json)
{
	const char *name =
		json_string_value(json_object_get(figures, "scheduler"));

	if (name)
		fact(&(struct summary){ report, json, true, false }, "Recorded",
		     "under %s", name);
}

json_t *summary_make(struct sim *sim, const struct summary *to)
{
	json_t *figures = work_out(sim);

	if (to->versus)
		fact(to, "Versus", "%s", sim->options->versus);
	else
		describe_input(sim, to);
	if (!to->compared)
		describe_result(sim, to, figures);
	else if (!to->versus)
		describe_edges(sim->trace, to);
	list_jobs(to, sim->failed, "failed");
	list_jobs(to, json_object_get(figures, "stuck"), "is stuck");
	return figures;
}
