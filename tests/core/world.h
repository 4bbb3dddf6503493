/* SPDX-License-Identifier: Apache-2.0 */
/*
 * A small host for scenarios: one scheduler on a manual clock, nodes that beat
 * once a second, and tasks that end. Node n is host "h<n>", and applications
 * have small ids. A helper that returns nothing asserts that its call succeeded.
 */
#ifndef TESTS_CORE_WORLD_H
#define TESTS_CORE_WORLD_H

#include <criterion/criterion.h>
#include <errno.h>
#include <leftmost/leftmost.h>

#ifndef ARRAY_SIZE
#define ARRAY_SIZE(a) (sizeof(a) / sizeof((a)[0]))
#endif
/* One value for all: with several, Criterion leaks, and ASan fails the run. */
#define TIMEOUT_S 600

#define WORLD_NODES	 1024
#define WORLD_NODE_TASKS 128
#define WORLD_APPS	 10100
#define WORLD_QUEUES	 128
#define WORLD_NOTICES	 4096

#define ENDLESS	 1000000 /* a count that no scenario uses up */
#define GB(n)	 LM_RES(INT64_C(1024) * (n), 1)
#define SLOTS(n) LM_RES(INT64_C(1024) * (n), n)

/* A test in a fresh world, whose books are verified when it ends. */
#define SCENARIO(suite, name)                    \
	static void name(void);                  \
	Test(suite, name, .timeout = TIMEOUT_S)  \
	{                                        \
		world_start(LM_PICKER_LEFTMOST); \
		name();                          \
		world_end();                     \
	}                                        \
	static void name(void)

/* These print the value that was found, and the last note(). */
#define expect_eq(value, right) \
	check_range(__FILE__, __LINE__, #value, value, right, 0)
#define expect_near(value, right, margin) \
	check_range(__FILE__, __LINE__, #value, value, right, margin)
#define expect_between(value, low, high)                                       \
	check_range(__FILE__, __LINE__, #value, value, ((low) + (high)) / 2.0, \
		    ((high) - (low)) / 2.0)
#define expect_text(text, part) check_text(__FILE__, __LINE__, text, part)
#define expect(condition) \
	check_range(__FILE__, __LINE__, #condition, !!(condition), 1, 0)
#define fail_with(message) __fail_with(__FILE__, __LINE__, message)
#define ok(call)	   expect_eq(call, 0)

void __fail_with(const char *file, int line, const char *message);
void check_range(const char *file, int line, const char *what, double value,
		 double right, double margin);
void check_text(const char *file, int line, const char *whole,
		const char *part);

/* Says which round of a loop a failure is in. */
__attribute__((format(printf, 1, 2))) void note(const char *format, ...);

/* The result lasts for the next 1,023 calls. */
__attribute__((format(printf, 1, 2))) const char *text(const char *format, ...);

/* @serial counts the world's grants from 0. */
struct task {
	struct lm_grant grant;
	int64_t end_ms;
	int serial;
};

struct world_node {
	struct task tasks[WORLD_NODE_TASKS];
	int nr_tasks;
	bool gone;
	bool silent; /* it is there, but run() and fill() leave it out */
};

/**
 * struct world_app - what an application does, and what has happened to it
 * @task_ms:  How long its workers run; 0 is for ever.
 * @start_ms: When its first worker was granted, and @end_ms, its last ended.
 */
struct world_app {
	int64_t task_ms;
	int64_t start_ms;
	int64_t end_ms;
	int granted;
	int by_locality[4];
	int finished;
	int killed;
};

/**
 * struct world - the host
 * @rack_nodes: For the nodes that are added next; 40.
 * @jitter:     Tasks take from half to one and a half times @task_ms.
 * @config:     With @queues, what configure() sets.
 * @on_grant:   May be NULL. It may change when the task ends.
 * @on_kill:    May be NULL.
 */
struct world {
	struct lm_sched *s;
	struct lm_beat beat;
	struct lm_error err;
	int64_t now_ms;
	uint64_t random;
	int nr_nodes;
	int rack_nodes;
	int nr_granted;
	bool jitter;
	struct lm_config config;
	struct lm_queue_opts queues[WORLD_QUEUES];
	char queue_names[WORLD_QUEUES][64];
	struct lm_notice notices[WORLD_NOTICES];
	struct lm_notice_ext exts[WORLD_NOTICES];
	int nr_notices;
	char last_logged[1024];
	struct world_app apps[WORLD_APPS];
	void (*on_grant)(struct task *task);
	void (*on_kill)(const struct task *task);
};

extern struct world world;
extern struct world_node world_nodes[WORLD_NODES];

void world_start(enum lm_picker picker);
void world_end(void);
void restart(void);
void restart_with(enum lm_picker picker);
void verify(void);

/* Setting up */
void set(const char *knob, const char *value);
struct lm_queue_opts *queue(const char *name);
void forget_queues(void);
void configure(void);
void add_nodes(int nr, struct lm_res capacity);
void remove_node(int node);
void move_node(int node, const char *partition);
uint32_t host(int node);
uint32_t rack(int index);

#define try_app(app, ...)                                                  \
	lm_app_add(world.s, app,                                           \
		   &(struct lm_app_opts)LM_INIT(lm_app_opts, __VA_ARGS__), \
		   &world.err)
#define add_app(app, ...) ok(try_app(app, __VA_ARGS__))
void remove_app(int app);

/**
 * struct want - a request, in short
 * @size:     Zeros mean 1 GB and 1 vcore.
 * @nr_hosts: Each of the nodes from @first_host on, and their racks, gets
 *            @count too.
 * @strict:   Only on those hosts.
 */
struct want {
	int count;
	struct lm_res size;
	struct lm_res peak;
	int priority;
	int64_t allocation_id;
	uint32_t flags;
	int first_host;
	int nr_hosts;
	bool strict;
	const char *partition;
};

int __ask(int app, struct want want);
#define try_ask(app, ...) __ask(app, (struct want){ .count = __VA_ARGS__ })
#define ask(app, ...)	  ok(try_ask(app, __VA_ARGS__))

/* Sets just these counts, each { place, count, strict }, for 1 GB tasks. */
void __ask_counts(int app, const struct lm_count *counts, size_t nr);
#define ask_counts(app, ...)                                  \
	__ask_counts(app, (struct lm_count[]){ __VA_ARGS__ }, \
		     ARRAY_SIZE(((struct lm_count[]){ __VA_ARGS__ })))

/* An application of endless 1 GB tasks, each of @task_ms. */
void add_busy_app(int app, const char *queue_name, int64_t task_ms);

/* Books a running container with lm_recover(). Return: its id. */
uint64_t place(int app, int node, struct lm_res size);

/* Running. beat(), beat_all() and fill() leave the clock alone. */
int beat(int node);
int grant_now(int app);
int beat_all(void);
int fill(void);
void update(void);
void run(int seconds);
void end_task(uint64_t container, uint32_t flags);
struct task *task_of(int app);
const struct lm_grant *last_grant(void);

/* Looking */
struct lm_stats stats(void);
struct lm_queue_stats queue_stats(const char *name);
struct lm_app_stats app_stats(int app);
struct lm_node_stats node_stats(int node);
struct lm_why why(int app);
int holds(int app);
int queue_holds(const char *name);
int notices(enum lm_notice_type type);

static inline double gb(struct lm_res res)
{
	return res.v[LM_MEMORY_MB] / 1024.0;
}

#endif
