// SPDX-License-Identifier: Apache-2.0
package org.apache.hadoop.yarn.server.resourcemanager.scheduler.fair;

import static org.apache.hadoop.yarn.api.resource.PlacementConstraints.NODE;
import static org.apache.hadoop.yarn.api.resource.PlacementConstraints.PlacementTargets.allocationTag;
import static org.apache.hadoop.yarn.api.resource.PlacementConstraints.PlacementTargets.allocationTagWithNamespace;
import static org.apache.hadoop.yarn.api.resource.PlacementConstraints.PlacementTargets.nodeAttribute;
import static org.apache.hadoop.yarn.api.resource.PlacementConstraints.or;
import static org.apache.hadoop.yarn.api.resource.PlacementConstraints.targetIn;
import static org.apache.hadoop.yarn.api.resource.PlacementConstraints.targetNodeAttribute;
import static org.apache.hadoop.yarn.api.resource.PlacementConstraints.targetNotIn;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.apache.hadoop.yarn.api.records.ExecutionType;
import org.apache.hadoop.yarn.api.records.ExecutionTypeRequest;
import org.apache.hadoop.yarn.api.records.NodeAttribute;
import org.apache.hadoop.yarn.api.records.NodeAttributeOpCode;
import org.apache.hadoop.yarn.api.records.NodeAttributeType;
import org.apache.hadoop.yarn.api.records.ResourceRequest;
import org.apache.hadoop.yarn.api.resource.PlacementConstraint.AbstractConstraint;
import org.apache.hadoop.yarn.conf.YarnConfiguration;
import org.apache.hadoop.yarn.exceptions.YarnRuntimeException;
import org.apache.hadoop.yarn.server.resourcemanager.rmapp.RMApp;
import org.apache.hadoop.yarn.server.resourcemanager.rmapp.RMAppState;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.event.NodeAttributesUpdateSchedulerEvent;
import org.apache.hadoop.yarn.util.YarnVersionInfo;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Whatever one tenant sends is served or refused, and leftmost goes on deciding for the others. */
class TenantTest extends RigTest {
  private static final String HANDLER =
      YarnConfiguration.RM_PLACEMENT_CONSTRAINTS_HANDLER + "=scheduler";

  /** Hadoop 3.3 has neither weights nor this way to create queues. */
  private static final boolean CREATES = !YarnVersionInfo.getVersion().startsWith("3.3.");

  private static final String CREATING = "root.queues=a,b,p root.a.capacity=1w root.b.capacity=1w "
      + "root.p.capacity=1w root.p.auto-queue-creation-v2.enabled=true "
      + "root.a.user-limit-factor=3 root.b.user-limit-factor=3 ";

  private static final String[] NINE_TAGS = "t1 t2 t3 t4 t5 t6 t7 t8 t9".split(" ");

  private static AbstractConstraint is(String attribute, String value) {
    return targetNodeAttribute(NODE, NodeAttributeOpCode.EQ, nodeAttribute(attribute, value));
  }

  private void setAttributes(int node, String value, Stream<String> names) {
    rig.send(new NodeAttributesUpdateSchedulerEvent(Map.of(Rig.host(node),
        names.map(name -> NodeAttribute.newInstance(name, NodeAttributeType.STRING, value))
            .collect(Collectors.toSet()))));
  }

  private void assertServed(String queue) {
    SimMaster app = rig.start(queue).want(1, 1);
    rig.run(2);
    assertEquals(1, app.held.size(), queue);
  }

  @Test
  void queuesThatHadoopListsTwiceAreServed() throws Exception {
    assumeTrue(CREATES);
    boot(1, 16, CREATING, HANDLER);
    for (String queue : List.of("p.etl", "p.etl", "root.p.etl", "p.etl.x", "p.etl")) {
      assertServed(queue);
    }
    bean.drainQueue("root.p");
    assertRejected("is draining", rig.application("p.other"));
  }

  @ParameterizedTest
  @ValueSource(strings = {TWO_QUEUES, CREATING})
  void aNameTooLongIsRefusedAndOneThatStockTookIsServed(String queues) throws Exception {
    assumeTrue(CREATES || queues.equals(TWO_QUEUES));
    boot(1, 8, queues);
    String queue = "root.p."
        + "q".repeat(300);
    assertRejected("at most 255 bytes", rig.application(queue));
    assertServed("b");
    bean.setEnabled(false);
    SimMaster app = rig.start(queue).want(1, 1);
    bean.setEnabled(true);
    rig.run(2);
    assertEquals(1, app.held.size());
  }

  @Test
  void aParentsNameThatStockWouldDieOfIsRefused() throws Exception {
    boot(1, 8, TWO_QUEUES);
    assertRejected("begins or ends with a blank", rig.application("root. x.y"));
  }

  @Test
  void aRequestThatHadoopRefusesFailsOnlyItsOwnCall() throws Exception {
    boot(1, 8, TWO_CAPACITIES, HANDLER);
    SimMaster app = rig.start("a");
    app.constrain(1, 1, is("disk", "ssd"))
        .setExecutionType(ExecutionTypeRequest.newInstance(ExecutionType.OPPORTUNISTIC));
    assertContains(
        "Only GUARANTEED", assertThrows(YarnRuntimeException.class, app::allocate).getMessage());
    assertServed("b");
  }

  @Test
  void tagsPastTheCoresEightStillCount() throws Exception {
    boot(3, 4, TWO_CAPACITIES, HANDLER);
    rig.start("b").want(4, targetIn(NODE, allocationTagWithNamespace("all", "t9")));
    rig.start("a").want(1, targetNotIn(NODE, allocationTag("t1")), NINE_TAGS);
    rig.run(5);
    assertEquals(List.of(0, 0, 4), containers().stream().sorted().toList());
    bean.setEnabled(false);
    bean.setEnabled(true);
    SimMaster gang = rig.start("a", "leftmost.gang=2")
                         .want(2, targetNotIn(NODE, allocationTag("t9")), NINE_TAGS);
    rig.run(1);
    assertEquals(2, gang.held.values().stream().map(held -> held.getNodeId()).distinct().count());
  }

  @Test
  void attributesAndConstraintsPastTheCoresLimitAreServed() throws Exception {
    boot(2, 128, TWO_CAPACITIES, HANDLER);
    setAttributes(1, "yes", IntStream.range(100, 200).mapToObj(i -> "has" + i));
    SimMaster app = rig.start("a");
    app.constrain(0, 1, is("has199", "yes"));
    for (int i = 1; i < 100; i++) {
      app.constrain(i, 1, or(is("has100", "yes"), is("lacks" + i, "yes")));
    }
    rig.run(30);
    assertEquals(List.of(0, 100), containers());
  }

  @Test
  void aGangMayChooseAmongAttributes() throws Exception {
    boot(3, 4, TWO_CAPACITIES, HANDLER);
    setAttributes(0, "old", Stream.of("model"));
    setAttributes(2, "new", Stream.of("model"));
    rig.start("a", "leftmost.gang=8").want(8, or(is("model", "old"), is("model", "new")));
    rig.run(3);
    assertEquals(List.of(4, 0, 4), containers());
  }

  @Test
  void aGangWhoseTagsOnlyHadoopCouldCountIsEndedWithTheCause() throws Exception {
    boot(3, 4, TWO_CAPACITIES, HANDLER);
    AbstractConstraint apart = targetNotIn(NODE, allocationTag("db"));
    SimMaster gang = rig.start("a", "leftmost.gang=2").want(2, or(apart, apart), "db");
    rig.masters.clear();
    RMApp app = rig.rm.getRMContext().getRMApps().get(gang.id.getApplicationId());
    rig.await("the end", () -> app.getState() == RMAppState.KILLED);
    assertContains("cannot place a gang by the constraint", app.getDiagnostics().toString());
    assertServed("b");
  }

  static Stream<Arguments> runs() {
    long first = Long.getLong("leftmost.seed", 1);
    return LongStream.range(first, first + Long.getLong("leftmost.runs", 2))
        .boxed()
        .flatMap(seed
            -> Stream.of(TWO_QUEUES, CREATES ? CREATING : TWO_CAPACITIES)
                   .map(queues -> Arguments.of(seed, queues)));
  }

  /** Some of it reaches stock, and the core must then take over whatever that has accepted. */
  @ParameterizedTest
  @MethodSource("runs")
  void randomTenantsCauseNoFallback(long seed, String queues) throws Exception {
    boot(4, 16, queues, HANDLER, YarnConfiguration.NODE_LABELS_ENABLED + "=true",
        YarnConfiguration.FS_NODE_LABELS_STORE_ROOT_DIR + "=" + folder.resolve("labels").toUri(),
        YarnConfiguration.MAX_CLUSTER_LEVEL_APPLICATION_PRIORITY + "=" + Integer.MAX_VALUE);
    rig.addLabel("gpu", false);
    rig.label(3, "gpu");
    setAttributes(0, "x", Stream.of("model"));
    Random random = new Random(seed);
    OddTenants tenants = new OddTenants(rig, random);
    for (int step = 0; step < 100; step++) {
      boolean toStock = random.nextInt(10) == 0;
      if (toStock) {
        bean.setEnabled(false);
      }
      tenants.submit();
      IntStream.range(0, 3).forEach(unused -> tenants.ask());
      if (toStock) {
        bean.setEnabled(true);
      }
      rig.run(1);
      assertEquals("", bean.getLastError(), "seed " + seed + ", step " + step);
    }
    tenants.endAll();
    SimMaster plain = rig.start("b");
    plain.ask(1, ResourceRequest.ANY, Rig.slots(1), 8);
    rig.run(4);
    assertEquals(8, plain.held.size());
  }
}
