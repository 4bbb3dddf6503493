// SPDX-License-Identifier: Apache-2.0
#include "tests/core/world.h"

#include <stdio.h>
#include <string.h>

#include "tests/common/random.h"
#include "tests/core/faults.h"

#define RECOVERED_IDS (UINT64_C(1) << 63)

struct world world;
struct world_node world_nodes[WORLD_NODES];

static void keep_log(void *ctx, enum lm_log_level level, const char *line)
{
	(void)ctx;
	(void)level;
	snprintf(world.last_logged, sizeof(world.last_logged), "%s", line);
}

void world_start(enum lm_picker picker)
{
	struct lm_sched_opts opts =
		LM_INIT(lm_sched_opts, .picker = picker, .log = keep_log,
			.flags = LM_SCHED_NO_THREAD | LM_SCHED_MANUAL_CLOCK);

	memset(&world, 0, sizeof(world));
	world.beat.struct_size = sizeof(world.beat);
	world.rack_nodes = 40;
	forget_queues();
	ok(lm_sched_create(&opts, &world.s));
}

void verify(void)
{
	ok(lm_verify(world.s, &world.err));
}

void world_end(void)
{
	verify();
	lm_beat_free(&world.beat);
	lm_sched_destroy(world.s);
	expect_eq(live_blocks(), 0);
}

void restart_with(enum lm_picker picker)
{
	world_end();
	world_start(picker);
}

void restart(void)
{
	restart_with(LM_PICKER_LEFTMOST);
}

void set(const char *knob, const char *value)
{
	struct lm_setting setting = { knob, value };

	ok(lm_knobs_set(world.s, LM_LAYER_LIVE, &setting, 1, NULL, &world.err));
}

/* Finds or adds an entry of the next configuration. */
struct lm_queue_opts *queue(const char *name)
{
	size_t i;

	for (i = 0; i < world.config.nr_queues; i++)
		if (!strcmp(world.queues[i].name, name))
			return &world.queues[i];
	expect(world.config.nr_queues++ < WORLD_QUEUES);
	ok(lm_queue_opts_init(&world.queues[i], sizeof(world.queues[i])));
	snprintf(world.queue_names[i], sizeof(world.queue_names[i]), "%s",
		 name);
	world.queues[i].name = world.queue_names[i];
	return &world.queues[i];
}

void forget_queues(void)
{
	world.config = (struct lm_config)LM_INIT(lm_config,
						 .queues = world.queues);
}

void configure(void)
{
	ok(lm_configure(world.s, &world.config, &world.err));
}

void add_nodes(int nr, struct lm_res capacity)
{
	while (nr--) {
		int node = world.nr_nodes++;
		struct lm_node_opts opts =
			LM_INIT(lm_node_opts, .host = text("h%d", node),
				.rack = text("/r%d", node / world.rack_nodes),
				.capacity = capacity);

		expect(node < WORLD_NODES);
		world_nodes[node].nr_tasks = 0;
		world_nodes[node].gone = false;
		ok(lm_node_add(world.s, node, &opts));
	}
}

void remove_node(int node)
{
	ok(lm_node_remove(world.s, node));
	world_nodes[node].nr_tasks = 0;
	world_nodes[node].gone = true;
}

void move_node(int node, const char *partition)
{
	ok(lm_node_set_partition(world.s, node, partition, &world.err));
}

uint32_t host(int node)
{
	uint32_t id;

	ok(lm_host_id(world.s, text("h%d", node), &id));
	return id;
}

uint32_t rack(int index)
{
	uint32_t id;

	ok(lm_rack_id(world.s, text("/r%d", index), &id));
	return id;
}

static void forget_task(struct task *task)
{
	struct world_node *node = &world_nodes[task->grant.node];

	*task = node->tasks[--node->nr_tasks];
}

void remove_app(int app)
{
	struct task *task;

	ok(lm_app_remove(world.s, app, 0));
	while ((task = task_of(app)))
		forget_task(task);
}

int __ask(int app, struct want want)
{
	static struct lm_count counts[2 * WORLD_NODES + 1];
	struct lm_request request = {
		.allocation_id = want.allocation_id,
		.priority = want.priority,
		.flags = want.flags,
		.size = want.size.v[0] || want.size.v[1] ? want.size : GB(1),
		.peak = want.peak,
		.counts = counts,
	};
	struct lm_request_ext ext = LM_INIT(lm_request_ext,
					    .partition = want.partition);
	size_t nr = 0;

	counts[nr++] = (struct lm_count){ LM_ANYWHERE, want.count,
					  want.strict };
	for (int i = 0; i < want.nr_hosts; i++) {
		int node = want.first_host + i;

		counts[nr++] = (struct lm_count){ host(node), want.count, 0 };
		if (!i || node % world.rack_nodes == 0)
			counts[nr++] = (struct lm_count){
				rack(node / world.rack_nodes), want.count,
				want.strict
			};
	}
	request.nr_counts = nr;
	return lm_ask_ext(world.s, app, &request, want.partition ? &ext : NULL,
			  1, &world.err);
}

void __ask_counts(int app, const struct lm_count *counts, size_t nr)
{
	struct lm_request request = { .size = GB(1),
				      .counts = counts,
				      .nr_counts = nr };

	ok(lm_ask(world.s, app, &request, 1, &world.err));
}

void add_busy_app(int app, const char *queue_name, int64_t task_ms)
{
	add_app(app, .queue = queue_name);
	ask(app, ENDLESS);
	world.apps[app].task_ms = task_ms;
}

static struct task *start_task(const struct lm_grant *grant)
{
	struct world_node *node = &world_nodes[grant->node];
	int64_t ms = world.apps[grant->app].task_ms;
	struct task *task = &node->tasks[node->nr_tasks];

	expect(node->nr_tasks++ < WORLD_NODE_TASKS);
	*task = (struct task){ *grant, LM_UNLIMITED, world.nr_granted++ };
	if (ms && world.jitter)
		ms = ms / 2 + random_below(&world.random, ms);
	if (ms && !(grant->flags & LM_CONTAINER_MASTER))
		task->end_ms = world.now_ms + ms;
	return task;
}

uint64_t place(int app, int node, struct lm_res size)
{
	struct lm_running running = {
		.container = RECOVERED_IDS + world.nr_granted,
		.app = app,
		.size = size,
	};

	ok(lm_recover(world.s, node, &running, 1));
	start_task(&(struct lm_grant){ .container = running.container,
				       .app = app,
				       .node = node,
				       .size = size });
	return running.container;
}

static struct task *find_task(uint64_t container)
{
	for (int n = 0; n < world.nr_nodes; n++)
		for (int i = 0; i < world_nodes[n].nr_tasks; i++)
			if (world_nodes[n].tasks[i].grant.container ==
			    container)
				return &world_nodes[n].tasks[i];
	return NULL;
}

/* The oldest that it still runs, or NULL. */
struct task *task_of(int app)
{
	struct task *oldest = NULL;

	for (int n = 0; n < world.nr_nodes; n++) {
		for (int i = 0; i < world_nodes[n].nr_tasks; i++) {
			struct task *task = &world_nodes[n].tasks[i];

			if (task->grant.app == (uint64_t)app &&
			    (!oldest || task->serial < oldest->serial))
				oldest = task;
		}
	}
	return oldest;
}

static void release_task(struct task *task, uint32_t flags)
{
	struct world_app *app = &world.apps[task->grant.app];

	ok(lm_release(world.s, task->grant.container, flags));
	app->finished += !!(flags & LM_RELEASE_FINISHED);
	app->end_ms = world.now_ms;
	forget_task(task);
}

void end_task(uint64_t container, uint32_t flags)
{
	struct task *task = find_task(container);

	cr_assert_not_null(task);
	release_task(task, flags);
}

static void take_grant(const struct lm_grant *grant)
{
	struct world_app *app = &world.apps[grant->app];
	struct task *task;

	if (grant->flags & LM_CONTAINER_GROWN)
		return;
	task = start_task(grant);
	if (!app->start_ms && !(grant->flags & LM_CONTAINER_MASTER))
		app->start_ms = world.now_ms;
	app->granted++;
	app->by_locality[grant->locality]++;
	if (world.on_grant)
		world.on_grant(task);
}

static int take_grants(int nr)
{
	expect_eq(nr, world.beat.nr_grants);
	for (int i = 0; i < nr; i++)
		take_grant(&world.beat.grants[i]);
	return nr;
}

int beat(int node)

{
	struct world_node *mine = &world_nodes[node];

	for (int i = mine->nr_tasks - 1; i >= 0; i--)
		if (mine->tasks[i].end_ms <= world.now_ms)
			release_task(&mine->tasks[i], LM_RELEASE_FINISHED);
	return take_grants(lm_heartbeat(world.s, node, &world.beat));
}

int grant_now(int app)
{
	return take_grants(lm_grant_now(world.s, app, &world.beat));
}

static int beat_every(int step, int first)
{
	int nr = 0;

	for (int node = first; node < world.nr_nodes; node += step)
		if (!world_nodes[node].gone && !world_nodes[node].silent)
			nr += beat(node);
	return nr;
}

int beat_all(void)
{
	return beat_every(1, 0);
}

/* Rounds of heartbeats, until one grants nothing. Return: all the grants. */
int fill(void)
{
	int total = 0;

	for (int nr; (nr = beat_all());)
		total += nr;
	return total;
}

static void take_notice(const struct lm_notice *notice)
{
	struct task *task = find_task(notice->container);

	expect(world.nr_notices < WORLD_NOTICES);
	world.notices[world.nr_notices++] = *notice;
	if (notice->type != LM_NOTICE_KILL || !task)
		return;
	expect_eq(notice->app, task->grant.app);
	expect_eq(notice->node, task->grant.node);
	world.apps[notice->app].killed++;
	if (world.on_kill)
		world.on_kill(task);
	release_task(task, 0);
}

/* One pass, and then what its notices say. */
void update(void)
{
	struct lm_notice_ext ext = LM_INIT(lm_notice_ext, .cause = 0);
	struct lm_notice notice;

	ok(lm_update(world.s));
	while (lm_poll_ext(world.s, &notice, &ext, 1) == 1) {
		take_notice(&notice);
		world.exts[world.nr_notices - 1] = ext;
	}
}

/* Twice a second: a pass, and then half of the nodes. */
void run(int seconds)
{
	for (int half = 0; half < 2 * seconds; half++) {
		world.now_ms += 500;
		ok(lm_set_time(world.s, world.now_ms));
		update();
		beat_every(2, half % 2);
	}
}

const struct lm_grant *last_grant(void)
{
	expect(world.beat.nr_grants > 0);
	return &world.beat.grants[world.beat.nr_grants - 1];
}

struct lm_stats stats(void)
{
	struct lm_stats out = { .struct_size = sizeof(out) };

	ok(lm_stats(world.s, &out));
	return out;
}

struct lm_queue_stats queue_stats(const char *name)
{
	struct lm_queue_stats out = { .struct_size = sizeof(out) };

	ok(lm_queue_stats(world.s, name, &out));
	return out;
}

struct lm_app_stats app_stats(int app)
{
	struct lm_app_stats out = { .struct_size = sizeof(out) };

	ok(lm_app_stats(world.s, app, &out));
	return out;
}

struct lm_node_stats node_stats(int node)
{
	struct lm_node_stats out = { .struct_size = sizeof(out) };

	ok(lm_node_stats(world.s, node, &out));
	return out;
}

struct lm_why why(int app)
{
	struct lm_why out;

	ok(lm_explain(world.s, app, &out));
	return out;
}

int holds(int app)
{
	return app_stats(app).containers;
}

int queue_holds(const char *name)
{
	return queue_stats(name).containers;
}

int notices(enum lm_notice_type type)
{
	int nr = 0;

	for (int i = 0; i < world.nr_notices; i++)
		nr += world.notices[i].type == type;
	return nr;
}
