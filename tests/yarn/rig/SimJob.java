// SPDX-License-Identifier: Apache-2.0
package org.apache.hadoop.yarn.server.resourcemanager.scheduler.fair;

import java.util.EnumSet;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.hadoop.yarn.api.records.ApplicationSubmissionContext;
import org.apache.hadoop.yarn.api.records.Container;
import org.apache.hadoop.yarn.api.records.ContainerId;
import org.apache.hadoop.yarn.api.records.Priority;
import org.apache.hadoop.yarn.api.records.Resource;
import org.apache.hadoop.yarn.api.records.ResourceRequest;
import org.apache.hadoop.yarn.server.resourcemanager.rmapp.RMApp;
import org.apache.hadoop.yarn.server.resourcemanager.rmapp.RMAppMetrics;
import org.apache.hadoop.yarn.server.resourcemanager.rmapp.attempt.RMAppAttempt;
import org.apache.hadoop.yarn.server.resourcemanager.rmapp.attempt.RMAppAttemptState;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.SchedulerApplicationAttempt;

/**
 * A job that runs its stages one after another. It asks again for each task that it loses, and a
 * new master keeps what the last one had finished.
 */
final class SimJob {
  record Stage(int tasks, Resource size, int seconds) {}

  /** A master of 0 slots is unmanaged. The label is that of the tasks. */
  record Plan(
      String queue, String user, int priority, int masterSlots, String label, List<Stage> stages) {}

  /** The others pass as soon as the state store's thread has run. */
  private static final Set<RMAppAttemptState> SETTLED = EnumSet.of(RMAppAttemptState.SCHEDULED,
      RMAppAttemptState.ALLOCATED, RMAppAttemptState.LAUNCHED, RMAppAttemptState.RUNNING);

  final Plan plan;
  final RMApp app;

  /** Null while it has none. */
  SimMaster master;
  int tasksDone;

  private final Rig rig;

  /** The seconds of work that each running task has left. */
  private final Map<ContainerId, Integer> running = new LinkedHashMap<>();

  /** Those that have finished, and whose nodes have yet to say so. */
  private final Set<ContainerId> ending = new HashSet<>();
  private int stage;
  private int doneInStage;
  private int asked;
  private int lostWithMasters;

  /** As of the last step. */
  private int preemptedBefore;

  SimJob(Rig rig, Plan plan) {
    this.rig = rig;
    this.plan = plan;
    ApplicationSubmissionContext context = rig.application(plan.queue);
    context.setPriority(Priority.newInstance(plan.priority));
    if (plan.masterSlots > 0) {
      context.setUnmanagedAM(false);
      context.setAMContainerResourceRequests(
          List.of(SimMaster.request(0, ResourceRequest.ANY, Rig.slots(plan.masterSlots), 1)));
    }
    app = rig.submit(context, plan.user);
  }

  boolean isDone() {
    return stage == plan.stages.size();
  }

  /** With the tasks that ended only because their master was preempted. */
  int kills() {
    return preempted() + lostWithMasters;
  }

  private int preempted() {
    RMAppMetrics metrics = app.getRMAppMetrics();
    return metrics.getNumAMContainersPreempted() + metrics.getNumNonAMContainersPreempted();
  }

  /** What it holds, in slots: gigabytes or cores, whichever are more. */
  long slots() {
    SchedulerApplicationAttempt attempt =
        rig.scheduler().getApplicationAttempt(app.getCurrentAppAttempt().getAppAttemptId());
    return attempt == null
        ? 0
        : attempt.getLiveContainers()
              .stream()
              .map(container -> container.getAllocatedResource())
              .mapToLong(size -> Math.max(size.getMemorySize() / 1024, size.getVirtualCores()))
              .sum();
  }

  /** After each second of the rig's. Unless they work, its tasks come no nearer to their ends. */
  void step(boolean working) {
    if (isDone() || !followMaster()) {
      return;
    }
    if (working) {
      work();
    }
    if (isDone()) {
      rig.kill(master);
      return;
    }
    Stage now = plan.stages.get(stage);
    for (takeGrants(now); asked != wanted(now); takeGrants(now)) {
      asked = wanted(now);
      master.ask(1 + stage, ResourceRequest.ANY, now.size, asked)
          .setNodeLabelExpression(plan.label);
      master.call();
    }
  }

  /** Returns whether one runs. */
  private boolean followMaster() {
    rig.await(
        "an attempt", () -> SETTLED.contains(app.getCurrentAppAttempt().getAppAttemptState()));
    RMAppAttempt attempt = app.getCurrentAppAttempt();
    if (master != null && master.attempt != attempt) {
      lostWithMasters += Math.max(0, running.size() + 1 - (preempted() - preemptedBefore));
      running.clear();
      rig.masters.remove(master);
      master = null;
      asked = 0;
    }
    if (master == null && attempt.getAppAttemptState() != RMAppAttemptState.SCHEDULED) {
      master = rig.start(app);
    }
    preemptedBefore = preempted();
    return master != null;
  }

  private void work() {
    running.keySet().retainAll(master.held.keySet());
    running.replaceAll((id, seconds) -> seconds - 1);
    for (ContainerId id : List.copyOf(running.keySet())) {
      if (running.remove(id, 0)) {
        Container container = master.held.get(id);
        rig.nodesById.get(container.getNodeId()).launch(container, rig.nowMs);
        ending.add(id);
        doneInStage++;
        tasksDone++;
      }
    }
    if (doneInStage == plan.stages.get(stage).tasks) {
      stage++;
      doneInStage = 0;
    }
  }

  private int wanted(Stage now) {
    return now.tasks - doneInStage - running.size();
  }

  private void takeGrants(Stage now) {
    running.keySet().retainAll(master.held.keySet());
    ending.retainAll(master.held.keySet());
    for (Container container : List.copyOf(master.held.values())) {
      ContainerId id = container.getId();
      if (running.containsKey(id) || ending.contains(id)) {
        continue;
      }
      asked--;
      if (container.getPriority().getPriority() == 1 + stage && wanted(now) > 0) {
        running.put(id, now.seconds);
      } else {
        master.release(id);
      }
    }
  }
}
