// SPDX-License-Identifier: Apache-2.0
/* Applications and what they ask for. */
#include <errno.h>

#include "net/call.h"

static int get_want(struct lm_call *call, const Lm__V1__Want *in,
		    struct lm_request *request)
{
	struct lm_count *counts = LM_SCRATCH(call, counts, in->n_places);

	if (!counts)
		return -ENOMEM;
	if (in->n_counts != in->n_places ||
	    (in->n_strict && in->n_strict != in->n_places))
		return lm_net_fail(
			call->err, -EINVAL,
			"a want has %zu places, %zu counts and %zu strict flags",
			in->n_places, in->n_counts, in->n_strict);
	for (size_t i = 0; i < in->n_places; i++)
		counts[i] = (struct lm_count){ in->places[i], in->counts[i],
					       in->n_strict && in->strict[i] };
	*request = (struct lm_request){
		.allocation_id = in->allocation_id,
		.priority = in->priority,
		.flags = lm_flag(in->master, LM_REQUEST_MASTER) |
			 lm_flag(in->replace, LM_REQUEST_REPLACE),
		.counts = counts,
		.nr_counts = in->n_places,
	};
	if (!LM_GET_AMOUNT(in, size, &request->size) ||
	    !LM_GET_AMOUNT(in, peak, &request->peak))
		return lm_bad_amount(call);
	return 0;
}

int lm_serve_ask(struct lm_call *call)
{
	const Lm__V1__Ask *in = call->request->ask;
	struct lm_request *requests = LM_SCRATCH(call, requests, in->n_wants);
	struct lm_request_ext *ext = NULL;
	int err = requests ? lm_get_constraints(call, in, &ext) : -ENOMEM;

	for (size_t i = 0; i < in->n_wants && !err; i++)
		err = get_want(call, in->wants[i], &requests[i]);
	if (err)
		return err;
	err = lm_ask_ext(call->sched, in->app, requests, ext, in->n_wants,
			 call->err);
	return !err && in->grant_now ? lm_serve_grant_now(call, in->app) : err;
}

static int place(struct lm_call *call, const Lm__V1__AddApp *in,
		 char queue[LM_MAX_NAME])
{
	const struct lm_service *service = call->worker->service;
	struct lm_submission submission = LM_INIT(
		lm_submission, .user = in->user, .queue = in->queue,
		.name = in->name, .groups = (const char *const *)in->groups,
		.nr_groups = in->n_groups);

	return service->host.place(service->host.ctx, &submission, queue,
				   call->err);
}

int lm_serve_add_app(struct lm_call *call)
{
	const Lm__V1__AddApp *in = call->request->add_app;
	struct lm_app_stats stats = LM_INIT(lm_app_stats, .app = 0);
	struct lm_app_opts opts = {
		.struct_size = sizeof(opts),
		.queue = in->queue,
		.user = in->user,
		.name = in->name,
		.kind = in->kind,
		.priority = in->priority,
		.flags = lm_flag(in->held, LM_APP_HELD) |
			 lm_flag(in->recovered, LM_APP_RECOVERED),
		.gang_size = in->gang_size,
		.limit_ms = in->limit_ms,
		.partition = in->partition,
	};
	char queue[LM_MAX_NAME];
	int err = 0;

	/* Reserve the reply's room first: a call that fails must add nothing. */
	if (!lm_buf_reserve(call->out, 2 * sizeof(queue)))
		return -ENOMEM;
	if (call->worker->service->host.place &&
	    !(in->recovered && in->queue)) {
		err = place(call, in, queue);
		opts.queue = queue;
	}
	err = err ?: lm_app_add(call->sched, in->app, &opts, call->err);
	err = err ?: lm_app_stats(call->sched, in->app, &stats);
	return err ?: LM_EMIT(call, .queue = stats.queue);
}

int lm_serve_remove_app(struct lm_call *call)
{
	const Lm__V1__RemoveApp *in = call->request->remove_app;
	int ret = lm_app_remove(call->sched, in->app,
				lm_flag(in->linger, LM_RELEASE_LINGER) |
					lm_flag(in->finished,
						LM_RELEASE_FINISHED));

	return lm_forget_kills(call, ret, LM_ORDER_APP, in->app);
}

int lm_serve_move_app(struct lm_call *call)
{
	const Lm__V1__MoveApp *in = call->request->move_app;

	return lm_app_move(call->sched, in->app, in->queue,
			   lm_flag(in->force, LM_MOVE_FORCE), call->err);
}

int lm_serve_hold_app(struct lm_call *call)
{
	const Lm__V1__HoldApp *in = call->request->hold_app;

	return lm_app_hold(call->sched, in->app, in->held);
}

int lm_serve_set_priority(struct lm_call *call)
{
	const Lm__V1__SetPriority *in = call->request->set_priority;

	return lm_app_set_priority(call->sched, in->app, in->priority);
}

int lm_serve_blacklist(struct lm_call *call)
{
	const Lm__V1__Blacklist *in = call->request->blacklist;

	return lm_app_blacklist(call->sched, in->app, in->places, in->n_places);
}
