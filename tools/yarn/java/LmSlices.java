// SPDX-License-Identifier: Apache-2.0
package org.apache.hadoop.yarn.server.resourcemanager.scheduler.leftmost;

import java.util.Iterator;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;

/** Does a long job under S a little at a time, so that heartbeats go on. */
final class LmSlices {
  private static final long SLICE_NS = TimeUnit.MILLISECONDS.toNanos(2);

  private LmSlices() {}

  /**
   * The first function runs one slice under its locks. An item may have left Hadoop's books by its
   * turn. The job ends early if the mirror is dropped. Context: no A.
   */
  static <T> void forEach(
      LmMirror mirror, Consumer<Runnable> locked, Iterable<T> items, Consumer<T> step) {
    Iterator<T> rest = items.iterator();

    while (rest.hasNext() && mirror.supervisor.isCurrent(mirror)) {
      locked.accept(() -> {
        long start = System.nanoTime();

        while (rest.hasNext() && mirror.supervisor.isCurrent(mirror)
            && System.nanoTime() - start < SLICE_NS) {
          step.accept(rest.next());
        }
      });
      if (rest.hasNext() && !mirror.host.lock().isHeldByCurrentThread()) {
        // S is not fair, so this thread would have it again before a waiter had woken.
        LockSupport.parkNanos(SLICE_NS);
      }
    }
  }
}
