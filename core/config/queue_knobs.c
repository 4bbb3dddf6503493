// SPDX-License-Identifier: Apache-2.0
/* The rows of a queue's knobs, and of those that it has in each partition. */
#include "core/config/config.h"

const char *lm_policy_name(int policy)
{
	static const char *const names[] = { "fair",	 "drf",	     "fifo",
					     "priority", "deadline", "plan" };

	return (size_t)policy < ARRAY_SIZE(names) ? names[policy] : NULL;
}

const char *lm_queue_state_name(int state)
{
	static const char *const names[] = { "running", "draining", "stopped" };

	return (size_t)state < ARRAY_SIZE(names) ? names[state] : NULL;
}

static const char *placement_name(int placement)
{
	static const char *const names[] = { "spread", "pack" };

	return (size_t)placement < ARRAY_SIZE(names) ? names[placement] : NULL;
}

#define QUEUE_KNOB(field) LM_KNOB("", lm_queue_conf, field)
#define COUNT_KNOB(field)                                               \
	QUEUE_KNOB(field), .type = LM_KNOB_LIMIT, .def = -1, .min = -1, \
			   .max = INT32_MAX

#define MIN_KNOB(label, r)                                                   \
	.name = (label), .offset = offsetof(struct lm_queue_conf, min.v[r]), \
	.max = LM_MAX_AMOUNT
#define MAX_KNOB(label, r)                                         \
	.name = (label),                                           \
	.offset = offsetof(struct lm_queue_conf, max.amount.v[r]), \
	.type = LM_KNOB_BOUND, .def = -1, .min = -1, .max = LM_MAX_AMOUNT

const struct lm_knob lm_queue_knobs[] = {
	{
		QUEUE_KNOB(weight),
		.type = LM_KNOB_REAL,
		.def = 1,
		.max = LM_MAX_WEIGHT,
		.help = "Its share against its siblings'. With 0 it gets only what nobody else wants.",
	},
	{
		QUEUE_KNOB(rank),
		.min = -LM_MAX_RANK,
		.max = LM_MAX_RANK,
		.help = "Once its siblings have their minima, it is served before all those of a lower rank.",
	},
	{
		QUEUE_KNOB(policy),
		.choice = lm_policy_name,
		.help = "How it orders its applications. A parent shares by drf if so set, and otherwise by fair.",
	},
	{
		MIN_KNOB("min_mb", LM_MEMORY_MB),
		.unit = "MB",
		.help = "Its minimum: it is served first until it holds this much memory.",
	},
	{
		MIN_KNOB("min_vcores", LM_VCORES),
		.unit = "vcores",
		.help = "The same for vcores, if its parent shares by drf.",
	},
	{
		MAX_KNOB("max_mb", LM_MEMORY_MB),
		.unit = "MB",
		.help = "The most memory that it may hold, or a percentage of the cluster's. -1 is no limit. A higher minimum wins, and lowering it kills nothing.",
	},
	{
		MAX_KNOB("max_vcores", LM_VCORES),
		.unit = "vcores",
		.help = "The same for vcores.",
	},
	{
		COUNT_KNOB(max_containers),
		.unit = "containers",
		.help = "The most that may run in it and below it. -1 is no limit.",
	},
	{
		COUNT_KNOB(max_running_apps),
		.unit = "applications",
		.help = "The most that may run in it and below it; others wait. -1 is no limit.",
	},
	{
		QUEUE_KNOB(max_priority),
		.def = LM_MAX_PRIORITY,
		.min = -LM_MAX_PRIORITY,
		.max = LM_MAX_PRIORITY,
		.help = "An application in it or below it that asks for a higher priority has this one.",
	},
	{
		QUEUE_KNOB(overcommit),
		.def = 1,
		.max = 1,
		.help = "With 0, containers in it and below it keep within their nodes' own sizes, and overcommit never kills them.",
	},
	{
		QUEUE_KNOB(per_user),
		.max = 1,
		.help = "Share a leaf equally between its users, and only then between each user's applications.",
	},
	{
		QUEUE_KNOB(user_max),
		.type = LM_KNOB_REAL,
		.unit = "part",
		.max = LM_MAX_USER_MAX,
		.help = "A user who holds more than this part of the cluster in this leaf gets no further container there. A user's weight multiplies it. It counts memory, or below a drf parent any resource. 0 is no limit.",
	},
	{
		QUEUE_KNOB(user_max_mb),
		.unit = "MB",
		.max = LM_MAX_AMOUNT,
		.help = "The same as an amount of memory, if user_max is 0.",
	},
	{
		QUEUE_KNOB(user_min),
		LM_KNOB_PART,
		.help = "Between 0 and 1, a leaf's users share it equally, but under a strict policy the first in line get at least this part each and the rest wait, as with minimum-user-limit-percent. At 0 or 1 the leaf's policy alone decides.",
	},
	{
		QUEUE_KNOB(preempt_within),
		.def = 1,
		.max = 1,
		.help = "With 0, no application in it or below it preempts another of the same leaf.",
	},
	{
		QUEUE_KNOB(min_run_ms),
		LM_KNOB_MS,
		.help = "No container in it or below it is preempted before it has run for this long.",
	},
	{
		COUNT_KNOB(kills_per_min),
		.unit = "containers",
		.help = "The most that it and the queues below it lose to preemption in any minute. -1 is no limit.",
	},
	{
		QUEUE_KNOB(placement),
		.choice = placement_name,
		.help = "Where containers with no preference go: over many nodes and racks, or into few.",
	},
	{
		QUEUE_KNOB(state),
		.choice = lm_queue_state_name,
		.help = "Draining admits no new application here or below. Stopped also grants no container.",
	},
	{ 0 },
};

const struct lm_knob lm_partition_knobs[] = {
	[LM_KNOB_IS_DEFAULT] = {
		.name = "default",
		.offset = offsetof(struct lm_queue_conf, is_default),
		.max = 1,
		.help = "With 1, applications that arrive in it or below it, and name no partition, use this one.",
	},
	{
		QUEUE_KNOB(access),
		.def = 1,
		.max = 1,
		.help = "Whether it may use this partition. A queue that does not say takes its parent's.",
	},
	{
		QUEUE_KNOB(weight),
		.type = LM_KNOB_REAL,
		.def = 1,
		.max = LM_MAX_WEIGHT,
		.help = "Its weight here. Unless set, it is the same as in the default partition.",
	},
	{
		MIN_KNOB("min_mb", LM_MEMORY_MB),
		.unit = "MB",
		.help = "Its minimum here. That of the default partition does not carry over.",
	},
	{
		MIN_KNOB("min_vcores", LM_VCORES),
		.unit = "vcores",
		.help = "The same for vcores.",
	},
	{
		MAX_KNOB("max_mb", LM_MEMORY_MB),
		.unit = "MB",
		.help = "Its maximum here, or a percentage of the partition. Unless set, that of the default partition applies here too, separately.",
	},
	{
		MAX_KNOB("max_vcores", LM_VCORES),
		.unit = "vcores",
		.help = "The same for vcores.",
	},
	{ 0 },
};
