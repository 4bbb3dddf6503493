// SPDX-License-Identifier: Apache-2.0
package org.apache.hadoop.yarn.server.resourcemanager.scheduler.fair;

import static org.apache.hadoop.yarn.api.resource.PlacementConstraints.PlacementTargets.nodePartition;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.util.List;
import org.apache.hadoop.yarn.api.records.Container;
import org.apache.hadoop.yarn.api.records.ContainerUpdateType;
import org.apache.hadoop.yarn.api.records.ResourceRequest;
import org.apache.hadoop.yarn.api.resource.PlacementConstraints;
import org.apache.hadoop.yarn.conf.YarnConfiguration;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.leftmost.LmKnobs;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Node labels, which are the core's partitions. Those that are not exclusive are lent. */
class LabelTest extends RigTest {
  private static final String QUEUES = TWO_CAPACITIES
      + "root.accessible-node-labels.gpu.capacity=100 root.a.accessible-node-labels=gpu "
      + "root.a.accessible-node-labels.gpu.capacity=100 root.b.accessible-node-labels=, ";

  /** Both may use the label, in other parts than the rest of the cluster. */
  private static final String SHARED = TWO_CAPACITIES
      + "root.accessible-node-labels.gpu.capacity=100 "
      + "root.a.accessible-node-labels.gpu.capacity=75 root.b.accessible-node-labels.gpu.capacity=25 ";

  /** Three nodes of four slots, of which the first has the label. */
  private void bootWithLabel(boolean exclusive) throws Exception {
    bootWithLabel(exclusive, QUEUES);
  }

  private void bootWithLabel(boolean exclusive, String queues) throws Exception {
    boot(3, 4, queues, YarnConfiguration.NODE_LABELS_ENABLED + "=true",
        YarnConfiguration.FS_NODE_LABELS_STORE_ROOT_DIR + "=" + folder.resolve("labels").toUri(),
        YarnConfiguration.RM_PLACEMENT_CONSTRAINTS_HANDLER + "=scheduler",
        LmKnobs.SOCKET + "=" + folder.resolve("control"));
    rig.addLabel("gpu", exclusive);
    rig.label(0, "gpu");
  }

  private static SimMaster wantGpus(SimMaster master, int count) {
    master.ask(2, ResourceRequest.ANY, Rig.slots(1), count).setNodeLabelExpression("gpu");
    master.call();
    return master;
  }

  private void sysctl(String setting) throws Exception {
    command("sysctl", "-w", setting, "--socket", folder.resolve("control").toString());
  }

  @Test
  void anExclusiveNodeRunsOnlyWhatAsksForItUntilItsLabelGoes() throws Exception {
    bootWithLabel(true);
    SimMaster trainer = rig.start("a");
    trainer.ask(1, ResourceRequest.ANY, Rig.slots(1), 2).setNodeLabelExpression("gpu");
    rig.run(4);
    assertEquals(List.of(2, 0, 0), containers());
    rig.start("b").want(100, 1);
    rig.run(8);
    assertEquals(List.of(2, 4, 4), containers());

    trainer.update(trainer.first(), ContainerUpdateType.INCREASE_RESOURCE, Rig.slots(2));
    rig.run(4);
    assertEquals(2048, trainer.held.get(trainer.first()).getResource().getMemorySize());

    rig.label(0);
    rig.run(3);
    assertEquals(List.of(3, 4, 4), containers());
    assertEquals("leftmost", bean.getMode());
  }

  @Test
  void aSharedNodeIsLentButNotToPartOfAGang() throws Exception {
    bootWithLabel(false);
    SimMaster borrower = rig.start("b").want(10, 1);
    rig.run(10);
    assertEquals(List.of(2, 4, 4), containers());
    SimMaster gang = rig.start("a", "leftmost.gang=3").want(3, 1);
    rig.run(10);
    assertEquals(0, gang.held.size());
    rig.kill(borrower);
    rig.run(4);
    assertEquals(3, gang.held.size());
  }

  @Test
  void aLabelHasItsOwnCapacitiesMaximaAndKnobs() throws Exception {
    bootWithLabel(true, SHARED);
    rig.label(1, "gpu");
    SimMaster a = rig.start("a");
    SimMaster b = rig.start("b");
    a.taskMs = b.taskMs = 3000;
    wantGpus(a, 100_000);
    wantGpus(b, 100_000);
    assertEquals(6, meanHeld(20, a, b)[0], 0.5);
    assertEquals(0, node(2).getNumContainers());
    sysctl("partition.gpu.queue.root.a.max_mb=2048");
    rig.run(5);
    assertEquals(2, meanHeld(10, a, b)[0], 0.1);
    rig.reload(SHARED + "root.b.accessible-node-labels.gpu.maximum-capacity=25");
    rig.run(5);
    assertEquals(2, meanHeld(10, a, b)[1], 0.1);
    assertEquals(0, bean.getTakenBack());
  }

  @Test
  void aGangGathersOnLabelledNodesAndItsRoomIsNotLent() throws Exception {
    bootWithLabel(false);
    SimMaster borrower = rig.start("b").want(10, 1);
    rig.run(10);
    SimMaster gang = wantGpus(rig.start("a", "leftmost.gang=4"), 4);
    rig.run(2);
    borrower.want(10, 1);
    rig.run(10);
    assertEquals(List.of(2, 4, 4), containers());
    assertEquals(0, gang.held.size());
    borrower.held.values()
        .stream()
        .filter(container -> container.getNodeId().equals(rig.nodes.get(0).id))
        .map(Container::getId)
        .toList()
        .forEach(borrower::release);
    rig.run(4);
    assertEquals(4, gang.held.size());
  }

  /** A new core must find again which containers are loans. */
  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aLoanIsTakenBackForItsLender(boolean newCore) throws Exception {
    bootWithLabel(false);
    SimMaster borrower = rig.start("a").want(100, 1);
    rig.run(10);
    assertEquals(List.of(4, 4, 4), containers());
    bean.setEnabled(!newCore);
    bean.setEnabled(true);
    sysctl("preempt.enabled=1");
    SimMaster lender = wantGpus(rig.start("a"), 3);
    rig.run(25);
    assertEquals(
        List.of(3, 9, 3), List.of(lender.held.size(), borrower.held.size(), borrower.ended.size()));
    assertContains("whose label had lent the room", borrower.ended.get(0).getDiagnostics());
  }

  @Test
  void aRequestThatNamesTheDefaultPartitionIsNotLentTo() throws Exception {
    bootWithLabel(false);
    rig.start("b").want(
        100, PlacementConstraints.targetIn(PlacementConstraints.NODE, nodePartition("")));
    rig.run(10);
    assertEquals(List.of(0, 4, 4), containers());
    assertEquals(0, bean.getTakenBack());
  }

  @Test
  void headroomFollowsTheKnobsOfTheLabelThatIsAskedFor() throws Exception {
    bootWithLabel(true);
    sysctl("queue.root.a.max_mb=0");
    SimMaster app = wantGpus(rig.start("a"), 1);
    rig.run(3);
    assertTrue(app.headroom.getMemorySize() >= 3072, app.headroom.toString());
    sysctl("partition.gpu.queue.root.a.max_mb=2048");
    rig.run(2);
    assertEquals(1024, app.headroom.getMemorySize());
  }

  @Test
  void aLoanIsFreeOfTheBorrowersLimitsButNotOfAStop() throws Exception {
    bootWithLabel(false, QUEUES + "root.b.maximum-capacity=50 root.b.user-limit-factor=1");
    SimMaster borrower = rig.start("b");
    bean.stopQueue("b");
    borrower.want(100, 1);
    rig.run(8);
    assertEquals(0, borrower.held.size());
    bean.startQueue("b");
    rig.run(12);
    assertEquals(4, node(0).getNumContainers());
    assertEquals(8, borrower.held.size());
  }

  @Test
  void aUserAtItsLimitInOnePartitionGoesOnInAnother() throws Exception {
    bootWithLabel(true, QUEUES + "root.a.user-limit-factor=0.5");
    SimMaster app = wantGpus(rig.start("a"), 100);
    rig.run(4);
    assertEquals(List.of(3, 0, 0), containers());
    assertContains("user_max", app.attempt.getDiagnostics());
    app.want(2, 1);
    rig.run(4);
    assertEquals(5, app.held.size());
    app.release(app.first());
    rig.run(4);
    assertEquals(3, node(0).getNumContainers());
  }

  @Test
  void aRequestThatChangesItsLabelKeepsItsHosts() throws Exception {
    bootWithLabel(true);
    rig.label(1, "gpu");
    SimMaster app = rig.start("a");
    app.ask(1, Rig.host(1), Rig.slots(1), 2);
    app.ask(1, Rig.rackOf(Rig.host(1)), Rig.slots(1), 2).setRelaxLocality(false);
    app.ask(1, ResourceRequest.ANY, Rig.slots(1), 2).setRelaxLocality(false);
    rig.run(3);
    assertEquals(List.of(0, 0, 0), containers());
    ResourceRequest anywhere = app.ask(1, ResourceRequest.ANY, Rig.slots(1), 2);
    anywhere.setRelaxLocality(false);
    anywhere.setNodeLabelExpression("gpu");
    rig.run(3);
    assertEquals(List.of(0, 2, 0), containers());
  }

  @Test
  void anAskWaitsForAccessAndOneForAnUnknownLabelDoesNoHarm() throws Exception {
    bootWithLabel(true);
    SimMaster barred = wantGpus(rig.start("b"), 1);
    SimMaster early = rig.start("a").want(1,
        PlacementConstraints.targetIn(PlacementConstraints.NODE, nodePartition("no such label")));
    rig.run(3);
    assertEquals(List.of(0, 0, 0), containers());
    assertContains("use partition (node label) gpu", barred.attempt.getDiagnostics());
    rig.reload(SHARED + "root.a.accessible-node-labels=* root.b.accessible-node-labels=*");
    rig.run(3);
    assertEquals(List.of(1, 0), List.of(barred.held.size(), early.held.size()));
  }
}
