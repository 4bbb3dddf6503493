// SPDX-License-Identifier: Apache-2.0
package org.apache.hadoop.yarn.server.resourcemanager.scheduler.fair;

import java.io.File;
import java.io.IOException;
import java.lang.management.GarbageCollectorMXBean;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.Paths;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.locks.LockSupport;
import org.apache.commons.io.FileUtils;
import org.apache.commons.lang3.reflect.FieldUtils;
import org.apache.hadoop.metrics2.impl.MetricsCollectorImpl;
import org.apache.hadoop.metrics2.lib.DefaultMetricsSystem;
import org.apache.hadoop.yarn.api.records.ContainerState;
import org.apache.hadoop.yarn.api.records.ContainerStatus;
import org.apache.hadoop.yarn.server.resourcemanager.rmcontainer.RMContainer;
import org.apache.hadoop.yarn.server.resourcemanager.rmcontainer.RMContainerEventType;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.SchedulerNode;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.event.NodeUpdateSchedulerEvent;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.leftmost.LmKnobs;

/**
 * Runs each periodic job and each call on a large, full cluster, and times the slowest heartbeat
 * beside it. It fails if one waited too long by the adapter's doing. There is an application for
 * each node, and half as many again that Hadoop has yet to let run.
 *
 * <p>Usage: Stalls NODES CONTENDER
 */
final class Stalls {
  private static final double MOST_MS = 20;
  private static final int SLOTS = 32;
  private static final int QUEUES = 100;
  private static final int BACKLOG = 200;

  /** The median is taken, after one more to warm up. */
  private static final int ROUNDS = 3;

  /** Enough to include one that refreshes all that is only for show. */
  private static final int PASSES = 20;

  private interface Work {
    void run() throws Exception;
  }

  private final Contender contender;
  private final Rig rig;
  private final String socket;
  private final File recording;
  private final List<SchedulerNode> beating;
  private int beats;
  private boolean met = true;

  private Stalls(Contender contender, Shape shape) throws IOException {
    Path folder = Files.createDirectories(Paths.get(System.getProperty("test.build.data")));

    this.contender = contender;
    FileUtils.cleanDirectory(folder.toFile());
    socket = folder.resolve("control").toString();
    recording = folder.resolve("recording").toFile();
    rig = contender.start(shape, SLOTS, folder,
        "<user name='late'><maxRunningApps>1</maxRunningApps></user>",
        "yarn.scheduler.capacity.user.late.max-parallel-apps=1", LmKnobs.SOCKET + "=" + socket,
        LmKnobs.RECORD + "=" + recording);
    for (int i = 0; i < shape.nodes(); i++) {
      rig.start(shape.queueNames().get(i % QUEUES));
    }
    for (int i = 0; i < shape.nodes() / 2; i++) {
      rig.submit(rig.application(shape.queueNames().get(i % QUEUES)), "late");
    }
    rig.nodes.forEach(SimNode::beat);
    rig.masters.forEach(master -> master.want(SLOTS, 1));
    rig.nodes.forEach(SimNode::beat);
    rig.masters.forEach(master -> master.want(BACKLOG, 1));
    rig.nodes.forEach(node -> node.memoryUse = 0.5);
    rig.run(1);
    beating = new ArrayList<>(rig.scheduler().getNodeTracker().getAllNodes());
  }

  public static void main(String[] args) throws Exception {
    Bench.exitOnFailure();
    Stalls stalls =
        new Stalls(Contender.named(args[1]), Shape.parse(args[0] + "x" + QUEUES + "x" + BACKLOG));

    stalls.run();
    System.exit(stalls.met ? 0 : 1);
  }

  private void run() throws Exception {
    String app = rig.masters.get(0).id.getApplicationId().toString();

    System.out.printf(Locale.ROOT, "%n%,d nodes, %,d containers: the slowest heartbeat, in ms%n",
        rig.nodes.size(), rig.scheduler().getRootQueueMetrics().getAllocatedContainers());
    check("nothing", () -> TimeUnit.SECONDS.sleep(1));
    check("update passes", this::passes);
    check("the audit", () -> {
      if (!rig.supervisor().audit().isEmpty()) {
        throw new AssertionError(rig.supervisor().lastError());
      }
    });
    check("a new recording file", this::loseRecording);
    check("metrics",
        ()
            -> DefaultMetricsSystem.instance()
                   .getSource("LeftmostMetrics")
                   .getMetrics(new MetricsCollectorImpl(), true));
    check("status", () -> command("status"));
    check("top", () -> command("top", "--view", "apps"));
    check("why", () -> command("why", app));
    check("sysctl -w", () -> command("sysctl", "-w", "queue.root.q0.weight=" + (1 + beats % 7)));
    check("an application", () -> rig.kill(rig.start("q0").want(SLOTS, 1)));
    check("taking in a reload", this::seemReloaded);
    show("a reload", () -> rig.scheduler().reinitialize(rig.rm.getConfig(), rig.rm.getRMContext()));
    show("a node joins and is lost", this::joinAndLose);
    command("sysctl", "-w", "overcommit.enabled=1");
    check("passes with overcommit", this::passes);
  }

  /** Has the adapter do all its part of a reload, or of a change in the cluster's size. */
  private void seemReloaded() throws ReflectiveOperationException {
    AtomicReference<?> mirror =
        (AtomicReference<?>) FieldUtils.readField(rig.supervisor(), "current", true);
    Object queues = FieldUtils.readField(mirror.get(), "queues", true);

    FieldUtils.writeField(queues, "properties", null, true);
    FieldUtils.writeField(queues, "revision", null, true);
  }

  private void joinAndLose() {
    rig.addNodes(1, Rig.slots(SLOTS));
    rig.nodes.get(rig.nodes.size() - 1).lose();
  }

  private void passes() {
    for (int i = 0; i < PASSES; i++) {
      rig.scheduler().update();
      LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(10));
    }
  }

  /** The recorder then begins a file, with how everything stands, and at last flushes it. */
  private void loseRecording() throws IOException, InterruptedException {
    FileUtils.cleanDirectory(recording);
    rig.nowMs += 1000;
    rig.await("a new file", () -> recording.list().length > 0);
    TimeUnit.SECONDS.sleep(2);
  }

  private void command(String... arguments) throws IOException, InterruptedException {
    List<String> line = new ArrayList<>(List.of(System.getProperty("leftmost.command")));

    Collections.addAll(line, arguments);
    Collections.addAll(line, "--socket", socket);
    ProcessBuilder builder = new ProcessBuilder(line)
                                 .redirectOutput(ProcessBuilder.Redirect.DISCARD)
                                 .redirectError(ProcessBuilder.Redirect.INHERIT);
    if (builder.start().waitFor() != 0) {
      throw new IOException(line + " failed");
    }
  }

  private void check(String what, Work work) {
    met &= Bench.check(contender, what, median(work), MOST_MS);
  }

  /** Most of such a job is Hadoop's own, so it has no target. */
  private void show(String what, Work work) {
    System.out.printf(Locale.ROOT, "  %-60s %6.3f, with Hadoop's part%n",
        contender.title + ": " + what, median(work));
  }

  private double median(Work work) {
    double[] ms = new double[ROUNDS];

    slowestBeside(work);
    Arrays.setAll(ms, unused -> slowestBeside(work));
    Arrays.sort(ms);
    return ms[ROUNDS / 2];
  }

  /** The collector's pauses are left out. */
  private double slowestBeside(Work work) {
    CompletableFuture<?> done = CompletableFuture.runAsync(() -> {
      try {
        work.run();
      } catch (Exception e) {
        throw new AssertionError(e);
      }
    });
    double slowest = 0;

    // The last heartbeat may have to catch up with what the job has done.
    for (boolean last = false; !last; LockSupport.parkNanos(500_000)) {
      last = done.isDone();
      double start = runningMs();
      beat(beating.get(beats++ % beating.size()));
      slowest = Math.max(slowest, runningMs() - start);
    }
    done.join();
    rig.pump();
    return slowest;
  }

  private static double runningMs() {
    return System.nanoTime() / 1e6
        - ManagementFactory.getGarbageCollectorMXBeans()
              .stream()
              .mapToLong(GarbageCollectorMXBean::getCollectionTime)
              .sum();
  }

  /** One container ends, and its room is granted again. */
  private void beat(SchedulerNode node) {
    RMContainer ended = node.getCopiedListOfRunningContainers()
                            .stream()
                            .min(Comparator.comparingLong(RMContainer::getCreationTime))
                            .orElseThrow();

    rig.supervisor().host.locked(() -> {
      rig.scheduler().completedContainer(ended,
          ContainerStatus.newInstance(ended.getContainerId(), ContainerState.COMPLETE, "", 0),
          RMContainerEventType.FINISHED);
      node.releaseContainer(ended.getContainerId(), true);
      rig.scheduler().handle(new NodeUpdateSchedulerEvent(node.getRMNode()));
    });
  }
}
