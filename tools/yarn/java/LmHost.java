// SPDX-License-Identifier: Apache-2.0
package org.apache.hadoop.yarn.server.resourcemanager.scheduler.leftmost;

import java.lang.reflect.Method;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantReadWriteLock;
import java.util.function.Predicate;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.yarn.api.records.NodeState;
import org.apache.hadoop.yarn.api.records.Resource;
import org.apache.hadoop.yarn.server.resourcemanager.RMContext;
import org.apache.hadoop.yarn.server.resourcemanager.rmcontainer.RMContainer;
import org.apache.hadoop.yarn.server.resourcemanager.rmcontainer.RMContainerEventType;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.AbstractYarnScheduler;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.NodeType;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.Queue;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.SchedulerApplicationAttempt;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.SchedulerNode;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.SchedulerUtils;
import org.apache.hadoop.yarn.server.scheduler.SchedulerRequestKey;
import org.apache.hadoop.yarn.util.resource.Resources;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * All that differs between the stock schedulers in which the core can run. The rest of this package
 * knows only YARN's common classes. What is public here is for the two hosts, and is no API.
 *
 * <p>Lock order: the pass's lock, the supervisor's gate, the scheduler's lock (S), the lock on an
 * attempt's asks (A), Hadoop's others, the core's.
 *
 * <p>Context: S, for every method that does not say otherwise.
 */
public abstract class LmHost {
  /** Operators' log settings name this class, whichever scheduler runs. */
  public static final Logger LOG = LoggerFactory.getLogger(
      "org.apache.hadoop.yarn.server.resourcemanager.scheduler.fair.LeftmostScheduler");

  final AbstractYarnScheduler<?, ?> scheduler;

  /** The class whose decisions the core replaces. */
  final Class<?> stock;

  /** One of LmCore.HADOOP_*. */
  final int kind;

  protected LmHost(AbstractYarnScheduler<?, ?> scheduler, Class<?> stock, int kind) {
    this.scheduler = scheduler;
    this.stock = stock;
    this.kind = kind;
  }

  /** S. It is not kept, since the load generator puts one that is timed in its place. */
  protected abstract ReentrantReadWriteLock.WriteLock lock();

  /** Runs a step under S. Context: no A. */
  public final void locked(Runnable step) {
    lock().lock();
    try {
      step.run();
    } finally {
      lock().unlock();
    }
  }

  /** Opens one of Hadoop's methods. Throws IllegalStateException if this release lacks it. */
  public static Method method(Class<?> owner, String name, Class<?>... parameters) {
    try {
      Method method = owner.getDeclaredMethod(name, parameters);
      method.setAccessible(true);
      return method;
    } catch (NoSuchMethodException e) {
      throw new IllegalStateException("this " + owner.getSimpleName() + " has no " + name, e);
    }
  }

  public static Object call(Method method, Object target, Object... arguments) {
    try {
      return method.invoke(target, arguments);
    } catch (ReflectiveOperationException e) {
      throw new IllegalStateException(
          method.getName() + " failed: " + e.getCause(), e.getCause() == null ? e : e.getCause());
    }
  }

  /** Context: any. */
  protected abstract RMContext context();

  /** Before each new core. Throws IllegalStateException, with the cause, if none can run here. */
  protected abstract void prepare();

  /** The scheduler's properties: a new object whenever they may have changed. Context: any. */
  protected abstract Configuration properties();

  /** Those that are not what properties() says, or are not there. */
  protected Map<String, String> propertiesInEffect() {
    return Collections.emptyMap();
  }

  /** Another object whenever an event may have changed queues(). Context: any. */
  protected abstract Object revision();

  /** Every queue's effective settings. Context: no A. */
  protected abstract List<LmQueue> queues();

  /** Knobs that this host sets beyond those that its properties imply. Context: any. */
  protected void addKnobs(Map<String, String> knobs) {}

  /** Context: any. */
  protected abstract String fullName(Queue queue);

  /** The full name of the queue that a user means; null if there is none. Context: any. */
  protected abstract String findQueue(String name);

  /** The part of a size that the scheduler counts. Context: any. */
  protected Resource counted(Resource size) {
    return size;
  }

  final boolean fits(Resource size, SchedulerNode node) {
    return Resources.fitsIn(counted(size), counted(node.getUnallocatedResource()));
  }

  /** Whether labels mean anything to the scheduler. Context: any. */
  protected boolean heedsLabels() {
    return false;
  }

  /** The cluster's, without the default partition's. */
  protected Set<String> labels() {
    return Collections.emptySet();
  }

  final String partitionOf(SchedulerNode node) {
    return heedsLabels() ? node.getPartition() : "";
  }

  /** Whether work without a label may run in the idle room of this one. */
  protected boolean lends(String label) {
    return false;
  }

  /** Whether an increase waits as a request for the difference, which may reserve its node. */
  protected boolean asksForIncreases() {
    return false;
  }

  /** Whether the node takes new containers. */
  protected boolean isOpen(SchedulerNode node) {
    return node.getRMNode().getState() != NodeState.DECOMMISSIONING;
  }

  /** A: whoever holds it may rely on the attempt's asks staying as they are. Context: any. */
  protected abstract Lock lockOf(SchedulerApplicationAttempt attempt);

  protected abstract int priority(SchedulerApplicationAttempt attempt);

  /** Tells which attempts Hadoop has yet to let run. It is good until S is released. */
  protected abstract Predicate<SchedulerApplicationAttempt> held();

  /** A sentence that names the limit for which Hadoop has yet to let it run. Context: any. */
  protected abstract String limitOf(SchedulerApplicationAttempt attempt);

  /** Of those behind one limit the lowest runs first, and then the oldest. Context: any. */
  protected abstract long rankInLine(SchedulerApplicationAttempt attempt);

  /**
   * Enters a grant in Hadoop's books. The core alone keeps the limits of queues and users.
   * Context: S and A. The ask, the blacklist and the node's room have been checked.
   */
  protected abstract RMContainer commit(SchedulerApplicationAttempt attempt, SchedulerNode node,
      SchedulerRequestKey key, NodeType type, Resource size);

  /** After a heartbeat's last commit. */
  protected void committed() {}

  /** Context: S and A. Hadoop may decline to show it. */
  protected abstract void reserve(SchedulerApplicationAttempt attempt, SchedulerNode node,
      SchedulerRequestKey key, Resource size);

  /** Drops the reservation that the node has. */
  protected abstract void unreserve(SchedulerNode node);

  /** Puts the container in its master's preemption message. */
  protected abstract void warn(SchedulerApplicationAttempt attempt, RMContainer container);

  /** Takes it out again. Context: any. */
  protected abstract void spare(SchedulerApplicationAttempt attempt, RMContainer container);

  /** Ends a container as preempted. */
  protected void preempt(
      SchedulerApplicationAttempt attempt, RMContainer container, String diagnostics) {
    scheduler.completedContainer(container,
        SchedulerUtils.createPreemptedContainerStatus(container.getContainerId(), diagnostics),
        RMContainerEventType.KILL);
  }

  /** Readies the empty container of an increase for its release. */
  protected void dropEmpty(SchedulerApplicationAttempt attempt, RMContainer temporary) {}

  /** Recomputes what follows from the cluster's size, after extra room has changed it. */
  protected abstract void clusterResized();

  /** At the start of a pass: renews what stock scheduling would have renewed on its way. */
  protected abstract void refresh();

  /** Context: a pass, without S. */
  protected void showShares(Queue queue, Resource fair, Resource steady, Resource masters) {}

  /** Context: a pass, without S. */
  protected void showShare(SchedulerApplicationAttempt attempt, Resource share) {}

  /** Context: a pass, without S. */
  protected void showDemand() {}

  /** The time between passes that Hadoop's properties ask for. Context: any. */
  protected abstract long updateIntervalMs();

  /** Context: the end of a pass, without S. */
  protected abstract void passed(long tookMs, long nextInMs);

  /** Wakes the update thread. Context: any. */
  protected abstract void updateSoon();
}
