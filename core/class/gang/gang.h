/* SPDX-License-Identifier: Apache-2.0 */
/*
 * Gangs: workers that are granted together or not at all.
 *
 * Waiting gangs are tried in fair order. The first that cannot start becomes
 * the head, and room is kept for it. If time limits say when it will have that
 * room, work that ends before then may use it: EASY backfilling.
 */
#ifndef CORE_CLASS_GANG_GANG_H
#define CORE_CLASS_GANG_GANG_H

#include "core/books/victim.h"
#include "core/class/gang/packing.h"

enum lm_gang_verdict {
	LM_GANG_INCOMPLETE, /* not all of its workers are asked for yet */
	LM_GANG_READY,
	LM_GANG_PAST_MAX, /* of @limiter, even when that is empty */
	LM_GANG_PAST_CLUSTER,
	LM_GANG_TIMED_OUT, /* and it stays so */
};

/* What becomes of a waiting gang's master; see deadlock.c. */
enum lm_fate { LM_MASTER_STAYS, LM_MASTER_ENDS, LM_MASTER_DOOMED };

/**
 * struct lm_gang - guarded by lm_global.lock
 * @changed:  @verdict, @least and @terms.need are out of date.
 * @least:    What its workers need on the nodes to start, summed.
 * @asking_ms: Since when it has asked for workers, being runnable; or never.
 * @ready_ms: Since when it has been ready.
 * @lapsed:   It last held no room, because lasting containers were in its way.
 * @ending_ms: When its first member finished, or 0. The rest should follow.
 * @broken:   The host has been told of a lost member, or need not be.
 * @nagged:   The host has been told that it is incomplete.
 * @pending:  The look in progress has yet to try it.
 */
struct lm_gang {
	struct lm_gang_terms terms;
	struct lm_app *app;
	struct lm_list link;
	bool pending;
	bool changed;
	bool broken;
	bool nagged;
	bool lapsed;
	enum lm_gang_verdict verdict;
	enum lm_fate fate;
	s64 nr_asked;
	struct lm_res least;
	const struct lm_queue *limiter;
	s64 asking_ms;
	s64 ready_ms;
	s64 ending_ms;
	struct lm_posted refusal;
	struct lm_posted breakage;
	struct lm_posted nag;
	struct lm_posted timeout;
};

/* An application with a time limit, and when it is expected to end. */
struct lm_ending {
	struct lm_app *app;
	s64 end_ms;
};

/**
 * struct lm_gangs - the knobs, and the rest; guarded by lm_global.lock
 * @waiting:     Gangs that have not started, oldest first.
 * @limited:     Applications that have a time limit.
 * @head:        The one gang for which nodes are held, or NULL.
 * @holder:      The last that was @head. It keeps its nodes until a look has ended.
 * @winner:      The gang for which the doomed masters make way, or NULL.
 * @start_ms:    When @head will have its room; LM_UNLIMITED if unknown.
 * @timer_ms:    When time alone will call for another look; then it is @due.
 * @generation:  When the last look began, like @room_generation.
 * @next_look:   The waiting gangs are not tried again until there have been so many heartbeats.
 * @stage:       How far the look in progress has got; 0 if there is none.
 * @out_of_turn: A gang was passed over for ordinary work.
 * @head_was_first: No ordinary work was ahead of @head when its nodes were held.
 * @lapsed:      A gang has just let go, and no later one may hold the room in its stead yet.
 * @bars_masters: @head needs room that masters have, so none may start on its nodes.
 * @bars_gangs:  Its patience is up, so no later gang may start there.
 * @nodes_to_spare: With that, some node that has room is not one of its nodes.
 * @line:        A heap of the gangs that the look has yet to try.
 */
struct lm_gangs {
	double max_held;
	s64 patience_ms, overrun_ms, timeout_ms, timeout_fails, within_user_max;
	struct lm_list waiting, limited;
	struct lm_app *head, *holder, *winner;
	s64 start_ms, timer_ms;
	u64 generation, room_generation, next_look;
	u32 nr_waiting;
	u8 stage;
	bool due, out_of_turn, head_was_first, lapsed;
	bool bars_masters, bars_gangs, nodes_to_spare;
	struct lm_packing packing;
	struct lm_app **line;
	struct lm_ending *ends;
	size_t nr_in_line, line_capacity, ends_capacity;
};

extern struct lm_class lm_gang_class;

#define lm_gangs(s)	  ((struct lm_gangs *)lm_slot(lm_gang_class, SCHED, s))
#define lm_gang_of(app)	  ((struct lm_gang *)(app)->gang)
#define lm_node_bin(node) (*(u32 *)lm_slot(lm_gang_class, NODE, node))

#define lm_for_each_limited(app, s) \
	lm_list_for_each(app, &lm_gangs(s)->limited, limit_link)

#define lm_gangs_packing(s) (&lm_gangs(s)->packing)

/* Whether anything has happened since the last look began. */
static inline bool lm_gangs_changed(const struct lm_sched *s)
{
	return lm_gangs(s)->due ||
	       lm_gangs(s)->room_generation != s->cluster.room_generation ||
	       lm_gangs(s)->generation != s->cluster.generation;
}

static inline s64 lm_gang_patience_ends(const struct lm_sched *s,
					const struct lm_app *app)
{
	return lm_gang_of(app)->ready_ms + lm_gangs(s)->patience_ms;
}

/* Has the gangs looked at again at @time, if that is yet to come. */
static inline void lm_gangs_look_at(struct lm_sched *s, s64 time)
{
	if (time > lm_now(s))
		lm_gangs(s)->timer_ms = lm_min(lm_gangs(s)->timer_ms, time);
}

/* Whether @app's gang would be within @q's limits beside @nr that hold @others. */
static inline bool lm_gang_fits_beside(const struct lm_sched *s,
				       const struct lm_app *app,
				       const struct lm_queue *q,
				       struct lm_res others, s64 nr)
{
	lm_res_add(&others, &app->gang->need, 1, s->nr_res);
	return lm_res_fits(&others, &q->max, s->nr_res) &&
	       nr + app->gang->size <= q->max_containers;
}

/* Whether @owner's master is still there in the @supply that @app's gang counts on. */
static inline bool lm_master_stays(const struct lm_sched *s,
				   const struct lm_app *owner,
				   const struct lm_app *app,
				   enum lm_supply supply)
{
	const struct lm_app *winner = lm_gangs(s)->winner;
	enum lm_fate fate = LM_MASTER_ENDS;

	if (lm_app_awaits_gang(owner))
		fate = winner && winner != app ? LM_MASTER_STAYS :
						 lm_gang_of(owner)->fate;
	return supply == LM_SUPPLY_NO_MASTERS ? fate == LM_MASTER_STAYS :
						fate != LM_MASTER_DOOMED;
}

/* Workers run together, so each needs its peak of memory at the same time. */
static inline struct lm_res lm_worker_size(const struct lm_request_state *req)
{
	struct lm_res size = *lm_request_size(req);

	size.v[LM_MEMORY_MB] = req->shape->form.peak.v[LM_MEMORY_MB];
	return size;
}

/* gang.c */

/* Clears @changed. Return: 0 or -ENOMEM. */
int lm_gang_assess(struct lm_sched *s, struct lm_app *app);

bool lm_gang_fits_queue(const struct lm_sched *s, const struct lm_app *app,
			const struct lm_queue *q, enum lm_strength asker);

/* The queue whose limits keep @app's gang from starting now, or NULL. */
const struct lm_queue *lm_gang_queue_in_the_way(const struct lm_sched *s,
						const struct lm_app *app);
bool lm_gang_passes_user_max(const struct lm_sched *s, const struct lm_app *app,
			     const struct lm_queue *q);

void lm_gang_set_changed(struct lm_gang *gang);
void lm_gang_set_waiting(struct lm_sched *s, struct lm_app *app, bool waiting);

/* When its time limit runs out, were it to start now if it has not. */
static inline s64 lm_app_end(const struct lm_app *app, s64 now)
{
	if (!app->limit_ms)
		return LM_UNLIMITED;
	return (app->started_ms < 0 ? now : app->started_ms) + app->limit_ms;
}

/* backfill.c */

/* Whether no ordinary work that is pending goes before it. */
bool lm_gang_is_first(struct lm_sched *s, const struct lm_app *app);
int lm_gangs_heartbeat(struct lm_sched *s, struct lm_turn *turn);

/* overrun.c */

void lm_gangs_reclaim(struct lm_sched *s);

/* deadlock.c */
/* Whether @app's gang is within @q's limits beside the masters that stay in @supply. */
bool lm_gang_fits_beside_masters(const struct lm_sched *s,
				 const struct lm_app *app, struct lm_queue *q,
				 enum lm_supply supply);
void lm_gangs_break_deadlock(struct lm_sched *s);

/* timeout.c */

void lm_gangs_check_waits(struct lm_sched *s);

/* explain.c */

bool lm_gang_explain(struct lm_sched *s, struct lm_app *app,
		     const struct lm_request_state *req, struct lm_why *why);

/* hold.c */

/*
 * Holds room for @app, for which the packing has been started.
 * Return: 1 if it is the head now, 0 if not, or -ENOMEM.
 */
int lm_gang_hold(struct lm_sched *s, struct lm_app *app);

/* Firm earmarks where the packing has put @app's workers. Return: 0, or -errno and none. */
int lm_gang_earmark(struct lm_sched *s, struct lm_app *app);

/* Drops its holds on nodes, or those under its queues' limits. @app may be NULL. */
void lm_gang_let_go(struct lm_sched *s, struct lm_app *app, bool of_nodes);

/* Whether one of the head's workers could ever run on @node. */
bool lm_head_could_use(const struct lm_sched *s, const struct lm_node *node);

/* Whether @app promises to be gone when the head starts. */
bool lm_may_backfill(const struct lm_sched *s, const struct lm_app *app);

#endif
