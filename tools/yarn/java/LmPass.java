// SPDX-License-Identifier: Apache-2.0
package org.apache.hadoop.yarn.server.resourcemanager.scheduler.fair;

import java.util.Collection;
import org.apache.hadoop.yarn.server.resourcemanager.rmcontainer.RMContainer;
import org.apache.hadoop.yarn.server.resourcemanager.rmcontainer.RMContainerEventType;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.SchedulerApplicationAttempt;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.SchedulerUtils;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * An update pass: runs the core's, acts on its notices, and shows its shares in Hadoop's books.
 * Context: one at a time. It takes S only for moments, so that heartbeats go on.
 */
final class LmPass {
  private static final Logger LOG = LoggerFactory.getLogger(LeftmostScheduler.class);

  /** Figures that are only for show are refreshed at this many applications a pass, on average, */
  private static final int SHOWN_A_PASS = 100;

  /** but after this many passes at the latest. */
  private static final int MOST_PASSES_UNSHOWN = 20;

  /** An explanation may look at every node, so each refresh gives only so many. */
  private static final int MOST_EXPLAINED = 64;

  private final LmMirror mirror;
  private final long[] words = new long[LmCore.STATS_WORDS];
  private int passesUnshown;

  LmPass(LmMirror mirror) {
    this.mirror = mirror;
  }

  void run() {
    LeftmostScheduler scheduler = mirror.scheduler;
    long start = scheduler.getClock().getTime();
    Collection<FSQueue> queues = scheduler.getQueueManager().getQueues();
    boolean differ = mirror.queues.differ(queues);
    scheduler.locked(() -> {
      mirror.catchUp();
      if (differ) {
        mirror.queues.push();
      }
      mirror.showAvailable();
    });
    mirror.tick();
    mirror.core.update();
    queues.forEach(this::showShares);
    scheduler.locked(this::takeNotices);
    if (++passesUnshown >= Math.min(mirror.apps.all().size() / SHOWN_A_PASS, MOST_PASSES_UNSHOWN)) {
      passesUnshown = 0;
      showApps();
    }
    relayLog();
    scheduler.setUpdateInterval(mirror.knobs.updateIntervalMs(scheduler.getConf()));
    scheduler.fsOpDurations.addUpdateThreadRunDuration(scheduler.getClock().getTime() - start);
  }

  /** Hadoop computes each master's headroom from its queue's fair share. */
  private void showShares(FSQueue queue) {
    if (!mirror.core.queueShares(LmText.pack(queue.getName()), words)) {
      return;
    }
    queue.setFairShare(LmWords.resource(words, 0));
    if (queue instanceof FSLeafQueue && queue.getMaxAMShare() >= 0) {
      queue.getMetrics().setMaxAMShare(LmWords.resource(words, LmCore.RESOURCES));
    }
  }

  private void showApps() {
    mirror.scheduler.getQueueManager().getRootQueue().updateDemand();
    int explained = 0;
    for (LmApp app : mirror.apps.all()) {
      if (!mirror.core.appStats(app.id, words)) {
        continue;
      }
      app.attempt.setFairShare(LmWords.resource(words, LmCore.STATS_ROOM));
      boolean waitsForMaster = app.needsMaster() && words[LmCore.STATS_PENDING] > 0;
      if (waitsForMaster && words[LmCore.STATS_RUNNABLE] != 0 && explained++ < MOST_EXPLAINED) {
        app.attempt.updateAMContainerDiagnostics(
            SchedulerApplicationAttempt.AMState.INACTIVATED, explain(app));
      }
    }
  }

  private String explain(LmApp app) {
    return LmText.text(mirror.core.explain(app.id));
  }

  /** Context: S. */
  private void takeNotices() {
    while (mirror.core.poll(words)) {
      LmApp app = mirror.apps.get(words[1]);
      LmNode node = mirror.nodes.get(words[3]);
      if (app != null) {
        act((int) words[0], app, node == null ? null : node.container(words[2]));
      }
    }
  }

  /** The container, which may be null, may have ended since the core decided. */
  private void act(int notice, LmApp app, RMContainer container) {
    boolean live = container != null && mirror.apps.owner(container) == app;
    if (notice == LmCore.NOTICE_WARN && live) {
      LOG.info("Preempting {} from queue {}", container, app.attempt.getQueueName());
      app.attempt.trackContainerForPreemption(container);
    } else if (notice == LmCore.NOTICE_KILL && live) {
      LOG.info("Killing {} for preemption", container);
      mirror.scheduler.completedContainer(container,
          SchedulerUtils.createPreemptedContainerStatus(
              container.getContainerId(), SchedulerUtils.PREEMPTED_CONTAINER),
          RMContainerEventType.KILL);
    } else if (notice == LmCore.NOTICE_GANG_BROKEN) {
      LOG.info("The gang of {} has lost a member", app.attempt.getApplicationId());
    } else if (notice == LmCore.NOTICE_GANG_REFUSED) {
      LOG.warn("The gang of {} cannot start: {}", app.attempt.getApplicationId(), explain(app));
    }
  }

  private void relayLog() {
    for (String line : LmText.text(mirror.core.takeLog()).split("\n")) {
      if (!line.isEmpty()) {
        LOG.warn("leftmost: {}", line);
      }
    }
  }
}
