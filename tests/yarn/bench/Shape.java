// SPDX-License-Identifier: Apache-2.0
package org.apache.hadoop.yarn.server.resourcemanager.scheduler.fair;

import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** A cluster with as many applications as nodes, each of which keeps so many tasks pending. */
record Shape(int nodes, int queues, int pending) {
  /** From the form of {@link #toString}. */
  static Shape parse(String text) {
    int[] parts = text.matches("[1-9]\\d{0,4}(x[1-9]\\d{0,3}){2}")
        ? Arrays.stream(text.split("x")).mapToInt(Integer::parseInt).toArray()
        : null;
    if (parts == null || parts[0] % Rig.NODES_A_RACK != 0) {
      throw new IllegalArgumentException("a shape is NODESxQUEUESxPENDING, in whole racks of "
          + Rig.NODES_A_RACK + " nodes; not '" + text + "'");
    }
    return new Shape(parts[0], parts[1], parts[2]);
  }

  List<String> queueNames() {
    return IntStream.range(0, queues).mapToObj(i -> "q" + i).toList();
  }

  /** The body of an allocation file. */
  String allocations() {
    return queueNames()
        .stream()
        .map(q -> "<queue name='" + q + "'/>")
        .collect(Collectors.joining());
  }

  String title() {
    return String.format(Locale.ROOT, "%,d nodes and applications, %d %s, %d tasks pending each",
        nodes, queues, queues == 1 ? "queue" : "queues", pending);
  }

  @Override
  public String toString() {
    return nodes + "x" + queues + "x" + pending;
  }
}
