// SPDX-License-Identifier: Apache-2.0
package leftmost.load;

import com.sun.management.OperatingSystemMXBean;
import java.lang.management.GarbageCollectorMXBean;
import java.lang.management.ManagementFactory;

/** What a JVM has used: the CPU of all its threads, and the time for which it stood collecting. */
final class Cpu {
  final double seconds;
  final double gcSeconds;

  /** For a ResourceManager: its scheduler's event thread, and the time and CPU under its lock. */
  final double threadSeconds;
  final double lockSeconds;
  final double lockCpuSeconds;

  Cpu(double seconds, double gcSeconds, double threadSeconds, double lockSeconds,
      double lockCpuSeconds) {
    this.seconds = seconds;
    this.gcSeconds = gcSeconds;
    this.threadSeconds = threadSeconds;
    this.lockSeconds = lockSeconds;
    this.lockCpuSeconds = lockCpuSeconds;
  }

  static Cpu ofThisProcess() {
    long ns = ManagementFactory.getPlatformMXBean(OperatingSystemMXBean.class).getProcessCpuTime();
    long gcMs = ManagementFactory.getGarbageCollectorMXBeans()
                    .stream()
                    .mapToLong(GarbageCollectorMXBean::getCollectionTime)
                    .sum();
    return new Cpu(ns / 1e9, gcMs / 1e3, 0, 0, 0);
  }

  Cpu since(Cpu earlier) {
    return new Cpu(seconds - earlier.seconds, gcSeconds - earlier.gcSeconds,
        threadSeconds - earlier.threadSeconds, lockSeconds - earlier.lockSeconds,
        lockCpuSeconds - earlier.lockCpuSeconds);
  }
}
