// SPDX-License-Identifier: Apache-2.0
package org.apache.hadoop.yarn.server.resourcemanager.scheduler.fair;

import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.hadoop.yarn.api.records.Container;
import org.apache.hadoop.yarn.api.records.Resource;
import org.apache.hadoop.yarn.api.records.ResourceRequest;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.Allocation;
import org.apache.hadoop.yarn.util.resource.Resources;

/**
 * A master that keeps 20 tasks pending, each with its data on three nodes. As MapReduce's does, it
 * gives containers to the tasks local to them first, and withdraws the other replicas at its next
 * call.
 */
final class Job {
  static final int PRIORITY = 20;
  static final Resource TASK = Rig.slots(1);

  private static final int PENDING = 20;
  private static final int REPLICAS = 3;
  private static final long MEAN_TASK_MS = 10_000;

  private record Task(List<String> hosts, Set<String> racks) {}

  final SimMaster master;
  long started;
  long local;
  long asks;

  private final Rig rig;
  private final Random random;
  private final List<Task> pending = new ArrayList<>();
  private final Map<String, Integer> counts = new HashMap<>();
  private final Set<String> changed = new TreeSet<>();

  Job(Rig rig, SimMaster master, long seed) {
    this.rig = rig;
    this.master = master;
    random = new Random(seed);
  }

  /** Tops up the pending tasks, and readies the counts that have changed. */
  void prepare() {
    while (pending.size() < PENDING) {
      List<String> hosts =
          random.ints(0, rig.nodes.size()).distinct().limit(REPLICAS).mapToObj(Rig::host).toList();
      Task task = new Task(hosts, hosts.stream().map(Rig::rackOf).collect(Collectors.toSet()));
      pending.add(task);
      count(task, 1);
    }
    for (String place : changed) {
      master.ask(PRIORITY, place, Resources.clone(TASK), counts.getOrDefault(place, 0))
          .setAllocationRequestId(0);
    }
    asks += changed.size();
    changed.clear();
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
    left.removeIf(container -> start(container, task -> task.hosts.contains(host(container))));
    local += answer.getContainers().size() - left.size();
    left.removeIf(
        container -> start(container, task -> task.racks.contains(Rig.rackOf(host(container)))));
    left.removeIf(container -> start(container, task -> true));
    left.forEach(container -> master.release(container.getId()));
    master.attempt.pullJustFinishedContainers();
  }

  private static String host(Container container) {
    return container.getNodeId().getHost();
  }

  private boolean start(Container container, Predicate<Task> suits) {
    Task task = pending.stream().filter(suits).findFirst().orElse(null);
    if (task == null) {
      return false;
    }
    pending.remove(task);
    count(task, -1);
    started++;
    long takesMs = (long) (MEAN_TASK_MS * (0.5 + random.nextDouble()));
    rig.nodesById.get(container.getNodeId()).launch(container, rig.nowMs + takesMs);
    return true;
  }
}
