// SPDX-License-Identifier: Apache-2.0
package org.apache.hadoop.yarn.server.resourcemanager.scheduler.fair;

import java.io.IOException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.hadoop.yarn.api.records.Container;
import org.apache.hadoop.yarn.api.records.ContainerExitStatus;
import org.apache.hadoop.yarn.api.records.ContainerId;
import org.apache.hadoop.yarn.api.records.ContainerState;
import org.apache.hadoop.yarn.api.records.ContainerStatus;
import org.apache.hadoop.yarn.api.records.NodeId;
import org.apache.hadoop.yarn.api.records.Resource;
import org.apache.hadoop.yarn.api.records.ResourceUtilization;
import org.apache.hadoop.yarn.exceptions.YarnException;
import org.apache.hadoop.yarn.server.api.protocolrecords.NodeHeartbeatRequest;
import org.apache.hadoop.yarn.server.api.protocolrecords.NodeHeartbeatResponse;
import org.apache.hadoop.yarn.server.api.protocolrecords.RegisterNodeManagerRequest;
import org.apache.hadoop.yarn.server.api.protocolrecords.RegisterNodeManagerResponse;
import org.apache.hadoop.yarn.server.api.records.MasterKey;
import org.apache.hadoop.yarn.server.api.records.NodeHealthStatus;
import org.apache.hadoop.yarn.server.api.records.NodeStatus;
import org.apache.hadoop.yarn.server.resourcemanager.rmnode.RMNodeEvent;
import org.apache.hadoop.yarn.server.resourcemanager.rmnode.RMNodeEventType;
import org.apache.hadoop.yarn.util.YarnVersionInfo;
import org.apache.hadoop.yarn.util.resource.Resources;

/** A NodeManager whose containers only pass the time. Masters launch on it from any thread. */
final class SimNode {
  private record Running(ContainerStatus status, long endMs, long memoryMb) {}

  final NodeId id;
  private final Rig rig;
  private final Resource size;
  private final Map<ContainerId, Running> running = new ConcurrentHashMap<>();

  /** Containers that the ResourceManager wants gone; they end by the next heartbeat. */
  private final Set<ContainerId> doomed = new HashSet<>();

  /** While set, the node is slow to end them. */
  boolean stubborn;

  /** When it next beats by itself: a second after the last time, or as a container ends. */
  private final AtomicLong dueMs = new AtomicLong();

  /** The part of their memory that its containers use; negative if it measures nothing. */
  volatile double memoryUse = -1;
  volatile double vcoresInUse;

  /** If not 0, each container exits with this by the next heartbeat. */
  volatile int failure;

  private boolean up;
  private int responseId;
  private MasterKey containerKey;
  private MasterKey nodeKey;

  SimNode(Rig rig, String host, Resource size) {
    this.rig = rig;
    this.size = size;
    id = NodeId.newInstance(host, 8041);
  }

  synchronized void register() {
    running.clear();
    try {
      RegisterNodeManagerResponse response = rig.rm.getResourceTrackerService().registerNodeManager(
          RegisterNodeManagerRequest.newInstance(id, 8042, Resources.clone(size),
              YarnVersionInfo.getVersion(), List.of(), List.of(), null, size, null, status()));
      containerKey = response.getContainerTokenMasterKey();
      nodeKey = response.getNMTokenMasterKey();
    } catch (YarnException | IOException e) {
      throw new AssertionError(e);
    }
    responseId = 0;
    up = true;
    rig.pump();
  }

  synchronized void lose() {
    up = false;
    running.clear();
    rig.send(new RMNodeEvent(id, RMNodeEventType.EXPIRE));
  }

  synchronized boolean isUp() {
    return up;
  }

  boolean isDue() {
    return dueMs.get() <= rig.nowMs;
  }

  void launch(Container container, long endMs) {
    dueMs.accumulateAndGet(endMs, Math::min);
    running.put(container.getId(),
        new Running(ContainerStatus.newInstance(container.getId(), ContainerState.RUNNING, "", 0),
            endMs, container.getResource().getMemorySize()));
  }

  private NodeStatus status() {
    List<ContainerStatus> statuses = new ArrayList<>();
    dueMs.set(rig.nowMs + 1000);
    for (Running task : running.values()) {
      ContainerId container = task.status.getContainerId();
      boolean killed = !stubborn && !doomed.isEmpty() && doomed.remove(container);
      if (killed || failure != 0 || task.endMs <= rig.nowMs) {
        running.remove(container);
        statuses.add(ContainerStatus.newInstance(container, ContainerState.COMPLETE, "",
            killed ? ContainerExitStatus.KILLED_BY_RESOURCEMANAGER : failure));
      } else {
        statuses.add(task.status);
        dueMs.accumulateAndGet(task.endMs, Math::min);
      }
    }
    return NodeStatus.newInstance(id, responseId, statuses, List.of(),
        NodeHealthStatus.newInstance(true, "", rig.nowMs),
        memoryUse < 0 ? null : ResourceUtilization.newInstance(usedMb(), 0, (float) vcoresInUse),
        null, null);
  }

  int usedMb() {
    return (int) (memoryUse * running.values().stream().mapToLong(Running::memoryMb).sum());
  }

  synchronized void beat() {
    if (!up) {
      return;
    }
    try {
      NodeHeartbeatResponse response = rig.rm.getResourceTrackerService().nodeHeartbeat(
          NodeHeartbeatRequest.newInstance(status(), containerKey, nodeKey, null));
      responseId = response.getResponseId();
      doomed.addAll(response.getContainersToCleanup());
    } catch (YarnException | IOException e) {
      throw new AssertionError(e);
    }
    rig.pump();
  }
}
