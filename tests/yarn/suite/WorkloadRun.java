// SPDX-License-Identifier: Apache-2.0
package org.apache.hadoop.yarn.server.resourcemanager.scheduler.fair;

import static org.junit.jupiter.api.Assertions.assertEquals;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.IntStream;
import org.apache.hadoop.yarn.conf.YarnConfiguration;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.capacity.CapacityScheduler;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.leftmost.Inside;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.leftmost.LmKnobs;

/**
 * One workload under one scheduler. After each wave of jobs comes a lull, in which no task gets any
 * nearer to its end. Room then changes hands only by kills, so they must stop, and what they have
 * won can be counted. After the last wave the jobs run to their ends.
 */
final class WorkloadRun {
  /** Past the wait before a kill: more than any timeout, and than stock takes to look again. */
  private static final int QUIET_SECONDS = 20;

  private static final int LONGEST_LULL_SECONDS = 400;

  /** With no task finished for this long, none will. */
  private static final int STALL_SECONDS = 100;

  /** In the lulls: containers killed, and the slots that jobs gained from the first kill on. */
  long kills;
  long won;
  boolean killsStop = true;

  /** By the job's number, with its diagnostics. */
  final Map<Integer, String> unfinished = new TreeMap<>();

  /** What each job held whenever that changed, for the report of a failure. */
  final StringBuilder history = new StringBuilder();

  private final Workload workload;
  private final boolean stock;
  private final List<SimJob> jobs = new ArrayList<>();
  private final Rig rig;
  private final StockPreemption clock;
  private List<Long> holdings = List.of();
  private int seconds;

  WorkloadRun(Workload workload, boolean stock, Path parent) throws IOException {
    this.workload = workload;
    this.stock = stock;
    rig = boot(Files.createTempDirectory(parent, "run"));
    try (rig) {
      clock = new StockPreemption(rig);
      addNodes();
      for (Workload.Wave wave : workload.waves) {
        run(wave);
      }
      finish();
      if (!stock) {
        assertEquals("", rig.supervisor().audit() + rig.supervisor().lastError());
      }
    }
  }

  private Rig boot(Path folder) throws IOException {
    List<String> settings = new ArrayList<>(workload.settings);
    settings.add(LmKnobs.FALLBACK + "=false");
    settings.add(LmKnobs.AUDIT_INTERVAL + "=0");
    settings.add(YarnConfiguration.NODE_LABELS_ENABLED + "=" + (workload.labelled > 0));
    settings.add(YarnConfiguration.FS_NODE_LABELS_STORE_ROOT_DIR + "=" + folder.toUri());
    if (stock) {
      settings.add(YarnConfiguration.RM_SCHEDULER + "="
          + (workload.capacity ? CapacityScheduler.class : FairScheduler.class).getName());
    }
    return new Rig(folder, workload.queues.toString(), settings.toArray(String[] ::new));
  }

  private void addNodes() throws IOException {
    workload.nodes.forEach(slots -> rig.addNodes(1, Rig.slots(slots)));
    if (workload.labelled > 0) {
      rig.addLabel(Workload.LABEL, workload.exclusive);
    }
    for (int node = 0; node < workload.labelled; node++) {
      rig.label(node, Workload.LABEL);
    }
  }

  /** Stock has no knobs. */
  private void run(Workload.Wave wave) {
    wave.jobs().forEach(plan -> jobs.add(new SimJob(rig, plan)));
    Map<String, String> before = new HashMap<>();
    for (String knob : stock ? Set.<String>of() : wave.knobs().keySet()) {
      before.put(knob, Inside.knob(rig.supervisor(), knob));
      Inside.setKnob(rig.supervisor(), knob, wave.knobs().get(knob));
    }
    history.append("\na lull");
    lull();
    history.append("\nwork");
    for (int i = 0; i < wave.seconds(); i++) {
      second(true);
    }
    before.forEach((knob, value) -> Inside.setKnob(rig.supervisor(), knob, value));
  }

  private int killed() {
    return jobs.stream().mapToInt(SimJob::kills).sum();
  }

  private void second(boolean working) {
    clock.run(1);
    jobs.forEach(job -> job.step(working));
    seconds++;
    List<Long> now = jobs.stream().map(SimJob::slots).toList();
    if (!now.equals(holdings)) {
      holdings = now;
      history.append("\n  " + seconds + " s: " + holdings + " after " + killed() + " kills");
    }
  }

  private void lull() {
    int quiet = workload.preempts ? workload.graceSeconds + QUIET_SECONDS : 5;
    int atStart = killed();
    int last = atStart;
    List<Long> beforeKills = List.of();
    for (int i = 0, lastKill = 0; i - lastKill < quiet; i++) {
      if (i == LONGEST_LULL_SECONDS) {
        killsStop = false;
        break;
      }
      if (last == atStart) {
        beforeKills = jobs.stream().map(SimJob::slots).toList();
      }
      second(false);
      int now = killed();
      lastKill = now == last ? lastKill : i;
      last = now;
    }
    kills += last - atStart;
    for (int i = 0; last > atStart && i < jobs.size(); i++) {
      won += Math.max(0, holdings.get(i) - beforeKills.get(i));
    }
  }

  private void finish() {
    int done = 0;
    for (int idle = 0; idle < STALL_SECONDS && !jobs.stream().allMatch(SimJob::isDone); idle++) {
      second(true);
      int now = jobs.stream().mapToInt(job -> job.tasksDone).sum();
      idle = now == done ? idle : 0;
      done = now;
    }
    IntStream.range(0, jobs.size())
        .filter(i -> !jobs.get(i).isDone())
        .forEach(i -> unfinished.put(i, jobs.get(i).app.getCurrentAppAttempt().getDiagnostics()));
  }

  @Override
  public String toString() {
    return kills + " kills won " + won + " slots" + (killsStop ? "" : " and went on") + ", "
        + unfinished.size() + " of " + jobs.size() + " jobs unfinished at " + seconds + " s";
  }
}
