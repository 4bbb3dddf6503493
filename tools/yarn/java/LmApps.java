// SPDX-License-Identifier: Apache-2.0
package org.apache.hadoop.yarn.server.resourcemanager.scheduler.leftmost;

import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.IntConsumer;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import org.apache.hadoop.yarn.api.records.ApplicationId;
import org.apache.hadoop.yarn.server.resourcemanager.rmcontainer.RMContainer;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.SchedulerApplicationAttempt;

/** The applications that have a live attempt. Hadoop decides which of them may run. */
final class LmApps {
  /** Where the stand-in owner of containers that have outlived theirs lives, for an instant. */
  private static final String NOBODYS_QUEUE = "root" + LmQueue.UNLISTED;

  private final LmMirror mirror;

  /** Changed under S, and read by any thread. */
  private final Map<ApplicationId, LmApp> byName = new ConcurrentHashMap<>();

  private final LmSlots<LmApp> byId = new LmSlots<>();

  /** Those that Hadoop has yet to let run. */
  private final Set<LmApp> held = new HashSet<>();

  LmApps(LmMirror mirror) {
    this.mirror = mirror;
  }

  /** Context: any. */
  LmApp get(ApplicationId name) {
    return byName.get(name);
  }

  LmApp get(long id) {
    return byId.get(id);
  }

  /** Context: any. */
  Collection<LmApp> all() {
    return byName.values();
  }

  /** Null if the container has ended or is between attempts, and so only lingers. */
  LmApp owner(RMContainer container) {
    LmApp app = get(container.getApplicationAttemptId().getApplicationId());
    boolean live = app != null && app.attempt.getRMContainer(container.getContainerId()) != null;
    return live ? app : null;
  }

  /** The live attempts in Hadoop's books. Context: any. */
  List<SchedulerApplicationAttempt> inHadoop() {
    List<SchedulerApplicationAttempt> attempts = new ArrayList<>();
    mirror.scheduler.getSchedulerApplications().values().forEach(app -> {
      SchedulerApplicationAttempt attempt = app.getCurrentAppAttempt();
      if (attempt != null && !attempt.isStopped()) {
        attempts.add(attempt);
      }
    });
    return attempts;
  }

  void add(SchedulerApplicationAttempt attempt, boolean waits) {
    LmHost host = mirror.host;
    LmApp app = new LmApp(byId.free(), attempt, host, mirror.partitions);
    ApplicationId name = attempt.getApplicationId();
    LmTags tags = new LmTags(mirror.submitted(attempt));
    byte[] texts = LmText.pack(mirror.queues.require(attempt.getQueue()),
        LmText.asName(String.valueOf(attempt.getUser())), name.toString(), tags.kind);
    app.unseenWorkers = gangIsOver(attempt) ? 0 : tags.gang;
    app.gang = tags.gang > 0;
    app.held = waits;
    mirror.tick();
    mirror.core.addApp(
        app.id, texts, host.priority(attempt), waits, app.unseenWorkers, tags.limitMs);
    byId.set(app.id, app);
    byName.put(name, app);
    if (waits) {
      held.add(app);
    }
  }

  /** The core knows by a recovered worker that a gang has started. This one has none left. */
  private boolean gangIsOver(SchedulerApplicationAttempt attempt) {
    return mirror.supervisor.startedGangs.contains(attempt)
        && attempt.getLiveContainers().stream().allMatch(RMContainer::isAMContainer);
  }

  void remove(ApplicationId name) {
    LmApp app = byName.remove(name);
    if (app != null) {
      app.locked(() -> app.gone = true);
      byId.set(app.id, null);
      held.remove(app);
      mirror.diagnostics.clear(app);
      mirror.core.removeApp(app.id);
    }
  }

  /** Lends a step the id of an application that then leaves, so that its containers linger. */
  void asNobody(IntConsumer step) {
    int id = byId.free();
    mirror.core.addApp(id, LmText.pack(NOBODYS_QUEUE, "", "", ""), 0, true, 0, 0);
    step.accept(id);
    mirror.core.removeApp(id);
  }

  void moved(ApplicationId name) {
    LmApp app = get(name);
    if (app != null) {
      mirror.core.moveApp(app.id, LmText.pack(mirror.queues.require(app.attempt.getQueue())));
      copyPriority(app);
      if (!app.held && mirror.host.held().test(app.attempt)) {
        app.held = held.add(app);
        copyHold(app);
      }
    }
    releaseHeld();
  }

  void copyPriority(LmApp app) {
    if (!app.gone) {
      mirror.core.setPriority(app.id, mirror.host.priority(app.attempt));
    }
  }

  private void copyHold(LmApp app) {
    mirror.core.holdApp(app.id, app.held);
  }

  /** Hadoop lets applications run after many kinds of event, and does not say which. */
  void releaseHeld() {
    if (held.isEmpty()) {
      return;
    }
    Predicate<SchedulerApplicationAttempt> stillHeld = mirror.host.held();
    for (Iterator<LmApp> each = held.iterator(); each.hasNext();) {
      LmApp app = each.next();
      if (!stillHeld.test(app.attempt)) {
        app.held = false;
        copyHold(app);
        each.remove();
      }
    }
  }

  /** Tells each its limit, and its place in the line behind that. Context: a pass, without S. */
  void explainHeld() {
    Map<LmApp, Long> ranks = new HashMap<>();

    // They are read once, since a sort throws if its keys change.
    all()
        .stream()
        .filter(app -> app.held)
        .forEach(app -> ranks.put(app, mirror.host.rankInLine(app.attempt)));
    ranks.keySet()
        .stream()
        .sorted(Comparator.comparing((LmApp app) -> ranks.get(app))
                    .thenComparing(app -> app.attempt.getApplicationId()))
        .collect(Collectors.groupingBy(app -> mirror.host.limitOf(app.attempt)))
        .forEach((limit, line) -> {
          for (int i = 0; i < line.size(); i++) {
            line.get(i).heldBecause =
                limit + " It is number " + (i + 1) + " of " + line.size() + " in line.";
          }
        });
  }
}
