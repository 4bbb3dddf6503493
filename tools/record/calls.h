/* SPDX-License-Identifier: Apache-2.0 */
/* From the daemon's calls to records. Private to calls.c and recorder.c. */
#ifndef TOOLS_RECORD_CALLS_H
#define TOOLS_RECORD_CALLS_H

#include <stdatomic.h>

#include "tools/record/recorder.h"
#include "tools/record/writer.h"

/**
 * struct known - a place, application or container, by its clients' id
 * @flag:  A place is a rack; an application was served since the last sample; a
 *         container is to be killed, for @cause and @beneficiary.
 * @app:   Of a container.
 * @name:  Of a place or an application, in the recording.
 */
struct known {
	uint64_t id;
	bool flag;
	int cause;
	uint64_t app;
	uint64_t beneficiary;
	char name[];
};

/*
 * What a call leaves unsaid, and the scheduler may soon forget. @name is allocated
 * or NULL: an application's new queue, or the partition of one that asks.
 */
struct call_facts {
	char *name;
	int32_t priority;
};

/* Each index holds struct known. Any thread may use @sched and @has_partitions. */
struct calls {
	struct writer writer;
	struct lm_sched *sched;
	struct lm_hash places;
	struct lm_hash apps;
	struct lm_hash containers;
	atomic_bool has_partitions;
};

void calls_init(struct calls *c, struct lm_sched *s, struct spool *spool);
void calls_exit(struct calls *c);

/* These two are for the thread that has just served the call. */
bool calls_is_news(const Lm__V1__Request *request, size_t reply_len);
struct call_facts calls_look_up(struct calls *c,
				const Lm__V1__Request *request);

/* After writer_prepare(). */
void calls_take(struct calls *c, const Lm__V1__Request *request,
		const Lm__V1__Reply *reply, const struct call_facts *facts);

/* Return: NULL if it has gone. */
struct history_app *calls_find_app(struct calls *c, uint64_t id);

#endif
