// SPDX-License-Identifier: Apache-2.0
/*
 * The cluster of a history. A replay's nodes have the sizes and labels that they
 * had, when they had them, and no size while they were away. None of that kills a
 * container: those that were lost with a node are among the recorded tasks already.
 */
#include <math.h>
#include <sys/param.h>

#include "tools/trace/rebuild.h"

#define NOT_MAPPED UINT32_MAX

struct past_step {
	int64_t at_ms;
	struct lm_res capacity;
	const struct history_name *partition;
};

/*
 * A machine, under whatever names it had. @node is NULL while it is away, and
 * @next is another on the same host.
 */
struct past_node {
	const struct history_node *node;
	const struct history_name *host;
	const struct history_name *rack;
	struct past_step *steps;
	uint32_t nr_steps;
	struct past_node *next;
};

static struct past_node *find_node(struct rebuild *b,
				   const struct history_node *node)
{
	struct history_name *host = b->history->by_index[node->host->index];
	struct past_node *past, *away = NULL;

	for (past = host->data; past; past = past->next) {
		if (past->node == node)
			return past;
		away = past->node ? away : past;
	}
	if (!away) {
		away = cli_must(calloc(1, sizeof(*away)));
		away->host = host;
		away->next = host->data;
		host->data = away;
		trace_append(b->nodes, b->nr_nodes, (void *)away);
	}
	away->node = node;
	return away;
}

static void add_step(struct rebuild *b, struct past_node *past,
		     struct lm_res capacity)
{
	struct past_step step = { b->history->now_ms - b->history->begin_ms,
				  capacity, past->node->partition };

	if (past->nr_steps &&
	    past->steps[past->nr_steps - 1].at_ms == step.at_ms)
		past->nr_steps--;
	trace_append(past->steps, past->nr_steps, step);
}

void rebuild_node(void *ctx, const struct history_node *node)
{
	struct past_node *past = node->host ? find_node(ctx, node) : NULL;

	if (!past)
		return;
	past->rack = node->rack;
	add_step(ctx, past, node->capacity);
}

void rebuild_node_end(void *ctx, const struct history_node *node)
{
	struct rebuild *b = ctx;
	struct past_node *past = node->host && !b->has_read ?
					 find_node(b, node) :
					 NULL;

	if (!past)
		return;
	add_step(b, past, (struct lm_res){ 0 });
	past->node = NULL;
}

void rebuild_note_cluster(struct rebuild *b)
{
	const struct history *h = b->history;

	b->most_nodes = MAX(b->most_nodes, h->nr_nodes);
	if (h->capacity.v[LM_MEMORY_MB] >= b->peak_mb) {
		b->peak_mb = h->capacity.v[LM_MEMORY_MB];
		b->peak_ms = h->now_ms - h->begin_ms;
	}
}

static bool is_there(const struct past_step *step)
{
	return step->capacity.v[LM_MEMORY_MB] || step->capacity.v[LM_VCORES];
}

static struct lm_res size_of(const struct rebuild *b,
			     const struct past_step *step)
{
	return b->replay->resize && is_there(step) ? b->trace->node_size :
						     step->capacity;
}

/* Node @i of the replay is like @model at @step, and on its host unless it is @extra. */
static struct trace_node *add_node(struct rebuild *b, uint32_t i,
				   const struct past_node *model,
				   const struct past_step *step, bool extra)
{
	struct trace *t = b->trace;
	const char *rack = history_text(model->rack);
	uint32_t host;

	if (b->replay->racks)
		rack = trace_name(t, "/rack%u", i % b->replay->racks);
	host = trace_host(t, rack && *rack ? rack : TRACE_DEFAULT_RACK,
			  extra ? trace_name(t, "added%u", i) :
				  model->host->text);
	trace_add_node(t, host, size_of(b, step), NULL);
	t->nodes[t->nr_nodes - 1].partition = rebuild_label(b, step->partition);
	return &t->nodes[t->nr_nodes - 1];
}

static const struct past_step *largest_step(const struct past_node *past)
{
	const struct past_step *largest = past->steps;

	for (uint32_t i = 0; i < past->nr_steps; i++)
		if (past->steps[i].capacity.v[LM_MEMORY_MB] >=
		    largest->capacity.v[LM_MEMORY_MB])
			largest = &past->steps[i];
	return largest;
}

/* A cluster that was shut down after its work must not strand a slower replay. */
static void add_steps(struct rebuild *b, const struct past_node *past,
		      struct trace_node *node)
{
	struct trace_step *steps = trace_alloc(b->trace, past->nr_steps,
					       sizeof(*steps));
	int64_t mb = 0;

	node->steps = steps;
	node->joins_ms = past->steps[0].at_ms;
	for (uint32_t i = 0; i < past->nr_steps; i++) {
		const struct past_step *step = &past->steps[i];

		if (step->at_ms > b->last_start_ms &&
		    step->capacity.v[LM_MEMORY_MB] < mb)
			break;
		mb = step->capacity.v[LM_MEMORY_MB];
		steps[node->nr_steps++] = (struct trace_step){
			step->at_ms, size_of(b, step),
			rebuild_label(b, step->partition)
		};
	}
}

static void add_changing_cluster(struct rebuild *b, uint32_t *hosts)
{
	for (uint32_t i = 0; i < b->nr_nodes; i++) {
		const struct past_node *past = b->nodes[i];
		struct trace_node *node = add_node(b, i, past,
						   largest_step(past), false);

		add_steps(b, past, node);
		hosts[past->host->index] = node->host;
	}
	b->trace->nr_away = b->nr_nodes - MIN(b->most_nodes, b->nr_nodes);
}

/* A node as it was when the cluster was largest. */
struct model {
	const struct past_node *node;
	const struct past_step *step;
};

static uint32_t find_models(const struct rebuild *b, struct model *models)
{
	uint32_t nr = 0;

	for (uint32_t i = 0; i < b->nr_nodes && nr < LM_MAX_NODES; i++) {
		const struct past_node *past = b->nodes[i];
		uint32_t j = past->nr_steps;

		while (j && past->steps[j - 1].at_ms > b->peak_ms)
			j--;
		if (j && is_there(&past->steps[j - 1]))
			models[nr++] = (struct model){ past,
						       &past->steps[j - 1] };
	}
	return nr;
}

/* How many nodes of the mean size would hold the most that ever ran. */
static uint32_t nodes_needed(const struct rebuild *b,
			     const struct model *models, uint32_t nr)
{
	double mb = 0;

	for (uint32_t i = 0; i < nr; i++)
		mb += (double)size_of(b, models[i].step).v[LM_MEMORY_MB];
	return (uint32_t)fmin(
		ceil((double)b->most_used.v[LM_MEMORY_MB] / fmax(mb, 1) * nr),
		LM_MAX_NODES);
}

/*
 * A smaller cluster keeps nodes at even steps, and the data of those between goes
 * to the last that was kept. The nodes that a larger one gains have no data.
 */
static void add_nodes(struct rebuild *b, const struct model *models,
		      uint32_t nr_models, uint32_t nr, uint32_t *hosts)
{
	uint32_t host = 0, added = 0;

	for (uint32_t i = 0; i < nr_models; i++) {
		uint32_t *mapped = &hosts[models[i].node->host->index];

		if ((uint64_t)added * nr_models <= (uint64_t)i * nr)
			host = add_node(b, added++, models[i].node,
					models[i].step, false)
				       ->host;
		if (*mapped == NOT_MAPPED)
			*mapped = host;
	}
	for (; added < nr; added++)
		add_node(b, added, models[added % nr_models].node,
			 models[added % nr_models].step, true);
}

static void add_fixed_cluster(struct rebuild *b, uint32_t *hosts)
{
	struct model *models =
		cli_must(calloc(b->nr_nodes + 1, sizeof(*models)));
	struct past_node plain = { .host = history_name(b->history, "added0") };
	struct past_step size = { .capacity = b->trace->node_size };
	uint32_t known = find_models(b, models), nr = b->replay->nodes;
	uint32_t nr_models = MAX(known, 1);

	if (!known)
		models[0] = (struct model){ &plain, &size };
	nr = nr ?: MAX(nr_models, nodes_needed(b, models, nr_models));
	if (!b->replay->nodes && nr > known)
		history_warn(
			b->history,
			"%u nodes are seen to register, too few for what ran, so the replay has %u: give --nodes and --node-size",
			known, nr);
	else if (!b->replay->nodes)
		history_warn(
			b->history,
			"the nodes' comings and goings cannot be followed, so the replay has the largest cluster throughout");
	add_nodes(b, models, nr_models, nr, hosts);
	free(models);
}

static void map_hosts(struct rebuild *b, const struct trace_batch *batch,
		      uint32_t *map)
{
	uint32_t *hosts = (uint32_t *)batch->hosts;

	for (uint32_t i = 0; i < batch->nr_hosts; i++) {
		const char *name = b->history->by_index[hosts[i]]->text;

		if (map[hosts[i]] == NOT_MAPPED)
			map[hosts[i]] = trace_host(b->trace, TRACE_DEFAULT_RACK,
						   *name ? name : "?");
		hosts[i] = map[hosts[i]];
	}
}

void rebuild_cluster(struct rebuild *b)
{
	/* add_fixed_cluster() may add a name. */
	size_t bytes = (b->history->nr_names + 1) * sizeof(uint32_t);
	uint32_t *map = memset(cli_must(malloc(bytes)), 0xff, bytes);
	bool changing = !b->replay->nodes && !b->missed_nodes && b->peak_mb &&
			b->nr_nodes <= LM_MAX_NODES;
	struct trace *t = b->trace;

	if (!t->nr_nodes)
		(changing ? add_changing_cluster : add_fixed_cluster)(b, map);
	for (uint32_t i = 0; i < t->nr_jobs; i++)
		for (uint32_t j = 0; j < t->jobs[i].nr_batches; j++)
			map_hosts(b, &t->jobs[i].batches[j], map);
	free(map);
}

void rebuild_free_nodes(struct rebuild *b)
{
	for (uint32_t i = 0; i < b->nr_nodes; i++) {
		struct past_node *past = b->nodes[i];

		free(past->steps);
		free(past);
	}
	free(b->nodes);
}
