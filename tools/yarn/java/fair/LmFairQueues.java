// SPDX-License-Identifier: Apache-2.0
package org.apache.hadoop.yarn.server.resourcemanager.scheduler.fair;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.hadoop.yarn.api.records.Resource;
import org.apache.hadoop.yarn.api.records.ResourceInformation;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.fair.policies.DominantResourceFairnessPolicy;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.fair.policies.FairSharePolicy;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.fair.policies.FifoPolicy;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.leftmost.LmCore;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.leftmost.LmQueue;

/** Reads FairScheduler's queues in the core's terms. Context: any. */
final class LmFairQueues {
  private final FairScheduler scheduler;

  /** Whether masters may be preempted, by queue. The properties never change, and are slow. */
  private final Map<String, Integer> masterFlags = new ConcurrentHashMap<>();

  LmFairQueues(FairScheduler scheduler) {
    this.scheduler = scheduler;
  }

  static String fullName(String queue) {
    return queue.equals("root") || queue.startsWith("root.") ? queue : "root." + queue;
  }

  List<LmQueue> read() {
    List<LmQueue> queues = new ArrayList<>();
    for (FSQueue queue : scheduler.getQueueManager().getQueues()) {
      if (LmQueue.fits(queue.getName())) {
        queues.add(read(queue));
      }
    }
    if (masterFlags.size() > queues.size()) {
      masterFlags.clear();
    }
    return queues;
  }

  private LmQueue read(FSQueue hadoop) {
    LmQueue.Fair queue = new LmQueue.Fair(hadoop, hadoop.getName());
    float weight = hadoop.getWeight();
    float threshold = hadoop.getFairSharePreemptionThreshold();
    queue.policy = policy(hadoop);
    queue.flags = flags(hadoop);
    queue.weight = weight > 0 ? Math.min(weight, Float.MAX_VALUE) : 0;
    queue.masterShare = hadoop.getMaxAMShare() >= 0 ? hadoop.getMaxAMShare() : -1;
    queue.fairThreshold = threshold >= 0 ? threshold : LmCore.INHERIT;
    queue.minTimeoutMs = Math.max(hadoop.getMinSharePreemptionTimeout(), LmCore.INHERIT);
    queue.fairTimeoutMs = Math.max(hadoop.getFairSharePreemptionTimeout(), LmCore.INHERIT);
    queue.min = hadoop.getMinShare();
    readMax(hadoop.getRawMaxShare(), queue);
    return queue;
  }

  private static void readMax(ConfigurableResource bound, LmQueue.Fair queue) {
    double[] parts = bound.getPercentages();
    ResourceInformation[] amounts = parts == null ? bound.getResource().getResources() : null;
    int known = Math.min(parts != null ? parts.length : amounts.length, LmCore.RESOURCES);
    for (int i = 0; i < known; i++) {
      if (parts != null) {
        queue.max[i] = 0;
        queue.maxParts[i] = parts[i];
      } else if (i != Resource.VCORES_INDEX || amounts[i].getValue() < Integer.MAX_VALUE) {
        queue.max[i] = Math.max(amounts[i].getValue(), 0);
      }
    }
  }

  private static int policy(FSQueue queue) {
    Class<?> policy = queue.getPolicy().getClass();
    if (policy == FairSharePolicy.class) {
      return LmCore.POLICY_FAIR;
    } else if (policy == DominantResourceFairnessPolicy.class) {
      return LmCore.POLICY_DRF;
    } else if (policy == FifoPolicy.class) {
      return LmCore.POLICY_FIFO;
    }
    throw new IllegalStateException(
        "queue " + queue.getName() + " has a policy written in Java, " + policy.getName());
  }

  private int flags(FSQueue queue) {
    int flags = queue.isPreemptable() ? 0 : LmCore.QUEUE_NO_PREEMPT;
    if (queue instanceof FSParentQueue) {
      return flags | LmCore.QUEUE_PARENT;
    }
    return flags | masterFlags.computeIfAbsent(queue.getName(), this::masterFlag);
  }

  private int masterFlag(String queue) {
    FairSchedulerConfiguration conf = scheduler.getConf();
    boolean take = conf.getAMPreemptionEnabled(queue);
    if (take == conf.getBoolean("yarn.scheduler.fair.am.preemption", true)) {
      return 0;
    }
    return take ? LmCore.QUEUE_TAKE_MASTERS : LmCore.QUEUE_SPARE_MASTERS;
  }
}
