// SPDX-License-Identifier: Apache-2.0
package org.apache.hadoop.yarn.server.resourcemanager.scheduler.fair;

import static org.apache.hadoop.yarn.api.resource.PlacementConstraints.NODE;
import static org.apache.hadoop.yarn.api.resource.PlacementConstraints.PlacementTargets.allocationTag;
import static org.apache.hadoop.yarn.api.resource.PlacementConstraints.PlacementTargets.allocationTagWithNamespace;
import static org.apache.hadoop.yarn.api.resource.PlacementConstraints.PlacementTargets.nodeAttribute;
import static org.apache.hadoop.yarn.api.resource.PlacementConstraints.RACK;
import static org.apache.hadoop.yarn.api.resource.PlacementConstraints.and;
import static org.apache.hadoop.yarn.api.resource.PlacementConstraints.maxCardinality;
import static org.apache.hadoop.yarn.api.resource.PlacementConstraints.or;
import static org.apache.hadoop.yarn.api.resource.PlacementConstraints.targetIn;
import static org.apache.hadoop.yarn.api.resource.PlacementConstraints.targetNodeAttribute;
import static org.apache.hadoop.yarn.api.resource.PlacementConstraints.targetNotIn;
import static org.junit.jupiter.api.Assertions.assertEquals;

import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.hadoop.yarn.api.records.NodeAttribute;
import org.apache.hadoop.yarn.api.records.NodeAttributeOpCode;
import org.apache.hadoop.yarn.api.records.NodeAttributeType;
import org.apache.hadoop.yarn.api.resource.PlacementConstraint.AbstractConstraint;
import org.apache.hadoop.yarn.conf.YarnConfiguration;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.event.NodeAttributesUpdateSchedulerEvent;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Placement constraints under the scheduler's own handler, on three nodes of four slots. */
class ConstraintTest extends RigTest {
  private static final AbstractConstraint APART = targetNotIn(NODE, allocationTag("db"));

  @BeforeEach
  void bootWithHandler() throws Exception {
    boot(3, 4, TWO_CAPACITIES, YarnConfiguration.RM_PLACEMENT_CONSTRAINTS_HANDLER + "=scheduler");
  }

  private void setModel(int node, String model) {
    rig.send(new NodeAttributesUpdateSchedulerEvent(Map.of(Rig.host(node),
        Set.of(NodeAttribute.newInstance("model", NodeAttributeType.STRING, model)))));
  }

  private static AbstractConstraint model(NodeAttributeOpCode operator, String model) {
    return targetNodeAttribute(NODE, operator, nodeAttribute("model", model));
  }

  @Test
  void tagsKeepContainersApartAlsoAfterASwitch() {
    SimMaster app = rig.start("a").want(2, APART, "db");
    rig.run(3);
    assertEquals(List.of(0, 1, 1), containers().stream().sorted().toList());
    bean.setEnabled(false);
    app.want(2, APART, "db");
    bean.setEnabled(true);
    rig.run(3);
    assertEquals(List.of(1, 1, 1), containers());
    assertContains("tag db", app.attempt.getDiagnostics());
    assertEquals(0, bean.getTakenBack());
    app.release(app.first());
    rig.run(4);
    assertEquals(3, app.held.size());
  }

  @Test
  void aRackHasItsMostAndAnotherApplicationFindsTheTag() {
    rig.start("a").want(5, and(APART, maxCardinality(RACK, 1, "db")), "db");
    rig.start("b").want(9, targetIn(NODE, allocationTagWithNamespace("all", "db")));
    rig.run(6);
    assertEquals(List.of(0, 4, 4), containers().stream().sorted().toList());
    assertEquals(0, bean.getTakenBack());
  }

  @Test
  void attributesChooseNodesAndMayChange() {
    setModel(1, "new");
    SimMaster app = rig.start("a").want(6, model(NodeAttributeOpCode.EQ, "new"));
    rig.run(5);
    assertEquals(List.of(0, 4, 0), containers());
    assertContains("model", app.attempt.getDiagnostics());
    setModel(2, "new");
    rig.run(3);
    assertEquals(List.of(0, 4, 2), containers());
    rig.start("b").want(9, model(NodeAttributeOpCode.NE, "new"));
    rig.run(3);
    assertEquals(List.of(4, 4, 2), containers());
    assertEquals(0, bean.getTakenBack());
  }

  @Test
  void hadoopJudgesWhatTheCoresRulesCannotSay() {
    setModel(0, "old");
    setModel(2, "new");
    SimMaster first = rig.start("a").want(3,
        and(APART, or(model(NodeAttributeOpCode.EQ, "old"), model(NodeAttributeOpCode.EQ, "new"))),
        "db");
    rig.run(4);
    assertEquals(List.of(1, 0, 1), containers());
    assertContains("model=[old]", first.attempt.getDiagnostics());
    rig.start("b").want(9, targetNotIn(NODE, allocationTagWithNamespace("not-self", "db")), "db");
    rig.run(4);
    assertEquals(List.of(1, 4, 1), containers());
    rig.kill(first);
    rig.run(4);
    assertEquals(9, containers().stream().mapToInt(Integer::intValue).sum());
  }

  @Test
  void aConstraintThatContradictsItselfOnlyWaits() {
    SimMaster stuck = rig.start("a").want(1, and(APART, targetIn(NODE, allocationTag("db"))));
    SimMaster plain = rig.start("a").want(12, 1);
    rig.run(4);
    assertEquals(List.of(0, 12), List.of(stuck.held.size(), plain.held.size()));
  }

  @Test
  void aGangKeepsToItsRules() {
    SimMaster tooMany = rig.start("a", "leftmost.gang=4").want(4, APART, "db");
    rig.start("b", "leftmost.gang=3").want(3, APART, "db");
    rig.run(4);
    assertEquals(List.of(1, 1, 1), containers());
    assertEquals(0, tooMany.held.size());
  }
}
