// SPDX-License-Identifier: Apache-2.0
package org.apache.hadoop.yarn.server.resourcemanager.scheduler.leftmost;

import java.util.ArrayList;
import java.util.BitSet;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Random;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Predicate;
import org.apache.hadoop.yarn.api.records.NodeAttribute;
import org.apache.hadoop.yarn.api.records.SchedulingRequest;
import org.apache.hadoop.yarn.api.resource.PlacementConstraint;
import org.apache.hadoop.yarn.server.resourcemanager.rmapp.RMAppEvent;
import org.apache.hadoop.yarn.server.resourcemanager.rmapp.RMAppEventType;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.NodeType;
import org.apache.hadoop.yarn.server.scheduler.SchedulerRequestKey;

/**
 * Brings placement constraints to the core, with the attributes and tags that they look at.
 *
 * <p>A constraint that the core's rules cannot say, such as an "or", is judged by Hadoop instead,
 * before each heartbeat. The node then has an attribute that is named after the constraint, if it
 * holds there, and the request has a rule that asks for that attribute. So is one that looks at a
 * tag or an attribute for which the core had no room.
 */
final class LmConstraints {
  private static final String MET = "met";

  /** Leaves each node room for some verdicts. */
  private static final int MOST_OWN_ATTRIBUTES = LmCore.MAX_ATTRIBUTES - 8;

  /** The requests of one application that share such a constraint. */
  private static final class Judged {
    final LmApp app;
    final Set<SchedulerRequestKey> keys = new HashSet<>();

    Judged(LmApp app) {
      this.app = app;
    }

    boolean isOver() {
      keys.removeIf(key -> app.gone || app.constrained(key) == null);
      return keys.isEmpty();
    }

    boolean allows(LmNode node) {
      return app.isAsked(keys.iterator().next(), NodeType.OFF_SWITCH, node);
    }
  }

  private final LmMirror mirror;

  /** By the name of their attribute. */
  private final Map<String, Judged> judged = new HashMap<>();

  /** The tags and attributes that were left out, by a short hash, since tenants choose them. */
  private final BitSet leftOut = new BitSet();

  /** Where more constraints hold than a node has room for, each has its chance. */
  private final Random turns = new Random(0);

  /** Until the first constraint, the core is told of no attribute and no tag. */
  private boolean inUse;

  LmConstraints(LmMirror mirror) {
    this.mirror = mirror;
  }

  /** Offers the request's rules to the core, which returns false for those that it refuses. */
  void send(LmApp app, SchedulerRequestKey key, Predicate<LmRules> core) {
    if (!inUse) {
      inUse = true;
      mirror.nodes.all().forEach(this::copyAll);
    }
    app.constrains = true;
    for (Judged others : judged.values()) {
      if (others.app == app) {
        others.keys.remove(key);
      }
    }
    SchedulingRequest request = app.constrained(key);
    Set<String> tags = request.getAllocationTags();
    PlacementConstraint constraint =
        mirror.host.context().getPlacementConstraintManager().getMultilevelConstraint(
            app.attempt.getApplicationId(), tags, request.getPlacementConstraint());
    LmRules rules = new LmRules(app.partition(key), tags);
    // A gang is better served by rules that may overlook another's tag: Hadoop checks each member.
    if (rules.add(constraint.getConstraintExpr())
        && (app.gang || rules.subjects().noneMatch(name -> leftOut.get(hash(name))))
        && core.test(trimmed(rules))) {
      return;
    }
    String name = LmText.asName(app.attempt.getApplicationId() + ":" + constraint);
    if (!core.test(trimmed(new LmRules(app.partition(key), tags).addAttribute(name, MET, false)))) {
      throw new IllegalStateException("the core has refused the constraint " + name);
    }
    if (app.gang && LmRules.countsTags(constraint)) {
      // A verdict on a node would not allow for the members that are placed with this one.
      mirror.host.context().getDispatcher().getEventHandler().handle(
          new RMAppEvent(app.attempt.getApplicationId(), RMAppEventType.KILL,
              "leftmost cannot place a gang by the constraint " + constraint
                  + ". Leave out the tag leftmost.gang, or join at most 8 rules on tags by \"and\","
                  + " in the namespaces self and all."));
      return;
    }
    boolean known = judged.containsKey(name);
    judged.computeIfAbsent(name, unused -> new Judged(app)).keys.add(key);
    if (app.gang && !known) {
      mirror.nodes.all().forEach(this::copyAttributes);
    }
  }

  private static int hash(String name) {
    return name.hashCode() & 0xffff;
  }

  private LmRules trimmed(LmRules rules) {
    rules.trimTags().forEach(this::leaveOut);
    return rules;
  }

  private void leaveOut(String name) {
    if (!leftOut.get(hash(name))) {
      leftOut.set(hash(name));
      mirror.apps.all().stream().filter(app -> app.constrains).forEach(mirror.asks::markAllStale);
    }
  }

  private void copyAll(LmNode node) {
    copyAttributes(node);
    for (int i = 0; i < node.size; i++) {
      copyTags(node, i);
    }
  }

  /** For a container that the core did not grant. */
  void copyTags(LmNode node, int index) {
    Set<String> tags = node.containers[index].getAllocationTags();
    if (inUse && tags != null && !tags.isEmpty()
        && mirror.apps.owner(node.containers[index]) != null) {
      mirror.core.setTags(node.ids[index], LmText.pack(trimmed(new LmRules("", tags)).tags()));
    }
  }

  void attributesChanged(String host) {
    mirror.scheduler.getNodeTracker()
        .getNodeIdsByResourceName(host)
        .stream()
        .map(mirror.nodes::get)
        .filter(Objects::nonNull)
        .forEach(this::copyAttributes);
  }

  /** Before a heartbeat, and when a verdict may have led to a grant that Hadoop refused. */
  void judgeAgain(LmNode node) {
    if (!judged.isEmpty() || node.judged) {
      copyAttributes(node);
    }
  }

  void copyAttributes(LmNode node) {
    if (!inUse) {
      return;
    }
    TreeMap<String, String> attributes = new TreeMap<>();
    Set<NodeAttribute> own = node.hadoop.getNodeAttributes();
    if (own != null) {
      own.forEach(attribute
          -> attributes.put(LmRules.name(attribute.getAttributeKey().getAttributePrefix(),
                                attribute.getAttributeKey().getAttributeName()),
              LmText.asName(String.valueOf(attribute.getAttributeValue()))));
    }
    while (attributes.size() > MOST_OWN_ATTRIBUTES) {
      leaveOut(attributes.pollLastEntry().getKey());
    }
    judged.values().removeIf(Judged::isOver);
    List<String> names = new ArrayList<>(judged.keySet());
    Collections.shuffle(names, turns);
    node.judged = false;
    for (String name : names) {
      if (attributes.size() < LmCore.MAX_ATTRIBUTES && judged.get(name).allows(node)) {
        attributes.put(name, MET);
        node.judged = true;
      }
    }
    if (!attributes.equals(node.attributes)) {
      mirror.core.setAttributes(node.id, LmText.pack(attributes));
      node.attributes = attributes;
    }
  }
}
