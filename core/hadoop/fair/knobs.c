// SPDX-License-Identifier: Apache-2.0
/* What FairScheduler's properties mean as knobs. */
#include <math.h>

#include "core/hadoop/site/knobs.h"

#define CONTINUOUS     LM_FAIR "continuous-scheduling-enabled"
#define USUAL_NODES    0.05 /* Hadoop's reservable-nodes */
#define USUAL_MULTIPLE 2 /* its threshold for a reservation, in increments */

/*
 * Hadoop's default limits on a heartbeat, one container or else half of the room,
 * only serve to spread work. The core does that by itself, so they do not bind.
 */
static void read_assignment(struct lm_loader *ld)
{
	const char *max = LM_FAIR "max.assign";
	int64_t cap = lm_property_int(ld, max, -1);
	bool multiple = lm_property_bool(ld, LM_FAIR "assignmultiple", false);
	bool dynamic = lm_property_bool(ld, LM_FAIR "dynamic.max.assign", true);

	if (cap <= 0)
		return;
	if (lm_property_bool(ld, CONTINUOUS, false))
		lm_property_ignored(
			ld, max,
			"continuous scheduling fills a node between two heartbeats, so a heartbeat does");
	else if (!multiple)
		lm_property_ignored(ld, max, "assignmultiple is not true");
	else if (dynamic)
		lm_property_ignored(ld, max, "dynamic.max.assign is not false");
	else
		lm_site_knob(ld, max, "sched.max_assign", cap);
}

/* A negative delay is one that is not set. */
static void set_delays(struct lm_loader *ld, const char *node, double node_ms,
		       const char *rack, double rack_ms)
{
	if (node_ms >= 0 && rack_ms >= 0) {
		lm_site_knob(ld, node, "locality.node_delay_ms",
			     round(node_ms));
		lm_site_knob(ld, rack, "locality.rack_delay_ms",
			     round(rack_ms));
	} else if (node_ms >= 0 || rack_ms >= 0) {
		const char *alone = node_ms >= 0 ? node : rack;

		lm_caution(
			ld, lm_property_find(ld, alone)->at,
			"%s is ignored without %s: FairScheduler would not wait for locality at all, and leftmost keeps locality.node_delay_ms and locality.rack_delay_ms",
			alone, alone == node ? rack : node);
	}
}

/*
 * A threshold is the part of the nodes whose heartbeats an application lets pass.
 * All beat once an interval, so it is that part of the interval.
 */
static double threshold_ms(struct lm_loader *ld, const char *name)
{
	int64_t interval = lm_property_long(ld, LM_HEARTBEAT, 1000);
	double part = lm_property_real(ld, name, -1);

	if (part > 1)
		lm_caution(
			ld, lm_property_find(ld, name)->at,
			"%s counts as 1: it is a part of the cluster's nodes",
			name);
	return part < 0 ? -1 : fmin(part, 1) * (interval > 0 ? interval : 1000);
}

static void read_locality(struct lm_loader *ld)
{
	const char *parts[] = { LM_FAIR "locality.threshold.node",
				LM_FAIR "locality.threshold.rack" };
	const char *timers[] = { LM_FAIR "locality-delay-node-ms",
				 LM_FAIR "locality-delay-rack-ms" };
	bool timed = lm_property_bool(ld, CONTINUOUS, false);
	double by_part[2], by_timer[2];

	for (int i = 0; i < 2; i++) {
		by_part[i] = threshold_ms(ld, parts[i]);
		by_timer[i] = lm_property_long(ld, timers[i], -1);
		if (timed && by_part[i] >= 0)
			lm_property_ignored(
				ld, parts[i],
				"continuous-scheduling-enabled is true");
		if (!timed && by_timer[i] >= 0)
			lm_property_ignored(
				ld, timers[i],
				"continuous-scheduling-enabled is not true");
	}
	if (!timed) {
		set_delays(ld, parts[0], by_part[0], parts[1], by_part[1]);
		return;
	}
	set_delays(ld, timers[0], by_timer[0], timers[1], by_timer[1]);
	lm_caution(
		ld, lm_property_find(ld, CONTINUOUS)->at,
		"%s starts no thread: leftmost grants on heartbeats, with no limit on how many",
		CONTINUOUS);
}

static void read_preemption(struct lm_loader *ld)
{
	const char *enabled = LM_FAIR "preemption";
	const char *busy = LM_FAIR "preemption.cluster-utilization-threshold";
	const char *grace = LM_FAIR "waitTimeBeforeKill";
	const char *masters = LM_FAIR "am.preemption";

	lm_site_knob(ld, enabled, "preempt.enabled",
		     lm_property_bool(ld, enabled, false));
	lm_site_knob_if(ld, busy, "preempt.utilization",
			lm_property_real(ld, busy, 0.8));
	lm_site_knob_if(ld, grace, "preempt.grace_ms",
			lm_property_int(ld, grace, 0));
	lm_site_knob_if(ld, masters, "preempt.masters",
			lm_property_bool(ld, masters, true));
	lm_property_ignored(
		ld, LM_FAIR "waitTimeBeforeNextStarvationCheck",
		"leftmost looks for starvation in every update pass");
}

/* At Hadoop's defaults they would keep large tasks under their share, so they do not bind. */
static void read_reservations(struct lm_loader *ld)
{
	const char *nodes = LM_FAIR "reservable-nodes";
	const char *times = LM_SCHEDULER
		"reservation-threshold.increment-multiple";
	const int64_t *step = ld->h->config.increment.v;
	double multiple = lm_property_real(ld, times, USUAL_MULTIPLE);
	double part = lm_property_real(ld, nodes, USUAL_NODES);

	if (part != USUAL_NODES)
		lm_site_knob(ld, nodes, "reserve.nodes", part);
	if (multiple == USUAL_MULTIPLE)
		return;
	/* A reserve.min_mb of 0 would mean no threshold of this kind. */
	lm_site_knob(ld, times, "reserve.min_mb",
		     fmax(floor(multiple * step[LM_MEMORY_MB]), 1));
	lm_site_knob(ld, times, "reserve.min_vcores",
		     floor(multiple * step[LM_VCORES]));
}

static void read_shares(struct lm_loader *ld)
{
	const char *update = LM_FAIR "update-interval-ms";
	const char *by_size = LM_FAIR "sizebasedweight";
	int64_t interval = lm_property_long(ld, update, 0);

	if (interval < 0)
		lm_property_ignored(ld, update, "it is negative");
	else
		lm_site_knob_if(ld, update, "sched.update_interval_ms",
				interval);
	lm_site_knob_if(ld, by_size, "sched.size_based_weight",
			lm_property_bool(ld, by_size, false));
}

void lm_fair_read_knobs(struct lm_loader *ld)
{
	read_shares(ld);
	read_assignment(ld);
	read_locality(ld);
	read_reservations(ld);
	read_preemption(ld);
}
