// SPDX-License-Identifier: Apache-2.0
package org.apache.hadoop.yarn.server.resourcemanager.scheduler.leftmost;

import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import org.apache.hadoop.yarn.api.records.ApplicationId;
import org.apache.hadoop.yarn.api.records.NodeId;
import org.apache.hadoop.yarn.api.records.Resource;
import org.apache.hadoop.yarn.api.records.ResourceRequest;
import org.apache.hadoop.yarn.server.resourcemanager.rmcontainer.RMContainer;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.SchedulerApplicationAttempt;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.SchedulerNode;
import org.apache.hadoop.yarn.server.scheduler.SchedulerRequestKey;
import org.apache.hadoop.yarn.util.resource.Resources;

/**
 * Compares the core's books with Hadoop's. Usage is recounted from Hadoop's nodes, since its
 * queues' totals are known to drift.
 *
 * <p>Context: S, and no master is asking.
 */
final class LmAudit {
  /** What Hadoop's nodes hold for one application. */
  private static final class Holding {
    final Resource used = Resource.newInstance(0, 0);
    long containers;
  }

  private final LmMirror mirror;
  private final long[] stats = new long[LmCore.STATS_WORDS];
  private final Map<LmApp, Holding> holdings = new HashMap<>();

  /** The first one found. */
  private String mismatch = "";

  private LmAudit(LmMirror mirror) {
    this.mirror = mirror;
  }

  /** Empty if the books agree. */
  static String mismatch(LmMirror mirror) {
    mirror.catchUp();
    mirror.apps.releaseHeld();
    String fault = LmText.text(mirror.core.verify());
    return fault.isEmpty() ? new LmAudit(mirror).compare() : "the core's own check: " + fault;
  }

  private String compare() {
    List<SchedulerNode> nodes = mirror.nodes.inHadoop();
    List<SchedulerApplicationAttempt> attempts = mirror.apps.inHadoop();
    Predicate<SchedulerApplicationAttempt> held = mirror.host.held();
    mirror.core.totals(stats);
    expect("the cluster", "nodes", nodes.size(), stats[LmCore.TOTAL_NODES]);
    expect("the cluster", "applications", attempts.size(), stats[LmCore.TOTAL_APPS]);
    nodes.forEach(this::compare);
    attempts.forEach(attempt -> compare(attempt, held.test(attempt)));
    return mismatch;
  }

  private void compare(SchedulerNode hadoop) {
    NodeId name = hadoop.getNodeID();
    LmNode node = mirror.nodes.get(name);
    if (node == null) {
      differ(name, "existence", true, false);
      return;
    }
    if (!node.partition.equals(mirror.host.partitionOf(hadoop))) {
      differ(name, "label", hadoop.getPartition(), node.partition);
    }
    mirror.core.nodeStats(node.id, stats);
    expect(name, "containers", hadoop.getNumContainers(), stats[LmCore.STATS_CONTAINERS]);
    expect(name, "usage", hadoop.getAllocatedResource(), LmCore.STATS_USED);
    expect(name, "capacity", mirror.supervisor.extraRoom.ownSize(hadoop), LmCore.STATS_ROOM);
    for (RMContainer container : hadoop.getCopiedListOfRunningContainers()) {
      LmApp app = mirror.apps.owner(container);
      if (app != null && LmNodes.takesRoom(container)) {
        Holding holding = holdings.computeIfAbsent(app, unused -> new Holding());
        Resources.addTo(holding.used, container.getAllocatedResource());
        holding.containers++;
      }
    }
  }

  private void compare(SchedulerApplicationAttempt attempt, boolean held) {
    ApplicationId name = attempt.getApplicationId();
    LmApp app = mirror.apps.get(name);
    if (app == null || app.attempt != attempt || !mirror.core.appStats(app.id, stats)) {
      differ(name, "existence", true, false);
      return;
    }
    Holding holding = holdings.computeIfAbsent(app, unused -> new Holding());
    expect(name, "containers", holding.containers, stats[LmCore.STATS_CONTAINERS]);
    expect(name, "usage", holding.used, LmCore.STATS_USED);
    // A knob's limit on running applications is the core's own affair.
    boolean coreHolds = stats[LmCore.STATS_RUNNABLE] == 0
        && (held || LmText.text(mirror.core.reason(app.id)).equals("held"));
    expect(name, "holds", held ? 1 : 0, coreHolds ? 1 : 0);
    expect(name, "pending containers", pending(app), stats[LmCore.STATS_PENDING]);
    String queue = LmText.text(mirror.core.queueOf(app.id));
    if (!queue.equals(mirror.host.fullName(attempt.getQueue()))
        && !queue.endsWith(LmQueue.UNLISTED)) {
      differ(name, "queue", mirror.host.fullName(attempt.getQueue()), queue);
    }
  }

  /** A container that waits to grow is no pending container to the core. */
  private static long pending(LmApp app) {
    long pending = 0;
    // Hadoop's order of priorities overflows at the extremes, and it may then list a key twice.
    for (SchedulerRequestKey key : new HashSet<>(app.attempt.getSchedulerKeys())) {
      ResourceRequest anywhere = app.counts(key).get(ResourceRequest.ANY);
      if (anywhere != null
          && (key.getContainerToUpdate() == null || app.updates.containsValue(key))) {
        pending += anywhere.getNumContainers();
      }
    }
    return pending;
  }

  private void expect(Object subject, String what, long hadoop, long core) {
    if (hadoop != core) {
      differ(subject, what, hadoop, core);
    }
  }

  private void expect(Object subject, String what, Resource hadoop, int at) {
    if (!LmWords.same(mirror.host.counted(hadoop), stats, at)) {
      differ(subject, what, hadoop, LmWords.resource(stats, at));
    }
  }

  private void differ(Object subject, String what, Object hadoop, Object core) {
    if (mismatch.isEmpty()) {
      mismatch = subject + ", " + what + ": " + hadoop + " in Hadoop, " + core + " in the core";
    }
  }
}
