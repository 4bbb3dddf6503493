// SPDX-License-Identifier: Apache-2.0
package org.apache.hadoop.yarn.server.resourcemanager.scheduler.fair;

import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.EnumMap;
import java.util.EnumSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;

/**
 * Prints a table of {@link Trial}s for each shape, and fails if leftmost misses a target there.
 *
 * <p>Usage: Bench ROUNDS 'SHAPE...' [CONTENDER]...
 */
final class Bench {
  private static final double MOST_LOCAL_BELOW_SCAN = 0.02;
  private static final double MOST_UNEVEN_ABOVE_SCAN = 0.01;
  private static final double MOST_BUSY_BELOW_SCAN = 0.015;
  private static final double MOST_TIMES_TUNED = 0.1;

  /** Stock's cost grows with the cluster, so that target is for this size and above. */
  private static final int LARGE_NODES = 10_000;
  private static final double MOST_TIMES_UNRECORDED = 1.05;

  private final Shape shape;
  private final Map<Contender, Result> results = new EnumMap<>(Contender.class);
  private boolean missed;

  private Bench(Shape shape) {
    this.shape = shape;
  }

  public static void main(String[] args) throws IOException, InterruptedException {
    List<Shape> shapes;
    Set<Contender> chosen = EnumSet.noneOf(Contender.class);
    try {
      shapes = Arrays.stream(args[1].trim().split("\\s+")).map(Shape::parse).toList();
      Arrays.stream(args).skip(2).map(Contender::named).forEach(chosen::add);
    } catch (IllegalArgumentException e) {
      System.err.println("bench-yarn: " + e.getMessage());
      System.exit(2);
      return;
    }
    boolean all = chosen.isEmpty();
    boolean missed = false;
    if (all) {
      chosen.addAll(EnumSet.allOf(Contender.class));
    }
    for (Shape shape : shapes) {
      Bench bench = new Bench(shape);
      bench.run(chosen, Integer.parseInt(args[0]));
      missed |= bench.missed;
      // These take minutes, so they are on the first shape only, unless they are asked for.
      chosen.removeIf(contender -> all && contender.isSlow());
    }
    System.exit(missed ? 1 : 0);
  }

  private void run(Set<Contender> chosen, int rounds) throws IOException, InterruptedException {
    System.out.printf(Locale.ROOT,
        "%n%s; CPU in microseconds a grant%n%-41s %9s %8s %7s %7s %7s %6s %6s %6s %5s %7s%n",
        shape.title(), "", "heartbeat", "allocate", "updates", "all", "x floor", "local", "uneven",
        "busy", "asks", "seconds");
    for (Contender first : chosen) {
      if (!results.containsKey(first)) {
        boolean leads = first == first.floor() || first.isLeftmost();
        runGroup(
            chosen.stream()
                .filter(c -> c == first || leads && c.isLeftmost() && c.floor() == first.floor())
                .toList(),
            rounds);
      }
    }
    chosen.stream().filter(Contender::isLeftmost).forEach(this::checkTargets);
  }

  /**
   * A group is one contender, or the forms of leftmost with their floor. The median round is kept.
   */
  private void runGroup(List<Contender> group, int nrRounds)
      throws IOException, InterruptedException {
    List<List<Result>> rounds = new ArrayList<>();
    do {
      rounds.add(inTurns(group));
    } while (group.size() > 1 && rounds.size() < nrRounds);
    rounds.sort(Comparator.comparingDouble(round -> round.get(1).total() / round.get(0).total()));
    for (int i = 0; i < group.size(); i++) {
      note(group.get(i), rounds.get(rounds.size() / 2).get(i));
    }
  }

  /** They take turns of a virtual second, so that whatever slows the machine slows them alike. */
  private List<Result> inTurns(List<Contender> contenders)
      throws IOException, InterruptedException {
    List<TrialProcess> trials = new ArrayList<>();
    for (Contender contender : contenders) {
      trials.add(new TrialProcess(contender, shape));
    }
    while (trials.stream().anyMatch(trial -> trial.result == null)) {
      for (TrialProcess trial : trials) {
        trial.turn();
      }
    }
    return trials.stream().map(trial -> trial.result).toList();
  }

  /** A ResourceManager's threads would keep the JVM alive. */
  static void exitOnFailure() {
    Thread.setDefaultUncaughtExceptionHandler((thread, cause) -> {
      cause.printStackTrace();
      System.exit(1);
    });
  }

  /** A sample can be so brief that no task starts in it. */
  static String show(String format, double value) {
    return Double.isNaN(value) ? "-" : String.format(Locale.ROOT, format, value);
  }

  private void note(Contender contender, Result r) {
    results.put(contender, r);
    Result floor = results.get(contender.floor());
    System.out.printf(Locale.ROOT,
        "%-41s %9.1f %8.1f %7.1f %7.1f %7s %6s %6.3f %5.1f%% %5.1f %4.0f+%-2.0f%n", contender.title,
        r.heartbeat(), r.allocate(), r.update(), r.total(),
        show("%.2f", floor == null ? Double.NaN : r.total() / floor.total()),
        show("%.1f%%", 100 * r.local()), r.uneven(), 100 * r.busy(), r.asks(), r.warmSeconds(),
        r.seconds());
  }

  private void checkTargets(Contender contender) {
    Result ours = results.get(contender);
    Result scan = results.get(Contender.SCAN);
    Result tuned = results.get(Contender.CAPACITY_LOCAL);
    if (contender == Contender.LEFTMOST_RECORDING) {
      checkRecording(ours, results.get(Contender.LEFTMOST));
      return;
    }
    if (scan != null) {
      missed |= !check(contender, "node-local, below the scan", scan.local() - ours.local(),
          MOST_LOCAL_BELOW_SCAN);
      missed |= !check(contender, "unevenness, above the scan", ours.uneven() - scan.uneven(),
          MOST_UNEVEN_ABOVE_SCAN);
      missed |= !check(
          contender, "busy, below the scan", scan.busy() - ours.busy(), MOST_BUSY_BELOW_SCAN);
    }
    if (tuned != null && shape.nodes() >= LARGE_NODES) {
      missed |= !check(contender, "all CPU, times tuned stock's", ours.total() / tuned.total(),
          MOST_TIMES_TUNED);
    }
  }

  private void checkRecording(Result with, Result without) {
    System.out.printf(Locale.ROOT, "  %-60s %6.1f%n", "the recorder's own thread", with.recorder());
    if (without != null) {
      missed |= !check(Contender.LEFTMOST_RECORDING, "all CPU, times leftmost's",
          with.total() / without.total(), MOST_TIMES_UNRECORDED);
    }
  }

  static boolean check(Contender contender, String what, double value, double most) {
    boolean met = value <= most;
    System.out.printf(Locale.ROOT, "  %-60s %6.3f, at most %.3f: %s%n",
        contender.title + ": " + what, value, most, met ? "met" : "MISSED");
    return met;
  }
}
