// SPDX-License-Identifier: Apache-2.0
/* From a history to a trace, and what is lost on the way. */
#include <inttypes.h>
#include <sys/param.h>

#include "tools/trace/rebuild.h"

#define FULL 0.9 /* of some resource */

static void advance(void *ctx, int64_t to_ms)
{
	struct rebuild *b = ctx;
	const struct history *h = b->history;
	bool full = false;

	for (uint32_t i = 0; i < h->nr_resources; i++) {
		b->most_used.v[i] = MAX(b->most_used.v[i], h->used.v[i]);
		/* A log may have missed the nodes' arrival. */
		full |= (double)h->used.v[i] >
			FULL * (double)MAX(h->capacity.v[i], b->most_used.v[i]);
	}
	/* Room that lasts for less than two heartbeats is not to spare. */
	if (full)
		b->full_ms = to_ms;
	else if (to_ms - b->full_ms > 2 * rebuild_beat_ms(b))
		b->roomy_ms = to_ms;
	rebuild_note_cluster(b);
}

static void start(void *ctx, struct history_container *c,
		  struct history_request *request)
{
	struct rebuild *b = ctx;
	const struct history *h = b->history;

	b->last_start_ms = h->now_ms - h->begin_ms;
	b->missed_nodes |= h->from_log && h->used.v[LM_MEMORY_MB] >
						  h->capacity.v[LM_MEMORY_MB];
	rebuild_start(b, c, request);
}

static void say_what_is_missing(const struct rebuild *b)
{
	struct history *h = b->history;

	if (h->from_log)
		history_warn(
			h,
			"a log lacks what masters asked for and when, and where data lay. Locality and shortfall are unknown, and waits are a guess; a recording has all of these");
	history_warn_of_gaps(h);
	if (b->left_out)
		history_warn(
			h,
			"jobs that never ran a container are not replayed: %" PRIu64,
			b->left_out);
	if (b->not_redone)
		history_warn(
			h,
			"preempted containers that never ran again: %" PRIu64
			". How long they needed is unknown, so in the replay they end by themselves, and may spare it a kill",
			b->not_redone);
}

static int complete(struct rebuild *b, const char *path, struct lm_error *err)
{
	const struct history *h = b->history;
	struct trace *t = b->trace;

	if (b->too_large || !t->nr_jobs) {
		snprintf(
			err->text, sizeof(err->text), "%.300s: %s", path,
			b->too_large ?
				"there are too many jobs, or too many containers in one: replay fewer of the files" :
				"no job ran a container, so there is nothing to replay");
		return -1;
	}
	for (uint32_t i = 0; i < h->nr_resources; i++)
		trace_resource(t, h->resources[i]);
	t->has_cut_tasks = b->not_redone;
	t->format = h->from_log ? "log" : "recording";
	t->beat_ms = rebuild_beat_ms(b);
	t->has_use = h->has_use;
	rebuild_cluster(b);
	rebuild_settle_labels(b);
	trace_sort_jobs(t);
	say_what_is_missing(b);
	return 0;
}

int trace_read_history(struct trace *t, struct history *h, const char *path,
		       const struct trace_replay *replay, struct lm_error *err)
{
	static const struct history_ops ops = {
		.advance = advance,
		.node = rebuild_node,
		.node_end = rebuild_node_end,
		.app = rebuild_app,
		.app_end = rebuild_app_end,
		.ask = rebuild_ask,
		.start = start,
		.use = rebuild_use,
		.end = rebuild_end,
	};
	struct rebuild b = { .trace = t, .history = h, .replay = replay };
	int ret;

	for (uint32_t i = 0; i < t->nr_resources; i++)
		history_resource(h, t->resources[i]);
	history_watch(h, &ops, &b);
	ret = history_read(h, path, HISTORY_NEVER, err);
	rebuild_note_cluster(&b);
	b.has_read = true;
	history_finish(h);
	h->nr_watchers--;
	ret = ret ?: complete(&b, path, err);
	json_array_extend(t->warnings, h->warnings);
	rebuild_free_nodes(&b);
	return ret;
}

void trace_count_memory_alone(struct trace *t)
{
	for (struct trace_job *job = t->jobs; job < t->jobs + t->nr_jobs;
	     job++) {
		struct trace_group *groups = (struct trace_group *)job->groups;

		job->master = LM_RES(job->master.v[LM_MEMORY_MB], 0);
		for (uint32_t i = 0; i < job->nr_groups; i++)
			groups[i].size = LM_RES(groups[i].size.v[LM_MEMORY_MB],
						0);
	}
}
