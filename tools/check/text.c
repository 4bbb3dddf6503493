// SPDX-License-Identifier: Apache-2.0
/* The report for people: a table of queues, then what is less usual. */
#include <inttypes.h>
#include <math.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include "tools/check/check.h"

#define LABELS "accessible-node-labels"

enum {
	QUEUE,
	POLICY,
	WEIGHT,
	CAPACITY,
	MIN,
	MAX,
	USER,
	APPS,
	SHARE,
	NR_COLUMNS
};

static const double no_parts[LM_MAX_RESOURCES];

/* Text that is built in pieces. It has room for every resource's name. */
struct cell {
	char text[LM_MAX_RESOURCES * (LM_MAX_NAME + 32)];
};

CLI_PRINTF(2) static void add(struct cell *cell, const char *format, ...)
{
	size_t len = strlen(cell->text);
	va_list args;

	va_start(args, format);
	vsnprintf(cell->text + len, sizeof(cell->text) - len, format, args);
	va_end(args);
}

/* Leaves out amounts that equal @usual, and gives "-" if all do. */
static struct cell amounts(const struct check *c, const struct lm_res *res,
			   const double *part, int64_t usual)
{
	struct cell cell = { "" };

	for (int i = 0; i < c->nr_resources; i++) {
		const char *name = i ? lm_resource_name(c->sched, i) : "mb";
		const char *comma = *cell.text ? ", " : "";

		if (part[i] > 0)
			add(&cell, "%s%g%% %s", comma, 100 * part[i],
			    i ? name : "memory");
		else if (res->v[i] != usual)
			add(&cell, "%s%" PRId64 " %s", comma, res->v[i], name);
	}
	if (!*cell.text)
		add(&cell, "-");
	return cell;
}

static struct cell count(int64_t value)
{
	struct cell cell = { "-" };

	if (value != LM_UNLIMITED)
		snprintf(cell.text, sizeof(cell.text), "%" PRId64, value);
	return cell;
}

/* Return: the value of one of the queue's properties, or NULL. */
static const char *written(const struct check_queue *q, const char *name)
{
	for (size_t i = 0; i < q->info->nr_written; i++) {
		if (!strcmp(q->info->written[i].name, name))
			return q->info->written[i].value;
	}
	return NULL;
}

static struct cell user_limit(const struct check *c,
			      const struct lm_queue_opts *opts)
{
	struct cell cell = { "" };

	if (opts->user_max && c->has_cluster)
		add(&cell, "%.0f mb",
		    opts->user_max * c->cluster.v[LM_MEMORY_MB]);
	else if (opts->user_max)
		add(&cell, "%.1f%%", 100 * opts->user_max);
	else if (opts->user_max_mb)
		add(&cell, "%" PRId64 " mb", opts->user_max_mb);
	else
		add(&cell, "-");
	return cell;
}

static struct cell cell_of(const struct check *c, const struct check_queue *q,
			   int column)
{
	const struct lm_queue_stats *stats = &q->stats;
	const char *dot = strrchr(stats->name, '.');
	struct cell cell = { "" };

	switch (column) {
	case QUEUE:
		add(&cell, "%*s%s%s", 2 * q->depth, "",
		    dot ? dot + 1 : stats->name, stats->is_leaf ? "" : "/");
		return cell;
	case POLICY:
		add(&cell, "%s", lm_policy_name(stats->policy));
		return cell;
	case WEIGHT:
		add(&cell, "%g", stats->weight);
		return cell;
	case CAPACITY:
		add(&cell, "%s", written(q, "capacity") ?: "-");
		return cell;
	case MIN:
		return amounts(c, &stats->min, no_parts, 0);
	case MAX:
		return amounts(c, &stats->max,
			       c->has_cluster ? no_parts : q->opts->max.part,
			       LM_UNLIMITED);
	case USER:
		return user_limit(c, q->opts);
	case APPS:
		return count(stats->max_running_apps);
	default:
		if (c->has_cluster)
			return amounts(c, &stats->steady_share, no_parts, 0);
		add(&cell, "%.1f%%", 100 * q->by_weight);
		return cell;
	}
}

/* Row 0 is the heading. Return: the cell's width on a terminal. */
static int get_cell(const struct check *c, size_t row, int column,
		    struct cell *cell)
{
	static const char *const titles[] = { "QUEUE",	  "POLICY",  "WEIGHT",
					      "CAPACITY", "MINIMUM", "MAXIMUM",
					      "ONE USER", "APPS",    "SHARE" };

	*cell->text = '\0';
	if (row)
		*cell = cell_of(c, &c->queues[row - 1], column);
	else
		add(cell, "%s%s", titles[column],
		    column == SHARE && !c->has_cluster ? " BY WEIGHT" : "");
	return cli_width(cli_clean(cell->text));
}

static bool shows(const struct check *c, int column)
{
	if (check_is_capacity(c))
		return column != WEIGHT && column != MIN;
	return column != CAPACITY && column != USER;
}

static void print_table(const struct check *c)
{
	int widths[NR_COLUMNS] = { 0 };
	struct cell cell;

	for (size_t row = 0; row <= c->nr_queues; row++) {
		for (int i = 0; i < NR_COLUMNS; i++)
			widths[i] = fmax(widths[i], get_cell(c, row, i, &cell));
	}
	for (size_t row = 0; row <= c->nr_queues; row++) {
		for (int i = 0; i < NR_COLUMNS; i++) {
			int gap = widths[i] + 2 - get_cell(c, row, i, &cell);

			if (shows(c, i))
				printf("%s%*s", cell.text, i == SHARE ? 0 : gap,
				       "");
		}
		putchar('\n');
	}
}

/* Prints a line under @heading, and the heading first if it is still due. */
CLI_PRINTF(2) static void note(const char **heading, const char *format, ...)
{
	char text[1024];
	va_list args;

	if (*heading) {
		putchar('\n');
		cli_printf(stdout, "%s:\n", *heading);
		*heading = NULL;
	}
	va_start(args, format);
	vsnprintf(text, sizeof(text), format, args);
	va_end(args);
	cli_printf(stdout, "  %s\n", text);
}

static void print_preemption(const struct check *c, const char **heading,
			     const struct check_queue *q)
{
	static const struct lm_res none;
	const struct lm_queue_opts *opts = q->opts;
	/* Under CapacityScheduler the timeouts are there even with no monitor. */
	bool waits = !check_is_capacity(c) || c->preempts;

	if (waits && q->parent && opts->min_timeout_ms != LM_UNLIMITED &&
	    memcmp(&opts->min, &none, sizeof(none)) != 0)
		note(heading,
		     "may preempt after %" PRId64 " s under its minimum",
		     opts->min_timeout_ms / 1000);
	/* Under CapacityScheduler every queue has the same timeout. */
	if (waits && (check_is_capacity(c) ? !q->parent : q->stats.is_leaf) &&
	    opts->fair_timeout_ms != LM_UNLIMITED)
		note(heading,
		     "%smay preempt after %" PRId64
		     " s under %.3g%% of its share",
		     q->parent ? "" : "each queue ",
		     opts->fair_timeout_ms / 1000, 100 * opts->fair_threshold);
	if (opts->flags & LM_QUEUE_NO_PREEMPT)
		note(heading, "is never preempted");
}

static void print_labels(const char **heading, const struct check_queue *q)
{
	const char *access = written(q, LABELS);
	const char *usual = written(q, "default-node-label-expression");

	if (access)
		note(heading, "may use the labels: %s",
		     *access ? access : "none");
	if (usual && *usual)
		note(heading, "default label: %s", usual);
	for (size_t i = 0; i < q->info->nr_written; i++) {
		const struct lm_setting *setting = &q->info->written[i];
		const char *label, *dot;

		if (strncmp(setting->name, LABELS ".", strlen(LABELS ".")) != 0)
			continue;
		label = setting->name + strlen(LABELS ".");
		dot = strchr(label, '.');
		if (dot)
			note(heading, "on the label %.*s: %s = %s",
			     (int)(dot - label), label, dot + 1,
			     setting->value);
	}
}

static void print_details(const struct check *c, const struct check_queue *q)
{
	const struct lm_queue_opts *opts = q->opts;
	const char *heading = q->stats.name;
	struct cell child = amounts(c, &opts->max_child.amount,
				    opts->max_child.part, LM_UNLIMITED);
	struct cell size = amounts(c, &opts->max_container, no_parts,
				   LM_UNLIMITED);
	double usual_masters = check_is_capacity(c) ? 0.1 : 0.5;

	if (q->stats.state != LM_QUEUE_RUNNING)
		note(&heading, "admits no application");
	if (strcmp(size.text, "-") != 0 &&
	    (!q->parent ||
	     memcmp(&opts->max_container, &q->parent->opts->max_container,
		    sizeof(opts->max_container)) != 0))
		note(&heading, "largest container: %s", size.text);
	if (!q->stats.is_leaf && strcmp(child.text, "-") != 0)
		note(&heading, "maximum of each child made on demand: %s",
		     child.text);
	if (q->stats.is_leaf && opts->max_master_share < 0)
		note(&heading, "masters may hold any part of it");
	else if (q->stats.is_leaf && opts->max_master_share != usual_masters)
		note(&heading, "masters may hold %g%% of its share",
		     100 * opts->max_master_share);
	if (opts->rank)
		note(&heading,
		     "past the capacities, it is served before siblings of a lower priority");
	if (opts->user_min)
		note(&heading, "users share it, down to %g%% each",
		     100 * opts->user_min);
	print_preemption(c, &heading, q);
	print_labels(&heading, q);
	if (q->info->submit_acl)
		note(&heading, "submit ACL: \"%s\"", q->info->submit_acl);
	if (q->info->admin_acl)
		note(&heading, "administer ACL: \"%s\"", q->info->admin_acl);
}

void check_print_text(const struct check *c)
{
	const struct lm_config *config = c->config;
	const char *heading = "Running applications of a user";

	print_table(c);
	for (size_t i = 0; i < c->nr_queues; i++)
		print_details(c, &c->queues[i]);
	for (size_t i = 0; i < config->nr_users; i++)
		note(&heading, "%s: %s",
		     config->users[i].user ? config->users[i].user :
					     "(default)",
		     count(config->users[i].max_running_apps).text);
	heading = "Placement";
	for (size_t i = 0; lm_hadoop_rule(c->files, i); i++)
		note(&heading, "%zu. %s", i + 1, lm_hadoop_rule(c->files, i));
	if (lm_hadoop_master_label(c->files))
		note(&heading, "masters run on the label %s",
		     lm_hadoop_master_label(c->files));
	heading = "Knobs from the files";
	for (size_t i = 0; i < config->nr_knobs; i++)
		note(&heading, "%s = %s", config->knobs[i].name,
		     config->knobs[i].value);
}
