// SPDX-License-Identifier: Apache-2.0
package org.apache.hadoop.yarn.server.resourcemanager.scheduler.leftmost;

import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * An update pass: runs the core's, acts on its notices, and shows its shares in Hadoop's books.
 * Context: one at a time. It takes S only for moments, so that heartbeats go on.
 */
final class LmPass {
  /** Figures that are only for show are refreshed at this many applications a pass, on average, */
  private static final int SHOWN_A_PASS = 100;

  /** but after this many passes at the latest. */
  private static final int MOST_PASSES_UNSHOWN = 20;

  /** By leaf, as last shown. Any thread may read it. */
  volatile Map<String, Long> longestWaits = Collections.emptyMap();

  private final LmMirror mirror;
  private final long[] words = new long[Math.max(LmCore.STATS_WORDS, 3 * LmCore.RESOURCES)];
  private int passesUnshown;

  LmPass(LmMirror mirror) {
    this.mirror = mirror;
  }

  void run() {
    LmHost host = mirror.host;
    long start = host.scheduler.getClock().getTime();
    List<LmQueue> queues = host.queues();
    boolean differ = mirror.queues.differ(queues);
    host.locked(() -> {
      mirror.partitions.refresh();
      mirror.catchUp();
      if (differ) {
        mirror.queues.push();
      }
      mirror.apps.releaseHeld();
      host.refresh();
    });
    mirror.tick();
    mirror.core.update();
    mirror.usage.show();
    queues.forEach(this::showShares);
    host.locked(mirror.notices::takeAll);
    if (++passesUnshown >= Math.min(mirror.apps.all().size() / SHOWN_A_PASS, MOST_PASSES_UNSHOWN)) {
      passesUnshown = 0;
      showApps();
    }
    mirror.relayLog();
    host.passed(host.scheduler.getClock().getTime() - start,
        mirror.knobs.updateIntervalMs(host.updateIntervalMs()));
  }

  private void showShares(LmQueue queue) {
    if (queue.partition.isEmpty() && mirror.core.queueShares(LmText.pack(queue.name), words)) {
      mirror.host.showShares(queue.hadoop, LmWords.resource(words, 0),
          LmWords.resource(words, LmCore.RESOURCES), LmWords.resource(words, 2 * LmCore.RESOURCES));
    }
  }

  private void showApps() {
    mirror.host.showDemand();
    List<LmApp> waiting = new ArrayList<>();
    Map<String, Long> longest = new HashMap<>();
    for (LmApp app : mirror.apps.all()) {
      if (!mirror.core.appStats(app.id, words)) {
        continue;
      }
      LmHeadroom.note(app, words);
      mirror.host.showShare(app.attempt, LmWords.resource(words, LmCore.STATS_ROOM));
      if (words[LmCore.STATS_PENDING] > 0) {
        waiting.add(app);
        longest.merge(mirror.host.fullName(app.attempt.getQueue()), words[LmCore.STATS_WAITING_MS],
            Math::max);
      } else {
        mirror.diagnostics.clear(app);
      }
    }
    longestWaits = longest;
    mirror.diagnostics.refresh(waiting);
  }
}
