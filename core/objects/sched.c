/* SPDX-License-Identifier: Apache-2.0 */
/* The lock, the log, notices, partitions by name, and questions that any class may answer. */
#include "core/objects/sched.h"

#include <stdarg.h>
#include <stdio.h>

#define LOCK_SPINS 200

/* While others want the lock, a long job keeps it for a turn, and leaves it for a rest. */
#define TURN_NS	      250000
#define LEAST_REST_NS 500000
#define MOST_REST_NS  10000000

/* The lock is held for a microsecond or so: less than it takes to sleep. */
bool __lm_lock_spin(struct lm_sched *s)
{
	int spins = LOCK_SPINS;

	while (spins && pthread_mutex_trylock(&s->global->lock))
		spins--;
	return spins;
}

void __lm_lock_contended(struct lm_sched *s)
{
	s->global->wanted_ns = lm_clock_ns(CLOCK_MONOTONIC);
	atomic_fetch_add(&s->global->lock_waiters, 1);
	if (!__lm_lock_spin(s))
		pthread_mutex_lock(&s->global->lock);
	atomic_fetch_sub(&s->global->lock_waiters, 1);
}

/* A mutex is not fair, and heartbeats come in batches. So all long jobs sleep through a rest. */
bool __lm_lock_yield(struct lm_sched *s)
{
	s64 now = lm_clock_ns(CLOCK_MONOTONIC);
	s64 waited = lm_clamp(now - s->global->wanted_ns, LEAST_REST_NS,
			      MOST_REST_NS);

	if (now - s->global->resumed_ns < TURN_NS)
		return false;
	s->global->rest_ends_ns = now + waited;
	lm_unlock(s);
	while ((waited = s->global->rest_ends_ns -
			 lm_clock_ns(CLOCK_MONOTONIC)) > 0)
		nanosleep(&(struct timespec){ .tv_nsec = waited }, NULL);
	lm_lock(s);
	s->global->resumed_ns = lm_clock_ns(CLOCK_MONOTONIC);
	return true;
}

void lm_log(const struct lm_sched *s, enum lm_log_level level,
	    const char *format, ...)
{
	char text[1024];
	va_list args;

	if (!s->global->opts.log)
		return;
	va_start(args, format);
	vsnprintf(text, sizeof(text), format, args);
	va_end(args);
	s->global->opts.log(s->global->opts.log_ctx, level, text);
}

void lm_notice_post(struct lm_sched *s, struct lm_posted *posted,
		    struct lm_notice notice)
{
	if (lm_list_linked(&posted->link))
		return;
	posted->notice = notice;
	lm_list_add(&posted->link, &s->global->notices);
	atomic_store(&s->global->has_notices, true);
}

struct lm_sched *lm_partition_find(const struct lm_sched *s, const char *name,
				   struct lm_error *err)
{
	struct lm_sched *each;

	lm_for_each_partition(each, s)
		if (!strcmp(each->name, name ?: ""))
			return each;
	lm_fail(err, -ENXIO, "there is no partition (node label) '%.255s'",
		name);
	return NULL;
}

bool lm_because(struct lm_why *why, enum lm_reason reason, const char *format,
		...)
{
	va_list args;

	why->reason = reason;
	va_start(args, format);
	vsnprintf(why->text, sizeof(why->text), format, args);
	va_end(args);
	return true;
}

void lm_and(struct lm_why *why, const char *format, ...)
{
	size_t len = strlen(why->text);
	va_list args;

	if (len && len + 1 < sizeof(why->text))
		why->text[len++] = ' ';
	va_start(args, format);
	vsnprintf(why->text + len, sizeof(why->text) - len, format, args);
	va_end(args);
}

bool lm_classes_admit(struct lm_sched *s, struct lm_node *node,
		      const struct lm_form *form, enum lm_strength asker)
{
	const struct lm_class *class;

	lm_for_each_class(class, s, active, admits)
		if (!class->admits(s, node, form, asker))
			return false;
	return true;
}

s64 lm_own_pending(const struct lm_sched *s, struct lm_res *pending)
{
	*pending = s->root->books.pending;
	if (!s->guests)
		return s->root->books.nr_pending;
	lm_res_add(pending, &s->guests->books.pending, -1, s->nr_res);
	return s->root->books.nr_pending - s->guests->books.nr_pending;
}

bool lm_has_backlog(const struct lm_sched *s)
{
	struct lm_res pending, free = lm_cluster_free(s);

	lm_own_pending(s, &pending);
	return !lm_res_fits(&pending, &free, s->nr_res);
}
