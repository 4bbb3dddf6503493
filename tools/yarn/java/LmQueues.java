// SPDX-License-Identifier: Apache-2.0
package org.apache.hadoop.yarn.server.resourcemanager.scheduler.leftmost;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashSet;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.Queue;

/**
 * Hands the core each queue's effective settings. Hadoop owns the files, and makes and sweeps
 * queues with no hook, so the settings are compared with those last pushed.
 */
final class LmQueues {
  /**
   * The queues' names, and their texts and words and the knobs, as LmCore.configure() takes them.
   */
  private static final class Settings {
    final List<String> names = new ArrayList<>();
    final Set<String> parents = new HashSet<>();
    final Set<String> leaves = new HashSet<>();
    final List<String> texts = new ArrayList<>();
    final LmWords words = new LmWords();
    final Map<String, String> knobs = new TreeMap<>();

    Settings(List<LmQueue> queues, Map<String, String> implied, LmHost host) {
      knobs.putAll(implied);
      host.addKnobs(knobs);
      for (LmQueue queue : queues) {
        if (queue.partition.isEmpty()) {
          names.add(queue.name);
          (queue.isParent() ? parents : leaves).add(queue.name);
        }
        queue.write(texts, words);
        queue.knobs.forEach((knob, value) -> knobs.put("queue." + queue.name + "." + knob, value));
      }
    }

    boolean same(Settings other) {
      return texts.equals(other.texts) && Arrays.equals(words.array, other.words.array)
          && knobs.equals(other.knobs);
    }
  }

  private final LmMirror mirror;

  /** Written under S. What was pushed, and the knobs that Hadoop's properties imply. */
  private volatile Settings pushed;
  private volatile Map<String, String> implied;

  /** S. Where that came from. */
  private final Set<Queue> known = Collections.newSetFromMap(new IdentityHashMap<>());
  private Object revision;
  private Configuration properties;

  LmQueues(LmMirror mirror) {
    this.mirror = mirror;
  }

  /** Context: any. */
  List<String> names() {
    return pushed.names;
  }

  boolean reloaded() {
    return mirror.host.revision() != revision;
  }

  /** Context: any. Without S it may see half a reload, which only leads to a push. */
  boolean differ(List<LmQueue> queues) {
    return !new Settings(queues, implied, mirror.host).same(pushed);
  }

  /** Returns the name of a queue that the core is sure to have. */
  String require(Queue queue) {
    if (!known.contains(queue) || reloaded()) {
      push();
      mirror.apps.releaseHeld();
    }
    return leafFor(queue);
  }

  /**
   * Its own name, if the core has that leaf. Stock may have accepted one that the core does not
   * take; a stand-in below the nearest parent keeps that parent's limits.
   */
  String leafFor(Queue queue) {
    String name = mirror.host.fullName(queue);
    if (pushed.leaves.contains(name)) {
      return name;
    }
    while (!pushed.parents.contains(name) || !LmQueue.isWithinLimits(name + LmQueue.UNLISTED)) {
      int dot = name.lastIndexOf('.');
      if (dot < 0) {
        break;
      }
      name = name.substring(0, dot);
    }
    return name + LmQueue.UNLISTED;
  }

  void push() {
    LmHost host = mirror.host;
    boolean reconfigured = host.properties() != properties;
    if (reconfigured) {
      properties = host.properties();
      implied = mirror.knobs.impliedBy(host.kind, properties, host.propertiesInEffect());
    }
    List<LmQueue> queues = host.queues();
    Settings settings = new Settings(queues, implied, mirror.host);
    // Hadoop may make a parent of the same name as a leaf in use, which the core would refuse.
    List<LmApp> displaced = new ArrayList<>();
    if (pushed != null && !Collections.disjoint(settings.parents, pushed.leaves)) {
      for (LmApp app : mirror.apps.all()) {
        if (settings.parents.contains(LmText.text(mirror.core.queueOf(app.id)))) {
          mirror.core.moveApp(app.id, LmText.pack("root" + LmQueue.UNLISTED));
          displaced.add(app);
        }
      }
    }
    if (reconfigured || !settings.same(pushed)) {
      mirror.core.configure(
          LmText.pack(settings.texts), settings.words.toArray(), LmText.pack(settings.knobs));
    }
    pushed = settings;
    displaced.forEach(
        app -> mirror.core.moveApp(app.id, LmText.pack(leafFor(app.attempt.getQueue()))));
    revision = host.revision();
    known.clear();
    queues.forEach(queue -> known.add(queue.hadoop));
  }
}
