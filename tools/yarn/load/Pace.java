// SPDX-License-Identifier: Apache-2.0
package leftmost.load;

import java.io.IOException;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.apache.hadoop.yarn.exceptions.YarnException;

/**
 * Gives each node and master one turn a round. Hadoop's calls block, so the two kinds have threads
 * of their own, and a slow scheduler's masters do not hold up the heartbeats.
 */
final class Pace {
  interface Actor {
    void turn(long dueNs) throws IOException, YarnException, InterruptedException;
  }

  /** Its multiples are spread evenly over a round, however many there come to be. */
  private static final double GOLDEN = (Math.sqrt(5) - 1) / 2;

  /** The real length of one second of the workload. */
  volatile long roundNs = TimeUnit.SECONDS.toNanos(1);

  /** When a turn last came to its end. */
  volatile long heardNs = System.nanoTime();

  private final ScheduledExecutorService nodes;
  private final ScheduledExecutorService masters;
  private final Consumer<Throwable> failed;
  private final long originNs = System.nanoTime();
  private int actors;

  Pace(int threads, Consumer<Throwable> failed) {
    this.failed = failed;
    nodes = pool(threads);
    masters = pool(threads);
  }

  private static ScheduledExecutorService pool(int threads) {
    ScheduledThreadPoolExecutor pool = new ScheduledThreadPoolExecutor(threads, task -> {
      Thread thread = new Thread(task);
      thread.setDaemon(true);
      return thread;
    });
    pool.setExecuteExistingDelayedTasksAfterShutdownPolicy(false);
    return pool;
  }

  void add(Actor actor) {
    heardNs = System.nanoTime();
    plan(actor, actors++ * GOLDEN % 1);
  }

  /** Plans the first turn that lies ahead, so one that overruns a round skips the next. */
  private void plan(Actor actor, double phase) {
    long nowNs = System.nanoTime();
    long round = roundNs;
    long delayNs = round - Math.floorMod(nowNs - originNs - (long) (phase * round), round);
    later(actor instanceof Node ? nodes : masters, nowNs + delayNs, dueNs -> {
      actor.turn(dueNs);
      heardNs = System.nanoTime();
      plan(actor, phase);
    });
  }

  /** Gives a node a turn outside the round. */
  void extra(long dueNs, Actor turn) {
    later(nodes, dueNs, turn);
  }

  private void later(ScheduledExecutorService pool, long dueNs, Actor actor) {
    try {
      pool.schedule(() -> play(actor, dueNs), dueNs - System.nanoTime(), TimeUnit.NANOSECONDS);
    } catch (RejectedExecutionException e) {
      // The run is over.
    }
  }

  private void play(Actor actor, long dueNs) {
    try {
      actor.turn(dueNs);
    } catch (Throwable e) {
      failed.accept(e);
    }
  }

  /** Lets the turns that have begun come to their end, for so long. */
  void stop(long patienceNs) throws InterruptedException {
    nodes.shutdown();
    masters.shutdown();
    if (nodes.awaitTermination(patienceNs, TimeUnit.NANOSECONDS)) {
      masters.awaitTermination(patienceNs, TimeUnit.NANOSECONDS);
    }
  }
}
