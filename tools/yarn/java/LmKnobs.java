// SPDX-License-Identifier: Apache-2.0
package org.apache.hadoop.yarn.server.resourcemanager.scheduler.leftmost;

import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.UnaryOperator;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.yarn.api.records.QueueInfo;
import org.apache.hadoop.yarn.api.records.QueueState;
import org.apache.hadoop.yarn.exceptions.YarnRuntimeException;

/** From yarn-site.xml to the core's knobs, and back to Hadoop's terms. Context: any. */
public final class LmKnobs {
  public static final String PREFIX = "yarn.scheduler.leftmost.";

  /** The adapter's own properties. Every other one under PREFIX is a knob. */
  public static final String ENABLED = PREFIX + "enabled";
  public static final String SOCKET = PREFIX + "socket";
  public static final String SOCKET_GROUP = PREFIX + "socket-group";
  public static final String SYSCTL_FILE = PREFIX + "sysctl-file";
  public static final String STATE_DIR = PREFIX + "state-dir";
  public static final String LIBRARY = PREFIX + "library";
  public static final String FALLBACK = PREFIX + "fallback";
  public static final String AUDIT_INTERVAL = PREFIX + "audit-interval-ms";
  public static final String RECORD = PREFIX + "record";

  public static final String UPDATE_INTERVAL = "sched.update_interval_ms";
  public static final String GRANT_ON_ASK = "sched.grant_on_ask";

  private static final List<String> OWN = Arrays.asList(
      ENABLED, SOCKET, SOCKET_GROUP, SYSCTL_FILE, STATE_DIR, LIBRARY, FALLBACK, AUDIT_INTERVAL);

  /** Where the properties that imply knobs are. */
  private static final String[] HADOOPS = {
      "yarn.scheduler.", "yarn.resource-types.", "yarn.resourcemanager."};

  /** Hadoop takes any number where the core has bounds. */
  private static final long DAY_MS = 86_400_000;

  /** The operator's mistake, which stops startup as a bad allocation file does. */
  static final class Refused extends YarnRuntimeException {
    private static final long serialVersionUID = 1;

    Refused(String message) {
      super(message);
    }
  }

  private final LmCore core;

  LmKnobs(LmCore core) {
    this.core = core;
  }

  private static byte[] inSite(Configuration conf) {
    Map<String, String> knobs = new TreeMap<>(conf.getPropsWithPrefix(PREFIX));
    knobs.keySet().removeIf(
        name -> OWN.contains(PREFIX + name) || (PREFIX + name).startsWith(RECORD));
    knobs.replaceAll((name, value) -> value.trim());
    return LmText.pack(knobs);
  }

  /** The file's settings hide yarn-site.xml's. Throws IllegalStateException, naming the line. */
  void loadSaved(Configuration conf, String path, byte[] text) {
    core.loadSysctl(LmText.pack(path), text, inSite(conf));
  }

  void load(Configuration conf, byte[] live) {
    try {
      core.setKnobs(LmCore.LAYER_START, inSite(conf));
    } catch (IllegalStateException e) {
      throw new Refused("Bad property under " + PREFIX + "*: " + e.getMessage());
    }
    core.setKnobs(LmCore.LAYER_LIVE, live);
  }

  /** What Hadoop's own properties say. Any knob that the operator sets hides these. */
  Map<String, String> impliedBy(int scheduler, Configuration conf, Map<String, String> inEffect) {
    Map<String, String> properties = new TreeMap<>();
    for (String prefix : HADOOPS) {
      conf.getPropsWithPrefix(prefix).forEach(
          (name, value) -> properties.put(prefix + name, value));
    }
    properties.putAll(inEffect);
    return LmText.unpack(core.impliedKnobs(scheduler, LmText.pack(properties)));
  }

  /** Hadoop's thread runs the passes, and nothing would wake it again after a knob of 0. */
  long updateIntervalMs(long configured) {
    long ms = Long.parseLong(get(UPDATE_INTERVAL));
    return ms == 0 || ms == Math.min(configured, DAY_MS) ? configured : ms;
  }

  String get(String knob) {
    return LmText.text(core.knob(LmText.pack(knob)));
  }

  void setState(String queue, String state) {
    core.setKnobs(LmCore.LAYER_LIVE, LmText.pack(stateKnob(queue), state));
  }

  /** The strictest of its own and its ancestors'. The name is full, and need not exist yet. */
  QueueState state(String queue) {
    QueueState state = QueueState.RUNNING;
    String path = "";
    for (String name : queue.split("\\.")) {
      if (name.isEmpty() || !name.equals(name.trim())) {
        break; // Hadoop is about to refuse it, in its own words.
      }
      path = path.isEmpty() ? name : path + "." + name;
      String own = get(stateKnob(path));
      if (own.equals("stopped")) {
        return QueueState.STOPPED;
      }
      state = own.equals("draining") ? QueueState.DRAINING : state;
    }
    return state;
  }

  void showStates(QueueInfo info, UnaryOperator<String> fullName) {
    String queue = fullName.apply(info.getQueueName());
    if (queue != null && info.getQueueState() == QueueState.RUNNING) {
      info.setQueueState(state(queue));
    }
    info.getChildQueues().forEach(child -> showStates(child, fullName));
  }

  private static String stateKnob(String queue) {
    return "queue." + queue + ".state";
  }
}
