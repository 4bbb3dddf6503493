// SPDX-License-Identifier: Apache-2.0
package org.apache.hadoop.yarn.server.resourcemanager.scheduler.fair;

import java.io.IOException;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.locks.ReentrantReadWriteLock;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.security.UserGroupInformation;
import org.apache.hadoop.thirdparty.com.google.common.util.concurrent.SettableFuture;
import org.apache.hadoop.yarn.api.records.ApplicationAttemptId;
import org.apache.hadoop.yarn.api.records.ApplicationId;
import org.apache.hadoop.yarn.api.records.ContainerId;
import org.apache.hadoop.yarn.api.records.ContainerStatus;
import org.apache.hadoop.yarn.api.records.Priority;
import org.apache.hadoop.yarn.api.records.QueueInfo;
import org.apache.hadoop.yarn.api.records.ResourceOption;
import org.apache.hadoop.yarn.api.records.ResourceRequest;
import org.apache.hadoop.yarn.api.records.SchedulingRequest;
import org.apache.hadoop.yarn.api.records.impl.pb.QueueInfoPBImpl;
import org.apache.hadoop.yarn.exceptions.YarnException;
import org.apache.hadoop.yarn.server.resourcemanager.RMContext;
import org.apache.hadoop.yarn.server.resourcemanager.placement.ApplicationPlacementContext;
import org.apache.hadoop.yarn.server.resourcemanager.recovery.records.ApplicationStateData;
import org.apache.hadoop.yarn.server.resourcemanager.rmapp.RMApp;
import org.apache.hadoop.yarn.server.resourcemanager.rmcontainer.RMContainer;
import org.apache.hadoop.yarn.server.resourcemanager.rmcontainer.RMContainerEventType;
import org.apache.hadoop.yarn.server.resourcemanager.rmnode.RMNode;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.Allocation;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.ContainerUpdates;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.SchedulerApplicationAttempt;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.event.ContainerExpiredSchedulerEvent;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.event.SchedulerEvent;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.event.SchedulerEventType;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.leftmost.LmHooks;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.leftmost.LmSupervisor;

/**
 * FairScheduler, with its decisions made by the leftmost core. This class is only the overrides;
 * {@link LmHooks} has what they do.
 */
public class LeftmostScheduler extends FairScheduler {
  private final LmFairHost host = new LmFairHost(this);
  private final LmHooks hooks = new LmHooks(host);
  public final LmSupervisor supervisor = hooks.supervisor;

  @Override
  public void serviceInit(Configuration conf) throws Exception {
    super.serviceInit(conf);
    LmFairHost.warnOfIgnored(conf);
    hooks.init(conf);
  }

  @Override
  public void serviceStart() throws Exception {
    hooks.start();
    super.serviceStart();
  }

  @Override
  public void serviceStop() throws Exception {
    try {
      super.serviceStop();
    } finally {
      hooks.stop();
    }
  }

  /** Stock only logs a bad file, and reports success. */
  @Override
  public void reinitialize(Configuration conf, RMContext context) throws IOException {
    hooks.reload(() -> {
      AllocationConfiguration before = getAllocationConfiguration();
      super.reinitialize(conf, context);
      Path file = new AllocationFileLoaderService(this).getAllocationFile(getConf());
      return file == null || getAllocationConfiguration() != before
          ? null
          : "Hadoop could not load " + file + "; its log has the cause";
    });
  }

  /** The time between passes; 0 or less if Hadoop runs no update thread. */
  void setUpdateInterval(long ms) {
    updateInterval = ms;
  }

  ReentrantReadWriteLock.WriteLock lock() {
    return writeLock;
  }

  void updateSoon() {
    triggerUpdate();
  }

  @Override
  void attemptScheduling(FSSchedulerNode node) {
    writeLock.lock();
    try {
      if (node == null || !hooks.heartbeat(node)) {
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
    hooks.pass(() -> {
      host.restoreSteadyShares();
      super.update();
    });
  }

  @Override
  public void handle(SchedulerEvent event) {
    if (event.getType() == SchedulerEventType.NODE_UPDATE) {
      super.handle(event);
    } else if (LmHooks.isExpiredIncrease(event)) {
      // Stock would kill the container.
      ContainerId id = ((ContainerExpiredSchedulerEvent) event).getContainerId();
      hooks.handle(event, () -> rollbackContainerUpdate(id));
    } else {
      hooks.handle(event, () -> super.handle(event));
    }
  }

  @Override
  public void updateNodeResource(RMNode node, ResourceOption option) {
    hooks.resizeNode(node.getNodeID(), () -> super.updateNodeResource(node, option));
  }

  @Override
  protected void addApplication(ApplicationId id, String queue, String user, boolean recovering,
      ApplicationPlacementContext placement) {
    boolean fresh = !recovering && placement != null;
    if (fresh && hasBadParent(queue)) {
      hooks.reject(
          id, "a part of the queue's name " + queue + " is empty, or begins or ends with a blank");
    } else if (!fresh || hooks.admit(id, LmFairQueues.fullName(queue))) {
      hooks.addApplication(id, () -> super.addApplication(id, queue, user, recovering, placement));
    }
  }

  /** Placement checks only the last part. Stock then throws, and the ResourceManager exits. */
  private boolean hasBadParent(String queue) {
    String[] parts = queue.split("\\.");
    return parts.length > 1
        && !Arrays.stream(parts, 0, parts.length - 1).allMatch(getQueueManager()::isQueueNameValid);
  }

  @Override
  protected void addApplicationAttempt(
      ApplicationAttemptId id, boolean keepContainers, boolean recovering) {
    hooks.addAttempt(id, () -> super.addApplicationAttempt(id, keepContainers, recovering));
  }

  @Override
  public void preValidateMoveApplication(ApplicationId id, String queue) throws YarnException {
    super.preValidateMoveApplication(id, queue);
    hooks.checkOpen(LmFairQueues.fullName(queue));
  }

  @Override
  public String moveApplication(ApplicationId id, String queue) throws YarnException {
    hooks.checkOpen(LmFairQueues.fullName(queue));
    return hooks.move(id, () -> super.moveApplication(id, queue));
  }

  @Override
  public QueueInfo getQueueInfo(String queue, boolean children, boolean recursive)
      throws IOException {
    if (!hooks.isMastersCall() || !getQueueManager().exists(queue)) {
      return hooks.withStates(super.getQueueInfo(queue, children, recursive));
    }
    QueueInfo brief = new QueueInfoPBImpl();
    brief.setQueueName(LmFairQueues.fullName(queue));
    return brief;
  }

  @Override
  public Priority checkAndGetApplicationPriority(
      Priority wanted, UserGroupInformation user, String queue, ApplicationId id) {
    int most = getMaxClusterLevelAppPriority().getPriority();
    return Priority.newInstance(Math.min(LmFairHost.defined(wanted), most));
  }

  @Override
  public Priority updateApplicationPriority(Priority wanted, ApplicationId id,
      SettableFuture<Object> stored, UserGroupInformation user) throws YarnException {
    RMApp app = rmContext.getRMApps().get(id);
    if (app == null || !applications.containsKey(id)) {
      throw new YarnException("Cannot set the priority of " + id + ": it is not being scheduled");
    }
    Priority priority = checkAndGetApplicationPriority(wanted, user, app.getQueue(), id);
    host.locked(() -> {
      app.getApplicationSubmissionContext().setPriority(priority);
      hooks.priorityChanged(id);
    });
    rmContext.getStateStore().updateApplicationStateSynchronously(stateOf(app), false, stored);
    return priority;
  }

  private static ApplicationStateData stateOf(RMApp app) {
    ApplicationStateData state =
        ApplicationStateData.newInstance(app.getSubmitTime(), app.getStartTime(),
            app.getApplicationSubmissionContext(), app.getUser(), app.getCallerContext());
    state.setLaunchTime(app.getLaunchTime());
    state.setApplicationTimeouts(app.getApplicationTimeouts());
    try {
      Optional.ofNullable(app.getRealUser()).ifPresent(state::setRealUser);
    } catch (NoSuchMethodError e) {
      // The early 3.3 releases store no real user.
    }
    return state;
  }

  @Override
  public Allocation allocate(ApplicationAttemptId id, List<ResourceRequest> asks,
      List<SchedulingRequest> schedulingRequests, List<ContainerId> releases, List<String> refused,
      List<String> allowed, ContainerUpdates updates) {
    return hooks.allocate(id, asks, null, refused, allowed, updates,
        () -> super.allocate(id, asks, schedulingRequests, releases, refused, allowed, updates));
  }

  @Override
  protected void normalizeResourceRequests(List<ResourceRequest> asks, String queue) {
    hooks.normalize(asks, queue);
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
    hooks.ended(container, status, event);
  }

  @Override
  protected void handleContainerUpdates(
      SchedulerApplicationAttempt attempt, ContainerUpdates updates) {
    hooks.updateContainers(attempt, updates, () -> super.handleContainerUpdates(attempt, updates));
  }

  @Override
  public void asyncContainerRelease(RMContainer temporary) {
    if (!hooks.releaseTemporary(temporary)) {
      super.asyncContainerRelease(temporary);
    }
  }
}
