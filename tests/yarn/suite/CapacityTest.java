// SPDX-License-Identifier: Apache-2.0
package org.apache.hadoop.yarn.server.resourcemanager.scheduler.fair;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;

import java.io.IOException;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.hadoop.yarn.api.protocolrecords.UpdateApplicationPriorityRequest;
import org.apache.hadoop.yarn.api.records.Container;
import org.apache.hadoop.yarn.api.records.ContainerUpdateType;
import org.apache.hadoop.yarn.api.records.Priority;
import org.apache.hadoop.yarn.api.records.Resource;
import org.apache.hadoop.yarn.conf.YarnConfiguration;
import org.apache.hadoop.yarn.server.resourcemanager.rmapp.RMApp;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.capacity.CapacityScheduler;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.leftmost.LmKnobs;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What capacity-scheduler.xml says keeps its meaning under LeftmostCapacityScheduler. */
class CapacityTest extends RigTest {
  private CapacityScheduler scheduler() {
    return (CapacityScheduler) rig.scheduler();
  }

  private SimMaster start(String queue, String user) {
    return rig.start(rig.submit(rig.application(queue), user));
  }

  private static List<Integer> held(SimMaster... masters) {
    return Stream.of(masters).map(master -> master.held.size()).toList();
  }

  @Test
  void capacitiesDivideTheClusterAndARefreshChangesThem() throws Exception {
    String queues = "root.queues=a,b root.a.capacity=%d root.b.capacity=%d "
        + "root.a.user-limit-factor=9 root.b.user-limit-factor=9";
    boot(5, 8, queues.formatted(75, 25));
    SimMaster a = greedy("a");
    SimMaster b = greedy("b");
    assertEquals(30, meanHeld(20, a, b)[0], 2);
    rig.reload(queues.formatted(20, 80));
    rig.run(20);
    assertEquals(32, meanHeld(20, a, b)[1], 2);
    assertThrows(IOException.class, () -> rig.reload(queues.formatted(20, 30)));
    assertEquals("leftmost", bean.getMode());
  }

  @Test
  void aMaximumFollowsTheClusterAndHeadroomFollowsBoth() throws Exception {
    boot(2, 8, TWO_CAPACITIES + "root.a.maximum-capacity=50");
    SimMaster a = rig.start("a").want(100, 1);
    SimMaster b = rig.start("b").want(2, 1);
    rig.run(4);
    assertEquals(List.of(8, 2), held(a, b));
    assertEquals(6 * 1024, b.headroom.getMemorySize());
    rig.addNodes(2, Rig.slots(8));
    rig.run(4);
    assertEquals(16, a.held.size());
    assertEquals(14 * 1024, b.headroom.getMemorySize());
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void vcoresCountOnlyForTheDominantCalculator(boolean dominant) throws Exception {
    boot(0, 0, TWO_CAPACITIES + (dominant ? DOMINANT : ""));
    rig.addNodes(1, Resource.newInstance(8192, 2));
    SimMaster app = rig.start("a").want(100, 1);
    rig.run(3);
    assertEquals(dominant ? 2 : 8, app.held.size());
  }

  @Test
  void aUserAtItsLimitLeavesTheRestToOthersAndGoesOnAsItsTasksEnd() throws Exception {
    boot(4, 8, "root.queues=a,b root.a.capacity=25 root.b.capacity=75");
    SimMaster first = start("a", "ann").want(100, 1);
    SimMaster second = start("a", "ann").want(100, 1);
    SimMaster other = start("a", "bob").want(100, 1);
    rig.run(6);
    assertEquals(List.of(9, 0, 9), held(first, second, other));
    assertContains("ann", second.attempt.getDiagnostics());
    first.want(0, 1);
    List.copyOf(first.held.keySet()).forEach(first::release);
    rig.run(6);
    assertEquals(List.of(0, 9, 9), held(first, second, other));
  }

  @Test
  void fifoGoesByPriorityWhichCanChangeAndFairTakesNoNoticeOfIt() throws Exception {
    boot(1, 8, TWO_CAPACITIES, YarnConfiguration.MAX_CLUSTER_LEVEL_APPLICATION_PRIORITY + "=5");
    SimMaster first = greedy("a");
    SimMaster second = greedy("a");
    assertEquals(8, meanHeld(9, first, second)[0], 0.1);
    rig.rm.getClientRMService().updateApplicationPriority(
        UpdateApplicationPriorityRequest.newInstance(
            second.id.getApplicationId(), Priority.newInstance(3)));
    rig.run(4);
    assertEquals(8, meanHeld(9, first, second)[1], 0.1);
    rig.reload(TWO_CAPACITIES + "root.a.ordering-policy=fair");
    rig.run(30);
    assertEquals(4, meanHeld(20, first, second)[1], 1);
  }

  @Test
  void hadoopActivatesMastersAndTheWaitIsExplained() throws Exception {
    String socket = folder.resolve("control").toString();
    boot(1, 8, "root.queues=a root.a.capacity=100 maximum-am-resource-percent=0.25",
        LmKnobs.SOCKET + "=" + socket);
    List<RMApp> apps = Stream.generate(() -> rig.submit(managed("a"))).limit(3).toList();
    rig.run(3);
    assertEquals(2, node(0).getNumContainers());
    assertContains("maximum-am-resource-percent allows 2048 MB. It is number 1 of 1",
        command("why", apps.get(2).getApplicationId().toString(), "--socket", socket));
    rig.kill(rig.start(apps.get(0)));
    rig.run(3);
    assertEquals(1, attempt(rig.start(apps.get(2))).getLiveContainers().size());
  }

  @Test
  void theFirstMasterOfASmallQueueStartsBesideOthers() throws Exception {
    boot(1, 3,
        "root.queues=a,b,c root.a.capacity=3 root.b.capacity=3 root.c.capacity=94 "
            + "maximum-am-resource-percent=0.1");
    SimMaster large = rig.start("c").want(3, 1);
    rig.run(3);
    rig.submit(managed("a"));
    rig.submit(managed("b"));
    rig.run(3);
    large.want(0, 1);
    List.copyOf(large.held.keySet()).forEach(large::release);
    rig.run(6);
    assertEquals(2, node(0).getNumContainers());
  }

  @Test
  void aStoppedQueueAdmitsNothingAndFinishesItsWork() throws Exception {
    boot(1, 8, TWO_CAPACITIES);
    SimMaster inside = rig.start("a");
    rig.reload(TWO_CAPACITIES + "root.a.state=STOPPED");
    assertRejected("STOPPED", rig.application("a"));
    inside.want(1, 1);
    rig.run(2);
    assertEquals(1, inside.held.size());
    rig.reload(TWO_CAPACITIES + "root.a.state=RUNNING");
    rig.start("a");
  }

  @Test
  void aMovedApplicationIsChargedToItsNewQueue() throws Exception {
    boot(2, 8, TWO_CAPACITIES + "root.b.maximum-capacity=50");
    SimMaster app = rig.start("a").want(4, 1);
    rig.run(3);
    rig.scheduler().moveApplication(app.id.getApplicationId(), "b");
    app.want(10, 1);
    rig.run(3);
    assertEquals(8, app.held.size());
  }

  @Test
  void aQueueIsMadeOnDemandFromItsTemplate() throws Exception {
    boot(1, 8,
        "root.queues=p root.p.capacity=100 root.p.auto-create-child-queue.enabled=true "
            + "root.p.leaf-queue-template.capacity=25 queue-mappings=u:%user:p.%user "
            + "root.p.leaf-queue-template.user-limit-factor=4 "
            + "root.p.leaf-queue-template.maximum-capacity=50");
    SimMaster app = start("default", "ann").want(8, 1);
    rig.run(3);
    assertEquals(4, app.held.size());
  }

  @Test
  void aLargeContainerReservesANode() throws Exception {
    boot(2, 2, TWO_CAPACITIES);
    SimMaster small = rig.start("a").want(5, 1);
    rig.run(3);
    SimMaster large = rig.start("b").want(1, 2);
    rig.run(1);
    small.want(2, 1);
    small.held.values()
        .stream()
        .collect(Collectors.toMap(Container::getNodeId, Container::getId, (one, other) -> one))
        .values()
        .forEach(small::release);
    rig.run(4);
    assertEquals(2048, scheduler().getQueue("b").getMetrics().getReservedMB());
    List.copyOf(small.held.keySet()).forEach(small::release);
    rig.run(4);
    assertEquals(1, large.held.size());
    assertEquals(0, scheduler().getRootQueueMetrics().getReservedMB());
  }

  @Test
  void anIncreaseReservesItsNodeAndMayBeWithdrawn() throws Exception {
    onlyHeartbeatsGrant = true;
    boot(1, 4, TWO_CAPACITIES);
    SimMaster grower = rig.start("a").want(1, 1);
    rig.run(2);
    SimMaster other = greedy("b");
    rig.run(2);
    grower.update(grower.first(), ContainerUpdateType.INCREASE_RESOURCE, Rig.slots(3));
    rig.run(8);
    assertEquals(3072, grower.held.get(grower.first()).getResource().getMemorySize());
    grower.update(grower.first(), ContainerUpdateType.INCREASE_RESOURCE, Rig.slots(4));
    grower.call();
    grower.release(grower.first());
    rig.run(8);
    assertEquals(4, meanHeld(6, other)[0], 0.1);
  }

  @Test
  void usersWeightsScaleTheirLimitsInTheCore() throws Exception {
    boot(5, 8,
        "root.queues=a,b root.a.capacity=25 root.b.capacity=75 "
            + "root.a.minimum-user-limit-percent=25 root.a.user-settings.ann.weight=2");
    SimMaster ann = start("a", "ann").want(100, 1);
    SimMaster bob = start("a", "bob").want(100, 1);
    rig.run(8);
    assertEquals(List.of(21, 11), held(ann, bob));
    assertContains("user_max", bob.attempt.getDiagnostics());
  }

  @Test
  void aGangStartsWholeAndNotPastItsUsersLimit() throws Exception {
    boot(5, 2, "root.queues=a,b root.a.capacity=70 root.b.capacity=30");
    SimMaster tooLarge = rig.start("b", "leftmost.gang=6").want(6, 1);
    SimMaster first = rig.start("a", "leftmost.gang=6").want(6, 1);
    SimMaster second = start("a", "bob").want(1, 1);
    for (int i = 0; i < 8; i++) {
      rig.run(1);
      assertEquals(0, first.held.size() % 6);
    }
    assertEquals(List.of(0, 6, 1), held(tooLarge, first, second));
    rig.kill(first);
    SimMaster last = start("a", "cy").want(7, 1);
    rig.run(90);
    assertEquals(List.of(0, 7), held(tooLarge, last));
    rig.kill(last);
    rig.run(5);
    assertEquals(0, tooLarge.held.size());
    assertContains("User user holds", tooLarge.attempt.getDiagnostics());
  }

  @Test
  void stocksOwnThreadsDoNoHarmAndTakeOver() throws Exception {
    boot(2, 8,
        TWO_CAPACITIES + "schedule-asynchronously.enable=true multi-node-placement-enabled=true");
    SimMaster app = rig.start("a").want(4, 1);
    rig.run(2);
    assertEquals(4, app.held.size());
    for (boolean enabled : new boolean[] {false, true}) {
      bean.setEnabled(enabled);
      app.want(4, 1);
      rig.await("four more", () -> {
        rig.run(1);
        return app.held.size() >= (enabled ? 12 : 8);
      });
    }
    assertEquals(12, app.held.size());
  }

  @Test
  void aHeartbeatKeepsToItsLimitOnGrantsOffTheRack() throws Exception {
    onlyHeartbeatsGrant = true;
    boot(1, 8, TWO_CAPACITIES + "per-node-heartbeat.maximum-offswitch-assignments=2");
    SimMaster app = rig.start("a").want(100, 1);
    rig.run(2);
    assertEquals(4, app.held.size());
  }
}
