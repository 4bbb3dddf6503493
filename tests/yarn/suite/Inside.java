// SPDX-License-Identifier: Apache-2.0
package org.apache.hadoop.yarn.server.resourcemanager.scheduler.leftmost;

import static org.junit.jupiter.api.Assertions.assertTrue;

import org.apache.hadoop.yarn.api.records.ContainerId;
import org.apache.hadoop.yarn.api.records.Resource;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.SchedulerApplicationAttempt;

/** What the tests do to the adapter from within its package. */
public final class Inside {
  private Inside() {}

  /** Changes the core's first node, application or container behind the adapter's back. */
  public static void tamper(LmSupervisor supervisor, String what, Resource larger) {
    long[] size = LmWords.of(larger);
    locked(supervisor, () -> assertTrue(supervisor.run(m -> {
      switch (what) {
        case "capacity" -> m.core.resizeNode(0, size);
        case "containers" -> m.core.release(m.nodes.get(0).ids[0], LmCore.RELEASE_LINGER);
        case "usage" -> m.core.resize(m.nodes.get(0).ids[0], size, LmCore.RESIZE_FORCE);
        case "holds" -> m.core.holdApp(0, true);
        case "queue" -> m.core.moveApp(0, LmText.pack("b"));
        case "nodes" -> m.core.addNode(7, LmText.pack("host", "/rack", ""), size);
        case "existence" -> m.core.removeNode(0);
        default -> throw new AssertionError(what);
      }
    })));
  }

  /** Runs a step under the scheduler's lock. */
  public static void locked(LmSupervisor supervisor, Runnable step) {
    supervisor.host.locked(step);
  }

  public static String knob(LmSupervisor supervisor, String name) {
    String[] value = {null};
    assertTrue(supervisor.run(m -> value[0] = m.knobs.get(name)));
    return value[0];
  }

  /** As "leftmost sysctl -w" does. */
  public static void setKnob(LmSupervisor supervisor, String name, String value) {
    assertTrue(supervisor.run(m -> m.core.setKnobs(LmCore.LAYER_LIVE, LmText.pack(name, value))));
  }

  public static boolean waitsToGrow(SchedulerApplicationAttempt attempt, ContainerId id) {
    return LmResizes.waiting(attempt, id) != null;
  }

  public static void checkHadoop(String version) {
    LmLibrary.checkHadoop(version);
  }

  public static String coreVersion() {
    return LmCore.version();
  }
}
