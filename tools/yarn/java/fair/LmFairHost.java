// SPDX-License-Identifier: Apache-2.0
package org.apache.hadoop.yarn.server.resourcemanager.scheduler.fair;

import java.lang.reflect.Method;
import java.util.Collections;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantReadWriteLock;
import java.util.function.Predicate;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.yarn.api.records.ApplicationSubmissionContext;
import org.apache.hadoop.yarn.api.records.Container;
import org.apache.hadoop.yarn.api.records.Priority;
import org.apache.hadoop.yarn.api.records.Resource;
import org.apache.hadoop.yarn.conf.YarnConfiguration;
import org.apache.hadoop.yarn.server.resourcemanager.RMContext;
import org.apache.hadoop.yarn.server.resourcemanager.rmapp.RMApp;
import org.apache.hadoop.yarn.server.resourcemanager.rmcontainer.RMContainer;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.NodeType;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.Queue;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.QueueMetrics;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.SchedulerApplicationAttempt;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.SchedulerNode;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.common.PendingAsk;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.leftmost.LmCore;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.leftmost.LmHost;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.leftmost.LmQueue;
import org.apache.hadoop.yarn.server.scheduler.SchedulerRequestKey;
import org.apache.hadoop.yarn.util.resource.Resources;

/** FairScheduler's books, as the core's host. */
final class LmFairHost extends LmHost {
  private final LeftmostScheduler scheduler;
  private final LmFairQueues queues;

  /** Private, but the only ways to book a reservation that stock can take over, and to spare. */
  private Method reserve;
  private Method untrack;

  /** Whether the queues show the core's steady shares. Passes alone use it. */
  private boolean showsSteady;

  /** As they were when the pass began. Guarded by S. */
  private Resource passCluster;

  private AllocationConfiguration passAllocations;

  LmFairHost(LeftmostScheduler scheduler) {
    super(scheduler, FairScheduler.class, LmCore.HADOOP_FAIR);
    this.scheduler = scheduler;
    queues = new LmFairQueues(scheduler);
  }

  @Override
  protected ReentrantReadWriteLock.WriteLock lock() {
    return scheduler.lock();
  }

  @Override
  protected RMContext context() {
    return scheduler.getRMContext();
  }

  @Override
  protected void prepare() {
    method(FairScheduler.class, "attemptScheduling", FSSchedulerNode.class);
    reserve = method(FSAppAttempt.class, "reserve", Resource.class, FSSchedulerNode.class,
        Container.class, NodeType.class, SchedulerRequestKey.class);
    untrack = method(FSAppAttempt.class, "untrackContainerForPreemption", RMContainer.class);
  }

  /** Names what is switched on and has no effect. Context: any. */
  static void warnOfIgnored(Configuration conf) {
    if (YarnConfiguration.areNodeLabelsEnabled(conf)) {
      LOG.warn("{} is on, but leftmost, like FairScheduler, puts any container on a labelled node. "
              + "LeftmostCapacityScheduler heeds labels",
          YarnConfiguration.NODE_LABELS_ENABLED);
    }
    String handler = conf.getTrimmed(YarnConfiguration.RM_PLACEMENT_CONSTRAINTS_HANDLER,
        YarnConfiguration.DISABLED_RM_PLACEMENT_CONSTRAINTS_HANDLER);
    if (!handler.equals(YarnConfiguration.DISABLED_RM_PLACEMENT_CONSTRAINTS_HANDLER)) {
      LOG.warn("{} is {}, but leftmost, like FairScheduler, never grants a request that has "
              + "placement constraints",
          YarnConfiguration.RM_PLACEMENT_CONSTRAINTS_HANDLER, handler);
    }
    if (conf.getBoolean(YarnConfiguration.RM_RESERVATION_SYSTEM_ENABLE, false)) {
      LOG.warn("{} is on. leftmost takes a reservation for an ordinary queue, and learns of its "
              + "weight one update pass late",
          YarnConfiguration.RM_RESERVATION_SYSTEM_ENABLE);
    }
  }

  @Override
  protected Configuration properties() {
    return scheduler.getConf();
  }

  @Override
  protected Object revision() {
    return scheduler.getAllocationConfiguration();
  }

  @Override
  protected List<LmQueue> queues() {
    return queues.read();
  }

  /** Subclasses and Hadoop's own tests set this field after the property has been read. */
  @Override
  protected void addKnobs(Map<String, String> knobs) {
    if (scheduler.assignMultiple && !scheduler.maxAssignDynamic
        && scheduler.maxAssign != scheduler.getConf().getMaxAssign()) {
      knobs.put("sched.max_assign", Integer.toString(Math.max(scheduler.maxAssign, 0)));
    }
  }

  @Override
  protected String fullName(Queue queue) {
    return queue.getQueueName();
  }

  @Override
  protected String findQueue(String name) {
    return scheduler.getQueueManager().exists(name) ? LmFairQueues.fullName(name) : null;
  }

  @Override
  protected Lock lockOf(SchedulerApplicationAttempt attempt) {
    return attempt.getWriteLock();
  }

  /** REST submits with Priority.UNDEFINED, which is -1. */
  static int defined(Priority priority) {
    return priority == null || priority.equals(Priority.UNDEFINED) ? 0 : priority.getPriority();
  }

  @Override
  protected int priority(SchedulerApplicationAttempt attempt) {
    RMApp app = scheduler.getRMContext().getRMApps().get(attempt.getApplicationId());
    ApplicationSubmissionContext context =
        app == null ? null : app.getApplicationSubmissionContext();
    return context == null ? 0 : defined(context.getPriority());
  }

  /** By identity: two attempts are equal if their ids are. */
  @Override
  protected Predicate<SchedulerApplicationAttempt> held() {
    Map<String, Set<SchedulerApplicationAttempt>> byUser = new HashMap<>();
    return attempt
        -> byUser
               .computeIfAbsent(attempt.getUser(),
                   user -> {
                     Set<SchedulerApplicationAttempt> held =
                         Collections.newSetFromMap(new IdentityHashMap<>());
                     held.addAll(scheduler.maxRunningEnforcer.usersNonRunnableApps.get(user));
                     return held;
                   })
               .contains(attempt);
  }

  @Override
  protected long rankInLine(SchedulerApplicationAttempt attempt) {
    return attempt.getStartTime();
  }

  @Override
  protected String limitOf(SchedulerApplicationAttempt attempt) {
    String user = attempt.getUser();
    if (scheduler.maxRunningEnforcer.exceedUserMaxApps(user)) {
      return "User " + user + " runs as many applications as its maxRunningApps allows, which is "
          + scheduler.getAllocationConfiguration().getUserMaxApps(user) + ".";
    }
    for (FSQueue queue = (FSQueue) attempt.getQueue(); queue != null; queue = queue.getParent()) {
      if (queue.getNumRunnableApps() >= queue.getMaxRunningApps()) {
        return "Queue " + queue.getName()
            + " runs as many applications as its maxRunningApps allows, which is "
            + queue.getMaxRunningApps() + ".";
      }
    }
    return "It met a maxRunningApps, and Hadoop looks again when an application ends.";
  }

  @Override
  protected RMContainer commit(SchedulerApplicationAttempt any, SchedulerNode node,
      SchedulerRequestKey key, NodeType type, Resource size) {
    FSAppAttempt attempt = (FSAppAttempt) any;
    RMContainer container =
        attempt.allocate(type, (FSSchedulerNode) node, key, new PendingAsk(size, 1), null);
    node.allocateContainer(container);
    if (!attempt.isAmRunning() && !attempt.getUnmanagedAM()) {
      attempt.setAMResource(size);
      attempt.getQueue().addAMResourceUsage(size);
      attempt.setAmRunning(true);
    }
    return container;
  }

  /** Hadoop refreshes this metric after a release, and leaves it to the scheduler after a grant. */
  @Override
  protected void committed() {
    QueueMetrics root = scheduler.getRootQueueMetrics();
    root.setAvailableResourcesToQueue(
        Resources.subtract(scheduler.getClusterResource(), root.getAllocatedResources()));
  }

  /** The core has applied the cap, and Hadoop exempts a node-local reservation from its own. */
  @Override
  protected void reserve(SchedulerApplicationAttempt attempt, SchedulerNode node,
      SchedulerRequestKey key, Resource size) {
    call(reserve, attempt, size, node, null, NodeType.NODE_LOCAL, key);
  }

  @Override
  protected void unreserve(SchedulerNode any) {
    FSSchedulerNode node = (FSSchedulerNode) any;
    node.getReservedAppSchedulable().unreserve(
        node.getReservedContainer().getReservedSchedulerKey(), node);
  }

  @Override
  protected void warn(SchedulerApplicationAttempt attempt, RMContainer container) {
    ((FSAppAttempt) attempt).trackContainerForPreemption(container);
  }

  @Override
  protected void spare(SchedulerApplicationAttempt attempt, RMContainer container) {
    call(untrack, attempt, container);
  }

  /** Hadoop counts a preemption only if its diagnostics say no more than its own would. */
  @Override
  protected void preempt(
      SchedulerApplicationAttempt attempt, RMContainer container, String diagnostics) {
    super.preempt(attempt, container, diagnostics);
    attempt.getQueue().getMetrics().preemptContainer();
  }

  /** Hadoop would send it an event that it cannot take, and log a stack trace for each resize. */
  @Override
  protected void dropEmpty(SchedulerApplicationAttempt attempt, RMContainer temporary) {
    if (attempt.getLiveContainersMap().remove(temporary.getContainerId()) != null) {
      attempt.getQueue().getMetrics().releaseResources(
          temporary.getNodeLabelExpression(), attempt.getUser(), 1, Resources.none());
    }
  }

  @Override
  protected void clusterResized() {
    committed();
  }

  @Override
  protected void refresh() {
    committed();
    passCluster = Resources.clone(scheduler.getClusterResource());
    passAllocations = scheduler.getAllocationConfiguration();
  }

  /** Hadoop computes each master's headroom from its queue's fair share. */
  @Override
  protected void showShares(Queue any, Resource fair, Resource steady, Resource masters) {
    FSQueue queue = (FSQueue) any;
    queue.setFairShare(fair);
    if (!steady.equals(queue.getSteadyFairShare())) {
      locked(() -> showSteadyShare(queue, steady));
    }
    if (queue instanceof FSLeafQueue && queue.getMaxAMShare() >= 0) {
      queue.getMetrics().setMaxAMShare(masters);
    }
  }

  /** If a node or a reload has come since the pass began, what Hadoop has computed is newer. */
  private void showSteadyShare(FSQueue queue, Resource steady) {
    if (scheduler.getClusterResource().equals(passCluster)
        && scheduler.getAllocationConfiguration() == passAllocations) {
      queue.setSteadyFairShare(steady);
      showsSteady = true;
    }
  }

  /** Stock's own pass leaves the steady shares alone. Context: a pass, without S. */
  void restoreSteadyShares() {
    if (showsSteady) {
      showsSteady = false;
      locked(() -> {
        FSParentQueue root = scheduler.getQueueManager().getRootQueue();
        root.setSteadyFairShare(scheduler.getClusterResource());
        root.recomputeSteadyShares();
      });
    }
  }

  @Override
  protected void showShare(SchedulerApplicationAttempt attempt, Resource share) {
    ((FSAppAttempt) attempt).setFairShare(share);
  }

  @Override
  protected void showDemand() {
    scheduler.getQueueManager().getRootQueue().updateDemand();
  }

  @Override
  protected long updateIntervalMs() {
    long ms = scheduler.getConf().getUpdateInterval();
    return ms < 0 ? FairSchedulerConfiguration.DEFAULT_UPDATE_INTERVAL_MS : ms;
  }

  @Override
  protected void passed(long tookMs, long nextInMs) {
    scheduler.setUpdateInterval(nextInMs);
    scheduler.fsOpDurations.addUpdateThreadRunDuration(tookMs);
  }

  @Override
  protected void updateSoon() {
    scheduler.updateSoon();
  }
}
