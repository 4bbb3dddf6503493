/* SPDX-License-Identifier: Apache-2.0 */
/*
 * A second set of books, in plain arrays, kept from the headers' words alone.
 * model_run.c makes random calls and applies each to both; model_rules.c
 * judges the scheduler's answers by linear scans.
 */
#ifndef TESTS_CORE_MODEL_H
#define TESTS_CORE_MODEL_H

#include "tests/common/random.h"
#include "tests/core/faults.h"
#include "tests/core/world.h"

#define M_RESOURCES  3
#define M_NODES	     8
#define M_HOSTS	     6 /* so some have two nodes */
#define M_RACKS	     3
#define M_PLACES     (1 + M_HOSTS + M_RACKS)
#define M_APPS	     64
#define M_REQUESTS   4 /* of each application */
#define M_QUEUES     60
#define M_CONTAINERS 1024

#define HOST_OF(node)	   (1 + (node) % M_HOSTS)
#define RACK_OF(node)	   (1 + M_HOSTS + (node) % M_RACKS)
#define PRIORITY_OF(key)   ((key) / 2)
#define ALLOCATION_OF(key) ((key) % 2)

/* The first queues. The rest are leaves, used only with CROWDS. */
enum { Q_ROOT, Q_A, Q_AX, Q_AY, Q_B, Q_BU, Q_BUZ, Q_C, Q_CSUB, Q_MADE, Q_MORE };

enum feature {
	DELAYS = 1 << 0,
	LIMITS = 1 << 1,
	RESERVATIONS = 1 << 2,
	PREEMPTION = 1 << 3,
	UPHEAVAL = 1 << 4, /* reloads, moves, recovery, nodes that shrink */
	GANGS = 1 << 5,
	PHASES = 1 << 6,
	CROWDS = 1 << 7, /* many queues, applications and sizes */
	ALL_FEATURES = (1 << 8) - 1,
};

struct m_node {
	bool alive;
	bool draining;
	struct lm_res capacity;
	struct lm_res used;
};

/* The totals cover the subtree. @max_masters is as last seen, by check_books(). */
struct m_queue {
	char name[24];
	int parent;
	enum lm_queue_state state;
	struct lm_queue_opts opts;
	struct lm_res used;
	struct lm_res masters;
	struct lm_res max_masters;
	struct lm_res promised;
	int containers;
};

/* @asked: The step of the last lm_ask(). */
/* @served: It has had a grant, so that its hosts may be those of a task that runs. */
struct m_request {
	struct lm_res size;
	struct lm_res peak;
	bool master;
	int counts[M_PLACES];
	bool strict[M_PLACES];
	int asked;
	bool served;
};

/* @gang: The workers that it waits for, or 0 once they have started. */
struct m_app {
	bool alive;
	bool held;
	bool runnable;
	int queue;
	int user;
	int gang;
	bool has_limit;
	bool planned; /* a plan may outlast a move, or a change of policy */
	bool killed_for; /* since its last master started */
	bool refuses[M_PLACES];
	struct m_request requests[M_REQUESTS];
	struct lm_res used;
	int containers;
};

/**
 * struct m_container - one that holds room on a node
 * @app:     -1 while it lingers.
 * @granted: The step of its grant, or 0 if it cannot be taken back.
 * @next:    What it waits to grow to, if @growing.
 * @promise: The most that it has declared or paused for; zeros without phases.
 * @peaked:  It has been asked to reach its peak while the run drains.
 */
struct m_container {
	uint64_t id;
	int app;
	int node;
	int key;
	int locality;
	int flags;
	int granted;
	struct lm_res size;
	struct lm_res peak;
	struct lm_res next;
	struct lm_res promise;
	bool growing;
	bool paused;
	bool peaked;
	bool warned;
	bool doomed;
};

/* @exhaustive: No knob ends a heartbeat while something can still be granted. */
struct model {
	unsigned int features;
	int step;
	int nr_apps;
	int nr_queues;
	enum lm_picker picker;
	bool exhaustive;
	bool at_rest;
	bool masters_go_anywhere;
	int64_t user_limit;
	bool c_is_parent;
	uint32_t places[M_PLACES];
	struct m_node nodes[M_NODES];
	struct m_queue queues[M_QUEUES];
	struct m_app apps[M_APPS];
	struct m_container containers[M_CONTAINERS];
	int nr_containers;
};

/* What the runs so far have met, so that a test can tell it was not idle. */
struct tally {
	long grants[4];
	long idle_heartbeats_judged;
	long reservations;
	long kills;
	long gangs;
	long growths;
};

extern struct model m;
extern struct tally tally;

#define call(expression) FALLIBLE(world.s, expression)

#define for_each_resource(i) for (int(i) = 0; (i) < M_RESOURCES; (i)++)
#define for_each_ancestor(q, leaf) \
	for (int(q) = (leaf); (q) >= 0; (q) = m.queues[q].parent)

static inline int draw(int bound)
{
	return random_below(&world.random, bound);
}

static inline bool one_in(int n)
{
	return random_one_in(&world.random, n);
}

static inline bool with(unsigned int features)
{
	return m.features & features;
}

/* model_books.c */
bool fits(const struct lm_res *size, const struct lm_res *used,
	  const struct lm_res *limit);
bool same(const struct lm_res *a, const struct lm_res *b);
struct lm_res queue_max(int q);
enum lm_queue_state queue_state(int leaf);
int role_error(int leaf);
struct m_container *find_container(uint64_t id);
void add_container(const struct m_container *c);
void charge(const struct m_container *c, int sign);
void drop_container(struct m_container *c, bool linger);
void move_counts(const struct m_container *c, int step);
void check_books(void);

/* model_rules.c */
int judge_heartbeat(int node);
void judge_notice(const struct lm_notice *notice, enum lm_cause cause);
void judge_rest(void);

/* model_setup.c */
void model_start(unsigned int features, int seed, enum lm_picker picker);
void model_set(const char *knob, const char *value);
void reconfigure(bool generous);
void turn_a_knob(void);
void add_random_node(int node);
struct lm_res random_capacity(void);

/* model_steps.c */
int any_app(void);
struct lm_res any_size(void);
void step_add_app(void);
void step_remove_app(void);
void step_move_app(void);
void step_tweak_app(void);
void step_ask(void);
void step_grant_now(void);
void step_add_node(void);
void step_remove_node(void);
void change_node(int node, struct lm_res capacity, bool draining);
void step_change_node(void);
void step_reload(void);
void pass_time(int ms);
void step_update(void);
void step_explain(void);

/* model_containers.c */
void step_heartbeat(void);
void step_take_back(void);
void model_release(struct m_container *c, uint32_t flags);
void step_release(void);
void model_resize(struct m_container *c, struct lm_res size, uint32_t flags);
void step_resize(void);
void step_recover(void);

/* model_run.c */
void model_run(unsigned int features, int seed, int nr, enum lm_picker picker);

#endif
