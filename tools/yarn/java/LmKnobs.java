// SPDX-License-Identifier: Apache-2.0
package org.apache.hadoop.yarn.server.resourcemanager.scheduler.fair;

import java.util.Map;
import java.util.TreeMap;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.yarn.api.records.QueueInfo;
import org.apache.hadoop.yarn.api.records.QueueState;
import org.apache.hadoop.yarn.exceptions.YarnRuntimeException;

/** From yarn-site.xml to the core's knobs, and back to Hadoop's terms. Context: any. */
final class LmKnobs {
  static final String PREFIX = "yarn.scheduler.leftmost.";

  /** The adapter's own properties. Every other one under PREFIX is a knob. */
  static final String SOCKET = PREFIX + "socket";
  static final String LIBRARY = PREFIX + "library";
  static final String FALLBACK = PREFIX + "fallback";
  static final String AUDIT_INTERVAL = PREFIX + "audit-interval-ms";

  private static final String UPDATE_INTERVAL = "sched.update_interval_ms";

  /** Hadoop takes any number where the core has bounds. */
  private static final long DAY_MS = 86_400_000;

  /** The operator's mistake, which stops startup as a bad allocation file does. */
  static final class Refused extends YarnRuntimeException {
    private static final long serialVersionUID = 1;

    Refused(String message) {
      super(message);
    }
  }

  private final LmCore core;

  LmKnobs(LmCore core) {
    this.core = core;
  }

  void load(Configuration conf, byte[] live) {
    Map<String, String> knobs = new TreeMap<>(conf.getPropsWithPrefix(PREFIX));
    for (String own : new String[] {SOCKET, LIBRARY, FALLBACK, AUDIT_INTERVAL}) {
      knobs.remove(own.substring(PREFIX.length()));
    }
    knobs.replaceAll((name, value) -> value.trim());
    try {
      core.setKnobs(LmCore.LAYER_START, LmText.pack(knobs));
    } catch (IllegalStateException e) {
      throw new Refused("Bad property under " + PREFIX + "*: " + e.getMessage());
    }
    core.setKnobs(LmCore.LAYER_LIVE, live);
  }

  /** What FairScheduler's own properties say. Any knob that the operator sets hides these. */
  static Map<String, String> fromHadoop(FairScheduler scheduler) {
    FairSchedulerConfiguration conf = scheduler.getConf();
    Map<String, Object> knobs = new TreeMap<>();
    knobs.put(UPDATE_INTERVAL, boundedInterval(conf));
    knobs.put("sched.size_based_weight", conf.getSizeBasedWeight() ? 1 : 0);
    if (!scheduler.assignMultiple) {
      knobs.put("sched.max_assign", 1);
    } else if (scheduler.maxAssignDynamic) {
      knobs.put("sched.assign_half", 1);
      knobs.put("sched.spread", 0);
    } else {
      knobs.put("sched.max_assign", bound(scheduler.maxAssign, LmCore.MAX_CONTAINERS));
    }
    putLocality(knobs, scheduler);
    // A master hears of a grant in one call, and withdraws its other replicas in the next.
    knobs.put("locality.replica_hosts", 16);
    knobs.put("reserve.nodes", part(conf.getReservableNodes()));
    knobs.put("reserve.min_mb", Math.max(0, scheduler.reservationThreshold.getMemorySize()));
    knobs.put("reserve.min_vcores", Math.max(0, scheduler.reservationThreshold.getVirtualCores()));
    knobs.put("preempt.enabled", conf.getPreemptionEnabled() ? 1 : 0);
    knobs.put("preempt.grace_ms", bound(conf.getWaitTimeBeforeKill(), DAY_MS));
    knobs.put("preempt.utilization", part(conf.getPreemptionUtilizationThreshold()));
    knobs.put("preempt.masters", preemptsMasters(conf) ? 1 : 0);
    Map<String, String> texts = new TreeMap<>();
    knobs.forEach((name, value) -> texts.put(name, value.toString()));
    return texts;
  }

  static boolean preemptsMasters(Configuration conf) {
    return conf.getBoolean("yarn.scheduler.fair.am.preemption", true);
  }

  /** A threshold is a part of one round of heartbeats. Hadoop ignores either one alone. */
  @SuppressWarnings("deprecation")
  private static void putLocality(Map<String, Object> knobs, FairScheduler scheduler) {
    double round = scheduler.getNMHeartbeatInterval();
    double node = Math.min(scheduler.getNodeLocalityThreshold(), 1) * round;
    double rack = Math.min(scheduler.getRackLocalityThreshold(), 1) * round;
    if (scheduler.isContinuousSchedulingEnabled()) {
      node = scheduler.getNodeLocalityDelayMs();
      rack = scheduler.getRackLocalityDelayMs();
    }
    if (node >= 0 && rack >= 0) {
      knobs.put("locality.node_delay_ms", bound(Math.round(node), DAY_MS));
      knobs.put("locality.rack_delay_ms", bound(Math.round(rack), DAY_MS));
    }
  }

  private static long boundedInterval(FairSchedulerConfiguration conf) {
    return bound(interval(conf), DAY_MS);
  }

  private static long interval(FairSchedulerConfiguration conf) {
    long ms = conf.getUpdateInterval();
    return ms < 0 ? FairSchedulerConfiguration.DEFAULT_UPDATE_INTERVAL_MS : ms;
  }

  private static long bound(long value, long most) {
    return Math.max(0, Math.min(value, most));
  }

  private static float part(float value) {
    return value > 0 ? Math.min(value, 1) : 0;
  }

  /** Hadoop's thread runs the passes, and nothing would wake it again after a knob of 0. */
  long updateIntervalMs(FairSchedulerConfiguration conf) {
    long ms = Long.parseLong(get(UPDATE_INTERVAL));
    return ms == 0 || ms == boundedInterval(conf) ? interval(conf) : ms;
  }

  String get(String knob) {
    return LmText.text(core.knob(LmText.pack(knob)));
  }

  void setState(String queue, String state) {
    core.setKnobs(LmCore.LAYER_LIVE, LmText.pack(stateKnob(LmQueues.fullName(queue)), state));
  }

  /** The strictest of its own and its ancestors'. The queue need not exist yet. */
  QueueState state(String queue) {
    QueueState state = QueueState.RUNNING;
    String path = "";
    for (String name : LmQueues.fullName(queue).split("\\.")) {
      if (name.isEmpty() || !name.equals(name.trim())) {
        break; // Hadoop is about to refuse it, in its own words.
      }
      path = path.isEmpty() ? name : path + "." + name;
      String own = get(stateKnob(path));
      if (own.equals("stopped")) {
        return QueueState.STOPPED;
      }
      state = own.equals("draining") ? QueueState.DRAINING : state;
    }
    return state;
  }

  void showStates(QueueInfo info) {
    info.setQueueState(state(info.getQueueName()));
    info.getChildQueues().forEach(this::showStates);
  }

  private static String stateKnob(String queue) {
    return "queue." + queue + ".state";
  }
}
