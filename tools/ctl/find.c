// SPDX-License-Identifier: Apache-2.0
#include "tools/ctl/find.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "net/util.h"

#define MAX_CANDIDATES 5

/* application_CLUSTER_NUMBER, and the ids of its job, attempts and containers. */
struct hadoop_id {
	uint64_t cluster, number;
};

struct search {
	const char *word;
	bool in_manager;
};

/* Return: what follows the digits, or NULL if there are none or too many. */
static const char *read_number(const char *text, uint64_t *number)
{
	char *end;

	if (!isdigit((unsigned char)*text))
		return NULL;
	errno = 0;
	*number = strtoull(text, &end, 10);
	return errno ? NULL : end;
}

static bool parse_hadoop_id(const char *text, struct hadoop_id *id)
{
	static const char *const kinds[] = {
		"application_", "job_",	 "appattempt_",
		"container_",	"task_", "attempt_",
	};
	const char *at = NULL;
	uint64_t epoch;

	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++)
		if (!strncmp(text, kinds[i], strlen(kinds[i])))
			at = text + strlen(kinds[i]);
	/* After a restart, containers are container_e17_CLUSTER_... */
	if (at && *at == 'e') {
		at = read_number(at + 1, &epoch);
		at = at && *at == '_' ? at + 1 : NULL;
	}
	at = at ? read_number(at, &id->cluster) : NULL;
	at = at && *at == '_' ? read_number(at + 1, &id->number) : NULL;
	return at && (!*at || *at == '_');
}

bool app_shows_id(const Lm__V1__App *app, bool in_manager)
{
	struct hadoop_id id;

	return !in_manager || !parse_hadoop_id(app->name, &id);
}

uint64_t app_number(const Lm__V1__App *app, bool in_manager)
{
	struct hadoop_id id;

	return in_manager && parse_hadoop_id(app->name, &id) ? id.number :
							       app->app;
}

bool app_numbers_may_repeat(const Lm__V1__Reply *list, bool in_manager)
{
	struct hadoop_id id, before;

	for (size_t i = 1; in_manager && i < list->n_apps; i++)
		if (parse_hadoop_id(list->apps[i]->name, &id) &&
		    parse_hadoop_id(list->apps[i - 1]->name, &before) &&
		    id.cluster != before.cluster)
			return true;
	return false;
}

static bool has_name(const struct search *search, const Lm__V1__App *app)
{
	return !strcmp(app->name, search->word);
}

static bool has_hadoop_id(const struct search *search, const Lm__V1__App *app)
{
	struct hadoop_id wanted, id;

	return parse_hadoop_id(search->word, &wanted) &&
	       parse_hadoop_id(app->name, &id) &&
	       id.cluster == wanted.cluster && id.number == wanted.number;
}

static bool has_number(const struct search *search, const Lm__V1__App *app)
{
	uint64_t number;
	const char *end = read_number(search->word, &number);

	return end && !*end && app_number(app, search->in_manager) == number;
}

static bool has_title(const struct search *search, const Lm__V1__App *app)
{
	return app->title && !strcmp(app->title, search->word);
}

typedef bool (*match_fn)(const struct search *search, const Lm__V1__App *app);

static size_t count(const Lm__V1__Reply *list, const struct search *search,
		    match_fn matches, const Lm__V1__App **last)
{
	size_t nr = 0;

	for (size_t i = 0; i < list->n_apps; i++) {
		if (matches(search, list->apps[i])) {
			*last = list->apps[i];
			nr++;
		}
	}
	return nr;
}

static int refuse_several(const Lm__V1__Reply *list,
			  const struct search *search, match_fn matches,
			  struct lm_error *err)
{
	size_t len, nr = 0;
	char *ids;
	FILE *out = cli_must(open_memstream(&ids, &len));

	for (size_t i = 0; i < list->n_apps; i++) {
		const Lm__V1__App *app = list->apps[i];

		if (!matches(search, app) || nr++ >= MAX_CANDIDATES)
			continue;
		if (app_shows_id(app, search->in_manager))
			fprintf(out, ", %" PRIu64, app->app);
		else
			fprintf(out, ", %s", app->name);
	}
	fclose(out);
	lm_net_fail(err, 0,
		    "%zu applications are called '%.200s'; give one of %s%s",
		    nr, search->word, ids + strlen(", "),
		    nr > MAX_CANDIDATES ? ", ..." : "");
	free(ids);
	return -EINVAL;
}

int find_app(const Lm__V1__Reply *list, bool in_manager, const char *word,
	     const Lm__V1__App **app, struct lm_error *err)
{
	static const match_fn ways[] = { has_name, has_hadoop_id, has_number,
					 has_title };
	struct search search = { word, in_manager };
	match_fn ambiguous = NULL;

	for (size_t i = 0; i < ARRAY_SIZE(ways); i++) {
		size_t nr = count(list, &search, ways[i], app);

		if (nr == 1)
			return 0;
		if (nr && !ambiguous)
			ambiguous = ways[i];
	}
	return ambiguous ? refuse_several(list, &search, ambiguous, err) :
			   -ENOENT;
}
