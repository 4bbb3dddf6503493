// SPDX-License-Identifier: Apache-2.0
/* The figures that status exports. Each has its name in leftmost.proto. */
#include "tools/ctl/view.h"

const struct field cluster_fields[] = {
	{ "capacity", AMOUNT, "What the nodes offer." },
	{ "used", AMOUNT, "What containers hold." },
	{ "extra", AMOUNT, "What overcommit adds to the nodes' own sizes." },
	{ "measured_asked_mb", GAUGE,
	  "Memory that containers hold on nodes that report their use." },
	{ "measured_used_mb", GAUGE,
	  "Memory that those containers really use." },
	{ "nodes", GAUGE, "Registered nodes." },
	{ "saturated_nodes", GAUGE,
	  "Nodes that are really short of processors or memory." },
	{ "resting_nodes", GAUGE,
	  "Nodes that rest, or are on trial, after failing tasks." },
	{ "apps", GAUGE, "Registered applications." },
	{ "containers", GAUGE, "Live containers." },
	{ "pending", GAUGE, "Containers that runnable applications ask for." },
	{ "reservations", GAUGE, "Nodes reserved for a large container." },
	{ "waiting_gangs", GAUGE, "Gangs that have not started." },
	{ "paused", GAUGE, "Tasks that wait to grow." },
	{ "entries", GAUGE, "Entries in the trees of hosts and racks." },
	{ "bytes", GAUGE, "Memory that the scheduler's state takes." },
	{ "clients", GAUGE, "Connections to the socket." },
	{ "heartbeats", COUNTER, "Heartbeats answered." },
	{ "releases", COUNTER, "Containers released." },
	{ "preempted", COUNTER, "Containers preempted." },
	{ "reclaimed", COUNTER, "Of those, the ones killed on extra room." },
	{ "updates", COUNTER, "Update passes run." },
	{ "plans", COUNTER, "Plans made." },
	{ "dropped_clients", COUNTER, "Connections refused or cut off." },
	{ 0 },
};

const struct field partition_fields[] = {
	{ "capacity", AMOUNT, "What the partition's nodes offer." },
	{ "used", AMOUNT, "What containers hold there, guests included." },
	{ "borrowed", AMOUNT, "What its containers hold as guests elsewhere." },
	{ "nodes", GAUGE, "Its nodes." },
	{ "guests", GAUGE, "Containers of other partitions on its nodes." },
	{ "pending", GAUGE, "Containers asked for in it." },
	{ 0 },
};

const struct field queue_fields[] = {
	{ "used", AMOUNT, "What the queue holds." },
	{ "share", AMOUNT, "What it is entitled to, within its demand." },
	{ "demand", AMOUNT, "What it holds and asks for." },
	{ "fair_share", AMOUNT,
	  "FairScheduler's share, which ignores demand." },
	{ "min", AMOUNT, "Its minimum." },
	{ "max", AMOUNT, "Its maximum." },
	{ "masters", AMOUNT, "What application masters hold." },
	{ "apps", GAUGE, "Applications, with those that wait their turn." },
	{ "running_apps", GAUGE, "Applications that may run." },
	{ "containers", GAUGE, "Live containers." },
	{ "pending", GAUGE, "Containers asked for." },
	{ "preempted", COUNTER, "Containers preempted from it." },
	{ 0 },
};

static const ProtobufCFieldDescriptor *find(const struct field *field,
					    const ProtobufCMessage *message)
{
	return protobuf_c_message_descriptor_get_field_by_name(
		message->descriptor, field->name);
}

uint64_t field_number(const struct field *field, const void *message)
{
	return *(const uint64_t *)((const char *)message +
				   find(field, message)->offset);
}

int64_t field_amount(const struct field *field, const void *message,
		     size_t resource)
{
	const ProtobufCFieldDescriptor *list = find(field, message);
	size_t nr = *(const size_t *)((const char *)message +
				      list->quantifier_offset);
	const int64_t *amount =
		*(int64_t *const *)((const char *)message + list->offset);

	return resource < nr ? amount[resource] : 0;
}
