// SPDX-License-Identifier: Apache-2.0
package org.apache.hadoop.yarn.server.resourcemanager.scheduler.fair;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.stream.Stream;
import org.apache.hadoop.yarn.api.records.ContainerExitStatus;
import org.apache.hadoop.yarn.api.records.ContainerStatus;
import org.apache.hadoop.yarn.api.records.ResourceOption;
import org.apache.hadoop.yarn.server.resourcemanager.ClusterMetrics;
import org.apache.hadoop.yarn.server.resourcemanager.rmnode.RMNodeResourceUpdateEvent;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.leftmost.Inside;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.leftmost.LmKnobs;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Overcommit and resting nodes, under both schedulers. */
class UsageTest extends RigTest {
  private static final int NODES = 3;
  private static final int SLOTS = 16;
  private static final long NODE_MB = 1024L * SLOTS;

  private SimMaster master;

  private void overcommit(String queues, String... more) throws Exception {
    String[] settings = Arrays.copyOf(more, more.length + 3);
    settings[more.length] = LmKnobs.PREFIX + "overcommit.enabled=1";
    settings[more.length + 1] = "yarn.scheduler.maximum-allocation-mb=65536";
    settings[more.length + 2] =
        "yarn.resourcemanager.work-preserving-recovery.scheduling-wait-ms=0";
    boot(NODES, SLOTS, queues, settings);
    use(0.4);
  }

  private void fill() {
    master = rig.start("a").want(1000, 1);
    rig.run(60);
    assertTrue(Collections.min(containers()) >= 1.6 * SLOTS, containers().toString());
  }

  private void use(double part) {
    rig.nodes.forEach(node -> node.memoryUse = part);
  }

  private void resize(int node, int slots, int timeoutMs) {
    rig.send(new RMNodeResourceUpdateEvent(
        rig.nodes.get(node).id, ResourceOption.newInstance(Rig.slots(slots), timeoutMs)));
  }

  private long clusterMb() {
    return rig.scheduler().getClusterResource().getMemorySize();
  }

  private long labelMb(String label) {
    return rig.rm.getRMContext()
        .getNodeLabelManager()
        .getResourceByLabel(label, rig.scheduler().getClusterResource())
        .getMemorySize();
  }

  @ParameterizedTest
  @ValueSource(strings = {TWO_QUEUES, TWO_CAPACITIES, TWO_CAPACITIES + DOMINANT})
  void nodesHoldMoreAndAreBackWithinTheirMemoryWhenUseJumps(String queues) throws Exception {
    overcommit(queues);
    fill();
    long sum = 0;
    for (int i = 0; i < NODES; i++) {
      assertTrue(node(i).getUnallocatedResource().getMemorySize() >= 0);
      sum += node(i).getTotalResource().getMemorySize();
    }
    assertEquals(sum, clusterMb());
    assertEquals(sum, ClusterMetrics.getMetrics().getCapabilityMB());
    assertEquals(List.of(), master.ended);

    use(0.9);
    rig.run(5);
    rig.nodes.forEach(node -> assertTrue(node.usedMb() <= NODE_MB, node.usedMb() + " MB"));
    assertTrue(Collections.min(containers()) >= SLOTS, containers().toString());
    assertFalse(master.ended.isEmpty());
    for (ContainerStatus status : master.ended) {
      assertEquals(ContainerExitStatus.PREEMPTED, status.getExitStatus());
      assertContains("ran on overcommitted room", status.getDiagnostics());
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {TWO_QUEUES, TWO_CAPACITIES})
  void stockKeepsEveryContainerAndGrantsNothingPastANodesSize(String queues) throws Exception {
    overcommit(queues);
    // After this, Hadoop would kill whatever passed the node's size.
    resize(0, SLOTS + 1, 0);
    resize(0, SLOTS, 0);
    fill();
    List<Integer> before = containers();

    bean.setEnabled(false);
    master.release(master.first());
    rig.run(5);
    assertEquals(NODES * NODE_MB, clusterMb());
    assertEquals(1, master.ended.size());
    assertEquals(before.stream().mapToInt(n -> n).sum() - 1, master.held.size());

    bean.setEnabled(true);
    rig.run(60);
    assertEquals(1, master.ended.size());
    assertTrue(clusterMb() >= 1.6 * NODES * NODE_MB);
  }

  @ParameterizedTest
  @ValueSource(strings = {TWO_QUEUES, TWO_CAPACITIES})
  void extraRoomLeavesWithItsNodeAndNeverRaisesTheLargestContainer(String queues) throws Exception {
    overcommit(queues);
    fill();
    rig.nodes.get(0).lose();
    resize(1, SLOTS / 2, -1);
    rig.run(2);
    assertEquals(NODE_MB, rig.scheduler().getMaximumResourceCapability().getMemorySize());

    Inside.setKnob(rig.supervisor(), "overcommit.enabled", "0");
    rig.run(1);
    assertEquals(NODE_MB * 3 / 2, clusterMb());
    assertEquals(NODE_MB * 3 / 2, ClusterMetrics.getMetrics().getCapabilityMB());
  }

  @Test
  void aPartitionsSizeFollowsItsNodes() throws Exception {
    overcommit(TWO_CAPACITIES, "yarn.node-labels.enabled=true",
        "yarn.node-labels.fs-store.root-dir=" + folder.resolve("labels").toUri());
    rig.addLabel("x", true);
    fill();
    rig.label(0, "x");
    rig.run(10);
    assertEquals(node(0).getTotalResource().getMemorySize(), labelMb("x"));
    assertEquals(clusterMb(), labelMb("") + labelMb("x"), 0.01 * clusterMb());

    bean.setEnabled(false);
    assertEquals(List.of(2 * NODE_MB, NODE_MB), List.of(labelMb(""), labelMb("x")));
  }

  @ParameterizedTest
  @ValueSource(strings = {TWO_QUEUES, TWO_CAPACITIES})
  void aNodeWhoseProcessorsAreSaturatedHasNoExtraRoom(String queues) throws Exception {
    overcommit(queues);
    rig.nodes.get(0).vcoresInUse = SLOTS;
    rig.nodes.get(1).memoryUse = -1;
    rig.start("a").want(1000, 1);
    rig.run(60);
    assertEquals(List.of(SLOTS, SLOTS), containers().subList(0, 2));
    assertTrue(containers().get(2) > SLOTS);
  }

  @ParameterizedTest
  @ValueSource(strings = {TWO_QUEUES, TWO_CAPACITIES})
  void aNodeThatFailsEveryTaskRestsAndComesBack(String queues) throws Exception {
    boot(5, 8, queues);
    rig.nodes.get(0).failure = 1;
    SimMaster one = greedy("a");
    SimMaster other = greedy("b");
    rig.run(80);
    long failures = Stream.concat(one.ended.stream(), other.ended.stream())
                        .filter(status -> status.getExitStatus() != 0)
                        .count();
    assertTrue(failures >= 5 && failures <= 20, failures + " failures");
    assertEquals(0, containers().get(0));

    rig.nodes.get(0).failure = 0;
    rig.run(40);
    assertEquals(8, containers().get(0));
  }
}
