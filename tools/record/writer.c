// SPDX-License-Identifier: Apache-2.0
#include "tools/record/writer.h"

#include <leftmost/sched.h>
#include <math.h>
#include <sys/random.h>

#define STORE_TOTALS_MS 60000
#define MAX_SUM		0x1p62

uint32_t writer_id(struct writer *w, const char *name)
{
	return name ? history_id(w->history, name) : 0;
}

static uint32_t id_of(struct writer *w, const struct history_name *name)
{
	return writer_id(w, history_text(name));
}

static void put_new_names(struct writer *w)
{
	Lm__Rec__Record record = LM__REC__RECORD__INIT;
	Lm__Rec__Name name = LM__REC__NAME__INIT;

	record.event_case = LM__REC__RECORD__EVENT_NAME;
	record.name = &name;
	name.has_id = true;
	while (w->named < w->history->nr_file_names) {
		name.text = w->history->file_names[w->named]->text;
		name.id = ++w->named;
		spool_put(w->spool, &record.base);
	}
}

void writer_put(struct writer *w, Lm__Rec__Record record)
{
	record.base.descriptor = &lm__rec__record__descriptor;
	record.has_time_ms = true;
	record.time_ms = w->now_ms;
	record.has_restated = record.restated = w->restating;
	put_new_names(w);
	spool_put(w->spool, &record.base);
	history_take(w->history, &record);
}

void writer_node(struct writer *w, const struct history_node *node)
{
	WRITE(w, NODE, node, Node, WITH(node, id_of(w, node->name)),
	      WITH(host, id_of(w, node->host)),
	      WITH(rack, id_of(w, node->rack)),
	      WITH(partition, id_of(w, node->partition)),
	      WITH(lends, node->partition && node->partition->lends),
	      WITH_SIZE(capacity, w, &node->capacity));
}

void writer_app(struct writer *w, const struct history_app *app)
{
	WRITE(w, APP, app, App, WITH(app, id_of(w, app->name)),
	      WITH(queue, id_of(w, app->queue)),
	      WITH(user, id_of(w, app->user)), WITH(kind, id_of(w, app->kind)),
	      WITH(priority, app->priority), WITH(gang_size, app->gang_size),
	      WITH(limit_ms, app->limit_ms), .title = app->title);
}

void writer_resources(struct writer *w, const char *const *names, size_t nr)
{
	WRITE(w, RESOURCES, resources, Resources, .n_names = nr,
	      .names = (char **)names);
}

void writer_settings(struct writer *w, Lm__Rec__Settings *settings)
{
	if (!history_has_settings(w->history, settings))
		writer_put(w, (Lm__Rec__Record){
				      .event_case =
					      LM__REC__RECORD__EVENT_SETTINGS,
				      .settings = settings });
}

void writer_use(struct writer *w, const struct history_name *node,
		const struct history_use *use)
{
	WRITE(w, USE, use, Use, WITH(node, id_of(w, node)),
	      WITH(containers_mb, use->containers[LM_MEMORY_MB]),
	      WITH(containers_millicores, use->containers[LM_VCORES]),
	      WITH(node_mb, use->node[LM_MEMORY_MB]),
	      WITH(node_millicores, use->node[LM_VCORES]));
}

void writer_clock(struct writer *w, int64_t ahead_ms)
{
	w->ahead_ms = ahead_ms;
	WRITE(w, CLOCK, clock, Clock, WITH(ahead_ms, ahead_ms));
}

void writer_begin_ask(Lm__Rec__Ask *ask, size_t nr)
{
	ask->base.descriptor = &lm__rec__ask__descriptor;
	ask->hosts = cli_must(calloc(4 * nr + 1, sizeof(uint32_t)));
	ask->host_counts = ask->hosts + nr;
	ask->racks = ask->hosts + 2 * nr;
	ask->rack_counts = ask->hosts + 3 * nr;
}

void writer_add_place(Lm__Rec__Ask *ask, uint32_t name, bool rack,
		      uint32_t count)
{
	if (rack) {
		ask->racks[ask->n_racks++] = name;
		ask->rack_counts[ask->n_rack_counts++] = count;
	} else {
		ask->hosts[ask->n_hosts++] = name;
		ask->host_counts[ask->n_host_counts++] = count;
	}
}

void writer_end_ask(struct writer *w, Lm__Rec__Ask *ask)
{
	writer_put(w,
		   (Lm__Rec__Record){ .event_case = LM__REC__RECORD__EVENT_ASK,
				      .ask = ask });
	free(ask->hosts);
}

static void restate_request(struct writer *w, const struct history *old,
			    const struct history_request *request)
{
	const struct history_count *count;
	Lm__Rec__Ask ask = { WITH(app, id_of(w, request->app->name)),
			     WITH(priority, (int32_t)request->key.priority),
			     WITH(allocation_id, request->key.allocation_id),
			     WITH_SIZE(size, w, &request->size),
			     WITH(total, request->total),
			     WITH(strict, request->strict),
			     WITH(master, request->master),
			     WITH(partition, id_of(w, request->partition)) };

	writer_begin_ask(&ask, request->counts.count);
	lm_hash_for_each(count, &request->counts, key)
		writer_add_place(&ask,
				 id_of(w, old->by_index[count->key / 2 - 1]),
				 count->key % 2, count->count);
	writer_end_ask(w, &ask);
}

static void restate(struct writer *w, const struct history *old)
{
	const struct history_request *r;
	const struct history_container *c;
	const struct history_node *node;
	const struct history_app *app;

	writer_resources(w, old->resources, old->nr_resources);
	if (old->settings)
		writer_settings(w, old->settings);
	if (w->ahead_ms)
		writer_clock(w, w->ahead_ms);
	TAILQ_FOREACH(node, &old->nodes, link) {
		writer_node(w, node);
		if (node->has_use)
			writer_use(w, node->name, &node->use);
	}
	TAILQ_FOREACH(app, &old->apps, link) {
		writer_app(w, app);
		LIST_FOREACH(r, &app->requests, in_app)
			restate_request(w, old, r);
		LIST_FOREACH(c, &app->containers, in_app)
			WRITE(w, START, start, Start,
			      WITH(app, id_of(w, app->name)),
			      WITH(attempt, c->key.attempt),
			      WITH(container, c->key.id),
			      WITH(node, id_of(w, c->node->name)),
			      WITH_SIZE(size, w, &c->size),
			      WITH(priority, c->priority),
			      WITH(master, c->master),
			      WITH(guest, c->partition != c->node->partition));
	}
}

static void put_total(struct spool_file *file, const struct totals_row *row)
{
	int64_t sums[NR_TOTALS];

	for (int i = 0; i < NR_TOTALS; i++)
		sums[i] = llround(fmin(row->sums[i], MAX_SUM));
	spool_file_put(file, &RECORD(TOTAL, total, Total, .queue = row->queue,
				     .user = row->user, .n_sums = NR_TOTALS,
				     .sums = sums)
				      .base);
}

static void store_totals(struct writer *w)
{
	struct totals *t = &w->totals;
	Lm__Rec__Record day = RECORD(DAY, day, Day, WITH(run, w->run),
				     .date = t->day,
				     WITH(until_ms, t->last_ms));
	struct spool_file *file;
	char name[SPOOL_MAX_NAME];

	w->stored_ms = w->now_ms;
	if (!t->nr_rows)
		return;
	snprintf(name, sizeof(name), "%s-%08x" TOTALS_SUFFIX, t->day,
		 (uint32_t)w->run);
	day.has_time_ms = true;
	day.time_ms = t->first_ms;
	file = spool_file_new(TOTALS_FOLDER, name);
	spool_file_put(file, &day.base);
	for (size_t i = 0; i < t->nr_rows; i++)
		put_total(file, t->rows[i]);
	spool_file_put(file, &RECORD(CLOSE, close, Close, .more = false).base);
	spool_replace(w->spool, file);
}

static void end_day(void *ctx)
{
	struct writer *w = ctx;

	store_totals(w);
	totals_clear(&w->totals);
}

static void begin_run(struct writer *w)
{
	if (getrandom(&w->run, sizeof(w->run), 0) < 0)
		w->run = w->now_ms;
	totals_init(&w->totals, 0, HISTORY_NEVER);
	w->totals.on_day = end_day;
	w->totals.ctx = w;
	w->stored_ms = w->now_ms;
}

static void end_file(struct writer *w, bool more)
{
	WRITE(w, CLOSE, close, Close, WITH(more, more));
	totals_settle(&w->totals);
}

/* A new history forgets the names that are no longer in use. */
static void begin_file(struct writer *w)
{
	struct history *old = w->history;
	uint64_t lost;

	if (old)
		end_file(w, true);
	else
		begin_run(w);
	lost = spool_begin_file(w->spool, w->now_ms, w->run, w->sequence);
	w->history = history_new();
	w->named = 0;
	history_watch(w->history, w->watcher.ops, w->watcher.ctx);
	totals_watch(&w->totals, w->history);
	WRITE(w, HEADER, header, Header, WITH(run, w->run),
	      WITH(sequence, w->sequence++), WITH(dropped, lost),
	      WITH(masters_call, w->masters_call),
	      .writer = (char *)"leftmostd " LM_VERSION);
	w->restating = true;
	if (old)
		restate(w, old);
	w->restating = false;
	spool_mark(w->spool);
	history_free(old);
}

void writer_prepare(struct writer *w, int64_t now_ms)
{
	w->now_ms = now_ms;
	if (!w->history || spool_wants_file(w->spool))
		begin_file(w);
	if (now_ms >= w->stored_ms + STORE_TOTALS_MS) {
		totals_settle(&w->totals);
		store_totals(w);
	}
}

void writer_exit(struct writer *w)
{
	if (spool_has_lost(w->spool))
		begin_file(w);
	end_file(w, false);
	store_totals(w);
	spool_close(w->spool);
	totals_exit(&w->totals);
	history_free(w->history);
}
