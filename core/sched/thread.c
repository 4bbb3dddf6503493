// SPDX-License-Identifier: Apache-2.0
/* The background thread, which runs update passes. */
#include <signal.h>

#include "core/sched/sched.h"

/* Return: false when it is time to stop. */
static bool await_pass(struct lm_sched *s)
{
	struct lm_thread *thread = &s->updater->thread;
	s64 since = lm_clock_ns(CLOCK_MONOTONIC) / 1000000;
	bool stop;

	pthread_mutex_lock(&thread->lock);
	while (!thread->stop) {
		s64 interval = thread->interval_ms, due = since + interval;
		struct timespec until = { due / 1000, due % 1000 * 1000000 };

		if (!interval)
			pthread_cond_wait(&thread->wake, &thread->lock);
		else if (pthread_cond_timedwait(&thread->wake, &thread->lock,
						&until))
			break;
	}
	stop = thread->stop;
	pthread_mutex_unlock(&thread->lock);
	return !stop;
}

static void *thread_main(void *s)
{
	pthread_setname_np(pthread_self(), "leftmost-update");
	while (await_pass(s))
		if (lm_update(s))
			lm_log(s, LM_LOG_ERROR,
			       "an update pass ran out of memory; shares are as they were");
	return NULL;
}

int lm_thread_start(struct lm_sched *s)
{
	struct lm_thread *thread = &s->updater->thread;
	pthread_condattr_t attr;
	sigset_t all, before;
	int err;

	thread->interval_ms = s->tun.update_interval_ms;
	pthread_mutex_init(&thread->lock, NULL);
	pthread_condattr_init(&attr);
	pthread_condattr_setclock(&attr, CLOCK_MONOTONIC);
	pthread_cond_init(&thread->wake, &attr);
	pthread_condattr_destroy(&attr);

	/* The host's signals are not ours to take. */
	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &before);
	err = pthread_create(&thread->id, NULL, thread_main, s);
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	thread->running = !err;
	return -err;
}

/* Context: the host has config_lock, or is the only caller. */
static void signal_thread(struct lm_sched *s, bool stop)
{
	struct lm_thread *thread = &s->updater->thread;

	pthread_mutex_lock(&thread->lock);
	thread->stop = stop;
	thread->interval_ms = s->tun.update_interval_ms;
	pthread_cond_signal(&thread->wake);
	pthread_mutex_unlock(&thread->lock);
}

void lm_thread_wake(struct lm_sched *s)
{
	if (s->updater->thread.running)
		signal_thread(s, false);
}

void lm_thread_stop(struct lm_sched *s)
{
	if (!s->updater->thread.running)
		return;
	signal_thread(s, true);
	pthread_join(s->updater->thread.id, NULL);
	pthread_cond_destroy(&s->updater->thread.wake);
	pthread_mutex_destroy(&s->updater->thread.lock);
}
