// SPDX-License-Identifier: Apache-2.0
package org.apache.hadoop.yarn.server.resourcemanager.scheduler.capacity;

import java.util.Arrays;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.yarn.conf.YarnConfiguration;
import org.apache.hadoop.yarn.exceptions.YarnException;
import org.apache.hadoop.yarn.server.resourcemanager.RMContext;
import org.apache.hadoop.yarn.server.resourcemanager.monitor.SchedulingMonitor;
import org.apache.hadoop.yarn.server.resourcemanager.monitor.SchedulingMonitorManager;
import org.apache.hadoop.yarn.server.resourcemanager.monitor.capacity.ProportionalCapacityPreemptionPolicy;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.ResourceScheduler;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.leftmost.LmSupervisor;

/**
 * Hadoop's monitors, of which the one that preempts rests while the core decides. If one killed and
 * the other granted, each by its own idea of who is owed, the kills would never end.
 */
final class LmMonitors extends SchedulingMonitorManager {
  /** Hadoop makes it by its name. */
  static final class RestingPolicy extends ProportionalCapacityPreemptionPolicy {
    private LmSupervisor supervisor;

    @Override
    public void init(Configuration conf, RMContext context, ResourceScheduler scheduler) {
      supervisor = ((LeftmostCapacityScheduler) scheduler).supervisor;
      super.init(conf, context, scheduler);
    }

    @Override
    public synchronized void editSchedule() {
      if (supervisor.isEnabled()) {
        // When it takes over, each victim gets a new warning and the whole wait.
        getToPreemptContainers().clear();
      } else {
        super.editSchedule();
      }
    }
  }

  private static Configuration withRestingPolicy(Configuration conf) {
    String hadoops = ProportionalCapacityPreemptionPolicy.class.getName();
    Configuration copy = new Configuration(conf);
    copy.setStrings(YarnConfiguration.RM_SCHEDULER_MONITOR_POLICIES,
        Arrays.stream(conf.getTrimmedStrings(YarnConfiguration.RM_SCHEDULER_MONITOR_POLICIES))
            .map(name -> name.equals(hadoops) ? RestingPolicy.class.getName() : name)
            .toArray(String[] ::new));
    return copy;
  }

  @Override
  public void initialize(RMContext context, Configuration conf) throws YarnException {
    super.initialize(context, withRestingPolicy(conf));
  }

  @Override
  public void reinitialize(RMContext context, Configuration conf) throws YarnException {
    super.reinitialize(context, withRestingPolicy(conf));
  }

  /**
   * Whether Hadoop would preempt. Throws IllegalStateException if it would do so by a class of the
   * operator's, which the core can neither follow nor put to rest. Context: S.
   */
  boolean preempt() {
    SchedulingMonitor monitor = getAvailableSchedulingMonitor();
    if (monitor != null && !(monitor.getSchedulingEditPolicy() instanceof RestingPolicy)) {
      throw new IllegalStateException("the monitor has a preemption policy written in Java, "
          + monitor.getSchedulingEditPolicy().getClass().getName());
    }
    return monitor != null;
  }
}
