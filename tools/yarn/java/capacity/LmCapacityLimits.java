// SPDX-License-Identifier: Apache-2.0
package org.apache.hadoop.yarn.server.resourcemanager.scheduler.capacity;

import org.apache.hadoop.yarn.api.records.Resource;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.Queue;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.common.fica.FiCaSchedulerApp;
import org.apache.hadoop.yarn.util.resource.ResourceCalculator;
import org.apache.hadoop.yarn.util.resource.Resources;

/** The limits that CapacityScheduler keeps itself: on masters and applications. */
final class LmCapacityLimits {
  private static final String NO_LABEL = LmCapacityHost.NO_LABEL;

  private final CapacityScheduler scheduler;
  private final LmLeaves leaves;

  LmCapacityLimits(CapacityScheduler scheduler, LmLeaves leaves) {
    this.scheduler = scheduler;
    this.leaves = leaves;
  }

  static UsersManager users(Queue leaf) {
    return (UsersManager) leaf.getAbstractUsersManager();
  }

  /** Whether it is, or a queue above it. */
  boolean isPastMaximum(CSQueue queue, String partition) {
    return queue != null
        && (!Resources.fitsIn(scheduler.getResourceCalculator(),
                queue.getQueueResourceUsage().getUsed(partition),
                queue.getEffectiveMaxCapacity(partition))
            || isPastMaximum(queue.getParent(), partition));
  }

  private static String under(String partition) {
    return partition.isEmpty() ? "" : " on the label " + partition;
  }

  /** Why it is past max-parallel-apps, or waits to be activated. */
  String limitOf(FiCaSchedulerApp attempt) {
    CSQueue queue = (CSQueue) attempt.getQueue();
    if (!attempt.isRunnable()) {
      return "User " + attempt.getUser() + " or queue " + queue.getQueuePath()
          + ", or one above it, runs as many applications as its max-parallel-apps allows.";
    }
    String partition = attempt.getAppAMNodePartitionName();
    Resource used = queue.getQueueResourceUsage().getAMUsed(partition);
    Resource limit = queue.getQueueResourceUsage().getAMLimit(partition);
    if (Resources.fitsIn(scheduler.getResourceCalculator(),
            Resources.add(used, attempt.getAMResource(partition)), limit)) {
      return "The masters of user " + attempt.getUser() + " in queue " + queue.getQueuePath()
          + under(partition) + " hold all of that user's part of maximum-am-resource-percent.";
    }
    return "The masters in queue " + queue.getQueuePath() + under(partition) + " hold "
        + used.getMemorySize() + " MB, and maximum-am-resource-percent allows "
        + limit.getMemorySize() + " MB.";
  }

  /** Stock tells each leaf what its ancestors have left for it, on its way down to a grant. */
  void passDown(CSQueue queue, Resource limit, Resource cluster) {
    if (leaves.isLeaf(queue)) {
      leaves.setLimit(queue, limit, cluster);
      return;
    }
    ResourceCalculator calculator = scheduler.getResourceCalculator();
    Resource left = Resources.subtract(
        Resources.min(calculator, cluster, limit, queue.getEffectiveMaxCapacity(NO_LABEL)),
        queue.getUsedResources());
    for (CSQueue child : queue.getChildQueues()) {
      passDown(child,
          Resources.roundDown(calculator, Resources.add(left, child.getUsedResources()),
              queue.getMinimumAllocation()),
          cluster);
    }
  }
}
