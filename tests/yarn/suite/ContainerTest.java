// SPDX-License-Identifier: Apache-2.0
package org.apache.hadoop.yarn.server.resourcemanager.scheduler.fair;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNotEquals;

import java.nio.file.Path;
import java.util.AbstractList;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import org.apache.hadoop.yarn.api.records.ApplicationAttemptId;
import org.apache.hadoop.yarn.api.records.ApplicationSubmissionContext;
import org.apache.hadoop.yarn.api.records.ContainerId;
import org.apache.hadoop.yarn.api.records.ContainerState;
import org.apache.hadoop.yarn.api.records.Priority;
import org.apache.hadoop.yarn.api.records.Resource;
import org.apache.hadoop.yarn.api.records.ResourceOption;
import org.apache.hadoop.yarn.api.records.ResourceRequest;
import org.apache.hadoop.yarn.server.api.protocolrecords.NMContainerStatus;
import org.apache.hadoop.yarn.server.resourcemanager.RMContextImpl;
import org.apache.hadoop.yarn.server.resourcemanager.rmapp.RMApp;
import org.apache.hadoop.yarn.server.resourcemanager.rmnode.RMNodeDecommissioningEvent;
import org.apache.hadoop.yarn.server.resourcemanager.rmnode.RMNodeResourceUpdateEvent;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.Allocation;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.ContainerUpdates;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.event.NodeUpdateSchedulerEvent;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.leftmost.LmKnobs;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Asks, nodes and the lives of containers. */
class ContainerTest extends RigTest {
  private static Set<String> hosts(SimMaster master) {
    return master.held.values()
        .stream()
        .map(c -> c.getNodeId().getHost())
        .collect(Collectors.toSet());
  }

  private static void askAt(SimMaster master, int node, boolean relax) {
    master.ask(1, Rig.host(node), Rig.slots(1), 1);
    master.ask(1, Rig.rackOf(Rig.host(node)), Rig.slots(1), 1).setRelaxLocality(relax);
    master.ask(1, ResourceRequest.ANY, Rig.slots(1), 1).setRelaxLocality(relax);
    master.call();
  }

  @Test
  void aTaskWaitsForItsHostAndThenTakesItsRack() throws Exception {
    boot(Rig.NODES_A_RACK + 2, 1, TWO_QUEUES, LmKnobs.PREFIX + "locality.patience_ms=60000");
    int wanted = Rig.NODES_A_RACK + 1;
    SimMaster first = rig.start("a");
    askAt(first, wanted, true);
    rig.run(1);
    assertEquals(Set.of(Rig.host(wanted)), hosts(first));

    SimMaster strict = rig.start("a");
    SimMaster relaxed = rig.start("a");
    askAt(strict, wanted, false);
    askAt(relaxed, wanted, true);
    rig.run(2);
    assertEquals(Set.of(), hosts(relaxed));
    rig.run(20);
    assertEquals(Set.of(Rig.host(wanted - 1)), hosts(relaxed));
    assertEquals(Set.of(), hosts(strict));
  }

  @Test
  void hostCountsReviveWhenTheDemandRises() throws Exception {
    boot(4, 4, TWO_QUEUES);
    SimMaster app = rig.start("a");
    app.ask(1, Rig.host(2), Rig.slots(1), 1);
    app.ask(1, Rig.host(3), Rig.slots(1), 1);
    app.ask(1, Rig.rackOf(Rig.host(0)), Rig.slots(1), 2);
    app.want(1, 1);
    rig.run(1);
    bean.setEnabled(false);
    bean.setEnabled(true);
    app.want(1, 1);
    rig.run(1);
    assertEquals(Set.of(Rig.host(2), Rig.host(3)), hosts(app));
  }

  @Test
  void aWithdrawnPlaceLeavesHadoopsTableUnlessItIsStillRefused() throws Exception {
    onlyHeartbeatsGrant = true;
    boot(1, 1, TWO_QUEUES);
    SimMaster app = rig.start("a");
    askAt(app, 0, true);
    app.ask(1, Rig.host(0), Rig.slots(1), 0);
    app.ask(1, Rig.rackOf(Rig.host(0)), Rig.slots(1), 0).setRelaxLocality(false);
    app.call();
    rig.run(20);
    assertEquals(Set.of(), hosts(app));
    assertEquals(Set.of(Rig.rackOf(Rig.host(0)), ResourceRequest.ANY),
        attempt(app)
            .getAppSchedulingInfo()
            .getAllResourceRequests()
            .stream()
            .map(ResourceRequest::getResourceName)
            .collect(Collectors.toSet()));
  }

  @Test
  void aBlacklistIsKeptAndLifted() throws Exception {
    boot(2, 2, TWO_QUEUES);
    SimMaster app = rig.start("a");
    app.refused.add(Rig.host(0));
    app.want(4, 1);
    rig.run(3);
    assertEquals(Set.of(Rig.host(1)), hosts(app));
    app.allowed.add(Rig.host(0));
    rig.run(3);
    assertEquals(4, app.held.size());
    assertEquals(0, bean.getTakenBack());
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void theMastersBlacklistDoesNotBindItsTasks(boolean rebuilt) throws Exception {
    onlyHeartbeatsGrant = true;
    boot(2, 4, TWO_QUEUES);
    RMApp app = rig.submit(managed("a"));
    rig.scheduler().allocate(app.getCurrentAppAttempt().getAppAttemptId(), List.of(), null,
        List.of(), List.of(Rig.host(0)), List.of(), new ContainerUpdates());
    bean.setEnabled(!rebuilt);
    bean.setEnabled(true);
    rig.run(2);
    SimMaster master = rig.start(app).want(7, 1);
    rig.run(3);
    assertEquals(Rig.host(1), master.attempt.getMasterContainer().getNodeId().getHost());
    assertEquals(7, master.held.size());
  }

  @Test
  void theCallThatAsksForAMasterNeverReturnsIt() throws Exception {
    onlyHeartbeatsGrant = true;
    boot(1, 4, TWO_QUEUES);
    RMApp app = rig.submit(managed("a"));
    // Hadoop reads this list after it has noted the ask, and before it collects the grants.
    List<String> beatsWhenRead = new AbstractList<>() {
      @Override
      public String get(int index) {
        throw new IndexOutOfBoundsException();
      }

      @Override
      public int size() {
        rig.scheduler().handle(new NodeUpdateSchedulerEvent(node(0).getRMNode()));
        return 0;
      }
    };
    Allocation dropped = rig.scheduler().allocate(app.getCurrentAppAttempt().getAppAttemptId(),
        app.getAMResourceRequests(), null, List.of(), List.of(), beatsWhenRead,
        new ContainerUpdates());
    assertEquals(List.of(), dropped.getContainers());
    assertNotEquals(0, bean.getTakenBack());

    rig.run(1);
    assertEquals(1, attempt(rig.start(app)).getLiveContainers().size());
  }

  @Test
  void whatAMasterAsksBeforeItIsRecoveredIsForWorkers() throws Exception {
    onlyHeartbeatsGrant = true;
    boot(1, 10, "<queue name='a'><maxAMShare>0.1</maxAMShare></queue>");
    SimMaster app = new SimMaster(rig, rig.submit(managed("a")).getCurrentAppAttempt());
    app.ask(0, ResourceRequest.ANY, Rig.slots(1), 0);
    app.want(2, 4);
    ((RMContextImpl) rig.rm.getRMContext()).setWorkPreservingRecoveryEnabled(true);
    NMContainerStatus master = NMContainerStatus.newInstance(ContainerId.newContainerId(app.id, 99),
        0, ContainerState.RUNNING, Rig.slots(1), "", 0, Priority.newInstance(0), 0);
    rig.scheduler().recoverContainersOnNode(List.of(master), node(0).getRMNode());
    rig.scheduler().handle(new NodeUpdateSchedulerEvent(node(0).getRMNode()));
    assertEquals(Rig.slots(9), attempt(app).getCurrentConsumption());
  }

  @Test
  void aReleasedContainerHoldsItsNodeUntilItIsGone() throws Exception {
    boot(1, 1, TWO_QUEUES);
    SimMaster app = rig.start("a").want(1, 1);
    rig.run(2);
    rig.nodes.get(0).stubborn = true;
    rig.kill(app);
    SimMaster next = rig.start("b").want(1, 1);
    rig.run(2);
    bean.setEnabled(false);
    bean.setEnabled(true);
    rig.run(2);
    assertEquals(0, next.held.size());
    rig.nodes.get(0).stubborn = false;
    rig.run(2);
    assertEquals(1, next.held.size());
    assertEquals(0, bean.getTakenBack());
  }

  @Test
  void aGrantLostBeforeItIsCollectedIsMadeAgain() throws Exception {
    onlyHeartbeatsGrant = true;
    boot(2, 1, TWO_QUEUES);
    SimMaster app = rig.start("a").want(1, 1);
    rig.nodes.get(0).beat();
    assertEquals(1, node(0).getNumContainers());
    rig.nodes.get(0).lose();
    rig.run(1);
    assertEquals(Set.of(Rig.host(1)), hosts(app));
  }

  @Test
  void anAskWithdrawnBehindTheCoresBackIsTakenBack() throws Exception {
    onlyHeartbeatsGrant = true;
    boot(1, 4, TWO_QUEUES);
    SimMaster app = rig.start("a").want(2, 1);
    attempt(app).updateResourceRequests(
        List.of(SimMaster.request(1, ResourceRequest.ANY, Rig.slots(1), 0)));
    rig.nodes.get(0).beat();
    assertEquals(0, node(0).getNumContainers());
    assertEquals(2, bean.getTakenBack());
  }

  @Test
  void nodesShrinkGrowAndDecommission() throws Exception {
    boot(2, 4, TWO_QUEUES);
    SimMaster app = rig.start("a").want(8, 1);
    rig.run(2);
    rig.send(new RMNodeResourceUpdateEvent(
        node(0).getNodeID(), ResourceOption.newInstance(Rig.slots(2), -1)));
    rig.send(new RMNodeResourceUpdateEvent(
        node(1).getNodeID(), ResourceOption.newInstance(Rig.slots(6), -1)));
    app.want(8, 1);
    rig.run(2);
    assertEquals(List.of(4, 6), List.of(node(0).getNumContainers(), node(1).getNumContainers()));

    rig.send(new RMNodeDecommissioningEvent(node(1).getNodeID(), 3600));
    List.copyOf(app.held.keySet()).forEach(app::release);
    rig.run(5);
    assertEquals(List.of(2, 0), List.of(node(0).getNumContainers(), node(1).getNumContainers()));
  }

  @Test
  void keptContainersPassToTheNextAttempt() throws Exception {
    boot(1, 8, "<queue name='a'><maxResources>6144 mb, 6 vcores</maxResources></queue>");
    ApplicationSubmissionContext context = managed("a");
    context.setKeepContainersAcrossApplicationAttempts(true);
    RMApp app = rig.submit(context);
    rig.run(1);
    SimMaster first = rig.start(app).want(3, 1);
    rig.run(3);
    rig.masters.remove(first);
    rig.nodes.get(0).launch(first.attempt.getMasterContainer(), 0);
    rig.run(1);
    rig.await("the second attempt",
        () -> app.getCurrentAppAttempt() != first.attempt && Rig.isScheduled(app));
    rig.run(1);
    SimMaster second = rig.start(app).want(10, 1);
    rig.run(3);
    assertEquals(2, second.held.size());
    assertEquals(6, node(0).getNumContainers());
  }

  @Test
  void namedResourcesAreCounted() throws Exception {
    boot(1, 8, TWO_QUEUES, "yarn.resource-types=yarn.io/gpu");
    Resource node = Rig.slots(8);
    node.setResourceValue("yarn.io/gpu", 2);
    rig.addNodes(1, node);
    Resource task = Rig.slots(1);
    task.setResourceValue("yarn.io/gpu", 1);
    SimMaster app = rig.start("a");
    app.ask(1, ResourceRequest.ANY, task, 5);
    rig.run(4);
    assertEquals(2, app.held.size());
    assertEquals(Set.of(Rig.host(1)), hosts(app));
    assertEquals(0, bean.getTakenBack());
  }

  @Test
  void theCoreLearnsWhetherATaskFinished() throws Exception {
    Path socket = folder.resolve("control");
    boot(2, 2, TWO_QUEUES, LmKnobs.SOCKET + "=" + socket,
        LmKnobs.PREFIX + "queue.root.a.policy=plan");
    greedy("a", "leftmost.kind=render");
    rig.run(15);
    assertContains("render", command("status", "--json", "--socket", socket.toString()));
  }

  @Test
  void continuousSchedulingBecomesHeartbeatsThatFillTheNode() throws Exception {
    boot(1, 8, TWO_QUEUES, "yarn.scheduler.fair.assignmultiple=false",
        "yarn.scheduler.fair.continuous-scheduling-enabled=true");
    SimMaster app = rig.start("a").want(100, 1);
    rig.run(1);
    assertEquals(8, app.held.size());
  }

  @Test
  void aWorkerRecoveredFromAnEarlierAttemptIsNotTakenForTheNewMaster() throws Exception {
    boot(1, 8, "<queue name='a'><maxAMShare>0.125</maxAMShare></queue>");
    rig.submit(managed("a"));
    rig.run(1);
    ApplicationSubmissionContext context = managed("a");
    context.setKeepContainersAcrossApplicationAttempts(true);
    RMApp app = rig.submit(context);
    ((RMContextImpl) rig.rm.getRMContext()).setWorkPreservingRecoveryEnabled(true);
    ApplicationAttemptId earlier = ApplicationAttemptId.newInstance(app.getApplicationId(), 0);
    NMContainerStatus worker = NMContainerStatus.newInstance(ContainerId.newContainerId(earlier, 9),
        0, ContainerState.RUNNING, Rig.slots(1), "", 0, Priority.newInstance(1), 0);
    rig.scheduler().recoverContainersOnNode(List.of(worker), node(0).getRMNode());
    rig.nodes.get(0).beat();
    rig.run(2);
    assertEquals(2, node(0).getNumContainers());
    assertContains("masters", app.getDiagnostics().toString());
  }
}
