// SPDX-License-Identifier: Apache-2.0
#include "tests/conf/fixture.h"

#include <ftw.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct kept {
	struct kept *next;
	char *text;
};

struct lm_sched *sched;
struct lm_hadoop *files;
struct lm_error error;

static char folder[] = "/tmp/leftmost-conf-XXXXXX";
static char source[4096];
static struct kept *texts;

void set_up(void)
{
	const struct lm_sched_opts opts =
		LM_INIT(lm_sched_opts,
			.flags = LM_SCHED_NO_THREAD | LM_SCHED_MANUAL_CLOCK);

	cr_assert(getcwd(source, sizeof(source)));
	cr_assert(mkdtemp(folder) && !chdir(folder));
	cr_assert_eq(lm_sched_create(&opts, &sched), 0);
}

static int remove_one(const char *path,
		      const struct stat *status __attribute__((unused)),
		      int type __attribute__((unused)),
		      struct FTW *place __attribute__((unused)))
{
	return remove(path);
}

void tear_down(void)
{
	if (lm_verify(sched, &error) || chdir(source))
		abort();
	lm_sched_destroy(sched);
	lm_hadoop_free(files);
	nftw(folder, remove_one, 8, FTW_DEPTH | FTW_PHYS);
	while (texts) {
		struct kept *next = texts->next;

		free(texts->text);
		free(texts);
		texts = next;
	}
}

const char *text(const char *format, ...)
{
	struct kept *kept = malloc(sizeof(*kept));
	va_list args;

	va_start(args, format);
	if (!kept || vasprintf(&kept->text, format, args) < 0)
		abort();
	va_end(args);
	kept->next = texts;
	texts = kept;
	return kept->text;
}

const char *sample(const char *name)
{
	return text("%s/tests/conf/%s", source, name);
}

void write_file(const char *path, const char *content)
{
	FILE *file = fopen(path, "w");

	cr_assert(file && fputs(content, file) >= 0 && !fclose(file));
}

int load_paths(const char *allocations, const char *site)
{
	struct lm_hadoop *fresh;
	int result = lm_hadoop_load(allocations, site, &fresh, &error);

	if (result)
		return result;
	lm_hadoop_free(files);
	files = fresh;
	cr_assert_eq(lm_hadoop_apply(files, sched, &error), 0, "%s",
		     error.text);
	return 0;
}

int load(const char *allocations, const char *site)
{
	if (allocations)
		write_file("a.xml", text(TAG(allocations, "%s"), allocations));
	if (site)
		write_file("site.xml", text(TAG(configuration, "%s"), site));
	return load_paths(allocations ? "a.xml" : NULL,
			  site ? "site.xml" : NULL);
}

void must_load(const char *allocations, const char *site)
{
	cr_assert_eq(load(allocations, site), 0, "%s", error.text);
}

void expect_refusal(int result, const char *words)
{
	cr_expect_lt(result, 0, "it loaded; expected '%s'", words);
	cr_expect(!result || strstr(error.text, words), "'%s' is not in: %s",
		  words, error.text);
}

void expect_warning(int line, const char *words)
{
	const struct lm_warning *w;
	const char *seen = "";

	for (size_t i = 0; (w = lm_hadoop_warning(files, i)); i++) {
		if (w->line == line && strstr(w->text, words))
			return;
		seen = text("%s\n%d: %s", seen, (int)w->line, w->text);
	}
	cr_expect_fail("no '%s' on line %d among:%s", words, line, seen);
}

void expect_no_warning(void)
{
	const struct lm_warning *w = lm_hadoop_warning(files, 0);

	cr_expect_null(w, "%s", w->text);
}

const struct lm_queue_opts *opts_of(const char *queue)
{
	const struct lm_config *config = lm_hadoop_config(files);

	for (size_t i = 0; i < config->nr_queues; i++) {
		if (!strcmp(config->queues[i].name, queue))
			return &config->queues[i];
	}
	return NULL;
}

struct lm_queue_stats stats_of(const char *queue)
{
	struct lm_queue_stats stats = LM_INIT(lm_queue_stats, .is_leaf = 0);

	cr_assert_eq(lm_queue_stats(sched, queue, &stats), 0, "no %s", queue);
	return stats;
}

const char *knob(const char *name)
{
	char value[LM_MAX_KNOB_VALUE];

	cr_assert_geq(lm_knob_get(sched, name, value, &error), 0, "%s",
		      error.text);
	return text("%s", value);
}

void add_node(uint64_t id, int64_t memory_mb, int64_t vcores)
{
	struct lm_node_opts node =
		LM_INIT(lm_node_opts, .host = text("h%d", (int)id),
			.capacity = LM_RES(memory_mb, vcores));

	cr_assert_eq(lm_node_add(sched, id, &node), 0);
}

void add_app(uint64_t id, const char *queue, int count)
{
	struct lm_app_opts app = LM_INIT(lm_app_opts, .queue = queue,
					 .user = "ann");
	struct lm_count anywhere = { LM_ANYWHERE, count, 0 };
	struct lm_request request = { .size = LM_RES(1024, 1),
				      .counts = &anywhere,
				      .nr_counts = 1 };

	cr_assert_eq(lm_app_add(sched, id, &app, &error), 0, "%s", error.text);
	cr_assert_eq(lm_ask(sched, id, &request, 1, &error), 0, "%s",
		     error.text);
}

int beat(uint64_t node)
{
	struct lm_beat answer = LM_INIT(lm_beat, .grants = NULL);
	int granted = lm_heartbeat(sched, node, &answer);

	lm_beat_free(&answer);
	return granted;
}
