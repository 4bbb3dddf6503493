/* SPDX-License-Identifier: Apache-2.0 */
/* What each event does to a history. Private to history.c, events.c and use.c. */
#ifndef TOOLS_RECORD_EVENTS_H
#define TOOLS_RECORD_EVENTS_H

#include "tools/record/history.h"

/* Return: NULL for 0, and for an id that the file has not defined. */
static inline struct history_name *file_name(struct history *h, uint32_t id)
{
	if (id > h->nr_file_names)
		h->oddity = "a record uses a name that the file does not have";
	return id && id <= h->nr_file_names ? h->file_names[id - 1] : NULL;
}

void event_node(struct history *h, const Lm__Rec__Node *in);
void event_app(struct history *h, const Lm__Rec__App *in, bool restated);
void event_ask(struct history *h, const Lm__Rec__Ask *in);
void event_start(struct history *h, const Lm__Rec__Start *in, bool restated);
void event_resize(struct history *h, const Lm__Rec__Resize *in);
void event_end(struct history *h, const Lm__Rec__End *in);
void event_wait(struct history *h, const Lm__Rec__Wait *in);
void event_use(struct history *h, const Lm__Rec__Use *in);
void event_node_end(struct history *h, const Lm__Rec__NodeEnd *in);
void event_app_end(struct history *h, const Lm__Rec__AppEnd *in);

/* One that ought to be no news. */
void event_restated_start(struct history *h, const Lm__Rec__Start *in);
/* What @record brings back after a restart is no longer stale. */
void event_foresee(struct history *h, const Lm__Rec__Record *record);

/* Marks everything stale, and drops every request. */
void events_doubt_all(struct history *h);
/* Ends what is still stale. */
void events_end_stale(struct history *h);

/* use.c */
void use_advance(struct history *h, int64_t to_ms);
void use_note_end(const struct history_container *c, int64_t now_ms);

#endif
