// SPDX-License-Identifier: Apache-2.0
package org.apache.hadoop.yarn.server.resourcemanager.scheduler.capacity;

import java.io.IOException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;
import java.util.concurrent.locks.ReentrantReadWriteLock;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.yarn.api.records.ApplicationId;
import org.apache.hadoop.yarn.api.records.Container;
import org.apache.hadoop.yarn.api.records.NodeState;
import org.apache.hadoop.yarn.api.records.Priority;
import org.apache.hadoop.yarn.api.records.Resource;
import org.apache.hadoop.yarn.conf.YarnConfiguration;
import org.apache.hadoop.yarn.server.resourcemanager.RMContext;
import org.apache.hadoop.yarn.server.resourcemanager.rmcontainer.RMContainer;
import org.apache.hadoop.yarn.server.resourcemanager.rmcontainer.RMContainerImpl;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.NodeType;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.Queue;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.ResourceLimits;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.SchedulerApplicationAttempt;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.SchedulerHealth;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.SchedulerNode;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.common.ContainerAllocationProposal;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.common.ResourceCommitRequest;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.common.SchedulerContainer;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.common.fica.FiCaSchedulerApp;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.common.fica.FiCaSchedulerNode;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.leftmost.LmCore;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.leftmost.LmHost;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.leftmost.LmQueue;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.placement.CandidateNodeSet;
import org.apache.hadoop.yarn.server.scheduler.SchedulerRequestKey;
import org.apache.hadoop.yarn.server.utils.BuilderUtils;
import org.apache.hadoop.yarn.util.resource.Resources;

/** CapacityScheduler's books, as the core's host. */
final class LmCapacityHost extends LmHost {
  static final String NO_LABEL = "";

  private static final long UPDATE_INTERVAL_MS = 500;

  private final LeftmostCapacityScheduler scheduler;

  /**
   * A commit locks the leaf, which Hadoop locks before the attempt. So A is not the attempt's own
   * lock, but one of these. Only the holder of S takes two.
   */
  private final Lock[] askLocks =
      Stream.generate(ReentrantLock::new).limit(1024).toArray(Lock[] ::new);

  /** Set by prepare(), under S, before the first core. */
  private LmLeaves leaves;
  private LmCapacityQueues queues;
  private LmCapacityLimits limits;

  private volatile Object revision = new Object();

  /** S. Granted in the heartbeat in hand. */
  private final Resource granted = Resource.newInstance(0, 0);
  private long grants;

  LmCapacityHost(LeftmostCapacityScheduler scheduler) {
    super(scheduler, CapacityScheduler.class, LmCore.HADOOP_CAPACITY);
    this.scheduler = scheduler;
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
    method(
        CapacityScheduler.class, "allocateContainersToNode", CandidateNodeSet.class, boolean.class);
    leaves = new LmLeaves();
    queues = new LmCapacityQueues(scheduler, leaves);
    limits = new LmCapacityLimits(scheduler, leaves);
    LmStockOnly.warnOfDifferences(scheduler.getConfiguration());
  }

  @Override
  protected Configuration properties() {
    return scheduler.getConfiguration();
  }

  /** Effective capacities follow the cluster's size as well as the file. */
  void revise() {
    revision = new Object();
  }

  @Override
  protected Object revision() {
    return revision;
  }

  /** Under S, since a refresh rebuilds the tree in place. */
  @Override
  protected List<LmQueue> queues() {
    List<LmQueue> all = new ArrayList<>();
    locked(() -> all.addAll(queues.read()));
    return all;
  }

  /**
   * The first has a default that differs by release, and a refresh does not change it. The second
   * counts only in yarn-site.xml.
   */
  @Override
  protected Map<String, String> propertiesInEffect() {
    Map<String, String> properties = new HashMap<>();
    properties.put(CapacitySchedulerConfiguration.SCHEDULE_ASYNCHRONOUSLY_ENABLE,
        Boolean.toString(scheduler.asynchronous));
    properties.put(YarnConfiguration.RM_SCHEDULER_ENABLE_MONITORS,
        Boolean.toString(scheduler.monitors.preempt()));
    return properties;
  }

  @Override
  protected String fullName(Queue queue) {
    return ((CSQueue) queue).getQueuePath();
  }

  @Override
  protected String findQueue(String name) {
    CSQueue queue = scheduler.getQueue(name);
    return queue == null ? null : queue.getQueuePath();
  }

  @Override
  protected Resource counted(Resource size) {
    return queues.counted(size);
  }

  @Override
  protected boolean heedsLabels() {
    return true;
  }

  @Override
  protected Set<String> labels() {
    return queues.labels();
  }

  @Override
  protected boolean lends(String label) {
    try {
      return !context().getNodeLabelManager().isExclusiveNodeLabel(label);
    } catch (IOException justRemoved) {
      return false;
    }
  }

  @Override
  protected boolean asksForIncreases() {
    return true;
  }

  @Override
  protected boolean isOpen(SchedulerNode node) {
    return node.getRMNode().getState() == NodeState.RUNNING;
  }

  @Override
  protected Lock lockOf(SchedulerApplicationAttempt attempt) {
    return lockOf(attempt.getApplicationId());
  }

  Lock lockOf(ApplicationId app) {
    return askLocks[Math.floorMod(app.getId(), askLocks.length)];
  }

  /** Stock's fair order takes no notice of priority, where the core's would double the weight. */
  @Override
  protected int priority(SchedulerApplicationAttempt attempt) {
    Priority priority = attempt.getPriority();
    return priority == null || queues.isFair((CSQueue) attempt.getQueue()) ? 0
                                                                           : priority.getPriority();
  }

  @Override
  protected Predicate<SchedulerApplicationAttempt> held() {
    Map<Queue, Set<SchedulerApplicationAttempt>> pending = new IdentityHashMap<>();
    return attempt
        -> !((FiCaSchedulerApp) attempt).isRunnable()
        || pending.computeIfAbsent(attempt.getQueue(), leaf -> new HashSet<>(leaves.pending(leaf)))
               .contains(attempt);
  }

  @Override
  protected long rankInLine(SchedulerApplicationAttempt attempt) {
    return -(long) priority(attempt);
  }

  @Override
  protected String limitOf(SchedulerApplicationAttempt attempt) {
    return limits.limitOf((FiCaSchedulerApp) attempt);
  }

  /**
   * Not by tryCommit(), which would judge the limits again. It counts reserved room twice and has a
   * moving limit for users, so it could refuse, for ever, the room that the core has killed for.
   */
  @Override
  protected RMContainer commit(SchedulerApplicationAttempt any, SchedulerNode node,
      SchedulerRequestKey key, NodeType type, Resource size) {
    long start = System.nanoTime();
    FiCaSchedulerApp attempt = (FiCaSchedulerApp) any;
    RMContainer container = attempt.allocate((FiCaSchedulerNode) node, key, blank(node, key, size));
    if (container == null
        || !attempt.apply(scheduler.getClusterResource(),
            new ResourceCommitRequest<>(propose(attempt, node, container, type, true), null, null),
            true)) {
      throw new IllegalStateException(attempt.getApplicationId() + " has lost its ask " + key);
    }
    CapacitySchedulerMetrics.getMetrics().addCommitSuccess(System.nanoTime() - start);
    if (attempt.getAppAttemptResourceUsage().getReserved(node.getPartition()).getMemorySize() > 0) {
      unreserveIfPastMaximum(attempt, node.getPartition());
    }
    grants++;
    Resources.addTo(granted, size);
    scheduler.getSchedulerHealth().updateAllocation(scheduler.getLastNodeUpdateTime(),
        node.getNodeID(), container.getContainerId(), fullName(attempt.getQueue()));
    return container;
  }

  /** Hadoop counts reserved room as used, and its pages should show no queue past its maximum. */
  private void unreserveIfPastMaximum(FiCaSchedulerApp attempt, String partition) {
    if (limits.isPastMaximum((CSQueue) attempt.getQueue(), partition)) {
      attempt.getReservedContainers()
          .stream()
          .filter(
              held -> scheduler.getNode(held.getReservedNode()).getPartition().equals(partition))
          .forEach(scheduler::killReservedContainer);
    }
  }

  /** The commit gives it an id. */
  private static Container blank(SchedulerNode node, SchedulerRequestKey key, Resource size) {
    return BuilderUtils.newContainer(null, node.getNodeID(), node.getRMNode().getHttpAddress(),
        size, key.getPriority(), null, key.getAllocationRequestId());
  }

  private static List<ContainerAllocationProposal<FiCaSchedulerApp, FiCaSchedulerNode>> propose(
      FiCaSchedulerApp attempt, SchedulerNode node, RMContainer container, NodeType type,
      boolean allocated) {
    return Collections.singletonList(new ContainerAllocationProposal<>(
        new SchedulerContainer<>(
            attempt, (FiCaSchedulerNode) node, container, node.getPartition(), allocated),
        null, null, type, type, SchedulingMode.RESPECT_PARTITION_EXCLUSIVITY,
        container.getAllocatedResource()));
  }

  @Override
  protected void committed() {
    SchedulerHealth health = scheduler.getSchedulerHealth();
    health.updateSchedulerAllocationCounts(grants);
    health.updateSchedulerRunDetails(
        scheduler.getLastNodeUpdateTime(), Resources.clone(granted), Resources.none());
    grants = 0;
    Resources.multiplyTo(granted, 0);
  }

  @Override
  protected void reserve(SchedulerApplicationAttempt attempt, SchedulerNode node,
      SchedulerRequestKey key, Resource size) {
    RMContainer container =
        new RMContainerImpl(blank(node, key, size), key, attempt.getApplicationAttemptId(),
            node.getNodeID(), attempt.getUser(), context(), node.getPartition());
    if (scheduler.commit(new ResourceCommitRequest<>(null,
            propose((FiCaSchedulerApp) attempt, node, container, NodeType.OFF_SWITCH, false),
            null))) {
      SchedulerHealth health = scheduler.getSchedulerHealth();
      health.updateSchedulerReservationCounts(1);
      health.updateReservation(scheduler.getLastNodeUpdateTime(), node.getNodeID(),
          container.getContainerId(), fullName(attempt.getQueue()));
    }
  }

  @Override
  protected void unreserve(SchedulerNode node) {
    scheduler.killReservedContainer(node.getReservedContainer());
  }

  @Override
  protected void warn(SchedulerApplicationAttempt attempt, RMContainer container) {
    ((FiCaSchedulerApp) attempt).markContainerForPreemption(container.getContainerId());
  }

  /** CapacityScheduler tells a master of each warning only once. */
  @Override
  protected void spare(SchedulerApplicationAttempt attempt, RMContainer container) {}

  @Override
  protected void clusterResized() {
    Resource cluster = scheduler.getClusterResource();
    scheduler.getRootQueue().updateClusterResource(cluster, new ResourceLimits(cluster));
    revise();
  }

  @Override
  protected void refresh() {
    CSQueue root = scheduler.getRootQueue();
    limits.passDown(root, root.getEffectiveCapacity(NO_LABEL), scheduler.getClusterResource());
  }

  @Override
  protected void showShare(SchedulerApplicationAttempt attempt, Resource share) {
    leaves.provideHeadroom(attempt, scheduler.getClusterResource());
  }

  @Override
  protected long updateIntervalMs() {
    return UPDATE_INTERVAL_MS;
  }

  @Override
  protected void passed(long tookMs, long nextInMs) {
    scheduler.setUpdateInterval(nextInMs);
  }

  /** Stock has no pass. */
  @Override
  protected void updateSoon() {}
}
