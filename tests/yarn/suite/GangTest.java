// SPDX-License-Identifier: Apache-2.0
package org.apache.hadoop.yarn.server.resourcemanager.scheduler.fair;

import static org.junit.jupiter.api.Assertions.assertEquals;

import java.util.List;
import org.apache.hadoop.yarn.api.records.ResourceRequest;
import org.apache.hadoop.yarn.server.resourcemanager.rmapp.RMApp;
import org.apache.hadoop.yarn.server.resourcemanager.rmapp.RMAppState;
import org.apache.hadoop.yarn.server.resourcemanager.rmnode.RMNode;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.event.NodeRemovedSchedulerEvent;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.event.NodeUpdateSchedulerEvent;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.leftmost.LmKnobs;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Gangs, by application tag. */
class GangTest extends RigTest {
  @Test
  void twoGangsThatCannotShareTakeTurns() throws Exception {
    boot(5, 2, TWO_QUEUES);
    SimMaster a = rig.start("a", "leftmost.gang=6").want(6, 1);
    SimMaster b = rig.start("b", "LEFTMOST.GANG=6", "leftmost.limit=60").want(6, 1);
    a.taskMs = b.taskMs = 5000;
    for (int second = 0; second < 20; second++) {
      rig.run(1);
      assertEquals(0, a.held.size() % 6);
      assertEquals(0, b.held.size() % 6);
    }
    assertEquals(List.of(6, 6), List.of(a.ended.size(), b.ended.size()));
  }

  @Test
  void theMasterRunsFirstAndWorkersMayBeAskedForPiecemeal() throws Exception {
    boot(3, 2, TWO_QUEUES);
    RMApp app = rig.submit(managed("a", "leftmost.gang=4"));
    rig.run(1);
    SimMaster master = rig.start(app).want(3, 1);
    rig.run(3);
    assertEquals(0, master.held.size());
    master.ask(2, ResourceRequest.ANY, Rig.slots(2), 1);
    rig.run(3);
    assertEquals(4, master.held.size());
  }

  @Test
  void aGangThatHadoopNoLongerAllowsIsTakenBackWhole() throws Exception {
    boot(2, 2, TWO_QUEUES);
    SimMaster app = rig.start("a", "leftmost.gang=4").want(4, 1);
    rig.scheduler().update();
    attempt(app).updateResourceRequests(
        List.of(SimMaster.request(1, ResourceRequest.ANY, Rig.slots(1), 3)));
    rig.nodes.forEach(SimNode::beat);
    assertEquals(1, bean.getTakenBack());
    assertEquals(0, attempt(app).getLiveContainers().size());
    app.want(4, 1);
    rig.run(2);
    assertEquals(4, app.held.size());
  }

  @ParameterizedTest
  @ValueSource(ints = {0, 1})
  void aGangThatHasStartedStaysStartedInANewCore(int workersLeft) throws Exception {
    boot(2, 2, TWO_QUEUES);
    SimMaster app = rig.start("a", "leftmost.gang=3").want(3, 1);
    rig.run(2);
    List.copyOf(app.held.keySet()).subList(workersLeft, 3).forEach(app::release);
    rig.run(3);
    bean.setEnabled(false);
    bean.setEnabled(true);
    app.want(1, 1);
    rig.run(2);
    assertEquals(workersLeft + 1, app.held.size());
  }

  @Test
  void aBadTagIsRejectedWithItsCause() throws Exception {
    boot(1, 2, TWO_QUEUES);
    assertRejected("number of workers from 1", rig.application("a", "leftmost.gang=0"));
    assertRejected("not \"1h\"", rig.application("a", "leftmost.limit=1h"));
    assertRejected("workers", rig.application("a", "leftmost.gang=99999999999999999999"));
    assertRejected("needs a name", rig.application("a", "leftmost.kind"));
    assertRejected("unknown tag leftmost.gangs", rig.application("a", "leftmost.gangs=2"));
    assertRejected("twice", rig.application("a", "leftmost.gang=2", "leftmost.gang=3"));
  }

  @Test
  void aMasterThatReplacesOneNeverCollectedIsNoWorker() throws Exception {
    onlyHeartbeatsGrant = true;
    boot(2, 4, TWO_QUEUES);
    rig.submit(managed("a", "leftmost.gang=3"));
    RMNode doomed = node(0).getRMNode();
    rig.scheduler().handle(new NodeUpdateSchedulerEvent(doomed));
    assertEquals(1, node(0).getNumContainers());
    rig.scheduler().handle(new NodeRemovedSchedulerEvent(doomed));
    rig.scheduler().handle(new NodeUpdateSchedulerEvent(node(1).getRMNode()));
    assertEquals(1, node(1).getNumContainers());
    assertEquals(1024, queue("a").getMetrics().getAMResourceUsageMB());
  }

  @Test
  void aTagLargerThanTheJobIsExplainedAndTimesOut() throws Exception {
    boot(4, 2, TWO_QUEUES, LmKnobs.PREFIX + "gang.timeout_ms=10000");
    SimMaster app = rig.start("a", "leftmost.gang=5").want(3, 1);
    rig.run(5);
    assertEquals(0, app.held.size());
    assertContains("gang", app.attempt.getDiagnostics());
    rig.run(10);
    assertEquals(3, app.held.size());
    bean.setEnabled(false);
    bean.setEnabled(true);
    app.want(1, 1);
    rig.run(2);
    assertEquals(4, app.held.size());
  }

  @Test
  void aGangThatTimesOutCanEndItsApplication() throws Exception {
    boot(4, 2, TWO_QUEUES, LmKnobs.PREFIX + "gang.timeout_ms=10000",
        LmKnobs.PREFIX + "gang.timeout_fails=1");
    RMApp app = rig.submit(rig.application("a", "leftmost.gang=5"));
    rig.start(app).want(3, 1);
    rig.run(12);
    rig.await("its end", () -> app.getState() == RMAppState.KILLED);
    assertContains("gang.timeout_ms", app.getDiagnostics().toString());
  }
}
