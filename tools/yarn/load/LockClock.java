// SPDX-License-Identifier: Apache-2.0
package leftmost.load;

import java.lang.management.ManagementFactory;
import java.lang.management.ThreadMXBean;
import java.lang.reflect.Field;
import java.util.concurrent.locks.ReentrantReadWriteLock;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.AbstractYarnScheduler;

/**
 * Stands in for a scheduler's lock, and adds up the time for which any thread holds it, to read or
 * to write. On a busy machine that includes a holder's waits for a processor, so it adds up the
 * holders' CPU too. Context: any thread.
 */
@SuppressWarnings("serial")
final class LockClock {
  private final ReentrantReadWriteLock lock = new ReentrantReadWriteLock();

  private final ThreadMXBean threads = ManagementFactory.getThreadMXBean();
  private final ThreadLocal<Holder> holder = ThreadLocal.withInitial(Holder::new);

  /** Guarded by this. */
  private int holders;
  private long takenNs;
  private long heldNs;
  private long cpuNs;

  private static final class Holder {
    int depth;
    long cpuNs;
  }

  private final class Read extends ReentrantReadWriteLock.ReadLock {
    Read() {
      super(lock);
    }

    @Override
    public void lock() {
      super.lock();
      taken();
    }

    @Override
    public void unlock() {
      freed();
      super.unlock();
    }
  }

  private final class Write extends ReentrantReadWriteLock.WriteLock {
    Write() {
      super(lock);
    }

    @Override
    public void lock() {
      super.lock();
      taken();
    }

    @Override
    public void lockInterruptibly() throws InterruptedException {
      super.lockInterruptibly();
      taken();
    }

    @Override
    public boolean tryLock() {
      boolean got = super.tryLock();
      if (got) {
        taken();
      }
      return got;
    }

    @Override
    public void unlock() {
      freed();
      super.unlock();
    }
  }

  /** Context: before the scheduler's init(). */
  void install(Object scheduler) {
    replace(scheduler, "readLock", new Read());
    replace(scheduler, "writeLock", new Write());
  }

  private static void replace(Object scheduler, String name, Object half) {
    try {
      Field field = AbstractYarnScheduler.class.getDeclaredField(name);
      field.setAccessible(true);
      field.set(scheduler, half);
    } catch (ReflectiveOperationException e) {
      throw new IllegalStateException("cannot time the scheduler's " + name, e);
    }
  }

  private void taken() {
    Holder self = holder.get();

    if (self.depth++ == 0) {
      self.cpuNs = threads.getCurrentThreadCpuTime();
      synchronized (this) {
        takenNs = holders++ == 0 ? System.nanoTime() : takenNs;
      }
    }
  }

  private void freed() {
    Holder self = holder.get();

    if (--self.depth == 0) {
      synchronized (this) {
        heldNs += --holders == 0 ? System.nanoTime() - takenNs : 0;
        cpuNs += threads.getCurrentThreadCpuTime() - self.cpuNs;
      }
    }
  }

  synchronized double cpuSeconds() {
    return cpuNs / 1e9;
  }

  synchronized double seconds() {
    return heldNs / 1e9;
  }
}
