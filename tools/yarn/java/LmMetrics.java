// SPDX-License-Identifier: Apache-2.0
package org.apache.hadoop.yarn.server.resourcemanager.scheduler.leftmost;

import org.apache.hadoop.metrics2.MetricsCollector;
import org.apache.hadoop.metrics2.MetricsException;
import org.apache.hadoop.metrics2.MetricsInfo;
import org.apache.hadoop.metrics2.MetricsRecordBuilder;
import org.apache.hadoop.metrics2.MetricsSource;
import org.apache.hadoop.metrics2.lib.DefaultMetricsSystem;
import org.apache.hadoop.metrics2.lib.Interns;
import org.apache.hadoop.yarn.api.records.QueueState;

/**
 * Hands leftmost's figures to Hadoop's metrics system, and so to JMX and every sink: one record for
 * the scheduler, and one for each queue. Context: any.
 */
final class LmMetrics implements MetricsSource {
  private static final String NAME = "LeftmostMetrics";
  private static final MetricsInfo QUEUE_RECORD =
      Interns.info("LeftmostQueueMetrics", "A queue, as leftmost sees it");

  /** In the order of enum lm_locality. */
  private static final String[] LOCALITIES = {"NodeLocal", "RackLocal", "OffRack", "NoPreference"};

  private final LmSupervisor supervisor;
  private volatile boolean registered;

  LmMetrics(LmSupervisor supervisor) {
    this.supervisor = supervisor;
  }

  void register() {
    try {
      DefaultMetricsSystem.instance().register(NAME, "The leftmost scheduler", this);
      registered = true;
    } catch (MetricsException e) {
      LmHost.LOG.warn("leftmost cannot register {}: {}", NAME, e.toString());
    }
  }

  void unregister() {
    if (registered) {
      registered = false;
      DefaultMetricsSystem.instance().unregisterSource(NAME);
    }
  }

  @Override
  public void getMetrics(MetricsCollector collector, boolean all) {
    boolean enabled = supervisor.isEnabled();
    MetricsRecordBuilder record = collector.addRecord(NAME).setContext("yarn");
    record.tag(Interns.info("Mode", "Who decides"), enabled ? "leftmost" : "stock")
        .addGauge(Interns.info("Enabled", "1 while leftmost decides"), enabled ? 1 : 0)
        .addGauge(Interns.info("ReloadFailed", "1 if the last reload failed"),
            supervisor.reloadError().isEmpty() ? 0 : 1)
        .addCounter(
            Interns.info("Audits", "Comparisons with Hadoop's books"), supervisor.audits.get())
        .addCounter(
            Interns.info("Rebuilds", "Audits that found a difference"), supervisor.rebuilds.get())
        .addCounter(Interns.info("Fallbacks", "Falls back to stock"), supervisor.fallbacks.get())
        .addCounter(Interns.info("TakenBack", "Grants undone"), supervisor.takenBack.get());
    supervisor.run(mirror -> {
      addTotals(mirror, record);
      mirror.queues.names().forEach(queue -> addQueue(mirror, queue, collector));
    });
  }

  private static void addTotals(LmMirror mirror, MetricsRecordBuilder record) {
    long[] totals = new long[LmCore.TOTAL_WORDS];
    mirror.core.totals(totals);
    record.addGauge(Interns.info("NativeBytes", "The core's memory"), totals[LmCore.TOTAL_BYTES])
        .addGauge(Interns.info("WaitingGangs", "Gangs yet to start"), totals[LmCore.TOTAL_GANGS])
        .addCounter(Interns.info("Preempted", "Containers that the core has preempted"),
            totals[LmCore.TOTAL_PREEMPTED]);
    record
        .addGauge(Interns.info("MeasuredAskedMB", "Held on the nodes that report their use"),
            totals[LmCore.TOTAL_ASKED_MB])
        .addGauge(Interns.info("MeasuredUsedMB", "Really used there"), totals[LmCore.TOTAL_USED_MB])
        .addGauge(Interns.info("ExtraMB", "Added by overcommit"), totals[LmCore.TOTAL_EXTRA_MB])
        .addGauge(Interns.info("ExtraVCores", "Likewise"), totals[LmCore.TOTAL_EXTRA_VCORES])
        .addGauge(Interns.info("RestingNodes", "After failing tasks"), totals[LmCore.TOTAL_RESTING])
        .addGauge(Interns.info("SaturatedNodes", "Really short of processors or memory"),
            totals[LmCore.TOTAL_SATURATED])
        .addCounter(Interns.info("Reclaimed", "Containers killed on extra room"),
            totals[LmCore.TOTAL_RECLAIMED]);
    for (int i = 0; i < LOCALITIES.length; i++) {
      record.addCounter(Interns.info("Grants" + LOCALITIES[i], "Grants of this locality"),
          totals[LmCore.TOTAL_GRANTS + i]);
    }
  }

  private static void addQueue(LmMirror mirror, String queue, MetricsCollector collector) {
    QueueState state = mirror.knobs.state(queue);
    collector.addRecord(QUEUE_RECORD)
        .setContext("yarn")
        .tag(Interns.info("Queue", "Its full name"), queue)
        .addGauge(Interns.info("Draining", "1 if it only admits nothing"),
            state == QueueState.DRAINING ? 1 : 0)
        .addGauge(Interns.info("Stopped", "1 if it is also granted nothing"),
            state == QueueState.STOPPED ? 1 : 0)
        .addGauge(Interns.info("LongestWaitMs",
                      "The longest that an application in a leaf has gone without a grant"),
            mirror.pass.longestWaits.getOrDefault(queue, 0L));
  }
}
