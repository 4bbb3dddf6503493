// SPDX-License-Identifier: Apache-2.0
package org.apache.hadoop.yarn.server.resourcemanager.scheduler.leftmost;

import org.apache.hadoop.yarn.api.records.ContainerExitStatus;
import org.apache.hadoop.yarn.api.records.ContainerStatus;
import org.apache.hadoop.yarn.api.records.Resource;
import org.apache.hadoop.yarn.api.records.ResourceUtilization;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.SchedulerNode;
import org.apache.hadoop.yarn.util.resource.Resources;

/** Tells the core what nodes really use, and shows the extra room that it gives them. */
final class LmUsage {
  /** Each publication recomputes every queue, so small changes wait for this many passes. */
  private static final int PASSES_UNPUBLISHED = 6;
  private static final double SMALL_PART = 0.01;

  private final LmMirror mirror;
  private final long[] words = new long[LmCore.RESOURCES];
  private long publishedMb;
  private int passes;

  LmUsage(LmMirror mirror) {
    this.mirror = mirror;
  }

  /** The flags with which to release a container whose end its node has reported. */
  static int outcome(ContainerStatus status) {
    int exit = status.getExitStatus();
    if (exit > 0 || exit == ContainerExitStatus.INVALID
        || exit == ContainerExitStatus.DISKS_FAILED) {
      return LmCore.RELEASE_FAILED;
    }
    return exit == 0 ? LmCore.RELEASE_FINISHED : 0;
  }

  /** A node is offered to the core without a heartbeat too, and that is no news of it. */
  void report(LmNode node) {
    SchedulerNode hadoop = node.hadoop;
    ResourceUtilization containers = hadoop.getAggregatedContainersUtilization();
    if (containers == null
        || (containers == node.use && hadoop.getLastHeartbeatMonotonicTime() == node.useHeardMs)) {
      return;
    }
    node.use = containers;
    node.useHeardMs = hadoop.getLastHeartbeatMonotonicTime();
    ResourceUtilization machine = hadoop.getNodeUtilization();
    Resource physical = hadoop.getRMNode().getPhysicalResource();
    boolean known = machine != null && physical != null;
    // A NodeManager gives its containers' processors in vcores, and the machine's in cores.
    mirror.core.reportUse(node.id, Math.max(containers.getPhysicalMemory(), 0),
        part(containers.getCPU(), mirror.supervisor.extraRoom.ownSize(hadoop).getVirtualCores()),
        known ? part(machine.getPhysicalMemory(), physical.getMemorySize()) : 0,
        known ? part(machine.getCPU(), physical.getVirtualCores()) : 0);
  }

  /** What could not be measured comes as -1, or as no number. */
  private static double part(double amount, long whole) {
    return whole > 0 && amount > 0 && Double.isFinite(amount) ? amount / whole : 0;
  }

  /** After the core's pass, which is when extra room changes. Context: no S. */
  void show() {
    if (mirror.knobs.get("overcommit.enabled").equals("0")) {
      mirror.host.locked(mirror.supervisor.extraRoom::withdraw);
    } else {
      LmSlices.forEach(mirror, mirror.host::locked, mirror.nodes.inHadoop(), this::show);
      mirror.host.locked(this::publish);
    }
  }

  private void show(SchedulerNode hadoop) {
    LmExtraRoom room = mirror.supervisor.extraRoom;
    LmNode node = mirror.nodes.get(hadoop.getNodeID());

    if (node == null || node.hadoop != hadoop) {
      return;
    }
    mirror.core.extraRoom(node.id, words);
    // Room that is in use stays until its container ends, so that no page shows less than none.
    Resource inUse = Resources.subtract(mirror.host.counted(hadoop.getAllocatedResource()),
        mirror.host.counted(room.ownSize(hadoop)));
    room.set(hadoop,
        Resource.newInstance(Math.max(words[0], inUse.getMemorySize()),
            (int) Math.max(words[1], inUse.getVirtualCores())));
  }

  private void publish() {
    long totalMb = mirror.scheduler.getClusterResource().getMemorySize();
    if (++passes >= PASSES_UNPUBLISHED || Math.abs(totalMb - publishedMb) > SMALL_PART * totalMb) {
      passes = 0;
      publishedMb = totalMb;
      mirror.supervisor.extraRoom.publish();
    }
  }
}
