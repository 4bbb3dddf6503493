// SPDX-License-Identifier: Apache-2.0
package org.apache.hadoop.yarn.server.resourcemanager.scheduler.fair;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.util.List;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.apache.hadoop.yarn.api.protocolrecords.UpdateApplicationPriorityRequest;
import org.apache.hadoop.yarn.api.protocolrecords.UpdateApplicationPriorityResponse;
import org.apache.hadoop.yarn.api.records.ApplicationSubmissionContext;
import org.apache.hadoop.yarn.api.records.ContainerExitStatus;
import org.apache.hadoop.yarn.api.records.ContainerStatus;
import org.apache.hadoop.yarn.api.records.Priority;
import org.apache.hadoop.yarn.api.records.QueueState;
import org.apache.hadoop.yarn.conf.YarnConfiguration;
import org.apache.hadoop.yarn.exceptions.YarnException;
import org.apache.hadoop.yarn.server.resourcemanager.rmapp.RMApp;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.leftmost.LmKnobs;
import org.junit.jupiter.api.Test;

/** Queues, shares, limits and preemption, as an operator configures them. */
class SharingTest extends RigTest {
  private static String weights(int a, int b) {
    return "<queue name='a'><weight>" + a + "</weight></queue>"
        + "<queue name='b'><weight>" + b + "</weight></queue>";
  }

  @Test
  void weightsDivideTheClusterAndAReloadChangesThem() throws Exception {
    boot(5, 8, weights(3, 1));
    SimMaster a = greedy("a");
    SimMaster b = greedy("b");
    assertEquals(30, meanHeld(20, a, b)[0], 2);
    assertEquals(30 * 1024, queue("a").getFairShare().getMemorySize());
    assertEquals(10 * 1024, queue("b").getMetrics().getFairShareMB());

    rig.reload(weights(1, 4));
    rig.run(20);
    assertEquals(32, meanHeld(20, a, b)[1], 2);
  }

  @Test
  void aPercentMaximumFollowsTheCluster() throws Exception {
    boot(2, 8, "<queue name='a'><maxResources>50%</maxResources></queue>");
    SimMaster a = rig.start("a").want(100, 1);
    rig.run(3);
    assertEquals(8, a.held.size());
    rig.addNodes(2, Rig.slots(8));
    rig.run(3);
    assertEquals(16, a.held.size());
  }

  @Test
  void headroomAndDemandAreShown() throws Exception {
    boot(2, 8, TWO_QUEUES);
    SimMaster a = rig.start("a").want(3, 1);
    rig.start("b");
    rig.run(5);
    assertEquals((8 - 3) * 1024, a.headroom.getMemorySize());
    assertEquals(3 * 1024, queue("a").getDemand().getMemorySize());
    assertEquals(13 * 1024, rig.scheduler().getRootQueueMetrics().getAvailableMB());
  }

  @Test
  void aStarvedQueueGetsItsMinimumByPreemption() throws Exception {
    boot(4, 8,
        "<queue name='a'><minResources>10240 mb, 10 vcores</minResources>"
            + "<minSharePreemptionTimeout>5</minSharePreemptionTimeout></queue><queue name='b'/>",
        "yarn.scheduler.fair.preemption=true", "yarn.scheduler.fair.waitTimeBeforeKill=10000");
    SimMaster b = rig.start("b").want(100, 1);
    rig.run(3);
    SimMaster a = rig.start("a").want(10, 1);

    rig.run(4);
    assertEquals(0, b.warned.size());
    rig.run(5);
    assertEquals(10, b.warned.size());
    assertEquals(32, b.held.size());
    rig.run(20);
    assertEquals(10, a.held.size());
    assertEquals(22, b.held.size());
    assertEquals(10, queue("b").getMetrics().getAggregatePreemptedContainers());
    for (ContainerStatus status : b.ended) {
      assertEquals(ContainerExitStatus.PREEMPTED, status.getExitStatus());
      assertTrue(b.warned.contains(status.getContainerId()));
    }
  }

  @Test
  void aHeldApplicationRunsAfterARemovalAReloadOrAMove() throws Exception {
    String limit = "<queue name='a'><maxRunningApps>%d</maxRunningApps></queue><queue name='b'/>";
    boot(1, 8, String.format(limit, 1));
    List<SimMaster> apps = Stream.generate(() -> rig.start("a").want(1, 1)).limit(4).toList();
    Supplier<List<Integer>> held = () -> {
      rig.run(3);
      return apps.stream().skip(1).map(master -> master.held.size()).toList();
    };
    assertEquals(List.of(0, 0, 0), held.get());
    rig.kill(apps.get(0));
    assertEquals(1, held.get().stream().mapToInt(n -> n).sum());
    rig.reload(String.format(limit, 2));
    assertEquals(2, held.get().stream().mapToInt(n -> n).sum());
    SimMaster last = apps.get(1 + held.get().indexOf(0));
    rig.scheduler().moveApplication(last.id.getApplicationId(), "b");
    assertEquals(List.of(1, 1, 1), held.get());
  }

  @Test
  void aMovedApplicationIsChargedToItsNewQueue() throws Exception {
    boot(2, 8,
        "<queue name='a'/><queue name='b'><maxResources>6144 mb, 6 vcores</maxResources></queue>");
    SimMaster app = rig.start("a").want(4, 1);
    rig.run(3);
    rig.scheduler().moveApplication(app.id.getApplicationId(), "b");
    app.want(10, 1);
    rig.run(3);
    assertEquals(6, app.held.size());
  }

  @Test
  void mastersKeepToTheirShareAndTheWaitIsExplained() throws Exception {
    boot(1, 8, "<queue name='a'><maxAMShare>0.25</maxAMShare></queue>");
    List<RMApp> apps = Stream.generate(() -> rig.submit(managed("a"))).limit(3).toList();
    rig.run(4);
    assertEquals(2048, queue("a").getMetrics().getAMResourceUsageMB());
    assertEquals(2048, queue("a").getMetrics().getMaxAMShareMB());
    assertEquals(1,
        apps.stream().filter(app -> app.getDiagnostics().toString().contains("masters")).count());
  }

  @Test
  void aLargeContainerReservesANode() throws Exception {
    boot(1, 4, TWO_QUEUES);
    SimMaster small = rig.start("a").want(100, 1);
    rig.run(2);
    SimMaster large = rig.start("b").want(1, 2);
    small.release(small.first());
    rig.run(4);
    assertEquals(large.id, node(0).getReservedContainer().getApplicationAttemptId());
    assertEquals(2048, queue("b").getMetrics().getReservedMB());

    small.release(small.first());
    rig.run(4);
    assertEquals(1, large.held.size());
    assertNull(node(0).getReservedContainer());
    assertEquals(0, queue("root").getMetrics().getReservedMB());
  }

  @Test
  void priorityIsCappedAndCanBeChanged() throws Exception {
    boot(3, 8, TWO_QUEUES, YarnConfiguration.MAX_CLUSTER_LEVEL_APPLICATION_PRIORITY + "=1");
    ApplicationSubmissionContext urgent = rig.application("a");
    urgent.setPriority(Priority.newInstance(9));
    SimMaster first = rig.start(rig.submit(urgent));
    first.taskMs = 3000;
    first.want(100_000, 1);
    SimMaster second = greedy("a");
    assertEquals(16, meanHeld(20, first, second)[0], 1.5);

    UpdateApplicationPriorityResponse response =
        rig.rm.getClientRMService().updateApplicationPriority(
            UpdateApplicationPriorityRequest.newInstance(
                second.id.getApplicationId(), Priority.newInstance(1)));
    assertEquals(1, response.getApplicationPriority().getPriority());
    rig.run(20);
    assertEquals(12, meanHeld(20, first, second)[0], 1.5);
  }

  @Test
  void aDrainingQueueFinishesItsWorkAndAStoppedOneDoesNot() throws Exception {
    boot(1, 8, "<queue name='p'><queue name='a'/></queue><queue name='b'/>");
    SimMaster inside = rig.start("p.a");
    SimMaster outside = rig.start("b");
    bean.drainQueue("p");
    assertEquals(
        QueueState.DRAINING, rig.scheduler().getQueueInfo("p.a", false, false).getQueueState());
    assertRejected("root.p.a is draining", rig.application("p.a"));
    assertRejected("root.p.new is draining", rig.application("p.new"));
    assertThrows(YarnException.class,
        () -> rig.scheduler().moveApplication(outside.id.getApplicationId(), "p.a"));
    inside.want(1, 1);
    rig.run(2);
    assertEquals(1, inside.held.size());

    bean.stopQueue("root.p");
    inside.want(1, 1);
    rig.run(2);
    assertEquals(1, inside.held.size());
    bean.startQueue("p");
    rig.run(2);
    assertEquals(2, inside.held.size());
    assertThrows(IllegalArgumentException.class, () -> bean.drainQueue("nowhere"));
  }

  @Test
  void aQueueMadeOnDemandComesAndGoes() throws Exception {
    boot(1, 8,
        "<queue name='p' type='parent'><maxChildResources>2048 mb, 2 vcores</maxChildResources></queue>");
    SimMaster app = rig.start("p.größe").want(8, 1);
    rig.run(3);
    assertEquals(2, app.held.size());
    rig.kill(app);
    rig.leftmost().getQueueManager().removeEmptyDynamicQueues();
    SimMaster below = rig.start("p.größe.deeper").want(1, 1);
    rig.run(4);
    assertEquals(1, below.held.size());
  }

  @Test
  void thePriorityThatRestLeavesUndefinedIsTheDefault() throws Exception {
    boot(3, 8, TWO_QUEUES);
    ApplicationSubmissionContext byRest = rig.application("a");
    byRest.setPriority(Priority.UNDEFINED);
    SimMaster first = rig.start(rig.submit(byRest));
    first.taskMs = 3000;
    first.want(100_000, 1);
    assertEquals(12, meanHeld(20, first, greedy("a"))[0], 1.5);
  }

  @Test
  void theKnobForRunningApplicationsHoldsOneBack() throws Exception {
    boot(1, 8, TWO_QUEUES, LmKnobs.PREFIX + "queue.root.a.max_running_apps=1");
    SimMaster first = rig.start("a").want(1, 1);
    SimMaster second = rig.start("a").want(1, 1);
    rig.run(3);
    assertEquals(List.of(1, 0), List.of(first.held.size(), second.held.size()));
    rig.kill(first);
    rig.run(3);
    assertEquals(1, second.held.size());
  }

  @Test
  void theSteadyShareFollowsAKnobsWeightWhileLeftmostDecides() throws Exception {
    boot(1, 10, TWO_QUEUES, LmKnobs.PREFIX + "queue.root.a.weight=4");
    rig.run(1);
    assertEquals(4 * steadyMb("b"), steadyMb("a"), 4);
    assertTrue(steadyMb("a") > 6144);
    bean.setEnabled(false);
    assertEquals(steadyMb("b"), steadyMb("a"));
  }

  /** Before 3.4, root.default always exists and has a part too. */
  private double steadyMb(String name) {
    return queue(name).getSteadyFairShare().getMemorySize();
  }

  @Test
  void everyApplicationThatWaitsForTasksSaysWhyUntilItEnds() throws Exception {
    boot(1, 8, "<queue name='a'><maxResources>1024 mb, 1 vcores</maxResources></queue>");
    List<SimMaster> apps = Stream.generate(() -> rig.start("a").want(2, 1)).limit(70).toList();
    rig.run(4);
    apps.forEach(app -> assertContains("root.a", app.attempt.getDiagnostics()));
    apps.get(0).want(0, 1);
    rig.run(1);
    assertEquals("", apps.get(0).attempt.getDiagnostics());
    rig.kill(apps.get(1));
    assertFalse(apps.get(1).attempt.getDiagnostics().contains("Waiting"));
  }
}
