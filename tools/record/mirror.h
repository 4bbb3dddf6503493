/* SPDX-License-Identifier: Apache-2.0 */
/*
 * A scheduler that decides nothing, and whose books follow a history. It tells
 * what each queue was entitled to, and what held an application back, whichever
 * scheduler was in charge. It knows no locality.
 */
#ifndef TOOLS_RECORD_MIRROR_H
#define TOOLS_RECORD_MIRROR_H

#include <leftmost/leftmost.h>

#include "tools/record/history.h"

/* Shares are worked out at most this often. */
#define MIRROR_PASS_MS 1000

/**
 * struct mirror - it watches @history, and must outlast the reading of it
 * @resources: The scheduler's index for each of the history's @nr_resources.
 * @pass_ms:   When shares were last worked out.
 */
struct mirror {
	struct history *history;
	struct lm_sched *sched;
	int resources[LM_MAX_RESOURCES];
	uint32_t nr_resources;
	int64_t pass_ms;
};

void mirror_init(struct mirror *m, struct history *h);
void mirror_exit(struct mirror *m);

/* Brings the shares up to date. */
void mirror_pass(struct mirror *m);

/* For a watcher's advance(). Return: whether a pass was due, and has run. */
bool mirror_pass_if_due(struct mirror *m, int64_t to_ms);

/* Return: the name of what held @app back at the last pass, or "unknown". */
const char *mirror_explain(struct mirror *m, const struct history_app *app,
			   struct lm_why *why);

/* The scheduler's id for a node or an application. */
static inline uint64_t mirror_id(const struct history_name *name)
{
	return name->index + UINT64_C(1);
}

#endif
