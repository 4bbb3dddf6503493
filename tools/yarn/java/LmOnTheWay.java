// SPDX-License-Identifier: Apache-2.0
package org.apache.hadoop.yarn.server.resourcemanager.scheduler.leftmost;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.apache.hadoop.yarn.api.records.ApplicationId;
import org.apache.hadoop.yarn.api.records.Container;
import org.apache.hadoop.yarn.api.records.ContainerId;
import org.apache.hadoop.yarn.api.records.ResourceRequest;
import org.apache.hadoop.yarn.server.resourcemanager.rmcontainer.RMContainer;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.LmAttempts;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.SchedulerApplicationAttempt;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.common.ContainerRequest;
import org.apache.hadoop.yarn.server.scheduler.SchedulerRequestKey;

/**
 * The containers that were granted before a master's call, and that it hears of only in the reply.
 * Its counts are absolute and do not allow for them, so each would be granted a second time.
 */
final class LmOnTheWay {
  static final LmOnTheWay NONE = new LmOnTheWay();

  /** The counts that each has lowered. Hadoop forgets that when it hands the container over. */
  private final Map<ContainerId, List<ResourceRequest>> lowered = new HashMap<>();

  private LmOnTheWay() {}

  /** Context: before stock allocate(). */
  static LmOnTheWay to(SchedulerApplicationAttempt attempt) {
    List<RMContainer> undelivered = LmAttempts.undelivered(attempt);
    LmOnTheWay coming = undelivered.isEmpty() ? NONE : new LmOnTheWay();
    for (RMContainer container : undelivered) {
      ContainerRequest request = container.getContainerRequest();
      if (request != null && request.getResourceRequests() != null) {
        coming.lowered.put(container.getContainerId(), request.getResourceRequests());
      }
    }
    return coming;
  }

  /**
   * Lowers again the counts that the call has set. Only a container that is in the reply counts:
   * the master would wait for ever for one that has ended on its way.
   * Context: after stock allocate().
   */
  void subtract(
      LmMirror mirror, ApplicationId name, List<ResourceRequest> asks, List<Container> delivered) {
    LmApp app = mirror.apps.get(name);
    if (app != null && !mirror.knobs.get(LmKnobs.GRANT_ON_ASK).equals("0")) {
      app.locked(() -> subtract(app, asks, delivered));
    }
  }

  private void subtract(LmApp app, List<ResourceRequest> asks, List<Container> delivered) {
    if (app.gone) {
      return;
    }
    Map<SchedulerRequestKey, Map<String, Integer>> surplus = new HashMap<>();
    for (Container container : delivered) {
      List<ResourceRequest> counts = lowered.get(container.getId());
      RMContainer granted = app.attempt.getRMContainer(container.getId());

      if (counts != null && granted != null && stillSuits(app, granted)) {
        Map<String, Integer> places =
            surplus.computeIfAbsent(granted.getAllocatedSchedulerKey(), unused -> new HashMap<>());
        counts.forEach(was -> places.merge(was.getResourceName(), 1, Integer::sum));
      }
    }

    List<ResourceRequest> corrected = new ArrayList<>();
    for (ResourceRequest ask : asks) {
      SchedulerRequestKey key =
          app.key(ask.getPriority().getPriority(), ask.getAllocationRequestId());
      Map<String, Integer> places = surplus.get(key);
      Integer tooMany = places == null ? null : places.remove(ask.getResourceName());
      ResourceRequest count = tooMany == null ? null : app.counts(key).get(ask.getResourceName());
      if (count != null && count.getNumContainers() > 0) {
        ResourceRequest less = ResourceRequest.clone(count);
        less.setNumContainers(Math.max(count.getNumContainers() - tooMany, 0));
        corrected.add(less);
      }
    }
    if (!corrected.isEmpty()) {
      app.attempt.updateResourceRequests(corrected);
    }
  }

  /** A master that has changed its mind releases the container, and does not ask again. */
  private static boolean stillSuits(LmApp app, RMContainer container) {
    SchedulerRequestKey key = container.getAllocatedSchedulerKey();
    ResourceRequest anywhere = app.counts(key).get(ResourceRequest.ANY);

    return anywhere != null && app.constrained(key) == null && anywhere.getRelaxLocality()
        && anywhere.getCapability().equals(container.getAllocatedResource())
        && app.partition(key).equals(Objects.toString(container.getNodeLabelExpression(), ""))
        && !app.attempt.isPlaceBlacklisted(container.getNodeId().getHost());
  }
}
