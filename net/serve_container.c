// SPDX-License-Identifier: Apache-2.0
/* Heartbeats, and the life of the containers that they grant. */
#include <assert.h>
#include <errno.h>

#include "net/call.h"

static_assert((int)LM__V1__LOCALITY__NO_PREFERENCE == LM_NO_PREFERENCE &&
		      (int)LM__V1__NOTICE__TYPE__GANG_TIMED_OUT ==
			      LM_NOTICE_GANG_TIMED_OUT &&
		      (int)LM__V1__NOTICE__CAUSE__DEADLOCK == LM_CAUSE_DEADLOCK,
	      "the schema's enums are the API's");

static int emit_grant(struct lm_call *call, const struct lm_grant *grant)
{
	Lm__V1__Grant out = LM__V1__GRANT__INIT;

	out.container = grant->container;
	out.app = grant->app;
	out.node = grant->node;
	out.allocation_id = grant->allocation_id;
	out.priority = grant->priority;
	out.locality = grant->locality;
	LM_PUT_AMOUNT(&out, size, &grant->size);
	out.has_master = out.master = !!(grant->flags & LM_CONTAINER_MASTER);
	out.has_gang = out.gang = !!(grant->flags & LM_CONTAINER_GANG);
	out.has_guest = out.guest = !!(grant->flags & LM_CONTAINER_GUEST);
	out.has_grown = out.grown = !!(grant->flags & LM_CONTAINER_GROWN);
	return LM_EMIT_ONE(call, grants, &out);
}

static int emit_reservation(struct lm_call *call,
			    const struct lm_reservation *reservation)
{
	Lm__V1__Reservation out = LM__V1__RESERVATION__INIT;

	out.app = reservation->app;
	out.allocation_id = reservation->allocation_id;
	out.priority = reservation->priority;
	LM_PUT_AMOUNT(&out, size, &reservation->size);
	return LM_EMIT(call, .reservation = &out);
}

/* It undoes the grants if the reply cannot be written. */
static int emit_beat(struct lm_call *call, const struct lm_beat *beat)
{
	int err = 0;

	for (size_t i = 0; i < beat->nr_grants && !err; i++)
		err = emit_grant(call, &beat->grants[i]);
	if (!err && beat->reservation.active)
		err = emit_reservation(call, &beat->reservation);
	for (size_t i = 0; err && i < beat->nr_grants; i++)
		if (!(beat->grants[i].flags & LM_CONTAINER_GROWN))
			lm_take_back(call->sched, beat->grants[i].container);
	return err;
}

int lm_serve_heartbeat(struct lm_call *call)
{
	struct lm_beat *beat = &call->worker->beat;
	int64_t start = lm_net_now_ns();
	int nr = lm_heartbeat(call->sched, call->request->heartbeat->node,
			      beat);

	if (nr < 0)
		return nr;
	lm_histogram_add(&call->worker->service->heartbeat_ns,
			 lm_net_now_ns() - start, 1);
	return emit_beat(call, beat);
}

/* The ask stands whatever happens here, and heartbeats will serve it. */
int lm_serve_grant_now(struct lm_call *call, uint64_t app)
{
	struct lm_beat *beat = &call->worker->beat;

	return lm_grant_now(call->sched, app, beat) > 0 ?
		       emit_beat(call, beat) :
		       0;
}

int lm_serve_release(struct lm_call *call)
{
	const Lm__V1__Release *in = call->request->release;
	int ret = lm_release(call->sched, in->container,
			     lm_flag(in->finished, LM_RELEASE_FINISHED) |
				     lm_flag(in->failed, LM_RELEASE_FAILED) |
				     lm_flag(in->linger, LM_RELEASE_LINGER));

	return lm_forget_kills(call, ret, LM_ORDER_CONTAINER, in->container);
}

int lm_serve_resize(struct lm_call *call)
{
	const Lm__V1__Resize *in = call->request->resize;
	Lm__V1__Resized out = LM__V1__RESIZED__INIT;
	struct lm_res size = { 0 }, held;
	int ret;

	if (!LM_GET_AMOUNT(in, size, &size))
		return lm_bad_amount(call);
	ret = lm_resize(call->sched, in->container, &size,
			lm_flag(in->pause, LM_RESIZE_PAUSE) |
				lm_flag(in->force, LM_RESIZE_FORCE),
			&held);
	if (ret == -E2BIG)
		return lm_net_fail(call->err, ret,
				   "its node or queue can never give so much");
	if (ret < 0)
		return ret;
	out.waits = ret;
	LM_PUT_AMOUNT(&out, held, &held);
	return LM_EMIT(call, .resized = &out);
}

int lm_serve_take_back(struct lm_call *call)
{
	uint64_t id = call->request->take_back->container;

	return lm_forget_kills(call, lm_take_back(call->sched, id),
			       LM_ORDER_CONTAINER, id);
}

static int emit_notice(struct lm_call *call, const struct lm_notice *notice,
		       const struct lm_notice_ext *ext)
{
	Lm__V1__Notice out = LM__V1__NOTICE__INIT;

	out.type = notice->type;
	out.app = notice->app;
	out.container = notice->container;
	out.node = notice->node;
	out.has_cause = ext->cause != LM_CAUSE_NONE;
	out.has_beneficiary = out.has_cause &&
			      ext->cause != LM_CAUSE_OVERCOMMIT;
	out.beneficiary = ext->beneficiary;
	out.cause = ext->cause;
	return LM_EMIT_ONE(call, notices, &out);
}

int lm_serve_poll(struct lm_call *call)
{
	struct lm_poll poll;
	int nr, err = 0;

	/* Taking a notice cannot be undone, so make room for the reply first. */
	if (!lm_buf_reserve(call->out, 2 * sizeof(poll)))
		return -ENOMEM;
	poll.session = call->session;
	nr = lm_orders_poll(&call->worker->service->orders, call->sched, &poll);
	for (int i = 0; i < nr && !err; i++)
		err = emit_notice(call, &poll.notices[i], &poll.ext[i]);
	return nr < 0 ? nr : err;
}
