// SPDX-License-Identifier: Apache-2.0
#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "net/call.h"

#define MAX_UNPACKED_REQUEST (64 << 20)
#define MAX_UNSENT	     (256 << 10)
#define TURN_NS		     NS_PER_MS

int lm_emit(struct lm_call *call, const Lm__V1__Reply *part)
{
	return lm_frame_add(call->out, call->mark, LM_MAX_REPLY, &part->base);
}

int lm_bad_amount(struct lm_call *call)
{
	return lm_net_fail(call->err, -EINVAL,
			   "an amount has more than %d entries",
			   LM_MAX_RESOURCES);
}

int lm_call_enter(struct lm_call *call)
{
	struct lm_service *service = call->worker->service;

	if (service->control_only)
		pthread_mutex_lock(&service->lock);
	call->sched = service->sched;
	if (call->sched)
		return 0;
	lm_net_fail(call->err, -ENODEV, "leftmost is off: %s",
		    service->off_cause.text);
	lm_call_leave(call);
	return -ENODEV;
}

void lm_call_leave(struct lm_call *call)
{
	struct lm_service *service = call->worker->service;

	if (service->control_only)
		pthread_mutex_unlock(&service->lock);
}

void lm_log_change(struct lm_call *call, const char *format, ...)
{
	const struct lm_server_opts *host = &call->worker->service->host;
	char text[1024];
	va_list args;
	int len;

	if (!host->log)
		return;
	len = snprintf(text, sizeof(text), "%s ", call->session->who);
	va_start(args, format);
	vsnprintf(text + len, sizeof(text) - len, format, args);
	va_end(args);
	/* A name must not be able to forge a line of the log. */
	for (char *at = text; *at; at++)
		if ((unsigned char)*at < ' ')
			*at = '?';
	host->log(host->ctx, LM_LOG_INFO, text);
}

static int serve_hello(struct lm_call *call)
{
	const struct lm_service *service = call->worker->service;
	Lm__V1__Welcome welcome = LM__V1__WELCOME__INIT;
	uint32_t protocol = call->request->hello->protocol;

	if (protocol != LM_PROTOCOL)
		return lm_net_fail(call->err, -EPROTONOSUPPORT,
				   "leftmost %s speaks protocol %d, not %u",
				   lm_version(), LM_PROTOCOL, protocol);
	welcome.version = (char *)lm_version();
	welcome.instance = service->instance;
	welcome.control_only = service->control_only;
	return LM_EMIT(call, .welcome = &welcome);
}

static int serve_ping(struct lm_call *call)
{
	(void)call;
	return 0;
}

static int serve_update(struct lm_call *call)
{
	return lm_update(call->sched);
}

static int serve_verify(struct lm_call *call)
{
	return lm_verify(call->sched, call->err);
}

#define QUERY (1U << 0) /* it changes nothing, so any client may call it */
#define ADMIN \
	(1U << 1) /* an operator's change; a control-only server takes it */
#define SLOW	 (1U << 2) /* other clients get a turn after it */
#define NO_SCHED (1U << 3) /* it works while leftmost is off */
#define HOST	 (ADMIN | SLOW | NO_SCHED)

/* @noun is what ENOENT and EEXIST are about. */
static const struct handler {
	int (*serve)(struct lm_call *call);
	unsigned int flags;
	const char *noun;
} handlers[] = {
#define ON(name) [LM__V1__REQUEST__CALL_##name]
	ON(HELLO) = { serve_hello, QUERY | NO_SCHED, NULL },
	ON(PING) = { serve_ping, QUERY | NO_SCHED, NULL },
	ON(HEARTBEAT) = { lm_serve_heartbeat, 0, "node" },
	ON(ASK) = { lm_serve_ask, 0, "application" },
	ON(RELEASE) = { lm_serve_release, 0, "container" },
	ON(RESIZE) = { lm_serve_resize, 0, "container" },
	ON(TAKE_BACK) = { lm_serve_take_back, 0, "container" },
	ON(POLL) = { lm_serve_poll, 0, NULL },
	ON(NAME_PLACES) = { lm_serve_name_places, 0, NULL },
	ON(ADD_NODE) = { lm_serve_add_node, 0,
			 "node, container or application" },
	ON(REMOVE_NODE) = { lm_serve_remove_node, 0, "node" },
	ON(RESIZE_NODE) = { lm_serve_resize_node, 0, "node" },
	ON(DRAIN_NODE) = { lm_serve_drain_node, 0, "node" },
	ON(REPORT_USE) = { lm_serve_report_use, 0, "node" },
	ON(RECOVER) = { lm_serve_recover, 0, "node, container or application" },
	ON(ADD_APP) = { lm_serve_add_app, 0, "application" },
	ON(REMOVE_APP) = { lm_serve_remove_app, 0, "application" },
	ON(MOVE_APP) = { lm_serve_move_app, 0, "application" },
	ON(HOLD_APP) = { lm_serve_hold_app, 0, "application" },
	ON(SET_PRIORITY) = { lm_serve_set_priority, 0, "application" },
	ON(BLACKLIST) = { lm_serve_blacklist, 0, "application" },
	ON(SET_ATTRIBUTES) = { lm_serve_set_attributes, 0, "node" },
	ON(SET_TAGS) = { lm_serve_set_tags, 0, "container" },
	ON(DEFINE_PARTITION) = { lm_serve_define_partition, 0, NULL },
	ON(SET_PARTITION) = { lm_serve_set_partition, 0, "node" },
	ON(DEFINE_RESOURCE) = { lm_serve_define_resource, 0, NULL },
	ON(CONFIGURE) = { lm_serve_configure, SLOW, NULL },
	ON(UPDATE) = { serve_update, SLOW, NULL },
	ON(VERIFY) = { serve_verify, SLOW, NULL },
	ON(SET_KNOBS) = { lm_serve_set_knobs, ADMIN | SLOW, "knob" },
	ON(GET_KNOB) = { lm_serve_get_knob, QUERY, "knob" },
	ON(LIST_KNOBS) = { lm_serve_list_knobs, QUERY | SLOW, NULL },
	ON(GET_STATS) = { lm_serve_get_stats, QUERY | SLOW, NULL },
	ON(LIST_QUEUES) = { lm_serve_list_queues, QUERY | SLOW, "queue" },
	ON(LIST_APPS) = { lm_serve_list_apps, QUERY | SLOW, "application" },
	ON(GET_NODE) = { lm_serve_get_node, QUERY, "node" },
	ON(LIST_SPEEDS) = { lm_serve_list_speeds, QUERY | SLOW, NULL },
	ON(GET_MODE) = { lm_serve_get_mode, QUERY | NO_SCHED, NULL },
	ON(SET_ENABLED) = { lm_serve_set_enabled, HOST, NULL },
	ON(SAVE_KNOBS) = { lm_serve_save_knobs, HOST, NULL },
	ON(RELOAD) = { lm_serve_reload, HOST, NULL },
	ON(LIST_NODES) = { lm_serve_list_nodes, QUERY | SLOW, NULL },
	ON(LIST_PARTITIONS) = { lm_serve_list_partitions, QUERY, NULL },
#undef ON
};

static void describe(struct lm_call *call, int code, const char *noun)
{
	const ProtobufCFieldDescriptor *field =
		protobuf_c_message_descriptor_get_field(
			&lm__v1__request__descriptor, call->request->call_case);

	if (code == -ENOENT && noun)
		lm_net_fail(call->err, code, "no such %s", noun);
	else if (code == -EEXIST && noun)
		lm_net_fail(call->err, code, "that %s is already there", noun);
	else if (code == -ENXIO)
		lm_net_fail(call->err, code, "no such partition");
	else if (code == -EMSGSIZE)
		lm_net_fail(call->err, code, "the reply would be over %d MiB",
			    LM_MAX_REPLY >> 20);
	else if (code == -ENOSPC)
		lm_net_fail(call->err, code, "%s would pass a built-in limit",
			    field->name);
	else
		lm_net_fail_on(call->err, code, "cannot serve", field->name);
}

static int check_access(struct lm_call *call, unsigned int flags)
{
	const struct lm_service *service = call->worker->service;
	uid_t uid = call->session->cred.uid;

	if (flags & QUERY)
		return 0;
	if (service->control_only && !(flags & ADMIN))
		return lm_net_fail(call->err, -EPERM,
				   "this socket serves only queries and knobs");
	if (service->host.read_group && uid && uid != service->owner)
		return lm_net_fail(
			call->err, -EPERM,
			"group %s may only read; a change needs the scheduler's own account, or root",
			service->host.read_group);
	return 0;
}

static int run_handler(struct lm_call *call, const struct handler *handler)
{
	pthread_mutex_t *host_lock = &call->worker->service->host_lock;
	int ret;

	if ((handler->flags & HOST) == HOST) {
		pthread_mutex_lock(host_lock);
		ret = handler->serve(call);
		pthread_mutex_unlock(host_lock);
		return ret;
	}
	if (handler->flags & NO_SCHED)
		return handler->serve(call);
	ret = lm_call_enter(call);
	if (ret)
		return ret;
	ret = handler->serve(call);
	lm_call_leave(call);
	return ret;
}

static int dispatch(struct lm_call *call)
{
	const struct handler *handler = &handlers[call->request->call_case];
	int ret;

	if (!handler->serve)
		return lm_net_fail(call->err, -ENOSYS,
				   "leftmost %s does not know this call",
				   lm_version());
	ret = check_access(call, handler->flags);
	if (ret)
		return ret;
	if (handler->flags & ADMIN && !call->session->who[0])
		lm_account_describe(&call->session->cred, call->session->who);
	call->err->text[0] = '\0';
	ret = run_handler(call, handler);
	if (ret && !call->err->text[0])
		describe(call, ret, handler->noun);
	return ret;
}

static int put_error(struct lm_buf *out, int code, const char *text,
		     size_t index)
{
	Lm__V1__Reply reply = LM__V1__REPLY__INIT;
	Lm__V1__Error error = LM__V1__ERROR__INIT;

	error.code = -code;
	error.text = (char *)text;
	error.has_index = index != SIZE_MAX;
	error.index = index;
	reply.error = &error;
	return lm_frame_put(out, LM_MAX_REPLY, &reply.base);
}

int lm_put_error(struct lm_buf *out, int code, const char *text)
{
	return put_error(out, code, text, SIZE_MAX);
}

/* Return: 0 if it wrote a reply, even one that holds an error. */
static int answer(struct lm_worker *worker, struct lm_session *session,
		  const Lm__V1__Request *request, struct lm_error *err)
{
	const struct lm_server_opts *host = &worker->service->host;
	struct lm_buf *out = &session->out;
	struct lm_call call = {
		.worker = worker,
		.session = session,
		.request = request,
		.out = out,
		.bad = SIZE_MAX,
		.err = err,
	};
	int ret = lm_frame_begin(out, &call.mark);

	if (ret)
		return ret;
	ret = dispatch(&call);
	if (!ret && host->served) {
		size_t body = out->head + call.mark + LM_FRAME_HEADER;

		host->served(host->ctx, request, out->data + body,
			     out->tail - body);
	}
	if (!ret)
		return 0;
	lm_frame_cancel(out, call.mark);
	return put_error(out, ret, err->text, call.bad);
}

/* A client that beats alone delays only itself, and must not wait for operators. */
static bool would_delay_beats(const struct lm_worker *worker,
			      const Lm__V1__Request *request)
{
	return worker->beats && (handlers[request->call_case].flags & SLOW) &&
	       worker->service->beating_clients > 1;
}

/* Return: the handler's flags, or a negative errno value. */
static int serve_frame(struct lm_worker *worker, struct lm_session *session,
		       const uint8_t *body, size_t len, struct lm_error *err)
{
	const Lm__V1__Request *request = lm_arena_unpack(
		&worker->arena, &lm__v1__request__descriptor, body, len);

	if (worker->arena.exhausted)
		return lm_net_fail(err, -EMSGSIZE,
				   "a request unpacks to over %d MiB",
				   MAX_UNPACKED_REQUEST >> 20);
	if (!request || !len)
		return lm_net_fail(err, -EBADMSG,
				   "a frame is not a valid lm.v1.Request");
	session->slow_next = would_delay_beats(worker, request);
	if (session->slow_next)
		return SLOW;
	if (answer(worker, session, request, err))
		return lm_net_fail(err, -ENOMEM, "out of memory");
	if (request->call_case == LM__V1__REQUEST__CALL_HEARTBEAT)
		session->beats = !worker->service->control_only;
	return handlers[request->call_case].flags;
}

int lm_serve(struct lm_worker *worker, struct lm_session *session,
	     struct lm_error *err)
{
	int64_t end_ns = lm_net_now_ns() + TURN_NS;
	int served = 0, ret = 0;

	while (!(ret & SLOW) && lm_buf_len(&session->out) < MAX_UNSENT &&
	       (!served || lm_net_now_ns() < end_ns)) {
		const uint8_t *body;
		ssize_t len = lm_frame_peek(&session->in, LM_MAX_REQUEST,
					    &body);

		if (len == -EAGAIN)
			break;
		if (len < 0)
			return lm_net_fail(err, -EMSGSIZE,
					   "a frame is longer than %d MiB",
					   LM_MAX_REQUEST >> 20);
		ret = serve_frame(worker, session, body, len, err);
		lm_arena_reset(&worker->arena);
		if (ret < 0)
			return ret;
		if (session->slow_next)
			break;
		lm_buf_consume(&session->in, LM_FRAME_HEADER + len);
		served++;
	}
	return served;
}

bool lm_session_has_request(const struct lm_session *session)
{
	const uint8_t *body;

	return lm_frame_peek(&session->in, LM_MAX_REQUEST, &body) != -EAGAIN;
}

void lm_session_exit(struct lm_session *session, struct lm_service *service)
{
	lm_orders_orphan(&service->orders, session);
	lm_buf_free(&session->in);
	lm_buf_free(&session->out);
}

void lm_worker_init(struct lm_worker *worker, struct lm_service *service)
{
	*worker = (struct lm_worker){
		.service = service,
		.beat = LM_INIT(lm_beat, .grants = NULL),
		.arena.limit = MAX_UNPACKED_REQUEST,
	};
}

void lm_worker_exit(struct lm_worker *worker)
{
	lm_beat_free(&worker->beat);
}
