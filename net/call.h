/* SPDX-License-Identifier: Apache-2.0 */
/* One request on its way through a handler, and the handlers. */
#ifndef NET_CALL_H
#define NET_CALL_H

#include <errno.h>

#include "leftmost.pb-c.h"
#include "net/amount.h"
#include "net/service.h"
#include "net/util.h"

/**
 * struct lm_call - a request that is being answered
 * @mark: The reply's frame in @out.
 * @bad:  For Error.index, or SIZE_MAX.
 * @err:  Left empty, a failure is described from its errno value.
 */
struct lm_call {
	struct lm_sched *sched;
	struct lm_worker *worker;
	struct lm_session *session;
	const Lm__V1__Request *request;
	struct lm_buf *out;
	size_t mark;
	size_t bad;
	struct lm_error *err;
};

/* Merges @part into the reply. Return: 0, -ENOMEM or -EMSGSIZE. */
int lm_emit(struct lm_call *call, const Lm__V1__Reply *part);

/* Emits a Reply that has only the fields named. */
#define LM_EMIT(call, ...)                                                   \
	lm_emit(call, &(Lm__V1__Reply){                                      \
			      .base.descriptor = &lm__v1__reply__descriptor, \
			      __VA_ARGS__ })

/* Adds @element to one of the reply's lists. */
#define LM_EMIT_ONE(call, list, element) \
	LM_EMIT(call, .n_##list = 1, .list = (__typeof__(element)[]){ element })

/* Room for @nr of what @array points to, until the call ends; or NULL. */
#define LM_SCRATCH(call, array, nr) \
	lm_arena_array(&(call)->worker->arena, nr, sizeof(*(array)))

/* A copy in the call's scratch space, or NULL. */
struct lm_setting *lm_get_settings(struct lm_call *call,
				   Lm__V1__Setting *const *in, size_t nr);

/*
 * Sets @call->sched, and keeps the host from replacing it until lm_call_leave().
 * Return: 0, or -ENODEV if leftmost is switched off.
 */
int lm_call_enter(struct lm_call *call);
void lm_call_leave(struct lm_call *call);

/* Logs the client's account and process, and then what it has done. */
__attribute__((format(printf, 2, 3))) void lm_log_change(struct lm_call *call,
							 const char *format,
							 ...);

/* Sets @out to one for each want, or to NULL if none has a constraint or a partition. */
int lm_get_constraints(struct lm_call *call, const Lm__V1__Ask *ask,
		       struct lm_request_ext **out);

/* For when LM_GET_AMOUNT() fails. Return: -EINVAL. */
int lm_bad_amount(struct lm_call *call);

/* Passes @ret on. Unless it is a refusal, the kills that concern @id are over. */
static inline int lm_forget_kills(struct lm_call *call, int ret,
				  enum lm_order_key key, uint64_t id)
{
	if (!ret || ret == -ENOENT)
		lm_orders_forget(&call->worker->service->orders, key, id);
	return ret;
}

static inline uint32_t lm_flag(protobuf_c_boolean set, uint32_t flag)
{
	return set ? flag : 0;
}

/* Each returns 0, or a negative errno value that replaces what it emitted. */

/* serve_container.c */
int lm_serve_heartbeat(struct lm_call *call);
int lm_serve_grant_now(struct lm_call *call, uint64_t app);
int lm_serve_release(struct lm_call *call);
int lm_serve_resize(struct lm_call *call);
int lm_serve_take_back(struct lm_call *call);
int lm_serve_poll(struct lm_call *call);

/* serve_node.c */
int lm_serve_name_places(struct lm_call *call);
int lm_serve_add_node(struct lm_call *call);
int lm_serve_define_partition(struct lm_call *call);
int lm_serve_set_partition(struct lm_call *call);
int lm_serve_remove_node(struct lm_call *call);
int lm_serve_resize_node(struct lm_call *call);
int lm_serve_drain_node(struct lm_call *call);
int lm_serve_report_use(struct lm_call *call);
int lm_serve_recover(struct lm_call *call);

/* serve_app.c */
int lm_serve_ask(struct lm_call *call);
int lm_serve_add_app(struct lm_call *call);
int lm_serve_remove_app(struct lm_call *call);
int lm_serve_move_app(struct lm_call *call);
int lm_serve_hold_app(struct lm_call *call);
int lm_serve_set_priority(struct lm_call *call);
int lm_serve_blacklist(struct lm_call *call);

/* serve_constraint.c */
int lm_serve_set_attributes(struct lm_call *call);
int lm_serve_set_tags(struct lm_call *call);

/* serve_config.c */
int lm_serve_define_resource(struct lm_call *call);
int lm_serve_configure(struct lm_call *call);

/* serve_knobs.c */
int lm_serve_set_knobs(struct lm_call *call);
int lm_serve_get_knob(struct lm_call *call);
int lm_serve_list_knobs(struct lm_call *call);

/* serve_host.c */
int lm_serve_get_mode(struct lm_call *call);
int lm_serve_set_enabled(struct lm_call *call);
int lm_serve_reload(struct lm_call *call);
int lm_serve_save_knobs(struct lm_call *call);

/* serve_query.c */
int lm_serve_get_stats(struct lm_call *call);
int lm_serve_list_queues(struct lm_call *call);
int lm_serve_list_partitions(struct lm_call *call);
int lm_serve_list_apps(struct lm_call *call);
int lm_serve_get_node(struct lm_call *call);
int lm_serve_list_nodes(struct lm_call *call);
int lm_serve_list_speeds(struct lm_call *call);

#endif
