// SPDX-License-Identifier: Apache-2.0
package org.apache.hadoop.yarn.server.resourcemanager.scheduler.leftmost;

import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.hadoop.yarn.api.records.NodeAttribute;
import org.apache.hadoop.yarn.api.records.NodeAttributeOpCode;
import org.apache.hadoop.yarn.api.resource.PlacementConstraint;
import org.apache.hadoop.yarn.api.resource.PlacementConstraint.AbstractConstraint;
import org.apache.hadoop.yarn.api.resource.PlacementConstraint.And;
import org.apache.hadoop.yarn.api.resource.PlacementConstraint.CompositeConstraint;
import org.apache.hadoop.yarn.api.resource.PlacementConstraint.SingleConstraint;
import org.apache.hadoop.yarn.api.resource.PlacementConstraint.TargetExpression;
import org.apache.hadoop.yarn.api.resource.PlacementConstraints;

/**
 * A request's partition, tags and placement constraint, as struct lm_request_ext describes them.
 */
final class LmRules {
  private final String partition;
  private final List<String> tags;

  /** A name and a value for each rule on an attribute, and its flags. */
  private final List<String> attributes = new ArrayList<>();
  private final LmWords attributeFlags = new LmWords();

  /** A tag for each rule on one, and its least, most and flags. */
  private final List<String> counted = new ArrayList<>();
  private final LmWords ranges = new LmWords();

  LmRules(String partition, Collection<String> tags) {
    this.partition = partition;
    this.tags = names(tags);
  }

  /** For a request with no constraint. Null if there is nothing to say. */
  static LmRules in(String partition) {
    return partition.isEmpty() ? null : new LmRules(partition, null);
  }

  /** The tags and attributes that the rules look at. */
  Stream<String> subjects() {
    return Stream.concat(counted.stream(),
        IntStream.range(0, attributeFlags.size).mapToObj(rule -> attributes.get(2 * rule)));
  }

  /** Drops the tags that the core has no room for, and returns them. Those that it counts stay. */
  List<String> trimTags() {
    if (tags.size() <= LmCore.MAX_TAGS) {
      return Collections.emptyList();
    }
    tags.sort(Comparator.comparing(tag -> !counted.contains(tag)));
    List<String> excess = tags.subList(LmCore.MAX_TAGS, tags.size());
    List<String> dropped = new ArrayList<>(excess);
    excess.clear();
    return dropped;
  }

  List<String> tags() {
    return tags;
  }

  /** What each part of a constraint looks at. The constraint may be null. */
  private static Stream<TargetExpression> targets(Object constraint) {
    if (constraint instanceof CompositeConstraint) {
      return ((CompositeConstraint<?>) constraint).getChildren().stream().flatMap(LmRules::targets);
    }
    return constraint instanceof SingleConstraint
        ? ((SingleConstraint) constraint).getTargetExpressions().stream()
        : Stream.empty();
  }

  static boolean countsTags(PlacementConstraint constraint) {
    return targets(constraint.getConstraintExpr())
        .anyMatch(target -> target.getTargetType() == TargetExpression.TargetType.ALLOCATION_TAG);
  }

  /** Hadoop accepts such a constraint, and throws in each heartbeat that tests it. */
  static boolean isIncomplete(PlacementConstraint constraint) {
    return constraint != null
        && targets(constraint.getConstraintExpr())
               .anyMatch(target
                   -> target.getTargetType() == TargetExpression.TargetType.NODE_ATTRIBUTE
                       && !PlacementConstraints.NODE_PARTITION.equals(target.getTargetKey())
                       && (String.valueOf(target.getTargetKey()).matches("/+")
                           || target.getTargetValues() == null
                           || target.getTargetValues().isEmpty()));
  }

  /** In one order, so that the core sees equal sets as equal. */
  private static List<String> names(Collection<String> tags) {
    return tags == null ? new ArrayList<>()
                        : tags.stream()
                              .map(LmText::asName)
                              .distinct()
                              .sorted()
                              .collect(Collectors.toCollection(ArrayList::new));
  }

  static String name(String prefix, String attribute) {
    return LmText.asName(prefix + "/" + attribute);
  }

  /** Returns false if the core's rules cannot say it; some may then have been added. */
  boolean add(AbstractConstraint constraint) {
    if (constraint instanceof And) {
      return ((And) constraint).getChildren().stream().allMatch(this::add);
    }
    if (!(constraint instanceof SingleConstraint)) {
      return false;
    }
    SingleConstraint single = (SingleConstraint) constraint;
    return single.getTargetExpressions().stream().allMatch(target -> {
      Set<String> values = target.getTargetValues();
      if (values == null || values.isEmpty()) {
        return false;
      }
      if (target.getTargetType() == TargetExpression.TargetType.ALLOCATION_TAG) {
        return addTags(single, target.getTargetKey(), values);
      }
      // Hadoop looks at no value but the first. A label that is the request's own says no more,
      // but naming the default one forbids a loan.
      String value = values.iterator().next();
      return PlacementConstraints.NODE_PARTITION.equals(target.getTargetKey())
          ? !value.isEmpty() && partition.equals(value)
          : addAttribute(target.getTargetKey(), single.getNodeAttributeOpCode(), value);
    });
  }

  private boolean addTags(SingleConstraint single, String namespace, Set<String> values) {
    boolean own = namespace == null || namespace.isEmpty() || namespace.equals("self");
    boolean rack = PlacementConstraints.RACK.equals(single.getScope());
    if (single.getMaxCardinality() < 0 || !(own || namespace.equals("all"))
        || !(rack || PlacementConstraints.NODE.equals(single.getScope()))) {
      return false;
    }
    for (String tag : names(values)) {
      counted.add(tag);
      ranges.add(Math.max(single.getMinCardinality(), 0))
          .add(single.getMaxCardinality())
          .add((rack ? LmCore.RULE_RACK : 0) | (own ? 0 : LmCore.RULE_ANY_APP));
    }
    return true;
  }

  private boolean addAttribute(String key, NodeAttributeOpCode operator, String value) {
    String[] parts = String.valueOf(key).split("/");
    if (key == null || parts.length == 0 || parts.length > 2
        || (operator != NodeAttributeOpCode.EQ && operator != NodeAttributeOpCode.NE)) {
      return false;
    }
    addAttribute(
        parts.length == 1 ? name(NodeAttribute.PREFIX_CENTRALIZED, key) : name(parts[0], parts[1]),
        value, operator == NodeAttributeOpCode.NE);
    return true;
  }

  LmRules addAttribute(String name, String value, boolean negated) {
    attributes.add(name);
    attributes.add(LmText.asName(value));
    attributeFlags.add(negated ? LmCore.RULE_NONE_OF : 0);
    return this;
  }

  /** This and words() are in the order in which jni/rules.c reads them. */
  byte[] texts() {
    List<String> all = new ArrayList<>();
    all.add(partition);
    all.addAll(tags);
    all.addAll(attributes);
    all.addAll(counted);
    return LmText.pack(all);
  }

  long[] words() {
    LmWords all = new LmWords().add(tags.size()).add(attributeFlags.size).add(counted.size());
    return all.add(attributeFlags).add(ranges).toArray();
  }
}
