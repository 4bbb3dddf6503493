// SPDX-License-Identifier: Apache-2.0
package org.apache.hadoop.yarn.server.resourcemanager.scheduler.fair;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.File;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.Callable;
import org.apache.hadoop.yarn.api.records.NodeLabel;
import org.apache.hadoop.yarn.api.records.ResourceRequest;
import org.apache.hadoop.yarn.server.resourcemanager.nodelabels.RMNodeLabelsManager;
import org.apache.hadoop.yarn.server.resourcemanager.rmapp.RMApp;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What the recorder writes, as the commands read it. */
class RecordTest extends RigTest {
  private Path recording;

  private void record(int nodes, int slots, String queues, String... settings) throws Exception {
    recording = folder.resolve("recording");
    List<String> all = new ArrayList<>(List.of("yarn.scheduler.leftmost.record=" + recording));
    Collections.addAll(all, settings);
    boot(nodes, slots, queues, all.toArray(String[] ::new));
  }

  /** Once this returns, all has been written. */
  private void stop() {
    booksAgree();
    rig = null;
  }

  static JsonNode json(String... arguments) throws Exception {
    List<String> line = new ArrayList<>(List.of(System.getProperty("leftmost.command")));
    Collections.addAll(line, arguments);
    line.add("--json");
    Process process = new ProcessBuilder(line).start();
    JsonNode result = new ObjectMapper().readTree(process.getInputStream().readAllBytes());
    process.waitFor();
    return result;
  }

  private JsonNode why(SimMaster master) throws Exception {
    return json(
        "why", master.id.getApplicationId().toString(), "--recording", recording.toString());
  }

  /** The recorder has a thread of its own. */
  private void runUntil(Callable<Boolean> done) throws Exception {
    while (!done.call()) {
      rig.run(1);
      Thread.sleep(100);
    }
  }

  @Test
  void aStockClusterIsRecordedAndReplayed() throws Exception {
    record(4, 4, TWO_QUEUES, "yarn.scheduler.leftmost.enabled=false",
        "yarn.scheduler.fair.assignmultiple=true", "yarn.scheduler.fair.locality.threshold.node=1",
        "yarn.scheduler.fair.locality.threshold.rack=1", "some.password=hunter2");
    RMApp submitted = rig.submit(managed("a"));
    rig.run(1);
    SimMaster a = rig.start(submitted);
    SimMaster b = rig.start("b");
    a.taskMs = b.taskMs = 20_000;
    for (String place : List.of(Rig.host(2), Rig.rackOf(Rig.host(2)), ResourceRequest.ANY)) {
      b.ask(1, place, Rig.slots(1), 1);
    }
    rig.run(3);
    a.want(10, 1);
    rig.run(40);
    rig.kill(a);
    rig.kill(b);
    rig.run(2);
    stop();

    JsonNode result = json("sim", recording.toString());
    assertEquals("FairScheduler", result.at("/recorded/scheduler").asText());
    for (JsonNode side : List.of(result, result.get("recorded"))) {
      assertEquals(4, side.get("nodes").asInt());
      assertEquals(2, side.get("jobs_finished").asInt());
      assertEquals(12, side.get("containers").asInt());
      assertEquals(1, side.get("node_local").asDouble());
      assertEquals(44, side.get("mean_job_s").asDouble(), 4);
    }
    for (File file : recording.toFile().listFiles(File::isFile)) {
      assertFalse(new String(Files.readAllBytes(file.toPath()), "ISO-8859-1").contains("hunter2"));
    }
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aReplayKeepsCapacitySchedulersLimits(boolean enabled) throws Exception {
    record(2, 8, TWO_CAPACITIES + "root.a.maximum-capacity=50",
        "yarn.scheduler.leftmost.enabled=" + enabled);
    SimMaster a = rig.start("a");
    a.taskMs = 50_000;
    a.want(24, 1);
    rig.await("the last task", () -> {
      rig.run(1);
      return a.ended.size() == 24;
    });
    rig.kill(a);
    stop();

    JsonNode result = json("sim", recording.toString());
    assertEquals(
        enabled ? "leftmost" : "CapacityScheduler", result.at("/recorded/scheduler").asText());
    assertEquals(160, result.at("/recorded/mean_job_s").asDouble(), 12);
    assertEquals(160, result.get("mean_job_s").asDouble(), 12);
    assertEquals("queue_max", why(a).at("/waits/0/reason").asText());
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aReplayKeepsALabelsNodes(boolean exclusive) throws Exception {
    record(2, 4,
        TWO_CAPACITIES + "root.accessible-node-labels.gpu.capacity=100 "
            + "root.a.accessible-node-labels.gpu.capacity=100",
        "yarn.scheduler.leftmost.enabled=false", "yarn.node-labels.enabled=true",
        "yarn.node-labels.fs-store.root-dir=" + folder.resolve("labels").toUri());
    RMNodeLabelsManager labels = rig.rm.getRMContext().getNodeLabelManager();
    labels.addToCluserNodeLabels(List.of(NodeLabel.newInstance("gpu", exclusive)));
    labels.replaceLabelsOnNode(Map.of(rig.nodes.get(0).id, Set.of("gpu")));
    rig.pump();
    for (String label : List.of("gpu", "")) {
      SimMaster a = rig.start("a");
      a.taskMs = 100_000;
      a.ask(1, ResourceRequest.ANY, Rig.slots(1), 8).setNodeLabelExpression(label);
      rig.await("the last task", () -> {
        rig.run(1);
        return a.ended.size() == 8;
      });
      rig.kill(a);
    }
    stop();

    // Each job takes two waves on one node, unless the second can borrow the other.
    JsonNode result = json("sim", recording.toString());
    for (JsonNode side : List.of(result, result.get("recorded"))) {
      assertEquals(exclusive ? 208 : 158, side.get("mean_job_s").asDouble(), 12);
    }
  }

  @Test
  void aReplayHasTheKnobsThatLeftmostWouldHave() throws Exception {
    Path saved =
        Files.writeString(folder.resolve("sysctl.conf"), "queue.root.a.max_containers=2\n");
    record(1, 8, TWO_QUEUES, "yarn.scheduler.leftmost.enabled=false",
        "yarn.scheduler.leftmost.sysctl-file=" + saved);
    SimMaster a = rig.start("a");
    a.taskMs = 50_000;
    a.want(8, 1);
    rig.run(52);
    rig.kill(a);
    stop();

    JsonNode result = json("sim", recording.toString());
    assertEquals(52, result.at("/recorded/mean_job_s").asDouble(), 1);
    assertEquals(205, result.get("mean_job_s").asDouble(), 8);
  }

  @Test
  void aPreemptedJobIsExplainedAfterItsEnd() throws Exception {
    String starved = "<queue name='a'><minResources>4096 mb, 4 vcores</minResources>"
        + "<minSharePreemptionTimeout>2</minSharePreemptionTimeout></queue>";
    record(2, 4, starved + "<queue name='b'><maxResources>7168 mb, 7 vcores</maxResources></queue>",
        "yarn.scheduler.fair.preemption=true", "yarn.scheduler.fair.waitTimeBeforeKill=2000");
    SimMaster b = rig.start("b").want(100, 1);
    runUntil(() -> {
      JsonNode waits = why(b).path("waits");
      for (JsonNode wait : waits) {
        if (wait.get("reason").asText().equals("queue_max")) {
          return wait.get("seconds").asDouble() > wait.get("inferred_s").asDouble();
        }
      }
      // A reason counts up to the next record.
      b.want(100, 1);
      return false;
    });
    SimMaster a = rig.start("a").want(4, 1);
    rig.run(20);
    rig.reload(starved + "<queue name='b'><weight>2</weight></queue>");
    runUntil(() -> why(b).path("changes").size() > 0);
    rig.kill(b);
    stop();

    JsonNode story = why(b);
    assertEquals("KILLED", story.get("outcome").asText());
    assertEquals(3, story.get("preempted").asInt());
    assertContains("queue.root.b.weight went from", story.get("changes").toString());
    assertEquals(a.id.getApplicationId().toString(), story.at("/kills/0/beneficiary").asText());
    assertEquals("minimum", story.at("/kills/0/cause").asText());
  }

  @Test
  void oldFilesGoAndTheRestStandAlone() throws Exception {
    record(10, 50, TWO_QUEUES, "yarn.scheduler.leftmost.record.limit-mb=1",
        "yarn.scheduler.fair.assignmultiple=true");
    Files.createDirectories(recording);
    Path notes = Files.writeString(recording.resolve("notes.txt"), "mine");
    SimMaster still = rig.start("b").want(3, 1);
    rig.run(3);
    greedy("a").taskMs = 0;
    runUntil(() -> {
      rig.run(10);
      return Arrays.stream(recording.toFile().list()).anyMatch(name -> name.contains("-000017."));
    });
    stop();

    assertTrue(Files.exists(notes));
    long bytes =
        Arrays.stream(recording.toFile().listFiles(File::isFile)).mapToLong(File::length).sum();
    assertTrue(bytes > 800_000 && bytes < (1 << 20) + 1000, bytes + " bytes");
    JsonNode story = why(still);
    assertTrue(story.get("began_unseen").asBoolean());
    assertEquals(3, story.get("containers").asInt());
    assertEquals(0, story.get("changes").size());
  }

  @Test
  void schedulingGoesOnWhileTheFolderCannotBeWritten() throws Exception {
    Path obstacle = Files.writeString(folder.resolve("recording"), "a file");
    record(2, 4, TWO_QUEUES);
    SimMaster a = rig.start("a").want(5, 1);
    rig.run(5);
    assertEquals(5, a.held.size());
    Thread.sleep(300);
    Files.delete(obstacle);
    stop();

    JsonNode status = json("status", "--recording", recording.toString());
    assertEquals(2, status.get("nodes").asInt());
    assertEquals(5, status.get("containers").asInt());
  }

  @Test
  void aFolderThatIsRemovedIsMadeAgain() throws Exception {
    record(2, 4, TWO_QUEUES);
    rig.start("a").want(5, 1);
    runUntil(() -> Files.exists(recording) && recording.toFile().list().length > 0);
    Files.move(recording, folder.resolve("gone"));
    runUntil(() -> Files.exists(recording));
    stop();
    assertEquals(5, json("status", "--recording", recording.toString()).get("containers").asInt());
  }
}
