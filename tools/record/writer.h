/* SPDX-License-Identifier: Apache-2.0 */
/*
 * Writes a recording. It follows its own records in a history, from which it
 * restates how things stand in each new file. One thread at a time.
 */
#ifndef TOOLS_RECORD_WRITER_H
#define TOOLS_RECORD_WRITER_H

#include "tools/record/spool.h"
#include "tools/record/totals.h"

/**
 * struct writer - the caller sets the first three, and the rest starts as zeros
 * @watcher: Watches each history.
 * @history: Of the present file. Its names, and their ids, go with it.
 * @named:   How many of those names the file has.
 * @ahead_ms: As the last Clock said.
 * @totals:  Of this run and day. They were last stored at @stored_ms.
 */
struct writer {
	struct spool *spool;
	struct history_watcher watcher;
	bool masters_call;
	struct history *history;
	uint64_t run;
	uint64_t sequence;
	uint32_t named;
	int64_t now_ms;
	int64_t ahead_ms;
	bool restating;
	struct totals totals;
	int64_t stored_ms;
};

/* Sets an optional field of a message. */
#define WITH(field, value) .has_##field = true, .field = (value)
/* Sets a size, from a struct lm_res. */
#define WITH_SIZE(field, w, res) \
	.n_##field = (w)->history->nr_resources, .field = (int64_t *)(res)->v

/* A Record that has the event, and these fields in that. */
#define RECORD(CASE, member, Type, ...)                                      \
	((Lm__Rec__Record){                                                  \
		.base.descriptor = &lm__rec__record__descriptor,             \
		.event_case = LM__REC__RECORD__EVENT_##CASE,                 \
		.member = &(Lm__Rec__##Type){                                \
			.base.descriptor = &lm__rec__##member##__descriptor, \
			__VA_ARGS__ } })

/* WRITE(w, NODE_END, node_end, NodeEnd, WITH(node, id)) */
#define WRITE(w, ...) writer_put(w, RECORD(__VA_ARGS__))

/* Call it before each group of records. It may begin a file, which changes the ids. */
void writer_prepare(struct writer *w, int64_t now_ms);
/* Ends the file, and closes the spool. */
void writer_exit(struct writer *w);

/* Return: 0 for NULL. */
uint32_t writer_id(struct writer *w, const char *name);
void writer_put(struct writer *w, Lm__Rec__Record record);

/* Each writes the thing as it is given, which need not be in the history. */
void writer_node(struct writer *w, const struct history_node *node);
void writer_app(struct writer *w, const struct history_app *app);
void writer_resources(struct writer *w, const char *const *names, size_t nr);
void writer_settings(struct writer *w, Lm__Rec__Settings *settings);
void writer_use(struct writer *w, const struct history_name *node,
		const struct history_use *use);
void writer_clock(struct writer *w, int64_t ahead_ms);

/* Makes room in @ask for @nr places, adds one, and writes it and frees the room. */
void writer_begin_ask(Lm__Rec__Ask *ask, size_t nr);
void writer_add_place(Lm__Rec__Ask *ask, uint32_t name, bool rack,
		      uint32_t count);
void writer_end_ask(struct writer *w, Lm__Rec__Ask *ask);

#endif
