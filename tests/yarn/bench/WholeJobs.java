// SPDX-License-Identifier: Apache-2.0
package org.apache.hadoop.yarn.server.resourcemanager.scheduler.fair;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.Paths;
import java.util.ArrayList;
import java.util.DoubleSummaryStatistics;
import java.util.EnumMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.SplittableRandom;

/**
 * Masters that ask for a whole job at once, as MapReduce's does, in virtual time: on a full
 * cluster, and on one with room. It prints a table of each, and fails if leftmost misses a target.
 *
 * <p>Usage: WholeJobs NODES PART [CONTENDER]...
 */
final class WholeJobs {
  private static final int QUEUES = 50;
  private static final int MOST_TASKS = 80;
  private static final int WARM_UP_S = 60;
  private static final int MEASURED_S = 60;

  /** With room, a job for so many nodes keeps the cluster about a quarter busy. */
  private static final int NODES_A_JOB = 10;

  private static final List<String> DEFAULTS = List.of("yarn.scheduler.fair.assignmultiple=false",
      "yarn.scheduler.fair.dynamic.max.assign=true",
      "yarn.scheduler.capacity.per-node-heartbeat.maximum-offswitch-assignments=1");

  /** One job after another. */
  private final class Seat {
    final String queue;
    final SplittableRandom random;
    Job job;
    long submittedMs;

    Seat(String queue, SplittableRandom random) {
      this.queue = queue;
      this.random = random;
    }

    void call() {
      boolean first = job == null;
      if (first) {
        job = Job.whole(rig, rig.start(queue), 1 + random.nextInt(MOST_TASKS),
            !roomy || random.nextBoolean(), random.split(), counts);
        submittedMs = rig.nowMs;
      }
      job.prepare();
      int asked = job.waiting();
      job.receive(job.master.allocate());
      if (first) {
        (job.hasData ? firstAtOnce : plainAtOnce)
            .add(job.hasData ? Math.min(asked - job.waiting(), 1) : asked - job.waiting(),
                job.hasData ? 1 : asked);
      }
      if (job.isDone()) {
        jobSeconds.accept((rig.nowMs - submittedMs) / 1e3);
        rig.kill(job.master);
        job = null;
      }
    }
  }

  private static final class Part {
    double some;
    double all;

    void add(int toSome, int toAll) {
      some += toSome;
      all += toAll;
    }

    double value() {
      return some / all;
    }
  }

  private final Rig rig;
  private final boolean roomy;
  private final List<Seat> seats = new ArrayList<>();
  private final Job.Counts counts = new Job.Counts();

  /** Since the warm-up. */
  private DoubleSummaryStatistics jobSeconds;
  private DoubleSummaryStatistics uneven;
  private Part plainAtOnce;
  private Part firstAtOnce;

  private WholeJobs(Rig rig, Shape shape, boolean roomy) {
    this.rig = rig;
    this.roomy = roomy;
    rig.addNodes(shape.nodes(), Rig.slots(Trial.SLOTS));
    SplittableRandom random = new SplittableRandom(Long.getLong("leftmost.seed", 1));
    for (int i = 0; i < shape.nodes() / (roomy ? NODES_A_JOB : 1); i++) {
      seats.add(new Seat(shape.queueNames().get(i % QUEUES), random.split()));
    }
  }

  public static void main(String[] args) throws IOException {
    Bench.exitOnFailure();
    Shape shape = Shape.parse(args[0] + "x" + QUEUES + "x1");
    List<Contender> chosen = args.length > 2
        ? List.of(args).subList(2, args.length).stream().map(Contender::named).toList()
        : List.of(Contender.CAPACITY, Contender.CAPACITY_LOCAL, Contender.LEFTMOST,
            Contender.LEFTMOST_CAPACITY);
    boolean met = args[1].equals("roomy") || table(shape, chosen, false);
    met &= args[1].equals("full") || table(shape, chosen, true);
    System.exit(met ? 0 : 1);
  }

  private static boolean table(Shape shape, List<Contender> chosen, boolean roomy)
      throws IOException {
    System.out.printf(Locale.ROOT, "%n%d nodes, %s%n%-41s %7s %7s %8s %7s %7s %15s %14s%n",
        shape.nodes(), roomy ? "with room" : "full", "", "local", "tasks/s", "mean job", "unused",
        "uneven", "plain, in reply", "data, in reply");
    Map<Contender, WholeJobs> runs = new EnumMap<>(Contender.class);
    for (Contender contender : chosen) {
      runs.put(contender, run(contender, shape, roomy));
      runs.get(contender).print(contender);
    }
    boolean met = true;
    for (Contender contender : chosen) {
      if (contender.isLeftmost()) {
        met &= runs.get(contender).meetsTargets(contender, runs.get(Contender.CAPACITY_LOCAL));
      }
    }
    return met;
  }

  private static WholeJobs run(Contender contender, Shape shape, boolean roomy) throws IOException {
    Path folder = Files.createTempDirectory(
        Files.createDirectories(Paths.get(System.getProperty("test.build.data"))), "jobs");
    List<String> settings = contender.settings(shape, folder);
    if (contender.isLeftmost()) {
      settings.removeIf(setting -> setting.contains("maximum-offswitch-assignments"));
      settings.addAll(0, DEFAULTS);
    }
    try (Rig rig = new Rig(folder, shape.allocations(), settings.toArray(String[] ::new))) {
      WholeJobs jobs = new WholeJobs(rig, shape, roomy);
      jobs.runFor(WARM_UP_S);
      jobs.runFor(MEASURED_S);
      String mismatch = contender.isLeftmost() ? rig.supervisor().audit() : "";
      if (!mismatch.isEmpty()) {
        throw new AssertionError(mismatch);
      }
      return jobs;
    }
  }

  /** Counts from zero. No master calls until every node has been heard from. */
  private void runFor(int seconds) {
    boolean heard = jobSeconds != null;
    counts.clear();
    jobSeconds = new DoubleSummaryStatistics();
    uneven = new DoubleSummaryStatistics();
    plainAtOnce = new Part();
    firstAtOnce = new Part();
    for (long step = 0; step < (long) seconds * Trial.STEPS_A_SECOND; step++) {
      rig.nowMs += 1000 / Trial.STEPS_A_SECOND;
      if (step % (Trial.STEPS_A_SECOND / 2) == 0) {
        rig.scheduler().update();
        uneven.accept(unevenness());
      }
      heard |= step >= Trial.STEPS_A_SECOND;
      (heard ? rig.dueNodes() : Trial.due(rig.nodes, step)).forEach(SimNode::beat);
      if (heard) {
        Trial.due(seats, step).forEach(Seat::call);
      }
      rig.pump();
    }
  }

  /** The part of the cluster by which jobs that wait are below the mean holding of such jobs. */
  private double unevenness() {
    return Trial.unevenness(rig,
        seats.stream()
            .map(seat -> seat.job)
            .filter(job -> job != null && job.waiting() > 0)
            .toList());
  }

  private double local() {
    return (double) counts.local / counts.withData;
  }

  private double unused() {
    return (double) counts.unused / (counts.unused + counts.started);
  }

  private void print(Contender contender) {
    System.out.printf(Locale.ROOT, "%-41s %6.1f%% %7.0f %6.1f s %6.1f%% %7.3f %15s %14s%n",
        contender.title, 100 * local(), (double) counts.started / MEASURED_S,
        jobSeconds.getAverage(), 100 * unused(), uneven.getAverage(),
        Bench.show("%.1f%%", 100 * plainAtOnce.value()),
        Bench.show("%.1f%%", 100 * firstAtOnce.value()));
  }

  /** The tuned CapacityScheduler is null if it has not run. */
  private boolean meetsTargets(Contender ours, WholeJobs tuned) {
    if (roomy) {
      return Bench.check(ours, "plain, not in the reply", 1 - plainAtOnce.value(), 0.01)
          & Bench.check(ours, "with data, none in the reply", 1 - firstAtOnce.value(), 0);
    }
    return Bench.check(ours, "not node-local", 1 - local(), 0.07)
        & Bench.check(ours, "grants unused", unused(), 0.01)
        & (tuned == null
            || Bench.check(ours, "mean job, times tuned stock's",
                jobSeconds.getAverage() / tuned.jobSeconds.getAverage(), 0.96));
  }
}
