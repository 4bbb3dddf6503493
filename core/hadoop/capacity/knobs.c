// SPDX-License-Identifier: Apache-2.0
/* What CapacityScheduler's own properties mean as knobs. */
#include "core/hadoop/site/knobs.h"
#include "core/hadoop/capacity/capacity.h"

#define PER_HEARTBEAT LM_CAPACITY "per-node-heartbeat."
#define USUAL_DELAY   40 /* Hadoop's node-locality-delay */
#define USUAL_MOST    100 /* its maximum-container-assignments */
#define USUAL_REMOTE  1 /* its maximum-offswitch-assignments */

/* A limit at its default only serves to spread work, which the core does by itself. */
static void read_assignment(struct lm_loader *ld)
{
	const char *async = LM_CAPACITY "schedule-asynchronously.enable";
	const char *multiple = PER_HEARTBEAT "multiple-assignments-enabled";
	const char *max = PER_HEARTBEAT "maximum-container-assignments";
	const char *remote = PER_HEARTBEAT "maximum-offswitch-assignments";
	const char *why = "schedule-asynchronously.enable is true";
	int64_t most = lm_property_int(ld, max, USUAL_MOST);
	int64_t most_remote = lm_property_int(ld, remote, USUAL_REMOTE);
	bool one = !lm_property_bool(ld, multiple, true);

	if (lm_property_bool(ld, async, false)) {
		lm_property_ignored(
			ld, most_remote != USUAL_REMOTE ? remote : "", why);
		lm_property_ignored(ld, one ? multiple : "", why);
		lm_property_ignored(
			ld, most != -1 && most != USUAL_MOST ? max : "", why);
	} else if (one) {
		lm_site_knob(ld, multiple, "sched.max_assign", 1);
		lm_property_ignored(ld, max,
				    "multiple-assignments-enabled is false");
	} else {
		if (most != USUAL_MOST && most != -1)
			lm_site_knob(ld, max, "sched.max_assign", MAX(most, 1));
		/* Hadoop takes anything lower for its default. */
		if (most_remote > USUAL_REMOTE)
			lm_site_knob(ld, remote, "sched.max_remote_assign",
				     most_remote);
	}
}

/* Hadoop counts heartbeats, of a number of nodes that the files do not give. */
static void read_locality(struct lm_loader *ld)
{
	const char *node = LM_CAPACITY "node-locality-delay";
	const char *rack = LM_CAPACITY "rack-locality-additional-delay";
	const char *remark =
		"only says to wait: leftmost counts time, not heartbeats; see locality.";
	int64_t for_node = lm_property_int(ld, node, USUAL_DELAY);
	int64_t for_rack = lm_property_int(ld, rack, -1);

	if (for_node <= 0)
		lm_site_knob(ld, node, "locality.node_delay_ms", 0);
	else if (for_node != USUAL_DELAY)
		lm_property_caution(ld, node, "%snode_delay_ms", remark);
	if (!for_rack || (for_rack < 0 && for_node < 0))
		lm_site_knob(ld, rack, "locality.rack_delay_ms", 0);
	else if (for_rack > 0)
		lm_property_caution(ld, rack, "%srack_delay_ms", remark);
}

/* All but the switch apply while the monitor is off too, ready for the knob. */
static void read_preemption(struct lm_loader *ld)
{
	const char *grace = LM_MONITOR "max_wait_before_kill";
	const char *observe = LM_MONITOR "observe_only";
	const char *every = LM_MONITOR "monitoring_interval";
	const char *round = LM_MONITOR "total_preemption_per_round";
	const char *balance = LM_MONITOR
		"preemption-to-balance-queue-after-satisfied.enabled";
	const char *policies = lm_property_text(
		ld, "yarn.resourcemanager.scheduler.monitor.policies");
	int64_t interval = lm_property_long(ld, every, 3000);
	double slack = lm_property_real(
		ld, LM_MONITOR "max_ignored_over_capacity", 0.1);

	ld->h->monitor = (struct lm_monitor){
		.interval_ms = MAX(interval, 0),
		.slack = MAX(slack, 0),
		.within = lm_property_bool(
			ld, LM_MONITOR "intra-queue-preemption.enabled", false),
	};
	if (lm_property_bool(ld, LM_MONITOR_ENABLE, false) &&
	    (!policies ||
	     strstr(policies, "ProportionalCapacityPreemptionPolicy")))
		lm_site_knob(ld, LM_MONITOR_ENABLE, "preempt.enabled", 1);
	lm_site_knob(ld, LM_MONITOR_ENABLE, "preempt.utilization", 0);
	lm_site_knob_if(ld, grace, "preempt.grace_ms",
			lm_property_long(ld, grace, 0));
	lm_site_knob(ld, balance, "preempt.balance",
		     lm_property_bool(ld, balance, false));
	lm_site_knob_if(ld, observe, "preempt.observe_only",
			lm_property_bool(ld, observe, false));
	lm_site_knob_if(ld, every, "preempt.round_ms", interval);
	lm_site_knob_if(ld, round, "preempt.round_part",
			lm_property_real(ld, round, 1));
}

void lm_capacity_read_knobs(struct lm_loader *ld)
{
	read_assignment(ld);
	read_locality(ld);
	read_preemption(ld);
	/* A tag must not be a way round user-limit-factor. */
	lm_site_knob(ld, "", "gang.within_user_max", 1);
}
