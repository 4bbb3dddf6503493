// SPDX-License-Identifier: Apache-2.0
package org.apache.hadoop.yarn.server.resourcemanager.scheduler.fair;

import java.io.IOException;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.security.UserGroupInformation;
import org.apache.hadoop.thirdparty.com.google.common.util.concurrent.SettableFuture;
import org.apache.hadoop.yarn.api.records.ApplicationAttemptId;
import org.apache.hadoop.yarn.api.records.ApplicationId;
import org.apache.hadoop.yarn.api.records.ContainerId;
import org.apache.hadoop.yarn.api.records.ContainerStatus;
import org.apache.hadoop.yarn.api.records.Priority;
import org.apache.hadoop.yarn.api.records.QueueInfo;
import org.apache.hadoop.yarn.api.records.Resource;
import org.apache.hadoop.yarn.api.records.ResourceOption;
import org.apache.hadoop.yarn.api.records.ResourceRequest;
import org.apache.hadoop.yarn.api.records.SchedulingRequest;
import org.apache.hadoop.yarn.exceptions.YarnException;
import org.apache.hadoop.yarn.server.resourcemanager.placement.ApplicationPlacementContext;
import org.apache.hadoop.yarn.server.resourcemanager.recovery.records.ApplicationStateData;
import org.apache.hadoop.yarn.server.resourcemanager.rmapp.RMApp;
import org.apache.hadoop.yarn.server.resourcemanager.rmcontainer.RMContainer;
import org.apache.hadoop.yarn.server.resourcemanager.rmcontainer.RMContainerEventType;
import org.apache.hadoop.yarn.server.resourcemanager.rmnode.RMNode;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.Allocation;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.ContainerUpdates;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.SchedulerApplicationAttempt;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.event.AppRemovedSchedulerEvent;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.event.ContainerExpiredSchedulerEvent;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.event.SchedulerEvent;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.event.SchedulerEventType;

/**
 * FairScheduler, with its decisions made by the leftmost core.
 *
 * <p>Hadoop keeps its own books, so that pages, ACLs and recovery work as they did and stock
 * scheduling can take over at any moment. This class is only the hooks: each lets Hadoop do its
 * part and then tells the {@link LmMirror}, if there is one.
 *
 * <p>Lock order: passLock, the supervisor's gate, the scheduler's lock (S), an attempt's (A), a
 * node's, the core's.
 */
public class LeftmostScheduler extends FairScheduler {
  private static final String AUTOCORRECT =
      "yarn.resourcemanager.scheduler.autocorrect.container.allocation";

  final LmSupervisor supervisor = new LmSupervisor(this);
  final LmResizes resizes = new LmResizes(this);

  /**
   * Attempts whose master is being asked for at this moment. Hadoop throws away the answer to that
   * call, and would then wait for ever for a container that was granted before it returned.
   */
  final Set<FSAppAttempt> askingForMaster = ConcurrentHashMap.newKeySet();

  /** A pass locks queues and then attempts without S, and a move does the reverse. */
  private final Object passLock = new Object();

  /** Stock allocate then takes S under A, which is safe only if S is held already. */
  private boolean autocorrect;

  @Override
  public void serviceInit(Configuration conf) throws Exception {
    autocorrect = conf.getBoolean(AUTOCORRECT, false);
    super.serviceInit(conf);
    supervisor.init(conf);
  }

  @Override
  public void serviceStart() throws Exception {
    supervisor.start();
    super.serviceStart();
  }

  @Override
  public void serviceStop() throws Exception {
    try {
      super.serviceStop();
    } finally {
      supervisor.stop();
    }
  }

  /** Runs a step under S. */
  void locked(Runnable step) {
    writeLock.lock();
    try {
      step.run();
    } finally {
      writeLock.unlock();
    }
  }

  /** The time between passes; 0 or less if Hadoop runs no update thread. */
  void setUpdateInterval(long ms) {
    updateInterval = ms;
  }

  void updateSoon() {
    triggerUpdate();
  }

  @Override
  void attemptScheduling(FSSchedulerNode node) {
    writeLock.lock();
    try {
      if (node == null || !supervisor.run(m -> m.heartbeat.run(node))) {
        super.attemptScheduling(node);
      }
    } finally {
      writeLock.unlock();
    }
  }

  /** It sorts every node every few milliseconds, to make up for heartbeats that grant little. */
  @Override
  @Deprecated
  void continuousSchedulingAttempt() throws InterruptedException {
    if (!supervisor.isEnabled()) {
      super.continuousSchedulingAttempt();
    }
  }

  @Override
  public void update() {
    synchronized (passLock) {
      if (supervisor.run(m -> m.pass.run())) {
        supervisor.auditIfDue();
      } else {
        super.update();
      }
    }
  }

  @Override
  public void handle(SchedulerEvent event) {
    if (event.getType() == SchedulerEventType.NODE_UPDATE) {
      super.handle(event);
      return;
    }
    locked(() -> {
      if (event instanceof ContainerExpiredSchedulerEvent
          && ((ContainerExpiredSchedulerEvent) event).isIncrease()) {
        rollBack(((ContainerExpiredSchedulerEvent) event).getContainerId());
        return;
      }
      super.handle(event);
      if (event instanceof AppRemovedSchedulerEvent) {
        resizes.forget(((AppRemovedSchedulerEvent) event).getApplicationID());
      }
      supervisor.run(m -> m.handled(event));
    });
  }

  @Override
  public void updateNodeResource(RMNode node, ResourceOption option) {
    locked(() -> {
      super.updateNodeResource(node, option);
      supervisor.run(m -> m.nodes.resize(node.getNodeID()));
    });
  }

  @Override
  protected void addApplication(ApplicationId id, String queue, String user, boolean recovering,
      ApplicationPlacementContext placement) {
    if (!recovering && placement != null && !LmAdmission.admit(this, id, queue)) {
      return;
    }
    locked(() -> {
      super.addApplication(id, queue, user, recovering, placement);
      // Hadoop forgets an earlier application with this id.
      supervisor.run(m -> m.apps.remove(id));
    });
  }

  @Override
  protected void addApplicationAttempt(
      ApplicationAttemptId id, boolean keepContainers, boolean recovering) {
    locked(() -> {
      super.addApplicationAttempt(id, keepContainers, recovering);
      resizes.forget(id.getApplicationId());
      supervisor.run(m -> m.addAttempt(getSchedulerApp(id)));
    });
  }

  @Override
  public void preValidateMoveApplication(ApplicationId id, String queue) throws YarnException {
    super.preValidateMoveApplication(id, queue);
    LmAdmission.checkOpen(this, queue);
  }

  @Override
  public String moveApplication(ApplicationId id, String queue) throws YarnException {
    synchronized (passLock) {
      writeLock.lock();
      try {
        LmAdmission.checkOpen(this, queue);
        String target = super.moveApplication(id, queue);
        supervisor.run(m -> m.apps.moved(id));
        return target;
      } finally {
        writeLock.unlock();
      }
    }
  }

  @Override
  public QueueInfo getQueueInfo(String queue, boolean children, boolean recursive)
      throws IOException {
    QueueInfo info = super.getQueueInfo(queue, children, recursive);
    supervisor.run(m -> m.knobs.showStates(info));
    return info;
  }

  @Override
  public Priority checkAndGetApplicationPriority(
      Priority wanted, UserGroupInformation user, String queue, ApplicationId id) {
    int most = getMaxClusterLevelAppPriority().getPriority();
    return Priority.newInstance(wanted == null ? 0 : Math.min(wanted.getPriority(), most));
  }

  @Override
  public Priority updateApplicationPriority(Priority wanted, ApplicationId id,
      SettableFuture<Object> stored, UserGroupInformation user) throws YarnException {
    RMApp app = rmContext.getRMApps().get(id);
    if (app == null || !applications.containsKey(id)) {
      throw new YarnException("Cannot set the priority of " + id + ": it is not being scheduled");
    }
    Priority priority = checkAndGetApplicationPriority(wanted, user, app.getQueue(), id);
    locked(() -> {
      app.getApplicationSubmissionContext().setPriority(priority);
      supervisor.run(m -> m.apps.setPriority(id, priority));
    });
    rmContext.getStateStore().updateApplicationStateSynchronously(stateOf(app), false, stored);
    return priority;
  }

  private static ApplicationStateData stateOf(RMApp app) {
    ApplicationStateData state = ApplicationStateData.newInstance(app.getSubmitTime(),
        app.getStartTime(), app.getApplicationSubmissionContext(), app.getUser(), app.getRealUser(),
        app.getCallerContext());
    state.setLaunchTime(app.getLaunchTime());
    state.setApplicationTimeouts(app.getApplicationTimeouts());
    return state;
  }

  @Override
  public Allocation allocate(ApplicationAttemptId id, List<ResourceRequest> asks,
      List<SchedulingRequest> schedulingRequests, List<ContainerId> releases, List<String> refused,
      List<String> allowed, ContainerUpdates updates) {
    checkComplete(asks);
    boolean resizing = resizes.concern(id.getApplicationId(), updates);
    boolean exclusive = resizing || autocorrect;
    FSAppAttempt attempt = asks.isEmpty() ? null : getSchedulerApp(id);
    boolean forMaster =
        attempt != null && LmApp.needsMaster(attempt) && askingForMaster.add(attempt);
    supervisor.asking.lock();
    if (exclusive) {
      writeLock.lock();
    }
    try {
      Allocation answer =
          super.allocate(id, asks, schedulingRequests, releases, refused, allowed, updates);
      return resizing ? resizes.deliver(id, answer) : answer;
    } finally {
      if (forMaster) {
        askingForMaster.remove(attempt);
      }
      try {
        supervisor.run(m -> m.asks.asked(id.getApplicationId(), asks, refused, allowed));
      } finally {
        if (exclusive) {
          writeLock.unlock();
        }
        supervisor.asking.unlock();
      }
    }
  }

  /** The protocol lets these be left out, and Hadoop would note half of such an ask. */
  private static void checkComplete(List<ResourceRequest> asks) {
    for (ResourceRequest ask : asks) {
      if (ask.getPriority() == null || ask.getResourceName() == null) {
        throw new IllegalArgumentException(
            "A resource request needs a priority and a resource name");
      }
    }
  }

  /** A master sends one size for all its places, so each run of equal sizes is rounded once. */
  @Override
  protected void normalizeResourceRequests(List<ResourceRequest> asks, String queue) {
    Resource most = asks.isEmpty() ? null : getMaximumResourceCapability(queue);
    Resource asked = null;
    Resource rounded = null;
    for (ResourceRequest ask : asks) {
      if (asked == null || !asked.equals(ask.getCapability())) {
        asked = ask.getCapability();
        rounded = getNormalizedResource(asked, most);
      }
      ask.setCapability(rounded);
    }
  }

  /** S also covers the ask that Hadoop restores afterwards, so a heartbeat finds it whole. */
  @Override
  public void completedContainer(
      RMContainer container, ContainerStatus status, RMContainerEventType event) {
    writeLock.lock();
    try {
      super.completedContainer(container, status, event);
    } finally {
      writeLock.unlock();
    }
  }

  /** Context: every path here holds S. */
  @Override
  protected void completedContainerInternal(
      RMContainer container, ContainerStatus status, RMContainerEventType event) {
    super.completedContainerInternal(container, status, event);
    resizes.withdraw(container.getContainerId());
    supervisor.run(m -> m.ended(container, status, event));
  }

  /** Context: allocate() holds S if there are any. */
  @Override
  protected void handleContainerUpdates(
      SchedulerApplicationAttempt attempt, ContainerUpdates updates) {
    List<ContainerId> targets = LmResizes.targets(updates);
    if (targets.isEmpty()) {
      return;
    }
    resizes.prepare(updates);
    super.handleContainerUpdates(attempt, updates);
    resizes.apply((FSAppAttempt) attempt);
    supervisor.run(m -> targets.forEach(m.growth::changed));
  }

  /** An increase that the master never used is undone. Stock kills the container. */
  private void rollBack(ContainerId id) {
    FSAppAttempt attempt = getCurrentAttemptForContainer(id);
    if (attempt != null) {
      resizes.withdraw(id);
      rollbackContainerUpdate(id);
      resizes.apply(attempt);
      supervisor.run(m -> m.growth.changed(id));
    }
  }

  /** Hadoop frees a resize's temporary container here. Under S it need not wait for an event. */
  @Override
  public void asyncContainerRelease(RMContainer temporary) {
    if (writeLock.isHeldByCurrentThread()) {
      resizes.release(temporary);
    } else {
      super.asyncContainerRelease(temporary);
    }
  }
}
