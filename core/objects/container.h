/* SPDX-License-Identifier: Apache-2.0 */
/* Containers. */
#ifndef CORE_OBJECTS_CONTAINER_H
#define CORE_OBJECTS_CONTAINER_H

#include "core/objects/node.h"

#define LM_RELEASE_FLAGS \
	(LM_RELEASE_LINGER | LM_RELEASE_FINISHED | LM_RELEASE_FAILED)

/* Beside the public LM_CONTAINER_* flags. */
#define LM_CONTAINER_BACKFILL \
	(1U << 8) /* it is on room that is held for a gang */
#define LM_CONTAINER_RECOVERED (1U << 9) /* the host chose its id */
#define LM_CONTAINER_UNDONE    (1U << 10) /* it is being taken back */
#define LM_CONTAINER_EVICTING  (1U << 11) /* its room is counted on */
#define LM_CONTAINER_LINGERS   (1U << 12) /* only its node still has it */

struct lm_victim;
/**
 * struct lm_container - guarded by lm_global.lock
 * @id:       If we chose it, its low bits are its index in the pool.
 * @app:      NULL while it lingers.
 * @req:      The original request, as long as that still has @stamp.
 * @serial:   Higher is newer.
 * @victim:   Set once it has been warned, even if it was then spared.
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
	const struct lm_place *host;
	const void *tree_hint;
	u64 slots[];
} __cacheline;

static inline const struct lm_res *lm_container_size(
	const struct lm_container *c)
{
	return &c->shape->form.size;
}

static inline bool lm_container_is_firm(const struct lm_container *c)
{
	return c->flags & (LM_CONTAINER_MASTER | LM_CONTAINER_GANG) ||
	       lm_is_firm(c->app, &c->shape->form);
}

static inline bool lm_container_is_evicting(const struct lm_container *c)
{
	return c->flags & LM_CONTAINER_EVICTING;
}

#endif
