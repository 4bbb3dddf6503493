// SPDX-License-Identifier: Apache-2.0
package org.apache.hadoop.yarn.server.resourcemanager.scheduler.fair;

import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import org.apache.hadoop.yarn.conf.YarnConfiguration;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.capacity.CapacityBooks;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.capacity.CapacityScheduler;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.capacity.LeftmostCapacityScheduler;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.leftmost.LmKnobs;

/** A scheduler with one choice of settings. */
enum Contender {
  FLOOR("FairScheduler's books alone"),
  LEFTMOST("leftmost"),
  LEFTMOST_RECORDING("leftmost, recording"),
  LEFTMOST_TUNED("leftmost, on a tuned FairScheduler's site"),
  CAPACITY_FLOOR("CapacityScheduler's books alone"),
  LEFTMOST_CAPACITY("leftmost in CapacityScheduler"),
  SCAN("the scan"),
  CAPACITY("CapacityScheduler, default delay"),
  CAPACITY_LOCAL("CapacityScheduler, delay of one round"),
  FAIR_ONE("FairScheduler, one container a heartbeat"),
  FAIR_FILL("FairScheduler, filling nodes");

  final String title;

  Contender(String title) {
    this.title = title;
  }

  static Contender named(String name) {
    for (Contender contender : values()) {
      if (contender.name().equalsIgnoreCase(name)) {
        return contender;
      }
    }
    throw new IllegalArgumentException("there is no contender '" + name + "' among "
        + Arrays.toString(values()).toLowerCase(Locale.ROOT));
  }

  boolean isLeftmost() {
    return name().startsWith("LEFTMOST");
  }

  boolean isSlow() {
    return this == FAIR_ONE || this == FAIR_FILL;
  }

  /** The books that it keeps, with nothing else. */
  Contender floor() {
    return name().contains("CAPACITY") ? CAPACITY_FLOOR : FLOOR;
  }

  private Class<?> scheduler() {
    if (floor() == FLOOR) {
      return isLeftmost() ? LeftmostScheduler.class : FairBooks.class;
    }
    if (isLeftmost()) {
      return LeftmostCapacityScheduler.class;
    }
    return this == CAPACITY_FLOOR ? CapacityBooks.class : CapacityScheduler.class;
  }

  List<String> settings(Shape shape, Path folder) {
    List<String> settings = new ArrayList<>();
    settings.add(YarnConfiguration.RM_SCHEDULER + "=" + scheduler().getName());
    if (floor() == CAPACITY_FLOOR) {
      settings.addAll(capacity(shape.nodes(), shape.queueNames()));
    }
    if (this == LEFTMOST_TUNED || this == FAIR_ONE || this == FAIR_FILL) {
      settings.addAll(List.of("yarn.scheduler.fair.assignmultiple=" + (this != FAIR_ONE),
          "yarn.scheduler.fair.dynamic.max.assign=" + (this != FAIR_FILL),
          "yarn.scheduler.fair.locality.threshold.node=1",
          "yarn.scheduler.fair.locality.threshold.rack=1"));
    }
    if (this == LEFTMOST_RECORDING) {
      settings.add(LmKnobs.RECORD + "=" + folder.resolve("recording"));
    }
    if (isLeftmost()) {
      // The run itself calls the passes and the audit, to count their CPU.
      settings.addAll(List.of(LmKnobs.FALLBACK + "=false", LmKnobs.AUDIT_INTERVAL + "=-1",
          LmKnobs.PREFIX + "sched.update_interval_ms=" + (floor() == FLOOR ? 500 : 0)));
      for (String knob : System.getProperty("leftmost.knobs", "").split(" ")) {
        if (!knob.isEmpty()) {
          settings.add(knob.startsWith("yarn.") ? knob : LmKnobs.PREFIX + knob);
        }
      }
    }
    return settings;
  }

  /**
   * The queues come after the nodes, since Hadoop works each out again for every node that joins.
   * The users are a part of an allocation file.
   */
  Rig start(Shape shape, int slots, Path folder, String users, String... more) throws IOException {
    List<String> first = settings(new Shape(shape.nodes(), 1, shape.pending()), folder);

    Collections.addAll(first, more);
    Rig rig = new Rig(folder, shape.allocations() + users, first.toArray(String[] ::new));
    rig.addNodes(shape.nodes(), Rig.slots(slots));
    for (String setting : settings(shape, folder)) {
      String[] parts = setting.split("=", 2);
      rig.rm.getConfig().set(parts[0], parts[1]);
    }
    rig.scheduler().reinitialize(rig.rm.getConfig(), rig.rm.getRMContext());
    return rig;
  }

  /** Equal queues that may borrow freely, and are fair within. */
  private List<String> capacity(int nodes, List<String> queues) {
    List<String> settings = new ArrayList<>(List.of("maximum-applications=1000000",
        "maximum-am-resource-percent=1", "root.queues=" + String.join(",", queues)));
    // Its own threads would schedule by the wall's clock, and their CPU would not be counted.
    settings.add("schedule-asynchronously.enable=false");
    settings.add("per-node-heartbeat.maximum-offswitch-assignments=" + Trial.SLOTS);
    if (this == CAPACITY_LOCAL) {
      // Without the second, it takes any node long before it would take the rack.
      settings.add("node-locality-delay=" + nodes);
      settings.add("rack-locality-additional-delay=" + nodes);
    }
    for (String queue : queues) {
      settings.add("root." + queue + ".capacity=" + 100.0 / queues.size());
      settings.add("root." + queue + ".user-limit-factor=" + queues.size());
      settings.add("root." + queue + ".ordering-policy=fair");
    }
    settings.replaceAll(setting -> "yarn.scheduler.capacity." + setting);
    return settings;
  }
}
