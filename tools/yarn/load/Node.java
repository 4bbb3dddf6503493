// SPDX-License-Identifier: Apache-2.0
package leftmost.load;

import java.io.IOException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;
import org.apache.hadoop.yarn.api.records.ContainerExitStatus;
import org.apache.hadoop.yarn.api.records.ContainerId;
import org.apache.hadoop.yarn.api.records.ContainerState;
import org.apache.hadoop.yarn.api.records.ContainerStatus;
import org.apache.hadoop.yarn.api.records.NodeId;
import org.apache.hadoop.yarn.api.records.Resource;
import org.apache.hadoop.yarn.exceptions.YarnException;
import org.apache.hadoop.yarn.server.api.protocolrecords.NodeHeartbeatRequest;
import org.apache.hadoop.yarn.server.api.protocolrecords.NodeHeartbeatResponse;
import org.apache.hadoop.yarn.server.api.protocolrecords.RegisterNodeManagerRequest;
import org.apache.hadoop.yarn.server.api.protocolrecords.RegisterNodeManagerResponse;
import org.apache.hadoop.yarn.server.api.records.MasterKey;
import org.apache.hadoop.yarn.server.api.records.NodeAction;
import org.apache.hadoop.yarn.server.api.records.NodeHealthStatus;
import org.apache.hadoop.yarn.server.api.records.NodeStatus;
import org.apache.hadoop.yarn.util.YarnVersionInfo;
import org.apache.hadoop.yarn.util.resource.Resources;

/**
 * A NodeManager that runs nothing. Like a real one, it lists every container in each heartbeat, and
 * sends an extra one when a container ends.
 */
final class Node implements Pace.Actor {
  /** Nothing listens there: a master launches a container by calling start(). */
  private static final int PORT = 1;

  final NodeId id;
  final Resource capacity;

  /** Set once, before the node is in a Layout. */
  String rack;

  private final Load load;

  /** Held for a heartbeat. It guards the rest of these. */
  private final Lock beating = new ReentrantLock();
  private long instance;
  private int responseId;
  private MasterKey containerKey;
  private MasterKey nodeKey;

  /** Guarded by this. */
  private final Map<ContainerId, Grant> running = new LinkedHashMap<>();
  private final Resource used = Resource.newInstance(0, 0);
  private final SplittableRandom random;
  private long started;

  Node(Load load, int index, Resource capacity, SplittableRandom random) {
    this.load = load;
    this.capacity = capacity;
    this.random = random;
    id = NodeId.newInstance(Topology.host(index), PORT);
  }

  long slots() {
    return Math.min(
        capacity.getMemorySize() / Job.TASK_SIZE.getMemorySize(), capacity.getVirtualCores());
  }

  void register() throws IOException, YarnException {
    RegisterNodeManagerRequest request = RegisterNodeManagerRequest.newInstance(id, PORT, capacity,
        YarnVersionInfo.getVersion(), Collections.emptyList(), Collections.emptyList());
    responseId = 0;
    request.setNodeStatus(status(Collections.emptyList()));
    RegisterNodeManagerResponse reply = load.link.tracker.registerNodeManager(request);
    obey(reply.getNodeAction(), reply.getDiagnosticsMessage());
    if (reply.getRMIdentifier() == instance) {
      load.books.error("the ResourceManager has lost node " + id);
    }
    instance = reply.getRMIdentifier();
    load.books.heardFrom(instance);
    containerKey = reply.getContainerTokenMasterKey();
    nodeKey = reply.getNMTokenMasterKey();
  }

  private void obey(NodeAction action, String why) {
    if (action == NodeAction.SHUTDOWN) {
      throw new Failure("the ResourceManager refuses node " + id + ": " + why);
    }
  }

  synchronized void start(Grant grant, long nowNs) {
    // The first tasks are found part-way through, or they would all end together.
    double part = started++ < slots() ? random.nextDouble() : 1;
    grant.endsNs = nowNs + (long) (part * grant.task.length * load.pace.roundNs);
    running.put(grant.id, grant);
    load.pace.extra(grant.endsNs, dueNs -> reportEnd(grant));
    Resources.addTo(used, grant.size);
    load.usage.hold(grant, Math.min(nowNs - grant.madeNs, load.pace.roundNs));
    if (used.getMemorySize() > capacity.getMemorySize()
        || (load.countsVcores && used.getVirtualCores() > capacity.getVirtualCores())) {
      load.books.suspect(Console.format("node %s is over-committed by %s: it holds %s of %s", id,
                             grant.id, used, capacity),
          new ArrayList<>(running.values()));
    }
  }

  synchronized int containers() {
    return running.size();
  }

  synchronized long usedMb() {
    return used.getMemorySize();
  }

  @Override
  public void turn(long dueNs) throws IOException, YarnException {
    if (load.options.ping) {
      load.link.ping();
    } else {
      beating.lock();
      try {
        beat();
      } finally {
        beating.unlock();
      }
    }
    load.tally.heartbeat(System.nanoTime() - dueNs);
  }

  /** An end that comes during a heartbeat waits for the next, so that no thread is held up. */
  private void reportEnd(Grant grant) throws IOException, YarnException {
    if (!grant.finished && !grant.killed && !load.frozen && beating.tryLock()) {
      try {
        beat();
      } finally {
        beating.unlock();
      }
    }
  }

  private void beat() throws IOException, YarnException {
    NodeHeartbeatResponse reply = load.link.tracker.nodeHeartbeat(
        NodeHeartbeatRequest.newInstance(status(report()), containerKey, nodeKey, null));
    obey(reply.getNodeAction(), reply.getDiagnosticsMessage());
    if (reply.getNodeAction() == NodeAction.RESYNC) {
      forget();
      register();
      return;
    }
    responseId = reply.getResponseId();
    if (reply.getContainerTokenMasterKey() != null) {
      containerKey = reply.getContainerTokenMasterKey();
    }
    if (reply.getNMTokenMasterKey() != null) {
      nodeKey = reply.getNMTokenMasterKey();
    }
    reply.getContainersToCleanup().forEach(this::kill);
  }

  private NodeStatus status(List<ContainerStatus> containers) {
    return NodeStatus.newInstance(id, responseId, containers, Collections.emptyList(),
        NodeHealthStatus.newInstance(true, Claim.MARK, System.currentTimeMillis()), null, null,
        null);
  }

  private synchronized List<ContainerStatus> report() {
    long nowNs = System.nanoTime();
    List<ContainerStatus> statuses = new ArrayList<>();
    for (Grant grant : new ArrayList<>(running.values())) {
      ContainerState state = ContainerState.COMPLETE;
      int exit = ContainerExitStatus.SUCCESS;
      if (grant.killed) {
        exit = ContainerExitStatus.KILLED_BY_RESOURCEMANAGER;
        remove(grant, 0);
      } else if (nowNs - grant.endsNs >= 0 && !load.frozen) {
        grant.finished = true;
        remove(grant, Math.max(nowNs - grant.endsNs - load.pace.roundNs, 0));
      } else {
        state = ContainerState.RUNNING;
        exit = ContainerExitStatus.INVALID;
      }
      ContainerStatus status = ContainerStatus.newInstance(grant.id, state, "", exit);
      status.setCapability(grant.size);
      statuses.add(status);
    }
    return statuses;
  }

  private synchronized void kill(ContainerId container) {
    Grant grant = running.get(container);
    if (grant != null) {
      grant.killed = true;
    }
  }

  private synchronized void forget() {
    new ArrayList<>(running.values()).forEach(grant -> remove(grant, 0));
  }

  private void remove(Grant grant, long lateNs) {
    running.remove(grant.id);
    Resources.subtractFrom(used, grant.size);
    load.usage.free(grant, lateNs);
  }
}
