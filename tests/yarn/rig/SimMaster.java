// SPDX-License-Identifier: Apache-2.0
package org.apache.hadoop.yarn.server.resourcemanager.scheduler.fair;

import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.hadoop.yarn.api.records.ApplicationAttemptId;
import org.apache.hadoop.yarn.api.records.Container;
import org.apache.hadoop.yarn.api.records.ContainerId;
import org.apache.hadoop.yarn.api.records.ContainerStatus;
import org.apache.hadoop.yarn.api.records.ContainerUpdateType;
import org.apache.hadoop.yarn.api.records.ExecutionTypeRequest;
import org.apache.hadoop.yarn.api.records.Priority;
import org.apache.hadoop.yarn.api.records.Resource;
import org.apache.hadoop.yarn.api.records.ResourceRequest;
import org.apache.hadoop.yarn.api.records.ResourceSizing;
import org.apache.hadoop.yarn.api.records.SchedulingRequest;
import org.apache.hadoop.yarn.api.records.UpdateContainerRequest;
import org.apache.hadoop.yarn.api.resource.PlacementConstraint.AbstractConstraint;
import org.apache.hadoop.yarn.server.resourcemanager.rmapp.attempt.RMAppAttempt;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.Allocation;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.ContainerUpdates;

/** An application's master. What it asks is sent at its next call. One thread at a time. */
final class SimMaster {
  final ApplicationAttemptId id;
  final RMAppAttempt attempt;

  /** The containers that it holds, as far as it has been told. */
  final Map<ContainerId, Container> held = new LinkedHashMap<>();

  final List<ContainerStatus> ended = new ArrayList<>();
  final Set<ContainerId> warned = new HashSet<>();
  final List<String> refused = new ArrayList<>();
  final List<String> allowed = new ArrayList<>();

  /** How long each container runs; negative if it is never launched. */
  long taskMs = Integer.MAX_VALUE;

  Resource headroom;

  private final Rig rig;
  private List<ResourceRequest> asks = new ArrayList<>();
  private List<SchedulingRequest> constrained = new ArrayList<>();
  private List<ContainerId> releases = new ArrayList<>();
  private ContainerUpdates updates = new ContainerUpdates();

  SimMaster(Rig rig, RMAppAttempt attempt) {
    this.rig = rig;
    this.attempt = attempt;
    id = attempt.getAppAttemptId();
  }

  static ResourceRequest request(int priority, String place, Resource size, int count) {
    return ResourceRequest.newInstance(
        Priority.newInstance(priority), place, size, count, true, "");
  }

  /** Sets a count for the next call. The caller may still adjust it. */
  ResourceRequest ask(int priority, String place, Resource size, int count) {
    asks.add(request(priority, place, size, count));
    return asks.get(asks.size() - 1);
  }

  /** Asks at once for containers anywhere. */
  SimMaster want(int count, int slots) {
    ask(1, ResourceRequest.ANY, Rig.slots(slots), count);
    call();
    return this;
  }

  /** Readies a request for containers of one slot, with these tags, where the constraint holds. */
  SchedulingRequest constrain(long id, int count, AbstractConstraint where, String... tags) {
    constrained.add(SchedulingRequest.newInstance(id, Priority.newInstance(1),
        ExecutionTypeRequest.newInstance(), Set.of(tags),
        ResourceSizing.newInstance(count, Rig.slots(1)), where.build()));
    return constrained.get(constrained.size() - 1);
  }

  /** Sends such a request at once. */
  SimMaster want(int count, AbstractConstraint where, String... tags) {
    constrain(1, count, where, tags);
    call();
    return this;
  }

  void release(ContainerId container) {
    held.remove(container);
    releases.add(container);
  }

  void update(ContainerId container, ContainerUpdateType type, Resource size) {
    UpdateContainerRequest request = UpdateContainerRequest.newInstance(
        held.get(container).getVersion(), container, type, size, null);
    Map<ContainerUpdateType, List<UpdateContainerRequest>> lists =
        Map.of(ContainerUpdateType.INCREASE_RESOURCE, updates.getIncreaseRequests(),
            ContainerUpdateType.DECREASE_RESOURCE, updates.getDecreaseRequests(),
            ContainerUpdateType.PROMOTE_EXECUTION_TYPE, updates.getPromotionRequests(),
            ContainerUpdateType.DEMOTE_EXECUTION_TYPE, updates.getDemotionRequests());
    lists.get(type).add(request);
  }

  ContainerId first() {
    return held.keySet().iterator().next();
  }

  /** Only the scheduler's part of a call. */
  Allocation allocate() {
    try {
      return rig.scheduler().allocate(id, asks, constrained, releases, refused, allowed, updates);
    } finally {
      asks = new ArrayList<>();
      constrained = new ArrayList<>();
      releases = new ArrayList<>();
      updates = new ContainerUpdates();
      refused.clear();
      allowed.clear();
    }
  }

  Allocation call() {
    Allocation answer = allocate();
    headroom = answer.getResourceLimit();
    for (Container container : answer.getContainers()) {
      held.put(container.getId(), container);
      if (taskMs >= 0) {
        rig.nodesById.get(container.getNodeId()).launch(container, rig.nowMs + taskMs);
      }
    }
    Stream
        .of(answer.getIncreasedContainers(), answer.getDecreasedContainers(),
            answer.getPromotedContainers(), answer.getDemotedContainers())
        .filter(Objects::nonNull)
        .flatMap(List::stream)
        .forEach(container -> held.replace(container.getId(), container));
    if (answer.getStrictContainerPreemptions() != null) {
      warned.addAll(answer.getStrictContainerPreemptions());
    }
    if (answer.getContainerPreemptions() != null) {
      warned.addAll(answer.getContainerPreemptions());
    }
    for (ContainerStatus status : attempt.pullJustFinishedContainers()) {
      held.remove(status.getContainerId());
      ended.add(status);
    }
    return answer;
  }
}
