// SPDX-License-Identifier: Apache-2.0
/*
 * The plan policy. The update pass copies the pending batch, solves it without
 * the lock, and gives each request its planned hosts as preferences.
 */
#include <math.h>

#include "core/class/plan/solver.h"
#include "core/class/plan/speed.h"

#define MAX_ROWS     64
#define MAX_TASKS    8192
#define MAX_MACHINES 2048
#define NEVER_MS     1e12

/* Nodes that differ by less than this, as a logarithm, count as alike. */
#define LEAST_SPREAD 0.1

static const struct lm_knob knobs[] = {
	{
		LM_KNOB("plan.", lm_planner, interval_ms),
		LM_KNOB_MS,
		.def = 2000,
		.help = "Time between plans for the queues whose policy is plan.",
	},
	{
		LM_KNOB("plan.", lm_planner, iterations),
		.unit = "shuffles",
		.def = 2,
		.min = 1,
		.max = 1000,
		.help = "How many rounds of search go into each plan. More gives better plans, and makes the update pass longer.",
	},
	{ 0 },
};

/**
 * struct batch - what is being planned
 * @slot:     The largest of its tasks. A machine runs one at a time.
 * @per_node: There are too many slots, so a machine is a whole node.
 * @bundle:   There are too many tasks, so each of the solver's is this many.
 */
struct batch {
	struct {
		struct lm_request_state *req;
		u32 seq;
		s64 count;
	} rows[MAX_ROWS];
	u32 nr_rows, nr_tasks, nr_machines;
	struct lm_res slot;
	bool per_node;
	s64 bundle;
	u32 hosts[MAX_MACHINES];
	double ready[MAX_MACHINES];
	double etc[MAX_ROWS * MAX_MACHINES];
	u32 row_of[MAX_TASKS];
	u32 machine_of[MAX_TASKS];
};

/* A request's slot: since when its count has been @count. */
struct progress {
	s64 count, since_ms;
};

static bool may_plan(const struct lm_request_state *req)
{
	return lm_request_is_open(req) && !req->strict && !req->app->guest &&
	       !req->shape->form.flags && !req->shape->form.constraint &&
	       (req->steered || !req->prefs.count) &&
	       req->app->queue->conf.policy == LM_POLICY_PLAN;
}

/* Its planned hosts may be dead or taken, if it has waited longer than a slow run. */
static bool has_stalled(struct lm_sched *s, struct lm_request_state *req,
			const struct lm_kind *kind)
{
	struct progress *seen = lm_slot(lm_plan_class, REQUEST, req);

	if (req->count != seen->count || !seen->since_ms) {
		seen->count = req->count;
		seen->since_ms = lm_now(s) + 1;
	}
	return lm_now(s) - seen->since_ms >
	       exp(kind->mean_log + sqrt(kind->spread));
}

static void unplan(struct lm_sched *s, struct lm_request_state *req)
{
	if (!req->steered)
		return;
	lm_request_clear_places(s, req);
	lm_request_requeue(s, req);
	lm_wake_at(s, lm_now(s));
}

/* Return: whether a plan could gain anything. It drops the lock. */
static bool list_rows(struct lm_sched *s, struct batch *b)
{
	struct lm_request_state *req;
	bool unlike = false;

	lm_pool_for_each(req, &s->global->pools[LM_POOL_REQUESTS], app) {
		struct lm_kind *kind = NULL;

		if (req->app->partition != s->partition)
			continue;
		if (may_plan(req) && b->nr_rows < MAX_ROWS)
			kind = lm_kind_of(s, req->app);
		if (kind)
			lm_kind_summarise(s, kind);
		if (kind && !has_stalled(s, req, kind)) {
			b->rows[b->nr_rows].req = req;
			b->rows[b->nr_rows++].seq = req->ent.seq;
			unlike |= kind->spread > LEAST_SPREAD * LEAST_SPREAD;
		} else {
			unplan(s, req);
		}
		lm_lock_break(s);
	}
	return unlike;
}

static struct lm_request_state *row_request(const struct batch *b, u32 row)
{
	struct lm_request_state *req = b->rows[row].req;

	return req->ent.seq == b->rows[row].seq && may_plan(req) ? req : NULL;
}

static void list_tasks(struct batch *b)
{
	s64 total = 0;

	for (u32 row = 0; row < b->nr_rows; row++) {
		const struct lm_request_state *req = row_request(b, row);

		b->rows[row].count = req ? req->count : 0;
		total += b->rows[row].count;
		if (req)
			lm_res_raise(&b->slot, lm_request_size(req));
	}
	b->bundle = total / (MAX_TASKS - MAX_ROWS) + 1;
	for (u32 row = 0; row < b->nr_rows; row++)
		for (s64 left = b->rows[row].count; left > 0; left -= b->bundle)
			b->row_of[b->nr_tasks++] = row;
}

static s64 slots_of(const struct batch *b, const struct lm_node *node)
{
	struct lm_res room = lm_node_beside_masters(node);
	return node->draining ? 0 : lm_res_times(&b->slot, &room, MAX_MACHINES);
}

/* One that has outrun its estimate, or has none, will run a while longer yet. */
static double remaining_ms(struct lm_sched *s, const struct lm_container *c)
{
	const struct lm_kind *kind = c->app ? lm_app_kind(c->app) : NULL;
	double elapsed = lm_now(s) - c->started_ms;
	double estimate = kind && kind->mean_log > 0 ?
				  lm_kind_estimate_ms(s, kind, c->node) :
				  0;

	return elapsed < estimate ? estimate - elapsed :
				    (elapsed - estimate) / 2;
}

static void add_machines(struct lm_sched *s, struct batch *b,
			 struct lm_node *node, u32 *at)
{
	s64 slots = slots_of(b, node), machines = b->per_node ? !!slots : slots;
	s64 busy = slots - lm_res_times(&b->slot, &node->free, slots), next = 0;
	double speedup = b->per_node ? slots : 1;
	struct lm_container *c;

	if (!slots)
		return;
	lm_list_for_each(c, &node->containers, node_link) {
		s64 taken = lm_max(
			lm_res_times(&b->slot, lm_container_size(c), slots), 1);

		for (;
		     taken && next < busy && !(c->flags & LM_CONTAINER_MASTER);
		     taken--)
			b->ready[*at + next++ % machines] +=
				remaining_ms(s, c) / speedup;
	}
	for (u32 row = 0; row < b->nr_rows; row++) {
		const struct lm_request_state *req = row_request(b, row);
		double time = NEVER_MS;

		if (req && !lm_app_refuses(req->app, node))
			time = lm_kind_estimate_ms(s, lm_app_kind(req->app),
						   node) *
			       b->bundle / speedup;
		for (s64 i = 0; i < machines; i++)
			b->etc[row * b->nr_machines + *at + i] =
				lm_fmin(time, NEVER_MS);
	}
	while (machines--)
		b->hosts[(*at)++] = node->host->id;
}

static bool list_machines(struct lm_sched *s, struct batch *b)
{
	s64 slots = 0, nodes = 0;
	struct lm_node *node;
	u32 at = 0;

	lm_for_each_node(node, s) {
		slots += slots_of(b, node);
		nodes += slots_of(b, node) > 0;
	}
	if (!nodes || nodes > MAX_MACHINES)
		return false;
	b->per_node = slots > MAX_MACHINES;
	b->nr_machines = b->per_node ? nodes : slots;
	lm_for_each_node(node, s)
		add_machines(s, b, node, &at);
	return true;
}

/* It drops the lock. */
static bool solve(struct lm_sched *s, struct batch *b)
{
	struct lm_problem problem = { b->nr_tasks, b->nr_machines, b->nr_rows,
				      b->etc,	   b->row_of,	   b->ready };
	struct lm_plan_opts opts =
		LM_INIT(lm_plan_opts, .seed = lm_planner(s)->plans,
			.iterations = lm_planner(s)->iterations);
	int err;

	lm_unlock(s);
	err = lm_problem_solve(&problem, &opts, b->machine_of, NULL);
	lm_lock(s);
	return !err;
}

static void prefer(struct lm_sched *s, const struct batch *b, u32 row,
		   struct lm_request_state *req)
{
	if (lm_request_reserve(s, req,
			       lm_min(b->nr_machines, b->rows[row].count)))
		return;
	req->steered = lm_planner(s)->in_force = true;
	for (u32 task = 0; task < b->nr_tasks; task++) {
		u32 host = b->hosts[b->machine_of[task]];
		struct lm_count more = { .place = host };
		const struct lm_pref *pref;

		if (b->row_of[task] != row)
			continue;
		pref = lm_prefs_find(&req->prefs, host);
		more.count = lm_min((pref ? pref->count : 0) + b->bundle,
				    INT32_MAX);
		lm_request_set_places(s, req, &more, 1);
	}
	lm_request_requeue(s, req);
}

static void plan(struct lm_sched *s, struct batch *b)
{
	bool solved = list_rows(s, b);

	list_tasks(b);
	lm_planner(s)->generation = s->cluster.generation;
	solved = solved && list_machines(s, b) && solve(s, b);
	lm_planner(s)->plans += solved;
	lm_planner(s)->in_force = false;
	for (u32 row = 0; row < b->nr_rows; row++) {
		struct lm_request_state *req = b->rows[row].req;

		if (req->ent.seq == b->rows[row].seq)
			unplan(s, req);
		if (solved && row_request(b, row))
			prefer(s, b, row, req);
		lm_lock_break(s);
	}
}

static bool has_work(struct lm_sched *s)
{
	struct lm_queue *q;

	lm_list_for_each(q, &s->queues, link)
		if (q->books.nr_pending && q->conf.policy == LM_POLICY_PLAN)
			return true;
	return lm_planner(s)->in_force;
}

static void update(struct lm_sched *s)
{
	struct lm_planner *planner = lm_planner(s);
	bool due = lm_now(s) >= planner->next_ms ||
		   planner->generation != s->cluster.generation;
	struct batch *b = s->node_trees && due && has_work(s) ?
				  lm_zalloc(sizeof(*b)) :
				  NULL;

	if (b) {
		planner->next_ms = lm_now(s) + planner->interval_ms;
		plan(s, b);
		lm_free(b);
	}
	if (planner->in_force)
		lm_wake_at(s, planner->next_ms);
}

static void configured(struct lm_sched *s, struct lm_queue *q)
{
	if (q->conf.policy == LM_POLICY_PLAN)
		lm_class_activate(s, lm_plan_class);
}

static void stats(struct lm_sched *s, struct lm_stats *stats)
{
	stats->plans += lm_planner(s)->plans;
}

struct lm_class lm_plan_class = {
	.slot_size = { [LM_SLOT_SCHED] = sizeof(struct lm_planner),
		       [LM_SLOT_APP] = sizeof(struct lm_kind *),
		       [LM_SLOT_REQUEST] = sizeof(struct progress) },
	.knobs = knobs,
	.configured = configured,
	.stats = stats,
	.update = update,
	.container_ending = lm_speed_learn,
	.app_ending = lm_speed_app_ending,
	.exit = lm_speed_exit,
};
