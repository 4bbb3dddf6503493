// SPDX-License-Identifier: Apache-2.0
package org.apache.hadoop.yarn.server.resourcemanager.scheduler.leftmost;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import org.apache.hadoop.yarn.api.records.ApplicationAttemptId;
import org.apache.hadoop.yarn.api.records.Container;
import org.apache.hadoop.yarn.api.records.NMToken;
import org.apache.hadoop.yarn.api.records.Resource;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.Allocation;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.SchedulerApplicationAttempt;
import org.apache.hadoop.yarn.util.resource.Resources;

/** Grants within a master's own call what it can have at nobody's cost. */
final class LmAtOnce {
  private final LmHost host;
  private final LmSupervisor supervisor;
  private final LmRecorder recorder;

  LmAtOnce(LmHost host, LmSupervisor supervisor, LmRecorder recorder) {
    this.host = host;
    this.supervisor = supervisor;
    this.recorder = recorder;
  }

  /** Returns stock's answer with those containers. Context: the core has the asks; no S, no A. */
  Allocation addTo(Allocation stock, ApplicationAttemptId id) {
    LmApp app = supervisor.peek(id.getApplicationId());
    if (app == null || !app.attempt.getApplicationAttemptId().equals(id)) {
      return stock;
    }
    SchedulerApplicationAttempt attempt = app.attempt;
    if (attempt.isWaitingForAMContainer()) {
      // Hadoop would drop this reply. It comes back for a master's container when told of it.
      grant(app);
      return stock;
    }
    boolean first = !app.answered;
    app.answered = true;
    if (!grant(app)) {
      return stock;
    }
    Allocation now = recorder.call(id, Collections.emptyList(), () -> collect(attempt));
    app.allowed = Resources.none(); // The grants have lowered it.
    supervisor.run(m -> LmHeadroom.limit(m, app, now));
    // Tez takes the headroom in its first reply for all that it can ever hold.
    Resource headroom = first ? stock.getResourceLimit() : now.getResourceLimit();
    return new Allocation(join(stock.getContainers(), now.getContainers()), headroom,
        stock.getStrictContainerPreemptions(), stock.getContainerPreemptions(),
        stock.getResourcePreemptions(), join(stock.getNMTokens(), now.getNMTokens()),
        stock.getIncreasedContainers(), stock.getDecreasedContainers(),
        stock.getPromotedContainers(), stock.getDemotedContainers(),
        stock.getPreviousAttemptContainers(), stock.getRejectedRequest());
  }

  /** Returns whether anything was granted. A master never queues behind the heartbeats for it. */
  private boolean grant(LmApp app) {
    if (app.held || app.attempt.getSchedulerKeys().isEmpty() || !host.lock().tryLock()) {
      return false;
    }
    try {
      boolean[] any = {false};
      supervisor.run(m -> any[0] = m.heartbeat.grantNow(app.attempt.getApplicationId()));
      return any[0];
    } finally {
      host.lock().unlock();
    }
  }

  /** Pulling a container makes its node's token. */
  private static Allocation collect(SchedulerApplicationAttempt attempt) {
    List<Container> containers = attempt.pullNewlyAllocatedContainers();
    List<NMToken> tokens = attempt.pullUpdatedNMTokens();
    Resource headroom = attempt.getHeadroom();
    attempt.setApplicationHeadroomForMetrics(headroom);
    return new Allocation(containers, headroom, null, null, null, tokens);
  }

  /** The first may be null, or shared with other replies. */
  private static <T> List<T> join(List<T> first, List<T> second) {
    List<T> both = first == null ? new ArrayList<>() : new ArrayList<>(first);
    both.addAll(second);
    return both;
  }
}
