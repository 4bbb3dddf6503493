// SPDX-License-Identifier: Apache-2.0
/*
 * A resource manager in miniature. It has four nodes, two queues and three
 * jobs, and a clock of its own, so it runs in an instant:
 *
 *     cc rm.c $(pkg-config --cflags --libs leftmost) -o rm && ./rm
 *
 * A real one passes NULL to lm_sched_create(), and leaves the clock and
 * lm_update() to the library's thread.
 */
#include <leftmost/leftmost.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define NODES  4
#define SLOTS  4
#define JOBS   3
#define TASK_S 10

static const char *const hosts[NODES] = { "n0", "n1", "n2", "n3" };
static const char *const racks[NODES] = { "/left", "/left", "/right",
					  "/right" };

/* Its index is its application id. @data_node is -1 if any node will do. */
static struct job {
	const char *name;
	const char *queue;
	int arrives_s;
	int tasks;
	int data_node;
	int ended;
	int local;
} jobs[JOBS] = {
	{ .name = "backup", .queue = "batch", .tasks = 40, .data_node = -1 },
	{ .name = "index", .queue = "batch", .tasks = 12, .data_node = 1 },
	{ .name = "report",
	  .queue = "interactive",
	  .arrives_s = 3,
	  .tasks = 24,
	  .data_node = -1 },
};

/* @container is 0 while the slot is free. */
static struct slot {
	uint64_t container;
	uint64_t job;
	int ends_s;
} slots[NODES][SLOTS];

static struct lm_sched *sched;
static int now_s, jobs_ended;

/* Every call returns a count, or a negative errno value. */
static int check(int result)
{
	if (result < 0) {
		fprintf(stderr, "rm: %s\n", strerror(-result));
		exit(1);
	}
	return result;
}

static void set_up_cluster(void)
{
	struct lm_queue_opts queues[2];
	struct lm_config config = LM_INIT(lm_config, .queues = queues,
					  .nr_queues = 2);

	for (int i = 0; i < 2; i++)
		check(lm_queue_opts_init(&queues[i], sizeof(queues[i])));
	queues[0].name = "batch";
	queues[1].name = "interactive";
	queues[1].weight = 3;
	check(lm_configure(sched, &config, NULL));

	for (int node = 0; node < NODES; node++) {
		struct lm_node_opts opts = LM_INIT(
			lm_node_opts, .host = hosts[node], .rack = racks[node],
			.capacity = LM_RES(SLOTS * 1024, SLOTS));

		check(lm_node_add(sched, node, &opts));
	}
}

/* The count for anywhere is the demand. Those for a host and its rack say where. */
static void submit(int id)
{
	const struct job *job = &jobs[id];
	struct lm_app_opts opts = LM_INIT(lm_app_opts, .queue = job->queue,
					  .name = job->name);
	struct lm_count counts[] = { { .place = LM_ANYWHERE,
				       .count = job->tasks },
				     { .count = job->tasks },
				     { .count = job->tasks } };
	struct lm_request request = { .size = LM_RES(1024, 1),
				      .counts = counts,
				      .nr_counts = 1 };

	if (job->data_node >= 0) {
		check(lm_host_id(sched, hosts[job->data_node],
				 &counts[1].place));
		check(lm_rack_id(sched, racks[job->data_node],
				 &counts[2].place));
		request.nr_counts = 3;
	}
	check(lm_app_add(sched, id, &opts, NULL));
	check(lm_ask(sched, id, &request, 1, NULL));
	printf("%3d s  %s asks for %d tasks\n", now_s, job->name, job->tasks);
}

static void end_task(struct slot *slot)
{
	struct job *job = &jobs[slot->job];

	check(lm_release(sched, slot->container, LM_RELEASE_FINISHED));
	slot->container = 0;
	if (++job->ended < job->tasks)
		return;
	check(lm_app_remove(sched, slot->job, 0));
	printf("%3d s  %s ends", now_s, job->name);
	if (job->data_node >= 0)
		printf("; %d tasks ran beside their data", job->local);
	putchar('\n');
	jobs_ended++;
}

/* The scheduler grants only what fits, so there is a free slot. */
static void start_task(const struct lm_grant *grant)
{
	struct slot *slot = slots[grant->node];

	while (slot->container)
		slot++;
	*slot = (struct slot){ grant->container, grant->app, now_s + TASK_S };
	jobs[grant->app].local += grant->locality == LM_NODE_LOCAL;
}

/* A node reports what has ended, and is told what to start. */
static void heartbeat(int node, struct lm_beat *beat)
{
	for (int i = 0; i < SLOTS; i++)
		if (slots[node][i].container && slots[node][i].ends_s <= now_s)
			end_task(&slots[node][i]);
	check(lm_heartbeat(sched, node, beat));
	for (size_t i = 0; i < beat->nr_grants; i++)
		start_task(&beat->grants[i]);
}

static void explain(int id)
{
	struct lm_why why;

	check(lm_explain(sched, id, &why));
	printf("%3d s  Why does %s wait? %s\n", now_s, jobs[id].name, why.text);
}

int main(void)
{
	struct lm_sched_opts opts = LM_INIT(lm_sched_opts,
					    .flags = LM_SCHED_NO_THREAD |
						     LM_SCHED_MANUAL_CLOCK);
	struct lm_beat beat = LM_INIT(lm_beat, .grants = NULL);

	check(lm_sched_create(&opts, &sched));
	set_up_cluster();
	for (; jobs_ended < JOBS && now_s < 600; now_s++) {
		check(lm_set_time(sched, now_s * INT64_C(1000)));
		for (int id = 0; id < JOBS; id++)
			if (jobs[id].arrives_s == now_s)
				submit(id);
		check(lm_update(sched));
		for (int node = 0; node < NODES; node++)
			heartbeat(node, &beat);
		if (now_s == 5)
			explain(2);
	}
	lm_beat_free(&beat);
	lm_sched_destroy(sched);
	if (jobs_ended < JOBS)
		return 1;
	printf("All %d jobs ended within %d s.\n", JOBS, now_s);
	return 0;
}
