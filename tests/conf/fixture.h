/* SPDX-License-Identifier: Apache-2.0 */
/* Each test has a process, a scratch folder as its own, and a scheduler. */
#ifndef TESTS_CONF_FIXTURE_H
#define TESTS_CONF_FIXTURE_H

#include <criterion/criterion.h>
#include <errno.h>
#include <leftmost/leftmost.h>
#include <stdio.h>

#define SUITE(name) \
	TestSuite(name, .init = set_up, .fini = tear_down, .timeout = 120)

#define for_each_row(row, rows)                                \
	for (const typeof(*(rows)) *row = (rows); /* NOLINT */ \
	     (row) < (rows) + sizeof(rows) / sizeof(*(rows)); (row)++)

#define TAG(name, value)  "<" #name ">" value "</" #name ">"
#define QUEUE(name, body) "<queue name='" name "'>" body "</queue>"
#define FAIR(name, value) PROP("yarn.scheduler.fair." name, value)
#define PROP(key, text) \
	"<property><name>" key "</name><value>" text "</value></property>"

extern struct lm_sched *sched;
extern struct lm_hadoop *files;
extern struct lm_error error;

void set_up(void);
void tear_down(void);

/* Both last until the test ends. */
__attribute__((format(printf, 1, 2))) const char *text(const char *format, ...);
const char *sample(const char *name);

void write_file(const char *path, const char *content);

/*
 * Each loads into @files and applies to @sched. The second takes what goes
 * inside the root elements of a.xml and site.xml. Any argument may be NULL.
 */
int load_paths(const char *allocations, const char *site);
int load(const char *allocations, const char *site);
void must_load(const char *allocations, const char *site);

void expect_refusal(int result, const char *words);
void expect_warning(int line, const char *words);
void expect_no_warning(void);

const struct lm_queue_opts *opts_of(const char *queue);
struct lm_queue_stats stats_of(const char *queue);
const char *knob(const char *name);

void add_node(uint64_t id, int64_t memory_mb, int64_t vcores);

/* Adds an application that wants @count containers of 1024 mb and 1 vcore. */
void add_app(uint64_t id, const char *queue, int count);

/* Return: the number of grants. */
int beat(uint64_t node);

#endif
