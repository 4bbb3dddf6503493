/* SPDX-License-Identifier: Apache-2.0 */
/*
 * What each queue and user has had of the cluster, day by day. A recorder keeps
 * these in its folder, where they outlive the recording's files.
 */
#ifndef TOOLS_RECORD_TOTALS_H
#define TOOLS_RECORD_TOTALS_H

#include "tools/record/history.h"

#define TOTALS_FOLDER "totals"
#define TOTALS_SUFFIX ".lmtotals"

/* As Total in recording.proto stores and explains them. Add only at the end. */
enum total {
	TOTAL_JOBS,
	TOTAL_WAITED,
	TOTAL_WAIT_MS,
	TOTAL_PREEMPTED,
	TOTAL_HELD_MB_MS,
	TOTAL_HELD_VCORE_MS,
	TOTAL_LOST_MB_MS,
	TOTAL_LOST_VCORE_MS,
	TOTAL_MEASURED_MB_MS,
	TOTAL_MEASURED_VCORE_MS,
	TOTAL_USED_MB_MS,
	TOTAL_USED_VCORE_MS,
	NR_TOTALS
};

/* @day is local, as in "2026-03-01". @user is empty if it is not known. */
struct totals_row {
	char day[16];
	char *queue;
	char *user;
	double sums[NR_TOTALS];
};

/**
 * struct totals - rows, and the watcher that adds to them
 * @rows:     In no order.
 * @first_ms: Where what they cover begins, or HISTORY_NEVER; it ends at @last_ms.
 * @from_ms:  Only what happens from then until @to_ms counts.
 * @day:      Of the history's present moment. It ends at @midnight_ms.
 * @in_gap:   The time is about to pass over missing records.
 * @on_day:   If not NULL, it is called when a day is complete.
 */
struct totals {
	struct totals_row **rows;
	size_t nr_rows;
	int64_t first_ms;
	int64_t last_ms;

	struct history *history;
	struct lm_hash index;
	int64_t from_ms;
	int64_t to_ms;
	char day[16];
	int64_t midnight_ms;
	bool in_gap;
	void (*on_day)(void *ctx);
	void *ctx;
};

/**
 * totals_read() - a recording's or a log's totals from @from_ms until @to_ms
 * @h: A new history, which is left with the warnings.
 *
 * Days that the recording no longer has whole come from the totals beside it.
 * Either way, end with totals_exit(). Return: 0, or -1 and "file: cause".
 */
int totals_read(struct totals *t, struct history *h, const char *path,
		int64_t from_ms, int64_t to_ms, struct lm_error *err);

void totals_init(struct totals *t, int64_t from_ms, int64_t to_ms);
void totals_exit(struct totals *t);

/* The rest is for tools/record. */

/* It follows one history at a time. */
void totals_watch(struct totals *t, struct history *h);
/* Adds what the containers that still run have held so far. */
void totals_settle(struct totals *t);
/* Finds or adds a row. */
struct totals_row *totals_row(struct totals *t, const char *day,
			      const char *queue, const char *user);
void totals_cover(struct totals *t, int64_t from_ms, int64_t to_ms);
/* Drops the rows, and what they cover. */
void totals_clear(struct totals *t);

#endif
