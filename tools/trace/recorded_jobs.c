// SPDX-License-Identifier: Apache-2.0
/*
 * The jobs of a history, whatever their framework. Each container that a master
 * used becomes a task, which runs as long as the container did. It is matched to
 * the oldest unanswered ask of its request, and takes its hosts from that.
 *
 * A task is cued by the last of its job's tasks to finish before it was asked
 * for. So a job that is served sooner also asks sooner, but never for more at a
 * time than it did.
 */
#include <math.h>
#include <sys/param.h>

#include "tools/trace/rebuild.h"

#define MIN_CALL_MS	 100
#define MAX_CALL_MS	 1000
#define RETRIES_SEARCHED 64
#define USE_DETAIL	 0.05 /* of a container's size */

/* The rises of an ask, in a row: @host fills the places up to @end. */
struct share {
	uint32_t host;
	uint64_t end;
};

/*
 * What one ask added to a request: @nr containers, of which the first @served
 * have come and the last @nr - @wanted were withdrawn. Which hosts go together is
 * not in an ask, so container i takes the places i, i + @nr, i + 2 * @nr...
 * @cursors has the shares where the last container found those.
 */
struct want {
	TAILQ_ENTRY(want) link;
	int64_t asked_ms;
	uint32_t nr;
	uint32_t served;
	uint32_t wanted;
	uint32_t nr_shares;
	uint32_t cursors[TRACE_MAX_REPLICAS];
	struct share shares[];
};

TAILQ_HEAD(wants, want);

/* What a container has used, by its age. */
struct curve {
	struct trace_point *points;
	uint32_t nr;
};

/* @duration_ms is 0 while it runs, and for a container that was spare. */
struct task {
	int64_t asked_ms;
	int64_t duration_ms;
	struct curve use;
	uint32_t order;
	uint32_t first_host;
	uint32_t shape : 24;
	uint32_t nr_hosts : 8;
};

struct shape {
	struct trace_group group;
	int64_t first_ms;
};

struct kill {
	uint32_t task;
	int64_t time_ms;
};

/**
 * struct draft - a job that has not ended
 * @ends:    When each task finished, in order.
 * @kills:   Tasks that were preempted and have not run again, from @next_kill.
 * @call_ms: The last call of its master, and @gap_ms, the least between two.
 */
struct draft {
	struct lm_res master;
	const char *master_label;
	struct curve master_use;
	struct task *tasks;
	struct shape *shapes;
	uint32_t *hosts;
	int64_t *ends;
	struct kill *kills;
	uint32_t nr_tasks;
	uint32_t nr_shapes;
	uint32_t nr_hosts;
	uint32_t nr_ends;
	uint32_t nr_kills;
	uint32_t next_kill;
	int64_t call_ms;
	int64_t gap_ms;
};

void rebuild_app(void *ctx, struct history_app *app)
{
	struct draft *draft = app->data;

	(void)ctx;
	if (draft)
		return;
	app->data = draft = cli_must(calloc(1, sizeof(*draft)));
	draft->gap_ms = MAX_CALL_MS;
}

/* A master never calls twice within its interval, which is all that shows. */
static void note_call(struct draft *draft, int64_t now_ms)
{
	if (now_ms - draft->call_ms >= MIN_CALL_MS)
		draft->gap_ms = MIN(draft->gap_ms, now_ms - draft->call_ms);
	draft->call_ms = now_ms;
}

static void add_want(struct wants *wants, const struct history_ask *ask,
		     int64_t now_ms)
{
	struct want *want = cli_must(
		malloc(sizeof(*want) + ask->nr_rises * sizeof(struct share)));
	uint32_t nr = ask->request->total - ask->before;
	uint64_t end = 0;

	*want = (struct want){ .asked_ms = now_ms,
			       .nr = nr,
			       .wanted = nr,
			       .nr_shares = ask->nr_rises };
	for (size_t i = 0; i < ask->nr_rises; i++) {
		end += MIN(ask->rises[i].by, nr);
		want->shares[i] = (struct share){ ask->rises[i].host->index,
						  end };
	}
	TAILQ_INSERT_TAIL(wants, want, link);
}

static void drop_if_used_up(struct history_request *request, struct want *want)
{
	struct wants *wants = request->data;

	if (want->served < want->wanted)
		return;
	TAILQ_REMOVE(wants, want, link);
	free(want);
	if (TAILQ_EMPTY(wants)) {
		free(wants);
		request->data = NULL;
	}
}

/* The newest go first. */
static void withdraw(struct history_request *request, uint32_t nr)
{
	struct want *want = TAILQ_LAST((struct wants *)request->data, wants),
		    *earlier;

	for (; want && nr; want = earlier) {
		uint32_t cut = MIN(nr, want->wanted - want->served);

		earlier = TAILQ_PREV(want, wants, link);
		want->wanted -= cut;
		nr -= cut;
		drop_if_used_up(request, want);
	}
}

void rebuild_ask(void *ctx, const struct history_ask *ask)
{
	struct history_request *request = ask->request;
	struct rebuild *b = ctx;
	struct wants *wants = request->data;

	if (!request->master)
		note_call(request->app->data, b->history->now_ms);
	if (request->total > ask->before) {
		if (!wants) {
			request->data = wants =
				cli_must(malloc(sizeof(*wants)));
			TAILQ_INIT(wants);
		}
		add_want(wants, ask, b->history->now_ms);
	}
	if (request->total < ask->before && wants)
		withdraw(request, ask->before - request->total);
}

static void take_hosts(struct draft *draft, struct want *want,
		       struct task *task)
{
	uint64_t end = want->nr_shares ? want->shares[want->nr_shares - 1].end :
					 0;

	task->first_host = draft->nr_hosts;
	for (uint64_t place = want->served;
	     place < end && task->nr_hosts < TRACE_MAX_REPLICAS;
	     place += want->nr) {
		uint32_t *at = &want->cursors[task->nr_hosts++];

		while (want->shares[*at].end <= place)
			++*at;
		trace_append(draft->hosts, draft->nr_hosts,
			     want->shares[*at].host);
	}
}

/* Allocation ids are left out: they only tell a master which task is which. */
static uint32_t find_shape(struct rebuild *b, struct draft *draft,
			   const struct history_container *c, bool strict)
{
	struct shape shape = { { .size = c->size,
				 .constraint = rebuild_labelled(b,
								c->partition),
				 .priority = c->priority,
				 .flags = strict ? TRACE_GROUP_STRICT : 0 },
			       c->start_ms };

	for (uint32_t i = draft->nr_shapes; i--;)
		if (!memcmp(&draft->shapes[i].group, &shape.group,
			    sizeof(shape.group)))
			return i;
	trace_append(draft->shapes, draft->nr_shapes, shape);
	return draft->nr_shapes - 1;
}

/* A container that was asked for after a kill, and is as large, redoes that task. */
static bool find_retry(struct draft *draft, struct history_container *c,
		       int64_t asked_ms)
{
	uint32_t end = MIN(draft->nr_kills,
			   draft->next_kill + RETRIES_SEARCHED);

	for (uint32_t i = draft->next_kill; i < end; i++) {
		struct kill *kill = &draft->kills[i];
		const struct shape *shape =
			&draft->shapes[draft->tasks[kill->task].shape];

		if (kill->time_ms > asked_ms ||
		    memcmp(&shape->group.size, &c->size, sizeof(c->size)) != 0)
			continue;
		c->data = kill->task;
		draft->tasks[c->data].use.nr = 0;
		*kill = draft->kills[draft->next_kill++];
		return true;
	}
	return false;
}

static void start_task(struct rebuild *b, struct history_container *c,
		       struct want *want, bool strict)
{
	struct draft *draft = c->app->data;
	struct task task = { .asked_ms = want ? want->asked_ms : c->start_ms };

	if (want)
		note_call(draft, c->start_ms);
	if (find_retry(draft, c, task.asked_ms))
		return;
	if (want)
		take_hosts(draft, want, &task);
	task.shape = find_shape(b, draft, c, strict && task.nr_hosts);
	/* A log has no asks. While the cluster was full, it may have waited. */
	if (b->history->from_log)
		task.asked_ms = MAX(b->roomy_ms,
				    draft->shapes[task.shape].first_ms);
	c->data = task.order = draft->nr_tasks;
	trace_append(draft->tasks, draft->nr_tasks, task);
}

void rebuild_start(void *ctx, struct history_container *c,
		   struct history_request *request)
{
	struct wants *wants = request ? request->data : NULL;
	struct want *want = wants ? TAILQ_FIRST(wants) : NULL;
	struct draft *draft = c->app->data;

	if (c->master) {
		draft->master_use.nr = 0;
		draft->master = c->size;
		draft->master_label = rebuild_label(ctx, c->partition);
	} else {
		start_task(ctx, c, want, request && request->strict);
	}
	if (want) {
		want->served++;
		drop_if_used_up(request, want);
	}
}

static struct curve *curve_of(const struct history_container *c)
{
	struct draft *draft = c->app->data;

	return c->master ? &draft->master_use : &draft->tasks[c->data].use;
}

static bool differs(const struct trace_point *last, const double *use,
		    const struct lm_res *size)
{
	for (int r = 0; r <= LM_VCORES; r++)
		if (fabs(use[r] - last->amount[r]) >
		    USE_DETAIL * (double)size->v[r])
			return true;
	return false;
}

void rebuild_use(void *ctx, const struct history_container *c,
		 const struct history_sample *sample)
{
	struct trace_point point = { sample->at_ms - c->start_ms,
				     { sample->use[0], sample->use[1] } };
	struct curve *curve = curve_of(c);

	(void)ctx;
	if (curve->nr) {
		struct trace_point level = curve->points[curve->nr - 1];

		if (!differs(&level, sample->use, &c->size) ||
		    level.at_ms >= point.at_ms)
			return;
		/* It kept its last level until the sample before this. */
		if (level.at_ms < sample->from_ms - c->start_ms) {
			level.at_ms = sample->from_ms - c->start_ms;
			trace_append(curve->points, curve->nr, level);
		}
	}
	trace_append(curve->points, curve->nr, point);
}

/*
 * One that was too brief to be measured is like its application's others. On a node
 * that reports nothing, it lends no memory and slows nobody.
 */
static void guess_use(const struct history_container *c)
{
	const double *part = c->app->use_part[c->master];
	struct trace_point point = { 0, { TRACE_AS_HELD, 0 } };
	struct curve *curve = curve_of(c);

	for (int r = 0; c->node->has_use && r <= LM_VCORES; r++)
		point.amount[r] = part[r] * (double)c->size.v[r];
	if (!curve->nr)
		trace_append(curve->points, curve->nr, point);
}

void rebuild_end(void *ctx, const struct history_container *c,
		 const struct history_end *end)
{
	const struct rebuild *b = ctx;
	struct draft *draft = c->app->data;
	int64_t now_ms = b->history->now_ms;

	if (b->history->has_use)
		guess_use(c);
	if (c->master || end->spare)
		return;
	draft->tasks[c->data].duration_ms =
		MAX(llround((double)(now_ms - c->start_ms) /
			    b->replay->slowdown[c->locality]),
		    1);
	if (end->preempted)
		trace_append(draft->kills, draft->nr_kills,
			     ((struct kill){ c->data, now_ms }));
	else
		trace_append(draft->ends, draft->nr_ends, now_ms);
}

static int by_ask(const void *left, const void *right)
{
	const struct task *a = left, *b = right;

	if (a->asked_ms != b->asked_ms)
		return a->asked_ms < b->asked_ms ? -1 : 1;
	return (a->order > b->order) - (a->order < b->order);
}

/* Leaves out the spares. Return: how many cues the rest need. */
static uint32_t sort_tasks(struct draft *draft)
{
	uint32_t nr = 0, cues = 0;

	for (uint32_t i = 0; i < draft->nr_tasks; i++)
		if (draft->tasks[i].duration_ms)
			draft->tasks[nr++] = draft->tasks[i];
		else
			free(draft->tasks[i].use.points);
	draft->nr_tasks = nr;
	if (nr)
		qsort(draft->tasks, nr, sizeof(*draft->tasks), by_ask);
	for (uint32_t i = 0; i < nr; i++)
		cues += !i || draft->tasks[i].asked_ms !=
				      draft->tasks[i - 1].asked_ms;
	return cues;
}

static void add_cues(struct trace *t, const struct draft *draft,
		     int64_t started_ms, struct trace_job *job)
{
	struct trace_cue *cues = trace_alloc(t, job->nr_cues, sizeof(*cues));
	uint32_t after = 0, nr = 0;

	for (uint32_t i = 0; i < draft->nr_tasks; i++) {
		int64_t asked_ms = draft->tasks[i].asked_ms;

		if (!i || asked_ms != draft->tasks[i - 1].asked_ms) {
			while (after < draft->nr_ends &&
			       draft->ends[after] < asked_ms)
				started_ms = draft->ends[after++];
			cues[nr].after = after;
			/* The master's next call adds half its interval, on average. */
			cues[nr++].delay_ms = MAX(
				asked_ms - started_ms - job->call_ms / 2, 0);
		}
		cues[nr - 1].nr_tasks++;
	}
	job->cues = cues;
}

static struct trace_use keep_use(struct trace *t, const struct curve *curve)
{
	size_t size = sizeof(*curve->points);

	if (!curve->nr)
		return (struct trace_use){ 0 };
	return (struct trace_use){ memcpy(trace_alloc(t, curve->nr, size),
					  curve->points, curve->nr * size),
				   curve->nr };
}

static void add_tasks(struct trace *t, const struct draft *draft)
{
	uint32_t *hosts = trace_alloc(t, draft->nr_hosts, sizeof(*hosts));

	if (draft->nr_hosts)
		memcpy(hosts, draft->hosts, draft->nr_hosts * sizeof(*hosts));
	for (uint32_t i = 0; i < draft->nr_tasks; i++) {
		const struct task *task = &draft->tasks[i];
		struct trace_batch batch = { .count = 1,
					     .duration_ms = task->duration_ms,
					     .hosts = hosts + task->first_host,
					     .nr_hosts = task->nr_hosts,
					     .use = keep_use(t, &task->use) };

		trace_add_batch(t, draft->shapes[task->shape].group, batch);
	}
}

static const char *keep_name(struct trace *t, const struct history_name *name)
{
	return name && *name->text ? trace_name(t, "%s", name->text) : NULL;
}

static void add_job(struct rebuild *b, const struct history_app *app,
		    struct trace_job job)
{
	const struct draft *draft = app->data;
	const struct history *h = b->history;
	int64_t started_ms = app->master_ms == HISTORY_NEVER ? app->arrived_ms :
							       app->master_ms;
	struct trace *t = b->trace;

	job.id = keep_name(t, app->name);
	job.queue = keep_name(t, app->queue);
	job.user = keep_name(t, app->user);
	job.kind = keep_name(t, app->kind);
	job.priority = app->priority;
	job.gang = job.nr_cues == 1 && app->gang_size == draft->nr_tasks;
	job.limit_ms = app->limit_ms;
	job.start_ms = app->arrived_ms - h->begin_ms;
	job.master = draft->master;
	job.partition = draft->master_label;
	job.call_ms = h->masters_call ? (int32_t)draft->gap_ms : 0;
	job.began_unseen = app->began_unseen;
	job.tail_ms = h->now_ms - MAX(started_ms, app->last_end_ms);
	job.master_use = keep_use(t, &draft->master_use);
	add_cues(t, draft, started_ms, &job);
	add_tasks(t, draft);
	trace_close_job(t, &job);
	trace_add_job(t, job);
}

void rebuild_app_end(void *ctx, struct history_app *app, const char *outcome)
{
	struct draft *draft = app->data;
	struct trace_job job = { .nr_cues = sort_tasks(draft),
				 .ends_unseen = !outcome };
	struct rebuild *b = ctx;

	if (draft->nr_tasks > TRACE_MAX_JOB_TASKS ||
	    b->trace->nr_jobs == TRACE_MAX_JOBS)
		b->too_large = true;
	else if (draft->nr_tasks || draft->master.v[LM_MEMORY_MB])
		add_job(b, app, job);
	else
		b->left_out++;
	b->not_redone += draft->nr_kills - draft->next_kill;
	for (uint32_t i = 0; i < draft->nr_tasks; i++)
		free(draft->tasks[i].use.points);
	free(draft->master_use.points);
	free(draft->tasks);
	free(draft->shapes);
	free(draft->hosts);
	free(draft->ends);
	free(draft->kills);
	free(draft);
}
