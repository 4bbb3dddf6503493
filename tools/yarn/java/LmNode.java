// SPDX-License-Identifier: Apache-2.0
package org.apache.hadoop.yarn.server.resourcemanager.scheduler.leftmost;

import java.util.Arrays;
import java.util.Collections;
import java.util.Map;
import org.apache.hadoop.yarn.api.records.ResourceUtilization;
import org.apache.hadoop.yarn.server.resourcemanager.rmcontainer.RMContainer;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.SchedulerNode;

/** A node, and the core's id for each container that takes room on it. S guards it all. */
final class LmNode {
  final int id;
  final SchedulerNode hadoop;
  final String partition;
  boolean draining;

  /** The last report of use that the core was given, and the heartbeat that it came with. */
  ResourceUtilization use;
  long useHeardMs;

  /** As the core has them, and whether any is a verdict of {@link LmConstraints}. */
  Map<String, String> attributes = Collections.emptyMap();
  boolean judged;

  /** Side by side, so that a search reads one short array and no container. */
  RMContainer[] containers = new RMContainer[16];
  long[] ids = new long[16];
  int size;

  LmNode(int id, SchedulerNode hadoop, String partition) {
    this.partition = partition;
    this.id = id;
    this.hadoop = hadoop;
  }

  void add(RMContainer container, long coreId) {
    if (size == ids.length) {
      containers = Arrays.copyOf(containers, 2 * size);
      ids = Arrays.copyOf(ids, 2 * size);
    }
    containers[size] = container;
    ids[size++] = coreId;
  }

  /** The last entry takes its place. */
  void remove(int index) {
    size--;
    containers[index] = containers[size];
    ids[index] = ids[size];
    containers[size] = null;
  }

  /** -1 if it is not here. */
  int indexOf(RMContainer container) {
    int index = size - 1;
    while (index >= 0 && containers[index] != container) {
      index--;
    }
    return index;
  }

  /** Null if it is not here. */
  RMContainer container(long coreId) {
    for (int i = 0; i < size; i++) {
      if (ids[i] == coreId) {
        return containers[i];
      }
    }
    return null;
  }
}
