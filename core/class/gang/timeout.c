// SPDX-License-Identifier: Apache-2.0
/* Gangs that wait too long: telling the host, and giving up. */
#include <inttypes.h>

#include "core/class/gang/gang.h"

static bool has_waited(struct lm_sched *s, const struct lm_gang *gang,
		       s64 wait_ms)
{
	s64 due = lm_after(gang->asking_ms, wait_ms);

	if (due > lm_now(s))
		lm_wake_at(s, due);
	return due <= lm_now(s);
}

static void tell(struct lm_sched *s, struct lm_gang *gang,
		 struct lm_posted *posted, enum lm_notice_type type,
		 const char *outcome)
{
	lm_notice_post(s, posted,
		       (struct lm_notice){ type, .app = gang->app->id });
	lm_log(s, LM_LOG_WARNING,
	       "%s is a gang of %" PRId64 ", has asked for %" PRId64
	       " workers and has waited %" PRId64 " s; %s",
	       gang->app->name, gang->terms.size, gang->nr_asked,
	       (lm_now(s) - gang->asking_ms) / 1000, outcome);
}

static void time_out(struct lm_sched *s, struct lm_gang *gang)
{
	if (!lm_gangs(s)->timeout_fails) {
		tell(s, gang, &gang->timeout, LM_NOTICE_GANG_DISBANDED,
		     "it goes on as an ordinary job");
		lm_gang_set_waiting(s, gang->app, false);
		return;
	}
	tell(s, gang, &gang->timeout, LM_NOTICE_GANG_TIMED_OUT, "it fails");
	gang->verdict = LM_GANG_TIMED_OUT;
	gang->terms.ready = false;
	lm_app_drop_holds(s, gang->app, LM_HOLD_GANG, LM_HOLD_FIRM);
	lm_gang_set_waiting(s, gang->app, true);
	lm_gangs(s)->due = true;
}

void lm_gangs_check_waits(struct lm_sched *s)
{
	struct lm_gang *gang;

	lm_list_for_each_safe(gang, &lm_gangs(s)->waiting, link) {
		/* Once others have been killed for it, it must start. */
		if (gang->verdict == LM_GANG_TIMED_OUT ||
		    gang->app->books.nr_firm)
			continue;
		if (lm_gangs(s)->timeout_ms &&
		    has_waited(s, gang, lm_gangs(s)->timeout_ms)) {
			time_out(s, gang);
		} else if (gang->verdict == LM_GANG_INCOMPLETE &&
			   !gang->changed && !gang->nagged &&
			   has_waited(s, gang, lm_gangs(s)->patience_ms)) {
			gang->nagged = true;
			tell(s, gang, &gang->nag, LM_NOTICE_GANG_INCOMPLETE,
			     "none starts until it has asked for all");
		}
	}
}
