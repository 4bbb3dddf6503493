// SPDX-License-Identifier: Apache-2.0
package org.apache.hadoop.yarn.server.resourcemanager.scheduler.leftmost;

import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.hadoop.yarn.api.records.ExecutionType;
import org.apache.hadoop.yarn.api.records.NodeId;
import org.apache.hadoop.yarn.server.resourcemanager.rmcontainer.RMContainer;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.SchedulerNode;

/**
 * The nodes, and the containers on them. Opportunistic containers take no room and are left out.
 */
final class LmNodes {
  private final LmMirror mirror;
  private final Map<NodeId, LmNode> byName = new HashMap<>();
  private final LmSlots<LmNode> byId = new LmSlots<>();

  /** For containers that the core did not grant. Its own ids are positive. */
  private long nextRecoveredId = Long.MIN_VALUE;

  LmNodes(LmMirror mirror) {
    this.mirror = mirror;
  }

  LmNode get(NodeId name) {
    return byName.get(name);
  }

  LmNode get(long id) {
    return byId.get(id);
  }

  Collection<LmNode> all() {
    return byName.values();
  }

  /** Context: any. */
  List<SchedulerNode> inHadoop() {
    return new ArrayList<>(mirror.scheduler.getNodeTracker().getAllNodes());
  }

  void add(SchedulerNode hadoop) {
    LmNode node = new LmNode(byId.free(), hadoop, mirror.host.partitionOf(hadoop));
    mirror.partitions.define(node.partition);
    String host = mirror.places.addForNode(hadoop.getNodeName(), false);
    String rack = mirror.places.addForNode(String.valueOf(hadoop.getRackName()), true);
    mirror.core.addNode(node.id, LmText.pack(host, rack, node.partition), ownSize(node));
    byId.set(node.id, node);
    byName.put(hadoop.getNodeID(), node);
    mirror.constraints.copyAttributes(node);
    reconcile(node);
    if (mirror.places.full) {
      mirror.apps.all().forEach(mirror.asks::copyAll);
    }
  }

  /**
   * The node is new, or its label has changed: Hadoop then counts its containers under the new
   * one.
   */
  void follow(NodeId name) {
    SchedulerNode hadoop = mirror.scheduler.getSchedulerNode(name);
    LmNode old = get(name);
    if (old != null && old.hadoop == hadoop
        && old.partition.equals(mirror.host.partitionOf(hadoop))) {
      return;
    }
    remove(name);
    if (hadoop != null) {
      add(hadoop);
    }
    for (int i = 0; old != null && i < old.size; i++) {
      mirror.growth.changed(old.containers[i].getContainerId());
    }
  }

  void remove(NodeId name) {
    LmNode node = byName.remove(name);
    if (node != null) {
      byId.set(node.id, null);
      mirror.core.removeNode(node.id);
    }
  }

  void resize(NodeId name) {
    LmNode node = get(name);
    if (node != null) {
      mirror.core.resizeNode(node.id, ownSize(node));
    }
  }

  private long[] ownSize(LmNode node) {
    return mirror.words(mirror.supervisor.extraRoom.ownSize(node.hadoop));
  }

  /** Decommissioning has no hook. Returns whether the node takes new containers. */
  boolean isOpen(LmNode node) {
    boolean draining = !mirror.host.isOpen(node.hadoop);
    if (draining != node.draining) {
      node.draining = draining;
      mirror.core.drainNode(node.id, draining);
    }
    return !draining;
  }

  /**
   * A container that was launched keeps its room until its node has reported it gone.
   * Hadoop frees a reported one straight after this call.
   */
  void release(RMContainer container, boolean reported, int outcome) {
    LmNode node = get(container.getNodeId());
    int index = node == null ? -1 : node.indexOf(container);
    if (index < 0) {
      return;
    }
    if (reported || !node.hadoop.isValidContainer(container.getContainerId())) {
      drop(node, index, outcome);
    } else {
      mirror.core.release(node.ids[index], LmCore.RELEASE_LINGER);
    }
  }

  /** Books a container afresh, under the attempt that has it now. */
  void rebook(RMContainer container) {
    LmNode node = get(container.getNodeId());
    int index = node == null ? -1 : node.indexOf(container);
    if (index >= 0) {
      drop(node, index, 0);
      recover(node, container);
    }
  }

  /** Drops the containers that the node no longer has, and books those that are new. */
  void reconcile(LmNode node) {
    for (int i = node.size - 1; i >= 0; i--) {
      RMContainer container = node.containers[i];
      if (!node.hadoop.isValidContainer(container.getContainerId()) || !takesRoom(container)) {
        drop(node, i, 0);
      }
    }
    if (node.size == node.hadoop.getNumContainers()) {
      return;
    }
    List<RMContainer> running = node.hadoop.getCopiedListOfRunningContainers();
    running.sort(Comparator.comparingLong(RMContainer::getCreationTime));
    for (RMContainer container : running) {
      if (takesRoom(container) && node.indexOf(container) < 0) {
        recover(node, container);
      }
    }
  }

  static boolean takesRoom(RMContainer container) {
    return container.getExecutionType() == ExecutionType.GUARANTEED;
  }

  private void drop(LmNode node, int index, int flags) {
    mirror.core.release(node.ids[index], flags);
    node.remove(index);
  }

  private void recover(LmNode node, RMContainer container) {
    long id = nextRecoveredId++;
    long[] size = mirror.words(container.getAllocatedResource());
    LmApp app = mirror.apps.owner(container);
    if (app != null) {
      mirror.core.recover(node.id, id, app.id, app.recoveredFlags(container, node), size);
      app.locked(() -> mirror.asks.checkMasterRuns(app));
    } else {
      mirror.apps.asNobody(nobody -> mirror.core.recover(node.id, id, nobody, 0, size));
    }
    node.add(container, id);
    mirror.constraints.copyTags(node, node.size - 1);
  }
}
