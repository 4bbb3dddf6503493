// SPDX-License-Identifier: Apache-2.0
package org.apache.hadoop.yarn.server.resourcemanager.scheduler.capacity;

import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.yarn.api.records.QueueState;
import org.apache.hadoop.yarn.api.records.Resource;
import org.apache.hadoop.yarn.server.resourcemanager.nodelabels.RMNodeLabelsManager;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.capacity.policy.PriorityUtilizationQueueOrderingPolicy;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.capacity.policy.QueueOrderingPolicy;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.leftmost.LmCore;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.leftmost.LmHost;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.leftmost.LmQueue;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.policy.FairOrderingPolicy;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.policy.FifoOrderingPolicy;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.policy.FifoOrderingPolicyForPendingApps;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.policy.FifoOrderingPolicyWithExclusivePartitions;
import org.apache.hadoop.yarn.util.resource.DefaultResourceCalculator;
import org.apache.hadoop.yarn.util.resource.Resources;

/**
 * Lists CapacityScheduler's queues with what Hadoop has worked out for them. What they come to in
 * the core is for lm_hadoop_translate() to say, as it does for a file. Context: any, but S for
 * read().
 */
final class LmCapacityQueues {
  /** The most that the core takes for a user. */
  private static final double MOST_WEIGHT = 1e9;

  private static final String NO_LABEL = LmCapacityHost.NO_LABEL;
  private static final String EXEMPT = "disable_preemption";
  private static final String EXEMPT_WITHIN = "intra-queue-preemption." + EXEMPT;

  private final CapacityScheduler scheduler;
  private final LmLeaves leaves;

  /** They lead to the copy of the properties into which Hadoop fills templates; null before 3.4. */
  private final Method queueContext =
      Arrays.stream(CapacityScheduler.class.getMethods())
          .filter(method -> method.getName().equals("getQueueContext"))
          .findAny()
          .orElse(null);
  private final Method withTemplates =
      queueContext == null ? null : LmHost.method(queueContext.getReturnType(), "getConfiguration");

  LmCapacityQueues(CapacityScheduler scheduler, LmLeaves leaves) {
    this.scheduler = scheduler;
    this.leaves = leaves;
  }

  boolean countsMemoryAlone() {
    return scheduler.getResourceCalculator() instanceof DefaultResourceCalculator;
  }

  Set<String> labels() {
    RMNodeLabelsManager manager = scheduler.getRMContext().getNodeLabelManager();
    return manager == null ? Collections.emptySet()
                           : new TreeSet<>(manager.getClusterNodeLabelNames());
  }

  List<LmQueue> read() {
    List<LmQueue> queues = new ArrayList<>();
    CSQueue root = scheduler.getRootQueue();
    new Partition(NO_LABEL, root.getEffectiveCapacity(NO_LABEL), queues)
        .read(root, root.getChildQueues(), 0);
    for (String label : labels()) {
      Resource size = scheduler.getRMContext().getNodeLabelManager().getResourceByLabel(
          label, scheduler.getClusterResource());
      new Partition(label, size, queues).read(root, root.getChildQueues(), 0);
    }
    return queues;
  }

  /** Lists the queues that may use one partition. */
  private final class Partition {
    private final String label;
    private final Resource size;
    private final List<LmQueue> queues;

    Partition(String label, Resource size, List<LmQueue> queues) {
      this.label = label;
      this.size = Resources.clone(size);
      this.queues = queues;
    }

    /** The flags are its parent's. */
    LmQueue.Capacity read(CSQueue hadoop, List<CSQueue> children, int flags) {
      LmQueue.Capacity queue = new LmQueue.Capacity(hadoop, hadoop.getQueuePath(), label);
      queues.add(queue);
      queue.flags = countsMemoryAlone() ? 0 : LmCore.CAPACITY_DOMINANT;
      queue.flags |= exemption(hadoop, EXEMPT, LmCore.CAPACITY_EXEMPT, flags);
      queue.flags |= exemption(hadoop, EXEMPT_WITHIN, LmCore.CAPACITY_EXEMPT_WITHIN, flags);
      queue.guarantee = hadoop.getEffectiveCapacity(label);
      queue.max = hadoop.getEffectiveMaxCapacity(label);
      queue.size = size;
      queue.minContainer = hadoop.getMinimumAllocation();
      if (hadoop.getState() != QueueState.RUNNING) {
        // Hadoop's STOPPED admits no application, and goes on granting containers.
        queue.knobs.put("state", "draining");
      }
      if (leaves.isLeaf(hadoop)) {
        readLeaf(hadoop, queue);
      } else {
        readChildren(hadoop, children, queue);
      }
      return queue;
    }

    private boolean isOpenTo(CSQueue queue) {
      if (label.isEmpty()) {
        return true;
      }
      Set<String> labels = queue.getAccessibleNodeLabels();
      return labels != null && (labels.contains(RMNodeLabelsManager.ANY) || labels.contains(label));
    }

    private void readLeaf(CSQueue leaf, LmQueue.Capacity queue) {
      UsersManager users = LmCapacityLimits.users(leaf);
      queue.flags |= isFair(leaf) ? LmCore.CAPACITY_FAIR : 0;
      queue.masters = leaf.getQueueCapacities().getMaxAMResourcePercentage(label);
      queue.userLimitFactor = users.getUserLimitFactor();
      queue.userLimitPercent = 100 * leaves.userMinimum(leaf);
      for (UsersManager.User user : users.getUsers().values()) {
        if (user.getWeight() != 1) {
          queue.userWeights.put(user.getUserName(), Math.min(user.getWeight(), MOST_WEIGHT));
        }
      }
    }

    /**
     * Hadoop may make several children of one name on demand. They become one, which is a parent
     * if any of them is, and has the children of all.
     */
    private void readChildren(CSQueue parent, List<CSQueue> children, LmQueue.Capacity queue) {
      Map<String, CSQueue> chosen = new LinkedHashMap<>();
      Map<String, List<CSQueue>> below = new HashMap<>();
      for (CSQueue child : children) {
        String path = child.getQueuePath();
        if (!leaves.isLeaf(child)) {
          below.computeIfAbsent(path, first -> new ArrayList<>()).addAll(child.getChildQueues());
        }
        if (!leaves.isLeaf(child) || !below.containsKey(path)) {
          chosen.put(path, child);
        }
      }
      TreeSet<Integer> priorities = new TreeSet<>();
      if (ordersByPriority(parent)) {
        chosen.values().forEach(child -> priorities.add(child.getPriority().getPriority()));
      }
      queue.flags |= LmCore.CAPACITY_PARENT;
      for (CSQueue child : chosen.values()) {
        String path = child.getQueuePath();
        if (LmQueue.fits(path) && isOpenTo(child)) {
          LmQueue.Capacity entry = read(child, below.get(path), queue.flags);
          entry.parents = queue.guarantee;
          entry.flags |= priorities.size() > 1 ? LmCore.CAPACITY_RANKED : 0;
          entry.rank = priorities.headSet(child.getPriority().getPriority()).size();
        }
      }
    }
  }

  /** As it is written. While its monitor is off, Hadoop says that every queue is exempt. */
  private int exemption(CSQueue queue, String setting, int flag, int parents) {
    Configuration conf = withTemplates == null
        ? scheduler.getConfiguration()
        : (Configuration) LmHost.call(withTemplates, LmHost.call(queueContext, scheduler));
    CSQueue parent = queue.getParent();
    String path = parent instanceof ManagedParentQueue
        ? parent.getQueuePath() + ".leaf-queue-template"
        : queue.getQueuePath();
    String key = CapacitySchedulerConfiguration.PREFIX + path + "." + setting;
    return conf.getBoolean(key, (parents & flag) != 0) ? flag : 0;
  }

  private boolean ordersByPriority(CSQueue parent) {
    Object order = leaves.order(parent);
    if (order.getClass() != PriorityUtilizationQueueOrderingPolicy.class) {
      throw writtenInJava(parent, order);
    }
    return ((QueueOrderingPolicy) order)
        .getConfigName()
        .equals(CapacitySchedulerConfiguration.QUEUE_PRIORITY_UTILIZATION_ORDERING_POLICY);
  }

  boolean isFair(CSQueue leaf) {
    Object order = leaves.order(leaf);
    Class<?> type = order.getClass();
    if (type != FairOrderingPolicy.class && type != FifoOrderingPolicy.class
        && type != FifoOrderingPolicyWithExclusivePartitions.class
        && type != FifoOrderingPolicyForPendingApps.class) {
      throw writtenInJava(leaf, order);
    }
    return type == FairOrderingPolicy.class;
  }

  private static IllegalStateException writtenInJava(CSQueue queue, Object order) {
    return new IllegalStateException("queue " + queue.getQueuePath()
        + " has an ordering-policy written in Java, " + order.getClass().getName());
  }

  Resource counted(Resource size) {
    return countsMemoryAlone() ? Resource.newInstance(size.getMemorySize(), 0) : size;
  }
}
