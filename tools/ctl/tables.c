// SPDX-License-Identifier: Apache-2.0
/* The tables of applications, users and nodes, for status and for top. */
#include <inttypes.h>
#include <leftmost/usage.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <wchar.h>

#include "tools/ctl/find.h"
#include "tools/ctl/view.h"

#define WIDEST_NAME \
	24 /* to which a column is padded; a longer name overflows */

#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

static struct cell wait_cell(uint64_t ms)
{
	struct cell cell = { "-" };
	uint64_t s = ms / 1000;

	if (s >= 3600)
		snprintf(cell.text, sizeof(cell.text), "%" PRIu64 "h%02" PRIu64,
			 s / 3600, s / 60 % 60);
	else if (s >= 60)
		snprintf(cell.text, sizeof(cell.text), "%" PRIu64 "m%02" PRIu64,
			 s / 60, s % 60);
	else if (ms)
		snprintf(cell.text, sizeof(cell.text), "%" PRIu64 "s", s);
	return cell;
}

/* The columns of a terminal that @name takes, once it is cleaned. */
static int columns_of(const char *name)
{
	char clean[LM_MAX_NAME];
	wchar_t wide[LM_MAX_NAME];
	int columns;

	snprintf(clean, sizeof(clean), "%s", name);
	mbstowcs(wide, cli_clean(clean), LM_MAX_NAME);
	columns = wcswidth(wide, LM_MAX_NAME);
	return columns < 0 ? (int)strlen(clean) : columns;
}

static void widen(int *width, const char *name)
{
	int columns = columns_of(name);

	if (columns > *width)
		*width = columns < WIDEST_NAME ? columns : WIDEST_NAME;
}

static void print_padded(FILE *out, const char *name, int width)
{
	int rest = width - columns_of(name);

	cli_printf(out, " %s%*s", name, rest > 0 ? rest : 0, "");
}

static const char *user_of(const Lm__V1__App *app)
{
	return app->user[0] ? app->user : "-";
}

/* The applications of one row, added up. */
struct row {
	const Lm__V1__App *app; /* the first */
	uint64_t apps, containers, pending, waiting_ms;
	int64_t share[LM_MAX_RESOURCES], used[LM_MAX_RESOURCES];
	double part; /* of the cluster, in @used */
};

static void add_app(struct row *row, const Lm__V1__Stats *stats,
		    const Lm__V1__App *app)
{
	row->app = row->app ?: app;
	row->apps++;
	row->containers += app->containers;
	row->pending += app->pending;
	if (app->waiting_ms > row->waiting_ms)
		row->waiting_ms = app->waiting_ms;
	for (size_t i = 0; i < LM_MAX_RESOURCES; i++) {
		row->share[i] += ENTRY(app, share, i);
		row->used[i] += ENTRY(app, used, i);
	}
	row->part = cluster_part(stats, row->used, LM_MAX_RESOURCES);
}

static int by_use(const void *left, const void *right)
{
	const struct row *a = left, *b = right;

	return COMPARE(b->part, a->part)	       ?:
		       COMPARE(b->pending, a->pending) ?:
		       strverscmp(a->app->name, b->app->name);
}

static int by_user(const void *left, const void *right)
{
	const Lm__V1__App *const *a = left, *const *b = right;

	return strcmp((*a)->user, (*b)->user);
}

#define FIGURES " RUNNING PENDING  WAIT  SHARE   USED"

static void print_figures(FILE *out, const Lm__V1__Stats *stats,
			  const struct row *row)
{
	fprintf(out, " %7" PRIu64 " %7" PRIu64 " %5s %5.1f%% %5.1f%%",
		row->containers, row->pending, wait_cell(row->waiting_ms).text,
		100 * cluster_part(stats, row->share, LM_MAX_RESOURCES),
		100 * row->part);
}

struct id {
	char text[LM_MAX_NAME];
};

/* What "leftmost why" takes for @app and for no other. */
static struct id id_of(const Lm__V1__App *app, bool in_manager, bool in_full)
{
	struct id id;

	if (in_full)
		snprintf(id.text, sizeof(id.text), "%s", app->name);
	else
		snprintf(id.text, sizeof(id.text), "%" PRIu64,
			 app_number(app, in_manager));
	return id;
}

void text_apps(FILE *out, const struct snapshot *now, Lm__V1__Reply *list)
{
	struct row *rows = cli_must(calloc(list->n_apps + 1, sizeof(*rows)));
	int id = strlen("ID"), user = strlen("USER"), queue = strlen("QUEUE");
	bool in_full = app_numbers_may_repeat(list, now->in_manager);

	for (size_t i = 0; i < list->n_apps; i++) {
		add_app(&rows[i], now->stats, list->apps[i]);
		id = MAX(id, columns_of(id_of(list->apps[i], now->in_manager,
					      in_full)
						.text));
		widen(&user, list->apps[i]->user);
		widen(&queue, list->apps[i]->queue);
	}
	qsort(rows, list->n_apps, sizeof(*rows), by_use);
	fprintf(out, "%*s PRIO" FIGURES " %-*s %-*s NAME\n", id, "ID", user,
		"USER", queue, "QUEUE");
	for (size_t i = 0; i < list->n_apps; i++) {
		const Lm__V1__App *app = rows[i].app;

		cli_printf(out, "%*s %4d", id,
			   id_of(app, now->in_manager, in_full).text,
			   app->priority);
		print_figures(out, now->stats, &rows[i]);
		print_padded(out, user_of(app), user);
		print_padded(out, app->queue, queue);
		cli_printf(out, " %s%s", app->title ?: app->name,
			   app->runnable ? "" : " [held]");
		if (app->title && !in_full)
			cli_printf(out, " (%s)", app->name);
		fputc('\n', out);
	}
	free(rows);
}

void text_users(FILE *out, const struct snapshot *now, Lm__V1__Reply *list)
{
	struct row *rows = cli_must(calloc(list->n_apps + 1, sizeof(*rows)));
	size_t nr = 0;

	if (list->n_apps)
		qsort(list->apps, list->n_apps, sizeof(void *), by_user);
	for (size_t i = 0; i < list->n_apps; i++) {
		nr += !i || by_user(&list->apps[i - 1], &list->apps[i]);
		add_app(&rows[nr - 1], now->stats, list->apps[i]);
	}
	qsort(rows, nr, sizeof(*rows), by_use);
	fputs(" APPS" FIGURES " USER\n", out);
	for (size_t i = 0; i < nr; i++) {
		fprintf(out, "%5" PRIu64, rows[i].apps);
		print_figures(out, now->stats, &rows[i]);
		cli_printf(out, " %s\n", user_of(rows[i].app));
	}
	free(rows);
}

static const char *node_state(const Lm__V1__Node *node)
{
	if (node->draining)
		return "draining";
	if (!node->condition ||
	    !strcmp(node->condition, lm_condition_name(LM_NODE_UNMEASURED)) ||
	    !strcmp(node->condition, lm_condition_name(LM_NODE_SOUND)))
		return "running";
	return node->condition;
}

static int troubled_first(const void *left, const void *right)
{
	const Lm__V1__Node *const *a = left, *const *b = right;

	return COMPARE(!(*a)->why, !(*b)->why) ?:
		       COMPARE(!strcmp(node_state(*a), "running"), !strcmp(node_state(*b), "running")) ?:
		       strverscmp((*a)->host ?: "", (*b)->host ?: "");
}

#define REAL_USE "  REAL MB  CPU EXTRA MB"

static void print_real_use(FILE *out, const Lm__V1__Node *node)
{
	if (node->has_measured_mb)
		fprintf(out, " %8" PRId64 " %3.0f%% %8" PRId64,
			node->measured_mb, 100 * node->measured_cpu,
			ENTRY(node, extra, LM_MEMORY_MB));
	else
		fprintf(out, " %8s %4s %8s", "-", "-", "-");
}

void text_nodes(FILE *out, const struct snapshot *now, Lm__V1__Reply *list)
{
	int state = strlen("draining"), rack = strlen("RACK");
	bool measured = false;

	(void)now;
	if (list->n_nodes)
		qsort(list->nodes, list->n_nodes, sizeof(void *),
		      troubled_first);
	for (size_t i = 0; i < list->n_nodes; i++) {
		widen(&state, node_state(list->nodes[i]));
		widen(&rack, list->nodes[i]->rack ?: "");
		measured |= list->nodes[i]->has_measured_mb;
	}
	fprintf(out,
		"%-*s RUNNING  USED MB    OF MB VCORES     OF%s %-*s HOST\n",
		state, "STATE", measured ? REAL_USE : "", rack, "RACK");
	for (size_t i = 0; i < list->n_nodes; i++) {
		const Lm__V1__Node *node = list->nodes[i];

		cli_printf(out,
			   "%-*s %7" PRIu64 " %8" PRId64 " %8" PRId64
			   " %6" PRId64 " %6" PRId64,
			   state, node_state(node), node->containers,
			   ENTRY(node, used, LM_MEMORY_MB),
			   ENTRY(node, capacity, LM_MEMORY_MB),
			   ENTRY(node, used, LM_VCORES),
			   ENTRY(node, capacity, LM_VCORES));
		if (measured)
			print_real_use(out, node);
		print_padded(out, node->rack ?: "", rack);
		cli_printf(out, " %s", node->host ?: "");
		if (node->partition)
			cli_printf(out, " [%s]", node->partition);
		if (node->why)
			cli_printf(out, ": %s", node->why);
		fputc('\n', out);
	}
}
