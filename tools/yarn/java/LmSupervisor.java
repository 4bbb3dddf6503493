// SPDX-License-Identifier: Apache-2.0
package org.apache.hadoop.yarn.server.resourcemanager.scheduler.fair;

import java.lang.management.ManagementFactory;
import java.util.Collections;
import java.util.Set;
import java.util.WeakHashMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReadWriteLock;
import java.util.concurrent.locks.ReentrantReadWriteLock;
import java.util.function.Consumer;
import javax.management.JMException;
import javax.management.ObjectName;
import javax.management.StandardMBean;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.yarn.exceptions.YarnRuntimeException;
import org.apache.hadoop.yarn.util.YarnVersionInfo;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Keeps the core from taking the ResourceManager down. It owns the current mirror: it rebuilds one
 * whose books differ from Hadoop's, and drops one that fails, which leaves stock scheduling.
 */
final class LmSupervisor implements LeftmostMXBean {
  private static final Logger LOG = LoggerFactory.getLogger(LeftmostScheduler.class);

  private final LeftmostScheduler scheduler;

  /** Null in stock mode. It becomes null from any thread, and is set only when all is quiet. */
  private final AtomicReference<LmMirror> current = new AtomicReference<>();

  /** Masters change their asks without S, and the mirror follows a moment later. */
  private final ReadWriteLock gate = new ReentrantReadWriteLock();

  /** Held from such a change until the mirror has it. */
  final Lock asking = gate.readLock();

  /** S. Attempts whose gang has started: Hadoop's books cannot tell a new mirror that. */
  final Set<FSAppAttempt> startedGangs = Collections.newSetFromMap(new WeakHashMap<>());

  final AtomicLong takenBack = new AtomicLong();
  private final AtomicLong audits = new AtomicLong();
  private final AtomicLong rebuilds = new AtomicLong();
  private final AtomicLong fallbacks = new AtomicLong();
  private volatile String lastError = "";

  /** What sysctl -w had set in the last mirror, for the next. */
  private volatile byte[] liveKnobs = new byte[0];

  private volatile long lastAuditNs = System.nanoTime();
  private volatile boolean started;
  private volatile boolean stopped;
  private volatile boolean registered;

  /** Fixed by init(). */
  private Configuration conf;
  private boolean mayFallBack;
  private long auditIntervalMs;

  LmSupervisor(LeftmostScheduler scheduler) {
    this.scheduler = scheduler;
  }

  /** Recovery replays applications before the scheduler starts, so the core is made now. */
  void init(Configuration site) {
    conf = site;
    mayFallBack = conf.getBoolean(LmKnobs.FALLBACK, true);
    auditIntervalMs = conf.getLong(LmKnobs.AUDIT_INTERVAL, 60_000);
    try {
      quietly(this::build);
    } catch (LmKnobs.Refused e) {
      throw e;
    } catch (RuntimeException | LinkageError e) {
      failed(null, e);
    }
  }

  void start() {
    started = true;
    run(this::serve);
    try {
      ManagementFactory.getPlatformMBeanServer().registerMBean(
          new StandardMBean(this, LeftmostMXBean.class, true), new ObjectName(NAME));
      registered = true;
    } catch (JMException e) {
      LOG.warn("leftmost cannot register {}: {}", NAME, e.toString());
    }
  }

  void stop() throws JMException {
    stopped = true;
    quietly(() -> drop(current.get()));
    if (registered) {
      registered = false;
      ManagementFactory.getPlatformMBeanServer().unregisterMBean(new ObjectName(NAME));
    }
  }

  /**
   * Runs a step on the mirror. Returns false if there is none, or none any longer.
   * Context: any locks may be held; a failure takes no more.
   */
  boolean run(Consumer<LmMirror> step) {
    LmMirror mirror = current.get();
    if (mirror == null || !mirror.enter()) {
      return false;
    }
    try {
      step.accept(mirror);
      return true;
    } catch (RuntimeException | LinkageError e) {
      failed(mirror, e);
      return false;
    } finally {
      mirror.leave();
    }
  }

  private void failed(LmMirror mirror, Throwable cause) {
    if (cause.getCause() instanceof InterruptedException) {
      // Hadoop's dispatcher throws this while the ResourceManager stops.
      throw new YarnRuntimeException(cause.getCause());
    }
    if (mirror != current.get()) {
      return;
    }
    lastError = cause.toString();
    if (!mayFallBack) {
      throw new YarnRuntimeException("leftmost failed, and " + LmKnobs.FALLBACK + " is off", cause);
    }
    if (mirror == null || drop(mirror)) {
      fallbacks.incrementAndGet();
      LOG.error("LEFTMOST HAS FALLEN BACK TO STOCK FAIRSCHEDULER: {}. No container is lost. "
              + "To try again, set Enabled on {}.",
          cause.getMessage(), NAME, cause);
      scheduler.updateSoon();
    }
  }

  /** Runs a step while nothing else can change Hadoop's books. Context: no S, no A. */
  private void quietly(Runnable step) {
    gate.writeLock().lock();
    try {
      scheduler.locked(step);
    } finally {
      gate.writeLock().unlock();
    }
  }

  /** Context: quietly(), in stock mode. */
  private void build() {
    LmLibrary.load(conf.getTrimmed(LmKnobs.LIBRARY));
    LmMirror mirror = new LmMirror(scheduler);
    try {
      mirror.load(conf, liveKnobs);
      current.set(mirror);
    } finally {
      if (current.get() != mirror) {
        mirror.leave();
      }
    }
    if (started) {
      run(this::serve);
    }
    LOG.info("leftmost {} is scheduling, in Hadoop {}", getVersion(), YarnVersionInfo.getVersion());
  }

  /** Scheduling matters more than its control socket, so it goes on without one. */
  private void serve(LmMirror mirror) {
    String socket = conf.getTrimmed(LmKnobs.SOCKET, "");
    try {
      if (!socket.isEmpty()) {
        mirror.core.serve(LmText.pack(socket));
      }
    } catch (IllegalStateException e) {
      lastError = e.getMessage();
      LOG.error("leftmost has no control socket: {}", lastError);
    }
  }

  /** Returns whether this call was the one that dropped it. */
  private boolean drop(LmMirror mirror) {
    if (mirror == null || !current.compareAndSet(mirror, null)) {
      return false;
    }
    try {
      mirror.core.stopServing();
      liveKnobs = mirror.core.knobsOf(LmCore.LAYER_LIVE);
    } catch (IllegalStateException e) {
      LOG.warn("leftmost has lost its live knobs: {}", e.getMessage());
    } finally {
      mirror.leave();
    }
    return true;
  }

  void auditIfDue() {
    long sinceMs = TimeUnit.NANOSECONDS.toMillis(System.nanoTime() - lastAuditNs);
    if (auditIntervalMs >= 0 && sinceMs >= auditIntervalMs) {
      audit();
    }
  }

  @Override
  public String audit() {
    String[] mismatch = {""};
    quietly(() -> {
      if (run(m -> mismatch[0] = LmAudit.mismatch(m))) {
        audits.incrementAndGet();
      }
      if (!mismatch[0].isEmpty()) {
        rebuild(mismatch[0]);
      }
    });
    lastAuditNs = System.nanoTime();
    return mismatch[0];
  }

  /** Context: quietly(). */
  private void rebuild(String mismatch) {
    lastError = mismatch;
    rebuilds.incrementAndGet();
    LOG.error("leftmost's books differ from Hadoop's, so it is rebuilding them: {}", mismatch);
    drop(current.get());
    try {
      build();
    } catch (RuntimeException | LinkageError e) {
      failed(null, e);
    }
    run(m -> {
      String again = LmAudit.mismatch(m);
      if (!again.isEmpty()) {
        throw new IllegalStateException("the books still differ after a rebuild: " + again);
      }
    });
  }

  @Override
  public void setEnabled(boolean enabled) {
    quietly(() -> {
      if (!enabled && drop(current.get())) {
        LOG.warn("leftmost is switched off; stock FairScheduler is scheduling");
      } else if (enabled && !isEnabled() && !stopped) {
        build();
      }
    });
    scheduler.update();
  }

  @Override
  public boolean isEnabled() {
    return current.get() != null;
  }

  @Override
  public String getMode() {
    return isEnabled() ? "leftmost" : "stock";
  }

  @Override
  public String getVersion() {
    return LmLibrary.version();
  }

  @Override
  public long getAudits() {
    return audits.get();
  }

  @Override
  public long getRebuilds() {
    return rebuilds.get();
  }

  @Override
  public long getFallbacks() {
    return fallbacks.get();
  }

  @Override
  public long getTakenBack() {
    return takenBack.get();
  }

  @Override
  public String getLastError() {
    return lastError;
  }

  @Override
  public long getNativeBytes() {
    long[] totals = new long[3];
    run(m -> m.core.totals(totals));
    return totals[2];
  }

  @Override
  public void drainQueue(String queue) {
    setState(queue, "draining");
  }

  @Override
  public void stopQueue(String queue) {
    setState(queue, "stopped");
  }

  @Override
  public void startQueue(String queue) {
    setState(queue, "running");
  }

  private void setState(String queue, String state) {
    if (!scheduler.getQueueManager().exists(queue)) {
      throw new IllegalArgumentException("there is no queue " + queue);
    }
    if (!run(m -> m.knobs.setState(queue, state))) {
      throw new IllegalStateException("stock FairScheduler is scheduling, and has no queue states");
    }
    LOG.info("Queue {} is {}", queue, state);
  }
}
