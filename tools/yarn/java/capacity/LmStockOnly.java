// SPDX-License-Identifier: Apache-2.0
package org.apache.hadoop.yarn.server.resourcemanager.scheduler.capacity;

import org.apache.hadoop.yarn.conf.YarnConfiguration;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.leftmost.LmHost;

/** What CapacityScheduler can do and the core cannot, and is therefore named. */
final class LmStockOnly {
  private LmStockOnly() {}

  /** Names the settings that load, and mean less while the core decides. */
  static void warnOfDifferences(CapacitySchedulerConfiguration conf) {
    if (conf.getMultiNodePlacementEnabled()) {
      warn(CapacitySchedulerConfiguration.MULTI_NODE_PLACEMENT_ENABLED,
          "nodes are filled as they beat, and no sorting policy is used");
    }
    conf.getValByRegex("\\.fair\\.enable-size-based-weight$").forEach((name, value) -> {
      if (Boolean.parseBoolean(value)) {
        warn(name, "only the knob sched.size_based_weight counts, and for every queue");
      }
    });
    if (YarnConfiguration.PROCESSOR_RM_PLACEMENT_CONSTRAINTS_HANDLER.equals(
            conf.getTrimmed(YarnConfiguration.RM_PLACEMENT_CONSTRAINTS_HANDLER))) {
      warn(YarnConfiguration.RM_PLACEMENT_CONSTRAINTS_HANDLER,
          "the core only books what the processor places, and no knob applies to that");
    }
    if (conf.getBoolean(YarnConfiguration.RM_RESERVATION_SYSTEM_ENABLE, false)) {
      warn(YarnConfiguration.RM_RESERVATION_SYSTEM_ENABLE,
          "a reservation's capacity takes effect one update pass late");
    }
  }

  private static void warn(String property, String difference) {
    LmHost.LOG.warn("{} is on, but under leftmost {}", property, difference);
  }
}
