// SPDX-License-Identifier: Apache-2.0
package org.apache.hadoop.yarn.server.resourcemanager.scheduler.fair;

import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.nio.charset.StandardCharsets;
import java.nio.file.Paths;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;

/**
 * Runs each {@link Trial} in a JVM of its own, and prints a table for each size.
 *
 * <p>Usage: Bench ROUNDS NODES,... [CONTENDER]...
 */
final class Bench {
  /** CPU is in microseconds a grant. */
  private record Result(
      double heartbeat, double allocate, double update, double local, double busy, double seconds, double asks) {
    double total() {
      return heartbeat + allocate + update;
    }
  }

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

  /**
   * The floor and leftmost take turns, so that a busy machine slows both; each shows its median.
   */
  private static void table(int rounds, int nodes, List<Contender> peers)
      throws IOException, InterruptedException {
    int queues = nodes <= 1000 ? 10 : 100;
    System.out.printf(Locale.ROOT,
        "%n%,d nodes and applications, %d queues; CPU in microseconds a grant%n"
            + "%-42s %9s %8s %7s %9s %7s %7s %6s %6s %5s %8s%n",
        nodes, queues, "", "heartbeat", "allocate", "updates", "all", "x floor", "all x", "local",
        "busy", "asks", "sample s");
    List<Result> floors = new ArrayList<>();
    List<Result> ours = new ArrayList<>();
    for (int i = 0; i < rounds; i++) {
      floors.add(trial(Contender.FLOOR, nodes, queues));
      ours.add(trial(Contender.LEFTMOST, nodes, queues));
    }
    Result floor = median(floors);
    row(Contender.FLOOR, floor, floor);
    row(Contender.LEFTMOST, median(ours), floor);
    for (Contender peer : peers) {
      row(peer, trial(peer, nodes, queues), floor);
    }
  }

  private static Result median(List<Result> results) {
    results.sort(Comparator.comparingDouble(Result::total));
    return results.get(results.size() / 2);
  }

  private static void row(Contender contender, Result result, Result floor) {
    System.out.printf(Locale.ROOT,
        "%-42s %9.1f %8.1f %7.1f %9.1f %7.2f %7.2f %5.1f%% %5.1f%% %5.1f %8.1f%n", contender.title,
        result.heartbeat, result.allocate, result.update, result.total(),
        result.heartbeat / floor.heartbeat, result.total() / floor.total(), 100 * result.local,
        100 * result.busy, result.asks, result.seconds);
  }

  private static Result trial(Contender contender, int nodes, int queues)
      throws IOException, InterruptedException {
    List<String> command = new ArrayList<>();
    command.add(Paths.get(System.getProperty("java.home"), "bin", "java").toString());
    command.addAll(ManagementFactory.getRuntimeMXBean().getInputArguments());
    Collections.addAll(command, "-cp", System.getProperty("java.class.path"), Trial.class.getName(),
        contender.name(), Integer.toString(nodes), Integer.toString(queues));
    Process process =
        new ProcessBuilder(command).redirectError(ProcessBuilder.Redirect.INHERIT).start();
    String line = new String(process.getInputStream().readAllBytes(), StandardCharsets.UTF_8);
    if (process.waitFor() != 0) {
      throw new IOException("the trial of " + contender.title + " failed");
    }
    double[] figures =
        Arrays.stream(line.trim().split(" ")).mapToDouble(Double::parseDouble).toArray();
    return new Result(figures[0], figures[1], figures[2], figures[3], figures[4], figures[5], figures[6]);
  }
}
