// SPDX-License-Identifier: Apache-2.0
package org.apache.hadoop.yarn.server.resourcemanager.scheduler.leftmost;

import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import org.apache.hadoop.yarn.util.Clock;
import org.apache.hadoop.yarn.util.SystemClock;

/**
 * A recording's time. It starts as the machine's, and runs on steadily when that is set. A clock
 * that a simulation has given the scheduler is followed instead. Context: any.
 */
final class LmRecordClock {
  private final Supplier<Clock> scheduler;
  private final long originMs = System.currentTimeMillis();
  private final long originNs = System.nanoTime();

  LmRecordClock(Supplier<Clock> scheduler) {
    this.scheduler = scheduler;
  }

  long nowMs() {
    Clock clock = scheduler.get();
    return clock instanceof SystemClock
        ? originMs + TimeUnit.NANOSECONDS.toMillis(System.nanoTime() - originNs)
        : clock.getTime();
  }

  /** How far the machine's clock has been set ahead of this. */
  long aheadMs() {
    return scheduler.get() instanceof SystemClock ? System.currentTimeMillis() - nowMs() : 0;
  }
}
