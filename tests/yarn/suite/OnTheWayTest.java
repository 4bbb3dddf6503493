// SPDX-License-Identifier: Apache-2.0
package org.apache.hadoop.yarn.server.resourcemanager.scheduler.fair;

import static org.junit.jupiter.api.Assertions.assertEquals;

import java.util.List;
import org.apache.hadoop.yarn.api.records.ResourceRequest;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A master sets its counts while containers that it has not heard of wait for it. */
class OnTheWayTest extends RigTest {
  /** It has asked for two, and both were granted after that call. */
  private SimMaster withTwoOnTheWay(String queues) throws Exception {
    boot(0, 0, queues);
    SimMaster app = rig.start("a").want(2, 1);
    rig.addNodes(1, Rig.slots(16));
    rig.scheduler().update();
    rig.nodes.get(0).beat();
    assertEquals(List.of(2), containers());
    assertEquals(0, app.held.size());
    return app;
  }

  @ParameterizedTest
  @ValueSource(strings = {TWO_QUEUES, TWO_CAPACITIES})
  void theyAreNotGrantedAgain(String queues) throws Exception {
    SimMaster app = withTwoOnTheWay(queues).want(5, 1);
    rig.run(3);
    assertEquals(5, app.held.size());
    assertEquals(0, rig.scheduler().getRootQueueMetrics().getPendingContainers());
  }

  @ParameterizedTest
  @ValueSource(strings = {TWO_QUEUES, TWO_CAPACITIES})
  void theyDoNotCountForAnotherSize(String queues) throws Exception {
    SimMaster app = withTwoOnTheWay(queues).want(3, 2);
    rig.run(3);
    assertEquals(2 + 3, app.held.size());
  }

  @ParameterizedTest
  @ValueSource(strings = {TWO_QUEUES, TWO_CAPACITIES})
  void theyDoNotCountOnAHostThatIsNoLongerWanted(String queues) throws Exception {
    SimMaster app = withTwoOnTheWay(queues);
    rig.addNodes(1, Rig.slots(16));
    app.refused.add(Rig.host(0));
    app.ask(1, ResourceRequest.ANY, Rig.slots(1), 2);
    app.call();
    rig.run(3);
    assertEquals(List.of(2, 2), containers());
  }
}
