/* SPDX-License-Identifier: Apache-2.0 */
/*
 * Every change of state. Each function here keeps the totals of the objects,
 * and the index, in step. None decides anything. All need the lock.
 */
#ifndef CORE_BOOKS_BOOKS_H
#define CORE_BOOKS_BOOKS_H

#include "core/index/index.h"

/* queue.c */

struct lm_queue *lm_queue_find(const struct lm_sched *s, const char *name);

/*
 * These find, or create with any missing ancestors. On failure, call lm_queues_undo().
 * A queue must be in the default partition for as long as it is in another.
 */
int lm_queue_get(struct lm_sched *s, const char *name, bool guest,
		 struct lm_queue **out);
int lm_group_get(struct lm_sched *s, struct lm_queue *q,
		 enum lm_grouping grouping, const struct lm_user *user,
		 struct lm_queue **out);

/* Removes those made since @mark, in all partitions, within this hold of the lock. */
void lm_queues_undo(struct lm_sched *s, u32 mark);

/* Context: the update pass, which may therefore keep pointers to queues. */
void lm_queues_sweep(struct lm_sched *s);
void lm_queues_exit(struct lm_sched *s);

enum lm_grouping lm_queue_grouping(const struct lm_sched *s,
				   const struct lm_queue *q,
				   const struct lm_queue_conf *conf);
void lm_queue_reconfigure(struct lm_sched *s, struct lm_queue *q);

/* app.c */

/* Adds its books to those of its queues, or with @sign -1 takes them off. */
void lm_app_add_books(struct lm_sched *s, struct lm_app *app, int sign);

/* The same for what it asks for alone. */
void lm_books_add_asked(struct lm_books *to, const struct lm_books *from,
			int sign, u32 nr_res);

void lm_app_join(struct lm_sched *s, struct lm_app *app,
		 struct lm_queue *group);
void lm_app_leave(struct lm_sched *s, struct lm_app *app);

/* After a change to anything that its weight or deadline depends on. */
void lm_app_reweigh(struct lm_sched *s, struct lm_app *app);

/* admit.c: running-application limits. */

int lm_user_get(struct lm_sched *s, const char *name, struct lm_user **out);
void lm_user_put(struct lm_sched *s, struct lm_user *user);
void lm_admission_reconfigure(struct lm_sched *s);

/* The queue from @first up to, not including, @end that is full; or NULL. */
struct lm_queue *lm_queue_full_of_apps(struct lm_queue *first,
				       const struct lm_queue *end);

/* The line of a limit that keeps @app from running, or NULL. */
struct lm_rb_root *lm_app_blocking_line(const struct lm_app *app);
void lm_app_stop_waiting(struct lm_sched *s, struct lm_app *app);

/* Its proxies follow it. */
void lm_app_set_runnable(struct lm_sched *s, struct lm_app *app, bool runnable);

/* Runs it if the limits allow, and otherwise puts it in line. */
void lm_app_admit(struct lm_sched *s, struct lm_app *app);

/* After one of @user's has stopped running in @leaf. */
void lm_apps_admit(struct lm_sched *s, struct lm_user *user,
		   struct lm_queue *leaf);

/* request.c */

/* It starts with a count of 0 and no shape. Return: 0, -ENOMEM or -ENOSPC. */
int lm_request_create(struct lm_sched *s, struct lm_app *app, s32 priority,
		      s64 allocation_id, struct lm_request_state **out);

/* With its twins, if it is their original. */
void lm_request_destroy(struct lm_sched *s, struct lm_request_state *req);

/* Makes room for @more places. Return: 0 or -ENOMEM. */
int lm_request_reserve(struct lm_sched *s, struct lm_request_state *req,
		       size_t more);

/* From here to lm_request_count_grant(), the caller must requeue. */
void lm_request_set_shape(struct lm_sched *s, struct lm_request_state *req,
			  struct lm_shape *shape);
void lm_request_set_count(struct lm_sched *s, struct lm_request_state *req,
			  s32 count);
void lm_request_age_grants(struct lm_sched *s, struct lm_request_state *req);
void lm_request_clear_places(struct lm_sched *s, struct lm_request_state *req);

/* New places need room in @req->prefs. LM_ANYWHERE is passed over. */
void lm_request_set_places(struct lm_sched *s, struct lm_request_state *req,
			   const struct lm_count *counts, size_t nr);

/* Adds @change to the counts that a grant of @locality on @node stands for. */
void lm_request_count_grant(struct lm_sched *s, struct lm_request_state *req,
			    const struct lm_node *node, int locality,
			    int change);

/* Makes @twin ask for what its original does. If memory runs out, it is destroyed. */
void lm_twin_copy(struct lm_sched *s, struct lm_request_state *twin);

/* container.c. A container is booked in its node's partition. */

struct lm_container *lm_container_find(const struct lm_sched *s, u64 id);

/* Books a container whose id, app, node, shape and flags are set. */
void lm_container_start(struct lm_sched *s, struct lm_container *c);

/* Books a new container of @req on @node. Room in the pool must be reserved. */
struct lm_container *lm_container_grant(struct lm_sched *s,
					struct lm_node *node,
					struct lm_request_state *req,
					int locality, u32 flags);

void lm_container_set_evicting(struct lm_sched *s, struct lm_container *c,
			       bool evicting);

/* Takes over the caller's reference to @shape. */
void lm_container_reshape(struct lm_sched *s, struct lm_container *c,
			  struct lm_shape *shape);
void lm_container_release(struct lm_sched *s, struct lm_container *c,
			  u32 flags);

/*
 * Takes @c off the books of @s, or puts it on, around a move of its node. In
 * between, its application may be replaced by another presence.
 */
void lm_container_book(struct lm_sched *s, struct lm_container *c, int sign);

/* Makes sure that @c and @others of its request can be undone. */
int lm_undo_reserve(struct lm_sched *s, const struct lm_container *c,
		    size_t others);
void lm_container_undo(struct lm_sched *s, struct lm_container *c);

/* hold.c. Those that add return 0, -ENOMEM or -ENOSPC. */

int lm_hold_add(struct lm_sched *s, struct lm_hold terms);
void lm_hold_drop(struct lm_sched *s, struct lm_hold *hold);

/* For a hold that has a request. */
void lm_books_enter_hold(struct lm_books *books, const struct lm_hold *hold,
			 int sign, u32 nr_res);

/* A warned hold for one container of @req, at its peak. */
int lm_earmark_add(struct lm_sched *s, struct lm_node *node,
		   struct lm_request_state *req);

/* Gives one hold another strength, or with LM_AS_PICK drops it. Return: whether it had one. */
bool lm_app_recast_hold(struct lm_sched *s, struct lm_app *app,
			enum lm_strength from, enum lm_strength to);

void lm_app_drop_holds(struct lm_sched *s, struct lm_app *app,
		       enum lm_strength weakest, enum lm_strength strongest);
void lm_node_drop_holds(struct lm_sched *s, struct lm_node *node);

/* Lets go until @req has no more holds than it asks for containers. */
void lm_holds_trim(struct lm_sched *s, struct lm_request_state *req);

/* Drops the strongest that @req has on @node, as its container starts there. */
void lm_hold_redeem(struct lm_sched *s, struct lm_node *node,
		    const struct lm_request_state *req);

/* node.c */

void lm_cluster_set_dominance(struct lm_sched *s);

/* Queues' limits follow at lm_queues_apply_size(). */
void lm_node_set_extra(struct lm_sched *s, struct lm_node *node,
		       struct lm_res extra);

/* It may be called within a grant, so holds stay until the node's next heartbeat. */
void lm_node_set_resting(struct lm_sched *s, struct lm_node *node,
			 bool resting);
void lm_node_set_avoided(struct lm_sched *s, struct lm_node *node,
			 bool avoided);

/* silence.c */

void lm_node_heard(struct lm_sched *s, struct lm_node *node);

/* Context: the update pass. It drops the lock. */
void lm_call_roll(struct lm_sched *s);

#endif
