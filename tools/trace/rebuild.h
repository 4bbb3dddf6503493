/* SPDX-License-Identifier: Apache-2.0 */
/* A trace on its way out of a history. Private to recorded*.c. */
#ifndef TOOLS_TRACE_REBUILD_H
#define TOOLS_TRACE_REBUILD_H

#include "tools/trace/build.h"
#include "tools/trace/recorded.h"

/**
 * struct rebuild - one watcher's notes
 * @has_read:   The records are over, so what ends now did not really end.
 * @nodes:      Every struct past_node that there was; @most_nodes were there at once.
 * @peak_mb:    The most memory that the cluster had, as it did at @peak_ms.
 * @last_start_ms: When the last container started. Like @peak_ms, from the beginning.
 * @missed_nodes:  A log has run more than the nodes that it knows could hold.
 * @most_used:  Of each resource.
 * @roomy_ms:   When the cluster last had room to spare, and @full_ms, none.
 * @left_out:   Jobs that ran nothing.
 * @not_redone: Tasks that were preempted, and never ran again.
 * @asked:      For each of the trace's partitions, what its tasks ask for.
 *
 * Until the end, a batch's hosts are indices of the history's names.
 */
struct rebuild {
	struct trace *trace;
	struct history *history;
	const struct trace_replay *replay;
	bool has_read;
	void **nodes;
	uint32_t nr_nodes;
	uint32_t most_nodes;
	int64_t peak_mb;
	int64_t peak_ms;
	int64_t last_start_ms;
	bool missed_nodes;
	struct lm_res most_used;
	int64_t roomy_ms;
	int64_t full_ms;
	uint64_t left_out;
	uint64_t not_redone;
	struct lm_request_ext *asked[LM_MAX_PARTITIONS - 1];
	bool too_large;
	bool too_many_labels;
};

static inline int64_t rebuild_beat_ms(const struct rebuild *b)
{
	int64_t ms = b->history->heartbeat_ms;

	return ms >= 10 && ms <= 60000 ? ms : b->trace->beat_ms;
}

/* recorded_labels.c. For the default partition, the first two return NULL. */
const char *rebuild_label(struct rebuild *b, const struct history_name *label);
const struct lm_request_ext *rebuild_labelled(struct rebuild *b,
					      const struct history_name *label);
/* Once the trace has its nodes and jobs. */
void rebuild_settle_labels(struct rebuild *b);

/* recorded_nodes.c. The first two are members of struct history_ops. */
void rebuild_node(void *ctx, const struct history_node *node);
void rebuild_node_end(void *ctx, const struct history_node *node);
/* The cluster as it is now has lasted for some time. */
void rebuild_note_cluster(struct rebuild *b);
/* Gives the trace its nodes, unless it has some, and the tasks their hosts. */
void rebuild_cluster(struct rebuild *b);
void rebuild_free_nodes(struct rebuild *b);

/* recorded_jobs.c: members of struct history_ops */
void rebuild_app(void *ctx, struct history_app *app);
void rebuild_app_end(void *ctx, struct history_app *app, const char *outcome);
void rebuild_ask(void *ctx, const struct history_ask *ask);
void rebuild_start(void *ctx, struct history_container *c,
		   struct history_request *request);
void rebuild_use(void *ctx, const struct history_container *c,
		 const struct history_sample *sample);
void rebuild_end(void *ctx, const struct history_container *c,
		 const struct history_end *end);

#endif
