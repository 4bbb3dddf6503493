// SPDX-License-Identifier: Apache-2.0
package org.apache.hadoop.yarn.server.resourcemanager.scheduler.fair;

import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;

/**
 * Prints a table of {@link Trial}s for each size.
 *
 * <p>Usage: Bench ROUNDS NODES,... [CONTENDER]...
 */
final class Bench {
  /** CPU is in microseconds a grant. */
  private record Result(double heartbeat, double allocate, double update, double local, double busy,
      double seconds, double asks) {
    Result(double[] f) {
      this(f[0], f[1], f[2], f[3], f[4], f[5], f[6]);
    }

    double total() {
      return heartbeat + allocate + update;
    }
  }

  private record Round(Result floor, Result ours) {}

  private Bench() {}

  public static void main(String[] args) throws IOException, InterruptedException {
    List<Contender> peers = args.length == 2
        ? Arrays.stream(Contender.values()).skip(2).toList()
        : Arrays.stream(args)
              .skip(2)
              .filter(name -> !name.equals("none"))
              .map(name -> Contender.valueOf(name.toUpperCase(Locale.ROOT)))
              .toList();
    for (String nodes : args[1].split(",")) {
      table(Integer.parseInt(args[0]), Integer.parseInt(nodes), peers);
    }
  }

  private static void table(int nrRounds, int nodes, List<Contender> peers)
      throws IOException, InterruptedException {
    int queues = nodes <= 1000 ? 10 : 100;
    System.out.printf(Locale.ROOT,
        "%n%,d nodes and applications, %d queues; CPU in microseconds a grant%n"
            + "%-42s %9s %8s %7s %9s %7s %7s %6s %6s %5s %8s%n",
        nodes, queues, "", "heartbeat", "allocate", "updates", "all", "x floor", "all x", "local",
        "busy", "asks", "sample s");
    List<Round> rounds = new ArrayList<>();
    for (int i = 0; i < nrRounds; i++) {
      List<Result> pair = inTurns(nodes, queues, Contender.FLOOR, Contender.LEFTMOST);
      rounds.add(new Round(pair.get(0), pair.get(1)));
    }
    rounds.sort(Comparator.comparingDouble(round -> round.ours.total() / round.floor.total()));
    Round median = rounds.get(nrRounds / 2);
    row(Contender.FLOOR, median.floor, median.floor);
    row(Contender.LEFTMOST, median.ours, median.floor);
    for (Contender peer : peers) {
      row(peer, inTurns(nodes, queues, peer).get(0), median.floor);
    }
  }

  /** They take turns of a virtual second, so that whatever slows the machine slows them alike. */
  private static List<Result> inTurns(int nodes, int queues, Contender... contenders)
      throws IOException, InterruptedException {
    List<TrialProcess> trials = new ArrayList<>();
    for (Contender contender : contenders) {
      trials.add(new TrialProcess(contender, nodes, queues));
    }
    while (trials.stream().anyMatch(trial -> trial.figures == null)) {
      for (TrialProcess trial : trials) {
        trial.turn();
      }
    }
    return trials.stream().map(trial -> new Result(trial.figures)).toList();
  }

  /** A sample can be so brief that no task starts in it. */
  private static String percent(double part) {
    return Double.isNaN(part) ? "-" : String.format(Locale.ROOT, "%.1f%%", 100 * part);
  }

  private static void row(Contender contender, Result result, Result floor) {
    System.out.printf(Locale.ROOT,
        "%-42s %9.1f %8.1f %7.1f %9.1f %7.2f %7.2f %6s %6s %5.1f %8.1f%n", contender.title,
        result.heartbeat, result.allocate, result.update, result.total(),
        result.heartbeat / floor.heartbeat, result.total() / floor.total(), percent(result.local),
        percent(result.busy), result.asks, result.seconds);
  }
}
