// SPDX-License-Identifier: Apache-2.0
package org.apache.hadoop.yarn.server.resourcemanager.scheduler.fair;

import static org.junit.jupiter.api.Assertions.assertEquals;

import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.apache.hadoop.yarn.api.records.ResourceRequest;
import org.apache.hadoop.yarn.conf.YarnConfiguration;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.capacity.CapacityScheduler;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.capacity.LeftmostCapacityScheduler;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.leftmost.LmKnobs;
import org.apache.hadoop.yarn.util.YarnVersionInfo;
import org.apache.hadoop.yarn.util.resource.DefaultResourceCalculator;
import org.apache.hadoop.yarn.util.resource.DominantResourceCalculator;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Random queues and backlogs end alike under CapacityScheduler and under leftmost. */
class EquivalenceTest {
  private static final int NODES = 25;
  private static final int SLOTS = 8;
  private static final String LABEL = "gpu";
  private static final String[] USERS = {"ann", "bob", "cy"};

  /** Of a queue's or a user's slots: two containers, or 2% of the cluster. */
  private static final double TOLERANCE = Math.max(2, 0.02 * NODES * SLOTS);

  private record Backlog(String queue, String user, int tasks, String label) {}

  @TempDir Path folder;

  private Random random;
  private boolean weights;

  /** As many nodes again have an exclusive label, which the queues divide in other parts. */
  private boolean labelled;
  private final StringBuilder queues = new StringBuilder();
  private final List<Backlog> backlogs = new ArrayList<>();

  static LongStream seeds() {
    long first = Long.getLong("leftmost.seed", 1);
    return LongStream.range(first, first + Long.getLong("leftmost.runs", 6));
  }

  private void set(String queue, String property, Object value) {
    queues.append(queue + "." + property + "=" + value + " ");
  }

  private <T> T pick(List<T> choices) {
    return choices.get(random.nextInt(choices.size()));
  }

  /** The slots are what the queue is guaranteed. */
  private void divide(String parent, int depth, int slots, boolean absolute) {
    int count = 2 + random.nextInt(2);
    List<String> names = IntStream.range(0, count).mapToObj(i -> "q" + depth + i).toList();
    boolean ranked = random.nextInt(5) == 0;
    set(parent, "queues", String.join(",", names));
    set(parent, "ordering-policy", ranked ? "priority-utilization" : "utilization");
    int left = 100;
    for (int i = 0; i < count; i++) {
      String queue = parent + "." + names.get(i);
      int percent = i == count - 1 ? left : 15 + 5 * random.nextInt(6);
      int own = slots * percent / 100;
      left -= percent;
      set(queue, "capacity", absolute ? amount(own) : percent + (weights ? "w" : ""));
      if (labelled) {
        set(parent + "." + names.get((i + 1) % count), onLabel("capacity"),
            percent + (weights ? "w" : ""));
        set(parent + "." + names.get((i + 1) % count), onLabel("maximum-capacity"),
            pick(List.of(100, 100, Math.max(percent, 60))));
      }
      set(queue, "priority", random.nextInt(3));
      if (random.nextInt(3) == 0 && (!absolute || depth == 1)) {
        int most = percent + random.nextInt(101 - percent);
        set(queue, "maximum-capacity", absolute ? amount(slots * most / 100) : most);
      }
      if (depth == 0 && random.nextBoolean()) {
        divide(queue, 1, own, absolute);
      } else {
        fill(queue);
      }
    }
  }

  private static String onLabel(String property) {
    return "accessible-node-labels." + LABEL + "." + property;
  }

  private static String amount(int slots) {
    return "[memory=" + 1024 * slots + ",vcores=" + slots + "]";
  }

  private void fill(String leaf) {
    set(leaf, "ordering-policy", pick(List.of("fifo", "fair")));
    set(leaf, "user-limit-factor", pick(List.of(0.5, 1.0, 2.0, 100.0)));
    int percent = pick(List.of(100, 100, 50, 25));
    double weight = pick(List.of(1.0, 1.0, 0.5));
    set(leaf, "minimum-user-limit-percent", percent);
    set(leaf, "user-settings.ann.weight", weight);
    // Where users divide a leaf, stock keeps a part idle for each that asks under another label.
    boolean divided = percent < 100 || weight < 1;
    boolean allOnLabel = random.nextBoolean();
    for (int apps = random.nextInt(5); apps > 0; apps--) {
      backlogs.add(new Backlog(leaf, pick(List.of(USERS)), pick(List.of(5, 20, 1000, 1000)),
          labelled && (divided ? allOnLabel : random.nextBoolean()) ? LABEL : ""));
    }
  }

  /** The slots that each queue, and each user in it, holds once nothing more is granted. */
  private Map<String, Integer> holdings(Class<?> scheduler) throws IOException {
    try (
        Rig rig = new Rig(folder, queues.toString(),
            YarnConfiguration.RM_SCHEDULER + "=" + scheduler.getName(), LmKnobs.FALLBACK + "=false",
            // No task ends, so all must have asked before the first is granted.
            LmKnobs.PREFIX + LmKnobs.GRANT_ON_ASK + "=0", LmKnobs.AUDIT_INTERVAL + "=0",
            YarnConfiguration.NODE_LABELS_ENABLED + "=" + labelled,
            YarnConfiguration.FS_NODE_LABELS_STORE_ROOT_DIR + "="
                + folder.resolve(scheduler.getSimpleName()).toUri())) {
      rig.addNodes(labelled ? 2 * NODES : NODES, Rig.slots(SLOTS));
      if (labelled) {
        rig.addLabel(LABEL, true);
        for (int node = 0; node < NODES; node++) {
          rig.label(node, LABEL);
        }
      }
      for (Backlog backlog : backlogs) {
        SimMaster master = rig.start(rig.submit(rig.application(backlog.queue), backlog.user));
        master.ask(1, ResourceRequest.ANY, Rig.slots(1), backlog.tasks)
            .setNodeLabelExpression(backlog.label);
        master.call();
      }
      rig.run(3 * SLOTS);
      if (scheduler != CapacityScheduler.class) {
        assertEquals("", rig.supervisor().lastError());
      }
      Map<String, Integer> holdings = new TreeMap<>();
      for (int i = 0; i < backlogs.size(); i++) {
        Backlog backlog = backlogs.get(i);
        String queue = backlog.queue + "/" + backlog.label;
        for (String holder : List.of(queue, backlog.user + " in " + queue)) {
          holdings.merge(holder, rig.masters.get(i).held.size(), Integer::sum);
        }
      }
      return holdings;
    }
  }

  @ParameterizedTest
  @MethodSource("seeds")
  void eachQueueAndUserHoldsTheSame(long seed) throws IOException {
    random = new Random(new Random(seed).nextLong());
    int form = random.nextInt(3);
    // Hadoop 3.3 has no weights.
    weights = form == 0 && !YarnVersionInfo.getVersion().startsWith("3.3.");
    labelled = form != 1 && seed % 2 == 0;
    if (labelled) {
      set("root", onLabel("capacity"), 100);
    }
    divide("root", 0, NODES * SLOTS, form == 1);
    queues.append("resource-calculator="
        + pick(List.of(DefaultResourceCalculator.class, DominantResourceCalculator.class))
              .getName());
    Map<String, Integer> stock = holdings(CapacityScheduler.class);
    Map<String, Integer> leftmost = holdings(LeftmostCapacityScheduler.class);
    stock.forEach(
        (holder, slots)
            -> assertEquals(slots, leftmost.get(holder), TOLERANCE,
                () -> holder + "\n" + stock + "\n" + leftmost + "\n" + queues + "\n" + backlogs));
  }
}
