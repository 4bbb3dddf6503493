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
  private static final long ENOUGH_RUNS = 300;

  /** Of one scheduler's runs. Kills that never stop have no count, so those runs are left out. */
  private static final class Sums {
    long stocksUnfinished;
    long stocksEndless;
    long stocksKills;
    long stocksSlots;
    long unfinished;
    long kills;
    long slots;

    void add(WorkloadRun stock, WorkloadRun leftmost) {
      stocksUnfinished += stock.unfinished.size();
      unfinished += leftmost.unfinished.size();
      if (!stock.killsStop) {
        stocksEndless++;
        return;
      }
      stocksKills += stock.kills;
      stocksSlots += stock.won;
      kills += leftmost.kills;
      slots += leftmost.won;
    }

    @Override
    public String toString() {
      return (
          "%d jobs unfinished under stock, and %d under leftmost. Stock's kills never stopped in "
          + "%d runs. In the rest, %d of stock's won %d slots, and %d of leftmost's won %d.")
          .formatted(
              stocksUnfinished, unfinished, stocksEndless, stocksKills, stocksSlots, kills, slots);
    }
  }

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
    BY_SCHEDULER
        .computeIfAbsent(
            workload.capacity ? "CapacityScheduler" : "FairScheduler", name -> new Sums())
        .add(stock, leftmost);
    System.err.println("seed " + seed + ": stock: " + stock + "; leftmost: " + leftmost);

    Function<String, String> report = fault
        -> fault + "\nstock: " + stock + "\nleftmost: " + leftmost + "\n" + workload
        + leftmost.history + "\n" + leftmost.unfinished;
    assertTrue(stock.unfinished.keySet().containsAll(leftmost.unfinished.keySet()),
        () -> report.apply("a job finishes only under stock"));
    assertTrue(leftmost.killsStop, () -> report.apply("the kills never stop"));
    // A kill frees a slot or more, but a master that starts in the lull may win some of them back.
    assertTrue(leftmost.kills <= 2 * leftmost.won
            || (stock.kills > 0 && leftmost.kills * stock.won <= stock.kills * leftmost.won),
        () -> report.apply("most kills are wasted"));
  }

  @AfterAll
  static void overManyRunsRoomCostsNoMoreKills() {
    BY_SCHEDULER.forEach((name, sums) -> System.out.println(name + ": " + sums));
    for (Sums sums : BY_SCHEDULER.values()) {
      assertTrue(
          RUNS < ENOUGH_RUNS || sums.kills * sums.stocksSlots <= sums.stocksKills * sums.slots,
          sums.toString());
    }
  }
}
