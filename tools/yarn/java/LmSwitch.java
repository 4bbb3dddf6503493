// SPDX-License-Identifier: Apache-2.0
package org.apache.hadoop.yarn.server.resourcemanager.scheduler.leftmost;

import java.io.File;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.time.Instant;
import java.time.format.DateTimeParseException;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.yarn.conf.HAUtil;
import org.apache.hadoop.yarn.conf.YarnConfiguration;

/**
 * Whether stock is to decide, because an operator has said so or the native code keeps crashing.
 * That outlives the ResourceManager: it is kept on this host, and beside the sysctl file for the
 * other ResourceManager. The later of the two holds.
 *
 * <p>Context: any, unless a method says otherwise.
 */
final class LmSwitch {
  private static final long CRASH_WINDOW_MS = TimeUnit.HOURS.toMillis(1);

  /** As a file: a line with the time and "on", or with the time, "off" and the cause. */
  private static final class Position {
    static final Position NEVER_SET = new Position(0, null);

    final long timeMs;

    /** Null if it is on. */
    final String whyOff;

    Position(long timeMs, String whyOff) {
      this.timeMs = timeMs;
      this.whyOff = whyOff;
    }

    static Position read(LmKeptFile file) throws IOException {
      String[] words = LmText.text(file.read()).replace("\uFEFF", "").trim().split("\\s+", 3);
      if (words[0].isEmpty()) {
        return NEVER_SET;
      }
      try {
        long timeMs = Instant.parse(words[0]).toEpochMilli();
        if (words.length > 1 && words[1].matches("(?i)on|off")) {
          String cause = words.length > 2 ? words[2] : LmSupervisor.SWITCHED_OFF;
          return new Position(timeMs, words[1].equalsIgnoreCase("on") ? null : cause);
        }
      } catch (DateTimeParseException | ArithmeticException e) {
        // As below.
      }
      LmHost.LOG.warn("{}:1: this is not a time and then on or off, so it is ignored", file.name());
      return NEVER_SET;
    }

    byte[] text() {
      String line = Instant.ofEpochMilli(timeMs) + (whyOff == null ? " on" : " off " + whyOff);
      return (line + "\n").getBytes(StandardCharsets.UTF_8);
    }
  }

  /** At a crash jni/crash.c renames the first to the second, and makes the first anew. */
  final File lastCrash;
  final File crashBefore;

  private final LmKeptFile local;
  private final LmKeptFile shared;
  private final boolean paired;

  /** A ResourceManager that keeps neither its applications nor its knobs starts afresh. */
  private final boolean lasts;

  /** Written under this object's monitor. */
  private volatile Position position = Position.NEVER_SET;

  /** The stem is the start of the path of each of this cluster's files on this host. */
  LmSwitch(Configuration conf, String stem, LmKeptFile sysctl) {
    paired = HAUtil.isHAEnabled(conf);
    lasts =
        paired || sysctl.isNamed() || conf.getBoolean(YarnConfiguration.RECOVERY_ENABLED, false);
    local = new LmKeptFile(conf, stem + ".switch");
    shared = sysctl.withSuffix(".switch");
    String own = paired ? stem + "." + conf.getTrimmed(YarnConfiguration.RM_HA_ID) : stem;
    lastCrash = new File(own + ".crash");
    crashBefore = new File(own + ".crash-before");
    try {
      position = Position.read(local);
    } catch (IOException e) {
      LmHost.LOG.warn("leftmost cannot read {}: {}", local.name(), e.toString());
    }
  }

  /** Null if leftmost may decide. */
  String whyOff() {
    String cause = position.whyOff;
    return cause != null ? cause : crashes();
  }

  /**
   * Null unless there have been too many since the switch was last set. One of a pair is active
   * again only because the other has failed too, and cannot ask it why.
   */
  private String crashes() {
    long sinceMs = Math.max(position.timeMs, System.currentTimeMillis() - CRASH_WINDOW_MS);
    long recent = Stream.of(lastCrash, crashBefore).filter(f -> f.lastModified() > sinceMs).count();
    if (recent < (paired ? 1 : 2)) {
      return null;
    }
    return "the ResourceManager crashed at " + Instant.ofEpochMilli(lastCrash.lastModified())
        + (paired ? ", and had to take over again within an hour" : ", twice within an hour");
  }

  /** On becoming active: the crashes will be forgotten in an hour, and their verdict must stay. */
  void settle() {
    if (position.whyOff == null && crashes() != null) {
      set(crashes());
    }
  }

  /** A null cause switches it on. The other host's clock may be ahead of this one's. */
  synchronized void set(String whyOff) {
    take(new Position(Math.max(System.currentTimeMillis(), position.timeMs + 1), whyOff));
    if (paired && !shared.isNamed()) {
      LmHost.LOG.warn("Without {}, the other ResourceManager cannot learn that leftmost is {}",
          LmKnobs.SYSCTL_FILE, whyOff == null ? "on" : "off");
    }
  }

  private synchronized void take(Position later) {
    if (later.timeMs > position.timeMs) {
      position = later;
      if (lasts || (later.whyOff == null && lastCrash.exists())) {
        local.keep(later.text());
      }
    }
  }

  /** Brings the shared file and this host to the later position. Context: an {@link LmErrand}. */
  void exchange() throws IOException {
    if (shared.isNamed()) {
      Position theirs = Position.read(shared);
      take(theirs);
      Position ours = position;
      if (ours.timeMs > theirs.timeMs && paired) {
        shared.write(ours.text());
      } else if (ours.timeMs > theirs.timeMs) {
        // Only this host reads it, and the sysctl file's folder may well be closed to it.
        shared.keep(ours.text());
      }
    }
  }

  /** Whether another ResourceManager depends on exchange(). */
  boolean isShared() {
    return paired && shared.isNamed();
  }
}
