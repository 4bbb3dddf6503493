// SPDX-License-Identifier: Apache-2.0
package org.apache.hadoop.yarn.server.resourcemanager.scheduler.fair;

import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.nio.file.Path;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.stream.LongStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** The same random workloads go to a stock scheduler and to leftmost, which must do no worse. */
class ComparisonTest {
  private static final long RUNS = Long.getLong("leftmost.runs", 4);

  /** In fewer runs, which of the two kills more is a matter of chance. */
  private static final long ENOUGH_RUNS = 100;

  private static final class Sum {
    long kills;
    long won;
    long endless;
    long unfinished;

    void add(WorkloadRun run) {
      unfinished += run.unfinished.size();
      if (run.killsStop) {
        kills += run.kills;
        won += run.won;
      } else {
        endless++;
      }
    }

    @Override
    public String toString() {
      return unfinished + " jobs unfinished; kills never stopped in " + endless
          + " runs, and in the rest " + kills + " won " + won + " slots";
    }
  }

  private record Sums(Sum stock, Sum leftmost) {}

  private static final Map<String, Sums> BY_SCHEDULER = new TreeMap<>();

  @TempDir Path folder;

  static LongStream seeds() {
    long first = Long.getLong("leftmost.seed", 1);
    return LongStream.range(first, first + RUNS);
  }

  @ParameterizedTest(name = "seed {0}")
  @MethodSource("seeds")
  void jobsFinishAndKillsStopAndWinRoom(long seed) throws IOException {
    Workload workload = new Workload(seed);
    WorkloadRun stock = new WorkloadRun(workload, true, folder);
    WorkloadRun leftmost = new WorkloadRun(workload, false, folder);
    Sums sums =
        BY_SCHEDULER.computeIfAbsent(workload.capacity ? "CapacityScheduler" : "FairScheduler",
            name -> new Sums(new Sum(), new Sum()));
    sums.stock.add(stock);
    sums.leftmost.add(leftmost);
    System.err.println("seed " + seed + ": stock: " + stock + "; leftmost: " + leftmost);

    Function<String, String> report = fault
        -> fault + "\nstock: " + stock + "\nleftmost: " + leftmost + "\n" + workload
        + leftmost.history + "\n" + leftmost.unfinished;
    assertTrue(stock.unfinished.keySet().containsAll(leftmost.unfinished.keySet()),
        () -> report.apply("a job finishes only under stock"));
    assertTrue(leftmost.killsStop, () -> report.apply("the kills never stop"));
    // A kill frees a slot or more, so up to one for each slot is no waste.
    assertTrue(leftmost.kills <= leftmost.won
            || (stock.kills > 0 && leftmost.kills * stock.won <= stock.kills * leftmost.won),
        () -> report.apply("kills are wasted"));
  }

  @AfterAll
  static void overManyRunsRoomCostsNoMoreKills() {
    BY_SCHEDULER.forEach(
        (name, sums)
            -> System.out.println(name + ": " + sums.stock + "\nleftmost in it: " + sums.leftmost));
    BY_SCHEDULER.forEach(
        (name, sums)
            -> assertTrue(RUNS < ENOUGH_RUNS
                    || sums.leftmost.kills * sums.stock.won <= sums.stock.kills * sums.leftmost.won,
                "leftmost kills more for its room than " + name));
  }
}
