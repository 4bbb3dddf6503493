// SPDX-License-Identifier: Apache-2.0
/* The notices that wait for lm_poll(). */
#include <limits.h>

#include "core/sched/sched.h"

void lm_notice_post(struct lm_sched *s, struct lm_posted *posted,
		    struct lm_notice notice)
{
	if (lm_list_linked(&posted->link))
		return;
	posted->notice = notice;
	lm_list_add(&posted->link, &s->notices);
	atomic_store(&s->has_notices, true);
}

int lm_poll(struct lm_sched *s, struct lm_notice *notices, size_t max)
{
	struct lm_posted *posted;
	size_t nr = 0;

	if (!s || (max && !notices))
		return -EINVAL;
	if (!atomic_load(&s->has_notices))
		return 0;
	lm_lock(s);
	lm_list_for_each_safe(posted, &s->notices, link) {
		if (nr == max || nr == INT_MAX)
			break;
		notices[nr++] = posted->notice;
		lm_notice_withdraw(posted);
	}
	atomic_store(&s->has_notices, !lm_list_empty(&s->notices));
	lm_unlock(s);
	return nr;
}
