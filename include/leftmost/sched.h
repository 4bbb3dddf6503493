/* SPDX-License-Identifier: Apache-2.0 */
/* A scheduler's life, its clock and its update pass. */
#ifndef LEFTMOST_SCHED_H
#define LEFTMOST_SCHED_H

#include <leftmost/types.h>

#define LM_VERSION "2.0.0"

enum lm_log_level { LM_LOG_ERROR, LM_LOG_WARNING, LM_LOG_INFO };

/* May run on any thread, with locks held: it must not call the library. */
typedef void (*lm_log_fn)(void *ctx, enum lm_log_level level, const char *text);

/* The baselines exist to be measured against. */
enum lm_picker {
	LM_PICKER_LEFTMOST,
	LM_PICKER_APP_FIRST,
	LM_PICKER_FIFO,
	LM_PICKER_APP_FIRST_BITMAP,
};

#define LM_SCHED_NO_THREAD    (1U << 0) /* the caller runs lm_update() */
#define LM_SCHED_MANUAL_CLOCK (1U << 1) /* time is what lm_set_time() says */

/**
 * struct lm_sched_opts - how to create a scheduler
 * @flags:  LM_SCHED_*. With both, equal calls always give equal results.
 * @picker: An enum lm_picker.
 * @epoch:  Its low 14 bits go into the id of each container granted. A host
 *          that restarts changes it, so that old ids are not seen again.
 * @log:    Receives what no caller could be told. NULL drops it.
 */
struct lm_sched_opts {
	size_t struct_size;
	uint32_t flags;
	uint32_t picker;
	uint64_t epoch;
	lm_log_fn log;
	void *log_ctx;
};

/* LM_VERSION of the library that is running. */
LM_API const char *lm_version(void);

/*
 * @opts may be NULL. The scheduler starts with the queue "root" alone.
 * Return: 0, or -EAGAIN if its thread cannot be started.
 */
LM_API int lm_sched_create(const struct lm_sched_opts *opts,
			   struct lm_sched **out);

/* Stops the thread and frees everything. No other call may be in progress. */
LM_API void lm_sched_destroy(struct lm_sched *s);

/**
 * lm_resource_define() - find or add a resource, such as "yarn.io/gpu"
 *
 * "memory-mb" and "vcores" always exist.
 * Return: its index in struct lm_res.
 */
LM_API int lm_resource_define(struct lm_sched *s, const char *name);

/* The name lasts as long as @s. NULL past the last resource. */
LM_API const char *lm_resource_name(struct lm_sched *s, int index);

/* Moves a manual clock, which starts at 0. A step backwards is ignored. */
LM_API int lm_set_time(struct lm_sched *s, int64_t now_ms);

/**
 * lm_update() - run one update pass before returning
 *
 * It recomputes shares, advances locality waits, preempts and plans. The thread
 * does the same every sched.update_interval_ms.
 */
LM_API int lm_update(struct lm_sched *s);

/**
 * lm_next_timer() - when the mere passing of time may next change a decision
 *
 * For simulators. Suppose that every node has sent a heartbeat, and an update
 * pass has run after that, with no grant, notice or other call between. Then
 * heartbeats and passes can be skipped until this time or the next call.
 *
 * Return: a time, possibly the present, or LM_UNLIMITED.
 */
LM_API int64_t lm_next_timer(struct lm_sched *s);

/**
 * lm_verify() - check every tree and recount every total
 *
 * Context: takes a time linear in the whole state, but gives the lock up to others.
 * Return: 0, or -EUCLEAN with the first fault in @err.
 */
LM_API int lm_verify(struct lm_sched *s, struct lm_error *err);

#endif
