// SPDX-License-Identifier: Apache-2.0
package org.apache.hadoop.yarn.server.resourcemanager.scheduler.leftmost;

import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.hadoop.yarn.server.resourcemanager.rmcontainer.RMContainer;

/** Node labels, as the core's partitions. One that is not exclusive lends its idle room. */
final class LmPartitions {
  private final LmMirror mirror;

  /** Whether each lends. Changed under S, and read by any thread. */
  private final Map<String, Boolean> defined = new ConcurrentHashMap<>();

  LmPartitions(LmMirror mirror) {
    this.mirror = mirror;
  }

  /** Context: any. A request with a constraint may name a label that the cluster lacks. */
  boolean has(String label) {
    return label.isEmpty() || defined.containsKey(label);
  }

  /** A label that was removed may come back with the other exclusivity. */
  void define(String label) {
    if (label.isEmpty()) {
      return;
    }
    Boolean lends = mirror.host.lends(label);
    if (!lends.equals(defined.get(label))) {
      mirror.core.definePartition(LmText.pack(label), lends);
      if (defined.put(label, lends) == null) {
        mirror.apps.all().forEach(mirror.asks::markAllStale);
      }
    }
  }

  /** At a pass. */
  void refresh() {
    mirror.host.labels().forEach(this::define);
  }

  /** Whether a request for this label may run on the node. */
  boolean admits(LmNode node, String label) {
    return node.partition.equals(label) || (label.isEmpty() && defined.get(node.partition));
  }

  /** As in Hadoop, this holds too of a container whose node has been given a label since. */
  static boolean isGuest(RMContainer container, LmNode node) {
    return !node.partition.isEmpty() && container.getNodeLabelExpression().isEmpty();
  }
}
