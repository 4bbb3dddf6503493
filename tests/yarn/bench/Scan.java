// SPDX-License-Identifier: Apache-2.0
package org.apache.hadoop.yarn.server.resourcemanager.scheduler.fair;

import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.apache.hadoop.yarn.api.records.ResourceRequest;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.SchedulerApplicationAttempt;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.SchedulerNode;

/**
 * The reference for the schedule, whatever it costs. Of all applications that want the node, it
 * takes the one whose own containers plus its queue's are fewest.
 *
 * <p>Hosts that one call added together may be replicas of one task. After a grant on one of them
 * they come last, until the master has had the container and withdrawn the rest: two calls later.
 */
final class Scan extends Chooser {
  private final Map<String, Map<SchedulerApplicationAttempt, Batch>> wanted = new HashMap<>();
  private final Map<SchedulerApplicationAttempt, Integer> calls = new HashMap<>();

  /** The hosts that one call added. */
  private final class Batch {
    final SchedulerApplicationAttempt attempt;
    int doubtfulUntilCall;

    Batch(SchedulerApplicationAttempt attempt) {
      this.attempt = attempt;
    }

    boolean isDoubtful() {
      return calls.get(attempt) < doubtfulUntilCall;
    }

    long heldMb() {
      return attempt.getCurrentConsumption().getMemorySize()
          + attempt.getQueue().getMetrics().getAllocatedMB();
    }
  }

  Scan(List<SimNode> nodes) {
    nodes.forEach(node -> addHost(node.id.getHost()));
  }

  @Override
  public void addHost(String host) {
    wanted.put(host, new LinkedHashMap<>());
  }

  @Override
  public void asked(SchedulerApplicationAttempt attempt, List<ResourceRequest> asks) {
    calls.merge(attempt, 1, Integer::sum);
    Batch batch = new Batch(attempt);
    for (ResourceRequest ask : asks) {
      Map<SchedulerApplicationAttempt, Batch> askers = wanted.get(ask.getResourceName());
      ResourceRequest before = counts(attempt).get(ask.getResourceName());
      if (askers == null) {
        continue;
      }
      if (ask.getNumContainers() == 0) {
        askers.remove(attempt);
      } else if (before == null || ask.getNumContainers() > before.getNumContainers()) {
        askers.put(attempt, batch);
      }
    }
  }

  @Override
  public SchedulerApplicationAttempt next(SchedulerNode node) {
    Batch best = wanted.get(node.getNodeName())
                     .values()
                     .stream()
                     .filter(batch -> wants(batch.attempt, node))
                     .min(Comparator.comparing(Batch::isDoubtful).thenComparingLong(Batch::heldMb))
                     .orElse(null);
    if (best == null) {
      return null;
    }
    best.doubtfulUntilCall = calls.get(best.attempt) + 2;
    return best.attempt;
  }
}
