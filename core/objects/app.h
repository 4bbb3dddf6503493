/* SPDX-License-Identifier: Apache-2.0 */
/* Applications and their users. */
#ifndef CORE_OBJECTS_APP_H
#define CORE_OBJECTS_APP_H

#include "core/objects/queue.h"

/* Guarded by lm_global.lock. It lasts while it has applications. */
struct lm_user {
	u32 nr_apps;
	u32 nr_running;
	s64 max_running;
	struct lm_rb_root line; /* of those that wait on this limit */
	struct lm_rb_root waiting; /* on any limit; by leaf, then in order */
	char name[];
};

/* A class may keep some of an application's requests out of the pick. */
#define LM_GATE_WORKERS (1U << 0)
#define LM_GATE_MASTER	(1U << 1)

/**
 * struct lm_gang_terms - what all of the core knows of a gang; guarded by lm_global.lock
 * @need:  Its workers' peaks, summed.
 * @ready: It lacks nothing but room, and @need is up to date.
 * @won:   Other gangs' masters have been killed for it, which happens once at most.
 */
struct lm_gang_terms {
	s64 size;
	struct lm_res need;
	bool ready;
	bool won;
};

/**
 * struct lm_app - guarded by lm_global.lock
 * @key:          For comparisons. @ent.key lags while it is @unsorted.
 * @requests:     All of them, by priority, even those with a count of 0.
 * @group:        Whose timeline it is in: @queue, or a group inside that.
 * @reach:        The worst enum lm_locality that its waiting has unlocked.
 * @runnable:     Neither @held nor waiting on a running-application limit.
 * @gates:        LM_GATE_*.
 * @ever_strict:  Some request of its has refused to relax locality.
 * @index:        In the pool, and in the published shares.
 * @credit_ms:    How long it has waited for locality, less the time it did not.
 * @lacked:       The part of its share that it has lacked, summed over turnovers.
 * @passed_up:    It has refused one of its hosts since the last update, as too risky.
 * @prompt:       Its master last withdrew replicas so soon that heartbeats ignore the risk.
 * @asking_ms:    When it began to ask, and @granted_ms, when it last got a container.
 * @call_due_ms:  If not 0, some hosts of its are left unfiled until then; see pick/prompt.c.
 * @blacklist_bits:        Those of the places in @blacklist.
 * @blacklist:    Sorted places.
 * @guest:        It is the proxy that borrows in its partition; see sched/lend.c.
 * @holds:        By strength, oldest first.
 * @gathered_ms:  The longest that one of them has taken to pay.
 * @gang:         NULL unless it has one in this partition. It starts an allocation.
 * @priority:     @asked_priority, within its queue's limit.
 * @held:         LM_APP_HELD.
 * @killed_for:   Others have been preempted for it since its master last started.
 * @limit_ms:     Its promise to end that long after it starts, or 0.
 * @started_ms:   With a limit: when its first task started, or -1.
 * @limit_link:   With a limit: in the gang class's list of such applications.
 * @deadline_ms:  Its place under the deadline policy.
 * @home:         Itself in the default partition, where it is admitted. In each other
 *                partition that it has used it has a proxy or two, with their own books.
 * @own_partition: For its requests that name none.
 * @in_user:      In its user's @waiting while over a running-application limit,
 * @in_line:      and, if it is first there for its leaf, in that limit's @line.
 */
struct lm_app {
	struct lm_entity ent;

	u64 key;
	struct lm_rb_root requests;
	struct lm_queue *group;
	int16_t priority;
	u32 blacklist_bits;
	u32 nr_blacklisted;
	bool unsorted;
	u8 reach;
	bool runnable;
	u8 gates;
	bool guest;
	bool ever_strict;
	u8 partition;
	u8 own_partition;

	struct lm_standing standing;
	u64 id;
	u32 index;
	s32 credit_ms;
	float lacked;
	bool passed_up, prompt;
	struct lm_list containers;
	struct lm_queue *queue;
	s64 asking_ms;
	s64 granted_ms;
	s64 call_due_ms;
	struct lm_books books;

	struct lm_list holds[LM_NR_STRENGTHS];
	s64 gathered_ms;
	struct lm_gang_terms *gang;
	s64 limit_ms;

	int16_t asked_priority;
	bool held, killed_for;
	u32 *blacklist;
	s64 arrived_ms;
	s64 started_ms;
	s64 deadline_ms;
	struct lm_user *user;
	char *name;
	char *kind;
	struct lm_app *home, *next_proxy;
	struct lm_list queue_link;
	struct lm_waiter in_user;
	struct lm_waiter in_line;
	struct lm_list limit_link;
	u64 slots[];
};

/* The application in the default partition, and then its proxies. */
#define lm_for_each_presence(each, app)                    \
	for (struct lm_app * (each) = (app)->home; (each); \
	     (each) = (each)->next_proxy)

static inline bool lm_app_is_proxy(const struct lm_app *app)
{
	return app->partition;
}

/* Return: NULL if it has no such presence. */
static inline struct lm_app *lm_app_in(const struct lm_app *app, u8 partition,
				       bool guest)
{
	lm_for_each_presence(each, app)
		if (each->partition == partition && each->guest == guest)
			return each;
	return NULL;
}

/* Return: NULL if it has none of that @strength. */
static inline struct lm_hold *lm_app_last_hold(const struct lm_app *app,
					       enum lm_strength strength)
{
	const struct lm_list *head = &app->holds[strength];

	return lm_list_empty(head) ?
		       NULL :
		       container_of(head->prev, struct lm_hold, app_link);
}

static inline bool lm_sibling_before(const struct lm_app *a,
				     const struct lm_app *b)
{
	return lm_key_before(a->key, a->ent.seq, b->key, b->ent.seq);
}

/* Under an order that has no ranks, all are equal. */
static inline u64 lm_app_rank(const struct lm_app *app)
{
	return app->group->order->rank ? app->group->order->rank(app) : 0;
}

static inline struct lm_app *lm_app_of(struct lm_entity *ent)
{
	return container_of(ent, struct lm_app, ent);
}

/* The lines that a grant or a release touches. */
static inline void lm_app_prefetch(const struct lm_app *app)
{
	for (size_t at = 0; at <= offsetof(struct lm_app, books.pending);
	     at += 64)
		prefetch((const char *)app + at);
}

static inline s64 lm_app_waiting_since(const struct lm_app *app)
{
	return lm_max(app->asking_ms, app->granted_ms);
}

static inline bool lm_app_awaits_gang(const struct lm_app *app)
{
	return unlikely(app->gates & LM_GATE_WORKERS);
}

/* Return: NULL unless it waits with a gang that lacks nothing but room. */
static inline const struct lm_res *lm_gang_need(const struct lm_app *app)
{
	return lm_app_awaits_gang(app) && app->runnable && app->gang->ready ?
		       &app->gang->need :
		       NULL;
}

bool lm_app_blacklists(const struct lm_app *app, u32 place);

/* How many times its priority doubles its weight. */
int lm_app_boost(const struct lm_app *app);

/* Sets @standing.scale from its priority and, if wanted, its size. */
void lm_app_weigh(const struct lm_sched *s, struct lm_app *app);
s64 lm_app_deadline(const struct lm_sched *s, const struct lm_app *app);

#endif
