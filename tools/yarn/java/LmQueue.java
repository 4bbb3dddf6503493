// SPDX-License-Identifier: Apache-2.0
package org.apache.hadoop.yarn.server.resourcemanager.scheduler.leftmost;

import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.apache.hadoop.yarn.api.records.Resource;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.Queue;
import org.apache.hadoop.yarn.util.resource.Resources;

/** One of Hadoop's queues in one partition, on its way to the core. */
public abstract class LmQueue {
  /** Ends the name of a leaf that is kept for applications whose own the core does not take. */
  static final String UNLISTED = ".leftmost-unlisted";

  final Queue hadoop;
  final String name;
  final String partition;

  /** By their names after "queue.NAME.". They hold in every partition. */
  public final Map<String, String> knobs = new TreeMap<>();

  LmQueue(Queue hadoop, String name, String partition) {
    this.hadoop = hadoop;
    this.name = name;
    this.partition = partition;
  }

  /** Whether the core takes this full name. Hadoop makes any queue that a user names. */
  public static boolean fits(String name) {
    return isWithinLimits(name) && !(name + ".").contains(UNLISTED + ".");
  }

  static boolean isWithinLimits(String name) {
    return LmText.isName(name) && name.split("\\.").length <= LmCore.MAX_QUEUE_DEPTH;
  }

  abstract boolean isParent();

  /** In the order that jni/config.c reads. */
  void write(List<String> texts, LmWords words) {
    Collections.addAll(texts, name, partition);
  }

  /** FairScheduler's settings are the core's, as struct lm_queue_opts describes them. */
  public static final class Fair extends LmQueue {
    public int policy;
    public int flags;
    public double weight;
    public double masterShare;
    public double fairThreshold;
    public long minTimeoutMs;
    public long fairTimeoutMs;
    public Resource min;

    /** By resource: a part of the cluster if that is above 0, and otherwise an amount. */
    public final double[] maxParts = new double[LmCore.RESOURCES];
    public final long[] max = new long[LmCore.RESOURCES];

    public Fair(Queue hadoop, String name) {
      super(hadoop, name, "");
      Arrays.fill(max, LmCore.UNLIMITED);
    }

    @Override
    boolean isParent() {
      return (flags & LmCore.QUEUE_PARENT) != 0;
    }

    @Override
    void write(List<String> texts, LmWords words) {
      super.write(texts, words);
      words.add(policy).add(flags).addReal(weight).addReal(masterShare).addReal(fairThreshold);
      words.add(minTimeoutMs).add(fairTimeoutMs).add(min);
      Arrays.stream(max).forEach(words::add);
      Arrays.stream(maxParts).forEach(words::addReal);
    }
  }

  /** CapacityScheduler's, as struct lm_hadoop_capacity describes them. The core translates them. */
  public static final class Capacity extends LmQueue {
    public int flags;
    public int rank;
    public Resource guarantee;
    public Resource max;
    public Resource parents = Resources.none();
    public Resource size;
    public Resource minContainer;

    /** Its maximum-am-resource-percent. */
    public double masters = 1;
    public double userLimitFactor;
    public double userLimitPercent;
    public final Map<String, Double> userWeights = new TreeMap<>();

    public Capacity(Queue hadoop, String name, String partition) {
      super(hadoop, name, partition);
    }

    @Override
    boolean isParent() {
      return (flags & LmCore.CAPACITY_PARENT) != 0;
    }

    @Override
    void write(List<String> texts, LmWords words) {
      super.write(texts, words);
      userWeights.keySet().forEach(user -> texts.add(LmText.asName(user)));
      words.add(flags).add(rank).add(guarantee).add(max).add(parents).add(size);
      words.add(minContainer).addReal(masters).addReal(userLimitFactor).addReal(userLimitPercent);
      words.add(userWeights.size());
      userWeights.values().forEach(words::addReal);
    }
  }
}
