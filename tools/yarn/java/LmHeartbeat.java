// SPDX-License-Identifier: Apache-2.0
package org.apache.hadoop.yarn.server.resourcemanager.scheduler.leftmost;

import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import org.apache.hadoop.yarn.api.records.ApplicationId;
import org.apache.hadoop.yarn.api.records.Resource;
import org.apache.hadoop.yarn.api.records.ResourceRequest;
import org.apache.hadoop.yarn.server.resourcemanager.RMContext;
import org.apache.hadoop.yarn.server.resourcemanager.rmcontainer.RMContainer;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.NodeType;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.SchedulerNode;
import org.apache.hadoop.yarn.server.scheduler.SchedulerRequestKey;
import org.apache.hadoop.yarn.util.resource.Resources;

/**
 * Asks the core what a node should run or an application may have, and enters the answer in
 * Hadoop's books.
 */
final class LmHeartbeat {
  /** Counts picks. Written under S, before the pick; masters read it without. */
  volatile int number = 1;

  private final LmMirror mirror;
  private final LmReservations reservations;

  /** The answer to the heartbeat in hand. A grant is known by the offset of its words. */
  private long[] words = new long[32 * LmCore.GRANT_WORDS];

  LmHeartbeat(LmMirror mirror) {
    this.mirror = mirror;
    reservations = new LmReservations(mirror);
  }

  void run(SchedulerNode hadoop) {
    LmNode node = mirror.nodes.get(hadoop.getNodeID());
    if (node == null) {
      return;
    }
    if (node.size != node.hadoop.getNumContainers()) {
      mirror.nodes.reconcile(node);
    }
    if (isRecovering()) {
      return;
    }
    mirror.nodes.isOpen(node);
    mirror.catchUp();
    mirror.tick();
    mirror.usage.report(node);
    mirror.constraints.judgeAgain(node);
    beat(node);
  }

  /** Grants what the application can have without a heartbeat. Returns whether there was any. */
  boolean grantNow(ApplicationId name) {
    LmApp app = mirror.apps.get(name);
    if (app == null || isRecovering()) {
      return false;
    }
    mirror.catchUp();
    mirror.tick();
    number++;
    int end = mirror.core.grantNow(app.id) * LmCore.GRANT_WORDS;
    if (end > 0) {
      read(end);
      commitAll(end);
    }
    return end > 0;
  }

  /** Nodes may yet report containers that were running before the restart. */
  private boolean isRecovering() {
    RMContext context = mirror.host.context();
    return context.isWorkPreservingRecoveryEnabled()
        && !context.isSchedulerReadyForAllocatingContainers();
  }

  /** A reservation may follow the grants, which end at that offset. */
  private void read(int end) {
    if (words.length <= end) {
      words = new long[2 * end];
    }
    mirror.core.readBeat(words);
  }

  private void beat(LmNode node) {
    number++;
    int answer = mirror.core.heartbeat(node.id);
    int end = answer / 2 * LmCore.GRANT_WORDS;
    boolean reserved = answer % 2 != 0;
    if (answer != 0) {
      read(end);
    }
    if (!reserved) {
      reservations.clear(node);
    }
    if (end > 0) {
      commitAll(end);
    }
    if (reserved) {
      reservations.show(node, words, end);
    }
  }

  /** Each grant names its node, which need not be the one that beats. */
  private void commitAll(int end) {
    for (int first = 0; first < end;) {
      int last = endOfUnit(first, end);
      LmApp app = mirror.apps.get(words[first + LmCore.GRANT_APP]);
      app.lock.lock();
      try {
        commitUnit(app, first, last);
      } finally {
        app.lock.unlock();
      }
      first = last;
    }
    mirror.asks.copyStale();
    mirror.host.committed();
  }

  private boolean has(int grant, int flag) {
    return (words[grant + LmCore.GRANT_FLAGS] & flag) != 0;
  }

  /** A unit is committed whole or not at all: one grant, or a gang. */
  private int endOfUnit(int first, int end) {
    int next = first + LmCore.GRANT_WORDS;
    while (next < end && inGang(first) && inGang(next)
        && words[next + LmCore.GRANT_APP] == words[first + LmCore.GRANT_APP]) {
      next += LmCore.GRANT_WORDS;
    }
    return next;
  }

  private boolean inGang(int grant) {
    return has(grant, LmCore.CONTAINER_GANG) && !has(grant, LmCore.CONTAINER_GROWN);
  }

  /** Context: A. Asks change outside S, so the core may have answered one that is no more. */
  private void commitUnit(LmApp app, int first, int last) {
    LmNode node = node(first);
    for (int grant = first; grant < last; grant += LmCore.GRANT_WORDS) {
      // Hadoop grants nothing on a reserved node. Its next heartbeat shows any that remains.
      reservations.clear(node(grant));
    }
    if (has(first, LmCore.CONTAINER_GROWN)) {
      mirror.growth.commit(app, node, words[first + LmCore.GRANT_CONTAINER]);
      return;
    }
    boolean allowed = inGang(first) ? allowsGang(app, first, last) : allows(app, node, first);
    if (allowed) {
      for (int grant = first; grant < last; grant += LmCore.GRANT_WORDS) {
        commit(app, node(grant), grant);
      }
      if (inGang(first)) {
        mirror.supervisor.startedGangs.add(app.attempt);
      }
    } else {
      mirror.core.takeBack(words[first + LmCore.GRANT_CONTAINER]);
      mirror.supervisor.takenBack.incrementAndGet();
      mirror.constraints.judgeAgain(node);
    }
    for (int grant = first; grant < last; grant += LmCore.GRANT_WORDS) {
      if (!allowed || app.askedInBeat == number) {
        mirror.asks.markStale(app, key(app, grant));
      }
    }
  }

  private LmNode node(int grant) {
    return mirror.nodes.get(words[grant + LmCore.GRANT_NODE]);
  }

  private SchedulerRequestKey key(LmApp app, int grant) {
    return app.key(
        (int) words[grant + LmCore.GRANT_PRIORITY], words[grant + LmCore.GRANT_ALLOCATION]);
  }

  private NodeType type(int grant) {
    switch ((int) words[grant + LmCore.GRANT_LOCALITY]) {
      case LmCore.NODE_LOCAL:
        return NodeType.NODE_LOCAL;
      case LmCore.RACK_LOCAL:
        return NodeType.RACK_LOCAL;
      default:
        return NodeType.OFF_SWITCH;
    }
  }

  /** Hadoop's books check next to nothing, so everything is checked here. */
  private boolean allows(LmApp app, LmNode node, int grant) {
    SchedulerRequestKey key = key(app, grant);
    ResourceRequest anywhere = app.counts(key).get(ResourceRequest.ANY);
    return anywhere != null && !app.attempt.isStopped() && mirror.nodes.isOpen(node)
        && has(grant, LmCore.CONTAINER_MASTER) == app.needsMaster()
        && !(app.needsMaster() && mirror.supervisor.askingForMaster.contains(app.attempt))
        && LmWords.same(
            mirror.host.counted(anywhere.getCapability()), words, grant + LmCore.GRANT_SIZE)
        && mirror.host.fits(anywhere.getCapability(), node.hadoop)
        && (key.getContainerToUpdate() != null
            || (mirror.partitions.admits(node, app.partition(key))
                && app.isAsked(key, type(grant), node)))
        && !((app.choosy || app.needsMaster()) && refuses(app, node));
  }

  private boolean refuses(LmApp app, LmNode node) {
    String host = node.hadoop.getNodeName();
    String rack = node.hadoop.getRackName();
    if (!app.attempt.isPlaceBlacklisted(host) && !app.attempt.isPlaceBlacklisted(rack)) {
      return false;
    }
    mirror.asks.copyBlacklist(app, Arrays.asList(host, rack));
    return true;
  }

  /** Each member must be allowed, and together they must fit the counts and the nodes. */
  private boolean allowsGang(LmApp app, int first, int last) {
    Map<SchedulerRequestKey, Integer> wanted = new HashMap<>();
    Map<LmNode, Resource> needed = new HashMap<>();
    for (int grant = first; grant < last; grant += LmCore.GRANT_WORDS) {
      LmNode node = node(grant);
      SchedulerRequestKey key = key(app, grant);
      Resource size = LmWords.resource(words, grant + LmCore.GRANT_SIZE);
      if (!allows(app, node, grant)
          || wanted.merge(key, 1, Integer::sum) > app.attempt.getOutstandingAsksCount(key)
          || !mirror.host.fits(needed.merge(node, size, Resources::add), node.hadoop)) {
        return false;
      }
    }
    return true;
  }

  private void commit(LmApp app, LmNode node, int grant) {
    SchedulerRequestKey key = key(app, grant);
    NodeType type = type(grant);
    boolean update = key.getContainerToUpdate() != null;
    if ((update || inGang(grant)) && !app.isAsked(key, type, node)) {
      // An earlier member has used up the place's count, or the ask names the host without a port.
      type = NodeType.OFF_SWITCH;
      mirror.asks.markStale(app, key);
    }
    Resource size = app.counts(key).get(ResourceRequest.ANY).getCapability();
    RMContainer container = mirror.host.commit(app.attempt, node.hadoop, key, type, size);
    node.add(container, words[grant + LmCore.GRANT_CONTAINER]);
    mirror.asks.checkMasterRuns(app);
    if (update) {
      mirror.resizes.apply(app.attempt);
      mirror.growth.book(node, app.attempt.getRMContainer(key.getContainerToUpdate()));
      mirror.asks.markStale(app, key);
    }
  }
}
