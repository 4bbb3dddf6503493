// SPDX-License-Identifier: Apache-2.0
package org.apache.hadoop.yarn.server.resourcemanager.scheduler.fair;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.apache.hadoop.metrics2.MetricsRecord;
import org.apache.hadoop.metrics2.impl.MetricsCollectorImpl;
import org.apache.hadoop.metrics2.lib.DefaultMetricsSystem;
import org.apache.hadoop.yarn.api.records.QueueState;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.leftmost.LmKnobs;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The control socket, and the knobs that outlive a ResourceManager. */
class ControlTest extends RigTest {
  private String socket;
  private Path file;

  private void bootWithFile(int nodes, String queues) throws Exception {
    socket = folder.resolve("control").toString();
    file = folder.resolve("saved knobs.conf");
    boot(nodes, 8, queues, LmKnobs.SOCKET + "=" + socket, LmKnobs.SYSCTL_FILE + "=" + file);
  }

  private String leftmost(int status, String... arguments) throws Exception {
    return command(status,
        Stream.concat(Stream.of(arguments), Stream.of("--socket", socket)).toArray(String[] ::new));
  }

  @Test
  void theSocketStaysUpWhileLeftmostIsOffAndKeepsItsKnobs() throws Exception {
    bootWithFile(5, TWO_QUEUES);
    leftmost(0, "sysctl", "-w", "queue.root.a.weight=3");
    leftmost(0, "off");
    assertEquals("stock", bean.getMode());
    assertContains("switched off", leftmost(1, "sysctl", "-a"));
    leftmost(0, "on");
    assertEquals("leftmost", bean.getMode());
    assertEquals(30, meanHeld(20, greedy("a"), greedy("b"))[0], 2);
  }

  @Test
  void whyNamesTheLimitOfHadoopsThatBinds() throws Exception {
    bootWithFile(1, TWO_QUEUES + "<user name='user'><maxRunningApps>1</maxRunningApps></user>");
    rig.start("a");
    rig.start("b").want(1, 1);
    SimMaster last = rig.start("b").want(1, 1);
    rig.run(1);
    String why = leftmost(0, "why", last.id.getApplicationId().toString());
    assertContains("User user runs as many applications as its maxRunningApps allows", why);
    assertContains("number 2 of 2", why);
    assertContains("number 2 of 2", last.attempt.getDiagnostics());
  }

  @ParameterizedTest
  @ValueSource(strings = {TWO_QUEUES, TWO_CAPACITIES})
  void aSavedStateOutlivesTheResourceManager(String queues) throws Exception {
    bootWithFile(1, queues);
    leftmost(0, "sysctl", "-w", "queue.root.a.state=stopped", "--save");
    rig.close();
    bootWithFile(1, queues);
    assertRejected("root.a is stopped", rig.application("a"));
    assertEquals(
        QueueState.STOPPED, rig.scheduler().getQueueInfo("a", false, false).getQueueState());

    Files.writeString(file, "queue.root.b.state = draining\n");
    rig.reload(queues);
    rig.start("a");
    assertRejected("root.b is draining", rig.application("b"));
  }

  @Test
  void aBadFileIsReportedAndChangesNothing() throws Exception {
    bootWithFile(1, TWO_QUEUES);
    Files.writeString(file, "queue.root.a.state = stopped\n");
    rig.reload(TWO_QUEUES);
    Files.writeString(file, "queue.root.a.state = running\nsched.max_asign = 1\n");
    rig.reload(TWO_QUEUES);
    bean.setEnabled(false);
    bean.setEnabled(true);
    assertContains(file + ":2", leftmost(0, "status"));
    assertRejected("root.a is stopped", rig.application("a"));

    Files.delete(file);
    rig.reload("<queue name='a'><weight>heavy</weight></queue>");
    assertContains("fair-scheduler.xml", leftmost(0, "status"));
    rig.reload(TWO_QUEUES);
    assertFalse(leftmost(0, "status").contains("fair-scheduler.xml"));
  }

  @Test
  void aFileThatCannotBeWrittenFailsOnlyTheCommand() throws Exception {
    bootWithFile(1, TWO_QUEUES);
    Files.createDirectories(file.resolve("in the way"));
    assertContains("saved knobs.conf", leftmost(1, "sysctl", "-w", "sched.spread=0", "--save"));
    assertEquals("leftmost", bean.getMode());
  }

  @Test
  void aSocketThatCannotOpenCostsOnlyTheSocket() throws Exception {
    boot(1, 4, TWO_QUEUES, LmKnobs.SOCKET + "=" + folder.resolve("missing/control"));
    assertContains("missing/control", bean.getLastError());
    assertEquals("leftmost", bean.getMode());
    SimMaster app = rig.start("b").want(1, 1);
    rig.run(2);
    assertEquals(1, app.held.size());
  }

  @Test
  void hadoopsMetricsSystemHasTheModeTheStatesAndTheWaits() throws Exception {
    onlyHeartbeatsGrant = true;
    bootWithFile(1, TWO_QUEUES);
    rig.start("a").want(1, 1);
    bean.stopQueue("a");
    Files.writeString(file, "nonsense");
    rig.reload(TWO_QUEUES);
    rig.run(5);
    MetricsCollectorImpl collector = new MetricsCollectorImpl();
    DefaultMetricsSystem.instance().getSource("LeftmostMetrics").getMetrics(collector, true);
    Map<String, Long> seen = new TreeMap<>();
    for (MetricsRecord record : collector.getRecords()) {
      String tag = record.tags().stream().reduce((first, last) -> last).orElseThrow().value();
      record.metrics().forEach(
          metric -> seen.put(tag + " " + metric.name(), metric.value().longValue()));
    }
    assertEquals(List.of(1L, 1L, 1L, 0L),
        Stream.of("leftmost Enabled", "leftmost ReloadFailed", "root.a Stopped", "root.b Stopped")
            .map(seen::get)
            .toList());
    assertEquals(5000, seen.get("root.a LongestWaitMs"), 1000);
  }
}
