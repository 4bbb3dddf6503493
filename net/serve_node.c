// SPDX-License-Identifier: Apache-2.0
/* Places, partitions and nodes. */
#include <errno.h>

#include "net/call.h"

#define MAX_VARINT32 5 /* bytes */

int lm_serve_name_places(struct lm_call *call)
{
	const Lm__V1__NamePlaces *in = call->request->name_places;
	size_t nr = in->n_hosts + in->n_racks;
	uint32_t *ids = LM_SCRATCH(call, ids, nr);
	int err;

	/* Reserve the reply's room first: a call that fails must name nothing. */
	if (!ids || !lm_buf_reserve(call->out, (nr + 2) * MAX_VARINT32))
		return -ENOMEM;
	err = lm_place_ids(call->sched, (const char *const *)in->hosts,
			   in->n_hosts, (const char *const *)in->racks,
			   in->n_racks, ids);
	return err ?: LM_EMIT(call, .n_ids = nr, .ids = ids);
}

static int get_running(struct lm_call *call, Lm__V1__Running *const *in,
		       size_t nr, const struct lm_running **out)
{
	struct lm_running *running = LM_SCRATCH(call, running, nr);

	if (!running)
		return -ENOMEM;
	*out = running;
	for (size_t i = 0; i < nr; i++) {
		running[i] = (struct lm_running){
			.container = in[i]->container,
			.app = in[i]->app,
			.flags = lm_flag(in[i]->master, LM_CONTAINER_MASTER) |
				 lm_flag(in[i]->gang, LM_CONTAINER_GANG) |
				 lm_flag(in[i]->guest, LM_CONTAINER_GUEST),
		};
		if (!LM_GET_AMOUNT(in[i], size, &running[i].size) ||
		    !LM_GET_AMOUNT(in[i], peak, &running[i].peak))
			return lm_bad_amount(call);
	}
	return 0;
}

int lm_serve_add_node(struct lm_call *call)
{
	const Lm__V1__AddNode *in = call->request->add_node;
	struct lm_node_opts opts = LM_INIT(lm_node_opts, .host = in->host,
					   .rack = in->rack,
					   .partition = in->partition,
					   .nr_running = in->n_running);
	int err;

	if (!LM_GET_AMOUNT(in, capacity, &opts.capacity))
		return lm_bad_amount(call);
	err = get_running(call, in->running, in->n_running, &opts.running);
	err = err ?: lm_node_add(call->sched, in->node, &opts);
	if (err == -ENXIO)
		lm_net_fail(call->err, err,
			    "there is no partition (node label) '%.255s'",
			    in->partition);
	return err;
}

int lm_serve_define_partition(struct lm_call *call)
{
	const Lm__V1__DefinePartition *in = call->request->define_partition;

	return lm_partition_define(call->sched, in->name,
				   lm_flag(in->lends, LM_PARTITION_LENDS),
				   call->err);
}

int lm_serve_set_partition(struct lm_call *call)
{
	const Lm__V1__SetPartition *in = call->request->set_partition;

	return lm_node_set_partition(call->sched, in->node, in->partition,
				     call->err);
}

int lm_serve_recover(struct lm_call *call)
{
	const Lm__V1__Recover *in = call->request->recover;
	const struct lm_running *running = NULL;
	int err = get_running(call, in->running, in->n_running, &running);

	return err ?: lm_recover(call->sched, in->node, running, in->n_running);
}

int lm_serve_remove_node(struct lm_call *call)
{
	uint64_t id = call->request->remove_node->node;

	return lm_forget_kills(call, lm_node_remove(call->sched, id),
			       LM_ORDER_NODE, id);
}

int lm_serve_resize_node(struct lm_call *call)
{
	const Lm__V1__ResizeNode *in = call->request->resize_node;
	struct lm_res capacity = { 0 };

	if (!LM_GET_AMOUNT(in, capacity, &capacity))
		return lm_bad_amount(call);
	return lm_node_resize(call->sched, in->node, &capacity);
}

int lm_serve_drain_node(struct lm_call *call)
{
	const Lm__V1__DrainNode *in = call->request->drain_node;

	return lm_node_drain(call->sched, in->node, in->draining);
}

int lm_serve_report_use(struct lm_call *call)
{
	const Lm__V1__ReportUse *in = call->request->report_use;
	struct lm_use use = LM_INIT(lm_use, .memory_mb = in->memory_mb,
				    .cpu = in->cpu,
				    .machine_memory = in->machine_memory,
				    .machine_cpu = in->machine_cpu);

	return lm_node_report_use(call->sched, in->node, &use);
}
