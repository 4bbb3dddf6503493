/* SPDX-License-Identifier: Apache-2.0 */
/* Containers, and the books that they are entered in. */
#ifndef CORE_SCHED_CONTAINER_H
#define CORE_SCHED_CONTAINER_H

#include "core/sched/node.h"

#define LM_RELEASE_FLAGS (LM_RELEASE_LINGER | LM_RELEASE_FINISHED)

/* Beside the public LM_CONTAINER_* flags. */
#define LM_CONTAINER_LENT      (1U << 8) /* it runs on room held for a gang */
#define LM_CONTAINER_RECOVERED (1U << 9) /* the host chose its id */
#define LM_CONTAINER_UNDONE    (1U << 10) /* it is being taken back */

struct lm_victim;
struct lm_growth;

/**
 * struct lm_container - guarded by lm_sched.lock
 * @id:       If we chose it, its low bits are its index in the pool.
 * @app:      NULL while it lingers.
 * @req:      What it was granted for, as long as that still has @stamp.
 * @serial:   Higher is newer.
 * @victim:   Set once it has been warned.
 * @growth:   Set while it waits to grow.
 * @host:     Its node's, so that a release can fetch both at once.
 * @tree_hint: Where its group's tree at @host was; only ever prefetched.
 */
struct lm_container {
	u64 id;
	struct lm_app *app;
	struct lm_node *node;
	struct lm_shape *shape;
	struct lm_list app_link;
	struct lm_list node_link;

	struct lm_request_state *req;
	u32 stamp;
	u16 flags;
	u16 locality;
	u64 serial;
	s64 started_ms;
	struct lm_victim *victim;
	struct lm_growth *growth;
	const struct lm_place *host;
	const void *tree_hint;
} __cacheline;

static inline const struct lm_res *lm_container_size(
	const struct lm_container *c)
{
	return &c->shape->form.size;
}

struct lm_container *lm_container_find(const struct lm_sched *s, u64 id);

/* After this, @more grants cannot fail. Return: 0, -ENOMEM or -ENOSPC. */
int lm_grants_reserve(struct lm_sched *s, struct lm_beat *beat, size_t more);

/* Books a container of @req on @node, and appends it to @beat. */
void lm_grant(struct lm_sched *s, struct lm_beat *beat, struct lm_node *node,
	      struct lm_request_state *req, int locality, u32 flags);

/* Takes over the caller's reference to @shape. */
void lm_container_reshape(struct lm_sched *s, struct lm_container *c,
			  struct lm_shape *shape);
void lm_container_release(struct lm_sched *s, struct lm_container *c,
			  u32 flags);

/* Makes sure that @c and @others of its request can be undone. */
int lm_undo_reserve(struct lm_sched *s, const struct lm_container *c,
		    size_t others);
void lm_container_undo(struct lm_sched *s, struct lm_container *c);

/* Enters a container whose id, app, node, shape and flags are set. */
void lm_container_start(struct lm_sched *s, struct lm_container *c);

/* recover.c */
int lm_containers_recover(struct lm_sched *s, struct lm_node *node,
			  const struct lm_running *running, size_t nr);

#endif
