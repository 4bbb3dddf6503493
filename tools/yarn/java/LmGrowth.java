// SPDX-License-Identifier: Apache-2.0
package org.apache.hadoop.yarn.server.resourcemanager.scheduler.leftmost;

import org.apache.hadoop.yarn.api.records.ContainerId;
import org.apache.hadoop.yarn.api.records.ContainerUpdateType;
import org.apache.hadoop.yarn.api.records.Resource;
import org.apache.hadoop.yarn.api.records.ResourceRequest;
import org.apache.hadoop.yarn.api.records.UpdateContainerError;
import org.apache.hadoop.yarn.api.records.UpdateContainerRequest;
import org.apache.hadoop.yarn.server.resourcemanager.rmcontainer.RMContainer;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.LmAttempts;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.NodeType;
import org.apache.hadoop.yarn.server.scheduler.SchedulerRequestKey;
import org.apache.hadoop.yarn.util.resource.Resources;

/**
 * The core's half of container resizing. An increase is lm_resize(). A promotion needs room that
 * the core has never booked, so it is a request for one container on one host. Where
 * the host says so, an increase is such a request too, for the difference.
 */
final class LmGrowth {
  private static final String NEVER = "LEFTMOST_CANNOT_GROW";

  private final LmMirror mirror;

  LmGrowth(LmMirror mirror) {
    this.mirror = mirror;
  }

  /** Hadoop has resized or demoted the container, or noted that it wants to grow. */
  void changed(ContainerId id) {
    RMContainer container = mirror.scheduler.getRMContainer(id);
    LmApp app = container == null ? null : mirror.apps.owner(container);
    LmNode node = app == null ? null : mirror.nodes.get(container.getNodeId());
    if (node == null) {
      return;
    }
    book(node, container);
    recheck(app, id);
    SchedulerRequestKey key = LmResizes.waiting(app.attempt, id);
    if (key != null) {
      ask(app, key);
    }
  }

  /** Hadoop may have withdrawn the container's request. */
  void recheck(LmApp app, ContainerId id) {
    SchedulerRequestKey key = app.updates.isEmpty() ? null : app.updates.get(allocationId(id));
    if (key != null) {
      mirror.asks.markStale(app, key);
    }
  }

  /** Copies what the container holds now, and ends any wait in lm_resize(). */
  void book(LmNode node, RMContainer container) {
    mirror.nodes.reconcile(node);
    int index = node.indexOf(container);
    if (index >= 0) {
      long[] size = mirror.words(container.getAllocatedResource());
      mirror.core.resize(node.ids[index], size, LmCore.RESIZE_FORCE);
    }
  }

  /** Tells the core what Hadoop has waiting under a key that names a container. */
  void ask(LmApp app, SchedulerRequestKey key) {
    RMContainer container = app.attempt.getRMContainer(key.getContainerToUpdate());
    LmNode node = container == null ? null : mirror.nodes.get(container.getNodeId());
    if (node == null) {
      mirror.resizes.withdraw(key.getContainerToUpdate());
    }
    ResourceRequest more = app.counts(key).get(ResourceRequest.ANY);
    if (more != null && LmNodes.takesRoom(container)) {
      if (!askIncrease(app, node, container, more.getCapability())) {
        more = null;
      } else if (!mirror.host.asksForIncreases() || app.gang) {
        return; // A request would be taken for one of a gang's workers.
      } else {
        book(node, container);
      }
    }
    Resource size = more == null ? null : more.getCapability();
    app.locked(size == null ? () -> dropRequest(app, key) : () -> request(app, key, node, size));
  }

  /** Returns false once it has told the master that the container can never be so large. */
  private boolean askIncrease(LmApp app, LmNode node, RMContainer container, Resource more) {
    Resource size = Resources.add(container.getAllocatedResource(), more);
    long id = node.ids[node.indexOf(container)];
    if (mirror.core.resize(id, mirror.words(size), 0) >= 0) {
      return true;
    }
    mirror.resizes.withdraw(container.getContainerId());
    LmAttempts.refuseUpdate(app.attempt,
        UpdateContainerError.newInstance(NEVER,
            UpdateContainerRequest.newInstance(container.getContainer().getVersion(),
                container.getContainerId(), ContainerUpdateType.INCREASE_RESOURCE, size, null)));
    return false;
  }

  /** Masters number their own requests from 0 up, or leave -1. */
  private static long allocationId(ContainerId id) {
    return Long.MIN_VALUE | id.getContainerId();
  }

  private void request(LmApp app, SchedulerRequestKey key, LmNode node, Resource size) {
    LmWords words = new LmWords().add(mirror.host.counted(size));
    words.add(LmCore.count(mirror.places.find(node.hadoop.getNodeName()), 1, false));
    words.add(LmCore.count(mirror.places.find(node.hadoop.getRackName()), 1, true));
    words.add(LmCore.count(LmCore.ANYWHERE, 1, true));
    app.updates.put(allocationId(key.getContainerToUpdate()), key);
    send(app, key, words, LmRules.in(node.partition));
  }

  private void dropRequest(LmApp app, SchedulerRequestKey key) {
    if (app.updates.remove(allocationId(key.getContainerToUpdate())) != null) {
      send(app, key,
          new LmWords().add(Resources.none()).add(LmCore.count(LmCore.ANYWHERE, 0, false)), null);
    }
  }

  private void send(LmApp app, SchedulerRequestKey key, LmWords words, LmRules rules) {
    mirror.core.ask(app.id, key.getPriority().getPriority(),
        allocationId(key.getContainerToUpdate()), 0, words, rules);
  }

  /** The core has let a container grow. Context: S and A. */
  void commit(LmApp app, LmNode node, long coreId) {
    RMContainer container = node.container(coreId);
    SchedulerRequestKey key = LmResizes.waiting(app.attempt, container.getContainerId());
    if (key == null || !grow(app, node, key)) {
      mirror.supervisor.takenBack.incrementAndGet();
      if (key != null) {
        mirror.asks.markStale(app, key);
      }
    }
    book(node, container);
  }

  private boolean grow(LmApp app, LmNode node, SchedulerRequestKey key) {
    Resource more = app.attempt.getPendingAsk(key, ResourceRequest.ANY).getPerAllocationResource();
    if (!mirror.host.fits(more, node.hadoop)) {
      return false;
    }
    boolean named =
        app.attempt.getAppSchedulingInfo().checkAllocation(NodeType.NODE_LOCAL, node.hadoop, key);
    NodeType type = named ? NodeType.NODE_LOCAL : NodeType.OFF_SWITCH;
    mirror.host.commit(app.attempt, node.hadoop, key, type, more);
    mirror.resizes.apply(app.attempt);
    return true;
  }
}
