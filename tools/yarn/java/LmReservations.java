// SPDX-License-Identifier: Apache-2.0
package org.apache.hadoop.yarn.server.resourcemanager.scheduler.fair;

import java.lang.reflect.Method;
import org.apache.hadoop.yarn.api.records.Container;
import org.apache.hadoop.yarn.api.records.Resource;
import org.apache.hadoop.yarn.server.resourcemanager.rmcontainer.RMContainer;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.NodeType;
import org.apache.hadoop.yarn.server.scheduler.SchedulerRequestKey;

/** Shows the core's reservations in Hadoop's books, where pages and metrics look for them. */
final class LmReservations {
  private final LmMirror mirror;

  /** Private, but the only way to book one so that stock scheduling can take it over. */
  private final Method reserve;

  LmReservations(LmMirror mirror) {
    this.mirror = mirror;
    try {
      reserve = FSAppAttempt.class.getDeclaredMethod("reserve", Resource.class,
          FSSchedulerNode.class, Container.class, NodeType.class, SchedulerRequestKey.class);
      reserve.setAccessible(true);
    } catch (NoSuchMethodException e) {
      throw new IllegalStateException("this FairScheduler reserves nodes in an unknown way", e);
    }
  }

  /** The core's reservation starts at words[at]; null words mean that there is none. */
  void follow(LmNode node, long[] words, int at) {
    RMContainer booked = node.hadoop.getReservedContainer();
    if (words == null) {
      unreserve(node, booked);
      return;
    }
    LmApp app = mirror.apps.get(words[at + LmCore.GRANT_APP]);
    app.locked(() -> {
      SchedulerRequestKey key =
          app.key((int) words[at + LmCore.GRANT_PRIORITY], words[at + LmCore.GRANT_ALLOCATION]);
      if (booked == null || node.hadoop.getReservedAppSchedulable() != app.attempt
          || !booked.getReservedSchedulerKey().equals(key)
          || !LmWords.same(booked.getReservedResource(), words, at + LmCore.GRANT_SIZE)) {
        unreserve(node, booked);
        reserve(app, node, key, LmWords.resource(words, at + LmCore.GRANT_SIZE));
      }
    });
  }

  private static void unreserve(LmNode node, RMContainer booked) {
    if (booked != null) {
      node.hadoop.getReservedAppSchedulable().unreserve(
          booked.getReservedSchedulerKey(), node.hadoop);
    }
  }

  /** The core has applied the cap, and Hadoop exempts a node-local reservation from its own. */
  private void reserve(LmApp app, LmNode node, SchedulerRequestKey key, Resource size) {
    try {
      reserve.invoke(app.attempt, size, node.hadoop, null, NodeType.NODE_LOCAL, key);
    } catch (ReflectiveOperationException e) {
      throw new IllegalStateException("cannot reserve " + node.hadoop.getNodeID(), e);
    }
  }
}
