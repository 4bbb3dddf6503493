// SPDX-License-Identifier: Apache-2.0
package org.apache.hadoop.yarn.server.resourcemanager.scheduler.leftmost;

import java.util.Comparator;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Predicate;
import org.apache.hadoop.yarn.api.records.ApplicationAttemptId;
import org.apache.hadoop.yarn.api.records.ContainerStatus;
import org.apache.hadoop.yarn.api.records.NodeId;
import org.apache.hadoop.yarn.api.records.Resource;
import org.apache.hadoop.yarn.api.records.ResourceInformation;
import org.apache.hadoop.yarn.server.resourcemanager.rmapp.RMApp;
import org.apache.hadoop.yarn.server.resourcemanager.rmcontainer.RMContainer;
import org.apache.hadoop.yarn.server.resourcemanager.rmcontainer.RMContainerEventType;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.AbstractYarnScheduler;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.SchedulerApplicationAttempt;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.event.AppAttemptRemovedSchedulerEvent;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.event.AppRemovedSchedulerEvent;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.event.NodeAddedSchedulerEvent;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.event.NodeAttributesUpdateSchedulerEvent;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.event.NodeLabelsUpdateSchedulerEvent;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.event.NodeRemovedSchedulerEvent;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.event.SchedulerEvent;
import org.apache.hadoop.yarn.server.scheduler.SchedulerRequestKey;
import org.apache.hadoop.yarn.util.resource.ResourceUtils;

/**
 * One core, and the tables that tie its numbers to Hadoop's objects. It holds nothing that Hadoop's
 * books do not, so it can be dropped at any time and loaded again from them.
 *
 * <p>Context: S, for every method here and in its parts that does not say otherwise.
 */
final class LmMirror {
  final LmHost host;
  final AbstractYarnScheduler<?, ?> scheduler;
  final LmSupervisor supervisor;
  final LmResizes resizes;
  final LmCore core = new LmCore();
  final LmPlaces places = new LmPlaces(core);
  final LmKnobs knobs = new LmKnobs(core);
  final LmQueues queues = new LmQueues(this);
  final LmPartitions partitions = new LmPartitions(this);
  final LmNodes nodes = new LmNodes(this);
  final LmApps apps = new LmApps(this);
  final LmAsks asks = new LmAsks(this);
  final LmConstraints constraints = new LmConstraints(this);
  final LmGrowth growth = new LmGrowth(this);
  final LmHeartbeat heartbeat = new LmHeartbeat(this);
  final LmNotices notices = new LmNotices(this);
  final LmDiagnostics diagnostics = new LmDiagnostics(this);
  final LmUsage usage = new LmUsage(this);
  final LmPass pass = new LmPass(this);

  /** The supervisor, and each thread inside. The last to leave frees the core. */
  private final AtomicInteger users = new AtomicInteger(1);

  /** This object's monitor guards both: Hadoop's clock when last read, and the core's. */
  private volatile long lastReadMs;
  private long elapsedMs;

  LmMirror(LmHost host, LmSupervisor supervisor, LmResizes resizes) {
    this.host = host;
    this.supervisor = supervisor;
    this.resizes = resizes;
    scheduler = host.scheduler;
    lastReadMs = scheduler.getClock().getTime();
  }

  /** Context: any. Returns false if the core has been freed. */
  boolean enter() {
    return users.getAndUpdate(n -> n == 0 ? 0 : n + 1) != 0;
  }

  /** Context: any. */
  void leave() {
    if (users.decrementAndGet() == 0) {
      core.destroy();
    }
  }

  /** Context: S, and no master is asking. */
  void load(LmControl control) {
    defineResources();
    queues.push();
    host.labels().forEach(partitions::define);
    control.restore(this);
    List<SchedulerApplicationAttempt> attempts = apps.inHadoop();
    Predicate<SchedulerApplicationAttempt> held = host.held();
    attempts.sort(Comparator.comparing(SchedulerApplicationAttempt::getApplicationId));
    for (SchedulerApplicationAttempt attempt : attempts) {
      resizes.applyIfAny(attempt);
      apps.add(attempt, held.test(attempt));
    }
    nodes.inHadoop().forEach(nodes::add);
    for (SchedulerApplicationAttempt attempt : attempts) {
      asks.copyAll(apps.get(attempt.getApplicationId()));
    }
    relayLog();
  }

  /** Takes back what it has told masters and users, before it is dropped. Context: any. */
  void retract() {
    notices.spareAll();
    apps.all().forEach(diagnostics::clear);
  }

  /** Context: any. */
  void relayLog() {
    for (String line : LmText.text(core.takeLog()).split("\n")) {
      if (!line.isEmpty()) {
        LmHost.LOG.warn("leftmost: {}", line);
      }
    }
  }

  /** Context: any. Null if Hadoop has forgotten it. */
  RMApp submitted(SchedulerApplicationAttempt attempt) {
    return host.context().getRMApps().get(attempt.getApplicationId());
  }

  /** Context: any. A size as the core counts it. */
  long[] words(Resource size) {
    return LmWords.of(host.counted(size));
  }

  /** Both sides then number the resources alike. */
  private void defineResources() {
    ResourceInformation[] types = ResourceUtils.getResourceTypesArray();
    if (types.length > LmCore.RESOURCES) {
      throw new IllegalStateException(
          "the cluster has " + types.length + " resource types; the most is " + LmCore.RESOURCES);
    }
    for (int i = 0; i < types.length; i++) {
      if (core.defineResource(LmText.pack(types[i].getName())) != i) {
        throw new IllegalStateException("the resource " + types[i].getName() + " is out of order");
      }
    }
  }

  /** Context: any. Hadoop's clock is the wall's: the core's runs on when that is set back. */
  void tick() {
    if (scheduler.getClock().getTime() != lastReadMs) {
      synchronized (this) {
        long now = scheduler.getClock().getTime();
        elapsedMs += Math.max(0, now - lastReadMs);
        lastReadMs = now;
        core.setTime(elapsedMs);
      }
    }
  }

  /** Takes in what has no hook: a change to the queues, and asks that Hadoop restored. */
  void catchUp() {
    if (queues.reloaded()) {
      queues.push();
      apps.releaseHeld();
    }
    asks.copyStale();
  }

  /** Follows the events that Hadoop handles in private methods. */
  void handled(SchedulerEvent event) {
    switch (event.getType()) {
      case NODE_ADDED:
        NodeId added = ((NodeAddedSchedulerEvent) event).getAddedRMNode().getNodeID();
        nodes.follow(added);
        break;
      case NODE_LABELS_UPDATE:
        ((NodeLabelsUpdateSchedulerEvent) event)
            .getUpdatedNodeToLabels()
            .keySet()
            .forEach(nodes::follow);
        break;
      case NODE_ATTRIBUTES_UPDATE:
        ((NodeAttributesUpdateSchedulerEvent) event)
            .getUpdatedNodeToAttributes()
            .keySet()
            .forEach(constraints::attributesChanged);
        break;
      case NODE_REMOVED:
        nodes.remove(((NodeRemovedSchedulerEvent) event).getRemovedRMNode().getNodeID());
        break;
      case APP_ATTEMPT_REMOVED:
        ApplicationAttemptId attempt =
            ((AppAttemptRemovedSchedulerEvent) event).getApplicationAttemptID();
        apps.remove(attempt.getApplicationId());
        apps.releaseHeld();
        break;
      case APP_REMOVED:
        apps.remove(((AppRemovedSchedulerEvent) event).getApplicationID());
        break;
      default:
        break;
    }
  }

  /** Between attempts, containers that were kept only linger. Now they have an owner again. */
  void addAttempt(SchedulerApplicationAttempt attempt) {
    apps.remove(attempt.getApplicationId());
    apps.add(attempt, host.held().test(attempt));
    apps.releaseHeld();
    attempt.getLiveContainers().forEach(nodes::rebook);
    asks.copyAll(apps.get(attempt.getApplicationId()));
  }

  void ended(RMContainer container, ContainerStatus status, RMContainerEventType event) {
    boolean reported = event == RMContainerEventType.FINISHED;
    tick();
    nodes.release(container, reported, reported ? LmUsage.outcome(status) : 0);
    LmApp app = apps.get(container.getApplicationAttemptId().getApplicationId());
    if (app == null) {
      return;
    }
    growth.recheck(app, container.getContainerId());
    if (container.getContainerRequest() != null) {
      // Its master never saw it, so Hadoop is about to ask for it again.
      asks.markStale(app, container.getAllocatedSchedulerKey());
    }
  }

  void grantedByHadoop(RMContainer container) {
    LmApp app = apps.owner(container);
    LmNode node = nodes.get(container.getNodeId());
    SchedulerRequestKey key = container.getAllocatedSchedulerKey();
    if (app != null) {
      resizes.applyIfAny(app.attempt);
      asks.markStale(app, key);
    }
    if (node != null) {
      nodes.reconcile(node);
    }
    if (key.getContainerToUpdate() != null) {
      growth.changed(key.getContainerToUpdate());
    }
  }
}
