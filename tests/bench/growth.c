// SPDX-License-Identifier: Apache-2.0
/* What each kind of call costs at one size, and at ten times that size. */
#include <math.h>
#include <stdlib.h>

#include "tests/bench/bench.h"
#include "tests/common/random.h"
#include "tools/common/cli.h"

#define CALLS 5000 /* that are timed, where their number is free */

/**
 * struct site - a scheduler under test
 * @like:  The settings of each leaf, root.p.qN.
 * @limit: On the running applications of root.p, unless it is 0.
 * @user_limit: Likewise, of each user.
 */
struct site {
	struct cluster c;
	struct lm_beat beat;
	struct lm_queue_opts like;
	int64_t limit, user_limit;
	int queues, users, nodes;
	uint64_t random;
};

static void configure(struct site *t)
{
	struct lm_queue_opts *all =
		cli_must(calloc(t->queues + 1, sizeof(*all)));
	char(*names)[NAME_SIZE] = cli_must(calloc(t->queues, NAME_SIZE));
	struct lm_user_limit user = { NULL, t->user_limit ?: LM_UNLIMITED };
	struct lm_config config = LM_INIT(lm_config, .queues = all,
					  .nr_queues = t->queues + 1,
					  .users = &user, .nr_users = 1);

	lm_queue_opts_init(all, sizeof(*all));
	all->name = "root.p";
	all->flags = LM_QUEUE_PARENT;
	all->max_running_apps = t->limit ?: LM_UNLIMITED;
	for (int i = 0; i < t->queues; i++) {
		snprintf(names[i], NAME_SIZE, "root.p.q%d", i);
		all[i + 1] = t->like;
		all[i + 1].name = names[i];
	}
	must(lm_configure(t->c.s, &config, NULL), "lm_configure");
	free(names);
	free(all);
}

static void start(struct site *t, int queues, int nodes)
{
	t->queues = queues;
	t->nodes = nodes;
	configure(t);
	t->c.hosts = cli_must(calloc(nodes + CALLS, sizeof(uint32_t)));
	t->c.racks = cli_must(calloc(nodes + CALLS, sizeof(uint32_t)));
	for (int node = 0; node < nodes; node++)
		cluster_add_node(&t->c, node);
}

static void add_app(struct site *t, int app, int priority)
{
	char queue[NAME_SIZE], user[NAME_SIZE];
	struct lm_app_opts opts = LM_INIT(lm_app_opts, .queue = queue,
					  .user = user, .priority = priority);

	snprintf(queue, sizeof(queue), "root.p.q%d", app % t->queues);
	snprintf(user, sizeof(user), "u%d", app % t->users);
	must(lm_app_add(t->c.s, app, &opts, NULL), "lm_app_add");
}

static void ask(struct site *t, int app, int priority, int count,
		uint32_t flags)
{
	struct lm_count anywhere = { LM_ANYWHERE, count, false };
	struct lm_request request = { .priority = priority,
				      .flags = flags,
				      .size = LM_RES(SLOT_MB, 1),
				      .counts = &anywhere,
				      .nr_counts = 1 };

	must(lm_ask(t->c.s, app, &request, 1, NULL), "lm_ask");
}

static void add_backlog(struct site *t, int apps, int count, uint32_t flags)
{
	for (int app = 0; app < apps; app++) {
		add_app(t, app, 0);
		ask(t, app, 0, count, flags);
	}
	must(lm_update(t->c.s), "lm_update");
}

static int beat(struct site *t, int node)
{
	return must(lm_heartbeat(t->c.s, node, &t->beat), "lm_heartbeat");
}

/* All arrive at once, and then leave in the order of their arrival. */
static double jobs_ns(struct site *t, int jobs, int priorities)
{
	double start_ns = cpu_ns();

	for (int app = 0; app < jobs; app++)
		add_app(t, app, random_below(&t->random, priorities));
	for (int app = 0; app < jobs; app++)
		must(lm_app_remove(t->c.s, app, 0), "lm_app_remove");
	return (cpu_ns() - start_ns) / jobs;
}

static double behind_queue_limit(struct site *t, int size)
{
	t->limit = 500;
	start(t, 1, 1);
	return jobs_ns(t, size, 1);
}

static double behind_limit_by_priority(struct site *t, int size)
{
	t->limit = 500;
	start(t, 1, 1);
	return jobs_ns(t, size, 10);
}

static double behind_user_limits(struct site *t, int size)
{
	t->user_limit = 1;
	t->users = size / 10;
	start(t, 1, 1);
	return jobs_ns(t, size, 1);
}

static double behind_all_limits(struct site *t, int size)
{
	t->limit = size / 40;
	t->like.max_running_apps = 2;
	t->user_limit = 1;
	t->users = size / 10 + 1;
	start(t, size / 20, 1);
	return jobs_ns(t, size, 1);
}

static double in_new_queue(struct site *t, int size)
{
	start(t, 0, 1);
	t->queues = size;
	return jobs_ns(t, size, 1);
}

/* Those that have joined send heartbeats meanwhile. */
static double joining_ns(struct site *t)
{
	double start_ns = cpu_ns();

	for (int node = t->nodes; node < t->nodes + CALLS; node++) {
		cluster_add_node(&t->c, node);
		beat(t, node);
	}
	for (int node = t->nodes; node < t->nodes + CALLS; node++)
		must(lm_node_remove(t->c.s, node), "lm_node_remove");
	return (cpu_ns() - start_ns) / CALLS;
}

static double join_under_percentages(struct site *t, int size)
{
	t->like.max.part[LM_MEMORY_MB] = t->like.max.part[LM_VCORES] = 0.5;
	start(t, size, 1);
	add_backlog(t, size / 10, 1, 0);
	return joining_ns(t);
}

static double join_among_masters(struct site *t, int size)
{
	t->like.max_master_share = 0;
	start(t, size, 1);
	add_backlog(t, size, 1, LM_REQUEST_MASTER);
	return joining_ns(t);
}

/* The other queues are in use, but no master waits in them. */
static double master_among_queues(struct site *t, int size)
{
	double start_ns;

	start(t, size, 100);
	add_backlog(t, size, 0, 0);
	start_ns = cpu_ns();
	for (int app = size; app < size + CALLS; app++) {
		add_app(t, app, 0);
		ask(t, app, 0, 1, LM_REQUEST_MASTER);
		ask(t, app, 1, 1, LM_REQUEST_MASTER);
		if (!beat(t, 0))
			exit(cli_fail("no master was granted"));
		must(lm_app_remove(t->c.s, app, 0), "lm_app_remove");
	}
	return (cpu_ns() - start_ns) / CALLS;
}

static int explain_app(void *s, const struct lm_app_stats *app)
{
	struct lm_why why;

	return lm_explain(s, app->app, &why);
}

static double listing_ns(struct site *t, int size, bool full)
{
	double start_ns;

	start(t, 10, size);
	add_backlog(t, size, 2 * SLOTS, 0);
	for (int node = 0; full && node < size; node++)
		beat(t, node);
	start_ns = cpu_ns();
	must(lm_app_walk(t->c.s, explain_app, t->c.s), "lm_explain");
	return (cpu_ns() - start_ns) / size;
}

static double explain_when_full(struct site *t, int size)
{
	return listing_ns(t, size, true);
}

static double explain_when_idle(struct site *t, int size)
{
	return listing_ns(t, size, false);
}

/* As the Hadoop adapter audits: the whole, then each application and node. */
static double audit_with_blacklists(struct site *t, int size)
{
	struct lm_node_stats node = LM_INIT(lm_node_stats, .containers = 0);
	struct lm_app_stats app = LM_INIT(lm_app_stats, .app = 0);
	double start_ns;

	start(t, 10, size);
	add_backlog(t, size, 1, 0);
	for (int i = 0; i < size; i++) {
		uint32_t places[] = { t->c.hosts[i], t->c.racks[0] };

		must(lm_app_blacklist(t->c.s, i, places, ARRAY_SIZE(places)),
		     "lm_app_blacklist");
	}
	start_ns = cpu_ns();
	must(lm_verify(t->c.s, NULL), "lm_verify");
	for (int i = 0; i < size; i++) {
		must(lm_app_stats(t->c.s, i, &app), "lm_app_stats");
		must(lm_node_stats(t->c.s, i, &node), "lm_node_stats");
	}
	return (cpu_ns() - start_ns) / size;
}

static int skip_queue(void *ctx, const struct lm_queue_stats *queue)
{
	(void)ctx;
	(void)queue;
	return 0;
}

static double reload_and_list(struct site *t, int size)
{
	double start_ns;

	start(t, size, 100);
	add_backlog(t, size, 1, 0);
	start_ns = cpu_ns();
	configure(t);
	must(lm_queue_walk(t->c.s, skip_queue, NULL), "lm_queue_walk");
	return (cpu_ns() - start_ns) / size;
}

static double update_pass(struct site *t, int size)
{
	const int passes = 10;
	double start_ns;

	start(t, size / 10, size);
	add_backlog(t, size, 2 * SLOTS, 0);
	for (int node = 0; node < size; node++)
		beat(t, node);
	start_ns = cpu_ns();
	for (int i = 1; i <= passes; i++) {
		lm_set_time(t->c.s, i * INT64_C(500));
		must(lm_update(t->c.s), "lm_update");
	}
	return (cpu_ns() - start_ns) / passes / size;
}

static double pass_with_backlog(struct site *t, int size)
{
	const int passes = 100;
	double start_ns;

	t->limit = 500;
	start(t, 1, 100);
	add_backlog(t, size, 1, 0);
	start_ns = cpu_ns();
	for (int i = 0; i < passes; i++)
		must(lm_update(t->c.s), "lm_update");
	return (cpu_ns() - start_ns) / passes;
}

/* Starved requests want to be in a rack with a tag that nobody has. */
static double pass_with_hopeless_rules(struct site *t, int size)
{
	struct lm_setting preempt = { "preempt.enabled", "1" };
	struct lm_tag_rule beside = { "db", 1, INT32_MAX,
				      LM_RULE_RACK | LM_RULE_ANY_APP };
	struct lm_request_ext rules = LM_INIT(
		lm_request_ext, .tag_rules = &beside, .nr_tag_rules = 1);
	struct lm_count one = { LM_ANYWHERE, 1, false };
	struct lm_request request = { .size = LM_RES(SLOT_MB, 1),
				      .counts = &one,
				      .nr_counts = 1 };
	const int passes = 20;
	double start_ns;

	t->like.fair_timeout_ms = 0;
	start(t, 10, size);
	must(lm_knobs_set(t->c.s, LM_LAYER_LIVE, &preempt, 1, NULL, NULL),
	     "lm_knobs_set");
	add_backlog(t, 1, size * SLOTS, 0);
	for (int node = 0; node < size; node++)
		beat(t, node);
	for (int app = 1; app < 100; app++) {
		add_app(t, app, 0);
		must(lm_ask_ext(t->c.s, app, &request, &rules, 1, NULL),
		     "lm_ask_ext");
	}
	start_ns = cpu_ns();
	for (int i = 1; i <= passes; i++) {
		lm_set_time(t->c.s, i * INT64_C(100));
		must(lm_update(t->c.s), "lm_update");
	}
	return (cpu_ns() - start_ns) / passes / size;
}

static double grants_ns(struct site *t)
{
	double start_ns = cpu_ns();
	int grants = 0;

	for (int i = 0; i < CALLS; i++) {
		grants += beat(t, random_below(&t->random, t->nodes));
		for (size_t g = 0; g < t->beat.nr_grants; g++)
			must(lm_release(t->c.s, t->beat.grants[g].container, 0),
			     "lm_release");
	}
	if (!grants)
		exit(cli_fail("nothing was granted"));
	return (cpu_ns() - start_ns) / grants;
}

static double grant_among_nodes(struct site *t, int size)
{
	start(t, 10, size);
	add_backlog(t, 100, CALLS * SLOTS, 0);
	return grants_ns(t);
}

static double grant_among_apps(struct site *t, int size)
{
	start(t, 10, 100);
	add_backlog(t, size, 100, 0);
	return grants_ns(t);
}

static double grant_among_queues(struct site *t, int size)
{
	start(t, size, 100);
	add_backlog(t, size, 1000, 0);
	return grants_ns(t);
}

static double grant_among_requests(struct site *t, int size)
{
	start(t, 1, 100);
	add_app(t, 0, 0);
	for (int priority = 0; priority < size; priority++)
		ask(t, 0, priority, 100, 0);
	return grants_ns(t);
}

static const struct growth {
	const char *what;
	const char *dimension;
	int size;
	double (*cost_ns)(struct site *t, int size);
} cases[] = {
	{ "a grant", "nodes", 1000, grant_among_nodes },
	{ "a grant", "applications", 1000, grant_among_apps },
	{ "a grant", "queues", 500, grant_among_queues },
	{ "a grant", "requests of one application", 1000,
	  grant_among_requests },
	{ "a job behind a queue's limit", "jobs", 2000, behind_queue_limit },
	{ "the same, with priorities", "jobs", 2000, behind_limit_by_priority },
	{ "a job behind its user's limit", "jobs, and users", 2000,
	  behind_user_limits },
	{ "a job behind all limits", "jobs, users and queues", 2000,
	  behind_all_limits },
	{ "a pass", "jobs behind a limit", 2000, pass_with_backlog },
	{ "a pass, for each node", "nodes that a rack rule bars", 1000,
	  pass_with_hopeless_rules },
	{ "a job with a master", "queues", 500, master_among_queues },
	{ "a job in a new queue", "queues", 2000, in_new_queue },
	{ "a node that joins and leaves", "queues with percentages", 500,
	  join_under_percentages },
	{ "a node that joins and leaves", "queues where masters wait", 500,
	  join_among_masters },
	{ "an explanation, when full", "applications and nodes", 1000,
	  explain_when_full },
	{ "an explanation, when idle", "applications and nodes", 1000,
	  explain_when_idle },
	{ "an audit, for each blacklist", "applications and nodes", 1000,
	  audit_with_blacklists },
	{ "a reload and list, a queue", "queues", 500, reload_and_list },
	{ "a pass, for each application", "applications, queues, nodes", 1000,
	  update_pass },
};

static double cost_ns(const struct growth *g, int size)
{
	struct lm_sched_opts opts = LM_INIT(lm_sched_opts,
					    .flags = LM_SCHED_NO_THREAD |
						     LM_SCHED_MANUAL_CLOCK);
	struct site t = { .beat = LM_INIT(lm_beat, .grants = NULL),
			  .users = 1,
			  .random = 1 };
	double ns;

	lm_queue_opts_init(&t.like, sizeof(t.like));
	must(lm_sched_create(&opts, &t.c.s), "lm_sched_create");
	ns = g->cost_ns(&t, size);
	must(lm_verify(t.c.s, NULL), "lm_verify");
	lm_beat_free(&t.beat);
	cluster_destroy(&t.c);
	return ns;
}

bool run_growth(int repeats)
{
	bool all_met = true;

	printf("%-30s %-28s %5s %8s %9s %6s\n", "ns for", "among", "size",
	       "at it", "at 10x it", "growth");
	for (const struct growth *g = cases; g < cases + ARRAY_SIZE(cases);
	     g++) {
		double small = INFINITY, large = INFINITY;
		bool met;

		for (int i = 0; i < repeats; i++) {
			small = fmin(small, cost_ns(g, g->size));
			large = fmin(large, cost_ns(g, 10 * g->size));
		}
		met = large <= MOST_GROWTH * small;
		printf("%-30s %-28s %5d %8.0f %9.0f %6.1f  %s\n", g->what,
		       g->dimension, g->size, small, large, large / small,
		       met ? "met" : "MISSED");
		all_met &= met;
	}
	return all_met;
}
