// SPDX-License-Identifier: Apache-2.0
#include "core/sched/sched.h"

#include <sched.h>
#include <stdarg.h>
#include <stdio.h>

#define MAX_ENTRIES (1 << 26)
#define MAX_TIME_MS (INT64_C(1) << 46)
#define EPOCH_SHIFT 26
#define LOCK_SPINS  200
#define MAX_YIELDS  1000

const struct lm_class *const lm_classes[LM_NR_CLASS_IDS] = {
	[LM_CLASS_PHASE] = &lm_phase_class,
	[LM_CLASS_GANG] = &lm_gang_class,
	[LM_CLASS_PREEMPT] = &lm_preempt_class,
	[LM_CLASS_PLAN] = &lm_plan_class,
};

static const struct lm_picker_ops *const pickers[] = {
	[LM_PICKER_LEFTMOST] = &lm_picker_leftmost,
	[LM_PICKER_APP_FIRST] = &lm_picker_app_first,
	[LM_PICKER_FIFO] = &lm_picker_fifo,
};

#define POOL(type, most)                                     \
	{                                                    \
		.size = sizeof(struct type), .limit = (most) \
	}

static const struct lm_pool empty_pools[LM_NR_POOLS] = {
	[LM_POOL_QUEUES] = POOL(lm_queue, LM_MAX_QUEUES),
	[LM_POOL_APPS] = POOL(lm_app, LM_MAX_APPS),
	[LM_POOL_REQUESTS] = POOL(lm_request_state, LM_MAX_REQUESTS),
	[LM_POOL_ENTRIES] = POOL(lm_entry, MAX_ENTRIES),
	[LM_POOL_NODES] = POOL(lm_node, LM_MAX_NODES),
	[LM_POOL_HOSTS] = POOL(lm_place, LM_MAX_PLACES - LM_MAX_RACKS),
	[LM_POOL_RACKS] = POOL(lm_place, LM_MAX_RACKS),
	[LM_POOL_CONTAINERS] = POOL(lm_container, LM_MAX_CONTAINERS),
};

const char *lm_version(void)
{
	return LM_VERSION;
}

/* The lock is held for a microsecond or so: less than it takes to sleep. */
void __lm_lock_contended(struct lm_sched *s)
{
	int spins = LOCK_SPINS;

	atomic_fetch_add(&s->lock_waiters, 1);
	while (spins && pthread_mutex_trylock(&s->lock))
		spins--;
	if (!spins)
		pthread_mutex_lock(&s->lock);
	atomic_fetch_sub(&s->lock_waiters, 1);
}

/* A mutex is not fair: were it simply taken again, the waiter would lose. */
void __lm_lock_yield(struct lm_sched *s)
{
	int yields = 0;

	lm_unlock(s);
	while (atomic_load(&s->lock_waiters) && yields++ < MAX_YIELDS)
		sched_yield();
	lm_lock(s);
}

bool lm_classes_admit(struct lm_sched *s, struct lm_node *node,
		      const struct lm_form *form)
{
	u32 class;

	lm_for_each_bit(class, s->active_classes)
		if (lm_classes[class]->admits &&
		    !lm_classes[class]->admits(s, node, form))
			return false;
	return true;
}

void lm_log(const struct lm_sched *s, enum lm_log_level level,
	    const char *format, ...)
{
	char text[1024];
	va_list args;

	if (!s->opts.log)
		return;
	va_start(args, format);
	vsnprintf(text, sizeof(text), format, args);
	va_end(args);
	s->opts.log(s->opts.log_ctx, level, text);
}

static void init_fields(struct lm_sched *s, const struct lm_sched_opts *opts)
{
	s->opts = *opts;
	s->picker = pickers[opts->picker];
	s->serial = (opts->epoch & 0x3fff) << EPOCH_SHIFT;
	s->updated_ms = lm_now(s);
	s->timer_ms = s->gangs.timer_ms = s->preemption.timer_ms = LM_UNLIMITED;
	memcpy(s->pools, empty_pools, sizeof(empty_pools));
	pthread_mutex_init(&s->lock, NULL);
	pthread_mutex_init(&s->config_lock, NULL);
	pthread_mutex_init(&s->update_lock, NULL);
	lm_list_init(&s->queues);
	lm_list_init(&s->waiting);
	lm_list_init(&s->notices);
	lm_list_init(&s->index.stale);
	lm_list_init(&s->gangs.waiting);
	lm_list_init(&s->gangs.limited);
	lm_list_init(&s->preemption.victims);
	lm_res_define(s, "memory-mb");
	lm_res_define(s, "vcores");
}

static int start(struct lm_sched *s)
{
	int err = lm_arena_init(&s->arena, s->pools, LM_NR_POOLS);

	if (!err)
		err = lm_config_compile(s, &(struct lm_config){ 0 }, &s->config,
					NULL);
	if (!err)
		err = lm_knobs_derive(NULL, LM_LAYER_LIVE, NULL, 0, NULL,
				      &s->knobs, NULL);
	if (err)
		return err;
	s->base = s->arena.base;
	s->tun = s->knobs->tunables;
	err = lm_queue_get(s, LM_ROOT, &s->root);
	if (err || (s->opts.flags & LM_SCHED_NO_THREAD))
		return err;
	return lm_thread_start(s);
}

int lm_sched_create(const struct lm_sched_opts *given, struct lm_sched **out)
{
	struct lm_sched_opts opts = { 0 };
	struct lm_sched *s;
	int err;

	if (!out || (given && lm_sized_read(&opts, sizeof(opts), given)) ||
	    opts.picker >= ARRAY_SIZE(pickers) ||
	    (opts.flags & ~(LM_SCHED_NO_THREAD | LM_SCHED_MANUAL_CLOCK)))
		return -EINVAL;
	s = lm_zalloc(sizeof(*s));
	if (!s)
		return -ENOMEM;
	init_fields(s, &opts);
	err = start(s);
	if (err) {
		lm_sched_destroy(s);
		return err;
	}
	*out = s;
	return 0;
}

void lm_sched_destroy(struct lm_sched *s)
{
	if (!s)
		return;
	lm_thread_stop(s);
	lm_classes_call(s, exit);
	lm_apps_exit(s);
	lm_queues_exit(s);
	lm_places_exit(s);
	lm_shapes_exit(&s->shapes);
	lm_map_exit(&s->node_ids);
	lm_map_exit(&s->recovered_ids);
	lm_census_exit(&s->census);
	lm_shares_free(s->shares);
	lm_knobs_free(s->knobs);
	lm_compiled_free(s->config);
	lm_arena_exit(&s->arena);
	pthread_mutex_destroy(&s->lock);
	pthread_mutex_destroy(&s->config_lock);
	pthread_mutex_destroy(&s->update_lock);
	lm_free(s);
}

int lm_set_time(struct lm_sched *s, int64_t now_ms)
{
	s64 seen;

	if (!s || !(s->opts.flags & LM_SCHED_MANUAL_CLOCK) ||
	    now_ms > MAX_TIME_MS)
		return -EINVAL;
	seen = lm_now(s);
	while (seen < now_ms)
		if (atomic_compare_exchange_weak(&s->manual_ms, &seen, now_ms))
			break;
	return 0;
}
