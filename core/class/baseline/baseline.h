/* SPDX-License-Identifier: Apache-2.0 */
#ifndef CORE_CLASS_BASELINE_BASELINE_H
#define CORE_CLASS_BASELINE_BASELINE_H

#include "core/pick/pick.h"

/**
 * struct lm_baseline - guarded by lm_global.lock
 * @offered_ms: When app-first last offered a node.
 * @bits:       @nr_rows bitmaps of applications, each @nr_words long. The first
 *              has those that may have waited out their delay; the rest, by
 *              host, those that may want it.
 * @failed:     Memory ran out, so @bits is no longer kept.
 * @changes:    To @bits, which wait while their words are fetched.
 */
struct lm_baseline {
	s64 offered_ms;
	u64 *bits;
	size_t nr_rows, nr_words;
	bool failed;
	u32 nr_changes;
	struct lm_bit_change {
		u64 *word;
		u8 bit;
		bool set;
	} changes[LM_WARM_BATCH];
};

extern struct lm_class lm_baseline_class;

static inline struct lm_baseline *lm_baseline(struct lm_sched *s)
{
	return lm_slot(lm_baseline_class, SCHED, s);
}

/* bitmap.c */

/* Return: the bitmap of @host, or NULL if there is none. */
const u64 *lm_bitmaps_wanting(struct lm_sched *s, u32 host);

void lm_bitmaps_note(struct lm_sched *s, struct lm_request_state *req,
		     const struct lm_pref *pref);

/* Clears the bit, unless one of @app's requests wants @host. */
void lm_bitmaps_recheck(struct lm_sched *s, struct lm_app *app, u32 host);
void lm_bitmaps_configured(struct lm_sched *s, struct lm_queue *q);
void lm_bitmaps_exit(struct lm_sched *s);

#endif
