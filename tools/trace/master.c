// SPDX-License-Identifier: Apache-2.0
/*
 * Each request has a spot for every place that its tasks name: their hosts,
 * those hosts' racks, and "anywhere". A task has a link to each of its spots.
 * A spot counts the tasks that wait there and keeps a stack of their links, from
 * which those that have started are dropped only when they reach the top.
 *
 * A spot also follows the count that the scheduler has, which grants lower. Only
 * where the two differ is anything sent.
 */
#include "tools/trace/master.h"

#include <stdlib.h>

#include "tools/common/cli.h"

#define END	 UINT32_MAX /* of a list */
#define UNLISTED (UINT32_MAX - 1)

/* Request 0 is the master's own, and request i + 1 is the job's group i. */
#define OWN_REQUEST 0

struct spot {
	uint32_t request; /* OWN_REQUEST marks an empty slot */
	uint32_t place;
	int32_t waiting;
	int32_t told;
	uint32_t top;
	uint32_t next_changed;
	bool strict;
};

/* Each says whether its task waits, which spares a cache miss. */
struct link {
	uint32_t task : 31;
	uint32_t waiting : 1;
	uint32_t spot;
	uint32_t below;
};

/* Its links run up to the next task's first. */
struct task {
	uint32_t first_link;
	uint32_t batch;
};

struct request {
	uint32_t anywhere;
	uint32_t changed_spots;
	uint32_t next_changed;
	bool open;
};

enum master_state { UNASKED, ASKED, GRANTED, RUNNING };

/**
 * struct master - one job in progress
 * @spots:      An open hash table, never more than two-thirds full.
 * @changed:    A list of the open requests that have changed spots.
 * @maps_left:  Unfinished tasks that the reduces wait for.
 * @open_at_ms: When to look again for requests to open.
 */
struct master {
	const struct master_places *places;
	const struct trace_job *job;
	struct task *tasks;
	struct link *links;
	struct request *requests;
	struct spot *spots;
	uint32_t spot_mask;
	uint32_t nr_spots;
	uint32_t changed;
	uint32_t tasks_left;
	uint32_t maps_left;
	enum master_state state;
	int64_t started_ms;
	int64_t open_at_ms;
};

static const struct trace_group *group_of(const struct master *m,
					  uint32_t request)
{
	return &m->job->groups[request - 1];
}

/* Return: the spot, or the empty slot where it belongs. */
static struct spot *find_slot(const struct master *m, uint32_t request,
			      uint32_t place)
{
	uint32_t at = (place + request * 40503) * 0x9e3779b97f4a7c15 >> 32;

	for (;; at++) {
		struct spot *spot = &m->spots[at & m->spot_mask];

		if (spot->request == OWN_REQUEST ||
		    (spot->request == request && spot->place == place))
			return spot;
	}
}

static void mark_request(struct master *m, uint32_t index)
{
	struct request *request = &m->requests[index];

	if (request->open && request->next_changed == UNLISTED) {
		request->next_changed = m->changed;
		m->changed = index;
	}
}

static void mark_spot(struct master *m, struct spot *spot)
{
	struct request *request = &m->requests[spot->request];

	if (spot->next_changed == UNLISTED) {
		spot->next_changed = request->changed_spots;
		request->changed_spots = spot - m->spots;
	}
	mark_request(m, spot->request);
}

static void set_waiting(struct master *m, uint32_t index, bool waiting)
{
	struct task *task = &m->tasks[index];

	for (uint32_t i = task->first_link; i < task[1].first_link; i++) {
		struct link *link = &m->links[i];
		struct spot *spot = &m->spots[link->spot];

		link->waiting = waiting;
		spot->waiting += waiting ? 1 : -1;
		mark_spot(m, spot);
		if (waiting && link->below == UNLISTED) {
			link->below = spot->top;
			spot->top = i;
		}
	}
}

/* Links the newest task to a place, unless it is there already. */
static uint32_t add_link(struct master *m, uint32_t index, uint32_t request,
			 uint32_t place, bool strict)
{
	struct spot *spot = find_slot(m, request, place);
	struct task *task = &m->tasks[index];
	uint32_t at = spot - m->spots;

	if (spot->request == OWN_REQUEST) {
		*spot = (struct spot){ .request = request,
				       .place = place,
				       .top = END,
				       .next_changed = UNLISTED,
				       .strict = strict };
		m->nr_spots++;
	}
	for (uint32_t i = task->first_link; i < task[1].first_link; i++)
		if (m->links[i].spot == at)
			return at;
	m->links[task[1].first_link++] =
		(struct link){ .task = index, .spot = at, .below = UNLISTED };
	return at;
}

static void add_task(struct master *m, uint32_t index, uint32_t batch_index,
		     uint32_t index_in_batch)
{
	const struct trace_batch *batch = &m->job->batches[batch_index];
	const struct master_places *places = m->places;
	uint32_t request = batch->group + 1;
	uint32_t flags = group_of(m, request)->flags;
	bool strict = flags & TRACE_GROUP_STRICT;
	uint32_t hosts[TRACE_MAX_REPLICAS];
	uint32_t nr = trace_task_hosts(places->trace, batch, index_in_batch,
				       hosts);

	m->tasks[index].batch = batch_index;
	m->tasks[index + 1].first_link = m->tasks[index].first_link;
	m->requests[request].anywhere = add_link(m, index, request, LM_ANYWHERE,
						 strict);
	for (uint32_t i = 0; i < nr; i++) {
		uint32_t rack = places->trace->hosts[hosts[i]].rack;

		add_link(m, index, request, places->hosts[hosts[i]], false);
		add_link(m, index, request, places->racks[rack], strict);
	}
	m->maps_left += !(flags & TRACE_GROUP_REDUCE);
}

static void allocate(struct master *m)
{
	const struct trace *t = m->places->trace;
	const struct trace_job *job = m->job;
	size_t places = t->nr_hosts + t->nr_racks + 1;
	size_t links = 1, spots = 0, slots = 2;

	for (uint32_t i = 0; i < job->nr_batches; i++) {
		const struct trace_batch *batch = &job->batches[i];
		size_t named = 1 + 2 * (size_t)batch->nr_hosts;
		size_t placed = 2 * (size_t)batch->blocks.replicas;

		links += batch->count * (named + placed);
		spots += named + batch->count * placed;
	}
	if (spots > places * job->nr_groups)
		spots = places * job->nr_groups;
	while (slots <= spots + spots / 2)
		slots *= 2;

	m->spot_mask = slots - 1;
	m->spots = cli_must(calloc(slots, sizeof(*m->spots)));
	m->links = cli_must(calloc(links, sizeof(*m->links)));
	m->tasks = cli_must(calloc(job->nr_tasks + 1, sizeof(*m->tasks)));
	m->requests =
		cli_must(calloc(job->nr_groups + 1, sizeof(*m->requests)));
}

static void close_requests(struct master *m)
{
	for (uint32_t i = 1; i <= m->job->nr_groups; i++) {
		m->requests[i].open = false;
		m->requests[i].next_changed = UNLISTED;
	}
	m->changed = END;
	m->open_at_ms = LM_UNLIMITED;
	m->state = m->job->master.v[LM_MEMORY_MB] ? UNASKED : GRANTED;
}

struct master *master_new(const struct master_places *places,
			  const struct trace_job *job)
{
	struct master *m = cli_must(calloc(1, sizeof(*m)));
	uint32_t nr = 0;

	m->places = places;
	m->job = job;
	m->tasks_left = job->nr_tasks;
	allocate(m);
	close_requests(m);
	for (uint32_t i = 1; i <= job->nr_groups; i++)
		m->requests[i].changed_spots = END;
	for (uint32_t i = 0; i < job->nr_batches; i++)
		for (uint32_t j = 0; j < job->batches[i].count; j++)
			add_task(m, nr++, i, j);
	/* Backwards, so that the first task ends up on top. */
	while (nr--)
		set_waiting(m, nr, true);
	return m;
}

void master_free(struct master *m)
{
	if (!m)
		return;
	free(m->tasks);
	free(m->links);
	free(m->requests);
	free(m->spots);
	free(m);
}

struct lm_app_opts master_app_opts(const struct master *m)
{
	const struct trace_job *job = m->job;
	struct lm_app_opts opts =
		LM_INIT(lm_app_opts, .queue = job->queue, .user = job->user,
			.name = job->id, .kind = job->kind,
			.priority = job->priority, .limit_ms = job->limit_ms,
			.gang_size = job->gang ? m->tasks_left : 0);

	return opts;
}

static void open_requests(struct master *m, int64_t now_ms)
{
	m->open_at_ms = LM_UNLIMITED;
	for (uint32_t i = m->job->nr_groups; i > 0; i--) {
		const struct trace_group *group = group_of(m, i);
		int64_t due_ms = m->started_ms + group->delay_ms;

		if (m->requests[i].open ||
		    (group->flags & TRACE_GROUP_REDUCE && m->maps_left))
			continue;
		if (due_ms <= now_ms) {
			m->requests[i].open = true;
			mark_request(m, i);
		} else if (due_ms < m->open_at_ms) {
			m->open_at_ms = due_ms;
		}
	}
}

/* Return: how many counts of request @index were written. */
static size_t write_counts(struct master *m, uint32_t index,
			   struct lm_count *counts)
{
	struct request *request = &m->requests[index];
	size_t nr = 0;

	while (request->changed_spots != END) {
		struct spot *spot = &m->spots[request->changed_spots];

		request->changed_spots = spot->next_changed;
		spot->next_changed = UNLISTED;
		if (spot->told != spot->waiting)
			counts[nr++] = (struct lm_count){ spot->place,
							  spot->waiting,
							  spot->strict };
		spot->told = spot->waiting;
	}
	if (m->spots[request->anywhere].waiting)
		return nr;
	/* This alone drops the whole request. */
	counts[0] = (struct lm_count){ .place = LM_ANYWHERE };
	return 1;
}

static void make_room(const struct master *m, struct master_asks *asks)
{
	if (asks->max_requests <= m->job->nr_groups) {
		asks->max_requests = 2 * (size_t)m->job->nr_groups + 1;
		asks->requests = cli_must(
			reallocarray(asks->requests, asks->max_requests,
				     sizeof(*asks->requests)));
	}
	if (asks->max_counts <= m->nr_spots) {
		asks->max_counts = 2 * (size_t)m->nr_spots + 1;
		asks->counts = cli_must(reallocarray(
			asks->counts, asks->max_counts, sizeof(*asks->counts)));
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

size_t master_asks(struct master *m, int64_t now_ms, struct master_asks *asks)
{
	size_t nr = 0, used = 0;

	make_room(m, asks);
	if (m->state == UNASKED)
		return ask_for_itself(m, asks);
	if (m->state == GRANTED) {
		m->state = RUNNING;
		m->started_ms = m->open_at_ms = now_ms;
	}
	if (now_ms >= m->open_at_ms)
		open_requests(m, now_ms);

	while (m->changed != END) {
		uint32_t index = m->changed;
		const struct trace_group *group = group_of(m, index);
		size_t counts = write_counts(m, index, asks->counts + used);

		m->changed = m->requests[index].next_changed;
		m->requests[index].next_changed = UNLISTED;
		if (!counts)
			continue;
		asks->requests[nr++] = (struct lm_request){
			.allocation_id = index,
			.priority = group->priority,
			.size = group->size,
			.peak = group->peak,
			.counts = asks->counts + used,
			.nr_counts = counts,
		};
		used += counts;
	}
	return nr;
}

void master_asks_free(struct master_asks *asks)
{
	free(asks->requests);
	free(asks->counts);
}

int64_t master_next_ms(const struct master *m)
{
	return m->open_at_ms;
}

/* The spot must have a task that waits. */
static uint32_t top_task(struct master *m, struct spot *spot)
{
	for (;;) {
		struct link *link = &m->links[spot->top];

		if (link->waiting)
			return link->task;
		spot->top = link->below;
		link->below = UNLISTED;
	}
}

/* The scheduler has lowered the counts from the grant's locality outwards. */
static void follow_grant(struct master *m, const struct lm_grant *grant,
			 struct spot *const spots[])
{
	for (int i = LM_OFF_RACK; i >= LM_NODE_LOCAL; i--) {
		if (i < grant->locality && i != LM_OFF_RACK)
			return;
		if (spots[i]->told > 0) {
			spots[i]->told--;
			mark_spot(m, spots[i]);
		}
	}
}

static void start_task(struct master *m, uint32_t task, int locality,
		       struct master_work *work)
{
	const struct trace_batch *batch =
		&m->job->batches[m->tasks[task].batch];
	bool local = m->job->groups[batch->group].flags & TRACE_GROUP_LOCAL;

	set_waiting(m, task, false);
	work->task = task;
	work->batch = batch;
	work->locality = local ? locality : LM_NO_PREFERENCE;
	work->duration_ms = batch->duration_ms;
	if (batch->varied) {
		uint64_t bits = trace_hash(trace_hash(~m->places->trace->seed,
						      m->job->serial),
					   task);

		work->duration_ms = (int64_t)((double)batch->duration_ms *
					      (0.5 + trace_part(bits)));
	}
}

static bool start_itself(struct master *m, struct master_work *work)
{
	if (m->state > ASKED)
		return false;
	m->state = GRANTED;
	*work = (struct master_work){ .task = MASTER_ITSELF,
				      .locality = LM_NO_PREFERENCE };
	return true;
}

bool master_assign(struct master *m, const struct lm_grant *grant,
		   uint32_t host, struct master_work *work)
{
	const struct master_places *places = m->places;
	uint32_t rack = places->trace->hosts[host].rack;
	uint64_t request = grant->allocation_id;
	struct spot *spots[LM_OFF_RACK + 1];
	int furthest;

	if (request == OWN_REQUEST)
		return start_itself(m, work);
	if (request > m->job->nr_groups || !m->requests[request].open)
		return false;

	/* An empty slot serves as a spot where nothing waits. */
	spots[LM_NODE_LOCAL] = find_slot(m, request, places->hosts[host]);
	spots[LM_RACK_LOCAL] = find_slot(m, request, places->racks[rack]);
	spots[LM_OFF_RACK] = &m->spots[m->requests[request].anywhere];
	follow_grant(m, grant, spots);

	furthest = spots[LM_OFF_RACK]->strict ? LM_NODE_LOCAL : LM_OFF_RACK;
	for (int i = LM_NODE_LOCAL; i <= furthest; i++) {
		if (spots[i]->waiting) {
			start_task(m, top_task(m, spots[i]), i, work);
			return true;
		}
	}
	return false;
}

bool master_finish(struct master *m, uint32_t task)
{
	uint32_t group = m->job->batches[m->tasks[task].batch].group;

	if (!(m->job->groups[group].flags & TRACE_GROUP_REDUCE) &&
	    !--m->maps_left)
		m->open_at_ms = m->started_ms;
	return !--m->tasks_left;
}

void master_retry(struct master *m, uint32_t task)
{
	set_waiting(m, task, true);
}

void master_resend(struct master *m)
{
	if (m->state == ASKED)
		m->state = UNASKED;
	for (size_t i = 0; i <= m->spot_mask; i++) {
		if (m->spots[i].request != OWN_REQUEST) {
			m->spots[i].told = 0;
			mark_spot(m, &m->spots[i]);
		}
	}
}

void master_restart(struct master *m)
{
	close_requests(m);
	master_resend(m);
}
