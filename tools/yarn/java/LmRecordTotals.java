// SPDX-License-Identifier: Apache-2.0
package org.apache.hadoop.yarn.server.resourcemanager.scheduler.leftmost;

import java.io.IOException;
import java.time.Instant;
import java.time.LocalDate;
import java.time.ZoneId;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.hadoop.yarn.api.records.ApplicationId;
import org.apache.hadoop.yarn.api.records.ContainerId;
import org.apache.hadoop.yarn.api.records.NodeId;

/**
 * This run's totals for each day, which outlive the recording's files. They are what
 * tools/record/totals.c and use.c work out from the same events.
 *
 * <p>Context: the recorder's thread.
 */
final class LmRecordTotals {
  /** Positions in a Total's sums. From HELD on, each is of memory and the next of vcores. */
  private static final int JOBS = 0;
  private static final int WAITED = 1;
  private static final int WAIT_MS = 2;
  private static final int PREEMPTED = 3;
  private static final int HELD = 4;
  private static final int LOST = 6;
  private static final int MEASURED = 8;
  private static final int USED = 10;
  private static final int SUMS = 12;

  private static final long STORE_MS = 60_000;
  private static final long SAMPLE_MS = 3000;
  private static final double LEARNING = 0.5;

  private static final class App {
    final Map<ContainerId, Held> containers = new HashMap<>();
    /** How much of their memory and vcores its tasks use; then its master. */
    final double[][] parts = {{0.5, 0.5}, {0.5, 0.5}};
    List<String> account;
    /** Negative if it was not seen. */
    long arrivedMs;
    long firstTaskMs = -1;
  }

  private static final class Node {
    final Set<Held> containers = new HashSet<>();
    /** Of its containers, in MB and vcores; null until it reports. */
    double[] use;
    /** What that may still show of containers that have ended. */
    final double[] gone = new double[2];
  }

  private static final class Held {
    App app;
    Node node;
    long[] size;
    double[] part;
    long startMs;
    long chargedMs;

    double expected(int resource, long atMs) {
      return Math.max(size[resource], 1) * part[resource]
          * Math.min((double) (atMs - startMs) / SAMPLE_MS, 1);
    }
  }

  private final LmRecordFolder folder;
  private final long run;
  private final Map<ApplicationId, App> apps = new HashMap<>();
  private final Map<NodeId, Node> nodes = new HashMap<>();

  /** By queue and user, from firstMs. */
  private final Map<List<String>, double[]> rows = new HashMap<>();
  private LocalDate day;
  private long firstMs;
  private long midnightMs;
  private long nowMs;
  private long sampledMs;
  private long storedMs;
  private boolean complained;

  LmRecordTotals(LmRecordFolder folder, long run) {
    this.folder = folder;
    this.run = run;
  }

  /** At the start, and after events were lost: all that is still there will be restated. */
  void restart(long atMs) {
    settle();
    apps.clear();
    nodes.clear();
    if (day == null) {
      beginDay(atMs);
    }
    advance(atMs);
  }

  private void beginDay(long atMs) {
    ZoneId zone = ZoneId.systemDefault();
    day = Instant.ofEpochMilli(atMs).atZone(zone).toLocalDate();
    midnightMs = day.plusDays(1).atStartOfDay(zone).toInstant().toEpochMilli();
    firstMs = nowMs = storedMs = atMs;
    rows.clear();
  }

  /** Before each event. Times must not fall. */
  void advance(long toMs) {
    sampledMs = Math.max(sampledMs, nowMs - nowMs % SAMPLE_MS);
    for (; !apps.isEmpty() && sampledMs + SAMPLE_MS <= toMs; sampledMs += SAMPLE_MS) {
      nodes.values().forEach(node -> sample(node, sampledMs + SAMPLE_MS));
    }
    while (midnightMs <= toMs) {
      nowMs = midnightMs;
      store();
      beginDay(nowMs);
    }
    nowMs = toMs;
    if (nowMs >= storedMs + STORE_MS) {
      store();
    }
  }

  private double[] sums(App app) {
    return rows.computeIfAbsent(app.account, unused -> new double[SUMS]);
  }

  private void add(Held held, int sum, long ms) {
    double[] sums = sums(held.app);
    sums[sum] += (double) held.size[0] * ms;
    sums[sum + 1] += (double) held.size[1] * ms;
  }

  private void charge(Held held) {
    add(held, HELD, nowMs - held.chargedMs);
    held.chargedMs = nowMs;
  }

  private void settle() {
    apps.values().forEach(app -> app.containers.values().forEach(this::charge));
  }

  /** Divides the node's use by what each container is expected to use, and learns from it. */
  private void sample(Node node, long atMs) {
    for (int r = 0; r < 2 && node.use != null; r++) {
      List<Held> containers = new ArrayList<>(node.containers);
      double[] expected = new double[containers.size()];
      double all = node.gone[r];
      for (int i = 0; i < expected.length; i++) {
        expected[i] = containers.get(i).expected(r, atMs);
        all += expected[i];
      }
      for (int i = 0; i < expected.length && all > 0; i++) {
        Held held = containers.get(i);
        long ms = atMs - Math.max(sampledMs, held.startMs);
        double scale = node.use[r] / all;
        double part = held.part[r] * (1 + LEARNING * expected[i] / all * (Math.min(scale, 2) - 1));
        held.part[r] = Math.min(Math.max(part, 0.01), 100);
        sums(held.app)[MEASURED + r] += (double) held.size[r] * ms;
        sums(held.app)[USED + r] += expected[i] * scale * ms;
      }
    }
    Arrays.fill(node.gone, 0);
  }

  void app(ApplicationId id, String queue, String user, boolean arrives) {
    App app = apps.get(id);
    boolean known = app != null;
    if (!known) {
      app = new App();
      app.arrivedMs = arrives ? nowMs : -1;
      apps.put(id, app);
    }
    app.account = Arrays.asList(queue, user);
    if (!known && arrives) {
      sums(app)[JOBS]++;
    }
  }

  void appEnd(ApplicationId id) {
    App app = apps.get(id);
    if (app == null) {
      return;
    }
    new ArrayList<>(app.containers.keySet()).forEach(container -> end(container, false));
    if (app.arrivedMs >= 0 && app.firstTaskMs >= 0) {
      sums(app)[WAITED]++;
      sums(app)[WAIT_MS] += app.firstTaskMs - app.arrivedMs;
    }
    apps.remove(id);
  }

  private App ownerOf(ContainerId id) {
    return apps.get(id.getApplicationAttemptId().getApplicationId());
  }

  void start(ContainerId id, NodeId node, long[] size, boolean master, long grantedMs) {
    App app = ownerOf(id);
    if (app == null || app.containers.containsKey(id)) {
      return;
    }
    Held held = new Held();
    held.app = app;
    held.node = nodes.computeIfAbsent(node, unused -> new Node());
    held.size = size;
    held.part = app.parts[master ? 1 : 0];
    held.startMs = nowMs;
    held.chargedMs = Math.max(nowMs - grantedMs, app.arrivedMs);
    held.node.containers.add(held);
    app.containers.put(id, held);
    if (!master && app.firstTaskMs < 0) {
      app.firstTaskMs = nowMs;
    }
  }

  void resize(ContainerId id, long[] size) {
    App app = ownerOf(id);
    Held held = app == null ? null : app.containers.get(id);
    if (held != null) {
      charge(held);
      held.size = size;
    }
  }

  void end(ContainerId id, boolean preempted) {
    App app = ownerOf(id);
    Held held = app == null ? null : app.containers.remove(id);
    if (held == null) {
      return;
    }
    charge(held);
    held.node.containers.remove(held);
    for (int r = 0; r < 2; r++) {
      held.node.gone[r] += held.expected(r, nowMs) / 2;
    }
    if (preempted) {
      sums(app)[PREEMPTED]++;
      add(held, LOST, nowMs - held.startMs);
    }
  }

  void use(NodeId id, long mb, long millicores) {
    nodes.computeIfAbsent(id, unused -> new Node()).use = new double[] {mb, millicores / 1000.0};
  }

  /** Hadoop has ended its containers already. */
  void nodeEnd(NodeId id) {
    nodes.remove(id);
  }

  /** The next version of the day's file makes up for one that cannot be written. */
  void store() {
    settle();
    storedMs = nowMs;
    try {
      if (!rows.isEmpty()) {
        folder.replaceTotals(day, run, this::write);
      }
      complained = false;
    } catch (IOException e) {
      if (!complained) {
        LmRecorder.LOG.warn("Cannot keep daily totals in {}: {}", folder.path, e.toString());
      }
      complained = true;
    }
  }

  private void write(LmRecordFile file) throws IOException {
    file.event.writeFixed64(1, run);
    file.text(2, day.toString());
    file.event.writeInt64(3, nowMs);
    file.finish(LmRecordEvent.DAY, firstMs, false);
    for (Map.Entry<List<String>, double[]> row : rows.entrySet()) {
      file.text(1, row.getKey().get(0));
      file.text(2, row.getKey().get(1));
      file.packed(3, Arrays.stream(row.getValue()).mapToLong(Math::round).toArray(), SUMS);
      file.finish(LmRecordEvent.TOTAL, nowMs, false);
    }
    file.finish(LmRecordEvent.CLOSE, nowMs, false);
  }
}
