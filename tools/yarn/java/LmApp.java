// SPDX-License-Identifier: Apache-2.0
package org.apache.hadoop.yarn.server.resourcemanager.scheduler.leftmost;

import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.WeakHashMap;
import java.util.concurrent.locks.Lock;
import org.apache.hadoop.yarn.api.records.Priority;
import org.apache.hadoop.yarn.api.records.Resource;
import org.apache.hadoop.yarn.api.records.ResourceRequest;
import org.apache.hadoop.yarn.api.records.ResourceSizing;
import org.apache.hadoop.yarn.api.records.SchedulingRequest;
import org.apache.hadoop.yarn.server.resourcemanager.rmcontainer.RMContainer;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.NodeType;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.SchedulerApplicationAttempt;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.placement.AppPlacementAllocator;
import org.apache.hadoop.yarn.server.scheduler.SchedulerRequestKey;
import org.apache.hadoop.yarn.util.resource.Resources;

/** One attempt of an application. Its lock, A, guards the fields unless they say otherwise. */
final class LmApp {
  final int id;
  final SchedulerApplicationAttempt attempt;
  final Lock lock;
  private final boolean heedsLabels;
  private final LmPartitions partitions;

  /** Written under S. Hadoop has yet to let it run, and why, if a pass has looked. */
  volatile boolean held;
  volatile String heldBecause;

  /** Any thread may replace it. What the core's limits still allowed it at the last look. */
  volatile Resource allowed = Resources.none();

  /** Its master has had a reply. */
  volatile boolean answered;

  /** Its diagnostics are ours. */
  volatile boolean diagnosed;

  /** Passes alone use it: the refresh in which its diagnostics were last written. */
  long explainedIn;

  /** It has left the core, and its id may be another's. */
  boolean gone;

  /** Its tags ask for a gang. Fixed before any other thread sees it. */
  boolean gang;

  /** S. It has sent a placement constraint. */
  boolean constrains;

  /** S. Workers of its gang that may yet be recovered. */
  long unseenWorkers;

  /** The core has been told that one of its asks is for the master. */
  boolean askedForMaster;

  /** The heartbeat that was the latest when its master last changed a count. */
  int askedInBeat;

  /** Hadoop keeps one blacklist for placing the master and one for the rest; which the core has. */
  boolean placingMaster = true;

  /** Whether it has ever had a blacklist of its own. Hadoop is slow to say that it has none. */
  boolean choosy;

  /** Names that may be on the list for the master, which cannot be read whole. */
  final Set<String> suspects = new HashSet<>();

  /**
   * S. Containers that wait for more room as requests, by the allocation id that the core knows.
   */
  final Map<Long, SchedulerRequestKey> updates = new HashMap<>();

  /** The label under which the core has each of Hadoop's tables of counts, if it is not "". */
  final Map<AppPlacementAllocator<?>, String> labelsSent = new WeakHashMap<>(2);

  /** Most masters use one key at a time, and a new one costs a protobuf builder. */
  private SchedulerRequestKey lastKey;

  private int lastPriority;

  LmApp(int id, SchedulerApplicationAttempt attempt, LmHost host, LmPartitions partitions) {
    this.partitions = partitions;
    this.id = id;
    lock = host.lockOf(attempt);
    heedsLabels = host.heedsLabels();
    this.attempt = attempt;
  }

  boolean needsMaster() {
    return needsMaster(attempt);
  }

  /** Hadoop learns which container is the master's only when the attempt collects it. */
  static boolean needsMaster(SchedulerApplicationAttempt attempt) {
    return attempt.isWaitingForAMContainer()
        && attempt.getLiveContainers().stream().noneMatch(
            live -> live.getApplicationAttemptId().equals(attempt.getApplicationAttemptId()));
  }

  /** Context: any. Null if the host does not hold it back, or no pass has looked yet. */
  String whyHeld() {
    return held ? heldBecause : null;
  }

  SchedulerRequestKey key(int priority, long allocationId) {
    if (allocationId < 0 && updates.containsKey(allocationId)) {
      return updates.get(allocationId);
    }
    if (lastKey == null || priority != lastPriority
        || allocationId != lastKey.getAllocationRequestId()) {
      lastKey = new SchedulerRequestKey(Priority.newInstance(priority), allocationId, null);
      lastPriority = priority;
    }
    return lastKey;
  }

  /**
   * Hadoop's live table of the key's counts by place; empty if it has dropped the key, or if
   * the core is not to know of it.
   */
  Map<String, ResourceRequest> counts(SchedulerRequestKey key) {
    AppPlacementAllocator<?> counts = attempt.getAppPlacementAllocator(key);
    if (counts == null || (heedsLabels && !partitions.has(partition(key)))) {
      return Collections.emptyMap();
    }
    if (counts.getSchedulingRequest() == null) {
      return counts.getResourceRequests();
    }
    ResourceSizing sizing = counts.getSchedulingRequest().getResourceSizing();
    return sizing.getNumAllocations() <= 0
        ? Collections.emptyMap()
        : Collections.singletonMap(ResourceRequest.ANY,
            ResourceRequest.newInstance(key.getPriority(), ResourceRequest.ANY,
                sizing.getResources(), sizing.getNumAllocations()));
  }

  /**
   * What waits under the key, if it has tags and a constraint in the place of counts; else null.
   */
  SchedulingRequest constrained(SchedulerRequestKey key) {
    AppPlacementAllocator<?> counts = attempt.getAppPlacementAllocator(key);
    SchedulingRequest request = counts == null ? null : counts.getSchedulingRequest();
    return request != null && request.getResourceSizing().getNumAllocations() > 0 ? request : null;
  }

  /** The label that the key asks for. A request that Hadoop refused leaves a table with none. */
  String partition(SchedulerRequestKey key) {
    AppPlacementAllocator<?> counts = heedsLabels ? attempt.getAppPlacementAllocator(key) : null;
    return counts == null ? "" : Objects.toString(counts.getPrimaryRequestedNodePartition(), "");
  }

  /** Whether Hadoop's counts and the key's constraint allow a container there. Context: any. */
  boolean isAsked(SchedulerRequestKey key, NodeType type, LmNode node) {
    try {
      return attempt.getAppSchedulingInfo().checkAllocation(type, node.hadoop, key);
    } catch (RuntimeException e) {
      // A master may register a constraint that Hadoop cannot test.
      return false;
    }
  }

  /** Context: S. */
  int recoveredFlags(RMContainer container, LmNode node) {
    boolean own = container.getApplicationAttemptId().equals(attempt.getApplicationAttemptId());
    if (container.isAMContainer() || (own && attempt.isWaitingForAMContainer())) {
      return LmCore.CONTAINER_MASTER;
    }
    if (unseenWorkers-- > 0) {
      return LmCore.CONTAINER_GANG;
    }
    return LmPartitions.isGuest(container, node) ? LmCore.CONTAINER_GUEST : 0;
  }

  /** Runs a step under A. */
  void locked(Runnable step) {
    lock.lock();
    try {
      step.run();
    } finally {
      lock.unlock();
    }
  }
}
