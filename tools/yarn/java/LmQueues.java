// SPDX-License-Identifier: Apache-2.0
package org.apache.hadoop.yarn.server.resourcemanager.scheduler.fair;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.hadoop.yarn.api.records.Resource;
import org.apache.hadoop.yarn.api.records.ResourceInformation;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.fair.policies.DominantResourceFairnessPolicy;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.fair.policies.FairSharePolicy;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.fair.policies.FifoPolicy;

/**
 * Hands the core each queue's effective settings. Hadoop owns the allocation file, and makes and
 * sweeps queues with no hook, so the settings are compared with those last pushed.
 */
final class LmQueues {
  /** The queues' names and words, and the knobs, as LmCore.configure() takes them. */
  private static final class Settings {
    final List<String> names = new ArrayList<>();
    final LmWords words = new LmWords();
    Map<String, String> knobs;

    boolean same(Settings other) {
      return names.equals(other.names) && Arrays.equals(words.array, other.words.array)
          && knobs.equals(other.knobs);
    }
  }

  private final LmMirror mirror;

  /** Whether masters may be preempted, by queue. The properties never change, and are slow. */
  private final Map<String, Integer> masterFlags = new ConcurrentHashMap<>();

  /** Written under S. */
  private volatile Settings pushed;

  /** S. What was pushed: the queues by identity, and the file. */
  private final Set<FSQueue> known = new HashSet<>();
  private AllocationConfiguration file;

  LmQueues(LmMirror mirror) {
    this.mirror = mirror;
  }

  static String fullName(String queue) {
    return queue.equals("root") || queue.startsWith("root.") ? queue : "root." + queue;
  }

  boolean reloaded() {
    return mirror.scheduler.getAllocationConfiguration() != file;
  }

  /** Context: any. Without S it may see half a reload, which only leads to a push. */
  boolean differ(Collection<FSQueue> queues) {
    return !read(queues).same(pushed);
  }

  /** Returns the name of a queue that the core is sure to have. */
  String require(FSQueue queue) {
    if (!known.contains(queue) || reloaded()) {
      push();
      mirror.apps.releaseHeld();
    }
    return queue.getName();
  }

  void push() {
    Collection<FSQueue> queues = mirror.scheduler.getQueueManager().getQueues();
    Settings settings = read(queues);
    mirror.core.configure(
        LmText.pack(settings.names), settings.words.toArray(), LmText.pack(settings.knobs));
    pushed = settings;
    file = mirror.scheduler.getAllocationConfiguration();
    known.clear();
    known.addAll(queues);
    masterFlags.keySet().retainAll(new HashSet<>(settings.names));
  }

  private Settings read(Collection<FSQueue> queues) {
    Settings settings = new Settings();
    settings.knobs = LmKnobs.fromHadoop(mirror.scheduler);
    for (FSQueue queue : queues) {
      settings.names.add(queue.getName());
      read(queue, settings.words);
    }
    return settings;
  }

  /** In the order of struct queue_words, in jni/config.c. */
  private void read(FSQueue queue, LmWords words) {
    float weight = queue.getWeight();
    float threshold = queue.getFairSharePreemptionThreshold();
    words.add(policy(queue)).add(flags(queue));
    words.addReal(weight > 0 ? Math.min(weight, Float.MAX_VALUE) : 0);
    words.addReal(queue.getMaxAMShare() >= 0 ? queue.getMaxAMShare() : -1);
    words.addReal(threshold >= 0 ? threshold : LmCore.INHERIT);
    words.add(Math.max(queue.getMinSharePreemptionTimeout(), LmCore.INHERIT));
    words.add(Math.max(queue.getFairSharePreemptionTimeout(), LmCore.INHERIT));
    words.add(queue.getMinShare());
    readBound(queue.getRawMaxShare(), words);
  }

  private static void readBound(ConfigurableResource bound, LmWords words) {
    double[] parts = bound.getPercentages();
    ResourceInformation[] amounts = parts == null ? bound.getResource().getResources() : null;
    for (int i = 0; i < LmCore.RESOURCES; i++) {
      if (parts != null) {
        words.add(i < parts.length ? 0 : LmCore.UNLIMITED);
      } else {
        long amount = i < amounts.length ? amounts[i].getValue() : LmCore.UNLIMITED;
        boolean none = i == Resource.VCORES_INDEX && amount >= Integer.MAX_VALUE;
        words.add(none ? LmCore.UNLIMITED : Math.max(amount, 0));
      }
    }
    for (int i = 0; i < LmCore.RESOURCES; i++) {
      words.addReal(parts != null && i < parts.length ? parts[i] : 0);
    }
  }

  private static int policy(FSQueue queue) {
    Class<?> policy = queue.getPolicy().getClass();
    if (policy == FairSharePolicy.class) {
      return LmCore.POLICY_FAIR;
    } else if (policy == DominantResourceFairnessPolicy.class) {
      return LmCore.POLICY_DRF;
    } else if (policy == FifoPolicy.class) {
      return LmCore.POLICY_FIFO;
    }
    throw new IllegalStateException(
        "queue " + queue.getName() + " has a policy written in Java, " + policy.getName());
  }

  private int flags(FSQueue queue) {
    int flags = queue.isPreemptable() ? 0 : LmCore.QUEUE_NO_PREEMPT;
    if (queue instanceof FSParentQueue) {
      return flags | LmCore.QUEUE_PARENT;
    }
    return flags | masterFlags.computeIfAbsent(queue.getName(), this::masterFlag);
  }

  private int masterFlag(String queue) {
    FairSchedulerConfiguration conf = mirror.scheduler.getConf();
    boolean take = conf.getAMPreemptionEnabled(queue);
    if (take == LmKnobs.preemptsMasters(conf)) {
      return 0;
    }
    return take ? LmCore.QUEUE_TAKE_MASTERS : LmCore.QUEUE_SPARE_MASTERS;
  }
}
