// SPDX-License-Identifier: Apache-2.0
package org.apache.hadoop.yarn.server.resourcemanager.scheduler.leftmost;

import java.util.HashSet;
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
 * Compares the core's books with Hadoop's, a few nodes or applications at a time.
 *
 * <p>Context: S, and no master is asking, for every method that does not say otherwise.
 */
final class LmAudit {
  private final LmMirror mirror;
  private final long[] stats = new long[LmCore.STATS_WORDS];

  /** Good for one slice. */
  private Predicate<SchedulerApplicationAttempt> held;

  /** The first one found. */
  private String mismatch = "";

  private LmAudit(LmMirror mirror) {
    this.mirror = mirror;
  }

  /** Empty if the books agree. Context: no A, and the gate if S is held. */
  static String mismatch(LmMirror mirror) {
    String fault = LmText.text(mirror.core.verify());

    return fault.isEmpty() ? new LmAudit(mirror).compare() : "the core's own check: " + fault;
  }

  /** Context: as for mismatch(). */
  private String compare() {
    slice(this::compareTotals);
    LmSlices.forEach(mirror, this::slice, mirror.nodes.inHadoop(), this::compare);
    LmSlices.forEach(mirror, this::slice, mirror.apps.inHadoop(), this::compare);
    return mismatch;
  }

  /** Context: as for mismatch(). */
  private void slice(Runnable step) {
    mirror.supervisor.quietly(() -> {
      if (mirror.supervisor.isCurrent(mirror)) {
        mirror.catchUp();
        held = mirror.host.held();
        step.run();
      }
    });
  }

  private void compareTotals() {
    mirror.core.totals(stats);
    expect(
        "the cluster", "nodes", mirror.scheduler.getNumClusterNodes(), stats[LmCore.TOTAL_NODES]);
    expect("the cluster", "applications", mirror.apps.inHadoop().size(), stats[LmCore.TOTAL_APPS]);
  }

  private void compare(SchedulerNode hadoop) {
    NodeId name = hadoop.getNodeID();
    LmNode node = mirror.nodes.get(name);

    if (mirror.scheduler.getSchedulerNode(name) != hadoop) {
      return;
    }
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
  }

  private void compare(SchedulerApplicationAttempt attempt) {
    ApplicationId name = attempt.getApplicationId();
    LmApp app = mirror.apps.get(name);

    if (attempt.isStopped()
        || mirror.scheduler.getApplicationAttempt(attempt.getApplicationAttemptId()) != attempt) {
      return;
    }
    boolean waits = held.test(attempt);
    if (app != null && app.held && !waits) {
      mirror.apps.releaseHeld();
    }
    if (app == null || app.attempt != attempt || !mirror.core.appStats(app.id, stats)) {
      differ(name, "existence", true, false);
      return;
    }
    if (attempt.getLiveContainersMap().size() != stats[LmCore.STATS_CONTAINERS]
        || !LmWords.same(mirror.host.counted(attempt.getAppAttemptResourceUsage().getAllUsed()),
            stats, LmCore.STATS_USED)) {
      recount(attempt);
    }
    // A knob's limit on running applications is the core's own affair.
    boolean coreHolds = stats[LmCore.STATS_RUNNABLE] == 0
        && (waits || LmText.text(mirror.core.reason(app.id)).equals("held"));
    expect(name, "holds", waits ? 1 : 0, coreHolds ? 1 : 0);
    expect(name, "pending containers", pending(app), stats[LmCore.STATS_PENDING]);

    String queue = LmText.text(mirror.core.queueOf(app.id));
    if (!queue.equals(mirror.host.fullName(attempt.getQueue()))
        && !queue.endsWith(LmQueue.UNLISTED)) {
      differ(name, "queue", mirror.host.fullName(attempt.getQueue()), queue);
    }
  }

  /** Hadoop's totals may drift, and include what takes no room. Its nodes have the last word. */
  private void recount(SchedulerApplicationAttempt attempt) {
    Resource used = Resource.newInstance(0, 0);
    long containers = 0;

    for (RMContainer container : attempt.getLiveContainers()) {
      SchedulerNode node = mirror.scheduler.getSchedulerNode(container.getNodeId());

      if (node != null && node.isValidContainer(container.getContainerId())
          && LmNodes.takesRoom(container)) {
        Resources.addTo(used, container.getAllocatedResource());
        containers++;
      }
    }
    expect(attempt.getApplicationId(), "containers", containers, stats[LmCore.STATS_CONTAINERS]);
    expect(attempt.getApplicationId(), "usage", used, LmCore.STATS_USED);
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
