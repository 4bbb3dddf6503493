/* SPDX-License-Identifier: Apache-2.0 */
/* Applications and their users. */
#ifndef CORE_SCHED_APP_H
#define CORE_SCHED_APP_H

#include "core/sched/queue.h"

/* Guarded by lm_sched.lock. It lasts while it has applications. */
struct lm_user {
	u32 nr_apps;
	u32 nr_running;
	s64 max_running;
	char name[];
};

struct lm_gang;
struct lm_kind;

/**
 * struct lm_app - guarded by lm_sched.lock
 * @key:          For comparisons. @ent.key lags while it is @misplaced.
 * @requests:     All of them, by priority, even those with a count of 0.
 * @group:        Whose timeline it is in: @queue, or a group inside that.
 * @reach:        The worst enum lm_locality that its waiting has unlocked.
 * @runnable:     Neither @held nor waiting on a running-application limit.
 * @gathering:    Its gang has not started, so its workers are out of the order.
 * @starts_clock: It has a time limit, which runs from its next worker's grant.
 * @counted:      An update pass has given it a share.
 * @credit_ms:    How long it has waited for locality, less the time it did not.
 * @milestone:    A local grant that leaves fewer pending than this is progress.
 * @missed:       Turnovers of the cluster spent short, with no progress.
 * @asking_ms:    When it began to ask.
 * @shuns:        The shun bits of its blacklist.
 * @blacklist:    Sorted places.
 * @holds:        The nodes that are held for it.
 * @fed_ms:       When it last held enough of its share not to preempt.
 * @started_ms:   Its first worker's grant, or -1.
 * @deadline_ms:  Its place under the deadline policy.
 * @waiting_link: In lm_sched.waiting while over a running-application limit.
 */
struct lm_app {
	struct lm_entity ent;

	u64 key;
	struct lm_rb_root requests;
	struct lm_queue *group;
	int16_t priority;
	bool starts_clock;
	bool counted;
	u32 shuns;
	u32 nr_blacklisted;
	bool misplaced;
	u8 reach;
	bool runnable;
	bool gathering;
	bool has_holds;

	struct lm_standing standing;
	u64 id;
	s32 credit_ms;
	u32 milestone;
	float missed;
	struct lm_list containers;
	struct lm_queue *queue;
	s64 asking_ms;
	struct lm_books books;

	s64 started_ms;
	struct lm_gang *gang;
	struct lm_list holds;
	s64 limit_ms;
	s64 fed_ms;

	u32 nr_holds;
	bool held;
	u32 *blacklist;
	s64 arrived_ms;
	s64 deadline_ms;
	struct lm_user *user;
	char *name;
	char *kind_name;
	struct lm_kind *kind;
	struct lm_list queue_link;
	struct lm_list waiting_link;
	struct lm_list stale_link;
	struct lm_list limited_link;
};

static inline bool lm_sibling_before(const struct lm_app *a,
				     const struct lm_app *b)
{
	return lm_key_before(a->key, a->ent.seq, b->key, b->ent.seq);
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

/* app.c */

/* Sets @standing.scale from its priority and, if wanted, its size. */
void lm_app_weigh(const struct lm_sched *s, struct lm_app *app);

/* Adds its books to those of its queues, or with @sign -1 takes them off. */
void lm_app_add_books(struct lm_sched *s, struct lm_app *app, int sign);

/* Adds @times x @res to one vector of its books, and of its queues' books. */
#define lm_app_book(s, app, member, res, times) \
	__lm_app_book(s, app, offsetof(struct lm_books, member), res, times)
void __lm_app_book(struct lm_sched *s, struct lm_app *app, size_t offset,
		   const struct lm_res *res, s64 times);

void lm_app_reconfigure(struct lm_sched *s, struct lm_app *app);
void lm_apps_exit(struct lm_sched *s);

/* admit.c: running-application limits. */

int lm_user_get(struct lm_sched *s, const char *name, struct lm_user **out);
void lm_user_put(struct lm_sched *s, struct lm_user *user);
void lm_users_reconfigure(struct lm_sched *s);

/* The queue from @first up to, not including, @end that is full; or NULL. */
struct lm_queue *lm_queue_full_of_apps(struct lm_queue *first,
				       const struct lm_queue *end);
void lm_app_set_runnable(struct lm_sched *s, struct lm_app *app, bool runnable);

/* Runs it if the limits allow, and otherwise puts it in line. */
void lm_app_admit(struct lm_sched *s, struct lm_app *app);
void lm_apps_admit(struct lm_sched *s);

/* blacklist.c */

bool lm_app_lists(const struct lm_app *app, u32 place);
void lm_app_clear_blacklist(struct lm_sched *s, struct lm_app *app);

/* locality.c: waiting for a better node. */

void lm_app_set_credit(struct lm_sched *s, struct lm_app *app, s64 credit_ms);

void lm_app_asked(struct lm_sched *s, struct lm_app *app, bool was_asking);
void lm_app_granted_near(struct lm_sched *s, struct lm_app *app, int locality);

/* One update pass's worth. Return: when its reach will next widen, if ever. */
s64 lm_app_wait(struct lm_sched *s, struct lm_app *app, bool owed, s64 now,
		s64 elapsed);

/* requeue.c */

u64 lm_app_key(const struct lm_sched *s, struct lm_app *app);
void lm_app_requeue(struct lm_sched *s, struct lm_app *app, bool usage_changed);

/* Enough when its lanes cannot have changed; its queues are left alone. */
void lm_app_rekey(struct lm_sched *s, struct lm_app *app);

/* After a change to @reach, @runnable or @gathering. */
void lm_app_relane(struct lm_sched *s, struct lm_app *app);

/* settle.c. Gives it a key and lanes. Return: whether its lanes changed. */
bool lm_app_position(struct lm_sched *s, struct lm_app *app, u64 key,
		     const struct lm_lanes *lanes);

#endif
