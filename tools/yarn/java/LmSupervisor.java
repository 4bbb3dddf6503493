// SPDX-License-Identifier: Apache-2.0
package org.apache.hadoop.yarn.server.resourcemanager.scheduler.leftmost;

import java.util.Collections;
import java.util.Locale;
import java.util.Set;
import java.util.WeakHashMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReadWriteLock;
import java.util.concurrent.locks.ReentrantReadWriteLock;
import java.util.function.Consumer;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.yarn.api.records.ApplicationId;
import org.apache.hadoop.yarn.exceptions.YarnRuntimeException;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.SchedulerApplicationAttempt;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.fair.LeftmostMXBean;
import org.apache.hadoop.yarn.util.YarnVersionInfo;
import org.slf4j.Logger;

/**
 * Keeps the core from taking the ResourceManager down. It owns the current mirror: it rebuilds one
 * whose books differ from Hadoop's, and drops one that fails, which leaves stock scheduling.
 */
public final class LmSupervisor {
  static final String SWITCHED_OFF = "it was switched off";

  private static final Logger LOG = LmHost.LOG;

  public final LmHost host;
  final LmExtraRoom extraRoom;
  private final LmResizes resizes;

  /** Null in stock mode. It becomes null from any thread, and is set only when all is quiet. */
  private final AtomicReference<LmMirror> current = new AtomicReference<>();

  /** Masters change their asks without S, and the mirror follows a moment later. */
  private final ReadWriteLock gate = new ReentrantReadWriteLock();

  /** Held from such a change until the mirror has it. */
  final Lock asking = gate.readLock();

  /** S. Attempts whose gang has started: Hadoop's books cannot tell a new mirror that. */
  final Set<SchedulerApplicationAttempt> startedGangs =
      Collections.newSetFromMap(new WeakHashMap<>());

  /**
   * Attempts whose master is being asked for at this moment. Hadoop throws away the answer to that
   * call, and would then wait for ever for a container that was granted before it returned.
   */
  final Set<SchedulerApplicationAttempt> askingForMaster = ConcurrentHashMap.newKeySet();

  final AtomicLong takenBack = new AtomicLong();
  final AtomicLong audits = new AtomicLong();
  final AtomicLong rebuilds = new AtomicLong();
  final AtomicLong fallbacks = new AtomicLong();
  private volatile String lastError = "";

  private volatile long lastAuditNs = System.nanoTime();
  private volatile boolean started;
  private volatile boolean stopped;

  /** S. The switch alone keeps the core from running, so it may also let it run again. */
  private boolean switchedOff;

  /** Fixed by init(). */
  private Configuration conf;
  private LmControl control;
  private boolean mayFallBack;
  private long auditIntervalMs;

  LmSupervisor(LmHost host, LmResizes resizes) {
    this.host = host;
    extraRoom = new LmExtraRoom(host);
    this.resizes = resizes;
  }

  /** Recovery replays applications before the scheduler starts, so the core is made now. */
  void init(Configuration site) {
    conf = site;
    mayFallBack = conf.getBoolean(LmKnobs.FALLBACK, true);
    auditIntervalMs = conf.getLong(LmKnobs.AUDIT_INTERVAL, 60_000);
    control = new LmControl(host, this, conf);
    control.refresh();
    if (!conf.getBoolean(LmKnobs.ENABLED, true)) {
      LOG.info("{} is false, so stock {} is scheduling", LmKnobs.ENABLED, stockName());
      return;
    }
    quietly(() -> {
      switchedOff = true;
      followSwitch();
    });
  }

  /** A standby was made long before, and the other ResourceManager may have saved knobs since. */
  void start() {
    control.refresh();
    quietly(() -> {
      control.position.settle();
      started = true;
      followSwitch();
      run(control::load);
      if (switchedOff) {
        stayOff();
      }
    });
    run(this::serve);
    if (!isEnabled()) {
      // The other ResourceManager is to hear of crashes at once.
      control.refresh();
    }
  }

  /** Context: quietly(). */
  private void followSwitch() {
    String whyOff = control.position.whyOff();
    if (whyOff != null && drop(current.get(), whyOff)) {
      switchedOff = true;
      LOG.warn("Stock {} is scheduling in leftmost's place, since {}", stockName(), whyOff);
      host.updateSoon();
    } else if (whyOff == null && switchedOff && !stopped) {
      switchedOff = false;
      try {
        build();
      } catch (LmKnobs.Refused e) {
        if (!started) {
          throw e;
        }
        failed(null, e);
      } catch (RuntimeException | LinkageError e) {
        failed(null, e);
      }
    }
  }

  /** Says why, and opens the socket that "leftmost on" needs. Context: quietly(). */
  private void stayOff() {
    lastError = String.valueOf(control.position.whyOff());
    LOG.warn("LEFTMOST STAYS OFF, and stock {} is scheduling, since {}. To return, run \"leftmost "
            + "on\" or set Enabled on {}.",
        stockName(), lastError, LeftmostMXBean.NAME);
    try {
      loadLibrary();
      serve(null);
    } catch (IllegalStateException e) {
      LOG.error("leftmost has no control socket: {}", e.getMessage());
    }
  }

  /** Puts in force what has just been read. Returns false on a standby. Context: no S. */
  boolean filesRead() {
    boolean active = started;
    if (active) {
      quietly(() -> {
        followSwitch();
        run(control::load);
      });
    }
    return active;
  }

  boolean isStopped() {
    return stopped;
  }

  void stop() {
    stopped = true;
    quietly(() -> drop(current.get(), "the ResourceManager is stopping"));
    if (control != null) {
      control.close();
    }
  }

  /** After Hadoop's reload, whose error may be null. Context: no S. */
  void reloaded(String error) {
    if (control != null) {
      host.locked(() -> run(LmMirror::catchUp));
      // A leaf's new policy may change what priorities mean.
      run(m -> LmSlices.forEach(m, host::locked, m.apps.all(), m.apps::copyPriority));
      control.queuesReloaded(error);
      control.refresh();
    }
  }

  /** The text has just been written to the file. Returns why it is not in force, or null. */
  String saved(byte[] text) {
    control.written(text);
    host.locked(() -> run(control::load));
    return control.loadError();
  }

  /** The text of the sysctl file that a new core would load. Context: any. */
  byte[] savedKnobs() {
    return control.savedKnobs();
  }

  /** The live knobs that a new core would get, while there is none. Context: any. */
  byte[] liveKnobs() {
    return control.liveKnobs();
  }

  String reloadError() {
    return control.reloadError();
  }

  boolean isCurrent(LmMirror mirror) {
    return current.get() == mirror;
  }

  /** Null if there is none. It does not keep the core alive. Context: any. */
  LmApp peek(ApplicationId id) {
    LmMirror mirror = current.get();
    return mirror == null ? null : mirror.apps.get(id);
  }

  private String stockName() {
    return host.stock.getSimpleName();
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
    if (mirror == null || drop(mirror, "it fell back: " + cause.getMessage())) {
      fallbacks.incrementAndGet();
      LOG.error("LEFTMOST HAS FALLEN BACK TO STOCK {}: {}. No container is lost. "
              + "To try again, set Enabled on {}.",
          stockName().toUpperCase(Locale.ROOT), cause.getMessage(), LeftmostMXBean.NAME, cause);
      host.updateSoon();
    }
  }

  /** Runs a step while nothing else can change Hadoop's books. Context: no S, no A. */
  void quietly(Runnable step) {
    gate.writeLock().lock();
    try {
      host.locked(step);
    } finally {
      gate.writeLock().unlock();
    }
  }

  private void loadLibrary() {
    LmLibrary.load(conf.getTrimmed(LmKnobs.LIBRARY), host.stock);
    LmLibrary.markCrashes(control.position.lastCrash, control.position.crashBefore);
  }

  /** Context: quietly(), in stock mode. */
  private void build() {
    loadLibrary();
    host.prepare();
    LmMirror mirror = new LmMirror(host, this, resizes);
    try {
      mirror.load(control);
      current.set(mirror);
    } finally {
      if (current.get() != mirror) {
        mirror.leave();
      }
    }
    if (started) {
      run(this::serve);
    }
    LOG.info("leftmost {} is scheduling, in Hadoop {}", LmLibrary.version(),
        YarnVersionInfo.getVersion());
  }

  private void serve(LmMirror mirror) {
    String error = control.serve(mirror);
    if (error != null) {
      lastError = error;
    }
  }

  /** Returns whether this call was the one that dropped it. */
  private boolean drop(LmMirror mirror, String cause) {
    if (mirror == null || !current.compareAndSet(mirror, null)) {
      return false;
    }
    try {
      control.leave(mirror, cause);
      mirror.retract();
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

  /** Rebuilds if it must. Returns the mismatch; empty if there was none. */
  public String audit() {
    String[] mismatch = {""};
    LmMirror[] audited = {null};

    if (run(m -> mismatch[0] = LmAudit.mismatch(audited[0] = m))) {
      audits.incrementAndGet();
    }
    if (!mismatch[0].isEmpty()) {
      quietly(() -> {
        if (isCurrent(audited[0])) {
          rebuild(mismatch[0]);
        }
      });
    }
    lastAuditNs = System.nanoTime();
    return mismatch[0];
  }

  /** Context: quietly(). */
  private void rebuild(String mismatch) {
    lastError = mismatch;
    rebuilds.incrementAndGet();
    LOG.error("leftmost's books differ from Hadoop's, so it is rebuilding them: {}", mismatch);
    drop(current.get(), "its books differed from Hadoop's: " + mismatch);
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

  void setEnabled(boolean enabled) {
    quietly(() -> {
      if (enabled && !isEnabled() && !stopped) {
        build();
      }
      switchedOff &= !enabled;
      control.position.set(enabled ? null : SWITCHED_OFF);
      followSwitch();
    });
    host.scheduler.update();
    control.shareSwitch();
  }

  public boolean isEnabled() {
    return current.get() != null;
  }

  /** Stock must not decide until a heartbeat or a pass has withdrawn the core's extra room. */
  public boolean stockMayDecide() {
    return !isEnabled() && !extraRoom.any;
  }

  public String lastError() {
    return lastError;
  }
}
