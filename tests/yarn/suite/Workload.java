// SPDX-License-Identifier: Apache-2.0
package org.apache.hadoop.yarn.server.resourcemanager.scheduler.fair;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.Stream;
import org.apache.hadoop.yarn.api.records.Resource;
import org.apache.hadoop.yarn.conf.YarnConfiguration;

/** A random cluster, its queues and its jobs. All of it follows from the seed. */
final class Workload {
  static final String LABEL = "gpu";

  /**
   * Jobs that arrive together, then knobs that are set until the next wave, and how long tasks work
   * before that one.
   */
  record Wave(List<SimJob.Plan> jobs, Map<String, String> knobs, int seconds) {}

  /** Odd seeds are for CapacityScheduler, and even ones for FairScheduler. */
  final boolean capacity;
  final boolean preempts;
  final int graceSeconds;

  /** In slots. The first few have the label. */
  final List<Integer> nodes = new ArrayList<>();
  final int labelled;
  final boolean exclusive;

  /** As a Rig takes them. */
  final StringBuilder queues = new StringBuilder();
  final List<String> settings = new ArrayList<>();
  final List<Wave> waves = new ArrayList<>();

  private final Random random;
  private final List<String> leaves = new ArrayList<>();
  private final int slots;

  Workload(long seed) {
    random = new Random(new Random(seed).nextLong());
    capacity = seed % 2 != 0;
    preempts = !oneIn(4);
    graceSeconds = pick(2, 5, 15);
    boolean mixed = oneIn(3);
    for (int count = 5 + random.nextInt(4); count > 0; count--) {
      nodes.add(mixed ? pick(4, 8, 8, 16) : 8);
    }
    slots = nodes.stream().mapToInt(size -> size).sum();
    labelled = capacity && oneIn(2) ? 2 : 0;
    exclusive = oneIn(3);
    settings.add(YarnConfiguration.MAX_CLUSTER_LEVEL_APPLICATION_PRIORITY + "=5");
    settings.add(YarnConfiguration.RM_SCHEDULER_MAXIMUM_ALLOCATION_VCORES + "=8");
    if (capacity) {
      configureCapacity();
    } else {
      configureFair();
    }
    Stream.generate(this::wave).limit(3).forEach(waves::add);
  }

  private boolean oneIn(int chances) {
    return random.nextInt(chances) == 0;
  }

  @SafeVarargs
  private <T> T pick(T... choices) {
    return choices[random.nextInt(choices.length)];
  }

  private void set(String property, Object value) {
    queues.append(property + "=" + value + " ");
  }

  private void configureCapacity() {
    String monitor = "yarn.resourcemanager.monitor.capacity.preemption.";
    settings.add(YarnConfiguration.RM_SCHEDULER_ENABLE_MONITORS + "=" + preempts);
    settings.add(monitor + "max_wait_before_kill=" + 1000 * graceSeconds);
    settings.add(monitor + "intra-queue-preemption.enabled=" + oneIn(4));
    if (oneIn(3)) {
      settings.add(monitor + "total_preemption_per_round=" + pick(0.2, 1.0));
      settings.add(monitor + "natural_termination_factor=1");
    }
    divideCapacity("root");
    if (labelled > 0) {
      set("root.accessible-node-labels." + LABEL + ".capacity", 100);
    }
    set("maximum-am-resource-percent", pick(0.1, 0.3, 0.5));
    if (oneIn(2)) {
      queues.append(RigTest.DOMINANT);
    }
  }

  private void divideCapacity(String parent) {
    Integer[] parts = pick(new Integer[] {50, 50}, new Integer[] {70, 30}, new Integer[] {20, 80},
        new Integer[] {40, 35, 25});
    // Hadoop's policy throws if two leaves have the same short name.
    String prefix = parent.replaceFirst("root\\.?", "");
    List<String> names =
        Stream.of("a", "b", "c").limit(parts.length).map(name -> prefix + name).toList();
    set(parent + ".queues", String.join(",", names));
    for (int i = 0; i < parts.length; i++) {
      String queue = parent + "." + names.get(i);
      set(queue + ".capacity", parts[i]);
      if (labelled > 0) {
        set(queue + ".accessible-node-labels." + LABEL + ".capacity",
            parts[(i + 1) % parts.length]);
      }
      if (oneIn(5)) {
        set(queue + ".maximum-capacity", Math.max(parts[i], 70));
      }
      if (oneIn(10)) {
        set(queue + ".disable_preemption", true);
      }
      if (parent.equals("root") && oneIn(4)) {
        divideCapacity(queue);
        continue;
      }
      leaves.add(queue);
      set(queue + ".ordering-policy", pick("fifo", "fair"));
      set(queue + ".user-limit-factor", pick(1, 2, 20, 20));
      set(queue + ".minimum-user-limit-percent", pick(100, 100, 50, 25));
    }
  }

  private void configureFair() {
    settings.add("yarn.scheduler.fair.preemption=" + preempts);
    settings.add("yarn.scheduler.fair.waitTimeBeforeKill=" + 1000 * graceSeconds);
    String policy = pick("fair", "drf");
    element("defaultQueueSchedulingPolicy", policy);
    element("defaultFairSharePreemptionTimeout", pick(1, 5));
    element("defaultMinSharePreemptionTimeout", pick(1, 5));
    element("defaultFairSharePreemptionThreshold", pick(0.5, 0.9));
    if (oneIn(3)) {
      element("userMaxAppsDefault", 2);
    }
    divideFair("root", policy);
  }

  private void element(String name, Object value) {
    queues.append("<" + name + ">" + value + "</" + name + ">");
  }

  private static String amount(int slots) {
    return 1024 * slots + " mb, " + slots + " vcores";
  }

  private void divideFair(String parent, String policy) {
    for (int i = 0, count = pick(2, 2, 3); i < count; i++) {
      String name = String.valueOf((char) ('a' + i));
      queues.append("<queue name='" + name + "'>");
      element("weight", pick(1, 1, 2, 4));
      if (oneIn(5)) {
        element("maxResources", amount(slots * 7 / 10));
      }
      if (oneIn(10)) {
        element("allowPreemptionFrom", false);
      }
      if (parent.equals("root") && oneIn(4)) {
        divideFair(parent + "." + name, policy);
      } else {
        leaves.add(parent + "." + name);
        element("schedulingPolicy", pick(policy, policy, policy, "fifo"));
        if (oneIn(4)) {
          element("minResources", amount(slots / 6));
        }
      }
      queues.append("</queue>");
    }
  }

  private String leaf() {
    return leaves.get(random.nextInt(leaves.size()));
  }

  private Wave wave() {
    List<SimJob.Plan> jobs = Stream.generate(this::job).limit(1 + random.nextInt(3)).toList();
    String[] knob = pick(new String[] {"weight", pick("0", "0.1", "1000")},
        new String[] {"state", "stopped"}, new String[] {"max_mb", "25%"},
        new String[] {"max_containers", "4"}, new String[] {"user_max", "0.2"});
    return new Wave(jobs, oneIn(2) ? Map.of("queue." + leaf() + "." + knob[0], knob[1]) : Map.of(),
        pick(0, 5, 15));
  }

  private SimJob.Plan job() {
    String label = labelled > 0 && oneIn(3) ? LABEL : "";
    List<SimJob.Stage> stages = Stream.generate(() -> stage(label.isEmpty() ? slots : 8 * labelled))
                                    .limit(pick(1, 1, 2))
                                    .toList();
    return new SimJob.Plan(
        leaf(), pick("ann", "bob", "cy"), pick(0, 0, 0, 3), pick(0, 1, 1, 2), label, stages);
  }

  private SimJob.Stage stage(int room) {
    int gigabytes = pick(1, 1, 1, 2, 2, 3, 4, 6, 8);
    int cores = oneIn(4) ? pick(1, 2) : gigabytes;
    double part = pick(0.1, 0.5, 1.0, 1.5);
    return new SimJob.Stage((int) Math.ceil(part * room / Math.max(gigabytes, cores)),
        Resource.newInstance(1024L * gigabytes, cores), pick(5, 10, 20));
  }

  @Override
  public String toString() {
    StringBuilder text = new StringBuilder("nodes " + nodes + ", " + labelled + " with a label"
        + (exclusive ? " that is exclusive\n" : "\n") + queues + "\n" + settings);
    for (Wave wave : waves) {
      wave.jobs.forEach(job -> text.append("\n  " + job));
      text.append("\nthen " + wave.knobs + ", and " + wave.seconds + " s of work");
    }
    return text.toString();
  }
}
