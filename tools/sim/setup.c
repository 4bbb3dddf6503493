// SPDX-License-Identifier: Apache-2.0
/* From the options to a scheduler, a workload and a cluster. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "tools/record/settings.h"
#include "tools/sim/recorded.h"
#include "tools/sim/sim.h"
#include "tools/trace/grow.h"
#include "tools/trace/recorded.h"

#define BUILT_IN_NODES 400

/* The core warns when --set overrides a recorded setting, which is what it is for. */
static void log_line(void *ctx, enum lm_log_level level, const char *text)
{
	const struct sim *sim = ctx;

	if (level <= (sim->changing ? LM_LOG_ERROR : LM_LOG_WARNING))
		cli_warn("%s", text);
}

static int load_hadoop(struct sim *sim)
{
	const struct sim_options *o = sim->options;
	const struct lm_warning *warning;
	struct lm_error err;

	if (!o->allocations && !o->site)
		return CLI_OK;
	/* A recording has the queues that its jobs went to. */
	sim->places_jobs = o->allocations || !o->is_history;
	if (lm_hadoop_load(o->allocations, o->site, &sim->hadoop, &err) ||
	    lm_hadoop_apply(sim->hadoop, sim->sched, &err))
		return cli_fail("%s", err.text);
	for (size_t i = 0; (warning = lm_hadoop_warning(sim->hadoop, i)); i++)
		cli_warn("%s:%" PRId64 ": %s", warning->file, warning->line,
			 warning->text);
	return CLI_OK;
}

static int parse_size(struct sim *sim, const char *option, const char *text,
		      struct lm_res *size)
{
	struct lm_error err;

	if (!text)
		return CLI_OK;
	if (lm_res_parse(sim->sched, text, size, &err))
		return cli_usage("%s: %s", option, err.text);
	for (int i = 0; i < LM_MAX_RESOURCES; i++)
		if (size->v[i] > LM_MAX_AMOUNT)
			return cli_usage("%s: no amount may pass %" PRId64,
					 option, LM_MAX_AMOUNT);
	return CLI_OK;
}

static int create_scheduler(struct sim *sim)
{
	const struct sim_options *o = sim->options;
	struct lm_sched_opts opts = LM_INIT(lm_sched_opts, .picker = o->picker,
					    .log = log_line, .log_ctx = sim,
					    .flags = LM_SCHED_NO_THREAD |
						     LM_SCHED_MANUAL_CLOCK);
	int result = lm_sched_create(&opts, &sim->sched);
	struct lm_error err;

	if (result)
		return cli_fail("cannot create a scheduler: %s",
				strerror(-result));
	if (load_hadoop(sim))
		return CLI_FAILED;
	if (o->master_interval_ms > 0 && !o->site)
		sim_must(sim, lm_knobs_set, LM_LAYER_LIVE,
			 &(struct lm_setting){ "sched.slow_masters", "1" }, 1,
			 NULL, NULL);
	if (lm_knobs_set(sim->sched, LM_LAYER_LIVE, o->settings.list,
			 o->settings.nr, NULL, &err))
		return cli_usage("--set: %s", err.text);
	return CLI_OK;
}

/* Ten minutes of arrivals, a little more than the cluster can keep up with. */
static void generate(struct trace *t)
{
	struct trace_recipe recipe = { .tasks = 160,
				       .task_ms = 20000,
				       .span_ms = 600000,
				       .queues = 4,
				       .hot = 0.3,
				       .mixed = true };
	int64_t slots = 0;

	if (!t->nr_nodes)
		trace_add_nodes(t, BUILT_IN_NODES, 0);
	for (uint32_t i = 0; i < t->nr_nodes; i++)
		slots += MIN(t->nodes[i].capacity.v[LM_MEMORY_MB] / 1024,
			     t->nodes[i].capacity.v[LM_VCORES]);
	recipe.jobs =
		MIN(slots * recipe.span_ms / recipe.task_ms / recipe.tasks + 1,
		    LM_MAX_APPS);
	trace_generate(t, &recipe);
}

static void keep_settings(void *ctx, const Lm__Rec__Settings *settings)
{
	struct sim *sim = ctx;
	const struct history *h = sim->history;

	sim->changes = cli_must(reallocarray(sim->changes, sim->nr_changes + 1,
					     sizeof(*sim->changes)));
	sim->changes[sim->nr_changes] =
		(struct change){ sim->nr_changes ? h->now_ms - h->begin_ms : 0,
				 history_copy_settings(settings) };
	sim->nr_changes++;
}

void sim_change_settings(struct sim *sim)
{
	const struct change *change = &sim->changes[sim->changed++];
	const struct sim_options *o = sim->options;
	struct lm_error err;

	sim_enter(sim);
	sim->busy_ms = sim->now_ms;
	sim->changing = true;
	if (settings_apply(change->settings, o->allocations, o->site,
			   sim->sched, &err))
		cli_warn(
			"the settings that were recorded at %.0f s are not replayed: %s",
			(double)change->at_ms / 1000, err.text);
	sim->changing = false;
}

/* As CapacityScheduler's default calculator does, under which root's policy is fair. */
static bool counts_memory_alone(const struct sim *sim)
{
	if (!sim->options->allocations)
		return sim->history->memory_alone;
	return lm_hadoop_scheduler(sim->hadoop) == LM_HADOOP_CAPACITY &&
	       lm_hadoop_config(sim->hadoop)->queues->policy != LM_POLICY_DRF;
}

static int read_history(struct sim *sim, struct recorded_side *side,
			struct lm_error *err)
{
	static const struct history_ops ops = { .settings = keep_settings };
	const struct sim_options *o = sim->options;
	struct trace_replay replay = { o->slowdown, o->nodes, o->racks,
				       o->node_size };
	struct recorded recorded;
	int ret;

	sim->history = history_new();
	recorded_name_leaves(sim->history, sim->sched);
	history_watch(sim->history, &ops, sim);
	if (side)
		recorded_watch(&recorded, sim->history, side->report);
	ret = trace_read_history(sim->trace, sim->history, o->trace, &replay,
				 err);
	if (!ret && side && sim->history->from_log && !sim->hadoop)
		cli_warn(
			"a log lacks the queues' settings; give --allocations and --site");
	if (counts_memory_alone(sim))
		trace_count_memory_alone(sim->trace);
	if (side)
		side->figures = recorded_finish(&recorded);
	history_free(sim->history);
	sim->history = NULL;
	return ret;
}

static int read_trace(struct sim *sim, struct recorded_side *recorded,
		      struct lm_error *err)
{
	const struct sim_options *o = sim->options;
	struct trace *t = sim->trace;

	if (o->topology && trace_read_topology(t, o->topology, err))
		return -1;
	if (o->is_history)
		return read_history(sim, recorded, err);
	if (o->nodes)
		trace_add_nodes(t, o->nodes, o->racks);
	if (o->trace)
		return trace_read(t, o->trace, err);
	generate(t);
	return 0;
}

static int read_workload(struct sim *sim, struct recorded_side *recorded)
{
	const struct sim_options *o = sim->options;
	struct trace *t = sim->trace;
	struct lm_error err;
	const char *name;

	t->seed = o->seed;
	t->swim = o->swim;
	if (parse_size(sim, "--node-size", o->node_size, &t->node_size) ||
	    parse_size(sim, "--swim-task-size", o->swim_task_size,
		       &t->swim.task) ||
	    parse_size(sim, "--swim-master-size", o->swim_master_size,
		       &t->swim.master))
		return CLI_USAGE;
	for (int i = 0; (name = lm_resource_name(sim->sched, i)); i++)
		trace_resource(t, name);

	if (read_trace(sim, recorded, &err))
		return cli_fail("%s", err.text);
	return o->more_nodes ? trace_add_like(t, o->more_nodes, o->like) :
			       CLI_OK;
}

/* A replay on nodes that have no such label would otherwise start nothing. */
static const char *masters_partition(const struct sim *sim)
{
	const char *label = lm_hadoop_master_label(sim->hadoop);
	const struct trace *t = sim->trace;

	for (uint32_t i = 0; label && i < t->nr_nodes; i++)
		if (!strcmp(t->nodes[i].partition ?: "", label))
			return label;
	if (label)
		cli_warn(
			"yarn.node-labels.am.default-node-label-expression is ignored: no node has the label %s",
			label);
	return NULL;
}

static int name_places(struct sim *sim)
{
	const struct trace *t = sim->trace;
	struct master_places *places = &sim->places;
	int err = 0;

	places->trace = t;
	places->masters = masters_partition(sim);
	places->hosts = cli_must(calloc(t->nr_hosts, sizeof(uint32_t)));
	places->racks = cli_must(calloc(t->nr_racks, sizeof(uint32_t)));
	for (uint32_t i = 0; i < t->nr_hosts && !err; i++)
		err = lm_host_id(sim->sched, t->hosts[i].name,
				 &places->hosts[i]);
	for (uint32_t i = 0; i < t->nr_racks && !err; i++)
		err = lm_rack_id(sim->sched, t->racks[i].name,
				 &places->racks[i]);
	return err ? cli_fail("cannot name the hosts and racks: %s",
			      strerror(-err)) :
		     CLI_OK;
}

/* Queues are made on demand, but a partition that is missing now will never come. */
static void warn_of_missing_partitions(const struct sim *sim)
{
	const struct trace *t = sim->trace;
	char name[LM_MAX_NAME];

	for (size_t i = 0; i < sim->options->settings.nr; i++) {
		bool found = false;

		if (sscanf(sim->options->settings.list[i].name,
			   "partition.%255[^.]", name) != 1)
			continue;
		for (uint32_t j = 0; j < t->nr_partitions; j++)
			found |= !strcmp(t->partitions[j].name, name);
		if (!found)
			cli_warn("--set: there is no partition %s", name);
	}
}

static void warn_of_missing_use(const struct sim *sim)
{
	char value[LM_MAX_KNOB_VALUE] = "";

	lm_knob_get(sim->sched, "overcommit.enabled", value, NULL);
	if (!sim->trace->has_use && !strcmp(value, "1"))
		cli_warn(
			"overcommit can do nothing, as the workload does not say what its containers really use");
}

static int build_cluster(struct sim *sim)
{
	const struct trace *t = sim->trace;
	struct lm_error err;

	sim->nodes = cli_must(calloc(t->nr_nodes, sizeof(*sim->nodes)));
	sim->jobs = cli_must(calloc(t->nr_jobs, sizeof(*sim->jobs)));
	for (uint32_t i = 0; i < t->nr_jobs; i++) {
		sim->jobs[i].spec = &t->jobs[i];
		/* Nodes that cannot have labels leave a queue's default one nowhere to run. */
		if (!t->has_topology && !t->nr_partitions)
			t->jobs[i].partition = t->jobs[i].partition ?: "";
	}
	warn_of_missing_partitions(sim);
	warn_of_missing_use(sim);
	for (uint32_t i = 0; i < t->nr_resources; i++)
		if (lm_resource_define(sim->sched, t->resources[i]) != (int)i)
			return cli_fail("'%s' cannot be a resource's name",
					t->resources[i]);
	for (uint32_t i = 0; i < t->nr_partitions; i++)
		if (lm_partition_define(
			    sim->sched, t->partitions[i].name,
			    t->partitions[i].lends ? LM_PARTITION_LENDS : 0,
			    &err))
			return cli_fail("%s", err.text);
	for (uint32_t i = 0; i < t->nr_nodes; i++)
		if (node_set_up(sim, &sim->nodes[i]))
			return CLI_FAILED;
	return name_places(sim);
}

int sim_set_up(struct sim *sim, struct recorded_side *recorded)
{
	int status = create_scheduler(sim);

	status = status ?: read_workload(sim, recorded);
	return status ?: build_cluster(sim);
}

void sim_tear_down(struct sim *sim)
{
	for (uint32_t i = 0; i < sim->arrived; i++)
		job_free(&sim->jobs[i]);
	for (uint32_t i = 0; sim->nodes && i < sim->trace->nr_nodes; i++)
		free(sim->nodes[i].slots);
	free(sim->nodes);
	free(sim->jobs);
	free(sim->places.hosts);
	free(sim->places.racks);
	free(sim->timers.heap);
	master_asks_free(&sim->asks);
	for (uint32_t i = 0; i < sim->nr_changes; i++)
		history_free_settings(sim->changes[i].settings);
	free(sim->changes);
	json_decref(sim->failed);
	tally_exit(&sim->tally);
	trace_free(sim->trace);
	lm_beat_free(&sim->beat);
	lm_beat_free(&sim->reply);
	if (sim->hadoop)
		lm_hadoop_free(sim->hadoop);
	if (sim->sched)
		lm_sched_destroy(sim->sched);
}
