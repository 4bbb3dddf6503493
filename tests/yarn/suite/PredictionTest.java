// SPDX-License-Identifier: Apache-2.0
package org.apache.hadoop.yarn.server.resourcemanager.scheduler.fair;

import static org.junit.jupiter.api.Assertions.assertAll;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import com.fasterxml.jackson.databind.JsonNode;
import java.io.File;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import org.apache.hadoop.yarn.api.records.Container;
import org.apache.hadoop.yarn.api.records.ContainerId;
import org.apache.hadoop.yarn.api.records.ContainerStatus;
import org.apache.hadoop.yarn.api.records.ResourceRequest;
import org.apache.hadoop.yarn.server.resourcemanager.rmapp.RMApp;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.function.Executable;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * The claim of a replay: jobs are recorded under the stock scheduler, the replay predicts what
 * leftmost would do with them, and then leftmost runs the same jobs. -Dseed=N gives other jobs.
 */
class PredictionTest extends RigTest {
  private static final long SEED = Long.getLong("seed", 1);
  private static final int NODES = 10;
  private static final int JOBS = 40;
  private static final int TICK_MS = 100;
  private static final int TICKS = 1000 / TICK_MS;

  private static final String GUARANTEED = "<queue name='a'/><queue name='b'>"
      + "<fairSharePreemptionTimeout>5</fairSharePreemptionTimeout>"
      + "<fairSharePreemptionThreshold>0.8</fairSharePreemptionThreshold></queue>";

  /** The nodes that send an extra heartbeat for a container's end, by the time. */
  private final Map<Long, List<SimNode>> ends = new HashMap<>();

  /** The part of their memory that containers use; negative if nodes do not say. */
  private double memoryUse = -1;

  private JsonNode underStock;

  /** Its master runs one stage of tasks after the other, and runs a killed task again. */
  private final class Job {
    final String queue;
    final long arrivesMs;
    final int phase;
    final Deque<Deque<Integer>> stages = new ArrayDeque<>();
    final Map<ContainerId, Integer> running = new HashMap<>();
    RMApp app;
    SimMaster master;
    boolean changed = true;

    Job(Random random, int number) {
      boolean large = number % 4 == 0;
      queue = large ? "a" : "b";
      arrivesMs = 1000 + 15_000L * number + TICK_MS * random.nextInt(100);
      phase = random.nextInt(TICKS);
      for (int tasks : new int[] {(large ? 50 : 8) + random.nextInt(12), 1 + random.nextInt(4)}) {
        stages.add(new ArrayDeque<>());
        while (stages.getLast().size() < tasks) {
          stages.getLast().add(TICK_MS * ((large ? 250 : 80) + random.nextInt(200)));
        }
      }
    }

    void step(long sinceMs) {
      if (app == null && sinceMs >= arrivesMs) {
        app = rig.submit(managed(queue));
      } else if (app != null && master == null
          && app.getCurrentAppAttempt().getMasterContainer() != null) {
        master = rig.start(app);
        master.taskMs = -1;
      } else if (master != null && sinceMs / TICK_MS % TICKS == phase) {
        call();
      }
    }

    private void call() {
      Deque<Integer> waiting = stages.getFirst();
      if (changed) {
        master.ask(stages.size(), ResourceRequest.ANY, Rig.slots(1), waiting.size());
      }
      changed = false;
      for (Container container : master.call().getContainers()) {
        launch(container, waiting.poll());
      }
      for (ContainerStatus status : master.ended) {
        Integer ms = running.remove(status.getContainerId());
        if (ms != null && status.getExitStatus() != 0) {
          waiting.addFirst(ms);
          changed = true;
        }
      }
      master.ended.clear();
      if (waiting.isEmpty() && running.isEmpty()) {
        stages.removeFirst();
        changed = true;
      }
      if (stages.isEmpty()) {
        rig.kill(master);
      }
    }

    private void launch(Container container, Integer ms) {
      if (ms == null) {
        master.release(container.getId());
        return;
      }
      SimNode node = rig.nodesById.get(container.getNodeId());
      node.launch(container, rig.nowMs + ms);
      running.put(container.getId(), ms);
      ends.computeIfAbsent(rig.nowMs + ms, unused -> new ArrayList<>()).add(node);
    }
  }

  private void runJobs() {
    Random random = new Random(SEED);
    List<Job> jobs = new ArrayList<>();
    while (jobs.size() < JOBS) {
      jobs.add(new Job(random, jobs.size()));
    }
    ends.clear();
    for (long tick = 1; !jobs.isEmpty(); tick++) {
      assertTrue(tick < 3600 * TICKS, "the jobs do not end");
      rig.nowMs += TICK_MS;
      if (tick % (TICKS / 2) == 0) {
        rig.scheduler().update();
      }
      rig.nodes.get((int) (tick % NODES)).beat();
      ends.getOrDefault(rig.nowMs, List.of()).forEach(SimNode::beat);
      for (Job job : jobs) {
        job.step(tick * TICK_MS);
      }
      jobs.removeIf(job -> job.stages.isEmpty());
      rig.pump();
    }
  }

  private JsonNode recordAndReplay(boolean leftmost, String queues, String... settings)
      throws Exception {
    Path recording = folder.resolve("recording-" + leftmost);
    List<String> all = new ArrayList<>(List.of("yarn.scheduler.leftmost.record=" + recording,
        "yarn.scheduler.leftmost.enabled=" + leftmost,
        "yarn.scheduler.leftmost.audit-interval-ms=60000"));
    Collections.addAll(all, settings);
    boot(NODES, 6, queues, all.toArray(String[] ::new));
    rig.nodes.forEach(node -> node.memoryUse = memoryUse);
    runJobs();
    booksAgree();
    rig = null;
    JsonNode replay =
        RecordTest.json("sim", recording.toString(), "--set", "sched.update_interval_ms=500");
    assertTotalsOutlive(recording);
    return replay;
  }

  /** The recorder adds up in Java what the command does in C. */
  private static void assertTotalsOutlive(Path recording) throws Exception {
    JsonNode whole = RecordTest.json("report", recording.toString()).get("rows");
    for (File file : recording.toFile().listFiles(File::isFile)) {
      assertTrue(file.delete());
    }
    JsonNode stored = RecordTest.json("report", recording.toString()).get("rows");
    assertEquals(2, stored.size());
    for (int i = 0; i < stored.size(); i++) {
      JsonNode row = stored.get(i);
      whole.get(i).fields().forEachRemaining(field -> {
        double value = field.getValue().asDouble();
        assertEquals(value, row.get(field.getKey()).asDouble(), value / 100, field.getKey());
      });
    }
  }

  private static Executable near(JsonNode predicted, JsonNode real, String key) {
    String what = real.path("name").asText("all") + " " + key;
    double value = real.get(key).asDouble();
    System.out.printf(
        "%s: predicted %.1f, real %.1f%n", what, predicted.get(key).asDouble(), value);
    return () -> assertEquals(value, predicted.get(key).asDouble(), Math.max(value / 10, 1), what);
  }

  /** Returns what leftmost really gave. */
  private JsonNode assertPredicted(String queues, String... settings) throws Exception {
    JsonNode predicted = recordAndReplay(false, queues, settings);
    underStock = predicted.get("recorded");
    JsonNode real = recordAndReplay(true, queues, settings).get("recorded");
    assertEquals("leftmost", real.get("scheduler").asText());
    assertEquals(JOBS, predicted.get("jobs_finished").asInt());
    List<Executable> checks = new ArrayList<>(List.of(near(predicted, real, "mean_job_s")));
    for (int i = 0; i < 2; i++) {
      JsonNode queue = real.get("queues").get(i);
      assertEquals(queue.get("name"), predicted.get("queues").get(i).get("name"));
      checks.add(near(predicted.get("queues").get(i), queue, "mean_wait_s"));
    }
    assertAll(checks);
    return real;
  }

  @Test
  void underFairSchedulerWithALimitOnRunningJobs() throws Exception {
    assertPredicted("<queue name='a'><maxRunningApps>1</maxRunningApps></queue>"
        + "<queue name='b'><maxRunningApps>3</maxRunningApps></queue>");
  }

  @Test
  void underCapacitySchedulerWithALimitOnHeartbeats() throws Exception {
    assertPredicted(TWO_CAPACITIES + "per-node-heartbeat.maximum-offswitch-assignments=1");
  }

  /** With a factor of 1 it is the user's part of the limit that binds. */
  @ParameterizedTest
  @ValueSource(ints = {1, 2})
  void underCapacitySchedulerWithALimitOnMasters(int factor) throws Exception {
    assertPredicted(
        TWO_CAPACITIES + "maximum-am-resource-percent=0.05 root.b.user-limit-factor=" + factor);
  }

  @Test
  void withFairSchedulersPreemption() throws Exception {
    JsonNode real = assertPredicted(GUARANTEED, "yarn.scheduler.fair.preemption=true",
        "yarn.scheduler.fair.waitTimeBeforeKill=2000");
    assertTrue(real.get("preempted").asInt() > 0);
  }

  @Test
  void withCapacitySchedulersPreemption() throws Exception {
    String monitor = "yarn.resourcemanager.monitor.capacity.preemption.";
    JsonNode real = assertPredicted(TWO_CAPACITIES + "root.b.ordering-policy=fair",
        "yarn.resourcemanager.scheduler.monitor.enable=true",
        monitor + "max_wait_before_kill=2000");
    assertTrue(real.get("preempted").asInt() > 0);
  }

  @ParameterizedTest
  @ValueSource(strings = {TWO_QUEUES, TWO_CAPACITIES})
  void withOvercommit(String queues) throws Exception {
    memoryUse = 0.5;
    JsonNode real = assertPredicted(queues, "yarn.scheduler.leftmost.overcommit.enabled=1");
    assertTrue(real.get("mean_job_s").asDouble() < 0.9 * underStock.get("mean_job_s").asDouble());
  }
}
