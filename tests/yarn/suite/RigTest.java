// SPDX-License-Identifier: Apache-2.0
package org.apache.hadoop.yarn.server.resourcemanager.scheduler.fair;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.stream.IntStream;
import javax.management.JMX;
import javax.management.ObjectName;
import org.apache.hadoop.yarn.api.records.ApplicationSubmissionContext;
import org.apache.hadoop.yarn.server.resourcemanager.rmapp.RMApp;
import org.apache.hadoop.yarn.server.resourcemanager.rmapp.RMAppState;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.SchedulerApplicationAttempt;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.SchedulerNode;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.leftmost.LmKnobs;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/**
 * Gives each test a ResourceManager, and fails it on a rebuild or fallback that it did not claim.
 */
@Timeout(300)
abstract class RigTest {
  static final String TWO_QUEUES = "<queue name='a'/><queue name='b'/>";

  /** The same for CapacityScheduler, where one user may fill the cluster. */
  static final String TWO_CAPACITIES = "root.queues=a,b root.a.capacity=50 root.b.capacity=50 "
      + "root.a.user-limit-factor=2 root.b.user-limit-factor=2 ";

  static final String DOMINANT =
      " resource-calculator=org.apache.hadoop.yarn.util.resource.DominantResourceCalculator ";

  @TempDir Path folder;

  Rig rig;
  LeftmostMXBean bean;
  long provokedRebuilds;
  long provokedFallbacks;

  /** Set before boot(), by a test that says which heartbeat is to grant what. */
  boolean onlyHeartbeatsGrant;

  /** Starts with an audit at every pass. */
  void boot(int nodes, int slots, String queues, String... settings) throws Exception {
    List<String> all = new ArrayList<>(List.of(LmKnobs.AUDIT_INTERVAL + "=0"));
    if (onlyHeartbeatsGrant) {
      all.add(LmKnobs.PREFIX + LmKnobs.GRANT_ON_ASK + "=0");
    }
    Collections.addAll(all, settings);
    rig = new Rig(folder, queues, all.toArray(String[] ::new));
    bean = JMX.newMXBeanProxy(ManagementFactory.getPlatformMBeanServer(),
        new ObjectName(LeftmostMXBean.NAME), LeftmostMXBean.class);
    rig.addNodes(nodes, Rig.slots(slots));
  }

  @AfterEach
  void booksAgree() {
    if (rig == null) {
      return;
    }
    try {
      assertEquals("", bean.audit());
      assertEquals(provokedRebuilds, bean.getRebuilds(), bean.getLastError());
      assertEquals(provokedFallbacks, bean.getFallbacks(), bean.getLastError());
    } finally {
      rig.close();
    }
  }

  FSQueue queue(String name) {
    return rig.leftmost().getQueueManager().getQueue(name);
  }

  SchedulerNode node(int index) {
    return rig.scheduler().getSchedulerNode(rig.nodes.get(index).id);
  }

  /** How many run on each node. */
  List<Integer> containers() {
    return IntStream.range(0, rig.nodes.size()).mapToObj(i -> node(i).getNumContainers()).toList();
  }

  SchedulerApplicationAttempt attempt(SimMaster master) {
    return rig.scheduler().getApplicationAttempt(master.id);
  }

  /** A master with an endless supply of short tasks. */
  SimMaster greedy(String queue, String... tags) {
    SimMaster master = rig.start(queue, tags);
    master.taskMs = 3000;
    master.want(100_000, 1);
    return master;
  }

  /** The mean number of slots that each master holds over the seconds to come. */
  double[] meanHeld(int seconds, SimMaster... masters) {
    double[] means = new double[masters.length];
    for (int second = 0; second < seconds; second++) {
      rig.run(1);
      for (int i = 0; i < masters.length; i++) {
        means[i] += attempt(masters[i]).getAppAttemptResourceUsage().getAllUsed().getMemorySize()
            / 1024.0 / seconds;
      }
    }
    return means;
  }

  /** An application whose master needs a container of one slot. */
  ApplicationSubmissionContext managed(String queue, String... tags) {
    ApplicationSubmissionContext context = rig.application(queue, tags);
    context.setUnmanagedAM(false);
    return context;
  }

  /** Runs the leftmost command, which must succeed, and returns what it prints. */
  static String command(String... arguments) throws IOException, InterruptedException {
    return command(0, arguments);
  }

  static String command(int status, String... arguments) throws IOException, InterruptedException {
    List<String> line = new ArrayList<>(List.of(System.getProperty("leftmost.command")));
    Collections.addAll(line, arguments);
    Process process = new ProcessBuilder(line).redirectErrorStream(true).start();
    String output = new String(process.getInputStream().readAllBytes(), StandardCharsets.UTF_8);
    assertEquals(status, process.waitFor(), output);
    return output;
  }

  void assertRejected(String cause, ApplicationSubmissionContext context) {
    RMApp app = rig.submit(context);
    assertEquals(RMAppState.FAILED, app.getState());
    assertContains(cause, app.getDiagnostics().toString());
  }

  static void assertContains(String part, String whole) {
    assertTrue(whole.contains(part), "no \"" + part + "\" in: " + whole);
  }
}
