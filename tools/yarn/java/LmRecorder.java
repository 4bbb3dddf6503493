// SPDX-License-Identifier: Apache-2.0
package org.apache.hadoop.yarn.server.resourcemanager.scheduler.leftmost;

import java.io.IOException;
import java.nio.file.Paths;
import java.util.AbstractMap.SimpleImmutableEntry;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.yarn.api.records.ApplicationAttemptId;
import org.apache.hadoop.yarn.api.records.ApplicationId;
import org.apache.hadoop.yarn.api.records.Container;
import org.apache.hadoop.yarn.api.records.ContainerExitStatus;
import org.apache.hadoop.yarn.api.records.ContainerStatus;
import org.apache.hadoop.yarn.api.records.ExecutionType;
import org.apache.hadoop.yarn.api.records.NodeId;
import org.apache.hadoop.yarn.api.records.ResourceRequest;
import org.apache.hadoop.yarn.server.resourcemanager.rmapp.RMApp;
import org.apache.hadoop.yarn.server.resourcemanager.rmcontainer.RMContainer;
import org.apache.hadoop.yarn.server.resourcemanager.rmcontainer.RMContainerEventType;
import org.apache.hadoop.yarn.server.resourcemanager.rmcontainer.RMContainerState;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.Allocation;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.SchedulerApplication;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.SchedulerApplicationAttempt;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.SchedulerNode;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.event.AppAddedSchedulerEvent;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.event.AppRemovedSchedulerEvent;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.event.NodeAddedSchedulerEvent;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.event.NodeLabelsUpdateSchedulerEvent;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.event.NodeRemovedSchedulerEvent;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.event.SchedulerEvent;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Records what the scheduler is told and what it gives, whoever decides. It reads only Hadoop's
 * books, and needs no native code. No hook waits or throws.
 *
 * <p>Context: any lock up to S may be held, unless a method says otherwise.
 */
final class LmRecorder {
  static final Logger LOG = LoggerFactory.getLogger(LmRecorder.class);
  static final String FOLDER = "yarn.scheduler.leftmost.record";
  static final String LIMIT_MB = FOLDER + ".limit-mb";

  private static final long DEFAULT_LIMIT_MB = 4096;
  private static final long MOST_LIMIT_MB = 1L << 30;

  /** By default, Hadoop takes back a container that is not collected within this. */
  private static final long MOST_GRANTED_MS = 600_000;

  /** Why this thread is killing a container, and for whom. */
  private static final ThreadLocal<Map.Entry<String, ApplicationId>> MOTIVE = new ThreadLocal<>();

  /** The words of lm_cause_name(), by cause. */
  private static final String[] CAUSES = {
      null, "minimum", "share", "priority", "overrun", "guest", "overcommit", "deadlock"};

  private final LmHost host;
  private final LmSupervisor supervisor;
  private final LmRecordUse use = new LmRecordUse();

  /** Null unless it is recording. */
  private volatile LmRecordWriter writer;

  private volatile boolean failed;

  LmRecorder(LmHost host, LmSupervisor supervisor) {
    this.host = host;
    this.supervisor = supervisor;
  }

  void start() {
    Configuration conf = host.properties();
    String path = conf.getTrimmed(FOLDER, "");
    if (path.isEmpty()) {
      return;
    }
    try {
      long limitMb = conf.getLong(LIMIT_MB, DEFAULT_LIMIT_MB);
      if (limitMb < 1 || limitMb > MOST_LIMIT_MB) {
        throw new NumberFormatException("it is " + limitMb);
      }
      LmRecordWriter started = new LmRecordWriter(
          host, supervisor, new LmRecordFolder(Paths.get(path), limitMb << 20), this::state);
      host.locked(() -> {
        started.start();
        writer = started;
      });
      LOG.info("Recording into {}, which will keep the latest {} MB", path, limitMb);
    } catch (NumberFormatException e) {
      LOG.error("Nothing is recorded: {} must be a whole number from 1 to {}: {}", LIMIT_MB,
          MOST_LIMIT_MB, e.getMessage());
    } catch (RuntimeException e) {
      LOG.error("Nothing is recorded into {}", path, e);
    }
  }

  /** Context: no S. */
  void stop() {
    LmRecordWriter stopping = writer;
    writer = null;
    try {
      if (stopping != null) {
        stopping.stop();
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }

  private void record(Consumer<Consumer<LmRecordEvent>> step) {
    LmRecordWriter to = writer;
    try {
      if (to != null) {
        step.accept(to::add);
      }
    } catch (RuntimeException | LinkageError e) {
      to.drop();
      if (!failed) {
        LOG.error("An event could not be recorded; later ones are only counted", e);
      }
      failed = true;
    }
  }

  /** After Hadoop has handled it. */
  void handled(SchedulerEvent event) {
    record(out -> {
      if (event instanceof AppAddedSchedulerEvent) {
        AppAddedSchedulerEvent added = (AppAddedSchedulerEvent) event;
        describeApp(added.getApplicationId(), added.getIsAppRecovering(), out);
      } else if (event instanceof AppRemovedSchedulerEvent) {
        AppRemovedSchedulerEvent removed = (AppRemovedSchedulerEvent) event;
        out.accept(LmRecordEvent.appEnd(removed.getApplicationID(), removed.getFinalState()));
      } else if (event instanceof NodeAddedSchedulerEvent) {
        describeNode(((NodeAddedSchedulerEvent) event).getAddedRMNode().getNodeID(), true, out);
      } else if (event instanceof NodeRemovedSchedulerEvent) {
        NodeId removed = ((NodeRemovedSchedulerEvent) event).getRemovedRMNode().getNodeID();
        use.forget(removed);
        out.accept(LmRecordEvent.nodeEnd(removed));
      } else if (event instanceof NodeLabelsUpdateSchedulerEvent) {
        for (NodeId node :
            ((NodeLabelsUpdateSchedulerEvent) event).getUpdatedNodeToLabels().keySet()) {
          describeNode(node, false, out);
        }
      }
    });
  }

  void heartbeat(SchedulerNode node) {
    if (writer != null) {
      record(out -> use.heard(node, out));
    }
  }

  void nodeChanged(NodeId node) {
    record(out -> describeNode(node, false, out));
  }

  void appChanged(ApplicationId app) {
    record(out -> describeApp(app, false, out));
  }

  /** Wraps a master's call. Hadoop keeps the asks and lowers them, so they are copied first. */
  Allocation call(ApplicationAttemptId id, List<ResourceRequest> asks, Supplier<Allocation> stock) {
    if (writer == null) {
      return stock.get();
    }
    List<LmRecordEvent> asked = new ArrayList<>();
    if (!asks.isEmpty()) {
      record(out -> asked.addAll(group(id, asks)));
    }
    Allocation answer = stock.get();
    record(out -> {
      asked.forEach(out);
      for (Container container : answer.getContainers()) {
        out.accept(
            LmRecordEvent.start(container, needsMaster(id), false, false, grantedMs(container)));
      }
    });
    return answer;
  }

  /** What a master is finally told of its containers' new sizes. */
  Allocation resized(Allocation answer) {
    record(out -> {
      for (List<Container> containers :
          Arrays.asList(answer.getIncreasedContainers(), answer.getDecreasedContainers())) {
        if (containers != null) {
          containers.forEach(container -> out.accept(LmRecordEvent.resize(container)));
        }
      }
    });
    return answer;
  }

  /**
   * Runs a kill of the core's, which reaches ended() on this thread. The beneficiary may be null.
   */
  static void killing(long cause, ApplicationId beneficiary, Runnable kill) {
    MOTIVE.set(new SimpleImmutableEntry<>(
        cause < CAUSES.length ? CAUSES[(int) cause] : null, beneficiary));
    try {
      kill.run();
    } finally {
      MOTIVE.remove();
    }
  }

  void ended(RMContainer container, ContainerStatus status, RMContainerEventType event) {
    record(out -> {
      boolean preempted = status != null && status.getExitStatus() == ContainerExitStatus.PREEMPTED;
      Map.Entry<String, ApplicationId> motive = preempted ? MOTIVE.get() : null;
      out.accept(LmRecordEvent.end(container.getContainerId(),
          event == RMContainerEventType.RELEASED, preempted,
          motive == null ? null : motive.getKey(), motive == null ? null : motive.getValue()));
    });
  }

  /** Hadoop stamps a grant by the machine's clock. */
  private long grantedMs(Container container) {
    RMContainer granted = host.scheduler.getRMContainer(container.getId());
    long ms = granted == null ? 0 : System.currentTimeMillis() - granted.getCreationTime();
    return ms < 0 || ms > MOST_GRANTED_MS ? 0 : ms;
  }

  private boolean needsMaster(ApplicationAttemptId id) {
    SchedulerApplicationAttempt attempt = host.scheduler.getApplicationAttempt(id);
    return attempt != null && attempt.isWaitingForAMContainer();
  }

  private Collection<LmRecordEvent.Ask> group(ApplicationAttemptId id, List<ResourceRequest> asks) {
    Map<List<Number>, LmRecordEvent.Ask> groups = new LinkedHashMap<>();
    boolean master = needsMaster(id);
    LmRecordEvent.Ask group = null;
    for (ResourceRequest ask : asks) {
      int priority = ask.getPriority().getPriority();
      long allocationId = ask.getAllocationRequestId();
      if (group == null || !group.hasKey(priority, allocationId)) {
        group = groups.computeIfAbsent(Arrays.asList(priority, allocationId),
            key -> new LmRecordEvent.Ask(id.getApplicationId(), priority, allocationId, master));
      }
      group.add(ask, host.heedsLabels());
    }
    return groups.values();
  }

  private void describeApp(ApplicationId id, boolean recovered, Consumer<LmRecordEvent> out) {
    SchedulerApplication<?> scheduled = host.scheduler.getSchedulerApplications().get(id);
    RMApp app = host.context().getRMApps().get(id);
    if (scheduled != null && app != null) {
      out.accept(LmRecordEvent.app(app, host.fullName(scheduled.getQueue()), recovered));
    }
  }

  private boolean lends(String partition) {
    try {
      return !partition.isEmpty()
          && !host.context().getNodeLabelManager().isExclusiveNodeLabel(partition);
    } catch (IOException e) {
      // The label has just been removed, and the node's change will follow.
      return false;
    }
  }

  private void describeNode(NodeId id, boolean withContainers, Consumer<LmRecordEvent> out) {
    SchedulerNode node = host.scheduler.getSchedulerNode(id);
    if (node == null) {
      return;
    }
    String partition = host.heedsLabels() ? node.getPartition() : "";
    out.accept(LmRecordEvent.node(node, partition, lends(partition)));
    for (RMContainer container : withContainers ? node.getCopiedListOfRunningContainers()
                                                : Collections.<RMContainer>emptyList()) {
      RMContainerState state = container.getState();
      if ((state == RMContainerState.ACQUIRED || state == RMContainerState.RUNNING)
          && container.getExecutionType() == ExecutionType.GUARANTEED) {
        boolean guest =
            !partition.isEmpty() && !partition.equals(container.getNodeLabelExpression());
        out.accept(LmRecordEvent.start(
            container.getContainer(), container.isAMContainer(), true, guest, 0));
      }
    }
  }

  /** All that a file begins with. It takes one of Hadoop's locks at a time, and never S. */
  private List<LmRecordEvent> state() {
    List<LmRecordEvent> events = new ArrayList<>();
    host.scheduler.getSchedulerApplications().forEach((id, app) -> {
      SchedulerApplicationAttempt attempt = app.getCurrentAppAttempt();
      describeApp(id, true, events::add);
      if (attempt != null) {
        events.addAll(group(attempt.getApplicationAttemptId(),
            attempt.getAppSchedulingInfo().getAllResourceRequests()));
      }
    });
    for (NodeId node : host.scheduler.getNodeTracker().getAllNodeIds()) {
      describeNode(node, true, events::add);
    }
    use.restate(events::add);
    return events;
  }
}
