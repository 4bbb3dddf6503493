// SPDX-License-Identifier: Apache-2.0
/* Traces in the format of Hadoop's Scheduler Load Simulator, with our keys. */

#include "tools/trace/source.h"

#define MAX_ID (INT64_C(1) << 53)

enum { AM_MAPREDUCE, AM_STREAM, AM_DAG };

static const char *const am_types[] = { "mapreduce", "stream", "dag", NULL };
static const char *const task_types[] = { "map", "reduce", NULL };
static const char *const execution_types[] = { "GUARANTEED", "OPPORTUNISTIC",
					       NULL };

static const char *const job_keys[] = {
	"am.type",   "job.start.ms", "job.end.ms",   "job.queue.name",
	"job.id",    "job.user",     "job.count",    "job.label.expression",
	"job.tasks", "job.gang",     "job.limit.ms", "job.priority",
	"job.kind",  "num.nodes",    "num.racks",    "am.use",
	NULL,
};

static const char *const task_keys[] = {
	"count",
	"duration.ms",
	"container.host",
	"container.hosts",
	"container.duration.ms",
	"container.start.ms",
	"container.end.ms",
	"container.priority",
	"container.type",
	"container.execution.type",
	"container.allocation.id",
	"container.request.delay",
	"container.relax.locality",
	"container.phases",
	"container.attributes",
	"container.max.per.node",
	"container.use",
	NULL,
};

static const char *const phase_keys[] = { "duration.ms", NULL };

static int64_t read_time(struct source *src, const json_t *object,
			 const char *key)
{
	return object_int(src, object, key, 0, TRACE_MAX_MS, 0);
}

static int64_t read_duration(struct source *src, const json_t *task)
{
	const char *key = object_has(task, "duration.ms") &&
					  !object_has(task,
						      "container.duration.ms") ?
				  "duration.ms" :
				  "container.duration.ms";
	int64_t duration_ms;

	if (object_has(task, key) || !object_has(task, "container.end.ms")) {
		object_require(src, task, key);
		return object_int(src, task, key, 1, TRACE_MAX_MS, 1);
	}
	object_require(src, task, "container.start.ms");
	duration_ms = read_time(src, task, "container.end.ms");
	duration_ms -= read_time(src, task, "container.start.ms");
	if (duration_ms <= 0)
		object_fail(src, task, "container.end.ms",
			    "must be after \"container.start.ms\"");
	return duration_ms;
}

static void require_some(struct source *src, const json_t *object,
			 const char *key, const struct lm_res *size)
{
	for (int i = 0; i < LM_MAX_RESOURCES; i++)
		if (size->v[i])
			return;
	object_fail(src, object, key, "is 0, and so is every other resource");
}

/* A phase takes the amounts that it does not state from its task. */
static void read_phases(struct source *src, const json_t *task,
			struct trace_group *group, struct trace_batch *batch)
{
	json_t *list = object_array(src, task, "container.phases", JSON_OBJECT);
	size_t nr = json_array_size(list);
	struct trace_phase *phases;

	if (!nr) {
		object_fail(src, task, "container.phases", "is empty");
		return;
	}
	phases = trace_alloc(src->trace, nr, sizeof(*phases));
	for (size_t i = 0; i < nr; i++) {
		json_t *phase = json_array_get(list, i);
		struct lm_res *size = &phases[i].size;

		object_require(src, phase, "duration.ms");
		phases[i].duration_ms = object_int(src, phase, "duration.ms", 1,
						   TRACE_MAX_MS, 1);
		*size = group->size;
		object_resources(src, phase, "", phase_keys, size);
		require_some(src, phase, "memory-mb", size);
		for (int r = 0; r < LM_MAX_RESOURCES; r++)
			if (group->peak.v[r] < size->v[r])
				group->peak.v[r] = size->v[r];
	}
	group->size = phases[0].size;
	batch->duration_ms = phases[0].duration_ms;
	batch->phases = phases;
	batch->nr_phases = nr;
}

static void read_hosts(struct source *src, const json_t *task,
		       struct trace_batch *batch)
{
	json_t *list = object_array(src, task, "container.hosts", JSON_STRING);
	const char *single = object_name(src, task, "container.host");
	size_t nr = json_array_size(list) + !!single;
	uint32_t *hosts;

	if (nr > TRACE_MAX_REPLICAS)
		object_fail(src, task, "container.hosts",
			    "has more than %d hosts", TRACE_MAX_REPLICAS);
	if (!nr || src->failed)
		return;
	hosts = trace_alloc(src->trace, nr, sizeof(*hosts));
	for (size_t i = 0; i < nr; i++) {
		const char *path = json_string_value(json_array_get(list, i));

		hosts[i] = source_host(src, path ? path : single);
	}
	batch->hosts = hosts;
	batch->nr_hosts = nr;
}

/* When the master asks for a task. A gang's are all asked for at once. */
static void read_order(struct source *src, const json_t *task, int am_type,
		       bool gang, struct trace_group *group)
{
	bool reduce = object_choice(src, task, "container.type", task_types);
	int64_t delay_ms = read_time(src, task, "container.request.delay");

	if (reduce && am_type == AM_MAPREDUCE && !gang)
		group->flags |= TRACE_GROUP_REDUCE;
	if (am_type == AM_DAG && !gang)
		group->delay_ms = delay_ms;
	else if (delay_ms)
		source_warn(
			src,
			"\"container.request.delay\" is ignored in a gang, or unless \"am.type\" is dag");
	group->priority = (int32_t)object_int(src, task, "container.priority",
					      INT32_MIN, INT32_MAX,
					      TRACE_PRIORITY);
	group->allocation_id = object_int(src, task, "container.allocation.id",
					  -MAX_ID, MAX_ID, -1);
}

static void read_task(struct source *src, json_t *task, int am_type, bool gang)
{
	struct trace_group group = { .size = TRACE_TASK_SIZE };
	struct trace_batch batch = {
		.count = object_int(src, task, "count", 1, TRACE_MAX_JOB_TASKS,
				    1),
	};

	object_resources(src, task, "container.", task_keys, &group.size);
	if (object_has(task, "container.phases"))
		read_phases(src, task, &group, &batch);
	else
		batch.duration_ms = read_duration(src, task);
	require_some(src, task, "container.memory-mb", &group.size);
	read_order(src, task, am_type, gang, &group);
	read_hosts(src, task, &batch);
	batch.use = read_use(src, task, "container.use");
	group.constraint = read_constraint(src, task);
	if (!object_bool(src, task, "container.relax.locality", true)) {
		group.flags |= TRACE_GROUP_STRICT;
		if (!batch.nr_hosts)
			object_fail(src, task, "container.relax.locality",
				    "is false, but the task names no host");
	}
	if (object_choice(src, task, "container.execution.type",
			  execution_types))
		source_warn(src, "opportunistic containers run as guaranteed");
	trace_add_batch(src->trace, group, batch);
}

static void read_job(struct source *src, json_t *object)
{
	struct trace_job job = { .master = TRACE_TASK_SIZE };
	int am_type = object_choice(src, object, "am.type", am_types);
	int64_t copies = object_int(src, object, "job.count", 1, TRACE_MAX_JOBS,
				    1);
	json_t *tasks = object_array(src, object, "job.tasks", JSON_OBJECT);

	if (!json_array_size(tasks))
		object_fail(src, object, "job.tasks", "is missing or empty");
	object_require(src, object, "job.start.ms");
	job.start_ms = read_time(src, object, "job.start.ms");
	job.limit_ms = read_time(src, object, "job.limit.ms");
	job.id = copies > 1 ? NULL : object_name(src, object, "job.id");
	job.queue = object_name(src, object, "job.queue.name");
	job.user = object_name(src, object, "job.user");
	job.kind = object_name(src, object, "job.kind");
	job.gang = object_bool(src, object, "job.gang", false);
	job.priority = (int32_t)object_int(src, object, "job.priority",
					   INT32_MIN, INT32_MAX, 0);
	object_resources(src, object, "am.", job_keys, &job.master);
	job.master_use = read_use(src, object, "am.use");
	job.partition = read_job_label(src, object);

	for (size_t i = 0; i < json_array_size(tasks) && !src->failed; i++)
		read_task(src, json_array_get(tasks, i), am_type, job.gang);
	source_add_job(src, job, copies);
}

static void read_cluster(struct source *src, const json_t *object, bool wanted)
{
	int64_t nodes = object_int(src, object, "num.nodes", 1, LM_MAX_NODES,
				   1);
	int64_t racks = object_int(src, object, "num.racks", 1, LM_MAX_NODES,
				   1);

	if (wanted && src->trace->nr_nodes)
		object_fail(src, object, "num.nodes", "is given twice");
	if (wanted && !src->failed)
		trace_add_nodes(src->trace, nodes, racks);
}

void read_sls(struct source *src, json_t *object)
{
	bool wants_cluster = !src->trace->nr_nodes;

	src->trace->format = "SLS";
	for (; object; object = object_next(src)) {
		bool is_cluster = object_has(object, "num.nodes");

		if (!object_has(object, "job.tasks") &&
		    object_has(object, "num.racks"))
			object_require(src, object, "num.nodes");
		if (is_cluster)
			read_cluster(src, object, wants_cluster);
		if (!is_cluster || object_has(object, "job.tasks"))
			read_job(src, object);
	}
}
