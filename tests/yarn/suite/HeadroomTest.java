// SPDX-License-Identifier: Apache-2.0
package org.apache.hadoop.yarn.server.resourcemanager.scheduler.fair;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import org.apache.hadoop.yarn.server.resourcemanager.scheduler.leftmost.Inside;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** A master is told of no room that a knob withholds. */
class HeadroomTest extends RigTest {
  @ParameterizedTest
  @CsvSource({"false, max_containers, 4, 0", "false, state, stopped, 0",
      "false, user_max_mb, 3072, 0", "true, max_mb, 6144, 2048", "true, max_containers, 4, 0",
      "true, state, stopped, 0", "true, user_max, 0.1, 0"})
  void
  aKnobLowersItUntilTheKnobIsUndone(boolean capacity, String name, String value, long megabytes)
      throws Exception {
    boot(2, 8, capacity ? TWO_CAPACITIES : TWO_QUEUES);
    SimMaster app = rig.start("a").want(4, 1);
    rig.run(3);
    long whole = app.headroom.getMemorySize();
    assertTrue(whole > megabytes);
    String knob = "queue.root.a." + name;
    String before = Inside.knob(rig.supervisor(), knob);
    Inside.setKnob(rig.supervisor(), knob, value);
    rig.run(1);
    assertEquals(megabytes, app.headroom.getMemorySize());
    Inside.setKnob(rig.supervisor(), knob, before);
    rig.run(1);
    assertEquals(whole, app.headroom.getMemorySize());
  }
}
