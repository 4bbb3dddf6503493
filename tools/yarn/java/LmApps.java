// SPDX-License-Identifier: Apache-2.0
package org.apache.hadoop.yarn.server.resourcemanager.scheduler.fair;

import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashSet;
import java.util.IdentityHashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.IntConsumer;
import org.apache.hadoop.yarn.api.records.ApplicationId;
import org.apache.hadoop.yarn.api.records.ApplicationSubmissionContext;
import org.apache.hadoop.yarn.api.records.Priority;
import org.apache.hadoop.yarn.server.resourcemanager.rmapp.RMApp;
import org.apache.hadoop.yarn.server.resourcemanager.rmcontainer.RMContainer;

/** The applications that have a live attempt. Hadoop decides which of them may run. */
final class LmApps {
  /** Where the stand-in owner of containers that have outlived theirs lives, for an instant. */
  private static final String NOBODYS_QUEUE = "root.leftmost-lingering";

  private final LmMirror mirror;

  /** Changed under S, and read by any thread. */
  private final Map<ApplicationId, LmApp> byName = new ConcurrentHashMap<>();

  private final LmSlots<LmApp> byId = new LmSlots<>();

  /** Those that a running-application limit holds back. */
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

  /** The live attempts in Hadoop's books, oldest first. */
  List<FSAppAttempt> inHadoop() {
    List<FSAppAttempt> attempts = new ArrayList<>();
    mirror.scheduler.getSchedulerApplications().values().forEach(app -> {
      FSAppAttempt attempt = app.getCurrentAppAttempt();
      if (attempt != null && !attempt.isStopped()) {
        attempts.add(attempt);
      }
    });
    attempts.sort(Comparator.comparing(FSAppAttempt::getApplicationId));
    return attempts;
  }

  /** By identity: two attempts are equal if their ids are. */
  Set<FSAppAttempt> heldByHadoop() {
    Set<FSAppAttempt> attempts = Collections.newSetFromMap(new IdentityHashMap<>());
    attempts.addAll(mirror.scheduler.maxRunningEnforcer.usersNonRunnableApps.values());
    return attempts;
  }

  void add(FSAppAttempt attempt) {
    LmApp app = new LmApp(byId.free(), attempt);
    ApplicationId name = attempt.getApplicationId();
    RMApp submitted = mirror.scheduler.getRMContext().getRMApps().get(name);
    LmTags tags = new LmTags(submitted);
    boolean waits = mirror.scheduler.maxRunningEnforcer.usersNonRunnableApps.containsEntry(
        attempt.getUser(), attempt);
    byte[] texts = LmText.pack(mirror.queues.require(attempt.getQueue()),
        LmText.asName(String.valueOf(attempt.getUser())), name.toString(), tags.kind);
    app.unseenWorkers = gangIsOver(attempt) ? 0 : tags.gang;
    mirror.tick();
    mirror.core.addApp(app.id, texts, priority(submitted), waits, app.unseenWorkers, tags.limitMs);
    byId.set(app.id, app);
    byName.put(name, app);
    if (waits) {
      held.add(app);
    }
  }

  /** The core knows by a recovered worker that a gang has started. This one has none left. */
  private boolean gangIsOver(FSAppAttempt attempt) {
    return mirror.scheduler.supervisor.startedGangs.contains(attempt)
        && attempt.getLiveContainers().stream().allMatch(RMContainer::isAMContainer);
  }

  private static int priority(RMApp app) {
    ApplicationSubmissionContext context =
        app == null ? null : app.getApplicationSubmissionContext();
    Priority priority = context == null ? null : context.getPriority();
    return priority == null ? 0 : priority.getPriority();
  }

  void remove(ApplicationId name) {
    LmApp app = byName.remove(name);
    if (app != null) {
      app.locked(() -> app.gone = true);
      byId.set(app.id, null);
      held.remove(app);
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
    }
    releaseHeld();
  }

  void setPriority(ApplicationId name, Priority priority) {
    LmApp app = get(name);
    if (app != null) {
      mirror.core.setPriority(app.id, priority.getPriority());
    }
  }

  /** Hadoop lets applications run after a removal, a move or a reload, and does not say which. */
  void releaseHeld() {
    if (held.isEmpty()) {
      return;
    }
    Set<FSAppAttempt> stillHeld = heldByHadoop();
    for (Iterator<LmApp> each = held.iterator(); each.hasNext();) {
      LmApp app = each.next();
      if (!stillHeld.contains(app.attempt)) {
        mirror.core.holdApp(app.id, false);
        each.remove();
      }
    }
  }
}
