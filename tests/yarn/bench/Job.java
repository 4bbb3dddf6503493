// SPDX-License-Identifier: Apache-2.0
package org.apache.hadoop.yarn.server.resourcemanager.scheduler.fair;

import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.TreeSet;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.hadoop.yarn.api.records.Container;
import org.apache.hadoop.yarn.api.records.ContainerId;
import org.apache.hadoop.yarn.api.records.ResourceRequest;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.Allocation;
import org.apache.hadoop.yarn.util.resource.Resources;

/**
 * A master whose tasks have their data on three nodes. As MapReduce's does, it gives containers to
 * the tasks local to them first, and withdraws the other replicas at its next call.
 */
final class Job {
  static final int PRIORITY = 20;

  private static final long MEAN_TASK_MS = 10_000;

  /** As in the simulator: how many times as long a task takes away from its data. */
  private static final double RACK_SLOWDOWN = 1.3;
  private static final double REMOTE_SLOWDOWN = 2;

  /** What some jobs have done together. */
  static final class Counts {
    long started;
    long withData;
    long local;
    long unused;
    long asks;

    void clear() {
      started = withData = local = unused = asks = 0;
    }
  }

  private record Task(List<String> hosts, Set<String> racks, double lengthMs) {}

  final SimMaster master;
  final boolean hasData;

  private final Rig rig;
  private final SplittableRandom random;
  private final Counts done;

  /** The tasks that it keeps pending; 0 if it has asked for all at once. */
  private final int backlog;

  private final List<Task> pending = new ArrayList<>();
  private final Set<ContainerId> running = new HashSet<>();
  private final Map<String, Integer> counts = new HashMap<>();
  private final Set<String> changed = new TreeSet<>();

  private Job(Rig rig, SimMaster master, int backlog, boolean hasData, SplittableRandom random,
      Counts done) {
    this.rig = rig;
    this.master = master;
    this.backlog = backlog;
    this.hasData = hasData;
    this.random = random;
    this.done = done;
  }

  /** Its tasks take an exponential time, wherever they run. */
  static Job endless(Rig rig, SimMaster master, int backlog, SplittableRandom random, Counts done) {
    return new Job(rig, master, backlog, true, random, done);
  }

  /** Its tasks take 5 to 15 s beside their data. */
  static Job whole(
      Rig rig, SimMaster master, int tasks, boolean hasData, SplittableRandom random, Counts done) {
    Job job = new Job(rig, master, 0, hasData, random, done);
    while (job.waiting() < tasks) {
      job.add(0.5 + random.nextDouble());
    }
    return job;
  }

  int waiting() {
    return pending.size();
  }

  boolean isDone() {
    return pending.isEmpty() && running.isEmpty();
  }

  private void add(double timesTheMean) {
    List<String> hosts = hasData ? replicas() : List.of();
    Task task = new Task(hosts, hosts.stream().map(Rig::rackOf).collect(Collectors.toSet()),
        timesTheMean * MEAN_TASK_MS);
    pending.add(task);
    count(task, 1);
  }

  /** Tops up the pending tasks, and readies the counts that have changed. */
  void prepare() {
    while (pending.size() < backlog) {
      add(random.nextExponential());
    }
    for (String place : changed) {
      master.ask(PRIORITY, place, Resources.clone(Chooser.TASK), counts.getOrDefault(place, 0))
          .setAllocationRequestId(0);
    }
    done.asks += changed.size();
    changed.clear();
  }

  /** As HDFS places a block: one replica anywhere, and two in one rack. */
  private List<String> replicas() {
    int rack = random.nextInt(rig.nodes.size() / Rig.NODES_A_RACK) * Rig.NODES_A_RACK;
    IntStream first = IntStream.of(random.nextInt(rig.nodes.size()));
    return IntStream.concat(first, random.ints(rack, rack + Rig.NODES_A_RACK))
        .distinct()
        .limit(3)
        .mapToObj(Rig::host)
        .toList();
  }

  private void count(Task task, int change) {
    Stream.of(task.hosts, task.racks, List.of(ResourceRequest.ANY))
        .flatMap(Collection::stream)
        .forEach(place -> {
          counts.merge(place, change, (was, by) -> was + by == 0 ? null : was + by);
          changed.add(place);
        });
  }

  void receive(Allocation answer) {
    List<Container> left = new ArrayList<>(answer.getContainers());
    left.removeIf(container -> start(container, task -> task.hosts.contains(host(container)), 1));
    done.local += answer.getContainers().size() - left.size();
    left.removeIf(container
        -> start(
            container, task -> task.racks.contains(Rig.rackOf(host(container))), RACK_SLOWDOWN));
    left.removeIf(container -> start(container, task -> true, REMOTE_SLOWDOWN));
    left.forEach(container -> master.release(container.getId()));
    done.unused += left.size();
    master.attempt.pullJustFinishedContainers().forEach(
        status -> running.remove(status.getContainerId()));
  }

  private static String host(Container container) {
    return container.getNodeId().getHost();
  }

  private boolean start(Container container, Predicate<Task> suits, double slowdown) {
    Task task = pending.stream().filter(suits).findFirst().orElse(null);
    if (task == null) {
      return false;
    }
    pending.remove(task);
    count(task, -1);
    done.started++;
    done.withData += hasData ? 1 : 0;
    running.add(container.getId());
    double takesMs = task.lengthMs * (hasData && backlog == 0 ? slowdown : 1);
    rig.nodesById.get(container.getNodeId()).launch(container, rig.nowMs + (long) takesMs);
    return true;
  }
}
