// SPDX-License-Identifier: Apache-2.0
package org.apache.hadoop.yarn.server.resourcemanager.scheduler.capacity;

import java.io.IOException;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantReadWriteLock;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.security.UserGroupInformation;
import org.apache.hadoop.thirdparty.com.google.common.util.concurrent.SettableFuture;
import org.apache.hadoop.yarn.api.records.ApplicationAttemptId;
import org.apache.hadoop.yarn.api.records.ApplicationId;
import org.apache.hadoop.yarn.api.records.ContainerId;
import org.apache.hadoop.yarn.api.records.ContainerStatus;
import org.apache.hadoop.yarn.api.records.Priority;
import org.apache.hadoop.yarn.api.records.QueueInfo;
import org.apache.hadoop.yarn.api.records.QueueState;
import org.apache.hadoop.yarn.api.records.Resource;
import org.apache.hadoop.yarn.api.records.ResourceOption;
import org.apache.hadoop.yarn.api.records.ResourceRequest;
import org.apache.hadoop.yarn.api.records.SchedulingRequest;
import org.apache.hadoop.yarn.api.records.impl.pb.QueueInfoPBImpl;
import org.apache.hadoop.yarn.exceptions.YarnException;
import org.apache.hadoop.yarn.server.resourcemanager.RMContext;
import org.apache.hadoop.yarn.server.resourcemanager.placement.ApplicationPlacementContext;
import org.apache.hadoop.yarn.server.resourcemanager.rmcontainer.RMContainer;
import org.apache.hadoop.yarn.server.resourcemanager.rmcontainer.RMContainerEventType;
import org.apache.hadoop.yarn.server.resourcemanager.rmnode.RMNode;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.Allocation;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.ContainerUpdates;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.SchedulerApplicationAttempt;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.SchedulerUtils;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.common.ResourceCommitRequest;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.common.fica.FiCaSchedulerApp;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.common.fica.FiCaSchedulerNode;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.event.AppAddedSchedulerEvent;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.event.AppAttemptAddedSchedulerEvent;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.event.SchedulerEvent;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.event.SchedulerEventType;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.leftmost.LmHooks;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.leftmost.LmKnobs;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.leftmost.LmSupervisor;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.placement.CandidateNodeSet;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.placement.CandidateNodeSetUtils;

/**
 * CapacityScheduler, with its decisions made by the leftmost core. This class is only the
 * overrides; {@link LmHooks} has what they do.
 */
public class LeftmostCapacityScheduler extends CapacityScheduler {
  /** Between the rounds of stock's own threads. The core fills a node at one offer. */
  private static final long ROUND_MS = 1000;

  private final LmCapacityHost host = new LmCapacityHost(this);
  private final LmHooks hooks = new LmHooks(host);
  public final LmSupervisor supervisor = hooks.supervisor;

  /** Fixed by serviceInit(). */
  boolean asynchronous;

  final LmMonitors monitors = new LmMonitors();

  @Override
  public void serviceInit(Configuration conf) throws Exception {
    boolean passes = !conf.getTrimmed(LmKnobs.PREFIX + LmKnobs.UPDATE_INTERVAL, "").equals("0");
    updateInterval = passes ? host.updateIntervalMs() : 0;
    schedulingMonitorManager = monitors;
    super.serviceInit(conf);
    asynchronous = getConfiguration().getScheduleAynschronously();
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

  @Override
  public void reinitialize(Configuration conf, RMContext context, boolean validation)
      throws IOException {
    hooks.reload(() -> {
      writeLock.lock();
      try {
        host.revise();
        super.reinitialize(conf, context, validation);
      } finally {
        writeLock.unlock();
      }
      if (supervisor.isEnabled()) {
        LmStockOnly.warnOfDifferences(getConfiguration());
      }
      return null;
    });
  }

  void setUpdateInterval(long ms) {
    updateInterval = ms;
  }

  ReentrantReadWriteLock.WriteLock lock() {
    return writeLock;
  }

  @Override
  public void update() {
    hooks.pass(super::update);
  }

  /** Stock holds only the read lock for the containers that have ended, and those need S. */
  @Override
  protected void nodeUpdate(RMNode beating) {
    writeLock.lock();
    try {
      super.nodeUpdate(beating);
      FiCaSchedulerNode node = getNode(beating.getNodeID());
      if (node != null) {
        hooks.heartbeat(node);
      }
    } finally {
      writeLock.unlock();
    }
  }

  @Override
  CSAssignment allocateContainersToNode(
      CandidateNodeSet<FiCaSchedulerNode> candidates, boolean withHeartbeat) {
    if (supervisor.stockMayDecide()) {
      return super.allocateContainersToNode(candidates, withHeartbeat);
    }
    FiCaSchedulerNode node = CandidateNodeSetUtils.getSingleNode(candidates);
    if (!withHeartbeat && node != null && node.getUnallocatedResource().getMemorySize() > 0) {
      offer(node);
    }
    return null;
  }

  /** For a round of stock's own threads. It interrupts and awaits them while it holds S. */
  private void offer(FiCaSchedulerNode node) {
    try {
      writeLock.lockInterruptibly();
    } catch (InterruptedException stopping) {
      Thread.currentThread().interrupt();
      return;
    }
    try {
      hooks.heartbeat(node);
    } finally {
      writeLock.unlock();
    }
  }

  @Override
  long getAsyncScheduleInterval() {
    return asynchronous && supervisor.isEnabled() ? ROUND_MS : super.getAsyncScheduleInterval();
  }

  /** For the core's own reservations. Context: S. */
  boolean commit(ResourceCommitRequest<FiCaSchedulerApp, FiCaSchedulerNode> request) {
    return super.tryCommit(getClusterResource(), request, true);
  }

  /** For the placement processor, and what stock proposed before a switch. */
  @Override
  @SuppressWarnings("rawtypes")
  public boolean tryCommit(Resource cluster, ResourceCommitRequest any, boolean updatePending) {
    ResourceCommitRequest<?, ?> request = any;
    writeLock.lock();
    try {
      boolean committed = super.tryCommit(cluster, request, updatePending);
      if (committed) {
        request.getContainersToAllocate().forEach(grant
            -> hooks.grantedByHadoop(grant.getAllocatedOrReservedContainer().getRmContainer()));
      }
      return committed;
    } finally {
      writeLock.unlock();
    }
  }

  @Override
  public void handle(SchedulerEvent event) {
    if (event.getType() == SchedulerEventType.NODE_UPDATE) {
      super.handle(event);
    } else {
      hooks.handle(event, () -> handleLocked(event));
    }
  }

  /** Stock throws if a queue that it is to create is a parent, and the ResourceManager exits. */
  private void addOrReject(AppAddedSchedulerEvent app, Runnable stock) {
    try {
      stock.run();
    } catch (ClassCastException e) {
      if (app.getIsAppRecovering() || applications.containsKey(app.getApplicationId())) {
        throw e;
      }
      hooks.reject(app.getApplicationId(), "the queue " + app.getQueue() + " is not a leaf");
    }
  }

  private void handleLocked(SchedulerEvent event) {
    Runnable stock = () -> super.handle(event);
    switch (event.getType()) {
      case APP_ADDED:
        AppAddedSchedulerEvent app = (AppAddedSchedulerEvent) event;
        String queue = app.getIsAppRecovering() ? null : openQueue(queueOf(app));
        if (queue == null || hooks.admit(app.getApplicationId(), queue)) {
          hooks.addApplication(app.getApplicationId(), () -> addOrReject(app, stock));
        }
        break;
      case APP_ATTEMPT_ADDED:
        hooks.addAttempt(((AppAttemptAddedSchedulerEvent) event).getApplicationAttemptId(), stock);
        break;
      case NODE_ADDED:
      case NODE_LABELS_UPDATE:
      case NODE_REMOVED:
      case NODE_RESOURCE_UPDATE:
      case MANAGE_QUEUE:
        stock.run();
        host.revise();
        break;
      default:
        stock.run();
    }
  }

  /** The queue that Hadoop will choose, which may be one to create. */
  private String queueOf(AppAddedSchedulerEvent app) {
    ApplicationPlacementContext placement = app.getPlacementContext();
    if (placement == null || placement.getQueue() == null) {
      return app.getQueue();
    }
    return placement.hasParentQueue() ? placement.getParentQueue() + "." + placement.getQueue()
                                      : placement.getQueue();
  }

  /**
   * Its full name, which begins with that of its nearest ancestor that exists. Null if Hadoop is
   * about to refuse it in its own words.
   */
  private String openQueue(String name) {
    for (int end = name == null ? 0 : name.length(); end > 0;
         end = name.lastIndexOf('.', end - 1)) {
      CSQueue queue = getQueue(name.substring(0, end));
      if (queue != null) {
        return queue.getState() == QueueState.RUNNING ? queue.getQueuePath() + name.substring(end)
                                                      : null;
      }
    }
    return null;
  }

  private void checkOpen(String name) throws YarnException {
    String queue = openQueue(name);
    if (queue != null) {
      hooks.checkOpen(queue);
    }
  }

  @Override
  public void updateNodeResource(RMNode node, ResourceOption option) {
    hooks.resizeNode(node.getNodeID(), () -> super.updateNodeResource(node, option));
  }

  @Override
  public void preValidateMoveApplication(ApplicationId id, String queue) throws YarnException {
    super.preValidateMoveApplication(id, queue);
    checkOpen(queue);
  }

  @Override
  public String moveApplication(ApplicationId id, String queue) throws YarnException {
    checkOpen(queue);
    return hooks.move(id, () -> super.moveApplication(id, queue));
  }

  @Override
  public QueueInfo getQueueInfo(String queue, boolean children, boolean recursive)
      throws IOException {
    CSQueue found = hooks.isMastersCall() ? getQueue(queue) : null;

    if (found == null) {
      return hooks.withStates(super.getQueueInfo(queue, children, recursive));
    }
    QueueInfo brief = new QueueInfoPBImpl();
    brief.setQueueName(found.getQueueShortName());
    brief.setAccessibleNodeLabels(found.getAccessibleNodeLabels());
    brief.setDefaultNodeLabelExpression(found.getDefaultNodeLabelExpression());
    return brief;
  }

  @Override
  public Priority updateApplicationPriority(Priority wanted, ApplicationId id,
      SettableFuture<Object> stored, UserGroupInformation user) throws YarnException {
    Priority priority = super.updateApplicationPriority(wanted, id, stored, user);
    hooks.priorityChanged(id);
    return priority;
  }

  @Override
  public Allocation allocate(ApplicationAttemptId id, List<ResourceRequest> asks,
      List<SchedulingRequest> schedulingRequests, List<ContainerId> releases, List<String> refused,
      List<String> allowed, ContainerUpdates updates) {
    ApplicationId app = id.getApplicationId();
    return hooks.allocate(id, asks, schedulingRequests, refused, allowed, updates, () -> {
      List<ContainerId> left = releaseFirst(id, releases);
      Lock asking = host.lockOf(app);
      asking.lock();
      try {
        return super.allocate(id, asks, schedulingRequests, left, refused, allowed, updates);
      } finally {
        asking.unlock();
      }
    });
  }

  /** A release takes S, which comes before A. Returns those that are left to stock. */
  private List<ContainerId> releaseFirst(ApplicationAttemptId id, List<ContainerId> releases) {
    if (releases.isEmpty() || writeLock.isHeldByCurrentThread()) {
      return releases;
    }
    FiCaSchedulerApp attempt = getApplicationAttempt(id);
    if (attempt != null && attempt.getApplicationAttemptId().equals(id)) {
      releaseContainers(releases, attempt);
    }
    return Collections.emptyList();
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

  /** Some paths come here past completedContainer(). */
  @Override
  protected void completedContainerInternal(
      RMContainer container, ContainerStatus status, RMContainerEventType event) {
    writeLock.lock();
    try {
      super.completedContainerInternal(container, status, event);
      hooks.ended(container, status, event);
    } finally {
      writeLock.unlock();
    }
  }

  /** Lazy preemption only marks a container, for stock's allocator to kill. */
  @Override
  public void markContainerForKillable(RMContainer container) {
    if (supervisor.isEnabled()) {
      completedContainer(container,
          SchedulerUtils.createPreemptedContainerStatus(
              container.getContainerId(), SchedulerUtils.PREEMPTED_CONTAINER),
          RMContainerEventType.KILL);
    } else {
      super.markContainerForKillable(container);
    }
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
