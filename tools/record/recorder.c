// SPDX-License-Identifier: Apache-2.0
/*
 * The daemon's recorder. The server's threads only queue copies of their calls.
 * One thread turns those into records, and samples knobs and waits, so that no
 * heartbeat waits while a new file restates the cluster.
 */
#include <errno.h>
#include <pthread.h>
#include <time.h>
#include <unistd.h>

#include "net/arena.h"
#include "tools/record/calls.h"

#define MAX_UNPACKED  (256 << 20)
#define MAX_QUEUED    (64 << 20)
#define MAX_EXPLAINED 64 /* in a sample, as each may look at every node */
#define DRAIN_US      20000
#define SAMPLE_MS     1000
#define SIGN_OF_LIFE  10 /* samples */
#define CLOCK_STEP_MS 1000

/* New @settings, or else a call: its @bytes are the request and then the reply. */
struct entry {
	STAILQ_ENTRY(entry) link;
	int64_t time_ms;
	Lm__Rec__Settings *settings;
	struct call_facts facts;
	size_t request_len;
	size_t reply_len;
	uint8_t bytes[];
};

/**
 * struct recorder - @lock guards from @entries to @stopping; the rest is the thread's
 * @origin_ms: The time since 1970 when the machine's steady clock was 0. Fixed.
 * @drained:   Tells of room in @entries, which hold @queued bytes.
 * @queues:    The text of the allocation file, or NULL.
 * @explained: How many waiting applications have had a turn.
 */
struct recorder {
	struct lm_sched *sched;
	int64_t origin_ms;
	pthread_t thread;
	pthread_mutex_t lock;
	pthread_cond_t drained;
	STAILQ_HEAD(, entry) entries;
	size_t queued;
	bool stopping;
	struct calls calls;
	char *queues;
	size_t explained;
};

static int64_t clock_ms(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return now.tv_sec * INT64_C(1000) + now.tv_nsec / 1000000;
}

static int64_t now_ms(const struct recorder *r)
{
	return r->origin_ms + clock_ms(CLOCK_BOOTTIME);
}

/* The thread never waits for the disk, and must hear all calls to restate them. */
static void enqueue(struct recorder *r, struct entry *entry)
{
	pthread_mutex_lock(&r->lock);
	while (r->queued > MAX_QUEUED)
		pthread_cond_wait(&r->drained, &r->lock);
	entry->time_ms = now_ms(r);
	r->queued += sizeof(*entry) + entry->request_len + entry->reply_len;
	STAILQ_INSERT_TAIL(&r->entries, entry, link);
	pthread_mutex_unlock(&r->lock);
}

static int add_knob(void *ctx, const struct lm_knob_info *info)
{
	Lm__Rec__Settings *settings = ctx;
	Lm__Rec__Settings__Knob *knob;

	if (info->layer == LM_LAYER_DEFAULT)
		return 0;
	knob = cli_must(malloc(sizeof(*knob)));
	lm__rec__settings__knob__init(knob);
	knob->name = cli_must(strdup(info->name));
	knob->value = cli_must(strdup(info->value));
	settings->knobs = cli_must(reallocarray(
		settings->knobs, settings->n_knobs + 1, sizeof(void *)));
	settings->knobs[settings->n_knobs++] = knob;
	return 0;
}

/* Return: all but the queues, or NULL. */
static Lm__Rec__Settings *gather_settings(struct lm_sched *s)
{
	Lm__Rec__Settings *settings = cli_must(malloc(sizeof(*settings)));

	lm__rec__settings__init(settings);
	settings->scheduler = cli_must(strdup("leftmost"));
	if (!lm_knob_walk(s, add_knob, settings))
		return settings;
	history_free_settings(settings);
	return NULL;
}

/* Frees them. Unless they have queues, the last ones stand. */
static void put_settings(struct recorder *r, Lm__Rec__Settings *settings)
{
	if (!settings)
		return;
	if (settings->queues) {
		free(r->queues);
		r->queues = settings->queues;
	}
	settings->queues = r->queues;
	writer_settings(&r->calls.writer, settings);
	settings->queues = NULL;
	history_free_settings(settings);
}

static void put_call(struct recorder *r, const struct entry *entry)
{
	struct lm_arena arena = { .limit = MAX_UNPACKED };
	const Lm__V1__Request *request =
		lm_arena_unpack(&arena, &lm__v1__request__descriptor,
				entry->bytes, entry->request_len);
	const Lm__V1__Reply *reply = lm_arena_unpack(
		&arena, &lm__v1__reply__descriptor,
		entry->bytes + entry->request_len, entry->reply_len);

	if (request && reply)
		calls_take(&r->calls, request, reply, &entry->facts);
	lm_arena_reset(&arena);
}

/* It leaves the writer at the moment up to which it has all. Return: whether to go on. */
static bool drain(struct recorder *r)
{
	struct entry *entry, *next;
	int64_t until_ms;
	bool stopping;

	pthread_mutex_lock(&r->lock);
	entry = STAILQ_FIRST(&r->entries);
	STAILQ_INIT(&r->entries);
	r->queued = 0;
	stopping = r->stopping;
	until_ms = now_ms(r);
	pthread_cond_broadcast(&r->drained);
	pthread_mutex_unlock(&r->lock);

	for (; entry; entry = next) {
		next = STAILQ_NEXT(entry, link);
		writer_prepare(&r->calls.writer, entry->time_ms);
		if (entry->settings)
			put_settings(r, entry->settings);
		else
			put_call(r, entry);
		free(entry->facts.name);
		free(entry);
	}
	writer_prepare(&r->calls.writer, until_ms);
	return !stopping;
}

static void sample_wait(struct recorder *r, uint64_t id,
			const struct history_app *app)
{
	struct writer *w = &r->calls.writer;
	const char *reason;
	struct lm_why why;

	if (lm_explain(r->sched, id, &why) || why.reason == LM_WAIT_NOTHING)
		return;
	reason = lm_reason_name((int)why.reason);
	if (!app->reason || strcmp(app->reason->text, reason) != 0)
		WRITE(w, WAIT, wait, Wait,
		      WITH(app, writer_id(w, app->name->text)),
		      WITH(reason, writer_id(w, reason)), .text = why.text);
}

/* Of those that have had nothing since the last sample, in turns. */
static void sample_waits(struct recorder *r)
{
	size_t nr = 0, seen = 0;
	struct index_slot *slot;

	lm_hash_for_each(slot, &r->calls.apps, hash) {
		struct known *known = slot->object;
		const struct history_app *app =
			known->flag ? NULL :
				      calls_find_app(&r->calls, known->id);

		known->flag = false;
		if (app && app->pending && seen++ >= r->explained &&
		    nr < MAX_EXPLAINED) {
			sample_wait(r, known->id, app);
			nr++;
		}
	}
	r->explained = r->explained + nr < seen ? r->explained + nr : 0;
}

static void sample(struct recorder *r, uint64_t turn)
{
	int64_t ahead_ms = clock_ms(CLOCK_REALTIME) - now_ms(r);
	struct writer *w = &r->calls.writer;

	if (llabs(ahead_ms - w->ahead_ms) > CLOCK_STEP_MS)
		writer_clock(w, ahead_ms);
	put_settings(r, gather_settings(r->sched));
	sample_waits(r);
	if (!(turn % SIGN_OF_LIFE))
		writer_put(w, (Lm__Rec__Record){ 0 });
}

static void *run(void *ctx)
{
	struct recorder *r = ctx;
	struct writer *w = &r->calls.writer;
	int64_t sampled_ms = w->now_ms;
	uint64_t turn = 0;

	for (; drain(r); usleep(DRAIN_US)) {
		if (w->now_ms >= sampled_ms + SAMPLE_MS) {
			sampled_ms = w->now_ms;
			sample(r, ++turn);
		}
	}
	sample(r, ++turn);
	return NULL;
}

struct recorder *recorder_start(struct lm_sched *s, const char *folder,
				int64_t limit_mb)
{
	struct spool *spool = spool_open(folder, limit_mb << 20);
	struct recorder *r;
	int error;

	if (!spool)
		return NULL;
	r = cli_must(calloc(1, sizeof(*r)));
	r->sched = s;
	r->origin_ms = clock_ms(CLOCK_REALTIME) - clock_ms(CLOCK_BOOTTIME);
	pthread_mutex_init(&r->lock, NULL);
	pthread_cond_init(&r->drained, NULL);
	STAILQ_INIT(&r->entries);
	calls_init(&r->calls, s, spool);
	writer_prepare(&r->calls.writer, now_ms(r));
	error = pthread_create(&r->thread, NULL, run, r);
	if (!error)
		return r;
	calls_exit(&r->calls);
	free(r);
	errno = error;
	return NULL;
}

void recorder_stop(struct recorder *r)
{
	if (!r)
		return;
	pthread_mutex_lock(&r->lock);
	r->stopping = true;
	pthread_mutex_unlock(&r->lock);
	pthread_join(r->thread, NULL);
	calls_exit(&r->calls);
	free(r->queues);
	free(r);
}

static char *read_text(const char *path)
{
	FILE *file = path ? fopen(path, "re") : NULL;
	char *text = NULL;
	size_t room = 0;

	if (!file)
		return NULL;
	if (getdelim(&text, &room, '\0', file) <= 0) {
		free(text);
		text = NULL;
	}
	fclose(file);
	return text;
}

void recorder_loaded(struct recorder *r, const char *allocations)
{
	Lm__Rec__Settings *settings = r ? gather_settings(r->sched) : NULL;
	struct entry *entry;

	if (!settings)
		return;
	settings->queues = read_text(allocations);
	entry = cli_must(calloc(1, sizeof(*entry)));
	entry->settings = settings;
	enqueue(r, entry);
}

void recorder_served(struct recorder *r, const Lm__V1__Request *request,
		     const uint8_t *bytes, size_t len)
{
	struct entry *entry;
	size_t request_len;

	if (!r || !calls_is_news(request, len))
		return;
	request_len = lm__v1__request__get_packed_size(request);
	entry = cli_must(malloc(sizeof(*entry) + request_len + len));
	*entry = (struct entry){ .facts = calls_look_up(&r->calls, request),
				 .request_len = request_len,
				 .reply_len = len };
	lm__v1__request__pack(request, entry->bytes);
	memcpy(entry->bytes + request_len, bytes, len);
	enqueue(r, entry);
}
