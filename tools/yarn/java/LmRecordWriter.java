// SPDX-License-Identifier: Apache-2.0
package org.apache.hadoop.yarn.server.resourcemanager.scheduler.leftmost;

import java.io.IOException;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Supplier;
import org.apache.hadoop.io.IOUtils;
import org.apache.hadoop.util.VersionInfo;
import org.apache.hadoop.yarn.conf.YarnConfiguration;

/**
 * The recorder's thread, and the bounded queue to it. Once an event is lost, all are dropped until
 * a new file can begin; that file counts them, and restates how things stand.
 */
final class LmRecordWriter implements Runnable {
  /** Some tens of megabytes. */
  private static final long MOST_WEIGHT = 1 << 21;

  private static final long DRAIN_MS = 100;
  private static final long SAMPLE_MS = 1000;
  private static final long SIGN_OF_LIFE_MS = 10_000;
  private static final long RETRY_MS = 5000;
  private static final long STOP_MS = 10_000;
  private static final long CLOCK_STEP_MS = 1000;

  private final LmRecordFolder folder;
  private final LmRecordSettings settings;
  private final LmRecordWaits waits;
  private final Supplier<List<LmRecordEvent>> state;
  private final LmRecordTotals totals;
  private final LmRecordClock clock;
  private final long heartbeatMs;
  private final long run = ThreadLocalRandom.current().nextLong();
  private final Thread thread = new Thread(this, "leftmost-record");
  private final CountDownLatch stopped = new CountDownLatch(1);

  /** Any thread. */
  private final Queue<LmRecordEvent> queue = new ConcurrentLinkedQueue<>();
  private final AtomicLong weight = new AtomicLong();
  private final AtomicLong dropped = new AtomicLong();
  private volatile boolean dropping;

  /** The rest is the thread's own. The file is null until it can be opened. */
  private LmRecordFile file;
  private long sequence;
  private long fullAt;
  private long unflushed;
  private long writtenMs;
  private long sampledMs;
  private long aheadMs;
  private long triedNs;
  private boolean complained;

  /** How things stood at the start, and when that was; null once it is out of date. */
  private List<LmRecordEvent> first;
  private long firstMs;

  LmRecordWriter(LmHost host, LmSupervisor supervisor, LmRecordFolder folder,
      Supplier<List<LmRecordEvent>> state) {
    this.folder = folder;
    this.state = state;
    settings = new LmRecordSettings(host, supervisor);
    waits = new LmRecordWaits(host, supervisor);
    totals = new LmRecordTotals(folder, run);
    clock = new LmRecordClock(host.scheduler::getClock);
    heartbeatMs = host.properties().getLong(YarnConfiguration.RM_NM_HEARTBEAT_INTERVAL_MS,
        YarnConfiguration.DEFAULT_RM_NM_HEARTBEAT_INTERVAL_MS);
  }

  void start() {
    firstMs = clock.nowMs();
    first = state.get();
    thread.setDaemon(true);
    thread.start();
  }

  /** A disk that hangs delays this only so long. */
  void stop() throws InterruptedException {
    stopped.countDown();
    thread.join(STOP_MS);
  }

  /** Context: any. It never waits. */
  void add(LmRecordEvent event) {
    if (dropping || weight.get() > MOST_WEIGHT) {
      drop();
      return;
    }
    event.timeMs = clock.nowMs();
    weight.addAndGet(event.weight);
    queue.add(event);
  }

  /** Context: any. */
  void drop() {
    dropping = true;
    dropped.incrementAndGet();
  }

  @Override
  public void run() {
    try {
      do {
        step(false);
      } while (!stopped.await(DRAIN_MS, TimeUnit.MILLISECONDS));
      step(true);
    } catch (InterruptedException | Error e) {
      // The ResourceManager halts if a thread dies of an Error.
      LmRecorder.LOG.error("Recording has stopped", e);
    }
    dropping = true;
    close();
  }

  private void step(boolean last) {
    try {
      if (file == null && (sequence == 0 || last || waited(RETRY_MS))) {
        begin();
      }
      drain();
      if (file != null) {
        sample(last);
        flush();
        if (dropping && (last || waited(SAMPLE_MS))) {
          begin();
        }
        if (last) {
          end(false);
          totals.store();
        }
      }
    } catch (IOException | RuntimeException e) {
      if (!complained) {
        LmRecorder.LOG.error(
            "Cannot record into {}, so events are dropped until that is mended: {}", folder.path,
            e.toString());
      }
      complained = true;
      dropping = true;
      dropped.addAndGet(unflushed);
      unflushed = 0;
      close();
    }
  }

  /** Whether this long has passed since a file was last begun. */
  private boolean waited(long ms) {
    return System.nanoTime() - triedNs >= TimeUnit.MILLISECONDS.toNanos(ms);
  }

  private void drain() throws IOException {
    for (LmRecordEvent event; (event = queue.poll()) != null;) {
      weight.addAndGet(-event.weight);
      if (file == null) {
        drop();
        continue;
      }
      if (event.app != null) {
        waits.forget(event.app);
      }
      write(event, event.timeMs, false);
      totals.advance(writtenMs);
      event.count.accept(totals);
      unflushed++;
      if (file.bytes() >= fullAt && !dropping) {
        begin();
      }
    }
  }

  private void sample(boolean last) throws IOException {
    long nowMs = clock.nowMs();
    if (dropping || (!last && Math.abs(nowMs - sampledMs) < SAMPLE_MS)) {
      return;
    }
    sampledMs = nowMs;
    folder.checkLatest();
    long offMs = clock.aheadMs();
    if (Math.abs(offMs - aheadMs) > CLOCK_STEP_MS) {
      aheadMs = offMs;
      add(LmRecordEvent.clock(aheadMs));
    }
    LmRecordEvent change = settings.take(false);
    if (change != null) {
      add(change);
    }
    waits.takeTurn().forEach(this::add);
    if (last || nowMs - writtenMs >= SIGN_OF_LIFE_MS) {
      add(new LmRecordEvent(LmRecordEvent.NONE, null, unused -> {}));
    }
    drain();
  }

  private void begin() throws IOException {
    List<LmRecordEvent> known = first;
    // Events that are still in the queue must keep their times.
    long timeMs = known != null ? firstMs : dropping ? clock.nowMs() : writtenMs;
    first = null;
    triedNs = System.nanoTime();
    if (file != null) {
      end(true);
    }
    file = new LmRecordFile(folder.create(timeMs, run, sequence++));
    boolean afresh = known != null || dropping;
    if (known == null && dropping) {
      resume();
    }
    long lost = known == null ? dropped.get() : 0;
    write(header(lost), timeMs, false);
    write(LmRecordEvent.resources(), timeMs, true);
    write(settings.take(true), timeMs, true);
    if (aheadMs != 0) {
      write(LmRecordEvent.clock(aheadMs), timeMs, true);
    }
    if (afresh) {
      totals.restart(writtenMs);
    }
    for (LmRecordEvent event : known != null ? known : state.get()) {
      write(event, timeMs, true);
      if (afresh) {
        event.count.accept(totals);
      }
    }
    write(new LmRecordEvent(LmRecordEvent.NONE, null, unused -> {}), timeMs, false);
    flush();
    waits.forgetAll();
    fullAt = Math.max(folder.fileBytes, 2L * file.bytes());
    dropped.addAndGet(-lost);
    complained = false;
    if (lost > 0) {
      LmRecorder.LOG.warn("Recording goes on after a gap of {} events", lost);
    }
  }

  private void end(boolean more) throws IOException {
    write(LmRecordEvent.close(more), writtenMs, false);
    flush();
    close();
  }

  /** What is still in the queue would be older than the state that is to be restated. */
  private void resume() {
    for (LmRecordEvent event; (event = queue.poll()) != null; dropped.incrementAndGet()) {
      weight.addAndGet(-event.weight);
    }
    dropping = false;
  }

  private LmRecordEvent header(long lost) {
    return new LmRecordEvent(LmRecordEvent.HEADER, null, to -> {
      to.event.writeFixed64(1, run);
      to.event.writeUInt64(2, sequence - 1);
      to.event.writeUInt64(3, lost);
      to.text(4, "Hadoop " + VersionInfo.getVersion());
      to.event.writeUInt64(5, heartbeatMs);
      to.flag(6, true);
    });
  }

  /** Two threads may queue their events in another order than they read the clock. */
  private void write(LmRecordEvent event, long timeMs, boolean restated) throws IOException {
    writtenMs = Math.max(writtenMs, timeMs);
    event.writeFields(file);
    file.finish(event.kind, writtenMs, restated);
  }

  private void flush() throws IOException {
    file.flush();
    unflushed = 0;
  }

  private void close() {
    IOUtils.cleanupWithLogger(LmRecorder.LOG, file);
    file = null;
  }
}
