// SPDX-License-Identifier: Apache-2.0
package org.apache.hadoop.yarn.server.resourcemanager.scheduler.leftmost;

import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import org.apache.hadoop.yarn.api.records.NodeId;
import org.apache.hadoop.yarn.api.records.ResourceUtilization;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.SchedulerNode;

/** Picks the reports of nodes' use that are worth their room in a recording. Context: any. */
final class LmRecordUse {
  /** For MB and then millicores: a change must pass both this amount and this part. */
  private static final long[] LEAST = {32, 250};
  private static final double[] LEAST_PART = {0.03, 0.1};

  /** As recorded, in the order of Use's fields. */
  private final Map<NodeId, long[]> last = new ConcurrentHashMap<>();

  void heard(SchedulerNode node, Consumer<LmRecordEvent> out) {
    ResourceUtilization containers = node.getAggregatedContainersUtilization();
    ResourceUtilization whole = node.getNodeUtilization();
    if (containers == null) {
      return;
    }
    long[] use = {containers.getPhysicalMemory(), Math.round(1000.0 * containers.getCPU()),
        whole == null ? 0 : whole.getPhysicalMemory(),
        whole == null ? 0 : Math.round(1000.0 * whole.getCPU())};
    long[] before = last.get(node.getNodeID());
    // A node that measures nothing reports zeros, or less.
    if (before == null ? use[0] > 0 || use[2] > 0 : differ(before, use)) {
      last.put(node.getNodeID(), use);
      out.accept(LmRecordEvent.use(node.getNodeID(), use));
    }
  }

  private static boolean differ(long[] before, long[] now) {
    for (int i = 0; i < now.length; i++) {
      if (Math.abs(now[i] - before[i]) > Math.max(LEAST[i % 2], LEAST_PART[i % 2] * before[i])) {
        return true;
      }
    }
    return false;
  }

  void forget(NodeId node) {
    last.remove(node);
  }

  void restate(Consumer<LmRecordEvent> out) {
    last.forEach((node, use) -> out.accept(LmRecordEvent.use(node, use)));
  }
}
