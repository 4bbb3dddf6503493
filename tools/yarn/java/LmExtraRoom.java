// SPDX-License-Identifier: Apache-2.0
package org.apache.hadoop.yarn.server.resourcemanager.scheduler.leftmost;

import java.lang.reflect.Field;
import java.util.IdentityHashMap;
import java.util.Map;
import java.util.concurrent.locks.Lock;
import org.apache.hadoop.yarn.api.records.NodeId;
import org.apache.hadoop.yarn.api.records.Resource;
import org.apache.hadoop.yarn.nodelabels.CommonNodeLabelsManager;
import org.apache.hadoop.yarn.nodelabels.RMNodeLabel;
import org.apache.hadoop.yarn.server.resourcemanager.ClusterMetrics;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.ClusterNodeTracker;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.SchedulerNode;
import org.apache.hadoop.yarn.util.resource.Resources;

/**
 * Overcommit's extra room, in Hadoop's books. It outlives a mirror, so that it can be withdrawn
 * before stock decides. NodeManagers and the state store never hear of it.
 *
 * <p>Hadoop's own way to resize a node visits every node and queue, and raises the largest
 * container that it accepts. So this adds to the totals directly.
 *
 * <p>Context: S, for every method that does not say otherwise.
 */
final class LmExtraRoom {
  private final LmHost host;
  private final Map<SchedulerNode, Resource> onNodes = new IdentityHashMap<>();
  private final Map<RMNodeLabel, Resource> onLabels = new IdentityHashMap<>();

  /** Whether the labels and queues have yet to hear of a change. */
  private boolean changed;

  /** Whether any is in the books. Any thread may read it. */
  volatile boolean any;

  LmExtraRoom(LmHost host) {
    this.host = host;
  }

  Resource ownSize(SchedulerNode node) {
    Resource extra = onNodes.get(node);
    return extra == null ? node.getTotalResource()
                         : Resources.subtract(node.getTotalResource(), extra);
  }

  /** The queues learn of it at publish(). */
  void set(SchedulerNode node, Resource extra) {
    Resource more = Resources.subtract(extra, onNodes.getOrDefault(node, Resources.none()));
    if (Resources.isNone(more) || (node.isOvercommitTimeOutSet() && !endTimeout(node))) {
      return;
    }
    ClusterNodeTracker<?> tracker = host.scheduler.getNodeTracker();
    Lock lock = (Lock) get(ClusterNodeTracker.class, "writeLock", tracker);
    Resource total = (Resource) get(ClusterNodeTracker.class, "clusterCapacity", tracker);
    lock.lock();
    try {
      put(ClusterNodeTracker.class, "staleClusterCapacity", tracker, Resources.add(total, more));
      Resources.addTo(total, more);
    } finally {
      lock.unlock();
    }
    ClusterMetrics.getMetrics().incrCapability(more);
    node.updateTotalResource(Resources.add(node.getTotalResource(), more));
    if (Resources.isNone(extra)) {
      onNodes.remove(node);
    } else {
      onNodes.put(node, extra);
    }
    any = changed = true;
  }

  /**
   * Once a node has been resized with a timeout, Hadoop kills whatever passes its size for ever
   * after, and would do so when extra room is withdrawn. Returns false if that resize is not over.
   */
  private boolean endTimeout(SchedulerNode node) {
    boolean over = host.fits(Resources.none(), node);
    if (over) {
      synchronized (node) {
        put(SchedulerNode.class, "overcommitTimeout", node, -1L);
      }
    }
    return over;
  }

  /** For a step that removes or resizes a node. Hadoop then seeks the largest among the rest. */
  void without(NodeId name, Runnable step) {
    Map<SchedulerNode, Resource> before = new IdentityHashMap<>(onNodes);
    before.keySet().forEach(node -> set(node, Resources.none()));
    step.run();
    before.keySet().removeIf(node -> node.getNodeID().equals(name));
    before.forEach(this::set);
  }

  /** The containers stay. Stock grants nothing on a node until it is back within its size. */
  void withdraw() {
    if (any) {
      new IdentityHashMap<>(onNodes).keySet().forEach(node -> set(node, Resources.none()));
      publish();
    }
  }

  void publish() {
    if (changed) {
      if (host.heedsLabels()) {
        addToLabels(host.context().getNodeLabelManager());
      }
      host.clusterResized();
    }
    changed = false;
    any = !onNodes.isEmpty();
  }

  /** CapacityScheduler takes the size of each partition from these. */
  private void addToLabels(CommonNodeLabelsManager manager) {
    Map<?, ?> labels = (Map<?, ?>) get(CommonNodeLabelsManager.class, "labelCollections", manager);
    Lock lock = (Lock) get(CommonNodeLabelsManager.class, "writeLock", manager);
    Map<RMNodeLabel, Resource> next = new IdentityHashMap<>();
    onNodes.forEach(
        (node, extra)
            -> next.merge((RMNodeLabel) labels.get(node.getPartition()), extra, Resources::add));
    next.remove(null);
    lock.lock();
    try {
      onLabels.keySet().forEach(label -> next.putIfAbsent(label, Resources.none()));
      next.forEach((label, extra) -> {
        // One call adds a node to the label's count and the other takes it off again.
        label.addNode(Resources.subtract(extra, onLabels.getOrDefault(label, Resources.none())));
        label.removeNode(Resources.none());
      });
    } finally {
      lock.unlock();
    }
    next.values().removeIf(Resources::isNone);
    onLabels.clear();
    onLabels.putAll(next);
  }

  private static Field field(Class<?> owner, String name) throws NoSuchFieldException {
    Field field = owner.getDeclaredField(name);
    field.setAccessible(true);
    return field;
  }

  private static Object get(Class<?> owner, String name, Object target) {
    try {
      return field(owner, name).get(target);
    } catch (ReflectiveOperationException e) {
      throw new IllegalStateException("overcommit cannot read " + owner.getName() + "." + name, e);
    }
  }

  private static void put(Class<?> owner, String name, Object target, Object value) {
    try {
      field(owner, name).set(target, value);
    } catch (ReflectiveOperationException e) {
      throw new IllegalStateException("overcommit cannot set " + owner.getName() + "." + name, e);
    }
  }
}
