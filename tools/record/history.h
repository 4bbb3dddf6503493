/* SPDX-License-Identifier: Apache-2.0 */
/*
 * A cluster as its records describe it, one moment after another. Only what is
 * there at the present moment is kept; watchers hear of each change.
 *
 * Records may be missing, so none is refused for what it refers to. Running out
 * of memory ends the program.
 */
#ifndef TOOLS_RECORD_HISTORY_H
#define TOOLS_RECORD_HISTORY_H

#include <leftmost/container.h>
#include <sys/queue.h>

#include "recording.pb-c.h"
#include "tools/record/index.h"

#define HISTORY_MAX_MS	     (INT64_C(1) << 42)
#define HISTORY_MAX_WATCHERS 4
#define HISTORY_NEVER	     LM_UNLIMITED
/* How long nodes may take to find a scheduler that has restarted. */
#define HISTORY_RECOVERY_MS 120000

/*
 * There is one for each text. @node and @app are those so named, if present.
 * @app_has_left once one that was has gone. A partition of this name @lends.
 * @data is for one watcher.
 */
struct history_name {
	uint32_t index;
	bool app_has_left;
	bool lends;
	struct history_node *node;
	struct history_app *app;
	void *data;
	char text[];
};

/* Memory in MB and thousandths of vcores, by LM_MEMORY_MB and LM_VCORES. */
struct history_use {
	uint32_t containers[2];
	uint32_t node[2];
};

/*
 * One that only a container has named has no @host, and no capacity. Here and
 * below, the default @partition is NULL. @use is zeros until it @has_use,
 * and may still show @use_gone of containers that have ended.
 */
struct history_node {
	struct history_name *name;
	const struct history_name *host;
	const struct history_name *rack;
	const struct history_name *partition;
	struct lm_res capacity;
	struct history_use use;
	double use_gone[2];
	bool has_use;
	bool stale;
	LIST_HEAD(, history_container) containers;
	TAILQ_ENTRY(history_node) link;
};

/* A slot of a hash table. @key is 2 more than twice the place's index, or 3 for a rack. */
struct history_count {
	uint32_t key;
	uint32_t count;
};

struct history_request_key {
	int64_t allocation_id;
	int64_t priority;
};

/*
 * @data is for one watcher, which must let go of it when @total falls to 0.
 * @unmirrored is for the mirror.
 */
struct history_request {
	struct history_request_key key;
	struct history_app *app;
	struct lm_res size;
	uint32_t total;
	bool strict;
	bool master;
	bool has_places;
	bool unmirrored;
	const struct history_name *partition;
	struct lm_hash counts;
	void *data;
	LIST_ENTRY(history_request) in_app;
};

struct history_container_key {
	uint64_t id;
	uint64_t attempt;
};

/**
 * struct history_container - one that a master holds
 * @serial:    Counts from 1 through the whole history.
 * @partition: Its node's, unless it is a guest there.
 * @locality:  Against what its master wanted when it started.
 * @charged_ms: For the totals. It starts as the time of its grant.
 * @use:       Its part of its node's use, in MB and vcores, at the last sample.
 * @asked_for: False for a container that its master had no use for.
 * @data:      For one watcher.
 */
struct history_container {
	struct history_container_key key;
	uint64_t serial;
	struct history_app *app;
	struct history_node *node;
	const struct history_name *partition;
	struct lm_res size;
	int32_t priority;
	enum lm_locality locality;
	int64_t start_ms;
	int64_t charged_ms;
	double use[2];
	bool master;
	bool asked_for;
	bool stale;
	uint32_t data;
	LIST_ENTRY(history_container) on_node;
	LIST_ENTRY(history_container) in_app;
};

/**
 * struct history_app - an application
 * @is_new:       Watchers are hearing of it for the first time.
 * @began_unseen: It arrived before @arrived_ms, when nothing was recorded.
 * @master_ms:    When its first master started, or HISTORY_NEVER.
 * @task_ms:      Likewise, for the first of the tasks that have ended. Until then
 *                a container may yet turn out to be spare.
 * @last_end_ms:  When a task last ended.
 * @pending:      The sum of its requests' totals.
 * @use_part:     How much of their memory and vcores its tasks use; then its master.
 * @reason:       Why it waits, or NULL if no record says.
 * @data:         For one watcher.
 */
struct history_app {
	struct history_name *name;
	const struct history_name *queue;
	const struct history_name *user;
	const struct history_name *kind;
	char *title;
	int32_t priority;
	uint32_t gang_size;
	int64_t limit_ms;
	bool is_new;
	bool began_unseen;
	bool stale;
	int64_t arrived_ms;
	int64_t master_ms;
	int64_t task_ms;
	int64_t last_end_ms;
	uint64_t pending;
	double use_part[2][2];
	const struct history_name *reason;
	LIST_HEAD(, history_request) requests;
	LIST_HEAD(, history_container) containers;
	void *data;
	TAILQ_ENTRY(history_app) link;
};

/* A host whose count an ask has raised along with the total, and by how much. */
struct history_rise {
	const struct history_name *host;
	uint32_t by;
};

/* @before is the total that the request had. */
struct history_ask {
	struct history_request *request;
	uint32_t before;
	const struct history_rise *rises;
	size_t nr_rises;
};

/* A @spare one was never asked for, and was soon given back. */
struct history_end {
	bool spare;
	bool preempted;
	const struct history_name *cause;
	const struct history_name *beneficiary;
};

/* A container's @use at @at_ms, which stands for the time since @from_ms. */
struct history_sample {
	int64_t from_ms;
	int64_t at_ms;
	const double *use;
};

/**
 * struct history_ops - a watcher; any member may be NULL
 * @advance:  The time is about to move on from history.now_ms.
 * @node:     It has joined or changed; likewise @app.
 * @node_end: It is still in history.nodes, and holds nothing.
 * @app_end:  It has nothing left. With no @outcome, the records stopped first.
 * @start:    @request, if there is one, has been lowered already.
 * @resize:   The container already has its new size.
 * @use:      Every few seconds, before @advance, if its node reports any.
 * @settings: They last only for the call.
 * @gap:      Records are missing from history.now_ms until @to_ms.
 */
struct history_ops {
	void (*advance)(void *ctx, int64_t to_ms);
	void (*node)(void *ctx, const struct history_node *node);
	void (*node_end)(void *ctx, const struct history_node *node);
	void (*app)(void *ctx, struct history_app *app);
	void (*app_end)(void *ctx, struct history_app *app,
			const char *outcome);
	void (*ask)(void *ctx, const struct history_ask *ask);
	void (*start)(void *ctx, struct history_container *c,
		      struct history_request *request);
	void (*resize)(void *ctx, struct history_container *c,
		       const struct lm_res *before);
	void (*end)(void *ctx, const struct history_container *c,
		    const struct history_end *end);
	void (*use)(void *ctx, const struct history_container *c,
		    const struct history_sample *sample);
	void (*wait)(void *ctx, const struct history_app *app,
		     const char *text);
	void (*settings)(void *ctx, const Lm__Rec__Settings *settings);
	void (*gap)(void *ctx, int64_t to_ms);
};

struct history_watcher {
	const struct history_ops *ops;
	void *ctx;
};

/**
 * struct history - the present moment
 * @from_log:     It comes from a log, which has no asks and no settings.
 * @enough:       Reading is to stop before the end. A watcher may set it.
 * @begin_ms:     The time of the first record, or HISTORY_NEVER.
 * @heartbeat_ms: 0 if it is not known.
 * @resources:    The names of the entries in each struct lm_res.
 * @nr_nodes:     Those that have a host.
 * @memory_alone: The scheduler fits containers by their memory, and by nothing else.
 * @has_use:      Some node has reported its use. It was last divided at @sampled_ms.
 * @settings:     The latest, or NULL.
 * @warnings:     An array of strings.
 * @leaves:       Queues' full names, by the last words that a log may give for them.
 *                The caller may add to it before reading.
 * @oddity:       Set when a record contradicts the earlier ones.
 * @unexplained:  Containers that a following file restates, and that have not started.
 * @names:        An index; likewise @requests and @containers.
 * @by_index:     Every name.
 * @file_names:   By the ids of the present file, less 1.
 * @file_resources: The entry for each amount of the present file's sizes.
 * @header:       Of the present file; its strings are not kept.
 * @whole:        Nothing of the present file has been lost.
 * @catching_up:  What is restated is news. All else that is @stale has gone.
 */
struct history {
	bool from_log;
	bool enough;
	bool masters_call;
	bool has_use;
	uint32_t heartbeat_ms;
	int64_t begin_ms;
	int64_t now_ms;
	const char *resources[LM_MAX_RESOURCES];
	uint32_t nr_resources;
	uint32_t nr_nodes;
	TAILQ_HEAD(, history_node) nodes;
	TAILQ_HEAD(, history_app) apps;
	struct lm_res capacity;
	struct lm_res used;
	int64_t sampled_ms;
	Lm__Rec__Settings *settings;
	uint64_t gaps;
	uint64_t dropped;
	json_t *warnings;
	json_t *leaves;
	const char *oddity;
	json_t *unexplained;

	struct history_watcher watchers[HISTORY_MAX_WATCHERS];
	size_t nr_watchers;
	struct lm_hash names;
	struct lm_hash requests;
	struct lm_hash containers;
	struct history_name **by_index;
	struct history_name **file_names;
	uint32_t nr_names;
	uint32_t nr_file_names;
	int file_resources[LM_MAX_RESOURCES];
	Lm__Rec__Header header;
	bool whole;
	bool catching_up;
	bool memory_alone;
	uint64_t nr_containers;
	struct history_rise *rises;
	size_t max_rises;
};

/* Watchers hear in the order in which they were added. */
#define history_tell(h, op, ...)                                             \
	do {                                                                 \
		for (size_t i_ = 0; i_ < (h)->nr_watchers; i_++)             \
			if ((h)->watchers[i_].ops->op)                       \
				(h)->watchers[i_].ops->op(                   \
					(h)->watchers[i_].ctx, __VA_ARGS__); \
	} while (0)

/* history.c */
struct history *history_new(void);
/* Watchers hear nothing of this. */
void history_free(struct history *h);
void history_watch(struct history *h, const struct history_ops *ops, void *ctx);
/* Finds or adds a resource. Return: its index, or -1 if there are too many. */
int history_resource(struct history *h, const char *name);
/* Finds or adds a name, of which it keeps what LM_MAX_NAME has room for. */
struct history_name *history_name(struct history *h, const char *text);
/* For a program that makes up its own records: their id for a name. */
uint32_t history_id(struct history *h, const char *text);
/* Return: NULL, or how the record breaks the format; it then has no effect. */
const char *history_take(struct history *h, const Lm__Rec__Record *record);
/*
 * After a restart, takes a record ahead of its turn, only to keep what it brings
 * back. Call it between a file's header and the rest, and then with NULL.
 */
void history_foresee(struct history *h, const Lm__Rec__Record *record);
/* A file has restated all that it will: the rest has gone. */
void history_catch_up(struct history *h);
/* No more records will come: whatever is still there ends, with no outcome. */
void history_finish(struct history *h);
CLI_PRINTF(2) void history_warn(struct history *h, const char *format, ...);
void history_warn_of_gaps(struct history *h);
void history_print_warnings(const struct history *h);
/* Whether these are the settings in force. */
bool history_has_settings(const struct history *h,
			  const Lm__Rec__Settings *settings);
Lm__Rec__Settings *history_copy_settings(const Lm__Rec__Settings *settings);
void history_free_settings(Lm__Rec__Settings *settings);

static inline const char *history_text(const struct history_name *name)
{
	return name ? name->text : NULL;
}

/* read.c */
/* Whether @path is for history_read(): a folder, a recording's file or a log. */
bool history_can_read(const char *path);

/**
 * history_read() - take the records at @path, showing progress
 * @at_ms: HISTORY_NEVER to take them all. Otherwise it takes only as many as it
 *         needs to stand at that time, or as near to it as they reach.
 *
 * Return: 0, or -1 and "file: cause".
 */
int history_read(struct history *h, const char *path, int64_t at_ms,
		 struct lm_error *err);

/* The time of the first record at @path, or HISTORY_NEVER. */
int64_t history_begin_ms(const char *path);

#endif
