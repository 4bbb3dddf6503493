// SPDX-License-Identifier: Apache-2.0
#include "tools/ctl/ctl.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "net/histogram.h"
#include "net/setting.h"
#include "net/util.h"

#define TIMEOUT_MS 30000

#define WHY_MISSING \
	"A ResourceManager has a socket only while it is active, with yarn.scheduler.leftmost.socket set and .enabled true"

const char *const locality_names[NR_LOCALITIES] = {
	"node_local",
	"rack_local",
	"off_rack",
	"no_preference",
};

const char *const state_names[NR_STATES] = { "running", "draining", "stopped" };

const char *state_name(const Lm__V1__Queue *queue)
{
	return (size_t)queue->state < NR_STATES ? state_names[queue->state] :
						  "unknown";
}

static bool is_missing(int ret)
{
	return ret == -ENOENT || ret == -ECONNREFUSED;
}

int ctl_open(const char *path, struct lm_client **client, struct lm_error *err)
{
	const char *inherited = getenv("LEFTMOST_SOCKET");
	int ret;

	if (path || (inherited && *inherited)) {
		path = path ?: inherited;
		ret = lm_client_open(path, TIMEOUT_MS, client, err);
		if (is_missing(ret))
			lm_net_fail(
				err, ret,
				"cannot connect to %.256s: %s. " WHY_MISSING,
				path, strerror(-ret));
		return ret;
	}
	ret = lm_client_open(LM_DEFAULT_SOCKET, TIMEOUT_MS, client, err);
	if (is_missing(ret))
		ret = lm_client_open(CTL_HADOOP_SOCKET, TIMEOUT_MS, client,
				     err);
	if (is_missing(ret))
		lm_net_fail(
			err, ret,
			"no scheduler listens on " LM_DEFAULT_SOCKET
			" or " CTL_HADOOP_SOCKET
			"; name its socket with --socket or $LEFTMOST_SOCKET. " WHY_MISSING);
	return ret;
}

char *ctl_escape(const char *name, bool is_knob)
{
	char *shown = cli_clean(cli_must(strdup(name))), *escaped;
	size_t len;
	FILE *out = cli_must(open_memstream(&escaped, &len));

	lm_print_escaped(out, name, shown, is_knob);
	fclose(out);
	free(shown);
	return cli_must(escaped);
}

bool is_within(const char *name, const char *branch)
{
	size_t len = strlen(branch);

	return !len || (!strncmp(name, branch, len) &&
			(!name[len] || name[len] == '.'));
}

int ctl_fetch(struct lm_client *client, const ProtobufCMessage *call,
	      Lm__V1__Reply **reply, struct lm_error *err)
{
	const Lm__V1__Reply *lent;
	int ret = lm_client_call(client, call, &lent, err);
	uint8_t *packed;
	size_t len;

	*reply = NULL;
	if (ret)
		return ret;
	packed = cli_must(malloc(lm__v1__reply__get_packed_size(lent) + 1));
	len = lm__v1__reply__pack(lent, packed);
	*reply = cli_must(lm__v1__reply__unpack(NULL, len, packed));
	free(packed);
	return 0;
}

void ctl_free(Lm__V1__Reply *reply)
{
	lm__v1__reply__free_unpacked(reply, NULL);
}

int ctl_set_knobs(void *client, const struct lm_setting *settings, size_t nr,
		  size_t *bad, struct lm_error *err)
{
	Lm__V1__Setting *list = cli_must(calloc(nr + 1, sizeof(*list)));
	Lm__V1__SetKnobs call = LM__V1__SET_KNOBS__INIT;
	const Lm__V1__Reply *reply;
	int ret;

	call.settings = cli_must(calloc(nr + 1, sizeof(void *)));
	call.n_settings = nr;
	for (size_t i = 0; i < nr; i++) {
		lm__v1__setting__init(&list[i]);
		list[i].name = (char *)settings[i].name;
		list[i].value = (char *)settings[i].value;
		call.settings[i] = &list[i];
	}
	ret = lm_client_call(client, &call.base, &reply, err);
	for (size_t i = 0; reply && i < reply->n_warnings; i++)
		cli_warn("%s", reply->warnings[i]);
	if (bad && reply && reply->error && reply->error->has_index)
		*bad = reply->error->index;
	free(call.settings);
	free(list);
	return ret;
}

static int take_partitions(struct lm_client *client, struct snapshot *snapshot,
			   struct lm_error *err)
{
	Lm__V1__ListPartitions list = LM__V1__LIST_PARTITIONS__INIT;
	Lm__V1__ListQueues queues = LM__V1__LIST_QUEUES__INIT;
	int ret = ctl_fetch(client, &list.base, &snapshot->replies[3], err);
	const Lm__V1__Reply *reply = snapshot->replies[3];

	if (ret || reply->n_partitions <= 1)
		return ret == -ENOSYS ? 0 : ret;
	snapshot->partitions =
		cli_must(calloc(reply->n_partitions, sizeof(struct partition)));
	for (size_t i = 0; !ret && i < reply->n_partitions; i++) {
		struct partition *partition =
			&snapshot->partitions[snapshot->nr_partitions++];

		partition->totals = reply->partitions[i];
		queues.partition = partition->totals->name;
		ret = ctl_fetch(client, &queues.base, &partition->reply, err);
	}
	return ret;
}

int snapshot_take(struct lm_client *client, struct snapshot *snapshot,
		  struct lm_error *err)
{
	Lm__V1__ListQueues list_queues = LM__V1__LIST_QUEUES__INIT;
	Lm__V1__GetStats get_stats = LM__V1__GET_STATS__INIT;
	Lm__V1__GetMode get_mode = LM__V1__GET_MODE__INIT;
	Lm__V1__Reply **replies = snapshot->replies;
	int ret;

	*snapshot = (struct snapshot){
		.instance = lm_client_welcome(client)->instance,
		.in_manager = lm_client_welcome(client)->control_only,
	};
	ret = ctl_fetch(client, &get_mode.base, &replies[2], err);
	if (ret && ret != -ENOSYS)
		return ret;
	snapshot->mode = ret ? NULL : replies[2]->mode;
	if (snapshot->mode && !snapshot->mode->enabled)
		return lm_net_fail(err, -ENODEV, "leftmost is off: %s",
				   snapshot->mode->cause ?: "");
	ret = ctl_fetch(client, &get_stats.base, &replies[0], err);
	ret = ret ?: ctl_fetch(client, &list_queues.base, &replies[1], err);
	if (ret)
		return ret;
	snapshot->stats = replies[0]->stats;
	snapshot->queues = replies[1]->queues;
	snapshot->nr_queues = replies[1]->n_queues;
	if (!snapshot->stats)
		return lm_net_fail(err, -EPROTO, "the reply has no statistics");
	return take_partitions(client, snapshot, err);
}

void snapshot_free(struct snapshot *snapshot)
{
	for (size_t i = 0; i < ARRAY_SIZE(snapshot->replies); i++)
		ctl_free(snapshot->replies[i]);
	for (size_t i = 0; i < snapshot->nr_partitions; i++)
		ctl_free(snapshot->partitions[i].reply);
	free(snapshot->partitions);
	*snapshot = (struct snapshot){ 0 };
}

struct snapshot snapshot_narrow(const struct snapshot *all, size_t i,
				Lm__V1__Stats *stats)
{
	const struct partition *partition = &all->partitions[i];

	*stats = *all->stats;
	stats->nodes = partition->totals->nodes;
	stats->capacity = partition->totals->capacity;
	stats->n_capacity = partition->totals->n_capacity;
	stats->used = partition->totals->used;
	stats->n_used = partition->totals->n_used;
	return (struct snapshot){ .stats = stats,
				  .queues = partition->reply->queues,
				  .nr_queues = partition->reply->n_queues };
}

double cluster_part(const Lm__V1__Stats *stats, const int64_t *amount,
		    size_t nr)
{
	double most = 0;

	for (size_t i = 0; i < nr; i++) {
		double capacity = ENTRY(stats, capacity, i);

		if (capacity > 0 && amount[i] / capacity > most)
			most = amount[i] / capacity;
	}
	return most;
}

double heartbeat_us(const Lm__V1__Stats *now, const Lm__V1__Stats *before,
		    double part)
{
	const Lm__V1__Histogram *add = now->heartbeat_ns;
	const Lm__V1__Histogram *take = before ? before->heartbeat_ns : NULL;
	struct lm_histogram since = { 0 };

	for (size_t i = 0; i < add->n_highest; i++)
		lm_histogram_add(&since, add->highest[i],
				 ENTRY(add, counts, i));
	for (size_t i = 0; take && i < take->n_highest; i++)
		lm_histogram_add(&since, take->highest[i],
				 -ENTRY(take, counts, i));
	return lm_histogram_quantile(&since, part) / 1e3;
}
