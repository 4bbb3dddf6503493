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
		.help = "The queue's share against its siblings': 3 beside 1 gets three quarters. With 0 it gets only what nobody else wants.",
	},
	{
		QUEUE_KNOB(rank),
		.min = -LM_MAX_RANK,
		.max = LM_MAX_RANK,
		.help = "Once its siblings have their minima, the queue is served before all those of a lower rank.",
	},
	{
		QUEUE_KNOB(policy),
		.choice = lm_policy_name,
		.help = "How the queue orders its applications. A parent treats every policy but drf as fair.",
	},
	{
		MIN_KNOB("min_mb", LM_MEMORY_MB),
		.unit = "MB",
		.help = "The queue is served first until it holds this much memory.",
	},
	{
		MIN_KNOB("min_vcores", LM_VCORES),
		.unit = "vcores",
		.help = "The queue is served first until it holds this many vcores, if its parent's policy is drf.",
	},
	{
		MAX_KNOB("max_mb", LM_MEMORY_MB),
		.unit = "MB",
		.help = "The most memory that the queue may hold, or a percentage of the cluster's. -1 is no limit. A higher minimum wins, and lowering it kills nothing.",
	},
	{
		MAX_KNOB("max_vcores", LM_VCORES),
		.unit = "vcores",
		.help = "The most vcores that the queue may hold, or a percentage of the cluster's. -1 is no limit.",
	},
	{
		COUNT_KNOB(max_containers),
		.unit = "containers",
		.help = "The most containers that may run in the queue and below it. -1 is no limit.",
	},
	{
		COUNT_KNOB(max_running_apps),
		.unit = "applications",
		.help = "The most applications that may run in the queue and below it; others wait. -1 is no limit.",
	},
	{
		QUEUE_KNOB(max_priority),
		.def = LM_MAX_PRIORITY,
		.min = -LM_MAX_PRIORITY,
		.max = LM_MAX_PRIORITY,
		.help = "The highest priority that counts in the queue and below it. An application that asks for more has this one.",
	},
	{
		QUEUE_KNOB(overcommit),
		.def = 1,
		.max = 1,
		.help = "With 0, containers in the queue and below it never use a node's extra room, and overcommit never kills them.",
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
		.help = "A user who holds more than this part of the cluster in this queue gets no further container there. A user's weight multiplies it. It counts memory, or below a drf parent any resource. 0 is no limit.",
	},
	{
		QUEUE_KNOB(user_max_mb),
		.unit = "MB",
		.max = LM_MAX_AMOUNT,
		.help = "A user who holds more than this much memory in this queue gets no further container there. It applies only if user_max is 0. 0 is no limit.",
	},
	{
		QUEUE_KNOB(user_min),
		LM_KNOB_PART,
		.help = "Like minimum-user-limit-percent. With 0.25, the queue's users share it equally, and under a policy such as fifo the first four get a quarter each while the rest wait. With 0 or 1 the policy alone decides.",
	},
	{
		QUEUE_KNOB(preempt_within),
		.def = 1,
		.max = 1,
		.help = "With 0, applications in the queue and below it preempt only those of other queues.",
	},
	{
		QUEUE_KNOB(min_run_ms),
		LM_KNOB_MS,
		.help = "No container in the queue or below it is preempted before it has run for this long.",
	},
	{
		COUNT_KNOB(kills_per_min),
		.unit = "containers",
		.help = "The most containers that the queue and those below it lose to preemption in any minute. -1 is no limit.",
	},
	{
		QUEUE_KNOB(placement),
		.choice = placement_name,
		.help = "Whether the queue's containers with no preference are spread over many nodes and racks, or packed into few.",
	},
	{
		QUEUE_KNOB(state),
		.choice = lm_queue_state_name,
		.help = "A draining queue, and those below it, admit no new application. A stopped one also gets no new container.",
	},
	{ 0 },
};

const struct lm_knob lm_partition_knobs[] = {
	[LM_KNOB_IS_DEFAULT] = {
		.name = "default",
		.offset = offsetof(struct lm_queue_conf, is_default),
		.max = 1,
		.help = "With 1, applications that arrive in the queue or below it, and name no label, use the nodes with this one.",
	},
	{
		QUEUE_KNOB(access),
		.def = 1,
		.max = 1,
		.help = "With 0, the queue may not use the nodes with this label. If it is not set, the parent's value applies.",
	},
	{
		QUEUE_KNOB(weight),
		.type = LM_KNOB_REAL,
		.def = 1,
		.max = LM_MAX_WEIGHT,
		.help = "The queue's weight on the nodes with this label. If it is not set, its usual weight applies.",
	},
	{
		MIN_KNOB("min_mb", LM_MEMORY_MB),
		.unit = "MB",
		.help = "The queue's minimum of memory on the nodes with this label. Its usual minimum does not apply there.",
	},
	{
		MIN_KNOB("min_vcores", LM_VCORES),
		.unit = "vcores",
		.help = "The queue's minimum of vcores on the nodes with this label.",
	},
	{
		MAX_KNOB("max_mb", LM_MEMORY_MB),
		.unit = "MB",
		.help = "The most memory that the queue may hold on the nodes with this label, or a percentage of theirs. If it is not set, its usual maximum applies there, counted separately.",
	},
	{
		MAX_KNOB("max_vcores", LM_VCORES),
		.unit = "vcores",
		.help = "The most vcores that the queue may hold on the nodes with this label, or a percentage of theirs.",
	},
	{ 0 },
};
