// SPDX-License-Identifier: Apache-2.0
/* When a master asks for what. demand.c keeps the counts. */
#include "tools/trace/master.h"

#include <stdlib.h>
#include <sys/param.h>

#include "tools/common/cli.h"
#include "tools/trace/demand.h"

/* Of its own container. One that needs none starts as GRANTED. */
enum master_state { UNASKED, ASKED, GRANTED, RUNNING };

/**
 * struct master - one job in progress
 * @maps_left:  Unfinished tasks that the reduces wait for.
 * @open_at_ms: When to look again for requests to open.
 * @cue_ms:     When each of the first @nr_timed cues is due.
 * @run_of:     With cues: for each task that has started, 1 more than the batch
 *              whose run time it took. @next_run is where each group looks next.
 * @next_cue:   The first that has not come, and @wanted, its first task.
 */
struct master {
	const struct trace *trace;
	const struct trace_job *job;
	const char *partition;
	struct demand *demand;
	uint32_t tasks_left;
	uint32_t maps_left;
	enum master_state state;
	int64_t started_ms;
	int64_t open_at_ms;
	int64_t *cue_ms;
	uint32_t *run_of;
	uint32_t *next_run;
	uint32_t nr_timed;
	uint32_t next_cue;
	uint32_t wanted;
};

static bool is_map(const struct master *m, const struct trace_batch *batch)
{
	return !(m->job->groups[batch->group].flags & TRACE_GROUP_REDUCE);
}

static void begin_attempt(struct master *m)
{
	m->open_at_ms = LM_UNLIMITED;
	m->state = m->job->master.v[LM_MEMORY_MB] ? UNASKED : GRANTED;
}

struct master *master_new(const struct master_places *places,
			  const struct trace_job *job)
{
	struct master *m = cli_must(calloc(1, sizeof(*m)));

	m->trace = places->trace;
	m->job = job;
	m->partition = places->masters;
	m->demand = demand_new(places, job);
	if (job->nr_cues) {
		m->cue_ms = cli_must(calloc(job->nr_cues, sizeof(*m->cue_ms)));
		m->run_of = cli_must(calloc(job->nr_tasks, sizeof(uint32_t)));
		m->next_run =
			cli_must(calloc(job->nr_groups, sizeof(uint32_t)));
	} else {
		demand_want(m->demand, 0, job->nr_tasks);
	}
	m->tasks_left = job->nr_tasks;
	for (uint32_t i = 0; i < job->nr_batches; i++)
		if (is_map(m, &job->batches[i]))
			m->maps_left += job->batches[i].count;
	begin_attempt(m);
	return m;
}

void master_free(struct master *m)
{
	if (!m)
		return;
	demand_free(m->demand);
	free(m->cue_ms);
	free(m->run_of);
	free(m->next_run);
	free(m);
}

void master_send_every_change(struct master *m)
{
	demand_send_every_change(m->demand);
}

bool master_has_started(const struct master *m)
{
	return m->state >= GRANTED;
}

struct lm_app_opts master_app_opts(const struct master *m)
{
	const struct trace_job *job = m->job;
	struct lm_app_opts opts = LM_INIT(
		lm_app_opts, .queue = job->queue, .user = job->user,
		.name = job->id, .kind = job->kind, .partition = job->partition,
		.priority = job->priority, .limit_ms = job->limit_ms,
		.gang_size = job->gang ? m->tasks_left : 0);

	return opts;
}

static void open_requests(struct master *m, int64_t now_ms)
{
	m->open_at_ms = LM_UNLIMITED;
	for (uint32_t i = m->job->nr_groups; i > 0; i--) {
		const struct trace_group *group = &m->job->groups[i - 1];
		int64_t due_ms = m->started_ms + group->delay_ms;

		if (demand_is_open(m->demand, i) ||
		    (group->flags & TRACE_GROUP_REDUCE && m->maps_left))
			continue;
		if (due_ms <= now_ms)
			demand_open(m->demand, i);
		else if (due_ms < m->open_at_ms)
			m->open_at_ms = due_ms;
	}
}

static size_t ask_for_itself(struct master *m, struct master_asks *asks)
{
	static const struct lm_count one = { .place = LM_ANYWHERE, .count = 1 };

	asks->requests[0] = (struct lm_request){ .allocation_id = OWN_REQUEST,
						 .flags = LM_REQUEST_MASTER,
						 .size = m->job->master,
						 .counts = &one,
						 .nr_counts = 1 };
	m->state = ASKED;
	return 1;
}

void master_note_time(struct master *m, int64_t now_ms)
{
	const struct trace_job *job = m->job;
	uint32_t finished = job->nr_tasks - m->tasks_left;

	if (!master_has_started(m))
		return;
	for (; m->nr_timed < job->nr_cues &&
	       job->cues[m->nr_timed].after <= finished;
	     m->nr_timed++)
		m->cue_ms[m->nr_timed] = now_ms +
					 job->cues[m->nr_timed].delay_ms;
}

static int64_t next_cue_ms(const struct master *m)
{
	return m->next_cue < m->nr_timed && master_has_started(m) ?
		       m->cue_ms[m->next_cue] :
		       LM_UNLIMITED;
}

static void follow_cues(struct master *m, int64_t now_ms)
{
	uint32_t first = m->wanted;

	master_note_time(m, now_ms);
	while (next_cue_ms(m) <= now_ms)
		m->wanted += m->job->cues[m->next_cue++].nr_tasks;
	demand_want(m->demand, first, m->wanted - first);
}

bool master_is_done(const struct master *m)
{
	return !m->tasks_left;
}

size_t master_asks(struct master *m, int64_t now_ms, struct master_asks *asks)
{
	demand_make_room(m->demand, asks);
	if (m->state == UNASKED)
		return ask_for_itself(m, asks);
	if (m->state == GRANTED) {
		m->state = RUNNING;
		m->started_ms = m->open_at_ms = now_ms;
	}
	if (m->cue_ms)
		follow_cues(m, now_ms);
	if (now_ms >= m->open_at_ms)
		open_requests(m, now_ms);
	return demand_write(m->demand, asks);
}

void master_asks_free(struct master_asks *asks)
{
	free(asks->requests);
	free(asks->ext);
	free(asks->counts);
}

const struct lm_request_ext *master_asks_ext(const struct master *m,
					     struct master_asks *asks,
					     size_t nr)
{
	static const struct lm_request_ext none = LM_INIT(lm_request_ext,
							  .tags = NULL);
	const struct lm_request_ext own = LM_INIT(lm_request_ext,
						  .partition = m->partition);
	bool any = false;

	for (size_t i = 0; i < nr; i++) {
		int64_t request = asks->requests[i].allocation_id;
		const struct lm_request_ext *ext =
			request == OWN_REQUEST ?
				(own.partition ? &own : NULL) :
				m->job->groups[request - 1].constraint;

		asks->ext[i] = *(ext ?: &none);
		any |= !!ext;
	}
	return any ? asks->ext : NULL;
}

int64_t master_next_ms(const struct master *m)
{
	return MIN(m->open_at_ms, next_cue_ms(m));
}

static int64_t duration_ms(const struct master *m,
			   const struct trace_batch *batch, uint32_t task)
{
	uint64_t bits;

	if (!batch->varied)
		return batch->duration_ms;
	bits = trace_hash(trace_hash(~m->trace->seed, m->job->serial), task);
	return (int64_t)((double)batch->duration_ms * (0.5 + trace_part(bits)));
}

/*
 * Nothing recorded says which ask a container answered. So run times go to a
 * group's tasks in the order in which they start, as they did.
 */
static int64_t recorded_duration_ms(struct master *m, uint32_t task)
{
	const struct trace_batch *batches = m->job->batches;
	uint32_t *next = &m->next_run[batches[task].group];

	if (!m->run_of[task]) {
		while (batches[*next].group != batches[task].group)
			++*next;
		m->run_of[task] = ++*next;
	}
	return batches[m->run_of[task] - 1].duration_ms;
}

static bool start_itself(struct master *m, struct master_work *work)
{
	if (master_has_started(m))
		return false;
	m->state = GRANTED;
	*work = (struct master_work){ .task = MASTER_ITSELF,
				      .locality = LM_NO_PREFERENCE };
	return true;
}

bool master_assign(struct master *m, const struct lm_grant *grant,
		   uint32_t host, struct master_work *work)
{
	if (grant->allocation_id == OWN_REQUEST)
		return start_itself(m, work);
	if (!demand_is_open(m->demand, grant->allocation_id) ||
	    !demand_take(m->demand, grant, host, work))
		return false;
	work->batch = demand_batch(m->demand, work->task);
	work->duration_ms = m->run_of ? recorded_duration_ms(m, work->task) :
					duration_ms(m, work->batch, work->task);
	if (!(m->job->groups[work->batch->group].flags & TRACE_GROUP_LOCAL))
		work->locality = LM_NO_PREFERENCE;
	return true;
}

bool master_suits(const struct master *m, const struct lm_grant *grant,
		  uint32_t host, enum lm_locality furthest)
{
	return demand_is_open(m->demand, grant->allocation_id) &&
	       demand_nearest(m->demand, grant, host) <= furthest;
}

void master_decline(struct master *m, const struct lm_grant *grant,
		    uint32_t host)
{
	if (demand_is_open(m->demand, grant->allocation_id))
		demand_follow(m->demand, grant, host);
}

bool master_finish(struct master *m, uint32_t task)
{
	if (is_map(m, demand_batch(m->demand, task)) && !--m->maps_left)
		m->open_at_ms = m->started_ms;
	return !--m->tasks_left;
}

void master_retry(struct master *m, uint32_t task)
{
	demand_retry(m->demand, task);
}

void master_resend(struct master *m)
{
	if (m->state == ASKED)
		m->state = UNASKED;
	demand_resend(m->demand);
}

void master_restart(struct master *m)
{
	begin_attempt(m);
	demand_close_all(m->demand);
	demand_resend(m->demand);
}
