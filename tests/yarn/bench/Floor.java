// SPDX-License-Identifier: Apache-2.0
package org.apache.hadoop.yarn.server.resourcemanager.scheduler.fair;

import java.util.HashMap;
import java.util.Iterator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.hadoop.yarn.api.records.ApplicationAttemptId;
import org.apache.hadoop.yarn.api.records.ContainerId;
import org.apache.hadoop.yarn.api.records.Priority;
import org.apache.hadoop.yarn.api.records.ResourceRequest;
import org.apache.hadoop.yarn.api.records.SchedulingRequest;
import org.apache.hadoop.yarn.server.api.protocolrecords.NMContainerStatus;
import org.apache.hadoop.yarn.server.resourcemanager.rmnode.RMNode;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.Allocation;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.ContainerUpdates;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.NodeType;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.common.PendingAsk;
import org.apache.hadoop.yarn.server.scheduler.SchedulerRequestKey;
import org.apache.hadoop.yarn.util.resource.Resources;

/**
 * The least that any scheduler inside FairScheduler can cost: it decides in O(1), serving each node
 * first come, first served, so that only Hadoop's books remain. It is not fair.
 */
public final class Floor extends FairScheduler {
  private static final SchedulerRequestKey KEY =
      new SchedulerRequestKey(Priority.newInstance(Job.PRIORITY), 0, null);

  /** Hands over to FairScheduler, which would take many minutes to fill the cluster itself. */
  boolean stock;

  private final Map<String, Set<FSAppAttempt>> waiting = new HashMap<>();

  @Override
  public Allocation allocate(ApplicationAttemptId id, List<ResourceRequest> asks,
      List<SchedulingRequest> schedulingRequests, List<ContainerId> releases, List<String> refused,
      List<String> allowed, ContainerUpdates updates) {
    if (!stock) {
      file(getSchedulerApp(id), asks);
    }
    return super.allocate(id, asks, schedulingRequests, releases, refused, allowed, updates);
  }

  private void file(FSAppAttempt attempt, List<ResourceRequest> asks) {
    for (ResourceRequest ask : asks) {
      Set<FSAppAttempt> line = waiting.get(ask.getResourceName());
      if (line != null && ask.getNumContainers() > 0) {
        line.add(attempt);
      } else if (line != null) {
        line.remove(attempt);
      }
    }
  }

  @Override
  public void update() {
    if (stock) {
      super.update();
    }
  }

  @Override
  public void recoverContainersOnNode(List<NMContainerStatus> reports, RMNode node) {
    waiting.put(node.getHostName(), new LinkedHashSet<>());
  }

  @Override
  void attemptScheduling(FSSchedulerNode node) {
    if (stock) {
      super.attemptScheduling(node);
      return;
    }
    boolean granted = false;
    while (Resources.fitsIn(Job.TASK, node.getUnallocatedResource())) {
      Iterator<FSAppAttempt> line = waiting.get(node.getNodeName()).iterator();
      if (!line.hasNext()) {
        break;
      }
      FSAppAttempt attempt = line.next();
      line.remove();
      if (attempt.getAppSchedulingInfo().checkAllocation(NodeType.NODE_LOCAL, node, KEY)) {
        node.allocateContainer(
            attempt.allocate(NodeType.NODE_LOCAL, node, KEY, new PendingAsk(Job.TASK, 1), null));
        granted = true;
      }
    }
    if (granted) {
      rootMetrics.setAvailableResourcesToQueue(
          Resources.subtract(getClusterResource(), rootMetrics.getAllocatedResources()));
    }
  }
}
