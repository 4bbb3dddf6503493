// SPDX-License-Identifier: Apache-2.0
package org.apache.hadoop.yarn.server.resourcemanager.scheduler.leftmost;

import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;

/**
 * A step that may block for minutes, as a call to HDFS does in an outage. It runs on a thread of
 * its own, again and again until it returns true, and those who want it wait only for a moment.
 * Context: any; this object's monitor guards the fields.
 */
final class LmErrand {
  static final long PATIENCE_S = 3;

  /** Between tries. The wait doubles. */
  private static final long FIRST_RETRY_MS = 1000;
  private static final long LONGEST_RETRY_MS = 60_000;

  private final String name;
  private final BooleanSupplier step;

  /** Null while there is nothing to do. */
  private Thread thread;

  /** Calls of run(): all of them, and those that came before the last step that has ended. */
  private long wanted;
  private long served;

  private boolean busy;
  private long beganNs;
  private boolean closed;

  LmErrand(String name, BooleanSupplier step) {
    this.name = name;
    this.step = step;
  }

  /**
   * Has the step run from its start. Returns whether it has ended, and does not wait for one that
   * is overdue already. Context: no lock that the step takes.
   */
  synchronized boolean run() {
    long ticket = ++wanted;
    if (thread == null && !closed) {
      thread = new Thread(this::work, name);
      thread.setDaemon(true);
      thread.start();
    }
    notifyAll();
    long endNs = (busy ? beganNs : System.nanoTime()) + TimeUnit.SECONDS.toNanos(PATIENCE_S);
    try {
      while (served < ticket && !closed && endNs - System.nanoTime() > 0) {
        TimeUnit.NANOSECONDS.timedWait(this, endNs - System.nanoTime());
      }
    } catch (InterruptedException stopping) {
      Thread.currentThread().interrupt();
    }
    return served >= ticket;
  }

  private void work() {
    long waitMs = FIRST_RETRY_MS;
    try {
      for (long ticket = begin(); end(ticket, step.getAsBoolean(), waitMs); ticket = begin()) {
        waitMs = Math.min(2 * waitMs, LONGEST_RETRY_MS);
      }
    } catch (InterruptedException stopping) {
      Thread.currentThread().interrupt();
    } finally {
      leave();
    }
  }

  private synchronized long begin() {
    busy = true;
    beganNs = System.nanoTime();
    return wanted;
  }

  /** Returns whether to run the step again, once it is time to. */
  private synchronized boolean end(long ticket, boolean done, long waitMs)
      throws InterruptedException {
    busy = false;
    served = ticket;
    notifyAll();
    if (wanted == served && !closed) {
      if (done) {
        leave();
        return false;
      }
      wait(waitMs);
    }
    return !closed;
  }

  private synchronized void leave() {
    if (thread == Thread.currentThread()) {
      thread = null;
      busy = false;
    }
  }

  synchronized void close() {
    closed = true;
    notifyAll();
    if (thread != null) {
      thread.interrupt();
    }
  }
}
