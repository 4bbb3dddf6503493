// SPDX-License-Identifier: Apache-2.0
/* A trace's memory, names and jobs. */
#include <search.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include "tools/common/cli.h"
#include "tools/trace/build.h"

/* The group comes first, so that a bare group serves as a key. */
struct group_entry {
	struct trace_group group;
	uint32_t index;
};

struct trace *trace_new(void)
{
	struct trace *t = cli_must(calloc(1, sizeof(*t)));

	t->seed = 1;
	t->beat_ms = 1000;
	t->node_size = TRACE_NODE_SIZE;
	t->swim = (struct trace_swim){ .block_mb = 128,
				       .reduce_mb = 1024,
				       .startup_ms = 2000,
				       .mb_per_s = 8,
				       .replicas = 3,
				       .queues = 1,
				       .task = TRACE_TASK_SIZE };
	t->warnings = cli_must(json_array());
	t->store = cli_must(calloc(1, sizeof(*t->store)));
	t->store->names = cli_must(json_object());
	t->store->host_index = cli_must(json_object());
	t->store->rack_index = cli_must(json_object());
	t->store->constraint_index = cli_must(json_object());
	t->store->warned = cli_must(json_object());
	trace_resource(t, "memory-mb");
	trace_resource(t, "vcores");
	return t;
}

static void free_store(struct trace_store *store)
{
	for (uint32_t i = 0; i < store->nr_owned; i++)
		free(store->owned[i]);
	free(store->owned);
	json_decref(store->names);
	json_decref(store->host_index);
	json_decref(store->rack_index);
	json_decref(store->warned);
	json_decref(store->constraint_index);
	free(store->constraints);
	free(store->groups);
	free(store->batches);
	tdestroy(store->group_index, free);
	free(store);
}

void trace_free(struct trace *t)
{
	if (!t)
		return;
	for (uint32_t i = 0; i < t->nr_racks; i++)
		free(t->racks[i].hosts);
	for (uint32_t i = 0; i < t->nr_nodes; i++)
		json_decref(t->nodes[i].speed);
	free(t->racks);
	free(t->hosts);
	free(t->nodes);
	free(t->jobs);
	json_decref(t->warnings);
	free_store(t->store);
	free(t);
}

void *trace_grow(void *array, uint32_t nr, size_t size)
{
	if (nr & (nr - 1))
		return array;
	return cli_must(reallocarray(array, nr ? 2 * (size_t)nr : 1, size));
}

void *trace_alloc(struct trace *t, size_t nr, size_t size)
{
	void *memory = cli_must(calloc(nr ? nr : 1, size));

	trace_append(t->store->owned, t->store->nr_owned, memory);
	return memory;
}

uint32_t trace_number(json_t *index, const char *name)
{
	json_t *number = json_object_get(index, name);

	if (!number) {
		number = json_integer((json_int_t)json_object_size(index));
		if (json_object_set_new_nocheck(index, name, number))
			cli_must(NULL);
	}
	return json_integer_value(number);
}

const char *trace_name(struct trace *t, const char *format, ...)
{
	char name[LM_MAX_NAME];
	va_list args;

	va_start(args, format);
	vsnprintf(name, sizeof(name), format, args);
	va_end(args);
	trace_number(t->store->names, name);
	return json_object_iter_key(json_object_iter_at(t->store->names, name));
}

int trace_resource(struct trace *t, const char *name)
{
	for (uint32_t i = 0; i < t->nr_resources; i++)
		if (!strcmp(t->resources[i], name))
			return (int)i;
	if (t->nr_resources == LM_MAX_RESOURCES)
		return -1;
	t->resources[t->nr_resources] = trace_name(t, "%s", name);
	return (int)t->nr_resources++;
}

static int compare_groups(const void *a, const void *b)
{
	return memcmp(a, b, sizeof(struct trace_group));
}

static uint32_t find_group(struct trace_store *store, struct trace_group group)
{
	struct group_entry **found = tfind(&group, &store->group_index,
					   compare_groups);
	struct group_entry *entry;

	if (found)
		return (*found)->index;
	entry = cli_must(malloc(sizeof(*entry)));
	*entry = (struct group_entry){ group, store->nr_groups };
	trace_append(store->groups, store->nr_groups, group);
	found = cli_must(tsearch(entry, &store->group_index, compare_groups));
	return (*found)->index;
}

void trace_add_batch(struct trace *t, struct trace_group group,
		     struct trace_batch batch)
{
	struct trace_store *store = t->store;

	if (!batch.count)
		return;
	if (batch.nr_hosts || batch.blocks.replicas)
		group.flags |= TRACE_GROUP_LOCAL;
	batch.group = find_group(store, group);
	trace_append(store->batches, store->nr_batches, batch);
	store->nr_tasks += batch.count;
	t->has_bytes |= batch.bytes > 0;
	t->has_use |= batch.use.nr > 0;
}

static void *keep(struct trace *t, const void *items, size_t nr, size_t size)
{
	return nr ? memcpy(trace_alloc(t, nr, size), items, nr * size) : NULL;
}

void trace_close_job(struct trace *t, struct trace_job *job)
{
	struct trace_store *store = t->store;

	job->nr_groups = store->nr_groups;
	job->nr_batches = store->nr_batches;
	job->nr_tasks = store->nr_tasks;
	job->groups = keep(t, store->groups, job->nr_groups,
			   sizeof(*job->groups));
	job->batches = keep(t, store->batches, job->nr_batches,
			    sizeof(*job->batches));
	tdestroy(store->group_index, free);
	store->group_index = NULL;
	store->nr_groups = store->nr_batches = 0;
	store->nr_tasks = 0;
}

void trace_add_job(struct trace *t, struct trace_job job)
{
	job.serial = t->nr_jobs;
	if (!job.id)
		job.id = trace_name(t, "%u", job.serial);
	if (!job.user)
		job.user = TRACE_DEFAULT_USER;
	trace_append(t->jobs, t->nr_jobs, job);
	t->nr_tasks += job.nr_tasks;
	t->has_use |= job.master_use.nr > 0;
}

static int compare_jobs(const void *left, const void *right)
{
	const struct trace_job *a = left, *b = right;

	if (a->start_ms != b->start_ms)
		return a->start_ms < b->start_ms ? -1 : 1;
	return (a->serial > b->serial) - (a->serial < b->serial);
}

void trace_sort_jobs(struct trace *t)
{
	if (t->nr_jobs)
		qsort(t->jobs, t->nr_jobs, sizeof(*t->jobs), compare_jobs);
}
