// SPDX-License-Identifier: Apache-2.0
package org.apache.hadoop.yarn.server.resourcemanager.scheduler.fair;

import java.lang.reflect.Field;
import java.util.Collection;
import java.util.Queue;
import java.util.Timer;
import java.util.TimerTask;
import java.util.concurrent.ConcurrentLinkedQueue;
import org.apache.hadoop.yarn.server.resourcemanager.monitor.SchedulingMonitor;
import org.apache.hadoop.yarn.server.resourcemanager.monitor.capacity.ProportionalCapacityPreemptionPolicy;
import org.apache.hadoop.yarn.util.Clock;

/** Puts Hadoop's own preemption on the rig's clock, under a stock scheduler or under leftmost. */
final class StockPreemption {
  private record Kill(long dueMs, TimerTask task) {}

  private final Rig rig;

  /** CapacityScheduler's; null if there is none. */
  private final SchedulingMonitor monitor;
  private long nextRoundMs;

  /** FairScheduler's; null if there is none. */
  private final Thread thread;
  private final Queue<Kill> kills = new ConcurrentLinkedQueue<>();

  /** Before any application runs. */
  StockPreemption(Rig rig) {
    this.rig = rig;
    monitor = rig.scheduler().getSchedulingMonitorManager().getAvailableSchedulingMonitor();
    thread = rig.scheduler() instanceof FairScheduler fair ? fair.preemptionThread : null;
    if (monitor != null) {
      monitor.stop();
      Clock clock = () -> rig.nowMs;
      replace(ProportionalCapacityPreemptionPolicy.class, monitor.getSchedulingEditPolicy(),
          "clock", clock);
    }
    if (thread != null) {
      Timer timer = new Timer(true) {
        @Override
        public void schedule(TimerTask task, long delayMs) {
          kills.add(new Kill(rig.nowMs + delayMs, task));
        }
      };
      timer.cancel();
      ((Timer) replace(FSPreemptionThread.class, thread, "preemptionTimer", timer)).cancel();
    }
  }

  private static Field field(Class<?> owner, String name) throws NoSuchFieldException {
    Field field = owner.getDeclaredField(name);
    field.setAccessible(true);
    return field;
  }

  /** Returns the old value. */
  private static Object replace(Class<?> owner, Object object, String name, Object value) {
    try {
      Object old = field(owner, name).get(object);
      field(owner, name).set(object, value);
      return old;
    } catch (ReflectiveOperationException e) {
      throw new AssertionError(e);
    }
  }

  private Collection<?> starved() {
    try {
      return (Collection<?>) field(FSStarvedApps.class, "appsToProcess")
          .get(((FairScheduler) rig.scheduler()).getContext().getStarvedApps());
    } catch (ReflectiveOperationException e) {
      throw new AssertionError(e);
    }
  }

  /** As Rig.run(), with what Hadoop's threads would have done in each second. */
  void run(int seconds) {
    for (int i = 0; i < seconds; i++) {
      rig.nowMs += 1000;
      rig.scheduler().update();
      catchUp();
      rig.nodes.forEach(SimNode::beat);
      rig.masters.forEach(SimMaster::call);
      rig.pump();
    }
  }

  private void catchUp() {
    if (monitor != null && rig.nowMs >= nextRoundMs) {
      nextRoundMs = rig.nowMs + monitor.getSchedulingEditPolicy().getMonitoringInterval();
      monitor.invokePolicy();
    }
    if (thread != null) {
      Collection<?> starved = starved();
      rig.await("the choice of victims",
          () -> starved.isEmpty() && thread.getState() == Thread.State.WAITING);
      while (!kills.isEmpty() && kills.peek().dueMs <= rig.nowMs) {
        kills.remove().task.run();
      }
    }
    rig.pump();
  }
}
