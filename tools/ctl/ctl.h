/* SPDX-License-Identifier: Apache-2.0 */
/* What the commands that talk to a running scheduler share. */
#ifndef TOOLS_CTL_CTL_H
#define TOOLS_CTL_CTL_H

#include <leftmost/knob.h>

#include "net/client.h"
#include "tools/common/cli.h"

/* What guide.md recommends for yarn.scheduler.leftmost.socket. */
#define CTL_HADOOP_SOCKET "/run/hadoop-yarn/leftmost.sock"

#define CTL_SOCKET_HELP                                                        \
	"  --socket PATH     the scheduler's (default: $LEFTMOST_SOCKET, or\n" \
	"                    " LM_DEFAULT_SOCKET ", or\n"                      \
	"                    " CTL_HADOOP_SOCKET ")\n"

/* @path is that of --socket, or NULL. */
int ctl_open(const char *path, struct lm_client **client, struct lm_error *err);

/* Like lm_client_call(), but the reply is the caller's, for ctl_free(). */
int ctl_fetch(struct lm_client *client, const ProtobufCMessage *call,
	      Lm__V1__Reply **reply, struct lm_error *err);

/* @reply may be NULL. */
void ctl_free(Lm__V1__Reply *reply);

/* An lm_sysctl_set_fn for the live layer. @client is a struct lm_client. */
int ctl_set_knobs(void *client, const struct lm_setting *settings, size_t nr,
		  size_t *bad, struct lm_error *err);

/* A copy for a terminal that differs from every other name's; free it. */
char *ctl_escape(const char *name, bool is_knob);

/* Whether the dotted @name is @branch or lies below it. "" has them all. */
bool is_within(const char *name, const char *branch);

/* One partition with its queues, which are in @reply. */
struct partition {
	const Lm__V1__Partition *totals;
	Lm__V1__Reply *reply;
};

/*
 * The totals and the queues at one moment. 1.0.0 has no @mode to give. @queues are
 * those of the default partition; where there is no other, @partitions is empty.
 */
struct snapshot {
	uint64_t instance;
	bool in_manager; /* the socket is a resource manager's, and not leftmostd's */
	const Lm__V1__Mode *mode;
	const Lm__V1__Stats *stats;
	Lm__V1__Queue *const *queues;
	size_t nr_queues;
	struct partition *partitions;
	size_t nr_partitions;
	Lm__V1__Reply *replies[4];
};

/* Always end with snapshot_free(). After -ENODEV, @mode says why it is off. */
int snapshot_take(struct lm_client *client, struct snapshot *snapshot,
		  struct lm_error *err);
void snapshot_free(struct snapshot *snapshot);

/* @all, narrowed to its partition @i. The result points into @all and @stats. */
struct snapshot snapshot_narrow(const struct snapshot *all, size_t i,
				Lm__V1__Stats *stats);

static inline const char *reload_error(const struct snapshot *snapshot)
{
	return snapshot->mode ? snapshot->mode->reload_error : NULL;
}

/* Entry @i of a message's list; those left off the end are 0. */
#define ENTRY(message, list, i) \
	((size_t)(i) < (message)->n_##list ? (message)->list[i] : 0)

/* The largest part of the cluster that an amount takes in any resource. */
#define CLUSTER_PART(stats, message, list) \
	cluster_part(stats, (message)->list, (message)->n_##list)

double cluster_part(const Lm__V1__Stats *stats, const int64_t *amount,
		    size_t nr);

/* A quantile of the heartbeats' time, in microseconds. @before may be NULL. */
double heartbeat_us(const Lm__V1__Stats *now, const Lm__V1__Stats *before,
		    double part);

#define NR_LOCALITIES (LM__V1__LOCALITY__NO_PREFERENCE + 1)
#define NR_STATES     (LM__V1__QUEUE__STATE__STOPPED + 1)

extern const char *const locality_names[NR_LOCALITIES];
extern const char *const state_names[NR_STATES];

const char *state_name(const Lm__V1__Queue *queue);

#endif
