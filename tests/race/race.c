// SPDX-License-Identifier: Apache-2.0
/*
 * Every kind of call at once, beside the update thread, for ThreadSanitizer to
 * watch. Usage: race [SECONDS]
 */
#include <errno.h>
#include <leftmost/leftmost.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "tests/common/random.h"

#define ARRAY_SIZE(a) (sizeof(a) / sizeof((a)[0]))
#define NODES	      24
#define RACKS	      4
#define APPS	      40
#define RUNNING	      64 /* containers that one thread keeps */
#define PATIENCE_S    120

static struct lm_sched *s;
static atomic_bool stopping;
static atomic_long grants;

struct worker {
	const char *name;
	void (*act)(struct worker *w);
	int pause_us;
	pthread_t thread;
	uint64_t random;
	atomic_long rounds;
	struct lm_beat beat;
	uint64_t running[RUNNING];
};

static const char *const leaves[] = { "a.x", "a.y", "b", "made.here" };

static const char *const partitions[] = {
	"", "", "", "", "exclusive", "lends"
};

static void fail(const char *what, const char *why)
{
	fprintf(stderr, "race: %s: %s\n", what, why);
	abort();
}

/* Another thread may have removed or added the thing first. */
static int __racing(int result, const char *call)
{
	if (result < 0 && result != -ENOENT && result != -EEXIST &&
	    result != -EDQUOT && result != -E2BIG && result != -EDEADLK &&
	    result != -EACCES)
		fail(call, strerror(-result));
	return result;
}

#define racing(call) __racing(call, #call)

static int draw(struct worker *w, int bound)
{
	return random_below(&w->random, bound);
}

static struct lm_res any_size(struct worker *w)
{
	return LM_RES(1024 * (1 + draw(w, 3)), 1);
}

static const char *any_partition(struct worker *w)
{
	return partitions[draw(w, ARRAY_SIZE(partitions))];
}

static void add_node(int node)
{
	char host[16], rack[16];
	struct lm_node_opts opts = LM_INIT(lm_node_opts, .host = host,
					   .rack = rack,
					   .capacity = LM_RES(8192, 8));

	snprintf(host, sizeof(host), "h%d", node);
	snprintf(rack, sizeof(rack), "/r%d", node % RACKS);
	racing(lm_node_add(s, node, &opts));
}

static void keep(struct worker *w, uint64_t container)
{
	uint64_t *slot = &w->running[draw(w, RUNNING)];

	if (*slot && !draw(w, 4))
		racing(lm_release(s, *slot, LM_RELEASE_LINGER));
	if (*slot)
		racing(lm_release(s, *slot, LM_RELEASE_FINISHED));
	*slot = container;
}

static void take_grants(struct worker *w, int nr)
{

	for (int i = 0; i < nr; i++) {
		const struct lm_grant *grant = &w->beat.grants[i];

		if (grant->flags & LM_CONTAINER_GROWN)
			continue;
		grants++;
		if (draw(w, 20))
			keep(w, grant->container);
		else
			racing(lm_take_back(s, grant->container));
	}
}

static void heartbeat(struct worker *w)
{
	struct lm_res size = any_size(w);

	take_grants(w, racing(lm_heartbeat(s, draw(w, NODES), &w->beat)));
	if (!draw(w, 8))
		keep(w, 0);
	if (!draw(w, 8))
		racing(lm_resize(s, w->running[draw(w, RUNNING)], &size,
				 LM_RESIZE_PAUSE, NULL));
}

static void ask(struct worker *w)
{
	struct lm_count counts[] = { { LM_ANYWHERE, draw(w, 12), 0 },
				     { 0, draw(w, 4), 0 },
				     { 0, draw(w, 8), 0 } };
	struct lm_request request = { .priority = draw(w, 2),
				      .size = any_size(w),
				      .counts = counts,
				      .nr_counts = draw(w, 3) ? 3 : 1 };
	static const char *const tag = "t";
	static const struct lm_tag_rule few = { "t", 0, 2, LM_RULE_ANY_APP };
	struct lm_request_ext ext = LM_INIT(lm_request_ext, .tags = &tag,
					    .nr_tags = 1, .tag_rules = &few,
					    .nr_tag_rules = draw(w, 2),
					    .partition = any_partition(w));
	int node = draw(w, NODES), app = draw(w, APPS);
	char name[16];

	snprintf(name, sizeof(name), "h%d", node);
	racing(lm_host_id(s, name, &counts[1].place));
	snprintf(name, sizeof(name), "/r%d", node % RACKS);
	racing(lm_rack_id(s, name, &counts[2].place));
	racing(lm_ask_ext(s, app, &request, draw(w, 3) ? NULL : &ext, 1, NULL));
	if (draw(w, 2))
		take_grants(w, racing(lm_grant_now(s, app, &w->beat)));
	if (!draw(w, 50))
		racing(lm_app_blacklist(s, app, &counts[1].place, draw(w, 2)));
}

static void churn(struct worker *w)
{
	const char *leaf = leaves[draw(w, ARRAY_SIZE(leaves))];
	struct lm_app_opts opts = LM_INIT(lm_app_opts, .queue = leaf,
					  .kind = leaf,
					  .user = draw(w, 2) ? "ann" : "bob",
					  .gang_size = draw(w, 6) ? 0 : 4,
					  .limit_ms = draw(w, 50));
	int app = draw(w, APPS), node = draw(w, NODES);

	switch (draw(w, 12)) {
	case 0:
		racing(lm_app_remove(s, app, 0));
		break;
	case 1:
		racing(lm_app_move(s, app, leaf, 0, NULL));
		break;
	case 2:
		racing(lm_app_hold(s, app, !draw(w, 4)));
		racing(lm_app_set_priority(s, app, draw(w, 3)));
		break;
	case 3:
		racing(lm_node_remove(s, node));
		add_node(node);
		break;
	case 4:
		racing(lm_node_resize(s, node, &LM_RES(4096 << draw(w, 2), 8)));
		racing(lm_node_drain(s, node, !draw(w, 8)));
		break;
	case 5:
		racing(lm_node_set_partition(s, node, any_partition(w), NULL));
		break;
	default:
		racing(lm_app_add(s, app, &opts, NULL));
	}
}

static void turn_knob(struct worker *w)
{
	static const struct lm_setting settings[] = {
		{ "sched.update_interval_ms", "1" },
		{ "sched.update_interval_ms", "5" },
		{ "sched.max_assign", "2" },
		{ "sched.half_life_ms", "10" },
		{ "locality.node_delay_ms", "0" },
		{ "queue.root.b.policy", "plan" },
		{ "queue.root.a.x.policy", "deadline" },
		{ "queue.root.a.y.per_user", "1" },
		{ "queue.root.made.here.weight", "3" },
		{ "queue.root.a.max_containers", "30" },
		{ "partition.lends.queue.root.b.default", "1" },
		{ "partition.exclusive.queue.root.a.access", "0" },
	};
	struct lm_setting setting = settings[draw(w, ARRAY_SIZE(settings))];
	char name[8];

	if (!draw(w, 3))
		setting.value = NULL;
	if (lm_knobs_set(s, LM_LAYER_LIVE, &setting, 1, NULL, NULL))
		fail(setting.name, "refused");
	snprintf(name, sizeof(name), "res%d", draw(w, 4));
	racing(lm_resource_define(s, name));
}

static void reload(struct worker *w)
{
	static const struct lm_setting knobs[] = {
		{ "sched.update_interval_ms", "2" },
		{ "locality.node_delay_ms", "5" },
		{ "locality.rack_delay_ms", "5" },
		{ "plan.interval_ms", "10" },
		{ "preempt.enabled", "1" },
		{ "preempt.grace_ms", "2" },
		{ "preempt.utilization", "0.1" },
	};
	struct lm_queue_opts queues[3];
	struct lm_config config = LM_INIT(lm_config, .queues = queues,
					  .nr_queues = 1 + draw(w, 3),
					  .knobs = knobs,
					  .nr_knobs = ARRAY_SIZE(knobs));
	struct lm_error err;

	for (size_t i = 0; i < ARRAY_SIZE(queues); i++) {
		lm_queue_opts_init(&queues[i], sizeof(queues[i]));
		queues[i].name = leaves[i];
		queues[i].weight = 1 + draw(w, 4);
		queues[i].min = LM_RES(8192 * draw(w, 4), 0);
		queues[i].max.part[LM_MEMORY_MB] = 0.25 * draw(w, 4);
		queues[i].max_running_apps = 5 + draw(w, APPS);
		queues[i].min_timeout_ms = queues[i].fair_timeout_ms = 2;
	}
	if (lm_configure(s, &config, &err))
		fail("lm_configure", err.text);
}

static int look_at_queue(void *sum, const struct lm_queue_stats *queue)
{
	*(size_t *)sum += strlen(queue->name);
	return 0;
}

static int look_at_app(void *sum, const struct lm_app_stats *app)
{
	struct lm_why why;

	if (!racing(lm_explain(s, app->app, &why)))
		*(size_t *)sum += strlen(why.text);
	return 0;
}

static int look_at_knob(void *sum, const struct lm_knob_info *knob)
{
	*(size_t *)sum += strlen(knob->name) + strlen(knob->value);
	return 0;
}

static int look_at_speed(void *sum, const struct lm_speed *speed)
{
	*(size_t *)sum += strlen(speed->kind);
	return 0;
}

static void verify(void)
{
	struct lm_error err;

	if (lm_verify(s, &err))
		fail("lm_verify", err.text);
}

static void query(struct worker *w)
{
	struct lm_queue_stats queue = { .struct_size = sizeof(queue) };
	struct lm_node_stats node = { .struct_size = sizeof(node) };
	struct lm_app_stats app = { .struct_size = sizeof(app) };
	struct lm_stats all = { .struct_size = sizeof(all) };
	char value[LM_MAX_KNOB_VALUE];
	size_t sum = 0;

	racing(lm_stats(s, &all));
	racing(lm_queue_stats(s, leaves[draw(w, ARRAY_SIZE(leaves))], &queue));
	racing(lm_node_stats(s, draw(w, NODES), &node));
	racing(lm_app_stats(s, draw(w, APPS), &app));
	racing(lm_knob_get(s, "queue.root.b.policy", value, NULL));
	racing(lm_queue_walk(s, look_at_queue, &sum));
	racing(lm_partition_queue_walk(s, any_partition(w), look_at_queue,
				       &sum));
	racing(lm_app_walk(s, look_at_app, &sum));
	racing(lm_knob_walk(s, look_at_knob, &sum));
	racing(lm_speed_walk(s, look_at_speed, &sum));
	for (int i = 0; lm_resource_name(s, i); i++)
		sum += strlen(lm_resource_name(s, i));
	lm_next_timer(s);
	verify();
}

/* A host may run passes of its own beside the thread's. */
static void obey_notices(struct worker *w)
{
	struct lm_notice notices[4];
	int nr = racing(lm_poll(s, notices, ARRAY_SIZE(notices)));

	for (int i = 0; i < nr; i++)
		if (notices[i].type == LM_NOTICE_KILL)
			racing(lm_release(s, notices[i].container, 0));
	if (!draw(w, 20))
		racing(lm_update(s));
}

#define WORKER(function, pause)                                           \
	{                                                                 \
		.name = #function, .act = (function), .pause_us = (pause) \
	}

static struct worker workers[] = {
	WORKER(heartbeat, 20), WORKER(heartbeat, 20),
	WORKER(ask, 50),       WORKER(ask, 50),
	WORKER(churn, 200),    WORKER(turn_knob, 1000),
	WORKER(reload, 2000),  WORKER(query, 1000),
	WORKER(query, 3000),   WORKER(obey_notices, 200),
};

static void *work(void *arg)
{
	struct worker *w = arg;

	w->random = w - workers;
	w->beat.struct_size = sizeof(w->beat);
	for (; !stopping; w->rounds++) {
		w->act(w);
		usleep(draw(w, w->pause_us));
	}
	lm_beat_free(&w->beat);
	return NULL;
}

/* So that a busy machine makes the run longer, and not emptier. */
static bool all_have_worked(void)
{
	for (size_t i = 0; i < ARRAY_SIZE(workers); i++)
		if (workers[i].rounds < 20)
			return false;
	return grants >= 1000;
}

static void check_that_books_empty(void)
{
	struct lm_stats all = { .struct_size = sizeof(all) };

	verify();
	for (int app = 0; app < APPS; app++)
		racing(lm_app_remove(s, app, 0));
	racing(lm_stats(s, &all));
	if (all.containers || all.pending || all.used.v[LM_MEMORY_MB])
		fail("the books", "something outlived every application");
	printf("race: %ld grants and %lu update passes, books intact\n",
	       (long)grants, (unsigned long)all.updates);
}

int main(int argc, char **argv)
{
	unsigned int seconds = argc > 1 ? strtoul(argv[1], NULL, 10) : 1;

	alarm(seconds + PATIENCE_S); /* ends a deadlock */
	if (lm_sched_create(NULL, &s))
		fail("lm_sched_create", "failed");
	racing(lm_partition_define(s, "exclusive", 0, NULL));
	racing(lm_partition_define(s, "lends", LM_PARTITION_LENDS, NULL));
	for (int node = 0; node < NODES; node++)
		add_node(node);
	for (size_t i = 0; i < ARRAY_SIZE(workers); i++)
		if (pthread_create(&workers[i].thread, NULL, work, &workers[i]))
			fail(workers[i].name, "cannot start its thread");
	sleep(seconds);
	while (!all_have_worked())
		usleep(10000);
	stopping = true;
	for (size_t i = 0; i < ARRAY_SIZE(workers); i++)
		pthread_join(workers[i].thread, NULL);
	check_that_books_empty();
	lm_sched_destroy(s);
	return 0;
}
