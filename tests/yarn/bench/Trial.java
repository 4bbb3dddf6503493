// SPDX-License-Identifier: Apache-2.0
package org.apache.hadoop.yarn.server.resourcemanager.scheduler.fair;

import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.lang.management.ThreadMXBean;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.Paths;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.DoubleSummaryStatistics;
import java.util.List;
import java.util.SplittableRandom;
import java.util.concurrent.TimeUnit;
import org.apache.commons.io.FileUtils;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.Allocation;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.QueueMetrics;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.event.SchedulerEvent;

/**
 * One scheduler on one shape, in virtual time and on one thread. It ends each turn with a line: an
 * empty one, or at last its figures.
 *
 * <p>Usage: Trial CONTENDER SHAPE
 */
final class Trial {
  static final int SLOTS = 16;
  static final int STEPS_A_SECOND = 100;

  /** At least so many warm up the JIT compiler, and half as many are measured. */
  private static final int GRANTS = Integer.getInteger("leftmost.grants", 100_000);

  /** A peer that is slower is sampled for only this much of its own CPU time. */
  private static final long SAMPLE_NS =
      TimeUnit.SECONDS.toNanos(Integer.getInteger("leftmost.sample_s", 30));

  private static final int LEAST_WARM_UP_S = 30;
  private static final int LEAST_MEASURED_S = 20;
  private static final int AUDIT_EVERY_S = 60;
  private static final ThreadMXBean THREADS = ManagementFactory.getThreadMXBean();

  private final Rig rig;
  private final List<Job> jobs = new ArrayList<>();
  private final List<SchedulerEvent> heartbeats = new ArrayList<>();
  private final Job.Counts counts = new Job.Counts();
  private long steps;

  /** Since the last reset(). */
  private long measuredSteps;
  private long heartbeatNs;
  private long allocateNs;
  private long updateNs;
  private long grants;
  private double busy;
  private DoubleSummaryStatistics uneven;

  private Trial(Rig rig, Shape shape) {
    this.rig = rig;
    List<String> queues = shape.queueNames();
    SplittableRandom random = new SplittableRandom(Long.getLong("leftmost.seed", 1));
    for (int i = 0; i < shape.nodes(); i++) {
      SimMaster master = rig.start(queues.get(i % queues.size()));
      jobs.add(Job.endless(rig, master, shape.pending(), random.split(), counts));
    }
    rig.heartbeats = heartbeats::add;
  }

  public static void main(String[] args) throws IOException {
    Bench.exitOnFailure();
    Contender contender = Contender.valueOf(args[0]);
    Shape shape = Shape.parse(args[1]);
    Path folder =
        Files.createDirectories(Paths.get(System.getProperty("test.build.data"), args[0]));
    FileUtils.cleanDirectory(folder.toFile());
    awaitTurn();
    // It is not closed: stopping it logs errors, and takes time.
    Rig rig = contender.start(shape, SLOTS, folder, "");
    if (contender == Contender.SCAN || contender == Contender.FAIR_ONE) {
      ((FairBooks) rig.scheduler()).chooser =
          contender == Contender.SCAN ? new Scan(rig.nodes) : null;
    }
    System.out.println(new Trial(rig, shape).measure(contender).line());
    System.exit(0);
  }

  /** A turn begins with a line on standard input. Without any, {@link Bench} has gone. */
  private static void awaitTurn() throws IOException {
    if (System.in.read() < 0) {
      System.exit(1);
    }
  }

  private Result measure(Contender contender) throws IOException {
    // Ten-second tasks turn each slot over once in ten seconds.
    int grantsASecond = rig.nodes.size() * SLOTS / 10;
    runFor(Math.max(GRANTS / grantsASecond, LEAST_WARM_UP_S));
    if (contender.isLeftmost()) {
      auditNs(); // to warm it up too
    }
    if (contender == Contender.FAIR_FILL) {
      ((FairBooks) rig.scheduler()).chooser = null;
      rig.scheduler().update();
      runFor(LEAST_WARM_UP_S);
    }
    double warmSeconds = (double) measuredSteps / STEPS_A_SECOND;
    long recorderNs = -recorderNs();
    runFor(Math.max(GRANTS / 2 / grantsASecond, LEAST_MEASURED_S));
    recorderNs += recorderNs();
    double seconds = (double) measuredSteps / STEPS_A_SECOND;
    if (contender.isLeftmost()) {
      updateNs += (long) (auditNs() * seconds / AUDIT_EVERY_S);
    }
    return new Result(heartbeatNs / 1e3 / grants, allocateNs / 1e3 / grants,
        updateNs / 1e3 / grants, recorderNs / 1e3 / grants, (double) counts.local / counts.started,
        uneven.getAverage(), busy / measuredSteps, (double) counts.asks / grants, warmSeconds,
        seconds);
  }

  private static long recorderNs() {
    return Thread.getAllStackTraces()
        .keySet()
        .stream()
        .filter(thread -> thread.getName().equals("leftmost-record"))
        .mapToLong(thread -> THREADS.getThreadCpuTime(thread.getId()))
        .sum();
  }

  static double unevenness(Rig rig, List<Job> jobs) {
    double[] heldMb = jobs.stream()
                          .map(job -> rig.scheduler().getApplicationAttempt(job.master.id))
                          .mapToDouble(attempt -> attempt.getCurrentConsumption().getMemorySize())
                          .toArray();
    double mean = Arrays.stream(heldMb).average().orElse(0);
    return Arrays.stream(heldMb).map(held -> Math.max(mean - held, 0)).sum()
        / rig.scheduler().getClusterResource().getMemorySize();
  }

  private long auditNs() {
    long start = cpuNs();
    String mismatch = rig.supervisor().audit();
    if (!mismatch.isEmpty()) {
      throw new AssertionError(mismatch);
    }
    return cpuNs() - start;
  }

  /** Counts from zero. */
  private void runFor(int seconds) throws IOException {
    measuredSteps = heartbeatNs = allocateNs = updateNs = grants = 0;
    busy = 0;
    uneven = new DoubleSummaryStatistics();
    counts.clear();
    while (measuredSteps < (long) seconds * STEPS_A_SECOND && !sampledEnough()) {
      if (steps % STEPS_A_SECOND == 0) {
        System.out.println();
        awaitTurn();
      }
      step();
    }
  }

  /** A sample has at least one pass in it. */
  private boolean sampledEnough() {
    return heartbeatNs > SAMPLE_NS && measuredSteps >= STEPS_A_SECOND / 2;
  }

  private static long cpuNs() {
    return THREADS.getCurrentThreadCpuTime();
  }

  /** The part of a list whose turn it is; all have one turn a second. */
  static <T> List<T> due(List<T> all, long steps) {
    int step = (int) (steps % STEPS_A_SECOND);
    return all.subList(
        step * all.size() / STEPS_A_SECOND, (step + 1) * all.size() / STEPS_A_SECOND);
  }

  private void step() {
    rig.nowMs += 1000 / STEPS_A_SECOND;
    if (steps % (STEPS_A_SECOND / 2) == 0) {
      long start = cpuNs();
      rig.scheduler().update();
      updateNs += cpuNs() - start;
      uneven.accept(unevenness(rig, jobs));
    }
    beat(steps < STEPS_A_SECOND ? due(rig.nodes, steps) : rig.dueNodes());
    call(due(jobs, steps));
    rig.pump();
    QueueMetrics root = rig.scheduler().getRootQueueMetrics();
    busy += (double) root.getAllocatedContainers() / (rig.nodes.size() * SLOTS);
    steps++;
    measuredSteps++;
  }

  private void beat(List<SimNode> nodes) {
    QueueMetrics root = rig.scheduler().getRootQueueMetrics();
    nodes.forEach(SimNode::beat);
    grants -= root.getAggregateAllocatedContainers();
    long start = cpuNs();
    heartbeats.forEach(rig.scheduler()::handle);
    heartbeatNs += cpuNs() - start;
    grants += root.getAggregateAllocatedContainers();
    heartbeats.clear();
    rig.pump();
  }

  private void call(List<Job> calling) {
    calling.forEach(Job::prepare);
    Allocation[] answers = new Allocation[calling.size()];
    QueueMetrics root = rig.scheduler().getRootQueueMetrics();
    grants -= root.getAggregateAllocatedContainers();
    long start = cpuNs();
    for (int i = 0; i < answers.length; i++) {
      answers[i] = calling.get(i).master.allocate();
    }
    allocateNs += cpuNs() - start;
    grants += root.getAggregateAllocatedContainers();
    for (int i = 0; i < answers.length; i++) {
      calling.get(i).receive(answers[i]);
    }
  }
}
