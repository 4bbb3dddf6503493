// SPDX-License-Identifier: Apache-2.0
package org.apache.hadoop.yarn.server.resourcemanager.scheduler.fair;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Collectors;
import org.apache.hadoop.yarn.api.records.Container;
import org.apache.hadoop.yarn.api.records.NMToken;
import org.apache.hadoop.yarn.api.records.ResourceRequest;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.Allocation;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.leftmost.Inside;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.leftmost.LmKnobs;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** With room, containers come in the reply to their ask. Hadoop's limits are at their defaults. */
class AtOnceTest extends RigTest {
  private void bootAndBeat(String queues, String grantOnAsk) throws Exception {
    boot(4, 4, queues, "yarn.scheduler.fair.assignmultiple=false",
        "yarn.scheduler.fair.dynamic.max.assign=true",
        "yarn.scheduler.capacity.per-node-heartbeat.maximum-offswitch-assignments=1",
        LmKnobs.PREFIX + LmKnobs.GRANT_ON_ASK + "=" + grantOnAsk);
    rig.run(1);
  }

  @ParameterizedTest
  @ValueSource(strings = {TWO_QUEUES, TWO_CAPACITIES})
  void theReplyHasTheContainersSpreadOutAndTheirTokens(String queues) throws Exception {
    bootAndBeat(queues, "1");
    SimMaster app = rig.start("a");
    rig.run(1);
    long before = app.headroom.getMemorySize();
    app.ask(1, ResourceRequest.ANY, Rig.slots(1), 8);
    Allocation reply = app.call();
    assertEquals(List.of(2, 2, 2, 2), containers());
    assertEquals(8, reply.getContainers().size());
    assertEquals(
        reply.getContainers().stream().map(Container::getNodeId).collect(Collectors.toSet()),
        reply.getNMTokens().stream().map(NMToken::getNodeId).collect(Collectors.toSet()));
    assertTrue(app.headroom.getMemorySize() < before);
    rig.run(2);
    assertEquals(8, app.held.size());
  }

  @Test
  void theFirstReplysHeadroomIsWhole() throws Exception {
    bootAndBeat(TWO_QUEUES, "1");
    SimMaster app = rig.start("a");
    rig.scheduler().update();
    assertEquals(4, app.want(4, 1).held.size());
    assertEquals(16 * 1024, app.headroom.getMemorySize());
  }

  @ParameterizedTest
  @ValueSource(strings = {TWO_QUEUES, TWO_CAPACITIES})
  void aMasterIsGrantedWithNoHeartbeat(String queues) throws Exception {
    bootAndBeat(queues, "1");
    SimMaster app = rig.start(rig.submit(managed("a"))).want(2, 1);
    assertEquals(2, app.held.size());
    assertEquals(3, containers().stream().mapToInt(Integer::intValue).sum());
  }

  @ParameterizedTest
  @ValueSource(strings = {TWO_QUEUES, TWO_CAPACITIES})
  void dataAndBlacklistsOfTheSameCallAreHeeded(String queues) throws Exception {
    bootAndBeat(queues, "1");
    SimMaster local = rig.start("a");
    local.ask(1, Rig.host(2), Rig.slots(1), 1);
    local.ask(1, "/rack0", Rig.slots(1), 1);
    local.want(1, 1);
    assertEquals(List.of(0, 0, 1, 0), containers());
    SimMaster choosy = rig.start("b");
    choosy.refused.addAll(List.of(Rig.host(0), Rig.host(2), Rig.host(3)));
    choosy.want(3, 1);
    assertEquals(List.of(0, 3, 1, 0), containers());
  }

  @ParameterizedTest
  @ValueSource(strings = {TWO_QUEUES, TWO_CAPACITIES})
  void aStoppedQueueAndASilentNodeGetNothing(String queues) throws Exception {
    bootAndBeat(queues, "1");
    SimMaster stopped = rig.start("a");
    bean.stopQueue("a");
    assertEquals(0, stopped.want(1, 1).held.size());
    for (int second = 0; second < 60; second++) {
      rig.nowMs += 1000;
      rig.nodes.get(3).beat();
      rig.scheduler().update();
    }
    rig.start("b").want(3, 1);
    assertEquals(List.of(0, 0, 0, 3), containers());
  }

  @ParameterizedTest
  @ValueSource(strings = {TWO_QUEUES, TWO_CAPACITIES})
  void withABacklogCallingOftenGainsNothing(String queues) throws Exception {
    bootAndBeat(queues, "1");
    SimMaster eager = greedy("a");
    SimMaster calm = greedy("b");
    rig.heartbeats = rig.heartbeats.andThen(event -> eager.want(100_000, 1));
    rig.run(10);
    double[] held = meanHeld(30, eager, calm);
    assertEquals(held[0], held[1], 2);
    assertTrue(held[1] > 4);
  }

  @ParameterizedTest
  @ValueSource(strings = {TWO_QUEUES, TWO_CAPACITIES})
  void aCallDoesNotWaitForTheSchedulersLock(String queues) throws Exception {
    bootAndBeat(queues, "1");
    SimMaster app = rig.start("a");
    Inside.locked(rig.supervisor(), () -> CompletableFuture.runAsync(() -> app.want(2, 1)).join());
    assertEquals(0, app.held.size());
    rig.run(1);
    assertEquals(2, app.held.size());
  }

  @ParameterizedTest
  @ValueSource(strings = {TWO_QUEUES, TWO_CAPACITIES})
  void theKnobLeavesItToHeartbeats(String queues) throws Exception {
    bootAndBeat(queues, "0");
    SimMaster app = rig.start("a").want(2, 1);
    assertEquals(0, app.held.size());
    rig.run(1);
    assertEquals(2, app.held.size());
  }
}
