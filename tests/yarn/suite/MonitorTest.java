// SPDX-License-Identifier: Apache-2.0
package org.apache.hadoop.yarn.server.resourcemanager.scheduler.fair;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.metrics2.MetricsRecord;
import org.apache.hadoop.metrics2.impl.MetricsCollectorImpl;
import org.apache.hadoop.metrics2.lib.DefaultMetricsSystem;
import org.apache.hadoop.yarn.api.records.ApplicationSubmissionContext;
import org.apache.hadoop.yarn.api.records.Priority;
import org.apache.hadoop.yarn.conf.YarnConfiguration;
import org.apache.hadoop.yarn.server.resourcemanager.RMContext;
import org.apache.hadoop.yarn.server.resourcemanager.monitor.SchedulingEditPolicy;
import org.apache.hadoop.yarn.server.resourcemanager.monitor.capacity.ProportionalCapacityPreemptionPolicy;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.ResourceScheduler;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.capacity.CapacityScheduler;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.capacity.CapacityScheduler;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.leftmost.Inside;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.leftmost.LmKnobs;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** In CapacityScheduler the core preempts, by the settings of Hadoop's monitor. */
class MonitorTest extends RigTest {
  private static final String ON = YarnConfiguration.RM_SCHEDULER_ENABLE_MONITORS + "=true";
  private static final String POLICIES = YarnConfiguration.RM_SCHEDULER_MONITOR_POLICIES + "=";
  private static final String MONITOR = "yarn.resourcemanager.monitor.capacity.preemption.";

  static final class OwnPreemption extends ProportionalCapacityPreemptionPolicy {}

  static final class OtherMonitor implements SchedulingEditPolicy {
    static final AtomicInteger ROUNDS = new AtomicInteger();

    @Override
    public void init(Configuration conf, RMContext context, ResourceScheduler scheduler) {}

    @Override
    public void editSchedule() {
      ROUNDS.incrementAndGet();
    }

    @Override
    public long getMonitoringInterval() {
      return 1;
    }

    @Override
    public String getPolicyName() {
      return "other";
    }
  }

  private StockPreemption clock;
  private SimMaster hog;
  private SimMaster starved;

  /** Queue a fills 16 slots, and then queue b asks for as many. */
  private void starve(String queues, String... settings) throws Exception {
    boot(2, 8, queues, settings);
    clock = new StockPreemption(rig);
    hog = rig.start("a").want(100, 1);
    clock.run(3);
    starved = rig.start("b").want(16, 1);
  }

  private void assertHeld(int byHog, int byStarved, int kills) {
    assertEquals(List.of(byHog, byStarved, kills),
        List.of(hog.held.size(), starved.held.size(), hog.ended.size()));
  }

  @Test
  void victimsAreWarnedKilledAfterTheWaitAndCounted() throws Exception {
    starve(TWO_CAPACITIES, ON, MONITOR + "max_wait_before_kill=30000");
    clock.run(30);
    assertHeld(16, 0, 0);
    assertEquals(8, hog.warned.size());
    assertContains("Preemption is making room", starved.attempt.getDiagnostics());
    clock.run(10);
    assertHeld(8, 8, 8);
    assertContains("for " + starved.id.getApplicationId(), hog.ended.get(0).getDiagnostics());
    assertEquals(8, attempt(hog).getQueue().getMetrics().getAggregatePreemptedContainers());
    MetricsCollectorImpl metrics = new MetricsCollectorImpl();
    DefaultMetricsSystem.instance().getSource("LeftmostMetrics").getMetrics(metrics, true);
    MetricsRecord record = metrics.getRecords().get(0);
    Map<String, Number> values = new HashMap<>();
    record.metrics().forEach(metric -> values.put(metric.name(), metric.value()));
    assertEquals(8L, values.get("Preempted"));
  }

  @Test
  void withNoMonitorNothingIsTakenUntilTheKnobIsSet() throws Exception {
    starve(TWO_CAPACITIES);
    clock.run(40);
    assertHeld(16, 0, 0);
    assertContains("Preemption is off", starved.attempt.getDiagnostics());
    Inside.setKnob(rig.supervisor(), "preempt.enabled", "1");
    clock.run(25);
    assertHeld(8, 8, 8);
  }

  @Test
  void aRefreshStartsAndStopsIt() throws Exception {
    starve(TWO_CAPACITIES, ON);
    clock.run(10);
    rig.rm.getConfig().setBoolean(YarnConfiguration.RM_SCHEDULER_ENABLE_MONITORS, false);
    rig.reload(TWO_CAPACITIES);
    clock.run(40);
    assertHeld(16, 0, 0);
    rig.rm.getConfig().setBoolean(YarnConfiguration.RM_SCHEDULER_ENABLE_MONITORS, true);
    rig.reload(TWO_CAPACITIES);
    clock.run(25);
    assertHeld(8, 8, 8);
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aQueueIsExemptAsItsParentIsUnlessItSaysOtherwise(boolean exempt) throws Exception {
    starve(TWO_CAPACITIES + "root.disable_preemption=true "
            + (exempt ? "" : "root.a.disable_preemption=false"),
        ON);
    clock.run(40);
    assertEquals(exempt ? 0 : 8, starved.held.size());
  }

  @ParameterizedTest
  @ValueSource(strings = {"weight=1", "state=stopped", "max_containers=1"})
  void hadoopDoesNotKillForWhatAKnobWithholds(String knob) throws Exception {
    starve(TWO_CAPACITIES, ON);
    Inside.setKnob(rig.supervisor(), "queue.root.b." + knob.split("=")[0], knob.split("=")[1]);
    clock.run(120);
    assertTrue(starved.held.size() <= 1);
    assertEquals(starved.held.size(), hog.ended.size());
  }

  @Test
  void observingTakesNothingAndWarnsNobody() throws Exception {
    starve(TWO_CAPACITIES, ON, MONITOR + "observe_only=true");
    clock.run(40);
    assertHeld(16, 0, 0);
    assertEquals(Set.of(), hog.warned);
  }

  @Test
  void aRoundTakesNoMoreThanItsPart() throws Exception {
    starve(TWO_CAPACITIES, ON, MONITOR + "total_preemption_per_round=0.125",
        MONITOR + "monitoring_interval=5000", MONITOR + "max_wait_before_kill=1000");
    for (int round = 0; round < 8; round++) {
      int before = hog.warned.size();
      clock.run(5);
      assertTrue(hog.warned.size() - before <= 2, hog.warned.size() + " after " + before);
    }
    assertHeld(8, 8, 8);
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aQueuePreemptsPastItsGuaranteeOnlyToBalance(boolean balances) throws Exception {
    starve("root.queues=a,b,idle root.a.capacity=25 root.b.capacity=25 root.idle.capacity=50 "
            + "root.a.user-limit-factor=4 root.b.user-limit-factor=4",
        ON, MONITOR + "preemption-to-balance-queue-after-satisfied.enabled=" + balances);
    clock.run(60);
    assertEquals(balances ? 8 : 4, starved.held.size());
  }

  @ParameterizedTest
  @CsvSource({"false, false, 0", "true, false, 4", "true, true, 0"})
  void aPriorityPreemptsWithinAQueueOnlyWhereThatIsOn(boolean on, boolean exempt, int kills)
      throws Exception {
    boot(2, 8, TWO_CAPACITIES + "root.a.intra-queue-preemption.disable_preemption=" + exempt, ON,
        MONITOR + "intra-queue-preemption.enabled=" + on,
        YarnConfiguration.MAX_CLUSTER_LEVEL_APPLICATION_PRIORITY + "=1");
    clock = new StockPreemption(rig);
    hog = rig.start("a").want(100, 1);
    clock.run(3);
    ApplicationSubmissionContext urgent = rig.application("a");
    urgent.setPriority(Priority.newInstance(1));
    starved = rig.start(rig.submit(urgent, "another")).want(4, 1);
    clock.run(40);
    assertHeld(16 - kills, kills, kills);
  }

  @Test
  void aContainerRunsForItsLeastTimeAndKillsKeepToTheirRate() throws Exception {
    starve(TWO_CAPACITIES, ON, LmKnobs.PREFIX + "queue.root.a.min_run_ms=60000",
        LmKnobs.PREFIX + "queue.root.a.kills_per_min=3");
    clock.run(55);
    assertHeld(16, 0, 0);
    clock.run(50);
    assertHeld(13, 3, 3);
    clock.run(180);
    assertHeld(8, 8, 8);
  }

  @Test
  void hadoopsPolicyTakesOverWithAWarningOfItsOwn() throws Exception {
    starve(TWO_CAPACITIES, ON, MONITOR + "total_preemption_per_round=1",
        MONITOR + "natural_termination_factor=1");
    clock.run(12);
    bean.setEnabled(false);
    hog.warned.clear();
    clock.run(14);
    assertEquals(8, hog.warned.size());
    assertHeld(16, 0, 0);
    clock.run(10);
    assertHeld(8, 8, 8);
  }

  @Test
  void otherMonitorsCarryOn() throws Exception {
    starve(TWO_CAPACITIES, ON,
        POLICIES + ProportionalCapacityPreemptionPolicy.class.getName() + ","
            + OtherMonitor.class.getName());
    clock.run(25);
    assertHeld(8, 8, 8);
    int rounds = OtherMonitor.ROUNDS.get();
    rig.await("another round", () -> OtherMonitor.ROUNDS.get() > rounds);
  }

  @Test
  void aPreemptionPolicyWrittenInJavaLeavesAllToStock() throws Exception {
    boot(1, 8, TWO_CAPACITIES, ON, POLICIES + OwnPreemption.class.getName());
    assertEquals("stock", bean.getMode());
    assertContains(OwnPreemption.class.getName(), bean.getLastError());
    provokedFallbacks = 1;
  }

  /** Returns how many executors start, and after how many kills. */
  private int[] executorsAmongSmallTasks(Rig cluster) {
    StockPreemption time = new StockPreemption(cluster);
    cluster.addNodes(80, Rig.slots(8));
    SimMaster small = cluster.start("a").want(10_000, 1);
    time.run(3);
    SimMaster large = cluster.start("b").want(120, 4);
    time.run(180);
    return new int[] {large.held.size(), small.ended.size()};
  }

  /**
   * One kill frees too little, and the room must be kept on far more nodes than may be reserved.
   */
  @Test
  void largeExecutorsStartAmongSmallTasksAndNoKillIsWasted() throws Exception {
    String queues =
        "root.queues=a,b root.a.capacity=25 root.b.capacity=75 root.a.user-limit-factor=4";
    int[] stock;
    try (Rig other = new Rig(folder, queues, ON,
             YarnConfiguration.RM_SCHEDULER + "=" + CapacityScheduler.class.getName())) {
      stock = executorsAmongSmallTasks(other);
    }
    boot(0, 0, queues, ON);
    int[] leftmost = executorsAmongSmallTasks(rig);
    String figures = Arrays.toString(leftmost) + " against " + Arrays.toString(stock);
    assertTrue(leftmost[0] >= stock[0], figures);
    assertEquals(4 * leftmost[0], leftmost[1], figures);
  }
}
