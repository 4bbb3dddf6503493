// SPDX-License-Identifier: Apache-2.0
/* A container counts from its grant, as it does in Hadoop's memory-seconds. */
#include "tools/record/totals.h"

#include <sys/param.h>
#include <time.h>

/* An application that is moved takes at most this much of its past along. */
#define SETTLE_MS 60000

void totals_init(struct totals *t, int64_t from_ms, int64_t to_ms)
{
	*t = (struct totals){ .first_ms = HISTORY_NEVER,
			      .from_ms = from_ms,
			      .to_ms = to_ms };
}

void totals_clear(struct totals *t)
{
	while (t->nr_rows) {
		struct totals_row *row = t->rows[--t->nr_rows];

		free(row->queue);
		free(row->user);
		free(row);
	}
	free(t->index.slots);
	t->index = (struct lm_hash){ 0 };
	t->first_ms = HISTORY_NEVER;
}

void totals_exit(struct totals *t)
{
	totals_clear(t);
	free(t->rows);
}

struct totals_row *totals_row(struct totals *t, const char *day,
			      const char *queue, const char *user)
{
	uint32_t hash = index_text(index_text(index_text(1, day), queue), user);
	struct totals_row *row;

	index_for_each_match(row, &t->index, hash)
		if (!strcmp(row->day, day) && !strcmp(row->queue, queue) &&
		    !strcmp(row->user, user))
			return row;
	row = cli_must(calloc(1, sizeof(*row)));
	snprintf(row->day, sizeof(row->day), "%s", day);
	row->queue = cli_must(strdup(queue));
	row->user = cli_must(strdup(user));
	index_add(&t->index, hash, row);
	if (!(t->nr_rows & (t->nr_rows - 1)))
		t->rows = cli_must(reallocarray(t->rows, 2 * t->nr_rows + 1,
						sizeof(struct totals_row *)));
	return t->rows[t->nr_rows++] = row;
}

void totals_cover(struct totals *t, int64_t from_ms, int64_t to_ms)
{
	t->first_ms = MIN(t->first_ms, from_ms);
	t->last_ms = MAX(t->last_ms, to_ms);
}

static void begin_day(struct totals *t, int64_t ms)
{
	time_t seconds = ms / 1000;
	struct tm tm;

	localtime_r(&seconds, &tm);
	strftime(t->day, sizeof(t->day), "%F", &tm);
	tm = (struct tm){ .tm_year = tm.tm_year,
			  .tm_mon = tm.tm_mon,
			  .tm_mday = tm.tm_mday + 1,
			  .tm_isdst = -1 };
	t->midnight_ms = MAX(mktime(&tm) * INT64_C(1000), ms + 1);
}

static double *sums(struct totals *t, const struct history_app *app)
{
	if (!*t->day)
		begin_day(t, t->history->now_ms);
	return totals_row(t, t->day, app->queue->text,
			  history_text(app->user) ?: "")
		->sums;
}

static bool counts_now(const struct totals *t)
{
	return t->history->now_ms >= t->from_ms &&
	       t->history->now_ms < t->to_ms;
}

/* The part of a stretch of time that counts. */
static double counted(const struct totals *t, int64_t from_ms, int64_t to_ms)
{
	return (double)MAX(MIN(to_ms, t->to_ms) - MAX(from_ms, t->from_ms), 0);
}

/* @to is a sum of memory, and the next, of vcores. */
static void add_size(double *to, const struct lm_res *size, double ms)
{
	to[0] += (double)size->v[LM_MEMORY_MB] * ms;
	to[1] += (double)size->v[LM_VCORES] * ms;
}

/* What is stale ended at some time when nothing was recorded. */
static void charge(struct totals *t, const struct history_container *c,
		   const struct lm_res *size, int64_t to_ms)
{
	double ms = counted(t, c->charged_ms, to_ms);

	if (ms > 0 && !c->stale)
		add_size(&sums(t, c->app)[TOTAL_HELD_MB_MS], size, ms);
}

static void settle_until(struct totals *t, int64_t to_ms)
{
	const struct history *h = t->history;
	struct history_container *c;
	const struct history_app *app;

	TAILQ_FOREACH(app, &h->apps, link) {
		LIST_FOREACH(c, &app->containers, in_app) {
			charge(t, c, &c->size, to_ms);
			c->charged_ms = c->stale ? c->charged_ms : to_ms;
		}
	}
	if (to_ms >= t->from_ms && h->now_ms < t->to_ms)
		totals_cover(t, MAX(h->now_ms, t->from_ms),
			     MIN(to_ms, t->to_ms));
}

void totals_settle(struct totals *t)
{
	settle_until(t, t->history->now_ms);
}

static void advance(void *ctx, int64_t to_ms)
{
	struct totals *t = ctx;
	struct history *h = t->history;

	if (!*t->day)
		begin_day(t, h->now_ms);
	if (counts_now(t))
		totals_cover(t, h->now_ms, h->now_ms);
	while (t->midnight_ms <= to_ms) {
		int64_t midnight_ms = t->midnight_ms;

		if (!t->in_gap)
			settle_until(t, midnight_ms);
		if (t->on_day) {
			t->on_day(t->ctx);
			t->from_ms = midnight_ms;
		}
		begin_day(t, h->containers.count && !t->in_gap ? midnight_ms :
								 to_ms);
	}
	if (!t->in_gap && to_ms / SETTLE_MS != h->now_ms / SETTLE_MS)
		settle_until(t, to_ms);
	t->in_gap = false;
	h->enough |= to_ms >= t->to_ms;
}

static void gap(void *ctx, int64_t to_ms)
{
	struct totals *t = ctx;

	totals_settle(t);
	t->in_gap = to_ms > t->history->now_ms;
}

static void arrive(void *ctx, struct history_app *app)
{
	struct totals *t = ctx;

	if (app->is_new && !app->began_unseen && counts_now(t))
		sums(t, app)[TOTAL_JOBS]++;
}

static void leave(void *ctx, struct history_app *app, const char *outcome)
{
	struct totals *t = ctx;

	if (!outcome || app->began_unseen || app->task_ms == HISTORY_NEVER ||
	    !counts_now(t))
		return;
	sums(t, app)[TOTAL_WAITED]++;
	sums(t, app)[TOTAL_WAIT_MS] += (double)(app->task_ms - app->arrived_ms);
}

static void resize(void *ctx, struct history_container *c,
		   const struct lm_res *before)
{
	struct totals *t = ctx;

	charge(t, c, before, t->history->now_ms);
	c->charged_ms = t->history->now_ms;
}

static void end(void *ctx, const struct history_container *c,
		const struct history_end *how)
{
	struct totals *t = ctx;
	int64_t now_ms = t->history->now_ms;

	charge(t, c, &c->size, now_ms);
	if (!how->preempted || !counts_now(t))
		return;
	sums(t, c->app)[TOTAL_PREEMPTED]++;
	add_size(&sums(t, c->app)[TOTAL_LOST_MB_MS], &c->size,
		 (double)(now_ms - c->start_ms));
}

static void use(void *ctx, const struct history_container *c,
		const struct history_sample *sample)
{
	struct totals *t = ctx;
	double ms = counted(t, sample->from_ms, sample->at_ms), *to;

	if (ms <= 0)
		return;
	to = sums(t, c->app);
	add_size(&to[TOTAL_MEASURED_MB_MS], &c->size, ms);
	to[TOTAL_USED_MB_MS] += sample->use[LM_MEMORY_MB] * ms;
	to[TOTAL_USED_VCORE_MS] += sample->use[LM_VCORES] * ms;
}

void totals_watch(struct totals *t, struct history *h)
{
	static const struct history_ops ops = {
		.advance = advance,
		.app = arrive,
		.app_end = leave,
		.resize = resize,
		.end = end,
		.use = use,
		.gap = gap,
	};

	t->history = h;
	history_watch(h, &ops, t);
}
